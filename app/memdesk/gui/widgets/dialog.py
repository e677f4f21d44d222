"""What the dialogs share."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QDialog, QLayout, QPushButton, QWidget

from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import column, label, row

_TALLEST = 640


class Dialog(QDialog):
    """Opened with `open`, never `exec`, so that the window goes on updating behind it."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = label(tone="error", wrap=True)
        self.problem.hide()
        self._default: QPushButton | None = None

    def showEvent(self, event: QShowEvent) -> None:
        """Enter presses the focused button, so the first one, which may be Cancel, must not start with the focus."""
        super().showEvent(event)
        if self.focusWidget() is None:
            self.focusNextChild()
        if self._default and isinstance(self.focusWidget(), QPushButton):
            self._default.setFocus()

    def apply_by_key(self, confirm: QPushButton) -> None:
        QShortcut(QKeySequence("Ctrl+Return"), self, confirm.click)

    def refuse(self, error: Exception) -> None:
        """Say why it did not work, and stay open with what was typed."""
        self.problem.setText(wording.sentence(str(error)))
        self.problem.show()
        if layout := self.layout():  # Qt does not make room for a text that wraps
            layout.activate()
            self.resize(self.width(), max(self.height(), min(_TALLEST, self.heightForWidth(self.width()))))

    def lay_out(self, body: Sequence[QWidget | QLayout], buttons: list[QPushButton | None], width: int) -> None:
        """None among the buttons is a gap. The last button is the default."""
        heading = label(self.windowTitle(), "title", wrap=True)
        self.setLayout(column(heading, *body, self.problem, row(*buttons), spacing=12, margins=(22, 20, 22, 18)))
        if default := buttons[-1]:
            default.setDefault(True)
            self._default = default
        width = max(width, self.minimumSizeHint().width())  # a checkbox cannot wrap, and fonts differ
        self.setMinimumWidth(width)
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):  # Qt would wrap the text for a narrower dialog
            self.resize(width, min(_TALLEST, max(self.heightForWidth(width), self.minimumSizeHint().height())))
