"""The region of a long study: an ellipsoid that closes in on an optimum and learns its shape.

It is a CMA-ES whose generations are ranked by a GP of the trials nearby, so that each costs one trial. When it has
closed in or stalled it is born again, wide: by turns anywhere, and round the best trial.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesopt.search.constants import CORE, INSIDE, LAST_WIDTH, OUTSKIRTS, Constants
from bayesopt.search.ellipsoid import Ellipsoid
from bayesopt.search.observations import IGNORED
from bayesopt.search.regions import Region
from bayesopt.search.score import Score
from bayesopt.search.surrogate import Candidates, Surrogate


@dataclass(frozen=True, kw_only=True)
class Neighbourhood(Region):
    held: np.ndarray  # the best trial's coordinates, and NaN on the axes of the ellipsoid
    ellipsoid: Ellipsoid
    born: int  # the number of the first trial of this life
    life: int = 0

    @classmethod
    def of(cls, branch: Region, stored: Any, constants: Constants, rng: np.random.Generator) -> "Neighbourhood":
        points, ranking, axes = branch.observations.points, branch.observations.ranking, free_axes(branch)
        best = points[ranking[0]]
        held = np.where(axes, np.nan, best)
        if stored and np.array_equal(np.array(stored["held"], float), held, equal_nan=True):
            ellipsoid, born, life = Ellipsoid.from_json(*stored["ellipsoid"]), stored["born"], stored["life"]
        else:
            elite = points[ranking[: 3 * axes.sum() + 10]]
            ellipsoid, born, life = Ellipsoid.round_first(elite[:, axes]), len(points), 0
        self = cls(**vars(branch), held=held, ellipsoid=ellipsoid, born=born, life=life)
        if self._is_over(constants):
            width = constants.restart_width
            centre = best[axes] if life % 2 else rng.uniform(width, 1 - width, axes.sum())
            wide = Ellipsoid(centre, width * np.eye(len(centre)))
            self = replace(self, ellipsoid=wide, born=len(points), life=life + 1)
        return replace(self, observations=branch.observations.only(self._modelled(constants)))

    def to_json(self) -> dict[str, Any]:
        held = [None if np.isnan(unit) else unit for unit in self.held.tolist()]
        return {"held": held, "ellipsoid": self.ellipsoid.to_json(), "born": self.born, "life": self.life}

    def features(self, points: np.ndarray) -> np.ndarray:
        """Three deviations to either side of the centre fill the unit interval, which the GP's priors expect."""
        x, space, axes = super().features(points), self.domain.space, np.isnan(self.held)
        whitened = self.ellipsoid.whitened(points[:, axes])
        x[:, axes[space.varying][space.feature_groups]] = 0.5 + whitened.clip(-15, 15) / 6
        return x

    def radii(self, points: np.ndarray) -> np.ndarray:
        return self.ellipsoid.radii(points[:, np.isnan(self.held)])

    def generation(
        self, surrogate: Surrogate, gain: Score, chance: Score, constants: Constants, rng: np.random.Generator
    ) -> tuple[np.ndarray, "Neighbourhood"]:
        """A population, the most promising first, and the neighbourhood that it leads to.

        It follows a draw of the losses, noise included, so it keeps its size where the model is at a loss.
        """
        drawn = self.ellipsoid.sample(constants.n_population, rng)
        points = np.tile(self.held, (len(drawn), 1))
        points[:, np.isnan(self.held)] = drawn
        candidates, model = Candidates.at(self, self.domain.snap(points)), surrogate.objectives[0]
        mean, std = model.predict(candidates)
        chances = chance.of(candidates)
        losses = rng.normal(mean, np.sqrt(std**2 + model.posterior.hyperparameters.noise))
        misses = np.maximum(np.log(rng.random(len(drawn))) - chances, 0)
        if self.domain.where:
            misses[[not self.domain.allows(self.domain.key_at(point)) for point in candidates.points]] = np.inf
        moved = self.ellipsoid.towards(drawn[np.lexsort([losses, misses])], constants)
        order = np.argsort(-(gain.of(candidates) + chances), kind="stable")
        return candidates.points[order], replace(self, ellipsoid=moved)

    def _known(self, constants: Constants) -> tuple[np.ndarray, np.ndarray]:
        """Rows, with their radii. Those of earlier lives are left out, or they would draw it back into their pit."""
        rows = np.flatnonzero(self.observations.states != IGNORED)
        if self.life:
            rows = rows[(rows >= self.born) | (np.arange(len(rows)) < opens_at(len(self.ellipsoid.centre), constants))]
        return rows, self.radii(self.observations.points[rows])

    def _is_over(self, constants: Constants) -> bool:
        rows, radii = self._known(constants)
        observations = self.observations
        inside, losses = rows[(radii < INSIDE) & observations.scored[rows]], observations.losses[:, 0] / 2
        top = inside[observations.places[inside].argmin()] if len(inside) else self.born
        patience = constants.patience[0] + constants.patience[1] * len(self.ellipsoid.centre) ** 0.5
        # Where short lives have failed, a hard shape may need longer to be learnt.
        is_stalled = (rows > max(top, self.born)).sum() > patience * (1 + self.life)
        if is_stalled or abs(self.ellipsoid.factor).max() < LAST_WIDTH:
            return True
        if (inside >= self.born).sum() < 10:
            return False
        spread, lag = np.median(losses[inside]) - losses[top], losses[top] - losses[observations.ranking[0]]
        return bool(spread <= constants.hopeless * lag)

    def _modelled(self, constants: Constants) -> np.ndarray:
        rows, radii = self._known(constants)
        scored = self.observations.scored
        order = np.lexsort([-rows, np.maximum(radii, CORE)])
        rows, radii, kept = rows[order], radii[order], np.zeros(len(scored), bool)
        kept[rows[radii < OUTSKIRTS][: constants.max_points]] = True
        nearest = np.append(rows[scored[rows]], self.observations.ranking[0])
        kept[nearest[: 2 * len(self.ellipsoid.centre) + 5]] = True  # however far, or there would be no model
        return kept


def free_axes(branch: Region) -> np.ndarray:
    """The numbers of the best trial on which no other parameter depends."""
    space, observations = branch.domain.space, branch.observations
    active = space.active(observations.points[observations.ranking[:1]])[0]
    return space.varying & active & ~space.unordered & ~space.parents


def opens_at(n_axes: int, constants: Constants) -> float:
    return constants.long_study[0] + constants.long_study[1] * n_axes
