"""The scorers of a search, and the one metric that it follows."""

import inspect
import math
import numbers
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score, check_scoring, get_scorer, r2_score
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import process_routing

from bayesopt.messages import describe_error
from bayesopt.trial import Params
from bayesopt.tuning.evaluate.folds import Part

SINGLE = "score"  # the name of the metric when there is one
METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


class Misuse(ValueError):
    """A mistake that every candidate would repeat, so `error_score` does not cover it."""


def routing_enabled() -> bool:
    return bool(get_config()["enable_metadata_routing"])


class Scoring:
    def __init__(self, estimator: Any, scoring: Any, refit: Any, raise_errors: bool) -> None:
        self.refit, self.raise_errors = refit, raise_errors
        self.several = isinstance(scoring, list | tuple | set | dict)
        self.combined = check_scoring(estimator, scoring)
        if isinstance(scoring, list | tuple | set):
            scoring = {name: name for name in (sorted(scoring) if isinstance(scoring, set) else scoring)}
        self.given = dict(scoring) if self.several else {SINGLE: scoring}
        self.scorers = {name: check_scoring(estimator, each) for name, each in self.given.items()}
        # The estimator's own score method stands behind None.
        self.unweighted = {
            name
            for name, scorer in self.scorers.items()
            if "sample_weight" not in _parameters(estimator.score if self.given[name] is None else scorer)
        }

    @property
    def reads_predictions_only(self) -> bool:
        """A function of the user's may look at anything in the fitted model."""
        made = type(get_scorer("accuracy"))
        return all(each is None or isinstance(each, str) or type(each) is made for each in self.given.values())

    def is_accuracy(self, model: Any) -> bool:
        """Whether that is all that is asked of this model."""
        if self.several:
            return False
        if (given := self.given[SINGLE]) is None:
            return getattr(type(model), "score", None) is ClassifierMixin.score
        return isinstance(given, str) and given == "accuracy"

    def followed(self, names: list[str]) -> str:
        """The metric that the search maximizes, among those that the scorers gave."""
        if names == [SINGLE] and not self.several:
            return SINGLE
        if isinstance(self.refit, str) and self.refit in names:
            return self.refit
        if self.refit is False or callable(self.refit):
            return names[0]
        raise Misuse(
            "For multi-metric scoring, the parameter refit must be set to a scorer key (one of "
            f"{', '.join(map(repr, names))}), a function or False, got {self.refit!r}"
        )

    def __call__(self, model: Any, part: Part) -> dict[str, float | str]:
        """Each metric's score, or why it has none."""
        if not part.params and self.is_accuracy(model):
            scores = self._call(_accuracy, model, part, {})
        elif self.several and part.params and not routing_enabled():
            scores = {name: self._weighed(name, model, part) for name in self.scorers}
        elif part.params and not routing_enabled():
            scores = self._weighed(SINGLE, model, part)
        else:
            scores = self._call(self.combined, model, part, part.params)  # several metrics share their predictions
            if self.several and isinstance(scores, Exception):  # the failure of one must not cost the others
                scores = {
                    name: self._call(scorer, model, part, self.params_for(name, part.params))
                    for name, scorer in self.scorers.items()
                }
        named = scores if isinstance(scores, Mapping) else {SINGLE: scores}
        return {name: self._checked(name, score) for name, score in named.items()}

    def params_for(self, metric: str, params: Params) -> Params:
        """Those that metadata routing sends to one of several metrics."""
        return process_routing(self.combined, "score", **params)[metric].score

    def ignoring_weights(self, part: Part) -> list[str]:
        """The metrics that were not given this part's weights."""
        return sorted(self.unweighted) if part.params and not routing_enabled() else []

    def score_quietly(self, model: Any, part: Part) -> float:
        """The followed metric of a model that is no candidate, so that its failure is nobody's."""
        try:
            scores = self(model, part)
            return float(scores[self.followed(list(scores))])
        except Exception:
            return math.nan

    def _call(self, scorer: Any, model: Any, part: Part, params: Params) -> Any:
        try:
            return scorer(model, *part.arguments, **params)
        except Exception as error:
            if self.raise_errors:
                raise
            return error

    def _weighed(self, name: str, model: Any, part: Part) -> Any:
        """Without routing, sample weights go to the scorers that take them."""

        def scorer(*arguments: Any) -> Any:
            try:
                if name not in self.unweighted:
                    return self.scorers[name](*arguments, **part.params)
            except TypeError as error:  # no public call tells whether the metric inside a scorer takes weights
                if "unexpected keyword argument 'sample_weight'" not in str(error):
                    raise
                self.unweighted = self.unweighted | {name}
            return self.scorers[name](*arguments)

        return self._call(scorer, model, part, {})

    def _checked(self, name: str, score: Any) -> float | str:
        if isinstance(score, Exception):
            return describe_error(score)
        if getattr(score, "size", None) == 1 or getattr(score, "ndim", None) == 0:
            score = score.item()
        if not isinstance(score, numbers.Real):
            raise Misuse(f"scoring must return a number, got {score!r} for {name!r}")
        return float(score)


class StandIn:
    """For a fitted model, before a scorer that reads only its predictions: `respond(method, X)` gives those."""

    def __init__(self, model: Any, respond: Callable[[str, Any], np.ndarray]) -> None:
        self._tags = get_tags(model)
        if hasattr(model, "classes_"):
            self.classes_ = model.classes_
        for method in METHODS:
            if hasattr(model, method):
                bound: Any = partial(respond, method)
                bound.__name__ = method  # scorers tell probabilities from labels by this name
                setattr(self, method, bound)

    def __sklearn_tags__(self) -> Any:
        return self._tags

    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        metric = accuracy if hasattr(self, "classes_") else r2_score
        return metric(y, self.predict(X), sample_weight=sample_weight)


def _accuracy(model: Any, X: Any, y: Any) -> float:
    return accuracy(y, model.predict(X))


def _parameters(function: Any) -> Mapping[str, Any]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}


def accuracy(y: Any, predicted: Any, sample_weight: Any = None) -> float:
    """Without scikit-learn's checks where the labels are plainly right: they cost more than a small prediction."""
    true, given = np.asarray(y), np.asarray(predicted)
    if true.ndim == 1 and true.size and true.shape == given.shape and _kind(true) == _kind(given) is not None:
        return float(np.average(true == given, weights=sample_weight))
    return accuracy_score(y, predicted, sample_weight=sample_weight)


def _kind(labels: np.ndarray) -> type | None:
    kind = labels.dtype.kind
    if kind in "biu" or (kind == "f" and np.isfinite(labels).all() and (labels % 1 == 0).all()):
        return int
    return str if kind == "U" or (kind == "O" and set(map(type, labels)) == {str}) else None
