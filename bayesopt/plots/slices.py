"""What the Gaussian process expects, along one or two parameters."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from bayesopt.analysis.surface import DEVIATIONS, Surface, section
from bayesopt.plots.canvas import BEST, MAIN, MUTED, Scale, checked, in_units, remark, sheet, value_label
from bayesopt.search.acquisition import Acquisition, log_acquisition, resolve
from bayesopt.study.result import Result, surface_of

GRID_SIZE = {1: 200, 2: 50}


def surrogate(
    result: Result,
    params: str | Sequence[str] | None = None,
    *,
    acquisition: str | Acquisition = "ei",
    objective: int | str = 0,
    figure: Figure | None = None,
) -> Figure:
    """Draws the mean, the uncertainty and the acquisition of a Gaussian process fitted to the trials.

    The other parameters stay as they are in the best trial that has those drawn.

    Parameters
    ----------
    params : str or list of str, optional
        One or two names. By default the two most important parameters of the best trial.
    acquisition : {"ei", "pi", "ucb"}, EI, PI or UCB
        It is drawn as a share of its highest value in the figure.

    Examples
    --------
    >>> import bayesopt as bo
    >>> result = bo.minimize(lambda p: p["x"] ** 2, {"x": bo.Real(-1, 1)}, n_trials=6, random_state=0)
    >>> [ax.get_ylabel() for ax in bo.plots.surrogate(result, acquisition="pi").axes]
    ['value', 'acquisition']
    """
    surface, acquisition = surface_of(checked(result), objective), resolve(acquisition)
    chosen = _most_important(surface) if params is None else surface.axes_of(params)
    if len(chosen) > 2:
        raise ValueError(f"params must be one or two names, got {params!r}")
    chosen = [axis for axis in chosen if surface.space.varying[axis]]
    tried = surface.space.active(surface.points)[:, chosen].all(axis=1)
    if not tried.any():
        raise ValueError(f"no complete trial has {' and '.join(repr(surface.space.names[axis]) for axis in chosen)}")
    figure = sheet(figure, (12, 3.6) if len(chosen) == 2 else (6.4, 5))
    if not chosen:
        remark(figure.subplots(), "a constant has nothing to draw")
        return figure
    scales = [Scale.of(surface.space, axis) for axis in chosen]
    grids = [scale.grid(GRID_SIZE[len(chosen)]) for scale in scales]
    points = section(surface.points[tried][0], chosen, grids)
    layers = (*surface.predict(points), _acquisition(surface, points, acquisition))
    places = [scale.places(grid) for scale, grid in zip(scales, grids, strict=True)]
    trials = [scale.places(surface.points[tried, axis]) for scale, axis in zip(scales, chosen, strict=True)]
    if len(chosen) == 1:
        _draw_curves(figure, scales[0], places[0], layers, (trials[0], surface.values[tried]))
        figure.axes[0].set_ylabel(in_units(value_label(result, objective), surface.unit))
    else:
        _draw_maps(figure, scales, places, layers, trials, surface.unit)
    return figure


def _most_important(surface: Surface) -> list[int]:
    usable = surface.space.varying & surface.space.active(surface.points[:1])[0]
    return sorted([axis for axis in surface.axes_of(list(surface.importances)) if usable[axis]][:2])


def _acquisition(surface: Surface, points: np.ndarray, acquisition: Acquisition) -> np.ndarray:
    level = surface.sign * (surface.values[0] - surface.centre) / (surface.scale or 1)
    promise = log_acquisition(acquisition, *surface.standard(points), level)
    return np.exp(promise - promise.max())


def _draw_curves(
    figure: Figure, scale: Scale, x: np.ndarray, layers: Sequence[np.ndarray], trials: Sequence[np.ndarray]
) -> None:
    top, foot = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    mean, std, promise = layers
    margin, label = DEVIATIONS * std, f"± {DEVIATIONS} sd"
    if scale.dimension.ordered:
        top.plot(x, mean, color=MAIN, label="mean")
        top.fill_between(x, mean - margin, mean + margin, color=MAIN, alpha=0.2, linewidth=0, label=label)
        foot.plot(x, promise, color=BEST)
    else:
        top.errorbar(x, mean, margin, fmt="D", color=MAIN, capsize=4, label=f"mean {label}")
        foot.bar(x, promise, width=0.4, color=BEST)
    top.scatter(trials[0], trials[1], s=14, color="0.25", zorder=3, label="trials")
    top.legend(fontsize="small")
    foot.set(ylabel="acquisition", ylim=(0, 1.05))
    scale.label(foot)


def _draw_maps(
    figure: Figure,
    scales: list[Scale],
    places: list[np.ndarray],
    layers: Sequence[np.ndarray],
    trials: list[np.ndarray],
    unit: float,
) -> None:
    panels = {"mean": "viridis", "standard deviation": "Purples", "acquisition": "Oranges"}
    edges = [_edges(centres, scale.log) for centres, scale in zip(places, scales, strict=True)]
    for ax, (title, colours), layer in zip(figure.subplots(1, 3), panels.items(), layers, strict=True):
        figure.colorbar(ax.pcolormesh(*edges, layer.reshape(len(places[1]), -1), cmap=colours, rasterized=True), ax=ax)
        ax.scatter(*trials, s=14, color="white", edgecolors=MUTED)
        ax.scatter(trials[0][0], trials[1][0], s=110, marker="*", color=BEST, edgecolors="black")
        ax.set_title(title if title == "acquisition" else in_units(title, unit))
        scales[0].label(ax, "x")
        scales[1].label(ax, "y")


def _edges(centres: np.ndarray, log: bool) -> np.ndarray:
    """Matplotlib's own edges are halfway in a straight line, and can fall below 0 on a logarithmic axis."""
    x = np.log(centres) if log else centres
    x = np.pad(x, 1, mode="reflect", reflect_type="odd")
    return np.exp((x[1:] + x[:-1]) / 2) if log else (x[1:] + x[:-1]) / 2
