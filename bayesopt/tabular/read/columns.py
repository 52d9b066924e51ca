"""What each column is, and how it becomes the numbers that a model takes."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from bayesopt.messages import InputError, Note, as_typed, counted, listed
from bayesopt.tabular.read import dates, times
from bayesopt.tabular.read.cells import Cells
from bayesopt.tabular.read.header import locate
from bayesopt.tabular.read.numbers import CURRENCIES
from bayesopt.tabular.read.table import Table
from bayesopt.tabular.read.words import UNKNOWN, tidy
from bayesopt.tabular.request import Notation, Precedent, Rules

BLANK, UNSEEN = -1, -2  # the codes of a category that is missing, and of one that tuning never met
ID_NAME = re.compile(
    r"(?i:|no\.?|nr\.?|#|index|idx|key|row|row ?names|unnamed: \d+|(.*[\W_])?(id|uid|no\.?|nr\.?|number)|id[\W_].*)"
    r"|.*[a-z](Id|ID|No|Number)|(?i:(row|record|patient|passenger|customer|user|sample|case|order)(id|no|number))"
)
WORD = re.compile(r"[^\W\d]{3}")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # "category", or one of the KINDS
    categories: list[str] = field(default_factory=list)  # as keys; a cell becomes its position among them
    unit: str = ""
    date_order: str | None = None
    century_turn: int = dates.TURN
    abbreviated: bool = False  # it has numbers such as 19M
    remarks: bool = False  # it has text among its numbers


class Reader:
    """Reads the columns of one table in the notation that they share, and notes what there is to say."""

    def __init__(self, table: Table, notation: Notation, precedent: Precedent, rules: Rules) -> None:
        self.table, self.notation, self.notes, self.rules = table, notation, list(table.notes), rules
        self.missing = [tidy(code) for code in (*(precedent.missing or ()), *(notation.missing or ()))]
        self.columns = [Cells(table, at, self.missing, rules.exports) for at in range(len(table.names))]
        marks = {mark for cells in self.columns if cells.share(cells.numeric) > 0.5 for mark in cells.readings.marks}
        orders = set().union(*(dates.orders(cells.texts) for cells in self.columns if cells.share(cells.numeric) < 0.5))
        self._shown, self.date_order = (min(found) if len(found) == 1 else None for found in (marks, orders))
        self._decimal = precedent.decimal or _usual_decimal(marks, table.separator, precedent)
        self._is_firm = bool(precedent.decimal) or not rules.exports  # it holds even for $67,349

    def precedent(self) -> Precedent:
        said, table = asdict(self.notation), self.table
        return Precedent(**said, shown_decimal=self._shown, separator=table.separator, units=table.units)

    def numbers(self, cells: Cells) -> np.ndarray:
        return cells.numbers(self.notation.decimal, self._decimal, self._is_firm)

    def as_numbers(self, cells: Cells) -> Cells | None:
        """The cells, with any abbreviations spelt out, if they are a column of numbers."""
        if not self.rules.loose or not (cells.filled & ~cells.numeric).any():
            return cells if mostly(cells, cells.numeric) else None
        full = cells.in_full()
        best = full if full.numeric.sum() > cells.numeric.sum() else cells
        return best if mostly(best, best.numeric) or _among_remarks(best) else None

    def warn_of_abbreviations(self, cells: Cells, full: Cells) -> None:
        if full is not cells:
            changed = full.numeric & ~(cells.numeric & (cells.readings.units == full.readings.units))
            value = self.numbers(full)[changed[cells.codes].argmax()]
            text = f"{cells.title} has abbreviated numbers: read {cells.example(changed)} as {value:,.12g}, and so on."
            self.notes.append(Note(text, warning=True))

    def quantity(self, cells: Cells) -> Column | None:
        """The column, if it is of one of the `KINDS`."""
        return next(filter(None, (recognised(self, cells) for recognised, _ in KINDS.values())), None)

    def describe(self, cells: Cells, alone: bool) -> Column | str:
        """How to use a column, or why it is of no use. `alone` is the only column beside the target."""
        n_values = len(set(cells.keys) - {""}) if len(cells.texts) < 100 else len(cells.texts)
        if n_values == 0:
            return "it is empty"
        if n_values == 1:  # with blanks, it is a tick box
            return as_categories(cells) if "" in cells.keys else "it never changes"
        if column := self.quantity(cells):
            if column.abbreviated:
                self.warn_of_abbreviations(cells, cells.in_full())
            return (column.kind == "number" and not column.abbreviated and _numbering(cells, alone)) or column
        if reason := _one_of_a_kind(cells):
            return reason
        if cells.share(cells.numeric) >= 0.5 and not cells.unit:
            word = cells.example(cells.filled & ~cells.numeric)
            mixed = f"{cells.title} mixes numbers with text such as {word}: read as categories."
            self.notes.append(
                Note(f"{mixed} If that is right, say {as_typed('--categorical', cells.name)}.", warning=True)
            )
        return as_categories(cells)

    def values(self, column: Column, cells: Cells) -> np.ndarray:
        return KINDS[column.kind][1](self, column, cells)

    def features(self, columns: Sequence[Column]) -> np.ndarray:
        pairs = zip(columns, locate([column.name for column in columns], self.table.names), strict=True)
        return np.column_stack([self._encode(column, self.columns[position]) for column, position in pairs])

    def _encode(self, column: Column, cells: Cells) -> np.ndarray:
        if column.kind == "category":
            return self._codes(column, cells)
        values = self.values(column, cells)
        if (unread := cells.unread(values)).any():
            count, example = cells.counts[unread].sum(), cells.example(unread)
            excused = column.remarks or all(UNKNOWN.fullmatch(cells.texts[at]) for at in np.flatnonzero(unread))
            if cells.share(unread) > 0.5 and np.isnan(values).all() and not excused:
                raise InputError(f"{cells.title} should hold {column.kind}s, and has {example}")
            first = f"{counted(count, 'cell')} without one, the first " if count > 1 else ""
            text = f"{cells.title} holds {column.kind}s, but has {first}{example}: read as missing."
            self.notes.append(Note(text, warning=True))
        if column.kind == "number" and "" not in self.missing and (advice := cells.code_for_missing(values)):
            self.notes.append(Note(f"{advice}.", warning=True))
        return values

    def _codes(self, column: Column, cells: Cells) -> np.ndarray:
        known = {key: code for code, key in enumerate(column.categories)} | {"": BLANK}
        if self.rules.loose:  # spreadsheets and pandas drop the zeros before a code such as 00731
            known = {key.lstrip("0") or "0": code for key, code in known.items() if key.isdigit()} | known
        if unseen := [spelling for key, spelling in cells.categories().items() if key not in known]:
            self.notes.append(Note(f"{cells.title} has categories that the model has not seen: {listed(unseen, 3)}."))
        return np.array([known.get(key, UNSEEN) for key in cells.keys], float)[cells.codes]


def _usual_decimal(marks: set[str], separator: str | None, precedent: Precedent) -> str | None:
    """The one that the file's columns of numbers agree on, or that the tuned table had."""
    if precedent.shown_decimal and separator == precedent.separator and marks <= {precedent.shown_decimal}:
        return precedent.shown_decimal
    if len(marks) == 1 and (marks == {"point"} or separator != ","):
        return min(marks)
    # Without a sign of decimal commas, 1.234 is what it seems. Semicolons are such a sign.
    return None if marks or separator == ";" else "unless comma"


