"""What every back end offers, the records that pass through it, and its wait for a store that is out of reach."""

import random
import secrets
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bayesopt.messages import logger
from bayesopt.search.fitting import Fits
from bayesopt.space import Codes
from bayesopt.storage.owners import Owner
from bayesopt.trial import State

FORMAT_VERSION = 3
RELEASES = {1: "1.0.0", 2: "1.1.0"}  # that wrote the earlier formats
OVERVIEW = "overview"  # the entry of the header that `glance` gives
QUIET_SECONDS = 1.5  # of waiting, after which the user is told
FIRST_PAUSE, LONGEST_PAUSE = 0.02, 2.0  # seconds between attempts


class Revision(NamedTuple):
    """One commit. The random token tells it from the commit of that number in another study, or after a backup."""

    number: int
    token: int

    def next(self) -> "Revision":
        return Revision(self.number + 1, secrets.randbits(62))


START = Revision(0, 0)


@dataclass(frozen=True, slots=True)
class Record:
    """A trial as it is stored, but for its curve. The fields are described in docs/formats.md."""

    number: int
    space: int
    params: Codes
    state: State = "pending"
    objectives: tuple[float, ...] = ()
    constraints: tuple[float, ...] = ()
    error: str | None = None
    traceback: str | None = None
    started: float | None = None
    duration: float | None = None
    cost: float | None = None
    metadata: str = "{}"  # as JSON, so that each reader gets a copy of its own
    owner: str | None = None
    deaths: int = 0
    queued: int | None = None
    fits: Fits | None = None
    repeat_of: int | None = None
    excluded: str | None = None
    stopped: bool = False


class Steps(NamedTuple):
    """A piece of a trial's curve. It replaces whatever the curve held from `start` on."""

    number: int
    start: int
    curve: tuple[Any, ...]  # of floats, or of tuples of them
    steps: tuple[float, ...] = ()  # the work done at each value; empty where that is its place, counted from 1

    @classmethod
    def of(cls, number: int, start: int, curve: Sequence[Any], steps: Sequence[float] = ()) -> "Steps":
        """The end of a whole curve and its steps, which another thread may be adding to."""
        curve = tuple(curve[start:])
        steps = tuple(steps[start : start + len(curve)])
        is_counted = all(step == place for place, step in enumerate(steps, start + 1))
        return cls(number, start, curve, () if is_counted else steps)


class Enqueued(NamedTuple):
    """A setting to try, which may leave parameters out."""

    position: int
    space: int
    params: Codes
    times: int = 1


@dataclass(frozen=True, slots=True)
class Changes:
    """What was written up to `revision`. Records and the queue are in order of number, and steps as written."""

    revision: Revision = START
    header: Mapping[str, Any] = field(default_factory=dict)  # of the table `study`: its space, direction and so on
    records: Sequence[Record] = ()
    steps: Sequence[Steps] = ()
    queue: Sequence[Enqueued] = ()


Edit = Callable[[Changes], Changes | None]


class NoStudy(FileNotFoundError, ValueError):
    """The storage holds no such study."""


class Foreign(ValueError):
    """The file is not a study of ours."""


class Replaced(ValueError):
    """The storage no longer holds the study that was read from it."""


class SpaceChanged(ValueError):
    """This process holds a space that the study has left behind."""


def storable(text: str | None) -> str | None:
    """No database takes a lone surrogate, and PostgreSQL takes no NUL."""
    return text and text.encode(errors="backslashreplace").decode().replace("\0", r"\x00")


class Storage:
    """One study's place, which `str` names for messages. It can be pickled, and threads may share it.

    A store that is out of reach raises OSError, and one that holds something else ValueError.
    """

    durable = True  # it outlives this process, and others may share it
    name: str | None = None  # the `study_name`
    path: Path | None = None  # of a file
    patience = 600.0  # seconds to wait for a lock or a server, as a trial is worth it; it may shrink during a wait

    @abstractmethod
    def create(self, first: Changes) -> bool:
        """Starts the study with all of this as its first commit, or with nothing. False if it exists."""

    @abstractmethod
    def read(self, since: Revision) -> Changes:
        """What was written after `since`, as of one moment. It never changes the store."""

    @abstractmethod
    def update(self, since: Revision, edit: Edit) -> None:
        """Shows `edit` what was written after `since`, and stores what it gives, all or nothing.

        No other write comes between the two. A failed attempt is made again, so `edit` may be called more than once.
        """

    def glance(self) -> Changes:
        """As little as a list needs: the header's `OVERVIEW` alone, if the latest commit wrote one.

        Otherwise the header, and the records with at least their states, values and times. It raises as `read` does.
        """
        return self.read(START)

    def delete(self) -> None:
        """Removes the study and its owners."""

    def rest(self) -> None:
        """Lets go of whatever it holds open between calls."""

    def beat(self, owner: Owner) -> None:
        """Notes that the owner lives, by the store's own clock."""

    def leave(self, owner: Owner) -> None:
        """Forgets the owner, which frees its pending trials."""

    def owners(self) -> dict[Owner, float]:
        """Those that have not left, each with the seconds since its last beat."""
        return {}

    def lives(self) -> dict[str, bool]:
        """Whether each owner lives, by its id. One that ended in good order is absent."""
        return {each.id: each.lives(silence) for each, silence in self.owners().items() if not each.has_ended_here()}

    def _refuse_newer(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{self} has format version {version}, from a newer bayesopt; this one reads {FORMAT_VERSION}"
            )

    def _refuse_migration(self, version: int) -> None:
        """While a run of the release that wrote this version lives."""
        for owner, silence in self.owners().items():
            if owner.lives(silence):
                raise OSError(
                    f"bayesopt {RELEASES[version]} is still running {self} (process {owner.pid} on {owner.host}), "
                    "and could not store its trials in a newer format: let it end first"
                )


class Wait:
    """One wait for a store. `patience` is asked again and again, since Ctrl-C in another thread shortens it."""

    def __init__(self, store: object, patience: Callable[[], float]) -> None:
        self._store, self._patience = store, patience
        self._began, self._pause = time.monotonic(), FIRST_PAUSE
        self.is_long = False

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def goes_on(self, which: str) -> bool:
        """Whether there is patience left. The user is told once of a long wait, for a store `which` does so and so."""
        if self.seconds >= self._patience():
            return False
        if self.seconds > QUIET_SECONDS and not self.is_long:
            self.is_long = True
            logger.warning("waiting up to %.0f seconds for %s, which %s", self._patience(), self._store, which)
        return True

    def pause(self) -> None:
        """At random, so that the workers do not all come back at once, and without the user's global generator."""
        time.sleep(self._pause * random.SystemRandom().uniform(0.5, 1))
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
