"""Copies of stores, and changing every text in a copy."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from memdesk.model.errors import StoreError
from memdesk.storage.database import ROWID, open_database
from memdesk.storage.encoding import Encoding, decode
from memdesk.storage.sqlite import error_cause

Changer = Callable[[str], str]


def copy_database(location: str, target: Path) -> None:
    """Consistent, with what is still in its log, and without its free pages."""
    with open_database(location, write=False, patience=5) as database, closing(sqlite3.connect(target)) as copy:
        database.back_up(copy)
        copy.execute("PRAGMA journal_mode=DELETE")
        copy.execute("VACUUM")


def change_database(path: Path, change: Changer) -> None:
    """Only for a copy of our own. It is rebuilt afterwards, so that no old text stays in a free page."""
    with open_database(str(path), write=True) as database:
        for table in database.tables:
            for row in () if table.startswith("sqlite_") else database.rows(table):
                new = {name: change(value) for name, value in row.items() if isinstance(value, str)}
                if changed := {name: value for name, value in new.items() if value != row[name]}:
                    database.update(table, row[ROWID], changed)
        database.commit(lambda _: "")
    compact(str(path))


def compact(location: str) -> None:
    """Drop the free pages and the log. Raises StoreError."""
    try:
        with closing(sqlite3.connect(Path(location).as_uri() + "?mode=rw", uri=True, timeout=5)) as database:
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    except sqlite3.Error as error:
        raise StoreError(location, error_cause(error)) from error


def change_file(path: Path, change: Changer) -> None:
    """JSON lines are given to `change` one by one, and any other text whole."""
    try:
        text, encoding = decode(path.read_bytes())
    except ValueError as error:
        raise StoreError(path.name, str(error)) from error
    new = "\n".join(map(change, text.split("\n"))) if path.suffix == ".jsonl" else change(text)
    if new != text:
        path.write_bytes((Encoding() if encoding.codec == "cp1252" else encoding).encode(new))
