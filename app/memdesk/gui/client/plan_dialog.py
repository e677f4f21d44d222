"""The dialog for every bulk change: it shows a plan, and applies the ticked lines as one change."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.client.recall_note import RecallNote
from memdesk.gui.widgets.basics import button, label
from memdesk.gui.widgets.plan_list import PlanList
from memdesk.model.errors import MemdeskError
from memdesk.workspace.plans import Plan, PlanLine

if TYPE_CHECKING:
    from memdesk.worker.api import Api


class PlanDialog(JobDialog):
    """A feature adds its own inputs around `lines`, and calls `load` with the operation that makes its plan."""

    def __init__(self, client: Client, title: str, verb: str, *, tickable: bool = True) -> None:
        super().__init__(client, title)
        self.lines = PlanList("Records", client.store_names, tickable=tickable)
        self.recall_note = RecallNote(client, lambda: plan.edits if (plan := self.lines.ticked_plan()) else ())
        self.lines.add_below(self.recall_note)
        self.lines.changed.connect(self.recall_note.renew)
        self.confirm = button(verb, self._on_confirm, "primary")
        self.confirm.setEnabled(False)
        self.lines.changed.connect(lambda: self.confirm.setEnabled(self.can_apply()))
        self.apply_by_key(self.confirm)
        self.resize(780, 640)

    def lay_out_plainly(self, about: str) -> None:
        body = [label(about, "muted", wrap=True), self.progress, self.lines]
        self.lay_out(body, [None, button("Cancel", self.reject), self.confirm], 640)

    def load(self, make_plan: Callable[[Api], Plan], when_empty: str = "Nothing found") -> None:
        self.lines.show_plan(None)
        self.run(make_plan, lambda plan: self.show_plan(plan, when_empty))

    def load_by_rehearsal(self, make_plan: Callable[[Api], Plan], when_empty: str = "Nothing found") -> None:
        """For a plan that is tried out on its store, which only the worker for writes may do."""
        self.drop_plan()
        self.problem.hide()
        self.ask(self._client.writes, make_plan, lambda plan: self.show_plan(plan, when_empty))

    def show_plan(self, plan: Plan, when_empty: str = "Nothing found") -> None:
        """Show it once the stores have said what else its deletions would remove."""

        def completed(side_effects: list[PlanLine]) -> None:
            self.lines.show_plan(plan.with_lines(side_effects), when_empty)

        def refused(error: MemdeskError) -> None:
            """The other stores' lines can still be applied, and applying removes nothing that is not listed."""
            completed([])
            self.refuse(error)

        if deletions := plan.deletions:
            # A rehearsal locks a database, so it cannot run in the process that is killed to cancel a job.
            self.ask(self._client.writes, lambda api: api.plans.side_effects(deletions), completed, refused)
        else:
            completed([])

    def drop_plan(self, when_empty: str = "") -> None:
        """For when the plan no longer answers what is typed."""
        self.cancel()
        self.lines.show_plan(None, when_empty)

    def can_apply(self) -> bool:
        return self.lines.has_ticked

    def apply(self, plan: Plan) -> None:
        self.write(lambda api: api.plans.apply(plan), self.accept)

    def _on_confirm(self) -> None:
        if plan := self.lines.ticked_plan():
            self.confirm.setEnabled(False)
            self.apply(plan)

    def refuse(self, error: Exception) -> None:
        self.confirm.setEnabled(self.can_apply())
        super().refuse(error)
