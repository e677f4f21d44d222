"""The two sides of a comparison, and how they differ."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from memdesk.model.records import Kind, Record, is_made_up_key

_NAMED = (Kind.DISCOVERY, Kind.ENTRY, Kind.PROFILE, Kind.DOCUMENT)


def name_of(record: Record) -> str:
    """What a record is known by in any store. Most have only their text."""
    return record.title if record.kind in _NAMED and not is_made_up_key(record.title) else ""


class NamedSide(NamedTuple):
    """A side in the user's words. Without `what` it is all memory, and without `when` it is now."""

    what: str = ""  # a path, a URL, `user:NAME` or `run:PROGRAM`
    when: str = ""  # a snapshot's name or id, or a date


@dataclass(frozen=True)
class Side:
    """Without a place and a user it is all memory, and without a snapshot and a moment it is as it is now."""

    title: str
    place: str | None = None
    user: str | None = None
    snapshot: str | None = None  # its id
    moment: datetime | None = None

    @property
    def is_now(self) -> bool:
        return self.snapshot is None and self.moment is None

    def is_same_memory_as(self, other: Side) -> bool:
        return (self.place, self.user) == (other.place, other.user)


class Way(enum.StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


@dataclass(frozen=True, slots=True)
class Difference:
    """One record on the first side and on the second."""

    before: Record | None
    after: Record | None
    is_guess: bool = False  # it rests only on the likeness of two texts, or on a record's own time

    @property
    def difference(self) -> Way:
        if self.before is None:
            return Way.ADDED
        return Way.REMOVED if self.after is None else Way.CHANGED

    @property
    def record(self) -> Record:
        record = self.after or self.before
        assert record is not None
        return record

    def reversed(self) -> Difference:
        return Difference(self.after, self.before, self.is_guess)

    def as_json(self) -> dict[str, Any]:
        return {
            "difference": str(self.difference),
            "before": self.before and self.before.as_json(),
            "after": self.after and self.after.as_json(),
            "guessed": self.is_guess,
        }


@dataclass(frozen=True)
class Diff:
    first: Side
    second: Side
    rows: list[Difference]
    counts: dict[Way, int]  # also of the rows that are left out
    same: int  # how many records are alike on both sides
    notes: list[str]  # what it cannot know, or has assumed


@dataclass(frozen=True)
class SideChoices:
    """What the window offers for a side. Each choice is a title, and the words that name it."""

    what: list[tuple[str, str]]
    when: list[tuple[str, str]]
