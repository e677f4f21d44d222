"""A thread's state as records: each message of a list of messages, and each other channel as a whole."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memdesk.formats.chat import messages as chat_messages
from memdesk.formats.chat.messages import SUMMARY_OPENING, Seen
from memdesk.formats.chat.response_items import text_paths_in
from memdesk.formats.chat.text_blocks import spread_text
from memdesk.formats.chat.transcripts import Transcript
from memdesk.frameworks.langgraph import values
from memdesk.frameworks.langgraph.values import is_message
from memdesk.model.changes import Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import NO_TURN, Part, Record, digest
from memdesk.model.values import FieldPath, Fields, as_lines, parse_object, same, shown, value_at, with_value
from memdesk.storage.message_packs import EXTENSION

MESSAGES = "messages"
ROLES = ("user", "assistant", "system")
_TYPES = dict(zip(ROLES, ("human", "ai", "system"), strict=True))
_ROLE_OF_TYPE = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant", "HumanMessageChunk": "user"}
_CLASSES = {"human": "HumanMessage", "ai": "AIMessage", "system": "SystemMessage"}
_ARGUMENTS: FieldPath = ("tool_calls", 0, "args")

# An entry is what a Transcript calls a message. It has the record's fields as its one part. Its `form` says how to
# store them, and goes into the history:
#   "object"  a message of one of LangChain's classes, which `names` gives
#   "map"     a message that is a plain dict
#   "value"   any other item of a list of messages
#   "state"   the whole value of a channel that holds no messages


def entries_of(channel: str, value: Any) -> list[Fields]:
    """An entry for each item of a list of messages, or one for any other value."""
    if not (isinstance(value, list) and (channel == MESSAGES or all(map(is_message, value)))):
        return [{"channel": channel, "form": "state", "parts": [{"value": value}]}]
    return [entry_of(channel, item) for item in value]


def entry_of(channel: str, item: Any) -> Fields:
    if not is_message(item):
        return {"channel": channel, "form": "value", "parts": [{"value": item}]}
    if found := values.object_of(item):
        code, module, name, fields, rest = found
        return {"channel": channel, "form": "object", "names": [code, module, name, *rest], "parts": [fields]}
    return {"channel": channel, "form": "map", "parts": [item]}


def stored(entry: Fields) -> Any:
    (fields,) = entry["parts"]
    if entry["form"] == "object":
        code, module, name, *rest = entry["names"]
        return {EXTENSION: [code, [module, name, fields, *rest]]}
    return fields if entry["form"] == "map" else fields["value"]


def state_of(entries: Sequence[Fields]) -> Fields:
    """The value of each channel that has an entry."""
    lists: dict[str, list[Any]] = {}
    for entry in entries:
        if entry["form"] != "state":
            lists.setdefault(entry["channel"], []).append(stored(entry))
    return {entry["channel"]: stored(entry) for entry in entries if entry["form"] == "state"} | lists


def new_entry(role: str, text: str, last: Fields | None) -> Fields:
    """A message in the channel and the form of the `last` one."""
    if role not in ROLES:
        raise InvalidEditError(f"the role must be one of {', '.join(ROLES)}")
    channel, kind = last["channel"] if last else MESSAGES, _TYPES[role]
    if last and last["form"] == "map":
        return entry_of(channel, {"role": role, "content": text})
    fields: Fields = {"content": text, "additional_kwargs": {}, "response_metadata": {}, "type": kind, "name": None}
    fields["id"] = str(uuid.uuid4())
    if kind == "ai":
        fields |= {"tool_calls": [], "invalid_tool_calls": [], "usage_metadata": None}
    parts = [f"langchain_core.messages.{kind}", _CLASSES[kind], fields, "model_validate_json"]
    return entry_of(channel, {EXTENSION: [values.MODEL, parts]})


def _text_paths(fields: Fields) -> list[FieldPath]:
    if "content" not in fields:
        value = fields.get("value")
        if isinstance(value, str):
            return [("value",)]
        return [("value", 1)] if _is_pair(value) else []
    blocks = fields["content"] if isinstance(fields["content"], list) else ()
    plain: list[FieldPath] = [("content", number) for number, block in enumerate(blocks) if isinstance(block, str)]
    return sorted([*text_paths_in(fields, ("content",)), *plain], key=lambda path: path[1:2])


def _is_pair(value: Any) -> bool:
    """Whether it is a message written as ("user", "Hello")."""
    is_two_texts = isinstance(value, list) and len(value) == 2 and all(isinstance(each, str) for each in value)
    return is_two_texts and value[0] in (*ROLES, *_ROLE_OF_TYPE)


def _text(fields: Fields) -> str:
    return "\n\n".join(value_at(fields, path) for path in _text_paths(fields))


def _with_arguments(fields: Fields) -> Fields:
    """The message with its calls as chat completions have them."""
    calls = fields.get("tool_calls")
    if not isinstance(calls, list):
        return fields
    spelled = [{"arguments": shown(call.get("args", "")), **call} for call in calls if isinstance(call, dict)]
    return {**fields, "tool_calls": spelled}


def with_text(record: Record, text: str) -> Fields:
    fields = record.fields
    if record.part is Part.CALL:
        if len(fields["tool_calls"]) > 1 or not isinstance(value_at(fields, _ARGUMENTS), dict):
            raise InvalidEditError("change the arguments of these calls in their fields")
        return _with_copied_arguments(fields, with_value(fields, _ARGUMENTS, parse_object(text, "A tool call's text")))
    return spread_text(fields, _text_paths(fields), text)


def _arguments_by_id(fields: Fields) -> dict[str, Any]:
    calls = fields.get("tool_calls")
    named = (call for call in (calls if isinstance(calls, list) else ()) if isinstance(call, dict))
    return {call["id"]: call["args"] for call in named if isinstance(call.get("id"), str) and "args" in call}


def _with_copied_arguments(before: Fields, fields: Fields) -> Fields:
    """LangChain also keeps a call as the provider sent it. Each copy that the edit left alone follows its call."""
    old_arguments = _arguments_by_id(before)
    edited = {call: new for call, new in _arguments_by_id(fields).items() if not same(old_arguments.get(call), new)}
    for call, arguments in edited.items():
        for path in _copies_of_arguments(fields, call):
            old = value_at(fields, path)
            if isinstance(old, dict | str) and same(old, value_at(before, path)):
                fields = with_value(fields, path, arguments if isinstance(old, dict) else shown(arguments))
    return fields


def _copies_of_arguments(fields: Fields, call: str) -> list[FieldPath]:
    """The paths at which some provider's form of this call would have its arguments."""
    return [
        (*place, number, *inside)
        for place in (("content",), ("additional_kwargs", "tool_calls"), ("tool_call_chunks",))
        if isinstance(copies := value_at(fields, place), list)
        for number, copy in enumerate(copies)
        if isinstance(copy, dict) and call in (copy.get("id"), copy.get("call_id"))
        for inside in (("input",), ("args",), ("arguments",), ("function", "arguments"))
    ]


