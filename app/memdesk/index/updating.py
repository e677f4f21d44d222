"""Bringing the index's copy of one store up to a new reading, touching only what differs."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from memdesk.formats.base import Document
from memdesk.index.catalog import StoreState
from memdesk.index.collections import describe, recount
from memdesk.index.comparing import BATCH, Difference
from memdesk.index.database import IndexDatabase
from memdesk.index.lookup import records_by_id
from memdesk.index.rows import Rows
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Shape
from memdesk.model.stores import short_name
from memdesk.storage.sqlite import driver


@dataclass
class Reading:
    """What one look at a store gave, besides its records."""

    document: Document[Any]
    version: str
    read_only: str | None
    modified: float | None
    explained: int  # the last change of our own that it holds


def apply(database: IndexDatabase, store: StoreState, reading: Reading, difference: Difference, report: Report) -> None:
    """A small difference lands at once. A large one lands in batches, searchable as it grows and resumed if stopped."""
    added, done, form = difference.added, 0, reading.document.format.form
    if len(added) > 2 * BATCH:
        added.sort(key=lambda entry: entry.values[0] or 0)
    while len(added) - done > 2 * BATCH:
        report(Progress(f"Indexing {short_name(store.location)}", done, len(added)))
        with database.writing() as connection:
            batch = added[done : done + BATCH]
            Rows(connection, store.number).add(batch, difference.collections, form)
            names = {entry.record.collection for entry in batch}
            describe(connection, store, [difference.collections[name] for name in names], reading.modified)
        done += BATCH

    state = (None, json.dumps(reading.document.warnings), reading.read_only)
    stored = database.rows("SELECT problem, warnings, read_only FROM stores WHERE id = ?", store.number)
    visible = bool(difference) or store.explained is None or [tuple(row) for row in stored] != [state]
    # A text file can change in ways that no record shows, such as a blank line.
    is_text = any(group.shape is Shape.TEXT for group in difference.collections.values())
    visible = visible or (is_text and reading.version != store.version)
    is_same = (reading.version, reading.explained) == (store.version, store.explained)
    if is_same and not (visible or difference.pieces or difference.stale_pieces):
        return
    with database.writing(visible=visible) as connection:
        rows = Rows(connection, store.number)
        rows.remove(difference.removed)
        rows.add([*rows.move(difference.changed), *added[done:]], difference.collections, form)
        _note_pieces(connection, store.number, difference)
        describe(connection, store, difference.collections.values(), reading.modified)
        changed = (time.time() if difference else None) if store.explained is not None else reading.modified
        connection.exec_driver_sql(
            "UPDATE stores SET changed = coalesce(?, changed) WHERE id = ?", (changed, store.number)
        )
        if difference.last:
            shrunk = {record.collection for record in difference.removed} - difference.collections.keys()
            recount(connection, store, shrunk, reading.document.standing_collections())
            connection.exec_driver_sql(
                "UPDATE stores SET problem = ?, warnings = ?, read_only = ?, version = ?, explained = ? WHERE id = ?",
                (*state, reading.version, reading.explained, store.number),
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
        connection.exec_driver_sql("DELETE FROM collections WHERE store = ?", (store.number,))
        connection.exec_driver_sql("DELETE FROM stores WHERE id = ?", (store.number,))


def _note_pieces(connection: Connection, store: int, difference: Difference) -> None:
    raw = driver(connection)
    raw.executemany("DELETE FROM pieces WHERE store = ? AND digest = ?", [(store, n) for n in difference.stale_pieces])
    raw.executemany(
        "INSERT OR REPLACE INTO pieces VALUES (?, ?, ?, ?)",
        [(store, name, len(ids), bytes.fromhex("".join(ids))) for name, ids in difference.pieces.items()],
    )
