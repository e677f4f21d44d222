"""Counting and listing memory by its time. Messages are conversation, and context files the user's, so neither is."""

from __future__ import annotations

import json
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from memdesk.index.database import IndexDatabase
from memdesk.model.records import Kind
from memdesk.storage.databases.sqlite import driver

# From one Unix time up to another. None stands for having no time.
Span = tuple[float, float] | None
KINDS = tuple(kind for kind in Kind if kind not in (Kind.MESSAGE, Kind.CONTEXT))
_KINDS_BY_NAME = {str(kind): kind for kind in KINDS}
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Dated(NamedTuple):
    id: str
    kind: Kind
    epoch: float | None


def is_within(epoch: float | None, span: Span) -> bool:
    return epoch is None if span is None else epoch is not None and span[0] <= epoch < span[1]


class Times:
    """Some records' times, in order, so that a span's are counted by two searches."""

    def __init__(self, epochs: Mapping[Kind, Sequence[float | None]]) -> None:
        self._undated = +Counter({kind: each.count(None) for kind, each in epochs.items()})
        self._epochs = {kind: sorted([e for e in each if e is not None]) for kind, each in epochs.items()}

    @classmethod
    def of(cls, records: Sequence[Dated]) -> Times:
        epochs = defaultdict[Kind, list[float | None]](list)
        for _, kind, epoch in records:
            epochs[kind].append(epoch)
        return cls(epochs)

    def counts(self, span: Span) -> Counter[Kind]:
        if span is None:
            return self._undated
        return Counter({k: bisect_left(e, span[1]) - bisect_left(e, span[0]) for k, e in self._epochs.items()})


class DatedRecords:
    """The records of some stores, or of all. Those of a list have an index by time, and those of a text file none."""

    def __init__(self, database: IndexDatabase, stores: Sequence[str] | None) -> None:
        self._database, self._in_stores = database, "1"
        if stores is not None:
            numbers = database.rows(f"SELECT id FROM stores WHERE location {_IN_LIST}", json.dumps(list(stores)))
            self._in_stores = f"+r.store IN ({', '.join(str(number) for (number,) in numbers)})"
        self._in_texts = f"""collections c CROSS JOIN records r ON (r.store, r.collection) = (c.store, c.name)
            WHERE c.shape = 'text' AND c.kind {_IN_LIST} AND {self._in_stores.replace("r.", "c.")}"""

    @cached_property
    def _listed_kinds(self) -> list[Kind]:
        sql = "SELECT 1 FROM records WHERE listed AND kind = ? LIMIT 1"
        return [kind for kind in KINDS if self._database.rows(sql, kind)]

    @cached_property
    def _text_times(self) -> Times:
        sql = f"SELECT c.kind, r.epoch, count(*) FROM {self._in_texts} GROUP BY 1, 2"
        epochs = defaultdict[Kind, list[float | None]](list)
        for kind, epoch, count in self._database.rows(sql, json.dumps(KINDS)):
            epochs[_KINDS_BY_NAME[kind]] += [epoch] * count
        return Times(epochs)

    def counts(self, spans: Sequence[Span]) -> list[Counter[Kind]]:
        counts = [Counter(self._text_times.counts(span)) for span in spans]
        with self._database.reading() as connection:
            raw = driver(connection)
            for kind in self._listed_kinds:
                for span, count in zip(spans, counts, strict=True):
                    sql = f"SELECT count(*) FROM {self._listed(span)}"
                    count[kind] += raw.execute(sql, (str(kind), *(span or ()))).fetchone()[0]
        return counts

    def latest(self, span: Span, kinds: Sequence[Kind], without: Sequence[Dated], limit: int) -> list[Dated]:
        """At most `limit` of each kind, in no order."""
        found, left_out = [], defaultdict[Kind, list[str]](list)
        for identifier, kind, _ in without:
            left_out[kind].append(identifier)
        rest = f"AND +r.id NOT {_IN_LIST} ORDER BY r.epoch DESC LIMIT ?"
        in_texts = self._text_times.counts(span)
        for kind in kinds:
            rows, values = [], (*(span or ()), json.dumps(left_out[kind]), limit)
            if kind in self._listed_kinds:
                rows += self._database.rows(f"SELECT r.id, r.epoch FROM {self._listed(span)} {rest}", kind, *values)
            if in_texts[kind]:
                sql = f"SELECT r.id, r.epoch FROM {self._in_texts} AND {_within(span)} {rest}"
                rows += self._database.rows(sql, json.dumps([kind]), *values)
            found += [Dated(identifier, kind, epoch) for identifier, epoch in rows]
        return found

    def among(self, ids: Sequence[str]) -> list[tuple[Dated, str | None]]:
        """Those of these records that are counted here, each with where its time comes from if it is not its own."""
        sql = f"""SELECT r.id, r.kind, r.epoch, r.dated FROM records r
                  WHERE r.id {_IN_LIST} AND +r.kind {_IN_LIST} AND {self._in_stores}"""
        rows = self._database.rows(sql, json.dumps(list(ids)), json.dumps(KINDS))
        return [(Dated(identifier, _KINDS_BY_NAME[kind], epoch), dated) for identifier, kind, epoch, dated in rows]

    def _listed(self, span: Span) -> str:
        return f"records r WHERE r.listed AND r.kind = ? AND {_within(span)} AND {self._in_stores}"


def _within(span: Span) -> str:
    return "r.epoch IS NULL" if span is None else "r.epoch >= ? AND r.epoch < ?"


def newest_first(record: Dated) -> tuple[float, str]:
    return -record.epoch if record.epoch is not None else math.inf, record.id
