"""Merging the records of a finding into one, with all their tags, as one change."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.index.lookup import records_by_id
from memdesk.library import fixing
from memdesk.library.typed_text import fields_with_text
from memdesk.library.workspace import Workspace
from memdesk.model.changes import Change, Create
from memdesk.model.errors import ConflictError
from memdesk.model.records import Record
from memdesk.model.review import Choice, Finding, Repair
from memdesk.writing.rehearsal import rehearse


def merge(workspace: Workspace, finding: Finding, keep: str, text: str, previewed: Sequence[Choice]) -> Change | None:
    """`previewed` is the fix of the finding that keeps that record, as the user saw it."""
    kept = records_by_id(workspace.index, [keep]).get(keep)
    if kept is None:
        raise ConflictError("the record to keep has changed since the check; check again")
    choices = list(previewed)
    if text != kept.text:
        choices.append(fixing.choice_for(kept, fields_with_text(kept, text), ""))
    tags = {tag for each in workspace.tags.annotations(finding.records).values() for tag in each.tags}
    steps = workspace.tagging.steps_for([_id_to_tag(workspace, kept, choices)], tags, (), None) if tags else []
    return fixing.apply(workspace, choices, f"Merge {len(finding.records):,} records", steps)


def _id_to_tag(workspace: Workspace, kept: Record, choices: Sequence[Choice]) -> str:
    """Tags follow an edit of a record, but not the new id that it gets when its twin goes."""
    edits = [
        edit
        for choice in choices
        for edit in choice.edits
        if not isinstance(edit, Create | Repair) and edit.expected.store == kept.store
    ]
    with rehearse(kept.store, kept.format, edits, workspace.revisions.successor) as (steps, staged):
        edited = next((step.after for step in steps if step.after and step.before and step.before.id == kept.id), kept)
        document = staged.format.parse(staged.backing)
        (found,) = document.find([edited])
        if found and found.content == edited.content:
            return kept.id
        return next((record.id for record in document.records() if record.content == edited.content), kept.id)
