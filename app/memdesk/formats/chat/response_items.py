"""Items in the style of the Responses API: where each type keeps its text."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.formats.chat.messages import SUMMARY_OPENING, Seen
from memdesk.formats.chat.text_blocks import spread_text
from memdesk.model.records import Part
from memdesk.model.values import FieldPath, Fields, as_lines, parse_object, shown, unescaped, value_at

_ROLES = ("user", "assistant", "system", "developer")
_BOOKKEEPING = ("id", "type", "status", "call_id", "encrypted_content")
_LONGEST_DETAIL = 2000
_TEXT_NAMES = ("summary", "content", "arguments", "input", "output")


def describe(item: Fields) -> Seen:
    kind = shown(item.get("type") or "message")
    call = shown(item.get("call_id") or "")
    texts = [value_at(item, path) for path in text_paths_in(item, _TEXT_NAMES)]
    text = "\n\n".join(texts)
    if kind == "message" and item.get("role") == "system" and text.startswith(SUMMARY_OPENING):
        return Seen("system", Part.SUMMARY, "", text, "")
    if kind == "message":
        return Seen(shown(item.get("role") or "") or None, Part.PLAIN, "", text, "")
    if kind == "reasoning":
        return Seen("assistant", Part.REASONING, "", text, "")
    text = unescaped(text) if texts else details_of(item)
    if kind.endswith("_output"):
        return Seen("tool", Part.RESULT, "", text, call)
    if kind.endswith("_call"):
        return Seen("assistant", Part.CALL, shown(item.get("name") or kind), text, call)
    return Seen(None, Part.OTHER, kind, text, "")


def details_of(item: Fields) -> str:
    """The item's fields as lines, for a type with no known text.

    Long values are cut, as they are images or ciphertext.
    """
    lines = as_lines({name: value for name, value in item.items() if name not in _BOOKKEEPING})
    return "\n".join(line[:_LONGEST_DETAIL] for line in lines.split("\n"))


def text_paths_in(item: Fields, names: Sequence[str]) -> list[FieldPath]:
    paths: list[FieldPath] = []
    for name in names:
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
    paths = text_paths_in(item, _TEXT_NAMES)
    if not paths and item.get("type") == "reasoning":
        return {**item, "summary": [{"text": text, "type": "summary_text"}]}
    if item.get("type") == "function_call":
        parse_object(text, "A tool call's text")
    return spread_text(item, paths, text)


def faults(item: Fields) -> list[str]:
    if item.get("type") not in (None, "message"):
        return []
    found = [] if item.get("role") in _ROLES else [f"role must be one of {', '.join(_ROLES)}"]
    return found if isinstance(item.get("content"), str | list) else [*found, "content must be text or a list"]
