"""Notebooks: a MEMORY.md and topic notes for each namespace and agent. Their rules, and their form as files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from memdesk.formats import repairs
from memdesk.formats.format import Match
from memdesk.formats.markdown.format import FileDocument, Markdown, new_notes_beside
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Repairs
from memdesk.frameworks.context_readers import is_context
from memdesk.frameworks.pydantic_deep.snapshot import MAIN, Snapshot
from memdesk.model.changes import Template
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.storage.files.textfile import TextFile

_NOTE_NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]{0,76}\.md")
_FOLDER_NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9_.-]{1,200}")
_RECEIPTS = ".memory-operations.json"
# What else the command line keeps in .pydantic-deep.
_NOT_AGENTS = ("sessions", "skills", "plans", "forks", "logs")
_DEEPEST_NAMESPACE = 6
_LARGEST = 65_536


class NotebookRules:
    """What holds for a notebook wherever it is stored."""

    framework: str = "pydantic-deep"

    def name_fault(self, path: PurePath) -> str | None:
        if is_note_name(path.name):
            return None
        return "a note's name has only letters, digits, dots, dashes and underscores, and ends in .md"

    def removal_fault(self, path: PurePath) -> str | None:
        if path.name == MAIN:
            return f"{MAIN} is the agent's main notebook: it can be cleared, but not deleted or renamed"
        return None

    def text_fault(self, old: str, new: str) -> str | None:
        too_long = len(new) > max(_LARGEST, len(old))
        return f"pydantic-deep can no longer write to a note of over {_LARGEST:,} characters" if too_long else None


class Notebooks(NotebookRules, Markdown, Repairs):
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
        return folder_fault(inside[:-1]) or super().name_fault(path)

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
        # How many parts of the path lie below the memory root, and how many name that root in the workspace.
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
    if fault := folder_fault(inside):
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


def folder_fault(folders: Sequence[str]) -> str | None:
    if all(folder != "." and _FOLDER_NAME.fullmatch(folder) for folder in folders):
        return None
    return "an agent's or a namespace's name has only letters, digits, dots, dashes and underscores"
