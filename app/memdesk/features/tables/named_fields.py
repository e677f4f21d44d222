"""Reading and writing a record's fields by the names that its table gives them."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from memdesk.frameworks.all import registry
from memdesk.index.cells import unit_name, values_of
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.values import ABSENT, Fields, object_in, printable, value_at
from memdesk.storage.json import splice as json_splice

Keys = tuple[str, ...]


class NamedFields:
    """One record's fields, as they are being changed. A field may lie inside JSON that is stored as text."""

    def __init__(self, record: Record) -> None:
        self.record, self.format = record, registry.named(record.format)
        self.replace(record.fields)

    def replace(self, fields: Fields) -> None:
        self.fields = fields
        self._paths: dict[str, str] = {}
        self.columns: dict[str, Any] = {}  # the values that a table shows
        self._values: dict[str, Any] = {}
        for path, value in values_of(fields).items():
            column = self.format.column_name(path)
            if column:
                self.columns[column] = value
            if column or path not in self._paths:
                self._paths[column or path], self._values[column or path] = path, value

    @property
    def names(self) -> Collection[str]:
        return self._values.keys()

    def get(self, name: str) -> Any:
        """ABSENT if it has no such field. A number with its unit is an object with `value` and `unit`."""
        return self._values.get(name, ABSENT)

    def set(self, name: str, value: Any) -> None:
        """ABSENT removes the field. Raises InvalidEditError where the framework takes no such field."""
        if name in self._paths and value is ABSENT:
            self.replace(self._without(name, self.fields))
        elif name in self._paths:
            self.replace(_with(self.fields, _keys_to(self.fields, self._paths[name]) or (), value))
        elif value is not ABSENT:
            self.replace(_with(self.fields, self._keys_of_new(name), value))

    def rename(self, name: str, new_name: str) -> None:
        """The field keeps its place among its neighbours."""
        if new_name in self._paths:
            raise InvalidEditError(f"it already has {new_name}")
        old, new = _keys_to(self.fields, self._paths[name]) or (), self._keys_of_new(new_name)
        parent = _at(self.fields, old[:-1])
        if old[:-1] == new[:-1]:
            renamed = {new[-1] if key == old[-1] else key: value for key, value in parent.items()}
            self.replace(_with(self.fields, old[:-1], renamed))
        else:
            self.replace(self._without(name, _with(self.fields, new, parent[old[-1]])))

    def check(self) -> None:
        """Raises InvalidEditError if the framework could not use the record as it now is."""
        self.format.check(self.record.kind, self.fields, self.record.fields)

    def _without(self, name: str, fields: Fields) -> Fields:
        """An object that is part of its name, and held nothing else, goes with it."""
        keys = _keys_to(fields, self._paths[name]) or ()
        for _ in range(name.count(".")):
            if len(keys) > 1 and len(_at(fields, keys[:-1])) == 1 and isinstance(value_at(fields, keys[:-1]), dict):
                keys = keys[:-1]
        without: Fields = _with(fields, keys, ABSENT)
        return without

    def _keys_of_new(self, name: str) -> Keys:
        """Beside the fields whose names start the same, or else where the format puts a new one."""
        parts = parts_of(name)
        if not name.strip(". "):
            raise InvalidEditError(f"“{name}” cannot be a field's name")
        if inner := [other for other in self._paths if other.startswith(name + ".")]:
            raise InvalidEditError(f"{name} holds other fields, such as {inner[0]}")
        for length in range(len(parts) - 1, 0, -1):
            start = ".".join(parts[:length])
            if start in self._paths:
                raise InvalidEditError(f"{start} holds one value, so there is no room for {name}")
            if other := next((each for each in self._paths if each.startswith(start + ".")), None):
                parent = self._paths[other].removesuffix(other.removeprefix(start))
                if keys := _keys_to(self.fields, parent):
                    return (*keys, *parts[length:])
        path = self.format.new_field(self.record, parts[0])
        if path is None:
            framework = self.format.framework_of(self.record)
            raise InvalidEditError(f"{framework} takes no field {name} in this {self.record.kind}")
        return (*map(str, path), *parts[1:])


def parts_of(name: str) -> Keys:
    """`lattice.a` is a nested field. The dots in `No. of atoms` and `gap_0.5` are only dots."""
    parts = tuple(name.split("."))
    is_nested = all(part and part == part.strip() for part in parts) and not re.search(r"\d\.\d", name)
    return parts if is_nested else (name,)


def name_meant(typed: str, names: Collection[str]) -> str:
    """The one of these fields that a name stands for, in any case or by its last parts. Otherwise, a new field's."""
    if typed in names:
        return typed
    wanted = typed.strip().lower()
    for fits in (lambda name: name in (wanted, f"{wanted}_json"), lambda name: name.endswith(f".{wanted}")):
        found = sorted(name for name in names if fits(name.lower()))
        if len(found) > 1:
            raise InvalidEditError(f"“{typed}” may be any of {', '.join(found[:5])}; give its whole name")
        if found:
            return found[0]
    return typed.strip()


def _opened(value: Any) -> Fields | None:
    """The value as an object, also if it is one that is stored as text."""
    if isinstance(value, str):
        return object_in(value)
    return value if isinstance(value, dict) else None


def _keys_to(value: Any, dotted: str) -> Keys | None:
    """A key may itself have a dot, so the path is followed through the value."""
    for key, inner in (_opened(value) or {}).items():
        name = printable(key)
        if name == dotted:
            return (key,)
        if dotted.startswith(name + ".") and (rest := _keys_to(inner, dotted[len(name) + 1 :])):
            return (key, *rest)
    return None


def _at(fields: Fields, keys: Keys) -> Fields:
    for key in keys:
        fields = _opened(fields[key]) or {}
    return fields


def _with(value: Any, keys: Keys, new: Any) -> Any:
    old = _opened(value)
    if keys:
        inner = _with((old or {}).get(keys[0], ABSENT), keys[1:], new)
        new = {key: item for key, item in {**(old or {}), keys[0]: inner}.items() if item is not ABSENT}
    elif old and (unit := unit_name(old)) and isinstance(new, dict) and new.keys() == {"value", "unit"}:
        new = {**old, "value": new["value"], unit: new["unit"]}  # what stands beside them stays
    if isinstance(value, str) and old is not None and isinstance(new, dict):
        return json_splice.rewrite(value, old, new)
    return new
