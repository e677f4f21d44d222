"""Finding how a store differs from the index's copy, parsing only the pieces that have changed."""

from __future__ import annotations

import json
import marshal
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, NamedTuple

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.pieces import Piece, UnsplittableError
from memdesk.index import schema
from memdesk.index.catalog import StoreState
from memdesk.index.database import IndexDatabase
from memdesk.index.lookup import records_by_id
from memdesk.index.shifting import MovablePieces, Shift
from memdesk.index.texts import ChangedText, changed_texts
from memdesk.model.limits import DEEPEST_NESTING, is_too_deep
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Collection, InferredTime, Record
from memdesk.model.stores import short_name

# A batch ends at so many records or so many bytes, whichever comes first.
BATCH, BATCH_WEIGHT = 5000, 6_000_000
LARGE = 10_000
_LOOK_EVERY = 0.1
_LOOK_SHARE = 0.1  # of the time at most, since the newest records can be huge
_ID_LENGTH = 16


class Entry(NamedTuple):
    """A record, with the columns that it becomes."""

    record: Record
    values: tuple[Any, ...]
    digest: str

    @property
    def weight(self) -> int:
        """About how many bytes its row takes."""
        return len(self.record.text) + len(self.values[-1])

    def with_inferred(self, inferred: InferredTime) -> Entry:
        """The digest stays, since it stands for what the store holds."""
        record = replace(self.record, inferred=inferred)
        return Entry(record, (*schema.time_values(record), *self.values[2:]), self.digest)


@dataclass
class Difference:
    """How a store differs from the index.

    Those before the `last` only add records, so that what is new shows while the rest is still being checked.
    """

    document: Document[Any] | None = None
    last: bool = False
    added: list[Entry] = field(default_factory=list)
    changed: list[tuple[Record, Entry]] = field(default_factory=list)
    removed: list[Record] = field(default_factory=list)
    collections: dict[str, Collection] = field(default_factory=dict)  # of the records that were parsed
    pieces: dict[str, list[str]] = field(default_factory=dict)  # the ids of each piece that is now in the index
    stale_pieces: list[str] = field(default_factory=list)
    shifts: list[Shift] = field(default_factory=list)
    texts: list[ChangedText] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def differences(
    database: IndexDatabase, store: StoreState, store_format: Format[Any], report: Report
) -> Iterator[Difference]:
    """Compare a store with the index. Hand each difference to an `Update` before asking for the next."""
    ahead = _NewestRecords(database, store, store_format)
    yield from ahead.look()
    ahead.ids.clear()  # the reading that follows has them, or they have gone again
    with store_format.open(store.location) as document:
        sizes = _piece_sizes(database, store)
        document.known_pieces = frozenset(sizes)
        if (pieces := document.pieces()) is not None:
            with suppress(UnsplittableError):
                yield from _Comparison(database, store, document, sizes, ahead, report).by_pieces(pieces)
                return
            yield Difference(document)  # so that all before it has landed
            sizes = _piece_sizes(database, store)  # with the pieces that the attempt has added
        yield _Comparison(database, store, document, sizes, ahead, report).whole()


def _piece_sizes(database: IndexDatabase, store: StoreState) -> dict[str, int]:
    """How many records each of the store's pieces has in the index, by its digest."""
    return dict(database.rows("SELECT digest, size FROM pieces WHERE store = ?", store.number))


def _entry(record: Record) -> Entry:
    values = schema.record_values(record)
    if values[-1].count("{") + values[-1].count("[") > DEEPEST_NESTING and is_too_deep(record.fields):
        raise RecursionError
    return Entry(record, values, blake2b(marshal.dumps(values, 2), digest_size=8).hexdigest())


def _digests(database: IndexDatabase, records: Sequence[Record]) -> dict[str, str]:
    sql = "SELECT id, digest FROM records WHERE id IN (SELECT value FROM json_each(?))"
    return dict(database.rows(sql, json.dumps([record.id for record in records])))


class _NewestRecords:
    """Checking a large store to its start takes seconds. Meanwhile this shows what is added at its end."""

    def __init__(self, database: IndexDatabase, store: StoreState, store_format: Format[Any]) -> None:
        self._database, self._store, self._format = database, store, store_format
        size = database.rows("SELECT size FROM stores WHERE id = ?", store.number)
        self._due = 0.0 if size and size[0][0] >= LARGE and store.explained is not None else float("inf")
        self.ids: set[str] = set()

    def look(self, but_for: Container[str] = ()) -> Iterator[Difference]:
        if (began := time.monotonic()) < self._due:
            return
        with self._format.peek(self._store.location) as document:
            newest = list({record.id: record for record in document.newest()}.values()) if document else []
            known, took = _digests(self._database, newest), time.monotonic() - began
            fresh = [record for record in newest if record.id not in known and record.id not in but_for]
            if document and fresh:
                self.ids.update(ids := [record.id for record in fresh])
                groups = {record.collection: document.collection(record.collection) for record in fresh}
                # As a piece that no reading will have, so that the next one takes them up.
                yield Difference(document, added=list(map(_entry, fresh)), collections=groups, pieces={ids[0]: ids})
                yield Difference(document)  # so that they have landed before the index is asked again
        self._due = time.monotonic() + max(_LOOK_EVERY, took / _LOOK_SHARE)


def emptied(database: IndexDatabase, store: StoreState) -> Difference:
    records = records_by_id(database, _all_ids(database, store)).values()
    removed = sorted(records, key=lambda record: record.position)
    return Difference(last=True, removed=removed, texts=changed_texts(database, store, ()))


