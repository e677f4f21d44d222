"""Taking snapshots, comparing one with today, and restoring from it."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox
from shiboken6 import isValid

from memdesk.gui.client.actions import Action, Section
from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, choice_box, label, line_edit, row
from memdesk.gui.widgets.files import ask_path
from memdesk.gui.widgets.messages import MessageDialog, tell
from memdesk.model.counts import counted
from memdesk.model.snapshots import Snapshot
from memdesk.text.diffs import DiffLine, diff_of
from memdesk.workspace.plans import PlanLine


def _change_since(line: PlanLine) -> list[DiffLine]:
    """From the snapshot to today, which is the other way than restoring goes. So what has gone since is red."""
    return diff_of((line.masked or line.step).reversed()) if line.edit else line.diff


class SnapshotsDialog(PlanDialog):
    def __init__(self, client: Client) -> None:
        super().__init__(client, "Snapshots", "Restore the ticked")
        self._snapshots: list[Snapshot] = []
        self.lines.diff_for = _change_since
        self.name, self.kept = line_edit("Name", "A name, such as “As submitted”"), choice_box("Snapshot", [])
        self.take_button = button("Take a snapshot", self._take)
        self.whole = QCheckBox("Whole files, byte for byte")
        self.save_button = button("Save as a bundle…", lambda: ask_path(self, "Save the snapshot", "save", self._save))
        self.delete_button = button("Delete…", self._confirm_deleting)
        chooser = row(label("Compare today with"), self.kept, self.whole)
        chooser.setStretch(1, 1)
        self.lay_out(
            [row(self.name, self.take_button), chooser, row(self.progress, self.stop_button), self.lines],
            [self.save_button, self.delete_button, None, button("Close", self.reject), self.confirm],
            640,
        )
        self.take_button.setDefault(True)
        self.kept.activated.connect(self._compare)
        self.whole.toggled.connect(self._compare)
        self._list_snapshots()

    def _list_snapshots(self, *_: object) -> None:
        def show(snapshots: list[Snapshot]) -> None:
            self._snapshots = snapshots
            self.kept.clear()
            self.kept.addItems(
                [f"{s.name} · {wording.day_and_time(s.time)} · {counted(s.stores, 'store')}" for s in snapshots]
            )
            for each in (self.kept, self.whole, self.save_button, self.delete_button):
                each.setEnabled(bool(snapshots))
            self._compare()

        self._client.reads.ask(lambda api: api.snapshots.all(), show, owner=self)

    @property
    def _chosen(self) -> Snapshot:
        return self._snapshots[self.kept.currentIndex()]

    def _compare(self, *_: object) -> None:
        if self._snapshots:
            name, whole = self._chosen.id, self.whole.isChecked()
            self.load(lambda api: api.snapshots.compare(name, whole=whole), "Nothing in its stores has changed since")
        else:
            self.drop_plan("No snapshot yet. It keeps a copy of every store")

    def _take(self) -> None:
        def taken(snapshot: Snapshot) -> None:
            if snapshot.left_out:
                tell(self._client.dialog_parent, "The snapshot lacks some stores", snapshot.left_out)
            if isValid(self):
                self.name.clear()
                self._list_snapshots()

        self.run_to_its_end(lambda api: api.snapshots.take(self.name.text()), taken)

    def _save(self, path: str) -> None:
        self.run_to_its_end(
            lambda api: api.snapshots.save_as(self._chosen.id, path),
            lambda _: tell(self._client.dialog_parent, "Saved", [f"It is in {path}"]),
        )

    def _confirm_deleting(self) -> None:
        chosen = self._chosen
        question = MessageDialog(self, f"Delete “{chosen.name}”?", "Undo cannot bring a snapshot back.", "Delete")
        question.accepted.connect(lambda: self._delete(chosen))
        question.open()

    def _delete(self, snapshot: Snapshot) -> None:
        self._client.writes.ask(
            lambda api: api.snapshots.delete(snapshot.id), self._list_snapshots, self.refuse, owner=self
        )


ACTIONS = (
    Action("snapshots", Section.ARCHIVE, "Snaps&hots…", lambda selection: SnapshotsDialog(selection.client).open()),
)
