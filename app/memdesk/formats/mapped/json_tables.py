"""A table that a JSON file stores by column, or as lists below one list of headings, read as one object a row."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

from memdesk.formats.mapped.guessing import is_known_heading
from memdesk.formats.mapped.paths import members
from memdesk.formats.mapped.text_rows import WholeJson
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.values import Fields
from memdesk.storage.files.textfile import TextFile

# The field for a row's label, where pandas has kept the labels in a list of their own.
_INDEX = "(index)"
_LOOKED_AT = 50


class _Content(enum.Enum):
    """What a column holds."""

    PROSE = enum.auto()
    LABEL = enum.auto()
    NESTED = enum.auto()
    MIXED = enum.auto()


class JsonTable(WholeJson):
    """Its one row holds the table's rows: by their keys if the columns have keys, and otherwise in a list."""

    def __init__(self, file: TextFile) -> None:
        super().__init__(file)
        columns = _columns_of(self._stored)
        if columns is None:
            raise StoreError(file.location, "is not a table whose columns all have the same rows")
        self._names = list(columns)
        first = columns[self._names[0]]
        rows = {key: {name: cells[key] for name, cells in columns.items()} for key, _ in members(first)}
        self._value = rows if isinstance(first, dict) else list(rows.values())

    def replace(self, number: int, old: Any, new: Any) -> None:
        if any(row.keys() != set(self._names) for _, row in members(new)):
            raise InvalidEditError("the fields are the columns of a table, so none can be added or removed")
        self._value = new

    def _to_store(self) -> Any:
        rows = self._value
        if isinstance(rows, dict):
            return {name: {key: row[name] for key, row in rows.items()} for name in self._names}
        if not _is_split(self._stored):
            return {name: [row[name] for row in rows] for name in self._names}
        data = [[row[name] for name in self._stored["columns"]] for row in rows]
        return {**self._stored, "data": data} | ({"index": [r[_INDEX] for r in rows]} if _INDEX in self._names else {})


def looks_like_table(top: Any) -> bool:
    """Whether the values are columns. Records under their ids, or each user's notes, can have the same outline."""
    columns = _columns_of(top)
    if columns is None or _is_split(top):
        return columns is not None
    samples = {name: [cell for _, cell in members(cells)][:_LOOKED_AT] for name, cells in columns.items()}
    contents = [_content_of(cells) for cells in samples.values()]
    if _Content.PROSE not in contents or _Content.MIXED in contents:
        return False
    first = next(iter(columns.values()))
    if isinstance(first, list):  # two lists are often equally long by chance
        return _Content.LABEL in contents and len(first) > 2 and any(map(_is_heading, columns))
    if all(map(str.isdecimal, first)):
        return len(set(contents)) > 1 or any(map(_is_heading, columns))
    return any(map(_is_heading, columns)) and not any(map(_is_heading, first))


def _is_heading(name: str) -> bool:
    """`note_7` is a record's key."""
    return not name[-1:].isdecimal() and (is_known_heading(name) or is_known_heading(name.removesuffix("s")))


def _content_of(cells: Sequence[Any]) -> _Content:
    filled = [cell for cell in cells if cell is not None]
    texts = [cell for cell in filled if isinstance(cell, str)]
    if 0 < len(texts) < len(filled):
        return _Content.MIXED
    if any(" " in text or not text.isascii() for text in texts):
        return _Content.PROSE
    return _Content.NESTED if any(isinstance(cell, dict | list) for cell in filled) else _Content.LABEL


def _is_split(top: Fields) -> bool:
    """As pandas writes with orient="split"."""
    return top.keys() - {"index"} == {"columns", "data"} and all(isinstance(each, list) for each in top.values())


def _columns_of(top: Any) -> dict[str, Any] | None:
    """The cells of each column. None unless all columns have the same rows, in the same order."""
    if not isinstance(top, dict) or not top:
        return None
    columns = _split_columns(top) if _is_split(top) else top
    if not columns or not all(isinstance(cells, dict | list) for cells in columns.values()):
        return None
    first, *others = ((type(cells), [key for key, _ in members(cells)]) for cells in columns.values())
    return columns if all(other == first for other in others) else None


def _split_columns(top: Fields) -> dict[str, Any] | None:
    names, data = top["columns"], top["data"]
    if not all(isinstance(name, str) for name in names) or len({*names, _INDEX}) <= len(names):
        return None
    if not all(isinstance(row, list) and len(row) == len(names) for row in data):
        return None
    columns = {name: [row[number] for row in data] for number, name in enumerate(names)}
    return columns | ({_INDEX: top["index"]} if "index" in top else {})
