"""The main window: three panes, and the way from one to the next."""

from __future__ import annotations

import gc
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QKeyEvent,
    QMouseEvent,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from memdesk.gui.client.actions import Section, Selection
from memdesk.gui.client.client import Client
from memdesk.gui.client.feature_pane import FeaturePane
from memdesk.gui.client.places import ACTIVITY, RESULTS, SECTIONS, SET_ASIDE, Place, search_for
from memdesk.gui.details.pane import DetailPane
from memdesk.gui.features.all import ACTIONS, KEYS, PANES
from memdesk.gui.lists.pane import ListPane
from memdesk.gui.shell import own_actions
from memdesk.gui.shell.help import ShortcutsDialog
from memdesk.gui.shell.menus import Menus
from memdesk.gui.shell.panes import Panes
from memdesk.gui.shell.sidebar import Sidebar
from memdesk.gui.shell.status_bar import StatusBar
from memdesk.gui.shell.top_bar import TopBar
from memdesk.gui.shell.trail import Trail
from memdesk.gui.shell.welcome import Welcome
from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import EmptyState, column, panel
from memdesk.model.events import WatchState
from memdesk.views.pages import Inventory

_PAUSE_IN_TYPING_MS = 200
_MOST_COMPARED = 5
_FIRST_PLACE = next(pane.place for pane in PANES if pane.is_first)
_PANE_PLACES = [pane.place for pane in PANES if not pane.is_first]


