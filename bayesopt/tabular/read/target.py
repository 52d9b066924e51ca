"""The column to predict."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from bayesopt.messages import InputError, Note, counted, listed, quoted
from bayesopt.tabular.read.cells import Cells
from bayesopt.tabular.read.columns import KINDS, Reader, mostly
from bayesopt.tabular.read.words import category_key

MAX_CLASSES = 200
MAX_NUMBERED_CLASSES = 12  # with more whole numbers than this, a target is taken for a quantity
AFFIRMATIVE = {"yes", "y", "true", "t", "positive", "pos", "+"}


@dataclass(frozen=True)
class Target:
    name: str
    task: str
    labels: list[str] = field(default_factory=list)  # as the user spelt them; a class is its position among them
    unit: str = ""  # "%" if its values are in per cent

    def with_positive(self, label: str, values: np.ndarray) -> tuple["Target", np.ndarray]:
        """The positive class is the second of two."""
        if len(self.labels) != 2:
            has = f"has {len(self.labels)}" if self.labels else "is a quantity"
            raise InputError(f"--positive needs a target of two classes, and {quoted(self.name)} {has}")
        keys = [category_key(each) for each in self.labels]
        if category_key(label) not in keys:
            raise InputError(f"--positive {quoted(label)} is no class of {quoted(self.name)}: {listed(self.labels)}")
        if keys[1] == category_key(label):
            return self, values
        return replace(self, labels=self.labels[::-1]), 1 - values


def read_target(reader: Reader, cells: Cells, task: str | None) -> tuple[Target, np.ndarray]:
    """The values are NaN in the rows that have none."""
    written, full = cells, reader.as_numbers(cells)
    timed = task == "regression" or (task is None and len(cells.texts) > MAX_NUMBERED_CLASSES)
    clock = KINDS["time"][0](reader, cells) if timed else None
    # Few abbreviated numbers, such as 1, 2 and 3+, are the names of classes.
    if full and full is not cells and task != "regression" and len(cells.texts) <= MAX_NUMBERED_CLASSES:
        full = cells if mostly(cells, cells.numeric) else None
    cells, numeric = full or cells, bool(full or clock)
    if task == "regression" and not numeric:
        example = f"such as {cells.example(cells.filled & ~cells.numeric)}" if cells.filled.any() else "or nothing"
        raise InputError(f"--task regression needs numbers, and {cells.title} holds text, {example}")
    # Told that these are classes, we take a word among the numbers for one too.
    named = not numeric or (task == "classification" and (written.filled & ~written.numeric).any())
    labels: list[str] = []
    if clock:
        values = reader.values(clock, written)
        reader.notes.append(Note(f"{cells.title} is predicted in hours: 2:30 is 2.5."))
    else:
        values = cells.readings.point[cells.codes] if named else reader.numbers(cells)
        unsettled = reader.rules.exports and task != "classification" and "" not in reader.missing
        if unsettled and (advice := cells.code_for_missing(values)):
            raise InputError(f'{advice}. If they are real, say --missing=""')
        if named or (task or _task_of(values)) == "classification":
            if (count := len(cells.categories()) if named else pd.Series(values).nunique()) > MAX_CLASSES:
                raise InputError(f"{cells.title} has {count:,} values: the limit for classes is {MAX_CLASSES}")
            labels, values = _named_classes(cells, reader.notes) if named else _numbered_classes(cells, values)
        reader.warn_of_abbreviations(written, written if named else cells)
    _check(cells, labels, values, numeric)
    if (absent := np.isnan(values)).any():
        left_out = f"out {counted(absent.sum(), 'row')} without a value of {cells.title}"
        if (strays := cells.unread(values)).any():
            hint = " If that is a class, say --task classification." if labels and numeric else ""
            reader.notes.append(Note(f"left {left_out}: {cells.example(strays)}.{hint}", warning=True))
        else:
            reader.notes.append(Note(f"Left {left_out}: {cells.example(np.bincount(cells.codes, absent) > 0)}."))
    if cells.unit == "%" and not labels and reader.rules.loose:
        reader.notes.append(Note(f"{cells.title} is predicted in per cent: 50% is 50."))
        return Target(cells.name, "regression", unit="%"), (100 * values).round(10)
    return Target(cells.name, "classification" if labels else "regression", labels), values


def _task_of(values: np.ndarray) -> str:
    known = values[~np.isnan(values)]
    n_distinct = len(np.unique(known))
    few = n_distinct <= min(MAX_NUMBERED_CLASSES, len(known) / 3) and not (known % 1).any()
    return "classification" if few or n_distinct <= 2 else "regression"


def _numbered_classes(cells: Cells, values: np.ndarray) -> tuple[list[str], np.ndarray]:
    distinct = np.unique(values[~np.isnan(values)])
    labels = [cells.spellings[np.bincount(cells.codes[values == value]).argmax()].strip() for value in distinct]
    return labels, np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))


def _named_classes(cells: Cells, notes: list[Note]) -> tuple[list[str], np.ndarray]:
    spellings = cells.categories()
    keys = list(spellings)
    if len(keys) == 2:
        # Metrics such as f1 are about the second class: "yes" if there is one, or else the rarer.
        keys.sort(key=lambda key: (key in AFFIRMATIVE, -cells.counts[np.equal(cells.keys, key)].sum()))
    pairs = zip(cells.keys, (text.strip() for text in cells.spellings), strict=True)
    if merged := {text: spellings[key] for key, text in pairs if key and text != spellings[key]}:
        changes = [f"{quoted(text)} as {quoted(label)}" for text, label in merged.items()]
        notes.append(Note(f"In {cells.title}, read {', '.join(changes[:5])}{', and so on' if changes[5:] else ''}."))
    positions = {key: float(position) for position, key in enumerate(keys)}
    return [spellings[key] for key in keys], np.array([positions.get(key, np.nan) for key in cells.keys])[cells.codes]


def _check(cells: Cells, labels: list[str], values: np.ndarray, numeric: bool) -> None:
    known = values[~np.isnan(values)]
    if not len(known):
        raise InputError(f"{cells.title} is empty, so there is nothing to learn")
    if not np.ptp(known):
        raise InputError(f"{cells.title} never changes ({cells.example(np.array(cells.keys) != '')}): nothing to learn")
    if len(labels) > max(len(known) / 2, 5):
        advice = "use --task regression" if numeric else f"they look like names or text ({listed(labels, 3)})"
        raise InputError(f"{cells.title} has {len(labels)} classes in {len(known)} rows: {advice}")
