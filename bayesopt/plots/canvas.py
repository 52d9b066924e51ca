"""What all the figures share: where they are drawn, their colours, a parameter as an axis, and users' text."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator

from bayesopt.analysis.best import signs
from bayesopt.analysis.surface import unit_for
from bayesopt.messages import one_line
from bayesopt.space import Dimension, Space
from bayesopt.space.labels import formatted
from bayesopt.study.result import Result, terms_of

MAIN, BEST, MUTED, BAD = "tab:blue", "tab:orange", "0.6", "tab:red"
MAX_TICKS, MAX_ORDERED_TICKS = 20, 7  # between ordered choices, the reader can guess the rest


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def sheet(figure: Figure | None, size: tuple[float, float]) -> Figure:
    return plt.figure(figsize=size, layout="constrained") if figure is None else figure


def remark(ax: Axes, text: str) -> None:
    """Says why there is nothing to draw."""
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color="0.4")
    ax.set(xticks=[], yticks=[])


def literal(text: object, limit: int = 60) -> str:
    """Matplotlib would read `$` as mathematics, and leave a label that starts with `_` out of the legend."""
    shown = one_line(text, limit).replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{shown}" if shown.startswith("_") else shown


def in_units(label: str, unit: float) -> str:
    return label if unit == 1 else f"{label} / {unit:.0e}"


def checked(result: Any) -> Result:
    if not isinstance(result, Result):
        hint = "; pass its result_" if hasattr(result, "result_") else ""
        raise TypeError(f"result must be a bayesopt Result, got {type(result).__name__}{hint}")
    return result


def value_label(result: Result, objective: int | str = 0) -> str:
    terms, n_objectives = terms_of(result), len(signs(result.direction))
    return literal(terms.names(n_objectives)[terms.position(objective, n_objectives)], 30)


@dataclass(frozen=True)
class Scale:
    """Numbers are placed at their values, and choices at their positions in the list."""

    name: str
    dimension: Dimension

    @classmethod
    def of(cls, space: Space, axis: int) -> "Scale":
        return cls(space.names[axis], space.dimensions[space.names[axis]])

    @property
    def choices(self) -> tuple[Any, ...]:
        return getattr(self.dimension, "choices", ())

    @property
    def log(self) -> bool:
        if self.choices or hasattr(self.dimension, "log"):
            return getattr(self.dimension, "log", False)
        low, middle, high = self.places(np.array([0, 0.5, 1]))
        return bool(low > 0 and middle - low < 0.1 * (high - low))  # a distribution that crowds at its low end

    def grid(self, n_points: int) -> np.ndarray:
        """Unit coordinates of distinct values, from end to end."""
        if self.choices:
            return np.array([self.dimension.unit_of(code) for code in self.dimension.codes()])
        return np.unique(self.dimension.snap(np.linspace(0, 1, n_points)))

    def places(self, units: np.ndarray) -> np.ndarray:
        return np.array([self.dimension.code_at(unit) for unit in units], float) / self.divisor

    @cached_property
    def divisor(self) -> float:
        return unit_for(np.array([self.dimension.code_at(0), self.dimension.code_at(1)], float))

    def label(self, ax: Axes, side: str = "x") -> None:
        axis = ax.xaxis if side == "x" else ax.yaxis
        axis.set_label_text(in_units(literal(self.name, 40), self.divisor))
        if self.choices:
            most = MAX_ORDERED_TICKS if self.dimension.ordered else MAX_TICKS
            ticks = range(0, len(self.choices), math.ceil(len(self.choices) / most))
            texts = [literal(formatted(self.choices[tick]), 24) for tick in ticks]
            crowded = side == "x" and len(texts) * max(map(len, texts)) > 32
            slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
            axis.set_ticks(ticks, texts, **slant)
            ax.set(**{f"{side}lim": (-0.5, len(self.choices) - 0.5)})
        elif self.log:
            ax.set(**{f"{side}scale": "log"})
            low, high = self.places(np.array([0, 1]))
            if low >= 1 and high <= 1e4:  # 20 reads better than 2 x 10^1, and takes less room
                axis.set_major_formatter(LogFormatter())
                axis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))
        else:
            axis.set_major_locator(MaxNLocator(5, integer=isinstance(self.dimension.code_at(0.5), int)))
