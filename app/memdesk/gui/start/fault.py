"""Telling the user of a fault in Memdesk itself, with their unsaved text in hand."""

from __future__ import annotations

import traceback
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from memdesk.gui.client.drafts import Drafts
from memdesk.gui.widgets.basics import button, label
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.files import reveal_in_folder
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.changes import Draft
from memdesk.model.stores import without_passwords
from memdesk.model.values import printable
from memdesk.workspace.log import log_path


class FaultDialog(Dialog):
    def __init__(self, parent: QWidget, home: Path, error: BaseException, drafts: Iterable[Draft]) -> None:
        super().__init__(parent, "Memdesk met a fault of its own")
        self.unsaved, self.details = (
            TextArea("Unsaved text", lines=(3, 9)),
            TextArea("Details", code=True, lines=(3, 7)),
        )
        self.unsaved.load("\n\n".join(f"{draft.base.label}:\n" + "\n".join(draft.typed.values()) for draft in drafts))
        self.details.load(printable(without_passwords("".join(traceback.format_exception(error)).strip())))
        for area in (self.unsaved, self.details):
            area.setReadOnly(True)
        self.details.go_to_line(self.details.blockCount())
        body: list[QWidget] = [label("Your last action may not have finished. You can go on working.", wrap=True)]
        if self.unsaved.text():
            body += [label("Your unsaved text is kept, also if you restart:", "strong"), self.unsaved]
        self.copy_button = button("Copy my text", lambda: QApplication.clipboard().setText(self.unsaved.text()))
        self.copy_button.setEnabled(bool(self.unsaved.text()))
        self.confirm = button("Go on", self.accept, "primary")
        show_log = button("Show the log", lambda: reveal_in_folder(self, str(log_path(home))))
        copy_details = button("Copy the details", lambda: QApplication.clipboard().setText(self.details.text()))
        buttons = [show_log, copy_details, self.copy_button, None]
        self.lay_out([*body, label("For a bug report:", "small"), self.details], [*buttons, self.confirm], 640)


def report_fault(parent: QWidget, home: Path, error: BaseException, drafts: Drafts | None) -> None:
    """One at a time, since a fault in painting or in a timer comes again and again."""
    if drafts:
        drafts.keep()
    if not any(dialog.isVisible() for dialog in parent.findChildren(FaultDialog)):
        FaultDialog(parent, home, error, drafts.all().values() if drafts else ()).open()
