"""The values that LangGraph's serialiser writes, as plain JSON. No class that they name is ever loaded."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from memdesk.model.errors import InvalidEditError
from memdesk.storage.copies import Changer
from memdesk.storage.json.texts import changed_texts
from memdesk.storage.message_packs import BYTES, EXTENSION, MessagePack, extension_in

PACKED = "msgpack"
# Extensions up to this code are an object: its module, its class, its content, and perhaps the method that makes it.
_LAST_OBJECT = 5
MODEL, SNAPSHOT, TRANSCRIPT = 5, 7, 8
_FIELD_NAME = re.compile("[a-z_]+")
_LABELS, _LABEL = ("type", "role", "status"), re.compile("[A-Za-z0-9_-]+")
_PARTS = ("content", "tool_calls", "invalid_tool_calls", "tool_call_chunks")
_TOOLS_OWN = ("artifact", "args", "arguments", "input")
_PACK = MessagePack(nested=range(TRANSCRIPT + 1))


class UnreadableError(Exception):
    """Its text completes a sentence about the value."""


def is_encrypted(kind: Any) -> bool:
    return "+" in str(kind)


def load(kind: Any, data: Any) -> Any:
    """A stored value, given the row's `type`. Raises UnreadableError."""
    if kind == "null":
        return None
    if kind in ("bytes", "bytearray") and isinstance(data, bytes):
        return {BYTES: base64.b64encode(data).decode()}
    if kind == "pickle":
        raise UnreadableError("is a pickle, which Memdesk never loads")
    if is_encrypted(kind):
        raise UnreadableError("is encrypted, and Memdesk has no key")
    if kind != PACKED:
        raise UnreadableError(f"is stored as “{kind}”, which Memdesk does not read")
    try:
        return _PACK.unpack(data)
    except (ValueError, TypeError):
        raise UnreadableError("is damaged, so LangGraph fails on it too") from None


def dump(value: Any) -> bytes:
    try:
        return _PACK.pack(value)
    except ValueError as error:
        raise InvalidEditError(f"LangGraph's MessagePack cannot hold this value: {error}") from None


class StoredObject(NamedTuple):
    """An object of some Python class, as the serialiser notes it."""

    code: int  # of its MessagePack extension
    module: Any
    name: Any
    content: Any
    rest: list[Any]  # the method that makes it, if one is named


def object_of(value: Any) -> StoredObject | None:
    code, parts = extension_in(value)
    if isinstance(code, int) and code <= _LAST_OBJECT and isinstance(parts, list) and len(parts) > 2:
        return StoredObject(code, parts[0], parts[1], parts[2], parts[3:])
    return None


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def classes_in(value: Any) -> Iterator[str]:
    """What LangGraph would import and call to load the value."""
    if found := object_of(value):
        yield repr([found.code, found.module, found.name, *found.rest])
    for child in _children(value):
        yield from classes_in(child)


def bare(value: Any) -> Any:
    """The value for a reader: each object as its content alone."""
    if found := object_of(value):
        return bare(found.content)
    if isinstance(value, dict):
        return "(bytes)" if value.keys() == {BYTES} else {key: bare(item) for key, item in value.items()}
    return list(map(bare, value)) if isinstance(value, list) else value


def is_message(value: Any) -> bool:
    found = object_of(value)
    fields = found.content if found else value
    return isinstance(fields, dict) and "content" in fields and ("type" if found else "role") in fields


class _Within(Enum):
    """What a value is part of. That decides which of its texts are structure, and must not be changed."""

    STATE = auto()
    MESSAGE = auto()  # its own fields
    PART = auto()  # a content block or a call
    PROVIDERS = auto()  # additional_kwargs
    DETAILS = auto()  # anything else that LangChain or a provider laid out
    DATA = auto()  # what a tool was given or gave back

    def at(self, key: str) -> _Within:
        if self in (_Within.STATE, _Within.DATA):
            return self
        if key in _TOOLS_OWN:
            return _Within.DATA
        if key in _PARTS and self is not _Within.DETAILS:
            return _Within.PART
        return _Within.PROVIDERS if key == "additional_kwargs" else _Within.DETAILS


def changed(value: Any, change: Changer, within: _Within = _Within.STATE) -> Any:
    """The value with each text passed through `change`, except those without which LangGraph could not load it."""
    found = object_of(value)
    if (found or within is _Within.STATE) and is_message(value):
        within = _Within.MESSAGE
    if found:
        code, module, name, content, rest = found
        return {EXTENSION: [code, [module, name, changed(content, change, within), *rest]]}
    if isinstance(value, list):
        return [changed(item, change, within) for item in value]
    if not isinstance(value, dict):
        return change(value) if isinstance(value, str) else value
    if value.keys() == {BYTES}:
        return {BYTES: base64.b64encode(changed_bytes(base64.b64decode(value[BYTES]), change)).decode()}
    has_field_names = within not in (_Within.STATE, _Within.DATA)

    def changed_key(key: str) -> str:
        return key if key.startswith("$") or (has_field_names and _FIELD_NAME.fullmatch(key)) else change(key)

    def is_fixed(key: str, item: Any) -> bool:
        if within is _Within.MESSAGE and key == "id":  # another message refers to this one by it
            return True
        is_label = key in _LABELS and isinstance(item, str) and bool(_LABEL.fullmatch(item))
        return is_label and within in (_Within.MESSAGE, _Within.PART)

    return {
        new: item if is_fixed(old, item) else changed(item, change, within.at(old))
        for new, (old, item) in zip(changed_texts(dict.fromkeys(value), changed_key), value.items(), strict=True)
    }


def changed_bytes(data: bytes, change: Changer) -> bytes:
    """Only bytes that are text are changed. Others, such as an array's, depend on their length."""
    try:
        return change(data.decode()).encode()
    except UnicodeError:
        return data
