"""Every number of the search. docs/search.md gives the reason for each part, and the ablation its worth."""

from dataclasses import dataclass, replace

from bayesopt.gp.likelihood import Hyperprior
from bayesopt.gp.warps import Warping, sharpened, softened

# By experiments/benchmark/hyperprior.py. A few trials say little about which parameters matter.
LEARNED = Hyperprior(growth=0.82, spread=0.55, category=1.59)
MAX_LEARNED = 20  # parameters; among more, most are idle, which is not what it was learned on

# Losses mostly rise or fall along a parameter. A bold trend follows that as far as the bounds.
BOLD = replace(LEARNED, signal=0.7, slope=2.5)
WIDE = Warping("wide", softened, replace(BOLD, length_scale=0.85, trend=1.4), widened_until=20)
CLOSE = Warping("close", sharpened, replace(BOLD, length_scale=0.35, trend=2.4), mean_quantile=0.9, widened_until=50)
LOCAL = Warping("local", softened, Hyperprior(length_scale=0.7, spread=0.7))  # in a neighbourhood


@dataclass(frozen=True)
class Constants:
    """What the ablation may vary."""

    # The opening
    n_initial: int = 5  # trials before the first model
    n_initial_short: int = 3  # with a guess or a source, and once a trial was pruned
    n_initial_branch: int = 4  # in each of several branches

    # Regions. The price of a turn is rank * debt.
    overlap: float = 0.5  # choices are branches while they share less than this of their parameters
    first_debt: float = 0.2  # of an untried region, so that very many of them do not starve the leader
    stall_weight: float = 1  # what a trial since a region's best adds to the debt, besides its cost
    least_size: float = 1  # the debt is divided by this + the region's parameters
    sure_share: float = 1 / 3  # of an even share of the trials
    category_price: tuple[float, float] = (1.5, 4)  # a rank, where the whole branch has 1, and a debt from the start
    basin_price: tuple[float, float] = (2, 7)  # the same, where the best basin has 1 until a neighbourhood opens
    least_gain: float = 0.01  # by which the best basin clears its debt, as a share of its lead on the median
    tie_debt: int = 4  # what a trial adds if its loss equals the best, as on a plateau
    n_own: int = 3  # trials with which a category gets a model of its own
    n_explored: int = 10  # trials in a basin, and 3 more for each axis, after which it is left
    basin_radius: float = 0.2  # in each coordinate
    long_study: tuple[float, float] = (40, 3)  # trials before a neighbourhood opens, and more for each of its axes
    local_rank: float = 0.5  # of a neighbourhood. Once it opens, the whole branch's 1 grows with the trials

    # The neighbourhood
    n_population: int = 192
    elite_share: float = 0.25  # of the population, that attracts the ellipsoid; as many of the worst repel it
    repulsion: float = 0.4  # their share in its change of shape
    centre_rate: float = 0.2
    shape_rate: float = 0.6  # divided by the number of axes
    patience: tuple[float, float] = (30, 18)  # trials without a gain that end its first life; more by the root of axes
    hopeless: float = 0.02  # so does a spread of its losses below this share of their distance from the best
    restart_width: float = 0.15

    # The model
    warpings: tuple[Warping, ...] = (WIDE, CLOSE)  # they take turns
    max_points: int = 100  # trials in one GP
    refit_rate: float = 20  # a GP of n trials and d parameters is fitted again after n ** 2 / (this * d) new trials
    local_haste: int = 3  # and so many times as often in a neighbourhood, which moves
    cold_iterations: int = 20  # evaluations of the likelihood in a first fit
    warm_iterations: int = 7  # and in a fit that starts from the last

    # The utility
    noise_discount: float = 1.0  # the share of the fitted noise by which EI is discounted
    top_weight: float = 2.5  # for a count at its top, divided by the number of trials
    size_weight: float = 0.9  # the same for each active parameter, within a branch
    min_spacing: float = 0.01  # from a pending point, in the unit cube
    copy_distance: float = 0.03  # a point this near to a trial must promise a gain
    copy_gain: float = 1e-5  # of this many standard deviations,
    few_values: int = 200  # unless it differs in a parameter that has at most so many values
    reference_margin: float = 0.25  # how far beyond a front's worst values a gain counts, as a share of its range
    min_margin: float = 0.5  # the same in standard deviations; with less, a front of one point never spreads

    # The maximizer. It does about the same work whatever the size of the model.
    work: int = 10_000  # over OVERHEAD + the modelled trials + the parameters, the candidates in a round
    round_size: int = 40  # their number over this, the rounds after the first
    step_lengths: tuple[float, float] = (0.2, 0.025)  # a typical one in the first round, and in the last
    broad_size: int = 20  # parameters, beyond which steps are shorter and candidates up to twice as many
    n_leaders: int = 4  # near which candidates are drawn
    n_uniform: int = 64  # further candidates in the first round
    switch_chance: float = 0.15  # that a category is drawn anew

    # The prior
    guess_width: float = 0.25  # of the Gaussian round the defaults, in the unit cube
    guess_weight: float = 0.7  # of its logarithm in the score, divided by the number of trials
    source_weight: float = 0.9  # the same round the sources' best settings, which falls in a line
    source_trials: int = 14  # to nothing at so many trials
    trust: float = 1.5  # the sum of the sources' weights before any trial
    trust_ridge: float = 0.5  # how many trials that expectation is worth

    # Cost
    cost_powers: tuple[float, float] = (0.2, 1.6)  # of the cost, with none and with all of the budget left
    count_slope: float = 0.7  # the log cost that a whole number is expected to add, from its middle to its top
    n_cheap: int = 12  # under a budget, an opening trial is the cheapest of so many random ones