def _as_times(reader: Reader, cells: Cells) -> Column | None:
    if not reader.rules.exports or (cells.share(cells.numeric) > 0.95 and not cells.unit.isalpha()):
        return None
    unit = times.leading_unit(cells.texts)
    if not (unit and mostly(cells, np.isfinite(times.hours(cells.texts, unit)))):
        return None
    # 18.30.00 is no date, but 18.03.21 may well be.
    dated = cells.is_date.any() and mostly(cells, np.isfinite(dates.days(cells.texts, "dmy")))
    return None if dated else Column(cells.name, "time", unit=unit)


def _as_numbers(reader: Reader, cells: Cells) -> Column | None:
    if not (full := reader.as_numbers(cells)):
        return None
    remarks = reader.rules.loose and bool((full.filled & ~full.numeric).any())
    return Column(cells.name, "number", unit=full.unit, abbreviated=full is not cells, remarks=remarks)


def _as_dates(reader: Reader, cells: Cells) -> Column | None:
    if not mostly(cells, cells.is_date):
        return None
    turn = dates.century_turn(cells.texts) if reader.rules.loose else dates.TURN
    order = cells.date_order(reader.notation.date_order, reader.date_order)
    return Column(cells.name, "date", date_order=order, century_turn=turn)


def _hours(reader: Reader, column: Column, cells: Cells) -> np.ndarray:
    return times.hours(cells.texts, column.unit)[cells.codes]


