"""Which rows a list has, and its plot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from memdesk.features.feature import Feature
from memdesk.features.meaning import backlog, nearest_to
from memdesk.features.overview.learned import learned_in
from memdesk.features.source_filter import SourceFilter
from memdesk.index import browsing
from memdesk.index.cells import ITEM_BREAK
from memdesk.index.clauses import Filter, Term
from memdesk.index.columns import Column
from memdesk.index.completing import completions
from memdesk.index.left_out import LeftOut
from memdesk.index.lookup import records_by_id
from memdesk.index.loose import conditions
from memdesk.index.matching import Stop
from memdesk.index.query import Query, spelled
from memdesk.index.search import search, slips, why_nothing
from memdesk.model.columns import COMMENT, LABEL, TAGS, TIMES_GIVEN
from memdesk.model.id_list import IdList
from memdesk.model.records import Kind, Record, collection_id
from memdesk.model.searches import Completion
from memdesk.model.stores import short_name
from memdesk.model.values import printable
from memdesk.views.activity import activity_ids, rows_now_holding
from memdesk.views.facets import rows_in
from memdesk.views.pages import REVISION, Chip, Listing, Mode, Plot, Point, Row, Scope, TableColumn
from memdesk.views.plots import histogram_of, scatter_of
from memdesk.views.results import Results, results_of
from memdesk.views.rows import annotation_cells, columns_of, query_of, rows_for, stores_at
from memdesk.workspace.workspace import Workspace

_FIRST_ROWS = 50
_BINS = 20

Corner = tuple[float, float]


def current_version(workspace: Workspace, identifier: str) -> Record | None:
    """A record as it lives on after being rewritten or renumbered."""
    for _ in range(20):
        if record := records_by_id(workspace.index, [identifier]).get(identifier):
            return record
        step = workspace.revisions.last_step_from(identifier)
        successor = step.after.id if step and step.after else None
        following = successor if successor != identifier else None
        if (following := following or workspace.revisions.renumbered(identifier)) is None:
            return None
        identifier = following
    return None


class ListsView(Feature):
    def __init__(self, workspace: Workspace, stop: Stop) -> None:
        """`stop` says that the window has asked a newer question."""
        super().__init__(workspace)
        self._stop = stop

    def listing(self, scope: Scope, top: str | None, followed: Sequence[str], selected: IdList) -> Listing:
        """`top` is the first row in view, and `followed` are rows whose new ids the window wants to know."""
        is_off = scope.meaning and scope.mode is Mode.SEARCH and not self._workspace.settings.meaning().model
        scope = replace(scope, meaning=False) if is_off else scope
        query = query_of(self._workspace, scope)
        workspace, results = self._workspace, _results(self._workspace, scope, query, self._stop)
        ids = results.ids
        moved = {old: new for old in followed if old not in ids and (new := _row_for(workspace, old, ids))}
        if scope.mode is Mode.ACTIVITY:
            moved |= rows_now_holding(workspace, followed, ids)
        start = max(0, (ids.find(moved.get(top or "", top)) or 0) - 10)
        hints = _why_no_hits(workspace, scope, query, results, self._stop)
        if is_off:
            hints.append("search by meaning is off, so only the words were searched")
        if scope.meaning:
            hints += backlog(workspace)
        # Only the search knows why it found the closest matches, so their rows come with it.
        shown = dict.fromkeys([*ids[start : start + _FIRST_ROWS], *(match.id for match in results.closest)])
        judged = conditions(query, with_exact_parts=False) if results.closest else query
        left_out = LeftOut(workspace.index, judged, self._stop, _among(workspace, scope))
        return Listing(
            ids,
            rows_for(workspace, scope, list(shown), results.closest),
            results.more,
            list(map(_table_column, columns_of(workspace, scope))),
            moved,
            hints,
            _runs_of(selected, ids) if selected else None,
            hits=results.hits,
            headings=results.headings,
            marks=query.for_marking(),
            closest_marks={match.id: query.for_marking(match.words) for match in results.closest},
            chips=_chips(query),
            left_out=[*results.remarks, *left_out.by_query()],
            sorted_last=left_out.by_column(first.name) if (first := scope.sort[0].column).is_field else [],
            labelled=_count_labelled(workspace, ids) if scope.is_table else 0,
            has_given=scope.is_table and workspace.uses.has_any(),
        )

    def completions(self, typed: str, *, shortest: int) -> list[Completion]:
        """What may follow this start of a query. A plain word is completed once it has `shortest` letters."""
        return completions(self._workspace.index, printable(typed), self._workspace.tags.names, shortest=shortest)

    def plot(self, scope: Scope, across: str, up: str | None, group: str | None = None) -> Plot:
        """A scatter plot whose points are coloured by the field `group`, or without `up` a histogram."""
        workspace = self._workspace
        left_out = LeftOut(workspace.index, query_of(workspace, scope), among=_among(workspace, scope))
        remarks = [remark for name in dict.fromkeys((across, up or across)) for remark in left_out.by_column(name)]
        points = self._points(scope, across, up, group)
        if up:
            return replace(scatter_of(points), left_out=remarks)
        return replace(histogram_of(across, [point.across for point in points], _BINS), left_out=remarks)

    def rows_within(self, scope: Scope, across: str, up: str | None, low: Corner, high: Corner) -> IdList:
        """The rows in a rectangle of a plot, also those that it does not draw. A histogram has no height."""
        return IdList(
            point.id
            for point in self._points(scope, across, up, None)
            if low[0] <= point.across <= high[0] and (not up or low[1] <= point.up <= high[1])
        )

    def _points(self, scope: Scope, across: str, up: str | None, group: str | None) -> list[Point]:
        rows = browsing.points(self._workspace.index, rows_in(self._workspace, scope), across, up or across, group)
        return [Point(identifier, title, x, y, _readable(key)) for identifier, title, x, y, key in rows]

    def first_hits(self, scope: Scope) -> Listing:
        """The first hits of a search, to show while the rest are ranked."""
        query = self._workspace.query(scope.query, scope.match_case)
        ids, more = search(self._workspace.index, query, _FIRST_ROWS, self._stop, ranked=_FIRST_ROWS)
        return Listing(IdList(ids), self.rows(scope, ids), more, chips=_chips(query))

    def rows(self, scope: Scope, ids: Sequence[str]) -> list[Row]:
        return rows_for(self._workspace, scope, ids)


def _readable(key: str | float | None) -> str | float | None:
    return ", ".join(filter(None, key.split(ITEM_BREAK))) if isinstance(key, str) else key


def _table_column(column: Column) -> TableColumn:
    sizes = Counter[str]()
    for variant in column.variants:
        sizes[f"{variant.type} in {variant.unit}" if variant.unit else variant.type] += variant.size
    types = "\n".join(f"{size:,} × {name}" for name, size in sizes.most_common(8))
    return TableColumn(column.name, column.is_numeric, column.unit, types)


def _count_labelled(workspace: Workspace, ids: IdList) -> int:
    labelled = {holder for label in workspace.settings.labels() for holder in workspace.tags.holders(label)}
    return len(labelled.intersection(ids)) if labelled else 0


def _chips(query: Query) -> list[Chip]:
    return [
        Chip(spelled([group]), spelled(other for other in query.groups if other is not group))
        for group in query.groups
        if not all(isinstance(clause, Term) for clause in group)
    ]


def _among(workspace: Workspace, scope: Scope) -> Query:
    """The records that a list can have, whatever its filter."""
    kinds = [tuple(Filter("kind", kind) for kind in scope.kinds)] if scope.kinds != tuple(Kind) else []
    stores = stores_at(workspace, scope) if scope.mode is Mode.BROWSE and scope.query else None
    return Query(tuple(kinds)) if stores is None else Query(tuple(kinds)).within(*stores)


def _why_no_hits(workspace: Workspace, scope: Scope, query: Query, results: Results, stop: Stop) -> list[str]:
    if not query.groups or (results.hits if results.closest else results.ids):
        return []
    if scope.mode is not Mode.SEARCH:
        return slips(workspace.index, query)
    unread = [f"{short_name(store)} {problem}" for store, problem in workspace.catalog.problems().items()]
    more = [f"{len(unread) - 3:,} more stores cannot be read"] if unread[3:] else []
    # A question has no exact hits by its nature, so the closest matches need no excuse.
    causes = slips(workspace.index, query) if results.closest else why_nothing(workspace.index, query, stop)
    return [*causes, *unread[:3], *more]


def _results(workspace: Workspace, scope: Scope, query: Query, stop: Stop) -> Results:
    if scope.mode is Mode.SEARCH:
        return results_of(workspace, scope, query, stop)
    if scope.mode is Mode.SIMILAR:
        return Results(IdList(nearest_to(workspace, scope.place or "")))
    if scope.mode in (Mode.EVIDENCE, Mode.NAMED):
        place = scope.place or ""
        named = place.split() if scope.mode is Mode.NAMED else workspace.evidence.get(place)
        present = records_by_id(workspace.index, named)
        now = (present.get(identifier) or current_version(workspace, identifier) for identifier in named)
        return Results(IdList(list(dict.fromkeys(record.id for record in now if record))))
    if scope.mode is Mode.ACTIVITY:
        rows = activity_ids(workspace, scope.activity, scope.limit + 1, stop)
        return Results(IdList(rows[: scope.limit]), len(rows) > scope.limit)
    if scope.mode is Mode.LEARNED:
        learned = learned_in(workspace, SourceFilter(workspace, scope.place).stores)
        return Results(IdList(each.id for each in learned.latest(scope.period and scope.period.seconds, scope.kinds)))
    if scope.mode is Mode.SET_ASIDE:
        return Results(IdList(f"{REVISION}{number}" for number in workspace.set_aside.entries()))
    elsewhere: dict[str, Mapping[str, str | int]] = {**_annotations_to_sort_by(workspace, scope)}
    if any(order.column == TIMES_GIVEN for order in scope.sort):
        elsewhere[TIMES_GIVEN.name] = workspace.uses.times()
    stores = stores_at(workspace, scope)
    return Results(browsing.list_ids(workspace.index, scope.kinds, stores, query, scope.sort, stop, elsewhere))


def _annotations_to_sort_by(workspace: Workspace, scope: Scope) -> dict[str, dict[str, str]]:
    names = [order.column.name for order in scope.sort if order.column in (LABEL, TAGS, COMMENT)]
    if not names:
        return {}
    labels = workspace.settings.labels()
    known = {i: annotation_cells(each, labels) for i, each in workspace.tags.every_annotation().items()}
    return {name: {i: cells[name] for i, cells in known.items() if cells[name]} for name in names}


def _runs_of(selected: IdList, ids: IdList) -> list[tuple[int, int]]:
    runs, start = [], 0
    for is_chosen, run in groupby(ids, set(selected).__contains__):
        end = start + len(list(run))
        if is_chosen:
            runs.append((start, end))
        start = end
    return runs


def _row_for(workspace: Workspace, identifier: str, present: IdList) -> str | None:
    """The row that now stands for a record: its successor's, or that of its session or file."""
    record = current_version(workspace, identifier)
    candidates = (record.id, collection_id(record.store, record.collection)) if record else ()
    return next((candidate for candidate in candidates if candidate in present), None)
