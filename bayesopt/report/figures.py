"""The page's pictures. Each is a small one of its own, so that they stack on a phone."""

import base64
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayesopt.analysis.best import included
from bayesopt.analysis.surface import Surface, unit_for
from bayesopt.plots import convergence, curves, pareto
from bayesopt.plots.canvas import MAIN, MUTED, in_units, literal
from bayesopt.plots.dependence import draw_dependence, draw_importance
from bayesopt.report.holdout import Holdout
from bayesopt.study.result import Result, leaders_of

# Matplotlib's own defaults, whatever the user has set. Text stays text: the browser has more scripts' fonts.
STYLE: list[Any] = ["default", {"svg.fonttype": "none", "svg.hashsalt": "bayesopt"}]
MAX_BARS, MAX_PANELS, MAX_CURVES = 12, 6, 200
MAX_VECTOR_POINTS = 1000


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str


def progress(result: Result) -> Picture:
    if not isinstance(result.direction, str):
        return _picture("The trade-off between the objectives.", pareto(result, ax=_axes()))
    return _picture("Every trial, and the best value so far.", convergence(result, ax=_axes()))


def learning(result: Result) -> Iterator[Picture]:
    trials = [trial for trial in included(result.trials) if trial.curve]
    if any(len(trial.curve) > 1 for trial in trials):
        which = "each trial" if len(trials) <= MAX_CURVES else f"the best and the last {MAX_CURVES}"
        shown = {trial.number: trial for trial in [*leaders_of(result), *trials[-MAX_CURVES:]]}
        caption = f"The mean of {which}, case by case." if result.per_case else f"What {which} reported, step by step."
        fewer = replace(result, trials=tuple(shown.values()))
        for objective in range(min(np.size(result.direction), MAX_PANELS)):
            yield _picture(caption, curves(fewer, ax=_axes(), objective=objective))


def importance(surface: Surface, value_name: str, doubtful: bool) -> Picture:
    caption = f"Which settings matter for {value_name}." + (" So far this may be chance." if doubtful else "")
    return _picture(caption, draw_importance(_axes(), surface, MAX_BARS))


def dependences(surface: Surface, value_name: str) -> Iterator[Picture]:
    tried = surface.space.varying & (surface.space.active(surface.points).sum(axis=0) >= 3)
    chosen = [axis for axis in surface.axes_of(list(surface.importances)) if tried[axis]][:MAX_PANELS]
    panels = {axis: _axes((3.6, 2.7)) for axis in chosen}
    for axis, ax in panels.items():
        draw_dependence(ax, surface, axis)
    ends = [end for ax in panels.values() for end in ax.get_ylim()]  # one scale, or a slight effect would look steep
    for axis, ax in panels.items():
        ax.set(ylabel=in_units(literal(value_name, 30), surface.unit), ylim=(min(ends), max(ends)))
        yield _picture(f"{value_name} against {surface.space.names[axis]}", ax)


def columns(holdout: Holdout, metric: str) -> Picture:
    names, losses, deviations = zip(*holdout.importances[:MAX_BARS], strict=True)
    ax = _axes((4.8, max(0.9 + 0.24 * len(names), 1.6)))
    leading = holdout.leading or [name for name, loss, deviation in holdout.importances if loss > deviation]
    colours = [MAIN if name in leading else MUTED for name in names]
    ax.barh(range(len(names)), losses, xerr=deviations, color=colours, error_kw={"linewidth": 0.8})
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.locator_params(axis="x", nbins=5)
    ax.set_yticks(range(len(names)), [literal(name, 28) for name in names])
    ax.set(xlabel=f"worsening of {literal(metric, 24)}", ylim=(len(names) - 0.4, -0.6))
    top = f" The first {MAX_BARS} of {len(holdout.importances)}." if len(holdout.importances) > MAX_BARS else ""
    caption = (
        "How much worse the test score gets when one column is shuffled. "
        f"The line is how that varies between shuffles, and a grey bar is slight or may be luck.{top}"
    )
    return _picture(caption, ax)


def residuals(pairs: list[list[float]]) -> Iterator[Picture]:
    unit = unit_for(np.array(pairs))
    actual, predicted = np.transpose(pairs) / unit
    ax = _axes()
    ax.scatter(predicted, actual, s=12, color=MAIN, alpha=0.6, linewidths=0)
    ax.axline((predicted[0], predicted[0]), slope=1, color="0.3", linewidth=1)
    ax.set(xlabel=in_units("predicted", unit), ylabel=in_units("actual", unit))
    yield _picture("Actual against predicted values. A perfect model has every row on the line.", ax)
    ax = _axes()
    ax.scatter(predicted, actual - predicted, s=12, color=MAIN, alpha=0.6, linewidths=0)
    ax.axhline(0, color="0.3", linewidth=1)
    ax.set(xlabel=in_units("predicted", unit), ylabel=in_units("actual \N{MINUS SIGN} predicted", unit))
    yield _picture("Residuals. A slope or a bend is something that the model has missed.", ax)


def _axes(size: tuple[float, float] = (4.8, 3.2)) -> Axes:
    ax = Figure(figsize=size, layout="constrained").subplots()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _picture(caption: str, ax: Axes) -> Picture:
    """As an image, so that nothing in it can act on the page."""
    for collection in ax.collections:
        n_marks = max(len(np.asarray(collection.get_offsets())), len(collection.get_paths()))
        collection.set_rasterized(n_marks > MAX_VECTOR_POINTS)
    svg, figure = io.BytesIO(), cast(Figure, ax.figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return Picture(caption, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")
