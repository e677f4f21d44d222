"""A few facts about each line of a transcript, for what only the whole file can tell, such as a turn taken back."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from memdesk.formats.chat.messages import Seen
from memdesk.formats.pieces import LineRuns
from memdesk.model.limits import LONGEST_LINE
from memdesk.model.values import Fields, object_in

T = TypeVar("T")

TAKEN_BACK = "Taken back: the session was rewound, and the agent no longer has this."


class Remark(NamedTuple):
    """What the rest of a transcript says about one line."""

    notice: str
    # For a line that shows only as long as no other line repeats it.
    stand_in: Seen | None = None


def outline(location: str, lines: LineRuns, facts_of: Callable[[Fields], T | None]) -> list[tuple[int, T]]:
    """The facts of each line that has any, with its number. Of a file that grows, only the new lines are parsed."""
    kept, now = _last_outline(location), {}
    for run, name in lines.runs:
        if (facts := kept.get(name)) is None:
            parsed = ((n, object_in(row)) for n, row in lines.numbered(run) if len(row) <= LONGEST_LINE)
            facts = [(number, fact) for number, line in parsed if line and (fact := facts_of(line)) is not None]
        now[name] = facts
    kept.clear()
    kept.update(now)
    return [fact for facts in now.values() for fact in facts]


@lru_cache(8)
def _last_outline(location: str) -> dict[str, list[tuple[int, Any]]]:
    return {}
