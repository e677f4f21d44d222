"""mem0 on Chroma's `PersistentClient`."""

from __future__ import annotations

import base64
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.format import Match
from memdesk.formats.media import DatabaseMedium
from memdesk.formats.older_versions import OlderVersions
from memdesk.formats.probe import Probe
from memdesk.formats.remains import Remains
from memdesk.frameworks.mem0.chroma_points import ADD, APPLIED, LOG, TABLES, ChromaPoints, blank_superseded
from memdesk.frameworks.mem0.memories import MemoriesDocument, MemoryRules, history_files
from memdesk.frameworks.mem0.points import blank
from memdesk.frameworks.mem0.redacting import changed_payload
from memdesk.model.changes import Step
from memdesk.model.errors import StoreError
from memdesk.model.values import object_in
from memdesk.storage.backing import Patch
from memdesk.storage.copies import Changer, compact
from memdesk.storage.databases.database import Database, open_database
from memdesk.storage.databases.tables import ROWID
from memdesk.storage.finding import TextFinder

_FULL_TEXT = "embedding_fulltext_search"
# The last migration of each part, as in Chroma 1.5.9. Writing depends on its internal tables.
_KNOWN_SCHEMA = {"sysdb": 10, "metadb": 6, "embeddings_queue": 2}


def _why_unknown(database: Database) -> str | None:
    has_versions = "migrations" in database.tables_with("dir", "version")
    parts = database.distinct("migrations", "dir") if has_versions else []
    found = {part: database.largest("migrations", "version", dir=part) for part in parts}
    if found == _KNOWN_SCHEMA:
        return None
    spelled = ", ".join(f"{part} {version}" for part, version in found.items()) or "no version"
    return f"has a Chroma schema that Memdesk does not know ({spelled})"


def _points(database: Database, folder: Path | None = None) -> ChromaPoints:
    return ChromaPoints(database, lambda _: None, folder)


def _change_log(database: Database, change: Changer) -> None:
    for row in database.rows(LOG):
        if payload := object_in(row["metadata"]):
            new = changed_payload(payload, change)[0]
            if new != payload:
                database.update(LOG, row[ROWID], {"metadata": json.dumps(new, ensure_ascii=False)})
                blank_superseded(database, list(database.rows(LOG, topic=row["topic"], id=row["id"])))


class _ChromaMedium(DatabaseMedium):
    def why_read_only(self, location: str) -> str | None:
        if cause := super().why_read_only(location):
            return cause
        with suppress(StoreError), open_database(location, write=False) as database:
            return _why_unknown(database)
        return None

    def copy_to(self, location: str, target: Path) -> None:
        """The index is not copied. So its vectors go into the log, from which Chroma builds it again."""
        super().copy_to(location, target)
        with open_database(str(target), write=True) as database:
            if _why_unknown(database):
                return
            points = _points(database, Path(location).resolve().parent)
            for shelf in points.shelves.values():
                if flushed := next(database.rows(APPLIED, segment_id=shelf.vectors), None):
                    _log_anew(database, points, shelf.name)
                    database.delete(APPLIED, flushed[ROWID])
            database.commit(lambda _: "")

    def change_copy(self, path: Path, change: Changer) -> None:
        with open_database(str(path), write=True) as database:
            points = _points(database)
            for point in [point for table in points.shelves for point in points.all(table)]:
                payload, has_new_text = changed_payload(point.payload, change)
                points.set_values(point.row["id"], point.payload, payload)
                if has_new_text:
                    nothing = base64.b64decode(points.keep(blank(points.size(point.table) or 0), point))
                    for row in list(database.rows(LOG, id=point.id)):
                        database.update(LOG, row[ROWID], {"vector": row["vector"] and nothing})
            _change_log(database, change)
            database.commit(lambda _: "")
        _change_full_text(path, change)
        compact(str(path))


def _change_full_text(path: Path, change: Changer) -> None:
    """Chroma's index of the documents that other programs than mem0 keep."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path)) as copy, copy:  # it may have none
        copy.create_function("changed", 1, lambda text: text and change(text))
        copy.execute(f"UPDATE {_FULL_TEXT} SET string_value = changed(string_value)")
        copy.execute(f"INSERT INTO {_FULL_TEXT} ({_FULL_TEXT}) VALUES ('rebuild')")


def _log_anew(database: Database, points: ChromaPoints, table: str) -> None:
    """Replace a collection's log by one addition for each point, then the writes that are not yet applied."""
    shelf = points.shelves[table]
    topic, applied = points.topic_of(shelf), points.applied(shelf)
    vectors = [(point.id, points.kept(point)) for point in points.all(table)]
    old, number = list(database.rows(LOG, topic=topic)), database.largest(LOG, "seq_id")
    for row in old:
        database.delete(LOG, row[ROWID])
    for number, (identifier, kept) in enumerate((pair for pair in vectors if pair[1]), number + 1):  # noqa: B020
        row = {"seq_id": number, "operation": ADD, "topic": topic, "id": identifier, "encoding": "FLOAT32"}
        database.insert(LOG, {**row, "vector": base64.b64decode(kept or ""), "metadata": "{}"})
    for mark in list(database.rows(APPLIED, segment_id=shelf.payloads)):
        database.update(APPLIED, mark[ROWID], {"seq_id": number})
    for later, row in enumerate((row for row in old if row["seq_id"] > applied), number + 1):
        database.insert(LOG, {name: value for name, value in row.items() if name != ROWID} | {"seq_id": later})


class Mem0Chroma(MemoryRules, DatabaseFormat, Remains, OlderVersions):
    name = "mem0-chroma"
    medium = _ChromaMedium()

    def detect(self, probe: Probe) -> Match:
        if not set(TABLES) <= probe.tables.keys():
            return Match.NO
        with suppress(StoreError), open_database(str(probe.path), write=False) as database:
            points = _points(database)
            if any(map(points.holds_memories, points.tables())):
                return Match.CERTAIN
        return Match.BY_FORMAT

    @contextmanager
    def connect(self, location: str, *, write: bool) -> Iterator[Database]:
        with super().connect(location, write=write) as database:
            if write and (cause := _why_unknown(database)):
                raise StoreError(location, f"{cause}, so it cannot be edited")
            yield database

    def parse(self, backing: Database) -> MemoriesDocument[Database]:
        return MemoriesDocument(self, backing, lambda warn: ChromaPoints(backing, warn))

    def replay(self, backing: Database, patch: Patch, steps: Sequence[Step]) -> bool:
        """A row of the log may have reached the index, so only a later row can take it back."""
        moves_the_log = any(cell.place[0] == APPLIED for cell in patch)
        return not moves_the_log and backing.replay(patch)

    def files_with_copies(self, location: str) -> list[Path]:
        """Chroma writes the unused room of its index as it found it in RAM, where a memory's text may have been."""
        folder = Path(location).parent
        index_files = (path for header in folder.glob("*/header.bin") for path in header.parent.glob("*"))
        return [*history_files(folder, folder.parent), *index_files]

    def older_places(self, location: str, finder: TextFinder) -> list[str]:
        """The log keeps what mem0 itself has updated or deleted."""
        with self.connect(location, write=False) as database:
            is_held = any(finder.is_in(row.get("metadata") or "") for row in database.rows(LOG))
        return ["holds it in Chroma's log of writes"] if is_held else []

    def forget_in_older(self, location: str, finder: TextFinder) -> bool:
        if not self.older_places(location, finder):
            return False
        with self.connect(location, write=True) as database:
            _change_log(database, finder.replace_in_json)
            database.commit(lambda _: "")
        return True
