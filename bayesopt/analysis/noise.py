"""Two tests by the likelihood ratio: whether the values are noisy, and whether they are anything but noise."""

import numpy as np

from bayesopt.gp import KERNELS, Hyperparameters, Kernel, Posterior, fit, fitted
from bayesopt.gp.likelihood import GENERIC, Hyperprior, hyperparameters
from bayesopt.gp.warps import normal_scores, standardize
from bayesopt.search.observations import Observations
from bayesopt.space import Space

MAX_FITTED, N_ITERATIONS = 150, 30  # trials in a fit, and its evaluations of the likelihood
NEGLIGIBLE = 0.005  # noise, as a share of the values' deviation
PATTERN = 1.0  # the log likelihood ratio that pure noise reaches in one study of twenty


class Exponential:
    """k = exp(-r), whose draws are continuous and nowhere smooth."""

    def __call__(self, s: np.ndarray) -> np.ndarray:
        return np.exp(-np.sqrt(s))

    def slope(self, s: np.ndarray, k: np.ndarray) -> np.ndarray:
        return np.divide(-k, 2 * np.sqrt(s), out=np.zeros_like(s), where=s > 1e-13)


SMOOTH = KERNELS["matern52"]
# A kink or a ripple looks like noise to a smooth kernel, so noise must also beat these rough ones without any. Each has
# the log ratio that is asked for; the second is rough enough to mimic real noise, and so must win clearly.
ROUGH: list[tuple[Kernel, float]] = [(KERNELS["matern32"], 2.5), (Exponential(), -1.5)]
NOISE, NO_NOISE = -2, Hyperprior(noise=(-12, 1, -14, -11))  # its place in theta, and a prior that rules it out


def evenly(rows: np.ndarray, size: int) -> np.ndarray:
    """At most `size` of the rows. They are not chosen by value, as the search's are, since that would keep the luck."""
    return rows if len(rows) <= size else rows[np.linspace(0, len(rows) - 1, size).round().astype(int)]


def evidence_of_noise(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> tuple[float, Hyperparameters]:
    """Above 0, a smooth function with noise explains `y` better than a rough one without. With the smooth one's fit."""
    means, deviations, *_ = GENERIC.table(groups)

    def support(kernel: Kernel, hyperprior: Hyperprior) -> tuple[float, Hyperparameters]:
        """The prior of the length scales counts too: short enough ones would mimic any noise."""
        theta = fit(x, y, groups, kernel, iterations=N_ITERATIONS, hyperprior=hyperprior)
        posterior = Posterior.given(x, y, kernel, hyperparameters(theta, groups))
        z = np.delete((theta - means) / deviations, NOISE)
        return posterior.log_likelihood() - z @ z / 2, posterior.hyperparameters

    noisy, smooth = support(SMOOTH, GENERIC)
    if smooth.noise < NEGLIGIBLE**2:
        return -np.inf, smooth
    return float(noisy - max(support(kernel, NO_NOISE)[0] + margin for kernel, margin in ROUGH)), smooth


def has_pattern(space: Space, observations: Observations, objective: int = 0) -> bool:
    """Whether the settings explain the losses better than chance. It goes by ranks, so noise may have any shape."""
    rows = evenly(np.flatnonzero(observations.scored), MAX_FITTED)
    losses = observations.projected[rows, objective]
    if len(set(losses)) < 2 or not space.varying.any():
        return False
    x, y = space.features(observations.points[rows]), standardize(normal_scores(losses))
    return bool(fitted(x, y, space.feature_groups, SMOOTH, N_ITERATIONS).log_likelihood() + y @ y / 2 > PATTERN)
