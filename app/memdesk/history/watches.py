"""Watches on edited records. Each holds the value that the user wanted, and every value that the user replaced."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import TEXT, Connection, bindparam, delete, func, insert, literal_column, select, update

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import as_dict, pack, record_of, unpack
from memdesk.history.statements import execute_many, in_json_list, unindexed
from memdesk.history.tables import CHANGES, REVISIONS, WATCHES
from memdesk.model.changes import Step
from memdesk.model.records import Part, Record
from memdesk.model.watches import Span, Status, Watch

_SECONDS_KEPT = 90 * 86400
_MOST_REPLACED = 1000
_MOST_LATER_IDS = 1000

_WATCHES = select(*(column for column in WATCHES.c if column is not WATCHES.c.store))
_OF_STORE = _WATCHES.where(WATCHES.c.store == bindparam("store"))
_IS_LISTED = in_json_list(WATCHES.c.id, "ids")
_LISTED = _WATCHES.where(_IS_LISTED)
_INTACT = literal_column("'intact'", TEXT)  # spelled as in the partial index, so that it is used
_NOTEWORTHY = (
    _WATCHES.where(WATCHES.c.status != _INTACT)
    .order_by(WATCHES.c.status != str(Status.ASKING), WATCHES.c.time.desc())
    .limit(bindparam("limit"))
)
_EXISTS = select(WATCHES.c.id).where(WATCHES.c.id == bindparam("id"))
_PER_STORE = (
    select(
        WATCHES.c.store,
        func.max(WATCHES.c.change).label("latest"),
        func.total(WATCHES.c.status == str(Status.WAITING)).label("waiting"),
    )
    .group_by(WATCHES.c.store)
    .subquery()
)
_STORES = select(_PER_STORE, _PER_STORE.c.latest.in_(select(CHANGES.c.id)))
_INSERT = insert(WATCHES)
_DELETE_LISTED = delete(WATCHES).where(_IS_LISTED)
_DELETE_OLDER = delete(WATCHES).where(WATCHES.c.time < bindparam("oldest"))
_BEGUN_BEFORE = select(CHANGES.c.id).where(CHANGES.c.id == WATCHES.c.change, CHANGES.c.time <= bindparam("moment"))
_TIME_OF_CHANGE = select(CHANGES.c.time).where(CHANGES.c.id == bindparam("change"))

# A record's id, and the ids that it got in the changes before a given one.
_LATER = select(bindparam("first_id").label("id")).cte("later", recursive=True)
_LATER = _LATER.union(
    select(REVISIONS.c.after_id)
    .join_from(_LATER, REVISIONS, REVISIONS.c.before_id == _LATER.c.id)
    .where(unindexed(REVISIONS.c.change) < bindparam("before_change"))
)
_LATER_IDS = select(_LATER.c.id).where(_LATER.c.id.is_not(None)).limit(_MOST_LATER_IDS)


class Watches:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database
        self._unpacked: dict[str, dict[tuple[Any, ...], Watch]] = {}

    def stores(self) -> dict[str, tuple[int, int]]:
        """For each store that has watches, the latest change among them and the number that are waiting."""
        rows = self._database.rows(_STORES)
        if not all(is_known for *_, is_known in rows):
            raise ValueError("a watch names no change")
        return {store: (change, int(waiting)) for store, change, waiting, _ in rows}

    def of(self, store: str) -> list[Watch]:
        """A store's watches. This runs at each write of a busy agent, so unchanged ones are not unpacked again."""
        known = self._unpacked.get(store, {})
        rows = map(tuple, self._database.rows(_OF_STORE, store=store))
        self._unpacked[store] = current = {row: known.get(row) or _watch_of(row) for row in rows}
        return list(current.values())

    def noteworthy(self, limit: int = -1) -> list[Watch]:
        """The watches whose edits were overwritten. Those that wait for the user's decision come first."""
        return list(map(_watch_of, self._database.rows(_NOTEWORTHY, limit=limit)))

    def mark(self, watches: Sequence[Watch]) -> None:
        """Store each watch's status and reason, unless the user has edited its record again meanwhile."""
        if not watches:
            return
        rows = [{"watch": w.id, "edit": w.change, "status": str(w.status), "reason": w.reason} for w in watches]
        statement = update(WATCHES).where(WATCHES.c.id == bindparam("watch"), WATCHES.c.change == bindparam("edit"))
        self._database.run_many(statement, rows)

    def end(self, watches: Sequence[Watch]) -> None:
        """Delete each watch, unless the user has edited its record again meanwhile."""
        if not watches:
            return
        statement = delete(WATCHES).where(WATCHES.c.id == bindparam("watch"), WATCHES.c.change == bindparam("edit"))
        self._database.run_many(statement, [{"watch": watch.id, "edit": watch.change} for watch in watches])

    def end_older(self, writes: Mapping[str, float]) -> None:
        """Delete the watches of these records, each unless its edit came after the time that is given."""
        watched = self._database.rows(select(WATCHES.c.id).where(_IS_LISTED), ids=json.dumps(list(writes)))
        statement = delete(WATCHES).where(WATCHES.c.id == bindparam("watch"), WATCHES.c.change.in_(_BEGUN_BEFORE))
        self._database.run_many(statement, [{"watch": watch, "moment": writes[watch]} for (watch,) in watched])

    def forget(self, identifier: str) -> None:
        """Delete a record's watch. Most records have none, and looking first avoids taking the write lock."""
        if self._database.rows(_EXISTS, id=identifier):
            self._database.run(delete(WATCHES).where(WATCHES.c.id == identifier))

    def dismiss(self, watches: Sequence[Watch]) -> None:
        """Stop reporting these watches. An edit that was applied again stays watched; any other is given up."""
        self.mark([replace(watch, status=Status.INTACT) for watch in watches if watch.status is Status.REAPPLIED])
        self.end([watch for watch in watches if watch.status is not Status.REAPPLIED])


