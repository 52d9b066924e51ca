"""The study file: one SQLite database, described in docs/formats.md."""

import json
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, TypeVar
from urllib.parse import quote

from bayesopt.retired import study_file
from bayesopt.storage import codec
from bayesopt.storage.mounts import refuse_second_host
from bayesopt.storage.owners import Owner
from bayesopt.storage.protocol import (
    FORMAT_VERSION,
    OVERVIEW,
    START,
    Changes,
    Edit,
    Foreign,
    NoStudy,
    Revision,
    Storage,
    Wait,
)

APPLICATION_ID = int.from_bytes(b"BOpt")
SUFFIXES = (".db", ".sqlite", ".sqlite3")
PAGE_BYTES = 512  # every SQLite file is a multiple of this long
BUSY_SECONDS = 0.25  # SQLite's own wait is deaf to Ctrl-C, so it is short and repeated

SCHEMA = (
    "CREATE TABLE revisions (revision INTEGER PRIMARY KEY, token INTEGER NOT NULL)",
    "CREATE TABLE study (key TEXT PRIMARY KEY, revision INTEGER NOT NULL, value TEXT NOT NULL)",
    """CREATE TABLE trials (
        number INTEGER PRIMARY KEY, revision INTEGER NOT NULL, space INTEGER NOT NULL, params TEXT NOT NULL,
        state TEXT NOT NULL, objectives TEXT NOT NULL, constraints TEXT NOT NULL, error TEXT, traceback TEXT,
        started REAL, duration REAL, cost REAL, metadata TEXT NOT NULL, owner TEXT, deaths INTEGER NOT NULL,
        queued INTEGER, fits TEXT NOT NULL, repeat_of INTEGER, excluded TEXT, stopped INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX trials_by_revision ON trials (revision)",
    """CREATE TABLE steps (
        revision INTEGER NOT NULL, number INTEGER NOT NULL, start INTEGER NOT NULL, curve TEXT NOT NULL,
        steps TEXT NOT NULL DEFAULT '[]', PRIMARY KEY (revision, number)) WITHOUT ROWID""",
    """CREATE TABLE queue (
        position INTEGER PRIMARY KEY, revision INTEGER NOT NULL, space INTEGER NOT NULL, params TEXT NOT NULL,
        times INTEGER NOT NULL DEFAULT 1)""",
    "CREATE INDEX queue_by_revision ON queue (revision)",
    """CREATE TABLE IF NOT EXISTS owners (
        id TEXT PRIMARY KEY, host TEXT NOT NULL, pid INTEGER NOT NULL, started REAL NOT NULL,
        heartbeat REAL NOT NULL)""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
LATEST = "SELECT value FROM study WHERE key = ? AND revision = (SELECT max(revision) FROM revisions)"

T = TypeVar("T")


class SQLite(Storage):
    """Every transaction opens its own connection, so that threads, forks and pickles need no care.

    A file has no clock of its own: heartbeats go by that of each host.
    """

    path: Path

    def __init__(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        self.path, self.name = Path(path).expanduser().absolute(), name  # an objective may change the working folder
        if self.path.is_dir():
            raise ValueError(f"storage must be the path of a file, got the folder {str(path)!r}")

    def __str__(self) -> str:
        return str(self.path)

    def create(self, first: Changes) -> bool:
        def start(db: sqlite3.Connection) -> bool:
            if is_new := self._is_empty():
                header = {**first.header, "name": self.name}
                _build(db, codec.to_rows(replace(first, revision=START.next(), header=header)))
                db.commit()
            return is_new

        self.path.parent.mkdir(parents=True, exist_ok=True)
        return self._transact(start, write=True, create=True)

    def read(self, since: Revision) -> Changes:
        def fetch(db: sqlite3.Connection) -> tuple[codec.Rows, int]:
            version = self._version(db)
            if since == START:
                self._check(db, "integrity_check(1)")
            return _select(db, version, since), version

        rows, version = self._transact(fetch)
        changes = codec.from_rows(rows, since, self)  # after the transaction, which holds up the writers
        # Format 1 does not mark all that changes, so such a file is read whole each time.
        return replace(changes, revision=START) if version == 1 else changes

    def update(self, since: Revision, edit: Edit) -> None:
        def write(db: sqlite3.Connection) -> None:
            version = self._version(db)
            if changes := edit(codec.from_rows(_select(db, version, since), since, self)):
                if version < FORMAT_VERSION:
                    self._migrate(db, version)
                _insert(db, codec.to_rows(changes))
                db.commit()

        self._transact(write, write=True)

    def glance(self) -> Changes:
        def fetch(db: sqlite3.Connection) -> Changes | None:
            version = self._version(db)
            self._check(db, "quick_check(trials)")
            if version < FORMAT_VERSION:
                return study_file.glance(db)
            row = db.execute(LATEST, [OVERVIEW]).fetchone()
            return row and Changes(header={OVERVIEW: json.loads(row[0])})

        with codec.decoding(self):
            return self._transact(fetch) or self.read(START)

    def delete(self) -> None:
        self.path.unlink()

    def beat(self, owner: Owner) -> None:
        self._change("REPLACE INTO owners VALUES (?, ?, ?, ?, ?)", *owner, time.time())

    def leave(self, owner: Owner) -> None:
        self._change("DELETE FROM owners WHERE id = ?", owner.id)

    def owners(self) -> dict[Owner, float]:
        rows = self._transact(lambda db: db.execute("SELECT id, host, pid, started, heartbeat FROM owners").fetchall())
        return {Owner(*row[:-1]): time.time() - row[-1] for row in rows}

    def _change(self, statement: str, *values: Any) -> None:
        self._transact(lambda db: db.execute(statement, values).connection.commit(), write=True)

    def _is_empty(self) -> bool:
        """By the size on disk, since SQLite takes a file of one byte for an empty database."""
        return not self.path.exists() or self.path.stat().st_size == 0

    def _version(self, db: sqlite3.Connection) -> int:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise (NoStudy if self._is_empty() else Foreign)(f"{self} is not a bayesopt study")
        self._refuse_newer(version := db.execute("PRAGMA user_version").fetchone()[0])
        return version

    def _check(self, db: sqlite3.Connection, pragma: str) -> None:
        if (verdict := db.execute(f"PRAGMA {pragma}").fetchone()[0]) != "ok":
            raise ValueError(f"{self} is damaged: {verdict}")
        (stored,) = db.execute("SELECT value FROM study WHERE key = 'name'").fetchone() or ("null",)
        if self.name is not None and stored != json.dumps(self.name):
            holds = "has no name" if stored == "null" else f"is {json.loads(stored)!r}"
            raise ValueError(f"{self} has no study {self.name!r}: a file holds one study, and this one {holds}")

    def _migrate(self, db: sqlite3.Connection, version: int) -> None:
        self._refuse_migration(version)
        rows = _select(db, version, START)
        for table in codec.KEYS:
            db.execute(f"DROP TABLE IF EXISTS {table}")
        _build(db, rows)

    def _transact(self, work: Callable[[sqlite3.Connection], T], write: bool = False, create: bool = False) -> T:
        """What `work` does not commit is rolled back."""
        # Readers open for writing too: whoever comes first after a crash has to roll the journal back.
        uri = f"{address(self.path)}?mode={'rwc' if create else 'rw'}"
        wait = Wait(self, lambda: self.patience)
        while True:
            refuse_second_host(self.path, write)
            try:
                with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)) as db:
                    db.row_factory = sqlite3.Row
                    if create:  # a commit writes whole pages twice, and most commits are a few bytes
                        db.execute("PRAGMA page_size = 1024")
                    # A plain BEGIN that reads and then writes fails at once under contention; IMMEDIATE waits.
                    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    return work(db)
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code != sqlite3.SQLITE_BUSY or not wait.goes_on("another program has locked"):
                    raise self._explained(error, code, write) from error

    def _explained(self, error: Exception, code: int, write: bool) -> Exception:
        if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            kind = Foreign if code == sqlite3.SQLITE_NOTADB else ValueError
            return kind(f"{self} is damaged, or is not a bayesopt study: {error}")
        if not write and not self.path.exists():
            return NoStudy(f"there is no study at {self}")
        return OSError(f"cannot {'write' if write else 'read'} the study {self}: {error}")


