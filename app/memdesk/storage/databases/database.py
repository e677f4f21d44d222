"""Another program's SQLite database as a store."""

from __future__ import annotations

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from memdesk.model.errors import StoreBusyError, StoreError
from memdesk.model.limits import LONGEST_LINE
from memdesk.model.values import printable
from memdesk.storage.backing import Keep, Patch
from memdesk.storage.databases import remote_database
from memdesk.storage.databases.sqlite import SQLITE_ERRORS, driver, error_cause, error_name, open_engine
from memdesk.storage.databases.tables import (
    ALL_ROWS,
    BATCH_OF_ROWS,
    ROWID,
    Row,
    RowId,
    Tables,
    UnfitPatchError,
    unpack_row,
)
from memdesk.storage.files.settled import require_file, unreadable
from memdesk.storage.files.versions import why_read_only


@contextmanager
def open_database(
    location: str, *, write: bool, patience: float = 1, renewed: Sequence[str] = (), tables_only: bool = False
) -> Iterator[Database]:
    """Open an agent's database.

    It is opened anew for each use, because agents delete and recreate these files. Raises StoreError.

    `tables_only` is for a reader that will look at no row.
    """
    path = Path(location).resolve()
    try:
        require_file(path)
    except OSError as error:
        raise unreadable(Path(location), error) from error
    if write and (cause := why_database_read_only(path)):
        raise StoreError(location, cause)
    try:
        with ExitStack() as stack:
            path, options = _way_to_open(location, path, stack, write=write, tables_only=tables_only)
            engine = open_engine(
                path, options=options, timeout=5 if write else patience, pragmas=[] if write else ["query_only=ON"]
            )
            connection = stack.enter_context(engine.connect())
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


def why_database_read_only(path: Path) -> str | None:
    return why_read_only(path) or (remote_database.WHY_READ_ONLY if remote_database.needs_copy(path) else None)


def _way_to_open(
    location: str, path: Path, stack: ExitStack, *, write: bool, tables_only: bool
) -> tuple[Path, dict[str, str]]:
    """The file to open, and its options. A reader changes no byte and leaves no file behind."""
    is_remote = remote_database.is_remote(path)
    if write:
        # Without shared locks, SQLite would take a write that is under way for a crashed one, and roll it back.
        if is_remote and _has_bytes(path, "-journal"):
            raise StoreBusyError(location, "is being written by another program, or was left half written by one")
        return path, {"mode": "rw"}
    if is_remote and remote_database.needs_copy(path):
        if tables_only and not _has_bytes(path, "-wal"):
            return path, {"mode": "ro", "immutable": "1"}
        return stack.enter_context(remote_database.local_copy(location, path)), {"mode": "ro"}
    if is_remote or _has_bytes(path, "-wal") or _has_bytes(path, "-journal"):
        return path, {"mode": "ro"}  # anything else could fold the log into the database
    if why_read_only(path):
        return path, {"mode": "ro", "immutable": "1"}
    return path, {"mode": "rw"}  # "ro" would create -wal and -shm files and be unable to remove them


def _has_bytes(path: Path, suffix: str) -> bool:
    try:
        return Path(f"{path}{suffix}").stat().st_size > 0
    except OSError:
        return False


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class _ForeignKey(NamedTuple):
    child: str
    child_columns: list[str]
    parent: str
    parent_columns: list[str]


