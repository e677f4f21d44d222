"""Markdown that an agent keeps in a project because its instructions say so: a memory bank, or one MEMORY.md."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import PurePath

from memdesk.formats.format import Match
from memdesk.formats.markdown.format import Markdown, new_notes_beside
from memdesk.formats.probe import Probe
from memdesk.frameworks.context_files import ContextDocument, NamedDocument
from memdesk.frameworks.context_readers import FRAMEWORKS_FOLDERS, NAMES, importer_of, is_context
from memdesk.model.changes import Template
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.storage.files.textfile import TextFile

_BANK = re.compile(r"\.?memory[-_]?bank", re.I)
# A folder with one of these files is a program that happens to be called so, and no memory bank.
_PROJECT_MARKS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "__init__.py")
_MEMORY = "MEMORY.md"
_WORKSPACE = "workspace"


def _bank_of(path: PurePath) -> PurePath | None:
    if not any(map(_BANK.fullmatch, path.parts[-4:-1])):
        return None
    bank = next(folder for folder in path.parents if _BANK.fullmatch(folder.name))
    return None if any(os.path.lexists(bank / mark) for mark in _PROJECT_MARKS) else bank


class MemoryBank(Markdown):
    name = "memory-bank"
    framework = "Memory bank"
    comes_and_goes = True

    def detect(self, probe: Probe) -> Match:
        return Match.LIKELY if probe.suffix == ".md" and not self.name_fault(probe.path) else Match.NO

    def parse(self, backing: TextFile) -> BankDocument:
        return BankDocument(self, backing)

    def title_of(self, path: PurePath) -> str:
        bank = _bank_of(path) or path.parent
        return f"{bank.parent.name} / {path.relative_to(bank).as_posix()}"

    def name_fault(self, path: PurePath) -> str | None:
        is_note = path.suffix.lower() == ".md" and _bank_of(path) and not is_context(path)
        return None if is_note else "it would be no note in a memory bank"

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        return new_notes_beside(stores, "Note file")


class BankDocument(ContextDocument):
    def preview(self, question: Question) -> Preview:
        if importer_of(self.backing.path):
            return super().preview(question)
        return Preview(
            notes=["No context file imports this one. An agent opens it where its rules tell it to."],
            unknown="an agent reads a memory bank only if its rules say so",
        )

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        return []


class WorkspaceMemory(Markdown):
    """Only the MEMORY.md is memory. The files beside it are instructions, or the agent's work."""

    name = "workspace-memory"
    framework = "Workspace memory"
    comes_and_goes = True

    def detect(self, probe: Probe) -> Match:
        path = probe.path
        if probe.name != _MEMORY.lower() or self.name_fault(path) or FRAMEWORKS_FOLDERS.intersection(path.parts):
            return Match.NO
        is_workspace = path.parent.name == _WORKSPACE or any(os.path.lexists(path.parent / name) for name in NAMES)
        return Match.LIKELY if is_workspace else Match.BY_FORMAT

    def parse(self, backing: TextFile) -> WorkspaceDocument:
        return WorkspaceDocument(self, backing)

    def title_of(self, path: PurePath) -> str:
        return " / ".join(path.parts[-3 if path.parent.name == _WORKSPACE else -2 :])

    def name_fault(self, path: PurePath) -> str | None:
        return None if path.name == _MEMORY else f"a workspace's memory is called {_MEMORY}"


class WorkspaceDocument(NamedDocument):
    format: WorkspaceMemory

    def preview(self, question: Question) -> Preview:
        if importer_of(self.backing.path):
            return ContextDocument(self.format, self.backing).preview(question)
        return super().preview(question)
