"""Working out the edits that take entries of the activity back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from memdesk.index.lookup import collections_by_id, records_by_id
from memdesk.model.changes import Edit, Restore, Revision, Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.records import Kind, Part, Record
from memdesk.workspace.workspace import Workspace
from memdesk.writing.apply_edits import inverse, require_folder
from memdesk.writing.transaction import BYTES


def reverting(workspace: Workspace, revision_ids: Sequence[int], *, with_the_rest: bool = False) -> list[Edit]:
    """The edits that take revisions back. What changed later in other fields or lines stays."""
    found = workspace.revisions.by_id(revision_ids)
    if missing := set(revision_ids) - {revision.id for revision in found}:
        raise NotFoundError(f"the history has no entry {min(missing)}")
    for store, format_name in {(r.step.record.store, r.step.record.format) for r in found if r.change}:
        require_folder(store, format_name)
    net = _net_steps(found)
    steps = [step for step in net.values() if step.before or step.after]
    edits: dict[str, Edit] = {step.record.id: edit for step, edit in zip(steps, inverse(steps), strict=True)}

    removals = defaultdict[tuple[datetime, str], list[Revision]](list)
    for revision in found:
        if revision.step.after is None and (with_the_rest or revision.step.record.kind is Kind.MESSAGE):
            removals[revision.time, revision.step.record.store].append(revision)
    for chosen in removals.values():
        gone = workspace.revisions.removed_with(chosen[0])
        gone = gone if with_the_rest else _with_companions(gone, {revision.step.record.id for revision in chosen})
        edits |= {record.id: Restore(record) for record in gone if record.id not in net and record.id not in edits}
        for record in _superseded(workspace, gone):
            if isinstance(edits.get(record.id), Restore):
                del edits[record.id]
        if with_the_rest:
            edits |= {whole.id: Restore(whole) for whole in _missing_texts(workspace, chosen[0])}
    return _without_parts_of_whole_texts(list(edits.values()))


def _net_steps(revisions: Sequence[Revision]) -> dict[str, Step]:
    """Each record from before its first revision to after its last, by the id that it last had."""
    net: dict[str, Step] = {}
    for revision in reversed(revisions):
        before, after = revision.step.before, revision.step.after
        if revision.step.action == "read":
            raise InvalidEditError(f"entry {revision.id} is a reading, which changed nothing")
        if revision.step.record.collection == BYTES:
            raise InvalidEditError(f"entry {revision.id} replaced a whole file; undo change {revision.change} instead")
        earlier = net.pop((before or revision.step.record).id, None)
        net[revision.step.record.id] = Step(earlier.before if earlier else before, after)
    return net


def _with_companions(gone: Sequence[Record], chosen: set[str]) -> list[Record]:
    sessions = defaultdict[str, list[Record]](list)
    for record in gone:
        sessions[record.collection].append(record)
    return [record for session in sessions.values() for record in with_companions(session, chosen)]


def _superseded(workspace: Workspace, gone: Sequence[Record]) -> list[Record]:
    """The removed records that the agent has since stored again with another value. That newer value stays."""
    if not gone or _is_missing(workspace, gone[0].store):
        return []
    back = records_by_id(workspace.index, [record.id for record in gone])
    return [record for record in gone if record.id in back and back[record.id].content != record.content]


def _missing_texts(workspace: Workspace, revision: Revision) -> list[Record]:
    """A text that was deleted as a whole, and has not been started again, comes back byte for byte."""
    texts = workspace.revisions.texts_removed_with(revision)
    if _is_missing(workspace, revision.step.record.store):
        return texts
    present = collections_by_id(workspace.index, [whole.id for whole in texts])
    return [whole for whole in texts if whole.id not in present]


def _without_parts_of_whole_texts(edits: list[Edit]) -> list[Edit]:
    restored = [edit.expected for edit in edits if isinstance(edit, Restore)]
    wholes = {(record.store, record.collection) for record in restored if record.part is Part.WHOLE}
    parts = {r.id for r in restored if r.part is not Part.WHOLE and (r.store, r.collection) in wholes}
    return [edit for edit in edits if not (isinstance(edit, Restore) and edit.expected.id in parts)]


def _is_missing(workspace: Workspace, location: str) -> bool:
    return any(store.missing for store in workspace.catalog.stores(location))
