"""Shared by the formats that keep a conversation as one JSON list of messages, each with a list of parts.

A part is a record. Parts have no ids, so each is known by its content, and put back beside its old neighbours.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from typing import Any, ClassVar

from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.transcript_places import Places
from memdesk.formats.document import Document
from memdesk.model.changes import Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Kind, Record, content_keys, digest
from memdesk.model.values import ABSENT, FieldPath, Fields, canonical, with_value


class Transcript(ABC):
    """A list of messages, as records. Change it through its methods, then read `messages`."""

    # The name under which a message lists its parts. A message without such a list is a record itself.
    parts_name: ClassVar[str]

    def __init__(self, document: Document[Any], collection: str, messages: list[Any], keywords: str = "") -> None:
        """`keywords` are searched with the first record."""
        self._document = document
        self._collection = collection
        self._keywords = keywords
        self.messages = messages
        self._read()

    @abstractmethod
    def describe(self, message: Fields, part: Fields) -> Seen | None:
        """How a part of a message reads. None for bookkeeping, which is kept but is no record."""

    def time_of(self, message: Fields, part: Fields) -> datetime | None:
        return None

    def shell_of(self, message: Fields) -> Fields:
        """What must be kept of a message to put one of its parts back."""
        return {**message, self.parts_name: []}

    def is_split(self, message: Fields) -> bool:
        return isinstance(message.get(self.parts_name), list)

    def _read(self) -> None:
        found: list[tuple[FieldPath, Fields, Fields, Seen]] = []
        for number, message in enumerate(self.messages):
            if not isinstance(message, dict):
                self._document.warn(f"message {number + 1} of {self._collection} is not an object and was skipped")
                continue
            parts: list[tuple[FieldPath, Any]] = [((number,), message)]
            if self.is_split(message):
                parts = [((number, self.parts_name, i), part) for i, part in enumerate(message[self.parts_name])]
            for path, part in parts:
                if isinstance(part, dict) and (seen := self.describe(message, part)):
                    found.append((path, message, part, seen))
        self._paths = [path for path, *_ in found]
        self._marks = [_mark(seen.role, part) for _, _, part, seen in found]
        self.records = [
            self._document.record(
                Kind.MESSAGE,
                self._collection,
                identity,
                **seen._replace(keywords=seen.keywords + ("" if index else self._keywords))._asdict(),
                time=self.time_of(message, part),
                fields=part,
                position=index,
                extra={"shell": None if part is message else self.shell_of(message), **self._neighbours(index)},
            )
            for index, ((_, message, part, seen), identity) in enumerate(
                zip(found, content_keys(self._marks), strict=True)
            )
        ]

    def by_message(self) -> list[tuple[Record, int]]:
        """Each record, with the number of its message."""
        return [(record, int(path[0])) for record, path in zip(self.records, self._paths, strict=True)]

    def _neighbours(self, index: int) -> dict[str, Any]:
        """The marks of the records before and after, and whether each is in the same message."""
        paths, marks = self._paths, self._marks
        return {
            "previous": marks[index - 1] if index else None,
            "joins_previous": index > 0 and paths[index - 1][0] == paths[index][0],
            "next": marks[index + 1] if index + 1 < len(paths) else None,
            "joins_next": index + 1 < len(paths) and paths[index + 1][0] == paths[index][0],
        }

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        paths = [self._paths[current.position] for current, _ in updates]
        self.messages = list(self.messages)
        for (number, *inside), (_, fields) in zip(paths, updates, strict=True):
            assert isinstance(number, int)
            self.messages[number] = with_value(self.messages[number], tuple(inside), fields) if inside else fields
        self._read()
        by_path = dict(zip(self._paths, self.records, strict=True))
        steps = [Step(current, by_path.get(path)) for (current, _), path in zip(updates, paths, strict=True)]
        for (current, _), step in zip(updates, steps, strict=True):
            if step.after is None or (step.after.call, step.after.part) != (current.call, current.part):
                raise InvalidEditError("a message's type and the id that ties a call to its result cannot be changed")
        return steps

    def remove(self, records: Sequence[Record]) -> list[Step]:
        records_to_delete = with_companions(self.records, {record.id for record in records})
        self.messages = list(self.messages)
        for record in reversed(records_to_delete):
            number, *inside = self._paths[record.position]
            assert isinstance(number, int)
            if inside:
                self.messages[number] = with_value(self.messages[number], tuple(inside), ABSENT)
            if not inside or not self.messages[number][self.parts_name]:
                del self.messages[number]
        self._read()
        return [Step(record, None) for record in records_to_delete]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        present = [
            (record, int(path[0]), mark)
            for record, path, mark in zip(self.records, self._paths, self._marks, strict=True)
        ]
        places = Places(self.messages, self.parts_name, present)
        places.put_back(records, [_mark(record.role, record.fields) for record in records])
        self.messages = places.messages()
        self._read()
        returned = {id(record.fields) for record in records}
        return [Step(None, record) for record in self.records if id(record.fields) in returned]

    def append(self, message: Fields) -> list[Step]:
        count = len(self.records)
        self.messages = [*self.messages, message]
        self._read()
        return [Step(None, record) for record in self.records[count:]]


def _mark(role: str | None, part: Fields) -> str:
    return digest(role or "", canonical(part))