class Database(Tables):
    def __init__(self, location: str, connection: Connection) -> None:
        super().__init__(location)
        self._connection = connection
        self._conflict_clauses: dict[str, str] = {}

    def _list_tables(self) -> dict[str, list[str]]:
        names = self._query("SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'")
        return {
            table["name"]: [row["name"] for row in self._query("SELECT name FROM pragma_table_info(?)", table["name"])]
            for table in names
        }

    def references(self, table: str) -> list[str]:
        return [key.parent for key in self._foreign_keys(table)]

    def _foreign_keys(self, table: str) -> list[_ForeignKey]:
        """The foreign keys that lead to a column that exists.

        Names are as the tables spell them, whatever case the key has.
        """
        sql = """SELECT link.id, link."from" AS child_column, parent.name AS parent, target.name AS parent_column
                 FROM pragma_foreign_key_list(?) AS link
                 JOIN sqlite_master AS parent ON parent.type = 'table' AND parent.name = link."table" COLLATE NOCASE
                 JOIN pragma_table_info(parent.name) AS target
                   ON iif(link."to" IS NULL, target.pk = link.seq + 1, target.name = link."to" COLLATE NOCASE)"""
        keys: dict[int, _ForeignKey] = {}
        for row in self._query(sql, table):
            key = keys.setdefault(row["id"], _ForeignKey(table, [], row["parent"], []))
            key.child_columns.append(row["child_column"])
            key.parent_columns.append(row["parent_column"])
        return list(keys.values())

    def _leaves_orphans(self, patch: Patch) -> bool:
        """Whether the patch breaks a foreign key.

        SQLite's own check is off, since its cascades would remove rows that no undo knows of.
        """
        for key in (key for table in self.tables for key in self._foreign_keys(table)):
            touched = set()
            for (table, _), before, after in patch:
                if table == key.parent and after is None:
                    touched.add(tuple(map(unpack_row(before).get, key.parent_columns)))
                elif table == key.child and before is None:
                    touched.add(tuple(map(unpack_row(after).get, key.child_columns)))
            if touched and not touched.isdisjoint(self._missing_parents(key)):
                return True
        return False

    def _missing_parents(self, key: _ForeignKey) -> set[tuple[Any, ...]]:
        """One pass for the whole patch, since a child table need not have an index on its key."""
        sql = f"""SELECT {", ".join(map(quoted, key.child_columns))} FROM {quoted(key.child)}
                  EXCEPT SELECT {", ".join(map(quoted, key.parent_columns))} FROM {quoted(key.parent)}"""
        return {tuple(row.values()) for row in self._query(sql) if None not in row.values()}

    def rows(self, table: str, span: range = ALL_ROWS, /, **where: Any) -> Iterator[Row]:
        sql = f"""SELECT {ROWID} AS {ROWID}, * FROM {quoted(table)} WHERE {ROWID} BETWEEN ? AND ?{_tests(where)}
                  ORDER BY {ROWID} LIMIT ?"""
        first = span.start
        while first < span.stop and (batch := self._query(sql, first, span.stop - 1, *where.values(), BATCH_OF_ROWS)):
            yield from batch
            first = batch[-1][ROWID] + 1 if len(batch) == BATCH_OF_ROWS else span.stop

    def values(self, tables: Sequence[str] = ()) -> Iterator[bytes]:
        """Every text and blob, in any kind of table."""
        for table in tables or self.tables:
            for row in driver(self._connection).execute(f"SELECT * FROM {quoted(table)}"):
                texts = (each.encode("utf-8", "surrogateescape") if isinstance(each, str) else each for each in row)
                yield from (each for each in texts if isinstance(each, bytes))

    def back_up(self, target: sqlite3.Connection) -> None:
        driver(self._connection).backup(target)

    def rows_by(self, table: str, column: str, span: range) -> list[Row]:
        """The rows whose number in this column lies in the span."""
        sql = f"SELECT {ROWID} AS {ROWID}, * FROM {quoted(table)} WHERE {quoted(column)} BETWEEN ? AND ?"
        return self._query(sql, span.start, span.stop - 1)

    @contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """Hold a read transaction, for a few short reads that must agree with each other."""
        self._query("SAVEPOINT reading")
        yield
        self._query("RELEASE reading")

    def distinct(self, table: str, column: str, span: range | None = None) -> list[Any]:
        sql = f"SELECT DISTINCT {quoted(column)} AS value FROM {quoted(table)}"
        if span is not None:
            sql += f" WHERE {ROWID} BETWEEN {span.start} AND {span.stop - 1}"
        return [row["value"] for row in self._query(sql)]

    def largest(self, table: str, column: str, /, **where: Any) -> int:
        """The largest value in a column, or 0 if there is no such row."""
        sql = f"SELECT coalesce(max({quoted(column)}), 0) AS n FROM {quoted(table)} WHERE true{_tests(where)}"
        return int(self._query(sql, *where.values())[0]["n"])

    def greatest(self, table: str, column: str, by: str, /, **where: Any) -> dict[Any, Any]:
        sql = f"""SELECT {quoted(by)} AS key, max({quoted(column)}) AS value FROM {quoted(table)}
                  WHERE true{_tests(where)} GROUP BY 1"""
        return {row["key"]: row["value"] for row in self._query(sql, *where.values())}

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

    def spelling(self, table: str, span: range, by: str = ROWID) -> bytes:
        """`by` is the column whose number lies in the span."""
        columns = [
            f"iif(typeof({name}) = 'text', {name}, char(30) || quote({name}))"
            for name in map(quoted, self.tables[table])
        ]
        joined = ", ".join(f"CAST(group_concat({column}, char(31)) AS BLOB)" for column in (ROWID, *columns))
        sql = f"SELECT {joined} FROM {quoted(table)} WHERE {by} BETWEEN ? AND ?"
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
        self._query(
            f"INSERT {self._on_conflict(table)} INTO {quoted(table)} ({names}) VALUES ({marks})", *values.values()
        )
        return self._written(table, self._query("SELECT last_insert_rowid() AS id")[0]["id"], None)

    def update(self, table: str, rowid: RowId, values: Row) -> Row:
        before = self.row(table, rowid)
        settings = ", ".join(f"{quoted(column)} = {_placeholder(value)}" for column, value in values.items())
        sql = f"UPDATE {self._on_conflict(table)} {quoted(table)} SET {settings} WHERE {ROWID} = ?"
        self._query(sql, *values.values(), rowid)
        return self._written(table, rowid, before)

    def _on_conflict(self, table: str) -> str:
        """A table's own ON CONFLICT would drop another row, or our write, in silence.

        Only such a table is overruled, since the clause also overrules those in its triggers.
        """
        if table not in self._conflict_clauses:
            made = self._query("SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE", table)
            has_own = any(re.search(r"\bON\s+CONFLICT\b", row["sql"], re.IGNORECASE) for row in made)
            self._conflict_clauses[table] = "OR ABORT" if has_own else ""
        return self._conflict_clauses[table]

    def lost_to_triggers(self, table: str, rows: Sequence[Row], watched: Sequence[str]) -> list[str]:
        """The watched tables that would lack rows after these were deleted and put back. Nothing is changed."""
        raw, columns = driver(self._connection), [ROWID, *self.tables[table]]

        def size(name: str) -> int:
            return int(raw.execute(f"SELECT count(*) FROM {quoted(name)}").fetchall()[0][0])

        def content(name: str) -> Counter[Any]:
            return Counter(raw.execute(f"SELECT * FROM {quoted(name)}"))

        expected = {name: size(name) - len(rows) * (name == table) for name in watched}
        self._query("SAVEPOINT trial")
        for row in rows:
            self._query(f"DELETE FROM {quoted(table)} WHERE {ROWID} = ?", row[ROWID])
        shrunk = [name for name in watched if size(name) < expected[name]]
        for row in rows if shrunk else ():
            values = [row[column] for column in columns]
            names, marks = ", ".join(map(quoted, columns)), ", ".join(map(_placeholder, values))
            self._query(f"INSERT INTO {quoted(table)} ({names}) VALUES ({marks})", *values)
        after = {name: content(name) for name in shrunk}
        self._query("ROLLBACK TO trial")
        self._query("RELEASE trial")
        return [name for name in shrunk if content(name) - after[name]]

    def delete(self, table: str, rowid: RowId) -> None:
        self._log(table, rowid, self.row(table, rowid), None)
        self._query(f"DELETE FROM {quoted(table)} WHERE {ROWID} = ?", rowid)

    def count_up(self, table: str, column: str) -> int:
        """Raise a counter. It stays out of the patch: like SQLite's own, it must not go back at an undo."""
        self._query(f"UPDATE {quoted(table)} SET {quoted(column)} = {quoted(column)} + 1")
        return self.largest(table, column)

    @contextmanager
    def _unless_refused(self) -> Iterator[None]:
        self._query("SAVEPOINT replay")
        try:
            yield
        except (IntegrityError, UnfitPatchError):
            self._query("ROLLBACK TO replay")

    def commit(self, keep: Keep) -> list[str]:
        self._connection.commit()
        return self.advice

    def _query(self, sql: str, *values: Any) -> list[Row]:
        bound = tuple(value.encode("utf-8", "surrogateescape") if _is_garbled(value) else value for value in values)
        result = self._connection.exec_driver_sql(sql, bound)
        if not result.returns_rows:
            return []
        names = list(result.keys())
        return [dict(zip(names, row, strict=True)) for row in result.all()]


def _is_garbled(value: Any) -> bool:
    """Whether this text was not valid UTF-8 in the database, and so must be written back as the same bytes."""
    return isinstance(value, str) and printable(value) != value


def _tests(where: Row) -> str:
    return "".join(f" AND {quoted(column)} = {_placeholder(value)}" for column, value in where.items())


def _placeholder(value: Any) -> str:
    return "CAST(? AS TEXT)" if _is_garbled(value) else "?"
