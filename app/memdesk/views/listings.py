"""Which rows a list has, and its plot."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from memdesk.features.feature import Feature
from memdesk.features.meaning import backlog, nearest_to
from memdesk.features.search import hits
from memdesk.index import browsing
from memdesk.index.lookup import records_by_id
from memdesk.index.matching import Stop
from memdesk.index.query import Query
from memdesk.index.search import search, why_nothing
from memdesk.model.id_list import IdList
from memdesk.model.records import Kind, collection_id
from memdesk.model.stores import short_name
from memdesk.views.pages import REVISION, Listing, Mode, Plot, Row, Scope
from memdesk.views.rows import query_of, rows_for
from memdesk.workspace.workspace import Workspace

_FIRST_ROWS = 50
_MOST_POINTS, _BINS = 1000, 20


def current_id(workspace: Workspace, identifier: str) -> str | None:
    """The id under which a record lives on after being rewritten or renumbered."""
    for _ in range(20):
        if records_by_id(workspace.index, [identifier]):
            return identifier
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
        ids, more = _ids(self._workspace, scope, query, self._stop)
        columns = []
        if scope.mode is Mode.BROWSE and scope.kinds == (Kind.DISCOVERY,):
            columns = [
                (c.name, c.numeric)
                for c in browsing.cell_columns(self._workspace.index, _stores_at(self._workspace, scope))
            ]
        moved = {old: new for old in followed if old not in ids and (new := _row_for(self._workspace, old, ids))}
        start = max(0, (ids.find(moved.get(top or "", top)) or 0) - 10)
        hints = (
            _why_no_hits(self._workspace, query, self._stop)
            if query.groups and not ids and scope.mode is Mode.SEARCH
            else []
        )
        if is_off:
            hints.append("search by meaning is off, so only the words were searched")
        if scope.meaning:
            hints += backlog(self._workspace)
        first = self.rows(scope, ids[start : start + _FIRST_ROWS])
        return Listing(ids, first, more, columns, moved, hints, _runs_of(selected, ids) if selected else None)

    def plot(self, scope: Scope, across: str, up: str | None) -> Plot:
        """A scatter plot, or without `up` a histogram. Of very many points, it keeps the extremes and a sample."""
        points = browsing.points(self._workspace.index, query_of(self._workspace, scope), across, up or across)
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

    def first_hits(self, scope: Scope) -> Listing:
        """The first hits of a search, to show while the rest are ranked."""
        query = self._workspace.query(scope.query, scope.match_case)
        ids, more = search(self._workspace.index, query, _FIRST_ROWS, self._stop, ranked=_FIRST_ROWS)
        return Listing(IdList(ids), self.rows(scope, ids), more)

    def rows(self, scope: Scope, ids: Sequence[str]) -> list[Row]:
        return rows_for(self._workspace, scope, ids)


def _why_no_hits(workspace: Workspace, query: Query, stop: Stop | None = None) -> list[str]:
    unread = [f"{short_name(store)} {problem}" for store, problem in workspace.catalog.problems().items()]
    more = [f"{len(unread) - 3:,} more stores cannot be read"] if unread[3:] else []
    return [*why_nothing(workspace.index, query, stop), *unread[:3], *more]


def _ids(workspace: Workspace, scope: Scope, query: Query, stop: Stop) -> tuple[IdList, bool]:
    ids: list[str]
    more = False
    if scope.mode is Mode.SEARCH:
        ids, more = hits(workspace, query, scope.limit, meaning=scope.meaning, stop=stop)
    elif scope.mode is Mode.SIMILAR:
        ids = nearest_to(workspace, scope.place or "")
    elif scope.mode is Mode.EVIDENCE:
        named = workspace.evidence.get(scope.place or "")
        present = records_by_id(workspace.index, named)
        ids = list(dict.fromkeys(filter(None, (i if i in present else current_id(workspace, i) for i in named))))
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
        if is_chosen:
            runs.append((start, end))
        start = end
    return runs


def _row_for(workspace: Workspace, identifier: str, present: IdList) -> str | None:
    """The row that now stands for a record: its successor's, or that of its session or file."""
    successor = current_id(workspace, identifier)
    record = records_by_id(workspace.index, [successor]).get(successor) if successor else None
    candidates = (record.id, collection_id(record.store, record.collection)) if record else ()
    return next((candidate for candidate in candidates if candidate in present), None)
