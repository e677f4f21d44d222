"""Notebooks: a MEMORY.md and topic notes for each namespace and agent, as files or in the harness's database."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from memdesk.formats import repairs
from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.format import Match
from memdesk.formats.markdown.format import FileDocument, Markdown, MarkdownDocument, MarkdownFormat, new_notes_beside
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Repairs
from memdesk.frameworks.context_files import is_context
from memdesk.frameworks.pydantic_deep.snapshot import MAIN, Snapshot
from memdesk.model.changes import Create, Template
from memdesk.model.errors import InvalidEditError, NotFoundError, StoreError
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.model.records import Kind
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, Row, Tables
from memdesk.storage.files.textfile import TextFile

T = TypeVar("T", bound=Tables)
_NOTE_NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]{0,76}\.md")
_FOLDER_NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9_.-]{1,200}")
_RECEIPTS = ".memory-operations.json"
# What else the command line keeps in .pydantic-deep.
_NOT_AGENTS = ("sessions", "skills", "plans", "forks", "logs")
_DEEPEST_NAMESPACE = 6
_LARGEST = 65_536
FILE_COLUMNS = ("path", "content", "version", "last_operation_id")


class _Rules:
    """What holds for a notebook wherever it is stored."""

    framework: str = "pydantic-deep"

    def name_fault(self, path: PurePath) -> str | None:
        if is_note_name(path.name):
            return None
        return "a note's name has only letters, digits, dots, dashes and underscores, and ends in .md"

    def removal_fault(self, path: PurePath) -> str | None:
        return (
            f"{MAIN} is the agent's main notebook: it can be cleared, but not deleted or renamed"
            if path.name == MAIN
            else None
        )

    def text_fault(self, old: str, new: str) -> str | None:
        too_long = len(new) > max(_LARGEST, len(old))
        return f"pydantic-deep can no longer write to a note of over {_LARGEST:,} characters" if too_long else None


class Notebooks(_Rules, Markdown, Repairs):
    name = "pydantic-deep-notebook"
    comes_and_goes = True
    # pydantic-deep crashes on a stray file with any other name, so Memdesk's temporary files start like this too.
    temporary_prefixes = (".memory-",)

    def detect(self, probe: Probe) -> Match:
        if probe.suffix != ".md":
            return Match.NO
        if _inside_root(probe.path):
            return Match.CERTAIN
        is_note = _has_main(probe.path) and ".pydantic-deep" not in probe.path.parts and not is_context(probe.path)
        return Match.BY_FORMAT if is_note else Match.NO

    def name_fault(self, path: PurePath) -> str | None:
        inside = _inside_root(Path(path))
        if not (inside or Path(path).with_name(MAIN).exists()):
            return "it would not be in a notebook's folder"
        return _folder_fault(inside[:-1]) or super().name_fault(path)

    def title_of(self, path: PurePath) -> str:
        title = " / ".join(_inside_root(Path(path)) or path.parts[-2:])
        return f"CLI / {title}" if ".pydantic-deep" in path.parts else title

    def user_of(self, path: PurePath) -> str | None:
        return "/".join(_inside_root(Path(path))[:-2]) or None

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        return new_notes_beside(stores, "Topic note")

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.as_utf8(data, bom_harms=False)

    def parse(self, backing: TextFile) -> NoteDocument:
        return NoteDocument(self, backing)


class NoteDocument(FileDocument, Recall):
    def preview(self, question: Question) -> Preview:
        path = self.backing.path
        if question.user not in (None, self.format.user_of(path)):
            raise NotFoundError(f"{path} is not {question.user}'s notebook; name the file in that namespace")
        with self.format.connect(str(path.with_name(MAIN)), write=False) as file:
            if not file.is_utf8:
                return Preview(notes=[f"The agent is given no memory at all, because {MAIN} {file.why_not_plain()}."])
            text = file.encoding.bom.decode() + file.text
        return self._snapshot(text, question).preview(path.name, self.records())

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        return self._snapshot(text, question).unseen() if self.backing.path.name == MAIN else []

    def _snapshot(self, text: str, question: Question) -> Snapshot:
        path = self.backing.path
        inside = len(_inside_root(path)) or 2
        root = 2 if path.parts[-inside - 2 : -inside] == (".deep", "memory") else 1
        topics = [
            other.name
            for other in path.parent.glob("*.md")
            if other.name != MAIN and other.is_file() and not other.name.startswith(".memory-")
        ]
        return Snapshot(text, topics, "/".join(path.parts[-inside - root : -1]), question)


def is_note_name(name: str) -> bool:
    return bool(_NOTE_NAME.fullmatch(name))


def notebook_folder(place: Path, namespace: str, agent: str) -> Path:
    """The folder of an agent's notebook. `place` is a memory root, or else a workspace."""
    inside = [*(namespace.split("/") if namespace else ()), agent]
    if fault := _folder_fault(inside):
        raise InvalidEditError(fault)
    is_root = place.name == ".pydantic-deep" or place.parts[-2:] == (".deep", "memory")
    is_root = is_root or (place / _RECEIPTS).exists() or place.joinpath(*inside, MAIN).exists()
    return place.joinpath(*(() if is_root else (".deep", "memory")), *inside)


