"""Definable's FileStore: a file of JSON lines for each session and user."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from memdesk.formats.base import Match
from memdesk.formats.definable.entries import EntriesDocument, EntriesFormat, is_fact, latest_time
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.probe import Probe
from memdesk.model.changes import Create, Step
from memdesk.model.companions import with_companions
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record, digest
from memdesk.model.values import Fields, escape_surrogates, object_in
from memdesk.storage import json_splice
from memdesk.storage.lines import Lines
from memdesk.storage.textfile import TextFile

_KEYS = ("memory_id", "session_id", "user_id", "role", "content")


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

    def parse(self, backing: TextFile) -> LinesDocument:
        return LinesDocument(self, backing)


class LinesDocument(EntriesDocument[TextFile]):
    def __init__(self, owner: DefinableFiles, file: TextFile) -> None:
        super().__init__(owner, file)
        self._lines = Lines(file.text)

    def records(self) -> list[Record]:
        rows, records = self._lines.rows, []
        copies: Counter[str] = Counter()
        for number, row in enumerate(rows):
            if record := self._at(number):
                copies[record.id] += 1
                nth = copies[record.id]
                records.append(record if nth == 1 else replace(record, id=digest(record.id, str(nth))))
            elif row.strip() and not (self.backing.unsettled and number == len(rows) - 1):
                self.warn(f"line {number + 1} is not a JSON object with a memory_id, and was skipped")
        return records

    def _at(self, number: int) -> Record | None:
        fields = object_in(self._lines.rows[number])
        return self.entry(fields) if fields and "memory_id" in fields else None

    def _numbers(self) -> dict[str, int]:
        """The line of each record. It is not kept in the record, where a deletion would change all later ones."""
        filled = (number for number in range(len(self._lines.rows)) if self._at(number))
        return {record.id: number for record, number in zip(self.records(), filled, strict=True)}

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        if any(fields.get(key) != current.fields.get(key) for key in _KEYS[:3]):
            raise InvalidEditError("memory_id, session_id and user_id say where the entry lives, and are fixed")
        number = self._numbers()[current.id]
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
        later = (numbers[other.id] for other in self.records() if other.position > record.position)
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
