"""Offering the names of fields, filters and values while a query is typed."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QModelIndex, QObject, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QListView

from memdesk.gui.client.client import Client
from memdesk.model.records import clip
from memdesk.model.searches import Completion

_CHOOSING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class QueryCompleter(QCompleter):
    def __init__(self, client: Client, box: QLineEdit, *, shortest: int) -> None:
        """A plain word is completed once it has `shortest` letters."""
        super().__init__(box)
        self._client, self._box, self._shortest = client, box, shortest
        self.offered: list[Completion] = []
        self._choices = QStringListModel(self)
        self.setModel(self._choices)
        self.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.setMaxVisibleItems(8)
        self.setWidget(box)
        self.list = QListView()
        self.list.setObjectName("completions")
        self.list.setAccessibleName("Completions")
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setPopup(self.list)
        box.textEdited.connect(self._ask)
        self.activated[QModelIndex].connect(lambda index: self._insert(index.row()))  # type: ignore[index]

    def _typed(self) -> str:
        """The text before the cursor, whose place Qt counts in UTF-16."""
        return (
            self._box.text()
            .encode("utf-16-le", "replace")[: 2 * self._box.cursorPosition()]
            .decode("utf-16-le", "ignore")
        )

    def _ask(self) -> None:
        typed = self._typed()
        self._client.reads.ask(
            lambda api: api.lists.completions(typed, shortest=self._shortest),
            lambda offered: self._offer(offered if typed == self._typed() else []),
            lambda _: self._offer([]),
            channel="completions",
            owner=self,
        )

    def _offer(self, offered: list[Completion]) -> None:
        self.offered = offered
        self._choices.setStringList([f"{clip(each.text, 60)}     {each.hint}".strip() for each in offered])
        if offered and self._box.hasFocus():
            self.complete()
            self.list.setCurrentIndex(QModelIndex())  # Enter still searches for what was typed
        else:
            self.list.hide()

    def _insert(self, number: int) -> None:
        if 0 <= number < len(self.offered):
            chosen, typed = self.offered[number], self._typed()
            rest = self._box.text()[len(typed) :]
            self._box.setText(typed[: chosen.start] + chosen.text + rest)
            self._box.setCursorPosition(len((typed[: chosen.start] + chosen.text).encode("utf-16-le")) // 2)
            self._ask()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Qt would pass these keys on to the box, where Enter leaves it and Escape empties it."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and watched is self.list:
            number = self.list.currentIndex().row()
            if event.key() == Qt.Key.Key_Tab or (event.key() in _CHOOSING_KEYS and number >= 0):
                self.list.hide()
                self._insert(max(0, number))
                return True
            if event.key() in (Qt.Key.Key_Escape, *_CHOOSING_KEYS):
                self.list.hide()
                return event.key() == Qt.Key.Key_Escape or self._box.event(event)
        return super().eventFilter(watched, event)
