"""LangGraph's long-term store: a JSON object for each namespace and key, and perhaps vectors of its fields."""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import UTC
from typing import ClassVar

from memdesk.formats.repairs import Flaw
from memdesk.formats.tenants import Layout, Replay, Tenant
from memdesk.frameworks.langgraph.items import ITEMS, RENEWED, ItemsDocument, as_text, text_path, with_time_to_live
from memdesk.frameworks.langgraph.vectors import Vectors
from memdesk.model.changes import Delete, Step, Template
from memdesk.model.records import Kind, Record, clip
from memdesk.model.review import Check
from memdesk.model.times import parse_time
from memdesk.model.values import (
    ABSENT,
    FieldPath,
    Fields,
    is_strict_json,
    parse_object,
    with_value,
)
from memdesk.storage.backing import Patch
from memdesk.storage.copies import Changer
from memdesk.storage.databases.tables import Tables

_COLUMNS = ("prefix", "key", "value", "created_at", "updated_at")


class ItemTables(Tenant):
    framework = "LangGraph"
    renewed: ClassVar[tuple[str, ...]] = ("expires_at",)
    templates: tuple[Template, ...] = (
        Template(Kind.ENTRY, "Item", "Value", "Key", "Namespace", hint="Text, or a JSON object"),
    )

    def tables_in(self, layout: Layout) -> list[str]:
        return [ITEMS] if set(_COLUMNS) <= set(layout.get(ITEMS, ())) else []

    def has_collection(self, backing: Tables, name: str) -> bool:
        return any(backing.rows(ITEMS, prefix=name))

    def parse(self, backing: Tables) -> ItemsDocument:
        return ItemsDocument(self, backing)

    def replay_through(self, backing: Tables, patch: Patch, steps: Sequence[Step], replay: Replay) -> bool:
        """An expired item that an undo brings back gets a new lifetime, or LangGraph would delete it again."""
        renewed = [
            cell._replace(after=with_time_to_live(cell.after))
            if cell.place[0] == ITEMS and cell.before is None
            else cell
            for cell in patch
        ]
        if not replay(renewed):
            return False
        if renewed != patch:
            backing.advice.append(RENEWED)
        return True

    def with_text(self, record: Record, text: str) -> Fields:
        path = text_path(record.fields)
        return with_value(record.fields, path, text) if path else parse_object(text, "The text of this item")

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        return [] if is_strict_json(fields) else ["its JSON may hold neither NaN, an infinity nor half a character"]

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        return (name,)

    def details_of(self, record: Record) -> Fields:
        path = text_path(record.fields)
        if not path:
            return dict(record.fields)
        rest = with_value(record.fields, path, ABSENT)
        filled = {name: value for name, value in rest.items() if value not in (None, "", [], {})}
        created = parse_time(record.extra.get("created_at"), zone=UTC)
        return {"created_at": created.isoformat(), **filled} if created and created != record.time else filled

    def text_to_create(self, record: Record) -> str:
        return json.dumps(record.fields, ensure_ascii=False)

    def change_copy(self, copy: Tables, change: Changer) -> None:
        """A vector gives away much of its text, so an item that changes loses its vectors."""
        vectors = Vectors(copy)
        if not vectors.has_table:
            return
        for row in list(copy.rows(ITEMS)):
            text = as_text(row["value"])
            if change(text) != text:
                vectors.drop(row)

    def flaws_in(self, database: Tables) -> list[Flaw]:
        left = self.parse(database).vectors_without_item() if self.tables_in(database.tables) else []
        if not left:
            return []
        named = clip(", ".join(f"“{record.key}” in {record.collection}" for record in left[:20]), 90)
        what = "A vector has lost its item" if len(left) == 1 else f"The vectors of {len(left):,} items outlast them"
        detail = (
            "In SQLite, LangGraph's delete leaves an item's vectors behind. They give away much of the deleted text, "
            "and a new item under that key that is put without a vector is found by the old meaning."
        )
        return [Flaw(Check.DAMAGED, f"{what}: {named}", [], "Delete the vectors", list(map(Delete, left)), detail)]
