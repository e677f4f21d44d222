"""Queries about the writes of other processes. All that one reading of a store found counts as one write."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import and_, bindparam, exists, func, or_, select

from memdesk.history.database import HistoryDatabase
from memdesk.history.revisions import step_of
from memdesk.history.statements import in_json_list, unindexed
from memdesk.history.tables import REVISIONS
from memdesk.model.changes import Step

_IS_OUTSIDE = and_(unindexed(REVISIONS.c.change).is_(None), REVISIONS.c.store == bindparam("store"))
_IS_BETWEEN = and_(REVISIONS.c.id > bindparam("after"), REVISIONS.c.id < bindparam("before"))

_LAST_OF_CHANGE = (
    select(REVISIONS.c.id)
    .where(REVISIONS.c.change <= bindparam("change"))
    .order_by(REVISIONS.c.change.desc(), REVISIONS.c.id.desc())
    .limit(1)
)
_LATEST = (
    select(REVISIONS.c.id, REVISIONS.c.time, REVISIONS.c.records)
    .where(_IS_OUTSIDE, _IS_BETWEEN, unindexed(REVISIONS.c.time) < bindparam("time"))
    .order_by(REVISIONS.c.id.desc())
    .limit(1)
)
_NEXT = (
    select(REVISIONS.c.id)
    .where(_IS_OUTSIDE, REVISIONS.c.id > bindparam("after"), unindexed(REVISIONS.c.time) > bindparam("time"))
    .order_by(REVISIONS.c.id)
    .limit(1)
)
# Beside max(), SQLite takes the time from the row that has the maximum.
_LATEST_BY_RECORD = [
    select(side, func.max(REVISIONS.c.id), REVISIONS.c.time)
    .where(_IS_OUTSIDE, in_json_list(side, "ids"))
    .group_by(side)
    for side in (REVISIONS.c.before_id, REVISIONS.c.after_id)
]

_EARLIER = REVISIONS.alias("earlier")
_RESTORES_AN_OLD_VERSION = exists().where(
    _EARLIER.c.before_id == REVISIONS.c.after_id,
    _EARLIER.c.before_content == REVISIONS.c.after_content,
    _EARLIER.c.id < REVISIONS.c.id,
)
_NEW_OR_REMOVED = select(REVISIONS.c.records).where(
    _IS_OUTSIDE,
    _IS_BETWEEN,
    unindexed(REVISIONS.c.time) == bindparam("time"),
    or_(unindexed(REVISIONS.c.after_id).is_(None), ~_RESTORES_AN_OLD_VERSION),
)


class Entry(NamedTuple):
    """One revision. The revisions of one write have the same time."""

    id: int
    time: float


_AFTER_ALL_ENTRIES = Entry(2**62, math.inf)


class OutsideWrite(NamedTuple):
    new: list[Step]  # the steps that stored a value which the record never had before, as far as the history knows
    removed: list[Step]
    previous: float  # when the write before it was seen; 0 if there is none


class OutsideWrites:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def last_entry_of(self, change: int) -> int:
        """The id of a change's last revision. If it has none, that of the nearest earlier change, or else 0."""
        rows = self._database.rows(_LAST_OF_CHANGE, change=change)
        return int(rows[0][0]) if rows else 0

    def latest(self, store: str, after: int, before: Entry = _AFTER_ALL_ENTRIES) -> Entry | None:
        """The last entry of the latest write between these two. An entry for what a tool has read is not a write."""
        number = before.id
        while rows := self._database.rows(_LATEST, store=store, after=after, before=number, time=before.time):
            number, at, records = rows[0]
            if step_of(records, False).action != "read":
                return Entry(number, at)
        return None

    def latest_to_touch(self, store: str, ids: Sequence[str]) -> dict[str, Entry]:
        """The latest entry of each of these records that another process has added, changed or removed."""
        entries: dict[str, Entry] = {}
        for query in _LATEST_BY_RECORD:
            for identifier, number, at in self._database.rows(query, store=store, ids=json.dumps(ids)):
                entries[identifier] = max(Entry(number, at), entries.get(identifier, Entry(0, 0.0)))
        return entries

    def around(self, store: str, entry: Entry, after: int) -> OutsideWrite:
        """The write that an entry is part of. Only the entries with an id above `after` are looked at."""
        previous = self.latest(store, after, entry) or Entry(after, 0.0)
        following = self._database.rows(_NEXT, store=store, after=entry.id, time=entry.time)
        end = following[0][0] if following else _AFTER_ALL_ENTRIES.id
        rows = self._database.rows(_NEW_OR_REMOVED, store=store, after=previous.id, before=end, time=entry.time)
        steps = [step_of(records, False) for (records,) in rows]
        return OutsideWrite([s for s in steps if s.after], [s for s in steps if not s.after], previous.time)
