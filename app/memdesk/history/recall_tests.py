"""The saved recall tests with their last results, and the pass rate of each store over time."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, bindparam, delete, func, insert, or_, select, update

from memdesk.history.database import HistoryDatabase
from memdesk.history.revisions import step_of
from memdesk.history.statements import execute_many, in_json_list, unindexed
from memdesk.history.tables import CHANGES, RECALL_RATES, RECALL_TESTS, REVISIONS
from memdesk.model.changes import Origin
from memdesk.model.recall_tests import By, Cause, Outcome, PassRate, RecallResult, RecallTest, Score
from memdesk.model.records import Part
from memdesk.model.times import local_time

_TEST, _RATE = RECALL_TESTS.c, RECALL_RATES.c
_DEFINITION = ("store", "question", "expect", "record", "must_not", "collection", "user")
_DAY = 86_400
_KEPT = select(RECALL_TESTS).where(~_TEST.removed)


class SavedResult(NamedTuple):
    result: RecallResult
    version: str  # of all that the result depends on; empty before the first run
    revision: int  # the newest one at the last run that gave a score
    last_passed: bool  # in that run


class RecallTests:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def all(self) -> list[SavedResult]:
        return list(map(_saved, self._database.rows(_KEPT.order_by(_TEST.id))))

    def has_any(self) -> bool:
        return bool(self._database.rows(_KEPT.limit(1)))

    def versions(self) -> list[tuple[str, str]]:
        """Each store that has tests, with each version of it that one was last run on."""
        return list(map(tuple, self._database.rows(_KEPT.with_only_columns(_TEST.store, _TEST.version).distinct())))

    def save(self, tests: Sequence[RecallTest]) -> list[RecallTest]:
        """A test with an id takes the place of that one. One that is saved already is not saved again."""
        saved = []
        with self._database.writing() as connection:
            known = {_key(_saved(row).result.test): row.id for row in connection.execute(_KEPT)}
            for test in tests:
                if test.id is not None and known.get(_key(test)) != test.id:
                    connection.execute(delete(RECALL_TESTS).where(_TEST.id == test.id))
                    known = {key: number for key, number in known.items() if number != test.id}
                if _key(test) not in known:
                    row = {name: getattr(test, name) for name in _DEFINITION}
                    row |= {"id": test.id, "against": str(test.by), "version": "", "since": 0, "last_passed": 0}
                    row |= {"removed": 0, **_result_columns(RecallResult(test, Outcome.NOT_RUN))}
                    known[_key(test)] = connection.execute(insert(RECALL_TESTS), row).lastrowid
                saved.append(replace(test, id=known[_key(test)]))
        return saved

    def note_results(self, results: Sequence[SavedResult], run_as: Mapping[int | None, RecallTest]) -> None:
        """`run_as` has each test as it was when the run began. One that has been edited since gets no result."""
        with self._database.writing() as connection:
            now = {row.id: _saved(row).result.test for row in connection.execute(_KEPT)}
            rows = [
                {"test": result.test.id, "record": result.test.record, "expect": result.test.expect}
                | {"version": version, "since": revision, "last_passed": last_passed, **_result_columns(result)}
                for result, version, revision, last_passed in results
                if now.get(result.test.id) == run_as[result.test.id]
            ]
            execute_many(connection, update(RECALL_TESTS).where(_TEST.id == bindparam("test")), rows)
            _note_rates(connection)

    def rates(self, store: str | None = None) -> list[PassRate]:
        """Oldest first. Without a store, each is the sum of all stores' latest scores at its time."""
        query = select(RECALL_RATES).where(*([_RATE.store == store] if store else [])).order_by(_RATE.id)
        latest: dict[str, tuple[int, int, int]] = {}
        rates: dict[float, PassRate] = {}
        for row in self._database.rows(query):
            latest[row.store] = row.passed, row.failed, row.unscored
            rates[row.time] = PassRate(local_time(row.time), Score(*map(sum, zip(*latest.values(), strict=True))))
        return list(rates.values())

    def writers_since(self, revision: int, stores: Sequence[str], record: str) -> Cause:
        """Who has added or removed the record since that revision, or if nobody has, who has written to the stores."""
        row = REVISIONS.c
        is_agent = or_(row.change.is_(None), CHANGES.c.origin == str(Origin.TOOL))
        came_or_went = or_(
            and_(row.before_id == record, row.after_id.is_(None)), and_(row.before_id.is_(None), row.after_id == record)
        )
        query = (
            select(is_agent, func.max(came_or_went), row.records)
            .outerjoin_from(REVISIONS, CHANGES, CHANGES.c.id == row.change)
            .where(row.id > revision, in_json_list(unindexed(row.store), "stores"))
            .group_by(is_agent, row.collection)
        )
        groups = self._database.rows(query, stores=json.dumps(list(stores)))
        # A tool's readings are revisions too, in a collection of their own, but they change nothing.
        rows = [rest for *rest, sample in groups if step_of(sample, False).record.part is not Part.READING]
        agents = {bool(agent) for agent, touched in rows if touched} or {bool(agent) for agent, _ in rows}
        if len(agents) == 1:
            return Cause.AGENT if agents.pop() else Cause.USER
        return Cause.BOTH if agents else Cause.OTHER


