"""The parts of the space that compete for the next trial, and the one rule that shares the trials among them.

The turn goes to the least rank * debt, where the debt is what a region has had. So a poor region is put off but never
written off, and a leader that has stopped gaining must share.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bayesopt.gp.kernels import squared_distances
from bayesopt.search.constants import MAX_BRANCHES, MAX_LANDMARKS, Constants
from bayesopt.search.domain import Domain
from bayesopt.search.observations import FAILED, IGNORED, PENDING, Observations, violation
from bayesopt.space import Space

RIVALS = "category", "basin"


@dataclass(frozen=True)
class Region:
    """Where to look, and the trials that the model sees there."""

    domain: Domain
    observations: Observations
    name: str = ""  # under which what it has learnt is stored

    def features(self, points: np.ndarray) -> np.ndarray:
        return self.domain.space.features(points)


def branches(space: Space, overlap: float) -> list[Space]:
    """One for each choice with parameters of its own. Choices that share most of theirs are best modelled together."""
    for axis in np.flatnonzero(space.roots & space.unordered):
        name = space.names[axis]
        if len(codes := list(space.dimensions[name].codes())) <= MAX_BRANCHES:
            parts = [space.under(name, code) for code in codes]
            counts = np.sum([part.varying for part in parts], axis=0)
            if (counts * (counts - 1)).sum() < overlap * counts.sum() * (len(parts) - 1):
                return [branch for part in parts for branch in branches(part, overlap)]
    return [space]


def due_branch(
    whole: Region, spaces: Sequence[Space], costs: np.ndarray, constants: Constants, rng: np.random.Generator
) -> Region:
    """Each has a model of its own. Where `where` leaves none of them much room, the whole space is searched."""
    domain, observations = whole.domain, whole.observations
    parts = [replace(domain, space=space, fixed=space.chosen) for space in spaces]
    for part, members in _by_price(parts, observations, costs, constants, rng):
        agrees = all(domain.fixed.get(name, code) == code for name, code in part.fixed.items())
        if agrees and (part := replace(part, fixed={**part.fixed, **domain.fixed})).has_room(rng):
            return Region(part, observations.only(members), f"{list(part.space.chosen.values())} ")
    return whole


def due_category(branch: Region, costs: np.ndarray, constants: Constants, rng: np.random.Generator) -> Region:
    """One that the best trial does not have: of the good trials, or at random.

    Once it has some trials it is modelled by those alone, since a plateau beside it would flatten it.
    """
    domain, space, observations = branch.domain, branch.domain.space, branch.observations
    keys = [key for row in observations.ranking[: constants.max_points] if (key := observations.keys[row])]
    parts = []
    for axis in np.flatnonzero(space.varying & space.unordered):
        name, best = space.names[axis], keys[0][axis]
        codes = {code for key in keys if (code := key[axis]) is not None}
        codes.add(space.dimensions[name].code_at(rng.random()))
        if best is not None:
            parts += [replace(domain, fixed={**domain.fixed, name: code}) for code in sorted(codes - {best})]
    for part, members in _by_price(parts, observations, costs, constants, rng):
        if part.has_room(rng):
            if (members & observations.scored).sum() < constants.n_own or space.unordered[space.varying].all():
                return replace(branch, domain=part)
            return Region(part, observations.only(members), branch.name + "category ")
    return branch


def due_basin(branch: Region, constants: Constants, rng: np.random.Generator) -> Region:
    """A box round the best trial that tops a basin of its own with few trials in it, or else a remote point."""
    domain, observations, radius = branch.domain, branch.observations, constants.basin_radius
    numeric = domain.space.varying & ~domain.space.unordered
    points = observations.points[observations.ranking[:MAX_LANDMARKS]]
    near = squared_distances(points[:, numeric], points[:, numeric]) < radius**2 * numeric.sum()
    is_top = ~np.tril(near, -1).any(axis=1) & (near.sum(axis=1) < constants.n_explored + 3 * numeric.sum())
    if len(tops := points[1:][is_top[1:]]):
        centre = tops[0]
    elif len(anywhere := _safe(domain.uniform(8, rng), observations)):  # few, as the remotest of all is a corner
        centre = anywhere[squared_distances(anywhere[:, numeric], points[:, numeric]).min(axis=1).argmax()]
        radius /= 4
    else:
        return branch
    half = np.where(numeric, radius, 1)
    part = replace(domain, box=((centre - half).clip(0), (centre + half).clip(max=1)))
    return replace(branch, domain=part) if part.has_room(rng) else branch


def _safe(points: np.ndarray, observations: Observations) -> np.ndarray:
    """Those whose nearest trial neither failed nor broke a constraint."""
    rows = np.flatnonzero(observations.scored | (observations.states == FAILED))[-MAX_LANDMARKS:]
    nearest = rows[squared_distances(points, observations.points[rows]).argmin(axis=1)]
    return points[observations.scored[nearest] & ~(violation(observations.constraints[nearest]) > 0)]


def _by_price(
    parts: Sequence[Domain],
    observations: Observations,
    costs: np.ndarray,
    constants: Constants,
    rng: np.random.Generator,
) -> Iterator[tuple[Domain, np.ndarray]]:
    """The cheapest first, each with the mask of its trials. They rank by their best trial.

    They owe for each trial, again for those since their best, and more for those that only repeat it. One with more
    parameters needs more trials, so owes less. Each is sure of a part of what random search would give it.
    """
    shape = len(parts), len(costs)
    members = np.array([part.holds(observations.points) for part in parts], bool).reshape(shape)
    members &= observations.states != IGNORED
    places, losses = np.where(members, observations.places, np.inf), observations.losses[:, 0]
    best = places.min(axis=1, initial=np.inf, keepdims=True)
    ranks, is_best = np.sort(best[:, 0]).searchsorted(best[:, 0]) + 1, members & (places == best)
    is_stalled = members & (np.cumsum(is_best[:, ::-1], axis=1)[:, ::-1] == 0)
    is_tied = is_stalled & (losses == np.where(is_best, losses, np.inf).min(axis=1, initial=np.inf, keepdims=True))
    # A region that mostly fails is soon left alone.
    failures = (members & (observations.states == FAILED)).sum(axis=1) - (members & observations.scored).sum(axis=1)
    used = members @ costs + np.maximum(failures, 0) ** 3
    debts = constants.first_debt + used + (constants.stall_weight * is_stalled + constants.tie_debt * is_tied) @ costs
    debts /= [constants.least_size + part.space.varying.sum() for part in parts]
    is_fed = used * len(parts) >= constants.sure_share * used.sum()
    return ((parts[i], members[i]) for i in np.lexsort([rng.random(len(parts)), ranks * debts, is_fed]))


@dataclass(frozen=True)
class Turns:
    """The debts of the ways to search one branch, which look at the same trials.

    A new best trial clears its way's, and a rival's clears all, as the rival now leads. A trial that only repeats the
    best loss is on a plateau, and adds more than others.
    """

    debts: Mapping[str, float] = field(default_factory=dict)
    running: Mapping[str, str] = field(default_factory=dict)  # by number, the way of each trial not yet seen to end

    def settled(self, observations: Observations, least_gain: float, tie_debt: int) -> "Turns":
        debts, best = dict(self.debts), observations.ranking[0]
        for number, way in self.running.items():
            if _gained(observations, row := int(number), least_gain):
                debts = dict.fromkeys(debts, 0.0) if way in RIVALS else debts | {way: 0}
            elif observations.scored[row] and (observations.losses[row] == observations.losses[best]).all():
                debts[way] = debts.get(way, 0) + tie_debt
        return Turns(debts, {n: way for n, way in self.running.items() if observations.states[int(n)] == PENDING})

    def take(self, ways: Mapping[str, tuple[float, float]], number: int) -> tuple[str, "Turns"]:
        """The way of this trial, among ways that each have a rank and a debt from the start.

        A way that opens late starts level with the others, or it would have every trial until it had caught up.
        """
        earlier = (rank * (debt + self.debts[way]) for way, (rank, debt) in ways.items() if way in self.debts)
        level = min(earlier, default=0)
        debts = {way: self.debts.get(way, level / rank) for way, (rank, _) in ways.items()}
        prices = {way: rank * (debt + debts[way]) for way, (rank, debt) in ways.items()}
        way = min(prices, key=prices.__getitem__)
        return way, Turns(debts | {way: debts[way] + 1}, {**self.running, str(number): way})


def _gained(observations: Observations, row: int, least_gain: float) -> bool:
    """Whether the trial is best, by at least this share of its distance from the median."""
    if observations.places[row] != 0:
        return False
    best, *others = observations.losses[observations.ranking, 0] / 2
    return not (least_gain and others) or abs(others[0] - best) > least_gain * (others[len(others) // 2] - best)
