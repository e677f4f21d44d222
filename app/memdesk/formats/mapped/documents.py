"""An open store under a mapping. Either each row is a record, or the records lie inside the rows."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.mapped.nesting import Holder, holders_in
from memdesk.formats.mapped.paths import EVERY, members
from memdesk.formats.mapped.reading import Entry, other_words, role_of, text_of, time_in
from memdesk.formats.mapped.rows import PIECE, RecordRows, Row, Rows
from memdesk.formats.mapped.stale import left_stale
from memdesk.formats.pieces import Piece, digest_of
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.mappings import BARE, KEY, FieldMap, FileType
from memdesk.model.ordering import START, Returning, neighbours, old_order
from memdesk.model.records import Collection, Kind, Record, Shape, clip, content_keys, digest, is_made_up_key
from memdesk.model.twins import has_no_key
from memdesk.model.values import ABSENT, FieldPath, Fields, canonical, path_name, shown, value_at, with_value
from memdesk.storage.backing import Backing


class MappedDocument(Document[Any]):
    def __init__(self, owner: Format[Any], backing: Backing, mapping: FieldMap, rows: Rows) -> None:
        super().__init__(owner, backing)
        self._mapping = mapping
        self._default_collection = rows.name or Path(self.location).stem
        rows.warn = self.warn
        for warning in rows.notes:
            self.warn(warning)

    @abstractmethod
    def entries(self) -> Iterable[Entry]: ...

    @abstractmethod
    def sample(self, count: int) -> list[Entry]:
        """About so many from the start, and as many from the end."""

    @abstractmethod
    def _entry_of(self, record: Record) -> Entry | None:
        """What is now in the place where the record was."""

    def records(self) -> list[Record]:
        return self.records_of(list(self.entries()))

    def records_of(self, entries: Sequence[Entry]) -> list[Record]:
        """A record that has no id, or shares it, is known by its content."""
        names = [(self._collection_of(entry), entry.label(self._mapping.id)) for entry in entries]
        counts = Counter(names)
        keyless = [n for n, name in enumerate(names) if not name[1] or counts[name] > 1]
        identities = dict(zip(keyless, content_keys([self._content(entries[n]) for n in keyless]), strict=True))
        return [self._record(entry, identities.get(n, names[n][1])) for n, entry in enumerate(entries)]

    def _alone(self, entry: Entry) -> Record:
        """The record as it is if no other has its id or its content."""
        return self._record(entry, entry.label(self._mapping.id) or content_keys([self._content(entry)])[0])

    def _content(self, entry: Entry) -> str:
        return digest(self._collection_of(entry), entry.label(KEY), canonical(entry.fields))

    def _collection_of(self, entry: Entry) -> str:
        return entry.label(self._mapping.collection) or self._default_collection

    def _record(self, entry: Entry, identity: str) -> Record:
        mapping = self._mapping
        text, stored_time = text_of(entry.fields, mapping.text), entry.value(mapping.time)
        key = entry.label(mapping.id)
        time = time_in(stored_time, mapping.zone)
        if time is None and entry.label(mapping.time):
            self.warn(
                f"{entry.where} has the time “{clip(shown(stored_time), 40)}”, which is ambiguous or no time; "
                "write it as YYYY-MM-DDThh:mm:ss"
            )
        is_a_name = mapping.kind is not Kind.MESSAGE and not (key.isdecimal() or is_made_up_key(key))
        return self.record(
            mapping.kind,
            self._collection_of(entry),
            identity,
            title=key if is_a_name else "",
            text=text,
            time=time,
            user=entry.label(mapping.user) or None,
            role=role_of(entry.label(mapping.role)),
            fields=entry.fields,
            key=key,
            position=entry.position,
            keywords=other_words(entry.fields, text),
            notice="" if text else f"It has nothing in {mapping.text}, which is mapped as the text.",
            extra=entry.extra,
        )

    def collection(self, name: str) -> Collection:
        kind = self._mapping.kind
        return Collection(name, kind, name, Shape.CONVERSATION if kind is Kind.MESSAGE else Shape.RECORDS)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        found = self._where_they_were(wanted)
        return list(found) if found else super().find(wanted)

    def _where_they_were(self, records: Sequence[Record]) -> list[Record] | None:
        """The records as they are now, if each has an id and has not moved. That spares reading all the others."""
        found = []
        for record in records:
            entry = None if has_no_key(record) else self._entry_of(record)
            if entry is None or (now := self._alone(entry)).id != record.id:
                return None
            found.append(now)
        return found

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        return self.replace_all([(current, fields)])

    def restore(self, record: Record) -> list[Step]:
        return self.restore_all([record])

    def create(self, request: Create) -> list[Step]:
        raise InvalidEditError(f"{self.location} takes no new records: a mapping does not say what else one needs")

    def _check_staleness(self, current: Record, fields: Fields) -> None:
        """A store may have gained a vector since it was mapped, so each edit of a text is looked at too."""
        if current.id in self.taken_back or text_of(fields, self._mapping.text) == current.text:
            return
        stale = left_stale(current.fields, fields, self._mapping.text)
        if stale and not self._mapping.allow_edits:
            raise InvalidEditError(
                f"“{current.label}” has {stale[0]}, which this edit would leave stale. To make it all the same, "
                f"allow edits in the mapping of {self.location}"
            )
        self._advise(stale)

    def _advise(self, stale: Iterable[str] = ()) -> None:
        for each in (*stale, *self._mapping.stale):
            advice = f"{self.location} has {each}, which Memdesk left as it was"
            if advice not in self.advice:
                self.advice.append(advice)


class FlatDocument(MappedDocument):
    """Each row is a record, and its number the record's position."""

    def __init__(self, owner: Format[Any], backing: Backing, mapping: FieldMap, rows: RecordRows) -> None:
        super().__init__(owner, backing, mapping, rows)
        self._rows = rows

    def _entry(self, row: Row) -> Entry:
        extra = {} if row.follows is None else {"follows": row.follows}
        return Entry(row.value, row.number, self._rows.where(row.number), extra)

    def entries(self) -> Iterator[Entry]:
        return map(self._entry, self._rows.all())

    def sample(self, count: int) -> list[Entry]:
        return list(map(self._entry, self._rows.sample(count)))

    def pieces(self) -> list[Piece]:
        """Two records with one id make the index read the store whole, which tells them apart."""
        return self._rows.pieces(lambda row: self._alone(self._entry(row)))

    def _entry_of(self, record: Record) -> Entry | None:
        row = self._rows.at(record.position)
        return self._entry(row) if row else None

    def _at(self, numbers: Sequence[int]) -> list[Record]:
        present = {record.position: record for record in self.records()}
        return [present[number] for number in numbers]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        for current, fields in updates:
            self._check_staleness(current, fields)
            self._rows.replace(current.position, current.fields, fields)
        before = [current for current, _ in updates]
        return list(map(Step, before, self._where_they_were(before) or self._at([each.position for each in before])))

    def remove(self, records: Sequence[Record]) -> list[Step]:
        extras = self._rows.remove([record.position for record in records])
        self._advise()
        return [Step(replace(record, extra=extras[record.position]), None) for record in records]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        restored = self._at(self._rows.put_back(records))
        return [
            Step(None, replace(new, extra=old.extra | new.extra)) for old, new in zip(records, restored, strict=True)
        ]

    def flush(self) -> None:
        self._rows.flush()


