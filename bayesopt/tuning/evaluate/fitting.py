"""One candidate's fits and scores, fold by fold, with what earlier candidates have left in the cache."""

import time
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import clone

from bayesopt.messages import describe_error
from bayesopt.tuning.evaluate.folds import Part, SplitData
from bayesopt.tuning.evaluate.samples import AUTO_STOPPING_ROWS
from bayesopt.tuning.evaluate.scoring import Scoring
from bayesopt.tuning.record import FoldRecord, as_json
from bayesopt.tuning.sharing import forest
from bayesopt.tuning.sharing.cache import Cache, Preprocessing
from bayesopt.tuning.sharing.trees import SharedFit


class _Grown(NamedTuple):
    model: Any
    trees: int
    seconds: float  # that a plain fit takes


class FoldFitter:
    def __init__(self, model: Any, data: SplitData, scoring: Scoring, train_scores: bool, cache: Cache) -> None:
        self._model, self._data, self._scoring, self._cache = model, data, scoring, cache
        self._train_scores, self._valid = train_scores, False
        whole = train_scores or data.fit_params or data.score_params or not scoring.reads_predictions_only
        self._preprocessing = None if whole else Preprocessing.inside(model)
        self._smaller: dict[int, list[float]] = {}  # the fold scores with fewer trees, for the sizes still in question
        self.saved = 0.0  # the seconds that shared trees have saved

    def on_fold(self, fold: int, shared: SharedFit | None) -> FoldRecord:
        if shared and fold == 0:
            self._smaller = {trees: [] for trees in shared.smaller}
        with config_context(skip_parameter_validation=self._valid or None):  # one check of the same settings will do
            record = self._record(self._data, fold, shared)
        self._valid = "error" not in record
        if "test" not in record:
            self._smaller = {}
        elif shared and not shared.quick:
            self._smaller = _better_half(self._smaller)
        return record

    def size_above(self, level: float) -> int | None:
        """The best smaller number of trees, if its mean score on the folds so far is above the level."""
        means = ((np.mean(scores), trees) for trees, scores in self._smaller.items())
        return max((pair for pair in means if pair[0] > level), default=(level, None))[1]

    def on_sample(self, rows: int) -> FoldRecord:
        """A failure may be the sample's fault, so it is never raised."""
        try:
            return self._record(self._data.sample(rows), 0, None) | {"rows": rows}
        except Exception as error:
            return {"fit_time": 0.0, "score_time": 0.0, "error": describe_error(error), "rows": rows}

    def _record(self, data: SplitData, fold: int, shared: SharedFit | None) -> FoldRecord:
        start = time.perf_counter()
        model, train, test = self._parts(data, fold)
        if data is not self._data:
            _stop_as_on(self._data.sizes[-1], model)
        try:
            model = self._grow(model, train, shared, fold) if shared else _fitted(model, train)
        except Exception as error:
            if self._scoring.raise_errors:
                raise
            return {"fit_time": time.perf_counter() - start, "score_time": 0.0, "error": describe_error(error)}
        fitted = time.perf_counter()
        scores = {"test": self._score(model, test, shared, self._smaller)}
        record: FoldRecord = {"fit_time": fitted - start, "score_time": time.perf_counter() - fitted}
        if self._train_scores:
            scores["train"] = self._score(model, data.for_scoring(model, fold, "train"), shared, {})
        for side, named in scores.items():
            record[side] = {name: as_json(score) for name, score in named.items() if not isinstance(score, str)}
        if unweighted := self._scoring.ignoring_weights(test):
            record["unweighted"] = unweighted
        errors = [score for named in scores.values() for score in named.values() if isinstance(score, str)]
        return record | ({"error": errors[0]} if errors else {})

    def _parts(self, data: SplitData, fold: int) -> tuple[Any, Part, Part]:
        """An unfitted model, and the rows to fit and to test it on."""

        def plain() -> tuple[Part, Part]:
            return data.for_fitting(self._model, fold), data.for_scoring(self._model, fold, "test")

        if steps := self._preprocessing:
            key = steps.key, fold, len(data.splits[fold][0])
            with suppress(Exception):  # the whole pipeline will fail in the same way, and is then blamed rightly
                parts = self._cache.get(key)
                if parts is None:
                    parts = steps.applied(*plain())
                    self._cache.put(key, parts)
                return clone(steps.model), *deepcopy(parts)  # a model may write in its input
        return clone(self._model), *plain()

    def _grow(self, model: Any, train: Part, shared: SharedFit, fold: int) -> Any:
        start, trees, before = time.perf_counter(), shared.ensemble.trees, 0.0
        if kept := self._cache.get((shared.key, fold)):
            if kept.trees >= trees:
                self.saved += kept.seconds * trees / kept.trees
                return kept.model
            if (continued := shared.ensemble.continuing(kept.model)) is not None:
                model, before = continued, kept.seconds
        _fitted(model, train)
        self.saved += before
        self._cache.put((shared.key, fold), _Grown(model, trees, before + time.perf_counter() - start))
        return model

    def _score(
        self, model: Any, part: Part, shared: SharedFit | None, smaller: dict[int, list[float]]
    ) -> dict[str, float | str]:
        if shared is None:
            return self._scoring(model, part)
        *fewer, own = shared.ensemble.stages(model, part.X, [*smaller, shared.ensemble.trees])
        scores = self._scoring(own, part)
        for so_far, stage in zip(smaller.values(), fewer, strict=True):
            so_far.append(self._scoring.score_quietly(stage, part))
        return scores


def _better_half(scores: dict[int, list[float]]) -> dict[int, list[float]]:
    ranked = sorted(scores, key=lambda trees: np.nan_to_num(np.mean(scores[trees]), nan=-np.inf))
    return {trees: scores[trees] for trees in sorted(ranked[-max(2, (len(ranked) + 1) // 2) :])}


def _fitted(model: Any, train: Part) -> Any:
    if forest.can_grow(model, train):
        forest.grow(model, train)
    else:
        model.fit(*train.arguments, **train.params)
    return model


def _stop_as_on(rows: int, model: Any) -> None:
    """A model on a sample must stop early if it would on all the rows."""
    settings = model.get_params().items() if rows > AUTO_STOPPING_ROWS else ()
    if names := [name for name, value in settings if name.endswith("early_stopping") and str(value) == "auto"]:
        model.set_params(**dict.fromkeys(names, True))
