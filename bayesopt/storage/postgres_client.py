"""Statements to a PostgreSQL server that may come and go. No message or pickle from here holds the password."""

import os
import re
import threading
import time
import weakref
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg.errors import ReadOnlySqlTransaction, UndefinedTable

from bayesopt.storage.location import without_password
from bayesopt.storage.postgres_url import connection_options
from bayesopt.storage.protocol import Wait

POLL_SECONDS = 0.1
ANSWER_SECONDS = 1.0  # that a distant server gets for each step, however little patience is left
READ_ONLY_SECONDS = 5.0  # of waiting for a server that has never taken our writes, and may never do so
# By SQLSTATE, the classes 08, 40, 53, 55, 57 and 58, a lost connection, and a primary that has become a standby.
PASSING = psycopg.OperationalError, ReadOnlySqlTransaction
# The URL is right, but the server or its pooler is not ready. libpq gives no SQLSTATE for a refused connection.
NOT_READY = re.compile(
    "the database system is|too many (clients|connections)|remaining connection slots|no more connections allowed"
)

Connection = psycopg.Connection[Any]
Connections = dict[int, list[Connection]]  # by process: a fork must not speak on its parent's
T = TypeVar("T")


class NoTables(OSError):
    """Nobody has stored a study in this database yet."""


class Client:
    """Each statement is a transaction of its own, and must be safe to send twice, or to arrive after it was given up.

    Nothing is kept in the session, not even a prepared statement, so a transaction pooler may stand in between.
    """

    def __init__(self, url: str) -> None:
        self._saved_url, self._options = without_password(url), connection_options(url)
        self._reached = False
        self.back_since = -float("inf")  # when the last long wait ended, by `time.monotonic`
        self._idle: Connections = {}
        weakref.finalize(self, _close, self._idle)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Client, (self._saved_url,)

    def __str__(self) -> str:
        user, host, port, database = (self._options.get(key) or "" for key in ("user", "host", "port", "dbname"))
        return f"postgresql://{user and f'{user}@'}{host}{port and f':{port}'}/{database}"

    def keep_to_primary(self) -> None:
        """For a writer. Of several hosts the first may be a standby, which refuses commits and lacks the latest."""
        self._options.setdefault("target_session_attrs", "read-write")

    def execute(self, statement: str, values: dict[str, Any] | None, patience: Callable[[], float]) -> list[Any]:
        """Waits for a server that has answered before. One that never has is more likely a wrong URL."""
        wait = Wait(self, patience)
        while True:
            try:
                rows = self._send(statement, values, wait)
                break
            except UndefinedTable:
                raise NoTables(f"{self} has no tables of bayesopt") from None
            except psycopg.Error as error:
                if isinstance(error, ReadOnlySqlTransaction) and "target_session_attrs" not in self._options:
                    self.keep_to_primary()
                    wait = Wait(self, lambda: min(patience(), READ_ONLY_SECONDS))
                cause = " ".join((error.diag.message_primary or str(error)).split())  # which has a line for each host
                if isinstance(error, psycopg.OperationalError) and error.pgconn and error.pgconn.needs_password:
                    cause += "; a saved URL holds no password, so set PGPASSWORD or use ~/.pgpass"
                if not (isinstance(error, PASSING) and (self._reached or NOT_READY.search(cause))):
                    raise OSError(f"cannot use {self}: {cause}") from None
                if not wait.goes_on(f"fails with: {cause}"):
                    raise OSError(f"cannot use {self} after waiting {wait.seconds:.0f} seconds: {cause}") from None
            wait.pause()
        if wait.is_long:
            self.back_since = time.monotonic()
        return rows

    def hang_up(self) -> None:
        _close(self._idle)

    def _send(self, statement: str, values: dict[str, Any] | None, wait: Wait) -> list[Any]:
        idle = self._idle.setdefault(os.getpid(), [])
        try:
            connection = idle.pop()
        except IndexError:
            connection = _answer(self._connect, wait)
        try:
            rows = _answer(lambda: _rows(connection, statement, values), wait)
        except BaseException:  # also Ctrl-C. A statement that is left behind a lock would keep its connection.
            with suppress(psycopg.Error):
                connection.cancel_safe(timeout=ANSWER_SECONDS)
            raise
        idle.append(connection)
        return rows

    def _connect(self) -> Connection:
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._options)
        self._reached = True
        return connection


def _answer(call: Callable[[], T], wait: Wait) -> T:
    """`call` runs in a thread that can be left behind, as a locked table or a frozen server may never let it end."""
    answer: futures.Future[T] = futures.Future()

    def work() -> None:
        try:
            answer.set_result(call())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, name="bayesopt-postgres", daemon=True).start()
    cause, earliest = "does not answer, as when another program locks a table", wait.seconds + ANSWER_SECONDS
    while not futures.wait([answer], POLL_SECONDS).done:
        if wait.seconds > earliest and not wait.goes_on(cause):
            raise psycopg.OperationalError(f"it {cause}")
    return answer.result()


def _rows(connection: Connection, statement: str, values: dict[str, Any] | None) -> list[Any]:
    try:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else []
    except Exception:
        connection.close()
        raise


def _close(connections: Connections) -> None:
    with suppress(IndexError):
        while True:
            connections.get(os.getpid(), []).pop().close()
