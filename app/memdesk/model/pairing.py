"""Telling which new record is an old one renumbered or rewritten, where ids come from content."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from memdesk.model.changes import Step
from memdesk.model.records import Kind, Part, Record

_MOST_CANDIDATES = 20
_ALIKE = 0.6
# Where likeness shows a record with a new id to be an old one rewritten. A new formula is always a new record.
_REWRITTEN_IN_PLACE = (Kind.NOTE, Kind.INSIGHT, Kind.CONTEXT)


def pair_up(removed: Sequence[Record], added: Sequence[Record]) -> tuple[list[Step], list[tuple[str, str]]]:
    """The steps from `removed` to `added`, and the old and new ids of records that were only renumbered."""
    gone, fresh, renumbered = without_renumbered(removed, added)
    return rewrites(gone, fresh), renumbered


def without_renumbered(
    removed: Sequence[Record], added: Sequence[Record]
) -> tuple[list[Record], list[Record], list[tuple[str, str]]]:
    """Those really removed, those really added, and the old and new ids of the rest, whose twin came or went."""
    gone, fresh, renumbered = list(removed), list(added), list[tuple[str, str]]()
    if not (gone and fresh):
        return gone, fresh, renumbered
    wording = {id(record): (record.label, record.content) for record in (*gone, *fresh)}
    # Among twins, the one with the same title and neighbours is the one that stayed.
    for clues in (("title", "above", "below"), ("title", "above"), ("title", "below"), ("title",), ()):
        waiting = defaultdict[tuple[Any, ...], deque[Record]](deque)
        for record in fresh:
            waiting[(*wording[id(record)], *(_clue(record, name) for name in clues))].append(record)
        pairs = [
            (record.id, twins.popleft().id)
            for record in gone
            if (twins := waiting.get((*wording[id(record)], *(_clue(record, name) for name in clues))))
        ]
        old_ids, new_ids = ({pair[side] for pair in pairs} for side in (0, 1))
        gone, fresh = [r for r in gone if r.id not in old_ids], [r for r in fresh if r.id not in new_ids]
        renumbered += pairs
    return gone, fresh, renumbered


def _clue(record: Record, name: str) -> Any:
    """A text's records know the lines next to them, and a transcript's know the messages."""
    if name == "title":
        return record.title
    return record.extra.get(name, record.extra.get({"above": "previous", "below": "next"}[name]))


def rewrites(gone: Sequence[Record], fresh: Sequence[Record]) -> list[Step]:
    """A new note is an old one rewritten only if it reads much the same and stands in its place."""
    if not gone:
        return [Step(None, record) for record in fresh]
    by_place = defaultdict[tuple[Any, ...], list[Record]](list)
    for record in fresh:
        if _can_be_rewritten(record):
            for place in _places(record, 0):
                by_place[place].append(record)
    messages = {_message_slot(record): record for record in fresh if record.kind is Kind.MESSAGE}
    steps, taken, shift = [], set[str](), 0
    for record in gone:
        if (slot := _message_slot(record)) and (message := messages.pop(slot, None)):
            taken.add(message.id)
            steps.append(Step(record, message))
            continue
        places = _places(record, shift) if _can_be_rewritten(record) else []
        near = {r.id: r for place in places for r in by_place.get(place, [])[:_MOST_CANDIDATES] if r.id not in taken}
        if successor := _most_alike(record, list(near.values())):
            taken.add(successor.id)
            shift = _end(successor) - _end(record)
        steps.append(Step(record, successor))
    return steps + [Step(None, record) for record in fresh if record.id not in taken]


def _message_slot(record: Record) -> tuple[Any, ...] | None:
    """What shows a message to be another rewritten: the id of its tool call, or the same messages on both sides."""
    if record.kind is not Kind.MESSAGE or "previous" not in record.extra or "next" not in record.extra:
        return None
    neighbours = record.extra["next"] and (record.extra["previous"], record.extra["next"], record.position)
    clue = record.call or neighbours
    return (record.collection, record.role, record.part, clue) if clue else None


def _can_be_rewritten(record: Record) -> bool:
    return record.kind in _REWRITTEN_IN_PLACE and record.part is not Part.STRUCTURE


def _places(record: Record, shift: int) -> list[tuple[Any, ...]]:
    """By either neighbour, or by its line, moved as far as the last rewritten record has moved."""
    scope = (record.collection, record.extra.get("section"), _list_depth(record))
    neighbours = [(side, record.extra[side]) for side in ("above", "below") if side in record.extra]
    return [(*scope, *place) for place in (*neighbours, ("line", record.position + shift))]


def _list_depth(record: Record) -> int | None:
    """How far a list item is indented. None for any other record."""
    marker = record.extra.get("marker", "").expandtabs(4)
    return len(marker) - len(marker.lstrip()) if marker else None


def _end(record: Record) -> int:
    return int(record.position + record.extra.get("lines", 1))


def _most_alike(record: Record, candidates: list[Record]) -> Record | None:
    scored = [
        (SequenceMatcher(None, record.text[:200], other.text[:200], autojunk=False).ratio(), other)
        for other in candidates
        if other.time == record.time or other.position == record.position
    ]
    score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
    return best if score >= _ALIKE else None
