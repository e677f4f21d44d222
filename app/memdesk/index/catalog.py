"""Which stores exist, where they were found, and how each one's last reading went."""

from __future__ import annotations

import enum
import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from memdesk.index.database import IndexDatabase
from memdesk.index.scan_notes import ScanNotes
from memdesk.model.store_names import StoreNames, names_among
from memdesk.model.stores import Store, is_url, original_of
from memdesk.model.values import printable

# DISTINCT would read a row for every file of a home folder; this seeks from one source to the next.
_DISTINCT_SOURCES = """WITH RECURSIVE found(source) AS (
    SELECT min(source) FROM seen
    UNION ALL SELECT (SELECT min(source) FROM seen WHERE source > found.source) FROM found WHERE source IS NOT NULL
) SELECT source FROM found"""


class Role(enum.StrEnum):
    FOLDER = "folder"
    STORE = "store"
    OTHER = "other"  # a file that is no store now, but could become one
    COPY = "copy"  # a sync program's conflict copy of some file
    LOCKED = "locked"  # a database that could not be looked into
    TWIN = "twin"  # another path to a store, whose location stands in place of a version


class Seen(NamedTuple):
    role: Role
    version: str


class StoreState(NamedTuple):
    number: int
    location: str
    format: str
    version: str | None
    explained: int | None  # the last change of our own that the index has caught up with; None until first read
    problem: str | None
    changed: float | None
    birth: int  # of the index that it was read from


