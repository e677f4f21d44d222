"""The points of a Chroma database.

Payloads lie in ordinary tables. Vectors reach Chroma's index only through its log, which Chroma applies at its next
write or start. So a change of a vector is a new row in the log, and such a row is never taken back.
"""

from __future__ import annotations

import base64
import json
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from memdesk.formats.pieces import Piece, digest_of
from memdesk.frameworks.mem0.chroma_index import IndexFiles
from memdesk.frameworks.mem0.points import BOOKKEEPING, Advice, Point, Points, Read, blank, is_memory
from memdesk.model.errors import StoreBusyError, StoreError
from memdesk.model.records import Record
from memdesk.model.values import Fields
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, Row

LOG, ENTRIES, VALUES, APPLIED = "embeddings_queue", "embeddings", "embedding_metadata", "max_seq_id"
TABLES = ("collections", "segments", ENTRIES, VALUES, LOG)
ADD, _UPDATE, _DELETE = 0, 1, 3
_LISTS = "embedding_metadata_array"
# Set only by other programs than mem0, and repeated in a full-text index that no trigger maintains.
_DOCUMENT = "chroma:document"
_COLUMNS = {str: "string_value", bool: "bool_value", int: "int_value", float: "float_value"}
_SPAN = 256
# The last migration of each part, as in Chroma 1.5.9. Writing depends on its internal tables.
_KNOWN_SCHEMA = {"sysdb": 10, "metadb": 6, "embeddings_queue": 2}
_ADVICE_ON_VECTORS = (
    "A running Chroma reads new text at once, but changes to its vectors only after its next write or a restart"
)


def why_unknown_schema(database: Database) -> str | None:
    has_versions = "migrations" in database.tables_with("dir", "version")
    parts = database.distinct("migrations", "dir") if has_versions else []
    found = {part: database.largest("migrations", "version", dir=part) for part in parts}
    if found == _KNOWN_SCHEMA:
        return None
    spelled = ", ".join(f"{part} {version}" for part, version in found.items()) or "no version"
    return f"has a Chroma schema that Memdesk does not know ({spelled})"


class ChromaCollection(NamedTuple):
    name: str
    row: Row
    payload_segment: str  # the id under which Chroma keeps its payloads
    vector_segment: str


def _value_in(row: Row) -> Any:
    return next((kind(row[name]) for kind, name in _COLUMNS.items() if row.get(name) is not None), None)


def _as_log(payload: Fields) -> str:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":"))


def blank_superseded(database: Database, rows: list[Row]) -> None:
    """Of one id's rows in the log, blank the vectors that a later row replaces or deletes."""
    deciding = [row for row in rows if row["vector"] or row["operation"] == _DELETE]
    for row in (row for row in deciding[:-1] if row["vector"]):
        size = len(row["vector"]) // 4
        row.update(database.update(LOG, row[ROWID], {"vector": struct.pack(f"<{size}f", *blank(size))}))


