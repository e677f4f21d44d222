"""Keeping each collection's row true to its records."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from memdesk.index.catalog import StoreState
from memdesk.index.folding import fold
from memdesk.model.records import Collection, Shape, clip, collection_id

_OWN = "FROM records WHERE store = ?1 AND collection = ?2"
_OPENINGS = {
    Shape.TEXT: f"(SELECT text {_OWN} ORDER BY epoch DESC, position LIMIT 1)",
    Shape.CONVERSATION: f"""(SELECT text FROM (SELECT text, role, position {_OWN} ORDER BY position LIMIT 10)
                             ORDER BY role IS NOT 'user', position LIMIT 1)""",
    Shape.RECORDS: "''",
}


def describe(connection: Connection, store: StoreState, groups: Iterable[Collection], modified: float | None) -> None:
    """`modified` is the time of the store's file, which a text goes by."""
    for group in groups:
        size, latest, preview = _measure(connection, store, group.name, group.shape)
        latest = modified if group.shape is Shape.TEXT else latest or (group.time.timestamp() if group.time else None)
        named = (collection_id(store.location, group.name), store.number, group.name, group.kind, group.shape)
        connection.exec_driver_sql(
            "INSERT OR REPLACE INTO collections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*named, group.title, group.user, size, latest, preview, fold(f"{group.title}\x01{group.name}")),
        )


def recount(connection: Connection, store: StoreState, shrunk: Iterable[str], standing: Sequence[str]) -> None:
    """Update the sizes of collections that only lost records. An empty one is deleted, unless it is `standing`."""
    for name in shrunk:
        identifier = collection_id(store.location, name)
        shape = connection.exec_driver_sql("SELECT shape FROM collections WHERE id = ?", (identifier,)).scalar()
        connection.exec_driver_sql(
            "UPDATE collections SET size = ?, epoch = coalesce(?, epoch), preview = ? WHERE id = ?",
            (*_measure(connection, store, name, Shape(shape or Shape.RECORDS)), identifier),
        )
    connection.exec_driver_sql(
        "DELETE FROM collections WHERE store = ? AND size = 0 AND name NOT IN (SELECT value FROM json_each(?))",
        (store.number, json.dumps(list(standing))),
    )


def _measure(connection: Connection, store: StoreState, name: str, shape: Shape) -> tuple[int, float | None, str]:
    sql = f"SELECT count(*), max(epoch), substr({_OPENINGS[shape]}, 1, 1600) {_OWN}"
    size, latest, opening = connection.exec_driver_sql(sql, (store.number, name)).one()
    return size, latest, clip(opening or "", 200)
