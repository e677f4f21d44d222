"""Dialogs that preview a change to many records, and make what is ticked as one change."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from memdesk.gui.client.edits import Edits
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, column, label, line_edit, row
from memdesk.gui.widgets.plan_list import PlanList
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.changes import Delete
from memdesk.model.errors import MemdeskError
from memdesk.model.records import Record
from memdesk.model.review import Choice, Finding
from memdesk.views.pages import Offer


class ChoiceDialog(JobDialog):
    def __init__(self, parent: QWidget, title: str, operations: Edits, verb: str) -> None:
        super().__init__(parent, title, operations)
        self.places = PlanList("Places")
        self.confirm = button(verb, self._apply, "primary")
        self.confirm.setEnabled(False)
        self.places.changed.connect(lambda: self.confirm.setEnabled(bool(self.places.chosen())))
        self.apply_by_key(self.confirm)
        self.resize(780, 640)

    def summary(self) -> str:
        return ""

    def outdate(self) -> None:
        """What is listed no longer answers what is typed."""
        self.cancel()
        self.places.show_offers([], "Press Enter to list the places")

    def show_with_side_effects(self, found: list[Offer], when_empty: str) -> None:
        def refused(error: MemdeskError) -> None:
            """The other stores' lines can still be applied, and applying removes nothing that is not listed."""
            self.places.show_offers(found)
            self.refuse(error)

        deleted = [offer.choice.edit.expected for offer in found if isinstance(offer.choice.edit, Delete)]
        if not deleted:
            self.places.show_offers(found, when_empty)
            return
        self.rehearse(
            lambda writes: writes.side_effects(deleted), lambda more: self.places.show_offers(found + more), refused
        )

    def _apply(self) -> None:
        chosen, summary = self.places.chosen() + self.places.side_effects(), self.summary()
        self.confirm.setEnabled(False)
        self.write(lambda writes: writes.apply_choices(chosen, summary), self.accept)


class _SearchDialog(ChoiceDialog):
    def arrange(self, inputs: list[QLineEdit], about: str, find: Callable[[], object], *switches: QCheckBox) -> None:
        self.reason = line_edit("Reason", "Why, for the history")
        self.find_button = button("Find", find)
        for each in inputs:
            each.textChanged.connect(self.outdate)
        for switch in switches:
            switch.toggled.connect(self.outdate)
        labelled = [column(label(each.accessibleName(), "small"), each, spacing=3) for each in inputs]
        self.lay_out(
            [
                label(about, "muted", wrap=True),
                row(*labelled),
                row(self.find_button, *switches, self.progress, None),
                self.places,
                self.reason,
            ],
            [None, button("Cancel", self.reject), self.confirm],
            640,
        )
        self.progress.hide()
        self.find_button.setDefault(True)  # Enter in a box must not write

    def with_reason(self, what: str) -> str:
        return ": ".join(filter(None, [what, self.reason.text().strip()]))


class TraceDialog(_SearchDialog):
    def __init__(self, parent: QWidget, operations: Edits, start: tuple[str, str, str]) -> None:
        super().__init__(parent, "Trace a value", operations, "Fix everywhere")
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
        subject, old, new = self.subject.text(), self.old.text(), self.new.text()
        self.run(lambda jobs: jobs.trace(subject, old, new), self.places.show_offers)

    def summary(self) -> str:
        return self.with_reason(f"Fix {self.subject.text()} from {self.old.text()} to {self.new.text()}")


class ReplaceDialog(_SearchDialog):
    def __init__(self, parent: QWidget, operations: Edits) -> None:
        super().__init__(parent, "Find and replace", operations, "Replace")
        self.old, self.new = line_edit("Find"), line_edit("Replace with")
        self.regex, self.match_case = QCheckBox("Regular expression"), QCheckBox("Match case")
        about = "In all stores, as one change that Undo takes back. Transcripts start unticked."
        self.arrange([self.old, self.new], about, self._find, self.regex, self.match_case)

    def _find(self) -> None:
        old, new, regex, case = self.old.text(), self.new.text(), self.regex.isChecked(), self.match_case.isChecked()
        self.run(lambda jobs: jobs.find_and_replace(old, new, regex, case), self.places.show_offers)

    def summary(self) -> str:
        return self.with_reason(f"Replace “{self.old.text()}” with “{self.new.text()}”")


class FixDialog(ChoiceDialog):
    def __init__(self, parent: QWidget, operations: Edits, title: str, finding: Finding, keep: str | None) -> None:
        super().__init__(parent, title, operations, "Apply")
        body = [label(finding.reason, "muted", wrap=True), self.progress, self.places]
        self.lay_out(body, [None, button("Cancel", self.reject), self.confirm], 640)
        self.rehearse(
            lambda writes: writes.fix_of(finding, keep),
            lambda found: self.places.show_offers(found, "Nothing is left to do"),
        )


class MergeDialog(JobDialog):
    def __init__(
        self, parent: QWidget, operations: Edits, finding: Finding, keep: Record, texts: Sequence[str]
    ) -> None:
        super().__init__(parent, f"Merge {wording.counted(len(finding.records), 'record')} into one", operations)
        self.text = TextArea("Text of the merged record")
        self.text.load(keep.text)
        others = TextArea("The other records", lines=(2, 8))
        others.setReadOnly(True)
        others.load("\n\n".join(text for text in dict.fromkeys(texts) if text != keep.text))
        self._finding, self._keep = finding, keep
        self._choices: list[Choice] = []
        self.places = PlanList("All that goes or moves", tickable=False)
        self.places.hide()
        self.confirm = button("Merge", self._merge, "primary")
        self.confirm.setEnabled(False)
        about = "The selected record gets this text and the others' tags. The others are deleted, in one change."
        self.lay_out(
            [
                label(about, "muted", wrap=True),
                self.text,
                *([label("The others say", "small"), others] if others.text() else []),
                self.progress,
                self.places,
            ],
            [None, button("Cancel", self.reject), self.confirm],
            600,
        )
        self.apply_by_key(self.confirm)
        self.rehearse(lambda writes: writes.fix_of(finding, keep.id), self._show)

    def _show(self, found: list[Offer]) -> None:
        self._choices = [offer.choice for offer in found]
        self.places.show_offers(found)
        if self.places.side_effects():
            self.places.show()
            self.resize(self.width(), 640)
        self.confirm.setEnabled(True)

    def _merge(self) -> None:
        text = self.text.text()
        self.write(lambda writes: writes.merge(self._finding, self._keep.id, text, self._choices), self.accept)
