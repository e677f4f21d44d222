"""The list of keys, and the version."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from memdesk.gui.client.actions import Actions, Keys, Section
from memdesk.gui.widgets.basics import button, column, label, row, scrolling
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.messages import MessageDialog

_COLUMNS = 3
# Keys that belong to one widget, and so are in no menu.
_ELSEWHERE = {
    "Lists": [("Open the row", "Return"), ("Delete the selected rows", "Del"), ("Back to the list", "Esc")],
    "Markdown": [("Move the line up", "Alt+Up"), ("Move the line down", "Alt+Down")],
    "Dialogs": [("Tick a row", "Space"), ("Apply what is ticked", "Ctrl+Return")],
}


class ShortcutsDialog(Dialog):
    def __init__(self, parent: QWidget, actions: Actions, of_features: Mapping[str, Keys]) -> None:
        super().__init__(parent, "Keyboard shortcuts")
        groups: dict[str, Keys] = {section.menu.replace("&", ""): [] for section in Section}
        for action in actions.in_menu_order():
            entry = actions.entries[action.id]
            if action.section and action.key and entry.isVisible():
                name = entry.text().replace("&", "").partition(":")[0].removesuffix("…")
                groups[action.section.menu.replace("&", "")].append((name, entry.shortcut().toString()))
        groups |= {**of_features, **_ELSEWHERE}
        self.keys = {name: key for listed in groups.values() for name, key in listed}
        columns, filled = [column(spacing=3) for _ in range(_COLUMNS)], [0] * _COLUMNS
        for title, listed in filter(lambda group: group[1], groups.items()):
            place = filled.index(min(filled))
            filled[place] += len(listed) + 2
            columns[place].addWidget(heading := label(title, "divider"))
            heading.setIndent(0)
            for name, key in listed:
                shown_key = QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
                columns[place].addLayout(row(label(name), None, label(shown_key, "muted"), spacing=12))
            columns[place].addSpacing(8)
        for each in columns:
            each.addStretch(1)
        self.confirm = button("Close", self.accept, "primary")
        content = row(*columns, spacing=28, margins=(0, 0, 10, 0))
        self.listed = scrolling(content)
        self.listed.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.resize(content.sizeHint().width() + 64, 640)
        self.lay_out([self.listed], [None, self.confirm], 640)


def show_about(parent: QWidget) -> None:
    about = "Browse, search and correct what your AI agents remember.\n\nMIT licence. Built with Qt, under the LGPL."
    MessageDialog(parent, f"Memdesk {version('memdesk')}", about).open()
