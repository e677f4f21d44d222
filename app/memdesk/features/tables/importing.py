"""Planning the import of a table into one store."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from memdesk.features.copying.carrying import Target, request_to_copy, template_for
from memdesk.features.copying.new_records import NewRecord, lines_for_new
from memdesk.features.tables.cell_texts import habit_of_texts, is_respelled, is_unchanged, spelled
from memdesk.features.tables.doubtful_rows import doubt_about_change, doubt_about_new, doubted
from memdesk.features.tables.exported_rows import is_export, put_exported, record_in
from memdesk.features.tables.headings import loosely, meanings_of, recogniser
from memdesk.features.tables.named_fields import NamedFields, parts_of
from memdesk.features.tables.row_edits import Cells, RowEditor
from memdesk.features.tables.row_matching import Found, RowMatcher
from memdesk.features.tables.sheet_numbers import SheetNumbers
from memdesk.features.tables.special_columns import own_columns, usual_key
from memdesk.frameworks.all import registry
from memdesk.index.cells import values_of
from memdesk.index.lookup import records_of_store
from memdesk.model.changes import Create
from memdesk.model.columns import COMMENT, LABEL, TAGS, TEXT, TIME, TITLE, About, ColumnKey
from memdesk.model.errors import InvalidEditError
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Kind, Record, clip, digest
from memdesk.model.times import parse_time
from memdesk.model.values import Fields, with_value
from memdesk.storage.sheets import IsKnown, Row, Sheet
from memdesk.workspace.planning import impossible_line, new_plan
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace

_ID, _USER, _ROLE = ColumnKey(About.ID), ColumnKey(About.USER), ColumnKey(About.ROLE)
_KIND, _COLLECTION = ColumnKey(About.KIND), ColumnKey(About.COLLECTION)
# These columns only say where a record is or was, so they change nothing in one that is found.
_LOCATING = (_ID, _KIND, _COLLECTION, _USER, _ROLE, TIME, ColumnKey(About.STORE))
_ONLY_IN_EXPORTS = ("format", "fields", "time_source", "notice", "score")


class _Entry(NamedTuple):
    """A row of the file, and the record that it is about, if there is one."""

    row: Row
    cells: Cells
    found: Found | None


def _fixed_cells(cells: Cells) -> Cells:
    """Cells that an import cannot change. They are compared all the same, so that the plan says if they differ."""
    fixed = {column: cells[column] for column in (_USER, _ROLE, _COLLECTION) if column in cells}
    if parse_time(cells.get(TIME)):
        fixed[TIME] = cells[TIME]
    return fixed


def _tally(plan: Plan, added: Sequence[PlanLine], changes: Sequence[PlanLine], unchanged: int) -> str:
    counts = {
        "to add": sum(line.can_tick for line in added),
        "to change": sum(line.can_tick for line in changes),
        "already as in the file": unchanged,
        "with a cell or a row that cannot be taken": sum(line.is_impossible for line in plan.lines),
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "the file has no rows"


class Import:
    """Matches each row to a record and plans its edit, or plans a new record.

    An empty cell changes nothing, and neither does a row that the file lacks.
    """

    def __init__(
        self, workspace: Workspace, read: Callable[[IsKnown], Sheet], target: Target, decimal: str | None
    ) -> None:
        self._workspace, self._target = workspace, target
        self._format = registry.named(target.format)
        stored = [record.dated() for record in records_of_store(workspace.index, target.store)]
        self._records = workspace.tagged.records(stored)
        self._by_id = {record.id: record for record in self._records}
        self._kind = self._usual_kind()
        self._template = template_for(self._format, self._kind) if self._format.templates else None
        # What this store calls a record's name, such as “formula”.
        self._title = loosely(self._template.key) if self._template and self._template.names_records else About.TITLE

        fields = {name for record in self._records for name in NamedFields(record).columns}
        self._sheet = sheet = read(recogniser(fields, self._title))
        self._is_export = is_export(sheet)
        self._notes = list(sheet.notes)
        self._emptied = 0  # the empty cells over a value, in a table that was exported
        if sheet.is_json and not self._is_export:
            sheet.rows = [Row(row.line, values_of(row.cells, into_json=False)) for row in sheet.rows]
            sheet.headings = list(dict.fromkeys(name for row in sheet.rows for name in row.cells))
        headings = [name for name in sheet.headings if not (self._is_export and name in _ONLY_IN_EXPORTS)]
        own = own_columns(sheet, self._template)
        self._meanings = meanings_of(headings, () if self._is_export else fields, self._title, own)
        self._numbers = SheetNumbers(sheet, self._meanings, decimal, lambda name: self._editor.habit(name))
        self._editor = RowEditor(workspace, self._numbers.respelled)

    def _usual_kind(self) -> Kind:
        """The kind of a new record whose row names none: the store's commonest, apart from messages."""
        kinds = Counter(record.kind for record in self._records if record.kind is not Kind.MESSAGE)
        return kinds.most_common(1)[0][0] if kinds else Kind.FACT

    def plan(self, name: str, key: str | None, report: Report) -> Plan:
        key_column = self._key_column(key)
        for heading, meaning in self._meanings.items():
            if meaning.is_new:
                self._editor.habits[meaning.column.name] = habit_of_texts(self._numbers.plain_texts(heading))
        entries, left_out = self._matched_rows(key_column)
        changes, new, unchanged = list[PlanLine](), list[NewRecord](), 0
        new_doubts = list[str]()
        for done, (row, cells, found) in enumerate(entries):
            report(Progress("Comparing", done, len(entries)))
            try:
                if found is None:
                    new.append(self._new_record(row, cells, key_column))
                    new_doubts.append(doubt_about_new(self._workspace, self._target.store, cells))
                elif line := self._line_for(found.record, row, cells, key_column, found.remark):
                    line = doubted(line, doubt_about_change(self._workspace, line.step, cells))
                    changes.append(replace(line, ticked=False) if found.is_doubtful else line)
                else:
                    unchanged += 1
            except InvalidEditError as error:
                left_out.append(self._left_out(row, cells, str(error)))
        added = list(map(doubted, lines_for_new(self._workspace, self._target, new, report), new_doubts))
        plan = new_plan(f"Import {name}", [*left_out, *changes, *added], f"Import {name}")
        tally = _tally(plan, added, changes, unchanged)
        return replace(plan, notes=(tally, *self._notes, *self._column_notes(key_column), *self._numbers.notes))

    def _matched_rows(self, key_column: ColumnKey) -> tuple[list[_Entry], list[PlanLine]]:
        """One entry for each record, and a line for each row that is ambiguous."""
        rows = [(row, self._cells_of(row)) for row in self._sheet.rows]
        matcher = RowMatcher(self._records, key_column, [cells.get(key_column, "") for _, cells in rows])
        rows_by_record, left_out = defaultdict[object, list[_Entry]](list), []
        for row, cells in rows:
            try:
                found = self._record_for(cells, key_column, matcher)
            except InvalidEditError as error:
                left_out.append(self._left_out(row, cells, str(error)))
                continue
            new_key = (cells.get(key_column, "").strip(), cells.get(_USER), cells.get(_COLLECTION), cells.get(_ID))
            rows_by_record[found.record.id if found else new_key].append(_Entry(row, cells, found))
        entries = []
        for first, *repeats in rows_by_record.values():
            if any(other.cells != first.cells for other in repeats):
                lines = ", ".join(str(each.row.line) for each in (first, *repeats[:5]))
                left_out.append(self._left_out(first.row, first.cells, f"lines {lines} differ about the same record"))
                continue
            entries.append(first)
            self._notes += [f"line {other.row.line} repeats line {first.row.line}" for other in repeats]
        return entries, left_out

    def _key_column(self, key: str | None) -> ColumnKey:
        """The column by which rows are matched to records. `key` is its heading, if the user has named one."""
        columns = {meaning.column for meaning in self._meanings.values()}
        names_records = self._template is not None and self._template.names_records
        if key is None:
            if usual := usual_key(columns, names_records=names_records):
                return usual
            if not names_records:
                raise InvalidEditError(f"no column is called “text”; the file has: {', '.join(self._meanings)}")
        # Without a key, the first column is tried.
        heading = next((each for each in self._meanings if key is None or loosely(each) == loosely(key)), None)
        if heading is None:
            raise InvalidEditError(f"there is no column “{key}”; the file has: {', '.join(self._meanings)}")
        # A key column that the store has no field for holds the records' names.
        may_hold_names = key is not None or not self._numbers.is_numeric(heading)
        if self._meanings[heading].is_new and TITLE not in columns and may_hold_names:
            self._meanings[heading] = self._meanings[heading]._replace(column=TITLE, is_new=False)
        elif key is None:
            raise InvalidEditError(f"no column is called “{self._title}”; name the one to match on as the key")
        return self._meanings[heading].column

    def _cells_of(self, row: Row) -> Cells:
        texts = {m.column: spelled(row.cells[name]) for name, m in self._meanings.items() if name in row.cells}
        if self._is_export:
            texts[TAGS] = ", ".join(re.findall(r'[^\[\]",]+', texts.get(TAGS, "")))
            texts = {column: text for column, text in texts.items() if text != "null" or column == TEXT}
        return {column: text for column, text in texts.items() if text.strip()}

    def _record_for(self, cells: Cells, key_column: ColumnKey, matcher: RowMatcher) -> Found | None:
        if record := self._by_id.get(cells.get(_ID, "").strip().lower()):
            return Found(record)
        if key_column not in cells or key_column == _ID:
            raise InvalidEditError(f"it has no {self._name_of(key_column)} that the store could know")
        collection = cells.get(_COLLECTION) if not self._template or self._template.collection else None
        user = cells.get(_USER, self._target.user)
        return matcher.find(cells[key_column], user and user.strip(), self._target.collection or collection)

    def _line_for(self, record: Record, row: Row, cells: Cells, key_column: ColumnKey, remark: str) -> PlanLine | None:
        """The plan's line for a row whose record was found. None if the row changes nothing."""
        fields = NamedFields(record)
        is_by_id = cells.get(_ID, "").strip().lower() == record.id
        wanted = {c: text for c, text in cells.items() if c not in _LOCATING and (is_by_id or c != key_column)}
        wanted = {c: text for c, text in wanted.items() if not (c.is_field and is_respelled(text, fields.get(c.name)))}
        if is_by_id and not self._is_export:
            wanted |= _fixed_cells(cells)
            self._emptied += self._count_emptied(fields, cells)
        elif not fields.format.key_field(record):
            wanted.pop(TITLE, None)  # it only repeats a field, such as the topics
        if self._is_export:
            wanted = put_exported(fields, row, wanted)
        elif self._sheet.is_json:
            for name, value in self._values_of(row).items():
                if wanted.pop(ColumnKey(name, True), None) is not None and not is_unchanged(value, fields.get(name)):
                    fields.set(name, value)
            fields.check()
        return self._editor.line(fields, wanted, [f"Line {row.line}", *filter(None, [remark])])

    def _count_emptied(self, fields: NamedFields, cells: Cells) -> int:
        """How many of a row's cells are empty where its record has a value."""
        empty = (m.column for m in self._meanings.values() if m.column.is_field and m.column not in cells)
        return sum(bool(spelled(fields.get(column.name)).strip()) for column in empty)

    def _values_of(self, row: Row) -> Fields:
        """The fields of a row of JSON. They are values already, and no texts to parse."""
        columns = ((self._meanings[name].column, value) for name, value in row.cells.items())
        return {column.name: value for column, value in columns if column.is_field}

    def _new_record(self, row: Row, cells: Cells, key_column: ColumnKey) -> NewRecord:
        annotation, remark = self._editor.annotation(None, cells), f"Line {row.line}"
        if self._is_export:
            return NewRecord(request_to_copy(record_in(row, cells), self._target), annotation, remark=remark)
        if self._template is None:
            raise InvalidEditError("no record has that key, and the store takes no new ones")
        named_kind = cells.get(_KIND, "").strip().lower()
        template = template_for(self._format, Kind(named_kind)) if named_kind in list(Kind) else self._template
        if self._sheet.is_json:
            values = self._values_of(row)
        else:
            values = {c.name: self._editor.value(c.name, text) for c, text in cells.items() if c.is_field}
        if not (values or TEXT in cells):
            raise InvalidEditError(f"no record has that {self._name_of(key_column)}, and the row has no values")
        details: Fields = {}
        for name, value in values.items():
            details = with_value(details, parts_of(name), value)
        if TIME in cells and parse_time(cells[TIME]) is None:
            raise InvalidEditError(f"the time “{clip(cells[TIME], 30)}” is ambiguous or none; write it as YYYY-MM-DD")
        is_named = template.names_records or template.has_sections or template.kind is Kind.EPISODE
        request = Create(
            store=self._target.store,
            format=self._target.format,
            kind=template.kind,
            text=cells.get(TEXT, "").strip() if template.kind is not Kind.DISCOVERY else "",
            key=(cells.get(TITLE, "").strip() or None) if is_named else None,
            collection=self._target.collection or (template.collection and cells.get(_COLLECTION)) or None,
            user=cells.get(_USER, "").strip() or self._target.user,
            role=cells.get(_ROLE) if template.roles else None,
            time=parse_time(cells.get(TIME)),
            details=details,
        )
        return NewRecord(request, annotation, remark=remark)

    def _left_out(self, row: Row, cells: Cells, cause: str) -> PlanLine:
        title = cells.get(TITLE) or cells.get(TEXT) or f"Line {row.line}"
        stand_in = Record(
            id=digest(self._target.store, str(row.line)),
            kind=Kind.ENTRY,
            format=self._target.format,
            store=self._target.store,
            collection="",
            title=title.strip(),
            text="\n".join(f"{column.name}: {text}" for column, text in cells.items()),
        )
        return impossible_line(stand_in, f"Line {row.line} is left out: {cause}")

    def _name_of(self, column: ColumnKey) -> str:
        return self._title if column == TITLE else column.name

    def _column_notes(self, key_column: ColumnKey) -> Sequence[str]:
        headings = {meaning.column: heading for heading, meaning in self._meanings.items()}
        by_id = "their id, or else by " if _ID in headings and key_column != _ID else ""
        notes = [f"rows are matched by {by_id}“{headings[key_column]}”"]
        if new := [meaning.column.name for meaning in self._meanings.values() if meaning.is_new]:
            notes.append(f"new fields: {', '.join(new)}")
        if self._emptied:
            notes.append(f"empty cells over a value, which stays: {self._emptied:,}; clear the field to remove it")
        if _ID not in headings and (own := [headings[each] for each in (LABEL, TAGS, COMMENT) if each in headings]):
            notes.append(f"{', '.join(own)} will stay in Memdesk; head a column “fields.{own[0]}” to store it")
        return notes
