"""Which of the best values sit at the end of their ranges, and how those ranges could go on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bayesopt.analysis.placing import holding
from bayesopt.space import Dimension, Integer, Ordinal, Real
from bayesopt.space.labels import is_number
from bayesopt.trial import Params

NEAR = 0.02  # as a share of the range


@dataclass(frozen=True)
class Bound:
    name: str
    side: Literal["lower", "upper", "outside"]  # outside a space that has changed since
    value: Any  # the bound, or the value outside
    wider: Dimension | None  # None where there is no obvious way on


def bounds_reached(best: Sequence[Params], space: Mapping[str, Dimension]) -> Iterator[Bound]:
    """Those that most of these settings are on, or beyond."""
    for name, dimension in space.items():
        values = [params[name] for params in best if name in params]
        strays = [value for value in values if dimension.find(value) is None]
        if 2 * len(strays) > len(best):
            yield Bound(name, "outside", strays[0], _taking_in(dimension, strays))
        for unit in 0.0, 1.0:
            end = dimension.value_of(dimension.code_at(unit))
            if is_number(end) and 2 * sum(_is_at(dimension, value, unit) for value in values) > len(best):
                upper = bool(unit) != _descends(dimension)
                yield Bound(name, "upper" if upper else "lower", end, _widened(dimension, upper, last=bool(unit)))


def _is_at(dimension: Dimension, value: Any, end: float) -> bool:
    code = dimension.find(value)
    if code is None or not dimension.ordered or dimension.size in (1, 2):  # of two values, each is an end
        return False
    return code == dimension.code_at(end) or abs(dimension.unit_of(code) - end) <= NEAR


def _descends(dimension: Dimension) -> bool:
    numbers = list(filter(is_number, getattr(dimension, "choices", ())))
    return len(numbers) > 1 and numbers[0] > numbers[-1]


def _taking_in(dimension: Dimension, strays: list[Any]) -> Dimension | None:
    """With room beyond them, or they would be on the new bound."""
    wider = holding(dimension, strays)
    if wider is dimension:
        return None
    if isinstance(dimension, Real | Integer) and isinstance(wider, Real | Integer):
        upper = wider.high > dimension.high
        if upper or wider.low < dimension.low:
            return _widened(wider, upper, last=upper) or wider
    return wider


def _widened(dimension: Dimension, upper: bool, last: bool) -> Dimension | None:
    wider: Dimension | None = None
    if isinstance(dimension, Ordinal):
        wider = _one_choice_more(dimension, last)
    elif isinstance(dimension, Real | Integer):
        end = _end_beyond(dimension, upper)
        if is_number(end) and (end > dimension.high if upper else end < dimension.low) and (end or not dimension.log):
            ends: Any = (dimension.low, end) if upper else (end, dimension.high)
            options: dict[str, Any] = {"log": dimension.log, "step": dimension.step, "when": dimension.when}
            wider = type(dimension)(*ends, **options)
    return wider and wider.with_default(dimension.default)


def _end_beyond(dimension: Real | Integer, upper: bool) -> Any:
    """Twice the width, or ten times as far on a logarithmic scale. A positive range stays so, and a share a share."""
    low, high, step = dimension.low, dimension.high, dimension.step
    down, up = (low / 10, high * 10) if dimension.log else (low - (high - low), high + (high - low))
    end = up if upper else down
    if upper and 0 <= low < high < 1:
        end = min(end, 1)
    if not upper and end <= 0 < low:
        end = low / 10
    if step is not None and is_number(end):
        start = high if upper else low
        end = start + math.trunc(round((end - start) / step, 6)) * step
    if isinstance(end, int):
        return end
    rounded = float(f"{end:.2g}")
    return rounded if step is None and abs(rounded - end) < min(high - low, abs(end)) / 10 else float(f"{end:.12g}")


def _one_choice_more(dimension: Ordinal, last: bool) -> Ordinal | None:
    choices = dimension.choices if last else dimension.choices[::-1]
    if not all(map(is_number, choices[-3:])):
        return None
    a, b, c = choices[-3:]
    geometric = min(a, b, c) > 0 and not math.isclose(c - b, b - a)
    following = c * (c / b) if geometric else c + (c - b)
    if not is_number(following):
        return None
    following = min(following, 1) if 0 <= a < c < 1 else following  # a share stays a share
    following = round(following) if isinstance(c, int) else float(f"{following:.3g}")
    if following in choices or following <= 0 < c:
        return None
    return Ordinal([*choices, following][:: 1 if last else -1], when=dimension.when)
