"""Markdown stores: a file that the user adds by name, and the base of each framework's Markdown."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePath

from memdesk.formats.document import B, Document
from memdesk.formats.format import Format, Match
from memdesk.formats.grouping import by_collection, updates_by_collection
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.markdown.blocks import Block
from memdesk.formats.markdown.editing import MarkdownEditor
from memdesk.formats.markdown.nesting import context_in
from memdesk.formats.markdown.text import MarkdownText, is_move, structure_steps
from memdesk.formats.notes import NoteFiles
from memdesk.formats.pieces import Piece
from memdesk.formats.probe import Probe
from memdesk.model.changes import Create, Step, Template
from memdesk.model.errors import InvalidEditError, StoreError, StoreMissingError
from memdesk.model.limits import LARGEST_MARKDOWN, check_lines, too_large
from memdesk.model.records import Collection, Kind, Part, Record, Shape, collection_id
from memdesk.model.times import parse_time
from memdesk.model.twins import rank_among_twins
from memdesk.model.values import Fields
from memdesk.storage.files.encoding import Encoding
from memdesk.storage.files.lines import rewrite_lines, with_plain_breaks
from memdesk.storage.files.names import why_no_file_name
from memdesk.storage.files.permissions import Permissions
from memdesk.storage.files.textfile import TextFile

_DATE_SUFFIX = re.compile(r"\((\d{4}-\d\d-\d\d)\)$")
_SURROGATE = re.compile("[\ud800-\udfff]")


class MarkdownFormat(Format[B], NoteFiles):
    """A store of one or more Markdown texts, each a collection and each known by a path."""

    templates: tuple[Template, ...] = (Template(Kind.NOTE, "Note", key="Section"),)
    kind: Kind = Kind.NOTE

    def with_text(self, record: Record, text: str) -> Fields:
        return {**record.fields, "text": with_plain_breaks(text)}

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        if list(fields) != ["text"] or not isinstance(fields["text"], str):
            return ["its only field is text"]
        # Written as a stray byte, it would make the file invalid UTF-8.
        return [f"{half!a} is half a character" for half in sorted(set(_SURROGATE.findall(fields["text"])))]

    def structure_steps(self, old: Record, new: Record | None) -> list[Step]:
        texts = [whole.fields["text"] if whole else "" for whole in (old, new)]
        return structure_steps(*(MarkdownText(self, old.store, old.collection, text) for text in texts))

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

    def new_item(self, text: str, section: str | None, time: datetime | None) -> tuple[str, str | None]:
        """The text and the section of a new list item, as the framework would write them."""
        return text, section

    def text_fault(self, old: str, new: str) -> str | None:
        return None

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        return []

    def name_fault(self, path: PurePath) -> str | None:
        return f"{self.framework} makes its own files"

    def removal_fault(self, path: PurePath) -> str | None:
        return "Memdesk does not delete or rename this kind of file; clear it instead"

    def why_fixed(self, whole: Record) -> str | None:
        return self.removal_fault(self.path_of(whole.store, whole.collection))

    def renamed(self, whole: Record, name: str) -> Record:
        name = name.strip() if name.strip().endswith(".md") else name.strip() + ".md"
        if "/" in name or "\\" in name:
            raise InvalidEditError("give only a name: a note stays in its folder")
        old = self.path_of(whole.store, whole.collection)
        if isinstance(old, Path) and (fault := why_no_file_name(name)):
            raise InvalidEditError(fault)
        path = old.with_name(name)
        if fault := self.why_fixed(whole) or self.name_fault(path):
            raise InvalidEditError(fault)
        store, collection = self.place_of(whole.store, path)
        return replace(whole, id=collection_id(store, collection), store=store, collection=collection)


def new_notes_beside(stores: Sequence[str], title: str) -> list[tuple[str, Template]]:
    """For `new_files`: offer a new note file in each folder that has one of these stores."""
    template = Template(Kind.NOTE, title, key="File name", is_file=True)
    return [(folder, template) for folder in dict.fromkeys(str(Path(store).parent) for store in stores)]


class MarkdownDocument(Document[B]):
    format: MarkdownFormat[B]

    def __init__(self, owner: MarkdownFormat[B], backing: B) -> None:
        super().__init__(owner, backing)
        self._editors: dict[str, MarkdownEditor] = {}
        self._stored: dict[str, str] = {}

    def load(self, name: str, text: str) -> MarkdownText:
        self._stored[name] = text
        return self._open(name, text)

    def _open(self, name: str, content: str) -> MarkdownText:
        text = MarkdownText(self.format, self.location, name, content)
        self._editors[name] = MarkdownEditor(text, self.taken_back, self.advice)
        return text

    @abstractmethod
    def store(self, name: str, text: str | None) -> None:
        """Stage one text in the backing. None removes it."""

    def records(self) -> list[Record]:
        return [record for editor in self._editors.values() for record in editor.text.records]

    def pieces(self) -> list[Piece]:
        return [piece for editor in self._editors.values() for piece in editor.text.pieces()]

    def collection(self, name: str) -> Collection:
        path = self.format.path_of(self.location, name)
        return Collection(name, self.format.kind, self.format.title_of(path), Shape.TEXT, self.format.user_of(path))

    def standing_collections(self) -> list[str]:
        return list(self._editors)

    def whole(self, collection: str) -> Record | None:
        return self._editors[collection].text.whole() if collection in self._editors else None

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        groups = by_collection(wanted)
        found = {name: iter(self._editors[name].find(groups[name])) for name in groups.keys() & self._editors.keys()}
        return [next(found[record.collection]) if record.collection in found else None for record in wanted]

    def twins_of(self, lost: Sequence[Record]) -> list[list[Record]]:
        """There are none to offer: `find` has already looked among the lines that read the same."""
        return [[] for _ in lost]

    def is_back(self, gone: Record, found: Record) -> bool:
        """Whether a deleted line is there again.

        The same line under another heading, introduction or parent does not count.
        """
        if gone.part is Part.WHOLE:
            return True
        if context_in(gone.extra) not in (None, context_in(found.extra)):
            return False
        twins_then, twins_now = (rank_among_twins(record.identity)[1] for record in (gone, found))
        is_alike = (gone.fields, gone.extra["headings"]) == (found.fields, found.extra["headings"])
        return is_alike and twins_now >= twins_then and (gone.id == found.id or bool(gone.identity))

    def is_move(self, step: Step) -> bool:
        return is_move(step)

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        groups = updates_by_collection(updates)
        return [step for name, group in groups.items() for step in self._editors[name].replace(group)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        steps = []
        for name, members in by_collection(records).items():
            if whole := next((record for record in members if record.part is Part.WHOLE), None):
                parts = self._editors.pop(name).text.with_structure()
                steps += [Step(whole, None), *(Step(record, None, derived=True) for record in parts)]
            else:
                steps += self._editors[name].remove(members)
        return steps

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        steps = []
        for name, members in by_collection(records).items():
            if whole := next((record for record in members if record.part is Part.WHOLE), None):
                steps += self._restore_whole(whole)
                continue
            if name not in self._editors:
                self._add_text(name, "")
            steps += self._editors[name].restore(members)
        return steps

    def _restore_whole(self, whole: Record) -> list[Step]:
        return self._add_text(whole.collection, rewrite_lines(whole.extra.get("text", ""), whole.fields["text"]))

    def create(self, request: Create) -> list[Step]:
        name = self._checked_text_for(request)
        if name in self._editors and not request.is_file:
            return self._editors[name].create_all([request])[0]
        path = self.format.path_of(self.location, name)
        fault = "it already exists" if name in self._editors else self.format.name_fault(path)
        if fault:
            raise InvalidEditError(f"{path} cannot be made: {fault}")
        return self._add_text(name, request.text.rstrip("\n") + "\n" if request.text.strip() else "")

    def create_each(self, requests: Sequence[Create]) -> Iterator[list[Step] | InvalidEditError]:
        """Notes for one text go in together. If that fails, halving finds those that cannot be made."""
        if len(requests) < 2:
            yield from super().create_each(requests)
        elif made := self._create_together(requests):
            yield from made
        else:
            yield from self.create_each(requests[: len(requests) // 2])
            yield from self.create_each(requests[len(requests) // 2 :])

    def _create_together(self, requests: Sequence[Create]) -> list[list[Step]] | None:
        with suppress(InvalidEditError):
            name, *others = set(map(self._checked_text_for, requests))
            if name in self._editors and not others and not any(request.is_file for request in requests):
                return self._editors[name].create_all(requests)
        return None

    def _checked_text_for(self, request: Create) -> str:
        self.format.check(self.format.kind, {"text": f"{request.key or ''} {request.text}"})
        return self.text_for(request)

    def text_for(self, request: Create) -> str:
        if request.collection is None and len(self._editors) != 1:
            raise InvalidEditError(f"name the note as the collection, such as: {', '.join(list(self._editors)[:10])}")
        return request.collection or next(iter(self._editors))

    def _add_text(self, name: str, content: str) -> list[Step]:
        text = self._open(name, content)
        return [Step(None, text.whole()), *(Step(None, record, derived=True) for record in text.with_structure())]

    def flush(self) -> None:
        staged = {name: editor.text.text for name, editor in self._editors.items()}
        for name in {**self._stored, **staged}:
            old, new = self._stored.get(name), staged.get(name)
            if new != old:
                if fault := self.format.text_fault(old or "", new or ""):
                    raise InvalidEditError(fault)
                self.store(name, new)
        self._stored = staged


class Markdown(MarkdownFormat[TextFile]):
    name: str = "markdown"
    framework: str = "Markdown"
    suffixes: tuple[str, ...] = (".md", ".markdown")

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
        if not self._editors and not request.is_file:
            raise StoreMissingError(self.location)
        return self.backing.path.name

    def _restore_whole(self, whole: Record) -> list[Step]:
        if "codec" in whole.extra:
            self.backing.encoding = Encoding(whole.extra["codec"], bytes.fromhex(whole.extra["bom"]))
            self.backing.permissions = Permissions.from_json(whole.extra)
        return super()._restore_whole(whole)

    def store(self, name: str, text: str | None) -> None:
        self.backing.text, self.backing.exists = text or "", text is not None
        if len(self.backing.staged() or b"") > LARGEST_MARKDOWN:
            raise InvalidEditError(too_large(LARGEST_MARKDOWN, f"{self.location} would be Markdown of"))
