"""Changing every text in a JSON value, also in JSON that is stored as a string."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import count
from typing import Any

from memdesk.model.values import container_in, same, unescaped
from memdesk.storage.json import splice as json_splice


def changed_texts(value: Any, change: Callable[[str], str], numbers: Container[str] = ()) -> Any:
    """Change every text in a JSON value.

    Keys are changed too, and so are the whole numbers that are spelled as one of `numbers`.
    """
    if isinstance(value, dict):
        result: dict[str, Any] = {}
        for key, item in value.items():
            result[_new_key(key, change(key), value, result)] = changed_texts(item, change, numbers)
        return result
    if isinstance(value, list):
        return [changed_texts(item, change, numbers) for item in value]
    if not isinstance(value, str):
        return change(str(value)) if type(value) is int and str(value) in numbers else value
    if (inner := container_in(value)) is not None:
        new = changed_texts(inner, change, numbers)
        return value if same(new, inner) else json_splice.rewrite(value, inner, new)
    plain = unescaped(value)
    return value if (text := change(plain)) == plain else text


def _new_key(key: str, wanted: str, *taken: Container[str]) -> str:
    """A changed key gets a number if another already reads the same, or one of their values would be lost."""
    if wanted == key:
        return key
    names = (wanted if number == 1 else f"{wanted} {number}" for number in count(1))
    return next(name for name in names if not any(name in keys for keys in taken))
