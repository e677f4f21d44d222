"""The main window: three panes, and the way from one to the next."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.edits import Edits
from memdesk.gui.client.places import REVIEW, SECTIONS, Place, evidence_for, search_for, similar_to
from memdesk.gui.details.pane import DetailPane
from memdesk.gui.features.curating import Curating
from memdesk.gui.features.demo import DemoBar
from memdesk.gui.features.openers import Upkeep
from memdesk.gui.features.review.pane import ReviewPane
from memdesk.gui.features.search import MeaningDialog
from memdesk.gui.lists.pane import ListPane
from memdesk.gui.shell.menus import Menus
from memdesk.gui.shell.panes import Panes
from memdesk.gui.shell.sidebar import Sidebar
from memdesk.gui.shell.status_bar import StatusBar
from memdesk.gui.shell.top_bar import TopBar
from memdesk.gui.shell.welcome import Welcome
from memdesk.gui.start.frame import layout_settings
from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import EmptyState, column, panel
from memdesk.model.events import WatchState
from memdesk.model.records import Record
from memdesk.model.searches import Meaning
from memdesk.views.pages import REVISION, Overview, RecordPage


class MainWindow(QMainWindow):
    demo_requested = Signal()

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.home, self._settings = home, layout_settings(home, self)
        self.theme_choice = str(self._settings.value("theme", "System"))
        theme.apply(self.theme_choice)
        self.client = Client(str(home), self)
        self.operations = Edits(self.client, self)
        self.upkeep = Upkeep(self.operations, self)
        self.top_bar, self.sidebar = TopBar(self.operations), Sidebar()
        self.list, self.details = ListPane(self.client), DetailPane(self.operations, self.upkeep)
        self.welcome, self.status = Welcome(self.operations), StatusBar(self.client)
        self.review, self.curating = ReviewPane(self.operations), Curating(self)
        self.demo_bar, self.trouble = DemoBar(str(home)), EmptyState()
        self.menus = Menus(self)
        self._browsing: str | None = None  # where to return when the search is cleared
        self._arriving: str | None = None  # a source to show once the sidebar has it
        self._had_meaning = False
        self._without_sources: QWidget = self.welcome
        self._lay_out()
        self._connect()

    @property
    def busy(self) -> bool:
        """Whether what it shows is about to change."""
        return self.client.busy or self.details.conversation.is_building

    def _lay_out(self) -> None:
        self._panes = Panes(self._settings, self.sidebar, self.list, self.review, self.details)
        self._body = QStackedWidget()
        for page in (self.trouble, self.welcome, self._panes):
            self._body.addWidget(page)
        self.setCentralWidget(panel(column(self.top_bar, self.demo_bar, self._body, spacing=0)))
        self.setStatusBar(self.status)
        self.resize(1440, 860)

    def _connect(self) -> None:
        search = self.top_bar.search
        self.client.overview_changed.connect(self._show_overview)
        self.client.state_changed.connect(lambda: None if self.list.rows.ids else self.list.reload())
        self.client.state_changed.connect(self._show_failure)
        self.sidebar.chosen.connect(self._browse)
        self.sidebar.reveal_requested.connect(self.operations.show_in_folder)
        self.review.moved_on.connect(lambda: self._review_alone() if self.review.isVisible() else None)
        self.review.counted.connect(self.sidebar.show_findings)
        self.operations.trace_requested.connect(self.curating.trace)
        self.sidebar.remove_requested.connect(self.operations.remove_source)
        search.textChanged.connect(self._search)
        search.match_case.toggled.connect(self._search)
        search.meaning.clicked.connect(self._on_meaning)
        self.list.save_button.clicked.connect(self.save_search)
        self.operations.similar_requested.connect(self._show_similar)
        search.left_downwards.connect(self.list.table.setFocus)
        self.list.current_changed.connect(self._open)
        self.review.edit_requested.connect(self.reveal)
        self.review.edit_requested.connect(self.details.enter_when_open)
        self.list.new_requested.connect(self.new_record)
        self.list.table.delete_pressed.connect(self.delete_selected)
        self.list.table.enter_pressed.connect(self.details.enter)
        self.operations.changed.connect(self.status.announce)
        self.operations.reveal.connect(self.reveal)
        self.operations.source_added.connect(self._await_source)
        self.status.store_requested.connect(self.go_to)
        self.status.record_requested.connect(self.reveal)
        self.status.overwritten_requested.connect(self.operations.review_overwritten)
        self.list.restore_button.clicked.connect(self.restore_selected)
        self.list.generate_button.clicked.connect(self.generate_insights)
        self.list.expiry_button.clicked.connect(lambda: self.upkeep.expiry())
        self.operations.evidence_requested.connect(lambda handle: self._show_aside(evidence_for(handle)))
        self.welcome.demo_requested.connect(self.demo_requested)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def _show_overview(self, overview: Overview) -> None:
        for part in (self.sidebar, self.top_bar, self.menus):
            part.show_overview(overview)
        if not overview.meaning.model and self._had_meaning and self.top_bar.search.meaning.isChecked():
            self._on_meaning(False)
        self._had_meaning = bool(overview.meaning.model)
        self.welcome.show_suggestions(overview.suggestions)
        page = self._panes if overview.sources else self._without_sources
        if page is not self._body.currentWidget():
            self._body.setCurrentWidget(page)
            if page is self.welcome:
                page.setFocus(Qt.FocusReason.TabFocusReason)
        if self._arriving and self.sidebar.choose(self._arriving):
            self._arriving = None
        elif overview.sources and self._browsing is None:
            self.sidebar.choose(str(self._settings.value("place"))) or self.sidebar.choose(SECTIONS[0].key)
            self.list.select(str(self._settings.value("row")))
            self.top_bar.search.setFocus()

    def _show_failure(self, state: WatchState) -> None:
        """For when Memdesk's own data does not open, and there is nothing else to show."""
        if state.failure and self.client.overview is None:
            self.trouble.say("Memdesk cannot open its data", wording.sentence(state.failure))
            self.top_bar.setEnabled(False)

    def start_demo(self) -> None:
        def ready(_: None) -> None:
            self._arriving, self._without_sources = "discoveries", self.welcome
            self.demo_bar.show()
            self.menus.actions["Run the simulated agent"].setVisible(True)
            self.client.refresh()
            self.review.check()

        self.operations.is_demo = True
        self.trouble.say("", "Making the demo…")
        self._without_sources = self.trouble
        self.client.writes.ask(lambda writes: writes.add_demo(), ready)

    def _await_source(self, location: str) -> None:
        self._arriving = location

    def go_to(self, key: str) -> None:
        self.sidebar.choose(key)
        self._middle().setFocus()

    def _middle(self) -> QWidget:
        return self.list.table if self.review.isHidden() else self.review.findings

    def plot_discoveries(self) -> None:
        self.go_to("discoveries")
        self.list.plot_button.setChecked(True)

    def reveal(self, record_id: str) -> None:
        self.details.open(record_id, self.list.query)
        if self.review.isHidden():
            self.list.select(record_id, quietly=True)
        elif self.details.isHidden():
            self._panes.show_review(with_details=True)

    def _browse(self, place: Place) -> None:
        self._browsing = None
        self.top_bar.search.clear()
        self._browsing = place.key
        self._show_place(place)

    def _search(self) -> None:
        search = self.top_bar.search
        if search.text().strip():
            self.sidebar.clearSelection()
            self._show_place(search_for(search.wanted()))
        elif self._browsing and self.sidebar.place() is None:
            self.sidebar.choose(self._browsing) or self.sidebar.choose(SECTIONS[0].key)

    def save_search(self) -> None:
        if self.top_bar.search.text().strip():
            self.operations.set_search(self.top_bar.search.wanted(), True)

    def set_up_meaning(self, then: Callable[[], object] = lambda: None) -> None:
        dialog = MeaningDialog(
            self, self.operations, self.client.overview.meaning if self.client.overview else Meaning()
        )
        dialog.accepted.connect(then)
        dialog.open()

    def _with_meaning(self, then: Callable[[], object]) -> None:
        then() if self.client.overview and self.client.overview.meaning.model else self.set_up_meaning(then)

    def _on_meaning(self, wanted: bool) -> None:
        def switch(on: bool) -> None:
            self.top_bar.search.meaning.setChecked(on)
            self._search()

        self.top_bar.search.meaning.setChecked(False)
        self._with_meaning(partial(switch, True)) if wanted else switch(False)

    def _show_similar(self, record: Record) -> None:
        self._with_meaning(partial(self._show_aside, similar_to(record)))

    def _show_aside(self, place: Place) -> None:
        """One that the sidebar does not have."""
        self.sidebar.clearSelection()
        self._show_place(place)
        self.list.table.setFocus()

    def generate_insights(self) -> None:
        self.upkeep.insights(self.details.heading)

    def _show_place(self, place: Place) -> None:
        if place.key == REVIEW.key:
            self.list.leave()
            self._review_alone()
            self.review.check()
        else:
            self.list.show_place(place)
            self._panes.show_list(place.look)

    def _review_alone(self) -> None:
        self._panes.show_review(with_details=False)
        self.details.open(None, self.list.query)

    def _open(self, identifier: str | None) -> None:
        self.details.open(identifier, self.list.query)

    def new_record(self) -> None:
        heading, page = self.details.heading, self.details.page
        kinds = (page.record.kind,) if isinstance(page, RecordPage) else self.list.scope.kinds
        store = heading.store.location if heading else self.list.scope.place
        self.operations.new(kinds, store, heading.collection if heading else None)

    def delete_selected(self) -> None:
        ids = self.list.table.selected_ids()
        self.list.advance_past(ids)
        self.operations.delete_rows(ids if self.review.isHidden() else ())

    def restore_selected(self) -> None:
        if rows := [
            int(row.removeprefix(REVISION)) for row in self.list.table.selected_ids() if row.startswith(REVISION)
        ]:
            self.operations.revert(rows)

    def focus_search(self) -> None:
        self.top_bar.search.setFocus()
        self.top_bar.search.selectAll()

    def find_here(self) -> None:
        if not self.details.find_in_text():
            self.focus_search()

    def focus_next_pane(self) -> None:
        focused = QApplication.focusWidget()
        if focused is self.sidebar:
            self._middle().setFocus()
        elif focused is self._middle() and self.details.isVisible():
            self.details.enter()
        else:
            self.sidebar.setFocus()

    def look_now(self) -> None:
        if self.client.overview:
            self.client.writes.ask(lambda writes: writes.look_now(False))

    def set_theme(self, choice: str) -> None:
        self.theme_choice = choice
        self._settings.setValue("theme", choice)
        self._follow_system()

    def _follow_system(self) -> None:
        theme.apply(self.theme_choice)
        self.status.update_all()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.look_now()  # a network folder sends no events

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.details.isAncestorOf(self.focusWidget() or self):
            self._middle().setFocus()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.operations.add_sources([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.client.overview:  # data that did not open is left as it is
            self._settings.setValue("geometry", self.window().saveGeometry())
            self._settings.setValue("place", None if self._browsing == REVIEW.key else self._browsing)
            self._settings.setValue("row", self.list.table.current_id())
        self.window().hide()
        self.demo_bar.agent.kill()
        self.client.close()
        self._settings.sync()
        super().closeEvent(event)
