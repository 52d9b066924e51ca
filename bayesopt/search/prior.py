"""Where to look before the trials can say: near the defaults, near what earlier studies found, or all over."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesopt.search.constants import MAX_JUDGES, PROBES, Constants
from bayesopt.search.domain import Domain
from bayesopt.search.observations import PENDING, Observations
from bayesopt.search.regions import Region
from bayesopt.search.score import Score, Term
from bayesopt.search.source import Setting, Summary
from bayesopt.search.surrogate import Candidates
from bayesopt.search.transfer import Transfer
from bayesopt.space import Integer, Key, Space


@dataclass(frozen=True)
class Pull:
    """The logarithm of a Gaussian round good settings, under a weight that fades (piBO, Hvarfner et al. 2022).

    Each coordinate is drawn to the nearest of theirs. So they may be mixed freely, and what they agree on is kept.
    """

    space: Space
    centres: np.ndarray  # unit points, NaN where a setting lacks the parameter
    width: float
    weight: float

    def __call__(self, candidates: Candidates) -> np.ndarray:
        return -0.5 * self.weight * self._squared_distances(candidates.points)

    def is_refuted(self, observations: Observations) -> bool:
        """Whether the settings were tried, and most other trials did as well as the best of them."""
        rows = np.flatnonzero(observations.scored)[:MAX_JUDGES]
        losses, hinted = observations.losses[rows], self._squared_distances(observations.points[rows]) < 1e-9
        if not hinted.any() or hinted.all() or len(rows) < 3:
            return False
        return bool((losses[~hinted] <= losses[hinted].min(axis=0)).all(axis=1).mean() > 0.5)

    def _squared_distances(self, points: np.ndarray) -> np.ndarray:
        gaps = np.nan_to_num(np.fmin.reduce(abs(points - self.centres[:, None]))) / self.width
        squares = np.where(self.space.unordered, gaps > 1e-9, gaps**2)  # another category is one width away
        return (squares * self.space.active(points)).sum(axis=1)


class Prior:
    """It chooses the first trials, and adds a term to the score and a mean to the surrogate. Empty, it does nothing."""

    def __init__(self, space: Space, sources: Sequence[Summary], constants: Constants) -> None:
        self._space, self._constants = space, constants
        dimensions = space.dimensions.items()
        guess = {name: d.default_code for name, d in dimensions if d.default_code is not None}
        self._guess = self._units(guess)
        counts = {axis: d for axis, (_, d) in enumerate(dimensions) if isinstance(d, Integer) and d.log}
        self._counts, self._tops = list(counts), np.array([d.unit_of(d.high) - 1e-9 for d in counts.values()])
        self._guesses = [self._guess] if (space.varying & ~np.isnan(self._guess)).any() else []  # if it can pull
        transfer = Transfer(space, sources, constants) if sources and space.varying.any() else None
        self.mean = transfer.prior_mean if transfer else None
        self.n_initial = constants.n_initial_short if transfer or self._guesses else constants.n_initial
        bests = transfer.portfolio(self.n_initial) if transfer else []
        self._centres = [*self._guesses, *map(self._units, transfer.bests)] if transfer else []
        # Each is tried in turn, and takes what it lacks from the second setting of its pair.
        self._hints: list[tuple[Setting, Setting]] = [(guess, bests[0] if bests else {})] if guess else []
        self._hints += [(best, guess) for best in bests]
        if transfer:  # a control: among their own bests and the neighbours of those, misleading sources look no worse
            self._hints.append(({name: d.code_at(0.5) for name, d in dimensions}, {}))

    def hint(self, domain: Domain, observations: Observations, rng: np.random.Generator) -> Key | None:
        """The guess, the best settings of the sources and the centre, as long as one is untried and allowed."""
        for setting, rest in self._hints:
            if not any(self._agrees(key, setting) for key in observations.keys if key):
                points = rng.random((PROBES, len(self._space)))
                points[0, ~self._space.unordered] = 0.5
                keys = (self._completed({**rest, **setting, **domain.fixed}, point) for point in points)
                if key := next(filter(domain.admits, keys), None):
                    return key
        return None

    def near_guess(self, domain: Domain, rng: np.random.Generator) -> Key | None:
        """The rest of the opening. Points that differ little from a good one teach more than points far from it."""
        if not self._guesses:
            return None
        anywhere, dice = rng.random((2, PROBES, len(self._space)))
        width = self._constants.guess_width
        stepped = (self._guess + width * rng.standard_normal(anywhere.shape)).clip(0, 1)
        near = np.where(self._space.unordered, np.where(dice < width, anywhere, self._guess), stepped)
        points = domain.snap(np.where(np.isnan(near), anywhere, near))
        return next((domain.key_at(points[row]) for row in domain.first(points, 1)), None)

    def lean(self, space: Space, n_trials: int) -> list[Term]:
        """The larger model tends to win: the top of a count on a log scale, and the choice with more parameters."""

        def term(candidates: Candidates) -> np.ndarray:
            short = (candidates.points[:, self._counts] < self._tops).sum(axis=1)
            active = space.active(candidates.points).sum(axis=1)
            return (self._constants.size_weight * active - self._constants.top_weight * short) / n_trials

        return [term] if self._counts or space.roots.any() else []

    def terms(self, observations: Observations) -> list[Term]:
        constants, n_trials = self._constants, len(observations.states)
        if self._centres and n_trials < constants.source_trials:
            centres, weight = self._centres, constants.source_weight * (1 - n_trials / constants.source_trials)
        else:
            centres, weight = self._guesses, constants.guess_weight / n_trials
        if not centres:
            return []
        pull = Pull(self._space, np.array(centres), constants.guess_width, weight)
        return [] if pull.is_refuted(observations) else [pull]

    def _units(self, setting: Setting) -> np.ndarray:
        dimensions = self._space.dimensions.items()
        return np.array([d.unit_of(setting[name]) if name in setting else np.nan for name, d in dimensions])

    def _agrees(self, key: Key, setting: Setting) -> bool:
        pairs = zip(self._space.names, key, strict=True)
        shared = [code == setting[name] for name, code in pairs if code is not None and name in setting]
        return bool(shared) and all(shared)

    def _completed(self, setting: Setting, point: np.ndarray) -> Key:
        units = dict(zip(self._space.names, point.tolist(), strict=True))
        return self._space.key_from(lambda name, dimension: setting.get(name, dimension.code_at(units[name])))


def is_opening(region: Region, n_initial: int) -> bool:
    """Results known from before take the place of the design. Until there are some, it goes on."""
    observations = region.observations
    needed = 3 if (observations.states == PENDING).any() else 1
    is_young = observations.n_trials < n_initial or observations.scored.sum() < needed
    return is_young or not region.domain.space.varying.any()


def opening_key(
    region: Region, spending: Sequence[Term], seed: int, constants: Constants, rng: np.random.Generator
) -> Key:
    """The centre, then a scrambled Sobol sequence, or under a budget cheap points. A random one stands in for any."""
    from scipy.stats import qmc  # half of the package's import time

    domain, space, number = region.domain, region.domain.space, region.observations.n_trials
    if number == 0:
        points = np.where(space.unordered, rng.random((1, len(space))), 0.5)
    elif spending:
        points = domain.sample(constants.n_cheap, rng)
        points = points[[Score(region, spending)(points).argmax()]]
    else:
        sequence = qmc.Sobol(len(space), rng=seed)
        points = (sequence.fast_forward(number - 1) if number > 1 else sequence).random(1)
    points = domain.snap(points)
    return domain.key_at(points[0] if domain.first(points, 1) else domain.sample(1, rng)[0])
