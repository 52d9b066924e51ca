"""What each tried setting is worth, with the luck taken out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from bayesopt.analysis.best import Direction, best_trial, is_feasible, signs, state_of
from bayesopt.analysis.confirmation import confirmed, scatter
from bayesopt.analysis.noise import MAX_FITTED, SMOOTH, evenly, evidence_of_noise
from bayesopt.analysis.placing import observe
from bayesopt.gp import Posterior
from bayesopt.gp.warps import capped, standardize
from bayesopt.search.observations import Observations
from bayesopt.space import Dimension, Space
from bayesopt.trial import Params, Trial

MIN_TRIALS, MAX_TRIALS = 6, 1000
KNEE = 0.4  # how far above the median the losses stay nearly linear, as a share of its distance from the best
CAUTION = 0.3  # deviations added to a mean, so that a lone lucky trial loses to one among good neighbours
WIDENING = 1.5  # of the posterior's deviation, which takes the fit for certain and forgets that the best was chosen
DOUBT = -5.0  # the evidence down to which noise, though not shown, is not ruled out


@dataclass(frozen=True)
class Estimate:
    """A tried setting, and the value to expect from it again.

    Attributes
    ----------
    params : dict
    value : float
    std : float
        The uncertainty of `value`, and not the noise of one more trial. It is 0 where there is no sign of noise.
    number : int
        Of the trial that tried it.
    runs : int
        How many fresh runs `value` is the mean of. It is 0 where `value` comes from a model.
    """

    params: Params
    value: float
    std: float
    number: int
    runs: int = 0


@dataclass(frozen=True)
class Estimates:
    best: Estimate
    first: Estimate  # of the first feasible trial
    noise: float  # the deviation of one trial's value, or 0 where none is shown


def estimate(trials: Sequence[Trial], dimensions: Mapping[str, Dimension], direction: Direction) -> Estimates:
    """From fresh runs, or else the complete trials. Until those show noise, the estimates are the values seen."""
    best, sign = best_trial(trials, direction), float(signs(direction)[0])
    complete = [trial for trial in trials if state_of(trial) == "complete"]
    space, observations = observe(complete, dimensions, direction)
    # The effect of a parameter that has since been dropped would pass for noise.
    whole = space.active(observations.points).sum(axis=1) >= [len(trial.params) for trial in complete]
    with threadpool_limits(1, "blas"):  # threads only slow matrices this small
        means, stds, noise = _denoised(space, observations, np.flatnonzero(observations.scored & whole))
    rows = [row for row, trial in enumerate(complete) if is_feasible(trial)]

    def at(row: int) -> Estimate:
        return Estimate(dict(complete[row].params), sign * float(means[row]), float(stds[row]), complete[row].number)

    chosen = min(rows, key=lambda row: means[row] + CAUTION * stds[row] if noise else complete[row] is not best)
    fresh = confirmed(trials, direction)
    # A search that has since gone on, and has found better, has outdated them.
    if not fresh or not fresh[0].is_feasible or all(row.runs[-1].number < best.number for row in fresh):
        return Estimates(at(chosen), at(rows[0]), noise)
    measured, std = scatter(fresh)
    winner = fresh[0]
    first = at(rows[0]) if noise else replace(at(rows[0]), std=measured)
    return Estimates(
        Estimate(winner.params, float(winner.mean[0]), std, winner.first.number, len(winner.runs)), first, measured
    )


def _denoised(space: Space, observations: Observations, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The mean and the deviation of each trial's loss, and the noise, by a model of the trials in `rows`."""
    seen = observations.losses[:, 0]
    if len(rows) < MIN_TRIALS or not space.varying.any() or (seen[rows] == seen[rows].min()).mean() >= 0.5:
        return seen, np.zeros(len(seen)), 0.0
    losses = capped(seen)
    size = float(np.abs(losses).max())  # divided by, or differences could overflow
    losses = losses / size
    # Losses above the median shrink to their logarithm, or the worst trials would set the noise for the best.
    median = np.median(losses[rows])
    width = max(KNEE * (median - losses[rows].min()), 1e-300)
    shrunk = np.minimum(losses, median) + width * np.log1p(np.maximum(losses - median, 0) / width)
    x = space.features(observations.points)
    few, many = evenly(rows, MAX_FITTED), evenly(rows, MAX_TRIALS)
    evidence, smooth = evidence_of_noise(x[few], standardize(shrunk[few]), space.feature_groups)
    noise = float(shrunk[few].std() * np.sqrt(smooth.noise))
    if evidence <= 0:
        return seen, np.full(len(seen), size * min(WIDENING * noise, 1) if evidence > DOUBT else 0.0), 0.0
    mean, std = Posterior.given(x[many], standardize(shrunk[many]), SMOOTH, smooth).predict(x[rows])
    mean, std = shrunk[many].mean() + shrunk[many].std() * mean, shrunk[many].std() * std
    leaders = rows[mean <= mean.min() + noise]
    mean = np.minimum(mean, median) + width * np.expm1((np.clip(mean, median, shrunk.max()) - median) / width)
    mean += np.mean((losses - shrunk)[leaders])  # shrinking also took some bad luck from the best settings
    # A trial outside the model is taken to have been as lucky as the best one in it.
    means, stds = losses + max(mean.min() - losses[rows].min(), 0), np.full(len(seen), noise)
    means[rows], stds[rows] = mean, WIDENING * std
    # Where losses were shrunk or capped the model smooths much away, but no trial is far better than it scored.
    return np.maximum(size * np.clip(means, -1, 1), seen - size * min(3 * noise, 1)), size * stds, size * noise
