"""The rows of one table of a SQLite database, and what its schema says of the tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from memdesk.formats.mapped.paths import is_blob
from memdesk.formats.mapped.rows import RecordRows, Row, changed_fields, decoded, json_cell, json_in, text_in
from memdesk.formats.pieces import Piece, row_pieces
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.mappings import TOP
from memdesk.model.records import Record
from memdesk.model.values import ABSENT, Fields, same
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, pack_row, unpack_row

_WITHOUT_ROWID = re.compile(r"\)[^)]*\bWITHOUT\s+ROWID\b[^)]*$", re.IGNORECASE)
_MODULE = re.compile(r"CREATE\s+VIRTUAL\b.*?\bUSING\s+(\w+)", re.IGNORECASE | re.DOTALL)
_EVENT = re.compile(r"\s(INSERT|UPDATE|DELETE)\s+(?:OF\s(.*?)\s)?ON\b(.*)", re.IGNORECASE | re.DOTALL)
# The endings of the tables in which a virtual table keeps its data.
_SHADOWS = r"_(data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowids?|info|\w*chunks\d*)"


class Schema:
    def __init__(self, database: Database) -> None:
        self._database = database
        made = [row for row in database.rows("sqlite_master") if row["sql"]]
        tables = {row["name"]: row["sql"] for row in made if row["type"] == "table"}
        # Each with its module, such as fts5.
        self.virtual = {name: found[1].lower() for name, sql in tables.items() if (found := _MODULE.match(sql))}
        self.triggers = [(row["tbl_name"], row["sql"]) for row in made if row["type"] == "trigger"]
        own = [
            name
            for name in database.tables
            if not name.startswith("sqlite_")
            and not any(re.fullmatch(re.escape(v) + _SHADOWS, name) for v in self.virtual)
        ]
        self.without_rowid = [name for name in own if _WITHOUT_ROWID.search(tables.get(name, ""))]
        self.tables = [name for name in own if name not in self.without_rowid]

    def kept_in_step(self, table: str, column: str) -> Callable[[str], bool]:
        """A test for the tables that triggers name both when this column is edited and when a row is deleted."""
        bodies = {"insert": "", "update": "", "delete": ""}
        for owner, sql in self.triggers:
            found = _EVENT.search(sql) if owner.lower() == table.lower() else None
            if found and (not found[2] or _is_named(column, found[2])):
                bodies[found[1].lower()] += f" {found[3]}"
        return lambda other: _is_named(other, bodies["update"]) and _is_named(other, bodies["delete"])

    def named_by_triggers(self) -> list[str]:
        everything = " ".join(sql for _, sql in self.triggers)
        return [name for name in (*self.tables, *self.without_rowid) if _is_named(name, everything)]

    def columns(self, table: str) -> list[Fields]:
        """As SQLite describes them: `name`, `type`, `dflt_value` and `pk`."""
        return list(self._database.rows("pragma_table_info", arg=table))

    def primary_key(self, table: str) -> list[str]:
        return [column["name"] for column in sorted(self.columns(table), key=lambda c: c["pk"]) if column["pk"]]

    def links_to(self, table: str) -> list[tuple[str, dict[str, str]]]:
        """Each table with a foreign key to this one, and which of its columns names which of this one's."""
        links = defaultdict[tuple[str, int], dict[str, str]](dict)
        names = {name.lower(): name for name in self._database.tables[table]}
        for child in self.tables:
            for key in self._database.rows("pragma_foreign_key_list", arg=child):
                if key["table"].lower() == table.lower():
                    parent = key["to"] or "".join(self.primary_key(table)[key["seq"] : key["seq"] + 1])
                    if parent.lower() in names:
                        links[child, key["id"]][key["from"]] = names[parent.lower()]
        return [(child, columns) for (child, _), columns in links.items()]


def _is_named(name: str, sql: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE))


def table_in(database: Database, records: str) -> tuple[str, str]:
    """The table that `records` starts with, and the rest of that path."""
    named = [name for name in database.tables if records == name or records.startswith(name + ".")]
    if not named:
        have = ", ".join(Schema(database).tables) or "none"
        raise StoreError(database.location, f"has no table “{records}”; its tables are: {have}")
    table = max(named, key=len)
    return table, records[len(table) + 1 :] or TOP


