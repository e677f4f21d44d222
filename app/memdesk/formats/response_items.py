"""Items of OpenAI's Responses API: where each type keeps its text."""

from __future__ import annotations

from typing import Any, NamedTuple

from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Part
from memdesk.model.values import FieldPath, Fields, as_lines, parse_object, shown, unescaped, value_at, with_value

_ROLES = ("user", "assistant", "system", "developer")
_BOOKKEEPING = ("id", "type", "status", "call_id", "encrypted_content")
_LONGEST_DETAIL = 2000


class Item(NamedTuple):
    role: str | None
    part: Part
    title: str
    text: str
    call: str


def describe(item: Fields) -> Item:
    kind = shown(item.get("type") or "message")
    call = shown(item.get("call_id") or "")
    texts = [value_at(item, path) for path in _text_paths(item)]
    text = "\n\n".join(texts)
    if kind == "message":
        return Item(shown(item.get("role") or "") or None, Part.PLAIN, "", text, "")
    if kind == "reasoning":
        return Item("assistant", Part.REASONING, "", text, "")
    text = unescaped(text) if texts else _details(item)
    if kind.endswith("_output"):
        return Item("tool", Part.RESULT, "", text, call)
    if kind.endswith("_call"):
        return Item("assistant", Part.CALL, shown(item.get("name") or kind), text, call)
    return Item(None, Part.OTHER, kind, text, "")


def _details(item: Fields) -> str:
    """For a type with no known text. Long values are images or ciphertext."""
    lines = as_lines({name: value for name, value in item.items() if name not in _BOOKKEEPING})
    return "\n".join(line[:_LONGEST_DETAIL] for line in lines.split("\n"))


def _text_paths(item: Fields) -> list[FieldPath]:
    paths: list[FieldPath] = []
    for name in ("summary", "content", "arguments", "input", "output"):
        value = item.get(name)
        if isinstance(value, str):
            paths.append((name,))
        elif isinstance(value, list):
            paths += [
                (name, index, key)
                for index, part in enumerate(value)
                for key in ("text", "refusal")
                if isinstance(part, dict) and isinstance(part.get(key), str)
            ]
    return paths


def with_text(item: Fields, text: str) -> Fields:
    paths = _text_paths(item)
    if not paths and item.get("type") == "reasoning":
        return {**item, "summary": [{"text": text, "type": "summary_text"}]}
    if item.get("type") == "function_call":
        parse_object(text, "A tool call's text")
    return spread_text(item, paths, text)


def spread_text(fields: Fields, paths: list[FieldPath], text: str) -> Fields:
    """Put text, which was shown as several parts joined by blank lines, back into those parts."""
    if not paths:
        raise InvalidEditError("this item has no text of its own; change one of its fields instead")
    result: Any = fields
    *leading, last = paths
    for path in leading:
        # Each part takes as many paragraphs as it had, and the last takes the rest.
        count = value_at(fields, path).count("\n\n") + 1
        pieces = text.split("\n\n", count)
        result = with_value(result, path, "\n\n".join(pieces[:count]))
        text = "".join(pieces[count:])
    updated: Fields = with_value(result, last, text)
    return updated


def faults(item: Fields) -> list[str]:
    if item.get("type") not in (None, "message"):
        return []
    found = [] if item.get("role") in _ROLES else [f"role must be one of {', '.join(_ROLES)}"]
    return found if isinstance(item.get("content"), str | list) else [*found, "content must be text or a list"]
