"""A study as JSON: its columns, and a row for each trial. A cell is a number, or else text."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from bayesopt.analysis.best import signs
from bayesopt.analysis.placing import parameters
from bayesopt.analysis.progress import learning_curve
from bayesopt.messages import number, shortened
from bayesopt.output.address import Address
from bayesopt.plots.canvas import Scale
from bayesopt.report.listings import MAX_CELL, MAX_NOTES
from bayesopt.space import Dimension
from bayesopt.space.labels import formatted, is_number
from bayesopt.storage.location import without_passwords
from bayesopt.study.result import Result, terms_of
from bayesopt.study.stored import StoredStudy
from bayesopt.trial import Trial

MAX_STEPS = 200  # sent of one curve

Json = dict[str, Any]
Addresser = Callable[[StoredStudy], Address]


def excerpt(value: Any, limit: int = MAX_CELL) -> str:
    """The passwords go first, since a URL that is cut would not be known as one."""
    return shortened(without_passwords(formatted(value)), limit)


def cell(value: Any) -> Any:
    return value if is_number(value) else excerpt(value)


def choices(dimension: Dimension) -> list[str]:
    """Their cells, which tell 1 from "1". A range has none."""
    texts = [excerpt(value) for value in getattr(dimension, "choices", ())]
    return texts if len(set(texts)) == len(texts) else [f"{text} #{n}" for n, text in enumerate(texts, 1)]


def overview(study: StoredStudy, addresser: Addresser) -> Json:
    """Its row in the list."""
    try:
        seen = addresser(study).shown_overview(study.overview())
    except (OSError, ValueError) as error:
        return {"state": "unreadable", "problem": without_passwords(str(error))}
    return {
        "state": seen.state if seen.state in ("running", "idle") else "ended",
        "trials": sum(seen.counts.values()),
        "best": seen.best[0] if len(seen.best) == 1 else ", ".join(map(number, seen.best)) or None,
        "goal": ", ".join(np.atleast_1d(seen.direction)),
        "changed": seen.changed,
    }


def columns(result: Result, names: list[str]) -> Iterator[Json]:
    """`names` are the objectives'. Steps and costs have a column only where they say something."""
    trials = result.trials
    yield from ({"key": key, "label": key} for key in ("trial", "state"))
    for position, (name, sign) in enumerate(zip(names, signs(result.direction), strict=True)):
        yield {"key": f"value.{position}", "label": name, "sign": sign}
    for position in range(max((len(trial.constraints) for trial in trials), default=0)):
        yield {"key": f"constraint.{position}", "label": f"constraint {position}"}
    for name in parameters(trials, result.space):
        column: Json = {"key": f"param.{name}", "label": name}
        if dimension := result.space.get(name):
            when = (f"{parent} is {' or '.join(map(formatted, values))}" for parent, values in dimension.when.items())
            column |= {"log": Scale(name, dimension).log, "choices": choices(dimension) or None}
            column |= {"ordered": dimension.ordered, "when": " and ".join(when)}
        yield column
    optional = {
        "steps": any(trial.curve for trial in trials),
        "repeat of": any(trial.repeat_of is not None for trial in trials),
        "seconds": True,
        "cost": any(trial.cost != trial.duration for trial in trials),
    }
    yield from ({"key": key, "label": key} for key, is_shown in optional.items() if is_shown)
    yield from ({"key": f"note.{key}", "label": key} for key in terms_of(result).note_keys(trials)[:MAX_NOTES])


def rows(result: Result, trials: Sequence[Trial]) -> Iterator[Json]:
    texts, terms = {name: choices(dimension) for name, dimension in result.space.items()}, terms_of(result)
    for trial in trials:
        row: Json = {"trial": trial.number, "state": terms.state(trial), "started": trial.started}
        row |= {"steps": len(trial.curve), "seconds": trial.duration, "cost": trial.cost, "repeat of": trial.repeat_of}
        values = trial.value if isinstance(trial.value, tuple) else (trial.value,)
        row |= {f"value.{position}": finite(value) for position, value in enumerate(values)}
        row |= {f"constraint.{position}": cell(value) for position, value in enumerate(trial.constraints)}
        for name, value in trial.params.items():
            code = result.space[name].find(value) if texts.get(name) else None
            row[f"param.{name}"] = cell(value) if code is None else texts[name][int(code)]
        yield row | {f"note.{key}": cell(trial.metadata[key]) for key in terms.note_keys([trial])[:MAX_NOTES]}


def curve(trial: Trial, objective: int) -> Json:
    steps, values = learning_curve(trial, objective, MAX_STEPS)
    return {"x": steps.tolist(), "y": list(map(finite, values.tolist()))}


def finite(value: float | None) -> float | None:
    """JSON has no other numbers."""
    return value if value is not None and math.isfinite(value) else None
