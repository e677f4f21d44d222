"""A record, a collection or an entry of the activity, as a row of a list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from memdesk.frameworks.all import registry
from memdesk.index.lookup import CollectionSummary, cells_by_id, collections_by_id, records_by_id
from memdesk.index.query import Query
from memdesk.model.changes import Origin, Revision
from memdesk.model.emphasis import without_emphasis
from memdesk.model.insights import without_links
from memdesk.model.records import Kind, Part, Record, Shape, clip, collection_id, is_collection_id
from memdesk.model.stores import short_name
from memdesk.text.diffs import Spans
from memdesk.views.pages import REVISION, Mode, Row, Scope
from memdesk.workspace.workspace import Workspace

_SNIPPET = 160
_BEFORE_HIT = 36
_VERBATIM = (Part.CALL, Part.RESULT, Part.OTHER)  # their text is no Markdown
_PARTS = {Part.CALL: "tool call", Part.RESULT: "tool result", Part.REASONING: "reasoning", Part.SUMMARY: "summary"}


def framework_of(format_name: str) -> str:
    known = registry.get(format_name)
    return known.framework if known else format_name


def who_made(revision: Revision) -> str:
    return {
        None: "Another process",
        Origin.UNDO: "You (undo)",
        Origin.REAPPLY: "You (applied again)",
        Origin.TOOL: "An agent's tool",
        Origin.SCHEDULE: "A schedule",
    }.get(revision.origin, "You")


def query_of(workspace: Workspace, scope: Scope) -> Query:
    return workspace.query(scope.query, scope.match_case, of_discoveries=scope.kinds == (Kind.DISCOVERY,))


def rows_for(workspace: Workspace, scope: Scope, ids: Sequence[str]) -> list[Row]:
    if scope.mode is Mode.ACTIVITY:
        return [
            _revision_row(found) for found in workspace.revisions.by_id([int(i.removeprefix(REVISION)) for i in ids])
        ]
    query, notes = query_of(workspace, scope), workspace.tags.annotations(ids)
    cells = cells_by_id(workspace.index, ids) if scope.kinds == (Kind.DISCOVERY,) else {}
    records = records_by_id(workspace.index, ids).values()
    groups = collections_by_id(workspace.index, list(filter(is_collection_id, ids))).values()
    problems = workspace.catalog.problems()

    holders = collections_by_id(workspace.index, list({*map(_holder, records)}))

    def title_of(record: Record) -> str:
        holder = holders.get(_holder(record))
        return holder.title if holder else record.collection

    def flag(store: str) -> str:
        return f"{short_name(store)} {problems[store]}" if store in problems else ""

    found = [
        *(
            _record_row(record, title_of(record), query, cells.get(record.id, {}), flag(record.store))
            for record in records
        ),
        *(_collection_row(group, query, flag(group.store)) for group in groups),
    ]
    return [
        replace(row, where=" · ".join([row.where, *notes[row.id].tags])) if row.id in notes else row for row in found
    ]


def _holder(record: Record) -> str:
    return collection_id(record.store, record.collection)


def _record_row(record: Record, group_title: str, query: Query, cells: dict[str, object], flag: str) -> Row:
    if record.kind is Kind.MESSAGE:
        title = group_title
        where = ["Session", _PARTS.get(record.part) or record.role or "", record.title, record.user or ""]
    else:
        title = record.title or group_title
        where = [record.kind.capitalize(), record.user or "", short_name(record.store)]
    title = clip(title, 120)
    line_break = " · " if record.kind in (Kind.DISCOVERY, Kind.PROFILE) else " "
    body = without_links(record.text)
    if record.part not in _VERBATIM and record.kind not in (Kind.DISCOVERY, Kind.PROFILE):
        body = without_emphasis(body)
    body = body.replace("\n", line_break)
    text, spans = _snippet(body, query)
    title_spans = query.spans(title) if title != group_title else []
    if not spans and not title_spans and query.spans(record.keywords):
        text, spans = _snippet(record.keywords, query)
    described = " · ".join(filter(None, where))
    return Row(
        record.id,
        record.kind,
        title,
        described,
        text,
        record.time,
        title_spans,
        spans,
        cells or {"user": record.user},
        flag or record.notice,
    )


def _snippet(text: str, query: Query) -> tuple[str, Spans]:
    first = query.first_hit(text)
    start = 0
    if first > 2 * _BEFORE_HIT:
        space = text.find(" ", first - _BEFORE_HIT, first)
        start = space + 1 if space >= 0 else first - _BEFORE_HIT
    snippet = ("…" if start else "") + clip(text[start : start + _SNIPPET * 2], _SNIPPET)
    return snippet, query.spans(snippet)


def _collection_row(group: CollectionSummary, query: Query, flag: str) -> Row:
    noun = "message" if group.shape is Shape.CONVERSATION else "item"
    size = f"{group.size:,} {noun}{'' if group.size == 1 else 's'}"
    where = " · ".join(filter(None, [framework_of(group.format), group.user, size]))
    text = without_emphasis(without_links(group.preview))
    return Row(group.id, group.kind, group.title, where, text, group.time, query.spans(group.title), flag=flag)


def _what_changed(record: Record) -> str:
    if record.part is Part.STRUCTURE:
        return "heading" if record.text.lstrip().startswith("#") else "front matter" if "\n" in record.text else "line"
    return "file" if record.part is Part.WHOLE else record.kind


def _revision_row(revision: Revision) -> Row:
    record = revision.step.record
    where = f"{who_made(revision)} · {short_name(record.store)}"
    title = f"{revision.step.action.capitalize()} {_what_changed(record)}"
    title = f"Read by {record.collection}" if record.part is Part.READING else title
    return Row(f"{REVISION}{revision.id}", record.kind, title, where, record.label, revision.time)
