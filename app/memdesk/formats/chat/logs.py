"""Shared by the coding agents' transcripts: JSON lines that only grow, and that Memdesk never writes."""

from __future__ import annotations

import io
import re
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any

from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.outlines import Remark
from memdesk.formats.chat.response_items import details_of
from memdesk.formats.format import Format
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.media import FileMedium
from memdesk.formats.pieces import LineRuns, Piece
from memdesk.formats.read_only import ReadOnlyDocument
from memdesk.formats.recall import Recall
from memdesk.model.limits import LONGEST_LINE, check_lines, too_large
from memdesk.model.previews import Preview, Question
from memdesk.model.records import STAND_IN, Collection, Kind, Part, Record, Shape, clip, digest
from memdesk.model.values import Fields, object_in, printable, shown, value_at
from memdesk.storage.files.textfile import TextFile

_MOST_PARTS = 64
# How far into a transcript its folder and first prompt are looked for.
_OPENING_LINES = 200
# A terminal's codes for colours, the cursor, links and the window's title.
_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78MDEc])")

# Given a message and its line, the message as it is shown, and its notice.
Completer = Callable[[Seen, Fields], tuple[Seen, str]]


def unknown(name: Any, line: Fields) -> Seen:
    return Seen(None, Part.OTHER, shown(name or "line"), details_of(line))


def injected(text: str) -> Seen:
    return Seen("system", Part.OTHER, "injected text", text)


def is_typed(seen: Seen) -> bool:
    return seen.role == "user" and seen.part is Part.PLAIN


def _without_codes(text: str) -> str:
    return _ESCAPE_CODE.sub("", text) if "\x1b" in text else text


class LogFormat(Format[TextFile]):
    suffixes: tuple[str, ...] = (".jsonl",)
    medium = FileMedium(copy_wait=0)
    comes_and_goes = True
    read_only = "is a transcript, in a format that is private to its agent"

    @abstractmethod
    def messages_in(self, line: Fields) -> list[tuple[Seen, Fields]]:
        """How each part of a line reads, with its fields. Bookkeeping, and what only repeats another line, has none."""

    @abstractmethod
    def title_of(self, file: TextFile) -> str: ...

    def identity_of(self, line: Fields) -> str | None:
        return None

    def remarks(self, location: str, lines: LineRuns) -> dict[int, Remark]:
        """What only the whole file tells about some of its lines, by their number."""
        return {}

    def completer(self, path: Path) -> Completer:
        """For one reading of a file: what adds to a message from outside its line, or says what it lacks."""
        return lambda seen, line: (seen, "")

    def opening(self, file: TextFile) -> tuple[str, str]:
        """The name of the folder that the agent worked in, and the first thing that it was asked."""
        folder = ""
        for row in islice(io.BytesIO(file.data), _OPENING_LINES):
            line = object_in(row) or {}
            place = line.get("cwd") or value_at(line, ("payload", "cwd"))
            folder = folder or (PureWindowsPath(place).name if isinstance(place, str) else "")
            if asked := [seen.text for seen, _ in self.messages_in(line) if is_typed(seen) and seen.text]:
                return printable(folder), printable(clip(_without_codes(asked[0]), 80))
        return printable(folder), ""

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[TextFile]:
        if write:
            raise self.refusal(location)
        return nullcontext(TextFile(location, BY_LINE, write=False, is_log=True))

    def parse(self, backing: TextFile) -> LogDocument:
        return LogDocument(self, backing)

    def with_text(self, record: Record, text: str) -> Fields:
        raise self.refusal(record.store)


class LogDocument(ReadOnlyDocument[TextFile], Recall):
    format: LogFormat

    def __init__(self, owner: LogFormat, file: TextFile) -> None:
        super().__init__(owner, file)
        self._name = file.path.name.partition(".")[0]
        self._complete = owner.completer(file.path)

    def records(self) -> Iterator[Record]:
        return (record for piece in self.pieces() for record in piece.records())

    def pieces(self) -> list[Piece]:
        """A record's id can depend on its line's number, so a piece depends on where it starts, and on its remarks."""
        check_lines(self.location, self.backing.data)
        lines = LineRuns(self.backing, self.known_pieces, lambda marks, run: marks[run].tobytes() + b"%d" % run.start)
        remarks = self.format.remarks(self.location, lines)
        remarked = sorted(remarks)

        def named(run: slice, name: str) -> str:
            numbers = remarked[bisect_left(remarked, run.start) : bisect_left(remarked, run.stop)]
            return digest(name, *(f"{number} {remarks[number].notice}" for number in numbers)) if numbers else name

        def records(run: slice) -> Iterator[Record]:
            for number, line in lines.numbered(run):
                if line:
                    yield from self._read(number, line, remarks.get(number))

        return [Piece(partial(named, run, name), partial(records, run)) for run, name in lines.runs]

    def _read(self, number: int, row: str, remark: Remark | None) -> Iterator[Record]:
        if len(row) > LONGEST_LINE:
            self.warn(too_large(LONGEST_LINE, f"line {number + 1} was skipped: it is"))
        elif (line := object_in(row)) is not None:
            identity = self.format.identity_of(line) or f"{number} {digest(row)}"
            stand_in = remark.stand_in if remark else None
            for place, (read, fields) in enumerate([(stand_in, line)] if stand_in else self.format.messages_in(line)):
                seen, notice = self._complete(read, line)
                if "\x1b" in seen.text:
                    seen = seen._replace(text=_without_codes(seen.text))
                yield self.record(
                    Kind.MESSAGE,
                    self._name,
                    f"{identity} {place}",
                    **seen._asdict(),
                    time=self.time(line.get("timestamp"), f"line {number + 1}", zone=UTC),
                    fields=fields,
                    notice=f"{remark.notice} {notice}".strip() if remark else notice,
                    extra={STAND_IN: True} if stand_in else {},
                    position=number * _MOST_PARTS + min(place, _MOST_PARTS - 1),
                )
        elif row.strip() and not self._is_being_written(number):
            self.warn(f"line {number + 1} is not a JSON object, and was skipped")

    def _is_being_written(self, number: int) -> bool:
        return number == self._line_ends

    @cached_property
    def _line_ends(self) -> int:
        return self.backing.data.count(b"\n")

    @cached_property
    def _title(self) -> str:
        return self.format.title_of(self.backing) or self._name

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.MESSAGE, self._title, Shape.CONVERSATION)

    def preview(self, question: Question) -> Preview:
        return Preview(
            notes=["A new session is given nothing of this. Only resuming this one brings it back."],
            unknown="it depends on whether the session is resumed",
        )
