"""The two kinds of line in the server's file: an entity with its observations, and a relation."""

from __future__ import annotations

import re

from memdesk.model.errors import InvalidEditError
from memdesk.model.values import Fields, canonical

RELATION_FIELDS = ("from", "relationType", "to")
UNKNOWN_TYPE = "thing"  # for an entity that Memdesk has to make
_ARROW = re.compile(r"\s*(?:→|->)\s*")


def is_entity(line: Fields) -> bool:
    observations = line.get("observations")
    named = line.get("type") == "entity" and all(isinstance(line.get(name), str) for name in ("name", "entityType"))
    return named and isinstance(observations, list) and all(isinstance(each, str) for each in observations)


def is_relation(line: Fields) -> bool:
    return line.get("type") == "relation" and all(isinstance(line.get(name), str) for name in RELATION_FIELDS)


def relation_in(text: str) -> Fields:
    parts = _ARROW.split(text.strip())
    if len(parts) != len(RELATION_FIELDS) or not all(parts):
        raise InvalidEditError("write a relation as: from -> relation -> to")
    return {"from": parts[0], "to": parts[2], "relationType": parts[1]}


def new_entity(name: str, entity_type: str) -> Fields:
    return {"type": "entity", "name": name, "entityType": entity_type, "observations": []}


def key_of(line: Fields) -> str:
    """Equal for lines that the server takes for the same thing. Ids are made from it."""
    if is_entity(line):
        return canonical([line["name"]])
    return canonical([line[name] for name in RELATION_FIELDS] if is_relation(line) else line)
