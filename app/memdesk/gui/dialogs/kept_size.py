"""The cap on what the history keeps of other processes' changes."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from memdesk.gui.desk import Desk
from memdesk.gui.dialogs.base import Dialog
from memdesk.gui.widgets import button, label, line_edit, row
from memdesk.model.errors import MemdeskError


class KeptSizeDialog(Dialog):
    def __init__(self, parent: QWidget, desk: Desk, used_mb: float, cap_mb: float) -> None:
        super().__init__(parent, "Size of the history")
        self._desk = desk
        self.size_mb = line_edit("Megabytes to keep")
        self.size_mb.setText(f"{cap_mb:g}")
        about = (
            f"What other processes stored, changed or removed takes {used_mb:,.1f} MB now. Past the limit the oldest "
            "goes first. Your own changes are always kept."
        )
        self.confirm = button("Save", self._save, "primary")
        body = row(label("Keep up to"), self.size_mb, label("MB"))
        self.lay_out([label(about, "muted", wrap=True), body], [None, button("Cancel", self.reject), self.confirm], 460)

    def _save(self) -> None:
        try:
            size = float(self.size_mb.text())
        except ValueError:
            self.refuse(MemdeskError("give a number of megabytes, such as 256"))
        else:
            self._desk.writes.ask(
                lambda writes: writes.set_kept_mb(size), lambda _: self.accept(), self.refuse, owner=self
            )