class NestedDocument(MappedDocument):
    """A record's `extra` has its `row`, the `path` of its holder in that row, and its `member`: an index or a key."""

    def __init__(self, owner: Format[Any], backing: Backing, mapping: FieldMap, rows: Rows, dotted: str) -> None:
        super().__init__(owner, backing, mapping, rows)
        self._rows, self._dotted = rows, dotted
        self._by_path: dict[int, dict[FieldPath, Holder]] = {}  # the holders of the rows that `find` has looked at

    def _holders(self, rows: Iterable[Row]) -> Iterator[Holder]:
        is_one_row = self._mapping.file_type is FileType.JSON
        for row in rows:
            holders = list(holders_in(row, self._dotted, is_numbered=not is_one_row))
            if not holders and not is_one_row:
                self.warn(f"{self._rows.where(row.number)} has no list at {self._dotted}, and was skipped")
            elif not holders and EVERY not in self._dotted and row.value:
                raise StoreError(self.location, f"has no list or object at {self._dotted}")
            yield from holders

    def entries(self) -> Iterator[Entry]:
        return self._entries_in(self._holders(self._rows.all()))

    def pieces(self) -> list[Piece]:
        """Finding the entries costs far less than making records of them and indexing those."""
        entries = list(self.entries())

        def spelled(start: int) -> str:
            return digest_of(json.dumps(entries[start : start + PIECE]).encode())

        def records(start: int) -> Iterator[Record]:
            return map(self._alone, entries[start : start + PIECE])

        starts = range(0, len(entries), PIECE)
        return [Piece(partial(spelled, start), partial(records, start), stands_alone=False) for start in starts]

    def sample(self, count: int) -> list[Entry]:
        holders = _both_ends(list(self._holders(self._rows.sample(count))), count)
        short = [each._replace(value=_shortened(each.value, count)) for each in holders]
        return _both_ends(list(self._entries_in(short)), count)

    def _entries_in(self, holders: Iterable[Holder]) -> Iterator[Entry]:
        position = 0
        for holder in holders:
            for (member, item), follows in zip(members(holder.value), [START, *holder.marks()], strict=False):
                entry = self._entry(holder, member, position, follows)
                if isinstance(item, dict) or self._mapping.text in (BARE, ""):
                    yield entry
                    position += 1
                else:
                    self.warn(f"{entry.where} is not an object, and was skipped")

    def _entry(self, holder: Holder, member: Any, position: int, follows: str) -> Entry:
        item = holder.value[member]
        where = f"the entry {path_name((*holder.path, member))} {self._in_row(holder.row)}".rstrip()
        extra = {"row": holder.row, "path": list(holder.path), "member": member, "follows": follows}
        outer = holder.outer | {KEY: member} if isinstance(member, str) else holder.outer
        if isinstance(item, dict):
            return Entry(item, position, where, extra, outer)
        return Entry({BARE: item}, position, where, extra | {"bare": True}, outer)

    def _entry_of(self, record: Record) -> Entry | None:
        number, path, member = _place_of(record)
        if number not in self._by_path:
            self._by_path[number] = {each.path: each for each in self._holders(filter(None, [self._rows.at(number)]))}
        holder = self._by_path[number].get(path)
        if holder is None or member is None or value_at(holder.value, (member,)) is ABSENT:
            return None
        return self._entry(holder, member, record.position, record.extra.get("follows", START))

    def _in_row(self, number: int) -> str:
        return (where := self._rows.where(number)) and f"in {where}"

    def _holder_of(self, row: int, path: FieldPath) -> Holder:
        found = self._rows.at(row)
        assert found is not None
        return Holder(row, path, value_at(found.value, path), {})

    def _write(self, holder: Holder, value: Any) -> None:
        row = self._rows.at(holder.row)
        assert row is not None
        self._by_path.pop(holder.row, None)
        self._rows.replace(holder.row, row.value, with_value(row.value, holder.path, value))

    def _by_holder(self, records: Iterable[Record]) -> Iterator[tuple[Holder, list[Record]]]:
        groups = defaultdict(list)
        for record in records:
            groups[record.extra["row"], tuple(record.extra["path"])].append(record)
        return ((self._holder_of(*place), group) for place, group in groups.items())

    def _at(self, places: Iterable[tuple[int, FieldPath, Any]]) -> list[Record]:
        present = {_place_of(record): record for record in self.records()}
        return [present[place] for place in places]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        wanted, before = {current.id: fields for current, fields in updates}, [current for current, _ in updates]
        for holder, records in self._by_holder(before):
            value: Any = holder.value.copy()
            for record in records:
                self._check_staleness(record, wanted[record.id])
                value[record.extra["member"]] = _as_stored(record, wanted[record.id])
            self._write(holder, value)
        return list(map(Step, before, self._where_they_were(before) or self._at(map(_place_of, before))))

    def remove(self, records: Sequence[Record]) -> list[Step]:
        extras: dict[str, Fields] = {}
        for holder, group in self._by_holder(records):
            pairs, going = list(members(holder.value)), {record.extra["member"]: record for record in group}
            indexes = [index for index, (member, _) in enumerate(pairs) if member in going]
            for index, extra in neighbours(holder.marks(), indexes).items():
                record = going[pairs[index][0]]
                extras[record.id] = record.extra | extra | {"index": index}
            self._write(holder, _like(holder.value, [pair for pair in pairs if pair[0] not in going]))
        self._advise()
        return [Step(replace(record, extra=extras[record.id]), None) for record in records]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        holders = list(self._holders(self._rows.all()))
        marks = [set(holder.marks()) for holder in holders]
        groups, homes = defaultdict(list), dict[Any, int]()
        for record in records:
            old_home = (*_place_of(record)[:2], record.collection)
            if old_home not in homes:
                homes[old_home] = self._home_of(record, holders, marks)
            groups[homes[old_home]].append(record)
        places: dict[str, tuple[int, FieldPath, Any]] = {}
        for number, group in groups.items():
            places |= self._put_back(holders[number], group)
        restored = self._at(places[record.id] for record in records)
        return [
            Step(None, replace(new, extra=old.extra | new.extra)) for old, new in zip(records, restored, strict=True)
        ]

    def _home_of(self, record: Record, holders: Sequence[Holder], marks: Sequence[set[str]]) -> int:
        """Which holder a record goes back into.

        It gives the record its old collection. Of several, it is the one with its old neighbours, or in its old place.
        """
        member, beside = record.extra.get("member"), {record.extra.get("follows"), record.extra.get("precedes")}
        fitting = {}
        for number, holder in enumerate(holders):
            there = Entry(record.fields, 0, "", {}, holder.outer | {KEY: member})
            takes_it = isinstance(holder.value, dict) == isinstance(member, str)
            if takes_it and self._collection_of(there) == record.collection:
                fitting[number] = (bool(beside & marks[number]), (holder.row, holder.path) == _place_of(record)[:2])
        best = max(fitting, key=fitting.__getitem__, default=None)
        if best is None or not (any(fitting[best]) or len(fitting) == 1):
            raise InvalidEditError(f"the list that held “{record.label}” is no longer in {self.location}")
        return best

    def _put_back(self, holder: Holder, records: Sequence[Record]) -> dict[str, tuple[int, FieldPath, Any]]:
        """Returns the new place of each record, by its id."""
        pairs, is_object = list(members(holder.value)), isinstance(holder.value, dict)
        returning = []
        for earlier, record in enumerate(records):
            member = record.extra["member"]
            if is_object and member in holder.value:
                raise InvalidEditError(f"{self.location} already has “{member}”; edit that record instead")
            mark = digest(member if is_object else canonical(_as_stored(record, record.fields)))
            index: Any = record.extra.get("index", len(pairs) + earlier if is_object else member)
            returning.append(Returning(mark, record.extra, index - earlier))
        merged: list[tuple[Any, Any]] = []
        places, done = {}, 0
        for gap, index in old_order(holder.marks(), returning):
            merged += pairs[done:gap]
            record, done = records[index], gap
            member = record.extra["member"] if is_object else len(merged)
            places[record.id] = (holder.row, holder.path, member)
            merged.append((member, _as_stored(record, record.fields)))
        self._write(holder, _like(holder.value, merged + pairs[done:]))
        return places

    def flush(self) -> None:
        self._rows.flush()


def _place_of(record: Record) -> tuple[int, FieldPath, Any]:
    return record.extra.get("row", 0), tuple(record.extra.get("path", ())), record.extra.get("member")


def _as_stored(record: Record, fields: Fields) -> Any:
    if not record.extra.get("bare"):
        return fields
    if list(fields) != [BARE]:
        raise InvalidEditError(f"this record is stored as one value, so its only field is {BARE}")
    return fields[BARE]


def _like(container: dict[str, Any] | list[Any], pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any] | list[Any]:
    return dict(pairs) if isinstance(container, dict) else [item for _, item in pairs]


def _both_ends(items: list[Any], count: int) -> list[Any]:
    return items if len(items) <= 2 * count else items[:count] + items[-count:]


def _shortened(container: dict[str, Any] | list[Any], count: int) -> dict[str, Any] | list[Any]:
    return _like(container, _both_ends(list(members(container)), count))
