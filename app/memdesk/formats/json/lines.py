"""A format for any file with one JSON object a line. A plug-in only says how a line reads."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.line_files import BY_LINE
from memdesk.model.changes import Create, Step, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.ordering import START, Returning
from memdesk.model.records import Collection, Kind, Record, Shape, content_keys, digest
from memdesk.model.values import Fields, canonical, shown
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.lines import JsonLines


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
    suffixes: tuple[str, ...] = (".jsonl",)
    kind: Kind = Kind.FACT
    # The field that holds a line's text.
    text_field: str = "text"

    def __init_subclass__(cls) -> None:
        if "new_line" in vars(cls):
            cls.templates = (Template(cls.kind, cls.kind.capitalize(), collection="Collection"),)

    def describe(self, line: Fields) -> Item | None:
        """How a line reads. None for a line that is no record, which is then left as it is."""
        return Item()

    def new_line(self, text: str, collection: str | None) -> Fields:
        """The line for a new record. Define this method to let users add records."""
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

    def _items(self) -> list[Item | None]:
        return [self.format.describe(line) if line else None for line in self._lines.objects]

    def _marks(self, items: Sequence[Item | None]) -> list[str]:
        """A digest of each row, by which a restored record finds its old neighbours."""
        rows = zip(self._lines.rows, self._lines.objects, items, strict=True)
        return [digest(_identity(line, item) if line and item else row) for row, line, item in rows]

    def records(self) -> list[Record]:
        items = self._items()
        lines = [(n, line, item) for n, line in enumerate(self._lines.objects) if line and (item := items[n])]
        keys = content_keys([_identity(line, item) for _, line, item in lines])
        follows = [START, *self._marks(items)]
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
                extra={"follows": follows[number]},
            )
            for (number, line, item), key in zip(lines, keys, strict=True)
        ]

    def collection(self, name: str) -> Collection:
        kind = self.format.kind
        return Collection(name, kind, name, Shape.CONVERSATION if kind is Kind.MESSAGE else Shape.RECORDS)

    def _at(self, numbers: Sequence[int]) -> list[Record]:
        present = {record.position: record for record in self.records()}
        if not all(number in present for number in numbers):
            raise InvalidEditError(f"{self.format.framework} would no longer take that line for a record")
        return [present[number] for number in numbers]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        for current, fields in updates:
            self._lines.replace(current.position, fields)
        before = [current for current, _ in updates]
        return list(map(Step, before, self._at([record.position for record in before])))

    def remove(self, records: Sequence[Record]) -> list[Step]:
        extras = self._lines.take_out([record.position for record in records], self._marks(self._items()))
        return [Step(replace(record, extra=extras[record.position]), None) for record in records]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        lines = []
        for earlier, record in enumerate(records):
            mark = digest(_identity(record.fields, self.format.describe(record.fields) or Item()))
            lines.append((record.fields, Returning(mark, record.extra, record.position - earlier)))
        restored = self._at(self._lines.put_back(lines, self._marks(self._items())))
        return [
            Step(None, replace(new, extra=old.extra | new.extra)) for old, new in zip(records, restored, strict=True)
        ]

    def create(self, request: Create) -> list[Step]:
        line = self.format.new_line(request.text, request.collection)
        return [Step(None, self._at([self._lines.insert(None, line)])[0])]

    def flush(self) -> None:
        self._lines.flush()


def _identity(line: Fields, item: Item) -> str:
    return f"{item.collection}\0{item.key or canonical(line)}"