def studies_in(place: Path) -> dict[str, SQLite]:
    """By their paths below it. Hidden folders are passed over, and so are links that lead out of it."""
    if not place.is_dir():
        if not place.exists():
            raise NoStudy(f"there is no folder or study at {place}")
        return {place.name: SQLite(place)}
    found, inside = {}, place.resolve()
    for folder, subfolders, names in os.walk(place):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for path in (Path(folder, name) for name in names):
            if _may_be_study(path) and path.resolve().is_relative_to(inside):
                found[path.relative_to(place).as_posix()] = SQLite(path)
    return found


def _may_be_study(path: Path) -> bool:
    """Only SQLite may open it: closing a file in any other way would drop the locks that this process holds on it."""
    try:
        if not path.is_file() or not (size := path.stat().st_size):
            return False
        if path.suffix.lower() in SUFFIXES:
            return True
        if size % PAGE_BYTES:
            return False
        with closing(sqlite3.connect(f"{address(path.absolute())}?immutable=1", uri=True)) as db:
            return db.execute("PRAGMA application_id").fetchone() == (APPLICATION_ID,)
    except (OSError, sqlite3.Error):
        return False


def address(path: PurePath) -> str:
    """`Path.as_uri` makes the server of a UNC path the URI's authority, which SQLite refuses."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def _build(db: sqlite3.Connection, rows: codec.Rows) -> None:
    for statement in SCHEMA:
        db.execute(statement)
    _insert(db, rows)


def _select(db: sqlite3.Connection, version: int, since: Revision) -> codec.Rows:
    if version == 1:
        return study_file.rows(db)
    query = "SELECT * FROM {} WHERE revision >= ? ORDER BY revision"
    first = dict.fromkeys(codec.KEYS, since.number + 1) | {"revisions": since.number}
    return {table: db.execute(query.format(table), [revision]).fetchall() for table, revision in first.items()}


def _insert(db: sqlite3.Connection, tables: codec.Rows) -> None:
    for table, rows in tables.items():
        if rows:
            names = rows[0].keys()
            db.executemany(f"REPLACE INTO {table} ({', '.join(names)}) VALUES (:{', :'.join(names)})", map(dict, rows))
