"""The learning curves."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bayesopt.analysis.best import included, signs
from bayesopt.analysis.progress import learning_curve
from bayesopt.analysis.surface import unit_for
from bayesopt.plots.canvas import BAD, BEST, MAIN, MUTED, axes, checked, in_units, remark, value_label
from bayesopt.study.result import Result, leaders_of, terms_of

MAX_STEPS = 500  # drawn of one curve
STYLES = {  # a kind's label, its colour, and the mark at the end of its curves
    "pruned": ("pruned", MUTED, "v"),
    "failed": ("failed", BAD, "x"),
    "complete": ("complete", MAIN, ""),
    "pending": ("running", "tab:green", ">"),
    "best": ("best trial", BEST, "*"),
}


def curves(result: Result, *, ax: Axes | None = None, objective: int | str = 0) -> Axes:
    """Draws what each trial reported, step by step, with a mark where one was pruned, failed or is still running.

    Of cases it draws the mean so far.

    Examples
    --------
    >>> import bayesopt as bo
    >>> def objective(params):
    ...     yield from (params["x"] + 1 / epoch for epoch in range(1, 11))
    >>> len(bo.plots.curves(bo.minimize(objective, {"x": bo.Real(0, 1)}, n_trials=6)).lines)
    6
    """
    factors = signs(checked(result).direction)
    column = terms_of(result).position(objective, len(factors))
    trials, ax = [trial for trial in included(result.trials) if np.isfinite(trial.curve).any()], axes(ax)
    if not trials:
        remark(ax, "no trial has reported a step")
        return ax
    sign = factors[column]
    best = {trial.number for trial in leaders_of(result)}
    steps, reported = zip(*(learning_curve(trial, column, MAX_STEPS) for trial in trials), strict=True)
    losses = [np.ma.masked_invalid(sign * each) for each in reported]
    unit, lowest, ceiling = _view(losses)
    legend = {}
    for trial, at, curve in zip(trials, steps, losses, strict=True):
        kind = "best" if trial.number in best else trial.state
        label, colour, mark = STYLES[kind]
        # A curve that diverged leaves the picture, at a height that matplotlib can compute with.
        values = (sign * np.ma.minimum(curve / unit, ceiling + 100 * (ceiling - lowest))).filled(np.nan)
        last = np.flatnonzero(np.isfinite(values))[-1:].tolist()
        if len(at) == 1:  # a line of one point cannot be seen
            mark = mark or "."
        (line,) = ax.plot(at, values, color=colour, marker=mark, markevery=last, ms=5)
        line.set(linewidth=2 if kind == "best" else 0.9, alpha=0.8, zorder=2 + list(STYLES).index(kind))
        legend["on the front" if kind == "best" and len(factors) > 1 else label] = line
    if ceiling < max(curve.max() for curve in losses if curve.count()) / unit:
        ax.set_ylim(*sorted(sign * np.array([lowest - 0.05 * (ceiling - lowest), ceiling])))
    name, longest = in_units(value_label(result, column), unit), max(steps, key=len)
    ax.set(xlabel="cases" if result.per_case else "step", ylabel=f"mean {name} so far" if result.per_case else name)
    if len(longest) > 2 and (longest[1:] >= 2 * longest[:-1]).all() and min(at[0] for at in steps) > 0:
        ax.set_xscale("log")  # as of shares of the data
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=not (longest % 1).any()))
    ax.legend(legend.values(), legend.keys(), fontsize="small", loc="upper right" if sign > 0 else "lower right")
    return ax


def _view(losses: Sequence[np.ma.MaskedArray]) -> tuple[float, float, float]:
    """A unit, and in it the lowest and highest loss to show. A few curves that diverge would flatten the others."""
    lowest = min(curve.min() for curve in losses if curve.count())
    peaks = np.sort([curve.max() for curve in losses if curve.count()])
    usual = peaks[(len(peaks) - 1) * 3 // 4]
    unit = unit_for(np.array([lowest, usual if usual > lowest else peaks[-1]]))
    lowest, usual, highest = lowest / unit, usual / unit, peaks[-1] / unit
    span = usual - lowest
    return unit, lowest, usual + span if span and highest > usual + 5 * span else highest
