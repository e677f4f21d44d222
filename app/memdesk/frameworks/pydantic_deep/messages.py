"""How the parts of pydantic-ai's messages read."""

from __future__ import annotations

from datetime import UTC, datetime

from memdesk.formats.chat.messages import SUMMARY_OPENING, Seen
from memdesk.formats.chat.response_items import details_of
from memdesk.formats.chat.transcripts import Transcript
from memdesk.model.records import Part
from memdesk.model.values import (
    FieldPath,
    Fields,
    shown,
    unescaped,
    value_at,
)

_ROLES = {"user-prompt": "user", "text": "assistant", "system-prompt": "system"}
_BOOKKEEPING = ("instruction-baseline", "model-settings-delta")
PART_KINDS = {role: kind for kind, role in _ROLES.items()}


def timestamp_of(moment: datetime | None) -> str:
    return (moment or datetime.now(UTC)).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def text_paths(part: Fields) -> list[FieldPath]:
    content = part.get("content")
    if isinstance(content, list) and part.get("part_kind") == "user-prompt":
        return [("content", index) for index, item in enumerate(content) if isinstance(item, str)]
    return [("content",)] if isinstance(content, str) else []


class Messages(Transcript):
    parts_name = "parts"

    def describe(self, message: Fields, part: Fields) -> Seen | None:
        kind, paths = shown(part.get("part_kind", "")), text_paths(part)
        if kind in _BOOKKEEPING or part is message:
            return None
        text = "\n\n".join(value_at(part, path) for path in paths) if paths else shown(part.get("content", ""))
        tool, call = shown(part.get("tool_name") or ""), shown(part.get("tool_call_id") or "")
        if kind.endswith("tool-call"):
            return Seen("assistant", Part.CALL, tool, unescaped(shown(part.get("args") or "")), call)
        if kind.endswith("tool-return") or (kind == "retry-prompt" and tool):
            return Seen("tool", Part.RESULT, tool, unescaped(text), call)
        if kind == "thinking":
            return Seen("assistant", Part.REASONING, text=text)
        if kind == "system-prompt" and text.startswith(SUMMARY_OPENING):
            return Seen("system", Part.SUMMARY, text=text)
        if kind in _ROLES:
            return Seen(_ROLES[kind], text=text if paths else "")
        title = "memory given to the agent" if part.get("kind") == "memory.snapshot" else kind
        return Seen(None, Part.OTHER, title, text if paths else details_of(part))

    def time_of(self, message: Fields, part: Fields) -> datetime | None:
        return self._document.time(part.get("timestamp") or message.get("timestamp"), "a message", zone=UTC)

    def shell_of(self, message: Fields) -> Fields:
        # Every request repeats the whole prompt, which the agent builds anew at each run.
        return {name: value for name, value in super().shell_of(message).items() if name != "instructions"}
