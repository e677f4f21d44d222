"""Applying edits to what a store holds now: carry on, merge, or stop with a conflict."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from memdesk.formats.document import Document
from memdesk.frameworks.all import registry
from memdesk.model.changes import Conflict, Create, Delete, Edit, Restore, Step, Update
from memdesk.model.errors import ConflictError, InvalidEditError, StoreMissingError
from memdesk.model.limits import DEEPEST_NESTING, is_too_deep
from memdesk.model.merging import merge_values
from memdesk.model.records import Kind, Part, Record, clip
from memdesk.model.twins import follows_the_same, rank_among_twins
from memdesk.model.values import ABSENT, Fields, path_name, same, shown

# The record that the history knows to have taken another's place.
Successor = Callable[[Record], Record | None]


def apply_edits(document: Document[Any], edits: Sequence[Edit], successor: Successor, *, undoing: bool) -> list[Step]:
    """Stage the edits in the document. An undo takes a record that is already gone as done."""
    if not document.backing.exists and not all(_may_make_its_store(document, edit, undoing) for edit in edits):
        raise StoreMissingError(document.location)
    steps: list[Step] = []
    for edit in edits:
        if isinstance(edit, Update | Delete) and edit.undoes:
            document.taken_back[edit.expected.id] = edit.undoes

    updates = [edit for edit in edits if isinstance(edit, Update)]
    found = zip(updates, _locate(document, updates, successor), strict=True)
    merged = [_merge(document, edit, current) for edit, current in found]
    changed = [
        (current, fields)
        for edit, (current, fields) in zip(updates, merged, strict=True)
        if json.dumps(fields) != json.dumps(current.fields) or (edit.undoes and document.is_move(edit.undoes))
    ]
    if changed:
        steps += document.replace_all(sorted(changed, key=lambda pair: -pair[0].position))

    deletes = [edit for edit in edits if isinstance(edit, Delete)]
    records_to_delete = {}
    targets = _with_renumbered_twins(document, deletes, _locate(document, deletes, successor), changed)
    for delete, target in zip(deletes, targets, strict=True):
        if target is None and undoing:
            continue
        if target is None or not same(target.fields, delete.expected.fields):
            raise _stale(delete, target)
        records_to_delete[target.id] = target
    if records_to_delete:
        steps += (removed := document.remove(list(records_to_delete.values())))
        later = [step.record for step in removed if not step.derived and step.record.id not in records_to_delete]
        if undoing and later:
            raise ConflictError(f"“{later[0].label}” has been added since and would go too; nothing was written")

    restores = sorted((edit for edit in edits if isinstance(edit, Restore)), key=lambda edit: edit.expected.position)
    gone = []
    for restore, present in zip(restores, _find(document, [edit.expected for edit in restores]), strict=True):
        if present is None or not document.is_back(restore.expected, present):
            gone.append(restore.expected)
        elif present.part is Part.WHOLE and not undoing:
            raise InvalidEditError(f"“{present.label}” already exists")
        elif not same(present.fields, restore.expected.fields):
            raise ConflictError(
                f"{_why_taken(restore.expected, present)}; nothing was written",
                Conflict(Update(restore.expected, restore.expected.fields), present),
            )
    if gone:
        steps += document.restore_all(gone)

    for outcome in create_each(document, [edit for edit in edits if isinstance(edit, Create)]):
        if isinstance(outcome, InvalidEditError):
            raise outcome
        steps += outcome
    if any(step.after and is_too_deep(step.after.fields) for step in steps):
        raise InvalidEditError(
            f"the record is nested more than {DEEPEST_NESTING} levels deep, the most that Memdesk reads"
        )
    document.flush()
    return steps


def inverse(steps: Sequence[Step]) -> list[Edit]:
    """The edits that take these steps back."""
    return [_inverse_of(step) for step in steps if not step.derived]


def _inverse_of(step: Step) -> Edit:
    if step.after is None:
        return Restore(step.record)
    return Update(step.after, step.before.fields, step) if step.before else Delete(step.after, step)


def not_yet_undone(document: Document[Any], edits: Sequence[Edit], steps: Sequence[Step]) -> list[Edit]:
    """The edits of an undo, without those whose record an agent has already put back under the id of its old text."""
    rewritten = [
        (step.before, step.after) for step in steps if step.before and step.after and step.before.id != step.after.id
    ]
    olds, news = (_find(document, [pair[side] for pair in rewritten]) for side in (0, 1))
    back = {
        after.id
        for (before, after), old, new in zip(rewritten, olds, news, strict=True)
        if old and old.id == before.id and (new is None or new.id != after.id)
    }
    return [edit for edit in edits if not (isinstance(edit, Update) and edit.expected.id in back)]


def create_each(document: Document[Any], requests: Sequence[Create]) -> Iterator[list[Step] | InvalidEditError]:
    for request, outcome in zip(requests, document.create_each(requests), strict=True):
        is_empty = isinstance(outcome, list) and _needs_text(outcome[0].record) and not request.text.strip()
        yield InvalidEditError("the text is empty") if is_empty else outcome


def _needs_text(record: Record) -> bool:
    return record.part is not Part.WHOLE and record.kind not in (Kind.DISCOVERY, Kind.PROFILE, Kind.ENTRY)


def _may_make_its_store(document: Document[Any], edit: Edit, undoing: bool) -> bool:
    """Whether the edit may make its store. A file that has vanished is made again only on purpose."""
    if isinstance(edit, Create):
        return edit.is_file
    is_brought_back = isinstance(edit, Restore) and document.format.comes_and_goes and not undoing
    return edit.expected.part is Part.WHOLE or is_brought_back


def require_folder(store: str, format_name: str) -> None:
    """Refuse if the store's folder has gone. An undo never makes a folder again, since it may only have been moved."""
    folder = registry.named(format_name).medium.folder(store)
    if folder and not folder.is_dir():
        raise StoreMissingError(store, f"no longer exists, and nor does its folder; put {folder} back first")


