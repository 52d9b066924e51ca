"""The door to a study's state for whoever has its code: `Optimizer`, the run loop and the tools."""

import json
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayesopt.arguments import whole
from bayesopt.gp import KERNELS
from bayesopt.messages import logger
from bayesopt.search.cost import Budget
from bayesopt.search.domain import Domain, SpaceExhausted
from bayesopt.search.fitting import Fits
from bayesopt.search.observations import IGNORED, PENDING, Observations
from bayesopt.search.strategy import Strategy
from bayesopt.space import Key
from bayesopt.stopping.forecasts import Pruner
from bayesopt.storage.codec import Rows, to_rows
from bayesopt.storage.location import without_password
from bayesopt.storage.protocol import Changes, Record, Replaced, SpaceChanged, Steps
from bayesopt.study.attempt import Attempt
from bayesopt.study.evaluation import Evaluation, plain
from bayesopt.study.ledger import Ledger
from bayesopt.study.options import Arguments
from bayesopt.study.ownership import Ownership
from bayesopt.study.result import Result, StopReason
from bayesopt.trial import Params, State, Trial

MAX_CONSTRAINTS, MAX_TIMES = 100, 10_000
MAX_BACKOFF = 64  # the longest pause after a lost race, in times that a suggestion takes


class Study:
    """Threads may share it. Hold `lock` to make several calls one.

    With `is_restored`, all that is stored counts as given here, so that the same again is a repeat.
    """

    def __init__(self, ledger: Ledger, arguments: Arguments, is_restored: bool = False) -> None:
        header = ledger.header
        seed = header["seed"] if arguments.random_state is None else arguments.random_state
        sources = list(filter(None, [*header["warm_start"], header.get("outside")]))
        self.direction, self.budget, self.is_durable = arguments.direction, arguments.budget, ledger.storage.durable
        self.lock, self._ledger, self.arguments = ledger.lock, ledger, arguments
        self._strategy = Strategy(seed, KERNELS[arguments.kernel], arguments.acquisition, sources=sources)
        taken = frozenset() if arguments.allow_repeats else ledger.tried.keys()
        self._domain = Domain(ledger.space, arguments.where, taken)
        # The trials that stand for a call of `add` here, and the positions in the queue for one of `enqueue`.
        self._added = set(range(len(ledger.records) if is_restored else 0))
        self._enqueued = set(range(len(ledger.queue) if is_restored else 0))
        self._turned_away: set[int] = set()  # positions that need not be looked at again
        self._has_warned_of_steps = False

    # Reading

    def refresh(self) -> None:
        """Takes in what other processes have written. Raises where the storage no longer holds the study."""
        self._ledger.refresh()

    def result(self) -> Result:
        return self._ledger.result()

    def trial(self, number: int) -> Trial:
        return self._ledger.trial(number)

    def record(self, number: int) -> Record:
        return self._ledger.records[number]

    @property
    def n_trials(self) -> int:
        return len(self._ledger.records)

    def n_steps(self, number: int) -> int:
        return len(self._ledger.curves.get(number, ()))

    def finished(self) -> dict[int, State]:
        with self.lock:
            unfinished = self._ledger.pending | self._ledger.withheld
            return {record.number: record.state for record in self._ledger.records if record.number not in unfinished}

    @property
    def n_finished(self) -> int:
        with self.lock:
            return self.n_trials - len(self._ledger.pending | self._ledger.withheld | self._ledger.uncounted)

    @property
    def n_waiting(self) -> int:
        """Of the settings that were enqueued here."""
        return len(self._enqueued & self._ledger.waiting.keys() - self._turned_away)

    @property
    def is_proven(self) -> bool:
        """Whether any trial has succeeded."""
        with self.lock:
            return any(record.objectives for record in self._ledger.records)

    @property
    def spent(self) -> float:
        return self._ledger.spending.total(without=self._ledger.withheld)

    @property
    def stop_reason(self) -> StopReason | None:
        return self._ledger.header["stop_reason"]

    @property
    def tools(self) -> dict[str, Any]:
        """What `Result.tools` shows. The header has it as "metadata", and the user's own as "notes"."""
        return self._ledger.header["metadata"]

    def has_stalled(self, patience: int) -> bool:
        """Whether none of so many finished trials, all in today's space, has bettered the best or the front."""
        ledger, seen = self._ledger, self._observations()
        ended = np.flatnonzero(~np.isin(seen.states, (PENDING, IGNORED)))
        if len(ended) < patience or any(record.space < ledger.space_number for record in ledger.records[-patience:]):
            return False
        before, recent = (seen.losses[rows[seen.feasible[rows]]] for rows in (ended[:-patience], ended[-patience:]))
        return not any(_is_unbeaten(loss, before) for loss in recent)

    def _observations(self) -> Observations:
        with self.lock:
            return self._ledger.history.observations(self._ledger.withheld - self._ledger.uncounted)

    def as_stored(self) -> tuple[dict[str, Any], Rows]:
        """The arguments, without a password or a relative path, and the rows of the study format."""
        given, space = self.arguments.storage, self._ledger.space.dimensions
        storage = given and (without_password(str(given)) if "://" in str(given) else str(self._ledger.storage))
        return vars(self.arguments) | {"space": space, "storage": storage}, to_rows(self._ledger.whole())

    # What the user knows and wishes

    def set_stop_reason(self, reason: StopReason | None) -> None:
        self._ledger.commit(lambda: Changes(header={"stop_reason": reason}))

    def set_tools(self, tools: Mapping[str, Any], only_if_blank: bool = False) -> None:
        """A study is blank until it has a trial, or a tool has written to it."""
        changes = Changes(header={"metadata": json.loads(json.dumps(tools))})
        self._ledger.commit(lambda: None if only_if_blank and (self.tools or self._ledger.records) else changes)

    def enqueue(self, params: Params, times: int = 1) -> int | None:
        """A script may be run again, so its nth entry with a setting means the nth such entry, if that is there.

        Gives the number of the trial that keeps this point out, if one does.
        """
        ledger, key = self._ledger, self.arguments.key_to_enqueue(self._ledger.space, params)
        if (times := whole("times", times, at_least=1)) > MAX_TIMES:
            raise ValueError(f"times may be at most {MAX_TIMES:,}, got {times}")

        def unclaimed() -> list[int]:
            return [position for position in ledger.positions.get(key, ()) if position not in self._enqueued][:times]

        def edit() -> Changes | None:
            there = len(unclaimed())
            if ledger.space.is_whole(key) and not self.arguments.allow_repeats:
                n_waiting = sum(position in ledger.waiting for position in ledger.positions.get(key, ()))
                there = max(there, n_waiting + len(ledger.tried.get(key, ())))
            return ledger.new_entries(key, times - there, times)

        with self.lock:
            ledger.commit(edit)
            self._enqueued.update(claimed := unclaimed())
            return None if claimed else next(iter(ledger.tried.get(key, ())), None)

    def add(self, params: Params, evaluation: Evaluation) -> Trial:
        """A script that is run again adds its known results again, and each then meets the trial that it made."""
        ledger, key, number = self._ledger, self._ledger.space.key_of(params), 0

        def is_spoken_for(record: Record) -> bool:
            return self.arguments.allow_repeats and (record.number in self._added or record.started is not None)

        def edit() -> Changes | None:
            nonlocal number
            self.check(evaluation)
            new = evaluation.written_into(ledger.new_record(key))
            excluded = (each for each in sorted(ledger.uncounted) if ledger.keys[each] == key)  # or it would be back
            known = (ledger.records[each] for each in (*ledger.tried.get(key, ()), *excluded))
            number = next((old for old in known if _agree(old, new) and not is_spoken_for(old)), new).number
            return Changes(records=[new]) if number == new.number else None

        with self.lock:
            trial = ledger.trial(number) if ledger.commit(edit) else self.amend(number, evaluation)
            if not evaluation.complaint:  # or it may be added again, put right
                self._added.add(number)
            return trial

    # The life of a trial

    def ownership(self) -> Ownership:
        """For a run, which takes its trials there."""
        return Ownership(self, self._ledger)

    def hand_out(
        self,
        owner: str | None = None,
        due: Callable[[], Record | StopReason | None] = lambda: None,
        time_left: Budget | None = None,
    ) -> Trial | StopReason:
        """Stores a pending trial: what is `due`, an enqueued setting, or a suggestion. Unowned, it waits for `tell`."""
        ledger, fits, window = self._ledger, None, 1
        with self.lock:
            while True:
                began = time.thread_time()
                ledger.refresh()
                if ledger.is_outdated:
                    raise SpaceChanged(
                        f"another process has changed the space of {ledger.storage}. "
                        "The results so far are stored: start this process again with the new space"
                    )
                if isinstance(record := due(), str):
                    return record
                if record is None:
                    left = Budget(self.budget, max(self.budget - self.spent, 0.0)) if self.budget else None
                    record = self._proposed(fits or ledger.fits, time_left or left)
                    fits = record.fits  # should another process come first, the next attempt need not fit again
                if self._take(replace(record, owner=owner, started=time.time())):
                    # An orphan from an older space may have parameters that today's objective does not take.
                    params = ledger.space.params_of(ledger.keys[record.number] or ())
                    return replace(ledger.trial(record.number), params=params)
                # Rivals that all tried again at once would each make a suggestion for every trial that one gets.
                window = min(2 * window, MAX_BACKOFF)
                time.sleep(random.SystemRandom().uniform(0, window) * (time.thread_time() - began))

    def has_room(self, key: Key | None, n_there: int = 0, times: float = 1) -> bool:
        """Whatever runs has passed this check of today's space, `where` and `allow_repeats`, or is a suggestion."""
        return key is not None and self._domain.allows(key) and (self.arguments.allow_repeats or n_there < times)

    def _proposed(self, fits: Fits, budget: Budget | None) -> Record:
        """An enqueued setting that is turned away stays stored."""
        ledger, suggest = self._ledger, self._strategy.suggest
        for position, key in ledger.waiting.items():
            if position in self._turned_away:
                continue
            if key is None:
                reason = "it lies outside the space"
            elif not ledger.space.is_whole(key):
                try:
                    domain = replace(self._domain, fixed=ledger.space.codes_of(key))
                    key, fits = suggest(domain, self._observations(), fits, budget)
                    return ledger.new_record(key, queued=position, fits=fits)
                except (SpaceExhausted, ValueError) as error:  # raised, it would block the stored queue for good
                    reason = str(error)
            elif self.has_room(key, len(ledger.tried.get(key, ())), ledger.queue[position].times):
                return ledger.new_record(key, queued=position)
            else:
                reason = "" if key in ledger.tried else "where does not allow it"
            self._turned_away.add(position)
            if reason:
                logger.warning("the enqueued setting %s is passed over: %s", ledger.enqueued(position), reason)
        key, fits = suggest(self._domain, self._observations(), fits, budget)
        return ledger.new_record(key, fits=fits)

    def _take(self, record: Record) -> bool:
        """False if another process has moved since the record was made, as it could then be a duplicate."""
        ledger, number = self._ledger, record.number

        def basis() -> object:
            return ledger.records[number : number + 1], len(ledger.queue), ledger.is_outdated

        def edit() -> Changes | None:
            restart = [Steps(number, 0, ())] if record.state == "pending" and number in ledger.curves else ()
            going_on = {"stop_reason": None} if self.stop_reason else {}
            return Changes(header=going_on, records=[record], steps=restart) if basis() == seen else None

        seen = basis()
        return ledger.commit(edit) is not None

    def attempt(self, number: int) -> Attempt:
        """For running a pending trial. A repeat is never pruned."""
        pruner = self.pruner() if self.record(number).repeat_of is None else None
        return replace(self._ledger.attempt(number), pruner=pruner)

    def pruner(self) -> Pruner | None:
        if not self.arguments.prune or not self._ledger.curves:
            return None
        observations = self._observations()
        share, is_sure = observations.precedents.agreement()
        if share >= 0:
            return observations.pruner(self.arguments.warmup_steps)
        if is_sure and not self._has_warned_of_steps:
            self._has_warned_of_steps = True
            logger.warning(
                "no trial is pruned, since better steps have come with worse values: "
                "report steps that improve in the study's direction (%s)",
                self.direction,
            )
        return None

    def extend(self, attempts: Sequence[Attempt], owner: str | None = None) -> None:
        """Stores their steps and notes so far, unless another owner has them. Calls off those that have been ended."""
        ledger, notes = self._ledger, {attempt.number: json.dumps(plain(attempt.notes)) for attempt in attempts}

        def edit() -> Changes | None:
            records, steps = [], []
            for attempt in sorted(attempts, key=lambda attempt: attempt.number):
                record = ledger.records[number := attempt.number]
                if record.state == "pending" and owner in (None, record.owner):
                    piece = Steps.of(number, self.n_steps(number), attempt.curve, attempt.steps)
                    steps += [piece] if piece.curve else []
                    records += [replace(record, metadata=notes[number])] if record.metadata != notes[number] else []
            return Changes(records=records, steps=steps) if records or steps else None

        with self.lock:
            if edit():  # most of the time nothing has changed, and the storage is left in peace
                ledger.commit(edit)
            for attempt in attempts:
                attempt.called_off |= not _is_awaited(ledger.records[attempt.number])

    def check(self, evaluation: Evaluation) -> None:
        """Raises ValueError if the evaluation has another shape than the study."""
        values, constraints = list(evaluation.values), list(evaluation.constraints)
        if evaluation.error or (evaluation.pruned and not values):
            return
        if len(values) != (needed := len(self._ledger.history.signs)):
            named = dict(zip(self.arguments.objective_names, np.atleast_1d(self.direction).tolist(), strict=False))
            raise ValueError(f"direction={named or self.direction!r} needs {needed} value(s), got {values}")
        if len(constraints) > MAX_CONSTRAINTS:
            raise ValueError(f"a trial may have at most {MAX_CONSTRAINTS} constraints, got {len(constraints)}")
        measured = constraints or not evaluation.pruned  # they may come with the last step only
        if measured and (expected := self._ledger.n_constraints) not in (None, len(constraints)):
            raise ValueError(f"earlier trials had {expected} constraints, got {constraints}")

    def finish(self, number: int, evaluation: Evaluation) -> Trial | None:
        """Stores the end of a trial. Gives None, and changes nothing, if it has already ended."""
        ledger = self._ledger

        def edit() -> Changes | None:
            record, last = ledger.records[number], evaluation
            if record.stopped:  # it stays pruned, and an error is most likely the work of its stop
                values = record.objectives if last.error else last.values or record.objectives
                last = replace(last, values=values, pruned=True, error=None, traceback=None, ran_on=False)
            elif record.state != "pending" and (last.error or not _is_awaited(record)):
                return None
            self.check(last)
            stored = tuple(ledger.curves.get(number, ()))
            piece = Steps.of(number, len(stored) if last.curve[: len(stored)] == stored else 0, last.curve, last.steps)
            record = self._promoted(last.written_into(record)) if last.ran_on else last.written_into(record)
            return Changes(records=[record], steps=[piece] if piece.curve else [])

        try:
            return ledger.trial(number) if ledger.commit(edit) else None
        except (OSError, Replaced) as error:
            gave = evaluation.error or evaluation.values
            error.add_note(f"Not stored: trial {number} at {ledger.params[number]} gave {gave}")
            raise

    def amend(self, number: int, evaluation: Evaluation) -> Trial:
        """Adds the notes and the cost to a trial that has ended. A pruned one also takes what was measured since."""

        def edit() -> Changes | None:
            record = self.record(number)
            notes = json.dumps(json.loads(record.metadata) | evaluation.metadata)
            amended = replace(record, metadata=notes, cost=record.cost if evaluation.cost is None else evaluation.cost)
            if record.state == "pruned" and evaluation.values:
                self.check(replace(evaluation, pruned=True))
                amended = replace(amended, constraints=evaluation.constraints or record.constraints)
                if evaluation.value not in self._ledger.curves.get(number, ()):
                    amended = replace(amended, objectives=evaluation.values)
                    # A value of cases may be of the first ones alone, which may be the easy ones.
                    amended = amended if self._ledger.header["per_case"] else self._promoted(amended)
            return None if amended == record else Changes(records=[amended])

        self._ledger.commit(edit)
        return self.trial(number)

    def _promoted(self, pruned: Record) -> Record:
        """A trial that was trained on in spite of its stop, and has then won, is complete."""
        ledger, constraints = self._ledger, pruned.constraints
        is_feasible = ledger.n_constraints in (None, len(constraints)) and all(each <= 0 for each in constraints)
        seen = self._observations()
        has_won = is_feasible and _is_unbeaten(ledger.history.signs * pruned.objectives, seen.losses[seen.feasible])
        return replace(pruned, state="complete") if has_won else pruned


def _is_unbeaten(loss: np.ndarray, rivals: np.ndarray) -> bool:
    return not (rivals <= loss).all(axis=1).any()


def _is_awaited(record: Record) -> bool:
    """An owner that was given up for dead may yet bring a result: it beats a recorded failure."""
    return record.state == "pending" or (record.state == "failed" and record.deaths > 0)


def _agree(old: Record, new: Record) -> bool:
    """Whether they can be one result: the new may say more or less, but nothing else."""
    if (old.state, old.objectives, old.constraints) != (new.state, new.objectives, new.constraints):
        return False
    notes, new_notes = json.loads(old.metadata), json.loads(new.metadata)
    same_notes = json.dumps(notes | new_notes) == json.dumps(notes | new_notes | notes)  # as text, where NaN is NaN
    return same_notes and (old.cost is None or new.cost in (None, old.cost))
