"""What trials cost, and what is left to spend."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from bayesopt.gp.kernels import basis, by_degree, layout
from bayesopt.search.constants import COST_NOISE, LAST_RESORT, MAX_COSTS, NEGLIGIBLE, OVERRUN, Constants
from bayesopt.search.observations import FAILED, PENDING, Observations
from bayesopt.search.score import Term
from bayesopt.search.surrogate import Candidates
from bayesopt.space import Space


@dataclass(frozen=True)
class Budget:
    """In the unit of `Trial.cost`. `left` is what the finished trials leave: the running ones are not yet charged."""

    total: float
    left: float
    longest: float = math.inf  # what one trial may cost, where several workers share a deadline
    timed: bool = False  # it is of durations, even where trials are given costs


class CostModel:
    """A Bayesian linear regression of the log cost on the trend's basis, since most parameters multiply the cost.

    Two more inputs stand before the basis: 1, and the log of the share of its work that a pruned trial ran.
    """

    def __init__(self, space: Space, observations: Observations, budget: Budget, constants: Constants) -> None:
        self.space = space
        self._numeric, groups = layout(space.feature_groups)
        rows, costs = _known_costs(observations, budget.timed)
        y = np.log(costs / budget.total + NEGLIGIBLE)
        self.typical = y.mean() if len(y) else None
        x = self._inputs(space.features(observations.points[rows]), np.log(observations.precedents.shares()[rows]))

        # A whole number most often counts something: trees, layers, units. More is expected to cost more.
        counts = [isinstance(d.code_at(0.5), int) for d in space.dimensions.values() if d.size != 1]
        slopes = by_degree(self._numeric, 0, constants.count_slope, 0, 0) * np.array(counts)[groups]
        mean = np.concatenate([[self.typical or 0, 1], slopes])
        std = np.concatenate([[10, 0.5], by_degree(self._numeric, 1, 1, 0.25, 0.12) * 1.3 / math.sqrt(len(counts))])

        self._covariance = np.linalg.inv(x.T @ x + np.diag((COST_NOISE / std) ** 2))  # over the noise's variance
        self._coefficients = mean + self._covariance @ (x.T @ (y - x @ mean))
        self._variance = COST_NOISE**2 + np.sum((y - x @ self._coefficients) ** 2) / max(len(y), 1)

    def _inputs(self, x: np.ndarray, log_shares: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(x)), log_shares, basis(x, self._numeric)])

    def predict(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of the log of a whole trial's cost, as a share of the budget."""
        inputs = self._inputs(x, np.zeros(len(x)))
        leverage = np.einsum("ij,ij->i", inputs @ self._covariance, inputs)
        return inputs @ self._coefficients, np.sqrt(self._variance * (1 + leverage))


@dataclass(frozen=True)
class Thrift:
    """Divides the acquisition by a power of the cost, and multiplies it by the chance that the trial ends in time."""

    model: CostModel
    power: float
    limit: float  # the log of what the trial may cost
    deadline: bool = False  # somebody waits for a trial that ends late

    def __call__(self, candidates: Candidates) -> np.ndarray:
        mean, std = self.model.predict(self.model.space.features(candidates.points))
        if self.model.typical is None:
            return -self.power * mean
        z = (self.limit - mean) / std
        # Where nothing is likely to end in time, the best chance lies with the least known cost, which may be huge.
        fitting = np.where(self.deadline & (z < 0), -OVERRUN * (mean + std), log_ndtr(z))
        return fitting - LAST_RESORT * (z < 0) - self.power * (mean - self.model.typical)


def thrift(space: Space, observations: Observations, budget: Budget | None, constants: Constants) -> list[Term]:
    """The power falls as the budget is spent: cheap trials teach, and the last ones buy the best that they can."""
    if budget is None:
        return []
    model, left = CostModel(space, observations, budget, constants), budget.left / budget.total
    if math.isfinite(budget.longest):
        limit = budget.longest / budget.total
    else:
        running = space.features(observations.points[observations.states == PENDING])
        limit = left - np.exp(model.predict(running)[0]).sum()
    power = float(np.interp(left, [0, 1], constants.cost_powers))
    return [Thrift(model, power, math.log(max(limit, 0) + NEGLIGIBLE), math.isfinite(budget.longest))]


def relative_costs(observations: Observations, budget: Budget | None) -> np.ndarray:
    """What each trial has used, where the mean one used 1. Without a budget, trials are all that counts."""
    relative = np.ones(len(observations.states))
    if budget is not None:
        rows, costs = _known_costs(observations, budget.timed)
        relative[rows] = costs / costs.mean() if costs.any() else 1
    return relative


def _known_costs(observations: Observations, timed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Rows, and their costs. Once some trial is given a cost, the durations of the others are in another unit."""
    costs = observations.durations if timed or np.isnan(observations.costs).all() else observations.costs
    known = observations.scored & ~np.isnan(costs)
    # A failure that came early says nothing of a whole trial. One that came late, such as a timeout, does.
    usual = np.median(costs[known]) if known.any() else 0
    rows = np.flatnonzero(known | (observations.states == FAILED) & (costs > usual))[-MAX_COSTS:]
    return rows, costs[rows]
