"""The part of a conversation that fits lauren-ai's token window."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any

from memdesk.model.previews import Fate, Mark, Preview, Question, mark
from memdesk.model.records import Record
from memdesk.model.values import Fields, printable, shown, value_at, with_value

_CHARACTERS_A_TOKEN = 4
_LEAST_KEPT = 400


def preview(
    summary: Record | None, stored: Sequence[Any], records: Sequence[tuple[Record, int]], question: Question
) -> Preview:
    budget = question.number("memory_window_tokens", "Window, in tokens", 40_000, least=1) * _CHARACTERS_A_TOKEN
    prompt = [{"role": "user", "content": "\n".join(question.messages)}] if question.messages else []
    messages = {number: message for number, message in enumerate([*stored, *prompt]) if isinstance(message, dict)}
    sent = _shortened(_without_oldest(messages, budget), budget)

    def fate(record: Record, number: int) -> Mark:
        if number not in sent:
            return mark(record, Fate.LEFT_OUT, "it is older than the token window reaches")
        if sent[number] != messages[number]:
            return mark(record, Fate.SHORTENED, "its middle is cut to fit the token window")
        return mark(record, Fate.GIVEN)

    opening = f"[Earlier conversation summary]\n{summary.text}\n\n" if summary else ""
    return Preview(
        printable(opening + spelled(sent.values())),
        [*([mark(summary, Fate.GIVEN, "in the system prompt")] if summary else []), *starmap(fate, records)],
        ["The summary, thinking and the inputs of tools do not count towards the window."],
        budget,
        sum(map(_size, sent.values())),
        prompt_hint="Your next message. It joins the conversation before the window is applied.",
    )


def spelled(messages: Iterable[Fields]) -> str:
    def spell(block: Any) -> str:
        text = (block.get("text") or block.get("content")) if isinstance(block, dict) else block
        return text if isinstance(text, str) else shown(block)

    def whole(message: Fields) -> str:
        calls = [shown(message["tool_calls"])] if message.get("tool_calls") else []
        return "\n".join([*map(spell, _blocks(message) or [message.get("content") or ""]), *calls])

    return "\n".join(f"{message.get('role')}: {whole(message)}" for message in messages)


def _blocks(message: Fields) -> list[Any]:
    return content if isinstance(content := message.get("content"), list) else []


def _has_type(block: Any, kind: str) -> bool:
    return isinstance(block, dict) and block.get("type") == kind


def _content_size(content: Any) -> int:
    def size(block: Any) -> int:
        text = (block.get("text") or block.get("content") or "") if isinstance(block, dict) else block
        return len(text if isinstance(text, str) else json.dumps(block))

    if isinstance(content, list):
        return sum(map(size, content))
    return len(content if isinstance(content, str) else json.dumps(content))


def _size(message: Fields) -> int:
    reasoning = message.get("reasoning_content")
    return _content_size(message.get("content", "")) + (len(reasoning) if isinstance(reasoning, str) else 0)


def _calls_a_tool(message: Fields) -> bool:
    uses = message.get("tool_calls") or any(_has_type(block, "tool_use") for block in _blocks(message))
    return message.get("role") == "assistant" and bool(uses)


def _is_tool_result(message: Fields) -> bool:
    role = message.get("role")
    return role == "tool" or (role == "user" and any(_has_type(block, "tool_result") for block in _blocks(message)))


def _is_said_by_user(message: Fields) -> bool:
    has_blocks = isinstance(message.get("content"), list)
    only_results = has_blocks and all(_has_type(block, "tool_result") for block in _blocks(message))
    return message.get("role") == "user" and not only_results


def _without_oldest(messages: dict[int, Fields], budget: int) -> dict[int, Fields]:
    """Drop the oldest messages, each call with its results, until the rest fit or the user's last one is reached."""
    kept, excess = dict(messages), sum(map(_size, messages.values())) - budget
    last_spoken = max((number for number, message in messages.items() if _is_said_by_user(message)), default=-1)
    for number, message in messages.items():
        if number not in kept or message.get("role") == "system":
            continue
        end = number + 1
        while _calls_a_tool(message) and _is_tool_result(messages.get(end, {})):
            end += 1
        size = sum(_size(messages[each]) for each in range(number, end))
        if excess <= 0 or not size or last_spoken < end:
            break
        excess -= size
        for each in range(number, end):
            del kept[each]
    return kept


def _shortened(messages: dict[int, Fields], budget: int) -> dict[int, Fields]:
    """Cut the middle out of the longest messages until all fit."""
    result, excess = dict(messages), sum(map(_size, messages.values())) - budget
    for number, message in sorted(messages.items(), key=lambda pair: -_size(pair[1])):
        size = _size(message)
        if excess > 0 and size > _LEAST_KEPT:
            content = _cut_content(message.get("content"), max(_LEAST_KEPT, size - excess))
            result[number] = message if content == message.get("content") else {**message, "content": content}
            excess -= size - _size(result[number])
    return result


def _cut_content(content: Any, length: int) -> Any:
    if not isinstance(content, list):
        return _cut(content, length) if isinstance(content, str) else content
    texts = [
        (number, name)
        for number, block in enumerate(content)
        if isinstance(block, dict) and block.get("type") not in ("thinking", "redacted_thinking")
        for name in [name for name in ("text", "content") if isinstance(block.get(name), str)][:1]
    ]
    excess = _content_size(content) - length
    for path in sorted(texts, key=lambda path: -len(value_at(content, path))):
        text = value_at(content, path)
        if (spare := min(excess, len(text) - _LEAST_KEPT)) > 0:
            content, excess = with_value(content, path, _cut(text, len(text) - spare)), excess - spare
    return content


def _cut(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    gap = f"\n…[truncated {len(text) - length} chars to fit context budget]…\n"
    kept = max(_LEAST_KEPT, length - len(gap))
    return text[: kept * 2 // 3] + gap + text[kept * 2 // 3 - kept :]
