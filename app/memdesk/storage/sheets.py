"""Reading a table as people save it: as CSV with any separator, as a workbook, or as JSON lines."""

from __future__ import annotations

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from memdesk.model.errors import StoreError
from memdesk.model.limits import LARGEST_FILE, is_too_deep
from memdesk.model.records import clip
from memdesk.model.units import UNIT
from memdesk.model.units import is_known as is_known_unit
from memdesk.storage.files.encoding import decode
from memdesk.storage.files.settled import read_settled

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SEPARATORS = "\t;,|"
NAMED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*?[\r\n]+')
SAMPLED_ROWS = 200
# A spreadsheet would run a cell that starts so.
_FORMULA_START = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
# And it would take a text such as 007 for a number, and respell it.
_LOSES_DIGITS = re.compile(r"'*(?:0\d+|\d{16,}|\d+[eE]\d+)$")

IsKnown = Callable[[str], bool]  # whether a cell is a heading that the reader expects


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]  # by heading: texts, or any JSON values from JSON lines


@dataclass
class Sheet:
    headings: list[str]
    rows: list[Row]
    separator: str = ""
    is_json: bool = False
    notes: list[str] = field(default_factory=list)  # what was left out
    true_numbers: frozenset[str] = frozenset()  # the cells that a workbook holds as numbers, which have one reading


def guarded(text: str, *, keeps_digits: bool = False) -> str:
    """The text as a cell that no spreadsheet takes for a formula."""
    return "'" + text if _FORMULA_START.match(text) or (keeps_digits and _LOSES_DIGITS.match(text)) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and (_FORMULA_START.match(cell) or _LOSES_DIGITS.match(cell)) else cell


def read_sheet(path: Path, sheet_name: str | None, is_known: IsKnown, *, is_json: bool = False) -> Sheet:
    """Raises StoreError. Without `is_json`, the start of the file shows whether it is JSON."""
    data = read_settled(path, 1.0).data
    try:
        if data.startswith(_WORKBOOKS):
            return _from_workbook(data, sheet_name, is_known)
        text, encoding = decode(data)
        is_json = is_json or bool(re.match(r'\s*(\{\s*["}]|\[\s*\{)', text))
        sheet = _from_json_lines(text) if is_json else _from_separated(text, is_known)
    except ValueError as error:
        raise StoreError(str(path), str(error)) from error
    if not encoding.is_unicode:
        sheet.notes.append(f"the file was read as {encoding.label}")
    return sheet


def pasted_rows(text: str) -> list[list[str]]:
    """The cells of a block that was copied from a spreadsheet. An empty line is an empty cell."""
    try:
        return [list(map(unguarded, cells)) or [""] for _, cells in _split(text, "\t")]
    except ValueError:  # a quotation mark that is part of the text
        return [list(map(unguarded, line.split("\t"))) for line in re.split(r"\r\n|\r|\n", text.rstrip("\r\n"))]


def _split(text: str, separator: str, *, strict: bool = True, most: int | None = None) -> list[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    csv.field_size_limit(LARGEST_FILE)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    rows, line = [], 1
    try:
        for cells in islice(reader, most):
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"has a quotation mark in line {line} that is not closed where its cell ends") from error
    return rows


def _from_separated(text: str, is_known: IsKnown) -> Sheet:
    if named := NAMED_SEPARATOR.match(text):
        separator, text = named[1], "\n" + text[named.end() :]
    else:
        separator = max(SEPARATORS, key=lambda each: evenness(text, each))
    # Spaces after a closing quotation mark are padding.
    padded = re.compile(rf'" +(?={re.escape(separator)}|\r|\n|$)')
    try:
        rows = _split(text, separator)
    except ValueError:
        rows = _split(padded.sub('"', text), separator)
    sheet = _under_header([(line, list(map(unguarded, cells))) for line, cells in rows], is_known)
    sheet.separator = separator
    return sheet


def evenness(text: str, separator: str) -> tuple[int, int]:
    """How many rows this separator cuts into the same number of cells, and that number."""
    rows = _split(text, separator, strict=False, most=SAMPLED_ROWS)
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    is_single_column = 2 * widths.total() <= sum(bool(cells) for _, cells in rows)
    return (0, 0) if is_single_column else max((count, width) for width, count in widths.items())


