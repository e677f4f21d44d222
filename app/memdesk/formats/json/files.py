"""Shared by the formats that keep a store in one JSON file."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

from memdesk.formats import repairs
from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.json.member_places import links, move_to_old_places, places_of, with_places
from memdesk.formats.pieces import Piece, UnsplittableError, digest_of, runs
from memdesk.formats.repairs import Repairs
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.values import Fields, is_number
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.file import JsonFile, by_value
from memdesk.storage.json.members import Members, SparseObject
from memdesk.storage.memory import without_collecting

_LARGE = 1 << 20
_TYPE_NAMES = {str: "text", float: "a number", int: "a whole number", list: "a list", dict: "an object"}


class JsonFormat(Format[TextFile], Repairs):
    suffixes = (".json",)
    # Whether the framework writes non-ASCII text as escapes.
    escapes: ClassVar[bool]
    blank: ClassVar[str] = "{}"

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[TextFile]:
        return nullcontext(TextFile(location, by_value(escape=self.escapes), write=write))

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.whole_json(data, self.blank)

    def start_anew(self, backing: TextFile) -> None:
        if self.blank:
            backing.text, backing.exists = self.blank, True


class MembersDocument(Document[TextFile]):
    """A JSON object whose members are records, each named by its key."""

    # The field in which a record repeats its key.
    key_field: ClassVar[str]

    def __init__(self, owner: JsonFormat, file: TextFile) -> None:
        super().__init__(owner, file)
        self._escape = owner.escapes

    @cached_property
    def _json(self) -> JsonFile | SparseObject:
        if len(self.backing.data) > _LARGE:
            with suppress(ValueError, RecursionError), without_collecting():
                return SparseObject(self.backing, escape=self._escape)
        return JsonFile(self.backing, dict, escape=self._escape)

    @abstractmethod
    def member(self, key: str, fields: Fields) -> Record: ...

    def records(self) -> Iterator[Record]:
        return self._members({key: self._json.member(key) for key in list(self._json.value)})

    def pieces(self) -> list[Piece] | None:
        try:
            members = Members(self.backing.data)
        except ValueError:
            return None

        def records(run: slice) -> Iterator[Record]:
            try:
                previous = list(members.parse(slice(run.start - 1, run.start)))[-1] if run.start else None
                return self._members(members.parse(run), previous)
            except (ValueError, RecursionError) as error:
                raise UnsplittableError from error

        def spelled(run: slice) -> str:
            return digest_of(members.marks[max(run.start - 1, 0) : run.stop].tobytes())

        # Nothing shows until every changed piece has parsed, for the file may be damaged further on.
        return [Piece(partial(spelled, run), partial(records, run), stands_alone=False) for run in runs(members.marks)]

    def _members(self, members: Fields, previous: str | None = None) -> Iterator[Record]:
        for key, follows in links(members, previous).items():
            if isinstance(members[key], dict):
                record = self.member(key, members[key])
                record.extra["follows"] = follows
                yield record
            else:
                self.warn(f"the entry “{key}” is not an object and was skipped")

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        values = [(record.key, self._json.member(record.key)) for record in wanted]
        return [self.member(key, value) if isinstance(value, dict) else None for key, value in values]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        steps, renamed = [], {}
        for current, fields in updates:
            key, name = current.key, fields.get(self.key_field)
            self._json.value[key] = fields
            if current.fields.get(self.key_field) == key and isinstance(name, str) and name != key:
                renamed[key] = name
            steps.append(Step(current, self.member(renamed.get(key, key), fields)))
        if renamed:
            taken = self._json.value.keys() - renamed.keys()
            for name in renamed.values():
                self._require_free(name, taken)
                taken.add(name)
            self._json.value = {renamed.get(key, key): value for key, value in self._json.value.items()}
        return steps

    def remove(self, records: Sequence[Record]) -> list[Step]:
        places = places_of(self._json, records)
        for record in records:
            del self._json.value[record.key]
        return with_places([Step(record, None) for record in records], places)

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        added = [self.add(record.key, record.fields)[0].record for record in records]
        move_to_old_places(self._json, {record.key: (record.key, record.extra) for record in records})
        return [Step(None, replace(new, extra=old.extra)) for old, new in zip(records, added, strict=True)]

    def add(self, key: str, fields: Fields) -> list[Step]:
        self._require_free(key, self._json.value)
        self._json.value[key] = fields
        return [Step(None, self.member(key, fields))]

    def flush(self) -> None:
        self._json.flush()

    def _require_free(self, key: str, taken: Container[str]) -> None:
        if not key.strip():
            raise InvalidEditError(f"the {self.key_field} cannot be empty; give it as the key")
        if key in taken:
            raise InvalidEditError(f"{self.location} already has “{key}”; edit that record instead")


def schema_faults(
    fields: Fields, types: Mapping[str, type], *, required: Iterable[str] = (), nullable: Iterable[str] = ()
) -> list[str]:
    """The missing, unknown and wrongly typed fields, for a framework that passes a stored object straight to a
    dataclass.
    """
    faults = [f"{name} is required" for name in required if name not in fields]
    for name, value in fields.items():
        if name not in types:
            faults.append(f"it has no field {name}")
        elif not (_is_a(value, types[name]) or (value is None and name in nullable)):
            faults.append(f"{name} must be {_TYPE_NAMES[types[name]]}")
    return faults


def _is_a(value: Any, wanted: type) -> bool:
    return is_number(value) if wanted is float else type(value) is wanted
