"""The user's answers to an overwritten edit, and bringing back what the activity shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from memdesk.index.lookup import records_by_id
from memdesk.library.workspace import Workspace
from memdesk.model.changes import Change, Edit, Restore, Step
from memdesk.model.errors import InvalidEditError, NotFoundError, StoreMissingError
from memdesk.model.records import Kind, Record
from memdesk.model.watches import Watch
from memdesk.writing.attempt import BYTES
from memdesk.writing.planning import inverse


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
    net: dict[str, Step] = {}  # by the id that the record last had
    for revision in reversed(found):
        before, after = revision.step.before, revision.step.after
        if revision.step.action == "read":
            raise InvalidEditError(f"entry {revision.id} is a reading, which changed nothing")
        if revision.step.record.collection == BYTES:
            raise InvalidEditError(f"entry {revision.id} replaced a whole file; undo change {revision.change} instead")
        earlier = net.pop((before or revision.step.record).id, None)
        net[revision.step.record.id] = Step(earlier.before if earlier else before, after)
    steps = [step for step in net.values() if step.before or step.after]
    edits: dict[str, Edit] = {step.record.id: edit for step, edit in zip(steps, inverse(steps), strict=True)}
    for revision in found:
        if revision.step.after is None and (with_the_rest or revision.step.record.kind is Kind.MESSAGE):
            rest = revisions.removed_with(revision, everything=with_the_rest) or [revision.step.record]
            # What the agent has stored again since is newer, and stays.
            back = {} if _is_missing(workspace, rest[0]) else records_by_id(workspace.index, [r.id for r in rest])
            edits = {r.id: Restore(r) for r in rest if r.id not in net} | edits
            edits = {key: edit for key, edit in edits.items() if not (key in back and isinstance(edit, Restore))}
    return list(edits.values())


def _is_missing(workspace: Workspace, record: Record) -> bool:
    store = workspace.catalog.state(record.store)
    return store is not None and store.problem == StoreMissingError(record.store).cause
