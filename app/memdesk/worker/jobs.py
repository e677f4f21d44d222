"""What the window asks that may take long. Its process writes to no store, so it can be killed to cancel."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memdesk.features import meaning, snapshots
from memdesk.features import recall as previews
from memdesk.features import schedules as upkeep
from memdesk.features.archive import exporting
from memdesk.features.correcting import correcting as fixing
from memdesk.features.forgetting import forgetting
from memdesk.features.insights import insights
from memdesk.features.review import checks
from memdesk.features.sources import location_of
from memdesk.model.errors import MemdeskError
from memdesk.model.insights import Expired, Insights, Proposal, Summary
from memdesk.model.previews import Fate, Mark, Preview
from memdesk.model.progress import Report
from memdesk.model.records import Record, is_collection_id
from memdesk.model.review import Finding
from memdesk.storage.bundles import unpack, written_whole
from memdesk.text.diffs import offers
from memdesk.views import listings
from memdesk.views.pages import Mode, Offer, Row, Scope
from memdesk.workspace.workspace import Workspace

_MOST_MARKS = 500
_LONGEST_SHOWN = 200_000


class Jobs:
    def __init__(self, workspace: Workspace, report: Report) -> None:
        self._workspace = workspace
        self._report = report

    def preview(self, store: str, collection: str, messages: Sequence[str], settings: dict[str, Any]) -> Preview:
        found = previews.preview(self._workspace, store, messages, collection, None, settings)
        marks = list(found.marks)
        if not all(is_collection_id(mark.id) for mark in marks):  # files stay in the order of their loading
            marks.sort(key=lambda mark: mark.fate not in (Fate.LEFT_OUT, Fate.SHORTENED))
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

    def findings(self) -> list[Finding]:
        return checks.findings(self._workspace, self._report)

    def trace(self, subject: str, old: str, new: str) -> list[Offer]:
        return offers(fixing.trace(self._workspace, subject, old, new))

    def stale_copies(self, record: Record) -> list[Row]:
        """The other records that hold the number which the user's last edit of this one replaced."""
        subject, old, new = fixing.starting_point(self._workspace, record, "")
        found = fixing.trace(self._workspace, subject, old, explain=False) if subject and new else []
        ids = [choice.step.record.id for choice in found if choice.step.record.id != record.id]
        rows = {row.id: row for row in listings.rows(self._workspace, Scope(Mode.SEARCH, query=old), ids)}
        return [rows[identifier] for identifier in ids if identifier in rows]

    def find_and_replace(self, find: str, replacement: str, regex: bool, match_case: bool) -> list[Offer]:
        return offers(fixing.find_and_replace(self._workspace, find, replacement, regex, match_case, self._report))

    def export(self, target: str, ids: Sequence[str] | None, form: str, words: Sequence[str] | None, over: bool) -> str:
        if not over and Path(location_of(target)).is_file():
            raise MemdeskError(f"{target} is there already; choose another name, or allow replacing it")
        return exporting.export(self._workspace, target, ids, form, words, self._report)

    def restore(self, bundle: str, folder: str) -> int:
        return len(unpack(Path(location_of(bundle)), Path(location_of(folder)))["files"])

    def take_snapshot(self, name: str) -> list[str]:
        return snapshots.take(self._workspace, name, self._report)

    def save_snapshot(self, name: str, target: str) -> None:
        with written_whole(Path(location_of(target))) as temporary:
            shutil.copyfile(snapshots.path_of(self._workspace, name), temporary)

    def since_snapshot(self, name: str, whole: bool) -> list[Offer]:
        return offers(snapshots.differences(self._workspace, name, whole, self._report))

    def holding(self, text: str) -> list[Offer]:
        return offers(forgetting.places(self._workspace, text, self._report))

    def expired(self, days: int) -> list[Expired]:
        return upkeep.expired(self._workspace, days)

    def summary(self, store: str, collection: str, keep: tuple[int, int], offline: bool) -> Summary:
        return upkeep.summary(self._workspace, store, collection, keep, offline, self._report)

    def proposals(self, store: str, collection: str, offline: bool) -> list[Proposal]:
        return upkeep.proposals(self._workspace, store, collection, offline, self._report)
