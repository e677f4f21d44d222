"""lauren-ai's SQLite stores. They may share a file, and a table may have any prefix, so its columns identify it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.format import Match
from memdesk.formats.probe import Probe
from memdesk.formats.recall import RecallRules
from memdesk.frameworks.lauren import conversations, facts
from memdesk.frameworks.lauren.document import COLUMNS, LaurenDocument
from memdesk.model.changes import Edit, Restore, Template, Update
from memdesk.model.records import FormField, Kind, Part, Record, digest
from memdesk.model.values import Fields
from memdesk.storage.databases.database import Database

_TABLE_NAMES = {Kind.MESSAGE: "conversations", Kind.FACT: "user_memory_facts", Kind.DOCUMENT: "memory_documents"}
_EDITED = ("content", "topics_json", "confidence", "user_id", "metadata_json")


class Lauren(DatabaseFormat, RecallRules, Summaries):
    name = "lauren-ai"
    framework = "lauren-ai"
    has_window = True
    conversation_field = "source_conversation_id"
    templates: tuple[Template, ...] = (
        Template(Kind.MESSAGE, "Message", collection="Conversation", roles=(*conversations.ROLES, "summary")),
        Template(Kind.FACT, "Fact", user="User"),
        Template(Kind.DOCUMENT, "Document"),
    )

    def detect(self, probe: Probe) -> Match:
        found = [
            (table, kind)
            for kind, needed in COLUMNS.items()
            for table, columns in probe.tables.items()
            if set(needed) <= set(columns)
        ]
        if any(table.endswith(_TABLE_NAMES[kind]) for table, kind in found):
            return Match.CERTAIN
        return Match.POSSIBLE if found else Match.NO

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        if earlier:
            return Update(earlier[0], {"summary": text})
        return Restore(replace(middle[0], id=digest(text), part=Part.SUMMARY, fields={"summary": text}))

    def keeps_stale_copy(self, record: Record) -> bool:
        return record.kind is Kind.MESSAGE

    def saved_at(self, record: Record) -> datetime | None:
        """A fact's own time is when it was last seen."""
        created = record.fields.get("created_at")
        if not facts.is_time(created):
            return record.time
        time = datetime.fromisoformat(str(created))
        return time if time.tzinfo else time.replace(tzinfo=UTC)

    def conversation_id(self, collection: str) -> str:
        return re.sub(rf" \(\w*{_TABLE_NAMES[Kind.MESSAGE]}\)$", "", collection)

    def parse(self, backing: Database) -> LaurenDocument:
        return LaurenDocument(self, backing)

    def with_text(self, record: Record, text: str) -> Fields:
        if record.kind is Kind.MESSAGE:
            return conversations.with_text(record, text)
        return {**record.fields, "content": text}

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        if kind is Kind.MESSAGE:
            return conversations.faults(fields)
        if kind is not Kind.DOCUMENT:
            return facts.faults(fields)
        checks = {
            "content must be text": isinstance(fields.get("content"), str),
            "metadata_json must be an object": isinstance(fields.get("metadata_json"), dict),
        }
        return [fault for fault, holds in checks.items() if not holds]

    def form(self, record: Record) -> list[FormField]:
        return [
            FormField(
                (name,), name.removesuffix("_json"), record.fields[name], prose=name in ("content", "metadata_json")
            )
            for name in _EDITED
            if name in record.fields
        ]
