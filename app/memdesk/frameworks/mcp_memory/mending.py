"""Completing the entities that make the MCP memory server fail."""

from __future__ import annotations

import json

from memdesk.formats import repairs
from memdesk.frameworks.mcp_memory.lines import UNKNOWN_TYPE, is_entity
from memdesk.model.records import clip
from memdesk.model.values import Fields, escape_surrogates, object_in, shown


def mended(data: bytes) -> repairs.Mended:
    causes, data = repairs.whole_lines(data, '{"type"', appended_to=False)
    rows = data.decode().split("\n")
    for number, row in enumerate(rows):
        line = object_in(row) or {}
        if line.get("type") == "entity" and isinstance(line.get("name"), str) and not is_entity(line):
            causes.append(f"the entity “{clip(line['name'], 40)}” {_fault_of(line)}")
            whole = escape_surrogates(json.dumps(_completed(line), ensure_ascii=False, separators=(",", ":")))
            rows[number] = whole + "\r" * row.endswith("\r")
    return causes, "\n".join(rows).encode()


def _fault_of(line: Fields) -> str:
    if not isinstance(line.get("entityType"), str):
        return "has no type"
    if isinstance(line.get("observations"), list):
        return "has an observation that is no text"
    return "has no list of observations"


def _completed(line: Fields) -> Fields:
    """A value that is no text is kept as its JSON. Only a null is dropped."""
    kind, observations = line.get("entityType"), line.get("observations")
    listed = observations if isinstance(observations, list) else [observations]
    return line | {
        "entityType": UNKNOWN_TYPE if kind is None else _as_text(kind),
        "observations": [_as_text(each) for each in listed if each is not None],
    }


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else shown(value)