def watch_steps(
    connection: Connection, change: int, steps: Sequence[Step], neighbours: Mapping[str, Sequence[str]]
) -> None:
    """Start or update the watch on each record that these steps of a change touched."""
    written = _time_span(connection, change)
    steps = [step for step in steps if step.record.part not in (Part.WHOLE, Part.STRUCTURE)]
    ids_by_step = [_ids_of_record(connection, change, step) for step in steps]
    watches = _remove_watches(connection, [identifier for ids in ids_by_step for identifier in ids])
    for step, ids in zip(steps, ids_by_step, strict=True):
        earlier = [watches.pop(identifier) for identifier in ids if identifier in watches]
        versions = [*(old for watch in earlier for old in (*watch.replaced, watch.wanted)), step.before]
        replaced = {_content(old): old for old in versions if _content(old) != _content(step.after)}
        if replaced:
            earlier_neighbours = next((watch.neighbours for watch in earlier if watch.neighbours), ())
            watches[step.record.id] = Watch(
                id=step.record.id,
                wanted=step.after,
                replaced=tuple(replaced.values())[-_MOST_REPLACED:],
                neighbours=tuple(neighbours.get(step.record.collection) or earlier_neighbours),
                change=change,
                time=written.ended,
                written=written,
            )
    execute_many(connection, _INSERT, list(map(_row_of, watches.values())))
    connection.execute(_DELETE_OLDER, {"oldest": written.ended - _SECONDS_KEPT})


def delete_watches(connection: Connection, ids: Sequence[str]) -> None:
    connection.execute(_DELETE_LISTED, {"ids": json.dumps(ids)})


def note_reapplied(connection: Connection, change: int, ids: Sequence[str]) -> list[int]:
    """Mark these watches as applied again by `change`. Returns the earlier such changes that no watch needs now."""
    watches = connection.execute(_LISTED, {"ids": json.dumps(ids)}).all()
    written = _time_span(connection, change)
    execute_many(
        connection,
        update(WATCHES)
        .where(WATCHES.c.id == bindparam("watch"))
        .values(status=str(Status.REAPPLIED), reason="", reapplied_in=change, versions=bindparam("packed")),
        [{"watch": watch.id, "packed": pack(unpack(watch.versions) | {"written": written})} for watch in watches],
    )
    still_needed = connection.scalars(select(WATCHES.c.reapplied_in).distinct())
    return sorted({watch.reapplied_in for watch in watches if watch.reapplied_in} - set(still_needed))


def _ids_of_record(connection: Connection, change: int, step: Step) -> list[str]:
    """The ids under which a step's record may already be watched."""
    ids = [side.id for side in (step.before, step.after) if side]
    if step.before:  # an agent may have put back a version whose edit is still watched under a later id
        ids += connection.scalars(_LATER_IDS, {"first_id": step.before.id, "before_change": change}).all()
    return ids


def _remove_watches(connection: Connection, ids: Sequence[str]) -> dict[str, Watch]:
    """Delete the watches with these ids, and return them by id."""
    rows = connection.execute(_LISTED, {"ids": json.dumps(ids)}).all()
    if rows:
        delete_watches(connection, [row.id for row in rows])
    return {row.id: _watch_of(row) for row in rows}


def _time_span(connection: Connection, change: int) -> Span:
    """From the beginning of a change until now, when it is being finished."""
    return Span(connection.execute(_TIME_OF_CHANGE, {"change": change}).scalar_one(), time.time())


def _content(record: Record | None) -> str | None:
    return record.content if record else None


def _watch_of(row: Sequence[Any]) -> Watch:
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


def _row_of(watch: Watch) -> dict[str, Any]:
    records = [as_dict(record) for record in (watch.wanted, *watch.replaced)]
    return {
        "id": watch.id,
        "store": watch.record.store,
        "change": watch.change,
        "time": watch.time,
        "status": str(watch.status),
        "reason": watch.reason,
        "reapplied_in": watch.reapplied_in,
        "versions": pack({"records": records, "neighbours": watch.neighbours, "written": watch.written}),
    }
