"""Review: a queue of findings for each check, to decide on by keyboard."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from memdesk.gui.client.actions import Action, Section, Selection
from memdesk.gui.client.client import Client
from memdesk.gui.client.feature_pane import FeaturePane
from memdesk.gui.client.places import Place
from memdesk.gui.features.review.decisions import Decisions
from memdesk.gui.features.review.finding_list import FindingList
from memdesk.gui.features.review.options import QueueOptions
from memdesk.gui.features.review.sheet import FindingSheet
from memdesk.gui.features.review.tabs import CHECKS, CheckTabs
from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import EmptyState, ProgressLine, ShortLabel, button, column, label, row
from memdesk.model.changes import Change
from memdesk.model.review import Check
from memdesk.views.pages import Scope
from memdesk.views.review_pages import Listed

# In a narrower pane beside an open record, the finding takes the list's room too.
_ROOM_FOR_LIST = 760
_LIST_SHARE, _WIDEST_LIST = 0.31, 380
_DECISION_KEYS = {"F": "Fix", "D": "Leave as it is", "M": "Merge", "S": "Set a record aside", "E": "Edit"}


class ReviewPane(FeaturePane):
    place = Place("review", "Review", Scope(), "check-circle")

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self.setObjectName("listPane")
        self.setMinimumWidth(440)
        self.check = CHECKS[0]
        self._has_chosen_check = False
        self._is_settling = self._has_details_beside = False
        self._decisions = Decisions(client, self)
        self.state, self._progress = ShortLabel(tone="muted"), ProgressLine()
        self.check_button = button("Check again", self._check_or_cancel, "quiet")
        self.back_button = button("Back to the list", self.moved_on.emit, "link")
        self.tabs, self.options, self.findings = CheckTabs(), QueueOptions(client), FindingList()
        self.sheet, self.nothing = FindingSheet(client, self._decisions), EmptyState()
        self._lay_out()
        self._add_keys()
        self.tabs.chosen.connect(self.show_check)
        self.tabs.chosen.connect(lambda _: self.setFocus())
        self.findings.moved.connect(self._on_move)
        self.findings.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.findings.customContextMenuRequested.connect(self._pop_up)
        self.sheet.edit_requested.connect(self.edit_requested)
        self.sheet.later.connect(partial(self._step, 1))
        self._decisions.settled.connect(self._settle)
        self._decisions.counted.connect(self._show_state)
        client.findings.changed.connect(self._on_findings)
        client.findings.progressed.connect(self._show_state)
        client.navigation.show_finding.connect(self._show_finding)
        client.stale.connect(self._reload)

    def _lay_out(self) -> None:
        self._left, self._right = QWidget(), QStackedWidget()
        self._left.setLayout(column(self.options, self.findings, spacing=0))
        self._right.addWidget(self.nothing)
        self._right.addWidget(self.sheet)
        heading = row(label("Review", "title"), self.state, None, self._progress, self.back_button, self.check_button)
        top = column(heading, self.tabs, spacing=4, margins=(18, 14, 12, 0))
        layout = column(top, row(self._left, self._right, spacing=1), spacing=1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.findings)

    def _add_keys(self) -> None:
        def add(key: str, run: Callable[[], object], *, repeats: bool = False) -> None:
            shortcut = QShortcut(QKeySequence(key), self, run)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.setAutoRepeat(repeats)  # a key that is held must not decide finding after finding

        for number in range(9):
            add(str(number + 1), partial(self.sheet.pick, number))
        for key in _DECISION_KEYS:
            add(key, partial(self._press, key))
        for key, step in (("Down", 1), ("Up", -1)):
            add(key, partial(self._step, step), repeats=True)
        for key, step in (("Right", 1), ("Left", -1)):
            add(key, partial(self._turn, step), repeats=True)
        add("Esc", self.moved_on.emit)
        self.keys += [("Keep the first record", "1"), ("Keep the second", "2")]
        self.keys += [(name, key) for key, name in _DECISION_KEYS.items()]
        self.keys += [("Later", "Down"), ("Previous check", "Left"), ("Next check", "Right")]

    def _press(self, key: str) -> None:
        if self.sheet.buttons[key].isVisible():
            self.sheet.buttons[key].click()

    def _pop_up(self, point: QPoint) -> None:
        if self.findings.indexAt(point).isValid():
            self.sheet.pop_up_decisions(self.findings.viewport().mapToGlobal(point))

    @property
    def queue(self) -> list[Listed]:
        return self._client.findings.queues[self.check]

    def load(self) -> None:
        self._client.findings.catch_up()
        self._decisions.count_today()
        self._show_queue()

    def show_check(self, check: Check) -> None:
        self._has_chosen_check = True
        if check is not self.check:
            self.check = check
            self.findings.show_afresh(self.queue)
            self.moved_on.emit()
        self._show_queue()

    def _show_finding(self, key: str) -> None:
        queues = self._client.findings.queues
        if not self.isVisible():
            self._client.navigation.go_to.emit(self.place.key)
        for check in (check for check in Check if any(listed.key == key for listed in queues[check])):
            self.show_check(check)
            self.findings.go_to(self.findings.number_of(key) or 0)
        self.moved_on.emit()

    def _turn(self, step: int) -> None:
        self.show_check(CHECKS[(CHECKS.index(self.check) + step) % len(CHECKS)])

    def _step(self, step: int) -> None:
        number = self.findings.currentRow() + step
        if 0 <= number < len(self.findings.queue):
            self.findings.go_to(number)
        elif self.findings.gone:
            self._show_queue(hold_current=False)

    def _on_move(self) -> None:
        self.moved_on.emit()
        if self.findings.gone:
            # Not while the list is still handling the click that moved it.
            QTimer.singleShot(0, self, self._show_queue)
        self._show_current()

    def _settle(self, listed: Listed, change: Change | None) -> None:
        current = self.findings.current()
        self._is_settling = current is not None and current.key == listed.key
        if self._is_settling:
            self.moved_on.emit()
        self._client.findings.settle(listed, change)
        self._is_settling = False

    def _on_findings(self) -> None:
        self.counted.emit(f"{self._client.findings.count:,}")
        if self.isVisible():
            self._show_queue(hold_current=not self._is_settling)

    def _reload(self) -> None:
        if self.isVisible():
            self._decisions.count_today()
            self.sheet.reload()

    def _show_queue(self, *, hold_current: bool = True) -> None:
        queues = self._client.findings.queues
        if not self._has_chosen_check and any(queues.values()):
            self.check, self._has_chosen_check = next(check for check in CHECKS if queues[check]), True
        self.tabs.show_counts({check: len(queue) for check, queue in queues.items()}, self.check)
        self.options.show_for(self.check, self.queue)
        self.findings.show_update(self.queue, hold_current=hold_current)
        self._show_current()
        self._show_state()

    def _show_current(self) -> None:
        current = self.findings.current()
        self.sheet.show_finding(current, is_gone=current is not None and current.key == self.findings.gone)
        if current is None and self.sheet.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()
        self._right.setCurrentWidget(self.sheet if current else self.nothing)

    def _show_state(self) -> None:
        findings = self._client.findings
        counts = f"{self._decisions.today:,} decided today · {findings.count:,} left" if findings.is_checked else ""
        caveat = "Indexing is not finished" if self._client.state.work or self._client.state.paused else ""
        self.state.setText(" · ".join(filter(None, [counts, findings.problem or caveat])))
        self.state.setToolTip(wording.tooltip(findings.problem))
        self._progress.setVisible(findings.progress is not None and self._left.isVisibleTo(self))
        if findings.progress:
            self._progress.show_progress(findings.progress)
        self.check_button.setText("Cancel" if findings.progress else "Check again")
        if not findings.is_checked:
            self.nothing.say("Not checked yet", findings.problem or "The findings appear here when the checks end.")
        elif findings.count:
            self.nothing.say(f"Nothing under {self.check.heading}", "Left and Right go to the other checks.")
        else:
            self.nothing.say("Nothing to review", "Memdesk checks again as your agents write.")

    def _check_or_cancel(self) -> None:
        if self._client.findings.progress:
            self._client.findings.cancel()
        else:
            self._client.findings.check_now()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._client.findings.is_in_view = True
        self._show_queue(hold_current=False)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._client.findings.is_in_view = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def note_details(self, *, are_open: bool) -> None:
        self._has_details_beside = are_open
        self._share_width()

    def _share_width(self) -> None:
        has_list = self.width() >= _ROOM_FOR_LIST or not self._has_details_beside
        if has_list != self._left.isVisibleTo(self):
            had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
            self._left.setVisible(has_list)
            self.setFocusProxy(self.findings if has_list else self.sheet)
            if had_focus:
                self.setFocus()
        self._left.setFixedWidth(min(_WIDEST_LIST, round(self.width() * _LIST_SHARE)))
        self.back_button.setHidden(has_list)
        self.check_button.setVisible(has_list)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The lines below the tabs and beside the list."""
        super().paintEvent(event)
        body, colour = self._right.geometry(), QColor(theme.colours().line)
        with QPainter(self) as painter:
            painter.fillRect(0, body.top() - 1, self.width(), 1, colour)
            painter.fillRect(body.left() - 1, body.top(), 1, body.height(), colour)


def _restore_dismissed(selection: Selection) -> None:
    client = selection.client

    def restored(change: Change | None) -> None:
        client.edits.announce(change)
        client.findings.check_now()
        client.navigation.go_to.emit(ReviewPane.place.key)

    client.writes.ask(lambda api: api.review.restore_dismissed(), restored)


def _check_again(selection: Selection) -> None:
    selection.client.findings.check_now()
    selection.client.navigation.go_to.emit(ReviewPane.place.key)


ACTIONS = (
    Action("check-again", Section.REVIEW, "&Check again", _check_again),
    Action(
        "judge",
        Section.REVIEW,
        "Have your model &judge these questions",
        lambda selection: selection.client.findings.judging_wanted.emit(),
        enabled=lambda selection: selection.client.findings.is_in_view,
    ),
    Action("restore-dismissed", Section.REVIEW, "Bring back &dismissed findings", _restore_dismissed),
)
