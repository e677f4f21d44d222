"""The search box, with its switches for case and for meaning."""

from __future__ import annotations

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit

from memdesk.gui.client.actions import Spot
from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, label, row
from memdesk.gui.widgets.undo_keys import UndoKeys
from memdesk.model.searches import SavedSearch
from memdesk.views.pages import Inventory

SEARCH_KEY = "Ctrl+K"
_SYNTAX = """Words or a question, "a phrase", -without, OR
Fields: band_gap > 1.5, stable = true
kind: format: store: session: user: role: tag: element: after:7d before:"""


class SearchBox(QLineEdit):
    changed = Signal()  # the text or a switch
    left_downwards = Signal()

    def __init__(self, client: Client) -> None:
        super().__init__(placeholderText="Search all memory")
        self.setObjectName("search")
        self.setAccessibleName("Search all memory")
        self.setToolTip(wording.tooltip(_SYNTAX))
        self.match_case = button("Aa", tone="quiet")
        self.match_case.setCheckable(True)
        self.match_case.setAccessibleName("Match case")
        self.match_case.setToolTip("Match case: tells Co from CO")
        self._by_meaning = self._has_model = False
        self.buttons = client.actions.buttons(Spot.SEARCH_BOX, "quiet")
        hint = label(QKeySequence(SEARCH_KEY).toString(QKeySequence.SequenceFormat.NativeText), "small")
        self.setLayout(row(None, hint, self.match_case, *self.buttons.values(), spacing=4, margins=(0, 0, 5, 0)))
        self.setTextMargins(0, 0, 110, 0)
        self.setMinimumWidth(280)
        self.setMaximumWidth(600)
        UndoKeys(self)  # it has the focus when the window opens
        self.textChanged.connect(lambda text: hint.setVisible(not text))
        self.textChanged.connect(self.changed)
        self.match_case.toggled.connect(self.changed)
        client.navigation.search.connect(self.setText)
        client.navigation.search_by_meaning.connect(self._switch_meaning)
        client.inventory_changed.connect(self._on_inventory)

    def _switch_meaning(self, is_on: bool) -> None:
        self._by_meaning = is_on
        self.changed.emit()

    def _on_inventory(self, inventory: Inventory) -> None:
        self.setEnabled(bool(inventory.sources))
        had_model, self._has_model = self._has_model, bool(inventory.meaning.model)
        if had_model and not self._has_model and self._by_meaning:
            self._switch_meaning(False)

    def wanted(self) -> SavedSearch:
        return SavedSearch(self.text(), self.match_case.isChecked(), self._by_meaning)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clear()
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.left_downwards.emit()
        else:
            super().keyPressEvent(event)
