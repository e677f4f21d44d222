"""Every version of a record that was replaced, whether by the user or by another process."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Executable, and_, bindparam, case, delete, func, insert, or_, select, tuple_

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import as_dict, pack, record_of, unpack
from memdesk.history.settings import Settings
from memdesk.history.statements import execute_many, in_json_list, unindexed, upsert
from memdesk.history.tables import CHANGES, KEPT, PARTS, RENUMBERINGS, REVISIONS
from memdesk.model.changes import Origin, Revision, Step
from memdesk.model.records import Part, Record, collection_id, is_collection_id
from memdesk.model.times import local_time

_MOST_EARLIER_IDS = 200

_REVISION = REVISIONS.c
# The space that a revision takes, as the triggers on `kept` count it.
_SIZE = func.length(_REVISION.records) + 250

_INSERT = insert(REVISIONS)
_DELETE_REPEATED = delete(REVISIONS).where(
    _REVISION.before_id == bindparam("before_id"),
    unindexed(_REVISION.change).is_(None),
    _REVISION.before_content == bindparam("before_content"),
    _REVISION.after_content.is_not_distinct_from(bindparam("after_content")),
)
_KEPT_BYTES = select(KEPT.c.bytes)
_LATER_PARTS = select(PARTS.c.change).where(PARTS.c.change > bindparam("change"), PARTS.c.store == bindparam("store"))
_IS_LATER_CHANGE_OF_STORE = and_(
    _REVISION.change > bindparam("change"), unindexed(_REVISION.store) == bindparam("store")
)
_LATER_CONTENTS_AND_IDS = select(
    _REVISION.before_content, _REVISION.after_content, _REVISION.before_id, _REVISION.after_id
).where(_IS_LATER_CHANGE_OF_STORE)
_PREVIOUS_IDS = select(_REVISION.before_id).distinct().where(_REVISION.after_id == bindparam("id"))
_RENUMBERED = select(RENUMBERINGS.c.new).where(RENUMBERINGS.c.old == bindparam("id"))

# All revisions except those of open changes, newest first. The queries below narrow it.
_FINISHED = (
    select(_REVISION.id, _REVISION.time, _REVISION.records, _REVISION.derived, _REVISION.change, CHANGES.c.origin)
    .outerjoin_from(REVISIONS, CHANGES, CHANGES.c.id == _REVISION.change)
    .where(CHANGES.c.open.is_distinct_from(1))
    .order_by(_REVISION.id.desc())
)
_NEWEST = _FINISHED.limit(bindparam("limit"))
_NOT_DERIVED = ~_REVISION.derived
_FIRST_OPEN = select(func.min(_REVISION.id)).where(_REVISION.change.in_(select(CHANGES.c.id).where(CHANGES.c.open)))
_AFTER = _FINISHED.where(
    _REVISION.id > bindparam("after"), _NOT_DERIVED, _REVISION.id < func.coalesce(_FIRST_OPEN.scalar_subquery(), 1e18)
)
_BY_ID = _FINISHED.where(in_json_list(_REVISION.id, "ids"))
_LATEST_IDS = _NEWEST.with_only_columns(_REVISION.id).where(_NOT_DERIVED)
_OF_COLLECTION = _NEWEST.where(_REVISION.collection == bindparam("id"), _NOT_DERIVED)
_OF_RECORDS = _NEWEST.where(or_(in_json_list(_REVISION.before_id, "ids"), in_json_list(_REVISION.after_id, "ids")))
_OF_RECORD = _NEWEST.where(or_(_REVISION.before_id == bindparam("id"), _REVISION.after_id == bindparam("id")))
_LAST_FROM = _FINISHED.where(_REVISION.before_id == bindparam("id"), _REVISION.id > bindparam("after")).limit(1)
_REMOVED_IN_SAME_WRITE = and_(
    _REVISION.after_id.is_(None),
    tuple_(_REVISION.time, _REVISION.store)
    == select(_REVISION.time, _REVISION.store).where(_REVISION.id == bindparam("revision")).scalar_subquery(),
)
_COUNT_REMOVED = select(func.count()).select_from(REVISIONS).where(_REMOVED_IN_SAME_WRITE, _NOT_DERIVED)


def insert_steps(connection: Connection, change: int | None, steps: Sequence[Step]) -> None:
    execute_many(connection, _INSERT, _rows_of(change, steps, time.time()))


def _rows_of(change: int | None, steps: Sequence[Step], at: float) -> list[dict[str, Any]]:
    return [
        {
            "change": change,
            "time": at,
            "store": step.record.store,
            "collection": collection_id(step.record.store, step.record.collection),
            "whole": step.record.part is Part.WHOLE,
            "derived": step.derived,
            "before_id": step.before and step.before.id,
            "after_id": step.after and step.after.id,
            "before_content": step.before and step.before.content,
            "after_content": step.after and step.after.content,
            "records": pack([as_dict(step.before), as_dict(step.after)]),
            "before_time": _own_time(step.before),
        }
        for step in steps
    ]


def _own_time(record: Record | None) -> float | None:
    return record.time.timestamp() if record and record.time and not record.inferred else None


def step_of(records: bytes, derived: int) -> Step:
    before, after = (record_of(side) if side else None for side in unpack(records))
    return Step(before, after, bool(derived))


def count_kept_bytes(connection: Connection) -> int:
    """Count from the revisions themselves what the table `kept` should hold."""
    return int(connection.execute(select(func.total(_SIZE)).where(_REVISION.change.is_(None))).scalar_one())


class OwnWork(NamedTuple):
    """What some of Memdesk's own changes did to one store."""

    replaced: Counter[str]  # the contents of the records before the changes
    written: Counter[str]  # their contents after the changes
    ids: set[str]
    steps: Callable[[], list[Step]]  # of the changes that reached the store, oldest first; unpacked only when needed


