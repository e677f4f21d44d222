"""What a deletion takes with it, for a preview. The store's own format says so, in a rehearsal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from memdesk.model.changes import Delete, Edit, Step
from memdesk.model.review import Choice
from memdesk.model.stores import short_name
from memdesk.workspace.workspace import Workspace
from memdesk.writing.rehearsal import rehearse, removed_by


def side_effects(workspace: Workspace, deletions: Sequence[Choice]) -> list[Choice]:
    """A line for each further record that would go or move if all these choices were applied."""
    by_store: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    for choice in deletions:
        if isinstance(choice.edit, Delete):
            by_store[choice.edit.expected.store, choice.edit.expected.format] += [choice.edit, *choice.also]
    return [line for place, edits in by_store.items() for line in _in_store(workspace, *place, edits)]


def _in_store(workspace: Workspace, store: str, format_name: str, edits: Sequence[Edit]) -> list[Choice]:
    with rehearse(store, format_name, edits, workspace.revisions.successor) as (steps, _):
        removed = removed_by(steps)
    asked = {edit.expected.id for edit in edits if isinstance(edit, Delete)}
    added = {step.after.content for step in steps if step.after}
    lines = []
    for record in removed:
        if record.id in asked:
            continue
        if record.content in added:
            remark, step = "Moves to the record that stays", Step(record, record)
        else:
            remark, step = "Goes too", Step(record, None)
        lines.append(Choice(record.label, f"{remark} · {short_name(store)}", step, None, False, is_side_effect=True))
    return lines
