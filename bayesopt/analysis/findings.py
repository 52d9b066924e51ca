"""What a study has gained, and what more trials might. Each finding is worked out when it is first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bayesopt.analysis.best import Direction, best_losses, census, finished, front, signs, state_of
from bayesopt.analysis.bounds import Bound, bounds_reached
from bayesopt.analysis.estimate import Estimates, estimate
from bayesopt.analysis.noise import has_pattern
from bayesopt.analysis.placing import observe
from bayesopt.analysis.surface import Surface, spread
from bayesopt.search.acquisition import EI, log_acquisition
from bayesopt.search.observations import Observations
from bayesopt.space import Dimension, Space
from bayesopt.trial import Trial

FIRST = 10  # so many trials are taken to be spread over the space, before the search narrows
MIN_MODELLED = 5  # fewer trials would show only the prior


@dataclass(frozen=True)
class Findings:
    """Those that speak of the best trial need a feasible one."""

    trials: Sequence[Trial]
    space: Mapping[str, Dimension]
    direction: Direction
    _surfaces: dict[int, Surface] = field(default_factory=dict, init=False)

    @cached_property
    def front(self) -> list[Trial]:
        return front(self.trials, self.direction)

    @cached_property
    def estimates(self) -> Estimates:
        return estimate(self.trials, self.space, self.direction)

    @cached_property
    def _observed(self) -> tuple[Space, Observations]:
        return observe(self.trials, self.space, self.direction)

    @cached_property
    def has_pattern(self) -> bool:
        return any(has_pattern(*self._observed, objective) for objective in range(len(signs(self.direction))))

    def surface(self, objective: int) -> Surface:
        space, observations = self._observed
        if not observations.scored.any():
            states = census(map(state_of, self.trials))
            raise ValueError(f"there is nothing to model before a trial of this space is complete ({states})")
        if objective not in self._surfaces:
            self._surfaces[objective] = Surface(space, observations, objective, signs(self.direction)[objective])
        return self._surfaces[objective]

    @cached_property
    def surfaces(self) -> dict[int, Surface]:
        """Of each objective that has enough trials, and varies among them. Empty until a trial is feasible."""
        space, observations = self._observed
        if not self.front or observations.scored.sum() < MIN_MODELLED or not space.varying.any():
            return {}
        surfaces = map(self.surface, range(len(signs(self.direction))))
        return {objective: surface for objective, surface in enumerate(surfaces) if surface.scale}

    @property
    def importances(self) -> dict[int, dict[str, float]]:
        return {objective: surface.importances for objective, surface in self.surfaces.items()}

    def importance(self, name: str) -> float:
        """For the objective that it matters to most."""
        return max((shares[name] for shares in self.importances.values()), default=1.0)

    def bounds(self) -> list[Bound]:
        single = isinstance(self.direction, str)
        best = [self.estimates.best.params] if single else [trial.params for trial in self.front]
        return list(bounds_reached(best, self.space))

    def beats_first(self) -> bool:
        """Whether the best setting is better than the first, and under noise by two deviations."""
        best, first = self.estimates.best, self.estimates.first
        margin = 2 * float(np.hypot(best.std, first.std)) if self.estimates.noise else 0.0
        return float(signs(self.direction)[0]) * (first.value - best.value) > margin

    def on_front_since(self, number: int) -> int:
        return sum(trial.number >= number for trial in self.front)

    def trials_to_explore(self) -> int:
        return FIRST + 2 * sum(dimension.size != 1 for dimension in self.space.values())

    def recent(self) -> list[Trial]:
        """The last third of the finished trials."""
        trials = finished(self.trials)
        return trials[len(trials) - len(trials) // 3 :]

    def recent_gain(self) -> float | None:
        """None if no trial before the recent ones is feasible."""
        curve = best_losses(self.trials, self.direction).tolist()
        before = curve[-len(self.recent()) - 1]
        return None if before == np.inf else before - curve[-1]

    def lead(self) -> float:
        """Of the best value over a typical early one."""
        observations = self._observed[1]
        early = observations.projected[observations.scored, 0][:FIRST]
        best = float(signs(self.direction)[0]) * self.front[0].value
        return 2 * float(np.median(early / 2)) - best if len(early) else 0.0  # halved, or a sum of two could overflow

    def expected_gain(self) -> float:
        """Of the most promising next trial."""
        if (surface := self.surfaces.get(0)) is None:
            return 0.0
        level = surface.standard(surface.points)[0].min()
        gains = log_acquisition(EI(), *surface.standard(spread(2048, len(surface.space))), level)
        return float(surface.scale * np.exp(gains.max())) * surface.unit


def standard_error(scores: np.ndarray) -> float | None:
    if len(scores) < 2 or not np.isfinite(scores).all():
        return None
    return float(scores.std(ddof=1) / np.sqrt(len(scores)))
