"""Dotted paths into JSON values, in which `*` stands for every item of a list or an object."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from typing import Any

from memdesk.model.mappings import TOP
from memdesk.model.values import FieldPath, is_number

EVERY = "*"
_DEEPEST_FIELD = 7


def matches(value: Any, dotted: str) -> list[tuple[FieldPath, Any]]:
    """Each value that the path leads to, with its own path. A name that itself has a dot is found too."""
    if dotted == TOP:
        return [((), value)]
    if isinstance(value, dict) and dotted in value:
        return [((dotted,), value[dotted])]
    return [(path, found) for path, found, rest in _follow(value, dotted.split("."), ()) if not rest]


def nearest(value: Any, dotted: str) -> FieldPath:
    """The path of the last value on the way to a field that is not there."""
    return max((path for path, _, _ in _follow(value, dotted.split("."), ())), key=len)


def _follow(value: Any, names: list[str], path: FieldPath) -> Iterator[tuple[FieldPath, Any, list[str]]]:
    """Every value on the way, with the names that are still to follow."""
    yield path, value, names
    if not names or not isinstance(value, dict | list):
        return
    if names[0] == EVERY:
        for key, item in members(value):
            yield from _follow(item, names[1:], (*path, key))
    elif isinstance(value, list):
        if names[0].isdecimal() and int(names[0]) < len(value):
            yield from _follow(value[int(names[0])], names[1:], (*path, int(names[0])))
    elif length := next((n for n in range(len(names), 0, -1) if ".".join(names[:n]) in value), 0):
        name = ".".join(names[:length])
        yield from _follow(value[name], names[length:], (*path, name))


def members(container: dict[str, Any] | list[Any]) -> Iterable[tuple[Any, Any]]:
    return container.items() if isinstance(container, dict) else enumerate(container)


def joined(*paths: str) -> str:
    return ".".join(path for path in paths if path != TOP) or TOP


def is_numbers(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(is_number, value))


def is_blob(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["blob"]


def single_values(
    value: Any, path: FieldPath = (), *, but_for: Container[FieldPath] = ()
) -> Iterator[tuple[FieldPath, Any]]:
    """Every value inside, with its path. A list of numbers and a column's bytes each count as one value."""
    if isinstance(value, dict | list) and not is_numbers(value) and not (path and is_blob(value)):
        if len(path) >= _DEEPEST_FIELD or path in but_for:
            return
        for key, item in members(value):
            yield from single_values(item, (*path, key), but_for=but_for)
    else:
        yield path, value


def general(path: FieldPath) -> str:
    """The dotted path that leads to this value in every item of the lists on its way."""
    return ".".join(EVERY if isinstance(step, int) else step for step in path)


@lru_cache(4096)
def words_in(name: str) -> tuple[str, ...]:
    """The words of a field's name, in lower case, however they are joined."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
