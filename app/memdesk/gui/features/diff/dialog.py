"""Choosing two sides, reading how they differ, and copying or restoring rows."""

from __future__ import annotations

from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QWidget

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.features.diff.table import DifferencesTable
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ShortLabel, button, choice_box, column, label, panel, row
from memdesk.gui.widgets.rich_text import RichText, diff_html
from memdesk.model.changes import Step
from memdesk.model.counts import counted
from memdesk.model.diff import Diff, Difference, NamedSide, SideChoices, Way
from memdesk.model.hidden import visible
from memdesk.text.diffs import diff_of
from memdesk.views.pages import Scope

# Of each way of differing. More would hold up the window as they arrive.
_MOST_ROWS = 1500


class SideChooser(QWidget):
    chosen = Signal()

    def __init__(self, name: str, choices: SideChoices) -> None:
        super().__init__()
        self.what, self.when = choice_box(f"{name}: which memory", []), choice_box(f"{name}: when", [])
        for box, listed in ((self.what, choices.what), (self.when, choices.when)):
            for title, words in listed:
                box.addItem(visible(title), words)
            box.activated.connect(lambda _: self.chosen.emit())
        self.when.setEditable(True)
        self.when.activated.connect(lambda _: self._show_start())
        self.when.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.when.setToolTip("Choose, or type a date such as 2026-12-01 or 2026-12-01T09:30")
        layout = row(self.what, self.when, spacing=6)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def named(self) -> NamedSide:
        listed = self.when.findText(self.when.currentText())
        return NamedSide(
            self.what.currentData(), self.when.itemData(listed) if listed >= 0 else self.when.currentText()
        )

    def choose(self, side: NamedSide) -> None:
        if self.what.findData(side.what) < 0:
            self.what.addItem(visible(f"Store: {wording.tilde(side.what)}"), side.what)
        self.what.setCurrentIndex(self.what.findData(side.what))
        listed = self.when.findData(side.when)
        self.when.setCurrentText(self.when.itemText(listed) if listed >= 0 else side.when)
        self._show_start()

    def _show_start(self) -> None:
        """Of a name that is too long for the box, Qt would show the end."""
        if typed := self.when.lineEdit():
            typed.setCursorPosition(0)


