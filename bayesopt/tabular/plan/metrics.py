"""Metrics: scikit-learn's scorers, under the names that people call them."""

import math
from difflib import get_close_matches
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer, get_scorer_names

from bayesopt.messages import InputError, counted, listed, quoted
from bayesopt.tabular.plan.split import N_FOLDS, Fold, Split
from bayesopt.tabular.read.dataset import Dataset
from bayesopt.tabular.request import SHORT, shown
from bayesopt.tuning.evaluate.scoring import StandIn

ROWS_AT_ONCE = 20_000  # which bounds the memory of their encoding


def scorer_name(metric: str | None, data: Dataset) -> str:
    if metric is None:
        if not data.target.labels:
            return "r2"
        return "balanced_accuracy" if np.bincount(data.y).max() >= 0.8 * len(data.y) else "accuracy"
    known = {name.removeprefix("neg_"): name for name in get_scorer_names()} | SHORT
    key = metric.strip().lower().replace("-", "_").replace(" ", "_").removeprefix("neg_")
    if key not in known:
        nearest = get_close_matches(key, known) or ["accuracy", "f1", "roc_auc", "r2", "rmse"]
        raise InputError(f"--metric {quoted(metric)} is not known: try {listed(nearest)}")
    name, task = known[key], data.target.task
    if any(word in name for word in ("r2", "error", "deviance", "variance")) != (task == "regression"):
        raise InputError(f"--metric {metric} does not measure {task}: choose another, or another --task")
    averaged = {each: f"{each}_macro" for each in ("f1", "precision", "recall", "jaccard")} | {"roc_auc": "roc_auc_ovr"}
    return averaged.get(name, name) if len(data.target.labels) > 2 else name


def trivial_model(data: Dataset) -> Any:
    return DummyClassifier() if data.target.labels else DummyRegressor()


def score(name: str, model: Any, x: np.ndarray, y: np.ndarray) -> float | None:
    try:
        value = float(get_scorer(name)(model, x, y))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def respond(model: Any, method: str, x: np.ndarray) -> np.ndarray:
    return np.concatenate([getattr(model, method)(x[at : at + ROWS_AT_ONCE]) for at in range(0, len(x), ROWS_AT_ONCE)])


class Predictions:
    """A model's, for some rows. They outlive the model, and can be scored on any of those rows."""

    def __init__(self, model: Any, x: np.ndarray, y: np.ndarray, metric: str, *also: str) -> None:
        """`also` are methods that will be called, whether or not the metric calls them."""
        self._y, self._metric, self._model, self._x = y, metric, model, x
        self._responses = {method: respond(model, method, x) for method in also}
        self._stand_in = StandIn(model, self.of)
        self.whole = self.score(np.arange(len(y)))  # which also fetches what the scorer needs
        del self._model, self._x

    def of(self, method: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        if method not in self._responses:
            self._responses[method] = respond(self._model, method, self._x)
        return self._responses[method][rows]

    def score(self, rows: np.ndarray, answered: np.ndarray | None = None) -> float | None:
        """With the predictions for other rows in place of their own, if `answered` is given."""
        return score(self._metric, self._stand_in, rows if answered is None else answered, self._y[rows])


def usable_folds(name: str, data: Dataset, split: Split) -> list[Fold]:
    """As many as the metric can be computed on. Trying it on the trivial model spares a search in which all fails."""
    x, y = np.zeros((len(split.search), 1)), data.y[split.search]

    def is_usable(fit: np.ndarray, scored: np.ndarray) -> bool:
        return score(name, trivial_model(data).fit(x[fit], y[fit]), x[scored], y[scored]) is not None

    dealt = data.groups is None and data.times is None
    for n_folds in range(N_FOLDS, 1, -1):
        folds = split.folds(n_folds)
        # Whole groups and spans of time cannot each have their share of a class, so there some folds may go.
        usable = [fold for fold in folds if is_usable(*fold) and (dealt or np.ptp(y[fold[0]]))]
        if len(usable) >= (len(folds) if dealt else min(n_folds - 1, 3)):
            return usable
    if not dealt:
        flag, parts = ("--time", "times") if data.times is not None else ("--group", "groups")
        raise InputError(
            f"with {flag}, there is no fold on which {shown(name)[0]} can be computed: "
            f"the {parts} are too few, or {quoted(data.target.name)} varies too little among them"
        )
    problem = f"--metric {shown(name)[0]} cannot be computed on {quoted(data.target.name)}"
    if data.target.labels and (counts := np.bincount(data.y)).min() < N_FOLDS:
        rarest = f"{quoted(data.target.labels[counts.argmin()])} has {counted(counts.min(), 'row')}"
        raise InputError(f"{problem}, where the class {rarest}: use balanced_accuracy, or remove that class")
    raise InputError(f"{problem}: use another, such as {'accuracy' if data.target.labels else 'rmse'}")
