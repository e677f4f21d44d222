"""Updating the paths and ids in the history, the tags and the settings after a folder has moved."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sqlalchemy import TEXT, Column, Connection, MetaData, Table, bindparam, insert, select, union, update

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, record_of, unpack
from memdesk.history.session_schedules import PREFIXES_OF_PLACES
from memdesk.history.settings import EMBEDDER
from memdesk.history.statements import execute_many, in_json_list, json_each
from memdesk.history.tables import (
    ANNOTATION_STEPS,
    COMMENTS,
    DRAFTS,
    GIVEN,
    LOOKUPS,
    ORIGINS,
    PARTS,
    RECALL_RATES,
    RECALL_TESTS,
    RENUMBERINGS,
    RETRIEVALS,
    REVISIONS,
    SCHEDULES,
    SETTINGS,
    SOURCES,
    TAGS,
    USES,
    WATCHES,
)
from memdesk.model.records import Record, collection_id, moved_to
from memdesk.storage.files.births import folder_identity

# A function that gives the new place of a path that has moved, and None for any other.
NewPlace = Callable[[str], str | None]

_COLUMNS_OF_IDS = (
    TAGS.c.record,
    COMMENTS.c.record,
    ORIGINS.c.record,
    ORIGINS.c.from_id,
    USES.c.record,
    GIVEN.c.record,
    ANNOTATION_STEPS.c.subject,
    RENUMBERINGS.c.old,
    RENUMBERINGS.c.new,
    REVISIONS.c.collection,
    REVISIONS.c.before_id,
    REVISIONS.c.after_id,
    WATCHES.c.id,
    DRAFTS.c.id,
    RECALL_TESTS.c.record,
    RECALL_TESTS.c.found,
)
_COLUMNS_OF_PATHS = (
    REVISIONS.c.store,
    PARTS.c.store,
    WATCHES.c.store,
    LOOKUPS.c.store,
    RETRIEVALS.c.store,
    RECALL_TESTS.c.store,
    RECALL_RATES.c.store,
    SCHEDULES.c.place,
    SOURCES.c.location,
)


def place_after_move(old_folder: Path, new_folder: Path, path: str) -> str | None:
    return str(new_folder / Path(path).relative_to(old_folder)) if Path(path).is_relative_to(old_folder) else None


def follow_folder(database: HistoryDatabase, new_place: NewPlace, indexed_ids: Mapping[str, str]) -> None:
    """Update every path and id, in one transaction.

    `indexed_ids` gives the new id of each record and collection that the stores still hold.
    """
    with database.writing() as connection:
        move = _Move(connection, new_place, dict(indexed_ids))
        move.rewrite_records()
        move.renew_folder_identities()
        for column in _COLUMNS_OF_IDS:
            move.rename_values(column, move.new_ids.get)
        for column in _COLUMNS_OF_PATHS:
            move.rename_values(column, new_place)
        move.rewrite_settings()


class _Move:
    def __init__(self, connection: Connection, new_place: NewPlace, new_ids: dict[str, str]) -> None:
        self._connection, self._new_place, self.new_ids = connection, new_place, new_ids

    def rewrite_records(self) -> None:
        """Give the packed records in revisions, watches and drafts their new stores and ids."""
        known = self._connection.scalars(union(select(REVISIONS.c.store), select(WATCHES.c.store))).all()
        stores = [store for store in known if self._new_place(store)]
        revisions = self._read_packed(REVISIONS.c.records, stores)
        watches = self._read_packed(WATCHES.c.versions, stores)
        drafts = self._read_packed(DRAFTS.c.draft)
        drafts = {key: draft for key, draft in drafts.items() if self._new_place(draft["base"]["store"])}
        # Work out all new ids first: of two copies of a record, perhaps only one has the identity that gives its id.
        for stored in (
            *(side for sides in revisions.values() for side in sides),
            *(version for watch in watches.values() for version in watch["records"]),
            *(draft["base"] for draft in drafts.values()),
        ):
            if stored:
                self._add_new_ids(record_of(stored))
        for sides in revisions.values():
            sides[:] = map(self._moved, sides)
        for watch in watches.values():
            watch["records"] = list(map(self._moved, watch["records"]))
            watch["neighbours"] = [self.new_ids.get(other, other) for other in watch["neighbours"]]
        for draft in drafts.values():
            draft["base"] = self._moved(draft["base"])
        self._write_packed(REVISIONS.c.records, revisions)
        self._write_packed(WATCHES.c.versions, watches)
        self._write_packed(DRAFTS.c.draft, drafts)

    def renew_folder_identities(self) -> None:
        """A folder that was moved by copying it, as to another disk, has a new identity."""
        rows = [
            {"old_store": store, "folder": folder_identity(Path(place).resolve().parent)}
            for store in self._connection.scalars(select(PARTS.c.store).distinct()).all()
            if (place := self._new_place(store))
        ]
        execute_many(self._connection, update(PARTS).where(PARTS.c.store == bindparam("old_store")), rows)

    def _read_packed(self, column: Column[bytes], stores: list[str] | None = None) -> dict[Any, Any]:
        """A column's unpacked values by the row's id. With `stores`, only the rows of those stores."""
        query = select(column.table.c.id, column)
        if stores is not None:
            query = query.where(in_json_list(column.table.c.store, "stores"))
        rows = self._connection.execute(query, {"stores": json.dumps(stores)}).all()
        return {key: unpack(packed) for key, packed in rows}

    def _write_packed(self, column: Column[bytes], values: Mapping[Any, Any]) -> None:
        rows = [{"row_id": key, column.name: pack(value)} for key, value in values.items()]
        execute_many(self._connection, update(column.table).where(column.table.c.id == bindparam("row_id")), rows)

    def _add_new_ids(self, record: Record) -> None:
        place = self._new_place(record.store) or record.store
        self.new_ids[collection_id(record.store, record.collection)] = collection_id(place, record.collection)
        if (moved := moved_to(record, place)).id != record.id:
            self.new_ids[record.id] = moved.id

    def _moved(self, stored: dict[str, Any] | None) -> dict[str, Any] | None:
        if stored is None:
            return None
        return stored | {"id": self.new_ids.get(stored["id"], stored["id"]), "store": self._new_place(stored["store"])}

    def rename_values(self, column: Column[str], new_name: Callable[[str], str | None]) -> None:
        """Replace each value of a column for which `new_name` gives a new one."""
        names = self._connection.scalars(select(column).distinct()).all()
        pairs = {old: new for old in names if old and (new := new_name(old))}
        if not pairs:
            return
        # A temporary table has an index on the old names, which json_each has not.
        old_names, new_names = Column("old_name", TEXT, primary_key=True), Column("new_name", TEXT)
        renamed = Table("renamed", MetaData(), old_names, new_names, prefixes=["TEMPORARY"])
        renamed.create(self._connection)
        fill = insert(renamed).from_select([old_names, new_names], select(json_each("pairs")))
        self._connection.execute(fill, {"pairs": json.dumps(pairs)})
        rename = update(column.table).prefix_with("OR REPLACE").where(column == old_names).values({column: new_names})
        self._connection.execute(rename)
        renamed.drop(self._connection)

    def rewrite_settings(self) -> None:
        self.rename_values(SETTINGS.c.name, self._new_setting_name)
        is_list_of_stores = SETTINGS.c.name == "never_reapplied"
        if value := self._connection.scalar(select(SETTINGS.c.value).where(is_list_of_stores)):
            stores = [self._new_place(store) or store for store in json.loads(value)]
            self._connection.execute(update(SETTINGS).where(is_list_of_stores).values(value=json.dumps(stores)))

    def _new_setting_name(self, name: str) -> str | None:
        prefix = next(filter(name.startswith, ("preview ", EMBEDDER, *PREFIXES_OF_PLACES)), None)
        place = prefix and self._new_place(name.removeprefix(prefix))
        return place and f"{prefix}{place}"
