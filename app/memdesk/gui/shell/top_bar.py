"""The search box, and the two things that are always within reach."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QFrame, QMenu

from memdesk.gui.client.actions import Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.completer import QueryCompleter
from memdesk.gui.lists.search_box import SearchBox
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, label, row


class TopBar(QFrame):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self.setObjectName("topBar")
        brand = label("Memdesk", "brand")
        brand.setMinimumWidth(136)
        self.search = SearchBox(client)
        self.completer = QueryCompleter(client, self.search, shortest=3)
        self.buttons = client.actions.buttons(Spot.TOP_BAR)
        self.add_button = button("Add source")
        self.add_menu = QMenu(self)
        self._client = client
        self.add_menu.aboutToShow.connect(self._fill_add_menu)
        self.add_button.setMenu(self.add_menu)
        self.trail_buttons = client.actions.buttons(Spot.BEFORE_SEARCH, "tight")
        for name, each in self.trail_buttons.items():
            each.setAccessibleName(name.capitalize())
        left, right = (brand, *self.trail_buttons.values()), (*self.buttons.values(), self.add_button)
        layout = row(*left, self.search, None, *right, margins=(16, 6, 16, 10))
        layout.setStretchFactor(self.search, 6)
        self.setLayout(layout)

    def _fill_add_menu(self) -> None:
        client = self._client
        client.actions.fill(self.add_menu, Spot.ADD_MENU)
        self.add_menu.addSeparator()
        suggestions = client.inventory.suggestions if client.inventory else []
        for location, framework in suggestions:
            text = wording.menu_text(f"{framework} ({wording.tilde(location)})")
            self.add_menu.addAction(text, partial(client.edits.add_sources, [location]))
