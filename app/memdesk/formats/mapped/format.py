"""The format that a mapping stands for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from memdesk.formats.format import Format, Match
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.mapped import reading
from memdesk.formats.mapped.documents import FlatDocument, MappedDocument
from memdesk.formats.mapped.json_tables import JsonTable
from memdesk.formats.mapped.nested import NestedDocument
from memdesk.formats.mapped.new_records import templates_of
from memdesk.formats.mapped.rows import RecordRows, Rows
from memdesk.formats.mapped.table_rows import TableRows, table_in
from memdesk.formats.mapped.text_rows import CsvRows, JsonLineRows, WholeJson
from memdesk.formats.media import DatabaseMedium, FileMedium
from memdesk.formats.probe import Probe
from memdesk.model.changes import Step
from memdesk.model.errors import StoreError
from memdesk.model.mappings import ABOVE, BARE, PARTS, ROWS, TOP, FieldMap, FileType
from memdesk.model.records import FormField, Record
from memdesk.model.values import FieldPath, Fields, path_name
from memdesk.storage.backing import Backing, Patch
from memdesk.storage.databases.database import Database, open_database
from memdesk.storage.databases.tables import ROWID
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.file import by_value


class MappedFormat(Format[Any]):
    def __init__(self, mapping: FieldMap) -> None:
        self.mapping = mapping
        self.name = mapping.format_name
        self.framework = f"Your {mapping.file_type.label} file"
        self.medium = DatabaseMedium() if mapping.file_type is FileType.SQLITE else FileMedium()
        self.templates = templates_of(mapping)
        if mapping.is_locked:
            self.read_only = f"has {mapping.stale[0]}, which an edit could leave stale, and its mapping allows no edits"

    def detect(self, probe: Probe) -> Match:
        """A mapping is for the file that the user gave it to."""
        return Match.NO

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[Any]:
        if write and self.read_only:
            raise self.refusal(location)
        return open_file(location, self.mapping.file_type, write=write)

    def parse(self, backing: Backing) -> MappedDocument:
        rows, inside = rows_of(backing, self.mapping, self._is_heading)
        self._require_columns(backing, rows, inside)
        return self.document_over(backing, rows, inside)

    def document_over(self, backing: Backing, rows: Rows, inside: str) -> MappedDocument:
        if inside == TOP and isinstance(rows, RecordRows):
            return FlatDocument(self, backing, self.mapping, rows)
        return NestedDocument(self, backing, self.mapping, rows, inside)

    def _is_heading(self, cell: str) -> bool:
        paths = [getattr(self.mapping, part).removeprefix(ABOVE) for part in (*PARTS, "records")]
        return bool(cell) and any(path == cell or path.startswith(cell + ".") for path in paths)

    def _require_columns(self, backing: Backing, rows: Rows, inside: str) -> None:
        needed = self.mapping.text if inside == TOP else inside
        if (
            needed
            and rows.columns
            and not any(needed == name or needed.startswith(name + ".") for name in rows.columns)
        ):
            have = ", ".join(rows.columns)
            raise StoreError(backing.location, f"has no column for “{needed}”; change its mapping. It has: {have}")

    def with_text(self, record: Record, text: str) -> Fields:
        return reading.with_text(record.fields, self.mapping.text, text)

    def form(self, record: Record) -> list[FormField]:
        """The text comes first, also where it lies in a list."""
        texts = [
            FormField(path, path_name(path), value, prose=True)
            for path, value in reading.text_places(record.fields, self.mapping.text)
            if isinstance(value, str)
        ]
        around = {text.path[:length] for text in texts for length in range(len(text.path) + 1)}
        return texts + [field for field in super().form(record) if field.path not in around]

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        has_columns = self.mapping.file_type in (FileType.CSV, FileType.SQLITE) and "member" not in record.extra
        return None if has_columns or self.mapping.records == ROWS or record.extra.get("bare") else (name,)

    def replay(self, backing: Backing, patch: Patch, steps: Sequence[Step]) -> bool:
        """A patch has whole rows, and SQLite refuses a value for a column that it computes itself."""
        if isinstance(backing, Database):
            for (table, _), before, after in patch:
                if (before or after).keys() - {ROWID, *backing.tables.get(table, ())}:
                    return False
        return backing.replay(patch)


def open_file(location: str, file_type: FileType, *, write: bool) -> AbstractContextManager[Any]:
    if file_type is FileType.SQLITE:
        return open_database(location, write=write)
    return nullcontext(
        TextFile(location, by_value(escape=False) if file_type is FileType.JSON else BY_LINE, write=write)
    )


def rows_of(backing: Backing, mapping: FieldMap, is_heading: Callable[[str], bool]) -> tuple[Rows, str]:
    """The store's rows, and the path to the records inside each."""
    if isinstance(backing, Database):
        table, inside = table_in(backing, mapping.records)
        return TableRows(backing, table, mapping.json), inside
    assert isinstance(backing, TextFile)
    if mapping.file_type is FileType.CSV:
        return CsvRows(backing, is_heading, mapping.json, mapping.text), mapping.records
    if mapping.file_type is FileType.JSON:
        return (JsonTable(backing), TOP) if mapping.records == ROWS else (WholeJson(backing), mapping.records)
    outermost = (mapping.text if mapping.records == TOP else mapping.records).partition(".")[0]
    return JsonLineRows(backing, takes_bare=outermost == BARE), mapping.records
