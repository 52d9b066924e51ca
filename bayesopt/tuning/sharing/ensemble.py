"""A candidate that ends in an ensemble whose trees can be shared, and how a scorer sees it with fewer of them."""

import copy
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from bayesopt.tuning.evaluate.scoring import StandIn
from bayesopt.tuning.sharing.kinds import Counts, Kind, kind_of
from bayesopt.tuning.spaces.dimensions import is_whole

PIPELINES = ("sklearn.pipeline", "imblearn.pipeline")


def _is_pipeline(model: Any) -> bool:
    return type(model).__name__ == "Pipeline" and type(model).__module__ in PIPELINES


def last_step(model: Any) -> Any:
    return last_step(model.steps[-1][1]) if _is_pipeline(model) else model


def _transformed(model: Any, X: Any) -> Any:
    """What the last step of a fitted pipeline is given when the pipeline predicts."""
    if not _is_pipeline(model):
        return X
    twin = copy.copy(model)
    name, last = model.steps[-1]
    identity = FunctionTransformer().set_output(transform="default")
    twin.steps = [*model.steps[:-1], (name, identity)]  # only the pipeline knows which steps it skips
    return _transformed(last, twin.transform(X))


@dataclass(frozen=True)
class Ensemble:
    kind: Kind
    path: str  # of the last step among the candidate's parameters, with its closing underscores
    trees: int

    @property
    def parameter(self) -> str:
        return self.path + self.kind.count

    @classmethod
    def inside(cls, model: Any) -> "Ensemble | None":
        path, last = "", model
        while _is_pipeline(last):
            path, last = f"{path}{last.steps[-1][0]}__", last.steps[-1][1]
        kind = kind_of(last)
        trees = getattr(last, kind.count) if kind else 0
        if kind is None or not is_whole(trees) or trees < 1:
            return None
        # The ensemble seeds its own trees. Any other part that draws afresh would make each fit another model.
        own = (f"{path}random_state", f"{path}estimator__")
        others = (item for item in model.get_params().items() if not item[0].startswith(own))
        return None if any(_draws_afresh(*item) for item in others) else cls(kind, path, int(trees))

    def stages(self, fitted: Any, X: Any, counts: Counts) -> list[StandIn]:
        """For the fitted model with each count of trees. They predict `X` from one pass over those."""

        @cache
        def responses(method: str) -> dict[int, np.ndarray]:
            if method == "predict_log_proba":
                return {count: np.log(chances) for count, chances in responses("predict_proba").items()}
            found = self.kind.predict(last_step(fitted), method, _transformed(fitted, X), counts)
            return dict(zip(counts, found, strict=True))

        def respond(count: int, method: str, X: Any) -> np.ndarray:
            return responses(method)[count].copy()  # a metric may write in it

        return [StandIn(last_step(fitted), partial(respond, count)) for count in counts]

    def continuing(self, fitted: Any) -> Any:
        """A model that starts from the trees of `fitted`, or None if that would change anything."""
        # Boosting would round differently. A pipeline's steps would be fitted again, perhaps to other columns than the
        # old trees saw. The presets of class_weight warn against a warm start.
        if not self.kind.averages or _is_pipeline(fitted) or isinstance(getattr(fitted, "class_weight", None), str):
            return None
        forest = copy.copy(fitted).set_params(warm_start=True, n_estimators=self.trees)
        forest.estimators_ = list(forest.estimators_)  # another thread may be reading the stored forest
        return forest


def _draws_afresh(name: str, value: Any) -> bool:
    if hasattr(value, "split") and hasattr(value, "random_state"):  # a splitter
        return getattr(value, "shuffle", True) and not is_whole(value.random_state)
    return name.endswith("random_state") and not is_whole(value)
