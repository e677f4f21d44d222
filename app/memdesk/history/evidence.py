"""The targets of the links in generated text. They are kept here so that the agent's file stays short."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sqlalchemy import bindparam, select
from sqlalchemy.dialects.sqlite import insert

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, unpack
from memdesk.history.tables import EVIDENCE

_GET = select(EVIDENCE.c.value).where(EVIDENCE.c.handle == bindparam("handle"))


class Evidence:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def keep(self, values: Mapping[str, Sequence[str]]) -> None:
        rows = [{"handle": handle, "value": pack(list(value))} for handle, value in values.items()]
        self._database.run_many(insert(EVIDENCE).on_conflict_do_nothing(), rows)

    def get(self, handle: str) -> list[str]:
        rows = self._database.rows(_GET, handle=handle)
        return list(unpack(rows[0][0])) if rows else []
