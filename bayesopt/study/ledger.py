"""The records of one study, kept in step with its storage."""

import json
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any

import numpy as np

from bayesopt.analysis.best import included, signs
from bayesopt.analysis.terms import Terms
from bayesopt.search.fitting import Fits
from bayesopt.search.observations import History
from bayesopt.search.source import Summary, summarize
from bayesopt.space import Codes, Key, Space, change
from bayesopt.space.description import rebuild
from bayesopt.storage.codec import decoding
from bayesopt.storage.protocol import OVERVIEW, START, Changes, Enqueued, Record, Steps, Storage
from bayesopt.study.attempt import Attempt
from bayesopt.study.overview import overview_after
from bayesopt.study.result import Result
from bayesopt.trial import Params, Trial, default_steps

HEADER_DEFAULTS: Any = {"objective_names": [], "per_case": False, "notes": {}, "stopped_runs": [], "warm_start": []}
_SHOWN = ("direction", "stop_reason", "metadata", "notes", "objective_names", "per_case")


class Ledger:
    """It changes only after its storage has, so an error in writing leaves both as they were.

    `stored` is the whole study. `space` is its latest space with the user's own objects, where they are at hand.
    """

    def __init__(self, storage: Storage, stored: Changes, space: Space | None = None) -> None:
        self.storage, self.lock = storage, threading.RLock()
        self.header: dict[str, Any] = dict(HEADER_DEFAULTS)
        self.records: list[Record] = []
        self.params: list[Params] = []
        self.keys: list[Key | None] = []  # None for a trial that lies outside `space`
        self.tried: dict[Key, list[int]] = {}  # the numbers of the trials at each point, but for the uncounted
        self.curves: dict[int, Sequence[Any]] = {}  # a list while it grows
        self.steps: dict[int, Sequence[float]] = {}  # of the curves whose steps are not 1, 2, 3
        self.pending: set[int] = set()
        self.uncounted: set[int] = set()  # among `n_trials`, and by the search: the excluded, and repeats
        self.withheld: set[int] = set()  # they look pending to the search and in a result, whatever became of them
        self.queue: list[Enqueued] = []
        self.positions: dict[Key | None, list[int]] = {}  # in the queue, of each setting, whole or partial
        self.waiting: dict[int, Key | None] = {}  # by position, until a trial names it; None outside `space`
        self.spending = Spending()
        self.n_constraints: int | None = None  # until a trial has shown it
        self.revision = START
        self._last_fitted = -1
        with decoding(storage):
            self._spaces = _spaces(stored.header)
            self.space_number = len(self._spaces) - 1
            self.space = space or self._spaces[-1]
            self.history = History(self.space, signs(stored.header["direction"]))
        self._apply(stored)

    @property
    def fits(self) -> Fits:
        """Those that the latest suggestion in this space ended with."""
        return (self._last_fitted >= 0 and self.records[self._last_fitted].fits) or {}

    @property
    def is_outdated(self) -> bool:
        """Whether another process has since given the study a new space."""
        return len(self._spaces) > self.space_number + 1

    def owners(self) -> dict[int, str]:
        """Of the pending trials that a run has taken."""
        return {number: owner for number in self.pending if (owner := self.records[number].owner) is not None}

    def idle(self) -> set[int]:
        """The pending trials whose run has ended."""
        lives = self.storage.lives() if (owners := self.owners()) else {}
        return {number for number, owner in owners.items() if not lives.get(owner)}

    def outside(self, records: Sequence[Record]) -> Summary | None:
        """Of those of `records` that ran before the last change of space, if that left a value outside."""
        earlier = [*takewhile(lambda record: record.space < self.space_number, records)]
        if any(record.objectives and self.keys[record.number] is None for record in earlier):
            *spaces, last = self.header["earlier_spaces"]
            whole = self.whole()
            header = {**whole.header, "earlier_spaces": spaces, "space": last}
            before = Ledger(self.storage, Changes(START, header, earlier, whole.steps))
            with suppress(ValueError):  # they have no parameter in common
                return summarize(included(before.result().trials), self.header["direction"], self.space)
        return None

    def whole(self) -> Changes:
        """The study as one commit."""
        with self.lock:
            steps = [Steps.of(number, 0, curve, self.steps.get(number, ())) for number, curve in self.curves.items()]
            return Changes(self.revision, dict(self.header), [*self.records], steps, [*self.queue])

    def refresh(self) -> None:
        """Takes in what other processes have written."""
        with self.lock:
            self._apply(self.storage.read(self.revision))

    def commit(self, edit: Callable[[], Changes | None]) -> Changes | None:
        """Stores what `edit` gives. It sees the ledger up to date, while nobody else can write: never fit there."""
        written = None

        def after(incoming: Changes) -> Changes | None:
            nonlocal written
            # Until the commit, a migrated file may yet be rolled back to one without this revision.
            self._apply(incoming if self.revision != START else replace(incoming, revision=START))
            written = (changes := edit()) and replace(changes, revision=incoming.revision.next())
            if written and self.storage.durable:
                overview = overview_after({**self.header, **written.header}, self.records, written.records)
                written = replace(written, header={**written.header, OVERVIEW: overview})
            return written

        with self.lock:
            self.storage.update(self.revision, after)
            if written:
                self._apply(written)
        return written

    def _apply(self, changes: Changes) -> None:
        """Applying them twice does no harm, and the revision moves last: Ctrl-C may come at any point."""
        with decoding(self.storage):
            self.header.update(changes.header)
            if 1 + len(self.header.get("earlier_spaces", ())) > len(self._spaces):
                self._spaces += _spaces(self.header)[len(self._spaces) :]
            for number, start, values, steps in changes.steps:
                if steps or number in self.steps:
                    given = steps or map(float, range(start + 1, start + len(values) + 1))
                    self.steps[number] = _spliced(self.steps.get(number) or default_steps(start), start, given)
                self.curves[number] = _spliced(self.curves.get(number, ()), start, values)
            for entry in changes.queue:
                if entry.position == len(self.queue):
                    self.waiting[entry.position] = key = self._key_today(entry)
                    self.positions.setdefault(key, []).append(entry.position)
                    self.queue.append(entry)
            for record in changes.records:
                self._put(record)
        self.revision = changes.revision

    def _put(self, record: Record) -> None:
        number, row = record.number, slice(record.number, record.number + 1)
        if number > len(self.records):
            raise LookupError(f"trial {len(self.records)} is missing")
        params, key = self._locate(record)
        is_included = record.excluded is None and record.repeat_of is None
        if key is not None:
            twins = {*self.tried.get(key, ()), number}
            self.tried[key] = sorted(twins if is_included else twins - {number})
            if not self.tried[key]:
                del self.tried[key]
        (self.uncounted.discard if is_included else self.uncounted.add)(number)
        self.records[row], self.params[row], self.keys[row] = [record], [params], [key]
        if record.state == "pending":
            self.pending.add(number)
            # Without its curve, which depends on when it was sent.
            trial = Trial(number, params, repeat_of=record.repeat_of)
        else:
            self.pending.discard(number)
            for growing in self.curves, self.steps:
                if number in growing:
                    growing[number] = tuple(growing[number])
            trial = self._as_given(number)
        self.history.put(trial, key if is_included else None)
        self.spending.put(record, _work(trial))
        if record.state == "complete" or record.constraints:
            self.n_constraints = len(record.constraints)
        if record.fits is not None and record.space == self.space_number:
            self._last_fitted = max(self._last_fitted, number)
        if record.queued is not None:
            self.waiting.pop(record.queued, None)

    def _locate(self, record: Record) -> tuple[Params, Key | None]:
        params = self._decode(record.params, record.space)
        if record.space == self.space_number:
            return params, tuple(map(record.params.get, self.space.names))
        for old, new in pairwise(self._spaces[record.space : self.space_number + 1]):
            params = change.carry(params, old, new)
        # The stored spaces gave the defaults, which must not move, and today's gives the user's own objects.
        params = change.carry(params, self.space, self.space)
        key = change.place(self.space, params)
        # Where it counts as run at a default, it shows that default.
        return (params if key is None else params | self.space.params_of(key) | params), key

    def _key_today(self, entry: Enqueued) -> Key | None:
        if entry.params is None:  # in an old pickle
            return None
        if entry.space == self.space_number:
            return tuple(map(entry.params.get, self.space.names))
        params = self._decode(entry.params, entry.space)
        try:
            return self.space.key_of({name: params[name] for name in self.space.names if name in params}, partial=True)
        except ValueError:
            return None

    def enqueued(self, position: int) -> Params:
        return self._decode(self.queue[position].params or {}, self.queue[position].space)

    def _decode(self, codes: Codes, space_number: int) -> Params:
        space = self.space if space_number == self.space_number else self._spaces[space_number]
        return space.params_of(tuple(map(codes.get, space.names)))

    def new_record(self, key: Key, **fields: Any) -> Record:
        return Record(len(self.records), self.space_number, self.space.codes_of(key), **fields)

    def new_entries(self, key: Key, count: int = 1, times: int = 1) -> Changes | None:
        """For the queue."""
        first, codes = len(self.queue), self.space.codes_of(key)
        entries = [Enqueued(first + each, self.space_number, codes, times) for each in range(count)]
        return Changes(queue=entries) if entries else None

    def attempt(self, number: int) -> Attempt:
        """Of a pending trial, from the steps and the notes that it has."""
        trial, signs = self._as_given(number), tuple(self.history.signs.tolist())
        return Attempt(number, signs, None, [*trial.curve], trial.metadata, [*trial.steps], self.header["per_case"])

    def trial(self, number: int) -> Trial:
        """A copy, which shares no dict with the study. All trials have their cost in one unit."""
        trial = self._as_given(number)
        lacks_cost = self.records[number].cost is None and trial.duration is not None and self.spending.has_costs
        if lacks_cost and not Terms.of(self.header["metadata"]).costs_are_seconds:
            return replace(trial, cost=self.spending.for_work(_work(trial)))
        return trial

    def _as_given(self, number: int) -> Trial:
        record = self.records[number]
        return Trial(
            number,
            dict(self.params[number]),
            record.state,
            record.objectives[0] if len(record.objectives) == 1 else record.objectives or None,
            record.constraints,
            tuple(self.curves.get(number, ())),
            record.error,
            record.duration,
            {} if record.metadata == "{}" else json.loads(record.metadata),
            record.cost,
            record.traceback,
            record.started,
            tuple(self.steps.get(number, ())),
            record.repeat_of,
            record.excluded,
            self.header["per_case"] and number in self.curves,
        )

    def result(self) -> Result:
        with self.lock:
            trials = [self.trial(number) for number in range(len(self.records))]
            header = json.loads(json.dumps({key: self.header[key] for key in _SHOWN}))
            whole = self.whole()
            for number in self.withheld:
                trial = trials[number]
                trials[number] = Trial(number, trial.params, started=trial.started, repeat_of=trial.repeat_of)
        return Result(
            tuple(trials),
            dict(self.space.dimensions),
            header["direction"],
            header["stop_reason"],
            header["metadata"] | header["notes"],
            tuple(header["objective_names"]),
            header["per_case"],
            header["metadata"],
            whole,
        )


