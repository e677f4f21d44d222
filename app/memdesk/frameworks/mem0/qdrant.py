"""mem0 on local Qdrant: a SQLite file for each collection, with one pickled point in each row."""

from __future__ import annotations

import base64
import pickle
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.format import Match
from memdesk.formats.loading import settings_in
from memdesk.formats.media import DatabaseMedium
from memdesk.formats.pieces import Piece, row_pieces
from memdesk.formats.probe import Probe
from memdesk.formats.remains import Remains
from memdesk.frameworks.mem0 import pickles
from memdesk.frameworks.mem0.memories import MemoriesDocument
from memdesk.frameworks.mem0.points import BOOKKEEPING, Advice, Point, Points, Read, blank, is_memory
from memdesk.frameworks.mem0.redacting import changed_payload
from memdesk.frameworks.mem0.rules import FRAMEWORK, MemoryRules, history_files
from memdesk.hook.locks import is_held
from memdesk.model.changes import Leftover
from memdesk.model.errors import StoreError
from memdesk.model.records import Record
from memdesk.model.values import Fields, is_number, value_at
from memdesk.storage.copies import Changer, compact
from memdesk.storage.databases.database import Database, open_database
from memdesk.storage.databases.tables import ROWID, Row
from memdesk.storage.embedder import Vector

_TABLE = "points"
_POINT_CLASS = ("qdrant_client.http.models.models", "PointStruct")
_KEY_PROTOCOL = 4
_PROBED = 20
_RUNNING = (
    "A program has this Qdrant folder open, and holds every memory in RAM. It sees this change only after a restart, "
    "and writes its own copy back if it updates that memory first"
)


def _root(location: str) -> Path:
    """The folder that was given to Qdrant. A collection's file is ROOT/collection/NAME/storage.sqlite."""
    return Path(location).parent.parent.parent


def _parts(point: Any) -> Fields:
    """A point's `id`, `vector` and `payload`. Changing them changes the point. Raises ValueError."""
    parts = value_at(point.state, ("__dict__",)) if isinstance(point, pickles.Inert) else None
    if not (isinstance(parts, dict) and {"id", "vector", "payload"} <= parts.keys()):
        raise ValueError("is no point of Qdrant's")
    return parts


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(name, str) and _is_plain(each) for name, each in value.items())
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _split(payload: Any) -> tuple[Fields, Fields]:
    """What is JSON, and the rest. Older clients stored dates and the like as objects, which are kept but not shown."""
    items = payload.items() if isinstance(payload, dict) else ()
    plain = {name: value for name, value in items if isinstance(name, str) and _is_plain(value)}
    return plain, {name: value for name, value in items if name not in plain}


def _key_of(identifier: str | int) -> str:
    return base64.b64encode(pickle.dumps(identifier, _KEY_PROTOCOL)).decode()


