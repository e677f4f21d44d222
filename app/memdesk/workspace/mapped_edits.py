"""Edits to a mapped store. A record names the mapping that it was read by, which may have changed since."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from memdesk.index.catalog import Catalog
from memdesk.model.changes import Delete, Edit, Restore, Update
from memdesk.model.mappings import mapping_named
from memdesk.model.review import Repair


def as_allowed_now(catalog: Catalog, edits: Sequence[Edit | Repair]) -> list[Edit | Repair]:
    """Each edit finds its record by the mapping of that time, but today's says whether the store may be written."""
    formats: dict[tuple[str, str], str] = {}
    result: list[Edit | Repair] = []
    for edit in edits:
        if not isinstance(edit, Update | Delete | Restore):
            result.append(edit)
            continue
        record = edit.expected
        if (place := (record.store, record.format)) not in formats:
            formats[place] = _format_now(catalog, *place)
        is_same = formats[place] == record.format
        result.append(edit if is_same else replace(edit, expected=replace(record, format=formats[place])))
    return result


def _format_now(catalog: Catalog, store: str, format_name: str) -> str:
    then = mapping_named(format_name)
    state = catalog.state(store) if then else None
    now = mapping_named(state.format) if state else None
    return replace(then, stale=now.stale, allow_edits=now.allow_edits).format_name if then and now else format_name
