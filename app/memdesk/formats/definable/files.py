"""Definable's FileStore: a file of JSON lines for each session and user."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property

from memdesk.formats import repairs
from memdesk.formats.base import Match
from memdesk.formats.definable.entries import EntriesDocument, EntriesFormat, is_fact, latest_time
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.pieces import NEWEST, Piece, line_pieces
from memdesk.formats.probe import Probe
from memdesk.model.changes import Create, Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError
from memdesk.model.limits import LONGEST_LINE, too_large
from memdesk.model.records import Record, digest
from memdesk.model.values import Fields, escape_surrogates, object_in
from memdesk.storage import json_splice
from memdesk.storage.lines import Lines
from memdesk.storage.textfile import FileEnd, TextFile

_KEYS = ("memory_id", "session_id", "user_id", "role", "content")
_PLAIN_ID = re.compile(r"[\w-]+", re.ASCII)
_FEW = 50


class DefinableFiles(EntriesFormat[TextFile]):
    name = "definable-jsonl"
    suffixes = (".jsonl",)
    comes_and_goes = True

    def detect(self, probe: Probe) -> Match:
        if probe.suffix != ".jsonl":
            return Match.NO
        at_home = probe.path.parts[-4:-2] == (".definable", "memory")
        lines = probe.head.split("\n")
        # A first line that is longer than the head cannot be parsed, but Definable always starts it the same way.
        is_entry = lines[0].startswith('{"memory_id": "') and all(f'"{key}": ' in lines[0] for key in _KEYS)
        has_entry = any({*_KEYS} <= (object_in(line) or {}).keys() for line in lines)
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
    def _lines(self) -> Lines:
        return Lines(self.backing.text)

    def records(self) -> list[Record]:
        return [record for _, record in self._numbered(range(len(self._lines.rows)))]

    def pieces(self) -> list[Piece] | None:
        return None if self.backing.unsettled else line_pieces(self.backing, self._read)

    def newest(self) -> Iterable[Record]:
        return self.records()[-NEWEST:]

    def _read(self, number: int, row: str) -> list[Record]:
        if len(row) > LONGEST_LINE:
            self.warn(too_large(LONGEST_LINE, f"line {number + 1} was skipped: it is"))
            return []
        fields = object_in(row)
        if fields and "memory_id" in fields:
            return [self.entry(fields)]
        if row.strip() and not (self.backing.unsettled and number == len(self._lines.rows) - 1):
            self.warn(f"line {number + 1} is not a JSON object with a memory_id, and was skipped")
        return []

    def _numbered(self, numbers: Iterable[int]) -> Iterator[tuple[int, Record]]:
        """A record does not keep its line number, since a deletion would change all later ones."""
        copies: Counter[str] = Counter()
        for number in numbers:
            for record in self._read(number, self._lines.rows[number]):
                copies[record.id] += 1
                nth = copies[record.id]
                yield number, record if nth == 1 else replace(record, id=digest(record.id, str(nth)))

    def _located(self, wanted: Sequence[Record]) -> dict[str, tuple[int, Record]]:
        """For a few records, only the lines that name them are parsed."""
        rows, names = self._lines.rows, [str(record.fields.get("memory_id")) for record in wanted]
        numbers: Iterable[int] = range(len(rows))
        if len(names) <= _FEW and all(map(_PLAIN_ID.fullmatch, names)):
            numbers = sorted({number for name in names for number, row in enumerate(rows) if name in row})
        return {record.id: (number, record) for number, record in self._numbered(numbers)}

    def _numbers(self) -> dict[str, int]:
        return {record.id: number for number, record in self._numbered(range(len(self._lines.rows)))}

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        found = self._located(wanted)
        self._line_of |= {identifier: number for identifier, (number, _) in found.items()}
        return [found[record.id][1] if record.id in found else None for record in wanted]

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        if any(fields.get(key) != current.fields.get(key) for key in _KEYS[:3]):
            raise InvalidEditError("memory_id, session_id and user_id say where the entry lives, and are fixed")
        number = self._line_of[current.id]  # edits are applied before any line comes or goes
        row = json_splice.rewrite(self._lines.rows[number], current.fields, fields, escape=False)
        self._lines.replace(number, number + 1, [row])
        return [Step(current, replace(self.entry(fields), id=current.id))]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        numbers = self._numbers()
        doomed = with_companions(sorted(self.records(), key=lambda r: r.position), {record.id for record in records})
        for number in sorted((numbers[record.id] for record in doomed), reverse=True):
            self._lines.remove(number, number + 1)
        return [Step(record, None) for record in doomed]

    def restore(self, record: Record) -> list[Step]:
        self.backing.exists = True
        numbers = self._numbers()
        after = record.position - (record.fields.get("role") == "summary")  # a summary leads those of its own time
        later = (numbers[other.id] for other in self.records() if other.position > after)
        return self._insert(min(later, default=None), record.fields)

    def create(self, request: Create) -> list[Step]:
        path = self.backing.path
        present = self.records()
        known = [(str(r.fields.get("session_id")), str(r.fields.get("user_id"))) for r in present[:1]]
        owner = known or [(path.parent.name, path.stem)]
        fields = self.new_entry(request, owner, latest_time(present))
        if (fields["session_id"], fields["user_id"]) not in owner:
            raise InvalidEditError(f"{self.location} holds only {'/'.join(owner[0])}")
        if is_fact(request):
            fields |= {"entry_type": "atom", "lossless_content": request.text}
        return self._insert(None, fields)

    def _insert(self, number: int | None, fields: Fields) -> list[Step]:
        """At the end by default. Without a final line end, the agent's next entry would join ours and both be lost."""
        rows = self._lines.rows
        if rows[-1]:
            self._lines.replace(len(rows), len(rows), [""])
        number = len(rows) - 1 if number is None else number
        self._lines.replace(number, number, [escape_surrogates(json.dumps(fields, ensure_ascii=False))])
        return [Step(None, self.entry(fields))]

    def flush(self) -> None:
        self.backing.text = json_splice.escape_lacking(self._lines.text(), self.backing.encoding)
