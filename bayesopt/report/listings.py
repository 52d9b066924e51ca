"""The page's tables of trials."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesopt.analysis.confirmation import Confirmed
from bayesopt.analysis.placing import parameters
from bayesopt.messages import number, shortened
from bayesopt.space.labels import formatted, is_number
from bayesopt.study.result import Result, terms_of
from bayesopt.trial import Trial

MAX_NOTES, MAX_CELL = 30, 200  # columns of notes, and characters in a cell


class Cell(NamedTuple):
    text: str = ""
    key: float | None = None  # what it sorts by, if not by its text


Column = tuple[str, list[Cell]]  # the first holds the trials' numbers


def listing(result: Result, trials: Sequence[Trial], value_names: list[str]) -> Iterator[Column]:
    """Steps, costs and the like have a column only where they say something."""
    terms = terms_of(result)
    yield "trial", [_cell(trial.number) for trial in trials]
    yield "state", [Cell(terms.state(trial)) for trial in trials]
    for position, name in enumerate(value_names):
        yield name, [_number(trial.value, position) for trial in trials]
    for position in range(max((len(trial.constraints) for trial in trials), default=0)):
        yield f"constraint {position}", [_number(trial.constraints, position) for trial in trials]
    yield from _entries([trial.params for trial in trials], parameters(trials, result.space))
    if any(trial.curve for trial in trials):
        yield "steps", [_cell(len(trial.curve)) for trial in trials]
    yield "seconds", [Cell("" if t.duration is None else f"{t.duration:.2f}", t.duration) for t in trials]
    if any(trial.cost != trial.duration for trial in trials):
        yield "cost", [_number(trial.cost, 0) for trial in trials]
    for title, field in {"repeat of": "repeat_of", "excluded because": "excluded"}.items():
        values = [getattr(trial, field) for trial in trials]
        if any(value is not None for value in values):
            yield title, [Cell() if value is None else _cell(value) for value in values]
    yield from _entries([trial.metadata for trial in trials], terms.note_keys(result.trials)[:MAX_NOTES], "metadata.")


def confirmed_listing(result: Result, rows: Sequence[Confirmed], value_names: list[str]) -> Iterator[Column]:
    yield "trial", [_cell(row.first.number) for row in rows]
    for position, name in enumerate(value_names):
        yield f"mean {name}", [_number(row.mean, position) for row in rows]
        yield "deviation", [_number(row.std if row.runs[1:] else None, position) for row in rows]
    yield "runs", [_cell(len(row.runs)) for row in rows]
    if rows[0].first.constraints:
        yield "feasible", [Cell("yes" if row.is_feasible else "no") for row in rows]
    yield from _entries([row.params for row in rows], parameters([row.runs[-1] for row in rows], result.space))


def cell_text(value: Any) -> str:
    return shortened(formatted(value), MAX_CELL)


def _number(values: Any, position: int) -> Cell:
    """Of one number, a tuple of them, or None."""
    listed = [] if values is None else np.atleast_1d(values).tolist()
    return Cell(number(listed[position]), listed[position]) if position < len(listed) else Cell()


def _cell(value: Any) -> Cell:
    return Cell(cell_text(value), float(value) if is_number(value) else None)


def _entries(rows: list[dict[str, Any]], keys: list[str], prefix: str = "") -> list[Column]:
    return [(prefix + key, [_cell(row[key]) if key in row else Cell() for row in rows]) for key in keys]
