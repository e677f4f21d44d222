"""When agents last drew on each cached result, and how often a lookup found one."""

from __future__ import annotations

import time
from collections.abc import Sequence

from memdesk.history.database import HistoryDatabase


class Uses:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def note_lookup(self, store: str, found: Sequence[str]) -> None:
        with self._database.writing() as connection:
            connection.exec_driver_sql(
                "INSERT INTO lookups VALUES (?1, ?2, 1) ON CONFLICT DO UPDATE SET hits = hits + ?2, total = total + 1",
                (store, bool(found)),
            )
            for record in found:
                connection.exec_driver_sql("INSERT OR REPLACE INTO uses VALUES (?, ?)", (record, time.time()))

    def since(self, moment: float) -> set[str]:
        """The records used since then. One that the user corrected or brought back counts too."""
        sql = """SELECT record FROM uses WHERE time >= ?1 UNION
                 SELECT v.after_id FROM changes c JOIN revisions v ON v.change = c.id
                 WHERE c.time >= ?1 AND c.origin IN ('undo', 'user')"""
        return {record for (record,) in self._database.rows(sql, moment)}

    def last(self) -> dict[str, float]:
        return dict(self._database.rows("SELECT record, time FROM uses"))

    def lookups(self) -> dict[str, tuple[int, int]]:
        """For each store, the hits and all lookups."""
        return {store: (hits, total) for store, hits, total in self._database.rows("SELECT * FROM lookups")}
