"""The rows of data in a file or a DataFrame, under their column names, as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from bayesopt.messages import InputError, Note, counted
from bayesopt.tabular.read import header as headers
from bayesopt.tabular.read import sheets
from bayesopt.tabular.read.margins import second_header, skipped, subtotals, without_margins
from bayesopt.tabular.read.numbers import as_text
from bayesopt.tabular.read.words import category_key, name_key, tidy
from bayesopt.tabular.request import Notation, Precedent, Rules

NOTHING = " \t\r\n\xa0\0\x1a"  # all that an empty row holds


@dataclass(frozen=True)
class Table:
    names: list[str]  # told apart, though several may be empty
    cells: pd.DataFrame  # its columns are positions, and its index is the line in the file
    notes: list[Note]
    separator: str | None = None
    units: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        """Its lines are those of the same table as CSV."""
        written, notes = [str(name).strip() for name in frame.columns], list[Note]()
        columns = {at: _texts(frame.iloc[:, at]) for at in range(len(written))}
        cells = pd.DataFrame(columns, index=range(2, len(frame) + 2), dtype=object)
        return cls(headers.told_apart(written, notes), cells, notes)


def read_table(
    path: Path, wanted: Sequence[str], notation: Notation, rules: Rules, precedent: Precedent | None = None
) -> Table:
    """Reads the table whose header holds the `wanted` names. One to predict has the `precedent` of the tuned one."""
    if notation.sheet is not None and sheets.suffix_of(path) not in sheets.WORKBOOKS:
        raise InputError(f"--sheet needs a workbook, such as an .xlsx file, and {path} is none")
    if sheets.suffix_of(path) in sheets.PARQUETS:
        return Table.of(sheets.read_parquet(path))
    tuned = precedent or Precedent()
    header, notes = headers.find_header(sheets.sheets(path, notation, tuned.encoding), wanted, rules, tuned.sheet)
    if precedent is None or not header.n_found:
        headers.refuse_without_header(header)
    if not header.completed:
        headers.locate(wanted, headers.told_apart([cell.strip() for cell in header.cells], []))
    if header.sheet.n_lines > min(sheets.MAX_ROWS, sheets.MAX_CELLS // len(header.cells)):
        for count, _ in enumerate(_rows_below(header), 1):  # before they are kept, so that a refusal takes no memory
            sheets.refuse_above(sheets.MAX_ROWS, count, "rows")
            sheets.refuse_above(sheets.MAX_CELLS, count * len(header.cells), "cells")
    rows, names, units = without_margins(list(_rows_below(header)), header.cells, notes), header.cells, []
    if rows and (count := max(second_header(rows, rules, precedent), header.completed)):
        notes.append(skipped(rows[:count], "units or a second header"))
        units, rows = [tidy(cell) for cell in rows[0][1]], rows[count:]
        names = headers.completed(names, units) if rules.exports else names
    if not rows:
        raise InputError(f"the table has no rows below its header on line {header.line}")
    if precedent:
        notes.extend(_on_empty_rows(header, rows[-1][0]))
    written = _aligned([name.strip() for name in names], rows)
    cells = pd.DataFrame([row for _, row in rows], index=[line for line, _ in rows], dtype=object)
    if rules.exports and (sums := subtotals(cells)).any():
        notes.append(skipped(list(compress(rows, sums)), "subtotals"))
        cells = cells[~sums]
    if not precedent:
        _unname_empty_twins(wanted[0], written, cells)
    return Table(headers.told_apart(written, notes), cells, notes, header.sheet.separator, units)


def _unname_empty_twins(target: str, names: list[str], cells: pd.DataFrame) -> None:
    twins = [at for at, name in enumerate(names) if name_key(name) == name_key(target)]
    empty = [at for at in twins if not any(map(category_key, cells[at]))]
    for at in empty if len(empty) < len(twins) else ():
        names[at] = ""
    headers.position(target, names)  # refuses a name that two columns still have


def _texts(column: pd.Series) -> np.ndarray:
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # cells that hold lists
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    distinct = values.to_numpy() if pd.api.types.is_float_dtype(values) else values  # float32 keeps its few digits
    return np.array([*map(as_text, distinct), ""], object)[codes]


def _rows_below(header: headers.Header) -> Iterator[sheets.Row]:
    """In a text file of one column, "" is how a row with a missing value is written."""
    single = len(header.cells) == 1 and header.sheet.separator
    rows = (row for row in header.sheet.rows() if row[0] > header.line)
    return (row for row in rows if "".join(row[1]).strip(NOTHING) or (single and row[1] == [""]))


def _on_empty_rows(header: headers.Header, last: int) -> list[Note]:
    """Answers that are pasted beside the table would slip by a row at each."""
    full_width = (row for row in header.sheet.rows() if len(row[1]) >= max(len(header.cells), 2))
    lines = [line for line, cells in full_width if header.line < line < last and not "".join(cells).strip(NOTHING)]
    if not lines:
        return []
    advice = "To match the answers to their rows, use --keep."
    return [Note(f"no answer for {counted(len(lines), 'empty row')}, from line {lines[0]}. {advice}", warning=True)]


def _aligned(names: list[str], rows: list[sheets.Row]) -> list[str]:
    """Gives every row a cell for each name. A row that is out of step would put its values in the wrong columns."""
    numbered = all(len(cells) == len(names) + 1 and cells[0].isdigit() for _, cells in rows)
    if numbered and any(cells[-1].strip() for _, cells in rows) and len({c[0] for _, c in rows}) == len(rows) > 5:
        names = ["", *names]  # R's write.table gives the row numbers no cell in the header
    n_named = max(index for index, name in enumerate(names, 1) if name)
    for line, cells in rows:
        if len(cells) != len(names):
            if len(cells) < n_named or "".join(cells[len(names) :]).strip():
                advice = "add the missing ones" if len(cells) < n_named else "quote a value that holds the separator"
                raise InputError(f"line {line} has {counted(len(cells), 'cell')}, the header {len(names)}: {advice}")
            cells[:] = (cells + [""] * len(names))[: len(names)]
    return names
