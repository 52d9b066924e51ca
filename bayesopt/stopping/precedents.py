"""What the finished trials' steps say: whom a trial must beat, and where a pruned one was heading."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesopt.stopping.curves import Cases, Curve
from bayesopt.stopping.forecasts import CaseForecast, CurveForecast, Pruner

LIKELY_SHARE = 0.4  # of the gain at a steady pace in log(work)
MAX_REFERENCES = 8  # the latest complete trials, which show what such a forecast misses
MAX_COMPARED = 30  # of the latest trials, and of the front's
MIN_SURE, SURE_SHARE = 4, 0.5  # with so many trials, such an agreement is no chance


@dataclass(frozen=True)
class Precedents:
    """The first three have a row for each trial. `complete` and `pruned` list the rows that have steps."""

    curves: Sequence[Curve]
    outlooks: np.ndarray
    losses: np.ndarray
    complete: np.ndarray
    pruned: np.ndarray

    @np.errstate(all="ignore")
    def pruner(self, front: np.ndarray, feasible: np.ndarray, warmup_steps: int) -> Pruner:
        """Against the `front` of the `feasible` rows, which are among the complete."""
        front = np.sort(front[np.unique(self.losses[front], axis=0, return_index=True)[1]])[-MAX_COMPARED:]
        rivals, work = self._curves(front), self.outlooks["work"][self.complete]
        if isinstance(rivals[0], Cases):
            others = self._curves(np.union1d(self.complete, self.pruned)[-MAX_COMPARED:])
            return Pruner(CaseForecast.of(rivals, others), None, warmup_steps)
        is_open = bool(self._peaked.any() or work.min() < work.max())
        forecast = CurveForecast.of(rivals, self._curves(self.complete[-MAX_REFERENCES:]), self._peaked, is_open)
        best = self.outlooks["best"][np.append(feasible, self.pruned)]
        return Pruner(forecast, np.vstack([self.outlooks["best"][front], best[best.argmin(axis=0)]]), warmup_steps)

    @np.errstate(all="ignore")
    def projected(self) -> np.ndarray:
        """The losses, where a pruned trial gets those that it was heading for.

        That is its own heading, corrected by what the same forecast missed on complete trials at equal work.
        """
        if not len(self.pruned) or not len(self.complete):
            return self.losses
        stopped, ended, losses = self.outlooks[self.pruned], self.outlooks[self.complete], self.losses.copy()
        ends, heading = np.where(self._peaked, ended["best"], ended["last"]), self._heading(stopped)
        tracks = [curve.track for curve in self._curves(self.complete[-MAX_REFERENCES:])]
        misses = [end - self._heading(track) for end, track in zip(ends[-MAX_REFERENCES:], tracks, strict=True)]
        for i, likely in enumerate(heading.T):
            pairs = zip(tracks, misses, strict=True)
            likely += np.mean([np.interp(stopped["work"], track["work"], miss[:, i]) for track, miss in pairs], axis=0)
            # An objective may yield one measure and return another. Where they are the same, this map changes nothing.
            steps, values = np.sort(ends[:, i]), np.sort(losses[self.complete, i])
            losses[self.pruned, i] = np.interp(likely, steps, values) + np.maximum(likely - steps[-1], 0)
        return np.where(np.isfinite(losses), losses, self.losses)

    def shares(self) -> np.ndarray:
        """Of a whole trial's work, for each trial. It is 1 for all but the pruned."""
        shares, work = np.ones(len(self.losses)), self.outlooks["work"][self.pruned]
        if len(self.complete) and self._horizon:
            shares[self.pruned] = np.where(work > 0, np.minimum(work / self._horizon, 1), 1)
        return shares

    def agreement(self) -> tuple[float, bool]:
        """From -1 to 1, how far better steps have come with better values; and whether that is beyond doubt.

        Each pair of complete trials votes by its last steps, as in Kendall's tau. Each curve votes too, by whether it
        improved, so that a loss that is reported to a study of an accuracy shows with the first trial. The objective
        that agrees least decides.
        """
        rows = self.complete[-MAX_COMPARED:]
        losses, best, last = self.losses[rows], self.outlooks["best"][rows], self.outlooks["last"][rows]
        is_same = (np.isclose(losses, last, atol=0) | (losses == best)).all(axis=0)
        if is_same.all():
            return 1.0, True
        pairs = np.sign(last - last[:, None]) * np.sign(losses - losses[:, None])
        curves = self._curves(rows)
        first = last if isinstance(curves[0], Cases) else np.array([curve.losses[0] for curve in curves])
        votes = np.vstack([pairs[np.triu_indices(len(rows), 1)], np.sign(first - last)])
        share = float(votes.mean(axis=0)[~is_same].min())
        return share, len(rows) >= MIN_SURE and abs(share) > SURE_SHARE

    def _heading(self, outlooks: np.ndarray) -> np.ndarray:
        span = np.log(np.maximum(self._horizon / outlooks["at"], 1), where=outlooks["pace"] > 0, out=0 * outlooks["at"])
        heading = outlooks["level"] - LIKELY_SHARE * outlooks["pace"] * span
        return np.where(self._peaked, np.minimum(heading, outlooks["best"]), heading)

    @cached_property
    def _horizon(self) -> float:
        return float(self.outlooks["work"][self.complete].max())

    @cached_property
    def _peaked(self) -> np.ndarray:
        """For each objective, whether its value is the best step, as under early stopping, and not the last."""
        ended = self.outlooks[self.complete]
        return (abs(self.losses[self.complete] - ended["best"]) < 1e-3 * (ended["last"] - ended["best"])).any(axis=0)

    def _curves(self, rows: np.ndarray) -> list[Curve]:
        return [self.curves[row] for row in rows]
