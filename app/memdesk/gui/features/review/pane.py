"""Review: a queue of findings for each check, to decide on by keyboard."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QPushButton, QTabBar

from memdesk.gui.client.actions import Action, Section, Selection
from memdesk.gui.client.client import Client
from memdesk.gui.client.feature_pane import FeaturePane
from memdesk.gui.client.places import Place
from memdesk.gui.features.review.dialogs import FixDialog, MergeDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ProgressLine, ShortLabel, button, choice_box, column, label, remarked_list, row
from memdesk.gui.widgets.plan_list import PlanList
from memdesk.model.changes import Change
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress
from memdesk.model.records import Kind, Record, clip
from memdesk.model.review import Check, Finding
from memdesk.model.stores import short_name
from memdesk.views.pages import Scope
from memdesk.workspace.plans import Plan, PlanLine

_NAMES = tuple(check.heading for check in Check)
_ROOM_FOR_KEYS = 580
_MOST_LISTED = 300  # the next ones follow as these are decided


class ReviewPane(FeaturePane):
    place = Place("review", "Review", Scope(), "check-circle")

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self.setObjectName("listPane")
        self.setMinimumWidth(440)
        self._queues: dict[Check, list[Finding]] = {check: [] for check in Check}
        self.state, self._progress = ShortLabel(tone="muted"), ProgressLine()
        self.check_button = button("Check again", self._check_or_cancel, "tight")
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Checks")
        for name in _NAMES:
            self.tabs.addTab(name)
        self._menu = choice_box("Check", _NAMES)  # in place of the tabs, where they have no room
        self._menu.activated.connect(self.tabs.setCurrentIndex)
        self.tabs.currentChanged.connect(self._menu.setCurrentIndex)
        self.findings, self.members = remarked_list("Findings"), PlanList("Records of this finding", tickable=False)
        self.buttons = {
            "Keep": self._key("Keep", "K", "Keep the selected record and delete the others", self._keep),
            "Merge": self._key("Merge", "M", "Write one record in place of them all", self._merge),
            "Edit": self._key("Edit", "E", "Open the selected record", self._edit),
            "Delete": self._key("Delete", "Del", "Delete the selected record", self._delete),
            "Dismiss": self._key("Dismiss", "D", "Leave it as it is, and do not show it again", self._dismiss),
            "Fix": self._key("Fix", "F", "Preview the fix", self._fix),
        }
        self.buttons["Fix"].setProperty("tone", "primary")
        heading = row(label("Review", "title"), self.state, self._progress, None, self.check_button)
        body = row(self.findings, self.members, spacing=14)
        body.setStretch(0, 1)
        body.setStretch(1, 1)
        layout = column(
            heading,
            column(self.tabs, self._menu),
            body,
            row(None, *self.buttons.values(), spacing=4),
            margins=(18, 14, 18, 14),
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.tabs.currentChanged.connect(lambda: self._fill(0))
        for key, step in (("Left", -1), ("Right", 1)):
            turn = QShortcut(QKeySequence(key), self.findings, partial(self._turn, step))
            turn.setContext(Qt.ShortcutContext.WidgetShortcut)
            self.keys.append(("Next check" if step > 0 else "Previous check", key))
        self.findings.currentRowChanged.connect(self._open)
        for signal in (self.tabs.currentChanged, self.findings.currentRowChanged):
            signal.connect(self.moved_on)
        self.setFocusProxy(self.findings)
        client.edits.changed.connect(self._on_change)
        client.edits.findings_outdated.connect(self.load)

    def _on_change(self, change: Change) -> None:
        if change.undoes and self.isVisible():
            self.load()

    def _key(self, name: str, key: str, tip: str, run: Callable[[Finding], object]) -> QPushButton:
        def run_on_current() -> None:
            if finding := self.current():
                run(finding)

        made = button(f"{name} ({key})", run_on_current, "tight")
        made.setToolTip(tip)
        self.keys.append((name, key))
        QShortcut(QKeySequence(key), self, made.click).setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        return made

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        has_room = self.width() > self.tabs.sizeHint().width() + 36
        self.tabs.setVisible(has_room)
        self._menu.setHidden(has_room)
        for name, key in self.keys[: len(self.buttons)]:
            self.buttons[name].setText(f"{name} ({key})" if self.width() > _ROOM_FOR_KEYS else name)

    def _turn(self, step: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + step) % self.tabs.count())

    def load(self) -> None:
        self._client.long_jobs.kill()
        self._on_progress(Progress("Checking"))
        self._client.long_jobs.ask(
            lambda api: api.review.findings(), self._show, self._refuse, progress=self._on_progress
        )

    def _check_or_cancel(self) -> None:
        if self._client.long_jobs.busy:
            self._client.long_jobs.kill()
            self._rest("Cancelled")
        else:
            self.load()

    def _on_progress(self, progress: Progress) -> None:
        self.state.clear()
        self._progress.show_progress(progress)
        self._progress.show()
        self.check_button.setText("Cancel")

    def _rest(self, state: str) -> None:
        self.state.setText(state)
        self._progress.hide()
        self.check_button.setText("Check again")

    def _refuse(self, error: MemdeskError) -> None:
        self._rest("The checks did not finish")
        self._client.edits.report(error)

    def _show(self, findings: list[Finding]) -> None:
        self._queues = {check: [found for found in findings if found.check is check] for check in Check}
        self._rest("Indexing is not finished" if self._client.state.work else "")
        if findings and not self.queue:
            self.tabs.setCurrentIndex(list(Check).index(findings[0].check))
        self._fill(0)

    @property
    def queue(self) -> list[Finding]:
        return self._queues[list(Check)[self.tabs.currentIndex()]]

    def current(self) -> Finding | None:
        number = self.findings.currentRow()
        return self.queue[number] if 0 <= number < len(self.queue) else None

    def _fill(self, current: int) -> None:
        for number, (name, queue) in enumerate(zip(_NAMES, self._queues.values(), strict=True)):
            self.tabs.setTabText(number, f"{name}  {len(queue):,}")
            self._menu.setItemText(number, self.tabs.tabText(number))
        self.counted.emit(sum(map(len, self._queues.values())))
        self.findings.blockSignals(True)
        self.findings.clear()
        self.findings.addItems([f"{_title(found)}\n{found.reason}" for found in self.queue[:_MOST_LISTED]])
        self.findings.setCurrentRow(min(current, self.findings.count() - 1))
        self.findings.blockSignals(False)
        self._open()

    def _open(self, *_: object) -> None:
        finding = self.current()
        self._client.reads.forget("members")
        self._show_records(finding, None)
        if finding:
            self._client.reads.ask(
                lambda api: api.details.records_of(finding),
                lambda found: self._show_records(finding, found),
                channel="members",
            )

    def _show_records(self, finding: Finding | None, records: Plan | None) -> None:
        others = " Left and Right go to the other checks." if any(self._queues.values()) else ""
        self.members.show_plan(records, "" if finding else f"Nothing to review here.{others}")
        lines = self.members.all
        several = len(lines) > 1 and finding is not None and finding.keeps_one
        is_plain_text = all(line.masked is None and line.record.kind is not Kind.DISCOVERY for line in lines)
        usable = {
            "Keep": several,
            "Merge": several and is_plain_text,
            "Dismiss": finding,
            "Fix": finding and finding.fix,
        }
        for name, each in self.buttons.items():
            each.setEnabled(bool(usable.get(name, lines)))

    def _selected(self) -> PlanLine:
        return self.members.all[self.members.listed.currentIndex().row()]

    def _record(self) -> Record:
        return self._selected().step.record

    def _settle(self, finding: Finding, gone: frozenset[str] | None = None) -> None:
        """Take it off its queue, unless records other than those that are `gone` still need a decision."""
        queue = self._queues[finding.check]
        if finding in queue:
            left = () if gone is None else tuple(record for record in finding.records if record not in gone)
            least = 2 if finding.keeps_one else 1
            number = queue.index(finding)
            queue[number : number + 1] = [replace(finding, records=left)] if len(left) >= least else []
            self._fill(self.findings.currentRow())

    def _fix(self, finding: Finding) -> None:
        self._open_fix(finding, finding.fix, None)

    def _keep(self, finding: Finding) -> None:
        self._open_fix(finding, f"Keep “{clip(self._selected().title, 40)}” in place of these", self._record().id)

    def _open_fix(self, finding: Finding, title: str, keep: str | None) -> None:
        def fixed() -> None:
            plan = dialog.lines.ticked_plan()
            ticked = [line.id for line in plan.lines if line.ticked and line.step.before] if plan else []
            self._settle(finding, frozenset(ticked) or None)

        dialog = FixDialog(self._client, title, finding, keep)
        dialog.accepted.connect(fixed)
        dialog.open()

    def _merge(self, finding: Finding) -> None:
        dialog = MergeDialog(self._client, finding, self._record(), [line.record.text for line in self.members.all])
        dialog.accepted.connect(lambda: self._settle(finding))
        dialog.open()

    def _edit(self, finding: Finding) -> None:
        self.edit_requested.emit(self._record().id)

    def _delete(self, finding: Finding) -> None:
        def deleted(change: Change | None) -> None:
            self._client.edits.announce(change)
            self._settle(finding, frozenset([record.id]))

        record = self._record()
        self._client.writes.ask(lambda api: api.editing.delete([record]), deleted)

    def _dismiss(self, finding: Finding) -> None:
        self._client.edits.write(lambda api: api.review.dismiss([finding.key]))
        self._settle(finding)


def _title(finding: Finding) -> str:
    size = wording.counted(len(finding.records), "record") if finding.records else ""
    return " · ".join(filter(None, [size, short_name(finding.store), finding.fix]))


def _restore_dismissed(selection: Selection) -> None:
    client = selection.client

    def restored(change: Change | None) -> None:
        client.edits.announce(change)
        if selection.sidebar_place == ReviewPane.place:
            client.edits.findings_outdated.emit()
        else:
            client.navigation.go_to.emit(ReviewPane.place.key)

    client.writes.ask(lambda api: api.review.restore_dismissed(), restored)


ACTIONS = (Action("restore-dismissed", Section.CORRECT, "Bring back &dismissed findings", _restore_dismissed),)
