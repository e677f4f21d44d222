"""Markdown stores: a file that the user adds by name, and the base of each framework's Markdown."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePath
from typing import ClassVar

from memdesk.formats.base import Format, Match
from memdesk.formats.document import B, Document
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.markdown_blocks import Block
from memdesk.formats.markdown_text import MarkdownText
from memdesk.formats.pieces import Piece
from memdesk.formats.probe import Probe
from memdesk.model.changes import Create, Step, Template
from memdesk.model.errors import InvalidEditError, StoreError, StoreMissingError
from memdesk.model.limits import LARGEST_MARKDOWN, check_lines, too_large
from memdesk.model.records import Collection, Kind, Part, Record, Shape, collection_id
from memdesk.model.times import parse_time
from memdesk.model.values import Fields
from memdesk.storage.encoding import Encoding
from memdesk.storage.lines import rewrite_lines, with_plain_breaks
from memdesk.storage.permissions import Permissions
from memdesk.storage.textfile import TextFile

_DATE_SUFFIX = re.compile(r"\((\d{4}-\d\d-\d\d)\)$")
_SURROGATE = re.compile("[\ud800-\udfff]")


class MarkdownFormat(Format[B]):
    """A store of one or more Markdown texts, each a collection and each known by a path."""

    templates: ClassVar[tuple[Template, ...]] = (Template(Kind.NOTE, "Note", key="Section"),)
    kind: ClassVar[Kind] = Kind.NOTE

    def with_text(self, record: Record, text: str) -> Fields:
        return {**record.fields, "text": with_plain_breaks(text)}

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        if list(fields) != ["text"] or not isinstance(fields["text"], str):
            return ["its only field is text"]
        # Written as a stray byte, it would make the file invalid UTF-8.
        return [f"{half!a} is half a character" for half in sorted(set(_SURROGATE.findall(fields["text"])))]

    def path_of(self, store: str, collection: str) -> PurePath:
        return Path(store)

    def place_of(self, store: str, path: PurePath) -> tuple[str, str]:
        """The store and the collection of a text that lies beside those of `store`."""
        return str(path), path.name

    def title_of(self, path: PurePath) -> str:
        return path.name

    def user_of(self, path: PurePath) -> str | None:
        return None

    def time_of(self, block: Block, rows: Sequence[str]) -> datetime | None:
        dated = _DATE_SUFFIX.search(block.text[-12:])
        return parse_time(dated[1]) if dated else None

    def new_item(self, text: str, section: str | None) -> tuple[str, str | None]:
        """The text and the section of a new list item, as the framework would write them."""
        return text, section

    def text_fault(self, old: str, new: str) -> str | None:
        return None

    def removal_fault(self, path: PurePath) -> str | None:
        return "Memdesk does not delete or rename this kind of file; clear it instead"

    def why_fixed(self, whole: Record) -> str | None:
        return self.removal_fault(self.path_of(whole.store, whole.collection))

    def renamed(self, whole: Record, name: str) -> Record:
        name = name.strip() if name.strip().endswith(".md") else name.strip() + ".md"
        if "/" in name or "\\" in name:
            raise InvalidEditError("give only a name: a note stays in its folder")
        path = self.path_of(whole.store, whole.collection).with_name(name)
        if fault := self.why_fixed(whole) or self.name_fault(path):
            raise InvalidEditError(fault)
        store, collection = self.place_of(whole.store, path)
        return replace(whole, id=collection_id(store, collection), store=store, collection=collection)


class MarkdownDocument(Document[B]):
    format: MarkdownFormat[B]

    def __init__(self, owner: MarkdownFormat[B], backing: B) -> None:
        super().__init__(owner, backing)
        self._texts: dict[str, MarkdownText] = {}
        self._stored: dict[str, str] = {}

    def load(self, name: str, text: str) -> MarkdownText:
        self._texts[name], self._stored[name] = MarkdownText(self, name, text), text
        return self._texts[name]

    @abstractmethod
    def store(self, name: str, text: str | None) -> None:
        """Stage one text in the backing. None removes it."""

    def records(self) -> list[Record]:
        return [record for text in self._texts.values() for record in text.records]

    def pieces(self) -> list[Piece]:
        return [piece for text in self._texts.values() for piece in text.pieces()]

    def collection(self, name: str) -> Collection:
        path = self.format.path_of(self.location, name)
        return Collection(name, self.format.kind, self.format.title_of(path), Shape.TEXT, self.format.user_of(path))

    def standing_collections(self) -> list[str]:
        return list(self._texts)

    def whole(self, collection: str) -> Record | None:
        return self._texts[collection].whole() if collection in self._texts else None

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        groups = _by_collection(wanted)
        found = {name: iter(self._texts[name].find(groups[name])) for name in groups.keys() & self._texts.keys()}
        return [next(found[record.collection]) if record.collection in found else None for record in wanted]

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        return self._texts[current.collection].replace(current, fields)

    def remove(self, records: Sequence[Record]) -> list[Step]:
        steps = []
        for name, members in _by_collection(records).items():
            if whole := next((record for record in members if record.part is Part.WHOLE), None):
                steps += [Step(whole, None), *(Step(r, None, derived=True) for r in self._texts.pop(name).records)]
            else:
                steps += self._texts[name].remove(members)
        return steps

    def restore(self, record: Record) -> list[Step]:
        if record.part is Part.WHOLE:
            return self._add_text(record.collection, rewrite_lines(record.extra.get("text", ""), record.fields["text"]))
        if record.collection not in self._texts:
            self._add_text(record.collection, "")
        return self._texts[record.collection].restore(record)

    def create(self, request: Create) -> list[Step]:
        self.format.check(self.format.kind, {"text": f"{request.key or ''} {request.text}"})
        name = self.text_for(request)
        if name in self._texts and not request.is_file:
            return self._texts[name].create(request)
        path = self.format.path_of(self.location, name)
        if fault := "it already exists" if name in self._texts else self.format.name_fault(path):
            raise InvalidEditError(f"{path} cannot be made: {fault}")
        return self._add_text(name, request.text.rstrip("\n") + "\n" if request.text.strip() else "")

    def text_for(self, request: Create) -> str:
        if request.collection is None and len(self._texts) != 1:
            raise InvalidEditError(f"name the note as the collection, such as: {', '.join(list(self._texts)[:10])}")
        return request.collection or next(iter(self._texts))

    def _add_text(self, name: str, content: str) -> list[Step]:
        text = self._texts[name] = MarkdownText(self, name, content)
        return [Step(None, text.whole()), *(Step(None, record, derived=True) for record in text.records)]

    def flush(self) -> None:
        for name in {**self._stored, **self._texts}:
            old, new = self._stored.get(name), self._texts[name].text() if name in self._texts else None
            if new != old:
                if fault := self.format.text_fault(old or "", new or ""):
                    raise InvalidEditError(fault)
                self.store(name, new)
        self._stored = {name: text.text() for name, text in self._texts.items()}


def _by_collection(records: Sequence[Record]) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[record.collection].append(record)
    return groups


class Markdown(MarkdownFormat[TextFile]):
    name: ClassVar[str] = "markdown"
    framework: ClassVar[str] = "Markdown"
    suffixes: ClassVar[tuple[str, ...]] = (".md", ".markdown")

    def detect(self, probe: Probe) -> Match:
        return Match.POSSIBLE if probe.suffix in self.suffixes else Match.NO

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[TextFile]:
        with suppress(OSError):
            if Path(location).stat().st_size > LARGEST_MARKDOWN:
                raise StoreError(location, too_large(LARGEST_MARKDOWN, "is Markdown of"))
        file = TextFile(location, BY_LINE, write=write)
        check_lines(location, file.data)
        return nullcontext(file)

    def start_anew(self, backing: TextFile) -> None:
        backing.exists = True

    def parse(self, backing: TextFile) -> FileDocument:
        return FileDocument(self, backing)


class FileDocument(MarkdownDocument[TextFile]):
    def __init__(self, owner: Markdown, file: TextFile) -> None:
        super().__init__(owner, file)
        if file.exists:
            text = self.load(file.path.name, file.text)
            text.form |= {"codec": file.encoding.codec, "bom": file.encoding.bom.hex(), **file.permissions.as_json()}

    def text_for(self, request: Create) -> str:
        if not self._texts and not request.is_file:
            raise StoreMissingError(self.location)
        return self.backing.path.name

    def restore(self, record: Record) -> list[Step]:
        if record.part is Part.WHOLE and "codec" in record.extra:
            self.backing.encoding = Encoding(record.extra["codec"], bytes.fromhex(record.extra["bom"]))
            self.backing.permissions = Permissions.from_json(record.extra)
        return super().restore(record)

    def store(self, name: str, text: str | None) -> None:
        self.backing.text, self.backing.exists = text or "", text is not None
        if len(self.backing.staged() or b"") > LARGEST_MARKDOWN:
            raise InvalidEditError(too_large(LARGEST_MARKDOWN, f"{self.location} would be Markdown of"))
