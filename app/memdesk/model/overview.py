"""What the agents did to their memory in a period, and what needs the user."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from memdesk.model.counts import counted
from memdesk.model.periods import Period, Unit
from memdesk.model.records import Kind
from memdesk.model.review import Check, Finding


class Bar(NamedTuple):
    period: Period
    learned: int
    changed: int
    dropped: int


class Need(NamedTuple):
    """One line under “Needs you”. A click leads to the first of `action`, `finding` and `place` that it has."""

    text: str
    detail: str = ""
    action: str = ""  # the id of an action of the window
    finding: str = ""  # the key of a finding, to open in Review
    place: str = ""  # the key of a place in the sidebar


@dataclass(frozen=True)
class Overview:
    period: Period
    learned: dict[Kind, int]  # the largest first
    changed: int
    dropped: int
    unit: Unit
    bars: list[Bar]
    # Records that no bar has: those from before the first, those dated after today, and those without a time.
    earlier: int
    future: int
    undated: int
    watched_since: datetime | None  # None if it is not known
    needs: list[Need]

    @property
    def caveat(self) -> str:
        """What cannot be known of the time before Memdesk watched."""
        since = f"Memdesk has watched since {self.watched_since:%Y-%m-%d}. " if self.watched_since else ""
        return f"{since}Before a source was added, only the records' own times are known, and no change or removal."

    def as_json(self) -> dict[str, Any]:
        return {
            **_ends(self.period),
            "learned": sum(self.learned.values()),
            "learned_by_kind": {str(kind): count for kind, count in self.learned.items()},
            "changed": self.changed,
            "dropped": self.dropped,
            "timeline": [
                {**_ends(bar.period), "learned": bar.learned, "changed": bar.changed, "dropped": bar.dropped}
                for bar in self.bars
            ],
            "earlier": self.earlier,
            "future": self.future,
            "undated": self.undated,
            "watched_since": self.watched_since and self.watched_since.isoformat(),
            "needs": [{"text": need.text, "detail": need.detail} for need in self.needs],
        }


def _ends(period: Period) -> dict[str, str | None]:
    ends = {"since": period.first, "until": period.last}
    return {name: None if day in (date.min, date.max) else day.isoformat() for name, day in ends.items()}


# What may mislead an agent or leak. Tidying, such as of duplicates, can wait in Review.
_URGENT = {
    Check.SECRET: ("secret", "Stored where an agent may repeat it"),
    Check.CONFLICT: ("conflict", "Records that contradict each other"),
    Check.HIDDEN: ("hidden text", "An agent reads it, and you do not see it"),
    Check.DAMAGED: ("damaged place", "Its agent may fail to read it"),
    Check.UNSEEN: ("unseen part", "Stored, but never given to the agent"),
}


def needs_among(findings: Iterable[Finding]) -> list[Need]:
    counts, first = Counter[Check](), dict[Check, str]()
    for finding in findings:
        counts[finding.check] += 1
        first.setdefault(finding.check, finding.key)
    return [
        Need(counted(counts[check], noun), detail, finding=first[check])
        for check, (noun, detail) in _URGENT.items()
        if counts[check]
    ]
