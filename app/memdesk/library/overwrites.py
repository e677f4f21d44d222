"""The user's answers to an overwritten edit, and bringing back what the activity shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from memdesk.library.workspace import Workspace
from memdesk.model.changes import Change, Delete, Edit, Restore, Update
from memdesk.model.errors import NotFoundError
from memdesk.model.records import Kind
from memdesk.model.watches import Watch


def _named(workspace: Workspace, ids: Sequence[str]) -> list[Watch]:
    watches = {watch.id: watch for watch in workspace.watches.noteworthy()}
    if unknown := [identifier for identifier in ids if identifier not in watches]:
        raise NotFoundError(f"no overwritten edit has the id {unknown[0]}")
    return [watches[identifier] for identifier in ids]


def apply_again(workspace: Workspace, ids: Sequence[str]) -> list[Change]:
    by_store: dict[tuple[str, str], list[Watch]] = defaultdict(list)
    for watch in _named(workspace, ids):
        by_store[watch.record.store, watch.record.format].append(watch)
    changes = []
    for (store, format_name), watches in by_store.items():
        if change := workspace.writer.reapply(store, format_name, watches, asked=True):
            workspace.catch_up(change)
            changes.append(change)
    workspace.guard.review(reapply=False)
    return changes


def dismiss(workspace: Workspace, ids: Sequence[str]) -> None:
    workspace.watches.dismiss(_named(workspace, ids))
    workspace.index.touch()


def reverting(workspace: Workspace, revision_ids: Sequence[int], *, with_the_rest: bool = False) -> list[Edit]:
    """The edits that take revisions back. What changed later in other fields or lines stays."""
    revisions = workspace.revisions
    found = revisions.by_id(revision_ids)
    if missing := set(revision_ids) - {revision.id for revision in found}:
        raise NotFoundError(f"the history has no entry {min(missing)}")
    edits: dict[str, Edit] = {}
    for revision in found:  # newest first, so that of two about one record the older version wins
        before, after = revision.step.before, revision.step.after
        if before and after:
            later = edits.get(after.id)
            edits[after.id] = Update(later.expected if isinstance(later, Update) else after, before.fields)
        elif after:
            edits[after.id] = Delete(after)
        elif before and (with_the_rest or (before.kind is Kind.MESSAGE and before.id not in edits)):
            edits |= {r.id: Restore(r) for r in revisions.removed_with(revision, everything=with_the_rest)}
        elif before:
            edits[before.id] = Restore(before)
    return list(edits.values())
