"""One watch for each edited record: the value wanted, and every value that the user replaced."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, plain, record_of, unpack
from memdesk.model.changes import Step
from memdesk.model.records import Part, Record
from memdesk.model.watches import Span, Status, Watch

_COLUMNS = "id, change, time, status, reason, reapplied_in, versions"
_LATER_IDS = """WITH RECURSIVE later(id) AS (
    SELECT ?1 UNION SELECT v.after_id FROM later JOIN revisions v ON v.before_id = later.id WHERE +v.change < ?2
) SELECT id FROM later WHERE id IS NOT NULL LIMIT 1000"""
_KEPT_FOR = 90 * 86400
_MOST_REPLACED = 1000


def _watch(row: Sequence[Any]) -> Watch:
    identifier, change, at, status, reason, reapplied_in, packed = row
    versions = unpack(packed)
    wanted, *replaced = (record_of(stored) if stored else None for stored in versions["records"])
    return Watch(
        id=identifier,
        wanted=wanted,
        replaced=tuple(replaced),
        neighbours=tuple(versions["neighbours"]),
        change=change,
        time=at,
        written=Span(*versions.get("written", (at, at))),  # release 0.1 did not store it
        status=Status(status),
        reason=reason,
        reapplied_in=reapplied_in,
    )


def _take(connection: Connection, identifier: str) -> Watch | None:
    row = connection.exec_driver_sql(f"SELECT {_COLUMNS} FROM watches WHERE id = ?", (identifier,)).first()
    if row:
        connection.exec_driver_sql("DELETE FROM watches WHERE id = ?", (identifier,))
    return _watch(row) if row else None


def _content(record: Record | None) -> str | None:
    return record.content if record else None


def _span(connection: Connection, change: int) -> Span:
    """Of a change that is being finished."""
    began = connection.exec_driver_sql("SELECT time FROM changes WHERE id = ?", (change,)).scalar_one()
    return Span(began, time.time())


def follow(connection: Connection, change: int, steps: Sequence[Step], neighbours: Mapping[str, Sequence[str]]) -> None:
    """Start or move on the watch of each record that a change of the user's touched."""
    written = _span(connection, change)
    now = written.ended
    for step in steps:
        if step.record.part in (Part.WHOLE, Part.STRUCTURE):
            continue
        ids = dict.fromkeys(side.id for side in (step.before, step.after) if side)
        if step.before:  # an agent may have put back a version whose edit is still watched under a later id
            ids |= dict.fromkeys(connection.exec_driver_sql(_LATER_IDS, (step.before.id, change)).scalars())
        earlier = [watch for identifier in ids if (watch := _take(connection, identifier))]
        history = [*(old for watch in earlier for old in (*watch.replaced, watch.wanted)), step.before]
        replaced = {_content(old): old for old in history if _content(old) != _content(step.after)}
        if replaced:
            known = next((watch.neighbours for watch in earlier if watch.neighbours), ())
            versions = {
                "records": [plain(record) for record in (step.after, *list(replaced.values())[-_MOST_REPLACED:])],
                "neighbours": list(neighbours.get(step.record.collection) or known),
                "written": written,
            }
            connection.exec_driver_sql(
                "INSERT INTO watches VALUES (?, ?, ?, ?, ?, '', NULL, ?)",
                (step.record.id, step.record.store, change, now, str(Status.INTACT), pack(versions)),
            )
    connection.exec_driver_sql("DELETE FROM watches WHERE time < ?", (now - _KEPT_FOR,))


class Watches:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database
        self._unpacked: dict[str, dict[tuple[Any, ...], Watch]] = {}

    def stores(self) -> dict[str, tuple[int, int]]:
        """Each store that has watches, with the latest change among them and how many are waiting."""
        sql = "SELECT store, max(change) AS latest, total(status = 'waiting') FROM watches GROUP BY store"
        rows = self._database.rows(f"SELECT *, latest IN (SELECT id FROM changes) FROM ({sql})")
        if not all(is_known for *_, is_known in rows):
            raise ValueError("a watch names no change")
        return {store: (change, int(waiting)) for store, change, waiting, _ in rows}

    def of(self, store: str) -> list[Watch]:
        """Asked at each write of a busy agent, so a watch that has not changed is not unpacked again."""
        known = self._unpacked.get(store, {})
        rows = map(tuple, self._database.rows(f"SELECT {_COLUMNS} FROM watches WHERE store = ?", store))
        self._unpacked[store] = current = {row: known.get(row) or _watch(row) for row in rows}
        return list(current.values())

    def noteworthy(self, limit: int = -1) -> list[Watch]:
        """Those that the user should hear of, questions first."""
        sql = f"SELECT {_COLUMNS} FROM watches WHERE status != 'intact' ORDER BY status != 'asking', time DESC LIMIT ?"
        return list(map(_watch, self._database.rows(sql, limit)))

    def mark(self, watches: Sequence[Watch]) -> None:
        """Store their status, unless the user has edited the record again meanwhile."""
        rows = [(str(watch.status), watch.reason, watch.id, watch.change) for watch in watches]
        self._each("UPDATE watches SET status = ?, reason = ? WHERE id = ? AND change = ?", rows)

    def end(self, watches: Sequence[Watch]) -> None:
        self._each("DELETE FROM watches WHERE id = ? AND change = ?", [(watch.id, watch.change) for watch in watches])

    def forget(self, identifier: str) -> None:
        if self._database.rows("SELECT 1 FROM watches WHERE id = ?", identifier):
            self._database.run("DELETE FROM watches WHERE id = ?", identifier)

    def dismiss(self, watches: Sequence[Watch]) -> None:
        """An edit that stands stays watched. One that was overwritten is given up."""
        self.mark([replace(watch, status=Status.INTACT) for watch in watches if watch.status is Status.REAPPLIED])
        self.end([watch for watch in watches if watch.status is not Status.REAPPLIED])

    def _each(self, sql: str, rows: list[tuple[Any, ...]]) -> None:
        if rows:
            with self._database.writing() as connection:
                connection.exec_driver_sql(sql, rows)


def note_reapplied(connection: Connection, change: int, ids: Sequence[str]) -> list[int]:
    """Returns the earlier re-applications that this one has made redundant."""
    sql = "SELECT id, reapplied_in, versions FROM watches WHERE id IN (SELECT value FROM json_each(?))"
    rows, written = connection.exec_driver_sql(sql, (json.dumps(ids),)).all(), _span(connection, change)
    if rows:
        connection.exec_driver_sql(
            "UPDATE watches SET status = 'reapplied', reason = '', reapplied_in = ?, versions = ? WHERE id = ?",
            [(change, pack(unpack(packed) | {"written": written}), identifier) for identifier, _, packed in rows],
        )
    still_used = connection.exec_driver_sql("SELECT DISTINCT reapplied_in FROM watches").scalars()
    return sorted({number for _, number, _ in rows if number} - set(still_used))
