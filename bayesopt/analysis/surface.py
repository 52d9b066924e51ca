"""A model of one objective, in its own sign and units: what it expects, and which parameters matter to it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayesopt.gp import KERNELS, Posterior, fitted
from bayesopt.gp.warps import capped, standardize
from bayesopt.search.fitting import subset
from bayesopt.search.observations import Observations
from bayesopt.space import Space

MAX_POINTS, N_ITERATIONS = 400, 50  # trials in the model, and evaluations in its fit, which no trial waits for
DEVIATIONS = 2  # on each side of the mean
N_EFFECT_POINTS = 1024
N_AVERAGED_POINTS = 128


def unit_for(values: np.ndarray) -> float:
    """1, or for values so large that their differences could overflow, a power of ten to divide them by."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=1)
    return 10.0 ** int(np.log10(largest)) if largest > 1e290 else 1.0


class Surface:
    """`points` and `values` are of the modelled trials: best first, and those that may be the best before the rest.

    Values are multiples of `unit`. The space holds every trial, and so may be wider than the study's is today.
    """

    def __init__(self, space: Space, observations: Observations, objective: int, sign: float) -> None:
        self.space, self.sign = space, sign
        observations = replace(observations, losses=observations.projected)
        rows = subset(observations.points, observations.ranking, np.random.default_rng(0), MAX_POINTS)
        losses = capped(observations.losses[rows, objective])
        self.unit = unit_for(losses)
        order = np.lexsort([losses, ~observations.feasible[rows]])
        self.points, self.values = observations.points[rows[order]], sign * losses[order] / self.unit
        size = np.abs(self.values).max() or 1.0  # divided by, or the squares could overflow
        self.centre = size * (self.values / size).mean()
        self.scale = size * (self.values / size).std() if np.ptp(self.values) else 0.0

    @cached_property
    def posterior(self) -> Posterior:
        """A Matern kernel blurs the interactions of a smooth objective, and RBF rings round a rough one's steps."""
        x, y = self.space.features(self.points), standardize(self.sign * self.values)
        both = (fitted(x, y, self.space.feature_groups, KERNELS[name], N_ITERATIONS) for name in ("rbf", "matern52"))
        return max(both, key=Posterior.log_likelihood)

    def standard(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of the standardised loss."""
        if not self.space.varying.any():
            return np.zeros(len(points)), np.zeros(len(points))
        return self.posterior.predict(self.space.features(self.space.snap(points)))

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, std = self.standard(points)
        return self.centre + self.sign * self.scale * mean, self.scale * std

    def interval(self, points: np.ndarray) -> np.ndarray:
        """Three rows: the lower end, the mean and the upper end, in the objective's own units."""
        mean, std = self.predict(points)
        with np.errstate(over="ignore"):
            return np.nan_to_num(self.unit * np.array([mean - DEVIATIONS * std, mean, mean + DEVIATIONS * std]))

    @cached_property
    def importances(self) -> dict[str, float]:
        """Sobol's total effects as shares of their sum, largest first. Where nothing has an effect, they are equal.

        T_i is in proportion to E[(f(x) - f(x with its i-th coordinate drawn again))^2], for the posterior mean f.
        """
        points, others = np.hsplit(spread(N_EFFECT_POINTS, 2 * len(self.space)), 2)
        mean, varying = self.standard(points)[0], self.space.varying
        effects = np.zeros(len(self.space))
        if self.scale and mean.var() > 1e-12:
            for axis in np.flatnonzero(varying):
                moved = points.copy()
                moved[:, axis] = others[:, axis]
                effects[axis] = np.mean((self.standard(moved)[0] - mean) ** 2)
        if not effects.any():
            effects = (varying | ~varying.any()).astype(float)
        order = np.argsort(-effects, kind="stable")
        return {self.space.names[axis]: float(effects[axis] / effects.sum()) for axis in order}

    def axes_of(self, params: str | Sequence[str]) -> list[int]:
        names = [params] if isinstance(params, str) else list(params)
        if not names or len(set(names)) < len(names) or any(name not in self.space.names for name in names):
            raise ValueError(f"params must be different names among {self.space.names}, got {params!r}")
        return [self.space.names.index(name) for name in names]


def section(point: np.ndarray, axes: Sequence[int], grids: Sequence[np.ndarray]) -> np.ndarray:
    """Copies of `point`, with each combination of the grids' units on these axes. The first varies fastest."""
    points = np.tile(point, (math.prod(map(len, grids)), 1))
    for axis, units in zip(axes, np.meshgrid(*grids), strict=True):
        points[:, axis] = units.ravel()
    return points


def spread(n_points: int, n_axes: int) -> np.ndarray:
    """Evenly spread unit points, the same at every call."""
    from scipy.stats import qmc  # slow to import, and a study does not need it to run

    return qmc.Sobol(n_axes, rng=0).random(n_points)


def dependence(surface: Surface, axis: int, units: np.ndarray) -> np.ndarray:
    """Where the axis applies. The points are not snapped, so a parameter that it switches on takes all its values."""
    space, points = surface.space, spread(N_AVERAGED_POINTS, len(surface.space))
    for name, codes in space.needed_by([space.names[axis]]).items():
        parent = space.names.index(name)
        allowed = np.array([space.dimensions[name].unit_of(code) for code in sorted(codes)])
        points[:, parent] = allowed[(points[:, parent] * len(allowed)).astype(int)]
    is_varied = np.arange(len(space)) == axis
    return np.array([surface.predict(np.where(is_varied, unit, points))[0].mean() for unit in units])
