"""Finding where in a file the records could be: its tables, and the lists and objects inside its values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from memdesk.formats.mapped.guessing import Field, text_score
from memdesk.formats.mapped.paths import EVERY, is_blob, is_numbers, joined, members, words_in
from memdesk.model.mappings import TOP

_DEEPEST = 4
_MOST_NAMES = 30
_LOOKED_AT = 50
_NAMES = {
    **dict.fromkeys(["memory", "memories", "facts", "notes"], 1.5),
    **dict.fromkeys(["messages", "message", "events", "history", "entries", "turns"], 0.5),
}


def places_in(values: Sequence[Any], path: str = TOP, depth: int = 0) -> Iterator[str]:
    """The paths at which these values have a list of things, or an object of like things."""
    holders = [v for v in values if isinstance(v, dict | list) and not is_numbers(v) and not is_blob(v)][:_LOOKED_AT]
    objects = [value for value in holders if isinstance(value, dict)]
    items = [item for holder in holders for _, item in islice(members(holder), _LOOKED_AT)]
    is_collection = bool(holders) and (not objects or (len(objects) == len(holders) and _is_keyed(objects, items)))
    if is_collection and not (items and all(isinstance(item, list) for item in items)):
        yield path
    if depth == _DEEPEST:
        return
    if is_collection:
        yield from places_in(items, joined(path, EVERY), depth + 1)
    elif sum(isinstance(item, list) and any(isinstance(each, dict) for each in item) for item in items) > 2:
        yield joined(path, EVERY)
    named = (name for value in objects for name, item in value.items() if isinstance(item, dict | list))
    names = list(dict.fromkeys(islice(named, _LOOKED_AT * _MOST_NAMES)))
    if is_collection and len(names) > _MOST_NAMES:
        return
    for name in names[: 4 * _MOST_NAMES]:
        yield from places_in([value.get(name) for value in objects], joined(path, name), depth + 1)


def _is_keyed(objects: Sequence[dict[str, Any]], items: Sequence[Any]) -> bool:
    """Whether the objects hold like things under keys, and are not themselves things with fields."""
    if len(objects) > 1 and all(len(each.keys() & objects[0].keys()) * 2 > len(each) for each in objects[1:]):
        return all(isinstance(item, list) for item in items)
    inner = [item for item in items if isinstance(item, dict)]
    if len(inner) * 2 > len(items):
        alike = sum(bool(item.keys() & inner[-1].keys()) for item in inner) * 2 > len(inner)
        return alike or all(isinstance(value, dict | list) for item in inner for value in item.values())
    texts = sum(isinstance(item, str) for item in items)
    has_records = any(isinstance(item, list) and any(isinstance(each, dict) for each in item) for item in items)
    return all(isinstance(item, list) for item in items) or (texts * 2 > len(items) and not has_records)


def place_score(place: str, fields: Sequence[Field], parts: Mapping[str, str]) -> float:
    """The records are where a good text is, with other parts beside it, many times over, and under a telling name."""
    text = next((field for field in fields if field.path == parts["text"]), None)
    if text is None:
        return 0
    others = sum(bool(parts[part]) for part in ("id", "time", "user", "role"))
    named = max((_NAMES.get(word, 0) for word in words_in(place.rpartition(".")[2])), default=0)
    amount = math.log2(text.sampled + 1)
    return max(text_score(text) + 0.4 * others + 0.6 * amount + named - 0.4 * place.count("."), 0.01)
