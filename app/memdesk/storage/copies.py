"""Copies of stores, and changing every text in a copy."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memdesk.model.errors import StoreError
from memdesk.model.limits import check_lines
from memdesk.model.values import object_in
from memdesk.storage.databases.database import open_database, quoted
from memdesk.storage.databases.postgres import Postgres
from memdesk.storage.databases.sqlite import error_cause, file_uri
from memdesk.storage.databases.tables import ROWID
from memdesk.storage.files import zstandard
from memdesk.storage.files.encoding import decode
from memdesk.storage.files.sharing import open_shared, read_shared
from memdesk.storage.json.splice import escape_lacking

Changer = Callable[[str], str]
_BLOCK = 16 << 20


def copy_database(location: str, target: Path) -> None:
    """Make a consistent copy of a database, with what is still in its log and without its free pages."""
    with open_database(location, write=False, patience=5) as database, closing(sqlite3.connect(target)) as copy:
        database.back_up(copy)
        copy.execute("PRAGMA journal_mode=DELETE")
        copy.execute("VACUUM")


def copy_tables(server: Postgres, tables: Sequence[str], target: Path) -> None:
    """Copy a server's tables into a new SQLite file."""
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
    """Pass every text of a database through `change`.

    Use it only on a copy of our own. The file is rebuilt afterwards, so that no old text stays in a free page.
    """
    with open_database(str(path), write=True) as database:
        for table in database.tables:
            if table.startswith("sqlite_"):
                continue
            for row in database.rows(table):
                new = {name: _changed(value, change) for name, value in row.items()}
                if changed := {name: value for name, value in new.items() if value != row[name]}:
                    database.update(table, row[ROWID], changed)
        database.commit(lambda _: "")
    compact(str(path))


def database_values(path: Path) -> Iterator[bytes]:
    """Every text and blob of a copy of our own. A long one lies in pieces in the file. Raises StoreError."""
    try:
        with closing(sqlite3.connect(path)) as database:
            database.text_factory = bytes
            sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
            for (table,) in database.execute(sql).fetchall():
                for row in database.execute(f"SELECT * FROM {quoted(table.decode())}"):
                    yield from (value for value in row if isinstance(value, bytes))
    except sqlite3.Error as error:
        raise StoreError(str(path), error_cause(error)) from error


def tables_holding(location: str, is_sought: Callable[[bytes], bool]) -> list[str]:
    """Raises StoreError."""
    with open_database(location, write=False, patience=5) as database:
        return [table for table in database.tables if any(map(is_sought, database.values([table])))]


def _changed(value: Any, change: Changer) -> Any:
    """A value after `change`. Bytes are changed too, since some frameworks store their JSON as bytes."""
    if isinstance(value, bytes) and object_in(value) is not None:
        return change(value.decode(json.detect_encoding(value))).encode()
    return change(value) if isinstance(value, str) else value


def compact(location: str) -> None:
    """Drop the free pages, the log, and the deleted words that a full-text index keeps. Raises StoreError."""
    try:
        with closing(sqlite3.connect(file_uri(Path(location)) + "?mode=rw", uri=True, timeout=5)) as database:
            indexes = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%USING%fts%'"
            for (name,) in database.execute(indexes).fetchall():
                with suppress(sqlite3.DatabaseError), database:  # it may need a tokenizer that only its program has
                    database.execute(f"INSERT INTO {quoted(name)} ({quoted(name)}) VALUES ('optimize')")
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    except sqlite3.Error as error:
        raise StoreError(location, error_cause(error)) from error


def plain_bytes(path: Path) -> bytes:
    """A file's bytes, unpacked if it is compressed. Raises OSError and StoreError."""
    data = read_shared(path)
    return zstandard.unpacked(str(path), data) if zstandard.is_packed(data) else data


def plain_blocks(path: Path, overlap: int) -> Iterator[bytes]:
    """Like `plain_bytes`, for a file of any size. Each block starts with the last `overlap` bytes before it."""
    with open_shared(path) as file:
        block = file.read(_BLOCK)
        if zstandard.is_packed(block):
            yield plain_bytes(path)
            return
        yield block
        while more := file.read(_BLOCK):
            block = block[-overlap:] + more
            yield block


def changed_bytes(path: Path, data: bytes, change: Changer) -> bytes:
    """The bytes after `change`, in the same encoding.

    JSON lines are given to `change` one by one, and any other text whole.
    """
    is_by_line = ".jsonl" in path.suffixes
    if is_by_line:
        check_lines(str(path), data)
    try:
        text, encoding = decode(data)
    except ValueError as error:
        raise StoreError(path.name, str(error)) from error
    new = "\n".join(map(change, text.split("\n"))) if is_by_line else change(text)
    return data if new == text else encoding.encode(escape_lacking(new, encoding))


def change_file(path: Path, change: Changer) -> None:
    old = plain_bytes(path)
    if (new := changed_bytes(path, old, change)) != old:
        path.write_bytes(zstandard.packed(new) if path.suffix == zstandard.SUFFIX else new)
