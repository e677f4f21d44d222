"""Tracing a value, and find and replace."""

from __future__ import annotations

import sys
from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets.basics import button, column, label, line_edit, row
from memdesk.workspace.plans import Plan

_REPLACE_KEY = "Ctrl+Alt+F" if sys.platform == "darwin" else "Ctrl+H"  # Cmd+H hides the program


class _CorrectingDialog(PlanDialog):
    def arrange(self, inputs: list[QLineEdit], about: str, find: Callable[[], object], *switches: QCheckBox) -> None:
        self.reason = line_edit("Reason", "Why, for the history")
        self.find_button = button("Find", find)
        for each in inputs:
            each.textChanged.connect(self._outdate)
        for switch in switches:
            switch.toggled.connect(self._outdate)
        labelled = [column(label(each.accessibleName(), "small"), each, spacing=3) for each in inputs]
        self.lay_out(
            [
                label(about, "muted", wrap=True),
                row(*labelled),
                row(self.find_button, *switches, self.progress, None),
                self.lines,
                self.reason,
            ],
            [None, button("Cancel", self.reject), self.confirm],
            640,
        )
        self.progress.hide()
        self.find_button.setDefault(True)  # Enter in a box must not write

    def _outdate(self) -> None:
        self.drop_plan("Press Enter to list the places")

    def apply(self, plan: Plan) -> None:
        super().apply(plan.with_reason(self.reason.text()))


class TraceDialog(_CorrectingDialog):
    def __init__(self, client: Client, start: tuple[str, str, str]) -> None:
        super().__init__(client, "Trace a value", "Fix everywhere")
        self.subject, self.old = line_edit("Subject", "LiCoO2"), line_edit("Value", "-2.45 eV")
        self.new = line_edit("Right value", "Empty, to only look")
        for box, text in zip((self.subject, self.old, self.new), start, strict=True):
            box.setText(text)
        about = "Every place that holds it, in any spelling or unit, oldest first. Transcripts start unticked."
        self.arrange([self.subject, self.old, self.new], about, self._find)
        if all(start[:2]):
            self.new.setFocus()
            self._find()

    def _find(self) -> None:
        self.load(lambda api: api.correcting.trace(self.subject.text(), self.old.text(), self.new.text()))


class ReplaceDialog(_CorrectingDialog):
    def __init__(self, client: Client) -> None:
        super().__init__(client, "Find and replace", "Replace")
        self.old, self.new = line_edit("Find"), line_edit("Replace with")
        self.query = line_edit("Only in", "All records, or a search")
        self.regex, self.match_case = QCheckBox("Regular expression"), QCheckBox("Match case")
        about = "In all stores, as one change that Undo takes back. Transcripts start unticked."
        self.arrange([self.old, self.new, self.query], about, self._find, self.regex, self.match_case)

    def _find(self) -> None:
        old, new, regex, case = self.old.text(), self.new.text(), self.regex.isChecked(), self.match_case.isChecked()
        self.load(lambda api: api.correcting.replace(old, new, regex=regex, match_case=case, query=self.query.text()))


def _trace(selection: Selection) -> None:
    selection.client.reads.ask(
        lambda api: api.stale_copies.starting_point(selection.record, selection.search.query),
        lambda start: TraceDialog(selection.client, start).open(),
    )


ACTIONS = (
    Action("trace", Section.CORRECT, "&Trace a value…", _trace, "Ctrl+T", also=(Also(Spot.RECORD_MENU),)),
    Action(
        "replace",
        Section.CORRECT,
        "Find and &replace…",
        lambda selection: ReplaceDialog(selection.client).open(),
        _REPLACE_KEY,
    ),
)
