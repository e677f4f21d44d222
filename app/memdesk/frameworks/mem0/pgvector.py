"""mem0 on PostgreSQL with pgvector: a table for each collection. A bundle holds the same tables in SQLite."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress

from memdesk.formats.pieces import Piece, row_pieces
from memdesk.formats.tenants import Layout, Tenant
from memdesk.frameworks.mem0.memories import MemoriesDocument
from memdesk.frameworks.mem0.points import BOOKKEEPING, Point, Points, Read, blank
from memdesk.frameworks.mem0.redacting import changed_payload
from memdesk.frameworks.mem0.rules import MemoryRules
from memdesk.model.values import Fields, object_in
from memdesk.storage.copies import Changer
from memdesk.storage.databases.tables import ROWID, Row, Tables
from memdesk.storage.json import splice as json_splice

_COLUMNS = {"id", "vector", "payload"}


def _tables_in(layout: Layout) -> list[str]:
    return [name for name, columns in layout.items() if set(columns) >= _COLUMNS and name != BOOKKEEPING]


class TablePoints(Points):
    def __init__(self, backing: Tables, warn: Callable[[str], None]) -> None:
        super().__init__(warn)
        self._backing = backing

    def tables(self) -> list[str]:
        return _tables_in(self._backing.tables)

    def _read(self, table: str, row: Row) -> Point:
        return Point(table, str(row["id"]), object_in(row["payload"]) or {}, row)

    def pieces(self, read: Read) -> list[Piece]:
        def of(table: str) -> list[Piece]:
            return row_pieces(self._backing, table, lambda row: read(self._read(table, row)), size=128)

        return [piece for table in self.tables() for piece in of(table)]

    def all(self, table: str) -> Iterator[Point]:
        return (self._read(table, row) for row in self._backing.rows(table))

    def get(self, table: str, identifier: str) -> Point | None:
        return next((self._read(table, row) for row in self._backing.rows(table, id=identifier)), None)

    def size(self, table: str) -> None:
        return None  # the server refuses a vector of another size

    def saved_vector(self, point: Point) -> str | None:
        with suppress(TypeError, ValueError):
            return self.saved_form(list(map(float, json.loads(point.row["vector"]))), point)
        return None

    def fault_in(self, payload: Fields) -> str | None:
        has_nul = "\\u0000" in json.dumps(payload).replace("\\\\", "")
        return "PostgreSQL cannot hold a NUL character" if has_nul else None

    def _columns(self, payload: str, saved: str | None) -> Row:
        vector = {"vector": json.dumps(self.vector_in(saved), separators=(",", ":"))} if saved else {}
        return {"payload": payload, **vector}

    def update(self, point: Point, payload: Fields, saved: str | None) -> None:
        text = json_splice.rewrite(point.row["payload"], point.payload, payload, escape=False)
        self._backing.update(point.table, point.row[ROWID], self._columns(text, saved))

    def delete(self, point: Point) -> None:
        self._backing.delete(point.table, point.row[ROWID])

    def insert(self, point: Point, saved: str) -> None:
        text = json.dumps(point.payload, ensure_ascii=False)
        self._backing.insert(point.table, {"id": point.id, **self._columns(text, saved)})


class MemoryTables(MemoryRules, Tenant):
    def tables_in(self, layout: Layout) -> list[str]:
        return _tables_in(layout)

    def parse(self, backing: Tables) -> MemoriesDocument[Tables]:
        return MemoriesDocument(self, backing, lambda warn: TablePoints(backing, warn), self.lead)

    def change_copy(self, copy: Tables, change: Changer) -> None:
        points = TablePoints(copy, lambda _: None)
        for point in [point for table in points.tables() for point in points.all(table)]:
            payload, has_new_text = changed_payload(point.payload, change)
            if has_new_text:
                saved = points.saved_vector(point)
                points.update(point, payload, saved and points.saved_form(blank(len(points.vector_in(saved))), point))
