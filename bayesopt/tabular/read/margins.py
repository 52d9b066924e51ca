"""The rows below a header that are not data."""

import re
from itertools import zip_longest

import numpy as np
import pandas as pd

from bayesopt.messages import Note, listed
from bayesopt.tabular.read.numbers import CURRENCIES, Readings, is_numeral
from bayesopt.tabular.read.sheets import Row
from bayesopt.tabular.read.words import MISSING_NUMBER, category_key, has_letters, name_key, tidy
from bayesopt.tabular.request import Precedent, Rules

TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|合计|合計|итого):?", re.IGNORECASE)
SUBTOTAL = re.compile(r"(total[es]?|totaal|\bsum(a|me)?|gesamt|ergebnis)(\b|_)|[合小][计計]|итог", re.IGNORECASE)
SUMMARY = re.compile(rf"{SUBTOTAL.pattern}|\b(all|overall|average|avg|mean|mittelwert)\b", re.IGNORECASE)
SURVEY_WORDS = {"Response", "Open-Ended Response"}  # in SurveyMonkey's second row
QUALTRICS = ('{"ImportId"', "{'ImportId'")  # in its third
FOOTNOTE = re.compile(r"[*©]|(sources?|notes?|quelle|generated|exported|printed)\b.|[^\W\d][\w ]+: ", re.IGNORECASE)
UNIT = re.compile(
    rf"[(\[].*[)\]]|in \w+|\w{{1,4}}/\w{{1,4}}|°\w?|[%{CURRENCIES}]|[kcm]?[mgls][23²³]?|h|min|lbs?|ft|mmhg|bpm|kwh?"
    r"|eur|usd|gbp|(year|yr|month|week|day|hour|minute|second|unit)s?",
    re.IGNORECASE,
)


def without_margins(rows: list[Row], names: list[str], notes: list[Note]) -> list[Row]:
    """Leaves out the header again, and totals and footnotes at the end."""
    if repeats := [row for row in rows if row[1] == names]:
        notes.append(skipped(repeats, "the header again"))
        rows = [row for row in rows if row[1] != names]
    while len(rows) > 1 and len(rows[0][1]) > 1 and _is_footnote(rows[-1][1]):
        notes.append(skipped([rows.pop()], "a footnote"))
    if len(rows) > 5 and _is_total(rows[-1][1], rows[:-1]):
        notes.append(skipped([rows.pop()], "totals"))
    return rows


def second_header(rows: list[Row], rules: Rules, precedent: Precedent | None) -> int:
    """How many of the first rows hold units, or a survey's questions and codes.

    A row of unknowns looks much the same. In a table to predict, which has a `precedent`, dropping that would shift
    every answer, so there the words must be known.
    """
    texts = [tidy(cell) for cell in rows[0][1]]
    if rules.exports and len(rows) > 2:
        for count, (_, cells) in enumerate(rows[:2], 1):
            if any(cell.lstrip().startswith(QUALTRICS) for cell in cells):
                return count
    if rules.exports and len(rows) > 1 and any(texts):
        # A box to tick holds the words of its header, so those alone prove nothing.
        known = precedent and {*precedent.units, ""} >= set(texts) and (SURVEY_WORDS & set(texts) or all(texts))
        no_units = len(texts) > 2 and {*texts} <= {"", "-"}
        if no_units or (known if precedent else _is_foreign(texts, rows[1:])):
            return 1
    return int(_holds_units(texts, [cells for _, cells in rows[1:21]], precedent))


def skipped(rows: list[Row], what: str) -> Note:
    line, cells = rows[0]
    more = f" (as do {len(rows) - 1} more)" if rows[1:] else ""
    return Note(f"Skipped line {line}, which holds {what}{more}: {listed(filter(None, map(tidy, cells)), 3)}.")


def _is_foreign(texts: list[str], below: list[Row]) -> bool:
    """Whether they stand above columns of a few recurring answers, and are never among those."""
    if len(below) < 10 or (any(is_numeral(text) for text in texts) and not SURVEY_WORDS & set(texts)):
        return False
    foreign = []
    for text, column in zip(texts, zip_longest(*(cells for _, cells in below[:2000]), fillvalue=""), strict=False):
        answers = set(map(category_key, set(column))) - {""}
        if category_key(text) in answers:
            if len(answers) > 1 and not is_numeral(text):  # a box to tick holds its own name
                return False
        elif category_key(text) and (text in SURVEY_WORDS or 0 < len(answers) <= min(len(column) / 5, 20)):
            foreign.append(text)
    return len(foreign) > 1 or bool(SURVEY_WORDS & set(foreign))


