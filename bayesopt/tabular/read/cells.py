"""One column's cells, read as numbers, dates or categories. The work is done once for each distinct text."""

import copy
from collections import Counter
from functools import cached_property

import numpy as np
import pandas as pd

from bayesopt.messages import InputError, counted, quoted
from bayesopt.tabular.read import dates
from bayesopt.tabular.read.numbers import CURRENCIES, MONEY, Readings, as_amount, in_full
from bayesopt.tabular.read.table import Table
from bayesopt.tabular.read.words import MISSING_NUMBER, category_key, tidy

NINES = [round(10**n - k, 2) for n in range(3, 10) for k in (0.01, 0.1, 1, 2, 3)]
CODES = [99, 99.9, 99.99, 999.25, 777, 888, 7777, 8888, *NINES]  # for a missing value, with either sign
NEGATIVE_CODES = [-1, -7, -8, -9, -9.9, -9.99, -77, -88, -98]


class Cells:
    """Arrays have an item for each distinct text; `codes` spreads them over the rows."""

    def __init__(self, table: Table, position: int, missing: list[str], exports: bool) -> None:
        self.name, self._exports = table.names[position], exports
        self.title = quoted(self.name) if self.name else f"unnamed column {position + 1}"
        self.lines = table.cells.index
        self.codes, self.spellings = pd.factorize(table.cells[position].to_numpy())
        self.counts = np.bincount(self.codes)
        self.texts = [tidy(text) for text in self.spellings]
        if exports and MONEY.search("\n".join(self.texts)):
            self.texts = [as_amount(text) for text in self.texts]
        if missing:
            coded = np.isin(Readings.of(self.texts).point, Readings.of(missing).point)
            coded |= np.isin([category_key(text) for text in self.texts], [category_key(code) for code in missing])
            self.texts = ["" if is_coded else text for text, is_coded in zip(self.texts, coded, strict=True)]
        self.filled = np.array([text.lower() not in MISSING_NUMBER for text in self.texts])
        self._read(self.texts)

    def _read(self, texts: list[str]) -> None:
        """The unit is the one that most numbers have. Beside 300, "5k" is no 5, but $12 beside 12 is plain."""
        self.readings = Readings.of([text if ok else "0" for text, ok in zip(texts, self.filled, strict=True)])
        valid, units = self.readings.valid & self.filled, self.readings.units
        codes, distinct = pd.factorize(units[valid], sort=True)
        self.unit = str(distinct[np.bincount(codes, self.counts[valid]).argmax()]) if len(distinct) else ""
        self.numeric = valid & (units == self.unit)
        if self.unit in CURRENCIES:  # which holds the empty string too
            signs = [sign for sign in CURRENCIES if sign in units]
            self.numeric |= valid & np.isin(units, ["", *signs] if len(signs) == 1 else [""])

    def in_full(self) -> "Cells":
        """With abbreviations such as 19M read as numbers."""
        twin = copy.copy(self)
        twin._read(in_full(self.texts))
        return twin

    @cached_property
    def keys(self) -> list[str]:
        return [category_key(text) for text in self.texts]

    @cached_property
    def is_date(self) -> np.ndarray:
        return np.array([bool(dates.UNMISTAKABLE.fullmatch(t) or dates.YEAR_LAST.fullmatch(t)) for t in self.texts])

    def share(self, which: np.ndarray) -> float:
        return self.counts[which].sum() / max(self.counts[self.filled].sum(), 1)

    def example(self, which: np.ndarray) -> str:
        row = int(which[self.codes].argmax())
        return f"{quoted(self.spellings[self.codes[row]].strip())} on line {self.lines[row]}"

    def numbers(self, decimal: str | None, usual: str | None, is_firm: bool) -> np.ndarray:
        """For each row. What 1.234 means is settled by the user, by this column, or by what is `usual` in the file."""
        marks, unclear = self.readings.marks, self.readings.ambiguous & self.numeric
        mark = decimal or (min(marks) if len(marks) == 1 else None if marks else usual)
        if not (decimal or marks or (usual == "comma" and is_firm)) and self._are_whole_amounts(unclear, usual):
            mark = "point"
        elif mark == "unless comma":
            mark = None if self._may_be_thousands(unclear) else "point"
        if mark is None and unclear.any():
            raise InputError(
                f"{self.title} has {self.example(unclear)}, where the mark may set off decimals or thousands: "
                "say which mark is the decimal one, with --decimal point or --decimal comma"
            )
        return np.where(self.numeric, self.readings.values(mark or "point"), np.nan)[self.codes]

    def _are_whole_amounts(self, unclear: np.ndarray, usual: str | None) -> bool:
        """Money has no three decimals, as in $67,349. But some who write euros have decimal commas, and buy petrol."""
        signs = tuple(CURRENCIES if usual == "unless comma" else CURRENCIES.replace("€", ""))
        return all(
            "," in self.texts[at] and self.texts[at].lstrip("+-( ").startswith(signs) for at in np.flatnonzero(unclear)
        )

    def _may_be_thousands(self, unclear: np.ndarray) -> bool:
        """1,234 and 1.234 € may be. So may 1.200 beside 950: who pads one number's decimals pads the other's too."""
        texts = [self.texts[at] for at in np.flatnonzero(unclear)]
        bare = self.numeric & ~unclear & (self.readings.point != 0)
        padded = bare.any() and any(text.endswith("0") for text in texts)
        return padded or any("," in text or (self._exports and "€" in text) for text in texts)

    def date_order(self, said: str | None, usual: str | None) -> str | None:
        found = dates.orders(self.texts)
        order = said or (min(found) if len(found) == 1 else None if found else usual)
        if order is None and (unclear := np.array([dates.is_ambiguous(text) for text in self.texts])).any():
            raise InputError(
                f"{self.title} has {self.example(unclear)}, which may start with the day or the month: "
                "say which, with --date-order dmy or --date-order mdy"
            )
        return order

    def code_for_missing(self, values: np.ndarray) -> str | None:
        """Advice on a value such as -999, if it lies far from the others, is their only negative one, or heaps up."""
        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        is_low, coded = distinct <= -99, np.isin(np.abs(distinct), CODES) | np.isin(distinct, NEGATIVE_CODES)
        strange = distinct[well_known := coded & is_low]
        if len(distinct) > 12 and counts[0] >= 3:
            coded[0] |= is_low[0]  # an instrument may have its own, such as -200
        if len(rest := distinct[~coded]) > 1:
            beside = np.clip(np.searchsorted(rest, distinct) - np.array([[0], [1]]), 0, len(rest) - 1)
            heap = counts / counts[~coded][beside].max(axis=0) * (len(rest) > 12)
            far = (np.maximum(rest[0] - distinct, distinct - rest[-1]) > max(np.ptp(rest), 5)) & (distinct != -1)
            alone = (distinct < 0) & (rest[0] >= 0) & (is_low | (heap >= 3))
            strange = distinct[coded & (far | alone) | well_known & (heap >= 5)]
        if not len(strange):
            return None
        rows, flags = counted(np.isin(values, strange).sum(), "row"), " ".join(f"--missing {v:.10g}" for v in strange)
        return f"{self.title} has {rows} such as {strange[0]:.10g}, unlike the rest. If they are missing, say {flags}"

    def unread(self, values: np.ndarray) -> np.ndarray:
        """The texts that hold something, and gave no value."""
        return self.filled & (np.bincount(self.codes, np.isnan(values)) > 0)

    def identities(self) -> np.ndarray:
        """For each row a number that equal cells share. A blank is like no other."""
        codes = pd.factorize(np.array([key or None for key in self.keys], object))[0][self.codes]
        return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)

    def categories(self) -> dict[str, str]:
        """The commonest spelling of each, by its key."""
        spellings: Counter[tuple[str, str]] = Counter()
        for key, spelling, count in zip(self.keys, self.spellings, self.counts, strict=True):
            spellings[key, spelling.strip()] += count
        return dict(sorted({key: spelling for (key, spelling), _ in spellings.most_common()[::-1] if key}.items()))
