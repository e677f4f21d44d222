"""What a user can do to the stores, each with its preview, its conflict and its message."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from memdesk.gui.client.client import Client
from memdesk.gui.client.places import SAVED
from memdesk.gui.features.editing.new_record import (
    NO_PLACE_FOR_FACTS,
    NewRecordDialog,
    likeliest_first,
    places_for_facts,
)
from memdesk.gui.features.editing.rename import RenameDialog
from memdesk.gui.features.overwritten_edits import OverwrittenDialog
from memdesk.gui.features.sources import AddSourceDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.conflict_dialog import ConflictDialog
from memdesk.gui.widgets.files import ask_paths, reveal_in_folder
from memdesk.gui.widgets.messages import DeletePreview, MessageDialog, tell
from memdesk.model.changes import Change, Draft, Edit
from memdesk.model.errors import ConflictError, MemdeskError
from memdesk.model.records import Kind, Record, collection_id
from memdesk.model.searches import SavedSearch
from memdesk.views.pages import Added, Choices, Heading, Saved, Target


class Edits(QObject):
    changed = Signal(object)  # the Change, for the status bar
    reveal = Signal(str)  # a record that the user should now see
    source_added = Signal(str)
    similar_requested = Signal(object)  # a Record
    trace_requested = Signal()
    own_window_requested = Signal(list)  # from the demo, with the paths to add there
    evidence_requested = Signal(str)  # the handle of a statement whose records the user wants to see

    def __init__(self, client: Client, window: QWidget) -> None:
        super().__init__(window)
        self.client = client
        self._window = window
        self._saving: set[str] = set()
        self.is_demo = False
        client.failed.connect(self.report)

    def report(self, error: MemdeskError) -> None:
        tell(self._window, "That did not work", [str(error)])

    def choose_folder(self) -> None:
        ask_paths(self._window, "Add a folder", "folder", self.add_sources)

    def choose_files(self) -> None:
        ask_paths(self._window, "Add a file", "open several", self.add_sources)

    def show_in_folder(self, location: str) -> None:
        reveal_in_folder(self._window, location)

    def add_sources(self, places: Sequence[str]) -> None:
        if places and self.is_demo:
            self._offer_own_window(places)
            return
        for place in places:
            self._add_source(place)

    def _offer_own_window(self, places: Sequence[str]) -> None:
        """The demo's history is thrown away, so a real store that was changed there could not be brought back."""
        text = "Your own memory goes into your own Memdesk window, where changes are real and can be undone later."
        dialog = MessageDialog(self._window, "The demo holds only its invented lab", text, "Open my window")
        dialog.accepted.connect(lambda: self.own_window_requested.emit(list(places)))
        dialog.open()

    def _add_source(self, place: str) -> None:
        self.client.writes.ask(lambda writes: writes.add_source(place), self._on_added)

    def add_by_hand(self, *, server: bool) -> None:
        def offer(choices: Choices) -> None:
            dialog = AddSourceDialog(self._window, self.client, choices, server=server)
            dialog.added.connect(self._on_added)
            dialog.open()

        self._offer_own_window(()) if self.is_demo else self.client.reads.ask(lambda reads: reads.choices(), offer)

    def _on_added(self, added: Added) -> None:
        self.source_added.emit(added.location)
        self.client.refresh()
        if added.warning:
            tell(self._window, "Added, but there is more to know", [added.warning])

    def set_search(self, search: SavedSearch, wanted: bool) -> None:
        self.client.writes.ask(lambda writes: writes.set_search(search, wanted), self.announce)

    def remove_source(self, location: str) -> None:
        if location.startswith(SAVED):
            self.set_search(SavedSearch(location.removeprefix(SAVED)), False)
            return
        self.client.writes.ask(lambda writes: writes.remove_source(location), lambda _: self.client.refresh())

    def save(self, draft: Draft, failed: Callable[[str], object], owner: QObject) -> None:
        """The draft goes only once its edit is safely in the store."""
        key, drafts = draft.base.id, self.client.drafts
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
            else:
                (failed if isValid(owner) else lambda _: self.report(error))(str(error))

        self.client.writes.ask(lambda writes: writes.save(draft), saved, refused)

    def apply(self, edits: Sequence[Edit], settled: Callable[[], object] | None = None) -> None:
        def applied(change: Change | None) -> None:
            if settled:
                settled()
            self.announce(change)

        self.client.writes.ask(
            lambda writes: writes.apply(edits), applied, lambda error: self._on_refusal(error, settled)
        )

    def delete_rows(self, ids: Sequence[str]) -> None:
        if ids:
            self.client.reads.ask(lambda reads: reads.records_to_delete(ids), self.delete)

    def delete(self, records: Sequence[Record]) -> None:
        def go_ahead(shown_too: list[Record] | None = None) -> None:
            failed = self._on_refusal if len(records) == 1 else None
            self.client.writes.ask(lambda writes: writes.delete(records, shown_too), self.announce, failed)

        stores = self.client.overview.stores if self.client.overview else []
        locked = {store.location: store.read_only for store in stores if store.read_only}
        if barred := next((record.store for record in records if record.store in locked), None):
            tell(self._window, "Nothing was deleted", [f"{wording.tilde(barred)} {locked[barred]}"])
        elif len(records) == 1:
            go_ahead()
        elif records:
            preview = DeletePreview(self._window, records)
            preview.accepted.connect(lambda: go_ahead(preview.side_effects))
            preview.open()
            self.client.writes.ask(
                lambda writes: writes.side_effects(records), preview.show_side_effects, preview.refuse, owner=preview
            )

    def clear(self, heading: Heading) -> None:
        self.delete_rows([collection_id(heading.store.location, heading.collection)])

    def rename_file(self, heading: Heading) -> None:
        def renamed(change: Change) -> None:
            new = next(step.after for step in change.steps if step.after)
            self.client.drafts.move(heading.id, new)
            self.announce(change)
            self.reveal.emit(new.id)

        dialog = RenameDialog(self._window, self.client, heading)
        dialog.renamed.connect(renamed)
        dialog.open()

    def delete_file(self, heading: Heading) -> None:
        self.client.writes.ask(
            lambda writes: writes.delete_file(heading.store.location, heading.collection), self.announce
        )

    def dismiss_finding(self, key: str) -> None:
        self.client.writes.ask(lambda writes: writes.dismiss_finding(key), self.announce)

    def undo(self, change: int | None = None, settled: dict[str, list[Edit]] | None = None) -> None:
        chosen = settled or {}

        def refused(error: MemdeskError) -> None:
            if dialog := self._conflict_dialog(error):
                dialog.resolved.connect(lambda edits: self.undo(change, {**chosen, dialog.record.id: edits}))

        self.client.writes.ask(lambda writes: writes.undo(change, chosen), self.announce, refused)

    def redo(self) -> None:
        self.client.writes.ask(lambda writes: writes.redo(), self.announce)

    def revert(self, revisions: Sequence[int], with_the_rest: bool = False) -> None:
        failed = self._on_refusal if len(revisions) == 1 else None
        self.client.writes.ask(lambda writes: writes.revert(revisions, with_the_rest), self.announce, failed)

    def apply_again(self, ids: Sequence[str]) -> None:
        self.client.writes.ask(lambda writes: writes.apply_again(ids), self.announce)

    def dismiss(self, ids: Sequence[str]) -> None:
        self.client.writes.ask(lambda writes: writes.dismiss(ids), self.announce)

    def set_reapplying(self, store: str, wanted: bool) -> None:
        self.client.writes.ask(lambda writes: writes.set_reapplying(store, wanted), self.announce)

    def set_tag(self, ids: Sequence[str], tag: str, on: bool) -> None:
        self.client.writes.ask(lambda writes: writes.set_tag(ids, tag, on), self.announce)

    def remember(self, message: Record, text: str) -> None:
        def offer(targets: list[Target]) -> None:
            if places := places_for_facts(targets, message.store, message.user):
                dialog = NewRecordDialog(self._window, self.client, places, message.collection, title="Remember")
                dialog.text.load(text)
                dialog.user.setText(message.user or "")
                dialog.created.connect(self.announce)
                dialog.open()
            else:
                tell(self._window, "There is no store for notes or facts", [NO_PLACE_FOR_FACTS])

        self.client.reads.ask(lambda reads: reads.targets(), offer)

    def review_overwritten(self) -> None:
        OverwrittenDialog(self._window, self.client, self.apply_again, self.dismiss, self.reveal.emit).open()

    def new(self, kinds: Sequence[Kind], store: str | None, collection: str | None) -> None:
        """The arguments only choose what the dialog offers first."""

        def created(change: Change) -> None:
            self.announce(change)
            self.reveal.emit(change.records[0].id)

        def offer(targets: list[Target]) -> None:
            if not targets:
                tell(self._window, "There is no store to add to", ["Add a folder or a file that holds memory first"])
                return
            dialog = NewRecordDialog(
                self._window, self.client, likeliest_first(targets, kinds, store, collection), collection
            )
            dialog.created.connect(created)
            dialog.open()

        self.client.reads.ask(lambda reads: reads.targets(), offer)

    def announce(self, change: Change | None) -> None:
        if change:
            self.changed.emit(change)
            if change.warnings:
                tell(self._window, "Saved, but there is more to know", change.warnings)
        self.client.refresh()

    def _on_refusal(self, error: MemdeskError, settled: Callable[[], object] | None = None) -> None:
        if dialog := self._conflict_dialog(error):
            dialog.resolved.connect(lambda edits: self.apply(edits, settled))

    def _conflict_dialog(self, error: MemdeskError) -> ConflictDialog | None:
        """Any other error is simply reported."""
        if not (isinstance(error, ConflictError) and error.conflict):
            self.report(error)
            return None
        dialog = ConflictDialog(self._window, error.conflict)
        dialog.open()
        return dialog
