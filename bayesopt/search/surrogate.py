"""What the trials so far say about the objectives, the constraints and failure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesopt.gp import Posterior
from bayesopt.gp.likelihood import GENERIC, Hyperprior
from bayesopt.gp.warps import Warping, capped, standardize
from bayesopt.search.constants import FANTASY_NOISE, MAX_FAILURES, MAX_LEARNED
from bayesopt.search.fitting import Fitter, subset
from bayesopt.search.observations import FAILED, PENDING, violation
from bayesopt.search.pareto import non_dominated
from bayesopt.search.regions import Region

Mean = Callable[[np.ndarray], np.ndarray]  # of unit points
PriorMean = Callable[[np.ndarray, np.ndarray], Mean | None]  # from the modelled points and their targets


class Candidates(NamedTuple):
    """Snapped unit points, and their features, which are the GPs' inputs."""

    points: np.ndarray
    x: np.ndarray

    @classmethod
    def at(cls, region: Region, points: np.ndarray) -> "Candidates":
        return cls(points, region.features(points))


@dataclass(frozen=True)
class Model:
    """The GP of one quantity. `means` are its own at the modelled trials, and then at the fantasies."""

    posterior: Posterior
    means: np.ndarray
    prior_mean: Mean | None = None

    def predict(self, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
        mean, std = self.posterior.predict(candidates.x)
        return mean + self.prior_mean(candidates.points) if self.prior_mean else mean, std


class Surrogate:
    """`rows` are the numbers of the modelled trials, best first. `points`, `x`, `losses` and `feasible` go with them.

    A pending point is a fantasy: it is taken to turn out as predicted, which leaves nothing to gain at it or right
    beside it. So is a failed one, or the uncertainty there would go on luring the search. Each GP is fitted when it is
    first used.
    """

    def __init__(
        self,
        region: Region,
        fitter: Fitter,
        warping: Warping,
        rng: np.random.Generator,
        prior_mean: PriorMean | None = None,
    ) -> None:
        observations, size = region.observations, fitter.constants.max_points
        self.region, self.space, self.observations = region, region.domain.space, observations
        self.fitter, self.warping, self._prior_mean = fitter, warping, prior_mean
        losses, excess, ranking = observations.losses, violation(observations.constraints), observations.ranking
        self.pending = observations.points[observations.states == PENDING][-size:]
        # Pending points take room in the model too, and many workers need their suggestions fastest.
        self.rows = rows = subset(observations.points, ranking, rng, size - min(len(self.pending), size // 3))
        self.points, self.losses, self.feasible = observations.points[rows], losses[rows], excess[rows] == 0
        self.x = region.features(self.points)
        failed = np.flatnonzero(observations.states == FAILED)
        self._fantasies = np.vstack([self.pending, observations.points[failed[-MAX_FAILURES:]]])
        self._tried = subset(observations.points, np.append(ranking, failed), rng, size) if len(failed) else None

    @cached_property
    def objectives(self) -> list[Model]:
        """Of the warped losses."""
        models, warping = [], self.warping
        hyperprior = warping.hyperprior
        if self.space.varying.sum() > MAX_LEARNED:
            hyperprior = Hyperprior(hyperprior.length_scale)
        for i, losses in enumerate(self.losses.T):
            y = warping.targets(losses)
            mean = self._prior_mean(self.points, y) if self._prior_mean else None
            models.append(self._model(f"{warping.name} {i}", y, slice(None), hyperprior, mean))
        return models

    @cached_property
    def constraints(self) -> list[tuple[Model, float]]:
        """Each with the level below which it holds."""
        values = self.observations.constraints[self.rows]
        known = ~np.isnan(values).any(axis=1)
        scaled = (_with_level(column, 0.0) for column in values[known].T if len(column))
        return [(self._model(f"constraint {i}", y, known), level) for i, (y, level) in enumerate(scaled)]

    @cached_property
    def failure(self) -> tuple[Posterior, float] | None:
        """Of failure against success, with the level below which a trial succeeds. None until one has failed."""
        if self._tried is None:
            return None
        y, level = _with_level((self.observations.states[self._tried] == FAILED).astype(float), 0.5)
        return self._posterior("failure", self.region.features(self.observations.points[self._tried]), y), level

    @cached_property
    def means(self) -> np.ndarray:
        """Of the warped losses: a column for each objective, a row for each modelled trial and then each fantasy."""
        return np.transpose([model.means for model in self.objectives])

    def incumbents(self, among: np.ndarray | None = None) -> np.ndarray:
        """The best row of `means`, or their front, among the feasible and the pending that are expected to be.

        They are means, as a noisy best loss is mostly luck. `among` masks the trials, unless it would leave none.
        """
        expected = np.arange(len(self._fantasies)) < len(self.pending)
        for model, level in self.constraints:
            expected &= model.means[len(model.means) - len(expected) :] <= level
        feasible = self.feasible if among is None or not (among & self.feasible).any() else among & self.feasible
        means = self.means[np.append(feasible, expected)]
        return means[non_dominated(means)]

    def leaders(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The incumbents, and good points to look near.

        The best trial may be out of a slice's reach, and then only doubt would promise a gain on it. So there the
        trials are first moved into the slice.
        """
        if not self.feasible.any():
            return self.incumbents(), self.points[:count]
        points, means = self.points[self.feasible], self.means[: len(self.rows)][self.feasible]
        if (domain := self.region.domain).is_slice:
            points = domain.snap(points)
            means = np.transpose([model.predict(Candidates.at(self.region, points))[0] for model in self.objectives])
        incumbents = means[non_dominated(means)] if domain.is_slice else self.incumbents()
        rows = non_dominated(means) if means.shape[1] > 1 else np.argsort(means[:, 0], kind="stable")[:count]
        return incumbents, points[rows]

    def _posterior(self, name: str, x: np.ndarray, y: np.ndarray, hyperprior: Hyperprior = GENERIC) -> Posterior:
        return self.fitter.posterior(self.region.name + name, x, y, self.space.feature_groups, hyperprior)

    def _model(
        self,
        name: str,
        y: np.ndarray,
        rows: np.ndarray | slice,
        hyperprior: Hyperprior = GENERIC,
        prior_mean: Mean | None = None,
    ) -> Model:
        offsets = prior_mean(self.points) if prior_mean else 0.0
        posterior = self._posterior(name, self.x[rows], y - offsets, hyperprior)
        model = Model(posterior, posterior.at_inputs() + offsets, prior_mean)
        if not len(self._fantasies):
            return model
        x = self.region.features(self._fantasies)
        predicted = posterior.predict(x)[0]
        means = np.append(model.means, predicted + (prior_mean(self._fantasies) if prior_mean else 0.0))
        return replace(model, posterior=posterior.condition(x, predicted, FANTASY_NOISE), means=means)


def _with_level(values: np.ndarray, level: float) -> tuple[np.ndarray, float]:
    """Standardised values, and where `level` falls among them."""
    both = np.append(values, level)
    both = standardize(capped(both) if values.max() > level else both)
    both = both - both[:-1].mean()
    both /= both[:-1].std() if np.ptp(both[:-1]) else 1
    return both[:-1], both[-1]
