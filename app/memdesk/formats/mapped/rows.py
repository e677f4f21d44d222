"""A store as numbered rows: the lines of a text, the rows of a table, or a JSON file as one row."""

from __future__ import annotations

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memdesk.formats.mapped.paths import is_blob
from memdesk.formats.pieces import Piece
from memdesk.model.records import Record
from memdesk.model.values import ABSENT, Fields, escape_surrogates
from memdesk.storage.json import splice as json_splice


class Row(NamedTuple):
    number: int
    value: Any
    follows: str | None = None  # the mark of the row before it, where rows have no lasting number
    is_bare: bool = False  # it is stored as one value, and not as an object


class Rows(ABC):
    """Its changing methods stage their work, which `flush` hands to the backing."""

    # The names of the columns, where the store declares them.
    columns: Sequence[str] = ()
    # The table's name, if they are one of several.
    name = ""
    # What was skipped on opening.
    notes: Sequence[str] = ()
    # Is told of each row that is skipped.
    warn: Callable[[str], None] | None = None

    @abstractmethod
    def all(self) -> Iterator[Row]: ...

    @abstractmethod
    def at(self, number: int) -> Row | None: ...

    @abstractmethod
    def sample(self, count: int) -> list[Row]:
        """So many from the start, and as many from the end."""

    @abstractmethod
    def where(self, number: int) -> str:
        """How a warning names a row."""

    @abstractmethod
    def replace(self, number: int, old: Any, new: Any) -> None: ...

    def flush(self) -> None:  # noqa: B027 - a table is written at once
        pass


class RecordRows(Rows):
    """Rows that can each be a record."""

    @abstractmethod
    def pieces(self, read: Callable[[Row], Record]) -> list[Piece]: ...

    @abstractmethod
    def remove(self, numbers: Collection[int]) -> dict[int, Fields]:
        """Returns what `put_back` needs to know of each, for its record's `extra`."""

    @abstractmethod
    def put_back(self, records: Sequence[Record]) -> list[int]:
        """Returns their numbers."""

    @abstractmethod
    def append(self, fields: Fields, *, is_bare: bool) -> int:
        """Returns the new row's number."""

    def self_filling(self) -> Collection[str]:
        """The columns that the store fills itself in a new row."""
        return ()


def json_in(cell: Any) -> Any:
    """The value that a cell spells in JSON, or ABSENT."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell) if isinstance(cell, str) else ABSENT
    return ABSENT


def decoded(cells: Fields, json_columns: Iterable[str]) -> Fields:
    """The cells, with the JSON in these columns parsed. A cell that is no JSON stays as it is."""
    parsed = {name: json_in(cells.get(name)) for name in json_columns}
    return cells | {name: value for name, value in parsed.items() if value is not ABSENT}


def json_cell(old: Any, value: Any) -> Any:
    """What a column for JSON is to hold, in the spelling of the `old` cell. Plain text in it stays plain."""
    if (before := json_in(old)) is not ABSENT:
        return json_splice.rewrite(old, before, value, escape=False)
    is_plain = value is None or (isinstance(value, str) and old not in (None, ""))
    return value if is_plain else escape_surrogates(json.dumps(value, ensure_ascii=False))


def changed_fields(old: Fields, new: Fields) -> Fields:
    return {name: value for name, value in new.items() if name not in old or json.dumps(value) != json.dumps(old[name])}


def json_columns_among(rows: Sequence[Fields]) -> list[str]:
    """The columns in which nearly every filled cell is a JSON object or list, or every one a JSON string."""
    found = []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [json_in(_unpacked(row[name])) for row in rows if row.get(name) not in (None, "", "null")]
        containers = sum(isinstance(value, dict | list) for value in values)
        is_all_json = ABSENT not in values and any(isinstance(value, str) for value in values)
        if containers > 0.6 * len(values) or is_all_json:
            found.append(name)
    return found


def text_in(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _unpacked(cell: Any) -> Any:
    return text_in(base64.b64decode(cell["blob"])) if is_blob(cell) else cell