class Catalog:
    def __init__(self, database: IndexDatabase) -> None:
        self._database = database
        self.scan_notes = ScanNotes(database)

    def seen(self, source: str, among: Sequence[str] | None = None) -> dict[str, Seen]:
        """What the scans have noted of these paths. Without any, of all but the stores, which need no scan."""
        sql = "SELECT path, role, version FROM seen WHERE source = ?"
        if among is None:
            rows = self._database.rows(f"{sql} AND role != 'store'", source)
        else:
            paths = json.dumps(list(map(printable, among)))
            rows = self._database.rows(f"{sql} AND path IN (SELECT value FROM json_each(?))", source, paths)
        return {path: Seen(Role(role), version) for path, role, version in rows}

    def locked(self) -> list[str]:
        """A sentence for each database that a lock keeps us from recognising."""
        rows = self._database.rows("SELECT DISTINCT path FROM seen WHERE role = 'locked'")
        return [
            f"{path} is locked by another program, so it is not yet known whether it holds memory" for (path,) in rows
        ]

    def seen_sources(self) -> set[str]:
        return {source for (source,) in self._database.rows(_DISTINCT_SOURCES) if source}

    def top_folders(self, limit: int) -> list[str]:
        """The scanned folders that lie least deep in their source."""
        depth = "length(path) - length(replace(path, ?1, '')) - length(source) + length(replace(source, ?1, ''))"
        sql = f"SELECT path FROM seen WHERE role = 'folder' ORDER BY {depth}, path LIMIT ?2"
        return [path for (path,) in self._database.rows(sql, os.sep, limit)]

    def note_seen(
        self,
        source: str,
        found: Mapping[str, Seen],
        gone: Mapping[str, Seen],
        stores: Mapping[str, str],
        *,
        first: bool,
    ) -> None:
        """Record a scan. `stores` gives the format of each store that it found.

        What a store holds is news only if it appeared after the `first` scan of its source.
        """
        if not (found or gone):
            return
        shown = (Role.STORE, Role.COPY, Role.LOCKED)
        visible = bool(self.locked()) or any(seen.role in shown for seen in (*found.values(), *gone.values()))
        with self._database.writing(visible=visible) as connection:
            if found:
                rows = [(source, path, str(seen.role), seen.version) for path, seen in found.items()]
                connection.exec_driver_sql("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?)", rows)
            if gone:
                connection.exec_driver_sql(
                    "DELETE FROM seen WHERE source = ? AND path = ?", [(source, p) for p in gone]
                )
            if stores:
                connection.exec_driver_sql(
                    "INSERT INTO stores (location, format, explained) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    [(path, name, None if first else 0) for path, name in stores.items()],
                )

    def set_format(self, location: str, format_name: str) -> None:
        if self._database.rows("SELECT 1 FROM stores WHERE location = ? AND format != ?", location, format_name):
            with self._database.writing() as connection:
                connection.exec_driver_sql(
                    "UPDATE stores SET format = ?, version = NULL WHERE location = ?", (format_name, location)
                )
                connection.exec_driver_sql(
                    "DELETE FROM pieces WHERE store = (SELECT id FROM stores WHERE location = ?)", (location,)
                )

    def unsee_source(self, source: str) -> None:
        with self._database.writing() as connection:
            for table in ("seen", "skipped", "links"):
                connection.exec_driver_sql(f"DELETE FROM {table} WHERE source = ?", (source,))

    def unsee(self, store: str) -> None:
        """Forget that a scan saw this store.

        Its folder is listed again at the next scan, in case the store has come back.
        """
        with self._database.writing() as connection:
            for source in self.sources_of(store):
                connection.exec_driver_sql("DELETE FROM seen WHERE source = ? AND path = ?", (source, store))
                connection.exec_driver_sql(
                    "UPDATE seen SET version = '' WHERE source = ? AND path = ?", (source, str(Path(store).parent))
                )

    def sources_of(self, store: str) -> list[str]:
        return [
            row[0] for row in self._database.rows("SELECT source FROM seen WHERE role = 'store' AND path = ?", store)
        ]

    def orphans(self) -> list[StoreState]:
        """Stores that no source leads to any more."""
        return self._states(
            "NOT EXISTS (SELECT 1 FROM seen INDEXED BY seen_stores WHERE role = 'store' AND path = location)"
        )

    def states(self) -> list[StoreState]:
        return self._states("1")

    def states_in(self, source: str) -> list[StoreState]:
        return self._states("location IN (SELECT path FROM seen WHERE role = 'store' AND source = ?)", source)

    def locations_of(self, source: str, format_name: str) -> list[str]:
        sql = """SELECT location FROM stores WHERE format = ?
                 AND EXISTS (SELECT 1 FROM seen WHERE source = ? AND path = location AND role = 'store')"""
        return [location for (location,) in self._database.rows(sql, format_name, source)]

    def states_at(self, locations: Sequence[str]) -> list[StoreState]:
        return self._states("location IN (SELECT value FROM json_each(?))", json.dumps(list(locations)))

    def states_beside(self, store: str) -> list[StoreState]:
        """The store and the others in its folder. One on a server has no others."""
        if is_url(store):
            return self.states_at([store])
        folder = printable(str(Path(store).parent).rstrip(os.sep) + os.sep)
        inside = "location > ?1 AND location < ?2 AND NOT instr(substr(location, length(?1) + 1), ?3)"
        return self._states(inside, folder, folder + "\U0010ffff", os.sep)

    def size_of(self, locations: Sequence[str]) -> int:
        sql = "SELECT total(size) FROM stores WHERE location IN (SELECT value FROM json_each(?))"
        return int(self._database.rows(sql, json.dumps(list(locations)))[0][0])

    def state(self, location: str) -> StoreState | None:
        return next(iter(self._states("location = ?", printable(location))), None)

    def _states(self, condition: str, *values: str) -> list[StoreState]:
        sql = f"""SELECT id, location, format, version, explained, problem, changed, birth FROM stores, state
                  WHERE {condition} ORDER BY location"""
        return [StoreState(*row) for row in self._database.rows(sql, *values)]

    def note_problem(self, store: StoreState, problem: str, version: str) -> None:
        problem = printable(problem)
        known = self._database.rows("SELECT problem, version FROM stores WHERE id = ?", store.number)
        if known and tuple(known[0]) != (problem, version):
            with self._database.writing(visible=known[0][0] != problem) as connection:
                connection.exec_driver_sql(
                    "UPDATE stores SET problem = ?, version = ? WHERE id = ?", (problem, version, store.number)
                )

    def writable_below(self, prefix: str) -> list[str]:
        sql = "SELECT location FROM stores WHERE location > ?1 AND location < ?1 || char(1114111) AND read_only IS NULL"
        return [location for (location,) in self._database.rows(sql, printable(prefix))]

    def note_read_only(self, causes: Mapping[str, str]) -> None:
        if causes:
            with self._database.writing() as connection:
                rows = [(cause, location) for location, cause in causes.items()]
                connection.exec_driver_sql("UPDATE stores SET read_only = ? WHERE location = ?", rows)

    def names(self) -> StoreNames:
        return names_among(
            tuple(location for (location,) in self._database.rows("SELECT location FROM stores ORDER BY 1"))
        )

    def problems(self) -> dict[str, str]:
        return dict(self._database.rows("SELECT location, problem FROM stores WHERE problem IS NOT NULL"))

    def troubled(self) -> list[Store]:
        """The stores that may have `troubles`. Among thousands, few do."""
        if self._database.rows("SELECT 1 FROM seen WHERE role = 'copy' LIMIT 1"):
            return self.stores()
        rows = self._database.rows(
            "SELECT location FROM stores WHERE problem IS NOT NULL OR warnings != '[]' ORDER BY 1"
        )
        return self.stores() if rows[20:] else [store for (location,) in rows for store in self.stores(location)]

    def stores(self, only: str | None = None) -> list[Store]:
        sources = defaultdict(list)
        for path, source in self._database.rows(
            f"SELECT path, source FROM seen WHERE role = 'store'{' AND path = ?' if only else ''}",
            *filter(None, [only]),
        ):
            sources[path].append(source)
        copies = defaultdict(list)
        for (path,) in self._database.rows("SELECT DISTINCT path FROM seen WHERE role = 'copy'"):
            copy = Path(path)
            copies[str(copy.parent / (original_of(copy.name) or ""))].append(
                f"a sync program left a conflict copy beside it, which may hold more: {copy.name}"
            )
        rows = self._database.rows(
            f"""SELECT location, format, problem, warnings, read_only, changed, size FROM stores
               {"WHERE location = ?" if only else ""} ORDER BY location""",
            *filter(None, [only]),
        )
        return [
            Store(
                location=location,
                format=format_name,
                records=int(size),
                problem=problem,
                warnings=(*json.loads(warnings), *copies[location]),
                read_only=read_only,
                sources=tuple(sources[location]),
                changed=datetime.fromtimestamp(changed, UTC) if changed else None,
            )
            for location, format_name, problem, warnings, read_only, changed, size in rows
        ]