def mark_removed(connection: Connection, removed: Mapping[int, bool]) -> None:
    """Remove tests, or bring them back, by their ids."""
    rows = [{"test": number, "removed": is_removed} for number, is_removed in removed.items()]
    execute_many(connection, update(RECALL_TESTS).where(_TEST.id == bindparam("test")), rows)
    if rows:
        _note_rates(connection)


def _key(test: RecallTest) -> tuple[object, ...]:
    return (test.by, *(getattr(test, name) for name in _DEFINITION))


def _saved(row: Any) -> SavedResult:
    definition: dict[str, Any] = {name: getattr(row, name) for name in _DEFINITION} | {"must_not": bool(row.must_not)}
    test = RecallTest(id=row.id, by=By(row.against), **definition)
    broken_at = None if row.broken_at is None else local_time(row.broken_at)
    result = RecallResult(test, Outcome(row.outcome), row.why, row.rank, row.found, Cause(row.broken_by), broken_at)
    return SavedResult(result, row.version, row.since, bool(row.last_passed))


def _result_columns(result: RecallResult) -> dict[str, Any]:
    return {
        "outcome": str(result.outcome),
        "why": result.why,
        "rank": result.rank,
        "found": result.found,
        "broken_by": str(result.broken_by),
        "broken_at": result.broken_at and result.broken_at.timestamp(),
    }


def _note_rates(connection: Connection) -> None:
    """Add a row for each store whose score has changed, or has had none for a day."""
    passed, failed = (
        func.sum(_TEST.outcome == str(outcome), type_=_RATE.passed.type) for outcome in (Outcome.PASSED, Outcome.FAILED)
    )
    counts = select(_TEST.store, passed, failed, func.count() - passed - failed).where(
        _TEST.version != "", ~_TEST.removed
    )
    scores = {store: tuple(rest) for store, *rest in connection.execute(counts.group_by(_TEST.store))}
    newest = select(RECALL_RATES).where(_RATE.id.in_(select(func.max(_RATE.id)).group_by(_RATE.store)))
    last = {row.store: row for row in connection.execute(newest)}
    now, rows = time.time(), []
    for store in sorted(scores.keys() | last.keys()):
        score, old = scores.get(store, (0, 0, 0)), last.get(store)
        if old is None or score != (old.passed, old.failed, old.unscored) or (any(score) and now > old.time + _DAY):
            rows.append({"time": now, "store": store, **vars(Score(*score))})
    execute_many(connection, insert(RECALL_RATES), rows)
