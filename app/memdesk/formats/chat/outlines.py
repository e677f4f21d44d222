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
    """The facts of each line that has any, with its number."""

    def facts_in(run: slice) -> list[tuple[int, T]]:
        parsed = ((number, object_in(row)) for number, row in lines.numbered(run) if len(row) <= LONGEST_LINE)
        return [(number, fact) for number, line in parsed if line and (fact := facts_of(line)) is not None]

    return [fact for facts in for_each_run(location, "outline", lines, facts_in) for fact in facts]


def for_each_run(location: str, purpose: str, lines: LineRuns, work_out: Callable[[slice], T]) -> list[T]:
    """The last answers for this file and purpose are kept, so of a file that grows only the new runs are looked at."""
    kept = _last_answers(location, purpose)
    now = {name: kept[name] if name in kept else work_out(run) for run, name in lines.runs}
    kept.clear()
    kept.update(now)
    return list(now.values())


@lru_cache(16)
def _last_answers(location: str, purpose: str) -> dict[str, Any]:
    return {}
