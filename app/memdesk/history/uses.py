"""When and how often an agent was given each record, and how often a lookup in a cache found one."""

from __future__ import annotations

import json
from collections.abc import Sequence

from sqlalchemy import Connection, func, select, union
from sqlalchemy.dialects.sqlite import insert

from memdesk.history.database import HistoryDatabase
from memdesk.history.statements import execute_many, in_json_list
from memdesk.history.tables import CHANGES, LOOKUPS, REVISIONS, USES
from memdesk.model.changes import Origin

_TIMES = select(USES.c.record, USES.c.times)
_TIMES_OF = _TIMES.where(in_json_list(USES.c.record, "ids"))
_NEW_USE, _NEW_LOOKUP = insert(USES), insert(LOOKUPS)
_COUNT_USE = _NEW_USE.on_conflict_do_update(
    index_elements=[USES.c.record],
    set_={"time": func.max(USES.c.time, _NEW_USE.excluded.time), "times": USES.c.times + 1},
)
_COUNT_LOOKUP = _NEW_LOOKUP.on_conflict_do_update(
    index_elements=[LOOKUPS.c.store],
    set_={"hits": LOOKUPS.c.hits + _NEW_LOOKUP.excluded.hits, "total": LOOKUPS.c.total + 1},
)


def count_uses(connection: Connection, uses: Sequence[tuple[str, float]]) -> None:
    """Each use is a record's id and a time."""
    execute_many(connection, _COUNT_USE, [{"record": record, "time": time, "times": 1} for record, time in uses])


def count_lookups(connection: Connection, lookups: Sequence[tuple[str, bool]]) -> None:
    """Each lookup is a store, and whether anything was found."""
    execute_many(connection, _COUNT_LOOKUP, [{"store": store, "hits": hit, "total": 1} for store, hit in lookups])


class Uses:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def has_any(self) -> bool:
        return bool(self._database.rows(select(USES.c.record).limit(1)))

    def times(self, ids: Sequence[str] | None = None) -> dict[str, int]:
        """How often each of these records was given, if it ever was. Without ids, of all records."""
        if ids is None:
            return dict(self._database.rows(_TIMES))
        return dict(self._database.rows(_TIMES_OF, ids=json.dumps(list(ids))))

    def since(self, moment: float) -> set[str]:
        """The ids of the records used since then. One that the user edited or brought back counts as used."""
        used = select(USES.c.record).where(USES.c.time >= moment)
        by_user = [str(Origin.USER), str(Origin.UNDO), str(Origin.SET_ASIDE)]
        edited = (
            select(REVISIONS.c.after_id)
            .join_from(CHANGES, REVISIONS, REVISIONS.c.change == CHANGES.c.id)
            .where(CHANGES.c.time >= moment, CHANGES.c.origin.in_(by_user))
        )
        return {record for (record,) in self._database.rows(union(used, edited))}

    def last(self) -> dict[str, float]:
        """When each record was last used."""
        return dict(self._database.rows(select(USES.c.record, USES.c.time)))

    def lookups(self) -> dict[str, tuple[int, int]]:
        """For each store, the number of hits and the number of all lookups."""
        return {store: (hits, total) for store, hits, total in self._database.rows(select(LOOKUPS))}
