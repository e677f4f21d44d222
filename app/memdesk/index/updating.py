"""Bringing the index's copy of stores up to a new reading, touching only what differs."""

from __future__ import annotations

import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlalchemy import Connection

from memdesk.formats.document import Document
from memdesk.index.catalog import StoreState
from memdesk.index.collections import describe, recount
from memdesk.index.comparing import BATCH, BATCH_WEIGHT, Difference, Entry
from memdesk.index.database import IndexDatabase, IndexResetError
from memdesk.index.lookup import records_by_id
from memdesk.index.preparing import NewRows
from memdesk.index.rows import Rows, only_moved
from memdesk.index.shifting import shift_records
from memdesk.index.texts import note_texts
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Shape
from memdesk.model.stores import short_name
from memdesk.storage.databases.sqlite import driver

_MOST_WAITING_STORES = 100
_MOST_KNOWN_WORDS = 500_000


@dataclass
class Reading:
    """What one look at a store gave, besides its records."""

    store: StoreState
    document: Document[Any]
    version: str
    read_only: str | None
    modified: float | None
    explained: int  # the last change of our own that it holds


class _Waiting(NamedTuple):
    """A difference whose new rows are worked out, and which has not been written yet."""

    reading: Reading
    difference: Difference
    moved: list[Entry]
    visible: bool
    # The document may be closed by the time that this is written.
    warnings: list[str]
    standing: list[str]


class Update:
    """Writes differences to the index, in batches. One finishes in the background while the next is parsed."""

    def __init__(self, database: IndexDatabase, report: Report) -> None:
        self._database, self._report = database, report
        self._known: set[bytes] = set()
        self._thread = ThreadPoolExecutor(1, "indexing")
        self._landing: Future[None] | None = None
        self._waiting: list[_Waiting] = []
        self._new = NewRows()

    def close(self) -> None:
        try:
            self.finish()
        finally:
            self._thread.shutdown()

    def finish(self) -> None:
        """Return once all that has been given to it is in the index."""
        self.land()
        self._wait()

    def _wait(self) -> None:
        landing, self._landing = self._landing, None
        if landing:
            landing.result()

    def apply(self, reading: Reading, difference: Difference) -> None:
        """Write a difference.

        A large one is written in batches, so that it is searchable as it grows and can be resumed. The end of a store's
        first reading only joins the next batch: small stores share one, since a commit costs as much as reading them.
        """
        added, done, label = difference.added, 0, f"Indexing {short_name(reading.store.location)}"
        if len(added) > 2 * BATCH:
            added.sort(key=lambda entry: entry.values[0] or 0)
        while len(added) - done > 2 * BATCH:
            self._report(Progress(label, done, len(added)))
            batch = added[done : done + BATCH]
            groups = {entry.record.collection: difference.collections[entry.record.collection] for entry in batch}
            self._add(reading, Difference(added=batch, collections=groups))
            self.land()
            done += BATCH

        if difference.last and reading.store.explained is None:
            self._add(reading, replace(difference, added=added[done:]))
            return
        store, state = reading.store, (None, json.dumps(reading.document.warnings), reading.read_only)
        stored = self._database.rows("SELECT problem, warnings, read_only FROM stores WHERE id = ?", store.number)
        visible = bool(difference) or store.explained is None or [tuple(row) for row in stored] != [state]
        # A text file can change in ways that no record shows, such as a blank line.
        is_text = any(group.shape is Shape.TEXT for group in difference.collections.values())
        visible = visible or (is_text and reading.version != store.version)
        is_same = (reading.version, reading.explained) == (store.version, store.explained)
        if visible or difference.pieces or difference.stale_pieces or difference.texts or not is_same:
            self._add(reading, replace(difference, added=added[done:]), visible=visible)
            self.land()
        if difference.last or (len(added) < BATCH and sum(entry.weight for entry in added) < BATCH_WEIGHT):
            self._wait()
        if not difference.last:
            self._report(Progress(label, landed=True))

    def _add(self, reading: Reading, difference: Difference, *, visible: bool = True) -> None:
        moved = {new.record.id: new for old, new in difference.changed if only_moved(old, new.record)}
        rewritten = [(old, new) for old, new in difference.changed if new.record.id not in moved]
        fresh = [*(new for _, new in rewritten), *difference.added]
        self._new.add(reading.store.number, fresh, difference.collections, reading.document.format.column_name)
        document, rest = reading.document, replace(difference, changed=rewritten)
        state = (document.warnings, document.standing_collections()) if difference.last else ([], [])
        self._waiting.append(_Waiting(reading, rest, list(moved.values()), visible, *state))

    @property
    def is_full(self) -> bool:
        new = self._new
        return len(new.rows) >= BATCH or new.weight >= BATCH_WEIGHT or len(self._waiting) >= _MOST_WAITING_STORES

    def land(self) -> None:
        """Wait for the batch before, and start to write this one."""
        waiting, new, self._waiting, self._new = self._waiting, self._new, [], NewRows()
        if not waiting:
            return
        self._wait()
        with ExitStack() as transaction:
            connection = transaction.enter_context(self._database.writing(visible=any(w.visible for w in waiting)))
            birth = connection.exec_driver_sql("SELECT birth FROM state").scalar()
            if any(each.reading.store.birth != birth for each in waiting):
                raise IndexResetError("the search index was replaced and is being rebuilt")
            rows = Rows(connection)
            for reading, difference, moved, *_ in waiting:
                rows.remove(reading.store.number, [*difference.removed, *(old for old, _ in difference.changed)])
                rows.move(moved)
            rows.add(new, self._known)
            for each in waiting:
                _note_store(connection, each)
            # A landing that fails ends the update, so the words can be counted on from here.
            self._known = new.words if len(self._known) > _MOST_KNOWN_WORDS else self._known
            self._known |= new.words
            self._landing = self._thread.submit(_finish, rows, transaction.pop_all())


