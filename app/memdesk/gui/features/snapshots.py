"""Taking snapshots, comparing one with today, and restoring from it."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QWidget

from memdesk.gui.client.edits import Edits
from memdesk.gui.features.correcting import ChoiceDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, choice_box, label, line_edit, row
from memdesk.gui.widgets.files import ask_path
from memdesk.gui.widgets.messages import MessageDialog, tell
from memdesk.model.review import Snapshot


class SnapshotsDialog(ChoiceDialog):
    def __init__(self, parent: QWidget, operations: Edits) -> None:
        super().__init__(parent, "Snapshots", operations, "Restore the ticked")
        self._snapshots: list[Snapshot] = []
        self.name, self.kept = line_edit("Name", "A name, such as “As submitted”"), choice_box("Snapshot", [])
        self.take_button = button("Take a snapshot", self._take)
        self.whole = QCheckBox("Whole files, byte for byte")
        self.save_button = button("Save as a bundle…", lambda: ask_path(self, "Save the snapshot", "save", self._save))
        self.delete_button = button("Delete…", self._confirm_deleting)
        chooser = row(label("Compare today with"), self.kept, self.whole)
        chooser.setStretch(1, 1)
        self.lay_out(
            [row(self.name, self.take_button), chooser, self.progress, self.places],
            [self.save_button, self.delete_button, None, button("Close", self.reject), self.confirm],
            640,
        )
        self.take_button.setDefault(True)
        self.kept.activated.connect(self._compare)
        self.whole.toggled.connect(self._compare)
        self._load()

    def _load(self, *_: object) -> None:
        def show(snapshots: list[Snapshot]) -> None:
            self._snapshots = snapshots
            self.kept.clear()
            self.kept.addItems(
                [f"{s.name} · {wording.day_and_time(s.time)} · {wording.counted(s.stores, 'store')}" for s in snapshots]
            )
            for each in (self.kept, self.whole, self.save_button, self.delete_button):
                each.setEnabled(bool(snapshots))
            self._compare()

        self._client.reads.ask(lambda reads: reads.snapshots(), show, owner=self)

    @property
    def _chosen(self) -> Snapshot:
        return self._snapshots[self.kept.currentIndex()]

    def _compare(self, *_: object) -> None:
        self.outdate()
        self.places.show_offers([], "" if self._snapshots else "No snapshot yet. It keeps a copy of every store")
        if self._snapshots:
            self.run(
                lambda jobs: jobs.since_snapshot(self._chosen.id, self.whole.isChecked()),
                lambda found: self.show_with_side_effects(found, "Nothing in its stores has changed since"),
            )

    def _take(self) -> None:
        def taken(left_out: list[str]) -> None:
            self.name.clear()
            self._load()
            if left_out:
                tell(self, "The snapshot lacks some stores", left_out)

        self.run(lambda jobs: jobs.take_snapshot(self.name.text()), taken)

    def _save(self, path: str) -> None:
        self.run(
            lambda jobs: jobs.save_snapshot(self._chosen.id, path), lambda _: tell(self, "Saved", [f"It is in {path}"])
        )

    def _confirm_deleting(self) -> None:
        chosen = self._chosen
        question = MessageDialog(self, f"Delete “{chosen.name}”?", "Undo cannot bring a snapshot back.", "Delete")
        question.accepted.connect(lambda: self.write(lambda writes: writes.delete_snapshot(chosen.id), self._load))
        question.open()

    def summary(self) -> str:
        return f"Restore from the snapshot “{self._chosen.name}”"
