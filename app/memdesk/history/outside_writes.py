"""The writes of other processes, as the history has them. All that one reading of a store found is one write."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import NamedTuple

from memdesk.history.database import HistoryDatabase
from memdesk.history.revisions import step_of
from memdesk.model.changes import Step

# A plus keeps SQLite from using the index on that column, where another is narrower.
_OUTSIDE = "+change IS NULL AND store = ?"
_WAS_THERE_BEFORE = """EXISTS (SELECT 1 FROM revisions earlier
    WHERE earlier.before_id = v.after_id AND earlier.before_content = v.after_content AND earlier.id < v.id)"""


class Entry(NamedTuple):
    """One revision. Those of one write have the same time."""

    id: int
    time: float


_NEVER = Entry(2**62, math.inf)


class OutsideWrite(NamedTuple):
    new: list[Step]  # those that stored what the record had never held, as far as the history knows
    removed: list[Step]
    previous: float  # when the write before it was seen; 0 if there is none


class OutsideWrites:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def last_entry_of(self, change: int) -> int:
        """Or of an earlier change, if this one has no step."""
        sql = "SELECT id FROM revisions WHERE change <= ? ORDER BY change DESC, id DESC LIMIT 1"
        return next((int(number) for (number,) in self._database.rows(sql, change)), 0)

    def latest(self, store: str, after: int, before: Entry = _NEVER) -> Entry | None:
        """The last entry of the latest write between these two. What a tool has read is listed, but is no write."""
        sql = f"""SELECT id, time, records FROM revisions
                  WHERE {_OUTSIDE} AND id > ? AND id < ? AND +time < ? ORDER BY id DESC LIMIT 1"""
        below = before.id
        while rows := self._database.rows(sql, store, after, below, before.time):
            below, at, records = rows[0]
            if step_of(records, False).action != "read":
                return Entry(below, at)
        return None

    def latest_to_touch(self, store: str, ids: Sequence[str]) -> dict[str, Entry]:
        """For each of these records that another process has added, changed or removed."""
        entries: dict[str, Entry] = {}
        for side in ("before_id", "after_id"):
            sql = f"""SELECT {side}, max(id), time FROM revisions
                      WHERE {_OUTSIDE} AND {side} IN (SELECT value FROM json_each(?)) GROUP BY {side}"""
            for identifier, number, at in self._database.rows(sql, store, json.dumps(ids)):
                entries[identifier] = max(Entry(number, at), entries.get(identifier, Entry(0, 0.0)))
        return entries

    def around(self, store: str, entry: Entry, after: int) -> OutsideWrite:
        """The write that an entry is part of. Nothing up to the entry numbered `after` is looked at."""
        previous = self.latest(store, after, entry) or Entry(after, 0.0)
        sql = f"SELECT id FROM revisions WHERE {_OUTSIDE} AND id > ? AND +time > ? ORDER BY id LIMIT 1"
        following = next((number for (number,) in self._database.rows(sql, store, *entry)), _NEVER.id)
        sql = f"""SELECT records FROM revisions v WHERE {_OUTSIDE} AND id > ? AND id < ? AND +time = ?
                  AND (+after_id IS NULL OR NOT {_WAS_THERE_BEFORE})"""
        rows = self._database.rows(sql, store, previous.id, following, entry.time)
        steps = [step_of(records, False) for (records,) in rows]
        return OutsideWrite([s for s in steps if s.after], [s for s in steps if not s.after], previous.time)
