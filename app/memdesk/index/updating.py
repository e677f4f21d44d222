"""Bringing the index's copy of one store up to a new reading, touching only what differs."""

from __future__ import annotations

import json
import marshal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

from sqlalchemy import Connection

from memdesk.index import schema
from memdesk.index.catalog import StoreState
from memdesk.index.database import IndexDatabase
from memdesk.index.lookup import records_by_id
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Collection, FormField, Kind, Record, Shape, clip, collection_id
from memdesk.model.stores import short_name
from memdesk.model.values import finite, is_number, shown

_BATCH = 2000


@dataclass
class Reading:
    """All that one look at a store gave."""

    records: list[Record]
    collections: dict[str, Collection]
    warnings: list[str]
    version: str
    read_only: str | None
    modified: float | None
    form: Callable[[Record], list[FormField]]


class _Row(NamedTuple):
    record: Record
    values: tuple[Any, ...]
    digest: str


@dataclass
class Difference:
    added: list[_Row] = field(default_factory=list)
    changed: list[tuple[Record, _Row]] = field(default_factory=list)
    removed: list[Record] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def compare(database: IndexDatabase, store: StoreState, records: Sequence[Record]) -> Difference:
    known = dict(database.rows("SELECT id, digest FROM records WHERE store = ?", store.number))
    difference = Difference()
    changed, met = [], set()
    for record in records:
        if record.id in met:
            continue
        met.add(record.id)
        values = schema.record_values(record)
        row = _Row(record, values, blake2b(marshal.dumps(values, 2), digest_size=8).hexdigest())
        digest = known.pop(record.id, None)
        if digest is None:
            difference.added.append(row)
        elif digest != row.digest:
            changed.append(row)
    old = records_by_id(database, [*known, *(row.record.id for row in changed)])
    difference.changed = [(old[row.record.id], row) for row in changed if row.record.id in old]
    difference.removed = sorted((old[key] for key in known if key in old), key=lambda record: record.position)
    return difference


def apply(
    database: IndexDatabase, store: StoreState, reading: Reading, difference: Difference, explained: int, report: Report
) -> None:
    """A small difference lands at once. A large one lands in batches, searchable as it grows and resumed if stopped."""
    added = difference.added
    label = f"Indexing {short_name(store.location)}"
    if len(added) > _BATCH:
        added.sort(key=lambda row: row.values[0] or 0)
    done = 0
    while len(added) - done > _BATCH:
        report(Progress(label, done, len(added)))
        with database.writing() as connection:
            _Writer(connection, store, reading).add(added[done : done + _BATCH])
        done += _BATCH
    collections = _collection_rows(store, reading)
    state = (None, json.dumps(reading.warnings), reading.read_only)
    stored = database.rows("SELECT problem, warnings, read_only FROM stores WHERE id = ?", store.number)
    visible = bool(difference) or store.explained is None or [tuple(row) for row in stored] != [state]
    # A text file can change in ways that no record shows, such as a blank line.
    visible = visible or (
        reading.version != store.version and Shape.TEXT in {c.shape for c in reading.collections.values()}
    )
    if not visible and (reading.version, explained) == (store.version, store.explained):
        return
    with database.writing(visible=visible) as connection:
        writer = _Writer(connection, store, reading)
        writer.remove(difference.removed)
        writer.change(difference.changed)
        writer.add(added[done:])
        connection.exec_driver_sql("DELETE FROM collections WHERE store = ?", (store.number,))
        writer.run("INSERT INTO collections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", collections)
        changed = (time.time() if difference else None) if store.explained is not None else reading.modified
        connection.exec_driver_sql(
            """UPDATE stores SET problem = ?, warnings = ?, read_only = ?, version = ?, explained = ?,
               changed = coalesce(?, changed) WHERE id = ?""",
            (*state, reading.version, explained, changed, store.number),
        )


def drop_store(database: IndexDatabase, store: StoreState) -> None:
    while rows := database.rows("SELECT id FROM records WHERE store = ? LIMIT ?", store.number, _BATCH):
        records = records_by_id(database, [identifier for (identifier,) in rows])
        with database.writing() as connection:
            _remove(connection, list(records.values()))
    with database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM collections WHERE store = ?", (store.number,))
        connection.exec_driver_sql("DELETE FROM stores WHERE id = ?", (store.number,))


def _collection_rows(store: StoreState, reading: Reading) -> list[tuple[Any, ...]]:
    members: dict[str, list[Record]] = {name: [] for name in reading.collections}
    for record in reading.records:
        members[record.collection].append(record)
    rows = []
    for name, group in reading.collections.items():
        records = members[name]
        latest = max(
            (record.time.timestamp() for record in records if record.time),
            default=group.time.timestamp() if group.time else None,
        )
        if group.shape is Shape.TEXT:
            latest, opening = reading.modified, max(records, key=_recency, default=None)
        else:
            opening = next((record for record in records if record.role == "user"), next(iter(records), None))
        preview = clip(opening.text, 200) if opening else ""
        described = (str(group.kind), str(group.shape), group.title, group.user, len(records), latest, preview)
        rows.append((collection_id(store.location, name), store.number, name, *described))
    return rows


def _recency(record: Record) -> float:
    return record.time.timestamp() if record.time else 0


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
    def __init__(self, connection: Connection, store: StoreState, reading: Reading) -> None:
        self._connection = connection
        self._store = store
        self._reading = reading

    def run(self, sql: str, rows: list[tuple[Any, ...]]) -> None:
        if rows:
            self._connection.exec_driver_sql(sql, rows)

    def remove(self, records: Sequence[Record]) -> None:
        _remove(self._connection, records)

    def change(self, changed: Sequence[tuple[Record, _Row]]) -> None:
        """A record that only moved keeps its words; one that says something else is indexed again."""
        moved: list[tuple[Record, _Row]] = []
        reworded: list[tuple[Record, _Row]] = []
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

    def add(self, rows: Sequence[_Row]) -> None:
        last: dict[int, int] = {}
        records, texts, cells, vocabulary = [], [], [], set()
        for record, values, digest in sorted(
            rows, key=lambda row: (schema.tier_of(row.record.kind), row.values[0] or 0)
        ):
            tier = schema.tier_of(record.kind)
            number = last[tier] = (last.get(tier) or self._last_number(tier)) + 1
            listed = self._reading.collections[record.collection].shape is Shape.RECORDS
            records.append((number, record.id, self._store.number, listed, digest, *values))
            words = _words(record)
            texts.append((number, " ".join(words)))
            vocabulary.update(words)
            if record.kind is Kind.DISCOVERY:
                form = self._reading.form(record)
                cells += [(number, cell.label, place, _sortable(cell.value)) for place, cell in enumerate(form)]
        self.run(f"INSERT INTO records VALUES ({', '.join('?' * 15)})", records)
        self.run("INSERT INTO words (rowid, text) VALUES (?, ?)", texts)
        self.run("INSERT OR IGNORE INTO cells VALUES (?, ?, ?, ?)", cells)
        self.run("INSERT OR IGNORE INTO vocabulary VALUES (?)", [(word,) for word in sorted(vocabulary)])

    def _last_number(self, tier: int) -> int:
        low, high = tier << schema.TIER_BITS, (tier + 1) << schema.TIER_BITS
        found = self._connection.exec_driver_sql("SELECT max(number) FROM records WHERE number < ?", (high,)).scalar()
        return max(low, found or 0)


def _sortable(value: Any) -> Any:
    value = finite(value)
    return value if value is None or (is_number(value) and abs(value) < 2**63) else shown(value)
