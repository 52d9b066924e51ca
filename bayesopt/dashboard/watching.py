"""The studies that pages have open, and what has changed in them since a page last asked."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cachetools import LRUCache
from werkzeug.exceptions import NotFound

from bayesopt.dashboard import tables
from bayesopt.report.holdout import Holdout
from bayesopt.report.page import value_names
from bayesopt.storage.location import Location
from bayesopt.study.result import Result, findings_of, has_ended
from bayesopt.study.stored import StoredStudy, list_studies
from bayesopt.trial import Trial

PATIENCE = 2.0  # seconds to wait for a store, before the page says that it is gone
BUSY_SHARE = 0.02  # of the time that may go into models, since the trials may share this machine
FIRST_READING, REREADING = 0.5, 0.05  # seconds, after which the list is sent as far as it is known
MAX_WATCHED = 30  # studies held in memory, each perhaps with a connection to the database


def stamp() -> int:
    """A version, which also rises from one server to the next. In microseconds it fits JavaScript's numbers."""
    return time.time_ns() // 1000


class Analysis:
    """The findings at one moment. The answers and the model's charts share them."""

    def __init__(self, result: Result, holdout: Holdout | None) -> None:
        self.result, self.holdout, self.findings, self.version = result, holdout, findings_of(result), stamp()
        self._fitting, self._due = threading.Lock(), time.monotonic()

    @contextmanager
    def working(self) -> Iterator[None]:
        start = time.thread_time()
        try:
            with self._fitting:  # or each chart would fit the model for itself
                for surface in self.findings.surfaces.values():
                    _ = surface.posterior
            yield
        finally:
            self._due += (time.thread_time() - start) / BUSY_SHARE

    def is_outdated_by(self, result: Result, holdout: Holdout | None) -> bool:
        """More trials wait until the last analysis has been paid for. What the user has done does not wait."""
        is_due = time.monotonic() >= self._due and _ended(result) != _ended(self.result)
        return is_due or _frame(result, holdout) != _frame(self.result, self.holdout)


def _frame(result: Result, holdout: Holdout | None) -> tuple[object, ...]:
    excluded = [trial.number for trial in result.trials if trial.excluded]
    return result.space, has_ended(result), bool(result.pareto_front), excluded, holdout and holdout.reason


def _ended(result: Result) -> list[Trial]:
    return [trial for trial in result.trials if trial.state != "pending"]


class Watched:
    """`stored` is the study as it was last read, and `result` the same in the words of the tool that made it."""

    def __init__(self, study: StoredStudy, addresser: tables.Addresser) -> None:
        self.study, self.addresser, self.lock = study, addresser, threading.RLock()
        self.stored, self.version = Result((), {}, "minimize"), 0
        self._stamps: dict[int, int] = {}  # the version in which each trial last changed
        self._analysis: Analysis | None = None
        self.refresh()

    def refresh(self) -> None:
        with self.lock:
            stored, address = self.study.result(), self.addresser(self.study)
            about = address.about()
            self.holdout = about.get("holdout")  # which tune writes after its last trial
            if stored is self.stored:
                return
            self.result, self.version = address.shown(stored), max(stamp(), self.version + 1)
            self.names = value_names(self.result, about.get("metric"))
            pairs = zip(stored.trials, self.stored.trials if stored.space == self.stored.space else (), strict=False)
            kept = {new.number: self._stamps[new.number] for new, old in pairs if new is old}
            self._stamps, self.stored = dict.fromkeys(range(len(stored.trials)), self.version) | kept, stored

    def changed_since(self, version: int) -> list[Trial]:
        """All, if the version is none that this server has given."""
        return [trial for trial in self.result.trials if not self._stamps[trial.number] <= version <= self.version]

    def analysis(self, renew: bool = False) -> Analysis:
        with self.lock:
            if self._analysis is None or (renew and self._analysis.is_outdated_by(self.result, self.holdout)):
                self._analysis = Analysis(self.result, self.holdout)
            return self._analysis


class Studies:
    """Those of a file, a folder or a database. A page names one by its entry in this list, and never by a path."""

    def __init__(self, where: Location, addresser: tables.Addresser) -> None:
        self.where, self.addresser = where, addresser
        self._watched: LRUCache[str, Watched] = LRUCache(MAX_WATCHED)
        self._rows: dict[str, tuple[int, tables.Json]] = {}  # each with its version, the longest unread first
        self._watching, self._listing = threading.Lock(), threading.Lock()
        self.find()

    def find(self) -> dict[str, StoredStudy]:
        found = {study.name: study for study in list_studies(self.where)}
        for study in found.values():
            study.patience = PATIENCE
        self.names = list(found)
        return found

    def __getitem__(self, name: str) -> Watched:
        with self._watching:
            if watched := self._watched.get(name):
                return watched
        if not (study := self.find().get(name)):
            raise NotFound(f"There is no study {name!r} here.")
        watched = Watched(study, self.addresser)  # outside the lock, as a large study takes a while
        with self._watching:
            return self._watched.setdefault(name, watched)

    def rows_since(self, version: int) -> tables.Json:
        """Reads for a while, and goes on from there at the next call."""
        with self._listing:
            found, start = self.find(), time.monotonic()
            self._rows = {name: entry for name, entry in self._rows.items() if name in found}
            for name in [*(name for name in found if name not in self._rows), *self._rows]:
                if time.monotonic() - start > (REREADING if name in self._rows else FIRST_READING):
                    break
                entry, row = self._rows.pop(name, (0, {})), tables.overview(found[name], self.addresser)
                self._rows[name] = entry if row == entry[1] else (stamp(), row)
            rows = {name: row for name, (changed, row) in self._rows.items() if changed > version}
            return {"version": stamp(), "names": list(found), "rows": rows}
