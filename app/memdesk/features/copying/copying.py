"""Copying and moving records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

from memdesk.features.copying.carrying import Target, request_to_copy, target_at
from memdesk.features.copying.new_records import NewRecord, lines_for_new
from memdesk.features.feature import Feature
from memdesk.frameworks.all import registry
from memdesk.index.lookup import records_of_store
from memdesk.model.errors import InvalidEditError
from memdesk.model.progress import Report
from memdesk.model.records import Record, is_made_up_key
from memdesk.model.review import Annotation
from memdesk.model.stores import short_name
from memdesk.workspace.locations import PathOrUrl
from memdesk.workspace.planning import impossible_line, new_plan
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace


class CopyingFeature(Feature):
    def copy(
        self,
        ids: Sequence[str],
        store: PathOrUrl,
        *,
        move: bool = False,
        collection: str | None = None,
        user: str | None = None,
    ) -> Plan:
        """Plan taking records to a store. Each line says what the store cannot hold of its record."""
        target = target_at(self._workspace, store, collection, user)
        return copying_plan(self._workspace, self._workspace.records_in_rows(ids), target, self._report, move=move)


def copying_plan(
    workspace: Workspace,
    records: Sequence[Record],
    target: Target,
    report: Report,
    *,
    move: bool,
    taken_ids: Container[str] = (),
) -> Plan:
    """A record whose stored id is among `taken_ids` gets a new one."""
    records = sorted(records, key=_oldest_first)
    fixed = {
        place: move and registry.named(place[1]).why_read_only(place[0])
        for place in {(record.store, record.format) for record in records}
    }
    new, refused = [], []
    for record in records:
        try:
            if cause := fixed[record.store, record.format]:
                raise InvalidEditError(f"{short_name(record.store)} {cause}; copy it instead")
            keeps_key = (move or record.store != target.store) and record.identity not in taken_ids
            request = request_to_copy(record, target, keeps_key=keeps_key)
            new.append(NewRecord(request, Annotation(record.tags, record.comment), record, move))
        except InvalidEditError as error:
            refused.append(impossible_line(record, f"Left out: {error}"))
    lines = _unticking_twins(workspace, lines_for_new(workspace, target, new, report), target)
    title = f"{'Move' if move else 'Copy'} to {short_name(target.store)}"
    lost = Counter(name for line in lines for name in line.not_kept)
    named = ", ".join(f"{name.replace('its ', 'the ', 1)} of {count:,}" for name, count in lost.most_common())
    notes = [f"{short_name(target.store)} cannot hold: {named}"] if lost else []
    return replace(new_plan(title, [*lines, *refused], title), notes=tuple(notes))


def _unticking_twins(workspace: Workspace, lines: Sequence[PlanLine], target: Target) -> list[PlanLine]:
    present = set(map(_what_it_says, records_of_store(workspace.index, target.store)))
    return [
        replace(line, ticked=False, remark=f"The same is already there · {line.remark}")
        if line.edit and _what_it_says(line.step.record) in present
        else line
        for line in lines
    ]


def _oldest_first(record: Record) -> tuple[str, str, int, float]:
    return record.store, record.collection, record.position, record.time.timestamp() if record.time else 0


def _what_it_says(record: Record) -> tuple[str, str, str]:
    return record.collection, "" if is_made_up_key(record.title) else record.title, record.text