def _all_ids(database: IndexDatabase, store: StoreState) -> list[str]:
    return [identifier for (identifier,) in database.rows("SELECT id FROM records WHERE store = ?", store.number)]


class _Comparison:
    def __init__(
        self,
        database: IndexDatabase,
        store: StoreState,
        document: Document[Any],
        piece_sizes: dict[str, int],
        ahead: _NewestRecords,
        report: Report,
    ) -> None:
        self._ahead = ahead
        self._database = database
        self._store = store
        self._document = document
        self._report = report
        self._sizes = piece_sizes
        self._size = database.rows("SELECT size FROM stores WHERE id = ?", store.number)[0][0]
        self._early_weight = 0
        self._met: set[str] = set()
        self._known: set[str] = set()  # those of them that the index already had
        self._changed: list[Entry] = []
        self._early, self._last = Difference(document), Difference(document, last=True)

    def whole(self) -> Difference:
        records: dict[str, Record] = {}
        for count, record in enumerate(self._document.records(), 1):
            records.setdefault(record.id, record)
            if count % BATCH == 0:
                self._report(Progress(f"Reading {short_name(self._store.location)}", count))
        self._take(list(records.values()), self._last)
        return self._finish(set(_all_ids(self._database, self._store)), list(self._sizes))

    def by_pieces(self, pieces: Sequence[Piece]) -> Iterator[Difference]:
        all_in_pieces = self._size == sum(self._sizes.values())
        kept: set[str] = set()
        movable = MovablePieces(self._sizes)
        label = f"Indexing {short_name(self._store.location)}"
        # What is new is mostly at the end.
        for done, piece in enumerate(reversed(pieces) if self._sizes and self._store.explained is not None else pieces):
            name = piece.digest()
            if name in kept:
                raise UnsplittableError
            if name in self._sizes:
                kept.add(name)
            elif earlier := movable.earlier(name):
                self._shift(name, *earlier)
            else:
                self._report(Progress(label, done, len(pieces)))
                self._parse(piece, name)
            is_due = len(self._early.added) >= (1 if name in kept else BATCH) or self._early_weight >= BATCH_WEIGHT
            if is_due and not self._document.backing.unsettled:
                yield self._early
                self._early, self._early_weight = Difference(self._document), 0
            if name in kept:
                yield from self._ahead.look(self._met)

        stale = [name for name in self._sizes if name not in kept]
        if all_in_pieces:
            displaced = self._ids_in(stale)
        else:  # an earlier reading was cut short, or had a piece that could not be vouched for
            displaced = set(_all_ids(self._database, self._store)) - self._ids_in(kept)
        if not self._known <= displaced:
            raise UnsplittableError
        yield self._finish(displaced, stale)

    def _shift(self, name: str, old_name: str, distance: int) -> None:
        """Give a piece that has only moved its new digest, and its records their new positions."""
        ids = list(self._ids_in([old_name]))
        if not self._met.isdisjoint(ids):
            raise UnsplittableError
        self._met.update(ids)
        self._known.update(ids)
        self._last.pieces[name] = ids
        self._last.shifts.append(Shift(ids, distance))

    def _parse(self, piece: Piece, name: str) -> None:
        warned = self._document.warned
        records = list(piece.records())
        ids = [record.id for record in records]
        if len(set(ids)) < len(ids) or not self._met.isdisjoint(ids):
            raise UnsplittableError  # records of one id can be told apart only in the whole
        target = self._early if piece.stands_alone or self._store.explained is None else self._last
        all_new = self._take(records, target)
        # A piece with a fault is parsed every time, so that its warning stays, and names the right line.
        if self._document.warned == warned and piece.digest() == name:
            (target if all_new else self._last).pieces[name] = ids

    def _take(self, records: Sequence[Record], target: Difference) -> bool:
        """Add to `target` the records that differ from the index. Returns whether all are new."""
        ids = [record.id for record in records]
        known = _digests(self._database, records) if self._size else {}
        self._met.update(ids)
        self._known.update(known)
        for record in records:
            entry = _entry(record)
            if record.id not in known:
                target.added.append(entry)
                if target is self._early:
                    self._early_weight += entry.weight
            elif known[record.id] != entry.digest:
                self._changed.append(entry)
        groups = {name: self._document.collection(name) for name in {record.collection for record in records}}
        target.collections |= groups
        if known:
            self._last.collections |= groups
        return not known

    def _ids_in(self, pieces: Iterable[str]) -> set[str]:
        sql = "SELECT ids FROM pieces WHERE store = ? AND digest IN (SELECT value FROM json_each(?))"
        spelled = "".join(ids.hex() for (ids,) in self._database.rows(sql, self._store.number, json.dumps([*pieces])))
        return {spelled[start : start + _ID_LENGTH] for start in range(0, len(spelled), _ID_LENGTH)}

    def _finish(self, displaced: set[str], stale: list[str]) -> Difference:
        last, gone = self._last, displaced - self._met - self._ahead.ids
        old = records_by_id(self._database, [*gone, *(entry.record.id for entry in self._changed)])
        last.added += self._early.added
        last.pieces |= self._early.pieces
        last.collections |= self._early.collections
        last.changed = [(old[entry.record.id], entry) for entry in self._changed if entry.record.id in old]
        last.removed = sorted((old[key] for key in gone if key in old), key=lambda record: record.position)
        standing = self._document.standing_collections()
        last.collections |= {name: self._document.collection(name) for name in standing}
        last.texts = changed_texts(self._database, self._store, filter(None, map(self._document.whole, standing)))
        last.stale_pieces = stale
        return last
