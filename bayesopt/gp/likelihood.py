"""Hyperparameters by maximum marginal likelihood, under priors.

They are held as one vector of logarithms, theta: a length scale for each group of input columns, then the variances of
the signal, the noise and the trend.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import Bounds, minimize

from bayesopt.gp.kernels import Kernel, Trend, basis, by_degree, layout, squared_distances
from bayesopt.gp.posterior import Hyperparameters, Posterior, cholesky

MAX_LENGTH_SCALE = 5.5  # beyond it a parameter would be written off, and never varied on purpose again
USUAL_SIZE = 7  # parameters, at which `growth` makes no difference
START_NOISE = 1e-3


@dataclass(frozen=True)
class Hyperprior:
    """Log-normal priors, for inputs in the unit cube and standardised values. The defaults suit any smooth function."""

    length_scale: float = 1.0  # a factor on the typical one
    growth: float = 0.5  # the power of the number of parameters with which that grows (Hvarfner et al. 2024)
    spread: float = 1.0  # of the length scales' logarithms
    category: float = 1.0  # a factor on a categorical parameter's length scale
    signal: float = 1.0
    trend: float = 1.0  # a factor on the trend's variance
    slope: float = 1.0  # a factor on the trend's linear terms, which is not fitted
    noise: tuple[float, float, float, float] = (np.log(1e-4), 3, -14, 2)  # as a column of the table

    def table(self, groups: np.ndarray) -> np.ndarray:
        """A column for each entry of theta: the mean and the standard deviation of its normal prior, and its bounds."""
        widths = np.bincount(groups)
        typical = 0.7 * np.sqrt(USUAL_SIZE) * self.length_scale * (len(widths) / USUAL_SIZE) ** self.growth
        longest = np.log(max(MAX_LENGTH_SCALE, 2 * typical))
        lengths = [
            (mean, self.spread, -5, longest) for mean in np.log(typical * np.where(widths > 1, self.category, 1))
        ]
        signal = np.log(self.signal), 1, -5, 7
        trend = (np.log(0.5 * self.trend * typical / len(widths)), 1.5, -10, 5) if self.trend else (-40, 1, -41, -39)
        return np.array([*lengths, signal, self.noise, trend]).T


GENERIC = Hyperprior()


def _trend_scales(theta: np.ndarray, basis_groups: np.ndarray) -> np.ndarray:
    """A parameter with a short length scale matters more, so its trend may be larger too."""
    return np.exp(0.5 * (theta[-1] - theta[basis_groups]))


def hyperparameters(theta: np.ndarray, groups: np.ndarray, slope: float = 1.0) -> Hyperparameters:
    values = np.exp(theta)
    numeric, basis_groups = layout(groups)
    trend = Trend(numeric, _trend_scales(theta, basis_groups) * by_degree(numeric, slope=slope))
    return Hyperparameters(values[groups], values[-3], values[-2], trend)


class Likelihood:
    def __init__(self, x: np.ndarray, y: np.ndarray, groups: np.ndarray, kernel: Kernel, slope: float = 1.0) -> None:
        numeric, self.basis_groups = layout(groups)
        self.x, self.y, self.groups, self.kernel = x - x.mean(axis=0), y, groups, kernel
        self.basis = basis(x, numeric) * by_degree(numeric, slope=slope)

    def negative_log(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """Its value, less a constant, and its gradient: 1/2 tr(W dK), with W = K^-1 - a a' and a = K^-1 y."""
        values, y = np.exp(theta), self.y
        signal, noise = values[-3:-1]
        scaled, trend = self.x / values[self.groups], self.basis * _trend_scales(theta, self.basis_groups)
        s = squared_distances(scaled, scaled)
        correlation = self.kernel(s)
        covariance = signal * correlation + trend @ trend.T
        covariance.flat[:: len(y) + 1] += noise
        factor = cholesky(covariance)
        root = lapack.dtrtri(factor, lower=True)[0]
        w = root.T @ root
        a = w @ y
        w -= a[:, None] * a

        # sum_ij g_ij (x_i - x_j)^2 expands into matrix products, so no n x n x d array is needed.
        g = w * self.kernel.slope(s, correlation)
        by_column = 2 * signal * np.einsum("ij,ij->j", scaled, g @ scaled - g.sum(axis=0)[:, None] * scaled)
        by_basis = 0.5 * np.einsum("ij,ij->j", trend, w @ trend)
        gradient = np.bincount(self.groups, by_column, len(theta)) - np.bincount(
            self.basis_groups, by_basis, len(theta)
        )
        gradient[-3:] = 0.5 * signal * np.vdot(w, correlation), 0.5 * noise * w.trace(), by_basis.sum()
        return 0.5 * y @ a + np.log(factor.diagonal()).sum(), gradient


def fit(
    x: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    kernel: Kernel,
    start: np.ndarray | None = None,
    iterations: int = 50,
    hyperprior: Hyperprior = GENERIC,
) -> np.ndarray:
    """The most probable theta that L-BFGS finds within about `iterations` evaluations."""
    likelihood = Likelihood(x, y, groups, kernel, hyperprior.slope)
    mean, std, lowest, highest = hyperprior.table(groups)

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = likelihood.negative_log(theta)
        z = (theta - mean) / std
        return value + 0.5 * z @ z, gradient + z / std

    # Near zero the likelihood is flat in the log of the noise: a fit can sink there, but never climb out.
    start = np.array(mean if start is None else start)
    start[-2] = max(start[-2], np.log(START_NOISE))
    options = {"maxfun": iterations, "ftol": 1e-4}
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(lowest, highest), options=options).x


def fitted(
    x: np.ndarray, y: np.ndarray, groups: np.ndarray, kernel: Kernel, iterations: int, hyperprior: Hyperprior = GENERIC
) -> Posterior:
    """Under hyperparameters that are fitted afresh. They are rounded, since their last digits differ by machine."""
    theta = fit(x, y, groups, kernel, None, iterations, hyperprior).round(4)
    return Posterior.given(x, y, kernel, hyperparameters(theta, groups, hyperprior.slope))
