"""Forgetting a text for good."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox
from shiboken6 import isValid

from memdesk.gui.client.actions import Action, Section
from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets.basics import button, label, line_edit, row
from memdesk.gui.widgets.messages import tell
from memdesk.model.errors import MemdeskError, NotForgottenError
from memdesk.model.progress import Progress
from memdesk.workspace.plans import Plan


class ForgetDialog(PlanDialog):
    def __init__(self, client: Client) -> None:
        super().__init__(client, "Forget permanently", "Forget", tickable=False)
        self.text, self.find_button = line_edit("Text to forget", "The exact text"), button("Find", self._find)
        self.cancel_button = button("Cancel", self.reject)
        self.understood = QCheckBox("I know that this cannot be undone")
        self.understood.toggled.connect(self.confirm.setEnabled)
        self.text.textChanged.connect(lambda: self.drop_plan())
        self.lines.changed.connect(self._ask_again)
        about = "The text is taken out of the stores, the index, the history and the snapshots. Exports keep it."
        self.lay_out(
            [
                label(about, "muted", wrap=True),
                row(self.text, self.find_button),
                self.progress,
                self.lines,
                self.understood,
            ],
            [None, self.cancel_button, self.confirm],
            640,
        )
        self.find_button.setDefault(True)
        self.drop_plan()

    def _ask_again(self) -> None:
        self.understood.setChecked(False)
        self.understood.setEnabled(self.lines.plan is not None)

    def can_apply(self) -> bool:
        return self.understood.isChecked()

    def _find(self) -> None:
        self.load(lambda api: api.forgetting.plan(self.text.text()), "No place that Memdesk knows of holds it")

    def apply(self, plan: Plan) -> None:
        """Once begun it runs to its end, so the answer goes to the window."""
        parent = self._client.dialog_parent

        def finish(title: str, messages: list[str]) -> None:
            if isValid(self):
                self.accept()
            tell(parent, title, messages)

        def fell_short(error: MemdeskError) -> None:
            finish("Not forgotten everywhere", error.places if isinstance(error, NotForgottenError) else [str(error)])

        for each in (self.text, self.find_button, self.understood):
            each.setEnabled(False)
        self.cancel_button.setText("Close")
        self.show_progress(Progress("Forgetting, which cannot be stopped"))
        self._client.writes.ask(
            lambda api: api.plans.apply(plan),
            lambda _: finish("Forgotten", ["No place that Memdesk knows of holds it"]),
            fell_short,
        )


ACTIONS = (
    Action("forget", Section.FORGET, "&Forget permanently…", lambda selection: ForgetDialog(selection.client).open()),
)
