"""A file of JSON lines, parsed, whose changes are spliced back into its text."""

from __future__ import annotations

import json

from memdesk.model.limits import LONGEST_LINE
from memdesk.model.values import Fields, escape_surrogates, object_in
from memdesk.storage import json_splice
from memdesk.storage.lines import Lines
from memdesk.storage.textfile import TextFile


class JsonLines:
    """`objects` has an item for each line: None for one that is blank or no JSON object."""

    def __init__(self, file: TextFile, *, compact: bool) -> None:
        self._file, self._lines = file, Lines(file.text)
        self._separators = (",", ":") if compact else None
        self.objects = [object_in(row) if len(row) <= LONGEST_LINE else None for row in self._lines.rows]

    def unreadable(self) -> list[int]:
        return [n for n, row in enumerate(self._lines.rows) if self.objects[n] is None and row.strip()]

    def replace(self, number: int, fields: Fields) -> None:
        row = json_splice.rewrite(self._lines.rows[number], self.objects[number], fields, escape=False)
        self._lines.replace(number, number + 1, [row])
        self.objects[number] = fields

    def remove(self, number: int) -> None:
        self._lines.remove(number, number + 1)
        self.objects[number : number + 1] = [None] * (len(self._lines.rows) - len(self.objects) + 1)

    def insert(self, number: int | None, fields: Fields) -> int:
        """At the end by default. It ends with a line end, or an agent's next line would be glued to it."""
        rows = self._lines.rows
        if rows[-1] and number in (None, len(rows)):
            self._lines.replace(len(rows), len(rows), [""])
            self.objects.append(None)
        number = len(rows) - 1 if number is None else number
        row = escape_surrogates(json.dumps(fields, ensure_ascii=False, separators=self._separators))
        self._lines.replace(number, number, [row])
        self.objects.insert(number, fields)
        return number

    def flush(self) -> None:
        self._file.text = json_splice.escape_lacking(self._lines.text(), self._file.encoding)
