"""Signs that rows depend on one another, so that a random split would test a model on what it has all but seen."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from bayesopt.messages import quoted
from bayesopt.tabular.plan.split import N_FOLDS
from bayesopt.tabular.read.cells import Cells
from bayesopt.tabular.read.columns import ID_NAME, Reader
from bayesopt.tabular.read.dataset import Dataset
from bayesopt.tabular.read.words import name_key, tidy
from bayesopt.tabular.request import Request

PEOPLE = "patient|subject|participant|person|individual|respondent|customer|client|user|employee|student|player|speaker"
INDIVIDUAL = re.compile(
    rf"id|idcode|uid|mrn|({PEOPLE})(name|code|key|ref)?"
    rf"|({PEOPLE}|member|account|household|family|driver|animal|device|machine|session)(id|no|nr|num|number|#)"
)
SURELY_INDIVIDUAL = re.compile(r"(patient|subject|participant).*|.*id")  # "customer" may hold a few kinds of them
CLOCK = re.compile(
    r"ts?|epoch|jahr|(time(step)?|year(month)?|quarter|month|week|day|hour|period|step|instant|tick)(no|number|index|s)?"
    r"|.*(date(time)?|datum|fecha|timestamp).{0,3}"
)
CYCLIC = re.compile(r"quarter|month|week|day|hour")
BIRTH = re.compile(r"birth|born|^dob$")
SAMPLE, COMPARED = 10_000, 20  # rows and columns that are enough to tell how alike a group's rows are
FEWEST_GROUPS, MANY = 8, 20
Clocks = dict[str, np.ndarray]  # each row's time, by the column that may tell it


def dependence(reader: Reader, data: Dataset) -> tuple[Request, str] | None:
    """The request that keeps related rows apart, and the sign of them. People come first, then time, then the rest."""
    request, y = data.request, _as_numbers(data.y)
    if request.group or request.time or request.split:
        return None
    x = pd.DataFrame(data.x, columns=[column.name for column in data.columns])
    dated, timed = ([column.name for column in data.columns if column.kind == kind] for kind in ("date", "time"))
    settled = {"", request.target, *dated, *timed, *(request.categorical or ())}
    others = [cells for cells in reader.columns if cells.name not in settled]
    counters = [cells for cells in others if CLOCK.fullmatch(name_key(cells.name)) and cells.share(cells.numeric) > 0.9]
    clocks = _clocks(x[dated], counters, data.rows)
    labels = {cells: groups for cells in others if (groups := _groups(cells, data.rows)) is not None}
    repeating = sorted(labels, key=lambda cells: labels[cells].max())  # a household before its members

    def by_group(cells: Cells) -> tuple[Request, str]:
        sizes = f"{labels[cells].max() + 1:,} values in {len(y):,} rows"
        return replace(request, group=cells.name), f"{cells.title} looks like an identifier that repeats ({sizes})"

    def by_time(name: str) -> tuple[Request, str]:
        return replace(request, time=name), f"close times in {quoted(name)} have like targets, as in a series"

    def is_individual(cells: Cells) -> bool:
        fewest = N_FOLDS if SURELY_INDIVIDUAL.fullmatch(name_key(cells.name)) else FEWEST_GROUPS
        return bool(INDIVIDUAL.fullmatch(name_key(cells.name)) and labels[cells].max() + 1 >= fewest)

    strands = [groups for groups in labels.values() if groups.max() < MANY][:COMPARED]
    found = chain(
        (by_group(cells) for cells in repeating if is_individual(cells)),
        (by_time(name) for name in clocks if _is_series(clocks[name], np.zeros(len(y)), y)),
        (by_group(cells) for cells in repeating if _is_identifier(cells, labels[cells], x, y, clocks)),
        (by_time(name) for name in clocks for strand in strands if _is_series(clocks[name], strand, y)),
    )
    if first := next(found, None):
        return first
    if _is_in_order(
        x.drop(columns=dated + timed + [each.name for each in counters], errors="ignore").to_numpy(), data.y
    ):
        return replace(request, split="order"), "neighbouring rows have like targets, as in a series"
    return None


def _clocks(dated: pd.DataFrame, counters: list[Cells], rows: np.ndarray) -> Clocks:
    """A car's year, or the time to a relapse, is a measurement: no calendar, and not the order of the rows."""
    clocks = {name: dated[name].to_numpy() for name in dated if not BIRTH.search(name_key(name))}
    for cells in counters:
        times = cells.readings.values("point")[cells.codes[rows]]
        is_part = CYCLIC.fullmatch(name_key(cells.name)) and len(counters) + dated.shape[1] > 1
        if not is_part and (_is_calendar(times) or _is_sorted(times)):
            clocks[cells.name] = times
    return clocks


