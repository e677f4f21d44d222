"""Notebooks in the harness's PostgresMemoryStore: a row for each note, in a table of any name."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath, PurePosixPath

from memdesk.formats.tenants import Layout, Tenant
from memdesk.frameworks.pydantic_deep.note_rows import FILE_COLUMNS, RowsDocument, RowsFormat
from memdesk.model.changes import Create
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record, collection_id
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.postgres import Postgres
from memdesk.storage.databases.tables import ROWID, Tables

_DEFAULT_TABLE = "agent_memory"
_IN_SQLITE = "memory_files"


class NotebookTables(RowsFormat[Tables], Tenant):
    """A collection is the lead and a note's path. Between them, a table that is not the default one has `NAME:`."""

    def tables_in(self, layout: Layout) -> list[str]:
        """The harness's own SQLite file is another format's."""
        found = [table for table, columns in layout.items() if set(FILE_COLUMNS) <= set(columns)]
        return [] if {_IN_SQLITE, "memory_metadata"} <= layout.keys() else found

    def parse(self, backing: Tables) -> TablesDocument:
        return TablesDocument(self, backing)

    def name_of(self, table: str, path: str) -> str:
        return self.lead + (path if table == _DEFAULT_TABLE and ":" not in path else f"{table}:{path}")

    def place_named(self, collection: str) -> tuple[str, str]:
        """The table and the path."""
        table, colon, path = collection.removeprefix(self.lead).partition(":")
        return (table, path) if colon else (_DEFAULT_TABLE, table)

    def path_of(self, store: str, collection: str) -> PurePath:
        return PurePosixPath(self.place_named(collection)[1])

    def renamed(self, whole: Record, name: str) -> Record:
        moved = super().renamed(whole, name)
        collection = self.name_of(self.place_named(whole.collection)[0], moved.collection)
        return replace(moved, id=collection_id(whole.store, collection), collection=collection)


class TablesDocument(RowsDocument[Tables]):
    format: NotebookTables

    def __init__(self, owner: NotebookTables, database: Tables) -> None:
        super().__init__(owner, database)
        self._tables = owner.tables_in(database.tables)
        for table in self._tables:
            for row in database.rows(table):
                self.load_row(owner.name_of(table, str(row["path"])), row)

    def text_for(self, request: Create) -> str:
        name = super().text_for(request)
        if name in self._stored:
            return name
        table, path = self.format.place_named(name)
        if table not in self._tables and ":" not in name.removeprefix(self.format.lead):
            table = self._tables[0]
        return self.format.name_of(table, str(PurePosixPath(path)))

    def store(self, name: str, text: str | None) -> None:
        """Stage a note with a new version number, or a write that the agent has already prepared would replace it."""
        table, path = self.format.place_named(name)
        if table not in self._tables:
            raise InvalidEditError(f"{self.location} has no table {table} of notes; its agent makes that")
        # The notes were read without a lock. This second reading takes it, so check that the note is unchanged.
        row = next(self.backing.rows(table, path=path), None)
        if (row["content"] if row else None) != self._stored.get(name):
            self.backing.is_outdated = True
        if text is not None and "\0" in text:
            raise InvalidEditError("PostgreSQL cannot store the character U+0000 (NUL); leave it out")
        if row and text is None:
            self.backing.delete(table, row[ROWID])
        elif row:
            self.backing.update(table, row[ROWID], {"content": text, "version": self._next_version(table)})
        elif text is not None:
            self.backing.insert(table, {"path": path, "content": text, "version": self._next_version(table)})

    def _next_version(self, table: str) -> int:
        if isinstance(self.backing, Postgres):
            return self.backing.next_value(table, f"{table}_versions")
        assert isinstance(self.backing, Database)  # a bundle's copy
        return self.backing.largest(table, "version") + 1
