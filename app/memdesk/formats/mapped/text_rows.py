"""The rows of a text file: JSON lines, CSV, or the one value of a JSON file."""

from __future__ import annotations

import json
import zlib
from abc import abstractmethod
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from memdesk.formats.mapped.rows import RecordRows, Row, Rows, changed_fields, decoded, json_cell, json_in
from memdesk.formats.pieces import START_MARK, Piece, digest_of, runs
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.mappings import BARE
from memdesk.model.ordering import START, Returning, neighbours, old_order
from memdesk.model.records import Record, digest
from memdesk.model.values import ABSENT, Fields, editable, escape_surrogates, same
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json import splice as json_splice
from memdesk.storage.json.lines import object_of
from memdesk.storage.separated import SeparatedText, lines_of

_ENDS = "\r\n"


class WholeJson(Rows):
    def __init__(self, file: TextFile) -> None:
        self._file = file
        try:
            self._stored = self._value = json_splice.parse(file.text)
        except ValueError as error:
            raise StoreError(file.location, str(error)) from error

    def all(self) -> Iterator[Row]:
        yield Row(0, self._value)

    def at(self, number: int) -> Row:
        return Row(0, self._value)

    def sample(self, count: int) -> list[Row]:
        return list(self.all())

    def where(self, number: int) -> str:
        return ""

    def replace(self, number: int, old: Any, new: Any) -> None:
        self._value = new

    def _to_store(self) -> Any:
        return self._value

    def flush(self) -> None:
        value = self._to_store()
        text = json_splice.rewrite(self._file.text, self._stored, value, escape=False)
        self._file.text, self._stored = json_splice.escape_lacking(text, self._file.encoding), value


class TextRows(RecordRows):
    """Each row is kept as its text, with its line end, so that those which are not edited keep their bytes."""

    def __init__(self, file: TextFile, texts: list[str], *, first: int = 0) -> None:
        """The rows before the `first` are a header."""
        self._file, self._texts, self._first = file, texts, first

    @abstractmethod
    def _parse(self, text: str) -> Fields | None:
        """None for a row that is empty. Raises ValueError, whose text continues a sentence that names the row."""

    @abstractmethod
    def _rewrite(self, text: str | None, old: Fields, new: Fields) -> str:
        """A row's text, without its line end, changed to hold the new fields. None stands for a new row."""

    def all(self) -> Iterator[Row]:
        return self._among(range(self._first, len(self._texts)))

    def sample(self, count: int) -> list[Row]:
        numbers = range(self._first, len(self._texts))
        return list(self._among(sorted({*numbers[:count], *numbers[-count:]})))

    def _among(self, numbers: Iterable[int]) -> Iterator[Row]:
        return filter(None, map(self.at, numbers))

    def at(self, number: int) -> Row | None:
        try:
            fields = self._parse(self._bare(number)) if self._first <= number < len(self._texts) else None
        except ValueError as error:
            if self.warn:
                self.warn(f"{self.where(number)} was skipped: it {error}")
            return None
        return None if fields is None else Row(number, fields, digest(self._bare(number - 1)) if number else START)

    def _bare(self, number: int) -> str:
        return self._texts[number].rstrip(_ENDS)

    def pieces(self, read: Callable[[Row], Record]) -> list[Piece]:
        def spelled(span: range) -> str:
            texts = [*self._texts[: self._first], *self._texts[max(span.start - 1, 0) : span.stop]]
            content = digest_of(_encoded(f"{len(span)} {''.join(texts)}"))
            return f"{content}{START_MARK}{span.start}"

        def records(span: range) -> Iterator[Record]:
            return map(read, self._among(span))

        marks = array("I", (zlib.crc32(_encoded(text)) for text in self._texts[self._first :]))
        spans = [range(self._first + run.start, self._first + run.stop) for run in runs(marks)]
        return [Piece(partial(spelled, span), partial(records, span), stands_alone=False) for span in spans]

    def replace(self, number: int, old: Any, new: Any) -> None:
        bare = self._bare(number)
        self._texts[number] = self._rewrite(bare, old, new) + self._texts[number][len(bare) :]

    def _marks(self) -> list[str]:
        return [digest(text.rstrip(_ENDS)) for text in self._texts]

    def remove(self, numbers: Collection[int]) -> dict[int, Fields]:
        extras = neighbours(self._marks(), numbers)
        for number, extra in extras.items():
            extra["line"] = self._bare(number)
        self._texts = [text for number, text in enumerate(self._texts) if number not in extras]
        return extras

    def put_back(self, records: Sequence[Record]) -> list[int]:
        lines = [self._old_line(record) for record in records]
        returning = [
            Returning(digest(line), record.extra, record.position - earlier)
            for earlier, (record, line) in enumerate(zip(records, lines, strict=True))
        ]
        end = self._line_end()
        texts: list[str] = []
        numbers, done = [0] * len(records), 0
        for gap, index in old_order(self._marks(), returning):
            texts += self._texts[done : max(gap, self._first)]
            if texts and not texts[-1].endswith(tuple(_ENDS)):
                texts[-1] += end
            numbers[index], done = len(texts), max(gap, self._first)
            texts.append(lines[index] + end)
        self._texts = texts + self._texts[done:]
        return numbers

    def _line_end(self) -> str:
        return (self._texts[0][len(self._bare(0)) :] if self._texts else "") or "\n"

    def append(self, fields: Fields, *, is_bare: bool) -> int:
        line, end = self._new_line(fields, is_bare=is_bare), self._line_end()
        if self._texts and not self._texts[-1].endswith(tuple(_ENDS)):
            self._texts[-1] += end
        self._texts.append(line + end)
        return len(self._texts) - 1

    def _old_line(self, record: Record) -> str:
        line = str(record.extra.get("line", ""))
        try:
            is_as_it_was = same(self._parse(line), record.fields)
        except ValueError:
            is_as_it_was = False
        return line if is_as_it_was else self._new_line(record.fields, is_bare=bool(record.extra.get("bare")))

    def _new_line(self, fields: Fields, *, is_bare: bool) -> str:
        return self._rewrite(None, {}, fields)

    def flush(self) -> None:
        self._file.text = "".join(self._texts)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class JsonLineRows(TextRows):
    def __init__(self, file: TextFile, *, takes_bare: bool) -> None:
        """With `takes_bare`, a line that is a text or a list reads as an object with that as its one field."""
        super().__init__(file, lines_of(file.text))
        self._takes_bare = takes_bare

    def where(self, number: int) -> str:
        return f"line {number + 1}"

    def at(self, number: int) -> Row | None:
        row = super().at(number)
        return row._replace(is_bare=True) if row and self._takes_bare and is_bare_line(self._texts[number]) else row

    def _parse(self, text: str) -> Fields | None:
        fields = {BARE: json_in(text)} if self._takes_bare and is_bare_line(text) else object_of(text)
        if fields is None and text.strip():
            raise ValueError("is not a JSON object")
        return fields

    def _new_line(self, fields: Fields, *, is_bare: bool) -> str:
        return self._rewrite('""', {BARE: ""}, fields) if is_bare else self._rewrite(None, {}, fields)

    def _rewrite(self, text: str | None, old: Fields, new: Fields) -> str:
        if text is None:
            line = escape_surrogates(json.dumps(new, ensure_ascii=False))
        elif not is_bare_line(text):
            line = json_splice.rewrite(text, old, new, escape=False)
        elif list(new) == [BARE] and isinstance(new[BARE], str | list):
            line = json_splice.rewrite(text, old[BARE], new[BARE], escape=False)
        else:
            raise InvalidEditError(f"this record is stored as one text or list, so its only field is {BARE}")
        return json_splice.escape_lacking(line, self._file.encoding)


