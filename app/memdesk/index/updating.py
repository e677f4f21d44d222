"""Bringing the index's copy of one store up to a new reading, touching only what differs."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from memdesk.formats.base import Document
from memdesk.index import schema
from memdesk.index.catalog import StoreState
from memdesk.index.collections import describe, recount
from memdesk.index.comparing import BATCH, Difference, Entry
from memdesk.index.database import IndexDatabase
from memdesk.index.lookup import records_by_id
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Kind, Record, Shape
from memdesk.model.stores import short_name
from memdesk.model.values import finite, is_number, shown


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
    added, done = difference.added, 0
    if len(added) > 2 * BATCH:
        added.sort(key=lambda entry: entry.values[0] or 0)
    while len(added) - done > 2 * BATCH:
        report(Progress(f"Indexing {short_name(store.location)}", done, len(added)))
        with database.writing() as connection:
            batch = added[done : done + BATCH]
            _Writer(connection, store, reading, difference).add(batch)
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
        writer = _Writer(connection, store, reading, difference)
        writer.remove(difference.removed)
        writer.change(difference.changed)
        writer.add(added[done:])
        writer.note_pieces()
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
            _remove(connection, list(records.values()))
    with database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM collections WHERE store = ?", (store.number,))
        connection.exec_driver_sql("DELETE FROM stores WHERE id = ?", (store.number,))


def _words(record: Record) -> list[str]:
    return schema.indexed_words(record.title, record.text, record.keywords)


def _remove(connection: Connection, records: Sequence[Record]) -> None:
    if not records:
        return
    ids = [(record.id,) for record in records]
    connection.exec_driver_sql(
        "INSERT INTO words (words, rowid, text) SELECT 'delete', number, ? FROM records WHERE id = ?",
        [(" ".join(_words(record)), record.id) for record in records],
    )
    connection.exec_driver_sql("DELETE FROM cells WHERE record = (SELECT number FROM records WHERE id = ?)", ids)
    connection.exec_driver_sql("DELETE FROM records WHERE id = ?", ids)


class _Writer:
    def __init__(self, connection: Connection, store: StoreState, reading: Reading, difference: Difference) -> None:
        self._difference = difference
        self._connection = connection
        self._store = store
        self._reading = reading

    def run(self, sql: str, rows: list[tuple[Any, ...]]) -> None:
        if rows:
            self._connection.exec_driver_sql(sql, rows)

    def remove(self, records: Sequence[Record]) -> None:
        _remove(self._connection, records)

    def change(self, changed: Sequence[tuple[Record, Entry]]) -> None:
        """A record that only moved keeps its words; one that says something else is indexed again."""
        moved: list[tuple[Record, Entry]] = []
        reworded: list[tuple[Record, Entry]] = []
        for old, row in changed:
            new = row.record
            same_words = (old.kind, old.title, old.text, old.keywords) == (new.kind, new.title, new.text, new.keywords)
            (moved if same_words and new.kind is not Kind.DISCOVERY else reworded).append((old, row))
        self.run(
            """UPDATE records SET digest = ?, epoch = ?, kind = ?, collection = ?, position = ?, user = ?, role = ?,
               title = ?, text = ?, keywords = ?, rest = ? WHERE id = ?""",
            [(row.digest, *row.values, row.record.id) for _, row in moved],
        )
        self.remove([old for old, _ in reworded])
        self.add([row for _, row in reworded])

    def add(self, rows: Sequence[Entry]) -> None:
        last: dict[int, int] = {}
        records, texts, cells, vocabulary = [], [], [], set()
        for record, values, digest in sorted(
            rows, key=lambda row: (schema.tier_of(row.record.kind), row.values[0] or 0)
        ):
            tier = schema.tier_of(record.kind)
            number = last[tier] = (last.get(tier) or self._last_number(tier)) + 1
            listed = self._difference.collections[record.collection].shape is Shape.RECORDS
            records.append((number, record.id, self._store.number, listed, digest, *values))
            words = _words(record)
            texts.append((number, " ".join(words)))
            vocabulary.update(words)
            if record.kind is Kind.DISCOVERY:
                form = self._reading.document.format.form(record)
                cells += [(number, cell.label, place, _sortable(cell.value)) for place, cell in enumerate(form)]
        self.run(f"INSERT INTO records VALUES ({', '.join('?' * 15)})", records)
        self.run("INSERT INTO words (rowid, text) VALUES (?, ?)", texts)
        self.run("INSERT OR IGNORE INTO cells VALUES (?, ?, ?, ?)", cells)
        self.run("INSERT OR IGNORE INTO vocabulary VALUES (?)", [(word,) for word in sorted(vocabulary)])

    def note_pieces(self) -> None:
        store, difference = self._store.number, self._difference
        self.run("DELETE FROM pieces WHERE store = ? AND digest = ?", [(store, n) for n in difference.stale_pieces])
        self.run(
            "INSERT OR REPLACE INTO pieces VALUES (?, ?, ?, ?)",
            [(store, name, len(ids), bytes.fromhex("".join(ids))) for name, ids in difference.pieces.items()],
        )

    def _last_number(self, tier: int) -> int:
        low, high = tier << schema.TIER_BITS, (tier + 1) << schema.TIER_BITS
        found = self._connection.exec_driver_sql("SELECT max(number) FROM records WHERE number < ?", (high,)).scalar()
        return max(low, found or 0)


def _sortable(value: Any) -> Any:
    value = finite(value)
    return value if value is None or (is_number(value) and abs(value) < 2**63) else shown(value)
