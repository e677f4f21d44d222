"""SQLAlchemy engines for SQLite, set up around its traps."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, Engine, NullPool, QueuePool, create_engine, event
from sqlalchemy.exc import DBAPIError

from memdesk.model.errors import MemdeskError
from memdesk.model.limits import LONGEST_LINE, too_large

# The driver raises its own errors while rows are fetched or a connection is set up.
SQLITE_ERRORS = (DBAPIError, sqlite3.Error)
# The first with the trigram tokenizer. Our SQL must use nothing newer, such as RETURNING or `->>`.
_OLDEST = (3, 34)
# The parts of SQLite that a build can leave out, each with a call that needs it.
_OPTIONAL_PARTS = {"FTS5": "fts5_source_id()", "JSON": "json(1)"}


def require_usable_sqlite() -> None:
    """Raises MemdeskError if the SQLite that Python was built with cannot keep our data."""
    remedy = "use a Python that brings its own, such as conda-forge's"
    if sqlite3.sqlite_version_info < _OLDEST:
        needed = ".".join(map(str, _OLDEST))
        raise MemdeskError(
            f"Memdesk needs SQLite {needed} or newer, but this Python has {sqlite3.sqlite_version}; {remedy}"
        )
    with closing(sqlite3.connect(":memory:")) as database:
        for part, call in _OPTIONAL_PARTS.items():
            try:
                database.execute(f"SELECT {call}")
            except sqlite3.OperationalError as error:
                raise MemdeskError(f"Memdesk needs SQLite with {part}, which this Python's lacks; {remedy}") from error


def file_uri(path: PurePath) -> str:
    """A path as a URI, escaped so that "?", "#" and "%" cannot open some other file.

    SQLite takes a Windows share's host only in the path.
    """
    if not path.is_absolute():
        raise ValueError(f"{path} is not an absolute path")
    return "file:///" + quote(os.fsencode(path.as_posix().removeprefix("/")), safe="/:")


def open_engine(
    path: Path, *, options: dict[str, str], timeout: float, pragmas: Sequence[str] = (), pooled: bool = False
) -> Engine:
    """An engine that opens no transaction by itself: use `write_transaction`."""
    url = URL.create("sqlite", database=file_uri(path.absolute()), query={**options, "uri": "true"})
    engine = create_engine(
        url,
        poolclass=QueuePool if pooled else NullPool,
        **({"pool_use_lifo": True} if pooled else {}),  # so that one connection's cache stays warm
        connect_args={"timeout": timeout, "check_same_thread": False, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _record: Any) -> None:
        for pragma in ("fullfsync=ON", *pragmas):  # without the first, a commit on macOS may not reach the disk
            connection.execute(f"PRAGMA {pragma}").fetchall()

    return engine


def open_own_engine(path: Path, *, synchronous: str, pragmas: Sequence[str] = ()) -> Engine:
    """An engine for one of Memdesk's own databases, which several processes share and only the owner reads."""
    if not path.exists():
        path.touch(mode=0o600)
    return open_engine(
        path, options={"mode": "rw"}, timeout=30, pragmas=[f"synchronous={synchronous}", *pragmas], pooled=True
    )


@contextmanager
def write_transaction(connection: Connection) -> Iterator[None]:
    """Takes the write lock first: a plain BEGIN fails at once if someone writes between our read and our write."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    try:
        yield
    except BaseException:
        connection.rollback()
        raise
    connection.commit()


def driver(connection: Connection) -> sqlite3.Connection:
    raw = connection.connection.driver_connection
    assert isinstance(raw, sqlite3.Connection)
    return raw


def error_name(error: Exception) -> str:
    """SQLite's primary result code by name, such as BUSY or CORRUPT."""
    name: str = getattr(getattr(error, "orig", error), "sqlite_errorname", "SQLITE_")
    return name.split("_")[1]


def error_cause(error: Exception) -> str:
    """What went wrong, as the rest of a sentence that starts with the database's name."""
    detail = str(getattr(error, "orig", error))
    if "no such column: _rowid_" in detail:
        return "keeps its memory in a WITHOUT ROWID table, which is unsupported"
    if 'near "STRICT": syntax error' in detail:  # SQLite calls it a malformed schema, though nothing is damaged
        return f"has STRICT tables, which need SQLite 3.37 or newer; this Python has {sqlite3.sqlite_version}"
    if columns := detail.partition("UNIQUE constraint failed: ")[2]:
        return f"already has a row with the same {columns}, and allows only one; nothing was written"
    return {
        "BUSY": "is locked by another program",
        "LOCKED": "is locked by another program",
        "NOTADB": "is not a SQLite database",
        "CORRUPT": f"is damaged or half written: {detail}",
        "TOOBIG": too_large(LONGEST_LINE, "holds a value of"),
        "READONLY": "is read-only",
        "FULL": "cannot be written: the disk is full",
        "CANTOPEN": "cannot be opened: check the permissions of the file and its folder",
    }.get(error_name(error), f"cannot be used: {detail}")
