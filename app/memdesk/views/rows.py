"""A record, a collection or an entry of the activity, as a row of a list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from memdesk.formats.hosts import Host
from memdesk.frameworks.all import registry
from memdesk.hook.run_folder import why_ended
from memdesk.index.cells import cell_of
from memdesk.index.columns import Column, table_columns
from memdesk.index.lookup import CollectionSummary, collections_by_id, members, records_by_id, shared_titles
from memdesk.index.loose import Match
from memdesk.index.preparing import named_values
from memdesk.index.query import Query
from memdesk.model.activity import ACTORS
from memdesk.model.changes import Revision, is_set_aside
from memdesk.model.columns import About
from memdesk.model.emphasis import without_emphasis
from memdesk.model.insights import without_links
from memdesk.model.mappings import mapping_named
from memdesk.model.records import Kind, Part, Record, Shape, clip, collection_id, is_collection_id, is_made_up_key
from memdesk.model.review import Annotation
from memdesk.model.store_names import StoreNames
from memdesk.model.values import shown
from memdesk.text.diffs import Spans
from memdesk.views.activity import group_rows
from memdesk.views.pages import RETRIEVAL, REVISION, Mode, Row, Scope
from memdesk.views.retrievals import retrieval_row
from memdesk.workspace.workspace import Workspace

_SNIPPET, _IN_TABLE = 160, 500
_BEFORE_HIT = 36
_VERBATIM = (Part.CALL, Part.RESULT, Part.OTHER)  # their text is no Markdown
_PARTS = {Part.CALL: "tool call", Part.RESULT: "tool result", Part.REASONING: "reasoning", Part.SUMMARY: "summary"}


def framework_of(format_name: str) -> str:
    known = registry.get(format_name)
    return known.framework if known else format_name


def framework_of_record(record: Record) -> str:
    known = registry.get(record.format)
    return known.framework_of(record) if known else record.format


def framework_of_group(workspace: Workspace, group: CollectionSummary) -> str:
    """In a database that several frameworks share, only a collection's records say whose it is."""
    if isinstance(registry.get(group.format), Host) and (first := members(workspace.index, group.id, limit=1)):
        return framework_of_record(first[0])
    return framework_of(group.format)


def who_made(revision: Revision) -> str:
    return ACTORS[revision.origin or "other"]


def action_of(revision: Revision) -> str:
    return "set aside" if is_set_aside(revision.step, revision.origin) else revision.step.action


def query_of(workspace: Workspace, scope: Scope) -> Query:
    return workspace.query(scope.query, scope.match_case)


def rows_for(workspace: Workspace, scope: Scope, ids: Sequence[str], closest: Sequence[Match] = ()) -> list[Row]:
    """Those among the `closest` matches say why they were found."""
    names = workspace.catalog.names()
    if scope.lists_history:
        revisions = workspace.revisions.by_id(_numbers(ids, REVISION))
        if scope.mode is Mode.SET_ASIDE:
            return [_set_aside_row(revision, names) for revision in revisions]
        return [
            *(_revision_row(workspace, revision, names) for revision in revisions),
            *(retrieval_row(each, names) for each in workspace.retrievals.by_id(_numbers(ids, RETRIEVAL))),
            *group_rows(workspace, ids),
        ]
    query, notes = query_of(workspace, scope), workspace.tags.annotations(ids)
    columns = {column.name: column for column in columns_of(workspace, scope)}
    matches = {match.id: match for match in closest}
    records = records_by_id(workspace.index, ids).values()
    groups = collections_by_id(workspace.index, list(filter(is_collection_id, ids))).values()
    problems, labels = workspace.catalog.problems(), workspace.settings.labels() if scope.is_table else []

    given = workspace.uses.times(ids) if scope.is_table else {}
    holders = collections_by_id(workspace.index, list({*map(_holder, records)}))
    titled = [*groups, *(holder for holder in holders.values() if holder.shape is Shape.CONVERSATION)]
    doubtful = shared_titles(workspace.index, (group.title for group in titled))

    def which(title: str, store: str) -> str:
        """Says which is meant, where several stores have a session or a file of this title."""
        return f"In {names.briefly(store)}" if title in doubtful else ""

    def title_of(record: Record) -> str:
        holder = holders.get(_holder(record))
        return holder.title if holder else record.collection

    @cache
    def flag(store: str) -> str:
        cause = problems.get(store) or why_ended(store)
        return f"{names.of(store)} {cause}" if cause else ""

    def row_of(record: Record) -> Row:
        match = matches.get(record.id)
        marks = query.for_marking(match.words) if match else query
        focus = query.for_marking(match.words[:1]) if match else query
        cells, stored_as = _cells(record, columns)
        title = title_of(record)
        store = which(title, record.store) if record.kind is Kind.MESSAGE else names.of(record.store)
        row = _record_row(record, title, store, marks, focus, cells)
        row = replace(row, stored_as=stored_as, flag=flag(record.store) or row.flag)
        if scope.is_table:
            own = annotation_cells(notes.get(record.id, Annotation()), labels)
            own[About.STORE] = names.of(record.store)
            own[About.TIMES_GIVEN] = f"{given[record.id]:,}" if record.id in given else ""
            return _as_table_row(row, record, query, own)
        return replace(row, where=f"{_why_found(match)} · {row.where}") if match else row

    found = [
        *map(row_of, records),
        *(
            _collection_row(
                group, framework_of_group(workspace, group), which(group.title, group.store), query, flag(group.store)
            )
            for group in groups
        ),
    ]
    return [
        replace(row, where=" · ".join([row.where, *notes[row.id].tags])) if row.id in notes else row for row in found
    ]


