"""Completing a plan with all that it would remove, and applying it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from memdesk.features.feature import Feature
from memdesk.features.forgetting.forgetting import forget
from memdesk.model.changes import Change, Create, Delete, Edit, Step
from memdesk.model.stores import short_name
from memdesk.workspace.planning import commit_plan, with_secrets_masked
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.writing.rehearsal import removed_by


class PlansFeature(Feature):
    def side_effects(self, deletions: Sequence[Edit]) -> list[PlanLine]:
        """A line for each further record that a plan's `deletions` would remove or move.

        The store's own format says so, in a rehearsal.
        """
        by_store: dict[tuple[str, str], list[Edit]] = defaultdict(list)
        for edit in deletions:
            if not isinstance(edit, Create):
                by_store[edit.expected.store, edit.expected.format].append(edit)
        return [
            with_secrets_masked(line)
            for (store, format_name), edits in by_store.items()
            for line in self._side_effects_in(store, format_name, edits)
        ]

    def _side_effects_in(self, store: str, format_name: str, edits: Sequence[Edit]) -> Iterator[PlanLine]:
        steps = self._workspace.rehearse(store, format_name, edits)
        asked = {edit.expected.id for edit in edits if isinstance(edit, Delete)}
        added = {step.after.content for step in steps if step.after}
        for record in removed_by(steps):
            if record.id in asked:
                continue
            if record.content in added:
                remark, step = "Moves to the record that stays", Step(record, record)
            else:
                remark, step = "Goes too", Step(record, None)
            yield PlanLine(step, f"{remark} · {short_name(store)}", is_side_effect=True)

    def apply(self, plan: Plan) -> Change | None:
        """Make the ticked lines as one change. Forgetting leaves no change behind, so it returns None."""
        if plan.forgets:
            forget(self._workspace, plan.forgets, self._report)
            return None
        return commit_plan(self._workspace, plan)
