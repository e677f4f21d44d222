"""Putting the cells of one row into its record."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from memdesk.features.editing.typed_text import fields_with_text
from memdesk.features.tables.cell_texts import (
    Habit,
    changes_in,
    habit_in_index,
    is_unchanged,
    says_the_same,
    value_from_text,
)
from memdesk.features.tables.named_fields import NamedFields
from memdesk.features.tables.table_text import about_text
from memdesk.features.tags import steps_towards
from memdesk.model.changes import Step
from memdesk.model.columns import COMMENT, LABEL, TAGS, TEXT, TIME, TIMES_GIVEN, TITLE, ColumnKey
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.review import Annotation, tags_in
from memdesk.model.stores import short_name
from memdesk.model.times import parse_time
from memdesk.model.values import ABSENT, printable
from memdesk.workspace.planning import line_for
from memdesk.workspace.plans import PlanLine
from memdesk.workspace.workspace import Workspace

Cells = Mapping[ColumnKey, str]


class RowEditor:
    def __init__(self, workspace: Workspace, respell: Callable[[str, str], str] = lambda name, text: text) -> None:
        """`respell` is given a field's name and a cell that differs from it, and returns the text to read."""
        self._workspace, self._respell = workspace, respell
        self.habits: dict[str, Habit] = {}
        self._labels = workspace.settings.labels()

    def habit(self, name: str) -> Habit:
        if name not in self.habits:
            self.habits[name] = habit_in_index(self._workspace, name)
        return self.habits[name]

    def value(self, name: str, text: str, old: Any = ABSENT) -> Any:
        return value_from_text(self._respell(name, text), old, self.habit(name), name)

    def put(self, fields: NamedFields, cells: Cells) -> list[str]:
        """Put in each cell that can be. Returns why the others cannot. An empty cell removes its field."""
        refusals = []
        for column, text in sorted(cells.items(), key=lambda cell: cell[0] != TEXT):
            before = fields.fields
            try:
                self._put_cell(fields, column, text)
                if fields.fields is not before:
                    fields.check()
            except InvalidEditError as error:
                fields.replace(before)
                refusals.append(str(error))
        return refusals

    def line(self, fields: NamedFields, cells: Cells, remarks: Sequence[str] = ()) -> PlanLine | None:
        """None if the record already is as the cells say."""
        record, refusals = fields.record, self.put(fields, cells)
        annotations = steps_towards(record.id, Annotation(record.tags, record.comment), self.annotation(record, cells))
        if fields.fields is record.fields and not (annotations or refusals):
            return None
        said = [*(f"Not changed: {each}" for each in refusals), changes_in(fields), *remarks, short_name(record.store)]
        remark = " · ".join(filter(None, said))
        line = PlanLine(Step(record, record), remark)
        if fields.fields is not record.fields:
            line = line_for(record, fields.fields, remark)
        return replace(
            line, annotations=tuple(annotations), ticked=bool(line.edit or annotations), is_impossible=bool(refusals)
        )

    def annotation(self, record: Record | None, cells: Cells) -> Annotation:
        """The tags and comment that these cells give a record."""
        tags = list(record.tags) if record else []
        if TAGS in cells:
            given = tags_in(cells[TAGS])
            keeps_label = not any(tag in self._labels for tag in given)
            tags = [*given, *(tag for tag in tags if tag in self._labels and keeps_label)]
        if LABEL in cells:
            tags = [*(tag for tag in tags if tag not in self._labels), *tags_in(cells[LABEL])]
        comment = cells.get(COMMENT, record.comment if record else "")
        return Annotation(tuple(dict.fromkeys(tags)), printable(comment.strip()))

    def _put_cell(self, fields: NamedFields, column: ColumnKey, text: str) -> None:
        record, is_no_part_of_it = fields.record, column in (LABEL, TAGS, COMMENT, TIMES_GIVEN)
        if column.is_field:
            self._put_field(fields, column.name, text)
        elif is_no_part_of_it or says_the_same(text, about_text(record, column, self._labels)):
            return
        elif column == TEXT:
            if not text.strip():
                raise InvalidEditError("the text cannot be empty; delete the record instead")
            fields.replace(fields_with_text(replace(record, fields=fields.fields), text.replace("\r\n", "\n").strip()))
        elif column == TITLE and (holder := fields.format.key_field(record)):
            fields.replace({**fields.fields, holder: text.strip()})
        elif not (column == TIME and _is_same_minute(text, record)):
            raise InvalidEditError(f"the {column.name} cannot be edited in a table")

    def _put_field(self, fields: NamedFields, name: str, text: str) -> None:
        # The cell is compared with the record as it was, or an old copy of the text would take the new text back.
        old = NamedFields(fields.record).get(name) if fields.fields is not fields.record.fields else fields.get(name)
        if says_the_same(text, old):
            return
        new = self.value(name, text, old) if text.strip() else ABSENT
        if is_unchanged(new, old):
            return
        before = fields.fields
        fields.set(name, new)
        if isinstance(old, str) and not isinstance(new, str) and new is not ABSENT:
            try:
                fields.check()
            except InvalidEditError:  # the framework takes only text here, whatever other records look like
                fields.replace(before)
                fields.set(name, text.strip())


def _is_same_minute(text: str, record: Record) -> bool:
    """A spreadsheet drops a time's seconds."""
    moment = parse_time(text)
    return bool(moment and record.time and abs((moment - record.time).total_seconds()) < 60)
