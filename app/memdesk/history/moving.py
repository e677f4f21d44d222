"""Letting the history, the tags and the settings follow a folder to its new place."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, record_of, unpack
from memdesk.model.records import Record, collection_id, moved_to
from memdesk.storage.files.births import folder_identity

# The new place of a path that has moved, and None for any other.
NewPlace = Callable[[str], str | None]

_COLUMNS_OF_IDS = (
    ("tags", "record"),
    ("comments", "record"),
    ("uses", "record"),
    ("annotation_steps", "subject"),
    ("renumberings", "old"),
    ("renumberings", "new"),
    ("revisions", "collection"),
    ("revisions", "before_id"),
    ("revisions", "after_id"),
    ("watches", "id"),
    ("drafts", "id"),
)
_COLUMNS_OF_PATHS = (
    ("revisions", "store"),
    ("parts", "store"),
    ("watches", "store"),
    ("lookups", "store"),
    ("schedules", "place"),
    ("sources", "location"),
)


def place_after_move(old_folder: Path, new_folder: Path, path: str) -> str | None:
    return str(new_folder / Path(path).relative_to(old_folder)) if Path(path).is_relative_to(old_folder) else None


def follow_folder(database: HistoryDatabase, new_place: NewPlace, indexed_ids: Mapping[str, str]) -> None:
    """In one transaction. `indexed_ids` gives the new id of each record and collection that the stores still hold."""
    with database.writing() as connection:
        move = _Move(connection, new_place, dict(indexed_ids))
        move.rewrite_records()
        move.renew_folder_identities()
        for table, column in _COLUMNS_OF_IDS:
            move.rename(table, column, move.ids.get)
        for table, column in _COLUMNS_OF_PATHS:
            move.rename(table, column, new_place)
        move.rewrite_settings()


class _Move:
    def __init__(self, connection: Connection, new_place: NewPlace, ids: dict[str, str]) -> None:
        self._run, self._new_place, self.ids = connection.exec_driver_sql, new_place, ids

    def rewrite_records(self) -> None:
        known = self._run("SELECT store FROM revisions UNION SELECT store FROM watches").scalars().all()
        stores = (json.dumps([store for store in known if self._new_place(store)]),)
        among = "WHERE store IN (SELECT value FROM json_each(?))"
        revisions = self._unpacked(f"SELECT id, records FROM revisions {among}", stores)
        watches = self._unpacked(f"SELECT id, versions FROM watches {among}", stores)
        drafts = self._unpacked("SELECT id, draft FROM drafts", ())
        drafts = {key: draft for key, draft in drafts.items() if self._new_place(draft["base"]["store"])}
        # First all ids: of two copies of a record, only one may know what its id is made from.
        for stored in (
            *(side for sides in revisions.values() for side in sides),
            *(version for watch in watches.values() for version in watch["records"]),
            *(draft["base"] for draft in drafts.values()),
        ):
            if stored:
                self._learn_ids(record_of(stored))
        for key, sides in revisions.items():
            self._run("UPDATE revisions SET records = ? WHERE id = ?", (pack(list(map(self._moved, sides))), key))
        for key, watch in watches.items():
            watch["records"] = list(map(self._moved, watch["records"]))
            watch["neighbours"] = [self.ids.get(other, other) for other in watch["neighbours"]]
            self._run("UPDATE watches SET versions = ? WHERE id = ?", (pack(watch), key))
        for key, draft in drafts.items():
            self._run(
                "UPDATE drafts SET draft = ? WHERE id = ?", (pack(draft | {"base": self._moved(draft["base"])}), key)
            )

    def renew_folder_identities(self) -> None:
        """A folder that was moved by copying it, as to another disk, has a new identity."""
        for store in self._run("SELECT DISTINCT store FROM parts").scalars().all():
            if place := self._new_place(store):
                identity = folder_identity(Path(place).resolve().parent)
                self._run("UPDATE parts SET folder = ? WHERE store = ?", (identity, store))

    def _unpacked(self, sql: str, values: tuple[str, ...]) -> dict[Any, Any]:
        return {key: unpack(packed) for key, packed in self._run(sql, values).all()}

    def _learn_ids(self, record: Record) -> None:
        place = self._new_place(record.store) or record.store
        self.ids[collection_id(record.store, record.collection)] = collection_id(place, record.collection)
        if (moved := moved_to(record, place)).id != record.id:
            self.ids[record.id] = moved.id

    def _moved(self, stored: dict[str, Any] | None) -> dict[str, Any] | None:
        if stored is None:
            return None
        return stored | {"id": self.ids.get(stored["id"], stored["id"]), "store": self._new_place(stored["store"])}

    def rename(self, table: str, column: str, new_name: Callable[[str], str | None]) -> None:
        rows = self._run(f"SELECT DISTINCT {column} FROM {table}").scalars().all()
        pairs = {old: new for old in rows if old and (new := new_name(old))}
        self._run("CREATE TEMP TABLE renamed (old_name TEXT PRIMARY KEY, new_name TEXT)")
        self._run("INSERT INTO renamed SELECT key, value FROM json_each(?)", (json.dumps(pairs),))
        self._run(f"UPDATE OR REPLACE {table} SET {column} = new_name FROM renamed WHERE {column} = old_name")
        self._run("DROP TABLE renamed")

    def rewrite_settings(self) -> None:
        self.rename("settings", "name", self._new_setting_name)
        if value := self._run("SELECT value FROM settings WHERE name = 'never_reapplied'").scalar():
            stores = [self._new_place(store) or store for store in json.loads(value)]
            self._run("UPDATE settings SET value = ? WHERE name = 'never_reapplied'", (json.dumps(stores),))

    def _new_setting_name(self, name: str) -> str | None:
        place = self._new_place(name.removeprefix("preview ")) if name.startswith("preview ") else None
        return place and f"preview {place}"
