"""Tracing a value, and find and replace."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from PySide6.QtWidgets import QCheckBox, QLineEdit, QVBoxLayout

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets.basics import Banner, button, captioned, label, line_edit, row
from memdesk.model.counts import counted
from memdesk.model.records import Record, clip
from memdesk.workspace.plans import Plan

_MOST_LINKS = 3
_REPLACE_KEY = "Ctrl+Alt+F" if sys.platform == "darwin" else "Ctrl+H"  # Cmd+H hides the program


class _CorrectingDialog(PlanDialog):
    def arrange(self, inputs: list[QLineEdit], about: str, find: Callable[[], object], *switches: QCheckBox) -> None:
        self.reason = line_edit("Reason", "Why, for the history")
        self.find_button, self.cancel_button = button("Find", find), button("Cancel", self.reject)
        for each in inputs:
            each.textChanged.connect(self._outdate)
        for switch in switches:
            switch.toggled.connect(self._outdate)
        labelled = list(map(captioned, inputs))
        self.lay_out(
            [
                label(about, "muted", wrap=True),
                row(*labelled),
                row(self.find_button, *switches, self.progress, None),
                self.lines,
                self.reason,
            ],
            [None, self.cancel_button, self.confirm],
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
        self.still_given = Banner()
        cast("QVBoxLayout", self.layout()).insertWidget(2, self.still_given)
        if all(start[:2]):
            self.new.setFocus()
            self._find()

    def _find(self) -> None:
        self.load(lambda api: api.correcting.trace(self.subject.text(), self.old.text(), self.new.text()))

    def apply(self, plan: Plan) -> None:
        """It closes only once no agent is given the old value any more."""
        subject, old = self.subject.text(), self.old.text()
        self.write(
            lambda api: api.plans.apply(plan.with_reason(self.reason.text())),
            lambda: self.run(lambda api: api.correcting.still_given(subject, old), self._say_still_given),
        )

    def _say_still_given(self, records: list[Record]) -> None:
        if not records:
            self.accept()
            return
        links = [
            (
                f"{number}. {record.kind.capitalize()} in {clip(self._client.store_names.of(record.store), 40)}",
                partial(self._open, record.id),
            )
            for number, record in enumerate(records[:_MOST_LINKS], 1)
        ]
        self.cancel_button.setText("Close")  # what is fixed stays fixed
        places = counted(len(records), "place")
        self.still_given.say(
            f"Fixed, but the agent is still given the old value in {places}. Tick those below.", *links
        )
        self._find()

    def _open(self, identifier: str) -> None:
        self._client.navigation.reveal.emit(identifier)
        self.accept()


class ReplaceDialog(_CorrectingDialog):
    def __init__(self, client: Client, selected: Sequence[str]) -> None:
        super().__init__(client, "Find and replace", "Replace")
        self._selected = selected
        self.in_selection = QCheckBox(f"Only in the {counted(len(selected), 'selected row')}")
        self.in_selection.setChecked(len(selected) > 1)
        self.old, self.new = line_edit("Find"), line_edit("Replace with")
        self.query = line_edit("Only in", "All records, or a search")
        self.regex, self.match_case = QCheckBox("Regular expression"), QCheckBox("Match case")
        about = "Transcripts start unticked. In a regular expression, ^ and $ are the ends of a field's value."
        self.arrange(
            [self.old, self.new, self.query], about, self._find, self.regex, self.match_case, self.in_selection
        )
        self.in_selection.setVisible(bool(selected))

    def _find(self) -> None:
        old, new, regex, case = self.old.text(), self.new.text(), self.regex.isChecked(), self.match_case.isChecked()
        query, ids = self.query.text(), self._selected if self.in_selection.isChecked() else None
        self.load(lambda api: api.correcting.replace(old, new, regex=regex, match_case=case, query=query, ids=ids))


def _trace(selection: Selection) -> None:
    selection.client.reads.ask(
        lambda api: api.stale_copies.starting_point(selection.record, selection.search.query),
        lambda start: TraceDialog(selection.client, start).open(),
    )


ACTIONS = (
    Action("trace", Section.CORRECT, "&Trace a value…", _trace, "Ctrl+T", also=(Also(Spot.RECORD_MENU),)),
    Action(
        "replace",
        Section.FIND,
        "Find and replace…",
        lambda selection: ReplaceDialog(
            selection.client, selection.selected_ids() if selection.lists_records else ()
        ).open(),
        _REPLACE_KEY,
    ),
)
