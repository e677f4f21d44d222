"""What the links in generated text stand for, kept here so that the agent's file stays short."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, unpack


class Evidence:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def keep(self, values: Mapping[str, Sequence[str]]) -> None:
        with self._database.writing() as connection:
            for handle, value in values.items():
                connection.exec_driver_sql("INSERT OR IGNORE INTO evidence VALUES (?, ?)", (handle, pack(list(value))))

    def get(self, handle: str) -> list[str]:
        rows = self._database.rows("SELECT value FROM evidence WHERE handle = ?", handle)
        return list(unpack(rows[0][0])) if rows else []
