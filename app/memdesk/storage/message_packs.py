"""MessagePack as plain JSON, and back. An extension stays data: nothing that it names is imported or called.

What JSON lacks is written as an object with one of these keys: {"$extension": [code, content]}, {"$bytes": base64},
and {"$pairs": [[key, value], ...]} for a map whose keys are not all text, or could be taken for one of these.
"""

from __future__ import annotations

import base64
from collections.abc import Container
from typing import Any

import ormsgpack

EXTENSION, BYTES, _PAIRS = "$extension", "$bytes", "$pairs"
_MARKS = frozenset((EXTENSION, BYTES, _PAIRS))


class _Extension:
    """It is hashable, since it may be a key."""

    def __init__(self, code: int, data: bytes) -> None:
        self.code, self.data = code, data


class MessagePack:
    def __init__(self, nested: Container[int]) -> None:
        """`nested` are the codes of the extensions that hold MessagePack themselves. Any other holds bytes."""
        self._nested = nested

    def unpack(self, data: bytes) -> Any:
        """Raises ValueError."""
        try:
            return self._plain(ormsgpack.unpackb(data, ext_hook=_Extension, option=ormsgpack.OPT_NON_STR_KEYS))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None

    def _plain(self, value: Any) -> Any:
        if isinstance(value, dict):
            if all(isinstance(key, str) and key not in _MARKS for key in value):
                return {key: self._plain(item) for key, item in value.items()}
            return {_PAIRS: [[self._plain(key), self._plain(item)] for key, item in value.items()]}
        if isinstance(value, list | tuple):
            return [self._plain(item) for item in value]
        if isinstance(value, _Extension):
            content = self.unpack(value.data) if value.code in self._nested else self._plain(value.data)
            return {EXTENSION: [value.code, content]}
        return {BYTES: base64.b64encode(value).decode()} if isinstance(value, bytes) else value

    def pack(self, value: Any) -> bytes:
        """Raises ValueError."""
        try:
            return ormsgpack.packb(self._packable(value), option=ormsgpack.OPT_NON_STR_KEYS)
        except TypeError as error:
            raise ValueError(str(error)) from None

    def _packable(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self._packable, value))  # as a tuple, it can be a key
        if not isinstance(value, dict):
            return value
        if value.keys() == {EXTENSION}:
            code, content = value[EXTENSION]
            return ormsgpack.Ext(code, self.pack(content) if code in self._nested else self._packable(content))
        if value.keys() == {BYTES}:
            return base64.b64decode(value[BYTES], validate=True)
        pairs = value[_PAIRS] if value.keys() == {_PAIRS} else value.items()
        return {self._packable(key): self._packable(item) for key, item in pairs}


def extension_in(value: Any) -> tuple[int | None, Any]:
    """The code and the content of an extension. For any other value, None and the value."""
    inner = value[EXTENSION] if isinstance(value, dict) and value.keys() == {EXTENSION} else None
    return (inner[0], inner[1]) if isinstance(inner, list) and len(inner) == 2 else (None, value)
