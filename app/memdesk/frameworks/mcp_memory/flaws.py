"""What Review finds wrong in the graph."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memdesk.formats.links import link_key
from memdesk.formats.repairs import Flaw
from memdesk.frameworks.mcp_memory.lines import (
    RELATION_FIELDS,
    UNKNOWN_TYPE,
    is_relation,
)
from memdesk.model.changes import Create
from memdesk.model.records import Kind, Part, Record, clip
from memdesk.model.review import Check
from memdesk.model.values import shown


def flaws_in(records: Sequence[Record], *, is_all_read: bool) -> Iterator[Flaw]:
    if is_all_read:  # otherwise an entity that seems to be missing may be on a line that cannot be read
        yield from _relations_to_nothing(records)
    yield from _incomplete_lines(records)
    yield from _entities_with_several_types(records)


def _relations_to_nothing(records: Sequence[Record]) -> Iterator[Flaw]:
    names = {shown(record.fields.get("name")) for record in records if record.fields.get("type") == "entity"}
    spellings = sorted((f"{link_key(name)}-", name) for name in names)
    for record in filter(lambda each: is_relation(each.fields), records):
        if lacking := [record.fields[end] for end in ("from", "to") if record.fields[end] not in names]:
            reason = f"The relation “{clip(record.text, 90)}” names “{lacking[0]}”, which is no entity"
            if meant := next(filter(None, (_meant_by(name, spellings) for name in lacking)), None):
                yield Flaw(Check.DAMAGED, reason, [record], detail=f"It may mean “{meant}”. If so, correct the name.")
                continue
            # The server deletes an entity with its relations, so this one was likely never made.
            detail = "The agent finds nothing when it opens that name. If the relation no longer holds, delete it."
            entity = Create(store=record.store, format=record.format, kind=Kind.ENTRY, text=UNKNOWN_TYPE)
            adding = [replace(entity, key=name) for name in dict.fromkeys(lacking)]
            can_add = all(name and name == name.strip() for name in lacking)
            yield Flaw(Check.DAMAGED, reason, [record], "Add the entity" if can_add else "", adding, detail)


def _meant_by(name: str, spellings: Sequence[tuple[str, str]]) -> str | None:
    """The entity that is spelled alike, or else the only one whose name starts with these words."""
    key = f"{link_key(name)}-"
    first = bisect_left(spellings, (key, ""))
    near = [each for each in spellings[first : first + 2] if each[0].startswith(key)]
    return near[0][1] if len(near) == 1 or (near and near[0][0] == key) else None


def _incomplete_lines(records: Sequence[Record]) -> Iterator[Flaw]:
    for record in filter(lambda each: each.part is Part.OTHER, records):
        kind = shown(record.fields.get("type"))
        needed = {"entity": ("name",), "relation": RELATION_FIELDS}.get(kind, ())
        if lacking := [name for name in needed if not isinstance(record.fields.get(name), str)]:
            reason = f"This {kind} has no “{lacking[0]}”: {clip(record.text, 90)}"
            detail = "The server fails when it is asked for the graph. Complete the line, or delete it."
            yield Flaw(Check.DAMAGED, reason, [record], detail=detail)


def _entities_with_several_types(records: Sequence[Record]) -> Iterator[Flaw]:
    entities: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.kind is Kind.ENTRY and "subject" in record.extra:
            entities[record.extra["subject"]].append(record)
    for copies in entities.values():
        if len(types := dict.fromkeys(copy.text for copy in copies)) > 1:
            reason = f"The type of the entity “{clip(copies[0].title, 60)}”: {clip(' against '.join(types), 120)}"
            yield Flaw(Check.CONFLICT, reason, copies)
