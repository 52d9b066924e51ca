"""The covariance: a stationary kernel of the squared distance s = r^2, in units of the length scales, and a trend."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Kernel(Protocol):
    def __call__(self, s: np.ndarray) -> np.ndarray:
        """The correlation k(s)."""

    def slope(self, s: np.ndarray, k: np.ndarray) -> np.ndarray:
        """dk/ds. It is given k(s), which spares a second exponential."""


class RBF:
    """k = exp(-r^2 / 2)"""

    def __call__(self, s: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * s)

    def slope(self, s: np.ndarray, k: np.ndarray) -> np.ndarray:
        return -0.5 * k


class Matern32:
    """k = (1 + a) exp(-a), with a = sqrt(3) r"""

    def __call__(self, s: np.ndarray) -> np.ndarray:
        a = np.sqrt(3 * s)
        return (1 + a) * np.exp(-a)

    def slope(self, s: np.ndarray, k: np.ndarray) -> np.ndarray:
        return -1.5 * k / (1 + np.sqrt(3 * s))


class Matern52:
    """k = (1 + a + a^2 / 3) exp(-a), with a = sqrt(5) r"""

    def __call__(self, s: np.ndarray) -> np.ndarray:
        a = np.sqrt(5 * s)
        k = 5 / 3 * s  # in place from here, as this is the hottest line of a suggestion
        k += a
        k += 1
        k *= np.exp(np.negative(a, out=a), out=a)
        return k

    def slope(self, s: np.ndarray, k: np.ndarray) -> np.ndarray:
        b = 1 + np.sqrt(5 * s)
        return -5 / 6 * k * b / (b + 5 / 3 * s)


KERNELS: dict[str, Kernel] = {"rbf": RBF(), "matern32": Matern32(), "matern52": Matern52()}


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between rows, by one matrix product. Centre the rows first, or the difference loses digits."""
    left, right = np.ones((len(a), a.shape[1] + 2)), np.ones((a.shape[1] + 2, len(b)))
    left[:, 2:], left[:, 0] = a, np.einsum("ij,ij->i", a, a)
    right[2:], right[1] = -2 * b.T, np.einsum("ij,ij->i", b, b)
    s = left @ right  # |a|^2 + |b|^2 - 2 a.b
    return np.abs(s, out=s)  # rounding can leave a zero slightly negative


def basis(x: np.ndarray, numeric: np.ndarray) -> np.ndarray:
    """The indicators, then Legendre polynomials on the unit interval."""
    u = 2 * x[:, numeric] - 1
    squared = u * u
    return np.concatenate([x[:, ~numeric], u, 1.5 * squared - 0.5, (2.5 * squared - 1.5) * u], axis=1)


def by_degree(
    numeric: np.ndarray, offset: float = 1, slope: float = 1, square: float = 0.8, cube: float = 0.4
) -> np.ndarray:
    """One for each column of the basis, by its degree. By default the higher polynomials are damped."""
    count = np.count_nonzero(numeric)
    return np.repeat([offset, slope, square, cube], [len(numeric) - count, count, count, count])


def layout(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which input columns are numeric, and the group of each column of the basis."""
    numeric = np.bincount(groups)[groups] == 1  # columns that share a group are the indicators of categories
    return numeric, np.concatenate([groups[~numeric], *[groups[numeric]] * 3])


@dataclass(frozen=True)
class Trend:
    """k(a, b) = trend(a) . trend(b): a random cubic in each numeric input, and a random offset for each category.

    A parameter often has much the same effect wherever the others stand. A stationary kernel cannot carry that far.
    """

    numeric: np.ndarray
    scales: np.ndarray  # the prior standard deviation of each coefficient

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return basis(x, self.numeric) * self.scales
