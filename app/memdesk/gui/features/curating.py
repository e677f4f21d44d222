"""Opening the curation dialogs, from what the window has in hand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memdesk.gui.client.places import REVIEW
from memdesk.gui.features.archive import ExportDialog, RestoreDialog
from memdesk.gui.features.correcting import ReplaceDialog, TraceDialog
from memdesk.gui.features.forgetting import ForgetDialog
from memdesk.gui.features.snapshots import SnapshotsDialog
from memdesk.gui.features.tags import AnnotateDialog
from memdesk.gui.widgets import wording
from memdesk.model.changes import Change
from memdesk.views.pages import Mode

if TYPE_CHECKING:
    from memdesk.gui.shell.window import MainWindow


class Curating:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._operations, self._client = window, window.operations, window.client

    def _has_records(self) -> bool:
        return self._window.list.isVisible() and self._window.list.scope.mode is not Mode.ACTIVITY

    def trace(self) -> None:
        record, query = self._window.details.record_in_hand(), self._window.top_bar.search.text()
        self._client.reads.ask(
            lambda reads: reads.starting_point(record, query),
            lambda start: TraceDialog(self._window, self._operations, start).open(),
        )

    def replace(self) -> None:
        ReplaceDialog(self._window, self._operations).open()

    def annotate(self) -> None:
        heading = self._window.details.heading
        selected = self._window.list.table.selected_ids() if self._has_records() else ()
        if ids := selected or ([heading.id] if heading else []):
            self._client.reads.ask(
                lambda reads: reads.shared_annotation(ids),
                lambda shared: AnnotateDialog(self._window, self._operations, ids, shared).open(),
            )

    def review_dismissed(self) -> None:
        def show(change: Change | None) -> None:
            self._operations.announce(change)
            if self._window.review.isVisible():
                self._window.review.check()
            else:
                self._window.go_to(REVIEW.key)

        self._client.writes.ask(lambda writes: writes.restore_dismissed(), show)

    def snapshots(self) -> None:
        SnapshotsDialog(self._window, self._operations).open()

    def export(self) -> None:
        scopes: dict[str, Sequence[str] | None] = {"Everything": None}
        listing = self._window.list
        for name, ids in (("This list", listing.rows.ids), ("The selection", listing.table.selected_ids())):
            if ids and self._has_records():
                scopes[f"{name}: {wording.counted(len(ids), 'row')}"] = ids
        self._client.reads.ask(
            lambda reads: reads.redacted_words(),
            lambda words: ExportDialog(self._window, self._operations, scopes, words).open(),
        )

    def restore(self) -> None:
        RestoreDialog(self._window, self._operations).open()

    def forget(self) -> None:
        ForgetDialog(self._window, self._operations).open()