class ChromaPoints(Points):
    def __init__(self, database: Database, warn: Callable[[str], None], folder: Path | None = None) -> None:
        """`folder` holds the index, if that is not beside the database."""
        super().__init__(warn)
        self._database, self._folder = database, folder or Path(database.location).resolve().parent
        if not set(TABLES) <= database.tables.keys():
            raise StoreError(database.location, "lacks Chroma's tables" if database.tables else "is empty")
        self._value_tables = [table for table in (VALUES, _LISTS) if table in database.tables]
        self._indexes: dict[str, IndexFiles] = {}
        self._checked: set[str] = set()

    # Reading

    @cached_property
    def collections(self) -> dict[str, ChromaCollection]:
        segments = {(row["collection"], row["scope"]): row["id"] for row in self._database.rows("segments")}
        found: dict[str, ChromaCollection] = {}
        for row in self._database.rows("collections"):
            name = row["name"] if row["name"] not in found else f"{row['name']}@{row['id']}"  # of another tenant
            payloads, vectors = (segments.get((row["id"], scope), "") for scope in ("METADATA", "VECTOR"))
            found[name] = ChromaCollection(name, row, payloads, vectors)
        return found

    def tables(self) -> list[str]:
        return [name for name in self.collections if name != BOOKKEEPING]

    def _in_span(self, span: range) -> Iterator[Point]:
        names = {collection.payload_segment: collection.name for collection in self.collections.values()}
        payloads: dict[int, Fields] = defaultdict(dict)
        with self._database.at_one_moment():
            entries = self._database.rows_by(ENTRIES, "id", span)
            for table in self._value_tables:
                for row in sorted(self._database.rows_by(table, "id", span), key=lambda row: row[ROWID]):
                    if table == VALUES:
                        payloads[row["id"]][row["key"]] = _value_in(row)
                    else:
                        payloads[row["id"]].setdefault(row["key"], []).append(_value_in(row))
        for entry in entries:
            if entry["segment_id"] in names:
                payload = dict(sorted(payloads[entry["id"]].items()))
                yield Point(names[entry["segment_id"]], entry["embedding_id"], payload, entry)

    def pieces(self, read: Read) -> list[Piece]:
        def records(span: range) -> Iterator[Record]:
            return (each for point in self._in_span(span) if point.table != BOOKKEEPING for each in read(point))

        def spelled(span: range) -> str:
            parts = [self._database.spelling(table, span, "id") for table in (ENTRIES, *self._value_tables)]
            segments = [(name, each.payload_segment) for name, each in self.collections.items()]
            return digest_of(repr(segments).encode() + b"".join(parts))

        return [Piece(partial(spelled, span), partial(records, span)) for span in self._database.spans(ENTRIES, _SPAN)]

    def all(self, table: str) -> Iterator[Point]:
        spans = self._database.spans(ENTRIES, _SPAN)
        return (point for span in spans for point in self._in_span(span) if point.table == table)

    def get(self, table: str, identifier: str) -> Point | None:
        segment = self.collections[table].payload_segment
        found = self._database.rows(ENTRIES, segment_id=segment, embedding_id=identifier)
        return next((point for row in found for point in self._in_span(range(row["id"], row["id"] + 1))), None)

    def holds_memories(self, table: str) -> bool:
        first = next(self._database.rows(ENTRIES, segment_id=self.collections[table].payload_segment), None)
        point = self.get(table, first["embedding_id"]) if first else None
        return is_memory(point.payload) if point else "mem0" in table

    def size(self, table: str) -> int | None:
        size: int | None = self.collections[table].row["dimension"]
        return size

    @cached_property
    def _log(self) -> dict[tuple[str, str], list[Row]]:
        """The log's rows, oldest first, by collection and id. Chroma prunes it to about a thousand a collection."""
        found = defaultdict(list)
        for row in self._database.rows(LOG):
            found[row["topic"].rpartition("/")[2], row["id"]].append(row)
        return found

    def _logged(self, point: Point) -> list[Row]:
        return self._log[self.collections[point.table].row["id"], point.id]

    def _in_index(self, point: Point) -> bytes | None:
        segment = self.collections[point.table].vector_segment
        return self._indexes.setdefault(segment, IndexFiles(self._folder / Path(segment).name)).vector_of(point.id)

    def where_old_vector_stays(self, point: Point) -> str | None:
        return "in the files of Chroma's index, until Chroma next rewrites them" if self._in_index(point) else None

    def saved_vector(self, point: Point) -> str | None:
        logged = (row["vector"] for row in reversed(self._logged(point)) if row["vector"])
        vector = next(logged, None) or self._in_index(point)
        is_whole = isinstance(vector, bytes) and len(vector) == 4 * (self.size(point.table) or 0)
        return base64.b64encode(vector).decode() if vector and is_whole else None

    # Writing

    def fault_in(self, payload: Fields) -> str | None:
        for name, value in payload.items():
            items = value if isinstance(value, list) else [value]
            kinds = set(map(type, items))
            if len(kinds) != 1 or not kinds <= _COLUMNS.keys() or (kinds == {int} and max(map(abs, items)) >= 2**63):
                return f"Chroma holds a text, a number, true or false, or a list of one of these, and {name} is none"
            if name.startswith(("chroma:", "#", "$")):
                return f"the field {name} is Chroma's own, so Memdesk does not write an entry that has it"
        return None

    def advice(self, *, vectors_changed: bool) -> Advice | None:
        return Advice(_ADVICE_ON_VECTORS) if vectors_changed else None

    def applied(self, collection: ChromaCollection) -> int:
        """The last row of the log that has reached the payloads."""
        return self._database.largest(APPLIED, "seq_id", segment_id=collection.payload_segment)

    def topic_of(self, collection: ChromaCollection) -> str:
        topics = (topic for topic in self._topics if topic.endswith(collection.row["id"]))
        return next(topics, f"persistent://default/default/{collection.row['id']}")

    @cached_property
    def _topics(self) -> list[str]:
        return self._database.distinct(LOG, "topic")

    def _require_up_to_date(self, point: Point) -> None:
        """Our row would mark Chroma's own as applied, and that write would be lost."""
        collection = self.collections[point.table]
        if collection.name not in self._checked:
            if self._database.largest(LOG, "seq_id", topic=self.topic_of(collection)) > self.applied(collection):
                cause = "has a write in its log that Chroma has not finished; try again, or start its agent once"
                raise StoreBusyError(self._database.location, cause)
            self._checked.add(collection.name)
        if _DOCUMENT in point.payload:
            raise StoreError(self._database.location, f"keeps {point.id} as a document too, which mem0 never does")

    def _append(self, point: Point, operation: int, payload: Fields, saved: str | None) -> int:
        collection, vector = self.collections[point.table], saved and base64.b64decode(saved)
        number = max(self._database.largest(LOG, "seq_id"), self._database.largest(APPLIED, "seq_id")) + 1
        row = {"seq_id": number, "operation": operation, "topic": self.topic_of(collection), "id": point.id}
        row |= {"vector": vector, "encoding": saved and "FLOAT32", "metadata": _as_log(payload)}
        self._logged(point).append(self._database.insert(LOG, row))
        blank_superseded(self._database, self._logged(point))
        if mark := next(self._database.rows(APPLIED, segment_id=collection.payload_segment), None):
            self._database.update(APPLIED, mark[ROWID], {"seq_id": number})
        else:
            self._database.insert(APPLIED, {"segment_id": collection.payload_segment, "seq_id": number})
        if vector and collection.row["dimension"] is None:
            collection.row.update(
                self._database.update("collections", collection.row[ROWID], {"dimension": len(vector) // 4})
            )
        return number

    def _rewrite_log(self, point: Point, payload: Fields) -> None:
        """The log repeats each payload, and would keep the old text. Only its vectors are still needed."""
        for row in self._logged(point):
            if row["operation"] != _DELETE and row["metadata"] != _as_log(payload):
                row.update(self._database.update(LOG, row[ROWID], {"metadata": _as_log(payload)}))

    def set_values(self, entry: int, old: Fields, new: Fields) -> None:
        changed = {name for name in old.keys() | new.keys() if repr(old.get(name)) != repr(new.get(name))}
        for table in self._value_tables:
            for row in list(self._database.rows(table, id=entry)):
                value = new.get(row["key"])
                if row["key"] in changed and table == VALUES and type(value) in _COLUMNS:
                    columns = dict.fromkeys(_COLUMNS.values()) | {_COLUMNS[type(value)]: value}
                    self._database.update(table, row[ROWID], columns)
                    changed.remove(row["key"])
                elif row["key"] in changed:
                    self._database.delete(table, row[ROWID])
        for name in sorted(changed & new.keys()):
            table, items = (_LISTS, new[name]) if isinstance(new[name], list) else (VALUES, [new[name]])
            for item in items:
                self._database.insert(table, {"id": entry, "key": name, _COLUMNS[type(item)]: item})

    def update(self, point: Point, payload: Fields, saved: str | None) -> None:
        self._require_up_to_date(point)
        self.set_values(point.row["id"], point.payload, payload)
        self._rewrite_log(point, payload)
        if saved:
            self._database.update(ENTRIES, point.row[ROWID], {"seq_id": self._append(point, _UPDATE, payload, saved)})

    def delete(self, point: Point) -> None:
        self._require_up_to_date(point)
        self.set_values(point.row["id"], point.payload, {})
        self._database.delete(ENTRIES, point.row[ROWID])
        self._rewrite_log(point, {})
        self._append(point, _DELETE, {}, None)

    def insert(self, point: Point, saved: str) -> None:
        self._require_up_to_date(point)
        number = self._append(point, ADD, point.payload, saved)
        entry = {
            "segment_id": self.collections[point.table].payload_segment,
            "embedding_id": point.id,
            "seq_id": number,
        }
        self.set_values(self._database.insert(ENTRIES, entry)["id"], {}, point.payload)