def _find(document: Document[Any], records: Sequence[Record]) -> list[Record | None]:
    return document.find(records) if records else []


def _locate(document: Document[Any], edits: Sequence[Update | Delete], successor: Successor) -> list[Record | None]:
    found = _find(document, [edit.expected for edit in edits])
    heirs = {i: heir for i, edit in enumerate(edits) if found[i] is None and (heir := successor(edit.expected))}
    heirs = {i: heir for i, heir in heirs.items() if not document.is_move(Step(edits[i].expected, heir))}
    for index, record in zip(heirs, _find(document, list(heirs.values())), strict=True):
        found[index] = record
    lost = {index: edit for index, edit in enumerate(edits) if found[index] is None and edit.undoes}
    for (index, edit), twins in zip(lost.items(), document.twins_of([e.expected for e in lost.values()]), strict=True):
        found[index] = _among_twins(edit, twins)
    return found


def _among_twins(edit: Update | Delete, twins: Sequence[Record]) -> Record | None:
    """The record that an undo is about, after twins of it came or went. None if it has gone."""
    rank, total = rank_among_twins(edit.expected.identity)
    in_place = [twin for twin in twins if follows_the_same(edit.expected, twin)]
    if len(twins) < total and not in_place:
        return None
    if len(twins) >= total and follows_the_same(edit.expected, twins[rank - 1]):
        return twins[rank - 1]
    if len(twins) >= total and len(in_place) == 1:
        return in_place[0]
    raise ConflictError(
        f"“{edit.expected.label}” cannot be told from others that read the same in {edit.expected.store}; "
        "nothing was written"
    )


def _with_renumbered_twins(
    document: Document[Any],
    deletes: Sequence[Delete],
    found: list[Record | None],
    changed: Sequence[tuple[Record, Fields]],
) -> list[Record | None]:
    """Editing a record gives its twins new ids. Where all of those are to go, as in a merge, find them again."""
    edited = {current.content for current, _ in changed}
    lost: dict[str, list[int]] = {}
    for index, delete in enumerate(deletes):
        if found[index] is None and delete.expected.content in edited:
            lost.setdefault(delete.expected.content, []).append(index)
    if not lost:
        return found
    twins: dict[str, list[Record]] = {content: [] for content in lost}
    for record in document.records():
        if record.content in twins:
            twins[record.content].append(record)
    for content, indexes in lost.items():
        if len(indexes) == len(twins[content]):
            for index, twin in zip(indexes, twins[content], strict=True):
                found[index] = twin
    return found


def _merge(document: Document[Any], edit: Update, current: Record | None) -> tuple[Record, Fields]:
    if current is None:
        raise _stale(edit, None)
    fields, clashes = merge_values(
        edit.expected.fields, document.format.consistent(edit.expected.fields, edit.fields), current.fields
    )
    if clashes:
        clash = clashes[0]
        now = "removed" if clash.theirs is ABSENT else f"now “{clip(shown(clash.theirs), 60)}”"
        raise ConflictError(
            f"“{edit.expected.label}” was changed in {current.store} by someone else "
            f"({path_name(clash.path)} is {now}); nothing was written",
            Conflict(edit, current, fields, tuple(clashes)),
        )
    return current, fields


def _stale(edit: Update | Delete, current: Record | None) -> ConflictError:
    record = edit.expected
    fate = "was changed in" if current else "is no longer as it was in"
    return ConflictError(f"“{record.label}” {fate} {record.store}; nothing was written", Conflict(edit, current))


def _why_taken(deleted: Record, present: Record) -> str:
    """A store may hand out a number again, and what has it then need not be the same record."""
    if present.key.isdecimal() and present.text != deleted.text:
        return f"“{deleted.label}” had the id {present.key}, which {present.store} has since given to “{present.label}”"
    return f"“{present.label}” has been saved again in {present.store} since it was deleted"