def _inside_root(path: Path) -> tuple[str, ...]:
    """The namespace, agent and name of a note under a memory root. Empty for any other file."""
    for depth, root in enumerate(path.parents[1:]):
        inside = path.parts[-depth - 2 :]
        if root.name == ".pydantic-deep":
            return inside if len(inside) == 2 and inside[0] not in _NOT_AGENTS else ()
        if root.parts[-2:] == (".deep", "memory"):
            return inside
        # A root that the user chose may be a project's own folder, so there the folder must look like an agent's too.
        if (
            depth < _DEEPEST_NAMESPACE
            and (path.parent.name == "main" or _has_main(path))
            and (root / _RECEIPTS).exists()
        ):
            return inside
    return ()


def _has_main(path: Path) -> bool:
    return path.name == MAIN or path.with_name(MAIN).exists()


def _folder_fault(folders: Sequence[str]) -> str | None:
    if all(folder != "." and _FOLDER_NAME.fullmatch(folder) for folder in folders):
        return None
    return "an agent's or a namespace's name has only letters, digits, dots, dashes and underscores"


class RowsFormat(_Rules, MarkdownFormat[T]):
    """Notes that are rows of a database."""

    templates: tuple[Template, ...] = (
        Template(Kind.NOTE, "Note", collection="Note file", key="Section", hint="A new file name makes a topic note"),
    )

    def name_fault(self, path: PurePath) -> str | None:
        if len(path.parts) < 2:
            return f"name the note with its agent, as in main/{MAIN}"
        return _folder_fault(path.parts[:-1]) or super().name_fault(path)

    def title_of(self, path: PurePath) -> str:
        return " / ".join(path.parts)

    def user_of(self, path: PurePath) -> str | None:
        return "/".join(path.parts[:-2]) or None

    def path_of(self, store: str, collection: str) -> PurePath:
        return PurePosixPath(collection)

    def place_of(self, store: str, path: PurePath) -> tuple[str, str]:
        return store, str(path)


class RowsDocument(MarkdownDocument[T], Recall):
    def load_row(self, name: str, row: Row) -> None:
        if isinstance(row["path"], str) and isinstance(row["content"], str):
            self.load(name, row["content"])
        else:
            self.warn(f"the note “{row['path']}” is not text and was skipped")

    def preview(self, question: Question) -> Preview:
        path = PurePosixPath(question.collection or "")
        main = self._stored.get(str(path.with_name(MAIN)), "")
        return self._snapshot(path, main, question).preview(path.name, self._editors[str(path)].text.records)

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        path = PurePosixPath(question.collection or "")
        return self._snapshot(path, text, question).unseen() if path.name == MAIN else []

    def _snapshot(self, path: PurePosixPath, text: str, question: Question) -> Snapshot:
        beside = [other for other in map(PurePosixPath, self._stored) if other.parent == path.parent]
        return Snapshot(text, [o.name for o in beside if o.name != MAIN and o.suffix == ".md"], None, question)


class NotebookDatabase(RowsFormat[Database], DatabaseFormat):
    name = "pydantic-deep-sqlite"

    def detect(self, probe: Probe) -> Match:
        return Match.CERTAIN if set(FILE_COLUMNS) <= set(probe.tables.get("memory_files", ())) else Match.NO

    def parse(self, backing: Database) -> DatabaseDocument:
        return DatabaseDocument(self, backing)


class DatabaseDocument(RowsDocument[Database]):
    def __init__(self, owner: NotebookDatabase, database: Database) -> None:
        super().__init__(owner, database)
        if not {"memory_files", "memory_metadata"} <= database.tables.keys():
            raise StoreError(self.location, "has no table of memory files" if database.tables else "is empty")
        for row in database.rows("memory_files"):
            self.load_row(row["path"], row)

    def text_for(self, request: Create) -> str:
        name = super().text_for(request)
        return name if name in self.standing_collections() else str(PurePosixPath(name))

    def store(self, name: str, text: str | None) -> None:
        """Stage a note with a new version number.

        Otherwise a write that the agent has already prepared would replace it.
        """
        row = next(self.backing.rows("memory_files", path=name), None)
        if row and not isinstance(row["content"], str):
            raise InvalidEditError(f"the note “{name}” is not text, and is not written over")
        version = self.backing.count_up("memory_metadata", "generation")
        if row is None:
            self.backing.insert("memory_files", {"path": name, "content": text, "version": version})
        elif text is None:
            self.backing.delete("memory_files", row[ROWID])
        else:
            self.backing.update("memory_files", row[ROWID], {"content": text, "version": version})
