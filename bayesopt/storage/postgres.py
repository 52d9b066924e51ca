"""A study in a PostgreSQL database: a log of its commits, described in docs/formats.md.

A commit is one INSERT, and the primary key lets only one of two rivals have the next revision. So nobody holds a lock
that a frozen host could keep, and a commit whose answer was lost can be sent again.
"""

import json
import time
from dataclasses import replace
from typing import Any

from bayesopt.messages import listed
from bayesopt.storage import codec
from bayesopt.storage.owners import Owner
from bayesopt.storage.postgres_client import Client, NoTables
from bayesopt.storage.protocol import FORMAT_VERSION, OVERVIEW, START, Changes, Edit, NoStudy, Revision, Storage

DEFAULT_NAME = "default"
MAX_NAME = 500  # characters, which an index can always hold
MAX_LISTED = 20
LIST_SECONDS = 5.0
LEAVE_SECONDS = 2.0  # an owner that cannot say goodbye is given up in time anyway

# Two CREATE TABLE IF NOT EXISTS at once can collide, so they take turns.
SCHEMA = f"""
    SELECT pg_advisory_xact_lock({int.from_bytes(b"bayesopt")});
    CREATE TABLE IF NOT EXISTS bayesopt_commits (
        study text, revision bigint, token bigint NOT NULL, format integer NOT NULL, changes text NOT NULL,
        PRIMARY KEY (study, revision));
    CREATE TABLE IF NOT EXISTS bayesopt_owners (
        study text, id text, host text NOT NULL, pid bigint NOT NULL, started double precision NOT NULL,
        heartbeat timestamptz NOT NULL, PRIMARY KEY (study, id))"""
READ = """
    SELECT revision, token, format, CASE WHEN revision > %(since)s THEN changes END FROM bayesopt_commits
    WHERE study = %(study)s AND revision >= %(since)s ORDER BY revision"""
APPEND = """
    INSERT INTO bayesopt_commits SELECT %(study)s, %(revision)s, %(token)s, %(format)s, %(changes)s
    WHERE %(revision)s = 1 OR EXISTS (
        SELECT FROM bayesopt_commits WHERE study = %(study)s AND revision = %(revision)s - 1 AND token = %(after)s)
    ON CONFLICT DO NOTHING RETURNING token"""
TOKEN = "SELECT token FROM bayesopt_commits WHERE study = %(study)s AND revision = %(revision)s"
LATEST = """
    SELECT format, left(changes, 4000) FROM bayesopt_commits WHERE study = %(study)s ORDER BY revision DESC LIMIT 1"""
OVERVIEW_PREFIX = f'{{"study": [{{"key": "{OVERVIEW}", "value": '  # of the changes of a commit that has an overview
DELETE = """
    WITH owners AS (DELETE FROM bayesopt_owners WHERE study = %(study)s),
        commits AS (DELETE FROM bayesopt_commits WHERE study = %(study)s RETURNING 1)
    SELECT FROM commits LIMIT 1"""
NAMES = "SELECT study FROM bayesopt_commits WHERE revision = 1 ORDER BY study"
BEAT = """
    INSERT INTO bayesopt_owners VALUES (%(study)s, %(id)s, %(host)s, %(pid)s, %(started)s, clock_timestamp())
    ON CONFLICT (study, id) DO UPDATE SET heartbeat = excluded.heartbeat"""
LEAVE = "DELETE FROM bayesopt_owners WHERE study = %(study)s AND id = %(id)s"
OWNERS = """
    SELECT id, host, pid, started,
        extract(epoch FROM clock_timestamp() - greatest(heartbeat, pg_postmaster_start_time()))::double precision
    FROM bayesopt_owners WHERE study = %(study)s"""


