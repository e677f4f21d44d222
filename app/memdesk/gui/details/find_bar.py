"""Find within one text, with the same folding as the search."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from memdesk.gui.widgets.basics import button, label, line_edit, row
from memdesk.gui.widgets.text_area import TextArea
from memdesk.views.highlights import Query, phrase_query


class FindBar(QWidget):
    def __init__(self, area: TextArea) -> None:
        super().__init__()
        self._area = area
        self.input = line_edit("Find in this file", "Find in this file")
        self.count = label(tone="small")
        self.input.textChanged.connect(self._search)
        self.input.returnPressed.connect(self._step)
        steps = button("Previous", lambda: self._step(backwards=True), "quiet"), button("Next", self._step, "quiet")
        self.setLayout(row(self.input, self.count, *steps, button("Done", self._close, "quiet"), spacing=4))
        self.hide()

    def open(self) -> None:
        self.show()
        self.input.setFocus()
        self.input.selectAll()

    def _search(self, text: str) -> None:
        cursor = self._area.textCursor()
        cursor.setPosition(cursor.selectionStart())
        self._area.setTextCursor(cursor)
        self._area.highlight(phrase_query(text))
        self._step()

    def _step(self, backwards: bool = False) -> None:
        number, total = self._area.find_next(phrase_query(self.input.text()), backwards=backwards)
        self.count.setText(f"{number:,} of {total:,}" if total else "No matches" if self.input.text() else "")

    def _close(self) -> None:
        self.hide()
        self._area.highlight(Query())
        self._area.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)
