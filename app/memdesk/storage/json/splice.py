"""Changing JSON text while all that did not change keeps its bytes: order, indent, escapes, number spelling."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Container, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from memdesk.model.limits import DEEPEST_NESTING
from memdesk.model.merging import hunks
from memdesk.model.values import ABSENT, escape_surrogates
from memdesk.storage.files.encoding import Encoding
from memdesk.storage.memory import without_collecting

_SPACE = re.compile(r"[ \t\r\n]*")
_COLON = re.compile(r"[ \t\r\n]*:[ \t\r\n]*")
_COMMA = re.compile(r"[ \t\r\n]*(?:,[ \t\r\n]*)?")
_FIRST_INDENT = re.compile(r"\s*[{\[](?:[ \t]*(\r\n|\r|\n))+([ \t]*)")
_FIRST_COLON = re.compile(r'"(?:[^"\\]|\\.)*"(\s*:\s*)')
_WIDE_ESCAPE = re.compile(r"(?<!\\)\\u(?!00[0-7])")
_decode_at = json.JSONDecoder().raw_decode


class CutOffError(ValueError):
    """The text ends before its JSON does."""


def parse(text: str) -> Any:
    """Parse JSON. Raises ValueError, whose text continues a sentence that starts with the file's name."""
    if not text or text.isspace():
        raise ValueError("is empty")
    try:
        with without_collecting():
            return json.loads(text)
    except json.JSONDecodeError as error:
        failure = CutOffError if _is_cut_off(text, error) else ValueError
        raise failure(_explain(text, error)) from error
    except RecursionError as error:
        raise ValueError(f"is nested too deeply: more than {DEEPEST_NESTING} levels") from error
    except ValueError as error:
        raise ValueError("holds a number too long to read") from error


def _is_cut_off(text: str, error: json.JSONDecodeError) -> bool:
    has_an_end = re.search(r"[}\]]", text[error.pos :])
    return error.msg.startswith("Unterminated") or (error.msg != "Extra data" and not has_an_end)


def _explain(text: str, error: json.JSONDecodeError) -> str:
    rest = text[error.pos :].strip()
    place = f"line {error.lineno}, column {error.colno}"
    if _is_cut_off(text, error):
        return f"is not valid JSON: it is cut off at {place}, as if half written"
    if rest.startswith("```"):
        return f"is not valid JSON: it has a Markdown code fence at {place}"
    if rest.startswith(("//", "/*")):
        return f"is not valid JSON: it has a comment at {place}"
    if "trailing comma" in error.msg or (rest[:1] in "}]" and text[: error.pos].rstrip().endswith(",")):
        return f"is not valid JSON: it has a comma after the last item, at {place}"
    return f"is not valid JSON: {error.msg.removesuffix(' at').lower()} at {place}"


def rewrite(text: str, old: Any, new: Any, *, escape: bool = True) -> str:
    """`text`, which parses to `old`, changed as little as it takes to parse to `new`.

    New non-ASCII text follows the habit of `text`, or `escape` where it shows none.
    Parts that `new` shares with `old` by identity are not even compared.
    """
    start, end = _skip(_SPACE, text, 0), _content_end(text)
    return text[:start] + _Splicer(text, escape).value(start, end, old, new, "") + text[end:]


def spellings_of(text: str, keys: Container[str]) -> dict[str, str]:
    """Some members of an object as its text has them, each from its name to the end of its value."""
    return {item.key: text[item.start : item.end] for item in _members(text) if item.key in keys}


def respelled(text: str, spellings: Mapping[str, str]) -> str:
    """An object's text, with some members as `spellings_of` gave them."""
    if not spellings:
        return text
    pieces, done = [], 0
    for item in _members(text):
        if item.key in spellings:
            pieces += [text[done : item.start], spellings[item.key]]
            done = item.end
    return "".join([*pieces, text[done:]])


def _members(text: str) -> list[_Item]:
    return _items(text, _skip(_SPACE, text, 0), named=True)


def _content_end(text: str) -> int:
    return next((end for end in range(len(text), 0, -1) if text[end - 1] not in " \t\r\n"), 0)


def escape_lacking(text: str, encoding: Encoding) -> str:
    """JSON text with an escape for each letter that the encoding cannot hold."""
    return encoding.replace_lacking(text, lambda letter: json.dumps(letter)[1:-1])


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    assert found is not None
    return found.end()


class _Item(NamedTuple):
    key: Any  # a member's name, or an element's index
    gap: int  # where the separator before it starts
    start: int
    value: int
    end: int


class _Slot(NamedTuple):
    """An item of the result: an old one (whose value may change), or a new one."""

    item: _Item | None
    key: str | None
    old: Any
    new: Any


