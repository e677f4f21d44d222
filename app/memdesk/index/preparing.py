"""Working out the rows, words and cells of records. It needs no database, so it can run while another batch lands."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memdesk.index import schema
from memdesk.index.cells import ANY_RECORD, Type, cell_in_text, cell_of, values_of
from memdesk.index.comparing import Entry
from memdesk.model.records import Collection, Kind, Record, Shape

# Longer words, such as encoded images, are not worth the trigrams. One word stands in for them all.
LONGEST_WORD = 80
_BLANKED = bytes(32 if code == 32 else 120 for code in range(256))
_TOO_LONG = b"x" * (LONGEST_WORD + 1)

# A field's name, and the type and unit of a value.
VariantKey = tuple[str, Type, str]
# For a field's dotted path, its name as a column. None if it is no column, and keeps that path as its name.
ColumnName = Callable[[str], "str | None"]
_TEXT, _NUMBER = Type.TEXT, Type.NUMBER  # looking these up for each value takes a tenth of the time
_EVERY: VariantKey = (ANY_RECORD, Type.OTHER, "")


class Row(NamedTuple):
    tier: int
    epoch: float  # 0 without a time
    values: tuple[Any, ...]  # the columns of `records` but for the number
    words: bytes
    cells: list[tuple[VariantKey, Any]]
    has_time: bool


class Tally:
    """How often each variant of each field occurs among records of one kind in one store."""

    def __init__(self) -> None:
        self.sizes = Counter[VariantKey]()
        self.places: dict[str, int] = {}  # of the columns, by name
        self._numbers: dict[VariantKey, list[float]] = {}

    def note_number(self, variant: VariantKey, number: Any) -> None:
        if number:
            self._numbers.setdefault(variant, []).append(abs(number))

    def magnitude(self, variant: VariantKey) -> tuple[float, int]:
        """The sum of the logarithms of its numbers that are not zero, and their count."""
        numbers = self._numbers.get(variant, ())
        return sum(map(math.log10, numbers)), len(numbers)


class NewRows:
    """Records to add to the index, of one store or of several."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.tallies: dict[tuple[int, Kind], Tally] = {}
        self.added = Counter[int]()  # by store
        self.words: set[bytes] = set()
        self.weight = 0

    def add(
        self, store: int, entries: Sequence[Entry], collections: Mapping[str, Collection], column_name: ColumnName
    ) -> None:
        for entry in entries:
            record = entry.record
            tally = self.tallies.get((store, record.kind)) or self.tallies.setdefault((store, record.kind), Tally())
            is_message = record.kind is Kind.MESSAGE
            cells = message_cells(record, tally) if is_message else _cells(record, tally, column_name)
            words = schema.words_of(record)
            self.words.update(words.split())
            listed = collections[record.collection].shape is Shape.RECORDS
            values = (record.id, store, int(listed), entry.digest, *entry.values)
            indexed = indexed_words(record, store, words)
            epoch = entry.values[0]
            self.rows.append(Row(schema.tier_of(record.kind), epoch or 0, values, indexed, cells, epoch is not None))
            self.weight += entry.weight
        self.added[store] += len(entries)


def indexed_words(record: Record, store: int, words: bytes) -> bytes:
    has_long_word = len(words) > LONGEST_WORD and _TOO_LONG in words.translate(_BLANKED)
    return words + schema.facets_of(record, store) + (f" {schema.LONG_WORD}".encode() if has_long_word else b"")


def named_values(record: Record, column_name: ColumnName) -> Iterable[tuple[str, bool, Any]]:
    """Each value with its field's name, and whether that field is a column."""
    found: dict[str, tuple[str, bool, Any]] = {}
    for path, value in values_of(record.fields).items():
        if name := column_name(path):
            found[name] = name, True, value
        else:
            found.setdefault(path, (path, False, value))
    return found.values()


def _cells(record: Record, tally: Tally, column_name: ColumnName) -> list[tuple[VariantKey, Any]]:
    cells, variants = [], [_EVERY]
    for place, (name, is_column, value) in enumerate(named_values(record, column_name)):
        type_, unit, key = cell_of(value)
        variants.append(variant := (name, type_, unit))
        cells.append((variant, key))
        if is_column and name not in tally.places:
            tally.places[name] = place
        if type_ is Type.NUMBER:
            tally.note_number(variant, key)
    tally.sizes.update(variants)
    return cells


def message_cells(record: Record, tally: Tally) -> list[tuple[VariantKey, Any]]:
    """Tally all its fields, and return the cells of its numbers. Cells for the rest would double the index."""
    cells, variants = [], []
    for name, value in values_of(record.fields, into_json=False).items():
        cell = cell_in_text(value) if type(value) is str else cell_of(value)
        if cell is None:
            variants.append((name, _TEXT, ""))
            continue
        variants.append(variant := (name, cell.type, cell.unit))
        if cell.type is _NUMBER:
            cells.append((variant, cell.key))
            tally.note_number(variant, cell.key)
    tally.sizes.update(variants)
    return cells


def tally_of_removed(records: Sequence[Record], cells: Iterable[tuple[int, VariantKey, Any]]) -> dict[Kind, Tally]:
    """What some records have added to the tallies. Each of their `cells` starts with its record's place in the list."""
    tallies = {record.kind: Tally() for record in records}
    for record in records:
        if record.kind is Kind.MESSAGE:
            message_cells(record, tallies[record.kind])
        else:
            tallies[record.kind].sizes[_EVERY] += 1
    for place, variant, key in cells:
        if (kind := records[place].kind) is not Kind.MESSAGE:
            tallies[kind].sizes[variant] += 1
            if variant[1] is Type.NUMBER:
                tallies[kind].note_number(variant, key)
    return tallies
