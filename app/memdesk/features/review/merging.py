"""Merging the records of a finding into one, with all their tags, as one change."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.features.correcting import correcting as fixing
from memdesk.features.editing.typed_text import fields_with_text
from memdesk.index.lookup import records_by_id
from memdesk.model.changes import Change
from memdesk.model.errors import ConflictError
from memdesk.model.review import Choice, Finding
from memdesk.workspace.workspace import Workspace


def merge(workspace: Workspace, finding: Finding, keep: str, text: str, previewed: Sequence[Choice]) -> Change | None:
    """`previewed` is the fix of the finding that keeps that record, as the user saw it."""
    kept = records_by_id(workspace.index, [keep]).get(keep)
    if kept is None:
        raise ConflictError("the record to keep has changed since the check; check again")
    choices = list(previewed)
    if text != kept.text:
        choices.append(fixing.choice_for(kept, fields_with_text(kept, text), ""))
    tags = {tag for each in workspace.tags.annotations(finding.records).values() for tag in each.tags}
    # All get them, since the index cannot tell which of two exact twins has stayed.
    steps = workspace.tagging.steps_for(finding.records, tags, (), None)
    return fixing.apply(workspace, choices, f"Merge {len(finding.records):,} records", steps)