class _Splicer:
    def __init__(self, text: str, escape: bool) -> None:
        self._text = text
        self._escape_by_default = escape
        indent = _FIRST_INDENT.match(text)
        self._newline: str = indent[1] if indent else "\n"
        self._indent: str | None = indent[2] if indent else None
        colon = _FIRST_COLON.search(text, 0, 4096)
        self._colon = colon[1] if colon and colon[1].strip(" ") == ":" else ": "
        self._comma = ", " if self._colon.endswith(" ") else ","

    @cached_property
    def _escape(self) -> bool:
        return self._text.isascii() and (self._escape_by_default or bool(_WIDE_ESCAPE.search(self._text)))

    def value(self, start: int, end: int, old: Any, new: Any, margin: str) -> str:
        if old is new:
            return self._text[start:end]
        if old and new and type(old) is type(new) and isinstance(old, dict | list):
            return self._container(start, end, old, new, margin)
        if json.dumps(old) == json.dumps(new):
            return self._text[start:end]
        # An empty file shows no layout, and the frameworks all indent theirs by two.
        is_whole_file = not self._text.strip("{}[] \t\r\n")
        return self._render(new, margin, "  " if is_whole_file else self._indent)

    def _container(self, start: int, end: int, old: Any, new: Any, margin: str) -> str:
        text = self._text
        items = _items(text, start, named=isinstance(old, dict))
        slots = _member_slots(items, old, new) if isinstance(old, dict) else _element_slots(items, old, new)
        opening = text[start + 1 : items[0].start]
        multiline = "\n" in opening or "\r" in opening
        if multiline:
            margin = re.split(r"[\r\n]", opening)[-1]
        if len(items) > 1:
            separator = text[items[-1].gap : items[-1].start]
        else:
            separator = "," + self._newline + margin if multiline else self._comma
        pieces = [text[start], opening]
        for index, (item, key, before, after) in enumerate(slots):
            if index:
                pieces.append(text[item.gap : item.start] if item and item is not items[0] else separator)
            if item:
                pieces += [text[item.start : item.value], self.value(item.value, item.end, before, after, margin)]
            else:
                name = "" if key is None else self._render(key, "", None) + self._colon
                pieces += [name, self._render(after, margin, self._indent if multiline else None)]
        return "".join([*pieces, text[items[-1].end : end]])

    def _render(self, value: Any, margin: str, indent: str | None) -> str:
        separators = (self._comma if indent is None else ",", self._colon)
        text = json.dumps(value, indent=indent, separators=separators, ensure_ascii=self._escape)
        return escape_surrogates(text).replace("\n", self._newline + margin)


def _items(text: str, start: int, *, named: bool) -> list[_Item]:
    items: list[_Item] = []
    gap, position = start + 1, _skip(_SPACE, text, start + 1)
    while text[position] not in "}]":
        key, value = len(items), position
        if named:
            key, value = _decode_at(text, position)
            value = _skip(_COLON, text, value)
        end = _decode_at(text, value)[1]
        items.append(_Item(key, gap, position, value, end))
        gap, position = end, _skip(_COMMA, text, end)
    return items


def _member_slots(items: list[_Item], old: dict[str, Any], new: dict[str, Any]) -> list[_Slot]:
    last = {item.key: item for item in items}
    slots = [_Slot(last.get(key), key, old.get(key, ABSENT), value) for key, value in new.items()]
    if len(last) == len(items):
        return slots
    # A name given twice counts by its last value and its first place. The shadowed copies stay as they are.
    if list(old) == list(new):
        current = {slot.item: slot for slot in slots}
        return [current.get(item) or _Slot(item, item.key, None, None) for item in items]
    shadowed = defaultdict(list)
    for item in items:
        if item is not last[item.key]:
            shadowed[item.key].append(_Slot(item, item.key, None, None))
    return [each for slot in slots for each in (*shadowed[slot.key], slot)]


def _element_slots(items: list[_Item], old: list[Any], new: list[Any]) -> list[_Slot]:
    """Only what lies between shared elements is compared, since a diff of many scattered changes is quadratic."""
    places = {id(value): place for place, value in enumerate(old) if isinstance(value, dict | list)}
    slots: list[_Slot] = []
    done = new_done = 0
    for new_place, value in enumerate(new):
        if (place := places.get(id(value), -1)) >= done:
            slots += _compared_slots(items[done:place], old[done:place], new[new_done:new_place])
            slots.append(_Slot(items[place], None, None, None))
            done, new_done = place + 1, new_place + 1
    return slots + _compared_slots(items[done:], old[done:], new[new_done:])


def _compared_slots(items: list[_Item], old: list[Any], new: list[Any]) -> list[_Slot]:
    if not (old and new):
        return [_Slot(None, None, None, value) for value in new]
    slots: list[_Slot] = []
    done = 0
    for start, end, new_start, new_end in hunks([json.dumps(v) for v in old], [json.dumps(v) for v in new]):
        slots += [_Slot(item, None, None, None) for item in items[done:start]]
        for offset, value in enumerate(new[new_start:new_end], start):
            slots.append(
                _Slot(items[offset], None, old[offset], value) if offset < end else _Slot(None, None, None, value)
            )
        done = end
    return slots + [_Slot(item, None, None, None) for item in items[done:]]
