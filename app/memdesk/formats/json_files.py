"""Shared by the formats that keep a store in one JSON file."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property, partial
from typing import Any, ClassVar

from memdesk.formats import repairs
from memdesk.formats.base import Format
from memdesk.formats.document import Document
from memdesk.formats.pieces import Piece, UnsplittableError, digest_of, runs
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.values import Fields, is_number
from memdesk.storage.json_file import JsonFile, by_value
from memdesk.storage.json_members import Members, SparseObject
from memdesk.storage.memory import without_collecting
from memdesk.storage.textfile import TextFile

_LARGE = 1 << 20
_TYPE_NAMES = {str: "text", float: "a number", int: "a whole number", list: "a list", dict: "an object"}


class JsonFormat(Format[TextFile]):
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
        return self._members((key, self._json.member(key)) for key in list(self._json.value))

    def pieces(self) -> list[Piece] | None:
        try:
            members = Members(self.backing.data)
        except ValueError:
            return None

        def records(run: slice) -> Iterator[Record]:
            try:
                return self._members(members.parse(run).items())
            except (ValueError, RecursionError) as error:
                raise UnsplittableError from error

        # Nothing shows until every changed piece has parsed, for the file may be damaged further on.
        return [
            Piece(partial(digest_of, members.marks[run].tobytes()), partial(records, run), stands_alone=False)
            for run in runs(members.marks)
        ]

    def _members(self, members: Iterable[tuple[str, Any]]) -> Iterator[Record]:
        for key, value in members:
            if isinstance(value, dict):
                yield self.member(key, value)
            else:
                self.warn(f"the entry “{key}” is not an object and was skipped")

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        values = [(record.key, self._json.member(record.key)) for record in wanted]
        return [self.member(key, value) if isinstance(value, dict) else None for key, value in values]

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        key = current.key
        name = fields.get(self.key_field)
        if current.fields.get(self.key_field) == key and isinstance(name, str) and name != key:
            self._require_free(name)
            self._json.value = {name if old == key else old: value for old, value in self._json.value.items()}
            key = name
        self._json.value[key] = fields
        return [Step(current, self.member(key, fields))]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        for record in records:
            del self._json.value[record.key]
        return [Step(record, None) for record in records]

    def restore(self, record: Record) -> list[Step]:
        return self.add(record.key, record.fields)

    def add(self, key: str, fields: Fields) -> list[Step]:
        self._require_free(key)
        self._json.value[key] = fields
        return [Step(None, self.member(key, fields))]

    def flush(self) -> None:
        self._json.flush()

    def _require_free(self, key: str) -> None:
        if not key.strip():
            raise InvalidEditError(f"the {self.key_field} cannot be empty; give it as the key")
        if key in self._json.value:
            raise InvalidEditError(f"{self.location} already has “{key}”; edit that record instead")


def schema_faults(
    fields: Fields, types: Mapping[str, type], *, required: Iterable[str] = (), nullable: Iterable[str] = ()
) -> list[str]:
    """For frameworks that pass a stored object straight to a dataclass."""
    faults = [f"{name} is required" for name in required if name not in fields]
    for name, value in fields.items():
        if name not in types:
            faults.append(f"it has no field {name}")
        elif not (_is_a(value, types[name]) or (value is None and name in nullable)):
            faults.append(f"{name} must be {_TYPE_NAMES[types[name]]}")
    return faults


def _is_a(value: Any, wanted: type) -> bool:
    return is_number(value) if wanted is float else type(value) is wanted
