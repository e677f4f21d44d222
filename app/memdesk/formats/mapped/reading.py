"""What a mapping makes of one stored record: its text, its time and the rest."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memdesk.formats.mapped.paths import EVERY, is_blob, matches, nearest
from memdesk.model.errors import InvalidEditError
from memdesk.model.mappings import Zone
from memdesk.model.times import parse_time
from memdesk.model.values import FieldPath, Fields, is_number, parse_like, path_name, shown, value_at, with_value

# Other words for the two sides of a conversation.
USUAL_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant", "gpt": "assistant"}
TEXT_PARTS = f"{EVERY}.text"
_UNIX_TIME = re.compile(r"\d{9,19}(\.\d+)?")
# As Unix seconds, these are 1973 and 5138. A larger number counts milliseconds, microseconds or nanoseconds.
_EARLIEST, _LATEST = 1e8, 1e11
# Such as a picture in base64, which has no words to be found by.
_ENCODED = re.compile(r"(?:data:[\w/+.;=-]+,)?[A-Za-z0-9+/=_-]{2000,}")


class Entry(NamedTuple):
    """One record as its store has it."""

    fields: Fields
    position: int
    where: str  # for a warning, such as "line 7"
    extra: Fields  # what finds it again
    outer: Mapping[str, Any] = {}  # the fields that it has by its place

    def value(self, dotted: str) -> Any:
        """The first value at a path, or None."""
        if not dotted:
            return None
        if dotted in self.outer:
            return self.outer[dotted]
        if dotted in self.fields:
            return self.fields[dotted]
        found = matches(self.fields, dotted)
        return found[0][1] if found else None

    def label(self, dotted: str) -> str:
        value = self.value(dotted)
        return "" if value is None else shown(value).strip()


def text_places(fields: Fields, dotted: str) -> list[tuple[FieldPath, Any]]:
    """Where a record's text lies. One without any, such as a tool call, is shown by what it has in that place."""
    if found := matches(fields, dotted):
        return [place for path, value in found for place in _parts_of(path, value)]
    path = nearest(fields, dotted)
    return [(path, value_at(fields, path))] if path else []


def _parts_of(path: FieldPath, value: Any) -> list[tuple[FieldPath, Any]]:
    """Chat messages hold either a text, or a list of parts of which some have a `text`."""
    parts = matches(value, TEXT_PARTS) if isinstance(value, list) else []
    return [((*path, *inside), text) for inside, text in parts] or [(path, value)]


def text_of(fields: Fields, dotted: str) -> str:
    return "\n".join(shown(value) for _, value in text_places(fields, dotted) if value is not None)


def with_text(fields: Fields, dotted: str, text: str) -> Fields:
    places = text_places(fields, dotted)
    if len(places) > 1:
        names = ", ".join(path_name(path) for path, _ in places)
        raise InvalidEditError(f"this record's text is in {len(places)} parts; edit one of these fields: {names}")
    if not places and EVERY in dotted:
        raise InvalidEditError(f"this record has no {dotted}; edit its fields instead")
    path, old = places[0] if places else (tuple(dotted.split(".")), None)
    return with_value(fields, path, text if old is None else parse_like(text, old, path_name(path)))


def other_words(fields: Fields, text: str) -> str:
    """The record's other texts, so that a search finds it by them too."""
    return "\n".join(value for value in _texts_in(fields) if value != text and not _ENCODED.fullmatch(value))


def _texts_in(container: dict[str, Any] | list[Any]) -> Iterator[str]:
    for value in container.values() if isinstance(container, dict) else container:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list) and not is_blob(value):
            yield from _texts_in(value)


def role_of(label: str) -> str | None:
    return USUAL_ROLES.get(label.lower(), label.lower() if label.lower() in USUAL_ROLES.values() else label) or None


def time_in(value: Any, zone: Zone = Zone.LOCAL) -> datetime | None:
    if isinstance(value, str) and _UNIX_TIME.fullmatch(value.strip()):
        value = float(value)
    if is_number(value):
        if not _EARLIEST <= value < _LATEST * 1e9:
            return None
        while value >= _LATEST:
            value /= 1000
    return parse_time(value, zone=UTC if zone is Zone.UTC else None)
