"""Upkeep that the user has turned on, and when each is next due."""

from __future__ import annotations

import enum
import time
from typing import NamedTuple

from memdesk.history.database import HistoryDatabase


class Task(enum.StrEnum):
    EXPIRY = "expiry"  # of a store
    INSIGHTS = "insights"  # of a folder, for a user


class Chore(NamedTuple):
    task: Task
    place: str
    user: str = ""


_WHICH = "(task, place, user) = (?, ?, ?)"


class Schedules:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def all(self) -> list[Chore]:
        return self._select("1")

    def due(self) -> list[Chore]:
        return self._select("due <= ?", time.time())

    def turn(self, chore: Chore, on: bool, *, first_in: float = 0) -> None:
        if on:
            self._database.run(
                "INSERT OR IGNORE INTO schedules VALUES (?, ?, ?, ?, '')", *chore, time.time() + first_in
            )
        else:
            self._database.run(f"DELETE FROM schedules WHERE {_WHICH}", *chore)

    def claim(self, chore: Chore, seconds: float) -> bool:
        """Of several processes, only one is told yes. If it dies, the chore is due again after `seconds`."""
        now = time.time()
        return bool(
            self._database.run(f"UPDATE schedules SET due = ? WHERE due <= ? AND {_WHICH}", now + seconds, now, *chore)
        )

    def postpone(self, chore: Chore, seconds: float, failure: str = "") -> None:
        self._database.run(
            f"UPDATE schedules SET due = ?, failure = ? WHERE {_WHICH}", time.time() + seconds, failure, *chore
        )

    def failures(self) -> list[str]:
        return [failure for (failure,) in self._database.rows("SELECT failure FROM schedules WHERE failure != ''")]

    def _select(self, condition: str, *values: float) -> list[Chore]:
        rows = self._database.rows(f"SELECT task, place, user FROM schedules WHERE {condition}", *values)
        return [Chore(Task(task), place, user) for task, place, user in rows]
