"""The SQLite provider that deepcrew's documentation shows: one table of keys and values."""

from __future__ import annotations

from dataclasses import replace

from memdesk.formats.base import Match
from memdesk.formats.deepcrew.pairs import PairsDocument, PairsFormat
from memdesk.formats.media import DatabaseFormat
from memdesk.formats.probe import Probe
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Preview, Question
from memdesk.storage.database import Database
from memdesk.storage.tables import ROWID

_COLUMNS = ["key", "value"]


class DeepcrewTable(PairsFormat[Database], DatabaseFormat):
    name = "deepcrew-sqlite"

    def detect(self, probe: Probe) -> Match:
        if probe.tables.get("memory") == _COLUMNS:
            return Match.LIKELY
        # Any program's settings look like this.
        return Match.POSSIBLE if probe.has_table(*_COLUMNS) else Match.NO

    def parse(self, backing: Database) -> TableDocument:
        return TableDocument(self, backing)


class TableDocument(PairsDocument[Database]):
    def __init__(self, owner: DeepcrewTable, database: Database) -> None:
        super().__init__(owner, database, {})
        tables = database.tables_with(*_COLUMNS)
        if not tables:
            raise StoreError(self.location, "has no table of keys and values" if database.tables else "is empty")
        self._table = "memory" if "memory" in tables else tables[0]
        self._rows = {}
        for row in database.rows(self._table):
            if isinstance(row["key"], str) and not isinstance(row["value"], bytes):
                self._rows[row["key"]] = row
                self._pairs[row["key"]] = row["value"]
            else:
                self.warn(f"row {row[ROWID]} of {self._table} is not text and was skipped")

    def preview(self, question: Question) -> Preview:
        found = super().preview(question)
        note = "Entries are matched as deepcrew's own providers do it; the provider for this table is yours."
        return replace(found, notes=[*found.notes, note])

    def flush(self) -> None:
        for key in self._rows.keys() - self._pairs.keys():
            self.backing.delete(self._table, self._rows.pop(key)[ROWID])
        for key, value in self._pairs.items():
            if key not in self._rows:
                if any(self.backing.rows(self._table, key=key)):
                    raise InvalidEditError(f"{self.location} already has “{key}”, with a value that is not text")
                self._rows[key] = self.backing.insert(self._table, {"key": key, "value": value})
            elif value != self._rows[key]["value"]:
                self._rows[key] = self.backing.update(self._table, self._rows[key][ROWID], {"value": value})
