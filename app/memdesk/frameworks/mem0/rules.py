"""What holds for mem0's memories in every vector store: their fields, and where their history lies."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from datetime import date
from pathlib import Path

from memdesk.formats.format import form_of
from memdesk.model.changes import Template
from memdesk.model.records import FormField, Kind, Record
from memdesk.model.values import FieldPath, Fields, is_strict_json

FRAMEWORK = "mem0"
# These are made from the text at each write, so a record does not have them as fields.
DERIVED = ("hash", "text_lemmatized")
# They say whose a memory is.
SCOPE = ("user_id", "agent_id", "run_id")
TIMES = ("created_at", "updated_at")


def own_folder() -> Path:
    return Path(os.environ.get("MEM0_DIR") or Path.home() / ".mem0")


def history_files(*folders: Path) -> list[Path]:
    """Where mem0's history may be. Nothing on disk links a vector store to it."""
    return [folder / "history.db" for folder in (*folders, own_folder())]


def with_copies(payload: Fields) -> Fields:
    """The payload with the hash by which mem0 skips duplicates, and the copy that it searches for keywords."""
    if "linked_memory_ids" in payload:  # an entity has neither
        return payload
    text = payload["data"]
    hashed = hashlib.md5(text.encode("utf-8", "replace"), usedforsecurity=False).hexdigest()
    return {**payload, "hash": hashed, "text_lemmatized": text}


def fields_of(payload: Fields) -> Fields:
    return {"data": payload["data"], **{name: value for name, value in payload.items() if name not in DERIVED}}


def expiry_of(fields: Fields) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(str(fields.get("expiration_date")))
    return None


class MemoryRules:
    """What holds for a memory wherever it is stored."""

    framework: str = FRAMEWORK
    has_vectors: bool = True
    templates: tuple[Template, ...] = (Template(Kind.FACT, "Memory", user="User"),)

    def with_text(self, record: Record, text: str) -> Fields:
        return {**record.fields, "data": text}

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        text, found = fields.get("data"), []
        if not (isinstance(text, str) and text.strip()):
            found.append("its data must be a text that is not empty")
        if fields.get("expiration_date") and not expiry_of(fields):
            found.append("its expiration_date must be YYYY-MM-DD")
        found += [f"{name} follows from its text, and cannot be set" for name in DERIVED if name in fields]
        found += [f"{name} must be a text" for name in (*TIMES, *SCOPE) if not isinstance(fields.get(name), str | None)]
        if not is_strict_json(fields):
            found.append("it may hold neither NaN, an infinity nor half a character")
        return found

    def form(self, record: Record) -> list[FormField]:
        details = [field for field in form_of(record.fields) if field.path != ("data",)]
        return [FormField(("data",), "data", record.fields.get("data"), prose=True), *details]

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        return (name,)
