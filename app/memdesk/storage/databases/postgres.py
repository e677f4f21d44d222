"""The tables of one PostgreSQL schema as a store. Values travel as text or bytes, so that each comes back exactly."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from memdesk.model.errors import StoreError
from memdesk.storage.backing import Keep, Patch, StoreMovedError
from memdesk.storage.databases.database import quoted
from memdesk.storage.databases.postgres_connection import connected
from memdesk.storage.databases.servers import Address
from memdesk.storage.databases.tables import ALL_ROWS, BATCH_OF_ROWS, ROWID, Row, RowId, Tables, UnfitPatchError

if TYPE_CHECKING:
    from psycopg import Connection

# Set for one transaction at a time: behind a connection pooler, a session's settings would reach the agents.
# The wait for a lock is under the second after which the server ends a deadlock, so that we give way, not an agent.
_SETTINGS = """SET LOCAL lock_timeout = 900; SET LOCAL statement_timeout = 60000; SET LOCAL datestyle = ISO;
    SET LOCAL idle_in_transaction_session_timeout = 60000; SET LOCAL extra_float_digits = 3"""
_COLUMNS = """
    SELECT c.relname, format('%I.%I', n.nspname, c.relname), a.attname,
           a.atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype),
           a.atttypid = 'bytea'::regtype AND NOT a.attnum = ANY(k.conkey),
           row_security_active(c.oid), array_position(k.conkey, a.attnum), has_table_privilege(c.oid, 'SELECT')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE NOT c.relispartition AND n.nspname != 'pg_catalog'
      AND CASE WHEN $1::text IS NULL THEN pg_table_is_visible(c.oid) ELSE n.nspname = $1 END
    ORDER BY c.oid, a.attnum"""
_DEPENDANTS = """
    SELECT conrelid::regclass::text,
           (SELECT string_agg(format('child.%I = parent.%I', mine.attname, theirs.attname), ' AND ')
            FROM unnest(conkey, confkey) AS pair(here, there), pg_attribute mine, pg_attribute theirs
            WHERE (mine.attrelid, mine.attnum, theirs.attrelid, theirs.attnum) = (conrelid, here, confrelid, there))
    FROM pg_constraint WHERE contype = 'f' AND confrelid = $1::regclass"""
# Every write gives a row a new xmin, so the server need not read the values to tell what changed.
_MARK = "hashtextextended(concat_ws(' ', tableoid, xmin, ctid), 0)"


class _Part(NamedTuple):
    """The rows from one key up to another, either of which may be open."""

    start: list[Any] | None
    stop: list[Any] | None
    rows: int
    marks: int  # their sum


# Each table's parts, with the state of the server that they are of. An idle server is then not scanned at all.
_surveys: dict[tuple[str, str], tuple[object, list[_Part]]] = {}
_groups: dict[tuple[str, str, str], tuple[object, dict[str, str]]] = {}


class _InUseError(StoreError):
    """Deleting a row would take others with it."""


@dataclass
class _Table:
    name: str  # quoted, with its schema
    columns: dict[str, bool] = field(default_factory=dict)  # whether each is a whole number
    key: list[str] = field(default_factory=list)
    binary: set[str] = field(default_factory=set)  # these travel as bytes

    @property
    def is_numbered(self) -> bool:
        return len(self.key) == 1 and self.columns[self.key[0]]

    @property
    def keys(self) -> str:
        return ", ".join(f"parent.{quoted(name)}" for name in self.key)

    @property
    def values(self) -> str:
        casts = {name: "" if whole or name in self.binary else "::text" for name, whole in self.columns.items()}
        return ", ".join(f"parent.{quoted(name)}{cast}" for name, cast in casts.items())

    def row_of(self, values: Sequence[Any]) -> Row:
        row = dict(zip(self.columns, values, strict=True))
        return {ROWID: row[self.key[0]] if self.is_numbered else json.dumps([row[name] for name in self.key]), **row}

    def where(self, rowid: RowId) -> Row:
        return dict(zip(self.key, json.loads(rowid) if isinstance(rowid, str) else [rowid], strict=True))


@contextmanager
def open_postgres(location: str, address: Address, *, write: bool, renewed: Sequence[str]) -> Iterator[Postgres]:
    """Open a PostgreSQL database. Raises StoreError."""
    with connected(location, address) as connection:
        if write:
            connection.execute(f"BEGIN; {_SETTINGS}")
        server = Postgres(location, connection, address.options.get("schema"), write=write)
        server.renewed = renewed
        yield server


class Postgres(Tables):
    """For a write, each row that is looked up is locked, so it is still as it was compared when it is changed."""

    def __init__(self, location: str, connection: Connection[Any], schema: str | None, *, write: bool) -> None:
        super().__init__(location)
        self._connection, self._write = connection, write
        self.zone = connection.info.timezone
        self._layout: dict[str, _Table] = {}
        self._parts: dict[str, list[_Part]] = {}
        self._started = ""
        self._dependants = cache(lambda name: self._query(_DEPENDANTS, name))
        self._locked: dict[tuple[str, RowId], Row] = {}
        columns, self.denied = [], {}
        for *described, is_readable in self._query(_COLUMNS, schema):
            if is_readable:
                columns.append(described)
            else:
                self.denied.setdefault(described[0], []).append(described[2])
        for table, name, column, is_whole, is_binary, *_ in columns:
            self._layout.setdefault(table, _Table(name)).columns[column] = is_whole
            if is_binary:
                self._layout[table].binary.add(column)
        self.guarded = {table for table, *_, is_guarded, _ in columns if is_guarded}
        for table, _, column, *_ in sorted((each for each in columns if each[-1]), key=lambda each: each[-1]):
            self._layout[table].key.append(column)

    def _list_tables(self) -> dict[str, list[str]]:
        return {name: list(table.columns) for name, table in self._layout.items()}

    def key_of(self, table: str) -> list[str]:
        return self._layout[table].key

    def is_numbered(self, table: str) -> bool:
        return self._layout[table].is_numbered

    def references(self, table: str) -> list[str]:
        sql = """SELECT relname FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid
                 WHERE contype = 'f' AND conrelid = $1::regclass"""
        return [name for (name,) in self._query(sql, self._layout[table].name)]

    def rows(self, table: str, span: range = ALL_ROWS, /, **where: Any) -> Iterator[Row]:
        layout, is_locking = self._layout[table], self._write and bool(where)
        if is_locking and table in self.guarded:
            self._require_lockable(table, where)
        part = None if span == ALL_ROWS else self._parts[table][span.start]
        bounds, count, marks = {">=": part and part.start, "<": part and part.stop}, 0, 0
        while True:
            tests, values = [_equal(where) or "true"], list(where.values())
            for sign, key in bounds.items():
                tests += [f"({layout.keys}) {sign} ({_marks(key, len(values))})"] if key else []
                values += key or []
            sql = f"""SELECT {_MARK}, {layout.values} FROM {layout.name} AS parent WHERE {" AND ".join(tests)}
                      ORDER BY {layout.keys} LIMIT {BATCH_OF_ROWS} {"FOR UPDATE" if is_locking else ""}"""
            found = self._query(sql, *values)
            batch = [layout.row_of(each[1:]) for each in found]
            count += len(found)
            marks += sum(each[0] for each in found)
            self._locked |= {(table, row[ROWID]): row for row in batch if is_locking}
            yield from batch
            if len(batch) < BATCH_OF_ROWS:
                break
            bounds = {">": [batch[-1][name] for name in layout.key], "<": bounds["<"]}
        if part:  # what was really read, which an agent may have changed since the survey
            self._parts[table][span.start] = part._replace(rows=count, marks=marks)

    def _require_lockable(self, table: str, where: Row) -> None:
        """A look that locks leaves out a row that a policy lets this user read but not change, as if it had gone."""
        rows = f"SELECT 1 FROM {self._layout[table].name} AS parent WHERE {_equal(where)}"
        sql = f"SELECT (SELECT count(*) FROM ({rows}) AS seen) > (SELECT count(*) FROM ({rows} FOR UPDATE) AS locked)"
        if self._query(sql, *where.values())[0][0]:
            raise self._kept_from(table, "change")

    def _kept_from(self, table: str, verb: str) -> StoreError:
        cause = "a row-level security policy" if table in self.guarded else "a trigger or a rule"
        return StoreError(self.location, f"has {cause} on {table} that does not let this user {verb} that row")

    def next_value(self, table: str, sequence: str) -> int:
        """Draw from a sequence in the table's schema. Like a counter in SQLite, it does not go back at an undo."""
        sql = """SELECT nextval(format('%s.%I', relnamespace::regnamespace, $2::text)) FROM pg_class
                 WHERE oid = $1::regclass"""
        return int(self._query(sql, self._layout[table].name, sequence)[0][0])

    def row(self, table: str, rowid: RowId) -> Row | None:
        return self._locked.get((table, rowid)) or next(self.rows(table, **self._layout[table].where(rowid)), None)

    def distinct(self, table: str, column: str) -> list[Any]:
        return [value for (value,) in self._query(f"SELECT DISTINCT {quoted(column)} FROM {self._layout[table].name}")]

    def greatest(self, table: str, column: str, by: str, /, **where: Any) -> dict[Any, Any]:
        sql = f"""SELECT {quoted(by)}, max({quoted(column)}) FROM {self._layout[table].name} AS parent
                  WHERE {_equal(where) or "true"} GROUP BY 1"""
        return dict(self._query(sql, *where.values()))

    def marks_by(self, table: str, column: str) -> dict[str, str]:
        """For each value of a column, a fingerprint of its rows. No value of another column is read."""
        state, place = self._state(), (self.location, table, column)
        if _groups.get(place, [None])[0] != state:
            sql = f"SELECT {quoted(column)}::text, sum({_MARK}) FROM {self._layout[table].name} GROUP BY 1"
            _groups[place] = state, {value: f"{marks} {state[1]}" for value, marks in self._query(sql)}
        return _groups[place][1]

    def _state(self) -> Any:
        """It changes at every commit on the server. Its second part is when the server started."""
        return self._query("SELECT txid_current_snapshot()::text, pg_postmaster_start_time()::text")[0]

    def last_rows(self, table: str, count: int) -> list[Row]:
        layout = self._layout[table]
        sql = f"SELECT {layout.values} FROM {layout.name} AS parent ORDER BY ({layout.keys}) DESC LIMIT {count}"
        return [layout.row_of(values) for values in reversed(self._query(sql))]

    def spans(self, table: str, size: int) -> list[range]:
        """Each stands for one part, and counts no rows."""
        state = self._state()
        if _surveys.get((self.location, table), [None])[0] != state:
            _surveys[self.location, table] = state, self._survey(self._layout[table], size)
        self._parts[table], self._started = list(_surveys[self.location, table][1]), state[1]
        return [range(number, number + 1) for number in range(len(self._parts[table]))]

    def _survey(self, layout: _Table, size: int) -> list[_Part]:
        """Without row numbers, a part starts at each key with a certain hash, so that a write disturbs only its own."""
        if layout.is_numbered:
            sql = f"""SELECT ARRAY[floor({layout.keys} / {size}.0)::bigint * {size}], count(*), sum({_MARK})
                      FROM {layout.name} AS parent GROUP BY 1 ORDER BY 1"""
        else:
            key_texts = ", ".join(f"{quoted(name)}::text" for name in layout.key)
            starts = f"hashtext(concat({layout.keys})) % {size // 2} = 0"
            sql = f"""SELECT max(opening), count(*), sum(mark) FROM (
                          SELECT CASE WHEN {starts} THEN ARRAY[{key_texts}] END AS opening,
                                 {_MARK} AS mark, count(*) FILTER (WHERE {starts}) OVER (ORDER BY {layout.keys}) AS part
                          FROM {layout.name} AS parent) AS marked GROUP BY part ORDER BY part"""
        found = self._query(sql)
        stops = [*(start for start, _, _ in found[1:]), None]
        return [
            _Part(start, stop, count, int(marks)) for (start, count, marks), stop in zip(found, stops, strict=False)
        ]

    def spelling(self, table: str, span: range) -> bytes:
        part = self._parts[table][span.start]
        return repr((part.start, part.rows, part.marks, self._started)).encode()

    def insert(self, table: str, values: Row) -> Row:
        layout, values = self._layout[table], {name: value for name, value in values.items() if name != ROWID}
        sql = f"""INSERT INTO {layout.name} AS parent ({", ".join(map(quoted, values))}) VALUES ({_marks(values)})
                  RETURNING {layout.values}"""
        rowid = layout.row_of(self._query(sql, *values.values())[0])[ROWID]
        if layout.is_numbered and layout.key[0] in values:
            # In a table that was started anew, the agent's own numbers would one day run into this one.
            catch_up = """SELECT setval(counter, $3) FROM pg_get_serial_sequence($1, $2) AS counter
                          WHERE coalesce(pg_sequence_last_value(counter::regclass), 0) < $3"""
            self._query(catch_up, layout.name, layout.key[0], rowid)
        return self._written(table, rowid, None)

    def update(self, table: str, rowid: RowId, values: Row) -> Row:
        layout, before = self._layout[table], self.row(table, rowid)
        where = layout.where(rowid)
        settings = ", ".join(f"{quoted(name)} = ${number}" for number, name in enumerate(values, len(where) + 1))
        sql = f"UPDATE {layout.name} AS parent SET {settings} WHERE {_equal(where)} RETURNING 1"
        if not self._query(sql, *where.values(), *values.values()):
            raise self._kept_from(table, "change")
        self._locked.pop((table, rowid), None)
        return self._written(table, rowid, before)

    def delete(self, table: str, rowid: RowId) -> None:
        layout, before = self._layout[table], self.row(table, rowid)
        where = layout.where(rowid)
        # A cascade would remove rows that no undo knows of.
        for child, joined in self._dependants(layout.name):
            sql = f"SELECT 1 FROM {layout.name} AS parent JOIN {child} AS child ON {joined} WHERE {_equal(where)}"
            if self._query(f"{sql} LIMIT 1", *where.values()):
                raise _InUseError(self.location, f"has rows in {child} that depend on this one in {table}")
        self._log(table, rowid, before, None)
        self._locked.pop((table, rowid), None)
        sql = f"DELETE FROM {layout.name} AS parent WHERE {_equal(where)} RETURNING 1"
        if not self._query(sql, *where.values()) and before:
            raise self._kept_from(table, "delete")

    @contextmanager
    def _unless_refused(self) -> Iterator[None]:
        from psycopg import IntegrityError

        self._query("SAVEPOINT replay")
        try:
            yield
        except (IntegrityError, _InUseError, UnfitPatchError):
            self._query("ROLLBACK TO replay")
            self._locked.clear()

    def _leaves_orphans(self, patch: Patch) -> bool:
        return False  # the server has refused a row without its parent, and `delete` a parent with children

    def commit(self, keep: Keep) -> list[str]:
        if self.is_outdated:
            raise StoreMovedError
        self._query("COMMIT")
        return self.advice

    def _query(self, sql: str, *values: Any) -> list[Any]:
        if not self._write:
            self._connection.execute(f"BEGIN READ ONLY; {_SETTINGS}")
        cursor = self._connection.execute(sql, values or None)
        found = cursor.fetchall() if cursor.description else []
        if not self._write:
            self._connection.execute("COMMIT")
        return found


def _equal(where: Row) -> str:
    return " AND ".join(f"parent.{quoted(name)} = ${number}" for number, name in enumerate(where, 1))


def _marks(values: Sized, taken: int = 0) -> str:
    return ", ".join(f"${taken + number + 1}" for number in range(len(values)))
