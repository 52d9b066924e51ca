"""The score of a candidate is a sum of terms, each a logarithm: the acquisition, and the chances that weigh it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr

from bayesopt.gp import Posterior
from bayesopt.gp.kernels import squared_distances
from bayesopt.search.acquisition import EI, PI, Acquisition, log_acquisition
from bayesopt.search.constants import LAST_RESORT, Constants
from bayesopt.search.pareto import boxes
from bayesopt.search.regions import Region
from bayesopt.search.surrogate import Candidates, Model, Surrogate

Term = Callable[[Candidates], np.ndarray]


@dataclass(frozen=True)
class Score:
    region: Region
    terms: Sequence[Term]

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.of(Candidates.at(self.region, points))

    def of(self, candidates: Candidates) -> np.ndarray:
        return sum((term(candidates) for term in self.terms), np.zeros(len(candidates.points)))


def improvement(
    surrogate: Surrogate, incumbents: np.ndarray, acquisition: Acquisition, constants: Constants
) -> list[Term]:
    """Over the incumbent, or the front. Until some trial is feasible there is none, and only feasibility counts."""
    if not len(incumbents):
        return []
    if incumbents.shape[1] == 1:
        doubt = max(surrogate.warping.widened_until / len(surrogate.rows), 1)
        model, level = surrogate.objectives[0], incumbents[0, 0]
        if not isinstance(acquisition, EI):
            return [Improvement(acquisition, model, level)]
        noise = model.posterior.hyperparameters.noise * constants.noise_discount
        return [Improvement(acquisition, model, level, doubt**0.3, surrogate.observations.least_share, noise)]
    margin = np.maximum(constants.reference_margin * np.ptp(incumbents, axis=0), constants.min_margin)
    lower, upper = boxes(incumbents, incumbents.max(axis=0) + margin)
    return [FrontImprovement(acquisition, surrogate.objectives, lower, upper, surrogate.observations.least_share)]


def chances(surrogate: Surrogate, constants: Constants) -> list[Term]:
    """That a trial is new, feasible and successful."""
    # Fantasies are not enough for PI and UCB, which would crowd round a sure optimum.
    pending = surrogate.region.features(surrogate.pending)
    terms: list[Term] = [Spacing(pending, constants.min_spacing)] if len(pending) else []
    terms += [Improvement(PI(0), model, level) for model, level in surrogate.constraints]  # the chance that each holds
    return [*terms, Success(*surrogate.failure)] if surrogate.failure else terms


@dataclass(frozen=True)
class Improvement:
    """Of one objective, below a level, for the steps that a trial is expected to run.

    Under pruning only a trial that improves runs them all, so a long shot is cheap and a sure small gain is dear.
    Under noise it is discounted, as in augmented EI.
    """

    acquisition: Acquisition
    model: Model
    level: float
    widening: float = 1
    least_share: float = 1  # of the steps, that a pruned trial runs
    noise: float = 0  # a trial's variance

    def __call__(self, candidates: Candidates) -> np.ndarray:
        mean, std = self.model.predict(candidates)
        # Where the model is already surer than one noisy trial, another teaches little (Huang et al. 2006).
        total = np.sqrt(std**2 + self.noise)
        score = np.log(std**2 / (total * (total + np.sqrt(self.noise))))
        std = self.widening * std
        score += log_acquisition(self.acquisition, mean, std, self.level)
        if self.least_share < 1:
            score -= np.log(self.least_share + (1 - self.least_share) * ndtr((self.level - mean) / std))
        return score


@dataclass(frozen=True)
class FrontImprovement:
    """Of a Pareto front, summed over the boxes that it leaves open. With EI it is the expected gain in hypervolume.

    The objectives' GPs are independent, so a box's share is a product of one difference for each objective.
    """

    acquisition: Acquisition
    models: Sequence[Model]
    lower: np.ndarray
    upper: np.ndarray
    least_share: float = 1  # as for one objective

    def __call__(self, candidates: Candidates) -> np.ndarray:
        predictions = [model.predict(candidates) for model in self.models]
        score = self._summed(self.acquisition, predictions)
        if self.least_share < 1:
            score -= np.log(self.least_share + (1 - self.least_share) * np.exp(self._summed(PI(0), predictions)))
        return score

    def _summed(self, acquisition: Acquisition, predictions: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        shares = np.zeros((len(self.lower), len(predictions[0][0])))
        for (mean, std), lower, upper in zip(predictions, self.lower.T, self.upper.T, strict=True):
            levels, (below, above) = np.unique([lower, upper], return_inverse=True)
            logs = np.full((len(levels), len(mean)), -np.inf)
            finite = np.isfinite(levels)
            logs[finite] = log_acquisition(acquisition, mean, std, levels[finite, None])
            shares += logs[above] + np.log(np.maximum(-np.expm1(np.minimum(logs[below] - logs[above], 0)), 1e-300))
        return logsumexp(shares, axis=0)


@dataclass(frozen=True)
class Success:
    """From a GP of failure against success. Its noise counts, since some trials fail by chance."""

    posterior: Posterior
    level: float

    def __call__(self, candidates: Candidates) -> np.ndarray:
        mean, std = self.posterior.predict(candidates.x)
        z = (self.level - mean) / np.sqrt(std**2 + self.posterior.hyperparameters.noise)
        # A slope that leads into failure keeps its promise, which would outbid any small probability.
        return log_ndtr(z) - LAST_RESORT * (z < 0)


@dataclass(frozen=True)
class Spacing:
    """From points with these features. Where nothing is far enough, the farthest is best."""

    x: np.ndarray
    distance: float

    def __call__(self, candidates: Candidates) -> np.ndarray:
        return -LAST_RESORT * np.maximum(1 - squared_distances(self.x, candidates.x).min(axis=0) / self.distance**2, 0)


@dataclass(frozen=True)
class Novelty:
    """A point beside a trial must promise a gain. When nothing does, the least noise makes a near-copy look best."""

    spacing: Spacing
    stretch: np.ndarray
    models: Sequence[Model]
    levels: np.ndarray

    @classmethod
    def of(cls, surrogate: Surrogate, incumbents: np.ndarray, constants: Constants) -> "Novelty":
        # A model jumps from one whole number to the next, so a neighbour among few values is no copy.
        space = surrogate.space
        few = np.array([d.size or np.inf for d in space.dimensions.values()])[space.varying] <= constants.few_values
        stretch = np.where(few[space.feature_groups], constants.few_values, 1)
        spacing = Spacing(surrogate.x * stretch, constants.copy_distance)
        return cls(spacing, stretch, surrogate.objectives, incumbents - constants.copy_gain)

    def __call__(self, candidates: Candidates) -> np.ndarray:
        scores = self.spacing(candidates._replace(x=candidates.x * self.stretch))
        if len(rows := np.flatnonzero(scores)):
            near = Candidates(candidates.points[rows], candidates.x[rows])
            means = np.transpose([model.predict(near)[0] for model in self.models])
            scores[rows] *= (self.levels[:, None] < means).all(axis=2).any(axis=0)
        return scores
