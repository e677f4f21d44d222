"""The plan that gives the second side of a comparison what the first has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from memdesk.features.copying.carrying import Target, request_to_copy
from memdesk.features.copying.copying import copying_plan
from memdesk.features.editing.typed_text import fields_with_text
from memdesk.formats.markdown.format import MarkdownFormat
from memdesk.frameworks.all import registry
from memdesk.model.changes import Step
from memdesk.model.diff import Difference, Side
from memdesk.model.errors import InvalidEditError
from memdesk.model.progress import Report
from memdesk.model.records import Kind, Record
from memdesk.model.stores import Store, lies_in, short_name
from memdesk.model.values import Fields, object_in
from memdesk.workspace.planning import impossible_line, line_for, new_plan
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace
from memdesk.writing.apply_edits import inverse


def levelling_plan(
    workspace: Workspace, first: Side, second: Side, rows: Sequence[Difference], report: Report, *, deletes: bool
) -> Plan:
    """Only with `deletes` does it take away what the first side lacks."""
    if not second.is_now:
        raise InvalidEditError(f"{second.title} is in the past, and cannot be changed. Swap the two sides")
    rows = [row for row in rows if row.before or deletes]
    stores = workspace.catalog.stores()
    lines, copies = [], defaultdict[Target, list[Record]](list)
    for row in rows:
        try:
            if first.is_same_memory_as(second):
                lines.append(_wound_back(row))
            elif row.after:
                lines.append(_overwritten(row, _writable(row.after)))
            else:
                copies[_target_for(row.record, second, stores)].append(row.record)
        except InvalidEditError as error:
            lines.append(impossible_line(row.record, f"Left out: {error}"))
    # The copies are tried on the store as it is, where a record that this plan deletes still has its id.
    taken = {row.after.identity for row in rows if row.after and not row.before}
    copied = [
        copying_plan(workspace, own, target, report, move=False, taken_ids=taken) for target, own in copies.items()
    ]
    title = f"{'Restore' if deletes else 'Copy'} from {first.title}"
    plan = new_plan(title, lines, title).with_lines(line for each in copied for line in each.lines)
    return replace(plan, notes=tuple(note for each in copied for note in each.notes))


def _writable(record: Record) -> Record:
    if cause := registry.named(record.format).why_read_only(record.store):
        raise InvalidEditError(f"{short_name(record.store)} {cause}")
    return record


def _wound_back(row: Difference) -> PlanLine:
    step, store = Step(row.after, row.before), short_name(_writable(row.record).store)
    remark = "Added or only updated since" if row.is_guess else f"{row.difference.capitalize()} since"
    return PlanLine(step, f"{remark} · {store}", inverse([step.reversed()])[0], ticked=not row.is_guess)


def _overwritten(row: Difference, present: Record) -> PlanLine:
    if row.before is None:
        return line_for(present, None, f"Only in {short_name(present.store)}")
    remark = f"{'Reads much like' if row.is_guess else 'Takes the value from'} {short_name(row.before.store)}"
    return line_for(present, _fields_like(row.before, present), remark, ticked=not row.is_guess)


def _fields_like(model: Record, record: Record) -> Fields:
    """The record keeps its own id and user."""
    source = registry.named(model.format)
    if (model.format, model.kind) != (record.format, record.kind):
        return fields_with_text(record, request_to_copy(model, Target(record.store, record.format)).text)
    text = source.text_to_create(model)
    if model.kind is Kind.DISCOVERY or object_in(text) == model.fields:  # these fields hold no id and no user
        return model.fields
    details = source.details_of(model).keys() | source.details_of(record).keys()
    taken = {name: value for name, value in model.fields.items() if name.removesuffix("_json") in details}
    return {**fields_with_text(record, text), **taken}


def _target_for(record: Record, side: Side, stores: Sequence[Store]) -> Target:
    """The store of that side that is most like the record's own."""

    def fit(store: Store) -> tuple[bool, ...]:
        takes_its_kind = any(template.kind is record.kind for template in registry.named(store.format).templates)
        is_namesake = short_name(store.location) == short_name(record.store)
        return takes_its_kind, store.format == record.format, store.location == record.store, is_namesake

    writable = [s for s in stores if lies_in(s.location, side.place) and not (s.read_only or s.problem)]
    if side.user:
        writable = [s for s in writable if _can_hold_user(s, side.user)]
    if not writable:
        raise InvalidEditError(f"{side.title} has no store to add to")
    best = max(writable, key=fit)
    return Target(best.location, best.format, None, side.user)


def _can_hold_user(store: Store, user: str) -> bool:
    store_format = registry.named(store.format)
    if isinstance(store_format, MarkdownFormat):
        return store_format.user_of(PurePath(store.location)) == user
    return any(template.user for template in store_format.templates)