def _work(trial: Trial) -> float:
    return trial.steps[-1] if trial.steps else 0.0


class Spending:
    """Seconds, until a trial is given a cost. From then on seconds are in the wrong unit, and would differ from run to
    run: a trial without a cost, such as a pruned one, is charged for its work at the rate of the others.
    """

    def __init__(self) -> None:
        self._entries: dict[int, np.ndarray] = {}
        self._sums = np.zeros(6)

    def put(self, record: Record, work: float) -> None:
        given, cost = record.cost is not None, record.cost or 0.0
        entry = np.array([record.duration or 0.0, given, cost, cost * (work > 0), work * given, work])
        self._sums, self._entries[record.number] = self._sums + (entry - self._entries.get(record.number, 0)), entry

    @property
    def has_costs(self) -> bool:
        return bool(self._sums[1])

    def for_work(self, work: float, sums: np.ndarray | None = None) -> float:
        given_for_work, work_given = (self._sums if sums is None else sums)[3:5].tolist()
        return work * given_for_work / work_given if work_given > 0 else 0.0

    def total(self, without: Collection[int] = ()) -> float:
        sums = self._sums - sum(self._entries.get(number, 0) for number in without)
        seconds, n_given, given, _, work_given, work = sums.tolist()
        return given + self.for_work(work - work_given, sums) if n_given else seconds


def _spliced(values: Sequence[Any], start: int, piece: Iterable[Any]) -> list[Any]:
    growing = values if isinstance(values, list) else list(values)
    growing[start:] = piece
    return growing


def _spaces(header: Mapping[str, Any]) -> list[Space]:
    return [rebuild(description) for description in (*header.get("earlier_spaces", ()), header["space"])]
