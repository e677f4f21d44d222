"""Unsaved text, kept so that it survives switching records, closing and a crash."""

from __future__ import annotations

import time

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, plain, record_of, unpack
from memdesk.model.changes import Draft


class Drafts:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def all(self) -> list[Draft]:
        stored = (unpack(draft) for (draft,) in self._database.rows("SELECT draft FROM drafts ORDER BY time"))
        return [Draft(record_of(draft["base"]), draft["typed"]) for draft in stored]

    def save(self, draft: Draft) -> None:
        packed = pack({"base": plain(draft.base), "typed": draft.typed})
        self._database.run("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?)", draft.base.id, time.time(), packed)

    def drop(self, record_id: str) -> None:
        self._database.run("DELETE FROM drafts WHERE id = ?", record_id)
