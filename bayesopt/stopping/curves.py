"""What a trial has reported, and where it stands."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RECENT_STEPS = 3  # a curve stands at the best of these, so that one noisy step does not end a trial
WINDOW = 1 / 3  # a pace is measured over this last share of the work


def stride(count: int) -> int:
    """A curve is looked at after 32 steps in a row, and then 16 times in each doubling: in all, in linear time."""
    return 1 << max(count.bit_length() - 5, 0)


@cache
def outlook_type(n_objectives: int) -> np.dtype:
    """A curve after some steps: their count and work, the best and the last loss, and the start of its `Descent`."""
    names = "best", "last", "at", "level", "pace"
    return np.dtype([("count", int), ("work", float), *((name, float, (n_objectives,)) for name in names)])


class Descent(NamedTuple):
    at: float  # the work at the best recent step
    level: float  # the loss there
    pace: float = 0.0  # the gain for each unit of log(work)
    growth: float = math.inf  # the pace goes as work ** growth: 0 on a curve that has bent, and 1 on a straight line
    is_falling: bool = False  # by more than the jitter


def descent(work: np.ndarray, losses: np.ndarray, jitter: float = 0.0) -> Descent:
    """Of one objective, from its last two windows of work. The jitter is added to the gain in each."""
    first = int(work[0] == 0 and len(work) > 1)  # no work has no logarithm
    step = min(range(len(work) - 1, max(len(work) - RECENT_STEPS, first) - 1, -1), key=losses.__getitem__)
    at, level = float(work[step]), float(losses[step])
    gains, spans = list[float](), list[float]()
    while step > first and len(gains) < 2:
        start = max(bisect_right(work, work[step] * (1 - WINDOW) * (1 + 1e-9)) - 1, first)
        spans.append(math.log(work[step]) - math.log(work[start]) or math.ulp(1))
        gains.append(max(float(losses[start]) - float(losses[step]), 0) + jitter)
        step = start
    if not gains:
        return Descent(at, level)
    pace, before = gains[0] / spans[0], gains[1] / spans[1] if gains[1:] else 0
    growth = math.log(max(pace / before, 1)) / (sum(spans) / 2) if before else math.inf
    return Descent(at, level, pace, growth, gains[0] > 2 * jitter)


@dataclass(frozen=True, eq=False)
class Curve:
    """A learning curve. `losses` has a row for each step and a column for each objective."""

    work: np.ndarray
    losses: np.ndarray

    def outlook(self, count: int | None = None) -> tuple[object, ...]:
        """After so many steps, as a row of `outlook_type`."""
        work, losses = self.work[:count], self.losses[:count]
        at, level, pace, *_ = zip(*(descent(work, column) for column in losses.T), strict=True)
        return len(work), work[-1], losses.min(axis=0), losses[-1], at, level, pace

    @cached_property
    def track(self) -> np.ndarray:
        """The outlook at each look, and at the end."""
        counts = [1]
        while counts[-1] < len(self.work):
            counts.append(min(counts[-1] + stride(counts[-1]), len(self.work)))
        return np.array([self.outlook(count) for count in counts], outlook_type(self.losses.shape[1]))

    @cached_property
    def jitter(self) -> np.ndarray:
        """The deviation of a step from the trend, by second differences. The first steps bend too much to tell."""
        bends = np.diff(self.losses[len(self.losses) // 3 :], 2, axis=0)
        is_rough = (bends > 0).any(axis=0) & (bends < 0).any(axis=0)
        middle = np.sort(abs(bends), axis=0)[(len(bends) - 1) // 2] if len(bends) else 0  # one jump is no jitter
        return np.where(is_rough, middle / (0.6745 * math.sqrt(6)), 0)


class Cases(Curve):
    """Each step is the loss on one case, so the trial stands at their mean, and has no pace."""

    def outlook(self, count: int | None = None) -> tuple[object, ...]:
        count, level = len(self.work[:count]), mean(self.losses[:count])
        return count, count, level, level, count, level, 0


def mean(values: ArrayLike) -> np.ndarray:
    """Of the rows. Scaling by a power of two is exact, and keeps a sum of huge penalties from overflowing."""
    return np.ldexp(np.ldexp(values, -24).mean(axis=0), 24)


def curve_of(steps: Sequence[float], values: Sequence[Any], signs: ArrayLike, per_case: bool) -> Curve:
    """From what a trial has reported, in the user's sign."""
    losses = np.array(values, float).reshape(-1, np.size(signs)) * signs
    return (Cases if per_case else Curve)(np.array(steps, float), losses)
