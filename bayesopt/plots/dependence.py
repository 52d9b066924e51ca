"""Which parameters matter, and how the objective depends on each."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bayesopt.analysis.surface import Surface, dependence
from bayesopt.plots.canvas import BEST, MAIN, MUTED, Scale, axes, checked, in_units, literal, remark, sheet, value_label
from bayesopt.study.result import Result, surface_of

GRID_SIZE, N_COLUMNS = 33, 3


def importance(result: Result, *, objective: int | str = 0, ax: Axes | None = None) -> Axes:
    """Draws a bar for each of `Result.importances`: the parameters' shares in how the objective varies.

    Examples
    --------
    >>> import bayesopt as bo
    >>> space = {"minor": bo.Real(0, 1), "major": bo.Real(0, 1)}
    >>> result = bo.minimize(lambda p: 5 * p["major"] + p["minor"], space, n_trials=12, random_state=0)
    >>> [label.get_text() for label in bo.plots.importance(result).get_yticklabels()]
    ['major', 'minor']
    """
    surface = surface_of(checked(result), objective)
    return draw_importance(axes(ax, (6.4, 1.2 + 0.3 * len(surface.space))), surface)


def draw_importance(ax: Axes, surface: Surface, limit: int | None = None) -> Axes:
    shares = surface.importances
    names, varying = list(shares)[:limit], dict(zip(surface.space.names, surface.space.varying, strict=True))
    bars = ax.barh(range(len(names)), [shares[name] for name in names], color=MAIN)
    ax.bar_label(bars, [f"{shares[name]:.0%}" if varying[name] else "constant" for name in names], padding=3)
    ax.set_yticks(range(len(names)), [literal(name, 32) for name in names])
    ax.set(xlabel="importance", xlim=(0, 1.2 * shares[names[0]]), ylim=(len(names) - 0.4, -0.6))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def partial_dependence(
    result: Result, params: str | Sequence[str] | None = None, *, objective: int | str = 0, figure: Figure | None = None
) -> Figure:
    """Draws the objective against each parameter, averaged over all the others, with the trials and the best of them.

    The average is that of a Gaussian process fitted to the trials. For a conditional parameter it is taken over the
    part of the space in which the parameter applies.

    Parameters
    ----------
    params : str or list of str, optional
        By default every parameter that is not a constant.

    Examples
    --------
    >>> import bayesopt as bo
    >>> space = {"rate": bo.Real(1e-4, 1, log=True), "depth": bo.Integer(1, 9)}
    >>> result = bo.minimize(lambda p: p["rate"] * p["depth"], space, n_trials=12, random_state=0)
    >>> [ax.get_xscale() for ax in bo.plots.partial_dependence(result).axes]
    ['log', 'linear']
    """
    surface = surface_of(checked(result), objective)
    chosen = (np.flatnonzero(surface.space.varying).tolist() or [0]) if params is None else surface.axes_of(params)
    n_columns, n_rows = min(len(chosen), N_COLUMNS), math.ceil(len(chosen) / N_COLUMNS)
    figure = sheet(figure, (0.6 + 3.2 * n_columns, 2.8 * n_rows))
    first = None
    for position, axis in enumerate(chosen):
        ax = figure.add_subplot(n_rows, n_columns, position + 1)
        if draw_dependence(ax, surface, axis):
            first = first or ax
            ax.sharey(first)
        ax.set_ylabel("" if position % n_columns else in_units(value_label(result, objective), surface.unit))
    if first:
        first.autoscale(axis="y")
        first.legend(fontsize="x-small")
    return figure


def draw_dependence(ax: Axes, surface: Surface, axis: int) -> bool:
    """Whether there was anything to draw."""
    scale, tried = Scale.of(surface.space, axis), surface.space.active(surface.points)[:, axis]
    scale.label(ax)
    if not tried.any():
        remark(ax, "no trial has it")
        return False
    units, places = scale.grid(GRID_SIZE), scale.places(surface.points[tried, axis])
    ax.scatter(places, surface.values[tried], s=10, color=MUTED, alpha=0.7, linewidths=0, label="trials")
    style = ("o-" if len(units) < 12 else "-") if scale.dimension.ordered else "D"
    ax.plot(scale.places(units), dependence(surface, axis, units), style, color=MAIN, markersize=5, label="average")
    if tried[0]:
        ax.scatter(places[0], surface.values[0], s=90, marker="*", color=BEST, zorder=3, label="best trial")
    return True
