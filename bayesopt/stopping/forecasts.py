"""Where a running trial may end if all goes well, and the one rule that stops it by that.

A hope has a row for each rival, and is minus infinity where there is no telling yet.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel, stdtrit

from bayesopt.stopping.curves import RECENT_STEPS, Curve, descent, stride

SLACK = 1.2  # where trials end by themselves, one may take this many times the rivals' work, or twice its own
MAX_DELAY = 50  # and this many times that, while its curve has not begun to bend
GATHERING = 1.1  # a growth above this is more than that of a straight line
MARGIN = 0.2  # the least by which gains after a first step are taken to differ, as a share of the largest

RISK = 0.1  # of stopping at one look, for a trial that is exactly as good as its rival on the cases
PRIOR_CASES = 4  # the scatter seen in other trials counts for as much as this many of the trial's own cases


@dataclass(frozen=True)
class CurveForecast:
    """By the trial's own pace, and paired with each rival at equal work."""

    tracks: list[np.ndarray]  # of the rivals
    ends: np.ndarray  # their final losses
    jitter: np.ndarray
    is_open: bool  # trials end by themselves, as under early stopping
    first_gain: np.ndarray | None  # what may follow a first step, which shows no pace

    @classmethod
    def of(
        cls, rivals: Sequence[Curve], others: Sequence[Curve] = (), peaked: ArrayLike = False, is_open: bool = False
    ) -> Self:
        """`others` are complete too. `peaked` marks the objectives whose value is the best step, and not the last."""
        tracks, work = [rival.track for rival in rivals], rivals[0].work
        ends = np.array([np.where(peaked, track["best"][-1], track["last"][-1]) for track in tracks])
        gains = np.array([_at(curve.track, work[0]) - curve.losses[-1] for curve in (*rivals, *others)])
        first_gain = gains.max(axis=0) + np.maximum(np.ptp(gains, axis=0), MARGIN * abs(gains).max(axis=0))
        # A second step is worth waiting for, unless it would more than double the work, as shares of the data do.
        is_dear = len(work) > 1 and 0 < 2.5 * work[0] < work[1] and work[1] > 0.05 * work[-1] and not is_open
        jitter = np.median([rival.jitter for rival in rivals], axis=0)
        return cls(tracks, ends, jitter, is_open, first_gain if is_dear else None)

    def hope(self, curve: Curve) -> np.ndarray:
        work, unknown = curve.work, np.full_like(self.ends, -np.inf)
        horizon = max(track["work"][-1] for track in self.tracks)
        if work[-1] < min(track["work"][0] for track in self.tracks) or (work[-1] >= horizon and not self.is_open):
            return unknown
        if len(work) == 1:
            return unknown if self.first_gain is None else curve.losses - self.first_gain
        jitter = np.maximum(self.jitter, curve.jitter)
        descents = (descent(work, *column) for column in zip(curve.losses.T, jitter, strict=True))
        at, level, pace, growth, is_falling = map(np.array, zip(*descents, strict=True))
        first = int(work[0] == 0)
        if (at == work[first]).all() and len(work) - first < RECENT_STEPS:
            return unknown
        # A curve that may be gathering pace has no limit yet. Where steps are dear, nobody waits to learn that.
        is_free = is_falling & (growth > GATHERING) & (self.first_gain is None)
        growth = np.minimum(growth, 1)
        if self.is_open:
            horizon = SLACK * max(horizon, 2 * work[-1]) * MAX_DELAY ** (growth * is_falling)
        span = np.log(horizon / at)
        own = np.where(is_free, np.inf, pace * span * exprel(growth * span))  # the integral of the pace
        paired = np.array([_at(track, at) for track in self.tracks]) - self.ends
        # What has only ever risen, such as the seconds spent, will go on rising.
        rises = np.array([track["best"][-1] == track["last"][0] for track in self.tracks])
        rises &= curve.losses.min(axis=0) == curve.losses[0]
        return level - jitter - np.where(rises & (paired < 0), paired, np.maximum(own, paired))


def _at(track: np.ndarray, work: np.ndarray | float) -> np.ndarray:
    """Each objective's loss at its own work."""
    columns = np.broadcast(work, range(track["last"].shape[1]))
    return np.array([np.interp(at, track["work"], track["last"][:, column]) for at, column in columns])


@dataclass(frozen=True)
class CaseForecast:
    losses: list[np.ndarray]  # of the rivals, on each case
    ends: np.ndarray  # their means
    scatter: np.ndarray  # the usual standard deviation of a trial's differences from a rival

    @classmethod
    def of(cls, rivals: Sequence[Curve], others: Sequence[Curve]) -> Self:
        """`others` may have been pruned."""
        lead = rivals[0].losses
        rows = [lead, *(other.losses[: len(lead)] - lead[: len(other.losses)] for other in others)]
        spreads = np.array([row.std(axis=0, ddof=len(row) > 1) for row in rows])
        # Settings that answer alike differ by nothing, which says little about one that does not.
        scatter = np.ma.median(np.ma.masked_array(spreads, spreads <= 1e-12 * abs(lead).max(axis=0)), axis=0).filled(0)
        return cls([rival.losses for rival in rivals], np.array([rival.losses.mean(0) for rival in rivals]), scatter)

    def hope(self, cases: Curve) -> np.ndarray:
        """The lower end of a t-interval. Given k of n differences, the mean of all has the variance s² (1/k - 1/n)."""
        k = len(cases.work)
        prior = PRIOR_CASES * self.scatter.any()
        hope = np.full_like(self.ends, -np.inf)
        for row, rival in enumerate(self.losses):
            n, freedom = len(rival), prior + k - 1
            # Among many cases, a few say next to nothing, and there are many looks at which to be unlucky.
            if math.isqrt(n) // 2 <= k < n and freedom:
                gaps = cases.losses - rival[:k]
                variance = (prior * self.scatter**2 + k * gaps.var(axis=0)) / freedom * (1 / k - 1 / n)
                hope[row] = self.ends[row] + gaps.mean(axis=0) - stdtrit(freedom, 1 - RISK) * np.sqrt(variance)
        return hope


@dataclass(frozen=True)
class Pruner:
    """A trial stops when even a hopeful forecast adds nothing to the best, or to the front.

    This is all that a worker needs for that, so it never asks back.
    """

    forecast: CurveForecast | CaseForecast
    best_steps: np.ndarray | None = None  # so far: a trial with a better one may return it, and is spared
    warmup_steps: int = 0

    def looks_at(self, count: int) -> bool:
        return count > self.warmup_steps and count % stride(count) == 0

    @np.errstate(all="ignore")  # a hope that overflows beats everything, or is NaN, and stops nothing
    def stops(self, curve: Curve) -> bool:
        if self.best_steps is not None and not _is_beaten(curve.losses.min(axis=0), self.best_steps):
            return False
        return _is_beaten(self.forecast.hope(curve), self.forecast.ends)


def _is_beaten(losses: np.ndarray, rivals: np.ndarray) -> bool:
    return bool(((rivals <= losses).all(axis=1) & (rivals < losses).any(axis=1)).any())
