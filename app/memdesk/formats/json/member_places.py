"""The place and the spelling of a JSON object's members, so that one that is removed can come back as it was."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from memdesk.model.changes import Step
from memdesk.model.ordering import START, Returning, neighbours, old_order
from memdesk.model.records import Record, digest
from memdesk.model.values import Fields, object_in, same
from memdesk.storage.json.file import JsonFile
from memdesk.storage.json.members import SparseObject


def links(keys: Iterable[str], previous: str | None = None) -> dict[str, str]:
    """The mark of the member that each follows. Unlike a number, it stays true when others come or go."""
    found, mark = {}, START if previous is None else digest(previous)
    for key in keys:
        found[key], mark = mark, digest(key)
    return found


def places_of(content: JsonFile | SparseObject, records: Sequence[Record]) -> dict[str, Fields]:
    """For each member that is about to be removed, by key: what is needed to put it back in its place."""
    keys, records_to_delete = list(content.value), {record.key for record in records}
    spellings = content.spellings_of(records_to_delete)
    found = neighbours(list(map(digest, keys)), [index for index, key in enumerate(keys) if key in records_to_delete])
    return {keys[index]: extra | {"member": spellings.get(keys[index], "")} for index, extra in found.items()}


def with_places(steps: Sequence[Step], places: Mapping[str, Fields]) -> list[Step]:
    return [Step(replace(step.record, extra=step.record.extra | places[step.record.key]), None) for step in steps]


def move_to_old_places(content: JsonFile | SparseObject, returned: Mapping[str, tuple[str, Fields]]) -> None:
    """Move restored members to their old places. `returned` has each with its old key and the `extra` of its record."""
    present = [key for key in content.value if key not in returned]
    returning = [Returning(digest(old_key), extra, len(present)) for old_key, extra in returned.values()]
    keys: list[str] = []
    new_keys, done = list(returned), 0
    for gap, index in old_order(list(map(digest, present)), returning):
        keys += [*present[done:gap], new_keys[index]]
        done = gap
    members = {key: content.value[key] for key in (*keys, *present[done:])}
    content.value.clear()
    content.value.update(members)
    for key, (_, extra) in returned.items():
        if same(object_in("{" + extra.get("member", "") + "}"), {key: members[key]}):
            content.spellings[key] = extra["member"]
