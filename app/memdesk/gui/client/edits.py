"""The writes that many parts of the window make, each with its conflict dialog and its message."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from memdesk.gui.client.drafts import Drafts
from memdesk.gui.client.navigation import Navigation
from memdesk.gui.client.worker_process import WorkerProcess
from memdesk.gui.widgets.conflict_dialog import ConflictDialog
from memdesk.gui.widgets.messages import MessageDialog, tell
from memdesk.model.changes import Change, Draft, Edit, Saved
from memdesk.model.errors import ConflictError, MemdeskError, UnknownFormatError
from memdesk.model.records import Record
from memdesk.model.stores import AddedSource, lies_in

if TYPE_CHECKING:
    from memdesk.worker.api import Api


class Edits(QObject):
    changed = Signal(object)  # the Change, for the status bar
    answered = Signal()  # a write has ended, whether or not it changed anything
    findings_outdated = Signal()
    needs_mapping = Signal(str)  # a file that was to be added, and that no format knows

    def __init__(self, writes: WorkerProcess, drafts: Drafts, navigation: Navigation, parent: QWidget) -> None:
        super().__init__(parent)
        self._writes, self._drafts, self._navigation, self._parent = writes, drafts, navigation, parent
        self._saving: set[str] = set()
        self.demo_folder: Path | None = None

    @property
    def is_demo(self) -> bool:
        return self.demo_folder is not None

    def may_add(self, place: str) -> bool:
        """The demo takes only its own files."""
        return self.demo_folder is None or lies_in(os.path.normpath(place), str(self.demo_folder))

    def write(self, operation: Callable[[Api], Change | None]) -> None:
        """Run an operation that writes, and say what came of it."""
        self._writes.ask(operation, self.announce)

    def write_or_settle(self, operation: Callable[[Api], Change | None]) -> None:
        """Like `write`, but a conflict opens its dialog."""
        self._writes.ask(operation, self.announce, self._on_refusal)

    def announce(self, change: Change | None) -> None:
        if change:
            self.changed.emit(change)
            if change.warnings:
                tell(self._parent, "Saved, but there is more to know", change.warnings)
        self.answered.emit()

    def report(self, error: MemdeskError) -> None:
        tell(self._parent, "That did not work", [str(error)])

    def add_sources(self, places: Sequence[str]) -> None:
        if not all(map(self.may_add, places)):
            self.offer_own_window(places)
            return
        for place in places:
            self._add_source(place)

    def _add_source(self, place: str) -> None:
        self._writes.ask(lambda api: api.sources.add(place), self.show_source, self._on_not_added)

    def _on_not_added(self, error: MemdeskError) -> None:
        if isinstance(error, UnknownFormatError):
            self.needs_mapping.emit(error.store)
        else:
            self.report(error)

    def show_source(self, added: AddedSource) -> None:
        self._navigation.go_to.emit(added.location)
        self.answered.emit()
        if added.warning:
            tell(self._parent, "Added, but there is more to know", [added.warning])

    def offer_own_window(self, places: Sequence[str]) -> None:
        """The demo's history is thrown away, so a real store that was changed there could not be brought back."""
        text = "Your own memory goes into your own Memdesk window, where changes are real and can be undone later."
        dialog = MessageDialog(self._parent, "The demo holds only its invented lab", text, "Open my window")
        dialog.accepted.connect(lambda: self._navigation.open_own_window.emit(list(places)))
        dialog.open()

    def save(self, draft: Draft, failed: Callable[[str], object], owner: QObject) -> None:
        """The draft goes only once its edit is safely in the store."""
        key, drafts = draft.base.id, self._drafts
        if key in self._saving:
            return
        self._saving.add(key)

        def saved(result: Saved) -> None:
            self._saving.discard(key)
            latest = drafts.get(key)
            drafts.drop(key)
            if latest and latest.typed != draft.typed:
                drafts.put(Draft(result.sent, latest.typed))
            self.announce(result.change)

        def refused(error: MemdeskError) -> None:
            self._saving.discard(key)
            if isinstance(error, ConflictError) and error.conflict:
                self._on_refusal(error, lambda: drafts.drop(key))
            elif isValid(owner):
                failed(str(error))
            else:
                self.report(error)

        self._writes.ask(lambda api: api.editing.save(draft), saved, refused)

    def delete(self, record: Record) -> None:
        self._writes.ask(lambda api: api.editing.delete([record]), self.announce, self._on_refusal)

    def undo(self, change: int | None = None, settled: dict[str, list[Edit]] | None = None) -> None:
        chosen = settled or {}

        def refused(error: MemdeskError) -> None:
            if dialog := self._conflict_dialog(error):
                dialog.resolved.connect(lambda edits: self.undo(change, {**chosen, dialog.record.id: edits}))

        self._writes.ask(lambda api: api.activity.undo(change, chosen), self.announce, refused)

    def revert(self, entries: Sequence[int], with_the_rest: bool = False) -> None:
        failed = self._on_refusal if len(entries) == 1 else None
        self._writes.ask(lambda api: api.activity.revert(entries, with_the_rest=with_the_rest), self.announce, failed)

    def apply_again(self, ids: Sequence[str]) -> None:
        self._writes.ask(
            lambda api: api.overwritten_edits.apply_again(ids), lambda made: self.announce(next(iter(made), None))
        )

    def leave_overwritten(self, ids: Sequence[str]) -> None:
        self.write(lambda api: api.overwritten_edits.dismiss(ids))

    def _settle(self, edits: Sequence[Edit], settled: Callable[[], object] | None) -> None:
        """Make the edits that the user chose in a conflict."""

        def applied(change: Change | None) -> None:
            if settled:
                settled()
            self.announce(change)

        self._writes.ask(lambda api: api.editing.commit(edits), applied, lambda error: self._on_refusal(error, settled))

    def _on_refusal(self, error: MemdeskError, settled: Callable[[], object] | None = None) -> None:
        if dialog := self._conflict_dialog(error):
            dialog.resolved.connect(lambda edits: self._settle(edits, settled))

    def _conflict_dialog(self, error: MemdeskError) -> ConflictDialog | None:
        """Any other error is simply reported."""
        if not (isinstance(error, ConflictError) and error.conflict):
            self.report(error)
            return None
        dialog = ConflictDialog(self._parent, error.conflict)
        dialog.open()
        return dialog
