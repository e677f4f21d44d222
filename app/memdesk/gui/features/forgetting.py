"""Forgetting a text for good."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QWidget
from shiboken6 import isValid

from memdesk.gui.client.edits import Edits
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets.basics import button, label, line_edit, row
from memdesk.gui.widgets.messages import tell
from memdesk.gui.widgets.plan_list import PlanList
from memdesk.model.progress import Progress
from memdesk.views.pages import Offer


class ForgetDialog(JobDialog):
    def __init__(self, parent: QWidget, operations: Edits) -> None:
        super().__init__(parent, "Forget permanently", operations)
        self._window = parent
        self.text, self.places = line_edit("Text to forget", "The exact text"), PlanList("Places", tickable=False)
        self.find_button, self.confirm = button("Find", self._find), button("Forget", self._forget, "primary")
        self.cancel_button = button("Cancel", self.reject)
        self.understood = QCheckBox("I know that this cannot be undone")
        self.understood.toggled.connect(self.confirm.setEnabled)
        self.text.textChanged.connect(self._outdate)
        about = "The text is taken out of the stores, the index, the history and the snapshots. Exports keep it."
        self.lay_out(
            [
                label(about, "muted", wrap=True),
                row(self.text, self.find_button),
                self.progress,
                self.places,
                self.understood,
            ],
            [None, self.cancel_button, self.confirm],
            640,
        )
        self.find_button.setDefault(True)
        self._outdate()

    def _outdate(self) -> None:
        self.cancel()
        self.places.show_offers([], "")
        self.understood.setChecked(False)
        for each in (self.understood, self.confirm):
            each.setEnabled(False)

    def _find(self) -> None:
        def show(offers: list[Offer]) -> None:
            self.places.show_offers(offers, "No record holds it, but the history or a snapshot may")
            self.understood.setEnabled(True)

        self.run(lambda jobs: jobs.holding(self.text.text()), show)

    def _forget(self) -> None:
        """Once begun it runs to its end, so the answer goes to the window."""

        def finish(title: str, messages: list[str]) -> None:
            if isValid(self):
                self.accept()
            tell(self._window, title, messages)

        def forgotten(left: list[str]) -> None:
            finish(
                "Not forgotten everywhere" if left else "Forgotten", left or ["No place that Memdesk knows of holds it"]
            )

        for each in (self.text, self.find_button, self.understood, self.confirm):
            each.setEnabled(False)
        self.cancel_button.setText("Close")
        self.show_progress(Progress("Forgetting, which cannot be stopped"))
        self._client.writes.ask(
            lambda writes: writes.forget(self.text.text()),
            forgotten,
            lambda error: finish("Not forgotten everywhere", [str(error)]),
        )
