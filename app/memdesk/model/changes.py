"""What a user asks for (edits), what happened (steps, changes) and what stood in the way (conflicts)."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from memdesk.model.merging import Clash
from memdesk.model.records import Kind, Part, Record
from memdesk.model.values import Fields


class Origin(enum.StrEnum):
    USER = "user"
    UNDO = "undo"
    REAPPLY = "re-apply"
    TOOL = "agent tool"
    SCHEDULE = "schedule"
    SET_ASIDE = "set aside"  # by the user too


class Leftover(enum.Enum):
    """Where a record's old text, or much of it, outlasts a change of that record."""

    VECTOR = enum.auto()  # in a vector that was made from it
    RUNNING_PROGRAM = enum.auto()  # in the RAM of a program that has the store open, and may write it back


@dataclass(frozen=True, slots=True)
class Update:
    """Give a record new fields. `expected` is the record as the user saw it."""

    expected: Record
    fields: Fields
    undoes: Step | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Delete:
    expected: Record
    undoes: Step | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Restore:
    """Put back a record that is gone."""

    expected: Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Create:
    store: str
    format: str
    text: str
    kind: Kind | None = None
    key: str | None = None
    collection: str | None = None
    role: str | None = None
    user: str | None = None
    is_file: bool = False  # `text` is the whole of a new file
    # For a record that is copied or imported. A format keeps what it has room for.
    time: datetime | None = None
    details: Fields = field(default_factory=dict)

    def details_for(self, names: Iterable[str]) -> Fields:
        """The details that have one of these names. A column for JSON may end in `_json`."""
        given = {name.removesuffix("_json"): value for name, value in self.details.items()}
        return {name: given[bare] for name in names if (bare := name.removesuffix("_json")) in given}


Edit = Update | Delete | Restore | Create


@dataclass(frozen=True, slots=True)
class Template:
    """What a format asks for to create one kind of record. An empty label means that it does not ask."""

    kind: Kind
    label: str
    text: str = "Text"
    key: str = ""
    collection: str = ""
    user: str = ""
    roles: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # the only keys allowed, if any
    hint: str = ""
    is_file: bool = False  # it makes a new file, named by the key

    @property
    def has_sections(self) -> bool:
        """Whether the key is the heading to put the record under."""
        return self.kind in (Kind.NOTE, Kind.CONTEXT, Kind.INSIGHT)

    @property
    def names_records(self) -> bool:
        """Whether the key is the record's name."""
        return bool(self.key) and self.kind in (Kind.DISCOVERY, Kind.ENTRY, Kind.PROFILE)


@dataclass(frozen=True, slots=True)
class Step:
    """One record before and after. A derived step only spells out what follows from another step of its change."""

    before: Record | None
    after: Record | None
    derived: bool = False

    @property
    def record(self) -> Record:
        record = self.after or self.before
        assert record is not None
        return record

    @property
    def action(self) -> Literal["read", "added", "deleted", "edited"]:
        if self.record.part is Part.READING:
            return "read"
        if self.before is None:
            return "added"
        return "deleted" if self.after is None else "edited"

    def reversed(self) -> Step:
        return Step(self.after, self.before, self.derived)

    def as_json(self) -> dict[str, Any]:
        return {
            "action": self.action,
            "before": self.before and self.before.as_json(),
            "after": self.after and self.after.as_json(),
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One action, undone as a whole."""

    id: int
    time: datetime
    origin: Origin
    summary: str
    undone: bool = False
    undoes: int | None = None
    steps: tuple[Step, ...] = field(default=(), repr=False)
    warnings: tuple[str, ...] = ()
    # The warnings that tell of an old text left behind. Only a change just made has them: the history does not.
    leftovers: dict[str, Leftover] = field(default_factory=dict, repr=False, compare=False)

    @property
    def records(self) -> list[Record]:
        """The records that it added or edited, as they are afterwards. A file stands for itself only while empty."""
        written = [step.after for step in self.steps if step.after]
        notes = [record for record in written if record.part not in (Part.WHOLE, Part.STRUCTURE)]
        return notes or [record for record in written if record.part is Part.WHOLE] or written

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": self.time.isoformat(),
            "origin": str(self.origin),
            "summary": self.summary,
            "undone": self.undone,
            "undoes": self.undoes,
            "steps": [step.as_json() for step in self.steps if not step.derived],
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True, slots=True)
class Revision:
    """A step in the history, with who made it: a change of ours, or another process if `change` is None."""

    id: int
    time: datetime
    step: Step
    change: int | None
    origin: Origin | None

    def as_json(self) -> dict[str, Any]:
        return {
            "entry": self.id,
            "time": self.time.isoformat(),
            "by": str(self.origin or "other"),
            "change": self.change,
            "store": self.step.record.store,
            **self.step.as_json(),
        }


@dataclass(frozen=True, slots=True)
class Conflict:
    """An edit and the record as it is now (None if it is gone), with the merge that takes our side of each clash."""

    edit: Edit
    theirs: Record | None
    merged: Fields | None = None
    clashes: tuple[Clash, ...] = ()


@dataclass(frozen=True, slots=True)
class Draft:
    """What a user has typed over a record and not saved, by input: TEXT, RAW, a field's `input`, or NEW and a name."""

    base: Record
    typed: dict[str, str]


@dataclass(frozen=True, slots=True)
class Saved:
    """What came of saving a draft."""

    change: Change | None
    sent: Record  # the record with the user's edit and no one else's: the base for whatever they typed meanwhile


TEXT = "text"
RAW = "raw"
NEW = "+"


def is_set_aside(step: Step, origin: Origin | None) -> bool:
    """Whether a step takes its record out to be kept, as the schedule for unused discoveries does too."""
    is_expiry = origin is Origin.SCHEDULE and step.record.kind is Kind.DISCOVERY
    return step.after is None and (origin is Origin.SET_ASIDE or is_expiry)