class PostgreSQL(Storage):
    def __init__(self, client: Client, name: str | None = None) -> None:
        self._client, self.name = client, name or DEFAULT_NAME
        if len(self.name) > MAX_NAME or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in self.name):
            raise ValueError(f"study_name must be at most {MAX_NAME} characters of text, got {self.name[:60]!r}")

    def __str__(self) -> str:
        return f"the study {self.name!r} in {self._client}"

    def create(self, first: Changes) -> bool:
        first = replace(first, revision=START.next())
        try:
            return self._append(first, START)
        except NoTables:  # only now, since a user may have the right to write and not to create
            self._client.execute(SCHEMA, None, lambda: self.patience)
            return self._append(first, START)

    def read(self, since: Revision) -> Changes:
        return self._read(since)[0]

    def update(self, since: Revision, edit: Edit) -> None:
        while True:
            stored, version = self._read(since)
            if not (changes := edit(stored)):
                return
            if version < FORMAT_VERSION:  # the earlier commits stay as they are: this one is the whole migration
                self._refuse_migration(version)
            if self._append(changes, stored.revision):
                return

    def _read(self, since: Revision) -> tuple[Changes, int]:
        """With the version of the format."""
        commits = self._commits(READ, since)
        self._refuse_newer(version := max((commit[2] for commit in commits), default=0))
        tables: dict[str, list[codec.Row]] = {table: [] for table in codec.KEYS}
        with codec.decoding(self):
            for revision, token, _, text in commits:
                tables["revisions"].append({"revision": revision, "token": token})
                for table, rows in json.loads(text or "{}").items():
                    tables[table] += rows
        return codec.from_rows(tables, since, self), version

    def _commits(self, statement: str, since: Revision = START) -> list[Any]:
        try:
            commits = self._execute(statement, since=since.number)
        except NoTables:
            raise NoStudy(f"there is no study in {self._client}") from None
        if not commits and (since == START or not self._execute(TOKEN, revision=1)):
            names = listed((name for (name,) in self._execute(NAMES)), MAX_LISTED, MAX_NAME) or "none"
            raise NoStudy(f"there is no study {self.name!r} in {self._client}, which holds {names}")
        return commits

    def glance(self) -> Changes:
        ((version, start),) = self._commits(LATEST)
        self._refuse_newer(version)
        if not start.startswith(OVERVIEW_PREFIX):
            return self.read(START)
        with codec.decoding(self):
            return Changes(header={OVERVIEW: json.loads(json.JSONDecoder().raw_decode(start, len(OVERVIEW_PREFIX))[0])})

    def delete(self) -> None:
        while self._execute(DELETE):  # again, for a commit that came meanwhile
            pass

    def rest(self) -> None:
        self._client.hang_up()  # a server has few connections, and a long trial needs none

    def beat(self, owner: Owner) -> None:
        self._execute(BEAT, **owner._asdict())

    def leave(self, owner: Owner) -> None:
        self._client.execute(LEAVE, {"study": self.name, "id": owner.id}, lambda: min(self.patience, LEAVE_SECONDS))

    def owners(self) -> dict[Owner, float]:
        """Nobody could beat while the server was down or out of reach, so that time is not held against them."""
        rows = self._execute(OWNERS)
        return {Owner(*row[:-1]): min(row[-1], time.monotonic() - self._client.back_since) for row in rows}

    def _append(self, changes: Changes, after: Revision) -> bool:
        """False if a rival came first. That may also be this very commit, sent before the connection dropped."""
        number, token = changes.revision
        text = json.dumps({table: rows for table, rows in codec.to_rows(changes).items() if table != "revisions"})
        new = self._execute(
            APPEND, revision=number, token=token, format=FORMAT_VERSION, changes=text, after=after.token
        )
        self._client.keep_to_primary()
        return (new or self._execute(TOKEN, revision=number)) == [(token,)]

    def _execute(self, statement: str, **values: Any) -> list[Any]:
        return self._client.execute(statement, {"study": self.name, **values}, lambda: self.patience)


def studies_in(client: Client) -> dict[str, PostgreSQL]:
    """They share its connection."""
    try:
        return {name: PostgreSQL(client, name) for (name,) in client.execute(NAMES, None, lambda: LIST_SECONDS)}
    except NoTables:
        return {}