def _numbers(ids: Sequence[str], prefix: str) -> list[int]:
    return [int(identifier.removeprefix(prefix)) for identifier in ids if identifier.startswith(prefix)]


def stores_at(workspace: Workspace, scope: Scope) -> list[str] | None:
    if not scope.place:
        return None
    return [store.location for store in workspace.catalog.stores() if scope.place in (store.location, *store.sources)]


def columns_of(workspace: Workspace, scope: Scope) -> list[Column]:
    if scope.is_table:
        return table_columns(workspace.index, scope.kinds, stores_at(workspace, scope))
    return []


def annotation_cells(annotation: Annotation, labels: Sequence[str]) -> dict[str, str]:
    return {
        About.LABEL: ", ".join(tag for tag in annotation.tags if tag in labels),
        About.TAGS: ", ".join(tag for tag in annotation.tags if tag not in labels),
        About.COMMENT: annotation.comment,
    }


def _as_table_row(row: Row, record: Record, query: Query, annotations: dict[str, str]) -> Row:
    """A table has room for more of the text, from its start."""
    about = {
        **annotations,
        About.USER: record.user or "",
        About.COLLECTION: record.collection,
        About.TITLE: clip(record.title, 120),
    }
    if record.kind is Kind.DISCOVERY:
        return replace(row, about=about)
    text = clip(record.text, _IN_TABLE)
    is_named = record.kind is not Kind.FACT and record.title and not is_made_up_key(record.title)
    return replace(row, text=text, text_spans=query.spans(text), about=about, lead=row.title if is_named else "")


def _cells(record: Record, columns: Mapping[str, Column]) -> tuple[dict[str, object], dict[str, str]]:
    """The cells, and how those are stored that only look like numbers. A number is in its column's usual unit."""
    if not columns or record.format not in registry:
        return {}, {}
    cells, stored_as = dict[str, object](), dict[str, str]()
    for name, _, value in named_values(record, registry[record.format].column_name):
        if name in columns and value is not None:
            cell = cell_of(value)
            if columns[name].is_numeric and isinstance(value, str):
                stored_as[name] = f"the text “{clip(value, 60)}”"
            if (converted := columns[name].to_usual_unit(cell)) and isinstance(cell.key, int | float):
                cells[name] = (
                    float(f"{converted.of(cell.key):.12g}") if converted.factor != 1 else converted.of(cell.key)
                )
            else:
                cells[name] = f"{shown(value['value'])} {value['unit']}" if isinstance(value, dict) else _short(value)
    return cells, stored_as


def _short(value: object) -> str:
    is_plain_list = isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)
    return (", ".join(map(shown, value)) if is_plain_list and isinstance(value, list) else shown(value))[:_IN_TABLE]


def _why_found(match: Match) -> str:
    if match.words:
        return "Has " + ", ".join(match.words)
    return "Found by meaning" if match.by_meaning else "Next to a match"


