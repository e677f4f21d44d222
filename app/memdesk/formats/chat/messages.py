"""Messages in the style of chat completions: `tool_calls` on the assistant's, `tool_call_id` on the tool's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from memdesk.model.changes import Step
from memdesk.model.records import Part
from memdesk.model.values import FieldPath, Fields, shown, unescaped, value_at

# How a summary starts when it is stored as a system message. One framework looks for exactly these words.
SUMMARY_OPENING = "Summary of previous conversation:\n\n"


class Seen(NamedTuple):
    """How a stored message, or one part of it, reads. Its attributes are named as a record's are."""

    role: str | None
    part: Part = Part.PLAIN
    title: str = ""
    text: str = ""
    call: str = ""
    keywords: str = ""


def describe(role: str, text: str, message: Fields) -> Seen:
    if role == "tool":
        return Seen(role, Part.RESULT, text=unescaped(text), call=shown(message.get("tool_call_id") or ""))
    calls = _calls(message)
    if not calls:
        return Seen(role, text=text)
    ids = "\n".join(shown(call.get("id") or "") for call in calls)
    names = ", ".join(shown(_function(call).get("name", "")) for call in calls)
    arguments = "\n".join(unescaped(shown(_function(call).get("arguments", ""))) for call in calls)
    if text:
        return Seen(role, Part.PLAIN, names, text, ids, arguments)
    return Seen(role, Part.CALL, names, arguments, ids)


def arguments_path(text: Any, message: Fields) -> FieldPath | None:
    """The path of the call's arguments, if the message holds one tool call and nothing else."""
    path: FieldPath = ("tool_calls", 0, "function", "arguments")
    return path if not text and len(_calls(message)) == 1 and isinstance(value_at(message, path), str) else None


def removes_a_call(steps: Sequence[Step]) -> bool:
    """Whether the steps delete a tool call.

    Its result may have been added since, in a row that the patch does not cover.
    """
    return any(step.before and step.before.call and not step.after for step in steps)


def _calls(message: Fields) -> list[Fields]:
    calls = message.get("tool_calls")
    return [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []


def _function(call: Fields) -> Fields:
    function = call.get("function")
    return function if isinstance(function, dict) else call
