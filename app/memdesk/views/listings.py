"""The rows of the window's lists."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from memdesk.features import meaning
from memdesk.frameworks.all import all_formats
from memdesk.index import browsing
from memdesk.index.lookup import CollectionSummary, cells_by_id, collections_by_id, records_by_id
from memdesk.index.matching import Stop
from memdesk.index.query import Query, split_bounds
from memdesk.index.search import search, why_nothing
from memdesk.model.changes import Origin, Revision
from memdesk.model.emphasis import without_emphasis
from memdesk.model.id_list import IdList
from memdesk.model.insights import without_links
from memdesk.model.records import Kind, Part, Record, Shape, clip, collection_id, is_collection_id
from memdesk.model.stores import short_name
from memdesk.views.pages import REVISION, Listing, Mode, Plot, Row, Scope, Spans
from memdesk.workspace.workspace import Workspace

_FIRST_ROWS = 50
_MOST_POINTS, _BINS = 1000, 20
_SNIPPET = 160
_BEFORE_HIT = 36
_VERBATIM = (Part.CALL, Part.RESULT, Part.OTHER)  # their text is no Markdown
_PARTS = {Part.CALL: "tool call", Part.RESULT: "tool result", Part.REASONING: "reasoning", Part.SUMMARY: "summary"}


def framework_of(format_name: str) -> str:
    known = all_formats().get(format_name)
    return known.framework if known else format_name


def who_made(revision: Revision) -> str:
    return {
        None: "Another process",
        Origin.UNDO: "You (undo)",
        Origin.REAPPLY: "You (applied again)",
        Origin.TOOL: "An agent's tool",
        Origin.SCHEDULE: "Scheduled upkeep",
    }.get(revision.origin, "You")


def current_id(workspace: Workspace, identifier: str) -> str | None:
    """The id under which a record lives on after being rewritten or renumbered."""
    for _ in range(20):
        if records_by_id(workspace.index, [identifier]):
            return identifier
        step = workspace.revisions.last_step_from(identifier)
        heir = step.after.id if step and step.after else None
        following = heir if heir != identifier else None
        if (following := following or workspace.revisions.renumbered(identifier)) is None:
            return None
        identifier = following
    return None


def listing(
    workspace: Workspace, scope: Scope, top: str | None, followed: Sequence[str], selected: IdList, stop: Stop
) -> Listing:
    """`top` is the first row in view, and `followed` are rows whose new ids the window wants to know."""
    is_off = scope.meaning and scope.mode is Mode.SEARCH and not workspace.settings.meaning().model
    scope = replace(scope, meaning=False) if is_off else scope
    query = query_of(workspace, scope)
    ids, more = _ids(workspace, scope, query, stop)
    columns = []
    if scope.mode is Mode.BROWSE and scope.kinds == (Kind.DISCOVERY,):
        columns = [(c.name, c.numeric) for c in browsing.cell_columns(workspace.index, _stores_at(workspace, scope))]
    moved = {old: new for old in followed if old not in ids and (new := _row_for(workspace, old, ids))}
    start = max(0, (ids.find(moved.get(top or "", top)) or 0) - 10)
    hints = why_no_hits(workspace, query, stop) if query.groups and not ids and scope.mode is Mode.SEARCH else []
    hints += ["search by meaning is off, so only the words were searched"] if is_off else []
    hints += meaning.backlog(workspace) if scope.meaning else []
    first = rows(workspace, scope, ids[start : start + _FIRST_ROWS])
    return Listing(ids, first, more, columns, moved, hints, _runs_of(selected, ids) if selected else None)


def query_of(workspace: Workspace, scope: Scope) -> Query:
    text, bounds = split_bounds(scope.query) if scope.kinds == (Kind.DISCOVERY,) else (scope.query, [])
    return workspace.query(text, scope.match_case).with_bounds(bounds)


def plot(workspace: Workspace, scope: Scope, across: str, up: str | None) -> Plot:
    """A histogram without `up`. Of very many points it keeps the extremes, and an even sample of the rest."""
    points = browsing.points(workspace.index, query_of(workspace, scope), across, up or across)
    if up or not points:
        extremes = [
            p
            for axis in (2, 3)
            for ranked in [sorted(points, key=itemgetter(axis))]
            for p in (*ranked[:100], *ranked[-100:])
        ]
        return Plot(list(dict.fromkeys([*points[:: len(points) // _MOST_POINTS + 1], *extremes])), [], len(points))
    low, high = min(point[2] for point in points), max(point[2] for point in points)
    # Rounded, so that the filter which a bar stands for is short and counts the same rows.
    rough = (high - low) / _BINS or 1
    digits = 1 - math.floor(math.log10(rough))
    edges = [round(low + n * rough - (0 if n else rough / 10), digits) for n in range(_BINS + 1)]
    counts = Counter(min(_BINS, max(1, bisect_right(edges, point[2]))) for point in points)
    return Plot([], [(edges[n - 1], edges[n], count) for n, count in sorted(counts.items())], len(points))


def first_hits(workspace: Workspace, scope: Scope, stop: Stop) -> Listing:
    """To show while the rest are ranked."""
    query = workspace.query(scope.query, scope.match_case)
    ids, more = search(workspace.index, query, _FIRST_ROWS, stop, ranked=_FIRST_ROWS)
    return Listing(IdList(ids), rows(workspace, scope, ids), more)


def why_no_hits(workspace: Workspace, query: Query, stop: Stop | None = None) -> list[str]:
    unread = [f"{short_name(store)} {problem}" for store, problem in workspace.catalog.problems().items()]
    more = [f"{len(unread) - 3:,} more stores cannot be read"] if unread[3:] else []
    return [*why_nothing(workspace.index, query, stop), *unread[:3], *more]


def _ids(workspace: Workspace, scope: Scope, query: Query, stop: Stop) -> tuple[IdList, bool]:
    ids: list[str]
    more = False
    if scope.mode is Mode.SEARCH:
        ids, more = search(workspace.index, query, scope.limit, stop)
        ids = meaning.fused(workspace, query, ids) if scope.meaning else ids
    elif scope.mode is Mode.SIMILAR:
        ids = meaning.similar(workspace, scope.place or "")
    elif scope.mode is Mode.EVIDENCE:
        named = workspace.evidence.get(scope.place or "")
        stand = records_by_id(workspace.index, named)
        ids = list(dict.fromkeys(filter(None, (i if i in stand else current_id(workspace, i) for i in named))))
    elif scope.mode is Mode.ACTIVITY:
        numbers = workspace.revisions.latest_ids(scope.limit + 1)
        ids, more = [f"{REVISION}{number}" for number in numbers[: scope.limit]], len(numbers) > scope.limit
    else:
        order = browsing.Order(scope.order, scope.descending, scope.order_is_cell)
        return browsing.list_ids(workspace.index, scope.kinds, _stores_at(workspace, scope), query, order, stop), False
    return IdList(ids), more


def _stores_at(workspace: Workspace, scope: Scope) -> list[str] | None:
    if not scope.place:
        return None
    return [store.location for store in workspace.catalog.stores() if scope.place in (store.location, *store.sources)]


def _runs_of(selected: IdList, ids: IdList) -> list[tuple[int, int]]:
    runs, start = [], 0
    for is_chosen, run in groupby(ids, set(selected).__contains__):
        end = start + len(list(run))
        runs += [(start, end)] if is_chosen else []
        start = end
    return runs


def _row_for(workspace: Workspace, identifier: str, present: IdList) -> str | None:
    """The row that now stands for a record: its successor's, or that of its session or file."""
    heir = current_id(workspace, identifier)
    record = records_by_id(workspace.index, [heir]).get(heir) if heir else None
    candidates = (record.id, collection_id(record.store, record.collection)) if record else ()
    return next((candidate for candidate in candidates if candidate in present), None)


def rows(workspace: Workspace, scope: Scope, ids: Sequence[str]) -> list[Row]:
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
