"""How much of a test score could be luck: intervals, and what it loses when answers or a column are shuffled."""

import math
import time
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest, t

from bayesopt.tabular.plan.metrics import Predictions, score

MIN_CLUSTERS = 3
MANY_ROWS = 2000  # from here on a score is near normal, and a few resamples give its deviation
RESAMPLES, FEW_RESAMPLES = 200, 40
BOUNDED = ("accuracy", "balanced_accuracy", "roc_auc", "average_precision", "f1", "precision", "recall", "r2")
Interval = list[float] | None  # of 95%. None where the rows cannot tell
MOST_ROWS, FEWEST_ROWS = 2000, 100
MIN_REPEATS, MAX_REPEATS = 5, 20
MAX_PREDICTIONS, MAX_SCORES = 300_000, 600
RISK = 0.05  # of taking luck for skill


class Bootstrap:
    """Draws the same `clusters` for every model, so that their difference is paired. All is in scikit-learn's sign."""

    def __init__(self, models: list[Predictions], clusters: np.ndarray, metric: str, seed: int) -> None:
        self._clusters, self._n_clusters, self._metric = clusters, clusters.max() + 1, metric
        models = list(dict.fromkeys(models))  # the untuned model may have won
        rng, rows, scores = np.random.default_rng(seed), np.arange(len(clusters)), []
        for _ in range(RESAMPLES if len(clusters) < MANY_ROWS else FEW_RESAMPLES):
            draws = np.bincount(rng.integers(self._n_clusters, size=self._n_clusters), minlength=self._n_clusters)
            scores.append([model.score(np.repeat(rows, draws[clusters])) for model in models])
        # The first score of each model is that of the rows as they are.
        self._scores = dict(zip(models, np.array([[model.whole for model in models], *scores], float).T, strict=True))

    def score(self, model: Predictions) -> Interval:
        metric, n_rows = self._metric, len(self._clusters)
        if metric == "accuracy" and self._n_clusters == n_rows:  # Wilson's interval holds even if no row is wrong
            test = binomtest(round(self._scores[model][0] * n_rows), n_rows)
            return [*map(float, test.proportion_ci(method="wilson"))]
        top = 1.0 if metric.startswith(BOUNDED) else 0.0 if metric.startswith("neg_") else np.inf
        bottom = 0.0 if top == 1 and metric != "r2" else -np.inf
        ends = self._around(self._scores[model], 0.975)
        return np.clip(ends, bottom, top).tolist() if ends and ends[0] < ends[1] else None

    def gain(self, model: Predictions, other: Predictions, tail: float = 0.975) -> Interval:
        return self._around(self._scores[model] - self._scores[other], tail)

    def _around(self, scores: np.ndarray, tail: float) -> Interval:
        """The bootstrap is too narrow for few clusters, so its interval is widened as Student's is."""
        value, known, normal = scores[0], scores[1:][np.isfinite(scores[1:])], t.ppf(tail, np.inf)
        if self._n_clusters < MIN_CLUSTERS or not np.isfinite(value) or 2 * len(known) < len(scores) - 1:
            return None
        if len(scores) < RESAMPLES:
            offsets = np.array([-normal, normal]) * known.std(ddof=1)
        else:
            offsets = np.quantile(known, [1 - tail, tail]) - value
        widening = t.ppf(tail, self._n_clusters - 1) / normal * np.sqrt(self._n_clusters / (self._n_clusters - 1))
        return [float(value + widening * min(offsets[0], 0)), float(value + widening * max(offsets[1], 0))]


class Loss(NamedTuple):
    mean: float
    deviation: float  # between shuffles
    is_real: bool

    @classmethod
    def of(cls, intact: float | None, shuffled: list[float | None], risk: float) -> "Loss":
        """If nothing were lost, the intact score would be one more of the shuffled ones."""
        losses = np.array(intact, float) - np.array(shuffled, float)
        mean = float(losses.mean())
        deviation = float(losses.std(ddof=1))
        n = len(losses)
        return cls(mean, deviation, bool(mean > 1e-9 + t.isf(risk, n - 1) * deviation * math.sqrt(1 + 1 / n)))


def shuffled(clusters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order of the rows in which whole clusters change places, as only they are independent."""
    order = np.empty(len(clusters), int)
    moved = np.lexsort((rng.random(len(clusters)), rng.permutation(clusters.max() + 1)[clusters]))
    order[np.argsort(clusters, kind="stable")] = moved
    return order


def importances(
    model: Any, x: np.ndarray, y: np.ndarray, clusters: np.ndarray, metric: str, seed: int, seconds: float
) -> dict[int, Loss]:
    """By the columns' positions, largest first. Empty if `seconds` are far too few.

    scikit-learn's permutation_importance knows no groups, and asks the model once for every shuffle, which on a small
    table takes longer than the search.
    """
    rng, start, n_columns = np.random.default_rng(seed), time.perf_counter(), x.shape[1]
    rows = rng.permutation(len(y))[:MOST_ROWS]
    model.predict(x[rows])
    affordable = min(seconds / (time.perf_counter() - start) * len(rows), MAX_PREDICTIONS) / n_columns
    if affordable < FEWEST_ROWS:
        return {}
    rows = rows[: max(int(affordable / MIN_REPEATS), FEWEST_ROWS)]
    repeats = int(np.clip(min(affordable / len(rows), MAX_SCORES / n_columns), MIN_REPEATS, MAX_REPEATS))
    x, y, clusters, found = x[rows], y[rows], clusters[rows], {}
    intact, copies = score(metric, model, x, y), np.arange(repeats * len(y)).reshape(repeats, -1)
    for column in range(n_columns):
        changed = np.tile(x, (repeats, 1))
        changed[:, column] = np.concatenate([x[shuffled(clusters, rng), column] for _ in copies])
        predictions = Predictions(model, changed, np.tile(y, repeats), metric)
        found[column] = Loss.of(intact, [predictions.score(copy) for copy in copies], RISK / n_columns)
    return dict(sorted((item for item in found.items() if math.isfinite(item[1].mean)), key=lambda item: -item[1].mean))
