"""Monotone maps of the observed losses, which make them look more like a GP's draw."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from bayesopt.gp.likelihood import GENERIC, Hyperprior

# A jump marks a penalty if it is so many times the range of the values below it. The lesser factor holds only under a
# plateau, as the first values of a study also lie far above those at its optimum.
CLIFF, CLIFF_UNDER_PLATEAU = 1e4, 30


def _rescaled(y: np.ndarray) -> np.ndarray:
    """Into [-1, 1] by a power of two, which is exact, so that differences and squares cannot overflow."""
    return np.ldexp(y, -math.frexp(np.abs(y).max())[1])


def _median(ordered: np.ndarray) -> float:
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def normal_scores(y: np.ndarray) -> np.ndarray:
    """Of the ranks, which are the same on any scale. Equal values share the middle of theirs."""
    ordered = np.sort(y)
    return ndtri((ordered.searchsorted(y, "left") + ordered.searchsorted(y, "right")) / (2 * len(y)))


def standardize(y: np.ndarray) -> np.ndarray:
    y = _rescaled(y)
    y = y - y[0]  # so that equal values give exact zeros
    y -= y.sum() / len(y)
    return y / (math.sqrt(y @ y / len(y)) or 1)


def capped(y: np.ndarray) -> np.ndarray:
    """Brings values beyond a cliff, such as a penalty of 1e9, down to just above the others, in the same order."""
    levels = np.unique(y)
    halves = levels / 2  # their differences cannot overflow
    ranges = halves[:-1] - halves[0]
    jumps = np.diff(halves)
    cliffs = jumps / np.where(jumps > halves[-1] - halves[1:], CLIFF_UNDER_PLATEAU, CLIFF) > ranges
    cliffs[: max(2, len(levels) // 4)] = False  # a few values that nearly tie for the best make no plain
    if not cliffs.any():
        return y
    edge, ranks = cliffs.argmax(), levels.searchsorted(y)
    return np.where(ranks > edge, levels[edge] + ranges[edge] * ((ranks - edge) / (len(ranges) - edge)), y)


def softened(y: np.ndarray) -> np.ndarray:
    """Nearly linear up to the median, and logarithmic far above it."""
    y = standardize(y)
    y -= y.min()
    return np.log1p(y / (1.5 * _median(np.sort(y)) or 1))


def sharpened(y: np.ndarray) -> np.ndarray:
    """Keeps only the order of the worse half, then spreads out the best values by a logarithm."""
    y = standardize(y)
    ordered = np.sort(y)
    median = _median(ordered)
    spread = np.sqrt(np.mean((y[y <= median] - median) ** 2)) or 1
    y = np.where(y > median, median + spread * np.maximum(normal_scores(y), 0), y) - ordered[0]
    return np.log(y + 0.1 * (y.max() or 1))


@dataclass(frozen=True)
class Warping:
    """A monotone map of the losses, with the priors that suit it."""

    name: str  # under which its fits are stored
    warp: Callable[[np.ndarray], np.ndarray]
    hyperprior: Hyperprior = GENERIC
    mean_quantile: float | None = None  # of the losses, that is expected far from all trials; None is their mean
    widened_until: int = 0  # trials; with fewer, EI doubts the fit, and widens by (this / trials) ** 0.3

    def targets(self, losses: np.ndarray) -> np.ndarray:
        y = standardize(self.warp(capped(losses)))
        return y if self.mean_quantile is None else y - np.sort(y)[round(self.mean_quantile * (len(y) - 1))]
