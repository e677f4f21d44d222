"""The history by time and by who acted, without the records, which take far longer to read."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import INTEGER, and_, cast, func, or_, select, true

from memdesk.history.database import HistoryDatabase
from memdesk.history.statements import in_json_list, unindexed
from memdesk.history.tables import CHANGES, KEPT, RETRIEVALS, REVISIONS
from memdesk.model.changes import Origin

_REVISION, _LOG = REVISIONS.c, RETRIEVALS.c
# Every time zone's midnight is a multiple of this.
_QUARTER_HOUR = 900


class Stamp(NamedTuple):
    """A revision without its records."""

    id: int
    time: float
    store: str
    collection: str
    change: int | None
    origin: str | None
    before_id: str | None
    after_id: str | None
    derived: int

    @property
    def is_by_agent(self) -> bool:
        return self.origin is None or self.origin == Origin.TOOL


class Replacement(NamedTuple):
    """A revision that replaced or removed a record, or any of one of Memdesk's own changes."""

    id: int
    time: float
    store: str
    before_id: str | None
    after_id: str | None
    before_time: float | None
    derived: int
    is_by_agent: bool


class RetrievalStamp(NamedTuple):
    """A retrieval without its query and what it returned."""

    id: int
    time: float
    program: str
    store: str


class RetrievalSpan(NamedTuple):
    """The retrievals of one program from one store within a quarter of an hour."""

    program: str
    store: str
    first: int
    last: int
    size: int
    time: float


class Timeline:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def newest(self, limit: int, below: int) -> list[Stamp]:
        """The entries of the activity whose ids are below this one, newest first."""
        return self._stamps(~_REVISION.derived, _REVISION.id < below, limit=limit)

    def between(self, first: int, last: int) -> list[Stamp]:
        return self._stamps(~_REVISION.derived, _REVISION.id.between(first, last))

    def replacements(self) -> list[Replacement]:
        """Oldest first. Derived ones are among them."""
        is_tool = CHANGES.c.origin == str(Origin.TOOL)
        columns = [_REVISION[name] for name in Replacement._fields[:-1]]
        # Two queries, so that each has an index and the agents' many additions are not read.
        # Going by their ids reads the table in order, where the index alone would jump about in it.
        replacing = select(_REVISION.id).where(_REVISION.before_id > "").correlate(None)
        theirs = select(*columns, true()).where(_REVISION.id.in_(replacing), unindexed(_REVISION.change).is_(None))
        ours = select(*columns, is_tool).join_from(REVISIONS, CHANGES, CHANGES.c.id == _REVISION.change)
        rows = self._database.rows(theirs) + self._database.rows(ours.where(_REVISION.change > 0, ~CHANGES.c.open))
        return sorted(map(Replacement._make, rows), key=itemgetter(0))

    def count_replacements(self) -> int:
        """At least as many as `replacements` has. It reads only two indexes."""
        counts = (select(func.count()).where(each) for each in (_REVISION.before_id > "", _REVISION.change > 0))
        return sum(int(self._database.rows(query)[0][0]) for query in counts)

    def version(self) -> tuple[Any, ...]:
        """It changes whenever a revision comes, or one of another process goes."""
        still_open = select(func.count()).select_from(CHANGES).where(CHANGES.c.open)
        parts = (select(func.max(_REVISION.id)), select(KEPT.c.bytes), still_open)
        return tuple(self._database.rows(select(*(part.scalar_subquery() for part in parts)))[0])

    def added_by_others(self, ids: Sequence[str | None]) -> dict[str, tuple[int, float]]:
        """For those of these records that another process added: the first such revision, and its time."""
        query = (
            select(_REVISION.after_id, func.min(_REVISION.id), _REVISION.time)
            .where(in_json_list(_REVISION.after_id, "ids"), unindexed(_REVISION.before_id).is_(None))
            .where(unindexed(_REVISION.change).is_(None))
            .group_by(_REVISION.after_id)
        )
        return {record: (number, at) for record, number, at in self._database.rows(query, ids=json.dumps(ids))}

    def repairs(self) -> dict[int, int]:
        """The change that applied an overwritten edit again, by its own revisions and by those that overwrote it."""
        theirs = REVISIONS.alias("theirs").c
        is_earlier = and_(unindexed(theirs.change).is_(None), unindexed(theirs.id) < _REVISION.id)
        wrote_it = and_(theirs.after_id == _REVISION.before_id, theirs.after_content == _REVISION.before_content)
        removed_it = and_(theirs.before_id == _REVISION.after_id, unindexed(theirs.after_id).is_(None))
        overwrite = select(func.max(theirs.id)).where(
            is_earlier, or_(wrote_it, and_(_REVISION.before_id.is_(None), removed_it))
        )
        changes = select(CHANGES.c.id).where(CHANGES.c.origin == str(Origin.REAPPLY), ~CHANGES.c.open)
        query = select(_REVISION.change, _REVISION.id, overwrite.scalar_subquery()).where(_REVISION.change.in_(changes))
        return {number: change for change, *numbers in self._database.rows(query) for number in numbers if number}

    def retrieval_spans(self) -> list[RetrievalSpan]:
        """Those of Memdesk's own tools are left out: the revisions have them, as readings."""
        ends = (func.min(_LOG.id), func.max(_LOG.id), func.count(), func.max(_LOG.time))
        query = (
            select(_LOG.program, _LOG.store, *ends)
            .where(~_LOG.by_tool)
            .group_by(_LOG.program, _LOG.store, cast(_LOG.time / _QUARTER_HOUR, INTEGER))
        )
        return [RetrievalSpan(*row) for row in self._database.rows(query)]

    def retrievals_between(self, first: int, last: int) -> list[RetrievalStamp]:
        """Newest first."""
        query = select(_LOG.id, _LOG.time, _LOG.program, _LOG.store).where(~_LOG.by_tool, _LOG.id.between(first, last))
        return list(map(RetrievalStamp._make, self._database.rows(query.order_by(_LOG.id.desc()))))

    def _stamps(self, *conditions: Any, limit: int = -1) -> list[Stamp]:
        query = _finished().where(*conditions).order_by(_REVISION.id.desc()).limit(limit)
        return list(map(Stamp._make, self._database.rows(query)))


def _finished() -> Any:
    columns = (CHANGES.c.origin if name == "origin" else _REVISION[name] for name in Stamp._fields)
    joined = select(*columns).outerjoin_from(REVISIONS, CHANGES, CHANGES.c.id == _REVISION.change)
    return joined.where(CHANGES.c.open.is_distinct_from(1))


def newest_first(timeline: Timeline) -> Iterator[Stamp]:
    """Every entry of the activity, read as it is needed."""
    below, size = 2**62, 500
    while stamps := timeline.newest(size, below):
        yield from stamps
        below, size = stamps[-1].id, min(2 * size, 8000)
