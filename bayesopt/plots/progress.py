"""The best value so far, against the number of trials."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bayesopt import arguments
from bayesopt.analysis.best import best_losses, finished, signs
from bayesopt.analysis.surface import unit_for
from bayesopt.gp.warps import capped
from bayesopt.plots.canvas import BAD, MUTED, axes, checked, in_units, literal, value_label
from bayesopt.study.result import Result, terms_of

PENALTY = 1e4  # a value this many times the size of the others would flatten them

Group = Result | Sequence[Result]


def convergence(results: Group | Mapping[Any, Group], *, optimum: float | None = None, ax: Axes | None = None) -> Axes:
    """Draws the best value so far against the trials.

    Failed, pruned and infeasible trials count as trials, and are never the best.

    Parameters
    ----------
    results : Result, list of Result, or dict of label to either
        One study is drawn with its trials, each at its number. A list is drawn as its median, in a band between its
        quartiles; a study that is shorter than the others in its list keeps its last value.
    optimum : float, optional
        The best value possible. If given, the regret (the distance from it) is drawn, on a logarithmic axis.

    Examples
    --------
    >>> import bayesopt as bo
    >>> space = {"x": bo.Real(-1, 1)}
    >>> runs = [bo.minimize(lambda p: p["x"] ** 2, space, n_trials=8, random_state=seed) for seed in range(3)]
    >>> bo.plots.convergence({"bayesopt": runs}, optimum=0).get_ylabel()
    'regret'
    """
    groups = _groups(results)
    studies = [result for group in groups.values() for result in group]
    if any(len(signs(result.direction)) > 1 for result in studies):
        raise ValueError("a study of several objectives has no single best value: use pareto")
    sign = float(signs(studies[0].direction)[0])
    if any(signs(result.direction)[0] != sign for result in studies):
        raise ValueError("results must share one direction, got both 'minimize' and 'maximize'")
    single = results if isinstance(results, Result) else None
    curves = {label: [best_losses(r.trials, r.direction) for r in group] for label, group in groups.items()}
    losses = np.concatenate([curve for group in curves.values() for curve in group])
    if single:
        losses = sign * np.array([trial.value for trial in finished(single.trials) if trial.value is not None], float)
    limit = _largest_ordinary(losses[np.isfinite(losses)], regret=optimum is not None)
    unit = unit_for(losses[losses <= limit])
    shift = 0.0 if optimum is None else sign * arguments.number("optimum", optimum) / unit

    def height(losses: np.ndarray) -> np.ndarray:
        return (sign if optimum is None else 1) * (np.where(losses <= limit, losses, np.nan) / unit - shift)

    ax = axes(ax)
    for label, group in curves.items():
        low, median, high = height(2 * _quartiles([curve / 2 for curve in group]))  # halves cannot overflow
        x = [trial.number for trial in finished(single.trials)] if single else list(range(1, len(median) + 1))
        (line,) = ax.plot(x, median, drawstyle="steps-post", label=literal(label), zorder=3)
        if len(group) > 1:
            ax.fill_between(x, low, high, step="post", color=line.get_color(), alpha=0.2, linewidth=0)
    if single:
        _draw_trials(ax, single, height)
    if optimum is not None:
        _scale_regret(ax)
    names = set(map(value_label, studies))
    name = names.pop() if len(names) == 1 else "value"
    ylabel = name if optimum is None else "regret"
    ax.set(xlabel="trial" if single else "trials", ylabel=in_units(ylabel, unit))
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.legend(fontsize="small")
    return ax


def _groups(results: Any) -> dict[Any, list[Result]]:
    if not isinstance(results, Mapping):
        results = {"median of the best so far" if isinstance(results, Iterable) else "best so far": results}
    groups = {label: list(group) if isinstance(group, Iterable) else [group] for label, group in results.items()}
    if not groups or not all(groups.values()):
        raise ValueError("results must hold at least one Result, and so must each of its lists")
    return {label: [checked(result) for result in group] for label, group in groups.items()}


def _quartiles(curves: list[np.ndarray]) -> np.ndarray:
    """Three rows. Dropping a study once it has ended, or before it is feasible, would make the median jump."""
    table = np.full((len(curves), max(map(len, curves))), np.inf)
    for row, curve in zip(table, curves, strict=True):
        row[: len(curve)] = curve
    table = np.sort(np.minimum.accumulate(table, axis=1), axis=0)
    # Interpolated by hand, since np.quantile turns a finite value beside an infinite one into NaN.
    ranks = np.array([0.25, 0.5, 0.75]) * (len(curves) - 1)
    below, above = table[np.floor(ranks).astype(int)], table[np.ceil(ranks).astype(int)]
    below, above = (np.where(np.isfinite(above), rows, np.nan) for rows in (below, above))
    return below + (ranks % 1)[:, None] * (above - below)


def _largest_ordinary(losses: np.ndarray, regret: bool) -> float:
    """Larger losses are penalties, and are left off the scale. A logarithmic axis has room for all but the vast."""
    ordinary = losses[capped(losses) == losses] if len(losses) else losses
    size = float(np.abs(ordinary).max(initial=0))
    return max(PENALTY * size, 1e100 if regret else 0) if size else np.inf


def _draw_trials(ax: Axes, result: Result, height: Callable[[np.ndarray], np.ndarray]) -> None:
    trials = finished(result.trials)
    sign = signs(result.direction)[0]
    terms = terms_of(result)
    x = np.array([trial.number for trial in trials])
    kinds = np.array([terms.state(trial) for trial in trials], str)
    y = height(sign * np.array([trial.value for trial in trials], float))
    for kind, marker in {"complete": "o", terms.pruned: "v", "infeasible": "x"}.items():
        shown = (kinds == kind) & np.isfinite(y)
        if shown.any():
            colour = BAD if kind == "infeasible" else MUTED
            ax.scatter(x[shown], y[shown], s=14, marker=marker, color=colour, label=kind)
    penalties = (kinds != "failed") & np.isnan(y)
    margins = {"failed": (kinds == "failed", 0.02, BAD), "off the scale": (penalties, 0.5 + 0.48 * sign, "black")}
    for kind, (shown, level, colour) in margins.items():
        if shown.any():
            ax.plot(x[shown], [level] * shown.sum(), "|", color=colour, transform=ax.get_xaxis_transform(), label=kind)


def _scale_regret(ax: Axes) -> None:
    """A logarithmic axis cannot show a study that reached the optimum, so it then turns linear near zero."""
    drawn = [np.asarray(line.get_ydata(), float) for line in ax.lines if line.get_marker() != "|"]
    regrets = np.concatenate([*drawn, [ax.dataLim.y0, ax.dataLim.y1]])
    regrets = regrets[np.isfinite(regrets)]
    if len(regrets) and regrets.min() > 0:
        ax.set_yscale("log")
    elif regrets.any():
        sizes = np.abs(regrets[regrets != 0])
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(max(sizes.min(), 1e-12 * sizes.max()))))
        ax.autoscale_view()
