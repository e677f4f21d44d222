"""Above and below a list: its title, its count, its buttons, and how far the labelling has come."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from memdesk.gui.client.actions import Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.places import Look, Place
from memdesk.gui.widgets.basics import ShortLabel, button, label, row
from memdesk.model.columns import TIME, TITLE, About, ColumnKey, Order
from memdesk.model.counts import counted
from memdesk.views.pages import Listing, Mode, Scope

_SORTS = {
    "Newest first": Order(TIME, descending=True),
    "Oldest first": Order(TIME),
    "By name": Order(TITLE),
    "Largest first": Order(ColumnKey(About.SIZE), descending=True),
}
_ENOUGH_FOR_TITLE = 220


class ListHeading(QWidget):
    def __init__(self, client: Client, columns_menu: QMenu, sort: Callable[[tuple[Order, ...]], object]) -> None:
        super().__init__()
        self._client = client
        self.title, self.count = ShortLabel(tone="title"), label(tone="muted")
        self.footer = ShortLabel(tone="small")  # its place is below the list
        self.footer.setContentsMargins(12, 5, 12, 6)
        own = [button(text, tone="tight") for text in ("Filter", "Sort", "Plot", "Columns")]
        self.filter_button, self.sort_button, self.plot_button, self.columns_button = own
        for each in (self.filter_button, self.plot_button):
            each.setCheckable(True)
        self.sort_menu = QMenu("S&ort", self)
        for name, order in _SORTS.items():
            self.sort_menu.addAction(name, partial(sort, (order,)))
        self.sort_button.setMenu(self.sort_menu)
        self.columns_button.setMenu(columns_menu)
        self.buttons = client.actions.buttons(Spot.ABOVE_LIST, "tight")
        self._name = row(self.title, self.count, None, spacing=6)
        self._name.addStrut(self.filter_button.sizeHint().height() + 6)
        self._tools = row(*own, *self.buttons.values(), spacing=6)
        self._tools.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._parts = row(self._name, self._tools, spacing=6)
        self._parts.setStretch(0, 1)
        self.setLayout(self._parts)
        self._progress = self._keys = ""

    def event(self, event: QEvent) -> bool:
        """The buttons go below a title that they would cut short."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest) and self.layout():
            name = min(self._name.sizeHint().width(), _ENOUGH_FOR_TITLE)
            fits = name + self._parts.spacing() + self._tools.sizeHint().width() <= self.width()
            self._parts.setDirection(QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom)
        return super().event(event)

    def explain_keys(self, *, is_on_field: bool) -> None:
        keys = "Type to edit the cell · Labels are set in the first column" if is_on_field else self._keys
        self.footer.setText(f"{self._progress} · {keys}")

    def show_place(self, place: Place) -> None:
        browsing = place.scope.mode is Mode.BROWSE
        self.title.setText(place.title)
        self.filter_button.setVisible(browsing)
        self.sort_button.setVisible(browsing and place.look is Look.CARDS and place.key != "insights")
        self.plot_button.setVisible(place.look is Look.PROPERTIES)
        for each in (self.columns_button, self.footer):
            each.setVisible(place.scope.is_table)

    def describe(self, place: Place, scope: Scope, listing: Listing) -> None:
        inventory, size = self._client.inventory, len(listing.ids)
        hits = size if listing.hits is None else len(listing.hits)
        rest = f" exact, {size - hits:,} more" if hits < size else ""
        if inventory and scope.is_table and scope.query.strip():
            rest = f" of {sum(inventory.counts.get(kind, 0) for kind in scope.kinds):,}"
        self.count.setText(f"{hits:,}{'+' if listing.more else ''}{rest}")
        if inventory:
            found, lookups = inventory.lookups if place.look is Look.PROPERTIES else (0, 0)
            rate = [f"Hit rate {found / lookups:.0%} of {counted(lookups, 'lookup')}"] if lookups else []
            # Without its brackets, "2 bad" would read as a count.
            keys = [f"[{key}] {name}" for key, name in enumerate(inventory.labels, 1)]
            self._progress = " · ".join([*rate, f"{listing.labelled:,} of {size:,} labelled"])
            self._keys = " · ".join([*keys, "[S] set aside"])