class Revisions:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def note_outside(
        self, steps: Sequence[Step], renumbered: Sequence[tuple[str, str]], at: float | None = None
    ) -> None:
        """Record what another process did. The steps of one write share the time `at`, which identifies the write."""
        if not (steps or renumbered):
            return
        with self._database.writing() as connection:
            rows = _rows_of(None, steps, at or time.time())
            # An agent that overwrites the same edit a hundred times makes one entry.
            execute_many(connection, _DELETE_REPEATED, [row for row in rows if row["before_id"]])
            execute_many(connection, _INSERT, rows)
            if renumbered:
                connection.execute(upsert(RENUMBERINGS), [{"old": old, "new": new} for old, new in renumbered])
        self.prune()

    def note_reading(self, reading: Record) -> None:
        """Record that an agent's tool has read something."""
        with self._database.writing() as connection:
            insert_steps(connection, None, [Step(None, reading)])
        self.prune()

    def kept_mb(self) -> float:
        return float(self._database.rows(_KEPT_BYTES)[0][0]) / 1e6

    def prune(self) -> None:
        """Delete other processes' revisions until they fit the size limit: additions first, and then the oldest."""
        kept_mb, limit_mb = self.kept_mb(), Settings(self._database).kept_mb()
        if kept_mb <= limit_mb:
            return
        # A tenth of the limit more than needed, so that this does not run at every write from now on.
        bytes_to_free = (kept_mb - limit_mb) * 1e6 + limit_mb * 1e5
        running_total = func.sum(_SIZE).over(order_by=(_REVISION.before_id.is_not(None), _REVISION.id))
        outside = (
            select(_REVISION.id, (running_total - _SIZE).label("freed_before"))
            .where(_REVISION.change.is_(None))
            .subquery()
        )
        to_delete = select(outside.c.id).where(outside.c.freed_before < bytes_to_free)
        self._database.run(delete(REVISIONS).where(_REVISION.id.in_(to_delete)))

    def touched_since(self, store: str, change: int) -> bool:
        """Whether a change after this one wrote to the store."""
        return bool(self._database.rows(_LATER_PARTS, change=change, store=store))

    def after(self, revision: int) -> list[Revision]:
        """The revisions after this one, oldest first. The list stops before the first revision of an open change."""
        return self._revisions(_AFTER, after=revision)[::-1]

    def since(self, moment: float) -> list[Revision]:
        """All that are later, derived ones too. The newest comes first."""
        return self._revisions(_FINISHED.where(_REVISION.time > moment))

    def own_work(self, store: str, after_change: int, landed: int) -> OwnWork:
        """What the changes after `after_change` did to a store. Those up to `landed` are known to have reached it."""
        rows = self._database.rows(_LATER_CONTENTS_AND_IDS, change=after_change, store=store)

        def steps() -> list[Step]:
            query = _FINISHED.where(_IS_LATER_CHANGE_OF_STORE, _REVISION.change <= landed, ~_REVISION.whole)
            return [revision.step for revision in reversed(self._revisions(query, change=after_change, store=store))]

        replaced, written = (Counter(row[side] for row in rows if row[side]) for side in (0, 1))
        return OwnWork(replaced, written, {identifier for row in rows for identifier in row[2:]}, steps)

    def arrivals(self, ids: Sequence[str]) -> dict[tuple[str, str], float | None]:
        """For records with these ids, by id and content: when each last came to read so.

        An undo only brings back what was there, so a record that came by nothing else gets None.
        """
        is_undo = CHANGES.c.origin.is_not_distinct_from(str(Origin.UNDO))
        query = (
            select(
                _REVISION.after_id, _REVISION.after_content, func.max(case((~is_undo, _REVISION.time))).label("time")
            )
            .outerjoin_from(REVISIONS, CHANGES, CHANGES.c.id == _REVISION.change)
            .where(in_json_list(_REVISION.after_id, "ids"))
            .where(_REVISION.before_content.is_distinct_from(_REVISION.after_content))
            .group_by(_REVISION.after_id, _REVISION.after_content)
        )
        return {(row[0], row[1]): row[2] for row in self._database.rows(query, ids=json.dumps(list(ids)))}

    def by_id(self, ids: Sequence[int]) -> list[Revision]:
        return self._revisions(_BY_ID, ids=json.dumps(list(ids)))

    def latest_ids(self, limit: int) -> list[int]:
        return [identifier for (identifier,) in self._database.rows(_LATEST_IDS, limit=limit)]

    def of(self, identifier: str, limit: int) -> list[Revision]:
        """The revisions of a collection, or of a record under its present and earlier ids. The newest comes first."""
        if is_collection_id(identifier):
            return self._revisions(_OF_COLLECTION, id=identifier, limit=limit)
        return self._revisions(_OF_RECORDS, ids=json.dumps(self.with_earlier_ids(identifier)), limit=limit)

    def with_earlier_ids(self, identifier: str) -> list[str]:
        ids = [identifier]
        for known in ids:
            earlier = self._database.rows(_PREVIOUS_IDS, id=known)
            ids += [old for (old,) in earlier if old and old not in ids and len(ids) < _MOST_EARLIER_IDS]
        return ids

    def latest(self, identifier: str) -> Revision | None:
        """The newest revision of a collection or a record."""
        query = _OF_COLLECTION if is_collection_id(identifier) else _OF_RECORD
        return next(iter(self._revisions(query, id=identifier, limit=1)), None)

    def removed_with(self, revision: Revision) -> list[Record]:
        """All the records that the same write removed from the store, in their old order."""
        found = self._revisions(_FINISHED.where(_REMOVED_IN_SAME_WRITE, _NOT_DERIVED), revision=revision.id)
        return sorted((other.step.record for other in found), key=lambda other: other.position)

    def texts_removed_with(self, revision: Revision) -> list[Record]:
        """The whole texts that another process removed in the same write, exactly as they were."""
        query = _FINISHED.where(_REMOVED_IN_SAME_WRITE, _REVISION.whole, _REVISION.change.is_(None))
        return [other.step.record for other in self._revisions(query, revision=revision.id)]

    def one_removed_from_each_collection(self, store: str) -> list[Record]:
        removals = select(func.max(_REVISION.id)).where(_REVISION.after_id.is_(None), _REVISION.store == store)
        ids = [number for (number,) in self._database.rows(removals.group_by(unindexed(_REVISION.collection)))]
        return [revision.step.record for revision in self.by_id(ids)]

    def count_removed_with(self, revision: Revision) -> int:
        return int(self._database.rows(_COUNT_REMOVED, revision=revision.id)[0][0])

    def last_step_from(self, identifier: str) -> Step | None:
        """The last step of a record that was rewritten or removed, following it from id to id."""
        found: Revision | None = None
        while later := self._revisions(_LAST_FROM, id=identifier, after=found.id if found else 0):
            found = later[0]
            if found.step.after is None:
                break
            identifier = found.step.after.id
        return found.step if found else None

    def last_id(self, identifier: str) -> str:
        """The id that a record has after all its edits. One that was removed keeps this one."""
        step = self.last_step_from(identifier)
        return step.after.id if step and step.after else identifier

    def successor(self, record: Record) -> Record | None:
        step = self.last_step_from(record.id)
        return step.after if step else None

    def renumbered(self, identifier: str) -> str | None:
        """The id that a record got when an identical one was added or removed.

        It is a guess: good enough to keep a selection, but not for an edit.
        """
        rows = self._database.rows(_RENUMBERED, id=identifier)
        return str(rows[0][0]) if rows else None

    def _revisions(self, query: Executable, **values: Any) -> list[Revision]:
        """Run a query that has the columns of _FINISHED."""
        found = []
        for number, at, records, derived, change, origin in self._database.rows(query, **values):
            step = step_of(records, derived)
            by = Origin.TOOL if step.action == "read" else origin and Origin(origin)
            found.append(Revision(number, local_time(at), step, change, by))
        return found
