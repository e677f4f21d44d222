"""The history file. It cannot be rebuilt, so it is versioned, migrated and never replaced."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection

from memdesk.history.migrations import MIGRATIONS
from memdesk.model.errors import MemdeskError
from memdesk.storage.sqlite import SQLITE_ERRORS, error_cause, error_name, open_own_engine, write_transaction


class HistoryDatabase:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / "history.db"
        try:
            self._engine = open_own_engine(self.path, synchronous="FULL")
            self._migrate()
        except OSError as error:
            raise MemdeskError(f"Memdesk cannot keep its data in {home}: {error.strerror}") from error

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except SQLITE_ERRORS as error:
            if error_name(error) in ("", "ERROR", "CONSTRAINT", "MISUSE"):
                raise
            raise MemdeskError(f"the history {self.path} {error_cause(error)}") from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.reading() as connection, write_transaction(connection):
            yield connection

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self.reading() as connection:
            return list(connection.exec_driver_sql(sql, values).all())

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

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        with FileLock(self.home / "history.lock", mode=0o600):
            version = self._version()
            self.rows("PRAGMA journal_mode=WAL")
            with self.writing() as connection:
                for step in MIGRATIONS[version:]:
                    for statement in step:
                        connection.exec_driver_sql(statement)
                connection.exec_driver_sql(f"PRAGMA user_version = {len(MIGRATIONS)}")
