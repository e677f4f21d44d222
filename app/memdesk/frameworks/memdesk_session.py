"""The last interactions of a program that uses Memdesk's research tools. It lasts as long as that program."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.transcripts import Transcript
from memdesk.formats.document import Document
from memdesk.formats.format import Match
from memdesk.formats.json.files import JsonFormat
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Preview, Question, replayed
from memdesk.model.records import Collection, Kind, Record, Shape
from memdesk.model.times import parse_time
from memdesk.model.values import Fields, shown
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.file import JsonFile


class SessionWindow(JsonFormat):
    name = "memdesk-session"
    framework = "Memdesk tools"
    escapes = False
    has_history = False

    def detect(self, probe: Probe) -> Match:
        return Match.NO  # its program adds it

    def parse(self, backing: TextFile) -> WindowDocument:
        return WindowDocument(self, backing)

    def with_text(self, record: Record, text: str) -> Fields:
        return {**record.fields, "text": text}


class _Interactions(Transcript):
    parts_name = "parts"

    def describe(self, message: Fields, part: Fields) -> Seen:
        return Seen(shown(part.get("role", "")), text=shown(part.get("text", "")))

    def time_of(self, message: Fields, part: Fields) -> datetime | None:
        return parse_time(part.get("time"))


class WindowDocument(Document[TextFile], Recall):
    def __init__(self, owner: SessionWindow, file: TextFile) -> None:
        super().__init__(owner, file)
        self._json = JsonFile(file, dict, escape=False)
        self._interactions = _Interactions(self, "window", self._json.value.get("interactions", []))

    def records(self) -> list[Record]:
        return self._interactions.records

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.MESSAGE, "Live session", Shape.CONVERSATION, self._json.value.get("user"))

    def preview(self, question: Question) -> Preview:
        return replayed(self.records(), "These open the answer of the tool get_session_context.")

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return self._interactions.replace_all(updates)

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return self._interactions.remove(records)

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return self._interactions.restore_all(records)

    def create(self, request: Create) -> list[Step]:
        raise InvalidEditError("only its own program adds to a live session")

    def flush(self) -> None:
        self._json.value["interactions"] = self._interactions.messages
        self._json.flush()
