"""Bringing the index's copy of one store up to a new reading, touching only what differs."""

from __future__ import annotations

import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from memdesk.formats.document import Document
from memdesk.index.catalog import StoreState
from memdesk.index.collections import describe, recount
from memdesk.index.comparing import BATCH, Difference
from memdesk.index.database import IndexDatabase, IndexResetError
from memdesk.index.lookup import records_by_id
from memdesk.index.rows import Rows
from memdesk.index.texts import note_texts
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Shape
from memdesk.model.stores import short_name
from memdesk.storage.databases.sqlite import driver


@dataclass
class Reading:
    """What one look at a store gave, besides its records."""

    document: Document[Any]
    version: str
    read_only: str | None
    modified: float | None
    explained: int  # the last change of our own that it holds


class Update:
    """Writes the differences of one reading to the index.

    Each but the last finishes in the background, while the next is parsed.
    """

    def __init__(self, database: IndexDatabase, store: StoreState, report: Report) -> None:
        self._database, self._store, self._report = database, store, report
        self._known: set[bytes] = set()
        self._thread = ThreadPoolExecutor(1, "indexing")
        self._landing: Future[None] | None = None

    def close(self) -> None:
        try:
            self._wait()
        finally:
            self._thread.shutdown()

    def _wait(self) -> None:
        landing, self._landing = self._landing, None
        if landing:
            landing.result()

    def apply(self, reading: Reading, difference: Difference) -> None:
        """Write a difference.

        A large one is written in batches, so that it is searchable as it grows and can be resumed.
        """
        added, done, label = difference.added, 0, f"Indexing {short_name(self._store.location)}"
        if len(added) > 2 * BATCH:
            added.sort(key=lambda entry: entry.values[0] or 0)
        while len(added) - done > 2 * BATCH:
            self._report(Progress(label, done, len(added)))
            batch = added[done : done + BATCH]
            groups = {entry.record.collection: difference.collections[entry.record.collection] for entry in batch}
            self._land(reading, Difference(added=batch, collections=groups), visible=True)
            done += BATCH

        store, state = self._store, (None, json.dumps(reading.document.warnings), reading.read_only)
        stored = self._database.rows("SELECT problem, warnings, read_only FROM stores WHERE id = ?", store.number)
        visible = bool(difference) or store.explained is None or [tuple(row) for row in stored] != [state]
        # A text file can change in ways that no record shows, such as a blank line.
        is_text = any(group.shape is Shape.TEXT for group in difference.collections.values())
        visible = visible or (is_text and reading.version != store.version)
        is_same = (reading.version, reading.explained) == (store.version, store.explained)
        if visible or difference.pieces or difference.stale_pieces or difference.texts or not is_same:
            self._land(reading, replace(difference, added=added[done:]), visible=visible)
        if difference.last or len(added) < BATCH:
            self._wait()
        if not difference.last:
            self._report(Progress(label, landed=True))

    def _land(self, reading: Reading, difference: Difference, *, visible: bool) -> None:
        self._wait()
        store = self._store
        with ExitStack() as transaction:
            connection = transaction.enter_context(self._database.writing(visible=visible))
            if not connection.exec_driver_sql("SELECT 1 FROM state WHERE birth = ?", (store.birth,)).first():
                raise IndexResetError("the search index was replaced and is being rebuilt")
            rows = Rows(connection, store.number, self._known)
            rows.remove(difference.removed)
            fresh = [*rows.move(difference.changed), *difference.added]
            rows.add(fresh, difference.collections, reading.document.format.form)
            _note_pieces(connection, store.number, difference)
            note_texts(connection, store, difference.texts)
            describe(connection, store, difference.collections.values(), reading.modified)
            _note_state(connection, store, reading, difference)
            self._landing = self._thread.submit(_finish, rows, transaction.pop_all())


def _finish(rows: Rows, transaction: ExitStack) -> None:
    with transaction:
        rows.index_words()


def _note_state(connection: Connection, store: StoreState, reading: Reading, difference: Difference) -> None:
    changed = (time.time() if difference else None) if store.explained is not None else reading.modified
    connection.exec_driver_sql("UPDATE stores SET changed = coalesce(?, changed) WHERE id = ?", (changed, store.number))
    if difference.last:
        shrunk = {record.collection for record in difference.removed} - difference.collections.keys()
        recount(connection, store, shrunk, reading.document.standing_collections())
        connection.exec_driver_sql(
            "UPDATE stores SET problem = NULL, warnings = ?, read_only = ?, version = ?, explained = ? WHERE id = ?",
            (
                json.dumps(reading.document.warnings),
                reading.read_only,
                reading.version,
                reading.explained,
                store.number,
            ),
        )


def drop_store(database: IndexDatabase, store: StoreState) -> None:
    with database.writing(visible=False) as connection:
        connection.exec_driver_sql("DELETE FROM pieces WHERE store = ?", (store.number,))
        connection.exec_driver_sql("UPDATE stores SET version = NULL WHERE id = ?", (store.number,))
    while rows := database.rows("SELECT id FROM records WHERE store = ? LIMIT ?", store.number, BATCH):
        records = records_by_id(database, [identifier for (identifier,) in rows])
        with database.writing() as connection:
            Rows(connection, store.number).remove(list(records.values()))
    with database.writing() as connection:
        for table in ("collections", "texts"):
            connection.exec_driver_sql(f"DELETE FROM {table} WHERE store = ?", (store.number,))
        connection.exec_driver_sql("DELETE FROM stores WHERE id = ?", (store.number,))


def _note_pieces(connection: Connection, store: int, difference: Difference) -> None:
    raw = driver(connection)
    raw.executemany("DELETE FROM pieces WHERE store = ? AND digest = ?", [(store, n) for n in difference.stale_pieces])
    raw.executemany(
        "INSERT OR REPLACE INTO pieces VALUES (?, ?, ?, ?)",
        [(store, name, len(ids), bytes.fromhex("".join(ids))) for name, ids in difference.pieces.items()],
    )