def _finish(rows: Rows, transaction: ExitStack) -> None:
    with transaction:
        rows.index_words()


def _note_store(connection: Connection, landed: _Waiting) -> None:
    reading, difference = landed.reading, landed.difference
    store, raw = reading.store, driver(connection)
    _note_pieces(connection, store.number, difference)
    shift_records(raw, difference.shifts)
    note_texts(connection, store, difference.texts)
    describe(connection, store, difference.collections.values(), reading.modified)
    changed = (time.time() if difference or landed.moved else None) if store.explained is not None else reading.modified
    raw.execute("UPDATE stores SET changed = coalesce(?, changed) WHERE id = ?", (changed, store.number))
    if difference.last:
        shrunk = {record.collection for record in difference.removed} - difference.collections.keys()
        recount(connection, store, shrunk, landed.standing)
        raw.execute(
            "UPDATE stores SET problem = NULL, warnings = ?, read_only = ?, version = ?, explained = ? WHERE id = ?",
            (json.dumps(landed.warnings), reading.read_only, reading.version, reading.explained, store.number),
        )


def drop_store(database: IndexDatabase, store: StoreState) -> None:
    with database.writing(visible=False) as connection:
        connection.exec_driver_sql("DELETE FROM pieces WHERE store = ?", (store.number,))
        connection.exec_driver_sql("UPDATE stores SET version = NULL WHERE id = ?", (store.number,))
    while rows := database.rows("SELECT id FROM records WHERE store = ? LIMIT ?", store.number, BATCH):
        records = records_by_id(database, [identifier for (identifier,) in rows])
        with database.writing() as connection:
            Rows(connection).remove(store.number, list(records.values()))
    with database.writing() as connection:
        for table in ("collections", "texts", "tallies"):
            connection.exec_driver_sql(f"DELETE FROM {table} WHERE store = ?", (store.number,))
        connection.exec_driver_sql("DELETE FROM stores WHERE id = ?", (store.number,))


def _note_pieces(connection: Connection, store: int, difference: Difference) -> None:
    raw = driver(connection)
    raw.executemany("DELETE FROM pieces WHERE store = ? AND digest = ?", [(store, n) for n in difference.stale_pieces])
    raw.executemany(
        "INSERT OR REPLACE INTO pieces VALUES (?, ?, ?, ?)",
        [(store, name, len(ids), bytes.fromhex("".join(ids))) for name, ids in difference.pieces.items()],
    )