def _numbers(reader: Reader, column: Column, cells: Cells) -> np.ndarray:
    cells = cells.in_full() if column.abbreviated else cells
    values = reader.numbers(cells)
    _check_unit(column, cells, values)
    return values


def _days(reader: Reader, column: Column, cells: Cells) -> np.ndarray:
    order = cells.date_order(reader.notation.date_order, reader.date_order or column.date_order)
    return dates.days(cells.texts, order, column.century_turn, reader.rules)[cells.codes]


# For each kind of quantity, in the order in which they are tried: how it is recognised, and how it is read.
KINDS = {"time": (_as_times, _hours), "number": (_as_numbers, _numbers), "date": (_as_dates, _days)}


def as_categories(cells: Cells) -> Column:
    return Column(cells.name, "category", [*cells.categories()])


def mostly(cells: Cells, readable: np.ndarray) -> bool:
    """Whether what is not `readable` is stray: a few cells, or a few words such as "unknown" among many values."""
    strays = cells.filled & ~readable
    if strays.any() and readable.sum() < 2:  # such as "0" and "fraud"
        return False
    if cells.share(readable) <= 0.5:
        return bool(strays.sum() <= 2 and readable.sum() > 10)
    few_cells = cells.counts[strays].sum() <= 2 or cells.share(strays) <= 0.05
    return bool(few_cells or (strays.sum() <= 10 and readable.sum() > max(10, 4 * strays.sum())))


def _among_remarks(cells: Cells) -> bool:
    """Whether many different numbers stand among words such as "See DN-3". Codes such as V57 are no remarks."""
    strays = np.flatnonzero(cells.filled & ~cells.numeric)
    if cells.numeric.sum() <= 10 or cells.share(cells.numeric) < 1 / 3:
        return False
    worded = [at for at in strays if WORD.search(cells.texts[at])]
    varied = cells.numeric.sum() > 0.5 * cells.counts[cells.numeric].sum() and cells.share(cells.numeric) > 0.5
    return bool(varied or cells.counts[worded].sum() > 0.5 * cells.counts[strays].sum())


def _numbering(cells: Cells, alone: bool) -> str | None:
    values = cells.readings.values("comma")[cells.codes][cells.numeric[cells.codes]]
    distinct, named = np.unique(values), ID_NAME.fullmatch(tidy(cells.name))
    if (values % 1).any() or len(distinct) < 0.9 * len(values) or len(values) < 10 or (alone and not named):
        return None
    gapless = len(distinct) == len(values) and np.ptp(distinct) < 1.05 * len(cells.codes)
    years = distinct[0] >= 1500 and distinct[-1] <= 2200
    if gapless and (distinct[0] in (0, 1) or ((np.diff(values) > 0).all() and not years)):
        return "it numbers the rows"
    return "it is an identifier" if named else None


def _one_of_a_kind(cells: Cells) -> str | None:
    keys = set(cells.keys) - {""}
    n_rows = sum(count for key, count in zip(cells.keys, cells.counts, strict=True) if key)
    if len(keys) < 10 or len(keys) <= (0.5 if len(keys) > 20 else 0.9) * n_rows:
        return None
    wordy = sum(key.count(" ") >= 2 for key in keys) > len(keys) / 2
    return f"it is {'free text' if wordy else 'an identifier'} ({len(keys):,} different values in {n_rows:,} rows)"


def _check_unit(column: Column, cells: Cells, values: np.ndarray) -> None:
    if cells.unit.casefold() == column.unit.casefold():
        return
    # A workbook holds 50% as 0.5, and $12 as 12.
    bare_percent = column.unit == "%" and not cells.unit and (np.abs(values) > 1).any()
    if bare_percent or (cells.unit and (column.unit or cells.unit not in f"%{CURRENCIES}")):
        tuned_on = f"numbers in {column.unit!r}" if column.unit else "numbers without a unit"
        raise InputError(f"{cells.title} has {cells.example(cells.numeric)}, and the model was tuned on {tuned_on}")