class TableRows(RecordRows):
    def __init__(self, database: Database, table: str, json_columns: Sequence[str]) -> None:
        self._database, self.name, self._json_columns = database, table, json_columns
        self.columns = database.tables[table]

    @cached_property
    def _keys(self) -> set[str]:
        """The columns by which a row is known, also to other tables."""
        schema = Schema(self._database)
        linked = (name for _, columns in schema.links_to(self.name) for name in columns.values())
        return {*schema.primary_key(self.name), *linked}

    def _row(self, stored: Fields) -> Row:
        cells = {name: stored[name] for name in self.columns}
        for name in self._json_columns:
            if isinstance(cells.get(name), bytes) and json_in(text := text_in(cells[name])) is not ABSENT:
                cells[name] = text
        return Row(stored[ROWID], decoded(pack_row(cells), self._json_columns))

    def all(self) -> Iterator[Row]:
        return map(self._row, self._database.rows(self.name))

    def at(self, number: int) -> Row | None:
        stored = self._database.row(self.name, number)
        return self._row(stored) if stored else None

    def sample(self, count: int) -> list[Row]:
        stored = [*islice(self._database.rows(self.name), count), *self._database.last_rows(self.name, count)]
        return [self._row(row) for row in {row[ROWID]: row for row in stored}.values()]

    def where(self, number: int) -> str:
        return f"row {number} of {self.name}"

    def pieces(self, read: Callable[[Row], Record]) -> list[Piece]:
        return row_pieces(self._database, self.name, lambda stored: [read(self._row(stored))], stable=False)

    def replace(self, number: int, old: Any, new: Any) -> None:
        if new.keys() != old.keys():
            raise InvalidEditError(f"the fields are the columns of {self.name}, so none can be added or removed")
        changed = changed_fields(old, new)
        if fixed := changed.keys() & self._keys:
            raise InvalidEditError(f"{min(fixed)} is a key of {self.name}, and cannot be changed")
        if changed:
            self._database.update(self.name, number, self._cells(changed, self._database.row(self.name, number) or {}))

    def _cells(self, fields: Fields, stored: Fields) -> Fields:
        cells = dict(fields)
        for name, value in fields.items():
            old = stored.get(name)
            if is_blob(value):
                cells[name] = unpack_row({name: value})[name]
            elif name in self._json_columns and isinstance(old, bytes):
                cell = json_cell(text_in(old), value)
                cells[name] = cell if cell is None else cell.encode("utf-8", "surrogateescape")
            elif name in self._json_columns:
                cells[name] = json_cell(old, value)
            elif isinstance(value, list | dict) or (isinstance(value, int) and abs(value) >= 2**63):
                raise InvalidEditError(f"the column {name} holds one text or number")
        return cells

    def remove(self, numbers: Collection[int]) -> dict[int, Fields]:
        stored = {number: self._database.row(self.name, number) or {} for number in numbers}
        schema = Schema(self._database)
        watched = schema.named_by_triggers()
        if watched and (lost := self._database.lost_to_triggers(self.name, list(stored.values()), watched)):
            raise InvalidEditError(
                f"a trigger would also delete rows of the table {lost[0]}, which no undo could bring back, "
                "so nothing was deleted"
            )
        for number in numbers:
            self._database.delete(self.name, number)
        for child, columns in schema.links_to(self.name):
            gone = {tuple(row[name] for name in columns.values()) for row in stored.values()}
            keys = (tuple(row[name] for name in columns) for row in self._database.rows(child))
            if any(key in gone and None not in key for key in keys):
                raise InvalidEditError(f"rows of the table {child} refer to that record, so nothing was deleted")
        return {
            number: {"cells": pack_row({name: row[name] for name in self.columns})} for number, row in stored.items()
        }

    def put_back(self, records: Sequence[Record]) -> list[int]:
        return [self._insert(record) for record in records]

    @cached_property
    def _declared(self) -> list[Fields]:
        return Schema(self._database).columns(self.name)

    def self_filling(self) -> Collection[str]:
        keys = [column for column in self._declared if column["pk"]]
        is_row_number = len(keys) == 1 and keys[0]["type"].upper() == "INTEGER"
        with_default = [column for column in self._declared if column["dflt_value"] not in (None, "NULL", "''")]
        return [column["name"] for column in with_default + (keys if is_row_number else [])]

    def append(self, fields: Fields, *, is_bare: bool) -> int:
        filled = {*self.self_filling(), *(name for name, value in fields.items() if value is not None)}
        for column in self._declared:
            is_needed = column["pk"] or (column["notnull"] and column["dflt_value"] is None)
            if is_needed and column["name"] not in filled:
                raise InvalidEditError(f"a row of {self.name} needs a value for {column['name']}; import it with one")
        last = next(iter(self._database.last_rows(self.name, 1)), {})  # it shows how JSON is spelled in a column
        return int(self._database.insert(self.name, self._cells(fields, last))[ROWID])

    def _insert(self, record: Record) -> int:
        old = unpack_row(record.extra.get("cells", {}))
        if old.keys() == set(self.columns) and same(self._row({**old, ROWID: 0}).value, record.fields):
            cells = old
        else:
            cells = self._cells(record.fields, old)
        is_free = self._database.row(self.name, record.position) is None
        return int(self._database.insert(self.name, ({ROWID: record.position} if is_free else {}) | cells)[ROWID])
