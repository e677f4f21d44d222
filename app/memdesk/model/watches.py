"""Watching an edit, in case an agent writes its stale copy back over it."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any, NamedTuple

from memdesk.model.records import Record


class Status(enum.StrEnum):
    INTACT = "intact"
    WAITING = "waiting"  # overwritten, and to be applied again once the agent is quiet
    REAPPLIED = "reapplied"  # applied again; the user has not yet dismissed the news
    ASKING = "asking"  # overwritten in a way that may have been meant, so the user decides


class Span(NamedTuple):
    """When a write began and ended, in Unix seconds."""

    began: float
    ended: float


@dataclass(frozen=True, kw_only=True)
class Watch:
    """An edited record that is guarded against being overwritten.

    None, as `wanted` or among `replaced`, stands for the record not being there.
    """

    id: str
    wanted: Record | None
    replaced: tuple[Record | None, ...]
    neighbours: tuple[str, ...] = ()  # ids that stood with an added record, to tell losing it from losing all
    change: int
    time: float
    written: Span  # of the edit, or of its latest re-application
    status: Status = Status.INTACT
    reason: str = ""
    reapplied_in: int | None = None

    @property
    def record(self) -> Record:
        return next(record for record in (self.wanted, *reversed(self.replaced)) if record)

    @property
    def versions(self) -> list[Record]:
        return [record for record in (self.wanted, *self.replaced) if record]

    @property
    def action(self) -> str:
        if self.wanted is None:
            return "deletion"
        return "addition" if None in self.replaced else "edit"

    @property
    def message(self) -> str:
        """What to tell the user."""
        lost = f"Another process overwrote your {self.action} of “{self.record.label}”"
        stale = "A running agent keeps its old copy, unless you start it with: memdesk run -- python my_agent.py"
        return {
            Status.WAITING: f"{lost}. It will be applied again once that process is quiet. {stale}",
            Status.REAPPLIED: f"{lost}; it has been applied again. {stale}",
            Status.ASKING: f"{lost}. It was not applied again, because {self.reason}.",
        }.get(self.status, "")

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "store": self.record.store,
            "status": str(self.status),
            "action": self.action,
            "message": self.message,
            "change": self.change,
            "wanted": self.wanted and self.wanted.as_json(),
        }
