"""Copies of stores, and changing every text in a copy."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memdesk.model.errors import StoreError
from memdesk.model.values import object_in
from memdesk.storage import zstandard
from memdesk.storage.database import open_database, quoted
from memdesk.storage.encoding import Encoding, decode
from memdesk.storage.postgres import Postgres
from memdesk.storage.sqlite import error_cause, file_uri
from memdesk.storage.tables import ROWID

Changer = Callable[[str], str]


def copy_database(location: str, target: Path) -> None:
    """Consistent, with what is still in its log, and without its free pages."""
    with open_database(location, write=False, patience=5) as database, closing(sqlite3.connect(target)) as copy:
        database.back_up(copy)
        copy.execute("PRAGMA journal_mode=DELETE")
        copy.execute("VACUUM")


def copy_tables(server: Postgres, tables: Sequence[str], target: Path) -> None:
    """Into a new SQLite file."""
    with closing(sqlite3.connect(target)) as copy, copy:
        for table in tables:
            names, key = server.tables[table], server.key_of(table)
            kinds = {"created_at": "DEFAULT CURRENT_TIMESTAMP", "updated_at": "DEFAULT CURRENT_TIMESTAMP"}
            kinds |= {key[0]: "INTEGER"} if server.is_numbered(table) else {}
            columns = ", ".join(f"{quoted(name)} {kinds.get(name, '')}" for name in names)
            copy.execute(f"CREATE TABLE {quoted(table)} ({columns}, PRIMARY KEY ({', '.join(map(quoted, key))}))")
            copy.executemany(
                f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * len(names))})",
                ([row[name] for name in names] for row in server.rows(table)),
            )


def change_database(path: Path, change: Changer) -> None:
    """Only for a copy of our own. It is rebuilt afterwards, so that no old text stays in a free page."""
    with open_database(str(path), write=True) as database:
        for table in database.tables:
            for row in () if table.startswith("sqlite_") else database.rows(table):
                new = {name: _changed(value, change) for name, value in row.items()}
                if changed := {name: value for name, value in new.items() if value != row[name]}:
                    database.update(table, row[ROWID], changed)
        database.commit(lambda _: "")
    compact(str(path))


def _changed(value: Any, change: Changer) -> Any:
    """Some frameworks store their JSON as bytes."""
    if isinstance(value, bytes) and object_in(value) is not None:
        return change(value.decode(json.detect_encoding(value))).encode()
    return change(value) if isinstance(value, str) else value


def compact(location: str) -> None:
    """Drop the free pages and the log. Raises StoreError."""
    try:
        with closing(sqlite3.connect(file_uri(Path(location)) + "?mode=rw", uri=True, timeout=5)) as database:
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    except sqlite3.Error as error:
        raise StoreError(location, error_cause(error)) from error


def plain_bytes(path: Path) -> bytes:
    """Unpacked, if the file is packed. Raises OSError."""
    data = path.read_bytes()
    with suppress(StoreError):
        return zstandard.unpacked(str(path), data) if path.suffix == zstandard.SUFFIX else data
    return data


def change_file(path: Path, change: Changer) -> None:
    """JSON lines are given to `change` one by one, and any other text whole."""
    try:
        text, encoding = decode(plain_bytes(path))
    except ValueError as error:
        raise StoreError(path.name, str(error)) from error
    new = "\n".join(map(change, text.split("\n"))) if ".jsonl" in path.suffixes else change(text)
    if new != text:
        data = (Encoding() if encoding.codec == "cp1252" else encoding).encode(new)
        path.write_bytes(zstandard.packed(data) if path.suffix == zstandard.SUFFIX else data)
