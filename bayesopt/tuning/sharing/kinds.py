"""The ensembles whose first k trees are exactly the k-tree model, and how each predicts with only those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_array

from bayesopt.tuning.spaces.dimensions import is_whole

Counts = Sequence[int]  # numbers of trees, rising


def _forest(model: Any, method: str, X: Any, counts: Counts) -> list[np.ndarray]:
    """Adds the trees in the order in which the forest does, so that even the rounding is the same."""
    X = check_array(X, dtype=np.float32, accept_sparse="csr", ensure_all_finite="allow-nan")
    classifier, total, means = is_classifier(model), 0.0, []
    for count, tree in enumerate(model.estimators_[: counts[-1]], 1):
        # The first tree checks the input for all.
        total = total + (tree.predict_proba if classifier else tree.predict)(X, check_input=count == 1)
        if count in counts:
            means.append(np.divide(total, count))
    return [model.classes_[mean.argmax(axis=1)] for mean in means] if classifier and method == "predict" else means


def _staged(model: Any, method: str, X: Any, counts: Counts) -> list[np.ndarray]:
    found = []
    for count, stage in enumerate(islice(getattr(model, f"staged_{method}")(X), counts[-1]), 1):
        if count in counts:
            found.append(np.array(stage, ndmin=1))  # a binary model makes a scalar of one row
    found += [np.array(stage, ndmin=1)] * (len(counts) - len(found))  # it stopped early, as any larger would
    return [stage[:, 0] if method == "decision_function" and stage.shape[1:] == (1,) else stage for stage in found]


def _xgboost(model: Any, method: str, X: Any, counts: Counts) -> list[np.ndarray]:
    """A DMatrix remembers the sum of the trees so far. The last count is the candidate's, and is left to the model."""
    classifier = is_classifier(model)
    if len(counts) < 4 or (classifier and model.objective not in ("binary:logistic", "multi:softprob")):
        return [getattr(model, method)(X, iteration_range=(0, count)) for count in counts]
    from xgboost import DMatrix

    options = {name: getattr(model, name) for name in ("missing", "feature_types", "enable_categorical")}
    rows, booster = DMatrix(X, nthread=model.n_jobs, **options), model.get_booster()
    found = [booster.predict(rows, iteration_range=(0, count), validate_features=False) for count in counts[:-1]]
    if classifier:
        found = [np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances for chances in found]
        found = [chances.argmax(axis=1) for chances in found] if method == "predict" else found
    return [*found, getattr(model, method)(X, iteration_range=(0, counts[-1]))]


def _lightgbm(model: Any, method: str, X: Any, counts: Counts) -> list[np.ndarray]:
    return [getattr(model, method)(X, num_iteration=count) for count in counts]


def _is_seeded(model: Any) -> bool:
    return is_whole(model.random_state)


@cache
def _listed_names(cls: Any) -> frozenset[str]:
    return frozenset(cls().get_params()) | {"verbose", "verbosity"}


def _is_plain_boosting(model: Any) -> bool:
    """Dropout rescales earlier trees, and an unlisted name may be an alias for it or for the number of trees.

    Both libraries have a fixed default seed.
    """
    params = model.get_params(deep=False)
    return (
        params.keys() <= _listed_names(model.__class__)
        and (params.get("booster") or params.get("boosting_type")) in (None, "gbtree", "gbdt")
        and not any(params.get(name) for name in ("early_stopping_rounds", "callbacks", "rate_drop", "one_drop"))
        and not callable(params["objective"])
        and (model.random_state is None or _is_seeded(model))
    )


@dataclass(frozen=True)
class Kind:
    library: str
    predict: Callable[[Any, str, Any, Counts], list[np.ndarray]]
    is_exact: Callable[[Any], bool] = _is_seeded
    count: str = "n_estimators"  # the parameter that holds the number of trees
    averages: bool = False  # its trees are independent, as in a forest
    in_one_pass: bool = True  # whether it predicts at many sizes for little more than at the largest


_FOREST, _BOOSTING = Kind("sklearn", _forest, averages=True), Kind("sklearn", _staged)
_STEMS = {
    "RandomForest": _FOREST,
    "ExtraTrees": _FOREST,
    "GradientBoosting": _BOOSTING,
    "HistGradientBoosting": Kind("sklearn", _staged, count="max_iter"),
    "XGB": Kind("xgboost", _xgboost, _is_plain_boosting),
    "LGBM": Kind("lightgbm", _lightgbm, _is_plain_boosting, in_one_pass=False),
}
KINDS = {stem + task: kind for stem, kind in _STEMS.items() for task in ("Classifier", "Regressor")}
KINDS["AdaBoostClassifier"] = _BOOSTING  # the regressor's stages cost a pass over all earlier trees each


def is_count(parameter: str) -> bool:
    """Whether some ensemble has its number of trees under this name, at any depth of a pipeline."""
    return any(parameter.rpartition("__")[2] == kind.count for kind in KINDS.values())


def kind_of(model: Any) -> Kind | None:
    """A subclass may fit or predict in its own way, so only the library's own class counts."""
    kind = KINDS.get(type(model).__name__)
    return kind if kind and type(model).__module__.split(".")[0] == kind.library and kind.is_exact(model) else None
