"""One suggestion: observations -> region -> model -> utility -> maximizer.

It is a function of the seed, the trials so far, and the fits stored with the last of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from bayesopt.gp import KERNELS, Kernel
from bayesopt.search.acquisition import BY_NAME, Acquisition
from bayesopt.search.constants import INSIDE, LOCAL, MAX_AXES, Constants
from bayesopt.search.cost import Budget, relative_costs, thrift
from bayesopt.search.domain import Domain
from bayesopt.search.fitting import Fits, Fitter
from bayesopt.search.maximizer import maximize
from bayesopt.search.neighbourhood import Neighbourhood, free_axes, opens_at
from bayesopt.search.observations import Observations
from bayesopt.search.prior import Prior, is_opening, opening_key
from bayesopt.search.regions import Region, Turns, branches, due_basin, due_branch, due_category
from bayesopt.search.score import Novelty, Score, Term, chances, improvement
from bayesopt.search.source import Summary
from bayesopt.search.surrogate import Surrogate
from bayesopt.space import Key, Space

# glibc hands freed memory back to the system until it has seen a large block freed. Every kernel matrix would then
# be paid for in page faults, which doubled the time of a suggestion. This block is never touched, so it costs nothing.
np.empty(8 * 2**20, np.uint8)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@dataclass(frozen=True)
class Strategy:
    seed: int
    kernel: Kernel = KERNELS["matern52"]
    acquisition: Acquisition = BY_NAME["ei"]
    constants: Constants = field(default_factory=Constants)
    sources: Sequence[Summary] = ()
    _known: dict[Space, tuple[Prior, list[Space]]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def suggest(
        self, domain: Domain, observations: Observations, fits: Fits, budget: Budget | None = None
    ) -> tuple[Key, Fits]:
        space, constants = domain.space, self.constants
        rng = np.random.default_rng([self.seed, len(observations.states)])
        observations = replace(observations, losses=observations.projected)
        branch = Region(domain.anchored(reversed(observations.keys)), observations)
        # Threads only slow matrices this small, and their number could change the last digits.
        with _thread_pools().limit(limits=1):
            if space not in self._known:
                self._known[space] = Prior(space, self.sources, constants), branches(space, constants.overlap)
            prior, spaces = self._known[space]
            if not fits and (key := prior.hint(branch.domain, observations, rng)):
                return key, fits
            n_initial = constants.n_initial_short if observations.least_share < 1 else prior.n_initial
            costs = relative_costs(observations, budget)
            if len(spaces) > 1:
                branch, n_initial = due_branch(branch, spaces, costs, constants, rng), constants.n_initial_branch
            spending = thrift(space, observations, budget, constants) if space.varying.any() else []
            if is_opening(branch, n_initial):
                key = prior.near_guess(branch.domain, rng)
                return key or opening_key(branch, spending, self.seed, constants, rng), fits

            fitter = Fitter(self.kernel, constants, dict(fits), branch.observations.n_finished)
            way = "whole" if domain.fixed else self._turn(branch, fitter.fits)
            if way == "neighbourhood" and (key := self._in_neighbourhood(branch, fitter, spending, rng)):
                return key, fitter.fits
            region = due_basin(branch, constants, rng) if way == "basin" else branch
            region = due_category(branch, costs, constants, rng) if way == "category" else region
            warping = constants.warpings[branch.observations.n_trials % len(constants.warpings)]
            surrogate = Surrogate(region, fitter, warping, rng, prior.mean)
            # A lean to large models would undo the thrift.
            lean = spending or prior.lean(branch.domain.space, branch.observations.n_trials)
            return self._maximized(surrogate, [*lean, *prior.terms(observations)], rng), fitter.fits

    def _turn(self, branch: Region, fits: Fits) -> str:
        """The way to search the branch this time: in another basin, or else by one of three ways in the best."""
        constants, observations, space = self.constants, branch.observations, branch.domain.space
        size = free_axes(branch).sum() if observations.losses.shape[1] == 1 else 0
        age = observations.n_trials / opens_at(size, constants) if 0 < size <= MAX_AXES else 0

        def take(name: str, ways: dict[str, tuple[float, float]], least_gain: float = 0) -> str:
            turns = Turns(**fits.get(branch.name + name, {})).settled(observations, least_gain, constants.tie_debt)
            way, turns = turns.take(ways, len(observations.states))
            fits[branch.name + name] = vars(turns)
            return way

        basins = {"best": (max(age, 1) ** -0.5, 0.0), "basin": constants.basin_price}
        if size and take("basins", basins, constants.least_gain) == "basin":
            return "basin"
        ways = {"whole": (max(age, 1), 0.0)}
        ways |= {"category": constants.category_price} if (space.unordered & space.varying).any() else {}
        ways |= {"neighbourhood": (constants.local_rank, 0.0)} if age >= 1 else {}
        return take("turns", ways)

    def _in_neighbourhood(
        self, branch: Region, fitter: Fitter, terms: list[Term], rng: np.random.Generator
    ) -> Key | None:
        constants, name = self.constants, branch.name + "neighbourhood"
        region = Neighbourhood.of(branch, fitter.fits.get(name), constants, rng)
        surrogate = Surrogate(region, replace(fitter, n_finished=fitter.n_finished * constants.local_haste), LOCAL, rng)
        incumbents = surrogate.incumbents(region.radii(surrogate.points) < INSIDE)
        gain = Score(region, [*improvement(surrogate, incumbents, self.acquisition, constants), *terms])
        points, moved = region.generation(surrogate, gain, Score(region, chances(surrogate, constants)), constants, rng)
        fitter.fits[name] = moved.to_json()
        return next((region.domain.key_at(points[row]) for row in region.domain.first(points, 1)), None)

    def _maximized(self, surrogate: Surrogate, terms: list[Term], rng: np.random.Generator) -> Key:
        region, constants = surrogate.region, self.constants
        incumbents, starts = surrogate.leaders(constants.n_leaders)
        gain = improvement(surrogate, incumbents, self.acquisition, constants)
        score = Score(region, [*gain, *chances(surrogate, constants), *terms])
        veto = Score(region, [Novelty.of(surrogate, incumbents, constants)])
        return region.domain.key_at(maximize(score, veto, starts, constants, rng))
