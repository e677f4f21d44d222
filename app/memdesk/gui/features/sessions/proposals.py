"""Proposed facts, to accept or skip one by one: those of the open session, or those that a schedule has queued."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.features.editing.new_record import places_for_facts
from memdesk.gui.features.editing.target_fields import TargetFields
from memdesk.gui.features.sessions.model_dialog import ModelChoice
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, column, label, row
from memdesk.model.summaries import Endpoint, Proposal, Proposals, QueuedProposal
from memdesk.views.pages import Heading, Target


class _Deciding(JobDialog):
    def __init__(self, client: Client, title: str, fields: TargetFields, extra: QWidget) -> None:
        super().__init__(client, title)
        self._waiting: Sequence[Proposal | QueuedProposal] = []
        self.fields = fields
        self.position, self.source = label(tone="strong"), label(tone="small", wrap=True)
        self.quote, self.notes = label(wrap=True), label(tone="small", wrap=True)
        self.skip, self.confirm = button("Skip", self._skip), button("Remember", self._accept, "primary")
        self._form = column(self.fields)
        origin = column(self.source, self.quote, spacing=3)
        self.lay_out(
            [row(self.position, self.progress, None, extra), self.notes, self._form, origin],
            [button("Close", self.reject), None, self.skip, self.confirm],
            640,
        )

    def _show(self, proposals: Sequence[Proposal | QueuedProposal]) -> None:
        self._waiting = proposals
        self.position.setText(f"{len(proposals):,} to decide" if proposals else "Nothing more to propose")
        self.source.setText(wording.sentence(proposals[0].source) if proposals else "")
        self.quote.setText(f"“{proposals[0].quote}”" if proposals and proposals[0].quote else "")
        self.fields.text.load(proposals[0].text if proposals else "")
        had_focus = self.skip.hasFocus()
        for each in (self.skip, self.confirm, self.fields):
            each.setEnabled(bool(proposals))
        if proposals and not had_focus:
            self.confirm.setFocus()
        if layout := self.layout():
            layout.activate()  # or it would give the height of the earlier texts
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def _next(self) -> None:
        self._show(self._waiting[1:])

    def _skip(self) -> None:
        self._next()

    def _accept(self) -> None:
        request, proposal = self.fields.request(), self._waiting[0]
        for each in (self.skip, self.confirm):
            each.setEnabled(False)
        self.write(lambda api: api.sessions.remember(request, proposal), self._next)

    def refuse(self, error: Exception) -> None:
        for each in (self.skip, self.confirm):
            each.setEnabled(bool(self._waiting))
        super().refuse(error)


class ProposalsDialog(_Deciding):
    def __init__(self, client: Client, heading: Heading, endpoint: Endpoint, targets: list[Target]) -> None:
        use_model = ModelChoice(client, endpoint)
        fields = TargetFields(targets, heading.collection, client.store_names)
        super().__init__(client, f"Facts from “{heading.group}”", fields, use_model)
        self._heading, self.use_model = heading, use_model
        self.fields.user.setText(heading.user or "")
        self.use_model.changed.connect(self._compute)
        self._compute()

    def _compute(self) -> None:
        store, collection, offline = self._heading.store.location, self._heading.collection, not self.use_model.is_on
        self._show([])
        self.position.clear()
        self.notes.clear()
        self.run(lambda api: api.sessions.proposals(store, collection, offline=offline), self._on_proposed)

    def _on_proposed(self, proposals: Proposals) -> None:
        self.notes.setText(" ".join(proposals.notes))
        self._show(proposals.found)
        if not proposals.found:
            self.position.setText("Nothing to propose")


class QueueDialog(_Deciding):
    def __init__(self, client: Client, queued: list[QueuedProposal], targets: list[Target]) -> None:
        skip_all = button("Skip all", lambda: self._skip_first(len(self._waiting)), "link")
        super().__init__(client, "Proposed facts", TargetFields(targets, None, client.store_names), skip_all)
        self._queued, self._targets, self.skip_all = queued, targets, skip_all
        self._session: tuple[str, str] | None = None
        self.progress.hide()
        self._show(queued)

    def _left(self, count: int) -> list[QueuedProposal]:
        return self._queued[len(self._queued) - count :]

    def _show(self, proposals: Sequence[Proposal | QueuedProposal]) -> None:
        self.skip_all.setEnabled(bool(proposals))
        self.notes.clear()
        for first in self._left(len(proposals))[:1]:
            self.notes.setText(f"From “{first.collection}” in {self._client.store_names.of(first.store)}")
            if self._session != (first.store, first.collection):
                self._aim_at_session_of(first)
        super()._show(proposals)

    def _aim_at_session_of(self, proposal: QueuedProposal) -> None:
        """The store, collection and user that were right for the last session are not so for this one."""
        self._session, old = (proposal.store, proposal.collection), self.fields
        targets = places_for_facts(self._targets, proposal.store, proposal.user)
        self.fields = TargetFields(targets, proposal.collection, self._client.store_names)
        self.fields.user.setText(proposal.user or "")
        self._form.replaceWidget(old, self.fields)
        old.hide()
        old.deleteLater()

    def _skip(self) -> None:
        self._skip_first(1)

    def _skip_first(self, count: int) -> None:
        """It goes on at once, so that a second click is for the next fact."""
        keys = [each.key for each in self._left(len(self._waiting))[:count]]
        self._show(self._waiting[count:])
        self.write(lambda api: api.session_schedules.skip(keys))

    def _accept(self) -> None:
        self.skip_all.setEnabled(False)
        super()._accept()

    def refuse(self, error: Exception) -> None:
        self.skip_all.setEnabled(bool(self._waiting))
        super().refuse(error)