def is_bare_line(line: str) -> bool:
    return line.lstrip().startswith(('"', "[")) and json_in(line) is not ABSENT


class CsvRows(TextRows):
    def __init__(
        self, file: TextFile, is_heading: Callable[[str], bool], json_columns: Sequence[str], text: str
    ) -> None:
        """`text` is the field that is mapped as the text, if that is known."""
        self._text_field, self._is_heading = text, is_heading
        self._table, self._json_columns = SeparatedText(file.text, is_heading), json_columns
        super().__init__(file, self._table.rows, first=self._table.first)
        self.columns = self._table.headings
        self._line_numbers: list[int] = []
        self.notes = [f"line {line} was skipped: it stands above the header" for line in self._table.lines_above_header]

    def where(self, number: int) -> str:
        if len(self._line_numbers) != len(self._texts) + 1:
            self._line_numbers = list(accumulate((len(lines_of(text)) for text in self._texts), initial=1))
        return f"line {self._line_numbers[number]}"

    def _parse(self, text: str) -> Fields | None:
        cells = self._table.cells(text)
        is_sparse = 2 * sum(map(bool, cells.values())) <= len(self.columns)
        if cells and is_sparse and self._text_field in self.columns and not cells.get(self._text_field):
            raise ValueError(f"has nothing in {self._text_field}, and little else")  # such as a total, or units
        return decoded(cells, self._json_columns) if cells else None

    def _rewrite(self, text: str | None, old: Fields, new: Fields) -> str:
        if unknown := new.keys() - set(self.columns):
            raise InvalidEditError(f"{self._file.location} has no column {min(unknown)}")
        stored = self._table.cells(text or "")
        changed = changed_fields(old, new) | dict.fromkeys(old.keys() - new.keys())
        for name in changed.keys() & set(self._json_columns):
            changed[name] = changed[name] if changed[name] == "" else json_cell(stored.get(name), changed[name])
        cells = {name: "" if value is None else editable(value) for name, value in changed.items()}
        line = self._table.with_cells(text or "", cells)
        try:
            is_a_record = bool(self._table.cells(line))
        except ValueError:
            is_a_record = False
        if not is_a_record:
            raise InvalidEditError("that row would be empty, or read as the header; delete it instead")
        return line

    def flush(self) -> None:
        """A stray quotation mark takes in the rows that are put below it."""
        if any(text.count('"') % 2 for text in self._texts):
            read_again = SeparatedText("".join(self._texts), self._is_heading).rows
            for number, (text, again) in enumerate(zip(self._texts, read_again, strict=False)):
                if text != again:
                    raise InvalidEditError(
                        f"{self.where(number)} of {self._file.location} has a quotation mark that is not closed, "
                        "so this change would join rows; close it first"
                    )
        super().flush()
