"""Another program's SQLite database as a store."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from memdesk.model.errors import StoreBusyError, StoreError
from memdesk.model.limits import LONGEST_LINE
from memdesk.model.values import printable
from memdesk.storage.backing import Keep
from memdesk.storage.settled import require_file, unreadable
from memdesk.storage.sqlite import SQLITE_ERRORS, driver, error_cause, error_name, open_engine
from memdesk.storage.tables import ALL_ROWS, BATCH_OF_ROWS, ROWID, Row, RowId, Tables
from memdesk.storage.versions import why_read_only


@contextmanager
def open_database(
    location: str, *, write: bool, patience: float = 1, renewed: Sequence[str] = ()
) -> Iterator[Database]:
    """Opened anew for each use, because agents delete and recreate these files. Raises StoreError."""
    path = Path(location).resolve()
    try:
        require_file(path)
    except OSError as error:
        raise unreadable(Path(location), error) from error
    if write and (cause := why_read_only(path)):
        raise StoreError(location, cause)
    engine = open_engine(
        path,
        options={"mode": "rw"} if write else _reading_options(path),
        timeout=5 if write else patience,
        pragmas=[] if write else ["query_only=ON"],
    )
    try:
        with engine.connect() as connection:
            driver(connection).text_factory = lambda data: data.decode("utf-8", "surrogateescape")
            driver(connection).setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_LINE)
            if write:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            database = Database(location, connection)
            database.renewed = renewed
            yield database
    except SQLITE_ERRORS as error:
        failure = StoreBusyError if error_name(error) in ("BUSY", "LOCKED") else StoreError
        raise failure(location, error_cause(error)) from error


def _reading_options(path: Path) -> dict[str, str]:
    """The way to read that changes no byte and leaves no file behind."""
    for suffix in ("-wal", "-journal"):
        try:
            if Path(f"{path}{suffix}").stat().st_size:
                return {"mode": "ro"}  # anything else could fold the log into the database
        except OSError:
            continue
    if why_read_only(path):
        return {"mode": "ro", "immutable": "1"}
    return {"mode": "rw"}  # "ro" would create -wal and -shm files and be unable to remove them


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database(Tables):
    def __init__(self, location: str, connection: Connection) -> None:
        super().__init__(location)
        self._connection = connection

    def _list_tables(self) -> dict[str, list[str]]:
        names = self._query("SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'")
        return {
            table["name"]: [row["name"] for row in self._query("SELECT name FROM pragma_table_info(?)", table["name"])]
            for table in names
        }

    def references(self, table: str) -> list[str]:
        return [row["table"] for row in self._query("SELECT * FROM pragma_foreign_key_list(?)", table)]

    def rows(self, table: str, span: range = ALL_ROWS, /, **where: Any) -> Iterator[Row]:
        tests = "".join(f" AND {quoted(column)} = {_placeholder(value)}" for column, value in where.items())
        sql = f"""SELECT {ROWID} AS {ROWID}, * FROM {quoted(table)} WHERE {ROWID} BETWEEN ? AND ?{tests}
                  ORDER BY {ROWID} LIMIT ?"""
        first = span.start
        while first < span.stop and (batch := self._query(sql, first, span.stop - 1, *where.values(), BATCH_OF_ROWS)):
            yield from batch
            first = batch[-1][ROWID] + 1 if len(batch) == BATCH_OF_ROWS else span.stop

    def back_up(self, target: sqlite3.Connection) -> None:
        driver(self._connection).backup(target)

    def distinct(self, table: str, column: str) -> list[Any]:
        return [row["value"] for row in self._query(f"SELECT DISTINCT {quoted(column)} AS value FROM {quoted(table)}")]

    def last_rows(self, table: str, count: int) -> list[Row]:
        return self._query(f"SELECT {ROWID} AS {ROWID}, * FROM {quoted(table)} ORDER BY {ROWID} DESC LIMIT ?", count)[
            ::-1
        ]

    def spans(self, table: str, size: int) -> list[range]:
        sql = f"SELECT min({ROWID}) FROM {quoted(table)} WHERE {ROWID} >= ?"
        spans, start, raw = [], ALL_ROWS.start, driver(self._connection)
        while start < ALL_ROWS.stop and (first := raw.execute(sql, (start,)).fetchall()[0][0]) is not None:
            start = first - first % size + size
            spans.append(range(start - size, start))
        return spans

    def spelling(self, table: str, span: range) -> bytes:
        columns = [
            f"iif(typeof({name}) = 'text', {name}, char(30) || quote({name}))"
            for name in map(quoted, self.tables[table])
        ]
        joined = ", ".join(f"CAST(group_concat({column}, char(31)) AS BLOB)" for column in (ROWID, *columns))
        sql = f"SELECT {joined} FROM {quoted(table)} WHERE {ROWID} BETWEEN ? AND ?"
        try:
            (parts,) = driver(self._connection).execute(sql, (span.start, span.stop - 1)).fetchall()
        except sqlite3.DataError:  # too long together, so they count as changed
            return os.urandom(16)
        return b"\0".join(part or b"" for part in parts)

    def row(self, table: str, rowid: RowId) -> Row | None:
        found = self._query(f"SELECT {ROWID} AS {ROWID}, * FROM {quoted(table)} WHERE {ROWID} = ?", rowid)
        return found[0] if found else None

    def insert(self, table: str, values: Row) -> Row:
        names, marks = ", ".join(map(quoted, values)), ", ".join(map(_placeholder, values.values()))
        self._query(f"INSERT INTO {quoted(table)} ({names}) VALUES ({marks})", *values.values())
        return self._written(table, self._query("SELECT last_insert_rowid() AS id")[0]["id"], None)

    def update(self, table: str, rowid: RowId, values: Row) -> Row:
        before = self.row(table, rowid)
        settings = ", ".join(f"{quoted(column)} = {_placeholder(value)}" for column, value in values.items())
        self._query(f"UPDATE {quoted(table)} SET {settings} WHERE {ROWID} = ?", *values.values(), rowid)
        return self._written(table, rowid, before)

    def delete(self, table: str, rowid: RowId) -> None:
        self._log(table, rowid, self.row(table, rowid), None)
        self._query(f"DELETE FROM {quoted(table)} WHERE {ROWID} = ?", rowid)

    def count_up(self, table: str, column: str) -> int:
        """Raise a counter. It stays out of the patch: like SQLite's own, it must not go back at an undo."""
        self._query(f"UPDATE {quoted(table)} SET {quoted(column)} = {quoted(column)} + 1")
        return int(self._query(f"SELECT coalesce(max({quoted(column)}), 0) AS n FROM {quoted(table)}")[0]["n"])

    @contextmanager
    def _unless_refused(self) -> Iterator[None]:
        self._query("SAVEPOINT replay")
        try:
            yield
        except IntegrityError:
            self._query("ROLLBACK TO replay")

    def commit(self, keep: Keep) -> list[str]:
        self._connection.commit()
        return []

    def _query(self, sql: str, *values: Any) -> list[Row]:
        bound = tuple(value.encode("utf-8", "surrogateescape") if _is_garbled(value) else value for value in values)
        result = self._connection.exec_driver_sql(sql, bound)
        if not result.returns_rows:
            return []
        names = list(result.keys())
        return [dict(zip(names, row, strict=True)) for row in result.all()]


def _is_garbled(value: Any) -> bool:
    """Text that was not valid UTF-8 in the database, and must go back as the same bytes."""
    return isinstance(value, str) and printable(value) != value


def _placeholder(value: Any) -> str:
    return "CAST(? AS TEXT)" if _is_garbled(value) else "?"