def _from_workbook(data: bytes, name: str | None, is_known: IsKnown) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        filled = [each for each in book.sheet_names if book.get_sheet_by_name(each).height]
        chosen = next((each for each in filled if name is None or each.casefold() == name.casefold()), None)
        if chosen is None:
            raise ValueError(f"has no sheet “{name}”; it has: {', '.join(filled)}" if filled else "is empty")
        rows = book.get_sheet_by_name(chosen).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(f"is damaged, protected by a password, or no workbook ({error})") from error
    sheet = _under_header([(line, list(map(_as_text, cells))) for line, cells in enumerate(rows, 1)], is_known)
    sheet.true_numbers = frozenset(_as_text(cell) for cells in rows for cell in cells if isinstance(cell, float))
    if name is None and filled[1:]:
        sheet.notes.append(f"only the sheet “{chosen}” was read; name another as the sheet: {', '.join(filled[1:])}")
    return sheet


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, float):
        # A spreadsheet shows fifteen digits.
        return str(int(value)) if value.is_integer() and abs(value) <= 2**53 else f"{value:.15g}"
    return value.isoformat() if isinstance(value, date | time) else unguarded(str(value))


def _under_header(rows: Sequence[tuple[int, list[str]]], is_known: IsKnown) -> Sheet:
    rows = [(line, cells) for line, cells in rows if any(map(str.strip, cells))]
    if not rows:
        raise ValueError("is empty")
    start = header_among([cells for _, cells in rows[:SAMPLED_ROWS]], is_known)
    headings = [" ".join(cell.split()) for cell in rows[start][1]]
    notes = [f"line {line} stands above the header and was left out: {_quote(cells)}" for line, cells in rows[:start]]
    body = rows[start + 1 :]
    if body and (units := _units_in(body[0][1])):
        headings = [f"{name} ({units[n]})" if name and n in units else name for n, name in enumerate(headings)]
        notes.append(f"line {body.pop(0)[0]} was read as the columns' units")
    if twice := [name for name, count in Counter(map(str.casefold, filter(None, headings))).items() if count > 1]:
        raise ValueError(f"has two columns called “{twice[0]}”; rename or remove one")
    sheet, unnamed = Sheet(list(filter(None, headings)), [], notes=notes), set[int]()
    for line, cells in body:
        if any(map(str.strip, cells[len(headings) :])):
            raise ValueError(
                f"has more cells in line {line} than its header has; put quotation marks around a cell that holds the "
                "separator"
            )
        if [" ".join(cell.split()) for cell in cells] == headings:
            notes.append(f"line {line} repeats the header and was left out")
            continue
        named = list(zip(headings, cells, strict=False))
        unnamed.update(number for number, (name, cell) in enumerate(named, 1) if cell.strip() and not name)
        sheet.rows.append(Row(line, {name: cell for name, cell in named if name}))
    notes += [f"column {number} has no heading and was left out" for number in sorted(unnamed)]
    return sheet


def header_among(rows: Sequence[Sequence[str]], is_known: IsKnown) -> int:
    """The row with the most known headings. Among equals: the first without numbers that names every column in use.

    A column of row numbers, on the left, may go without a name.
    """
    filled = [{number for number, cell in enumerate(cells) if cell.strip()} for cells in rows]
    wide = [columns for columns in filled if len(columns) > 1]
    uses = Counter(number for columns in wide for number in columns)
    in_use = {number for number, count in uses.items() if 2 * count > len(wide)} - {0}

    def merit(number: int) -> tuple[bool, int, bool, bool]:
        cells, columns = rows[number], filled[number]
        has_numbers = any(re.fullmatch(r"\s*[-+−]?\d[\d.,]*\s*", cell) for cell in cells)
        return len(columns) > 1, sum(map(is_known, set(cells))), not has_numbers, columns >= in_use

    return max(range(len(rows)), key=merit) if wide else 0


def _units_in(cells: Sequence[str]) -> dict[int, str]:
    """By column. Empty unless the row holds only units, and none under the first heading: K may be potassium."""
    units = {number: cell.strip(" ()[]") for number, cell in enumerate(cells) if cell.strip(" -–")}
    are_units = all(re.fullmatch(UNIT, unit) and is_known_unit(unit) for unit in units.values())
    return units if are_units and 0 not in units else {}


def _quote(cells: Sequence[str]) -> str:
    return f"“{clip(' '.join(cells), 60)}”"


def _from_json_lines(text: str) -> Sheet:
    """A file that is one JSON list of objects is taken too."""
    if re.match(r"\s*\[\s*\{", text):
        items = list(enumerate(_parsed(text, "the file"), 1))
    else:
        lines = enumerate(re.split(r"\r\n|\r|\n", text), 1)
        items = [(number, _parsed(line, f"line {number}")) for number, line in lines if line.strip()]
    if odd := [number for number, item in items if not isinstance(item, dict) or is_too_deep(item)]:
        raise ValueError(f"has no JSON object, or one that is nested too deeply, in line {odd[0]}")
    headings = list(dict.fromkeys(name for _, item in items for name in item))
    return Sheet(headings, [Row(number, item) for number, item in items], is_json=True)


def _parsed(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not JSON lines: {where} is not valid JSON ({getattr(error, 'msg', error)})") from error
