"""The index file: opened by several processes, and made anew whenever it is missing, outdated or damaged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection, Engine, QueuePool

from memdesk.index import schema
from memdesk.index.cache_file import CacheFile
from memdesk.model.errors import CancelledError, MemdeskError
from memdesk.model.records import Record
from memdesk.storage.databases.sqlite import (
    SQLITE_ERRORS,
    driver,
    error_cause,
    error_name,
    open_own_engine,
    write_transaction,
)

_DAMAGE = ("CORRUPT", "NOTADB")
_SIGNS_OF_DAMAGE = ("no such table", "no such column", "Could not decode to UTF-8")
_PRAGMAS = ("cache_size=-24000", "wal_autocheckpoint=8000", "journal_size_limit=33554432")
_MERGED_AT_ONCE = 500
_LONGEST_TURN = 5
_ENVIRONMENT = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "PROTOCOL")


class IndexResetError(MemdeskError):
    """The index was damaged and has been emptied. Refresh, and ask again."""


class IndexDatabase:
    def __init__(self, home: Path) -> None:
        self.path = home / "index.db"
        self._file = CacheFile(self.path)
        self._turn = FileLock(home / "index.turn.lock", mode=0o600)

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._using() as engine, engine.connect() as connection:
            yield connection

    @contextmanager
    def _using(self) -> Iterator[Engine]:
        """Turns SQLite's errors into ours."""
        with ExitStack() as using:
            try:
                opened = using.enter_context(self._file.using(self._open))
            except OSError as error:
                raise MemdeskError(f"the search index {self.path} cannot be made: {error.strerror}") from error
            except SQLITE_ERRORS as error:
                raise MemdeskError(f"the search index {self.path} {error_cause(error)}") from error
            try:
                yield opened.engine
            except SQLITE_ERRORS as error:
                name = error_name(error)
                if name == "INTERRUPT":
                    raise CancelledError("the search was stopped") from error
                is_damaged = name in _DAMAGE or any(sign in str(error) for sign in _SIGNS_OF_DAMAGE)
                if is_damaged or self._file.inode() != opened.inode:
                    raise self._reset(opened.inode) from error
                if name in _ENVIRONMENT:
                    raise MemdeskError(f"the search index {self.path} {error_cause(error)}") from error
                raise

    @contextmanager
    def writing(self, *, visible: bool = True) -> Iterator[Connection]:
        """A write transaction. A `visible` one tells every window to look again."""
        with self.reading() as connection, ExitStack() as transaction:
            with self._taking_turns():
                transaction.enter_context(write_transaction(connection))
            yield connection
            if visible:
                connection.exec_driver_sql("UPDATE state SET generation = generation + 1")

    @contextmanager
    def _taking_turns(self) -> Iterator[None]:
        """Wait for SQLite's lock behind this one. SQLite alone lets a busy indexer take its lock again and again."""
        with ExitStack() as turn:
            with suppress(OSError):  # also a timeout; the write then goes on as SQLite allows
                turn.enter_context(self._turn.acquire(timeout=_LONGEST_TURN, poll_interval=0.005))
            yield

    def rows(self, sql: str, *values: Any) -> list[Any]:
        # Straight from the pool: setting up SQLAlchemy's own connection takes longer than most of these queries.
        with self._using() as engine, closing(engine.raw_connection()) as connection:
            return list(connection.cursor().execute(sql, values).fetchall())

    def release_memory(self) -> None:
        """Empty the page caches of the connections that are not in use."""
        with self._using() as engine, ExitStack() as held:
            assert isinstance(engine.pool, QueuePool)
            for _ in range(engine.pool.checkedin()):
                held.enter_context(engine.connect()).exec_driver_sql("PRAGMA shrink_memory")

    def records(self, rows: Iterable[Sequence[Any]]) -> list[Record]:
        """Make records from rows of `RECORD_COLUMNS`. SQLite does not notice damage inside a value."""
        try:
            return list(map(schema.record_from, rows))
        except (ValueError, TypeError) as error:
            raise self._reset(self._file.inode_in_use()) from error

    def _reset(self, inode: int | None) -> IndexResetError:
        with self._removing():
            self._file.discard(inode)
        return IndexResetError("the search index was damaged and is being rebuilt")

    def touch(self) -> None:
        """Tell every window to look again, at something that lies in the history."""
        with self.writing():
            pass

    def compact(self, stop: Callable[[], object]) -> None:
        """Merge the word index into few runs, which a search then seeks in far less often. `stop` may raise."""
        for table in ("words", "fragments"):
            pages, changes = -_MERGED_AT_ONCE, 2
            while changes > 1:
                stop()
                with self.writing(visible=False) as connection:
                    before = driver(connection).total_changes
                    connection.exec_driver_sql(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", (pages,))
                    pages, changes = _MERGED_AT_ONCE, driver(connection).total_changes - before

    def generation(self) -> int:
        return int(self.rows("SELECT generation FROM state")[0][0])

    def _open(self) -> Engine:
        return self._open_existing() or self._create()

    def _open_existing(self) -> Engine | None:
        if not self.path.exists():
            return None
        engine = open_own_engine(self.path, synchronous="NORMAL", pragmas=_PRAGMAS)
        try:
            with engine.connect() as connection:
                if connection.exec_driver_sql("PRAGMA user_version").scalar() == schema.VERSION:
                    return engine
        except UnicodeDecodeError:
            pass  # SQLite's complaint quotes the damaged schema
        except SQLITE_ERRORS as error:
            if error_name(error) not in _DAMAGE:
                engine.dispose()
                raise
        engine.dispose()
        return None

    def _create(self) -> Engine:
        with self._removing():
            self._file.remove_files()
        engine = open_own_engine(self.path, synchronous="NORMAL", pragmas=_PRAGMAS)
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()
            with write_transaction(connection):
                for statement in schema.TABLES:
                    connection.exec_driver_sql(statement)
                connection.exec_driver_sql(f"PRAGMA user_version = {schema.VERSION}")
        return engine

    def discard(self) -> None:
        with self._removing():
            self._file.discard(self._file.inode())

    @contextmanager
    def _removing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"cannot be renewed: {error.strerror}. Close every Memdesk and delete it"
            raise MemdeskError(f"the search index {self.path} {cause}") from error
