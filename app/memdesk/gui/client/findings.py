"""The findings, kept up to date by checks that run when they disturb nobody."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from memdesk.gui.client.check_schedule import CheckSchedule
from memdesk.model.changes import Change
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress
from memdesk.model.review import Check, Strictness, Verdict
from memdesk.views.review_pages import Listed

if TYPE_CHECKING:
    from memdesk.gui.client.client import Client

# Checking more records, messages among them, takes minutes and much memory, so it waits until the user opens Review.
MOST_CHECKED_UNSEEN = 250_000
_LOOK_MS = 250
_MOST_VERIFIED = 20
_KEY_EVENTS = (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride, QEvent.Type.InputMethod)


class Findings(QObject):
    changed = Signal()
    progressed = Signal()  # a check has started, got further or ended
    judging_wanted = Signal()

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._client, self._worker = client, client.checks
        self.is_in_view = False
        self.is_checked = False  # whether any check has finished
        self.progress: Progress | None = None  # of the running check
        self.problem = ""  # why the last check did not finish
        self.queues: dict[Check, list[Listed]] = {check: [] for check in Check}
        self._all: list[Listed] = []
        self._by_subject: dict[str, list[Listed]] = {}  # by the id of a record, session or file
        self._changed_since: set[str] = set()  # the keys of those whose records are known to have changed
        # A finding that is settled leaves at once, and an undo brings it back at once. Neither waits for a check.
        self._settled: set[str] = set()
        self._settled_before_check: set[str] = set()
        self._settled_by: dict[int, tuple[Listed, int]] = {}  # by the change, with its place among all
        self._is_asked_for = self._is_wanted_next = False
        self._schedule = CheckSchedule()
        self._focused: QWidget | None = None
        self._look = QTimer(self, interval=_LOOK_MS)
        self._look.timeout.connect(self._start_if_due)
        for signal in (client.stale, client.embedded):
            signal.connect(self.outdate)
        client.edits.findings_outdated.connect(self.check_now)
        client.edits.changed.connect(self._on_change)
        client.closing.connect(self._look.stop)
        cast("QApplication", QApplication.instance()).focusChanged.connect(self._follow_focus)

    @property
    def is_awaited(self) -> bool:
        """Whether the user has asked for a check that is still to end."""
        return self._is_wanted_next or (self._is_asked_for and self._worker.busy)

    @property
    def is_outdated(self) -> bool:
        return self._schedule.outdated_since is not None

    @property
    def count(self) -> int:
        return sum(map(len, self.queues.values()))

    @property
    def strictness(self) -> Strictness:
        stored = self._client.layout_settings.value("similar")
        return next((each for each in Strictness if each == stored), Strictness.NORMAL)

    def set_strictness(self, strictness: Strictness) -> None:
        if strictness is not self.strictness:
            self._client.layout_settings.setValue("similar", str(strictness))
            self.check_now()

    def about(self, ids: Sequence[str]) -> list[Listed]:
        """The findings on these records, sessions or files. That one is unused comes last, as it matters least."""
        found = {listed.key: listed for each in ids for listed in self._by_subject.get(each, ())}
        return sorted(filter(self._holds, found.values()), key=lambda listed: listed.finding.check is Check.EXPIRED)

    def note_on(self, identifier: str) -> str:
        """What its row in a list says. It is asked at every paint, so it stops at the first finding."""
        for listed in self._by_subject.get(identifier, ()):
            # Most of an old store may be unused, and a mark on every row would hide the others.
            if self._holds(listed) and listed.finding.check is not Check.EXPIRED:
                return f"In Review: {listed.headline}"
        return ""

    def _holds(self, listed: Listed) -> bool:
        return listed.key not in self._settled and listed.key not in self._changed_since

    def verify(self, ids: Sequence[str]) -> None:
        """Stop `about` from naming a finding whose records have changed. The next check may be minutes away."""

        def verified(changed: list[Listed]) -> None:
            if keys := {listed.key for listed in changed if listed in self.about(ids)}:
                self._changed_since |= keys
                self.changed.emit()

        if (self.is_outdated or self._worker.busy) and (found := self.about(ids)[:_MOST_VERIFIED]):
            self._client.reads.ask(lambda api: api.review_view.changed_among(found), verified, channel="findings")

    def settle(self, listed: Listed, change: Change | None) -> None:
        if change:
            place = next((n for n, each in enumerate(self._all) if each.key == listed.key), 0)
            self._settled_by[change.id] = listed, place
        self._settled.add(listed.key)
        self._settled_before_check.discard(listed.key)
        self.outdate()
        self._sort_into_queues()

    def add_verdicts(self, verdicts: Mapping[str, Verdict]) -> None:
        """Show them at once. The next check would bring them too."""
        for number, listed in enumerate(self._all):
            if listed.key in verdicts:
                self._all[number] = replace(listed, finding=replace(listed.finding, verdict=verdicts[listed.key]))
        self._all.sort(key=lambda listed: listed.rank)
        if self._worker.busy:  # it may have looked for verdicts already
            self.outdate()
        self._sort_into_queues()

    def outdate(self) -> None:
        self._schedule.note_change(time.monotonic())
        if not self._look.isActive():
            self._look.start()

    def catch_up(self) -> None:
        """For a user who has come to look. A check that is under way goes on."""
        self._is_asked_for = True
        if self.is_outdated or self.problem:
            self._is_wanted_next = True
            self.outdate()
            self._start_if_due()

    def check_now(self) -> None:
        self._worker.kill()
        self._is_wanted_next = True
        self.outdate()
        self._start_if_due()

    def cancel(self) -> None:
        self._worker.kill()
        self._is_wanted_next = False
        self._end("The check was cancelled")

    @property
    def _may_check_unasked(self) -> bool:
        inventory = self._client.inventory
        if inventory is None or not (inventory.sources or self._all):
            return False
        return self.is_in_view or sum(store.records for store in inventory.stores) <= MOST_CHECKED_UNSEEN

    def _start_if_due(self) -> None:
        client, now = self._client, time.monotonic()
        if not self.is_outdated:
            self._look.stop()
            return
        is_indexed = client.state.ready and not client.state.work
        is_due = is_indexed and self._schedule.is_due(now, in_view=self.is_in_view)
        if self._worker.busy or not (self._is_wanted_next or (is_due and self._may_check_unasked)):
            return
        self._is_asked_for, self._is_wanted_next = self._is_wanted_next, False
        self._settled_before_check = set(self._settled)
        self._schedule.note_start(now)
        strictness = self.strictness
        if self._is_asked_for:
            self._worker.kill()  # a process cannot get its priority back
        self._worker.ask(
            lambda api: api.review_view.listed(strictness), self._adopt, self._refuse, progress=self._on_progress
        )
        if not self._is_asked_for:
            self._worker.lower_priority()
        self._on_progress(Progress("Checking"))

    def _on_progress(self, progress: Progress) -> None:
        self.progress, self.problem = progress, ""
        self.progressed.emit()

    def _refuse(self, error: MemdeskError) -> None:
        self._end(f"The checks did not finish: {error}")

    def _end(self, problem: str) -> None:
        if self.progress:
            self._schedule.note_end(time.monotonic())
        self.progress, self.problem = None, problem
        self.progressed.emit()

    def _adopt(self, found: list[Listed]) -> None:
        """What was settled while the check ran stays settled."""
        self._settled -= self._settled_before_check
        self._all, self.is_checked, self._changed_since = found, True, set()
        self._index_subjects()
        self._end("")
        self._sort_into_queues()

    def _on_change(self, change: Change) -> None:
        if change.undoes in self._settled_by:
            listed, place = self._settled_by.pop(change.undoes)
            self._settled.discard(listed.key)
            if all(each.key != listed.key for each in self._all):
                self._all.insert(place, listed)
                self._index_subjects()
            self._sort_into_queues()
            if self.is_in_view:
                self._client.navigation.show_finding.emit(listed.key)
        if change.undoes and (self.is_in_view or self._worker.busy):
            self._restart()

    def _restart(self) -> None:
        """A check that began before an undo would take away what that has brought back."""
        if self.is_in_view:
            self.check_now()
        else:
            self._worker.kill()
            self._end("")
            self.outdate()

    def _index_subjects(self) -> None:
        self._by_subject = defaultdict(list)
        for listed in self._all:
            for subject in (*listed.finding.records, *listed.collections):
                self._by_subject[subject].append(listed)

    def _sort_into_queues(self) -> None:
        self.queues = {check: [] for check in Check}
        for listed in self._all:
            if listed.key not in self._settled:
                self.queues[listed.finding.check].append(listed)
        self.changed.emit()

    def _follow_focus(self) -> None:
        """A filter on the whole application would send every event of every widget through Python."""
        if self._focused is not None and isValid(self._focused):
            self._focused.removeEventFilter(self)
        self._focused = QApplication.focusWidget()
        if self._focused is not None:
            self._focused.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _KEY_EVENTS:
            self._schedule.note_typing(time.monotonic())
        return False
