"""The left pane: kinds of memory with their counts, then the sources with their stores and state."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from memdesk.gui.client.actions import Actions, Spot
from memdesk.gui.client.places import ACTIVITY, SECTIONS, SET_ASIDE, Place, place_of, saved
from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.icons import draw_icon
from memdesk.model.hidden import visible
from memdesk.model.store_names import StoreNames
from memdesk.model.stores import Store, is_url
from memdesk.views.pages import Inventory, SourceEntry

_MOST_STORES = 60
_ENTRY = Qt.ItemDataRole.UserRole


@dataclass(frozen=True)
class _Entry:
    title: str
    place: Place | None = None  # None for a heading
    count: str = ""
    state: str = ""  # the name of a colour
    tip: str = ""
    removable: bool = False
    children: tuple[_Entry, ...] = field(default=(), compare=False)

    @property
    def key(self) -> str:
        return self.place.key if self.place else "#" + self.title


class Sidebar(QTreeWidget):
    chosen = Signal(object)

    def __init__(self, actions: Actions, first: Place, pane_places: Sequence[Place]) -> None:
        super().__init__()
        self.first, self._pane_places = first, pane_places
        self.setObjectName("sidebar")
        self.setAccessibleName("Kinds of memory and sources")
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setMinimumWidth(190)
        self.setMouseTracking(True)
        self.setExpandsOnDoubleClick(False)
        self.setItemDelegate(_Delegate(self))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(lambda point: actions.pop_up(Spot.SIDEBAR_MENU, self.viewport(), point))
        self.itemSelectionChanged.connect(self._on_selection)
        self.itemClicked.connect(self._on_click)
        self.itemExpanded.connect(self._show_stores_of)
        self._items: dict[str, QTreeWidgetItem] = {}
        self._shape: list[tuple[str, list[str]]] = []
        self._just_chosen = False
        self._pane_counts: dict[str, str] = {}

    def show_count(self, place: Place, count: str) -> None:
        self._pane_counts[place.key] = count
        _describe(self._items.get(place.key), self._pane_entry(place))

    def _pane_entry(self, place: Place) -> _Entry:
        return _Entry(place.title, place, self._pane_counts.get(place.key, ""))

    def show_inventory(self, inventory: Inventory) -> None:
        entries = [
            _Entry(self.first.title, self.first),
            *(
                _Entry(p.title, p, f"{sum(inventory.counts.get(kind, 0) for kind in p.scope.kinds):,}")
                for p in SECTIONS
            ),
            _Entry("Checks and changes"),
            *map(self._pane_entry, self._pane_places),
            _Entry(ACTIVITY.title, ACTIVITY),
            _Entry(SET_ASIDE.title, SET_ASIDE, f"{inventory.set_aside:,}" if inventory.set_aside else ""),
            *([_Entry("Saved searches")] if inventory.searches else []),
            *(_Entry(search.query, saved(search), removable=True) for search in inventory.searches),
            _Entry("Sources"),
            *map(_source_entry, inventory.sources),
        ]
        shape = [(entry.key, [child.key for child in entry.children]) for entry in entries]
        if shape != self._shape:
            self._shape = shape
            self._rebuild(entries)
        for entry in entries:
            item = self._items[entry.key]
            _describe(item, entry)
            for number, child in enumerate(entry.children):
                _describe(item.child(number), child)

    def _rebuild(self, entries: list[_Entry]) -> None:
        selected = self.place()
        expanded = {key for key, item in self._items.items() if item.isExpanded()}
        position = self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self._items = {}
        for entry in entries:
            item = self._items[entry.key] = QTreeWidgetItem(self)
            _describe(item, entry)
            for child in entry.children:
                store = QTreeWidgetItem(item)
                _describe(store, child)
                self._items.setdefault(child.key, store)
            if entry.place is None:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
            item.setExpanded(entry.key in expanded)
        if selected and selected.key in self._items:
            self.setCurrentItem(self._items[selected.key])
        self.blockSignals(False)
        self.verticalScrollBar().setValue(position)
        if selected and selected.key not in self._items:
            self.choose(self.first.key)

    def _entry(self) -> _Entry | None:
        items = self.selectedItems()
        entry: _Entry | None = items[0].data(0, _ENTRY) if items else None
        return entry

    def place(self) -> Place | None:
        entry = self._entry()
        return entry.place if entry else None

    def removable(self) -> str | None:
        entry = self._entry()
        return entry.key if entry and entry.removable else None

    def choose(self, key: str) -> bool:
        if item := self._items.get(key):
            self.setCurrentItem(item)
            item.setSelected(True)
        return item is not None

    def _on_selection(self) -> None:
        if place := self.place():
            self._just_chosen = True
            self.chosen.emit(place)

    def _on_click(self, item: QTreeWidgetItem) -> None:
        """The first click on a source shows its stores, and a second hides them."""
        item.setExpanded(self._just_chosen or not item.isExpanded())
        self._just_chosen = False

    def _show_stores_of(self, source: QTreeWidgetItem) -> None:
        """As many as fit below it."""
        if last := source.child(source.childCount() - 1):
            self.scrollToItem(last)
            self.scrollToItem(source)


def _describe(item: QTreeWidgetItem | None, entry: _Entry) -> None:
    if item is not None and item.data(0, _ENTRY) != entry:
        item.setData(0, _ENTRY, entry)
        item.setText(0, entry.title)
        item.setToolTip(0, wording.tooltip(entry.tip))


def _source_entry(source: SourceEntry) -> _Entry:
    entry, run = _plain_entry(source), source.run
    if run is None:
        return entry
    started = wording.day_and_time(run.started)
    if run.is_running:
        return replace(entry, count="running", tip=f"Running since {started}\n{entry.tip}", removable=False)
    state = "faint" if entry.state == "good" else entry.state
    return replace(entry, count="ended", state=state, tip=f"The last memory of the run from {started}\n{entry.tip}")


def _plain_entry(source: SourceEntry) -> _Entry:
    names = StoreNames(store.location for store in source.stores)
    troubles = [trouble for store in source.stores for trouble in store.troubles]
    return _Entry(
        source.label,
        place_of(source.location, source.label),
        "missing"
        if source.missing
        else "offline"
        if is_url(source.location) and troubles and source.stores[0].problem
        else f"{len(source.stores):,}",
        "warning" if troubles or source.missing else "good",
        "\n".join([source.location, *troubles[:5]]),
        removable=True,
        children=tuple(_store_entry(names, store) for store in _listed(source)),
    )


def _listed(source: SourceEntry) -> list[Store]:
    """Of very many, those with a problem and the largest."""
    stores = [store for store in source.stores if store.location != source.location]
    first = sorted(stores, key=lambda store: (not (store.problem or store.warnings), -store.records))[:_MOST_STORES]
    return sorted(first, key=lambda store: store.location)


def _store_entry(names: StoreNames, store: Store) -> _Entry:
    name = names.of(store.location)
    return _Entry(
        name,
        place_of(store.location, name),
        f"{store.records:,}",
        "danger" if store.problem else "warning" if store.warnings else "",
        "\n".join(store.troubles[:5] or [store.location]),
        removable=store.missing,
    )


class _Delegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        entry: _Entry | None = index.data(_ENTRY)
        extra = 10 if index.parent().isValid() else 14 if entry and entry.place else 24
        return QSize(0, option.fontMetrics.height() + extra)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        entry: _Entry = index.data(_ENTRY)
        colours, box = theme.colours(), option.rect.adjusted(8, 0, -8, 0)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(option.rect, QColor(colours.chrome))
        if entry.place is None:
            painter.setFont(theme.font(scale=0.86, weight=QFont.Weight.DemiBold))
            painter.setPen(QColor(colours.muted))
            painter.drawText(box.adjusted(10, 0, 0, -5), Qt.AlignmentFlag.AlignBottom, entry.title)
        else:
            self._paint_place(painter, option, box, entry, is_store=index.parent().isValid())
        painter.restore()

    def _paint_place(
        self, painter: QPainter, option: QStyleOptionViewItem, box: QRect, entry: _Entry, *, is_store: bool
    ) -> None:
        colours, middle = theme.colours(), Qt.AlignmentFlag.AlignVCenter
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        focused = (
            option.state & QStyle.StateFlag.State_HasFocus and option.state & QStyle.StateFlag.State_KeyboardFocusChange
        )
        painter.setPen(QColor(colours.accent) if focused else Qt.PenStyle.NoPen)
        if selected or focused or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setBrush(QColor(colours.selection if selected else colours.hover))
            painter.drawRoundedRect(box, 6, 6)
        badge = QRect(box.left() + (20 if is_store else 9), box.center().y() - 8, 17, 17)
        if entry.place and entry.place.icon:
            draw_icon(painter, badge, entry.place.icon, colours.link if selected else colours.muted)
        elif entry.state:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(getattr(colours, entry.state)))
            painter.drawEllipse(QPointF(badge.center()) + QPointF(0.5, 1), 3.5, 3.5)
        weight = QFont.Weight.DemiBold if selected else QFont.Weight.Normal
        painter.setFont(theme.font(scale=0.92, weight=weight))
        painter.setPen(QColor(colours.link if selected else colours.muted))
        painter.drawText(box.adjusted(0, 0, -10, 0), middle | Qt.AlignmentFlag.AlignRight, entry.count)
        text = box.adjusted(40 if is_store else 34, 0, -painter.fontMetrics().horizontalAdvance(entry.count) - 16, 0)
        painter.setFont(theme.font(scale=0.92 if is_store else 1, weight=weight))
        if painter.fontMetrics().horizontalAdvance(entry.title) > text.width():  # bold type must not cut it short
            painter.setFont(theme.font(scale=0.92 if is_store else 1))
        painter.setPen(QColor(colours.link if selected else colours.text))
        painter.drawText(
            text,
            middle,
            painter.fontMetrics().elidedText(visible(entry.title), Qt.TextElideMode.ElideMiddle, text.width()),
        )
