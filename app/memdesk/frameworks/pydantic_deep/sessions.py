"""Lists of pydantic-ai messages: the command line's messages.json, and checkpoints."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from pathlib import Path
from typing import Any, ClassVar

from memdesk.formats.chat.checkpoints import Checkpoints, Staged
from memdesk.formats.chat.messages import SUMMARY_OPENING
from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.chat.text_blocks import spread_text
from memdesk.formats.document import Document
from memdesk.formats.format import Match
from memdesk.formats.json.files import JsonFormat
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.frameworks.pydantic_deep import checkpoints
from memdesk.frameworks.pydantic_deep.messages import PART_KINDS, Messages, text_paths, timestamp_of
from memdesk.model import checkpoints as model
from memdesk.model.changes import Create, Edit, Restore, Step, Template
from memdesk.model.errors import InvalidEditError, NotFoundError, StoreError
from memdesk.model.previews import Preview, Question, replayed
from memdesk.model.records import Collection, Kind, Part, Record, Shape, digest
from memdesk.model.times import parse_time
from memdesk.model.values import (
    ABSENT,
    Fields,
    parse_json,
    parse_object,
    printable,
    same,
    shown,
)
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.file import JsonFile

_CHECKPOINT = re.compile(r'\s*\{\s*"id"\s*:.*?"label"\s*:.*?"turn"\s*:.*?"messages"\s*:\s*\[', re.DOTALL)


class CliSession(JsonFormat, Summaries, Checkpoints):
    name = "pydantic-deep-session"
    checkpoint_format = "pydantic-deep-checkpoint"
    framework = "pydantic-deep"
    escapes = False
    comes_and_goes = True
    templates = (Template(Kind.MESSAGE, "Message", roles=tuple(PART_KINDS)),)
    top: ClassVar[type] = list  # the type of the file's JSON
    blank = "[]"

    def detect(self, probe: Probe) -> Match:
        if probe.name != "messages.json":
            return Match.POSSIBLE if probe.suffix == ".json" and _is_message_list(probe) else Match.NO
        at_home = probe.path.parts[-4:-2] == (".pydantic-deep", "sessions")
        return Match.CERTAIN if at_home or _is_message_list(probe) else Match.NO

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        first, last = middle[0], middle[-1]
        part = {"content": SUMMARY_OPENING + text, "timestamp": timestamp_of(first.time), "part_kind": "system-prompt"}
        place = {"previous": first.extra["previous"], "next": last.extra["next"], "joins_previous": False}
        place |= {"joins_next": False, "shell": {"parts": [], "kind": "request"}}
        return Restore(replace(first, id=digest(text), part=Part.SUMMARY, call="", fields=part, extra=place))

    def checkpoint_at(self, location: str) -> model.Checkpoint:
        with self.connect(location, write=False) as file:
            value = JsonFile(file, dict, escape=self.escapes).value
        name, label = (printable(shown(value.get(key) or "")) for key in ("id", "label"))
        count = len(messages) if isinstance(messages := value.get("messages"), list) else 0
        return model.Checkpoint(location, name, label, parse_time(value.get("created_at"), zone=UTC), count)

    def labelled(self, checkpoint: str, label: str) -> Staged:
        others = checkpoints.json_files_in(Path(checkpoint).parent)
        others.pop(Path(checkpoint), None)
        checkpoints.require_free_label(label, others)
        with self.connect(checkpoint, write=False) as file:
            stored = JsonFile(file, dict, escape=self.escapes)
            stored.value["label"] = label
            stored.flush()
            return Staged(file, checkpoints.about_pruning(len(others)))

    def saved(self, session: str, folder: Path, label: str, last: Record | None) -> Staged:
        others = checkpoints.json_files_in(folder)
        checkpoints.require_only_checkpoints(others)
        checkpoints.require_free_label(label, others)
        with self.connect(session, write=False) as file:
            messages = self.parse(file).messages_as_far_as(last)
        if not messages:
            raise InvalidEditError(f"{session} has no messages to save")
        value = checkpoints.new_checkpoint(label, messages)
        with self.connect(str(folder / f"{value['id']}.json"), write=False) as file:
            # Half of a surrogate pair can be written only as an escape.
            file.load(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace"))
            return Staged(file, [*checkpoints.about_resuming(messages), *checkpoints.about_pruning(len(others))])

    def rewound(self, session: str, checkpoint: str) -> Staged:
        with self.connect(checkpoint, write=False) as file:
            messages = Checkpoint().parse(file).messages_as_far_as(None)
        with self.connect(session, write=False) as file:
            stored = JsonFile(file, list, escape=self.escapes)
            notes = [*checkpoints.about_origin(stored.value, messages), *checkpoints.about_resuming(messages)]
            stored.value = list(messages)
            stored.flush()
            return Staged(file, [*notes, "A running session keeps its own copy. Load this one again to go on from it."])

    def keeps_stale_copy(self, record: Record) -> bool:
        return self.top is list  # a checkpoint is written once

    def parse(self, backing: TextFile) -> MessagesDocument:
        return MessagesDocument(self, backing)

    def with_text(self, record: Record, text: str) -> Fields:
        part = record.fields
        if record.part is Part.CALL:
            arguments = parse_object(text, "A tool call's text")
            return {**part, "args": text if isinstance(part.get("args"), str) else arguments}
        if record.part is Part.RESULT and not text_paths(part):
            return {**part, "content": parse_json(text, "This result")}
        return spread_text(part, text_paths(part), text)

    def consistent(self, before: Fields, after: Fields) -> Fields:
        """pydantic-ai refuses the whole file for one invalid value, so only a part's content or args may change."""
        changed = {name for name in {*before, *after} if not same(before.get(name, ABSENT), after.get(name, ABSENT))}
        if fixed := changed - (before.keys() & after.keys() & {"content", "args"}):
            raise InvalidEditError(f"only a part's content or args can be changed, not {', '.join(sorted(fixed))}")
        return after

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        content, part_kind = fields.get("content"), shown(fields.get("part_kind", ""))
        if part_kind.endswith("tool-call"):
            return [] if isinstance(fields.get("args"), str | dict | None) else ["args must be an object"]
        if isinstance(content, str) or part_kind.endswith("tool-return"):
            return []
        is_list_of_items = isinstance(content, list) and all(isinstance(item, str | dict) for item in content)
        return [] if is_list_of_items and part_kind in ("user-prompt", "retry-prompt") else ["content must be text"]