class CompareDialog(JobDialog):
    def __init__(self, client: Client, choices: SideChoices, first: NamedSide, second: NamedSide) -> None:
        super().__init__(client, "Compare")
        self.diff: Diff | None = None
        self.sides = SideChooser("Left", choices), SideChooser("Right", choices)
        self.ways = {way: QCheckBox(way.capitalize()) for way in Way}
        self.same, self.notes = ShortLabel(tone="muted"), label(tone="small", wrap=True)
        self.table, self.detail = DifferencesTable(), RichText("How the current row differs")
        self.restore_button = button("Restore…", partial(self._change, is_restoring=True))
        self.to_left = button("← Copy…", partial(self._change, leftwards=True))
        self.to_right = button("Copy… →", self._change)
        self.restore_button.setToolTip("Bring the selected rows back to what they were")
        self.swap_button, self.confirm = button("⇄", self._swap, "tight"), button("Compare", self._compare)
        self.swap_button.setAccessibleName("Swap the sides")
        self._lay_out()
        for chooser, side in zip(self.sides, (first, second), strict=True):
            chooser.choose(side)
            chooser.chosen.connect(self._compare)
        for box in self.ways.values():
            box.setChecked(True)
            box.toggled.connect(self._list_rows)
        self.table.selectionModel().selectionChanged.connect(self._show_selection)
        self._compare()

    def _lay_out(self) -> None:
        choosers = row(self.sides[0], self.swap_button, self.sides[1], self.confirm)
        middle = column(self.table, panel(column(self.detail, margins=(10, 8, 10, 8)), "card"), spacing=6)
        middle.setStretch(0, 5)
        middle.setStretch(1, 2)
        counts = row(*self.ways.values(), self.same, None, self.progress, spacing=14)
        buttons: list[QPushButton | None] = [self.restore_button, self.to_left, self.to_right]
        self.resize(980, 660)
        self.lay_out(
            [choosers, counts, self.notes, middle], [*buttons, None, close := button("Close", self.reject)], 760
        )
        close.setDefault(False)
        self.confirm.setDefault(True)

    def _swap(self) -> None:
        first, second = (chooser.named() for chooser in self.sides)
        self.sides[0].choose(second)
        self.sides[1].choose(first)
        self._compare()

    def _compare(self) -> None:
        first, second = (chooser.named() for chooser in self.sides)
        self._show(None)
        self.run(lambda api: api.diff.between(first, second, _MOST_ROWS), self._show)

    def _show(self, diff: Diff | None) -> None:
        self.diff, notes = diff, list(diff.notes) if diff else []
        for way, box in self.ways.items():
            box.setText(f"{way.capitalize()} {diff.counts[way]:,}" if diff else way.capitalize())
        if diff and max(diff.counts.values()) > _MOST_ROWS:
            notes.append(f"the first {_MOST_ROWS:,} of each are listed. The command memdesk diff has all")
        self.same.setText(
            "" if diff is None else f"{diff.same:,} the same" if diff.rows else f"All {diff.same:,} are the same"
        )
        self.notes.setText(" ".join(map(wording.sentence, notes[:4])))
        self.notes.setToolTip(wording.tooltip("\n".join(notes[:40])))
        self.notes.setVisible(bool(notes))
        self._list_rows()

    def _list_rows(self) -> None:
        diff = self.diff
        rows = [each for each in diff.rows if self.ways[each.difference].isChecked()] if diff else []
        self.table.rows.show(rows, diff.first.title if diff else "", diff.second.title if diff else "")
        self.table.selectRow(0)
        self._show_selection()

    def _show_selection(self) -> None:
        diff, rows, current = self.diff, self.table.selected(), self.table.current()
        self.detail.show_html(diff_html(diff_of(_step_to_show(current))) if current else "")
        is_history = diff is not None and diff.first.is_same_memory_as(diff.second)
        self.restore_button.setEnabled(bool(diff and rows and is_history and diff.first.is_now != diff.second.is_now))
        can_copy = diff is not None and not is_history
        self.to_left.setEnabled(bool(diff and can_copy and diff.first.is_now and any(each.after for each in rows)))
        self.to_right.setEnabled(bool(diff and can_copy and diff.second.is_now and any(each.before for each in rows)))

    def _change(self, *, leftwards: bool = False, is_restoring: bool = False) -> None:
        if self.diff is None:
            return
        source, target, rows = self.diff.first, self.diff.second, self.table.selected()
        if leftwards or (is_restoring and source.is_now):
            source, target, rows = target, source, [each.reversed() for each in rows]
        verb = "Restore" if is_restoring else "Copy"
        dialog = PlanDialog(self._client, f"{verb} {counted(len(rows), 'row')}", verb)
        dialog.setParent(self, dialog.windowFlags())
        dialog.lay_out_plainly(f"From {source.title}, to {target.title}.")
        dialog.load_by_rehearsal(lambda api: api.diff.plan(source, target, rows, deletes=is_restoring))
        dialog.accepted.connect(self._compare)
        dialog.open()


def _step_to_show(row: Difference) -> Step:
    """Between formats the fields have nothing in common, so only the texts are set against each other."""
    if row.before and row.after and row.before.format != row.after.format:
        before, after = (replace(each, fields={"text": each.text}) for each in (row.before, row.after))
        return Step(before, after)
    return Step(row.before, row.after)


def _open(selection: Selection) -> None:
    client, scope = selection.client, selection.sidebar_place.scope if selection.sidebar_place else Scope()

    def show(choices: SideChoices) -> None:
        earlier, later = choices.when[1][1], ""  # the latest snapshot, or else a day ago; and now
        if period := scope.period:
            earlier = period.first.isoformat()
            later = (period.last + timedelta(1)).isoformat() if period.last < date.today() else ""
        place = scope.place or ""
        CompareDialog(client, choices, NamedSide(place, earlier), NamedSide(place, later)).open()

    client.reads.ask(lambda api: api.choices.for_comparing(), show)


def _is_on_a_source(selection: Selection) -> bool:
    return bool(selection.sidebar_place and selection.sidebar_place.scope.place)


ACTIONS = (
    Action("compare", Section.CORRECT, "&Compare…", _open, also=(Also(Spot.SIDEBAR_MENU, shown=_is_on_a_source),)),
)
