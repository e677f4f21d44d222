"""Unsaved text, kept so that it survives switching records, closing and a crash."""

from __future__ import annotations

import time

from sqlalchemy import delete, select

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import as_dict, pack, record_of, unpack
from memdesk.history.statements import upsert
from memdesk.history.tables import DRAFTS
from memdesk.model.changes import Draft

_ALL = select(DRAFTS.c.draft).order_by(DRAFTS.c.time)
_SAVE = upsert(DRAFTS)


class Drafts:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def all(self) -> list[Draft]:
        stored = (unpack(draft) for (draft,) in self._database.rows(_ALL))
        return [Draft(record_of(draft["base"]), draft["typed"]) for draft in stored]

    def save(self, draft: Draft) -> None:
        packed = pack({"base": as_dict(draft.base), "typed": draft.typed})
        self._database.run(_SAVE, id=draft.base.id, time=time.time(), draft=packed)

    def drop(self, record_id: str) -> None:
        self._database.run(delete(DRAFTS).where(DRAFTS.c.id == record_id))