def subtotals(cells: pd.DataFrame) -> np.ndarray:
    """The rows that say "total" or lack a label, if they sum up their neighbours. A total hip replacement is data."""
    summaries, blank = _saying(SUMMARY, cells), cells.iloc[:, :3].eq("")
    totals = cells.index.isin(cells.index[summaries][_saying(SUBTOTAL, cells[summaries])])
    unlabelled = blank.loc[:, blank.mean() < 0.5].any(axis=1).to_numpy()
    for said in summaries, totals, unlabelled:
        if 0 < said.mean() < 0.5 and any(_sums_up(said, cells[at], or_means=said is summaries) for at in cells):
            return said
    return np.zeros(len(cells), bool)


def _saying(words: re.Pattern[str], cells: pd.DataFrame) -> np.ndarray:
    said = np.zeros(len(cells), bool)
    for _, column in cells.items():
        texts = column.unique()
        joined = "\n".join(texts)
        if has_letters(joined) and words.search(joined):
            said |= column.isin([*filter(words.search, texts)]).to_numpy()
    return said


def _sums_up(said: np.ndarray, column: pd.Series, or_means: bool) -> bool:
    """Whether nearly all of these rows hold the sum of those between them."""
    if not any(is_numeral(tidy(text)) for text in column[said][:20]):
        return False
    codes, texts = pd.factorize(column)
    readings, n_said = Readings.of([tidy(text) for text in texts]), said.sum()
    for values in (readings.values(mark)[codes] for mark in ("point", "comma")):
        between = pd.Series(values[~said]).groupby(said.cumsum()[~said])
        blocks = between.agg(["sum", "mean", "median", "std", "count"]).reindex(range(n_said + 1))
        for block in blocks[:-1], blocks[1:]:  # they stand below their rows, or above
            is_sum = np.isclose(values[said], block["sum"], rtol=0.002) & (block["sum"] != 0)
            is_mean = (block["mean"] - values[said]).abs() < 0.05 * np.minimum(block["std"], block["mean"].abs())
            needed = max(0.8 * np.sum(block["sum"].abs() > 0), n_said / 2)
            # A few small numbers add up by chance, and the commonest value often lies near the mean.
            if is_sum.sum() >= needed and (block["count"][is_sum] - 1).sum() >= 4 and block["std"][is_sum].any():
                return True
            if or_means and is_mean.sum() >= needed and np.sum(is_mean & (block["median"] != values[said])) >= 3:
                return True
    return False


def _holds_units(texts: list[str], below: list[list[str]], precedent: Precedent | None) -> bool:
    """It has no number, and has words above columns of numbers."""
    if len(below) < (2 if precedent is None else 1) or any(map(is_numeral, texts)):
        return False
    numeric = [2 * sum(is_numeral(tidy(cell)) for cell in column) > len(below) for column in zip(*below, strict=False)]
    above = (text for text, is_numeric in zip(texts, numeric, strict=False) if is_numeric)
    words = [text for text in above if text.casefold() not in MISSING_NUMBER]
    if precedent and not all(word in precedent.units or UNIT.fullmatch(word) for word in words):
        return False
    # One word may be a slip in a row of data, unless there is nothing else in the row.
    return len(words) > 1 or len(words) == sum(map(bool, texts)) == 1 < len(texts)


def _is_footnote(cells: list[str]) -> bool:
    """A workbook pads a footnote to the table's width, and then only its words tell it from a row with many blanks."""
    texts = [text for cell in cells if (text := tidy(cell))]
    return len(cells) == 1 or (len(texts) == 1 and bool(FOOTNOTE.match(texts[0])))


def _is_total(cells: list[str], others: list[Row]) -> bool:
    at, word = next(((at, tidy(cell)) for at, cell in enumerate(cells) if tidy(cell)), (0, ""))
    return bool(TOTAL.fullmatch(word)) and all(
        name_key("".join(row[at : at + 1])) != name_key(word) for _, row in others
    )
