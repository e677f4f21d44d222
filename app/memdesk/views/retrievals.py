"""What agents retrieved: as rows of the activity, as a page, and as the tab of a record."""

from __future__ import annotations

from memdesk.index.lookup import records_by_id
from memdesk.model.records import Kind, clip
from memdesk.model.runs import Retrieval
from memdesk.model.store_names import StoreNames
from memdesk.views.pages import RETRIEVAL, GonePage, RetrievalPage, Row, Usage
from memdesk.workspace.workspace import Workspace

_MOST_LISTED, _MOST_LINKED = 50, 30


def retrieval_row(retrieval: Retrieval, names: StoreNames) -> Row:
    title = f"Retrieved {retrieval.total:,}" if retrieval.total else "Found nothing"
    where = f"{retrieval.program} · {names.of(retrieval.store)}"
    text = clip(retrieval.query, 160) or retrieval.call
    return Row(f"{RETRIEVAL}{retrieval.id}", Kind.ENTRY, title, where, text, retrieval.time)


def retrieval_page(workspace: Workspace, row: str) -> RetrievalPage | GonePage:
    found = workspace.retrievals.by_id([int(row.removeprefix(RETRIEVAL))])
    if not found:
        return GonePage(row, [])
    now = list(map(workspace.revisions.last_id, found[0].records[:_MOST_LINKED]))
    records = sorted(records_by_id(workspace.index, now).values(), key=lambda record: record.position)
    return RetrievalPage(found[0], [(record.id, record.label_within(80)) for record in records])


def usage_of(workspace: Workspace, page: str, focus: str | None) -> Usage:
    """`focus` is the message or note at which a session or a file is open."""
    times = workspace.uses.times(list(filter(None, [page, focus])))
    latest = workspace.retrievals.of(workspace.revisions.with_earlier_ids(page), _MOST_LISTED)
    return Usage(times.get(page, 0), times.get(focus, 0) if focus and focus != page else 0, latest)
