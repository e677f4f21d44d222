"""The rows of a search in the window: sessions of that name, the exact hits, and then the closest matches."""

from __future__ import annotations

from dataclasses import dataclass, field

from memdesk.features.meaning import nearness
from memdesk.features.search import MOST_NAMED_SESSIONS
from memdesk.index.loose import Match, closest
from memdesk.index.matching import Stop
from memdesk.index.query import Query
from memdesk.index.search import search, session_filters, sessions_named
from memdesk.model.counts import counted
from memdesk.model.id_list import IdList
from memdesk.model.searches import Remark
from memdesk.views.pages import Scope
from memdesk.workspace.workspace import Workspace

_FEW_HITS, _MOST_CLOSEST = 10, 50


@dataclass
class Results:
    ids: IdList
    more: bool = False
    hits: range | None = None  # the rows that match the query exactly, if there are others too
    headings: dict[int, str] = field(default_factory=dict)  # by the row that each stands above
    closest: list[Match] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def results_of(workspace: Workspace, scope: Scope, query: Query, stop: Stop) -> Results:
    index = workspace.index
    exact, more = search(index, query, scope.limit, stop)
    sessions = sessions_named(index, query)
    matches = []
    if query.sought and not more and (scope.meaning or len(exact) < _FEW_HITS):
        near = nearness(workspace, query) if scope.meaning else None
        known = set(exact)
        found = closest(index, query, _MOST_CLOSEST + len(exact), stop, nearness=near)
        # With one word, the messages beside its hits would be all that there is to add.
        is_telling = len(query.sought) > 1
        matches = [m for m in found if m.id not in known and (m.words or m.by_meaning or is_telling)][:_MOST_CLOSEST]
    named = sessions[:MOST_NAMED_SESSIONS]
    results = Results(IdList([*named, *exact, *(match.id for match in matches)]), more, closest=matches)
    if named or matches:
        results.hits = range(len(named), len(named) + len(exact))
    if named:
        results.headings = {0: "Sessions of that name", **({len(named): "Exact hits"} if exact else {})}
    if matches:
        results.headings[len(named) + len(exact)] = "Closest matches"
    if others := len(sessions) - len(named):
        text = f"{counted(others, 'more session')} of that name"
        results.remarks.append(Remark("", text, others, session_filters(query)))
    return results
