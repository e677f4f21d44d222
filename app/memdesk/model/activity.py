"""Choosing among the entries of the activity, and the groups that they form."""

from __future__ import annotations

import enum
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, TypeVar

from memdesk.model.changes import Origin
from memdesk.model.counts import counted
from memdesk.model.errors import MemdeskError
from memdesk.model.periods import Period, period_between

E = TypeVar("E", bound=enum.StrEnum)


class Actor(enum.StrEnum):
    AGENTS = "agents"  # other processes, and Memdesk's tools for agents
    YOU = "you"  # also your schedules, and the edits that were applied again for you


class Deed(enum.StrEnum):
    ADDED = "added"
    EDITED = "edited"
    DELETED = "deleted"
    READ = "read"


CHANGES = frozenset(Deed) - {Deed.READ}
# By the `by` of an entry's JSON.
ACTORS: dict[str, str] = {
    "other": "Another process",
    Origin.USER: "You",
    Origin.SET_ASIDE: "You",
    Origin.UNDO: "You (undo)",
    Origin.REAPPLY: "You (applied again)",
    Origin.TOOL: "An agent's tool",
    Origin.SCHEDULE: "A schedule",
}


@dataclass(frozen=True)
class ActivityFilter:
    by: Actor | None = None
    deeds: frozenset[Deed] = frozenset(Deed)
    source: str | None = None  # or a store
    period: Period = Period()  # noqa: RUF009 - it is a tuple
    text: str = ""
    is_grouped: bool = True
    group: str = ""  # only the entries of the group with this id

    @property
    def can_group(self) -> bool:
        """A group's id could not say which of its entries have a text."""
        return not (self.group or self.text.strip())


@dataclass(frozen=True)
class ActivityGroup:
    """Entries that belong together: a burst, a change, an overwrite with its repair, or a day's retrievals."""

    id: str
    by: str  # as in an entry's JSON, or the name of a program that was started with `memdesk run`
    stores: tuple[str, ...]
    began: datetime
    time: datetime  # of its latest entry
    counts: Counter[Deed]
    entries: tuple[int, ...] = ()  # newest first
    retrievals: tuple[int, ...] = ()
    is_repair: bool = False

    @property
    def who(self) -> str:
        return "Another process, then you" if self.is_repair else ACTORS.get(self.by, self.by)

    @property
    def summary(self) -> str:
        if self.is_repair:
            return "Overwritten, and applied again"
        parts = [f"{deed} {self.counts[deed]:,}" for deed in Deed if self.counts[deed] and deed is not Deed.READ]
        reads = self.counts[Deed.READ]
        return ", ".join(parts).capitalize() or counted(reads, "retrieval")

    def as_json(self) -> dict[str, Any]:
        return {
            "summary": self.summary,
            "by": self.by,
            "stores": list(self.stores),
            "began": self.began.isoformat(),
            "time": self.time.isoformat(),
            **{str(deed): self.counts[deed] for deed in Deed},
            "entries": list(self.entries),
            "retrievals": list(self.retrievals),
        }


def one_of(choices: type[E], name: str, value: str) -> E:
    if value not in list(choices):
        raise MemdeskError(f"{name} is one of {', '.join(choices)}, not “{value}”")
    return choices(value)


def filter_of(
    by: str | None,
    actions: str | Iterable[str],
    source: str | os.PathLike[str] | None,
    since: date | str | None,
    until: date | str | None,
    text: str,
) -> ActivityFilter:
    """From what a program or a command was given."""
    named = [actions] if isinstance(actions, str) else actions
    return ActivityFilter(
        None if by is None else one_of(Actor, "by", by),
        frozenset(one_of(Deed, "an action", each) for each in named) or frozenset(Deed),
        None if source is None else os.fspath(source),
        period_between(since, until),
        text,
    )
