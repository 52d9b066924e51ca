"""The trade-off between objectives."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from bayesopt.analysis.best import is_feasible, signs, state_of
from bayesopt.analysis.surface import unit_for
from bayesopt.plots.canvas import BAD, MAIN, MUTED, axes, checked, in_units, literal
from bayesopt.study.result import Result, terms_of

COLOURS = {"infeasible": BAD, "dominated": MUTED, "Pareto front": MAIN}


def pareto(result: Result, *, labels: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """Draws the Pareto front among the dominated and the infeasible trials.

    Two objectives make a scatter plot. More make parallel coordinates: a line for each trial, across an axis for each
    objective, with its better end at the top.

    Parameters
    ----------
    labels : list of str, optional
        The objectives' names.

    Examples
    --------
    >>> import bayesopt as bo
    >>> space = {"n": bo.Integer(1, 5)}
    >>> result = bo.optimize(lambda p: (p["n"], 1 / p["n"]), space, direction=["minimize", "minimize"])
    >>> bo.plots.pareto(result, labels=["size", "error"]).get_xlabel()
    'size (minimize)'
    """
    factors = signs(checked(result).direction)
    if len(factors) < 2:
        raise ValueError("a Pareto front needs two or more objectives, and this study has one: use convergence")
    if labels is None:
        labels = terms_of(result).names(len(factors))
    if isinstance(labels, str) or len(labels) != len(factors):
        raise ValueError(f"labels must be a list of {len(factors)} names, got {labels!r}")
    ax, groups = axes(ax), _values_by_kind(result)
    units = [unit_for(column) for column in np.vstack([np.ones(len(factors)), *groups.values()]).T]
    groups = {kind: values / units for kind, values in groups.items()}
    names = [
        f"{in_units(literal(label), unit)} ({direction})"
        for label, unit, direction in zip(labels, units, result.direction, strict=True)
    ]
    (_scatter if len(factors) == 2 else _parallel)(ax, groups, names, factors)
    if groups:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize="small")
    return ax


def _values_by_kind(result: Result) -> dict[str, np.ndarray]:
    front = {trial.number for trial in result.pareto_front}
    values: dict[str, list[tuple[float, ...]]] = {kind: [] for kind in COLOURS}
    for trial in result.trials:
        if state_of(trial) == "complete":
            beaten = "dominated" if is_feasible(trial) else "infeasible"
            values["Pareto front" if trial.number in front else beaten].append(trial.value)
    return {kind: np.array(rows) for kind, rows in values.items() if rows}


def _scatter(ax: Axes, groups: dict[str, np.ndarray], names: list[str], factors: np.ndarray) -> None:
    for kind, values in groups.items():
        size = 30 if kind == "Pareto front" else 16
        marker = "x" if kind == "infeasible" else "o"
        ax.scatter(values[:, 0], values[:, 1], s=size, marker=marker, color=COLOURS[kind], label=kind)
    if (front := groups.get("Pareto front")) is not None:
        # From the best first objective onwards, the steps bound what the front dominates.
        ax.plot(*front[np.argsort(factors[0] * front[:, 0])].T, drawstyle="steps-post", color=MAIN, linewidth=1)
    ax.set(xlabel=names[0], ylabel=names[1])


def _parallel(ax: Axes, groups: dict[str, np.ndarray], names: list[str], factors: np.ndarray) -> None:
    positions = np.arange(len(names))
    ax.set_xticks(positions, ["\n(".join(name.rsplit(" (", 1)) for name in names])
    ax.set(xlim=(-0.3, len(names) - 0.7), ylim=(-0.1, 1.1), yticks=[], ylabel="better →")
    ax.vlines(positions, 0, 1, color="0.2", linewidth=1, zorder=3)
    if not groups:
        return
    losses = np.vstack(list(groups.values())) * factors
    best, worst = losses.min(axis=0), losses.max(axis=0)
    for kind, values in groups.items():
        heights = 1 - (values * factors - best) / np.where(worst > best, worst - best, 1)
        lines = LineCollection([np.column_stack([positions, row]) for row in heights], color=COLOURS[kind], label=kind)
        lines.set(linewidth=1.4 if kind == "Pareto front" else 0.9, linestyle=":" if kind == "infeasible" else "-")
        ax.add_collection(lines)
    for position, top, foot in zip(positions.tolist(), best * factors, worst * factors, strict=True):
        ax.text(position, 1.02, f"{top:.4g}", ha="center", va="bottom", fontsize="small")
        ax.text(position, -0.02, f"{foot:.4g}", ha="center", va="top", fontsize="small")
