"""Judging whether a watched edit still stands, was overwritten by a stale copy, or gave way to something new."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from memdesk.formats.format import Format
from memdesk.model.changes import Delete, Edit, Restore, Update
from memdesk.model.records import Record
from memdesk.model.values import leaves, same, value_at
from memdesk.model.watches import Watch


class Outcome(enum.Enum):
    INTACT = enum.auto()
    REVERTED = enum.auto()  # exactly what a stale copy would give
    DOUBTFUL = enum.auto()  # overwritten, but perhaps on purpose
    SUPERSEDED = enum.auto()  # a value that is really new


@dataclass(frozen=True)
class Verdict:
    watch: Watch
    finding: Outcome
    current: Record | None = None
    reason: str = ""

    @property
    def repair(self) -> Edit | None:
        """The edit that makes the store as the user wanted it, keeping fields that they never touched."""
        wanted, current = self.watch.wanted, self.current
        if current is None:
            return Restore(wanted) if wanted else None
        if wanted is None:
            return Delete(current)
        stale = next((old for old in self.watch.replaced if old and _has_changes_of(current, old, wanted)), current)
        return Update(replace(current, fields=stale.fields), wanted.fields)


@dataclass(frozen=True)
class Present:
    """What a store holds now, from the index or from the store itself."""

    records: Mapping[str, Record]  # at least those that `ids_of` names
    members: Callable[[str], Iterable[Record]]  # of a collection
    successor: Callable[[Record], Record | None]
    is_empty: bool

    @classmethod
    def of(cls, records: Iterable[Record], successor: Callable[[Record], Record | None]) -> Present:
        by_id = {record.id: record for record in records}
        by_collection = defaultdict(list)
        for record in by_id.values():
            by_collection[record.collection].append(record)
        return cls(by_id, by_collection.__getitem__, successor, not by_id)


def ids_of(watches: Sequence[Watch]) -> list[str]:
    versions = (record.id for watch in watches for record in watch.versions)
    return list({*versions, *(neighbour for watch in watches for neighbour in watch.neighbours)})


def judge(store_format: Format[Any], watches: Sequence[Watch], present: Present) -> list[Verdict]:
    contents = cache(lambda collection: {record.content for record in present.members(collection)})
    verdicts = [_judge(store_format, watch, present, contents) for watch in watches]
    # A deleted "ok" and a new "ok" have one id. Only in its old place, or with other reverted records, is it back.
    placed = {
        verdict.watch.record.collection
        for verdict in verdicts
        if verdict.finding is Outcome.REVERTED and not _is_elsewhere(store_format, verdict)
    }
    return [
        replace(verdict, finding=Outcome.DOUBTFUL, reason="it is back in another place, and may be new")
        if verdict.finding is Outcome.REVERTED and verdict.watch.record.collection not in placed
        else verdict
        for verdict in verdicts
    ]


def _is_elsewhere(store_format: Format[Any], verdict: Verdict) -> bool:
    current = verdict.current
    olds = [old for old in verdict.watch.replaced if old and current and old.id == current.id]
    return current is not None and bool(olds) and not any(store_format.in_same_place(old, current) for old in olds)


def _judge(store_format: Format[Any], watch: Watch, present: Present, contents: Callable[[str], set[str]]) -> Verdict:
    wanted, olds = watch.wanted, [old for old in watch.replaced if old]
    if wanted and (current := present.records.get(wanted.id)):
        if same(current.fields, wanted.fields):
            return Verdict(watch, Outcome.INTACT, current)
        if not any(same(current.fields, old.fields) for old in olds):
            # A record that the user added has no earlier value to come back to, only its absence.
            stands = _has_changes_of(current, wanted, olds[-1]) if olds else current.text == wanted.text
            if stands:
                return Verdict(watch, Outcome.INTACT, current)
    elif wanted and wanted.content in contents(wanted.collection):  # a twin has come, and changed its id
        return Verdict(watch, Outcome.INTACT)
    found = [(old, present.records[old.id]) for old in reversed(olds) if old.id in present.records]
    for old, current in found:
        if same(current.fields, old.fields):
            return Verdict(watch, Outcome.REVERTED, current)
    for old, current in found:
        if _has_changes_of(current, old, wanted, any) if wanted else current.text == old.text:
            return Verdict(watch, Outcome.DOUBTFUL, current, "the old value was saved anew, and may be meant")
    if found or (wanted and wanted.id in present.records):
        return Verdict(watch, Outcome.SUPERSEDED)
    return _judge_absent(store_format, watch, wanted, present) if wanted else Verdict(watch, Outcome.INTACT)


def _judge_absent(store_format: Format[Any], watch: Watch, wanted: Record, present: Present) -> Verdict:
    heir = present.successor(wanted)
    if heir and heir.content not in {version.content for version in watch.versions}:
        return Verdict(watch, Outcome.SUPERSEDED)
    others_stand = (
        any(other in present.records for other in watch.neighbours) if watch.neighbours else not present.is_empty
    )
    if None in watch.replaced and others_stand and not store_format.is_slot(wanted):
        return Verdict(watch, Outcome.REVERTED)
    return Verdict(
        watch, Outcome.DOUBTFUL, None, "the record has gone, as when a store is cleared, rotated or summarised"
    )


def _has_changes_of(
    current: Record, version: Record, other: Record, each: Callable[[Iterable[bool]], bool] = all
) -> bool:
    """Whether `current` agrees with `version` wherever (or, given `any`, somewhere) that differs from `other`."""
    paths = {path for record in (version, other) for path, _ in leaves(record.fields)}
    differing = [
        (path, value)
        for path in paths
        if not same(value := value_at(version.fields, path), value_at(other.fields, path))
    ]
    return bool(differing) and each(same(value_at(current.fields, path), value) for path, value in differing)
