"""Looking at a file that no format knows: what type it is, how it might be mapped, and how it then reads."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from memdesk.formats.mapped.format import MappedFormat, open_file, rows_of
from memdesk.formats.mapped.guessing import Field, fields_of, guess_parts, is_known_heading
from memdesk.formats.mapped.json_tables import looks_like_table
from memdesk.formats.mapped.paths import EVERY, general, joined, matches, single_values
from memdesk.formats.mapped.places import place_score, places_in
from memdesk.formats.mapped.reading import Entry, text_of
from memdesk.formats.mapped.rows import Row, Rows, json_columns_among
from memdesk.formats.mapped.siblings import is_part_of_table, like_lists
from memdesk.formats.mapped.stale import stale_beside, stale_elsewhere, stale_in_records
from memdesk.formats.mapped.table_rows import Schema, table_in
from memdesk.formats.mapped.text_rows import is_bare_line
from memdesk.formats.probe import Probe
from memdesk.model.errors import InvalidEditError, StoreError, StoreMissingError
from memdesk.model.mappings import (
    ABOVE,
    BARE,
    CHOICES,
    KEY,
    PARTS,
    ROWS,
    TOP,
    FieldMap,
    FileType,
    MappingPreview,
    SavedMapping,
    Zone,
    mapping_named,
)
from memdesk.model.records import Kind, clip
from memdesk.model.values import ABSENT, FieldPath, object_in
from memdesk.storage.backing import Backing
from memdesk.storage.databases.database import Database
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.sheets import SEPARATORS, evenness

_SAMPLE, _SMALL_SAMPLE = 150, 20
_SHOWN = 30
_MOST_PLACES = 40
_MOST_STALE = 3
_MOST_OTHER_VALUES = 20_000
# A file has the same shape as another if they share this much of their fields.
_SAME_SHAPE = 0.6
_BY_SUFFIX = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], FileType.CSV),
    **dict.fromkeys([".jsonl", ".ndjson"], FileType.JSON_LINES),
}
_KINDS = (Kind.FACT, Kind.MESSAGE)


def file_type_of(path: Path) -> FileType:
    """Raises StoreError, with the cause, for a file that is of none of the types."""
    probe = Probe(path)
    if probe.tables:
        return FileType.SQLITE
    if probe.problem and (probe.is_locked or probe.suffix in (".db", ".sqlite", ".sqlite3")):
        raise probe.problem
    by_name, head = _BY_SUFFIX.get(probe.suffix), probe.head.lstrip()
    lines = [line for line in re.split(r"[\r\n]+", head) if line.strip()]
    objects = sum(object_in(line) is not None for line in lines)
    if by_name is FileType.CSV and not objects:
        return by_name
    if (by_name and head[:1] != "[") or (objects > 1 and 2 * objects >= len(lines) and probe.json is ABSENT):
        return FileType.JSON_LINES
    if isinstance(probe.json, dict | list):
        return FileType.JSON
    if head[:1] in ("{", "[") and _first_line_is_a_value(path):
        return FileType.JSON_LINES
    if probe.suffix == ".json" and probe.problem:
        raise probe.problem
    if probe.suffix in (".txt", ".dat", "") and max(evenness(head, each) for each in SEPARATORS)[0] > 1:
        return FileType.CSV
    cause = "is in no format that Memdesk recognises, and is not JSON, JSON lines, CSV or SQLite"
    raise StoreError(str(path), cause if path.stat().st_size else "is empty")


def _first_line_is_a_value(path: Path) -> bool:
    with open_file(str(path), FileType.JSON_LINES, write=False) as file:
        first = _first_line(file)
        return object_in(first) is not None or is_bare_line(first)


def _first_line(file: TextFile) -> str:
    return re.split(r"[\r\n]", file.text.lstrip(), maxsplit=1)[0]


def preview(
    location: str, given: Mapping[str, str], saved: Sequence[SavedMapping], *, allow_edits: bool
) -> MappingPreview:
    """What is not given comes from the first saved mapping that fits, or else is guessed."""
    if unknown := given.keys() - set(CHOICES):
        raise InvalidEditError(f"a mapping has no “{min(unknown)}”; it has: {', '.join(CHOICES)}")
    file_type = file_type_of(Path(location))
    with open_file(location, file_type, write=False) as backing:
        if not backing.exists:
            raise StoreMissingError(location)
        return _Survey(backing, file_type, given).preview(saved, allow_edits=allow_edits)


def shape_of(fields: Sequence[str]) -> list[str]:
    """The outermost names, which stay the same where the inner ones vary from record to record."""
    return sorted({field.partition(".")[0] for field in fields})


class _Sample(NamedTuple):
    mapping: FieldMap  # without its parts
    rows: Rows
    inside: str
    entries: list[Entry]
    fields: list[Field]


class _Survey:
    def __init__(self, backing: Backing, file_type: FileType, given: Mapping[str, str]) -> None:
        self._backing, self._type = backing, file_type
        self._given = {name: value for name, value in given.items() if value or name in PARTS}
        self._schema = Schema(backing) if isinstance(backing, Database) else None
        self._opened: dict[str, tuple[Rows, tuple[str, ...]]] = {}

    def preview(self, saved: Sequence[SavedMapping], *, allow_edits: bool) -> MappingPreview:
        known = next(filter(None, map(self._if_it_fits, saved)), None)
        given = (known.choices if known else {}) | self._given
        if known and given["role"] != known.role and "kind" not in self._given:
            del given["kind"]  # it follows from the role
        if known:
            given = self._open_to_new_fields(given, known, saved)
        places = self._places
        if "records" not in given and not places:
            raise StoreError(self._backing.location, self._why_no_place())
        sample = self._sample(given.get("records") or places[0], _SAMPLE)
        if self._type is FileType.JSON_LINES and not sample.rows.sample(_SAMPLE):
            self._refuse_broken_lines()
        mapping = self._mapping_of(sample, {name: value for name, value in given.items() if name != "records"})
        mapping = replace(mapping, stale=self._stale(sample, mapping), allow_edits=allow_edits)
        document = MappedFormat(mapping).parse(self._backing)
        records = document.records_of(document.sample(_SAMPLE)) if mapping.text else []
        remarks = tuple(self._left_out(sample, mapping))
        return MappingPreview(
            store=self._backing.location,
            mapping=mapping,
            guessed=tuple(name for name in CHOICES if name not in self._given),
            is_saved=known is not None,
            places=tuple(dict.fromkeys([*places, mapping.records])),
            fields={field.path: clip(next(iter(field.labels), ""), 200) for field in sample.fields},
            records=tuple(records[:_SHOWN]),
            warnings=(*document.warnings, *remarks),
            remarks=remarks,
        )

    # Where the records are

    def _rows(self, records: str) -> tuple[Rows, tuple[str, ...], str]:
        """The rows with their JSON parsed, the columns that hold it, and the path to the records in each row."""
        table, inside = table_in(self._backing, records) if isinstance(self._backing, Database) else (TOP, records)
        if self._type is FileType.JSON and records == ROWS:
            table, inside = ROWS, TOP
        if self._schema and table in self._schema.without_rowid:
            raise StoreError(self._backing.location, f"keeps {table} WITHOUT ROWID, and such a table cannot be mapped")
        if table not in self._opened:
            mapping = FieldMap(file_type=self._type, records=table, text=BARE if self._has_bare_lines() else "")
            rows, columns = rows_of(self._backing, mapping, self._is_heading)[0], tuple[str, ...]()
            if rows.columns and (columns := self._json_columns(rows, table)):
                rows = rows_of(self._backing, replace(mapping, json=columns), self._is_heading)[0]
            self._opened[table] = rows, columns
        return *self._opened[table], inside

    def _has_bare_lines(self) -> bool:
        file = self._backing
        return self._type is FileType.JSON_LINES and isinstance(file, TextFile) and is_bare_line(_first_line(file))

    def _is_heading(self, cell: str) -> bool:
        return is_known_heading(cell) or (bool(cell) and cell in self._given.values())

    def _json_columns(self, rows: Rows, table: str) -> tuple[str, ...]:
        found = json_columns_among([row.value for row in rows.sample(_SAMPLE)])
        declared = (
            [c["name"] for c in self._schema.columns(table) if "JSON" in c["type"].upper()] if self._schema else []
        )
        entered = [
            n for n in rows.columns for p in self._given.values() if p.startswith(n + ".") and p not in rows.columns
        ]
        return tuple(name for name in rows.columns if name in (*found, *declared, *entered))

    def _sample(self, records: str, count: int) -> _Sample:
        rows, columns, inside = self._rows(records)
        mapping = FieldMap(file_type=self._type, records=records, json=columns)
        entries = MappedFormat(mapping).document_over(self._backing, rows, inside).sample(count)
        objects = [entry for entry in entries if not entry.extra.get("bare")]
        entries = objects if 2 * len(objects) >= len(entries) else entries
        return _Sample(mapping, rows, inside, entries, fields_of(entries, rows.columns if inside == TOP else ()))

    @cached_property
    def _places(self) -> list[str]:
        """Likeliest first."""
        if self._type is FileType.JSON and looks_like_table(self._rows(TOP)[0].sample(1)[0].value):
            return list(dict.fromkeys([ROWS, *self._scored_places()]))
        return self._scored_places()

    def _scored_places(self) -> list[str]:
        scores = {}
        for top in self._schema.tables if self._schema else [TOP]:
            values = [row.value for row in self._rows(top)[0].sample(_SMALL_SAMPLE)]
            if self._type is FileType.JSON:
                places = list(places_in(values))
            else:
                names = dict.fromkeys(name for value in values for name in value)
                inner = (p for name in names for p in places_in([v.get(name) for v in values], joined(top, name), 1))
                places = [top, *inner]
            for place in sorted(places, key=lambda place: place.count("."))[:_MOST_PLACES]:
                sample = self._sample(place, _SMALL_SAMPLE)
                scores[place] = self._score(place, sample)
        ranked = sorted(scores, key=lambda place: -scores[place])
        return [place for place in ranked if scores[place] or place in self._opened or len(ranked) == 1][:_MOST_PLACES]

    def _score(self, place: str, sample: _Sample) -> float:
        """A place that has the fields which the user named comes before all others."""
        named = [path for part, path in self._given.items() if part in PARTS and path]
        present = sum(_has_field(sample, path) for path in named)
        # A list that most rows lack is a detail of some records.
        rows = sample.rows.sample(_SMALL_SAMPLE)
        share = sum(isinstance(v, dict | list) for row in rows for _, v in matches(row.value, sample.inside)[:1])
        score = place_score(place, sample.fields, guess_parts(sample.fields, {}))
        return 100 * present + score * (share / len(rows) if rows else 1)

    def _refuse_broken_lines(self) -> None:
        """For JSON lines without a record. An empty file may yet get some."""
        rows, skipped = self._rows(TOP)[0], list[str]()
        rows.warn = skipped.append
        if next(rows.all(), None) is None and skipped:
            raise StoreError(
                self._backing.location,
                f"has no record: {skipped[0].replace(' was skipped: it', '')}. "
                "JSON lines have one whole object on each line",
            )

    def _why_no_place(self) -> str:
        if self._schema and self._schema.without_rowid:
            return f"has only tables WITHOUT ROWID, which cannot be mapped: {', '.join(self._schema.without_rowid)}"
        return "has no table" if self._schema else "has no list or object of records"

    # Which field is which

    def _if_it_fits(self, saved: SavedMapping) -> FieldMap | None:
        known = mapping_named(saved.format)
        if known is None or known.file_type is not self._type:
            return None
        try:
            sample = self._sample(known.records, _SAMPLE)
        except StoreError:
            return None
        theirs, ours = set(saved.fields), set(shape_of([field.path for field in sample.fields]))
        is_alike = not theirs or len(theirs & ours) >= _SAME_SHAPE * len(theirs | ours)
        wanted = [path for part in PARTS if (path := getattr(known, part))] if sample.fields else []
        is_asked_for = self._given.get("records", known.records) == known.records
        return known if is_alike and is_asked_for and all(_has_field(sample, path) for path in wanted) else None

    def _open_to_new_fields(
        self, given: dict[str, str], known: FieldMap, saved: Sequence[SavedMapping]
    ) -> dict[str, str]:
        """A saved mapping says nothing of fields that its file lacked, so one of those may fill an empty part."""
        theirs = next(each.fields for each in saved if mapping_named(each.format) == known)
        fields = self._sample(known.records, _SAMPLE).fields
        new = [field for field in fields if theirs and shape_of([field.path])[0] not in theirs]
        settled = {part: given[part] for part in PARTS if given[part] or part in self._given}
        guessed = guess_parts(new, settled)
        is_kind_open = guessed["role"] != given["role"] and "kind" not in self._given
        return {name: value for name, value in (given | guessed).items() if name != "kind" or not is_kind_open}

    def _mapping_of(self, sample: _Sample, given: Mapping[str, str]) -> FieldMap:
        parts = {part: path for part, path in given.items() if part in PARTS}
        for part, path in parts.items():
            if path and sample.fields and not _has_field(sample, path):
                have = ", ".join(field.path for field in sample.fields[:40])
                raise StoreError(self._backing.location, f"has no field “{path}” to be the {part}; it has: {have}")
        if parts.get("text", "").startswith((ABOVE, KEY)):
            raise InvalidEditError("the text must be a field of the record itself")
        columns = self._schema.columns(sample.rows.name) if self._schema and sample.inside == TOP else []
        parts = guess_parts(sample.fields, parts, [column["name"] for column in columns if column["pk"]])
        with_role = sum(bool(entry.label(parts["role"])) for entry in sample.entries)
        kind = Kind.MESSAGE if parts["role"] and with_role >= 0.6 * len(sample.entries) else Kind.FACT
        # SQLite's own clock is in UTC.
        default = next((str(column["dflt_value"]) for column in columns if column["name"] == parts["time"]), "").lower()
        is_utc = ("current_timestamp" in default or "'now'" in default) and "localtime" not in default
        chosen: dict[str, Any] = {
            "kind": _one_of("kind", given.get("kind", kind), _KINDS),
            "zone": _one_of("zone", given.get("zone", Zone.UTC if is_utc else Zone.LOCAL), list(Zone)),
            **parts,
        }
        return replace(sample.mapping, **chosen)

    def _left_out(self, sample: _Sample, mapping: FieldMap) -> Iterator[str]:
        if self._schema and self._schema.without_rowid:
            yield f"tables WITHOUT ROWID cannot be mapped: {', '.join(self._schema.without_rowid)}"
        holders = [h for row in sample.rows.sample(_SMALL_SAMPLE) for h in _holders_of(row, sample.inside)]
        others = list(dict.fromkeys(name for each in holders for name in like_lists(*each, mapping.text)))
        if others and not sample.inside.endswith(EVERY):
            every = joined(mapping.records.rpartition(".")[0] or TOP, EVERY)
            yield f"the records in {', '.join(others[:10])} are left out; to take every list, map records={every}"
        if any(is_part_of_table(*each) for each in holders):
            yield "these values are cells of a table that is stored as lists, so they can be edited but not deleted"
        ids = [(entry.label(mapping.collection), entry.label(mapping.id)) for entry in sample.entries]
        if mapping.id and len(set(ids)) < len(ids):
            yield f"some records share their {mapping.id}, so those are told apart by their content"

    # What an edit could leave stale

    def _stale(self, sample: _Sample, mapping: FieldMap) -> tuple[str, ...]:
        if not mapping.text:
            return ()
        records = [entry.fields for entry in sample.entries]
        texts = [text_of(fields, mapping.text) for fields in records]
        outside = stale_elsewhere(islice(_outside_records(sample), _MOST_OTHER_VALUES), texts)
        found = [
            *stale_in_records(records, mapping.text),
            *(f"{what} in the field {general(path)}" for what, path in outside),
            *self._stale_tables(sample, mapping, texts),
            *stale_beside(Path(self._backing.location)),
        ]
        return tuple(dict.fromkeys(found))[:_MOST_STALE]

    def _stale_tables(self, sample: _Sample, mapping: FieldMap, texts: Sequence[str]) -> Iterator[str]:
        if self._schema is None:
            return
        own, column = sample.rows.name, joined(sample.inside, mapping.text).partition(".")[0]
        is_in_step = self._schema.kept_in_step(own, column)
        for table, module in self._schema.virtual.items():
            if not is_in_step(table) and module.startswith(("fts", "vec", "vss")):
                yield f"{'a search index' if module.startswith('fts') else 'vectors'} in the table {table}"
        for table in self._schema.tables:
            if table != own and not is_in_step(table):
                rows = self._rows(table)[0].sample(_SAMPLE)
                values = ((p, v) for row in rows for p, v in single_values(row.value, (table,)))
                for what, _ in stale_elsewhere(islice(values, _MOST_OTHER_VALUES), texts):
                    yield f"{what} in the table {table}"


def _outside_records(sample: _Sample) -> Iterator[tuple[FieldPath, Any]]:
    """The values of the rows that lie around the records."""
    if sample.inside == TOP:
        return
    for row in sample.rows.sample(_SMALL_SAMPLE):
        yield from single_values(row.value, but_for={path for path, _ in matches(row.value, sample.inside)})


def _holders_of(row: Row, inside: str) -> list[tuple[Any, FieldPath]]:
    """The row's value, with the path of each of its first lists of records."""
    return [(row.value, path) for path, _ in matches(row.value, inside)[:_SMALL_SAMPLE]]


def _has_field(sample: _Sample, path: str) -> bool:
    if not sample.entries:
        return any(path == field.path or path.startswith(field.path + ".") for field in sample.fields)
    return any(path in entry.outer or matches(entry.fields, path) for entry in sample.entries)


def _one_of(name: str, value: str, allowed: Sequence[Any]) -> Any:
    if value.lower() not in allowed:
        raise InvalidEditError(f"the {name} is {' or '.join(allowed)}; “{value}” is neither")
    return allowed[allowed.index(value.lower())]
