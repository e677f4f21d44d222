"""Planning the paste of a block of cells into the list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from memdesk.features.tables.headings import Meaning, loosely, meanings_of
from memdesk.features.tables.named_fields import NamedFields
from memdesk.features.tables.row_edits import RowEditor
from memdesk.features.tables.row_matching import RowMatcher
from memdesk.features.tables.sheet_numbers import SheetNumbers
from memdesk.features.tables.table_text import title_heading
from memdesk.model.columns import TITLE, About, ColumnKey, PasteSpot
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.storage.sheets import Row, Sheet, pasted_rows
from memdesk.workspace.planning import new_plan
from memdesk.workspace.plans import Plan
from memdesk.workspace.workspace import Workspace


def plan_pasting(workspace: Workspace, text: str, spot: PasteSpot) -> Plan:
    """A block goes down and to the right from the current cell, or into the selected rows; one row fills all.

    Under a header, each column goes to the one of its name. If one holds the records' names, so does each row.
    """
    block = pasted_rows(text)
    if not block:
        raise InvalidEditError("there is no text to paste")
    title = title_heading(workspace.records(spot.listed[spot.row : spot.row + 1]))
    named = _meanings_in_header(block, spot.columns, title)
    meanings = named or _meanings_by_place(block, spot)
    rows = [dict(zip(meanings, cells, strict=False)) for cells in (block[1:] if named else block)]
    if len(rows) == 1 and not named:
        rows *= max(1, len(spot.selected))
    ids: Sequence[str] = spot.selected if len(spot.selected) >= len(rows) else spot.listed[spot.row :]
    key = next((name for name, meaning in meanings.items() if named and meaning.column == TITLE), None)
    if not key and 1 < len(spot.selected) < len(rows):
        raise InvalidEditError(f"the block has {len(rows):,} rows, and only {len(spot.selected):,} are selected")
    pairs, notes = _by_name(workspace, spot, rows, key) if key else _by_place(workspace, ids, rows)
    sheet = Sheet(list(meanings), [Row(number, cells) for number, cells in enumerate(rows, 1)])
    numbers = SheetNumbers(sheet, meanings, None, lambda name: editor.habit(name))
    editor: RowEditor = RowEditor(workspace, numbers.respelled)
    lines = []
    for record, cells in pairs:
        wanted = {meanings[name].column: cell for name, cell in cells.items() if name != key}
        if line := editor.line(NamedFields(record), wanted):
            lines.append(line)
    if unchanged := len(pairs) - len(lines):
        notes.append(f"rows that already read so: {unchanged:,}")
    names = ", ".join(meaning.column.name for name, meaning in meanings.items() if name != key)
    return replace(new_plan(f"Paste into {names}", lines, f"Paste into {names}"), notes=(*notes, *numbers.notes))


def _meanings_in_header(block: list[list[str]], columns: Sequence[ColumnKey], title: str) -> dict[str, Meaning]:
    """Empty unless the first row is a header: most of its cells name a column."""
    headings = [cell.strip() for cell in block[0]]
    if len(block) < 2 or not all(headings) or len(set(map(loosely, headings))) < len(headings):
        return {}
    meanings = meanings_of(headings, [column.name for column in columns if column.is_field], title, list(About))
    return meanings if 2 * sum(not meaning.is_new for meaning in meanings.values()) >= len(meanings) else {}


def _meanings_by_place(block: list[list[str]], spot: PasteSpot) -> dict[str, Meaning]:
    room, width = spot.shown[spot.column :], max(map(len, block))
    if width > len(room):
        raise InvalidEditError(f"the block has {width:,} columns, and there are only {len(room):,} from this cell on")
    return {f"{column.name} ({number})": Meaning(column) for number, column in enumerate(room[:width], 1)}


Pairs = tuple[list[tuple[Record, dict[str, str]]], list[str]]


def _by_place(workspace: Workspace, ids: Sequence[str], rows: list[dict[str, str]]) -> Pairs:
    if len(rows) > len(ids):
        raise InvalidEditError(f"the block has {len(rows):,} rows, and there are only {len(ids):,} from this cell on")
    records = workspace.records(ids[: len(rows)])
    if len(records) < len(rows):
        raise InvalidEditError("the list has changed meanwhile; paste again")
    return list(zip(records, rows, strict=True)), []


def _by_name(workspace: Workspace, spot: PasteSpot, rows: list[dict[str, str]], key: str) -> Pairs:
    matcher = RowMatcher(workspace.records(list(spot.listed)), TITLE, [cells.get(key, "") for cells in rows])
    pairs, notes = dict[str, tuple[Record, dict[str, str]]](), [f"rows are matched by “{key}”"]
    for cells in rows:
        found = matcher.find(name := cells.get(key, ""), None, None)
        if found is None or found.is_doubtful:
            if any(cells.values()):
                notes.append(f"“{name}” is not in this list, and was left out")
        elif pairs.setdefault(found.record.id, (found.record, cells))[1] != cells:
            raise InvalidEditError(f"two rows differ about “{name}”")
    return list(pairs.values()), notes
