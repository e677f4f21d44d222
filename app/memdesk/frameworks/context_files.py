"""Context files: instructions that the user writes and agents read at every start."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from memdesk.formats.format import Match
from memdesk.formats.imports import Imports, imported_by
from memdesk.formats.links import dead_imports, imported_path, notes_imported_by
from memdesk.formats.loading import Loaded, Read, Start, from_repository_top, text_of
from memdesk.formats.markdown.format import FileDocument, Markdown
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Flaw, Flaws
from memdesk.frameworks import gemini
from memdesk.frameworks.claude import instructions as claude
from memdesk.frameworks.codex import instructions as codex
from memdesk.frameworks.pydantic_deep import instructions
from memdesk.model.changes import Delete, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import AGENT, Fate, Preview, Question, Unseen
from memdesk.model.records import Kind
from memdesk.model.review import Check
from memdesk.storage.files.textfile import TextFile

NAMES = (
    "AGENTS.md",
    "CLAUDE.md",
    "SOUL.md",
    "DEEP.md",
    "GEMINI.md",
    "CONVENTIONS.md",
    "CODING_GUIDELINES.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
    "AGENTS.override.md",
    "CLAUDE.local.md",
)
AGENTS_OWN = {".pydantic-deep", ".deep", ".crystalyse", ".deepcrew", ".definable"}


_DEEP, _CLAUDE, _CODEX, _GEMINI = "pydantic-deep", "Claude Code", "Codex CLI", "Gemini CLI"
_STARTS = {_CLAUDE: claude.start_in, _CODEX: codex.start_in, _GEMINI: gemini.start_in}
_DEEPS_OWN = (".pydantic-deep", ".deep", "DEEP.md")


class _Reader(NamedTuple):
    agent: str
    folder: Path | None  # that the file is for; None for a user's global file
    is_guess: bool = False  # nothing shows that this agent is in use


def is_context(path: PurePath) -> bool:
    named = any(path.as_posix().endswith("/" + name) for name in NAMES)
    is_own = named or _above_rules(path) is not None or gemini.is_private_memory(path)
    return is_own and not AGENTS_OWN & set(path.parts)


def _above_rules(path: PurePath) -> PurePath | None:
    """For one of Claude Code's rules, the folder that holds rules/."""
    folders = (folder.parent for folder in path.parents if folder.name == "rules" and path.suffix == ".md")
    return next((folder for folder in folders if folder.name == ".claude" or folder == claude.root()), None)


def _reader_of(path: Path) -> _Reader:
    """The agent that most likely loads a file."""
    folder = Path(_above_rules(path) or path.parent)
    for agent, root in ((_CLAUDE, claude.root()), (_CODEX, codex.root()), (_GEMINI, gemini.root())):
        if folder == root:
            return _Reader(agent, None)
    if not is_context(path) and (importer := importer_of(path)):
        reader = _reader_of(importer)
        return _Reader(_CLAUDE, reader.folder) if reader.agent not in (_CLAUDE, _GEMINI) else reader
    if gemini.is_private_memory(path):
        return _Reader(_GEMINI, gemini.project_of(path))
    if folder.name == ".claude":
        return _Reader(_CLAUDE, folder.parent)
    if only := {"CLAUDE.local.md": _CLAUDE, "AGENTS.override.md": _CODEX, gemini.NAME: _GEMINI}.get(path.name):
        return _Reader(only, folder)
    folder = folder.parent if folder.name == ".github" else folder
    # Several agents read these two names, so it goes by which of them has left a folder.
    rivals = {
        "CLAUDE.md": [(_CLAUDE, claude.root()), (_CLAUDE, folder / ".claude")],
        "AGENTS.md": [(_CODEX, codex.root()), (_CODEX, folder / "AGENTS.override.md"), (_CLAUDE, claude.root())],
    }
    traces = [*((_DEEP, folder / name) for name in _DEEPS_OWN), *rivals.get(path.name, ())]
    if _is_linked_as_claudes(path):
        traces.append((_CLAUDE, path))
    found = (_Reader(agent, folder) for agent, trace in traces if os.path.lexists(trace))
    return next(found, _Reader(_DEEP, folder, is_guess=True))


def _is_linked_as_claudes(path: Path) -> bool:
    """Projects link CLAUDE.md to another agent's file, so that both agents read one text."""
    link = path.with_name(claude.NAMES[0])
    return link != path and os.path.islink(link) and os.path.realpath(link) == os.path.realpath(path)  # noqa: PTH114


def _imports_of(path: Path) -> list[Path]:
    return notes_imported_by(path) if _has_imports(path) else []


def _has_imports(path: Path) -> bool:
    """Whether an agent that follows imports reads this file. To the others, an @ is only text."""
    if path.name in claude.NAMES or not is_context(path) or _is_linked_as_claudes(path):
        return True
    return _reader_of(path).agent in (_CLAUDE, _GEMINI)


def importer_of(path: Path) -> Path | None:
    """The nearest context file that leads to this one."""
    for folder in path.parents:
        for name in (*claude.NAMES, ".claude/CLAUDE.md", gemini.NAME, "AGENTS.md"):
            if Path(os.path.realpath(path)) in imported_by([folder / name], _imports_of, folder):
                return folder / name
    return None