def _holder(record: Record) -> str:
    return collection_id(record.store, record.collection)


def _is_ungrouped(record: Record) -> bool:
    """Whether its collection is only the name of a mapped file or table, which all its neighbours share."""
    mapping = mapping_named(record.format)
    return mapping is not None and not mapping.collection


def _record_row(
    record: Record, group_title: str, store: str, query: Query, focus: Query, cells: dict[str, object]
) -> Row:
    """The row marks the hits of `query`, and its text starts near the first of `focus`."""
    if record.kind is Kind.MESSAGE:
        title = group_title
        where = ["Session", _PARTS.get(record.part) or record.role or "", record.title, record.user or "", store]
    else:
        title = record.title or (record.label if _is_ungrouped(record) else group_title)
        where = [record.kind.capitalize(), record.user or "", store]
    title = clip(title, 120)
    line_break = " · " if record.kind in (Kind.DISCOVERY, Kind.PROFILE) else " "
    body = without_links(record.text)
    if record.part not in _VERBATIM and record.kind not in (Kind.DISCOVERY, Kind.PROFILE):
        body = without_emphasis(body)
    body = body.replace("\n", line_break)
    text, spans = _snippet(body, query, focus)
    title_spans = query.spans(title) if title != group_title else []
    if not spans and not title_spans and query.spans(record.keywords):
        text, spans = _snippet(record.keywords, query, focus)
    time_note = f"dated by {record.inferred.source}" if record.inferred else ""
    described = " · ".join(filter(None, [*where, time_note]))
    return Row(
        record.id,
        record.kind,
        title,
        described,
        text,
        record.known_time,
        title_spans,
        spans,
        cells,
        record.notice,
        f"Its time is {record.inferred.source.explained}" if record.inferred else "",
    )


def _snippet(text: str, query: Query, focus: Query) -> tuple[str, Spans]:
    first = focus.first_hit(text)
    if focus is not query:
        first = min(first, len(text) - _BEFORE_HIT)  # or a word at the end would stand there alone
    # A narrow list shows the first mark, so a closest match leaves less room for other marks before its rarest word.
    lead = _BEFORE_HIT if focus is query else _BEFORE_HIT // 3
    start = 0
    if first > 2 * lead:
        space = text.find(" ", first - lead, first)
        start = space + 1 if space >= 0 else first - lead
    snippet = ("…" if start else "") + clip(text[start : start + _SNIPPET * 2], _SNIPPET)
    return snippet, query.spans(snippet)


def _collection_row(group: CollectionSummary, framework: str, store: str, query: Query, flag: str) -> Row:
    noun = "message" if group.shape is Shape.CONVERSATION else "item"
    size = f"{group.size:,} {noun}{'' if group.size == 1 else 's'}"
    where = " · ".join(filter(None, [store, framework, group.user, size]))
    text = without_emphasis(without_links(group.preview))
    return Row(group.id, group.kind, group.title, where, text, group.time, query.spans(group.title), flag=flag)


def _what_changed(record: Record) -> str:
    if record.part is Part.STRUCTURE:
        return "heading" if record.text.lstrip().startswith("#") else "front matter" if "\n" in record.text else "line"
    return "file" if record.part is Part.WHOLE else record.kind


def _set_aside_row(revision: Revision, names: StoreNames) -> Row:
    record, kind = revision.step.record, revision.step.record.kind.capitalize()
    title, text = record.label_within(120), clip(record.text.replace("\n", " · "), _SNIPPET)
    where = [kind, record.user, names.of(record.store)]
    if title == clip(record.text, 120):  # it has no name, and its text would stand there twice
        title, where = kind, where[1:]
    return Row(f"{REVISION}{revision.id}", record.kind, title, " · ".join(filter(None, where)), text, revision.time)


def _revision_row(workspace: Workspace, revision: Revision, names: StoreNames) -> Row:
    record = revision.step.record
    run = None if revision.origin else workspace.runs.holding(record.store)
    where = f"{run.program if run else who_made(revision)} · {names.of(record.store)}"
    title = f"{action_of(revision).capitalize()} {_what_changed(record)}"
    title = f"Read by {record.collection}" if record.part is Part.READING else title
    return Row(f"{REVISION}{revision.id}", record.kind, title, where, record.label, revision.time)
