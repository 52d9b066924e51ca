"""The Monte Carlo maximizer: draw candidates, keep the leaders, and draw again closer to them."""

import numpy as np

from bayesopt.search.constants import OVERHEAD, Constants
from bayesopt.search.score import Score
from bayesopt.space import Space


def maximize(
    score: Score, veto: Score, starts: np.ndarray, constants: Constants, rng: np.random.Generator
) -> np.ndarray:
    """The admissible point with the highest score found. `starts` are good points to look near.

    `veto` joins the score only for the last choice, since the way to a good point may lead through vetoed ones.
    """
    domain, observations = score.region.domain, score.region.observations
    space, tried = domain.space, observations.points[observations.ranking[: constants.max_points]]
    breadth = max(space.varying.sum() / constants.broad_size, 1)
    least = int(2 * constants.round_size * min(breadth, 2))
    count = max(constants.work // (OVERHEAD + len(tried) + len(space)), least)
    # The trials show how much room `where` leaves, and a longer step would nearly always be refused.
    stride = (min(4 * tried[:, space.varying].std(axis=0).mean(), 1) if domain.where else 1) / breadth**0.5

    def best(count: int, untried: bool) -> np.ndarray:
        order = np.argsort(-scores, kind="stable")
        if rows := domain.first(points[order], count, untried):
            return points[order[rows]]
        rest = domain.sample(constants.n_uniform, rng)  # nearly all of the region is used up or forbidden
        return rest[np.argsort(-score(rest), kind="stable")[:count]]

    step, *later = stride * np.geomspace(*constants.step_lengths, 1 + count // constants.round_size)
    near = _near(starts, count, step, space, constants, rng)
    points = domain.snap(np.vstack([domain.uniform(constants.n_uniform, rng), near]))
    scores = score(points)
    for step in later:
        drawn = domain.snap(_near(best(constants.n_leaders, untried=False), count, step, space, constants, rng))
        points, scores = np.concatenate([points, drawn]), np.concatenate([scores, score(drawn)])
    scores += veto(points)
    return best(1, untried=True)[0]


def _near(
    centres: np.ndarray, count: int, step: float, space: Space, constants: Constants, rng: np.random.Generator
) -> np.ndarray:
    """Each candidate moves a random share of one centre's coordinates, so that those which are right can stay.

    Cauchy steps are of every length: the long ones end on a bound, and the short ones find a constraint's edge.
    """
    size = space.varying.sum()
    chosen, scales, shares = rng.random((3, count, 1))
    dice, values = rng.random((2, count, size))
    points = centres[(chosen[:, 0] * len(centres)).astype(int)]
    origins = points[:, space.varying]
    steps = np.tan(np.pi * (values - 0.5)) * step * np.exp(2 * scales - 1)
    stepped = origins + steps * (dice < 1 / size + shares * (1 - 1 / size))
    switched = np.where(dice < constants.switch_chance, values, origins)
    points[:, space.varying] = np.where(space.unordered[space.varying], switched, stepped)
    return points