class QdrantPoints(Points):
    """The saved form of a vector is the pickled point without the JSON of its payload."""

    def __init__(self, database: Database, warn: Callable[[str], None]) -> None:
        super().__init__(warn)
        self._database, self._name = database, Path(database.location).parent.name
        if _TABLE not in database.tables_with("id", "point"):
            raise StoreError(database.location, "has no table of Qdrant's points" if database.tables else "is empty")

    def tables(self) -> list[str]:
        return [self._name]

    def _read(self, row: Row) -> Point | None:
        try:
            parts = _parts(pickles.loads(row["point"]))
            plain, objects = _split(parts["payload"])
        except (ValueError, RecursionError) as error:
            self.warn(f"row {row[ROWID]} {error}, and was skipped. It keeps Qdrant from opening the whole folder")
            return None
        if objects:
            self.warn("some memories have metadata that is not JSON, such as a date object. It is kept but not shown")
        return Point(self._name, str(parts["id"]), plain, row)

    def pieces(self, read: Read) -> list[Piece]:
        return row_pieces(self._database, _TABLE, lambda row: read(p) if (p := self._read(row)) else (), size=128)

    def all(self, table: str) -> Iterator[Point]:
        return filter(None, map(self._read, self._database.rows(_TABLE)))

    def get(self, table: str, identifier: str) -> Point | None:
        rows = self._rows_of(identifier)
        return self._read(rows[-1]) if rows else None

    def _rows_of(self, identifier: str) -> list[Row]:
        """Older clients could store one point under several spellings of its key. Qdrant takes the last row."""
        keys = {_key_of(identifier), *self._keys.get(identifier, ())}
        return sorted((row for key in keys for row in self._database.rows(_TABLE, id=key)), key=itemgetter(ROWID))

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for key in self._database.distinct(_TABLE, "id"):
            with suppress(ValueError, TypeError):
                keys[str(pickles.loads(base64.b64decode(key)))].append(key)
        return keys

    def size(self, table: str) -> int | None:
        settings = settings_in(_root(self._database.location) / "meta.json")
        size = value_at(settings, ("collections", table, "vectors", "size"))
        return size if isinstance(size, int) else None

    def saved_vector(self, point: Point) -> str:
        return self._without_json(pickles.loads(point.row["point"]))

    def _without_json(self, stored: Any) -> str:
        parts = _parts(stored)
        parts["payload"] = _split(parts["payload"])[1]
        return base64.b64encode(pickles.dumps(stored)).decode()

    def saved_form(self, vector: Vector, point: Point | None) -> str:
        stored = pickles.loads(point.row["point"]) if point else _new_point()
        parts = _parts(stored)
        parts["vector"] = {**parts["vector"], "": vector} if isinstance(parts["vector"], dict) else vector
        return self._without_json(stored)

    def vector_in(self, saved: str) -> Vector:
        vectors = _parts(pickles.loads(base64.b64decode(saved)))["vector"]
        vector = vectors.get("") if isinstance(vectors, dict) else vectors
        return vector if isinstance(vector, list) and all(map(is_number, vector)) else []

    def where_old_vector_stays(self, point: Point) -> str | None:
        vectors = _parts(pickles.loads(point.row["point"]))["vector"]
        has_another = isinstance(vectors, dict) and vectors.keys() - {""}
        return "for keywords (BM25), until mem0 updates it" if has_another else None

    def advice(self, *, vectors_changed: bool) -> Advice | None:
        is_open = is_held(str(_root(self._database.location) / ".lock"))
        return Advice(_RUNNING, Leftover.RUNNING_PROGRAM) if is_open else None

    def _pickled(self, point: Point, payload: Fields, saved: str) -> bytes:
        stored = pickles.loads(base64.b64decode(saved))
        parts = _parts(stored)
        parts["payload"] |= payload
        parts["id"] = point.id if parts["id"] is None else parts["id"]
        return pickles.dumps(stored)

    def update(self, point: Point, payload: Fields, saved: str | None) -> None:
        for row in self._rows_of(point.id)[:-1]:  # as Qdrant does at its next start
            self._database.delete(_TABLE, row[ROWID])
        self._database.update(
            _TABLE, point.row[ROWID], {"point": self._pickled(point, payload, saved or self.saved_vector(point))}
        )

    def delete(self, point: Point) -> None:
        for row in self._rows_of(point.id):
            self._database.delete(_TABLE, row[ROWID])

    def insert(self, point: Point, saved: str) -> None:
        pickled = self._pickled(point, point.payload, saved)
        self._database.insert(_TABLE, {"id": _key_of(_parts(pickles.loads(pickled))["id"]), "point": pickled})


def _new_point() -> pickles.Inert:
    """As pydantic pickles it."""
    point = pickles.new(*_POINT_CLASS)
    point.state = {
        "__dict__": {"id": None, "vector": {}, "payload": {}},
        "__pydantic_extra__": None,
        "__pydantic_fields_set__": {"id", "vector", "payload"},
        "__pydantic_private__": None,
    }
    return point


class _QdrantMedium(DatabaseMedium):
    def change_copy(self, path: Path, change: Changer) -> None:
        with open_database(str(path), write=True) as database:
            points = QdrantPoints(database, lambda _: None)
            for point in list(points.all("")):
                payload, has_new_text = changed_payload(point.payload, change)
                if has_new_text:
                    stored = pickles.loads(point.row["point"])
                    _parts(stored)["vector"] = {"": blank(len(points.vector_in(points.saved_vector(point))))}
                    point = point._replace(row={**point.row, "point": pickles.dumps(stored)})
                if payload != point.payload:
                    points.update(point, payload, None)
            database.commit(lambda _: "")
        compact(str(path))


class Mem0Qdrant(MemoryRules, DatabaseFormat, Remains):
    name = "mem0-qdrant"
    medium = _QdrantMedium()

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(FRAMEWORK, Path(tempfile.gettempdir(), "qdrant"))]

    def detect(self, probe: Probe) -> Match:
        if not {"id", "point"} <= set(probe.tables.get(_TABLE, ())) or probe.path.parent.name == BOOKKEEPING:
            return Match.NO
        with suppress(StoreError), open_database(str(probe.path), write=False) as database:
            first = list(islice(QdrantPoints(database, lambda _: None).all(""), _PROBED))
            if any(is_memory(point.payload) for point in first) or (not first and FRAMEWORK in probe.path.parent.name):
                return Match.CERTAIN
        return Match.BY_FORMAT

    def parse(self, backing: Database) -> MemoriesDocument[Database]:
        return MemoriesDocument(self, backing, lambda warn: QdrantPoints(backing, warn))

    def keeps_stale_copy(self, record: Record) -> bool:
        return True

    def files_with_copies(self, location: str) -> list[Path]:
        root = _root(location)
        return [*history_files(root, root.parent), *root.glob("collection/*/storage.sqlite")]
