"""The log of what agents retrieved. It is bounded: the oldest entries go, and the counts in `uses.py` stay."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, delete, func, insert, select

from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, unpack
from memdesk.history.statements import execute_many, in_json_list
from memdesk.history.tables import GIVEN, RETRIEVALS
from memdesk.history.uses import count_lookups, count_uses
from memdesk.model.records import is_collection_id
from memdesk.model.runs import Retrieval
from memdesk.model.times import local_time

MOST_BYTES = 50_000_000
# About what a row and its index entries take, besides its texts.
_BYTES_A_ROW, _BYTES_A_LINK = 200, 60

_LOG = RETRIEVALS.c

# These run at each call of a memory tool.
_KNOWN_MARKS = select(_LOG.mark).where(in_json_list(_LOG.mark, "marks"))
_LAST = select(_LOG.id, _LOG.bytes_so_far).order_by(_LOG.id.desc()).limit(1)
_ADD, _ADD_LINK = insert(RETRIEVALS), insert(GIVEN)
_OLDEST_KEPT = select(_LOG.id).where(_LOG.bytes_so_far > bindparam("dropped")).order_by(_LOG.id).limit(1)
_DROP_OLDER = delete(RETRIEVALS).where(_LOG.id < func.coalesce(_OLDEST_KEPT.scalar_subquery(), 0))


class LogEntry(NamedTuple):
    mark: str  # unique, so that two processes which take in the same report make one entry
    retrieval: Retrieval
    collections: Sequence[str] = ()  # the ids of those that it read from
    is_cache_lookup: bool = False
    is_by_tool: bool = False  # if so, the activity has it already, as a reading


class Retrievals:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def note(self, entries: Sequence[LogEntry]) -> None:
        if not entries:
            return
        with self._database.writing() as connection:
            marks = {"marks": json.dumps([entry.mark for entry in entries])}
            known = set(connection.scalars(_KNOWN_MARKS, marks))
            new = [entry for entry in entries if entry.mark not in known]
            _append(connection, new)
            count_uses(connection, [(each, entry.retrieval.time.timestamp()) for entry in new for each in _ids(entry)])
            lookups = [entry.retrieval for entry in new if entry.is_cache_lookup]
            count_lookups(connection, [(lookup.store, lookup.total > 0) for lookup in lookups])

    def latest(self, limit: int, store: str | None = None) -> list[Retrieval]:
        return self._read(select(RETRIEVALS).where(*([_LOG.store == store] if store else [])), limit)

    def of(self, ids: Sequence[str], limit: int) -> list[Retrieval]:
        """Those that returned one of these records, or read from one of these collections."""
        linked = select(GIVEN.c.retrieval).where(in_json_list(GIVEN.c.record, "ids"))
        return self._read(select(RETRIEVALS).where(_LOG.id.in_(linked)), limit, ids=json.dumps(list(ids)))

    def by_id(self, ids: Sequence[int]) -> list[Retrieval]:
        return self._read(select(RETRIEVALS).where(in_json_list(_LOG.id, "ids")), -1, ids=json.dumps(list(ids)))

    def _read(self, query: Select[Any], limit: int, **values: Any) -> list[Retrieval]:
        rows = self._database.rows(query.order_by(_LOG.id.desc()).limit(limit), **values)
        links = select(GIVEN.c.retrieval, GIVEN.c.record).where(in_json_list(GIVEN.c.retrieval, "ids"))
        records = defaultdict(list)
        for retrieval, record in self._database.rows(links, ids=json.dumps([row.id for row in rows])):
            if not is_collection_id(record):
                records[retrieval].append(record)
        return [
            Retrieval(
                id=row.id,
                time=local_time(row.time),
                program=row.program,
                call=row.call,
                store=row.store,
                query=row.query,
                total=row.total,
                excerpts=tuple(unpack(row.excerpts)),
                records=tuple(records[row.id]),
            )
            for row in rows
        ]


def _ids(entry: LogEntry) -> list[str]:
    return list(dict.fromkeys([*entry.retrieval.records, *entry.collections]))


def _append(connection: Connection, entries: Sequence[LogEntry]) -> None:
    last = connection.execute(_LAST).first()
    number, size = last or (0, 0)
    rows, links = [], []
    for entry in entries:
        retrieval, ids, excerpts = entry.retrieval, _ids(entry), pack(entry.retrieval.excerpts)
        number += 1
        size += _BYTES_A_ROW + len(retrieval.store + retrieval.query) + len(excerpts) + _BYTES_A_LINK * len(ids)
        links += [{"record": identifier, "retrieval": number} for identifier in ids]
        rows.append(
            {
                **{name: getattr(retrieval, name) for name in ("program", "call", "store", "query", "total")},
                "id": number,
                "mark": entry.mark,
                "time": retrieval.time.timestamp(),
                "excerpts": excerpts,
                "by_tool": entry.is_by_tool,
                "bytes_so_far": size,
            }
        )
    execute_many(connection, _ADD, rows)
    execute_many(connection, _ADD_LINK, links)
    if size > MOST_BYTES:
        connection.execute(_DROP_OLDER, {"dropped": size - MOST_BYTES})
