"""The user's marks on records. They follow a record to its successor."""

from __future__ import annotations

import json
from collections.abc import Sequence

from memdesk.history.database import HistoryDatabase


class Tags:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def set(self, records: Sequence[str], tag: str, wanted: bool) -> None:
        sql = (
            "INSERT OR IGNORE INTO tags SELECT value, ?2 FROM json_each(?1)"
            if wanted
            else "DELETE FROM tags WHERE record IN (SELECT value FROM json_each(?1)) AND tag = ?2"
        )
        self._database.run(sql, json.dumps(list(records)), tag)

    def holders(self, tag: str) -> list[str]:
        return [record for (record,) in self._database.rows("SELECT record FROM tags WHERE tag = ?", tag)]

    def of(self, record: str) -> list[str]:
        return [tag for (tag,) in self._database.rows("SELECT tag FROM tags WHERE record = ?", record)]
