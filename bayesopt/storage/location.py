"""From the arguments `storage` and `study_name` to a back end."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from bayesopt.storage import sqlite
from bayesopt.storage.protocol import START, Changes, Edit, NoStudy, Revision, Storage

Location = str | os.PathLike[str]

POSTGRES = re.compile(r"\s*postgres(ql)?(\+\w+)?://", re.IGNORECASE)  # SQLAlchemy's URLs name a driver
# Another kind of URL, one that has lost its scheme, or a slash to `Path`, or libpq's "host=... password=...".
NO_FILE = re.compile(r"://|^\w\w+:[^/]*@|^postgres(ql)?(\+\w+)?:|\b(password|dbname) *=|^(:memory:)?$")
HIDDEN = "***"
EXPECTED = "storage must be the path of a file, such as 'study.db', or a text such as 'postgresql://user@host/database'"


class Memory(Storage):
    """Of a study that ends with its process. It keeps only the latest commit, which Ctrl-C may make its reader miss."""

    durable = False
    _latest: Changes | None = None

    def create(self, first: Changes) -> bool:
        self._latest = replace(first, revision=START.next())
        return True

    def read(self, since: Revision) -> Changes:
        if self._latest is None:
            raise NoStudy("there is no study in memory")
        return Changes(since) if since == self._latest.revision else self._latest

    def update(self, since: Revision, edit: Edit) -> None:
        self._latest = edit(self.read(since)) or self._latest


def locate(storage: Location, study_name: str | None = None) -> Storage:
    """Nothing is opened yet."""
    if study_name is not None and not (isinstance(study_name, str) and study_name):
        raise TypeError(f"study_name must be a text that is not empty, got {without_password(repr(study_name))}")
    if study_name and POSTGRES.match(study_name):
        raise ValueError("study_name is a URL, which belongs in storage")
    if postgres := _postgres_for(storage):
        return postgres.PostgreSQL(postgres.Client(storage), study_name)
    return sqlite.SQLite(storage, study_name)


def survey(location: Location) -> Mapping[str, Storage]:
    """The studies of a folder or a database, by name."""
    if postgres := _postgres_for(location):
        return postgres.studies_in(postgres.Client(location))
    return sqlite.studies_in(Path(location).expanduser())


def without_password(location: str) -> str:
    """For showing and for saving: the password becomes ***, even in a malformed URL, and all else stays.

    Such a URL still opens the study: in a process that has used the whole one, or through PGPASSWORD or ~/.pgpass.
    """
    before_query = r"(?:(?!\?\w+=).)*"
    location = re.sub(
        rf"(\w\w:[/\\]+[^:/]*:|^\w\w+:(?=[^/]*@))(?:{before_query}|[^/]*)@", rf"\1{HIDDEN}@", location, flags=re.DOTALL
    )
    return re.sub(r"(password *=).*?(?=&\w+=|\Z)", rf"\1{HIDDEN}", location, flags=re.DOTALL | re.IGNORECASE)


def without_passwords(text: str) -> str:
    """An error, a log or a note may quote the database's URL."""
    return re.sub(r"(postgres|password=)\S+", lambda url: without_password(url[0]), text)


def _postgres_for(storage: Location) -> ModuleType | None:
    """The back end if this is its URL, and None if it is a path."""
    if not isinstance(storage, str | os.PathLike):
        raise TypeError(f"{EXPECTED}, got an object of type {type(storage).__name__}")
    if not (isinstance(storage, str) and POSTGRES.match(storage)):
        if NO_FILE.search(str(storage)):
            raise ValueError(f"{EXPECTED}, got {without_password(str(storage))!r}")
        return None
    try:
        return import_module("bayesopt.storage.postgres")
    except ImportError as error:  # also psycopg without the libpq that it wraps
        advice = "pip install 'psycopg[binary]'"
        raise ImportError(f"a study in PostgreSQL needs bayesopt's extra 'postgres': {advice}") from error
