"""What the checks find, and previews of changes to many records."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from memdesk.model.changes import Create, Delete, Edit, Step
from memdesk.model.records import Record


class Check(enum.StrEnum):
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    SECRET = "secret"
    EXPIRED = "expired"
    UNSEEN = "unseen"
    DAMAGED = "damaged"


@dataclass(frozen=True)
class Finding:
    check: Check
    store: str
    records: tuple[str, ...]
    reason: str  # with every secret masked
    # Stays the same for as long as the user's decision on it should hold.
    key: str
    fix: str = ""  # what its fix does, if it has one

    def as_json(self) -> dict[str, Any]:
        named = {"check": str(self.check), "store": self.store, "records": list(self.records)}
        return {**named, "reason": self.reason, "key": self.key, "fix": self.fix or None}


class Flaw(NamedTuple):
    """What a format finds wrong by its own rules. The edits are its fix, and `fix` says what they do."""

    check: Check
    reason: str
    records: Sequence[Record]
    fix: str = ""
    edits: Sequence[Create | Delete] = ()


@dataclass(frozen=True)
class Repair:
    """New bytes for a file. `expected` is the SHA-256 of those that they replace, or None if there is no file."""

    store: str
    format: str
    expected: str | None
    data: bytes


@dataclass(frozen=True)
class Choice:
    """One line of a preview, to tick or not."""

    title: str
    remark: str
    step: Step  # to show
    edit: Edit | Repair | None
    ticked: bool = True
    also: tuple[Edit, ...] = ()  # further edits that belong to the same tick
    is_side_effect: bool = False  # it has no edit, and shows what the other lines take with them

    @property
    def edits(self) -> list[Edit | Repair]:
        return [self.edit, *self.also] if self.edit else []


@dataclass(frozen=True)
class Snapshot:
    id: str
    name: str
    time: datetime
    stores: int


class Annotation(NamedTuple):
    tags: tuple[str, ...] = ()
    comment: str = ""
