"""Shared by the formats that keep a conversation as one JSON list of messages, each with a list of parts.

A part is a record. Parts have no ids, so each is known by its content, and put back beside its old neighbours.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from typing import Any, ClassVar

from memdesk.formats.base import Document
from memdesk.formats.chat_messages import Seen
from memdesk.model.changes import Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Kind, Record, content_keys, digest
from memdesk.model.values import ABSENT, FieldPath, Fields, canonical, value_at, with_value


class Transcript(ABC):
    """Change it through its methods, then take `messages`."""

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
        """None for bookkeeping, which is kept but is no record."""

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
        self._marks = [digest(seen.role or "", canonical(part)) for _, _, part, seen in found]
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

    def _neighbours(self, index: int) -> dict[str, Any]:
        """The mark of the record before, and of the one after if it is in the same message."""
        paths, marks = self._paths, self._marks
        joins_next = index + 1 < len(paths) and paths[index + 1][0] == paths[index][0]
        return {
            "previous": marks[index - 1] if index else None,
            "joins_previous": index > 0 and paths[index - 1][0] == paths[index][0],
            "next": marks[index + 1] if joins_next else None,
        }

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        path = self._paths[current.position]
        self.messages = with_value(self.messages, path, fields)
        self._read()
        after = self.records[self._paths.index(path)] if path in self._paths else None
        if after is None or (after.call, after.part) != (current.call, current.part):
            raise InvalidEditError("a message's type and the id that ties a call to its result cannot be changed")
        return [Step(current, after)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        doomed = with_companions(self.records, {record.id for record in records})
        self.messages = list(self.messages)
        for record in reversed(doomed):
            number, *inside = self._paths[record.position]
            assert isinstance(number, int)
            if inside:
                self.messages[number] = with_value(self.messages[number], tuple(inside), ABSENT)
            if not inside or not self.messages[number][self.parts_name]:
                del self.messages[number]
        self._read()
        return [Step(record, None) for record in doomed]

    def restore(self, record: Record) -> list[Step]:
        extra = record.extra
        previous, following = (self._nearest(extra[side], record.position) for side in ("previous", "next"))
        if previous and extra["joins_previous"] and len(previous) > 1:
            return self._insert((*previous[:2], int(previous[2]) + 1), record.fields)
        if following and len(following) > 1:
            return self._insert(following, record.fields)
        # With its neighbour gone too, it belongs to the part that was summarised away: the start.
        number = int(previous[0]) + 1 if previous else 0
        shell = extra["shell"]
        return self._insert((number,), {**shell, self.parts_name: [record.fields]} if shell else record.fields)

    def append(self, message: Fields) -> list[Step]:
        return self._insert((len(self.messages),), message)

    def _nearest(self, mark: str | None, position: int) -> FieldPath | None:
        places = [index for index, other in enumerate(self._marks) if other == mark]
        return self._paths[min(places, key=lambda index: abs(index - position + 1))] if places else None

    def _insert(self, path: FieldPath, value: Fields) -> list[Step]:
        items = list(value_at(self.messages, path[:-1]))
        items.insert(int(path[-1]), value)
        self.messages = with_value(self.messages, path[:-1], items)
        self._read()
        return [Step(None, self.records[i]) for i, other in enumerate(self._paths) if other[: len(path)] == path]
