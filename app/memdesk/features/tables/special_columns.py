"""The columns of an imported file that are no plain fields: Memdesk's own, and the key that rows are matched by."""

from __future__ import annotations

import re
from collections.abc import Container

from memdesk.features.tables.cell_texts import spelled
from memdesk.features.tables.headings import loosely
from memdesk.model.changes import Template
from memdesk.model.columns import TEXT, TITLE, About, ColumnKey
from memdesk.model.records import Kind
from memdesk.model.times import parse_time
from memdesk.storage.sheets import Sheet


def own_columns(sheet: Sheet, template: Template | None) -> list[str]:
    """The headings that mean Memdesk's own columns. In another program's file, `time` or `kind` may be a property."""

    def cells_under(name: str) -> list[str]:
        heading = next((each for each in sheet.headings if loosely(each) == name), "")
        return [text for row in sheet.rows if (text := spelled(row.cells.get(heading, "")).strip())]

    ids = cells_under(About.ID)
    record_ids = sum(bool(re.fullmatch("[0-9a-f]{16}", each.lower())) for each in ids)
    if 2 * record_ids > len(ids):  # Memdesk exported the file
        return list(About)
    own: list[str] = [About.LABEL, About.TAGS, About.COMMENT]
    times = cells_under(About.TIME) or cells_under("saved")
    if times and all(re.search(r"\d\D+\d+\D+\d", text) and parse_time(text) for text in times):
        own.append(About.TIME)
    if template is None or template.kind is not Kind.DISCOVERY:
        own += [About.TEXT, About.TITLE, About.USER, About.ROLE, About.COLLECTION]
    return own


def usual_key(columns: Container[ColumnKey], *, names_records: bool) -> ColumnKey | None:
    """The column to match rows by if the user names none. None if the file has no such column."""
    in_order = (TITLE, TEXT) if names_records else (TEXT, TITLE, ColumnKey(About.ID))
    return next((column for column in in_order if column in columns), None)
