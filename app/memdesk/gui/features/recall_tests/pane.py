"""The place for recall tests, and the actions that make them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedWidget

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.feature_pane import FeaturePane
from memdesk.gui.client.places import Place
from memdesk.gui.features.recall_tests.dialogs import AGAINST, ImportDialog, RecallTestDialog
from memdesk.gui.features.recall_tests.rate_chart import RateChart
from memdesk.gui.features.recall_tests.result_list import ResultList
from memdesk.gui.features.recall_tests.runner import Runner
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import Banner, EmptyState, ShortLabel, button, choice_box, column, label, panel, row
from memdesk.gui.widgets.files import ask_path
from memdesk.model.recall_tests import PLACE, By, RecallPage, RecallResult, RecallTest, Score
from memdesk.model.records import clip
from memdesk.views.pages import Scope

_WHEN_EMPTY = (
    "A recall test is a question, with a record or a text that the agent must be given for it, or must not. "
    "Make one from a record's More menu, from Agent's view or with New, or import a file of them."
)


class RecallTestsPane(FeaturePane):
    place = Place(PLACE, "Recall tests", Scope(), "target")

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self.setObjectName("listPane")
        self.setMinimumWidth(440)
        self._page, self._runner = RecallPage(Score()), Runner(client)
        self._compared: Sequence[RecallResult] = ()
        self._is_arriving = False
        self._wanted: int | None = None  # a test to select once it is listed
        self.score, self.state = label(tone="strong", wrap=True), ShortLabel(tone="muted")
        self.against = choice_box("Run against", ["As each test says", *(f"All by {by}" for by in By)])
        self.against.setMinimumContentsLength(15)
        self.run_button = button("Run", self.run, "quiet")
        self.new_button = button("New…", partial(client.actions.trigger, "add-recall-test", page=None, record=None))
        self.import_button = button("Import…", partial(client.actions.trigger, "import-recall-tests"))
        self.chart, self.listed, self.banner = RateChart(), ResultList(), Banner()
        self.demand, self.why = label(tone="muted", wrap=True), label(wrap=True)
        self.open_button = button("Open the record", self._open, "link")
        self.edit_button, self.remove_button = (
            button("Edit…", self._edit, "link"),
            button("Remove", self._remove, "link"),
        )
        self._lay_out()
        self._add_key("Open the test's record", "Return", self._open)
        self._add_key("Edit the test", "E", self._edit)
        self._add_key("Remove the tests", "Del", self._remove)
        self._add_key("Close the record", "Esc", self.moved_on.emit)
        self.listed.doubleClicked.connect(self._open)
        self.listed.selectionModel().currentChanged.connect(self._show_current)
        self.listed.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.listed.customContextMenuRequested.connect(self._pop_up)
        self.against.currentIndexChanged.connect(self._on_against)
        self._runner.changed.connect(self._show_state)
        self._runner.compared.connect(self._on_compared)
        client.inventory_changed.connect(self._ask)
        client.navigation.show_recall_test.connect(self._show_test)
        client.navigation.recall_tests_imported.connect(self._on_imported)

    def _lay_out(self) -> None:
        buttons = row(self.open_button, self.edit_button, self.remove_button, None, spacing=4)
        card = panel(column(self.why, self.demand, buttons, spacing=5, margins=(14, 11, 14, 8)), "card")
        self._tests = panel(column(row(self.score, self.against, self.run_button), self.chart, self.listed, card))
        self.score.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.nothing, self._body = EmptyState("No recall tests yet", _WHEN_EMPTY), QStackedWidget()
        self._body.addWidget(self.nothing)
        self._body.addWidget(self._tests)
        heading = row(label(self.place.title, "title"), self.state, None, self.import_button, self.new_button)
        self.setLayout(column(heading, self.banner, self._body, spacing=10, margins=(18, 14, 18, 14)))
        self.setFocusProxy(self.listed)

    def _add_key(self, name: str, key: str, run: Callable[[], object]) -> None:
        shortcut = QShortcut(QKeySequence(key), self.listed, run)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.setAutoRepeat(False)
        self.keys.append((name, key))

    def _pop_up(self, point: QPoint) -> None:
        if self.listed.indexAt(point).isValid():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for each in (self.open_button, self.edit_button, self.remove_button):
                menu.addAction(each.text(), each.click).setEnabled(each.isEnabled())
            menu.popup(self.listed.viewport().mapToGlobal(point))

    def load(self) -> None:
        self._is_arriving = True
        self.banner.say("")
        self._ask()

    def run(self) -> None:
        self._runner.run(self._by)

    @property
    def _by(self) -> By | None:
        return (None, *By)[self.against.currentIndex()]

    def _ask(self) -> None:
        inventory, in_full = self._client.inventory, self.isVisible() or self._is_arriving
        if inventory and inventory.has_recall_tests:
            self._client.reads.ask(
                lambda api: api.recall_tests_view.page(in_full=in_full), self._on_page, channel="recall tests"
            )
        elif self._page != RecallPage(Score()):
            self._client.reads.forget("recall tests")
            self._on_page(RecallPage(Score()))

    def _on_page(self, page: RecallPage) -> None:
        is_news = page.results != self._page.results
        self._page = page
        scored = page.score.passed + page.score.failed
        self.counted.emit(f"{page.score.passed:,} of {scored:,}" if scored else "")
        if self._by and is_news and page.results:
            self.run()
        self._runner.note(is_outdated=page.is_outdated)
        self._show()

    def _on_against(self) -> None:
        self._compared = ()
        if self._by:
            self.run()
        self._show()

    def _on_compared(self, results: Sequence[RecallResult]) -> None:
        self._compared = [result for result in results if result.test.by is self._by]
        self._show()

    def _show(self) -> None:
        if not (self.isVisible() or self._is_arriving):
            return
        results = (self._by and self._page.results and self._compared) or self._page.results
        self.listed.show_results(results, self._client.store_names, afresh=self._is_arriving)
        self._is_arriving = self._is_arriving and not results
        if self._wanted and self.listed.go_to(self._wanted):
            self._wanted = None
        self._body.setCurrentWidget(self._tests if self._page.score != Score() else self.nothing)
        against = f" by {self._by}; this run is not kept" if self._by and self._compared else ""
        self.score.setText(f"{Score.of(results)}{against}" if results else "")
        self.chart.show_rates(self._page.rates)
        self._show_current()
        self._show_state()

    def _show_state(self) -> None:
        runner = self._runner
        is_behind = runner.progress or self._page.is_outdated
        self.state.setText(wording.sentence(runner.problem) if runner.problem else "Running…" if is_behind else "")

    def _show_current(self) -> None:
        if not (result := self.listed.current()):
            return
        test, broke = result.test, ""
        if result.broken_by and result.passed is False:
            broke = (
                f" {wording.sentence(result.broken_by.explained)} Noticed: {wording.day_and_time(result.broken_at)}."
            )
        self.why.setText(wording.sentence(": ".join(filter(None, [result.outcome.capitalize(), result.why]))) + broke)
        where = " · ".join(filter(None, [wording.tilde(test.store), test.collection, AGAINST[test.by]]))
        self.demand.setText(f"“{clip(test.question, 300)}” {test.demand}\n{where}")
        self.open_button.setEnabled(bool(result.found))

    def _show_test(self, test: int) -> None:
        self._wanted = test
        self._client.navigation.go_to.emit(PLACE)
        self._ask()

    def _on_imported(self, message: str) -> None:
        self._client.navigation.go_to.emit(PLACE)
        self.banner.say(message)

    def _open(self) -> None:
        if (result := self.listed.current()) and result.found:
            self._client.navigation.reveal.emit(result.found)

    def _edit(self) -> None:
        current = self.listed.current()
        for result in self._page.results:  # as it is saved, whatever it has just been run against
            if current and result.test.id == current.test.id:
                _open_dialog(self._client, result.test)

    def _remove(self) -> None:
        if ids := [result.test.id for result in self.listed.selected() if result.test.id is not None]:
            self._client.edits.write(lambda api: api.recall_tests.remove(ids))


def _open_dialog(client: Client, test: RecallTest) -> None:
    RecallTestDialog(client, test, lambda result: client.navigation.show_recall_test.emit(result.test.id)).open()


def _add(selection: Selection) -> None:
    heading, record = selection.heading, selection.record
    test = RecallTest(store="", question=selection.prompt, expect="")
    if heading:
        test = replace(test, store=heading.store.location, collection=heading.collection, user=heading.user or "")
    if selection.marked_text:
        test = replace(test, expect=" ".join(selection.marked_text.split()))
    elif record:
        test = replace(test, record=record.id, expect=record.text or record.title)
    _open_dialog(selection.client, test)


def _import(selection: Selection) -> None:
    client, store = selection.client, selection.heading.store.location if selection.heading else ""

    def chosen(path: str) -> None:
        ImportDialog(client, path, store, client.navigation.recall_tests_imported.emit).open()

    ask_path(selection.parent, "Import recall tests", "open", chosen)


def _has_stores(selection: Selection) -> bool:
    return bool(selection.client.inventory and selection.client.inventory.stores)


ACTIONS = (
    Action(
        "add-recall-test",
        Section.RECALL_TESTS,
        "&Add a recall test…",
        _add,
        enabled=_has_stores,
        also=(Also(Spot.RECORD_MENU, shown=lambda selection: selection.heading),),
    ),
    Action("import-recall-tests", Section.RECALL_TESTS, "&Import recall tests…", _import, enabled=_has_stores),
)
