"""mem0's `history.db`: what it added, updated and deleted, and the last messages that it was given."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.document import Document
from memdesk.formats.format import Match
from memdesk.formats.pieces import Piece
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.rows import RecordTable
from memdesk.frameworks.mem0.rules import FRAMEWORK, own_folder
from memdesk.model.changes import Create, Step, Template
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Collection, Kind, Part, Record, Shape
from memdesk.model.values import Fields, shown
from memdesk.storage.databases.database import Database

_HISTORY, _MESSAGES = "history", "messages"
_COLUMNS = {
    _HISTORY: ("id", "memory_id", "old_memory", "new_memory", "event", "created_at", "updated_at"),
    _MESSAGES: ("id", "session_scope", "role", "content", "created_at"),
}
_EVENTS = {"ADD": "Added", "UPDATE": "Updated", "DELETE": "Deleted"}
_SENT = 10
_ROLES = ("user", "assistant")


def _text_field(fields: Fields) -> str:
    if "content" in fields:
        return "content"
    return "old_memory" if fields["new_memory"] is None else "new_memory"


class Mem0History(DatabaseFormat):
    name = "mem0-history"
    framework = FRAMEWORK
    templates = (Template(Kind.MESSAGE, "Message", user="User", roles=_ROLES),)
    unshown_fields = ("old_memory",)

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(FRAMEWORK, own_folder())]

    def detect(self, probe: Probe) -> Match:
        return Match.CERTAIN if set(_COLUMNS[_HISTORY]) <= set(probe.tables.get(_HISTORY, ())) else Match.NO

    def parse(self, backing: Database) -> HistoryDocument:
        return HistoryDocument(self, backing)

    def with_text(self, record: Record, text: str) -> Fields:
        return {**record.fields, _text_field(record.fields): text}


class HistoryDocument(Document[Database], Recall):
    def __init__(self, owner: Mem0History, database: Database) -> None:
        super().__init__(owner, database)
        names = [name for name, columns in _COLUMNS.items() if name in database.tables_with(*columns)]
        if _HISTORY not in names:
            raise StoreError(self.location, "has no table of mem0's history" if database.tables else "is empty")
        self._tables = {name: RecordTable(self, name, "id", {}, self._describe) for name in names}

    def _describe(self, table: str, fields: Fields) -> Record:
        saved = fields.get("updated_at") or fields["created_at"]
        time = self.time(saved, f"the row {fields['id']} of {table}", zone=UTC)
        text, position = shown(fields[_text_field(fields)] or ""), int(time.timestamp() * 1e6) if time else 0
        scope = shown(fields["session_scope"]) if table == _MESSAGES else _HISTORY
        record = self.record(
            Kind.MESSAGE, scope, shown(fields["id"]), text=text, time=time, position=position, fields=fields
        )
        if table == _MESSAGES:
            return replace(record, role=shown(fields["role"] or "") or None, user=self.collection(scope).user)
        earlier = shown(fields["old_memory"] or "") if fields["new_memory"] is not None else ""
        return replace(
            record,
            part=Part.OTHER,
            title=_EVENTS.get(fields["event"], shown(fields["event"])),
            keywords=f"{shown(fields['memory_id'])}\n{earlier}",
            notice=earlier and f"Before: {earlier}",
        )

    def records(self) -> Iterator[Record]:
        return (record for table in self._tables.values() for record in table.records())

    def pieces(self) -> list[Piece]:
        return [piece for table in self._tables.values() for piece in table.pieces()]

    def collection(self, name: str) -> Collection:
        if name == _HISTORY:
            return Collection(name, Kind.MESSAGE, "mem0's history", Shape.CONVERSATION)
        scope = dict(part.partition("=")[::2] for part in name.split("&"))
        title = f"Last messages of {', '.join(scope.values())}"
        return Collection(name, Kind.MESSAGE, title, Shape.CONVERSATION, scope.get("user_id"))

    def preview(self, question: Question) -> Preview:
        if question.collection == _HISTORY or _MESSAGES not in self._tables:
            return Preview(notes=["This is only a log. mem0 gives it to no model, and an edit here changes no memory."])
        own = sorted(self._tables[_MESSAGES].records(session_scope=question.collection), key=lambda r: r.position)
        marks = [mark(record, Fate.LEFT_OUT, f"only the last {_SENT} are sent") for record in own[:-_SENT]]
        marks += [mark(record, Fate.GIVEN) for record in own[-_SENT:]]
        note = "mem0 sends these to its model when it next extracts memories, so an old value here can come back."
        return Preview("\n".join(f"{record.role}: {record.text}" for record in own[-_SENT:]), marks, [note])

    def _table(self, name: str) -> RecordTable:
        if name not in self._tables:
            raise InvalidEditError(f"{self.location} is from a mem0 that keeps no messages")
        return self._tables[name]

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        return [self._tables[record.key].find(record) if record.key in self._tables else None for record in wanted]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return [step for current, fields in updates for step in self._table(current.key).replace(current, fields)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return [step for record in records for step in self._table(record.key).remove([record])]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for record in records for step in self._table(record.key).restore(record)]

    def create(self, request: Create) -> list[Step]:
        scope = f"user_id={request.user}" if request.user else request.collection or ""
        if "=" not in scope:
            raise InvalidEditError("name the user whose last messages this is to join; only mem0 adds to its history")
        saved = (request.time or datetime.now(UTC)).astimezone(UTC).isoformat()
        message = {"session_scope": scope, "role": request.role or _ROLES[0], "content": request.text}
        return self._table(_MESSAGES).insert({"id": str(uuid.uuid4()), **message, "created_at": saved})
