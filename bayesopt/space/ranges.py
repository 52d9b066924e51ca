"""Ranges of numbers."""

import math
import warnings
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from bayesopt import arguments
from bayesopt.space.dimension import NO_DEFAULT, Code, Dimension, When
from bayesopt.space.labels import is_number


class Range(Dimension):
    def __init__(self, low: Code, high: Code, log: bool, step: Code | None, when: When | None) -> None:
        super().__init__(when)
        if low > high:
            raise ValueError(f"low must not exceed high, got low={low!r} and high={high!r}")
        if arguments.flag("log", log) and low <= 0:
            raise ValueError(f"log=True needs low above 0, got low={low!r}")
        self.low, self.high, self.log, self.step = low, high, bool(log), step
        if step is None:
            self.size = 1 if low == high else None
            return
        # Decimal fractions, so that three steps of 0.1 are 0.3. The slack forgives a step such as 1 / 3.
        self._first, self._stride = Fraction(str(low)), Fraction(str(step))
        steps = (Fraction(str(high)) - self._first) / self._stride
        if not is_number(steps):
            raise ValueError(f"there are too many steps of {step:g} from low={low:g} to high={high:g}")
        self._last = math.floor(steps + Fraction(1, 10**9))
        self.size = self._last + 1
        if steps - self._last > 1e-9:
            self.high = type(low)(self._first + self._last * self._stride)
            message = f"steps of {step!r} from {low!r} do not land on high={high!r}: the last value is {self.high!r}"
            warnings.warn(message, stacklevel=3)

    def _rung(self, index: int) -> Code:
        index = max(index, 0)
        if index >= self._last:
            return self.high
        return (
            self.low + index * int(self._stride)
            if isinstance(self.low, int)
            else float(self._first + index * self._stride)
        )

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """On the scale that is searched."""
        half = (self.step or 0) / 2  # so that the end values get a whole cell, like the others
        if not self.log:
            return self.low - half, self.high + half
        return math.log(max(self.low - half, self.low / 2)), math.log(self.high + half)

    def _index_at(self, units: Any) -> Any:
        if self.log:
            start, stop = self._ends
            index = np.rint((np.exp(start + units * (stop - start)) - float(self.low)) / float(self._stride))
        else:
            index = np.floor(units * (self._last + 1.0))
        return np.minimum(np.maximum(index, 0.0), float(self._last))

    def _unit_at(self, index: Any) -> Any:
        if not self.log:
            return (index + 0.5) / (self._last + 1.0)
        start, stop = self._ends
        return (np.log(float(self.low) + index * float(self._stride)) - start) / (stop - start)

    def code_at(self, unit: float) -> Code:
        if unit <= 0 or unit >= 1:
            return self.low if unit <= 0 else self.high
        if self.step is not None:
            return self._rung(int(self._index_at(unit)))
        start, stop = self._ends
        value = start * (1 - unit) + stop * unit
        value = math.exp(value) if self.log else value
        return self.low if value < self.low else self.high if value > self.high else float(value)

    def unit_of(self, code: Any) -> float:
        if self.size == 1:
            return 0.5
        if self.step is not None:
            return float(self._unit_at(float(round((code - self.low) / self.step))))
        return self._unit_between_ends(code)

    def _unit_between_ends(self, number: float) -> float:
        start, stop = self._ends
        value = math.log(number) if self.log else number
        return (value / 2 - start / 2) / (stop / 2 - start / 2)  # halved, so that the widest range cannot overflow

    def locate(self, value: Any) -> float | None:
        if not is_number(value):
            return None
        if self.find(value) is not None or self.size == 1:
            return super().locate(value)
        return -math.inf if self.log and value <= 0 else self._unit_between_ends(float(value))

    def snap(self, units: np.ndarray) -> np.ndarray:
        if self.size == 1:
            return np.full_like(units, 0.5)
        return units if self.step is None else self._unit_at(self._index_at(units))

    def code_of(self, value: Any) -> Code:
        code = (arguments.whole if isinstance(self.low, int) else arguments.number)("the value", value)
        if self.step is not None:
            nearest = self._rung(round((Fraction(str(code)) - self._first) / self._stride))
            if abs(nearest - code) <= 1e-9 * self.step:
                return nearest
        elif self.low <= code <= self.high:
            return code
        raise ValueError(f"{value!r} is not in {self!r}")

    def codes(self) -> Iterable[Code]:
        if self.step is not None:
            return map(self._rung, range(self._last + 1))
        return [self.low] if self.size == 1 else super().codes()

    def describe(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high, "log": self.log, "step": self.step}

    def __repr__(self) -> str:
        usual_step = 1 if isinstance(self.low, int) else None
        step = "" if self.step == usual_step else f"step={self.step!r}"
        return self._repr(repr(self.low), repr(self.high), "log=True" if self.log else "", step)


class Real(Range):
    """A float between `low` and `high`, both included.

    Parameters
    ----------
    low, high : float
        Equal ends make a constant.
    log : bool
        Search the logarithm, as suits a learning rate or a penalty.
    step : float, optional
        Allow only ``low``, ``low + step`` and so on.
    when : dict of str to list, optional
        The parameter exists only when each parameter named here has one of the values listed.
    default : float, optional
        Your best guess. It is tried first, and draws the early search.

    Examples
    --------
    >>> Real(1e-3, 1e3, log=True, when={"model": ["svm"]})
    Real(0.001, 1000.0, log=True, when={'model': ['svm']})
    """

    def __init__(
        self,
        low: float,
        high: float,
        *,
        log: bool = False,
        step: float | None = None,
        when: When | None = None,
        default: float | None = None,
    ) -> None:
        step = None if step is None else arguments.number("step", step, above=0)
        super().__init__(arguments.number("low", low), arguments.number("high", high), log, step, when)
        self._set_default(NO_DEFAULT if default is None else default)


class Integer(Range):
    """An int between `low` and `high`, both included. The options are those of `Real`.

    Examples
    --------
    >>> Integer(10, 500, step=10)
    Integer(10, 500, step=10)
    """

    def __init__(
        self,
        low: int,
        high: int,
        *,
        log: bool = False,
        step: int | None = 1,
        when: When | None = None,
        default: int | None = None,
    ) -> None:
        step = 1 if step is None else arguments.whole("step", step, at_least=1)
        super().__init__(arguments.whole("low", low), arguments.whole("high", high), log, step, when)
        self._set_default(NO_DEFAULT if default is None else default)
