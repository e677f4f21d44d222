"""The history file. It cannot be rebuilt, so it is versioned, migrated and never overwritten."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import BLOB, INTEGER, REAL, Connection, Executable

from memdesk.history import starting_anew
from memdesk.history.migrations import MIGRATIONS
from memdesk.history.packing import first_time_in
from memdesk.history.tables import METADATA
from memdesk.model.errors import MemdeskError
from memdesk.storage.databases.sqlite import (
    SQLITE_ERRORS,
    driver,
    error_cause,
    error_name,
    open_own_engine,
    write_transaction,
)

_COLUMNS = [column for table in METADATA.tables.values() for column in table.c]
_PACKED_COLUMNS = {column.name for column in _COLUMNS if isinstance(column.type, BLOB)}
# "id" is left out, because in some tables it is a text.
_NUMBER_COLUMNS = {column.name for column in _COLUMNS if isinstance(column.type, INTEGER | REAL)} - {"id"}
_SIGNS_OF_DAMAGE = ("no such table", "no such column", "already exists")
_ADVICE = (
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
        if self._inode() != self._opened_inode:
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
                raise MemdeskError(f"the history {self.path} is damaged: {detail}. {_ADVICE}") from error
            if name in ("", "ERROR", "CONSTRAINT", "MISUSE"):
                raise
            raise MemdeskError(f"the history {self.path} {error_cause(error)}") from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.reading() as connection, write_transaction(connection):
            yield connection

    def rows(self, query: Executable, /, **values: Any) -> list[Any]:
        """Run a query with these parameters.

        Raises ValueError for a value of the wrong type, so that `damage.mending` sets it aside.
        """
        with self.reading() as connection:
            result = connection.execute(query, values)
            names, rows = list(result.keys()), list(result.all())
        for name, values_read in zip(names, zip(*rows, strict=True), strict=False):
            types = set(map(type, values_read))
            if bytes in types and name not in _PACKED_COLUMNS:
                raise ValueError("a text or a number is damaged")
            if str in types and name in _NUMBER_COLUMNS:
                raise ValueError("a number is damaged")
        return rows

    def run(self, statement: Executable, /, **values: Any) -> int:
        """Run a statement in a transaction of its own. Returns how many rows changed."""
        with self.writing() as connection:
            return connection.execute(statement, values).rowcount

    def run_many(self, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
        """Run a statement for each row of parameters, in one transaction."""
        if rows:
            with self.writing() as connection:
                connection.execute(statement, rows)

    def pragma(self, text: str) -> Any:
        """Run a PRAGMA, and return the first value of its result. It is text, since SQLAlchemy Core has none."""
        with self.reading() as connection:
            return connection.exec_driver_sql(f"PRAGMA {text}").scalar()

    def _version(self) -> int:
        version = int(self.pragma("user_version"))
        if version > len(MIGRATIONS):
            self.close()
            raise MemdeskError(
                f"{self.path} was written by a newer Memdesk (data version {version}; this one reads up to "
                f"{len(MIGRATIONS)}) and has been left as it is. Upgrade Memdesk"
            )
        return version

    def _inode(self) -> int | None:
        """The file's inode number, or None if the file is missing or empty."""
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_ino if status.st_size else None

    def _open_if_current(self) -> bool:
        if self._inode() is None:
            return False
        self._engine, self._opened_inode = open_own_engine(self.path, synchronous="FULL"), self._inode()
        try:
            is_current = self._version() == len(MIGRATIONS)
        except MemdeskError:
            self.close()
            raise
        if not is_current:
            self.close()
        return is_current

    def _create_or_migrate(self) -> None:
        """The caller holds the lock, so an empty file is not one that another process is just creating."""
        what_happened = "was empty" if self.path.exists() else "was gone"
        is_lost = starting_anew.was_used(self.home)
        if self._inode() is None:
            is_lost = is_lost or self.path.exists()
            starting_anew.remove_leftovers(self.path)
        self._engine, self._opened_inode = open_own_engine(self.path, synchronous="FULL"), self._inode()
        version = self._version()
        self.pragma("journal_mode=WAL")
        self._opened_inode = self._inode()
        with self.writing() as connection:
            driver(connection).create_function("first_time_in", 1, first_time_in)
            for step in MIGRATIONS[version:]:
                for statement in step:
                    connection.exec_driver_sql(statement)
            connection.exec_driver_sql(f"PRAGMA user_version = {len(MIGRATIONS)}")
            if version == 0 and is_lost:
                starting_anew.restore_after_loss(connection, self.home, what_happened)
