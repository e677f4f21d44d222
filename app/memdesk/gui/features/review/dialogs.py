"""The dialogs that settle a finding."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, label
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.records import Record
from memdesk.model.review import Finding
from memdesk.workspace.plans import Plan


class FixDialog(PlanDialog):
    def __init__(self, client: Client, title: str, finding: Finding, keep: str | None) -> None:
        super().__init__(client, title, "Apply")
        self.lay_out_plainly(finding.reason)
        # The worker for jobs may not be running, and a decision by keyboard must not wait for it to start.
        self.ask(
            client.writes,
            lambda api: api.review.fix(finding, keep),
            lambda plan: self.show_plan(plan, "Nothing is left to do"),
        )


class MergeDialog(PlanDialog):
    def __init__(self, client: Client, finding: Finding, keep: Record, texts: Sequence[str]) -> None:
        title = f"Merge {wording.counted(len(finding.records), 'record')} into one"
        super().__init__(client, title, "Merge", tickable=False)
        self._finding, self._keep = finding, keep
        self.text = TextArea("Text of the merged record")
        self.text.load(keep.text)
        others = TextArea("The other records", lines=(2, 8))
        others.setReadOnly(True)
        others.load("\n\n".join(text for text in dict.fromkeys(texts) if text != keep.text))
        about = "The selected record gets this text and the others' tags. The others are deleted, in one change."
        self.lay_out(
            [
                label(about, "muted", wrap=True),
                self.text,
                *([label("The others say", "small"), others] if others.text() else []),
                self.progress,
                self.lines,
            ],
            [None, button("Cancel", self.reject), self.confirm],
            600,
        )
        self.ask(client.writes, lambda api: api.review.fix(finding, keep.id), self.show_plan)

    def can_apply(self) -> bool:
        return self.lines.plan is not None

    def apply(self, plan: Plan) -> None:
        finding, keep, text = self._finding, self._keep.id, self.text.text()
        self.ask(self._client.writes, lambda api: api.review.merge(plan, finding, keep, text), super().apply)
