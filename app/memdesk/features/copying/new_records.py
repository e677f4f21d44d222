"""A plan's lines for new records. The store's format makes each in a rehearsal, which shows what it cannot hold."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memdesk.features.copying.carrying import Target
from memdesk.features.tags import steps_towards
from memdesk.formats.markdown.nesting import context_in
from memdesk.model.changes import Create, Delete, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.progress import Report
from memdesk.model.records import Kind, Record, digest, is_made_up_key
from memdesk.model.review import Annotation, AnnotationKind, AnnotationStep
from memdesk.model.stores import short_name
from memdesk.model.times import is_time
from memdesk.model.values import as_lines, leaves, path_name, same
from memdesk.workspace.planning import impossible_line
from memdesk.workspace.plans import PlanLine
from memdesk.workspace.workspace import Workspace
from memdesk.writing.rehearsal import KEYED, Addition, removed_by


class NewRecord(NamedTuple):
    request: Create
    annotation: Annotation
    source: Record | None = None  # the record that it copies
    moves: bool = False
    remark: str = ""


def lines_for_new(workspace: Workspace, target: Target, new: Sequence[NewRecord], report: Report) -> list[PlanLine]:
    """A record that the store refuses gets a line that says why."""
    outcomes = _rehearsed(workspace, target, new, report)
    return [
        _refused(each, outcome) if isinstance(outcome, InvalidEditError) else outcome
        for each, outcome in zip(new, outcomes, strict=True)
    ]


def line_for_new(workspace: Workspace, target: Target, new: NewRecord, report: Report) -> PlanLine:
    """Raises InvalidEditError if the store refuses the record."""
    (outcome,) = _rehearsed(workspace, target, [new], report)
    if isinstance(outcome, InvalidEditError):
        raise outcome
    return outcome


def _rehearsed(
    workspace: Workspace, target: Target, new: Sequence[NewRecord], report: Report
) -> list[PlanLine | InvalidEditError]:
    if not new:
        return []
    requests = [_settled(each.request) for each in new]
    additions = [
        Addition(request, Delete(source) if moves and source and source.store == target.store else None)
        for request, (_, _, source, moves, _) in zip(requests, new, strict=True)
    ]
    outcomes = workspace.rehearse_each(target.store, target.format, additions, report)
    return [
        outcome if isinstance(outcome, InvalidEditError) else _line(each, request, outcome)
        for each, request, outcome in zip(new, requests, outcomes, strict=True)
    ]


def _settled(request: Create) -> Create:
    """With its key and time fixed, the record is made as it was shown, and its tags can be given to its id."""
    key = request.key or (str(uuid.uuid4()) if request.kind in KEYED else None)
    return replace(request, key=key, time=request.time or datetime.now(UTC))


def _line(new: NewRecord, request: Create, steps: Sequence[Step]) -> PlanLine:
    made = steps[0].record
    lost = [*_not_held(new.request, made), *(_not_carried_over(new.source, made) if new.source else ())]
    # The id of a message, or of a record that its store numbers, may go to another that is added first.
    is_numbered = request.kind in KEYED and made.key.isdecimal() and made.key != request.key
    takes_tags = made.kind is not Kind.MESSAGE and not is_numbered
    if new.annotation != Annotation() and not takes_tags:
        lost.append("its tags and comment")
    displaced = [f"“{record.label}”" for record in removed_by(steps)]
    remarks = [
        f"Not kept: {', '.join(lost)}" if lost else "",
        f"Pushes out {', '.join(displaced)}" if displaced else "",
        new.remark,
        f"To {' · '.join(filter(None, [short_name(made.store), made.user or _place_of(made)]))}",
    ]
    annotations = list(steps_towards(made.id, Annotation(), new.annotation))
    if new.source:
        annotations.append(AnnotationStep(AnnotationKind.COPIED_FROM, made.id, "", new.source.id))
    return PlanLine(
        Step(None, made),
        " · ".join(filter(None, remarks)),
        Delete(new.source) if new.moves and new.source else request,
        ticked=not displaced,
        also=(request,) if new.moves else (),
        annotations=tuple(annotations) if takes_tags else (),
        source=new.source,
        not_kept=tuple(lost),
    )


def _not_carried_over(source: Record, made: Record) -> Iterator[str]:
    name = source.title if source.kind is Kind.ENTRY else ""
    if not is_made_up_key(name) and name not in f"{made.title}\n{as_lines(made.fields)}":
        yield "its name"
    if (context := context_in(source.extra)) and context.parents:
        yield "its place under another item"


def _place_of(record: Record) -> str:
    return record.title if record.kind in (Kind.NOTE, Kind.CONTEXT, Kind.INSIGHT) else record.collection


def _refused(new: NewRecord, error: InvalidEditError) -> PlanLine:
    request = new.request
    record = new.source or Record(
        id=digest(request.store, new.remark),
        kind=request.kind or Kind.ENTRY,
        format=request.format,
        store=request.store,
        collection=request.collection or "",
        title=request.key or "",
        text=request.text or as_lines(request.details),
    )
    remark = f"{new.remark} is left out: {error}" if new.remark else f"Left out: {error}"
    return impossible_line(record, remark)


def _not_held(request: Create, made: Record) -> Iterator[str]:
    if request.time and not (made.time and abs((made.time - request.time).total_seconds()) < 1):
        yield "its time"
    held = [(_short(path), value) for fields in (made.fields, made.extra) for path, value in leaves(fields)]
    details = {**({"user_id": request.user} if request.user else {}), **request.details}
    for path, value in leaves(details):
        is_user = path == ("user_id",)
        if (is_user and value == made.user) or value in ("", None, [], {}):
            continue
        if not any(name == _short(path) and _is_same(value, other) for name, other in held):
            yield "its user" if is_user else path_name(path)


def _short(path: tuple[Any, ...]) -> str:
    return str(path[-1]).removesuffix("_json") if path else ""


def _is_same(value: Any, other: Any) -> bool:
    return same(value, other) or value == other or (isinstance(value, str) and is_time(other, value))
