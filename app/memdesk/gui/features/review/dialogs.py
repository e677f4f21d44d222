"""The dialogs that settle a finding."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Signal
from shiboken6 import isValid

from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets.basics import button, label
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.changes import Change
from memdesk.model.counts import counted
from memdesk.views.review_pages import Card, Listed
from memdesk.workspace.plans import Plan


class SettlingDialog(PlanDialog):
    applied = Signal(object)  # the Change, if there is one

    def __init__(
        self, client: Client, listed: Listed, keep: str | None, title: str, verb: str, *, tickable: bool = True
    ) -> None:
        super().__init__(client, title, verb, tickable=tickable)
        self._listed = listed
        # The worker for jobs may not be running, and a decision by keyboard must not wait for it to start.
        self.ask(
            client.writes,
            lambda api: api.review_view.plan(listed, keep),
            lambda plan: self.show_plan(plan, "Nothing is left to do"),
        )

    def apply(self, plan: Plan) -> None:
        """The plan does not name the record that stays, which may have changed while the dialog was open."""
        client, listed = self._client, self._listed

        def written(change: Change | None) -> None:
            if isValid(self):
                self.applied.emit(change)
                self.accept()
            client.edits.announce(change)

        def write(_: None) -> None:
            client.writes.ask(lambda api: api.plans.apply(plan), written, self._refuse_even_if_closed)

        self.ask(client.writes, lambda api: api.review_view.require_unchanged(listed), write)


class FixDialog(SettlingDialog):
    def __init__(self, client: Client, listed: Listed, keep: str | None) -> None:
        title = "Keep one in place of these" if keep else listed.finding.fix or listed.finding.offer
        super().__init__(client, listed, keep, title, "Apply")
        self.lay_out_plainly(listed.headline)


class MergeDialog(SettlingDialog):
    def __init__(self, client: Client, listed: Listed, keep: Card, cards: Sequence[Card]) -> None:
        title = f"Merge {counted(len(listed.finding.records), 'record')} into one"
        super().__init__(client, listed, keep.id, title, "Merge", tickable=False)
        self._keep = keep.id
        self.text = TextArea("Text of the merged record")
        self.text.load(keep.mergeable_text or "")
        others = TextArea("The other records", lines=(2, 8))
        others.setReadOnly(True)
        others.load("\n\n".join(dict.fromkeys(c.text.text for c in cards if c.text.text != keep.text.text)))
        about = "One record gets this text and the others' tags. The others leave their store, in the same change."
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

    def can_apply(self) -> bool:
        return self.lines.plan is not None

    def apply(self, plan: Plan) -> None:
        finding, keep, text = self._listed.finding, self._keep, self.text.text()
        self.ask(self._client.writes, lambda api: api.review.merge(plan, finding, keep, text), super().apply)
