"""Every version of a record that was replaced, whether by the user or by another process."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, plain, record_of, unpack
from memdesk.history.settings import Settings
from memdesk.model.changes import Origin, Revision, Step
from memdesk.model.records import Part, Record, collection_id, is_collection_id

_FROM = "revisions v LEFT JOIN changes c ON c.id = v.change"
_FINISHED = "c.open IS NOT 1"
_SAME_STROKE = "v.after_id IS NULL AND (v.time, v.store) = (SELECT time, store FROM revisions WHERE id = ?)"
_LONGEST_LINEAGE = 200


def insert_steps(connection: Connection, change: int | None, steps: Sequence[Step], at: float | None = None) -> None:
    now = at or time.time()
    rows = [
        (
            change,
            now,
            step.record.store,
            collection_id(step.record.store, step.record.collection),
            step.record.part is Part.WHOLE,
            step.derived,
            *(side and side.id for side in (step.before, step.after)),
            *(side and side.content for side in (step.before, step.after)),
            pack([plain(step.before), plain(step.after)]),
        )
        for step in steps
    ]
    if rows:
        connection.exec_driver_sql(f"INSERT INTO revisions VALUES (NULL{', ?' * 11})", rows)


def step_of(records: bytes, derived: int) -> Step:
    before, after = (record_of(side) if side else None for side in unpack(records))
    return Step(before, after, bool(derived))


class OwnWork(NamedTuple):
    replaced: Counter[str]  # the contents of the records before
    written: Counter[str]  # and after
    ids: set[str]
    steps: Callable[[], list[Step]]  # of the changes that have landed, oldest first; unpacked only when needed


class Revisions:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def note_outside(
        self, steps: Sequence[Step], renumbered: Sequence[tuple[str, str]], at: float | None = None
    ) -> None:
        """All that one reading of a store finds has the same time `at`, which tells it from other writes."""
        if not (steps or renumbered):
            return
        with self._database.writing() as connection:
            # An agent that overwrites the same edit a hundred times makes one entry.
            if repeats := [
                (step.before.id, step.before.content, step.after and step.after.content)
                for step in steps
                if step.before
            ]:
                connection.exec_driver_sql(
                    """DELETE FROM revisions
                       WHERE before_id = ? AND +change IS NULL AND before_content = ? AND after_content IS ?""",
                    repeats,
                )
            insert_steps(connection, None, steps, at)
            if renumbered:
                connection.exec_driver_sql("INSERT OR REPLACE INTO renumberings VALUES (?, ?)", list(renumbered))
        self.prune()

    def note_reading(self, reading: Record) -> None:
        with self._database.writing() as connection:
            insert_steps(connection, None, [Step(None, reading)])
        self.prune()

    def kept_mb(self) -> float:
        return float(self._database.rows("SELECT bytes FROM kept")[0][0]) / 1e6

    def prune(self) -> None:
        """Down to the cap, oldest first. Additions go before losses, and the user's own changes never."""
        excess = (self.kept_mb() - Settings(self._database).kept_mb()) * 1e6
        if excess > 0:
            # A tenth more than needed, so that this does not run at every write from now on.
            self._database.run(
                """DELETE FROM revisions WHERE id IN (SELECT id FROM (
                       SELECT id, length(records) + 250 AS size,
                              sum(length(records) + 250) OVER (ORDER BY before_id IS NOT NULL, id) AS freed
                       FROM revisions WHERE change IS NULL
                   ) WHERE freed - size < ?)""",
                excess + Settings(self._database).kept_mb() * 1e5,
            )

    def touched_since(self, store: str, change: int) -> bool:
        return bool(self._database.rows("SELECT 1 FROM parts WHERE change > ? AND store = ?", change, store))

    def after(self, revision: int) -> list[Revision]:
        """Oldest first, and only as far as no change before them is still open."""
        first_open = "SELECT min(id) FROM revisions WHERE change IN (SELECT id FROM changes WHERE open)"
        return self._select(f"v.id > ? AND NOT v.derived AND v.id < coalesce(({first_open}), 1e18)", revision)[::-1]

    def own_work(self, store: str, after_change: int, landed: int) -> OwnWork:
        """What our later changes did to a store. Those up to `landed` are known to be in it."""
        sql = "SELECT before_content, after_content, before_id, after_id FROM revisions WHERE change > ? AND +store = ?"
        rows = self._database.rows(sql, after_change, store)

        def steps() -> list[Step]:
            found = self._select(
                "v.change > ? AND v.change <= ? AND +v.store = ? AND NOT v.whole", after_change, landed, store
            )
            return [revision.step for revision in reversed(found)]

        replaced, written = (Counter(row[side] for row in rows if row[side]) for side in (0, 1))
        return OwnWork(replaced, written, {identifier for row in rows for identifier in row[2:]}, steps)

    def by_id(self, ids: Sequence[int]) -> list[Revision]:
        return self._select("v.id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def latest_ids(self, limit: int) -> list[int]:
        sql = f"SELECT v.id FROM {_FROM} WHERE {_FINISHED} AND NOT v.derived ORDER BY v.id DESC LIMIT ?"
        return [identifier for (identifier,) in self._database.rows(sql, limit)]

    def of(self, identifier: str, limit: int) -> list[Revision]:
        """Newest first: of a collection, or of a record and those that it succeeded."""
        if is_collection_id(identifier):
            return self._select("v.collection = ? AND NOT v.derived", identifier, limit=limit)
        ids = [identifier]
        for known in ids:
            earlier = self._database.rows("SELECT DISTINCT before_id FROM revisions WHERE after_id = ?", known)
            ids += [old for (old,) in earlier if old and old not in ids and len(ids) < _LONGEST_LINEAGE]
        among = "IN (SELECT value FROM json_each(?1))"
        return self._select(f"(v.before_id {among} OR v.after_id {among})", json.dumps(ids), limit=limit)

    def removed_with(self, revision: Revision) -> list[Record]:
        """All that went from its store in the same stroke, in its old order."""
        found = self._select(f"{_SAME_STROKE} AND NOT v.derived", revision.id)
        return sorted((other.step.record for other in found), key=lambda other: other.position)

    def texts_removed_with(self, revision: Revision) -> list[Record]:
        """The whole texts that another process removed in the same stroke, exactly as they were."""
        found = self._select(f"{_SAME_STROKE} AND v.whole AND v.change IS NULL", revision.id)
        return [other.step.record for other in found]

    def count_removed_with(self, revision: Revision) -> int:
        sql = f"SELECT count(*) FROM revisions v WHERE {_SAME_STROKE} AND NOT v.derived"
        return int(self._database.rows(sql, revision.id)[0][0])

    def last_step_from(self, identifier: str) -> Step | None:
        """What finally became of a record that was rewritten or removed."""
        found: Revision | None = None
        while later := self._select("v.before_id = ? AND v.id > ?", identifier, found.id if found else 0, limit=1):
            found = later[0]
            if found.step.after is None:
                break
            identifier = found.step.after.id
        return found.step if found else None

    def successor(self, record: Record) -> Record | None:
        step = self.last_step_from(record.id)
        return step.after if step else None

    def renumbered(self, identifier: str) -> str | None:
        """The id that a record got when a twin of it came or went. A guess: good for a selection, not for an edit."""
        rows = self._database.rows("SELECT new FROM renumberings WHERE old = ?", identifier)
        return str(rows[0][0]) if rows else None

    def _select(self, condition: str, *values: Any, limit: int = -1) -> list[Revision]:
        rows = self._database.rows(
            f"""SELECT v.id, v.time, v.records, v.derived, v.change, c.origin FROM {_FROM}
                WHERE {_FINISHED} AND {condition} ORDER BY v.id DESC LIMIT {limit:d}""",
            *values,
        )
        return [
            Revision(
                number,
                datetime.fromtimestamp(at, UTC).astimezone(),
                step := step_of(records, derived),
                change,
                Origin.TOOL if step.action == "read" else origin and Origin(origin),
            )
            for number, at, records, derived, change, origin in rows
        ]
