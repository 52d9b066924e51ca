"""What a built-in space is made from, and how it comes to hold the estimator's own settings."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from bayesopt.space import Categorical, Dimension, Integer, Ordinal, Real
from bayesopt.space.labels import is_number
from bayesopt.tuning.evaluate.folds import count_columns, count_rows, take
from bayesopt.tuning.spaces.branches import Branch
from bayesopt.tuning.spaces.dimensions import is_real, is_whole

N_CHOICES = 25
SAMPLE = 1000  # rows


@dataclass(frozen=True)
class Shape:
    """What ranges may depend on. Columns are counted before any transformer, so take them as a hint."""

    rows: int
    columns: int
    x_variance: float = 1.0  # taken to be 1 behind a transformer
    y_spread: float = 1.0
    training_rows: int = 0  # of the smallest fold
    categories: bool = False  # whether a column has that dtype; taken to be False behind a transformer

    @classmethod
    def of(cls, X: Any, y: Any, training_rows: int = 0) -> "Shape":
        categories = hasattr(X, "columns") and any(str(dtype) == "category" for dtype in getattr(X, "dtypes", ()))
        return cls(
            count_rows(X) or 0, count_columns(X), _variance(X), math.sqrt(_variance(y)), training_rows, categories
        )


# Takes the estimator and the data's shape, and gives dimensions under the estimator's own parameter names. The
# estimator's own values are added afterwards. Any step of a pipeline may have one.
Recipe = Callable[[Any, Shape], Branch]


def _variance(values: Any) -> float:
    """Of a sample of the rows, since only its power of ten matters. It is 1 for text, or whatever else has none."""
    with suppress(TypeError, ValueError):
        rows = count_rows(values) or 0
        sample = take(values, np.arange(0, rows, rows // SAMPLE + 1))
        if sparse.issparse(sample):
            variance = sample.multiply(sample).mean() - sample.mean() ** 2
        else:
            numbers = np.asarray(sample, complex).real  # complex numbers are for the estimator to refuse
            finite = numbers[np.isfinite(numbers)]
            variance = finite.var() if finite.size else 0
        if 0 < variance < math.inf:
            return float(variance)
    return 1.0


def around(centre: float, below: float, above: float) -> Real:
    """So many powers of ten on each side of the power nearest to `centre`."""
    power = round(math.log10(centre))
    return Real(float(f"{10.0 ** (power - below):.1g}"), float(f"{10.0 ** (power + above):.1g}"), log=True)


def including(dimension: Dimension, own: Any, at: float | None = None) -> Dimension:
    """The dimension, made to hold `own`. `at` is the number that `own` stands for, if it is not that number itself.

    A range is widened. Where that cannot be, as for None, "sqrt" or 0 on a log scale, it becomes a list of its
    values with `own` in the fitting place, so that the GP still sees an order.
    """
    if isinstance(dimension, Integer) and is_whole(own) and dimension.find(own) is not None:
        return dimension
    if isinstance(dimension, Real | Integer):
        if at is None and _can_widen_to(dimension, own):
            kind: Any = type(dimension)
            return kind(min(dimension.low, own), max(dimension.high, own), log=dimension.log, when=dimension.when)
        dimension = Ordinal(_choices(dimension), when=dimension.when)
    with suppress(ValueError):
        dimension.code_of(own)
        return dimension
    choices = list(getattr(dimension, "choices", ()))
    at = own if at is None and is_real(own) else at
    if not dimension.ordered:
        return Categorical([*choices, own], when=dimension.when)
    position = len(choices) if at is None else sum(is_real(choice) and choice < at for choice in choices)
    return Ordinal([*choices[:position], own, *choices[position:]], when=dimension.when)


def _can_widen_to(dimension: Real | Integer, own: Any) -> bool:
    if isinstance(dimension, Integer):
        fits = is_whole(own) and dimension.step == 1
    else:
        fits = is_number(own) and dimension.step is None
    return fits and (own > 0 or not dimension.log)


def _choices(dimension: Real | Integer) -> list[Any]:
    values = (dimension.code_at(unit) for unit in np.linspace(0, 1, N_CHOICES))
    return sorted({value if dimension.step else float(f"{value:.2g}") for value in values})
