"""Definable's SQLiteStore, with 8 columns (0.3 to 0.5) or 10, and its other databases, which are only named."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from memdesk.formats.chat.messages import removes_a_call
from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.document import Document
from memdesk.formats.format import Match
from memdesk.formats.pieces import Piece
from memdesk.formats.probe import Probe
from memdesk.formats.rows import RecordTable
from memdesk.frameworks.definable.entries import ABOUT_A_FACT, EntriesDocument, EntriesFormat, is_fact
from memdesk.model.changes import Create, Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.records import Kind, Record
from memdesk.model.values import Fields
from memdesk.storage.backing import Patch
from memdesk.storage.databases.database import Database

_TABLE = "session_entries"
_COLUMNS = ("memory_id", "session_id", "user_id", "role", "content", "message_data", "created_at", "updated_at")
_OTHER_DESIGNS = {
    "Cortex": {"cortex_records"},
    "v2": {"working_memory", "memory_index", "memory_entries"},
    "0.2": {"episodes", "atoms", "procedures", "topic_transitions"},
}


def _other_design(tables: dict[str, list[str]]) -> str | None:
    return next((name for name, needed in _OTHER_DESIGNS.items() if needed <= tables.keys()), None)


class DefinableDatabase(EntriesFormat[Database], DatabaseFormat):
    name = "definable-sqlite"
    grows_by_rows = True

    def detect(self, probe: Probe) -> Match:
        if set(_COLUMNS) <= set(probe.tables.get(_TABLE, ())):
            return Match.CERTAIN
        is_damaged = probe.name == "memory.db" and probe.path.parent.name == ".definable" and probe.is_damaged
        return Match.LIKELY if is_damaged else Match.NO

    def parse(self, backing: Database) -> DatabaseDocument:
        return DatabaseDocument(self, backing)

    def replay(self, backing: Database, patch: Patch, steps: Sequence[Step]) -> bool:
        return not removes_a_call(steps) and backing.replay(patch)


class DatabaseDocument(EntriesDocument[Database]):
    def __init__(self, owner: DefinableDatabase, database: Database) -> None:
        super().__init__(owner, database)
        if _TABLE not in database.tables_with(*_COLUMNS):
            raise StoreError(self.location, f"has no table {_TABLE}" if database.tables else "is empty")
        if design := _other_design(database.tables):
            self.warn(f"it also holds Definable {design} memory, which is unsupported and not shown")
        json_columns = {"message_data": dict, "semantic_data": dict}
        self._table = RecordTable(self, _TABLE, "memory_id", json_columns, lambda _, fields: self.entry(fields))

    def records(self) -> Iterator[Record]:
        return self._table.records()

    def pieces(self) -> list[Piece]:
        return self._table.pieces()

    def newest(self) -> Iterable[Record]:
        return self._table.newest()

    def entries_of(self, session: str, user: str) -> Iterable[Record]:
        return self._table.records(session_id=session, user_id=user)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        return list(map(self._table.find, wanted))

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return self._table.replace_all(updates)

    def remove(self, records: Sequence[Record]) -> list[Step]:
        chosen, steps = {record.id for record in records}, []
        for session, user in dict.fromkeys((r.fields["session_id"], r.fields["user_id"]) for r in records):
            entries = sorted(self._table.records(session_id=session, user_id=user), key=lambda r: r.position)
            steps += self._table.remove(with_companions(entries, chosen))
        return steps

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return self._table.restore_all(records)

    def create(self, request: Create) -> list[Step]:
        fields = self.new_entry(request, self.present_entries.owners)
        if is_fact(request):
            if "semantic_data" not in self.backing.tables[_TABLE]:
                raise InvalidEditError(f"{self.location} is from before Definable 0.6, and has no room for facts")
            about = {"lossless_content": request.text, "importance": 0.5, **request.details_for(ABOUT_A_FACT)}
            fields |= {"entry_type": "atom", "semantic_data": about}
            self.format.check(Kind.FACT, fields)
        return self._table.insert(fields)


class DefinableUnsupported(DatabaseFormat):
    """Listed with the reason, so that the user does not take it for memory that Memdesk overlooked."""

    name = "definable-unsupported"
    framework = "Definable"

    def detect(self, probe: Probe) -> Match:
        return Match.LIKELY if _other_design(probe.tables) else Match.NO

    def parse(self, backing: Database) -> Document[Database]:
        design = _other_design(backing.tables) or "other"
        raise StoreError(backing.location, f"is a Definable {design} database, which is unsupported")

    def with_text(self, record: Record, text: str) -> Fields:
        raise StoreError(record.store, "is unsupported")