def _is_message_list(probe: Probe) -> bool:
    return probe.head.lstrip().startswith("[") and '"parts"' in probe.head[:200] and probe.holds('"part_kind"')


class Checkpoint(CliSession):
    name = "pydantic-deep-checkpoint"
    top = dict
    blank = ""

    def detect(self, probe: Probe) -> Match:
        return Match.CERTAIN if probe.suffix == ".json" and _CHECKPOINT.match(probe.head[:2000]) else Match.NO


class MessagesDocument(Document[TextFile], Recall):
    def __init__(self, owner: CliSession, file: TextFile) -> None:
        super().__init__(owner, file)
        self._json = JsonFile(file, owner.top, escape=owner.escapes)
        value = self._json.value
        self._is_checkpoint = isinstance(value, dict)
        messages = value.get("messages") if self._is_checkpoint else value
        if not isinstance(messages, list):
            raise StoreError(self.location, "has no list of messages")
        label = shown(value.get("label") or "") if self._is_checkpoint else ""
        self._name = printable(label or (file.path.stem if self._is_checkpoint else file.path.parent.name))
        self._messages = Messages(self, self._name, messages, label)

    def records(self) -> list[Record]:
        return self._messages.records

    def messages_as_far_as(self, last: Record | None) -> Sequence[Any]:
        """The stored messages: all, or up to the one that holds this record."""
        if last is None:
            return self._messages.messages
        number = next((number for record, number in self._messages.by_message() if record.id == last.id), None)
        if number is None:
            raise NotFoundError(f"“{last.label}” is not a message of {self.location}")
        return checkpoints.as_far_as(self._messages.messages, number)

    def preview(self, question: Question) -> Preview:
        return replayed(self.records(), "It is given whole when it is loaded, earlier copies of the notebook included.")

    def standing_collections(self) -> list[str]:
        return [self._name]

    def collection(self, name: str) -> Collection:
        title = f"{'Checkpoint' if self._is_checkpoint else 'Session'} {name}"
        return Collection(name, Kind.MESSAGE, title, Shape.CONVERSATION)

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return self._messages.replace_all(updates)

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return self._messages.remove(records)

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return self._messages.restore_all(records)

    def create(self, request: Create) -> list[Step]:
        role, now = request.role or "user", timestamp_of(None)
        if role not in PART_KINDS:
            raise InvalidEditError(f"the role must be one of {', '.join(PART_KINDS)}")
        is_reply = role == "assistant"
        part = {"content": request.text, **({} if is_reply else {"timestamp": now}), "part_kind": PART_KINDS[role]}
        return self._messages.append({"parts": [part], "timestamp": now, "kind": "response" if is_reply else "request"})

    def flush(self) -> None:
        messages, value = self._messages.messages, self._json.value
        if not self._is_checkpoint:
            self._json.value = messages
        elif messages is not value["messages"]:
            value.update(messages=messages, message_count=len(messages))
        self._json.flush()
