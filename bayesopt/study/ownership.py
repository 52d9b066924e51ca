"""One run's hold on a study: the trials that it owns, and the heartbeat that shows that it lives."""

import math
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from bayesopt.analysis.confirmation import Confirmation
from bayesopt.search.cost import Budget
from bayesopt.storage.owners import ACTIVE, NOBODY, Owner
from bayesopt.storage.protocol import Changes, Record, Steps
from bayesopt.study.attempt import Attempt
from bayesopt.study.ledger import Ledger
from bayesopt.study.result import StopReason
from bayesopt.trial import Trial

if TYPE_CHECKING:
    from bayesopt.study.study import Study

MAX_DEATHS = 3  # a trial that killed this many processes is the likely cause
HEARTBEAT_SECONDS = 10.0
PROGRESS_SECONDS = 1.5
LAST_PATIENCE_SECONDS = 1.0  # for each write, once the user or the scheduler has said stop


class Ownership:
    """Within its `with` block a thread beats and stores the progress of `attempts`. Its end frees what is pending."""

    def __init__(self, study: "Study", ledger: Ledger) -> None:
        self.owner = Owner.here()
        self.attempts: dict[int, Attempt] = {}  # by number, until the run takes them out
        self.confirmation: Confirmation | None = None  # once the search is over; from then on it deals in repeats only
        self._study, self._ledger = study, ledger
        self._ended = threading.Event()

    @property
    def is_asked_to_stop(self) -> bool:
        """Whether this run was asked from outside to start no more trials."""
        return self.owner.id in self._ledger.header["stopped_runs"]

    def hand_out(self, n_trials: float = math.inf, time_left: Budget | None = None) -> Trial | StopReason:
        """No trial, but the reason, when the finished and the running ones use up a limit.

        A trial whose owner has ended comes first, and comes back failed if it has died too often.
        """
        study, ledger = self._study, self._ledger

        def due() -> Record | StopReason | None:
            running, orphans = self._under_way()
            n_finished, n_running = study.n_finished, len(running) + len(ledger.withheld - ledger.pending)
            if self.is_asked_to_stop and n_finished < n_trials:
                return "stopped"
            if n_finished + n_running >= n_trials:
                return "n_trials"
            if study.budget and study.spent * (1 + n_running / max(n_finished, 1)) >= study.budget:
                return "budget"  # with each running trial at the mean cost
            if orphans:
                return _adopted(ledger.records[min(orphans)], died=orphans[min(orphans)])
            if repeats := self._repeats_due():
                return ledger.new_record(ledger.keys[repeats[0]] or (), repeat_of=repeats[0])
            return "exhausted" if self.confirmation else None

        return study.hand_out(self.owner.id, due, time_left)

    def _deals_in(self, record: Record) -> bool:
        return (record.repeat_of is not None) == bool(self.confirmation)

    def _under_way(self) -> tuple[dict[int, str], dict[int, bool]]:
        """The trials that run, each with its owner; and the orphans that may run, each with whether its owner died."""
        ledger, ours = self._ledger, {self.owner.id: True}
        owners = {
            number: owner
            for number, owner in ledger.owners().items()
            if ledger.keys[number] is not None and self._deals_in(ledger.records[number])
        }
        lives = ledger.storage.lives() | ours if owners.values() - ours.keys() else ours
        running = {number: owner for number, owner in owners.items() if lives.get(owner)}
        orphans = (number for number in owners if number not in running and self._may_run_again(number))
        return running, {number: owners[number] in lives for number in orphans}

    def _times(self, record: Record) -> float:
        """How many trials its point may have."""
        if self._study.arguments.allow_repeats or record.repeat_of is not None:
            return math.inf
        return 1 if record.queued is None else self._ledger.queue[record.queued].times

    def _may_run_again(self, number: int) -> bool:
        """Unless other trials at its point have a value, or are before it in line."""
        ledger, key, record = self._ledger, self._ledger.keys[number], self._ledger.records[number]
        twins = (ledger.records[twin] for twin in ledger.tried.get(key or (), ()))
        n_there = sum(twin.number < number if twin.state == "pending" else twin.state != "failed" for twin in twins)
        return record.excluded is None and self._study.has_room(key, n_there, self._times(record))

    def reopen_failed(self, n_trials: float, also_dead: bool) -> None:
        """Leaves the failed ones among the first `n_trials` for a run to take up again."""
        ledger = self._ledger

        def edit() -> Changes | None:
            finished = (each for each in ledger.records if each.state != "pending" and each.excluded is None)
            again: dict[object, Record] = {}
            for count, old in enumerate(filter(self._deals_in, finished)):
                is_due = count < n_trials and old.state == "failed" and (also_dead or old.deaths < MAX_DEATHS)
                if is_due and self._may_run_again(old.number):
                    blank = Record(old.number, old.space, old.params, owner=NOBODY, repeat_of=old.repeat_of)
                    blank = replace(blank, queued=old.queued, fits=old.fits)
                    again.setdefault(old.number if self._times(old) > 1 else ledger.keys[old.number], blank)
            return Changes(records=list(again.values())) if again else None

        ledger.commit(edit)

    def _repeats_due(self) -> list[int]:
        """For each run to confirm the best that has not been started, the number of the trial that it repeats."""
        if not self.confirmation:
            return []
        ledger, due = self._ledger, []
        allowed = (ledger.trial(number) for number, key in enumerate(ledger.keys) if self._study.has_room(key))
        started = Counter(record.repeat_of for record in ledger.records if record.excluded is None)
        for trial in self.confirmation.repeats(allowed, self._study.direction):
            started[trial.number] -= 1
            due += [trial.number] if started[trial.number] < 0 else []
        return due

    @property
    def n_repeats_due(self) -> int:
        with self._ledger.lock:
            return len(self._repeats_due())

    def start(self, number: int, withheld: bool) -> Attempt:
        """A trial that is withheld looks pending, whatever becomes of it, until it is revealed."""
        if withheld:
            self._ledger.withheld.add(number)
        self.attempts[number] = self._study.attempt(number)
        return self.attempts[number]

    def restart(self, number: int) -> None:
        """Forgets its steps and notes. It keeps its pruner, so that it ends as it would have at once."""
        ledger, old = self._ledger, self.attempts[number]

        def edit() -> Changes | None:
            record = ledger.records[number]
            steps = [Steps(number, 0, ())] if number in ledger.curves else []
            old.called_off |= record.state != "pending" or record.owner != self.owner.id
            return None if old.called_off else Changes(records=[replace(record, metadata="{}")], steps=steps)

        with ledger.lock:
            if ledger.commit(edit):
                self.start(number, withheld=False).pruner = old.pruner

    def reveal(self, number: int) -> None:
        self._ledger.withheld.discard(number)

    def awaits_others(self) -> bool:
        """Whether other runs, living or not, have left trials pending that may yet end."""
        if self.is_asked_to_stop:
            return False
        with self._ledger.lock:
            running, orphans = self._under_way()
        return bool(orphans) or any(other != self.owner.id for other in running.values())

    def store_progress(self) -> None:
        with self._ledger.lock:  # or the steps of a trial that is restarted meanwhile would come back
            self._study.extend(list(self.attempts.values()), self.owner.id)

    def hurry(self) -> None:
        """No write waits long from now on, not even one that is waiting already."""
        self._ledger.storage.patience = LAST_PATIENCE_SECONDS

    def call_off(self) -> None:
        """A trial in a thread of the user's executor cannot be stopped in any other way."""
        self._ledger.withheld.clear()
        for attempt in self.attempts.values():
            attempt.called_off = True

    def __enter__(self) -> Self:
        ACTIVE.add(self.owner.id)
        self._ledger.storage.beat(self.owner)
        self._thread = threading.Thread(target=self._beat, name="bayesopt-heartbeat", daemon=True)
        if self._study.is_durable:
            self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        ACTIVE.discard(self.owner.id)
        if self._thread.is_alive():
            self._thread.join()  # or a late beat would bring the owner back
        self._leave()

    def _beat(self) -> None:
        last = time.monotonic()
        while not self._ended.wait(min(PROGRESS_SECONDS, HEARTBEAT_SECONDS)):
            with suppress(OSError, ValueError):  # the next trial to be stored reports a lasting fault
                self._study.refresh()  # brings any request to stop, and raises where another study is there by now
                if time.monotonic() - last >= HEARTBEAT_SECONDS:
                    self._ledger.storage.beat(self.owner)
                    last = time.monotonic()
                self.store_progress()
                self._ledger.storage.rest()

    def _leave(self, tries: int = 1000) -> None:
        try:
            with suppress(ValueError):  # the study is gone
                self._ledger.storage.leave(self.owner)
        except OSError:  # this process may live on, and so hold its trials, long after a full disk is cleared
            if tries:
                later = threading.Timer(HEARTBEAT_SECONDS, self._leave, [tries - 1])
                later.daemon = True
                later.start()


def _adopted(record: Record, died: bool) -> Record:
    record = replace(record, deaths=record.deaths + died)
    if record.deaths < MAX_DEATHS:
        return replace(record, metadata="{}")
    return replace(record, state="failed", error=f"the process that ran this trial died {record.deaths} times")
