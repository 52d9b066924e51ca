"""Which candidates of a search share their fits, and at which other sizes each fit is scored."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesopt.space import Dimension
from bayesopt.trial import Params
from bayesopt.tuning.evaluate.folds import SplitData, count_columns
from bayesopt.tuning.evaluate.scoring import Scoring
from bayesopt.tuning.sharing.ensemble import Ensemble, last_step
from bayesopt.tuning.sharing.kinds import is_count
from bayesopt.tuning.spaces.branches import Branches
from bayesopt.tuning.spaces.dimensions import is_whole
from bayesopt.tuning.spaces.settings import configured, own_settings

MAX_SIZES = 12
TREES_A_SIZE = 5  # scoring once costs less than fitting one tree, so this keeps the extra work small
MAX_QUICK_SIZES = 24  # where a size is scored for next to nothing


@dataclass(frozen=True)
class SharedFit:
    """How one candidate shares."""

    ensemble: Ensemble
    title: str  # of the dimension that holds the number of trees
    key: Hashable  # the same for candidates that differ only there
    smaller: list[int]  # other values of that dimension, which the same fit scores
    quick: bool  # whether those cost so little that none need be dropped from fold to fold


class Sharing:
    def __init__(self, estimator: Any, branches: Branches, folds: SplitData, scoring: Scoring) -> None:
        self._estimator, self._branches, self._space = estimator, branches, branches.space
        self._X, self._scoring = folds.X, scoring
        parents = {parent for dimension in branches.dimensions.values() for parent in dimension.when}
        self._titles = {
            title
            for title, dimension in branches.dimensions.items()
            if is_count(branches.parameters.get(title, "")) and dimension.size != 1 and title not in parents
        }
        # Another argument of fit, such as a callback, could make the early trees depend on how many follow.
        extras = {name.rpartition("__")[2] for name in (*folds.fit_params, *folds.score_params)} - {"sample_weight"}
        if extras or not scoring.reads_predictions_only or np.ndim(folds.y) != 1:
            self._titles = set()

    def shared_fit(self, params: Params) -> SharedFit | None:
        if not (titles := self._titles & params.keys()):
            return None
        try:
            model = configured(self._estimator, self._branches.settings(params))
            ensemble = Ensemble.inside(model)
        except (TypeError, ValueError, AttributeError):  # an invalid candidate, which is for its fit to report
            return None
        title = next((t for t in titles if ensemble and self._branches.parameters[t] == ensemble.parameter), None)
        if ensemble is None or title is None:
            return None
        codes = zip(self._space.names, self._space.key_of(params), strict=True)
        key = tuple(code for name, code in codes if name != title)
        quick = ensemble.kind.in_one_pass and self._scoring.is_accuracy(last_step(model))
        sizes = min(MAX_QUICK_SIZES, ensemble.trees) if quick else min(MAX_SIZES, ensemble.trees // TREES_A_SIZE)
        return SharedFit(ensemble, title, key, self._smaller(title, ensemble, sizes), quick)

    def with_baseline(self) -> tuple[Params, SharedFit] | None:
        """A candidate that differs from the estimator's own settings only by fewer trees, and how those share."""
        if not self._titles or not (ensemble := Ensemble.inside(self._estimator)):
            return None
        for index, branch in enumerate(self._branches.branches):
            settings = own_settings(self._estimator, branch, count_columns(self._X))
            trees = _fewer(branch[ensemble.parameter], ensemble.trees) if ensemble.parameter in branch else None
            settings[ensemble.parameter] = trees
            if trees and len(settings) == len(branch):
                params = self._branches.params(index, settings)
                if shared := self.shared_fit(params):
                    return params, replace(shared, ensemble=ensemble, smaller=[])
        return None

    def _smaller(self, title: str, ensemble: Ensemble, sizes: int) -> list[int]:
        dimension, trees = self._space.dimensions[title], ensemble.trees
        top = dimension.unit_of(dimension.code_of(trees)) if dimension.ordered else 1.0
        # Boosting can overfit, but a much smaller forest wins only by luck, which new data would not repeat.
        least = trees / 2 if ensemble.kind.averages else 1
        units = (top * (step + 0.5) / (4 * sizes) for step in range(4 * sizes))
        values = {dimension.value_of(dimension.code_at(unit)) for unit in units}
        found = sorted(int(value) for value in values if is_whole(value) and least <= value < trees)
        return sorted({found[step * len(found) // sizes] for step in range(sizes)}) if found else []


def _fewer(dimension: Dimension, trees: int) -> int | None:
    values = {dimension.value_of(dimension.code_at(step / 200)) for step in range(201)}
    return max((value for value in values if is_whole(value) and 1 <= value < trees), default=None)
