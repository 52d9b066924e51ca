"""Samples of a fold's training rows, on which a candidate is tried first: each is a first step of a curve over rows."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesopt.stopping.curves import curve_of
from bayesopt.stopping.forecasts import CurveForecast, Pruner
from bayesopt.trial import Trial
from bayesopt.tuning.record import fold_scores, seconds_of

FACTOR = 4  # from one size to the next
MIN_ROWS = 2000  # below this, a fit's fixed costs dominate and the order of the candidates is mostly noise
MAX_SIZES = 3
MIN_CLASS_ROWS = 10  # enough for an estimator's own folds or validation split
AUTO_STOPPING_ROWS = 10_000  # above which scikit-learn's early_stopping="auto" is on
MAX_COST = 0.4  # of the next larger fit; a dearer sample costs the survivors more than it saves on the others
CHEAP = 0.01  # of the timeout; a fit that takes less needs no smaller one before it
GROWTH = 0.7  # the power of the rows with which a fit's seconds are taken to grow, until that is measured


@dataclass(frozen=True)
class Rung:
    rows: int
    growth: float  # from the seconds on the sample to those on a whole fold
    reference: Trial | None = None  # an earlier trial that ran on the sample and on all the rows
    pruner: Pruner | None = None

    def stops(self, score: float) -> bool:
        return self.pruner is not None and self.pruner.stops(curve_of([self.rows], [score], -1, per_case=False))


def rungs(sizes: list[int], reference: Trial | None, metric: str, best: float, timeout: float | None) -> list[Rung]:
    """The last size is the whole fold's. Without a reference all are tried. Only a timeout lets seconds choose."""
    *smaller, rows = sizes
    if reference is None or not smaller:
        return [Rung(size, (rows / size) ** GROWTH) for size in smaller]
    whole = reference.metadata["folds"][0]
    found, larger = list[Rung](), seconds_of([whole])
    for sample in reversed(reference.metadata["samples"]):
        scores, seconds = fold_scores([sample, whole], metric), max(seconds_of([sample]), 1e-9)
        pays = timeout is None or (larger > CHEAP * timeout and seconds < MAX_COST * larger)
        if pays and math.isfinite(scores.sum()):
            forecast = CurveForecast.of([curve_of([sample["rows"], rows], scores.tolist(), -1, per_case=False)])
            # The rival to beat is the best trial, which is so much ahead of the reference.
            pruner = Pruner(replace(forecast, ends=forecast.ends - (best - reference.value)))
            found.insert(0, Rung(sample["rows"], seconds_of([whole]) / seconds, reference, pruner))
            larger = seconds
    return found


def samples(rows: np.ndarray, classes: Any = None, groups: Any = None, latest: bool = False) -> list[np.ndarray]:
    """Nested, and in the order of `rows`, for each size that is worth a fit; the smallest first.

    `classes` and `groups` have an entry for each of `rows`. A rare class or a large group makes a sample larger, and
    it is left out if it is then more than half of the next.
    """
    found = [rows]
    shares = [FACTOR**-k for k in range(1, MAX_SIZES + 1) if len(rows) / FACTOR**k >= MIN_ROWS]
    places = _places(rows, classes, groups, latest) if shares else np.zeros(0)
    for share in shares:
        if 2 * len(sample := rows[places < share]) <= len(found[0]):
            found.insert(0, sample)
    return found[:-1]


def _places(rows: np.ndarray, classes: Any, groups: Any, latest: bool) -> np.ndarray:
    """For each row, the share from which a sample holds it."""
    units = np.arange(len(rows)) if groups is None else _codes(groups)
    keys = -rows if latest else np.random.default_rng(0).permutation(len(rows))[units]
    order = np.argsort(keys, kind="stable")
    places = np.argsort(order) / len(rows)
    if classes is not None:
        codes = _codes(classes)
        by_class = order[np.argsort(codes[order], kind="stable")]
        for members in np.split(by_class, np.cumsum(np.bincount(codes))[:-1]):
            if groups is None and not latest:
                places[members] = np.arange(len(members)) / len(members)
            places[members[:MIN_CLASS_ROWS]] = 0
    if latest:  # whole groups would reach far back in time
        return places
    first = np.ones(len(rows))
    np.minimum.at(first, units, places)
    return first[units]


def _codes(labels: Any) -> np.ndarray:
    """With several columns, a label is a whole row."""
    columns = np.asarray(labels).reshape(len(labels), -1).T
    codes = [np.unique(column, return_inverse=True)[1] for column in columns]
    return codes[0] if len(codes) == 1 else np.unique(codes, axis=1, return_inverse=True)[1].ravel()
