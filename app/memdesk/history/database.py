"""The history file. It cannot be rebuilt, so it is versioned, migrated and never overwritten."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection

from memdesk.history import starting_anew
from memdesk.history.migrations import MIGRATIONS
from memdesk.model.errors import MemdeskError
from memdesk.storage.databases.sqlite import (
    SQLITE_ERRORS,
    driver,
    error_cause,
    error_name,
    open_own_engine,
    write_transaction,
)

_SCHEMA = " ".join(chain(*MIGRATIONS))
_PACKED_COLUMNS = frozenset(re.findall(r"(\w+) BLOB", _SCHEMA))
_NUMBER_COLUMNS = frozenset(re.findall(r"(\w+) (?:INTEGER|REAL)", _SCHEMA)) - {"id"}  # some ids are texts
_SIGNS_OF_DAMAGE = ("no such table", "no such column", "already exists")
_WAY_OUT = (
    "Close Memdesk, and put a backup in its place. Without one, move it away: Memdesk then starts a new one with the "
    "same sources"
)


class HistoryDatabase:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / "history.db"
        try:
            if not self._open_if_current():
                with FileLock(home / "history.lock", mode=0o600):
                    self._create_or_migrate()
        except OSError as error:
            raise MemdeskError(f"Memdesk cannot keep its data in {home}: {error.strerror}") from error

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if self._identity() != self._opened_as:
            raise MemdeskError(
                f"the history {self.path} has been emptied, removed or replaced while in use. Start Memdesk again"
            )
        try:
            with self._engine.connect() as connection:
                yield connection
        except SQLITE_ERRORS as error:
            name, detail = error_name(error), str(getattr(error, "orig", error))
            if "Could not decode to UTF-8" in detail:
                raise ValueError(detail) from error
            if name in ("CORRUPT", "NOTADB") or (name == "ERROR" and any(sign in detail for sign in _SIGNS_OF_DAMAGE)):
                raise MemdeskError(f"the history {self.path} is damaged: {detail}. {_WAY_OUT}") from error
            if name in ("", "ERROR", "CONSTRAINT", "MISUSE"):
                raise
            raise MemdeskError(f"the history {self.path} {error_cause(error)}") from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.reading() as connection, write_transaction(connection):
            yield connection

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """Raises ValueError for a damaged value, which `mending` then sets aside."""
        with self.reading() as connection:
            result = connection.exec_driver_sql(sql, values)
            plain = [number for number, name in enumerate(result.keys()) if name not in _PACKED_COLUMNS]
            numeric = [number for number, name in enumerate(result.keys()) if name in _NUMBER_COLUMNS]
            rows = list(result.all())
        if any(type(row[number]) is bytes for number in plain for row in rows):
            raise ValueError("a text or a number is damaged")
        if any(type(row[number]) is str for number in numeric for row in rows):
            raise ValueError("a number is damaged")
        return rows

    def run(self, sql: str, *values: Any) -> int:
        """Returns how many rows changed."""
        with self.writing() as connection:
            return connection.exec_driver_sql(sql, values).rowcount

    def _version(self) -> int:
        version = int(self.rows("PRAGMA user_version")[0][0])
        if version > len(MIGRATIONS):
            self.close()
            raise MemdeskError(
                f"{self.path} was written by a newer Memdesk (data version {version}; this one reads up to "
                f"{len(MIGRATIONS)}) and has been left as it is. Upgrade Memdesk"
            )
        return version

    def _identity(self) -> int | None:
        """None for a file that is missing or empty."""
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_ino if status.st_size else None

    def _open_if_current(self) -> bool:
        if self._identity() is None:
            return False
        self._engine, self._opened_as = open_own_engine(self.path, synchronous="FULL"), self._identity()
        try:
            is_current = self._version() == len(MIGRATIONS)
        except MemdeskError:
            self.close()
            raise
        if not is_current:
            self.close()
        return is_current

    def _create_or_migrate(self) -> None:
        """Under the lock, so an empty file is not one that another process is just making."""
        fate = "was empty" if self.path.exists() else "was gone"
        is_lost = starting_anew.was_used(self.home)
        if self._identity() is None:
            is_lost = is_lost or self.path.exists()
            starting_anew.clear_the_way(self.path)
        self._engine, self._opened_as = open_own_engine(self.path, synchronous="FULL"), self._identity()
        version = self._version()
        self.rows("PRAGMA journal_mode=WAL")
        self._opened_as = self._identity()
        with self.writing() as connection:
            for step in MIGRATIONS[version:]:
                for statement in step:
                    connection.exec_driver_sql(statement)
            connection.exec_driver_sql(f"PRAGMA user_version = {len(MIGRATIONS)}")
            if version == 0 and is_lost:
                starting_anew.refill(driver(connection), self.home, fate)
