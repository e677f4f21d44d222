"""The counts beside a table, each with the filter that lists what it counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container

from memdesk.features.feature import Feature
from memdesk.index import counting
from memdesk.index.clauses import Filter
from memdesk.index.columns import Column, column_named
from memdesk.index.matching import Stop
from memdesk.index.parsing import quoted
from memdesk.index.query import Query
from memdesk.index.search import count
from memdesk.model.columns import LABEL, TAGS, About, ColumnKey
from memdesk.model.records import clip
from memdesk.views.pages import Facet, FacetValue, Scope
from memdesk.views.plots import bins_of, filter_for_bin
from memdesk.views.rows import columns_of, query_of, stores_at
from memdesk.workspace.workspace import Workspace

_MOST_VALUES, _MOST_KINDS_OF_VALUE, _BINS = 8, 40, 10
_USUAL_FIELDS = 3
_LONGEST_VALUE = 60  # the index keeps only a digest of a longer one


class FacetsView(Feature):
    """Each facet is a request of its own, so that the rows in view never wait for all of them."""

    def __init__(self, workspace: Workspace, stop: Stop) -> None:
        super().__init__(workspace)
        self._stop = stop

    def usual(self, scope: Scope) -> list[ColumnKey]:
        """The columns that are worth counting: those that every record has, and fields whose values repeat."""
        columns, index = columns_of(self._workspace, scope), self._workspace.index
        numeric = [column for column in columns if column.is_numeric][:1]
        others = (column for column in columns if not column.is_numeric and not column.name.endswith("user_id"))
        repeating = [column for column in others if counting.repeats_values(index, column, _MOST_KINDS_OF_VALUE)]
        own = [ColumnKey(about) for about in (About.STORE, About.USER, About.KIND, About.LABEL, About.TAGS)]
        return own + [ColumnKey(column.name, True) for column in (*repeating[:_USUAL_FIELDS], *numeric)]

    def facet(self, scope: Scope, column: ColumnKey) -> Facet:
        query = rows_in(self._workspace, scope)
        if column.is_field:
            return self._of_field(query, column_named(self._workspace.index, column.name))
        if column in (LABEL, TAGS):
            return self._of_tags(query, column)
        about = About(column.name)
        counts = counting.counts_by(self._workspace.index, query, about, self._stop)
        name_of = self._workspace.catalog.names().of if about is About.STORE else str
        return _facet(column, about.capitalize(), counts, name_of, lambda value: f"{about}:{quoted(value)}")

    def _of_field(self, query: Query, column: Column) -> Facet:
        index, key, name = self._workspace.index, ColumnKey(column.name, True), quoted(column.name)
        if not column.is_numeric:
            counts = counting.value_counts(index, query, column, self._stop)
            return _facet(key, column.name.removesuffix("_json"), counts, str, lambda value: _equal(name, value))
        bins = bins_of(counting.numbers_in(index, query, column, self._stop), _BINS)
        values = [
            FacetValue(f"{each.low:g} to {each.high:g}", each.size, filter_for_bin(column.name, each, each is bins[-1]))
            for each in bins
        ]
        return Facet(key, f"{column.name} ({column.unit})" if column.unit else column.name, values)

    def _of_tags(self, query: Query, column: ColumnKey) -> Facet:
        workspace, labels = self._workspace, self._workspace.settings.labels()
        tags = labels if column == LABEL else [tag for tag in workspace.tags.names() if tag not in labels]
        holders = {tag: workspace.tags.holders(tag) for tag in tags}
        present = counting.listed_ids(workspace.index, query, [i for ids in holders.values() for i in ids], self._stop)
        counts = +Counter({tag: len(present.intersection(ids)) for tag, ids in holders.items()})
        facet = _facet(column, column.name.capitalize(), counts, str, lambda tag: f"tag:{quoted(tag)}")
        if (
            column == LABEL
            and (present or _is_about_labels(query, labels))
            and (unlabelled := count(workspace.index, query, self._stop) - len(present))
        ):
            facet.values.insert(0, FacetValue("None yet", unlabelled, " ".join(f"-tag:{quoted(t)}" for t in labels)))
        return facet


def rows_in(workspace: Workspace, scope: Scope) -> Query:
    """A query for just the records that a list has."""
    query = query_of(workspace, scope)
    query = query.with_groups([*query.groups, tuple(Filter("kind", kind) for kind in scope.kinds)])
    return query if (stores := stores_at(workspace, scope)) is None else query.within(*stores)


def _is_about_labels(query: Query, labels: Container[str]) -> bool:
    return any(each.name == "tag" and each.value in labels for each in query.filters)


def _facet(
    column: ColumnKey, title: str, counts: Counter[str], name: Callable[[str], str], clause: Callable[[str], str]
) -> Facet:
    commonest = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_MOST_VALUES]
    values = [FacetValue(clip(name(value), 80), number, clause(value)) for value, number in commonest]
    return Facet(column, title, values, more=len(counts) - len(values))


def _equal(name: str, value: str) -> str:
    """Empty for a value that no query can spell."""
    has_double, has_single = any(mark in value for mark in '"“”'), "'" in value
    if has_double and has_single:
        return ""
    mark = "'" if has_double else '"'
    is_whole = len(value) <= _LONGEST_VALUE and "…" not in value[20:21]
    return f"{name} = {mark}{value}{mark}" if is_whole else ""
