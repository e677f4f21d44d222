"""Copying a Chroma database for a snapshot or a bundle, and changing the texts in such a copy."""

from __future__ import annotations

import base64
import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from memdesk.formats.media import DatabaseMedium
from memdesk.frameworks.mem0.chroma_points import (
    ADD,
    APPLIED,
    LOG,
    ChromaPoints,
    blank_superseded,
    why_unknown_schema,
)
from memdesk.frameworks.mem0.points import blank
from memdesk.frameworks.mem0.redacting import changed_payload
from memdesk.model.errors import StoreError
from memdesk.model.values import object_in
from memdesk.storage.copies import Changer, compact
from memdesk.storage.databases.database import Database, open_database
from memdesk.storage.databases.tables import ROWID

_FULL_TEXT = "embedding_fulltext_search"


def points_in(database: Database, folder: Path | None = None) -> ChromaPoints:
    return ChromaPoints(database, lambda _: None, folder)


def change_log(database: Database, change: Changer) -> None:
    """Change the texts in Chroma's log of writes. Forget also does this to a real store."""
    for row in database.rows(LOG):
        if payload := object_in(row["metadata"]):
            new = changed_payload(payload, change)[0]
            if new != payload:
                database.update(LOG, row[ROWID], {"metadata": json.dumps(new, ensure_ascii=False)})
                blank_superseded(database, list(database.rows(LOG, topic=row["topic"], id=row["id"])))


class ChromaMedium(DatabaseMedium):
    def why_read_only(self, location: str) -> str | None:
        if cause := super().why_read_only(location):
            return cause
        with suppress(StoreError), open_database(location, write=False) as database:
            return why_unknown_schema(database)
        return None

    def copy_to(self, location: str, target: Path) -> None:
        """The index is not copied. So its vectors go into the log, from which Chroma builds it again."""
        super().copy_to(location, target)
        with open_database(str(target), write=True) as database:
            if why_unknown_schema(database):
                return
            points = points_in(database, Path(location).resolve().parent)
            for collection in points.collections.values():
                if flushed := next(database.rows(APPLIED, segment_id=collection.vector_segment), None):
                    _log_anew(database, points, collection.name)
                    database.delete(APPLIED, flushed[ROWID])
            database.commit(lambda _: "")

    def change_copy(self, path: Path, change: Changer) -> None:
        with open_database(str(path), write=True) as database:
            points = points_in(database)
            for point in [point for table in points.collections for point in points.all(table)]:
                payload, has_new_text = changed_payload(point.payload, change)
                points.set_values(point.row["id"], point.payload, payload)
                if has_new_text:
                    blank_vector = base64.b64decode(points.saved_form(blank(points.size(point.table) or 0), point))
                    for row in list(database.rows(LOG, id=point.id)):
                        database.update(LOG, row[ROWID], {"vector": row["vector"] and blank_vector})
            change_log(database, change)
            database.commit(lambda _: "")
        _change_full_text(path, change)
        compact(str(path))


def _change_full_text(path: Path, change: Changer) -> None:
    """Change the texts in Chroma's full-text index. Only programs other than mem0 put documents there."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path)) as copy, copy:  # it may have none
        copy.create_function("changed", 1, lambda text: text and change(text))
        copy.execute(f"UPDATE {_FULL_TEXT} SET string_value = changed(string_value)")
        copy.execute(f"INSERT INTO {_FULL_TEXT} ({_FULL_TEXT}) VALUES ('rebuild')")


def _log_anew(database: Database, points: ChromaPoints, table: str) -> None:
    """Replace a collection's log by one addition for each point, then the writes that are not yet applied."""
    collection = points.collections[table]
    topic, applied = points.topic_of(collection), points.applied(collection)
    vectors = [(point.id, points.saved_vector(point)) for point in points.all(table)]
    old = list(database.rows(LOG, topic=topic))
    number = database.largest(LOG, "seq_id")
    for row in old:
        database.delete(LOG, row[ROWID])
    for identifier, saved in vectors:
        if saved:
            number += 1
            row = {"seq_id": number, "operation": ADD, "topic": topic, "id": identifier, "encoding": "FLOAT32"}
            database.insert(LOG, {**row, "vector": base64.b64decode(saved), "metadata": "{}"})
    for mark in list(database.rows(APPLIED, segment_id=collection.payload_segment)):
        database.update(APPLIED, mark[ROWID], {"seq_id": number})
    for later, row in enumerate((row for row in old if row["seq_id"] > applied), number + 1):
        database.insert(LOG, {name: value for name, value in row.items() if name != ROWID} | {"seq_id": later})
