"""What the window asks that may take long. Its process writes to no store, so it can be killed to cancel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memdesk.library import insights, meaning, previews, upkeep
from memdesk.library.workspace import Workspace
from memdesk.model.previews import Fate, Mark, Preview
from memdesk.model.progress import Report
from memdesk.model.upkeep import Expired, Insights, Proposal, Summary

_MOST_MARKS = 500
_LONGEST_SHOWN = 200_000


class Jobs:
    def __init__(self, workspace: Workspace, report: Report) -> None:
        self._workspace = workspace
        self._report = report

    def preview(self, store: str, collection: str, messages: Sequence[str], settings: dict[str, Any]) -> Preview:
        found = previews.preview(self._workspace, store, messages, collection, None, settings)
        marks = sorted(found.marks, key=lambda mark: mark.fate not in (Fate.LEFT_OUT, Fate.SHORTENED))
        notes = [*found.notes]
        if marks[_MOST_MARKS:]:
            notes.append(f"The list shows the first {_MOST_MARKS:,} of {len(marks):,} records.")
        if found.text[_LONGEST_SHOWN:]:
            notes.append(f"Only the first {_LONGEST_SHOWN:,} characters are shown here; `memdesk preview` prints all.")
        text = found.text[:_LONGEST_SHOWN]
        return replace(found, text=text, counted=found.size, marks=marks[:_MOST_MARKS], notes=notes)

    def window(self, store: str, collection: str, ids: Sequence[str]) -> dict[str, Mark]:
        """How the agent treats these messages of a session."""
        wanted = set(ids)
        marks = previews.preview(self._workspace, store, (), collection, None, {}).marks
        return {mark.id: mark for mark in marks if mark.id in wanted}

    def insights(self, folder: str, user: str) -> Insights:
        return insights.compute(self._workspace, folder, user, self._report)

    def set_meaning(self, on: bool, folder: str | None, messages: bool) -> None:
        meaning.turn_on(self._workspace, folder, messages) if on else meaning.turn_off(self._workspace)

    def expired(self, days: int) -> list[Expired]:
        return upkeep.expired(self._workspace, days)

    def summary(self, store: str, collection: str, keep: tuple[int, int], offline: bool) -> Summary:
        return upkeep.summary(self._workspace, store, collection, keep, offline, self._report)

    def proposals(self, store: str, collection: str, offline: bool) -> list[Proposal]:
        return upkeep.proposals(self._workspace, store, collection, offline, self._report)
