"""Shared by the formats that keep a conversation as one JSON list of messages, each with a list of parts.

A part is a record. Parts have no ids, so each is known by its content, and put back beside its old neighbours.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from typing import Any, ClassVar

from memdesk.formats.chat_messages import Seen
from memdesk.formats.document import Document
from memdesk.model.changes import Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Kind, Part, Record, content_keys, digest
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
        previous, following = self._old_neighbours(record)
        for index, side, offset in ((previous, "joins_previous", 1), (following, "joins_next", 0)):
            if index is not None and record.extra[side] and self._can_share_message(record, index):
                number, name, place = self._paths[index]
                return self._insert((number, name, int(place) + offset), record.fields)
        number = 0 if previous is None else int(self._paths[previous][0]) + 1
        if record.part is not Part.RESULT:
            number = self._past_results(number)
        shell = record.extra["shell"]
        return self._insert((number,), {**shell, self.parts_name: [record.fields]} if shell else record.fields)

    def _old_neighbours(self, record: Record) -> tuple[int | None, int | None]:
        """By their content, or by their place if they have been edited since. A result always follows its call."""
        previous, following = (self._nearest(record.extra[side], record.position) for side in ("previous", "next"))
        if previous is None and record.extra["previous"]:
            place = following if following is not None else min(record.position, len(self.records))
            previous = place - 1 if place else None
        calls = [
            other.position
            for other in self.records
            if other.part is not Part.RESULT and record.call in other.call.split("\n")
        ]
        if record.part is not Part.RESULT or not record.call or not calls:
            return previous, following
        after_call = int(self._paths[calls[-1]][0]) + 1
        results = [
            i for i, path in enumerate(self._paths) if after_call <= int(path[0]) < self._past_results(after_call)
        ]
        if previous in results:
            return previous, None
        return (results[-1] if results and record.extra["joins_previous"] else calls[-1]), next(iter(results), None)

    def _can_share_message(self, record: Record, index: int) -> bool:
        is_reply = [other.role == "assistant" for other in (record, self.records[index])]
        return len(self._paths[index]) > 1 and is_reply[0] == is_reply[1]

    def _past_results(self, number: int) -> int:
        """The first place from `number` on where a new message would not part a call from its results."""
        answering = {
            path[0] for path, record in zip(self._paths, self.records, strict=True) if record.part is Part.RESULT
        }
        while number in answering:
            number += 1
        return number

    def append(self, message: Fields) -> list[Step]:
        return self._insert((len(self.messages),), message)

    def _nearest(self, mark: str | None, position: int) -> int | None:
        places = [index for index, other in enumerate(self._marks) if other == mark]
        return min(places, key=lambda index: abs(index - position + 1), default=None)

    def _insert(self, path: FieldPath, value: Fields) -> list[Step]:
        items = list(value_at(self.messages, path[:-1]))
        items.insert(int(path[-1]), value)
        self.messages = with_value(self.messages, path[:-1], items)
        self._read()
        return [Step(None, self.records[i]) for i, other in enumerate(self._paths) if other[: len(path)] == path]