class ContextFiles(Markdown, Flaws, Imports):
    name = "context"
    framework = "Your file"
    kind = Kind.CONTEXT
    suffixes = (".md", ".cursorrules")
    templates = (Template(Kind.CONTEXT, "Instruction", key="Section"),)
    comes_and_goes = True

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(_GEMINI, gemini.root())]

    def detect(self, probe: Probe) -> Match:
        return Match.LIKELY if is_context(probe.path) else Match.NO

    def parse(self, backing: TextFile) -> ContextDocument:
        return ContextDocument(self, backing)

    def imports_of(self, path: Path) -> list[Path]:
        return _imports_of(path)

    def flaws(self, location: str) -> list[Flaw]:
        with self.connect(location, write=False) as file:
            return list(self.parse(file).flaws()) if file.exists else []

    def title_of(self, path: PurePath) -> str:
        is_tucked_away = path.parent.name in (".github", "memory") or (
            path.parent.name == ".claude" and path.parent != claude.root()
        )
        return " / ".join(path.parts[-3 if is_tucked_away else -2 :])

    def name_fault(self, path: PurePath) -> str | None:
        return None if is_context(path) else f"a context file is one of {', '.join(NAMES)}"

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        offers = []
        for folder in filter(os.path.isdir, sources):
            missing = tuple(n for n in NAMES if is_context(Path(folder, n)) and not os.path.lexists(Path(folder, n)))
            if missing:
                offers.append(
                    (folder, Template(Kind.CONTEXT, "Context file", key="File name", keys=missing, is_file=True))
                )
        return offers


class ContextDocument(FileDocument, Recall):
    def _start(self, question: Question, read: Read) -> Start | None:
        """What the chosen agent loads at its start. None for pydantic-deep, which has its own preview."""
        usual, folder, _ = _reader_of(self.backing.path)
        usual = _DEEP if question.chosen.keys() & instructions.OPTIONS else usual
        agent = question.text(AGENT, "Agent", usual, (*_STARTS, _DEEP))
        if agent == _DEEP:
            return None
        working = question.text("folder", "Working folder", str(folder or "")).strip()
        if working and not os.path.isdir(working := os.path.realpath(os.path.expanduser(working))):  # noqa: PTH111, PTH112
            raise InvalidEditError(f"the working folder {working} does not exist")
        return _STARTS[agent](Path(working) if working else None, question, read)

    def preview(self, question: Question) -> Preview:
        path = self.backing.path
        if (start := self._start(question, text_of)) is None:
            preview = instructions.Context(path, question).preview(NAMES)
            guess = f"Nothing here shows that {_DEEP} is in use. If another agent reads this file, choose that one."
            if self._is_guess(question):
                return replace(
                    preview, notes=[*preview.notes, guess], unknown="nothing shows which agent reads this file"
                )
            return preview
        if all(os.path.realpath(each.path) != os.path.realpath(path) for each in start.files):
            start = start._replace(
                files=[*start.files, Loaded(path, "", Fate.LEFT_OUT, "this agent does not load it there")]
            )
        return start.preview()

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        path = self.backing.path
        if (start := self._start(question, lambda other: text if other == path else text_of(other))) is None:
            return [] if self._is_guess(question) else instructions.Context(path, question).unseen_lines(text)
        return start.unseen_in(path)

    def _is_guess(self, question: Question) -> bool:
        is_chosen = bool(question.chosen.keys() & {AGENT, *instructions.OPTIONS})
        return not is_chosen and _reader_of(self.backing.path).is_guess

    def flaws(self) -> Iterator[Flaw]:
        """Imports of files that do not exist, in the files of the agents that follow them."""
        path = self.backing.path
        if not _has_imports(path):
            return
        others = [path.parent.parent, *from_repository_top(path.parent)[:1]]
        for record, name, likelihood in dead_imports(self.records(), path.parent):
            reason = f"{path.name} imports {name}, which does not exist"
            detail = f"The agent is given nothing in its place. It looks for {imported_path(path.parent, name)}."
            meant = next(filter(os.path.exists, (imported_path(folder, name) for folder in others)), None)
            if meant:
                detail += f" It may mean {meant}: an import's path starts at the file that holds it."
            fix, edits = ("Delete the line", [Delete(record)]) if record.text.strip() == f"@{name}" else ("", [])
            yield Flaw(Check.DAMAGED, reason, [record], "" if meant else fix, edits, detail, likelihood)


class AnyMarkdown(Markdown):
    """A file of any name, which a program can give to its agent as a context file."""

    def parse(self, backing: TextFile) -> NamedDocument:
        return NamedDocument(self, backing)


class NamedDocument(FileDocument, Recall):
    def preview(self, question: Question) -> Preview:
        context = instructions.Context(self.backing.path, question, may_discover=False)
        # Until the user says that it is named, nothing may count it among what an agent is given.
        if context.is_assumed:
            return replace(context.preview(), marks=(), unknown="only your program says whether it loads this file")
        return context.preview()

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        return instructions.Context(self.backing.path, question, may_discover=False).unseen_lines(text)
