"""Facts proposed from a conversation, to accept or skip one by one."""

from __future__ import annotations

from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.features.editing.target_fields import TargetFields
from memdesk.gui.features.sessions.model_dialog import model_switch
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, label, row
from memdesk.model.summaries import Endpoint, Proposal
from memdesk.views.pages import Heading, Target


class ProposalsDialog(JobDialog):
    def __init__(self, client: Client, heading: Heading, endpoint: Endpoint, targets: list[Target]) -> None:
        super().__init__(client, f"Facts from “{heading.group}”")
        self._heading = heading
        self._waiting: list[Proposal] = []
        self.fields = TargetFields(targets, heading.collection)
        self.fields.user.setText(heading.user or "")
        self.position, self.source = label(tone="strong"), label(tone="small", wrap=True)
        self.use_model = model_switch(endpoint)
        self.use_model.toggled.connect(self._compute)
        self.skip, self.confirm = button("Skip", self._next), button("Remember", self._accept, "primary")
        self.lay_out(
            [row(self.position, self.progress, None, self.use_model), self.fields, self.source],
            [button("Close", self.reject), None, self.skip, self.confirm],
            640,
        )
        self._compute()

    def _compute(self) -> None:
        store, collection = self._heading.store.location, self._heading.collection
        self._show([])
        self.position.clear()
        self.run(
            lambda api: api.sessions.proposals(store, collection, offline=not self.use_model.isChecked()), self._show
        )

    def _show(self, proposals: list[Proposal]) -> None:
        self._waiting = proposals
        self.position.setText(f"{len(proposals)} to decide" if proposals else "Nothing more to propose")
        self.source.setText(wording.sentence(proposals[0].source) if proposals else "")
        self.fields.text.load(proposals[0].text if proposals else "")
        for each in (self.skip, self.confirm, self.fields):
            each.setEnabled(bool(proposals))
        if proposals and not self.skip.hasFocus():
            self.confirm.setFocus()

    def _next(self) -> None:
        self._show(self._waiting[1:])

    def _accept(self) -> None:
        self.confirm.setEnabled(False)
        self.write(lambda api: api.editing.create(self.fields.request()), self._next)

    def refuse(self, error: Exception) -> None:
        self.confirm.setEnabled(bool(self._waiting))
        super().refuse(error)
