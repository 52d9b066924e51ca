"""Finding the header row, by the names that it should hold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice, pairwise, zip_longest

from bayesopt.messages import InputError, Note, listed, quoted
from bayesopt.tabular.read.margins import SURVEY_WORDS
from bayesopt.tabular.read.numbers import is_numeral
from bayesopt.tabular.read.sheets import MAX_COLUMNS, OpenQuote, Sheet, refuse_above
from bayesopt.tabular.read.words import MISSING_NUMBER, has_letters, name_key, tidy
from bayesopt.tabular.request import Rules

SEARCHED_ROWS, COMPARED_COLUMNS = 100, 50


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    line: int
    cells: list[str]
    n_found: int
    words: int  # a title may hold a wanted name too, but has fewer words beside it
    completed: bool = False  # by the row below, which names what this one leaves blank


def find_header(
    sheets: Iterable[Sheet], wanted: Sequence[str], rules: Rules, tuned_on: str | None
) -> tuple[Header, list[Note]]:
    """The likeliest header, with a note if its sheet is not the obvious one."""

    def merit(header: Header) -> tuple[int, bool, bool, int]:
        is_tuned_on = name_key(header.sheet.name or "") == name_key(tuned_on or "")
        return header.n_found, is_tuned_on, header.sheet.visible, header.words

    keys = set(map(name_key, wanted))
    headers = [max(rows, key=merit) for sheet in sheets if (rows := list(_candidates(sheet, keys, rules)))]
    if not headers:
        raise InputError("the table is empty, or its first line opens a quote that is not closed")
    best = max(headers, key=merit)
    if any(name.strip("\0").count("\0") > 1 for name in best.cells):
        raise InputError("the header has null bytes between its letters: name the encoding, as in --encoding utf-16-le")
    rivals = [h.sheet.name for h in headers if h is not best and h.sheet.name and h.n_found == best.n_found]
    choice = f"Read the {'sheet' if best.sheet.visible else 'hidden sheet'} {quoted(best.sheet.name or '')}"
    if rivals:
        return best, [Note(f"{choice}, and not {listed(rivals)}. --sheet names another.")]
    return best, [] if best.sheet.visible else [Note(f"{choice}.")]


def completed(names: list[str], below: list[str]) -> list[str]:
    """A survey names a question above its first column only, and the others in a second row."""
    return [name if tidy(name) else other for name, other in zip_longest(names, below, fillvalue="")]


def refuse_without_header(header: Header) -> None:
    """Refuses a table whose first full row is like those below: numbers above numbers, and categories that recur."""
    rows = [[tidy(cell) for cell in cells] for _, cells in islice(header.sheet.rows(), SEARCHED_ROWS)]
    rows = [row for row in rows if len(row) == len(header.cells) and 2 * sum(map(bool, row)) > len(row)]
    if len(rows) < 3 or len(rows[0]) < 2:
        return
    numeric, alike = [], []
    for name, *below in islice(zip(*rows, strict=True), COMPARED_COLUMNS):
        if 2 * sum(map(is_numeral, below)) > len(below):
            numeric.append(name)
        elif 2 * len(set(below)) < len(below):
            alike.append(name in below)
    # Years, or 0, 1, 2, are names.
    counting = all(map(str.isdecimal, numeric)) and {int(b) - int(a) for a, b in pairwise(numeric)} == {1}
    as_data = [is_numeral(name) or name.casefold() in MISSING_NUMBER for name in numeric] + alike
    if len(as_data) > 1 and all(as_data) and not (counting and not alike):
        raise InputError(f"the table has no header, since its first row holds data ({listed(rows[0], 3)}): add one")


def told_apart(names: Sequence[str], notes: list[Note]) -> list[str]:
    """A repeated name becomes "x.1", "x.2", as in pandas, so that a DataFrame of the same file has the same names."""
    taken, seen, unique = set(map(tidy, names)), Counter[str](), []
    for name in names:
        number = seen[tidy(name)]
        while number and f"{tidy(name)}.{number}" in taken:
            number += 1
        seen[tidy(name)] = number + 1
        unique.append(f"{name}.{number}" if number and tidy(name) else name)
    if renamed := [new for new, old in zip(unique, names, strict=True) if new != old]:
        notes.append(Note(f"Some columns have the name of an earlier one, and are called {listed(renamed)} here."))
    return unique


def _candidates(sheet: Sheet, keys: set[str], rules: Rules) -> Iterator[Header]:
    def measured(cells: list[str]) -> tuple[int, int]:
        """The first cell is often blank, so its words do not count."""
        return len(keys.intersection(map(name_key, cells))), sum(map(has_letters, cells[1:]))

    rows, above = (row for row in sheet.rows() if any(map(str.strip, row[1]))), None
    # Quotes pair up only under the right separator, and there the fault is met again when the rows are read.
    with suppress(OpenQuote):
        for line, cells in islice(rows, SEARCHED_ROWS):
            refuse_above(MAX_COLUMNS, sum(map(bool, cells)), "columns")
            if rules.exports and above and not all(map(str.strip, above.cells)):
                n_found, words = measured(completed(above.cells, cells))
                texts = [*map(tidy, cells)]
                interlocks = 1 < above.words < words and tidy(above.cells[0]) and not texts[0]
                is_survey = sum(map(texts.count, SURVEY_WORDS)) > 1 or (interlocks and not any(map(is_numeral, texts)))
                yield replace(above, n_found=n_found, words=words if is_survey else -1, completed=True)
            above = Header(sheet, line, cells, *measured(cells))
            yield above


def locate(wanted: Sequence[str], names: list[str], option: str | None = None) -> list[int]:
    """The positions of the columns. `option` is the flag that named them."""
    prefix = f"{option}: " if option else ""
    exact = {name: at for at, name in enumerate(names) if names.count(name) == 1}
    found = {name: exact[name] if name in exact else position(name, names, prefix) for name in wanted}
    # With both "x" and "X" wanted, one column must not stand for the two.
    claimed = list(found.values())
    missing = [name for name, at in found.items() if at is None or (claimed.count(at) > 1 and name not in exact)]
    if not missing:
        return [at for at in claimed if at is not None]
    others = {name_key(name): tidy(name) for at, name in enumerate(names) if tidy(name) and at not in claimed}
    hint = f"; it has {listed(others.values(), 20)}" if others else ""
    if nearest := get_close_matches(name_key(missing[0]), others, cutoff=0.5):
        hint = f"; the nearest names are {listed(others[key] for key in nearest)}"
    elif len(names) == 1 and " " in names[0]:
        hint += " (columns are separated by commas, semicolons, tabs or |)"
    again = f". Give {option} once for each column" if option and "," in missing[0] else ""
    raise InputError(f"{prefix}the table has no column {listed(missing)}{hint}{again}")


def position(name: str, names: Sequence[str], prefix: str = "") -> int | None:
    """The exact spelling wins, so that a table may have both "x" and "X"."""
    for same in tidy, lambda text: tidy(text).casefold(), name_key:
        found = [index for index, other in enumerate(names) if same(other) == same(name)]
        if len(found) > 1:
            raise InputError(f"{prefix}{len(found)} columns are named like {quoted(name)}: give each a name of its own")
        if found:
            return found[0]
    return None
