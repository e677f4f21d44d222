"""Changing one field in many records, editing, copying and pasting cells, and importing a table."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from memdesk.features.copying.carrying import target_at
from memdesk.features.feature import Feature
from memdesk.features.tables.cell_texts import (
    changes_in,
    converted,
    habit_in_index,
    require_unit,
    spelled,
    target_meant,
    value_from_text,
)
from memdesk.features.tables.importing import Import
from memdesk.features.tables.named_fields import NamedFields, name_meant
from memdesk.features.tables.pasting import plan_pasting
from memdesk.features.tables.row_edits import RowEditor
from memdesk.features.tables.table_text import Table, about_text, table_of
from memdesk.model.changes import Change
from memdesk.model.columns import ColumnKey, PasteSpot
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.progress import Progress
from memdesk.model.records import Record, clip
from memdesk.model.stores import short_name
from memdesk.model.values import ABSENT, as_stored
from memdesk.storage.sheets import read_sheet
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.planning import commit_plan, impossible_line, line_for, new_plan
from memdesk.workspace.plans import Plan

FieldChange = Callable[[NamedFields, str], None]


class TablesFeature(Feature):
    def set_field(self, ids: Sequence[str], field: str, value: Any, *, is_typed: bool = False) -> Plan:
        """Plan giving a field this value. One that `is_typed` is a text, to be read as in a cell of that column."""
        value = as_stored(value, field)
        editor = RowEditor(self._workspace)

        def put(fields: NamedFields, name: str) -> None:
            new = value_from_text(value, fields.get(name), editor.habit(name), name) if is_typed else value
            fields.set(name, new)

        return self._plan(ids, field, "Set {}", put, must_exist=False)

    def clear_field(self, ids: Sequence[str], field: str) -> Plan:
        return self._plan(ids, field, "Clear {}", lambda fields, name: fields.set(name, ABSENT))

    def rename_field(self, ids: Sequence[str], field: str, new_name: str) -> Plan:
        if not new_name.strip():
            raise InvalidEditError("give the field's new name")
        return self._plan(ids, field, "Rename {}", lambda fields, name: fields.rename(name, new_name.strip()))

    def convert_field(self, ids: Sequence[str], field: str, to: str) -> Plan:
        """Plan converting a field to `number`, `text`, `boolean` or `list`, or to a unit."""
        name = name_meant(field, {name for each in self._fields_of(ids) for name in each.names})
        habit = habit_in_index(self._workspace, name)
        target = target_meant(to, habit)

        def convert(fields: NamedFields, name: str) -> None:
            if (old := fields.get(name)) is not None:
                fields.set(name, converted(old, target, habit))

        plan = self._plan(ids, name, "Convert {} to " + target, convert)
        is_assumed = habit.unit and habit.has_bare_numbers and target not in ("text", "boolean", "list")
        assumption = [f"numbers without a unit are taken to be in {habit.unit}"] if is_assumed else []
        return replace(plan, notes=(*plan.notes, *assumption))

    def import_file(
        self,
        file: PathOrUrl,
        store: PathOrUrl,
        *,
        key: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        collection: str | None = None,
        user: str | None = None,
    ) -> Plan:
        """Plan adding and updating records from CSV, TSV, a workbook or JSON lines."""
        target, path = target_at(self._workspace, store, collection, user), Path(location_of(file))
        if not path.exists():
            raise NotFoundError(f"{path} does not exist")
        importing = Import(self._workspace, partial(read_sheet, path, sheet), target, decimal)
        return importing.plan(clip(path.name, 60), key, self._report)

    def cell(self, identifier: str, column: ColumnKey) -> tuple[Record, str]:
        """A record, and the text with which the editor of one of its cells starts."""
        record = self._workspace.record(identifier)
        if record is None:
            raise NotFoundError("that record is no longer there")
        if column.is_field:
            return record, spelled(NamedFields(record).get(column.name))
        return record, about_text(record, column, self._workspace.settings.labels())

    def edit_cell(self, record: Record, column: ColumnKey, text: str) -> Change | None:
        editor, fields = RowEditor(self._workspace), NamedFields(record)
        if fields.format.read_only and column.is_field:
            raise fields.format.refusal(record.store)
        if column.is_field:
            require_unit(text, fields.get(column.name), editor.habit(column.name))
        if refusals := editor.put(NamedFields(record), {column: text}):
            raise InvalidEditError(refusals[0])
        line = editor.line(fields, {column: text})
        summary = "" if line and line.edit else f"Edit the {column.name} of 1 record"
        return commit_plan(self._workspace, Plan("", (line,), summary)) if line else None

    def as_text(self, ids: Sequence[str], columns: Sequence[ColumnKey]) -> str:
        """Rows as a spreadsheet takes them from the clipboard, under their headings."""
        return self._table(self._workspace.records_in_rows(ids), columns).as_text("\t", "\n")

    def cell_as_text(self, identifier: str, column: ColumnKey) -> str:
        """One cell as a spreadsheet takes it from the clipboard."""
        table = self._table(self._workspace.records([identifier]), [column])
        return table.as_text("\t", "\n", with_headings=False).removesuffix("\n")

    def _table(self, records: Sequence[Record], columns: Sequence[ColumnKey]) -> Table:
        given = self._workspace.uses.times([record.id for record in records])
        return table_of(records, columns, self._workspace.settings.labels(), given)

    def paste(self, text: str, spot: PasteSpot) -> Plan:
        return plan_pasting(self._workspace, text, spot)

    def _fields_of(self, ids: Sequence[str]) -> list[NamedFields]:
        return list(map(NamedFields, self._workspace.records_in_rows(ids)))

    def _plan(
        self, ids: Sequence[str], field: str, title: str, change: FieldChange, *, must_exist: bool = True
    ) -> Plan:
        """A record that cannot be changed is listed with the reason."""
        every = self._fields_of(ids)
        name = name_meant(field, {name for each in every for name in each.names})
        holders = [each for each in every if name in each.names or not must_exist]
        if every and not holders:
            raise NotFoundError(f"none of these records has a field “{field}”")
        refused, changed = [], []
        for done, fields in enumerate(holders):
            self._report(Progress("Planning", done, len(holders)))
            record = fields.record
            try:
                change(fields, name)
                fields.check()
            except InvalidEditError as error:
                refused.append(impossible_line(record, f"Not changed: {error}"))
                continue
            if json.dumps(fields.fields) != json.dumps(record.fields):
                changed.append(line_for(record, fields.fields, f"{changes_in(fields)} · {short_name(record.store)}"))
        counts = {
            "to change": len(changed),
            "that cannot be changed": len(refused),
            "that need no change": len(holders) - len(changed) - len(refused),
            f"without {name}": len(every) - len(holders),
        }
        tally = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        heading = title.replace("{}", name, 1)
        return replace(new_plan(heading, [*changed, *refused], heading), notes=(tally,) if tally else ())
