"""One earlier study: what is kept of it, and its GP in the features of today's space."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesopt.gp import KERNELS, fitted
from bayesopt.gp.kernels import layout
from bayesopt.gp.warps import normal_scores, standardize
from bayesopt.search.constants import SOURCE_HYPERPRIOR, SOURCE_ITERATIONS, SOURCE_QUANTILE, SOURCE_SIZE
from bayesopt.search.observations import History, violation
from bayesopt.space import Dimension, Space
from bayesopt.space.dimension import Code
from bayesopt.space.labels import is_number, is_plain, label, restore
from bayesopt.space.space import INACTIVE
from bayesopt.trial import Params, Trial

Summary = dict[str, Any]  # JSON: for some of a study's trials, "params" as labels, and "losses"
Setting = Mapping[str, Code]  # of some or all of the parameters

NO_CATEGORY = 2.0  # a coordinate at which none of a categorical's indicators is set


def summarize(trials: Iterable[Trial], direction: str | Sequence[str], space: Space) -> Summary | None:
    """What a study in `space` keeps of a source; None if that has no value yet. It serves any later space too."""
    trials = [trial for trial in trials if trial.state != "pending"]
    names = {name for trial in trials for name in trial.params}
    if trials and names.isdisjoint(space.names):
        raise ValueError(f"it has no parameter in common with the space: {sorted(names)} and {space.names}")
    losses = _losses(trials, direction, space)
    if not np.isfinite(losses).any():
        return None
    # Places in the ranking by each objective: from best to worst, and closer together among the best.
    places = np.linspace(0, 1, SOURCE_SIZE // losses.shape[1]) ** 1.5 * (len(trials) - 1)
    rows = np.unique(losses.argsort(axis=0, kind="stable")[places.round().astype(int)])
    rows = rows if len(trials) > SOURCE_SIZE else np.arange(len(trials))
    return {
        "params": [labels_of(trials[row].params) for row in rows],
        "losses": np.where(np.isfinite(losses), losses, None)[rows].tolist(),  # type: ignore[call-overload]
    }


def labels_of(params: Params) -> dict[str, str]:
    """As a summary holds them."""
    return {name: label(value if is_plain(value) else label(value)) for name, value in params.items()}


def _losses(trials: list[Trial], direction: str | Sequence[str], space: Space) -> np.ndarray:
    """A column for each objective. A trial that failed or is infeasible has an infinite loss."""
    history = History(space, np.where(np.atleast_1d(direction) == "minimize", 1.0, -1.0))
    for number, trial in enumerate(trials):
        history.put(replace(trial, number=number), (None,) * len(space))
    observations = history.observations()
    losses = observations.projected
    usable = observations.scored & ~(violation(observations.constraints) > 0) & np.isfinite(losses).all(axis=1)
    return np.where(usable[:, None], losses, np.inf)


@dataclass(frozen=True)
class Source:
    """The posterior mean of one objective of a source, up to a constant, in the features of today's space.

    It is exp([x, x^2, 1] exponents) heights + basis(x) trend: an RBF kernel, so written that many sources take one
    matrix product.
    """

    best: Setting
    point: np.ndarray  # of the best
    exponents: np.ndarray
    heights: np.ndarray
    trend: np.ndarray

    @classmethod
    def fitted(cls, space: Space, params: list[Params], losses: np.ndarray) -> "Source":
        best = params[losses.argmin()]
        points = np.transpose([_coordinates(d, name, params) for name, d in space.dimensions.items()])
        x = space.features(points)
        hidden, held, groups = _hidden(space, params, best)
        known, width = np.ptp(x, axis=0) > 0, x.shape[1]
        x, y = np.hstack([x, hidden]), standardize(normal_scores(losses))
        y -= np.quantile(y, SOURCE_QUANTILE)
        posterior = fitted(x, y, groups, KERNELS["rbf"], SOURCE_ITERATIONS, SOURCE_HYPERPRIOR)
        h, weights = posterior.hyperparameters, posterior.weights

        precision = known / h.length_scales[:width] ** 2
        offsets = x[:, :width] ** 2 @ precision + (((hidden - held) / h.length_scales[width:]) ** 2).sum(axis=1)
        exponents = np.vstack([(x[:, :width] * precision).T, np.outer(precision, np.full(len(x), -0.5)), -offsets / 2])
        assert h.trend is not None
        basis_groups = layout(groups)[1]
        trend = h.trend.scales * (weights @ h.trend(x)) * np.isin(basis_groups, groups[:width][known])
        trend, point = trend[basis_groups <= groups[width - 1]], points[losses.argmin()].clip(0, 1)
        return cls(_nearest(space, best), point, exponents.astype(np.float32), h.signal * weights, trend)


def sources_of(summary: Summary, space: Space) -> list[Source]:
    """One for each objective."""
    params = [{name: restore(text) for name, text in labels.items()} for labels in summary["params"]]
    losses = np.array(summary["losses"], float)
    return [Source.fitted(space, params, column) for column in np.where(np.isnan(losses), np.inf, losses).T]


def _nearest(space: Space, params: Params) -> Setting:
    setting = {}
    for name, dimension in space.dimensions.items():
        if name in params and (unit := dimension.locate(params[name])) is not None:
            code = dimension.find(params[name])
            setting[name] = dimension.code_at(min(max(unit, 0), 1)) if code is None else code
    return setting


def _coordinates(dimension: Dimension, name: str, params: list[Params]) -> np.ndarray:
    """Those beyond the range are drawn in to within half a unit of it, and keep their order."""
    located = np.array([dimension.locate(p[name]) if name in p else None for p in params], float)
    inside = located.clip(0, 1)
    units = inside + np.arctan(np.pi * (located - inside)) / np.pi
    return np.where(np.isnan(units), INACTIVE if dimension.ordered else NO_CATEGORY, units)


def _hidden(space: Space, params: list[Params], best: Params) -> tuple[np.ndarray, ...]:
    """Features for what varied in the source but does not today; where they are held; the groups of all features.

    A constant of today's space is held at its value, and any other parameter at the source's best.
    """
    constants = {name: d.value_of(d.code_at(0.5)) for name, d in space.dimensions.items() if d.size == 1}
    rows, columns, groups = [*params, best | constants], [np.empty((len(params) + 1, 0))], space.feature_groups.tolist()
    for name in sorted({name for p in params for name in p} - (set(space.names) - set(constants))):
        values = [row.get(name) for row in rows]
        if all(value is None or is_number(value) for value in values):
            numbers = np.array(values, float)
            levels = np.unique(numbers[~np.isnan(numbers)])
            column = np.interp(numbers, levels, np.linspace(0, 1, len(levels))) if len(levels) else numbers
            columns.append(np.nan_to_num(column, nan=INACTIVE)[:, None])
        else:
            texts = np.array([label(value) for value in values])
            columns.append((texts[:, None] == np.unique(texts)) * 0.5**0.5)
        groups += [groups[-1] + 1] * columns[-1].shape[1]
    features = np.hstack(columns)
    return features[:-1], features[-1], np.array(groups)
