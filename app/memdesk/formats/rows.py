"""Shared by the formats that keep one record in each row of a table."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from memdesk.formats.document import Document
from memdesk.formats.pieces import NEWEST, Piece, row_pieces
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.values import ABSENT, Fields, same
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, Row, pack_row, unpack_row
from memdesk.storage.json import splice as json_splice


class RecordTable:
    """A table whose rows are records. A record's fields are its columns, with those that hold JSON decoded."""

    def __init__(
        self,
        document: Document[Database],
        name: str,
        key: str,
        json_columns: Mapping[str, type],
        describe: Callable[[str, Fields], Record],
    ) -> None:
        """`describe` is given the table's name and a row's fields."""
        self._document = document
        self._database = document.backing
        self.name = name
        self._key = key
        self._json_columns = json_columns
        self._describe = describe

    def records(self, **where: Any) -> Iterator[Record]:
        return filter(None, map(self._record, self._database.rows(self.name, **where)))

    def pieces(self) -> list[Piece]:
        return row_pieces(self._database, self.name, lambda row: filter(None, [self._record(row)]))

    def newest(self) -> Iterator[Record]:
        return filter(None, map(self._record, self._database.last_rows(self.name, NEWEST)))

    def _record(self, row: Row) -> Record | None:
        fields = pack_row({column: value for column, value in row.items() if column != ROWID})
        for column, wanted in self._json_columns.items():
            if row.get(column) is None:
                continue
            try:
                fields[column] = json.loads(row[column])
            except (TypeError, ValueError, RecursionError):
                fields[column] = ABSENT
            if not (fields[column] is None or isinstance(fields[column], wanted)):
                self._document.warn(f"the row “{row[self._key]}” of {self.name} has damaged {column} and was skipped")
                return None
        return replace(self._describe(self.name, fields), key=self.name, extra={"row": row[ROWID]})

    def _row(self, record: Record) -> Row | None:
        return next(self._database.rows(self.name, **{self._key: record.fields[self._key]}), None)

    def find(self, wanted: Record) -> Record | None:
        row = self._row(wanted)
        return self._record(row) if row else None

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        row = self._row(current)
        assert row is not None
        if fields.keys() != current.fields.keys() or not same(fields[self._key], current.fields[self._key]):
            raise InvalidEditError(f"the fields are the columns of {self.name}, and they and {self._key} are fixed")
        changed = {
            name: value for name, value in fields.items() if json.dumps(value) != json.dumps(current.fields[name])
        }
        values = self._columns(changed)
        for column in self._json_columns.keys() & changed.keys():
            if isinstance(row[column], str) and changed[column] is not None:
                values[column] = json_splice.rewrite(row[column], current.fields[column], changed[column])
        return [Step(current, self._record(self._database.update(self.name, row[ROWID], values)))]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return [step for current, fields in updates for step in self.replace(current, fields)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        for record in records:
            self._database.delete(self.name, record.extra["row"])
        return [Step(record, None) for record in records]

    def restore(self, record: Record) -> list[Step]:
        is_free = self._database.row(self.name, record.extra["row"]) is None
        return self.insert({**record.fields, **({ROWID: record.extra["row"]} if is_free else {})})

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for record in records for step in self.restore(record)]

    def insert(self, fields: Fields) -> list[Step]:
        if any(self._database.rows(self.name, **{self._key: fields[self._key]})):
            raise InvalidEditError(f"{self._document.location} already has “{fields[self._key]}”")
        return [Step(None, self._record(self._database.insert(self.name, self._columns(fields))))]

    def _columns(self, fields: Fields) -> Row:
        encoded = {
            name: json.dumps(v) if name in self._json_columns and v is not None else v for name, v in fields.items()
        }
        for name, value in encoded.items():
            is_blob = isinstance(value, dict) and list(value) == ["blob"]
            if (isinstance(value, list | dict) and not is_blob) or (isinstance(value, int) and abs(value) >= 2**63):
                raise InvalidEditError(f"the column {name} holds one text or number")
        return unpack_row(encoded)
