"""When an agent last used each cached result, and how often a lookup found one."""

from __future__ import annotations

import time
from collections.abc import Sequence

from sqlalchemy import select, union
from sqlalchemy.dialects.sqlite import insert

from memdesk.history.database import HistoryDatabase
from memdesk.history.statements import execute_many, upsert
from memdesk.history.tables import CHANGES, LOOKUPS, REVISIONS, USES
from memdesk.model.changes import Origin

_NEW_LOOKUP = insert(LOOKUPS)
_COUNT_LOOKUP = _NEW_LOOKUP.on_conflict_do_update(
    index_elements=[LOOKUPS.c.store],
    set_={"hits": LOOKUPS.c.hits + _NEW_LOOKUP.excluded.hits, "total": LOOKUPS.c.total + _NEW_LOOKUP.excluded.total},
)
_SAVE_USE = upsert(USES)


class Uses:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def note_lookup(self, store: str, found: Sequence[str]) -> None:
        with self._database.writing() as connection:
            connection.execute(_COUNT_LOOKUP, {"store": store, "hits": bool(found), "total": 1})
            execute_many(connection, _SAVE_USE, [{"record": record, "time": time.time()} for record in found])

    def since(self, moment: float) -> set[str]:
        """The ids of the records used since then. One that the user edited or restored counts as used."""
        used = select(USES.c.record).where(USES.c.time >= moment)
        edited = (
            select(REVISIONS.c.after_id)
            .join_from(CHANGES, REVISIONS, REVISIONS.c.change == CHANGES.c.id)
            .where(CHANGES.c.time >= moment, CHANGES.c.origin.in_([str(Origin.UNDO), str(Origin.USER)]))
        )
        return {record for (record,) in self._database.rows(union(used, edited))}

    def last(self) -> dict[str, float]:
        """When each record was last used."""
        return dict(self._database.rows(select(USES)))

    def lookups(self) -> dict[str, tuple[int, int]]:
        """For each store, the number of hits and the number of all lookups."""
        return {store: (hits, total) for store, hits, total in self._database.rows(select(LOOKUPS))}
