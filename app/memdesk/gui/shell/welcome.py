"""The first start: what was found on this machine, and the other ways to begin."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QPushButton

from memdesk.gui.client.actions import Spot
from memdesk.gui.client.client import Client
from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import ShortLabel, button, column, empty, label, panel, row, scrolling, tab_through


class Welcome(QFrame):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self.setObjectName("welcome")
        self._client = client
        self._shown: list[tuple[str, str]] | None = None
        self.add_buttons: dict[str, QPushButton] = {}
        logo = label()
        logo.setPixmap(QIcon(str(theme.resource("memdesk.svg"))).pixmap(56, 56))
        promise = "Browse, search and correct what your agents remember. Memdesk works on their own files, in place, "
        self._found = column(spacing=8)
        self.buttons = client.actions.buttons(Spot.WELCOME)
        self._other_ways = list(self.buttons.values())
        self._other_ways[0].setProperty("tone", "primary")
        content = panel(
            column(
                logo,
                label("Welcome to Memdesk", "hero"),
                label(promise + "and writes nothing until you save.", "muted", wrap=True),
                column(self._found, margins=(0, 12, 0, 10)),
                row(*self._other_ways, None),
                label("Or drop a folder anywhere on this window.", "small"),
                spacing=10,
            )
        )
        content.setFixedWidth(500)
        self.setLayout(column(scrolling(column(None, row(None, content, None), None, None, margins=(0, 16, 0, 16)))))

    def show_suggestions(self, suggestions: list[tuple[str, str]]) -> None:
        if suggestions == self._shown:
            return
        self._shown, self.add_buttons = suggestions, {}
        empty(self._found)
        heading = "Found on this machine" if suggestions else "No agent memory was found in the usual places."
        add_all = button(
            "Add all", partial(self._client.edits.add_sources, [place for place, _ in suggestions]), "link"
        )
        self._found.addLayout(row(label(heading, "strong" if suggestions else "muted"), None, add_all))
        add_all.setVisible(len(suggestions) > 1)
        for location, framework in suggestions:
            add = self.add_buttons[location] = button("Add", partial(self._client.edits.add_sources, [location]))
            add.setAccessibleName(f"Add {framework}")
            names = column(label(framework, "strong"), ShortLabel(wording.tilde(location), "small"), spacing=1)
            self._found.addWidget(panel(row(names, None, add, margins=(14, 6, 12, 6)), "card"))
        tab_through(add_all, *self.add_buttons.values(), *self._other_ways)
        self.setFocusProxy(
            add_all if len(suggestions) > 1 else next(iter(self.add_buttons.values()), self._other_ways[0])
        )
