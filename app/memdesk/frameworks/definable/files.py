"""Definable's FileStore: a file of JSON lines for each session and user."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from memdesk.formats import repairs
from memdesk.formats.format import Match
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.pieces import NEWEST, LineRuns, Piece
from memdesk.formats.probe import Probe
from memdesk.formats.repairs import Repairs
from memdesk.frameworks.definable.entries import ABOUT_A_FACT, EntriesDocument, EntriesFormat, is_fact
from memdesk.model.changes import Create, Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError
from memdesk.model.limits import LONGEST_LINE, too_large
from memdesk.model.ordering import START, Returning
from memdesk.model.records import Kind, Record, digest
from memdesk.model.values import Fields, object_in, shown
from memdesk.storage.files.textfile import FileEnd, TextFile
from memdesk.storage.json.lines import JsonLines, object_of

_KEYS = ("memory_id", "session_id", "user_id", "role", "content")
_PLAIN_ID = re.compile(r"[\w-]+", re.ASCII)
_FEW = 50


class DefinableFiles(EntriesFormat[TextFile], Repairs):
    name = "definable-jsonl"
    suffixes = (".jsonl",)
    comes_and_goes = True

    def detect(self, probe: Probe) -> Match:
        if probe.suffix != ".jsonl":
            return Match.NO
        at_home = probe.path.parts[-4:-2] == (".definable", "memory")
        first = probe.head.partition("\n")[0]
        # A first line that is longer than the head cannot be parsed, but Definable always starts it the same way.
        is_entry = first.startswith('{"memory_id": "') and all(f'"{key}": ' in first for key in _KEYS)
        has_entry = any({*_KEYS} <= line.keys() for line in probe.lines)
        return Match.CERTAIN if at_home or is_entry or has_entry else Match.NO

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[TextFile]:
        return nullcontext(TextFile(location, BY_LINE, write=write))

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.whole_lines(data, '{"memory_id"', appended_to=True)

    def start_anew(self, backing: TextFile) -> None:
        backing.exists = True

    def peek(self, location: str) -> AbstractContextManager[LinesDocument]:
        return nullcontext(self.parse(FileEnd(location)))

    def parse(self, backing: TextFile) -> LinesDocument:
        return LinesDocument(self, backing)


class LinesDocument(EntriesDocument[TextFile]):
    def __init__(self, owner: DefinableFiles, file: TextFile) -> None:
        super().__init__(owner, file)
        self._line_of: dict[str, int] = {}

    @cached_property
    def _lines(self) -> JsonLines:
        return JsonLines(self.backing, compact=False)

    def records(self) -> list[Record]:
        return [record for _, record in self._all()]

    def pieces(self) -> list[Piece] | None:
        """A record notes the line before it, so a piece depends on that too."""
        if self.backing.unsettled:
            return None
        lines = LineRuns(
            self.backing, self.known_pieces, lambda marks, run: marks[max(run.start - 1, 0) : run.stop].tobytes()
        )

        def records(run: slice) -> Iterator[Record]:
            follows = _mark_of(lines.line(run.start - 1)) if run.start else START
            return (record for _, record in self._linked(lines.numbered(run), follows))

        return lines.pieces(records)

    def newest(self) -> Iterable[Record]:
        rows = self._lines.rows
        start = max(0, len(rows) - NEWEST)
        follows = _mark_of(rows[start - 1]) if start else START
        return [record for _, record in _told_apart(self._linked(enumerate(rows[start:], start), follows))]

    def _read(self, number: int, row: str) -> Record | None:
        if len(row) > LONGEST_LINE:
            self.warn(too_large(LONGEST_LINE, f"line {number + 1} was skipped: it is"))
            return None
        fields = object_in(row)
        if fields and "memory_id" in fields:
            return self.entry(fields)
        if row.strip() and not (self.backing.unsettled and number == len(self._lines.rows) - 1):
            self.warn(f"line {number + 1} is not a JSON object with a memory_id, and was skipped")
        return None

    def _linked(self, rows: Iterable[tuple[int, str]], follows: str) -> Iterator[tuple[int, Record]]:
        """A record notes which line it follows. Its own number would change with each deletion above it."""
        for number, row in rows:
            if record := self._read(number, row):
                record.extra["follows"] = follows
                yield number, record
            follows = _mark(record.fields) if record else digest(row)

    def _all(self) -> list[tuple[int, Record]]:
        return list(_told_apart(self._linked(enumerate(self._lines.rows), START)))

    def _marks(self, numbered: Iterable[tuple[int, Record]]) -> list[str]:
        marks = {number: _mark(record.fields) for number, record in numbered}
        return [marks.get(number) or digest(row) for number, row in enumerate(self._lines.rows)]

    def _located(self, wanted: Sequence[Record]) -> dict[str, tuple[int, Record]]:
        """Find records' lines. If there are only a few records, only the lines that name them are parsed."""
        rows, names = self._lines.rows, [str(record.fields.get("memory_id")) for record in wanted]
        numbers: Iterable[int] = range(len(rows))
        if len(names) <= _FEW and all(map(_PLAIN_ID.fullmatch, names)):
            numbers = sorted({number for name in names for number, row in enumerate(rows) if name in row})
        found = ((number, record) for number in numbers if (record := self._read(number, rows[number])))
        return {record.id: (number, record) for number, record in _told_apart(found)}

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        found = self._located(wanted)
        self._line_of |= {identifier: number for identifier, (number, _) in found.items()}
        return [found[record.id][1] if record.id in found else None for record in wanted]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        return [step for current, fields in updates for step in self._replace(current, fields)]

    def _replace(self, current: Record, fields: Fields) -> list[Step]:
        if any(fields.get(key) != current.fields.get(key) for key in _KEYS[:3]):
            raise InvalidEditError("memory_id, session_id and user_id say where the entry lives, and are fixed")
        self._lines.replace(self._line_of[current.id], fields)  # edits are applied before any line comes or goes
        return [Step(current, replace(self.entry(fields), id=current.id))]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        numbered = self._all()
        numbers = {record.id: number for number, record in numbered}
        session = sorted((record for _, record in numbered), key=lambda record: record.position)
        records_to_delete = with_companions(session, {record.id for record in records})
        extras = self._lines.take_out([numbers[record.id] for record in records_to_delete], self._marks(numbered))
        return [Step(replace(record, extra=extras[numbers[record.id]]), None) for record in records_to_delete]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        """Put records back. One whose neighbours are gone goes before the first line with a later time."""
        self.backing.exists = True
        numbered = self._all()
        latest_so_far = list(accumulate((record.position for _, record in numbered), max))
        gaps = [*(number for number, _ in numbered), len(self._lines.rows)]
        lines = []
        for record in records:
            time = record.position - (record.fields.get("role") == "summary")  # a summary leads those of its own time
            gap = gaps[bisect_right(latest_so_far, time)]
            lines.append((record.fields, Returning(_mark(record.fields), record.extra, gap)))
        self._lines.put_back(lines, self._marks(numbered))
        return [Step(None, replace(self.entry(record.fields), extra=record.extra)) for record in records]

    def create(self, request: Create) -> list[Step]:
        path = self.backing.path
        owner = list(self.present_entries.owners)[:1] or [(path.parent.name, path.stem)]
        fields = self.new_entry(request, owner)
        if (fields["session_id"], fields["user_id"]) not in owner:
            raise InvalidEditError(f"{self.location} holds only {'/'.join(owner[0])}")
        if is_fact(request):
            fields |= {"entry_type": "atom", "lossless_content": request.text, **request.details_for(ABOUT_A_FACT)}
            self.format.check(Kind.FACT, fields)
        self._lines.insert(None, fields)
        return [Step(None, self.entry(fields))]

    def flush(self) -> None:
        self._lines.flush()


def _mark(entry: Fields) -> str:
    """How the record on the next line refers to this one."""
    return digest(shown(entry["memory_id"]))


def _mark_of(row: str) -> str:
    fields = object_of(row)
    return _mark(fields) if fields and "memory_id" in fields else digest(row)


def _told_apart(numbered: Iterable[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
    """A line that repeats an id is a record of its own."""
    copies: Counter[str] = Counter()
    for number, record in numbered:
        copies[record.id] += 1
        nth = copies[record.id]
        yield number, record if nth == 1 else replace(record, id=digest(record.id, str(nth)))
