"""A file of JSON lines, whose changes are spliced back into its text."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

from memdesk.model.errors import InvalidEditError
from memdesk.model.limits import LONGEST_LINE, too_large
from memdesk.model.ordering import Returning, neighbours, old_order
from memdesk.model.values import Fields, escape_surrogates, object_in, same
from memdesk.storage.files.lines import Lines
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json import splice as json_splice


def object_of(row: str) -> Fields | None:
    return object_in(row) if len(row) <= LONGEST_LINE else None


class JsonLines:
    def __init__(self, file: TextFile, *, compact: bool) -> None:
        self._file, self._lines = file, Lines(file.text)
        self._separators = (",", ":") if compact else None
        self._objects: list[Fields | None] | None = None

    @property
    def rows(self) -> list[str]:
        """The lines without their ends. After a final line end comes one empty row."""
        return self._lines.rows

    @property
    def objects(self) -> list[Fields | None]:
        """An item for each row: None for one that is blank or no JSON object. They are parsed at the first call."""
        if self._objects is None:
            self._objects = list(map(object_of, self.rows))
        return self._objects

    def unreadable(self) -> list[int]:
        return [n for n, row in enumerate(self.rows) if self.objects[n] is None and row.strip()]

    def replace(self, number: int, fields: Fields) -> None:
        old = object_of(self.rows[number]) if self._objects is None else self._objects[number]
        row = json_splice.rewrite(self.rows[number], old, fields, escape=False)
        self._lines.replace(number, number + 1, [self._readable(row)])
        if self._objects is not None:
            self._objects[number] = fields

    def remove(self, number: int) -> None:
        objects = self.objects
        self._lines.remove(number, number + 1)
        objects[number : number + 1] = [None] * (len(self.rows) - len(objects) + 1)

    def insert(self, number: int | None, fields: Fields) -> int:
        """Insert a line, at the end by default."""
        if number in (None, len(self.rows)):
            self._end_last_line()
        number = len(self.rows) - 1 if number is None else number
        self._lines.replace(number, number, [self._spelled(fields)])
        if self._objects is not None:
            self._objects.insert(number, fields)
        return number

    def take_out(self, numbers: Collection[int], marks: Sequence[str]) -> dict[int, Fields]:
        """Remove lines in one pass, given a mark for each row. Returns what `put_back` needs to know of each."""
        extras = neighbours(marks if self.rows[-1] else marks[:-1], numbers)
        for number, extra in extras.items():
            extra["line"] = self.rows[number]
        if len(self.rows) - 1 in extras:
            self._end_last_line()
        self._rearrange([number for number in range(len(self.rows)) if number not in extras])
        return extras

    def put_back(self, lines: Sequence[tuple[Fields, Returning]], marks: Sequence[str]) -> list[int]:
        """Insert lines in one pass, in their old places and spelling where those are known. Returns their numbers."""
        order = old_order(marks if self.rows[-1] else marks[:-1], [returning for _, returning in lines])
        if order[-1][0] == len(self.rows):
            self._end_last_line()
        rows: list[int | str] = []
        numbers, done = [0] * len(lines), 0
        for gap, index in order:
            rows += range(done, gap)
            numbers[index], done = len(rows), gap
            fields, returning = lines[index]
            old = returning.extra.get("line", "")
            rows.append(old if same(object_in(old), fields) else self._spelled(fields))
        self._rearrange([*rows, *range(done, len(self.rows))])
        return numbers

    def flush(self) -> None:
        self._file.text = json_splice.escape_lacking(self._lines.text(), self._file.encoding)

    def _end_last_line(self) -> None:
        """Without a final line end, an agent's next line would be glued to ours, and both be lost."""
        if self.rows[-1]:
            self._lines.replace(len(self.rows), len(self.rows), [""])
            if self._objects is not None:
                self._objects.append(None)

    def _rearrange(self, rows: Sequence[int | str]) -> None:
        self._lines.rearrange(rows)
        if self._objects is not None:
            self._objects = [self._objects[row] if isinstance(row, int) else object_of(row) for row in rows]

    def _spelled(self, fields: Fields) -> str:
        return self._readable(escape_surrogates(json.dumps(fields, ensure_ascii=False, separators=self._separators)))

    def _readable(self, row: str) -> str:
        if len(row) > LONGEST_LINE:
            raise InvalidEditError(too_large(LONGEST_LINE, f"a line of {self._file.location} would be"))
        return row
