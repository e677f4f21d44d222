"""An open store whose records lie inside its rows."""

from __future__ import annotations

import json
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from memdesk.formats.format import Format
from memdesk.formats.mapped.documents import MappedDocument
from memdesk.formats.mapped.homes import Homes
from memdesk.formats.mapped.nesting import Holder, holders_in
from memdesk.formats.mapped.new_records import NewRecords
from memdesk.formats.mapped.paths import EVERY, general, members
from memdesk.formats.mapped.reading import Entry
from memdesk.formats.mapped.rows import Row, Rows
from memdesk.formats.mapped.siblings import is_part_of_table
from memdesk.formats.pieces import START_MARK, Piece, digest_of, runs
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.mappings import BARE, GROUP, KEY, FieldMap, FileType
from memdesk.model.ordering import START, Returning, neighbours, old_order
from memdesk.model.records import Record, digest
from memdesk.model.values import ABSENT, FieldPath, Fields, canonical, path_name, shown, value_at, with_value
from memdesk.storage.backing import Backing


class NestedDocument(MappedDocument):
    """A record's `extra` has its `row`, the `path` of its holder in that row, and its `member`: an index or a key."""

    def __init__(self, owner: Format[Any], backing: Backing, mapping: FieldMap, rows: Rows, dotted: str) -> None:
        super().__init__(owner, backing, mapping, rows)
        self._dotted = dotted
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

        def spelled(run: slice) -> str:
            content = [(entry.fields, entry.extra, entry.outer) for entry in entries[run]]
            return f"{digest_of(json.dumps(content).encode())}{START_MARK}{run.start}"

        def records(run: slice) -> Iterator[Record]:
            return map(self._alone, entries[run])

        places = array("I", (zlib.crc32(entry.where.encode("utf-8", "surrogatepass")) for entry in entries))
        return [Piece(partial(spelled, run), partial(records, run), stands_alone=False) for run in runs(places)]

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
            row = self._rows.at(holder.row)
            if row and is_part_of_table(row.value, holder.path):
                raise InvalidEditError(
                    f"“{group[0].label}” looks like one cell of a table that is stored by column or as rows of lists. "
                    "Deleting it would put the other cells out of step, so nothing was deleted"
                )
            pairs, going = list(members(holder.value)), {record.extra["member"]: record for record in group}
            indexes = [index for index, (member, _) in enumerate(pairs) if member in going]
            for index, extra in neighbours(holder.marks(), indexes).items():
                record = going[pairs[index][0]]
                extras[record.id] = record.extra | extra | {"index": index}
            self._write(holder, _like(holder.value, [pair for pair in pairs if pair[0] not in going]))
        for identifier, signs in self._signs_of_homes(records).items():
            extras[identifier]["home"] = signs
        self._advise_of_stale()
        return [Step(replace(record, extra=extras[record.id]), None) for record in records]

    def _signs_of_homes(self, removed: Sequence[Record]) -> dict[str, Fields]:
        """By the id of each record whose holder has no name of its own: what that holder is known by instead."""
        numbered = [record for record in removed if self._is_numbered(record)]
        holders = list(self._holders(self._rows.all())) if numbered else []
        names = {(holder.row, holder.path): self._name_of(holder) for holder in holders}
        counts = Counter(names.values())
        named = {place for place, name in names.items() if name and counts[name] == 1}
        nameless = {record.id: place for record in numbered if (place := _place_of(record)[:2]) not in named}
        homes = Homes(holders if nameless else [])
        signs = {place: homes.signs_of(*place) for place in set(nameless.values())}
        return {identifier: signs[place] for identifier, place in nameless.items()}

    def _name_of(self, holder: Holder) -> str:
        """The collection that a field around the holder gives to its records. Empty if there is no such field."""
        field = self._mapping.collection
        return "" if field == GROUP else Entry({}, 0, "", {}, holder.outer).label(field)

    def _is_numbered(self, record: Record) -> bool:
        """Whether the way to its holder leads through a line, a row or an index, all of which can change."""
        path = _place_of(record)[1]
        return self._mapping.file_type is not FileType.JSON or any(isinstance(step, int) for step in path)

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        holders = list(self._holders(self._rows.all()))
        homes = Homes(holders)
        together, groups = defaultdict(list), defaultdict[int, list[Record]](list)
        for record in records:
            together[*_place_of(record)[:2], record.collection].append(record)
        for group in together.values():
            groups[self._home_of(group, holders, homes)] += group
        places: dict[str, tuple[int, FieldPath, Any]] = {}
        for number, group in groups.items():
            places |= self._put_back(holders[number], group)
        return self._returned(records, self._at(places[record.id] for record in records))

    def _home_of(self, records: Sequence[Record], holders: Sequence[Holder], homes: Homes) -> int:
        """Which holder the records of one old holder go back into. It must give them their old collection."""
        record = records[0]
        row, path, member = _place_of(record)
        is_numbered = self._is_numbered(record)
        is_named_by_number = is_numbered and self._mapping.collection == GROUP

        def fits(holder: Holder) -> bool:
            if isinstance(holder.value, dict) != isinstance(member, str):
                return False
            if is_named_by_number:
                return general(holder.path) == general(path)
            there = Entry(record.fields, 0, "", {}, holder.outer | {KEY: member})
            return self._collection_of(there) == record.collection

        if "home" in record.extra:
            found = [number for number in homes.with_signs(record.extra["home"], row, path) if fits(holders[number])]
        else:  # its holder has a name, or it comes from a snapshot, which knows only its neighbour and its place
            fitting = [number for number, holder in enumerate(holders) if fits(holder)]
            beside = {each.extra.get(side) for each in records for side in ("follows", "precedes")} - {START, None}
            likely = homes.with_most_of(beside, fitting)
            unmoved = [n for n in likely or fitting if (holders[n].row, holders[n].path) == (row, path)]
            is_nameless = is_named_by_number or (is_numbered and record.collection == self._default_collection)
            if is_nameless and beside and not likely:
                found = [number for number in unmoved if not holders[number].value]
            else:
                found = unmoved or likely or fitting
        if len(found) != 1:
            raise InvalidEditError(
                f"the list that held “{record.label}” is no longer in {self.location}, "
                "or cannot be told from the others"
            )
        return found[0]

    def _append(self, requests: Sequence[Create]) -> list[int | InvalidEditError]:
        holders, present = list(self._holders(self._rows.all())), list(self.entries())
        (row,) = self._rows.all()
        if len(holders) != 1 or is_part_of_table(row.value, holders[0].path):
            raise InvalidEditError(f"{self.location} has no one list that a new record could be added to by itself")
        (holder,) = holders
        keys = NewRecords(replace(self._mapping, id=KEY), present, (), ())
        new, pairs = NewRecords(self._mapping, present, (), ()), list(members(holder.value))
        is_bare = bool(present[-1].extra.get("bare")) if present else self._mapping.text == BARE
        outcomes: list[int | InvalidEditError] = []
        for request in requests:
            try:
                fields = new.fields_for(request)
                key = self._key_for(fields, keys, holder.value) if isinstance(holder.value, dict) else None
            except InvalidEditError as error:
                outcomes.append(error)
                continue
            outcomes.append(len(present) + len(pairs) - len(holder.value))
            pairs.append((key, fields[BARE] if is_bare else new.filled_up(fields)))
        self._write(holder, _like(holder.value, pairs))
        return outcomes

    def _key_for(self, fields: Fields, keys: NewRecords, taken: Fields) -> str:
        """In an object of records. Where the last record lies under its own id, so does a new one."""
        is_the_id = KEY in fields or keys.is_id_in(self._mapping.id)
        key = shown(fields[self._mapping.id] if is_the_id else keys.new_id(None))
        if key in taken:
            raise InvalidEditError(f"{self.location} already has “{key}”")
        return key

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
