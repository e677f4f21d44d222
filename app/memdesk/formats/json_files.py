"""Shared by the formats that keep a store in one JSON file."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from memdesk.formats.base import Document, Format
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError, StoreError, StoreMissingError
from memdesk.model.merging import merge_values
from memdesk.model.records import Record
from memdesk.model.values import Fields, is_number
from memdesk.storage import json_splice
from memdesk.storage.replacing import Merging
from memdesk.storage.textfile import TextFile

_TYPE_NAMES = {str: "text", float: "a number", int: "a whole number", list: "a list", dict: "an object"}


class JsonFile:
    """A parsed JSON file. Change `value` by replacing its parts, never by altering one in place, then `flush`."""

    def __init__(self, file: TextFile, top: type, *, escape: bool) -> None:
        self._file = file
        self._escape = escape
        if not file.exists:
            raise StoreMissingError(file.location)
        try:
            self._stored = json_splice.parse(file.text)
        except ValueError as error:
            raise StoreError(file.location, str(error)) from error
        if not isinstance(self._stored, top):
            raise StoreError(file.location, f"must hold {_TYPE_NAMES[top]} at its top level, and does not")
        self.value: Any = self._stored.copy()  # type: ignore[attr-defined]

    def flush(self) -> None:
        text = json_splice.rewrite(self._file.text, self._stored, self.value, escape=self._escape)
        self._file.text = json_splice.escape_lacking(text, self._file.encoding)
        self._stored = self.value.copy()


class JsonFormat(Format[TextFile]):
    suffixes = (".json",)
    # Whether the framework writes non-ASCII text as escapes.
    escapes: ClassVar[bool]

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[TextFile]:
        return nullcontext(TextFile(location, Merging(self._merge), write=write))

    def _merge(self, original: str, theirs: str, ours: str) -> str:
        try:
            base, late, live = map(json_splice.parse, (original, theirs, ours))
        except ValueError as error:
            raise ValueError("it was incomplete") from error
        merged, clashes = merge_values(base, live, late)
        if clashes:
            raise ValueError("both changed the same value")
        return json_splice.rewrite(ours, live, merged, escape=self.escapes)


class MembersDocument(Document[TextFile]):
    """A JSON object whose members are records, each named by its key."""

    # The field in which a record repeats its key.
    key_field: ClassVar[str]

    def __init__(self, owner: JsonFormat, file: TextFile) -> None:
        super().__init__(owner, file)
        self._json = JsonFile(file, dict, escape=owner.escapes)

    @abstractmethod
    def member(self, key: str, fields: Fields) -> Record: ...

    def records(self) -> Iterator[Record]:
        for key, value in self._json.value.items():
            if isinstance(value, dict):
                yield self.member(key, value)
            else:
                self.warn(f"the entry “{key}” is not an object and was skipped")

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        values = [(record.key, self._json.value.get(record.key)) for record in wanted]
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