def _groups(cells: Cells, rows: np.ndarray) -> np.ndarray | None:
    """If it holds words or whole numbers that repeat, and none prevails."""
    if (cells.readings.values("comma")[cells.numeric] % 1).any():
        return None
    groups = pd.factorize(cells.identities()[rows])[0]
    sizes = np.bincount(groups)
    named = INDIVIDUAL.fullmatch(name_key(cells.name))
    repeated = 0.11 if named else 0.2
    largest = 0.6 if named or len(sizes) < FEWEST_GROUPS else 0.3
    return groups if sizes[sizes > 1].sum() >= repeated * len(rows) and sizes.max() <= largest * len(rows) else None


def _is_identifier(cells: Cells, groups: np.ndarray, x: pd.DataFrame, y: np.ndarray, clocks: Clocks) -> bool:
    """The rows that share a value have like targets, and its name, their times or their other columns agree."""
    sizes, some = np.bincount(groups), np.argsort(groups, kind="stable")[:SAMPLE]
    likeness = _shares_between(groups[some], pd.DataFrame(y[some])).max(initial=0)
    if len(sizes) < FEWEST_GROUPS or likeness <= 0.2:
        return False
    named = ID_NAME.fullmatch(tidy(cells.name)) and name_key(cells.name) not in ("no", "number", "index")
    is_even = sizes.std() < sizes.mean()
    if not named and cells.share(cells.numeric) >= 0.5:
        # Close measurements have like targets, and close codes do not. Nor do measurements come in runs of one length.
        means = pd.DataFrame(y).groupby(x.get(cells.name, groups)).mean().to_numpy()
        in_runs = np.count_nonzero(np.diff(groups)) + 1 == len(sizes) and sizes.std() < 0.3 * sizes.mean()
        is_code = is_even and likeness > 0.6 and _likeness(means) < 0.3
        if len(sizes) < MANY or not (in_runs or is_code):
            return False
    beside = x.iloc[some, np.unique(np.linspace(0, x.shape[1] - 1, COMPARED).astype(int))]
    shares = _shares_between(groups[some], beside.drop(columns=cells.name, errors="ignore"))
    n_fixed = np.sum(shares > 0.9) if sizes.mean() >= 2 else 0
    is_evident = bool(likeness > 0.9 and n_fixed >= 2 and is_even)
    if is_evident or len(sizes) < MANY:
        return is_evident
    # A panel has one row for each name and time. Where every row has a time of its own, so has any category.
    shared = (times for times in clocks.values() if len(np.unique(times)) <= len(y) / 10)
    once = (pd.MultiIndex.from_arrays([groups, times]).duplicated().mean() <= 0.01 for times in shared)
    if likeness > 0.6 and sizes.mean() >= 3 and any(once):
        return True
    if named:
        return bool(len(sizes) >= 100 or np.median(sizes) <= 10 or (shares > 0.5).any())
    return bool(n_fixed >= max(2, len(shares) / 2))