class MainWindow(QMainWindow):
    def __init__(self, home: Path) -> None:
        # A full collection goes through all that is imported, and would stall the window for a tenth of a second.
        if not gc.get_freeze_count():
            gc.freeze()
        super().__init__()
        self.setAcceptDrops(True)
        self._column = column(spacing=0)
        self.setCentralWidget(centre := panel(self._column))
        client = self.client = Client(home, centre)
        theme.apply(client.theme)
        places = (_FIRST_PLACE, *SECTIONS, *_PANE_PLACES, ACTIVITY, SET_ASIDE)
        client.actions.add([*own_actions.first(self, places), *ACTIONS, *own_actions.last(self)])
        self.top_bar, self.status = TopBar(client), StatusBar(client)
        self.sidebar = Sidebar(client.actions, _FIRST_PLACE, _PANE_PLACES)
        self.list, self.details = ListPane(client), DetailPane(client)
        self.feature_panes = {pane.place.key: pane(client) for pane in PANES}
        self.welcome, self.trouble = Welcome(client), EmptyState()
        submenus = {Section.PANES: (self.list.heading.sort_menu, self.list.columns.menu)}
        self.menus = Menus(self.menuBar(), client.actions, submenus)
        self.trail, self._is_retracing = Trail(), False
        self._feature_pane: FeaturePane | None = None  # the one that stands in place of the list
        self._browsing: str | None = None  # where to return when the search is cleared
        self._arriving: str | None = None  # a place to show once the sidebar has it
        self._without_sources: QWidget = self.welcome
        self._typing = QTimer(self, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        self._has_row_to_open = False
        self._lay_out()
        self._connect()
        client.actions.follow(self._selection)

    @property
    def busy(self) -> bool:
        """Whether what it shows is about to change."""
        is_drawing = self.details.conversation.is_building or self.list.plot.is_busy
        is_drawing = is_drawing or bool(self._feature_pane and self._feature_pane.is_busy)
        return self.client.busy or is_drawing or self._has_row_to_open

    def add_bar(self, bar: QWidget) -> None:
        """Put a strip between the top bar and the panes."""
        self._column.insertWidget(1, bar)

    def _lay_out(self) -> None:
        self._feature_stack, self._body = QStackedWidget(), QStackedWidget()
        for pane in self.feature_panes.values():
            self._feature_stack.addWidget(pane)
        self._panes = Panes(self.client.layout_settings, self.sidebar, self.list, self._feature_stack, self.details)
        for page in (self.trouble, self.welcome, self._panes):
            self._body.addWidget(page)
        self._column.addWidget(self.top_bar)
        self._column.addWidget(self._body)
        self.setStatusBar(self.status)
        self.resize(1440, 860)

    def _connect(self) -> None:
        client, navigation, search = self.client, self.client.navigation, self.top_bar.search
        client.inventory_changed.connect(self._show_inventory)
        client.state_changed.connect(self._on_state)
        client.theme_changed.connect(self._apply_theme)
        client.edits.changed.connect(self.status.announce)
        navigation.reveal.connect(self._follow_link)
        navigation.go_to.connect(self.go_to)
        navigation.show_list.connect(self._show_unlisted_place)
        navigation.waiting.connect(self._say_waiting)
        self.sidebar.chosen.connect(self._browse)
        self.sidebar.itemClicked.connect(self._give_keys_to_feature)
        search.changed.connect(self._search)
        search.left_downwards.connect(self.list.table.setFocus)
        search.textEdited.connect(lambda _: self._typing.start())
        search.left_downwards.connect(self._end_typing)
        self._typing.timeout.connect(self._end_typing)
        self.list.current_changed.connect(self._open_row)
        self.list.table.selectionModel().selectionChanged.connect(self._compare_selected)
        self.list.table.enter_pressed.connect(self.details.enter)
        self.details.page_changed.connect(client.actions.update)
        for pane in self.feature_panes.values():
            pane.counted.connect(partial(self.sidebar.show_count, pane.place))
            pane.moved_on.connect(self._close_details_beside_feature)
            pane.edit_requested.connect(self.reveal)
            pane.edit_requested.connect(self.details.enter_when_open)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def _selection(self) -> Selection:
        return Selection(
            client=self.client,
            place=None if self._feature_pane else self.list.place,
            listed_ids=self.list.rows.hit_ids,
            selected_ids=self.list.table.selected_ids,
            page=self.details.page,
            record=self.details.record,
            search=self.top_bar.search.wanted(),
            sidebar_place=self.sidebar.place(),
            removable=self.sidebar.removable(),
            in_sidebar=self.sidebar.hasFocus(),
            column=None if self._feature_pane else self.list.column,
            spot=self.list.spot,
            unseen_line=self.details.document.unseen_line,
        )

    def _open_row(self, identifier: str | None) -> None:
        """The list follows each key of a search. Its first hit opens at a pause, since drawing it holds up the next."""
        self._has_row_to_open = bool(identifier) and self._typing.isActive()
        if not self._has_row_to_open:
            self.details.open(identifier, self.list.query)

    def _end_typing(self) -> None:
        self._typing.stop()
        if self._has_row_to_open:
            self._open_row(self.list.table.current_id())

    def _compare_selected(self) -> None:
        runs = self.list.table.selected_runs()
        are_few = self.list.rows.is_grid and 1 < sum(end - start for start, end in runs) <= _MOST_COMPARED
        self.details.compare(self.list.rows.ids.runs(runs) if are_few else ())

    def _show_inventory(self, inventory: Inventory) -> None:
        self.sidebar.show_inventory(inventory)
        self.welcome.show_suggestions(inventory.suggestions)
        page = self._panes if inventory.sources else self._without_sources
        if page is not self._body.currentWidget():
            self._body.setCurrentWidget(page)
            if page is self.welcome:
                page.setFocus(Qt.FocusReason.TabFocusReason)
        if self._arriving and self.sidebar.choose(self._arriving):
            self._arriving = None
        elif inventory.sources and self._browsing is None:
            self._choose_or_first(str(self.client.layout_settings.value("place")))
            self.list.select(str(self.client.layout_settings.value("row")))
            self.top_bar.search.setFocus()
        self.client.actions.update()

    def _on_state(self, state: WatchState) -> None:
        if not self.list.rows.ids:  # an empty list says whether indexing is still under way
            self.list.reload()
        if state.failure and self.client.inventory is None:
            self.trouble.say("Memdesk cannot open its data", wording.sentence(state.failure))
            self.top_bar.setEnabled(False)

    def _say_waiting(self, text: str) -> None:
        if text:
            self.trouble.say("", text)
        self._without_sources = self.trouble if text else self.welcome

    def go_to(self, key: str) -> None:
        """Choose a place of the sidebar, now or as soon as the sidebar has it."""
        has_sources = bool(self.client.inventory and self.client.inventory.sources)
        if has_sources and self.sidebar.choose(key):
            self._middle().setFocus()
        else:
            self._arriving = key

    def reveal(self, record_id: str) -> None:
        self._has_row_to_open = False
        self.details.open(record_id, self.list.query)
        if self._feature_pane is None:
            self.list.select(record_id, quietly=True)
        elif self.details.isHidden():
            self._panes.show_feature(with_details=True)
            self._feature_pane.note_details(are_open=True)

    def _follow_link(self, record_id: str) -> None:
        place = self._feature_pane.place if self._feature_pane else self.list.place
        self.trail.arrive(place, self.details.opened, by_link=True)
        self.reveal(record_id)

    def retrace(self, step: int) -> None:
        place, opened = self.trail.go(step, self.details.opened)
        self._is_retracing = True
        if place.key == RESULTS:
            self.top_bar.search.setText(place.scope.query)
        elif not self.sidebar.choose(place.key):
            self._show_unlisted_place(place)
        self._is_retracing = False
        if opened and not self._feature_pane:
            self.reveal(opened)

    def _middle(self) -> QWidget:
        return self._feature_pane or self.list.table

    def _choose_or_first(self, key: str) -> None:
        if not self.sidebar.choose(key):
            self.sidebar.choose(_FIRST_PLACE.key)

    def _browse(self, place: Place) -> None:
        self._browsing = None
        self.top_bar.search.clear()
        self._browsing = place.key
        self._show_place(place)

    def _give_keys_to_feature(self) -> None:
        """Give the focus to a pane such as Review, so that its keys work after a click in the sidebar."""
        if self._feature_pane:
            self._feature_pane.setFocus()

    def _search(self) -> None:
        search = self.top_bar.search
        if search.text().strip():
            self.sidebar.clearSelection()
            self._show_place(search_for(search.wanted()))
        elif self._browsing and self.sidebar.place() is None:
            self._choose_or_first(self._browsing)
        else:
            self.client.actions.update()

    def _show_unlisted_place(self, place: Place) -> None:
        """Show a list that has no entry in the sidebar."""
        self.sidebar.clearSelection()
        self._show_place(place)
        self.list.table.setFocus()

    def _show_place(self, place: Place) -> None:
        if not self._is_retracing:
            self.trail.arrive(place, self.details.opened)
        self._feature_pane = self.feature_panes.get(place.key)
        if self._feature_pane:
            self.list.leave()
            self._feature_stack.setCurrentWidget(self._feature_pane)
            self._close_details_beside_feature()
            self._feature_pane.load()
        else:
            self.list.show_place(place)
            self._panes.show_list(place.look)
        self.client.actions.update()

    def _close_details_beside_feature(self) -> None:
        if self._feature_pane:
            if self.details.isAncestorOf(self.focusWidget() or self):
                self._feature_pane.setFocus()
            self._panes.show_feature(with_details=False)
            self._feature_pane.note_details(are_open=False)
            self.details.open(None, self.list.query)

    def focus_search(self) -> None:
        self.top_bar.search.setFocus()
        self.top_bar.search.selectAll()

    def find_here(self) -> None:
        if not self.details.find_in_text():
            self.focus_search()

    def focus_next_pane(self) -> None:
        if self.sidebar.hasFocus():
            self._middle().setFocus()
        elif self._middle().hasFocus() and self.details.isVisible():
            self.details.enter()
        else:
            self.sidebar.setFocus()

    def show_shortcuts(self) -> None:
        of_panes = {pane.place.title: pane.keys for pane in self.feature_panes.values()}
        ShortcutsDialog(self, self.client.actions, of_panes | KEYS).open()

    def _apply_theme(self) -> None:
        theme.apply(self.client.theme)
        self.status.update_all()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.client.look_now()  # a network folder sends no events

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.details.isAncestorOf(self.focusWidget() or self):
            self._middle().setFocus()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if name := {Qt.MouseButton.BackButton: "back", Qt.MouseButton.ForwardButton: "forward"}.get(event.button()):
            self.client.actions.trigger(name)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.client.edits.add_sources([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        settings = self.client.layout_settings
        if self.client.inventory:  # data that did not open is left as it is
            settings.setValue("geometry", self.window().saveGeometry())
            settings.setValue("place", None if self._browsing in self.feature_panes else self._browsing)
            settings.setValue("row", self.list.table.current_id())
        self.list.editor.save()
        self.window().hide()
        self.client.close()
        settings.sync()
        super().closeEvent(event)
