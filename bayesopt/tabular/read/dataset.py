"""A table made ready for learning."""

import hashlib
import json
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayesopt.messages import InputError, Note, as_typed, counted, quoted
from bayesopt.tabular.read import dates
from bayesopt.tabular.read.cells import Cells
from bayesopt.tabular.read.columns import Column, Reader, as_categories
from bayesopt.tabular.read.header import locate
from bayesopt.tabular.read.table import Table
from bayesopt.tabular.read.target import Target, read_target
from bayesopt.tabular.read.words import category_key, name_key
from bayesopt.tabular.request import Request

MIN_ROWS = 15
CODE = re.compile(r"(zip|post|postal|area|country|region|product|store|branch)code|zip|plz|fips")


@dataclass(frozen=True)
class Dataset:
    """With times, the rows are in their order."""

    columns: list[Column]
    target: Target
    rows: np.ndarray  # of the table
    x: np.ndarray  # nothing in it is learnt from other rows: imputing and encoding happen inside the folds
    y: np.ndarray
    groups: np.ndarray | None
    times: np.ndarray | None
    request: Request  # with the columns' names as the table spells them
    notes: list[Note]

    def fingerprint(self) -> str:
        """Of what the table means, so that saving it again in another way leaves it the same table."""
        names = [(name_key(column.name), column.kind, column.categories) for column in self.columns]
        digest = hashlib.sha256(json.dumps([names, [category_key(label) for label in self.target.labels]]).encode())
        for array in self.x, self.y, self.groups, self.times:
            if array is not None:
                digest.update(np.nan_to_num(array.astype(float) + 0.0, nan=np.inf).astype("<f8").tobytes())
        return digest.hexdigest()


def read_dataset(reader: Reader, request: Request) -> Dataset:
    request, reader.notes = _as_spelt(request, reader.table), list(reader.table.notes)
    named = {cells.name: cells for cells in reader.columns}
    target, y = read_target(reader, named[request.target], request.task)
    if request.positive is not None:
        target, y = target.with_positive(request.positive, y)
    rows = np.flatnonzero(~np.isnan(y))
    times = np.arange(len(y)) if request.split == "order" else None
    if request.time:
        times = _times(reader, named[request.time], rows)
        rows = rows[np.argsort(times[rows], kind="stable")][: np.isfinite(times[rows]).sum()]
    if len(rows) < MIN_ROWS:
        found = counted(len(rows), "row")
        raise InputError(f"the table has {found} with a value of {quoted(target.name)}, and tuning needs {MIN_ROWS}")
    columns = _choose(reader, request)
    x = reader.features(columns)[rows]
    y = y[rows].astype(int if target.labels else float)
    groups = _groups(reader, named[request.group], rows) if request.group else None
    times = None if times is None else times[rows]
    return Dataset(columns, target, rows, x, y, groups, times, request, reader.notes)


def _as_spelt(request: Request, table: Table) -> Request:
    def spelt(option: str, name: str) -> str:
        found = table.names[locate([name], table.names, option)[0]]
        if not found or found == target:
            hint = "; to predict classes, say --task classification" if option == "--categorical" else ""
            raise InputError(f"{option} needs the name of a column other than the target{hint}")
        return found

    target = table.names[locate([request.target], table.names)[0]]
    group = None if request.group is None else spelt("--group", request.group)
    time = None if request.time is None else spelt("--time", request.time)
    if group and group == time:
        raise InputError(f"--group and --time both name {quoted(group)}: give one of them")
    drop = sorted({spelt("--drop", name) for name in request.drop or ()})
    categorical = sorted({spelt("--categorical", name) for name in request.categorical or ()})
    return replace(request, target=target, group=group, time=time, drop=drop, categorical=categorical)


def _times(reader: Reader, cells: Cells, rows: np.ndarray) -> np.ndarray:
    if cells.filled.any() and (column := reader.quantity(cells)):
        times = reader.values(column, cells)
    elif cells.share(np.isfinite(quarters := dates.quarters(cells.texts))) > 0.5:
        times = quarters[cells.codes]
    else:
        example = cells.example(cells.filled & ~cells.numeric & ~cells.is_date) if cells.filled.any() else "nothing"
        raise InputError(f"--time needs dates or numbers (2024-03-01, 2024-Q1), and {cells.title} holds {example}")
    if len(undated := rows[np.isnan(times[rows])]):
        left_out = f"left out {counted(len(undated), 'row')} without a time in {cells.title}"
        reader.notes.append(Note(f"{left_out}, the first on line {cells.lines[undated[0]]}.", warning=True))
    return times


def _groups(reader: Reader, cells: Cells, rows: np.ndarray) -> np.ndarray:
    if n_blank := np.equal(cells.keys, "")[cells.codes[rows]].sum():
        text = f"{cells.title} is blank in {counted(n_blank, 'row')}: each is taken for a group of its own."
        reader.notes.append(Note(text, warning=True))
    groups = pd.factorize(cells.identities()[rows])[0]
    if groups.max() >= 0.95 * len(rows):
        text = f"{cells.title} has {groups.max() + 1:,} values in {len(rows):,} rows, so --group keeps next to nothing"
        reader.notes.append(Note(f"{text} together. Name a column that related rows share.", warning=True))
    return groups


def _choose(reader: Reader, request: Request) -> list[Column]:
    """In the order of their names, so that the order of the columns does not change the model."""
    chosen, reasons = [], []
    unwanted = [request.group, *(request.drop or ())]
    for cells in reader.columns:
        if cells.name == request.target or not (cells.name or cells.filled.any()):
            continue
        column: Column | str
        if cells.name in unwanted:
            column = "it names the groups" if cells.name == request.group else "--drop names it"
        elif cells.name in (request.categorical or ()) and cells.filled.any():
            column = as_categories(cells)
        else:
            column = reader.describe(cells, alone=len(reader.columns) == 2)
        if isinstance(column, Column) and cells.name:
            chosen.append(column)
            if column.kind == "number" and CODE.fullmatch(name_key(cells.name)):
                advice = f"If its numbers are only codes, say {as_typed('--categorical', cells.name)}."
                reader.notes.append(Note(f"{cells.title} is read as a quantity. {advice}"))
        else:
            reason = column if isinstance(column, str) else "without a name, it could not be found in another table"
            reasons.append(f"{cells.title}: {reason}")
    if not chosen:
        raise InputError("no column is left to learn from" + "".join(f"; {reason}" for reason in reasons[:5]))
    reader.notes.extend(Note(f"Left out {reason}.") for reason in reasons)
    return sorted(chosen, key=lambda column: (name_key(column.name), column.name))
