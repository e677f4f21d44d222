"""lauren-ai's conversations: one row each, with all its messages and its summary in one JSON value."""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from memdesk.formats.chat import messages as chat_messages
from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.response_items import details_of, text_paths_in
from memdesk.formats.chat.text_blocks import spread_text
from memdesk.formats.chat.transcripts import Transcript
from memdesk.formats.document import Document
from memdesk.frameworks.lauren import window
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Kind, Part, Record
from memdesk.model.values import Fields, parse_object, shown, unescaped, value_at, with_value
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, Row
from memdesk.storage.json import splice as json_splice

COLUMNS = ("conversation_id", "snapshot_json", "updated_at")
ROLES = ("user", "assistant", "system")
_TEXT_FIELDS = ("text", "thinking", "summary", "content")


def _text_of(part: Fields) -> str:
    return "\n\n".join(value_at(part, path) for path in text_paths_in(part, _TEXT_FIELDS))


def with_text(record: Record, text: str) -> Fields:
    fields: Fields = record.fields
    if fields.get("type") == "tool_use":
        return {**fields, "input": parse_object(text, "A tool call's text")}
    if record.part is Part.REASONING and fields.get("signature"):
        raise InvalidEditError("thinking is signed by the model's provider, which refuses it once changed; delete it")
    if path := chat_messages.arguments_path(fields.get("content"), fields):
        parse_object(text, "A tool call's text")
        return with_value(fields, path, text)
    return spread_text(fields, text_paths_in(fields, _TEXT_FIELDS), text)


def faults(part: Fields) -> list[str]:
    found = [] if part.get("role", "user") in (*ROLES, "tool") else [f"role must be one of {', '.join(ROLES)}"]
    types = (
        ("content", str | list, "text"),
        ("text", str, "text"),
        ("summary", str, "text"),
        ("input", dict, "an object"),
    )
    return found + [
        f"{name} must be {said}" for name, kind, said in types if name in part and not isinstance(part[name], kind)
    ]


class _Messages(Transcript):
    parts_name = "content"

    def is_split(self, message: Fields) -> bool:
        return (
            super().is_split(message)
            and bool(message["content"])
            and not message.keys() & {"tool_calls", "tool_call_id"}
        )

    def describe(self, message: Fields, part: Fields) -> Seen:
        role, kind, text = shown(message.get("role", "")), part.get("type"), _text_of(part)
        if part is message:
            seen = chat_messages.describe(role, text, message)
            return seen._replace(keywords=seen.keywords + shown(message.get("reasoning_content") or ""))
        if kind == "tool_use":
            return Seen(
                role, Part.CALL, shown(part.get("name", "")), shown(part.get("input", {})), shown(part.get("id"))
            )
        if kind == "tool_result":
            title = "failed" if part.get("is_error") else ""
            return Seen("tool", Part.RESULT, title, unescaped(text), shown(part.get("tool_use_id")))
        if kind in ("thinking", "redacted_thinking"):
            return Seen(role, Part.REASONING, text=text)
        if kind == "text":
            return Seen(role, text=text)
        return Seen(role, Part.OTHER, shown(kind), text or details_of(part))


class Conversation:
    """One row of the table of conversations. Raises ValueError if its snapshot is damaged."""

    def __init__(self, document: Document[Database], table: str, name: str, row: Row) -> None:
        self._document = document
        self._table = table
        self.name = name
        self._row = row
        text = row["snapshot_json"] if isinstance(row["snapshot_json"], str) else ""
        self._stored = json_splice.parse(text)  # as the row has it
        self._snapshot = self._stored  # with any new summary
        messages = self._stored.get("messages") if isinstance(self._stored, dict) else self._stored
        if not isinstance(messages, list):
            raise ValueError("has no list of messages")
        self.saved = document.time(row["updated_at"], f"the conversation “{name}”", zone=UTC)
        self._messages = _Messages(document, name, messages)

    @staticmethod
    def empty_row(identifier: str) -> Row:
        snapshot = json.dumps({"messages": [], "summary": None})
        return {"conversation_id": identifier, "snapshot_json": snapshot, "updated_at": datetime.now(UTC).isoformat()}

    def records(self) -> list[Record]:
        return [*filter(None, [self._summary()]), *self._messages.records]

    def preview(self, question: Question) -> Preview:
        return window.preview(self._summary(), self._messages.messages, self._messages.by_message(), question)

    def _summary(self) -> Record | None:
        text = value_at(self._snapshot, ("summary",))
        if not (isinstance(text, str) and text):
            return None
        attributes: dict[str, Any] = {"role": "summary", "part": Part.SUMMARY, "position": -1}
        return self._document.record(
            Kind.MESSAGE, self.name, "summary", text=text, fields={"summary": text}, **attributes
        )

    def set_summary(self, text: str | None) -> list[Step]:
        before = self._summary()
        snapshot = self._snapshot if isinstance(self._snapshot, dict) else {"messages": self._snapshot}
        self._snapshot = {**snapshot, "summary": text}
        if text is not None and self._summary() is None:
            raise InvalidEditError("a summary is text that is not empty; to remove it, delete it")
        return [Step(before, self._summary())]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        steps = self._messages.replace_all([update for update in updates if update[0].part is not Part.SUMMARY])
        for current, fields in updates:
            if current.part is Part.SUMMARY:
                steps += self.set_summary(fields.get("summary") or "")
        return steps

    def remove(self, records: Sequence[Record]) -> list[Step]:
        steps = self.set_summary(None) if any(record.part is Part.SUMMARY for record in records) else []
        return steps + self._messages.remove(records)

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        steps = []
        for record in records:
            if record.part is Part.SUMMARY:
                steps += self.set_summary(record.fields["summary"])
        return steps + self._messages.restore_all([record for record in records if record.part is not Part.SUMMARY])

    def append(self, role: str, text: str) -> list[Step]:
        if role == "summary":
            if self._summary():
                raise InvalidEditError(f"“{self.name}” already has a summary; edit that instead")
            return self.set_summary(text)
        if role not in ROLES:
            raise InvalidEditError(f"the role must be one of {', '.join(ROLES)} or summary")
        return self._messages.append({"role": role, "content": text})

    def flush(self) -> None:
        messages = self._messages.messages
        snapshot = {**self._snapshot, "messages": messages} if isinstance(self._snapshot, dict) else messages
        text = json_splice.rewrite(self._row["snapshot_json"], self._stored, snapshot)
        if text != self._row["snapshot_json"]:
            self._row = self._document.backing.update(self._table, self._row[ROWID], {"snapshot_json": text})
            self._stored = self._snapshot = snapshot
