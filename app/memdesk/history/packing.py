"""How the history stores values: compressed JSON. Every release must read what earlier ones wrote."""

from __future__ import annotations

import json
import zlib
from dataclasses import fields
from datetime import datetime
from typing import Any

from memdesk.model.records import Kind, Part, Record

_ATTRIBUTES = [
    field.name for field in fields(Record) if field.name not in ("tags", "comment", "score", "link", "inferred")
]


def pack(value: Any) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 3)


def unpack(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def first_time_in(data: bytes) -> float | None:
    """The own time of the first record in a packed list of them. None also if the list is damaged."""
    try:
        return datetime.fromisoformat(unpack(data)[0]["time"]).timestamp()
    except (zlib.error, ValueError, TypeError, LookupError, RecursionError):
        return None


def as_dict(record: Record | None) -> dict[str, Any] | None:
    if record is None:
        return None
    time = record.time.isoformat() if record.time and not record.inferred else None
    return {**{name: getattr(record, name) for name in _ATTRIBUTES}, "time": time}


def record_of(stored: dict[str, Any]) -> Record:
    time = datetime.fromisoformat(stored["time"]) if stored["time"] else None
    return Record(**{**stored, "kind": Kind(stored["kind"]), "part": Part(stored["part"]), "time": time})
