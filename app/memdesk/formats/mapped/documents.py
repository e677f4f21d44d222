"""An open store under a mapping, and its plain kind, in which each row is a record."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.mapped.new_records import NewRecords
from memdesk.formats.mapped.reading import Entry, other_words, role_of, text_of, time_in
from memdesk.formats.mapped.rows import RecordRows, Row, Rows
from memdesk.formats.mapped.stale import left_stale
from memdesk.formats.pieces import Piece
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.mappings import KEY, FieldMap
from memdesk.model.records import Collection, Kind, Record, Shape, clip, content_keys, digest, is_made_up_key
from memdesk.model.twins import has_no_key
from memdesk.model.values import Fields, canonical, shown
from memdesk.storage.backing import Backing


class MappedDocument(Document[Any]):
    def __init__(self, owner: Format[Any], backing: Backing, mapping: FieldMap, rows: Rows) -> None:
        super().__init__(owner, backing)
        self._mapping, self._rows = mapping, rows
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

    @staticmethod
    def _returned(gone: Sequence[Record], back: Sequence[Record]) -> list[Step]:
        return [Step(None, replace(new, extra=old.extra | new.extra)) for old, new in zip(gone, back, strict=True)]

    def flush(self) -> None:
        self._rows.flush()

    @abstractmethod
    def _append(self, requests: Sequence[Create]) -> list[int | InvalidEditError]:
        """Add a record for each request at the end. Returns its position, or why it cannot be made."""

    def create(self, request: Create) -> list[Step]:
        (outcome,) = self.create_each([request])
        if isinstance(outcome, InvalidEditError):
            raise outcome
        return outcome

    def create_each(self, requests: Sequence[Create]) -> Iterator[list[Step] | InvalidEditError]:
        if not requests:
            return
        if not self.format.templates:
            raise InvalidEditError(f"{self.location} takes no new records: its mapping does not say all that one needs")
        outcomes = self._append(requests)
        present = {record.position: record for record in self.records()}
        for outcome in outcomes:
            yield outcome if isinstance(outcome, InvalidEditError) else [Step(None, present[outcome])]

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
        self._advise_of_stale(stale)

    def _advise_of_stale(self, stale: Iterable[str] = ()) -> None:
        for each in (*stale, *self._mapping.stale):
            self.advise(f"{self.location} has {each}, which Memdesk left as it was")


class FlatDocument(MappedDocument):
    """Each row is a record, and its number the record's position."""

    _rows: RecordRows

    def __init__(self, owner: Format[Any], backing: Backing, mapping: FieldMap, rows: RecordRows) -> None:
        super().__init__(owner, backing, mapping, rows)

    def _entry(self, row: Row) -> Entry:
        extra: Fields = {} if row.follows is None else {"follows": row.follows}
        if row.is_bare:
            extra["bare"] = True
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
        self._advise_of_stale()
        return [Step(replace(record, extra=record.extra | extras[record.position]), None) for record in records]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return self._returned(records, self._at(self._rows.put_back(records)))

    def _append(self, requests: Sequence[Create]) -> list[int | InvalidEditError]:
        present = list(self.entries())
        new = NewRecords(self._mapping, present, self._rows.columns, self._rows.self_filling())
        is_bare = bool(present and present[-1].extra.get("bare"))
        outcomes: list[int | InvalidEditError] = []
        for request in requests:
            try:
                fields = new.fields_for(request)
                fields = fields if self._rows.columns else new.filled_up(fields)
                outcomes.append(self._rows.append(fields, is_bare=is_bare))
            except InvalidEditError as error:
                outcomes.append(error)
        return outcomes