# An ellipsoid's radii are in standard deviations, averaged over its axes.
CORE, INSIDE, OUTSKIRTS = 1.5, 2.5, 4  # its model prefers the latest trials within the first, and ends at the last
FIRST_WIDTH, LAST_WIDTH = 0.003, 1e-5  # the least at its birth, and the greatest at which it has closed in

# Bounds on time and memory
OVERHEAD = 30  # of scoring a candidate, in modelled trials
MAX_AXES = 40  # of a neighbourhood, whose shape is stored with every trial
MAX_BRANCHES = 64  # choices of one parameter
MAX_LANDMARKS = 300  # the best trials, among which basins are told apart
MAX_FAILURES = 40  # the latest ones, as fantasies
MAX_COSTS = 1000  # the latest ones
MAX_BOXES = 256  # beyond a front
MAX_JUDGES = 50  # the first trials, by which a hint is judged
MAX_LISTED = 200_000  # points of a finite space
MAX_ANCHORS, WALK_STEPS = 8, 40  # for a `where` that allows very little
WALK_SHARES = [[0.4**power] for power in range(12)]  # of a random step, that the walk tries in turn
PROBES = 100  # tries at an allowed point in a region, or near a hint
BATCH, MAX_BATCHES = 500, 100  # finds an allowed share of 1 in 10,000 in all but 1% of calls

# The model of cost
COST_NOISE = 0.1  # the least deviation of a log cost from it
NEGLIGIBLE = 1e-4  # the share of the budget that is added to every cost, so that no trial looks free
OVERRUN = 100  # the power of the cost among trials that would all end late, so that little else counts

# An earlier study
SOURCE_SIZE, SOURCE_ITERATIONS = 60, 20  # the trials that are kept of it, and the evaluations in their fit
SOURCE_HYPERPRIOR = Hyperprior(length_scale=0.7)
SOURCE_QUANTILE = 0.9  # a search leaves out the bad regions, so far from its trials this quantile is expected

FANTASY_NOISE = 1e-8
LAST_RESORT = 1e9  # puts a candidate behind all the others
