"""deepcrew's episodes and playbooks. Each is a log: numbered keys, its slots, and a meta key that counts them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from memdesk.formats.json.files import schema_faults
from memdesk.model.records import Kind
from memdesk.model.values import Fields, object_in

META = "__meta__"
PREFIXES = {Kind.EPISODE: "episodic:", Kind.STRATEGY: "procedural:"}
_SLOT_KEY = re.compile(r"((episodic|procedural):.*):(0|[1-9][0-9]{0,8}|__meta__)", re.DOTALL)
_DEFAULT_CAPACITY = 100

_EPISODE_TYPES: dict[str, type] = {
    **dict.fromkeys(("query", "response", "outcome", "reflection", "timestamp", "agent_id"), str),
    **dict.fromkeys(("tools_used", "tags"), list),
    "score": float,
}
_STRATEGY_TYPES: dict[str, type] = {"content": str, "kind": str, "uses": int, "last_score": float}
_REQUIRED = {Kind.EPISODE: ("query", "response"), Kind.STRATEGY: ("content", "kind")}
_CHOICES = {"outcome": ("success", "failure", "partial", "unknown"), "kind": ("helpful", "harmful")}


class Slot(NamedTuple):
    log: str  # such as "episodic:default"
    kind: Kind
    number: int | None  # None for the meta key


class Meta(NamedTuple):
    size: int
    next: int  # the slot to write next
    full: bool  # the episodes have filled their ring, so a new one replaces the oldest


def slot_of(key: str) -> Slot | None:
    found = _SLOT_KEY.fullmatch(key)
    if not found:
        return None
    kind = Kind.EPISODE if found[2] == "episodic" else Kind.STRATEGY
    return Slot(found[1], kind, None if found[3] == META else int(found[3]))


def read_meta(pairs: Mapping[str, Any], log: str, kind: Kind) -> Meta:
    """Read a log's meta key. A missing or invalid one means an empty log, as it does to deepcrew."""
    meta = object_in(pairs.get(f"{log}:{META}")) or {}
    try:
        size = max(0, int(meta["count"]))
        following = int(meta["next"]) if kind is Kind.EPISODE else size
    except (KeyError, TypeError, ValueError, OverflowError):
        return Meta(0, 0, False)
    grown_by_us = next(iter(meta)) == "next"  # see `meta_after_adding`
    return Meta(size, following, 0 <= following < size and not grown_by_us)


def unread_slots(pairs: Mapping[str, Any]) -> set[str]:
    """The keys of the slots that their log's meta key does not count, and that deepcrew therefore never recalls."""
    slots = {key: slot for key in pairs if (slot := slot_of(key))}
    sizes = {slot.log: read_meta(pairs, slot.log, slot.kind).size for slot in slots.values() if slot.number is None}
    return {key for key, slot in slots.items() if slot.number is not None and slot.number >= sizes.get(slot.log, 0)}


def meta_after_adding(meta: Meta, kind: Kind) -> tuple[int, Fields]:
    """The slot for a new record, and the meta value that makes it visible."""
    if kind is Kind.STRATEGY:
        return meta.size, {"count": meta.size + 1}
    if meta.full:
        return meta.next, {"count": meta.size, "next": (meta.next + 1) % meta.size}
    if meta.size + 1 == _DEFAULT_CAPACITY:
        return meta.size, {"count": meta.size + 1, "next": 0}
    # The capacity is not stored, so this episode may have just filled the ring. deepcrew reads `next` only when it
    # is full, and then 0 is right, while count would send its next episode to a slot that it never reads. Putting
    # `next` first tells us later that the 0 does not prove the ring full; deepcrew always writes it last.
    return meta.size, {"next": 0, "count": meta.size + 1}


def is_loadable(kind: Kind, fields: Fields) -> bool:
    types = _EPISODE_TYPES if kind is Kind.EPISODE else _STRATEGY_TYPES
    return set(_REQUIRED[kind]) <= fields.keys() <= types.keys()


def faults(kind: Kind, fields: Fields) -> list[str]:
    types = _EPISODE_TYPES if kind is Kind.EPISODE else _STRATEGY_TYPES
    found = schema_faults(fields, types, required=_REQUIRED[kind], nullable=("score", "last_score", "reflection"))
    for name, value in fields.items():
        if name in _CHOICES and value not in _CHOICES[name]:
            found.append(f"{name} must be one of {', '.join(_CHOICES[name])}")
        if types.get(name) is list and isinstance(value, list) and not all(isinstance(item, str) for item in value):
            found.append(f"{name} must hold only text")
    return found