def _shares_between(groups: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
    """For each column, the share of its variance that lies between the groups, beyond what chance puts there."""
    within = ((frame - frame.groupby(groups).transform("mean")) ** 2).sum()
    freedom = (frame.count() - frame.groupby(groups).count().gt(0).sum()).clip(lower=1)
    return (1 - within / freedom / frame.var()).dropna().to_numpy()


def _is_series(times: np.ndarray, strands: np.ndarray, y: np.ndarray) -> bool:
    """Within each of the `strands`, such as a few shops. A mere trend counts only if the times are a calendar's."""
    ticks, ranks = np.unique(times, return_inverse=True)
    if len(ticks) < MANY or np.isnan(times).mean() > 0.05:
        return False
    y = y - pd.DataFrame(y).groupby(strands).transform("mean").to_numpy()
    y = y if _is_calendar(times) else _without_trend(ranks, y)
    order = np.lexsort((np.random.RandomState(0).random(len(y)), ranks, strands))  # ties do not keep the file's order
    return _likeness(y[order]) > max(0.3, 3.5 / np.sqrt(len(y)))


def _is_calendar(times: np.ndarray) -> bool:
    """Whether most steps are equal, and most times have as many rows."""
    ticks, counts = np.unique(times[np.isfinite(times)], return_counts=True)
    gaps = np.diff(ticks, append=np.inf)
    return bool(min(np.mean(counts == np.median(counts)), np.isclose(gaps, np.median(gaps), rtol=0.15).mean()) > 0.7)


def _is_sorted(values: np.ndarray) -> np.ndarray:
    rises, falls = (np.sum(sign * np.diff(values, axis=0) > 0, axis=0) for sign in (1, -1))
    return np.minimum(rises, falls) < 0.1 * np.maximum(rises, falls)


def _is_in_order(x: np.ndarray, y: np.ndarray) -> bool:
    """A series that has no column of times. A table that is merely sorted, by a number or into blocks, is none."""
    table = np.column_stack([x[:SAMPLE], y[:SAMPLE]])
    changes = np.mean(np.abs(np.diff(table, axis=0)) > 0, axis=0)
    if len(y) < 50 or np.sum(changes[:-1] < 0.2) > 0.75 * x.shape[1] or _is_sorted(y):
        return False
    if y.dtype.kind != "f":  # states that come and go, while some measurement drifts
        drifts = (_likeness(column[:, None]) > 0.8 for column in table.T[changes > 0.5])
        comes_back = int(np.count_nonzero(np.diff(y))) >= 8 * len(np.unique(y))
        return comes_back and persistence(y) >= 0.8 and any(drifts) and not _is_sorted(table).any()
    # A sorted column may be a clock, if the target walks: the square of its moves grows as their length does.
    moves = np.array([np.mean((y[lag:] - y[:-lag]) ** 2) / lag for lag in (1, 2, 4, 16)])
    if changes[-1] < 0.2 or (_is_sorted(table) & ((changes < 0.9) | (moves.max() > 2.2 * moves.min()))).any():
        return False
    return persistence(y) >= 0.8 and _likeness(_without_trend(np.arange(len(y)), _as_numbers(y))) > 0.5


def _without_trend(ranks: np.ndarray, y: np.ndarray) -> np.ndarray:
    powers = np.vander(ranks / ranks.max(), 4)
    return y - powers @ np.linalg.lstsq(powers, y)[0]


def _as_numbers(y: np.ndarray) -> np.ndarray:
    """A column of ranks, or one for each of the commonest classes."""
    return rankdata(y)[:, None] if y.dtype.kind == "f" else 1.0 * (y[:, None] == np.argsort(-np.bincount(y))[:COMPARED])


def _likeness(y: np.ndarray) -> float:
    spread = y.var(axis=0).sum()
    return float(1 - np.mean(np.diff(y, axis=0) ** 2, axis=0).sum() / (2 * spread)) if spread > 1e-12 else 0.0


def persistence(y: np.ndarray) -> float:
    """How much a target is like the one before it: 0 by chance, and 1 at most."""
    return _likeness(_as_numbers(y))


def originals(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each row, the first that it is a copy of, or itself.

    Rows are also equal by chance: where their values are common ones, and then their targets often differ. That
    they also share a rare target is no chance.
    """
    rows, hashes = np.arange(len(y)), pd.util.hash_pandas_object(pd.DataFrame(x), index=False)
    _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    codes = (pd.factorize(column, use_na_sentinel=False)[0] for column in x.T)
    is_rare = sum(np.log(np.bincount(each)[each] / len(y)) for each in codes) < np.log(0.9 / len(firsts))
    found = np.where(is_rare, firsts[kinds], rows)
    if np.sum(y != y[found]) > 0.15 * np.sum(found != rows):
        found = rows
    targets = pd.factorize(y)[0]
    by_chance = np.bincount(kinds)[kinds] * np.bincount(targets)[targets] / len(y)  # rows expected to be like this one
    twins = pd.Series(rows).groupby([kinds, targets]).transform("first")
    return np.where((found == rows) & (by_chance < 0.1), twins, found)
