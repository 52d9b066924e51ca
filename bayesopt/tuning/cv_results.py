"""The trials as scikit-learn's `cv_results_`."""

import math
import warnings
from collections import Counter
from itertools import compress
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import FitFailedWarning

from bayesopt.trial import Params, Trial
from bayesopt.tuning.evaluate.scoring import SINGLE
from bayesopt.tuning.record import FoldRecord, fold_scores, mean_from_sample, raced_mean


class NoScores(ValueError, TypeError):
    """A ValueError, as in scikit-learn's searches, that also keeps the promise of a TypeError for the wrong data."""


class CVResults:
    """A row for each finished trial."""

    def __init__(self, trials: list[Trial], n_folds: int, error_score: float) -> None:
        self.trials, self.n_folds, self.error_score = trials, n_folds, error_score
        # A trial whose worker died, or was ended from outside, left no folds.
        self.folds: list[list[FoldRecord]] = [
            trial.metadata.get("folds", [{"error": trial.error or "it was stopped"}] * n_folds) for trial in trials
        ]
        self.raced = np.array([trial.state == "pruned" and "folds" in trial.metadata for trial in trials], bool)
        complete = (row for row, trial in enumerate(trials) if trial.state == "complete")
        self._best = max(complete, key=lambda row: trials[row].value, default=None)
        self._rows = {trial.number: row for row, trial in enumerate(trials)}

    def columns(self, settings: list[Params], metrics: list[str], followed: str, train_scores: bool) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        fits = [folds or trial.metadata["samples"][-1:] for trial, folds in zip(self.trials, self.folds, strict=True)]
        for name in ("fit_time", "score_time"):
            times = [[fold.get(name, 0.0) for fold in folds] for folds in fits]
            columns[f"mean_{name}"] = np.array([np.mean(row) for row in times])
            columns[f"std_{name}"] = np.array([np.std(row) for row in times])
        for name in dict.fromkeys(name for row in settings for name in row):
            columns[f"param_{name}"] = _masked(settings, name)
        columns["params"] = settings
        for metric in metrics:
            columns |= self._scores("test", metric)
            if metric == followed:  # one that ran out of time while ahead counts as level with its leader
                columns[f"mean_test_{metric}"][self.raced] = [t.value for t in compress(self.trials, self.raced)]
            columns[f"rank_test_{metric}"] = self._ranks(columns[f"mean_test_{metric}"])
            if train_scores:
                columns |= self._scores("train", metric)
        return columns | {"raced": self.raced}

    def _scores(self, side: str, metric: str) -> dict[str, np.ndarray]:
        rows = [fold_scores(folds, metric, self.error_score, side) for folds in self.folds]
        splits = np.full((len(rows), self.n_folds), np.nan)
        for split, row in zip(splits, rows, strict=True):
            split[: len(row)] = row
        with np.errstate(invalid="ignore"):  # an infinite score has no spread
            means, spreads = np.array([(row.mean(), row.std()) if len(row) else (np.nan, 0.0) for row in rows]).T
            for index in np.flatnonzero(self.raced):
                if not len(rows[index]):
                    means[index] = self._from_sample(self.trials[index], side, metric, means)
                elif self._best is not None and np.isfinite(best := rows[self._best]).all():
                    means[index] = raced_mean(rows[index], best, best.mean())
        columns = {f"split{fold}_{side}_{metric}": splits[:, fold] for fold in range(self.n_folds)}
        return columns | {f"mean_{side}_{metric}": means, f"std_{side}_{metric}": spreads}

    def _from_sample(self, trial: Trial, side: str, metric: str, means: np.ndarray) -> float:
        sample = trial.metadata["samples"][-1]
        row = self._rows.get(sample["reference"])
        reference, mean = (None, math.nan) if row is None else (self.trials[row], means[row])
        return mean_from_sample(sample, reference, mean, metric, side)

    def _ranks(self, means: np.ndarray) -> np.ndarray:
        """Complete rows, then raced ones, then those that were never scored, whatever `error_score` gave them."""
        unscored = np.isnan(means) | (~self.raced & [not any(f.get("test") for f in folds) for folds in self.folds])
        tiers = np.where(unscored, 2, self.raced)
        places = rankdata(np.where(unscored, 0, -means), "min")
        return rankdata(tiers * len(means) + places, "min").astype(np.int32)

    def check_failures(self, raise_errors: bool) -> None:
        """Warns of failed fits and scores as scikit-learn does, and raises if no fit succeeded."""
        folds = [fold for row in self.folds for fold in row]
        unfitted = [fold["error"] for fold in folds if "test" not in fold]
        unscored = [fold["error"] for fold in folds if "test" in fold and "error" in fold]
        if raise_errors and unfitted:  # the death of a worker has no exception of its own
            raise RuntimeError(f"a fit failed, and error_score is 'raise': {unfitted[0]}")
        advice = "To see a traceback, set error_score='raise'."
        if len(unfitted) == len(folds):
            raise NoScores(f"All the {len(folds)} fits failed. {advice}\n{_grouped(unfitted)}")
        outcome = f"Their scores are set to {self.error_score}. {advice}"
        if unfitted:
            message = f"{len(unfitted)} fits failed out of a total of {len(folds)}. {outcome}\n{_grouped(unfitted)}"
            warnings.warn(message, FitFailedWarning, stacklevel=4)
        if unscored:
            warnings.warn(f"Scoring failed on {len(unscored)} folds. {outcome}\n{_grouped(unscored)}", stacklevel=4)

    def check_scores(self, scorers: dict[str, Any]) -> None:
        """Warns once of scores that are not finite, and of each scorer that takes no weights."""
        for side in ("test", "train"):
            if rows := [row for row, folds in enumerate(self.folds) if any(_is_non_finite(f, side) for f in folds)]:
                warnings.warn(f"One or more of the {side} scores are non-finite, in the rows {rows}", stacklevel=4)
        for name in sorted({name for folds in self.folds for fold in folds for name in fold.get("unweighted", ())}):
            scorer = scorers.get(name) if name == SINGLE else f"{name}={scorers.get(name)}"
            warnings.warn(
                f"The scoring {scorer} does not support sample_weight, so it weighs all rows alike", stacklevel=4
            )


def _is_non_finite(fold: FoldRecord, side: str) -> bool:
    return not all(math.isfinite(float(score)) for score in fold.get(side, {}).values())


def _grouped(errors: list[str]) -> str:
    return "\n".join(f"{count} times: {error}" for error, count in Counter(errors).most_common())


def _masked(settings: list[Params], name: str) -> np.ma.MaskedArray:
    """Numbers get a numeric column. A row without the parameter is masked."""
    values = {row: params[name] for row, params in enumerate(settings) if name in params}
    numeric = all(isinstance(value, int | float | np.number | np.bool_) for value in values.values())
    column = np.ma.masked_all(len(settings), np.array(list(values.values())).dtype if numeric else object)
    column.data[:] = 0 if numeric else None
    for row, value in values.items():
        column.data[row], column.mask[row] = value, False
    return column
