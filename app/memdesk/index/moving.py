"""Giving a store another place in the index, so that its next reading finds only what has really changed."""

from __future__ import annotations

from collections.abc import Mapping

from memdesk.index.catalog import StoreState
from memdesk.index.database import IndexDatabase
from memdesk.index.lookup import records_by_id
from memdesk.model.records import Record, collection_id, moved_to

_BATCH = 5000


def some_records(database: IndexDatabase, store: StoreState, most: int) -> list[Record]:
    rows = database.rows("SELECT id FROM records WHERE store = ? LIMIT ?", store.number, most)
    return list(records_by_id(database, [identifier for (identifier,) in rows]).values())


def ids_at(database: IndexDatabase, store: StoreState, place: str) -> dict[str, str]:
    """The id that each of its records and collections has at another place."""
    names = database.rows("SELECT name FROM collections WHERE store = ?", store.number)
    ids = {collection_id(store.location, name): collection_id(place, name) for (name,) in names}
    known = [identifier for (identifier,) in database.rows("SELECT id FROM records WHERE store = ?", store.number)]
    for start in range(0, len(known), _BATCH):
        records = records_by_id(database, known[start : start + _BATCH])
        ids |= {identifier: moved_to(record, place).id for identifier, record in records.items()}
    return ids


def move_store(database: IndexDatabase, store: StoreState, place: str, ids: Mapping[str, str]) -> None:
    with database.writing() as connection:
        run = connection.exec_driver_sql
        if renamed := [(new, old) for old, new in ids.items()]:
            run("UPDATE records SET id = ? WHERE id = ?", renamed)
            run("UPDATE collections SET id = ? WHERE id = ?", renamed)
        run("DELETE FROM pieces WHERE store = ?", (store.number,))
        run("UPDATE stores SET location = ?, version = NULL, problem = NULL WHERE id = ?", (place, store.number))
        run("UPDATE OR REPLACE seen SET path = ? WHERE role = 'store' AND path = ?", (place, store.location))