def faults(fields: Fields) -> list[str]:
    if "content" not in fields:
        return [] if list(fields) == ["value"] else ["a message needs its content, and other state has only a value"]
    return [] if isinstance(fields["content"], str | list) else ["content must be text or a list"]


class State(Transcript):
    parts_name = "parts"

    def describe(self, message: Fields, part: Fields) -> Seen:
        text = _text(part)
        if "content" in part:
            role = shown(part.get("role") or part.get("type") or "")
            role = _ROLE_OF_TYPE.get(role, role)
            if role == "system" and text.startswith(SUMMARY_OPENING):
                return Seen(role, Part.SUMMARY, text=text)
            return chat_messages.describe(role, text, _with_arguments(part))
        if message["form"] == "value" and _is_pair(part["value"]):
            return Seen(_ROLE_OF_TYPE.get(part["value"][0], part["value"][0]), text=text)
        value = values.bare(part["value"])
        text = as_lines(value) if isinstance(value, dict) else shown(value)
        return Seen(None, Part.OTHER, message["channel"], text)

    def _read(self) -> None:
        """A channel is known by its name, and a message by its id if no other has that."""
        super()._read()
        keys = [_key(entry) for entry in self.messages]
        counts = Counter(keys)
        self.records = [
            replace(record, id=digest(record.store, record.collection, key), identity=key)
            if key and counts[key] == 1
            else record
            for record, key in zip(self.records, keys, strict=True)
        ]
        for record, entry in zip(self.records, self.messages, strict=True):
            if entry["form"] == "state":
                record.extra[NO_TURN] = True

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        for current, fields in updates:
            if any(current.fields.get(name) != fields.get(name) for name in ("type", "id")):
                raise InvalidEditError("a message's type and its id cannot be changed")
            if not set(values.classes_in(fields)) <= set(values.classes_in(current.fields)):
                raise InvalidEditError("the class of a stored object cannot be changed, since LangGraph would load it")
        return super().replace_all([(old, _with_copied_arguments(old.fields, new)) for old, new in updates])


def _key(entry: Fields) -> str | None:
    if entry["form"] == "state":
        return f"state {entry['channel']}"
    identifier = entry["parts"][0].get("id")
    return f"{entry['channel']} {identifier}" if identifier and isinstance(identifier, str) else None
