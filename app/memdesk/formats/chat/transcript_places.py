"""Putting records back into a transcript beside their old neighbours, without reading it again after each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from memdesk.model.records import Part, Record


@dataclass(eq=False)
class _Message:
    value: Any
    has_result: bool = False
    # The messages just before it that hold no record.
    leading: list[Any] = field(default_factory=list)


class _Entry(NamedTuple):
    record: Record
    mark: str
    message: _Message


class Places:
    def __init__(self, messages: list[Any], parts_name: str, present: Sequence[tuple[Record, int, str]]) -> None:
        """Each record that is present comes with the number of its message, and its mark."""
        self._parts_name = parts_name
        self._entries: list[_Entry] = []
        self._marks: set[str] = set()
        self._calls: set[str] = set()
        # How far from its old position the last record landed. The next one's neighbours are sought from there.
        self._drift = 0
        done = 0
        for record, number, mark in present:
            if number >= done:
                message = _Message(messages[number], leading=messages[done:number])
                done = number + 1
            self._add(len(self._entries), _Entry(record, mark, message))
        self._trailing = messages[done:]

    def messages(self) -> list[Any]:
        in_order = dict.fromkeys(entry.message for entry in self._entries)
        return [value for message in in_order for value in (*message.leading, message.value)] + self._trailing

    def put_back(self, records: Sequence[Record], marks: Sequence[str]) -> None:
        """Put deleted records back. They are given in their old order."""
        for record, mark in zip(_looking_past_each_other(records, marks), marks, strict=True):
            index, message = self._place(record)
            self._add(index, _Entry(record, mark, message))
            self._drift = index - record.position

    def _add(self, index: int, entry: _Entry) -> None:
        self._entries.insert(index, entry)
        self._marks.add(entry.mark)
        self._calls.update(_calls_of(entry.record))
        entry.message.has_result |= entry.record.part is Part.RESULT

    def _place(self, record: Record) -> tuple[int, _Message]:
        """Where a restored record goes: its index among the records, and the message that is to hold it."""
        previous, following = self._old_neighbours(record)
        for index, side, offset in ((previous, "joins_previous", 1), (following, "joins_next", 0)):
            if index is not None and record.extra[side] and _can_share_message(record, self._entries[index]):
                return index + offset, self._joined(self._entries[index], offset, record)
        index = 0 if previous is None else self._end_of_message(previous)
        if record.part is not Part.RESULT:
            index = self._past_results(index)
        shell = record.extra["shell"]
        return index, _Message({**shell, self._parts_name: [record.fields]} if shell else record.fields)

    def _joined(self, neighbour: _Entry, offset: int, record: Record) -> _Message:
        message = neighbour.message
        parts = list(message.value[self._parts_name])
        place = next(number for number, part in enumerate(parts) if part is neighbour.record.fields)
        parts.insert(place + offset, record.fields)
        message.value = {**message.value, self._parts_name: parts}
        return message

    def _old_neighbours(self, record: Record) -> tuple[int | None, int | None]:
        """Find the record's old neighbours by their content, or by their place if they have been edited since.

        A result always follows its call.
        """
        expected = max(0, min(record.position + self._drift, len(self._entries)))
        previous = self._with_mark(record.extra["previous"], expected - 1)
        if previous is None and record.extra["previous"]:
            following = self._with_mark(record.extra["next"], expected)
            place = expected if following is None else following
            previous = place - 1 if place else None
        if record.part is not Part.RESULT or record.call not in self._calls:
            # Only one in the same message matters here, and a twin of it can be far away.
            return previous, self._with_mark(record.extra["next"], expected) if record.extra["joins_next"] else None
        near = expected - 1 if previous is None else previous
        call = self._nearest(lambda entry: record.call in _calls_of(entry.record), near)
        after_call = self._end_of_message(call)
        results = range(after_call, self._past_results(after_call))
        if previous is not None and previous in results:
            return previous, None
        return (results[-1] if results and record.extra["joins_previous"] else call), next(iter(results), None)

    def _with_mark(self, mark: str | None, near: int) -> int | None:
        return self._nearest(lambda entry: entry.mark == mark, near) if mark in self._marks else None

    def _nearest(self, is_wanted: Callable[[_Entry], bool], near: int) -> int:
        """The index of the wanted entry that is closest to `near`. At least one entry must be wanted."""
        near = min(near, len(self._entries) - 1)
        outwards = zip_longest(range(near, -1, -1), range(near + 1, len(self._entries)))
        return next(i for pair in outwards for i in pair if i is not None and is_wanted(self._entries[i]))

    def _end_of_message(self, index: int) -> int:
        message = self._entries[index].message
        while index < len(self._entries) and self._entries[index].message is message:
            index += 1
        return index

    def _past_results(self, index: int) -> int:
        """The first place from `index` on where a new message would not part a call from its results."""
        while index < len(self._entries) and self._entries[index].message.has_result:
            index += 1
        return index


def _looking_past_each_other(records: Sequence[Record], marks: Sequence[str]) -> list[Record]:
    """Parts of one message that come back together all get the last one's next neighbour, which may still be there."""
    result = list(records)
    for index in reversed(range(len(result) - 1)):
        record, later = result[index], result[index + 1]
        is_next = later.position == record.position + 1 and record.extra["next"] == marks[index + 1]
        if is_next and record.extra["joins_next"]:
            beyond = {name: later.extra[name] for name in ("next", "joins_next")}
            result[index] = replace(record, extra={**record.extra, **beyond})
    return result


def _calls_of(record: Record) -> list[str]:
    return record.call.split("\n") if record.call and record.part is not Part.RESULT else []


def _can_share_message(record: Record, neighbour: _Entry) -> bool:
    is_a_part = neighbour.record.fields is not neighbour.message.value
    return is_a_part and (record.role == "assistant") == (neighbour.record.role == "assistant")
