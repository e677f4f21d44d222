"""A format for any file with one JSON object a line. A plug-in only says how a line reads."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

from memdesk.formats.base import Format
from memdesk.formats.document import Document
from memdesk.formats.line_files import BY_LINE
from memdesk.model.changes import Create, Step, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Collection, Kind, Record, Shape, content_keys
from memdesk.model.values import Fields, canonical, shown
from memdesk.storage.json_lines import JsonLines
from memdesk.storage.textfile import TextFile


@dataclass(frozen=True, kw_only=True)
class Item:
    """How a line reads."""

    # What tells it from the others of its collection for good. Without one, an edit gives it a new id.
    key: str = ""
    collection: str = ""
    title: str = ""
    time: Any = None  # ISO 8601 text or Unix seconds
    user: str | None = None
    role: str | None = None


class JsonLinesFormat(Format[TextFile]):
    suffixes: ClassVar[tuple[str, ...]] = (".jsonl",)
    kind: ClassVar[Kind] = Kind.FACT
    # The field that holds a line's text.
    text_field: ClassVar[str] = "text"

    def __init_subclass__(cls) -> None:
        if "new_line" in vars(cls):
            cls.templates = (Template(cls.kind, cls.kind.capitalize(), collection="Collection"),)

    def describe(self, line: Fields) -> Item | None:
        """None for a line that is no record. It is kept as it is."""
        return Item()

    def new_line(self, text: str, collection: str | None) -> Fields:
        """Define it to let users add records."""
        raise InvalidEditError(f"{self.framework} takes no new records")

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[TextFile]:
        return nullcontext(TextFile(location, BY_LINE, write=write))

    def parse(self, backing: TextFile) -> JsonLinesDocument:
        return JsonLinesDocument(self, backing)

    def start_anew(self, backing: TextFile) -> None:
        backing.exists = True

    def with_text(self, record: Record, text: str) -> Fields:
        return {**record.fields, self.text_field: text}


class JsonLinesDocument(Document[TextFile]):
    format: JsonLinesFormat

    def __init__(self, owner: JsonLinesFormat, file: TextFile) -> None:
        super().__init__(owner, file)
        self._lines = JsonLines(file, compact=False)
        for number in self._lines.unreadable():
            self.warn(f"line {number + 1} is not a JSON object, and was skipped")

    def records(self) -> list[Record]:
        lines = [
            (n, line, item)
            for n, line in enumerate(self._lines.objects)
            if line and (item := self.format.describe(line))
        ]
        keys = content_keys([f"{item.collection}\0{item.key or canonical(line)}" for _, line, item in lines])
        return [
            self.record(
                self.format.kind,
                str(item.collection or self.backing.path.stem),
                key,
                title=shown(item.title),
                text=shown(line.get(self.format.text_field, "")),
                time=self.time(item.time, f"line {number + 1}"),
                user=item.user and shown(item.user),
                role=item.role and shown(item.role),
                fields=line,
                position=number,
            )
            for (number, line, item), key in zip(lines, keys, strict=True)
        ]

    def collection(self, name: str) -> Collection:
        kind = self.format.kind
        return Collection(name, kind, name, Shape.CONVERSATION if kind is Kind.MESSAGE else Shape.RECORDS)

    def _at(self, number: int) -> Record:
        found = next((record for record in self.records() if record.position == number), None)
        if found is None:
            raise InvalidEditError(f"{self.format.framework} would no longer take that line for a record")
        return found

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        self._lines.replace(current.position, fields)
        return [Step(current, self._at(current.position))]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        for number in sorted((record.position for record in records), reverse=True):
            self._lines.remove(number)
        return [Step(record, None) for record in records]

    def restore(self, record: Record) -> list[Step]:
        place = record.position if record.position < len(self._lines.objects) else None
        return [Step(None, self._at(self._lines.insert(place, record.fields)))]

    def create(self, request: Create) -> list[Step]:
        line = self.format.new_line(request.text, request.collection)
        return [Step(None, self._at(self._lines.insert(None, line)))]

    def flush(self) -> None:
        self._lines.flush()
