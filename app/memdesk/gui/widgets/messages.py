"""Dialogs that only tell, or ask for a yes."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, label
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.records import Record
from memdesk.model.values import pretty


class MessageDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str, verb: str = "") -> None:
        """With a verb, it asks."""
        super().__init__(parent, title)
        self.message = label(text, wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.confirm = button(verb or "OK", self.accept, "primary")
        self.lay_out([self.message], [None, *([button("Cancel", self.reject)] if verb else []), self.confirm], 520)


def tell(parent: QWidget, title: str, messages: Sequence[str]) -> None:
    text = "\n\n".join(map(wording.sentence, messages))
    if not any(other.isVisible() and other.message.text() == text for other in parent.findChildren(MessageDialog)):
        MessageDialog(parent, title, text).open()


class RawDialog(Dialog):
    def __init__(self, parent: QWidget, record: Record) -> None:
        super().__init__(parent, "As it is stored")
        self.text = TextArea("Raw JSON", code=True)
        self.text.setReadOnly(True)
        self.text.load(pretty(record.fields))
        self.confirm = button("Close", self.accept, "primary")
        self.lay_out([self.text], [None, self.confirm], 560)
        self.resize(760, 560)
