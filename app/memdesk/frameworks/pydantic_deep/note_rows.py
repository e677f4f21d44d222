"""Notebooks whose notes are rows of a database, and the harness's own SQLite file of them."""

from __future__ import annotations

from pathlib import PurePath, PurePosixPath
from typing import TypeVar

from memdesk.formats.databases import DatabaseFormat
from memdesk.formats.format import Match
from memdesk.formats.markdown.format import MarkdownDocument, MarkdownFormat
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.frameworks.pydantic_deep.notebooks import NotebookRules, folder_fault
from memdesk.frameworks.pydantic_deep.snapshot import MAIN, Snapshot
from memdesk.model.changes import Create, Template
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.model.records import Kind
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import ROWID, Row, Tables

T = TypeVar("T", bound=Tables)
FILE_COLUMNS = ("path", "content", "version", "last_operation_id")


class RowsFormat(NotebookRules, MarkdownFormat[T]):
    """Notes that are rows of a database."""

    templates: tuple[Template, ...] = (
        Template(Kind.NOTE, "Note", collection="Note file", key="Section", hint="A new file name makes a topic note"),
    )

    def name_fault(self, path: PurePath) -> str | None:
        if len(path.parts) < 2:
            return f"name the note with its agent, as in main/{MAIN}"
        return folder_fault(path.parts[:-1]) or super().name_fault(path)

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
