"""Fetching records and collections from the index by id."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from memdesk.index.database import IndexDatabase
from memdesk.index.schema import FROM_RECORDS, RECORD_COLUMNS, TIER_BITS, tier_of
from memdesk.model.records import Kind, Record, Shape
from memdesk.model.values import printable

_IN_IDS = "IN (SELECT value FROM json_each(?))"
_IN_COLLECTION = "(r.store, r.collection) = (SELECT store, name FROM collections WHERE id = ?)"
# Their values are a collection, an offset from its start, and a limit.
_SIZE = "coalesce((SELECT size FROM collections WHERE id = ?1), 0)"
_PART_FROM_START = "ORDER BY r.position, r.epoch, r.number LIMIT ?3 OFFSET ?2"
_PART_FROM_END = f"""ORDER BY r.position DESC, r.epoch DESC, r.number DESC
                     LIMIT max(0, min(?3, {_SIZE} - ?2)) OFFSET {_SIZE} - ?2 - ?3"""


@dataclass(frozen=True, slots=True)
class CollectionSummary:
    id: str
    store: str
    format: str
    name: str
    kind: Kind
    shape: Shape
    title: str
    user: str | None
    size: int
    time: datetime | None
    preview: str


def records_by_id(database: IndexDatabase, ids: Sequence[str]) -> dict[str, Record]:
    if not ids:
        return {}
    rows = database.rows(f"SELECT {RECORD_COLUMNS} FROM {FROM_RECORDS} WHERE r.id {_IN_IDS}", json.dumps(list(ids)))
    return {record.id: record for record in database.records(rows)}


def collections_by_id(database: IndexDatabase, ids: Sequence[str]) -> dict[str, CollectionSummary]:
    if not ids:
        return {}
    return {summary.id: summary for summary in _collections(database, f"c.id {_IN_IDS}", json.dumps(list(ids)))}


def collections_of(database: IndexDatabase, store: str) -> list[CollectionSummary]:
    return _collections(database, "s.location = ?", store)


def sessions_in(database: IndexDatabase, place: str) -> list[CollectionSummary]:
    """Those of a store, or of all the stores in a folder."""
    condition = "c.shape = ? AND (s.location = ? OR instr(s.location, ?) = 1)"
    return _collections(database, condition, Shape.CONVERSATION, place, place.rstrip(os.sep) + os.sep)


def _collections(database: IndexDatabase, condition: str, *values: str) -> list[CollectionSummary]:
    rows = database.rows(
        f"""SELECT c.id, s.location, s.format, c.name, c.kind, c.shape, c.title, c.user, c.size, c.epoch, c.preview
            FROM collections c JOIN stores s ON s.id = c.store WHERE {condition} ORDER BY c.name""",
        *values,
    )
    return [
        CollectionSummary(*row[:4], Kind(row[4]), Shape(row[5]), *row[6:9], _time(row[9]), row[10])  # type: ignore[call-arg]
        for row in rows
    ]


def _time(epoch: float | None) -> datetime | None:
    try:
        return None if epoch is None else datetime.fromtimestamp(epoch, UTC)
    except (ValueError, OverflowError, OSError):
        return None


def members(database: IndexDatabase, collection: str, *, offset: int = 0, limit: int = -1) -> list[Record]:
    """The records of a collection, in their own order. A part of them is counted off from the nearer end."""
    is_near_end = limit >= 0 and database.rows(f"SELECT 2 * ?2 > {_SIZE}", collection, offset)[0][0]
    part = _PART_FROM_END if is_near_end else _PART_FROM_START
    rows = database.rows(
        f"""SELECT {RECORD_COLUMNS} FROM {FROM_RECORDS} WHERE r.number IN (
                SELECT r.number FROM records r WHERE {_IN_COLLECTION} {part}
            ) ORDER BY r.position, r.epoch, r.number""",
        collection,
        offset,
        limit,
    )
    return database.records(rows)


def note_at(database: IndexDatabase, file: str, line: int) -> Record | None:
    """The record of a text that this line belongs to."""
    sql = f"""SELECT {RECORD_COLUMNS} FROM {FROM_RECORDS} WHERE {_IN_COLLECTION} AND r.position <= ?
              ORDER BY r.position DESC LIMIT 1"""
    notes = database.records(database.rows(sql, file, line))
    return next((note for note in notes if line - note.position < note.extra.get("lines", 1)), None)


def records_of_store(database: IndexDatabase, store: str) -> list[Record]:
    sql = f"SELECT {RECORD_COLUMNS} FROM {FROM_RECORDS} WHERE s.location = ? ORDER BY r.collection, r.position"
    return database.records(database.rows(sql, store))


def stores_dated_after(database: IndexDatabase, moment: float) -> set[str]:
    """Those that hold a record whose time is later."""
    sql = "SELECT location FROM stores WHERE id IN (SELECT store FROM collections WHERE epoch > ?)"
    return {location for (location,) in database.rows(sql, moment)}


def queries_and_end(database: IndexDatabase, session: str) -> list[Record]:
    """What the user said in a session, and its last message."""
    last = f"SELECT r.number FROM records r WHERE {_IN_COLLECTION} ORDER BY r.position DESC, r.number DESC LIMIT 1"
    sql = f"""SELECT {RECORD_COLUMNS} FROM {FROM_RECORDS}
              WHERE {_IN_COLLECTION} AND (r.role = 'user' OR r.number = ({last}))
              ORDER BY r.position, r.number"""
    return database.records(database.rows(sql, session, session))


def oldest_before(database: IndexDatabase, kind: Kind, moment: float) -> list[Record]:
    sql = f"SELECT {RECORD_COLUMNS} FROM {FROM_RECORDS} WHERE r.listed AND r.kind = ? AND r.epoch < ? ORDER BY r.epoch"
    return database.records(database.rows(sql, kind, moment))


def newest_in(database: IndexDatabase, store: str, kind: Kind, limit: int) -> list[Record]:
    sql = f"""SELECT {RECORD_COLUMNS} FROM records r CROSS JOIN stores s ON s.id = r.store
              WHERE r.listed AND r.kind = ? AND s.location = ? ORDER BY r.epoch DESC LIMIT ?"""
    return database.records(database.rows(sql, kind, store, limit))


def remembered_texts(database: IndexDatabase) -> list[str]:
    sql = "SELECT text FROM records WHERE number >= ? AND kind IN ('note', 'fact', 'entry')"
    return [text for (text,) in database.rows(sql, tier_of(Kind.NOTE) << TIER_BITS)]


def titles_in(database: IndexDatabase, store: str) -> list[str]:
    """In a Markdown file, these are the sections that hold a note."""
    sql = (
        f"SELECT r.title FROM {FROM_RECORDS} WHERE s.location = ? AND r.title != '' GROUP BY 1 ORDER BY min(r.position)"
    )
    return [title for (title,) in database.rows(sql, store)]


def titles_holding(database: IndexDatabase, store: str, text: str, limit: int) -> list[str]:
    sql = f"SELECT r.id FROM {FROM_RECORDS} WHERE s.location = ? AND instr(r.title, ?) LIMIT ?"
    return [identifier for (identifier,) in database.rows(sql, store, printable(text), limit)]


def count_before(database: IndexDatabase, collection: str, position: int) -> int:
    """It counts from the nearer end, since most hits in a long session are among its latest messages."""
    own = f"FROM records r WHERE {_IN_COLLECTION}"
    ((first, last),) = database.rows(
        f"SELECT (SELECT min(position) {own}), (SELECT max(position) {own})", *[collection] * 2
    )
    if last is None or position - first <= last - position:
        return int(database.rows(f"SELECT count(*) {own} AND r.position < ?", collection, position)[0][0])
    sql = f"SELECT (SELECT size FROM collections WHERE id = ?) - count(*) {own} AND r.position >= ?"
    return int(database.rows(sql, collection, collection, position)[0][0])


def shared_titles(database: IndexDatabase, titles: Iterable[str]) -> set[str]:
    """Those of the titles that collections in more than one store have."""
    sql = """SELECT title FROM collections WHERE title IN (SELECT value FROM json_each(?))
             GROUP BY title HAVING min(store) != max(store)"""
    wanted = list(set(titles))
    return {title for (title,) in database.rows(sql, json.dumps(wanted))} if wanted else set()
