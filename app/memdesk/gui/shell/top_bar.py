"""The search box, and the two things that are always within reach."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu

from memdesk.gui.client.edits import Edits
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, label, row
from memdesk.model.searches import SavedSearch
from memdesk.views.pages import Overview

SEARCH_KEY = "Ctrl+K"


class SearchBox(QLineEdit):
    left_downwards = Signal()

    def __init__(self) -> None:
        super().__init__(placeholderText="Search all memory")
        self.setObjectName("search")
        self.setAccessibleName("Search all memory")
        self.setToolTip('Words, "a phrase", -without, OR, and kind: format: store: user: role: tag: after: before:')
        self.match_case = button("Aa", tone="quiet")
        self.match_case.setCheckable(True)
        self.match_case.setAccessibleName("Match case")
        self.match_case.setToolTip("Match case: tells Co from CO")
        self.meaning = button("Meaning", tone="quiet")
        self.meaning.setCheckable(True)
        self.meaning.setToolTip("Search by meaning: also finds what says the same in other words")
        hint = label(QKeySequence(SEARCH_KEY).toString(QKeySequence.SequenceFormat.NativeText), "small")
        self.setLayout(row(None, hint, self.match_case, self.meaning, spacing=4, margins=(0, 0, 5, 0)))
        self.setTextMargins(0, 0, 110, 0)
        self.setMinimumWidth(280)
        self.setMaximumWidth(600)
        self.textChanged.connect(lambda text: hint.setVisible(not text))

    def wanted(self) -> SavedSearch:
        return SavedSearch(self.text(), self.match_case.isChecked(), self.meaning.isChecked())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clear()
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.left_downwards.emit()
        else:
            super().keyPressEvent(event)


class TopBar(QFrame):
    def __init__(self, operations: Edits) -> None:
        super().__init__()
        self.setObjectName("topBar")
        brand = label("Memdesk", "brand")
        brand.setMinimumWidth(204)
        self.search = SearchBox()
        self.undo_button = button("Undo", lambda: operations.undo())
        self.add_button = button("Add source")
        self.add_menu = QMenu(self)
        self._operations = operations
        self.add_menu.aboutToShow.connect(self._fill_add_menu)
        self.add_button.setMenu(self.add_menu)
        layout = row(brand, self.search, None, self.undo_button, self.add_button, margins=(16, 6, 16, 10))
        layout.setStretchFactor(self.search, 6)
        self.setLayout(layout)
        self.undo_button.setEnabled(False)

    def show_overview(self, overview: Overview) -> None:
        self.search.setEnabled(bool(overview.sources))
        undo = overview.undo
        self.undo_button.setEnabled(undo is not None)
        self.undo_button.setText(f"Undo {undo.split()[0].lower()}" if undo else "Undo")
        self.undo_button.setToolTip(wording.tooltip(undo or ""))

    def _fill_add_menu(self) -> None:
        operations, overview = self._operations, self._operations.client.overview
        self.add_menu.clear()
        self.add_menu.addAction("Folder…", operations.choose_folder)
        self.add_menu.addAction("File…", operations.choose_files)
        self.add_menu.addAction("Server…", lambda: operations.add_by_hand(server=True))
        self.add_menu.addAction("Path with its format…", lambda: operations.add_by_hand(server=False))
        self.add_menu.addSeparator()
        for location, framework in overview.suggestions if overview else ():
            text = wording.menu_text(f"{framework} ({wording.tilde(location)})")
            self.add_menu.addAction(text, partial(operations.add_sources, [location]))
