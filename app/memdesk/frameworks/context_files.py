"""Context files: instructions that the user writes and agents read at every start."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from memdesk.formats.format import Match
from memdesk.formats.imports import Imports
from memdesk.formats.links import dead_imports, imported_path
from memdesk.formats.loading import Loaded, Read, Start, from_repository_top, text_of
from memdesk.formats.markdown.format import FileDocument, Markdown
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Flaw, Flaws
from memdesk.frameworks import gemini
from memdesk.frameworks.claude import instructions as claude
from memdesk.frameworks.codex import instructions as codex
from memdesk.frameworks.context_readers import (
    CLAUDE,
    CODEX,
    DEEP,
    GEMINI,
    NAMES,
    has_imports,
    imports_of,
    is_context,
    reader_of,
)
from memdesk.frameworks.pydantic_deep import instructions
from memdesk.model.changes import Delete, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import AGENT, Fate, Preview, Question, Unseen
from memdesk.model.records import Kind
from memdesk.model.review import Check
from memdesk.storage.files.textfile import TextFile

_STARTS = {CLAUDE: claude.start_in, CODEX: codex.start_in, GEMINI: gemini.start_in}


class ContextFiles(Markdown, Flaws, Imports):
    name = "context"
    framework = "Your file"
    kind = Kind.CONTEXT
    suffixes = (".md", ".cursorrules")
    templates = (Template(Kind.CONTEXT, "Instruction", key="Section"),)
    comes_and_goes = True

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(GEMINI, gemini.root())]

    def detect(self, probe: Probe) -> Match:
        return Match.LIKELY if is_context(probe.path) else Match.NO

    def parse(self, backing: TextFile) -> ContextDocument:
        return ContextDocument(self, backing)

    def imports_of(self, path: Path) -> list[Path]:
        return imports_of(path)

    def flaws(self, location: str) -> list[Flaw]:
        with self.connect(location, write=False) as file:
            return list(self.parse(file).flaws()) if file.exists else []

    def title_of(self, path: PurePath) -> str:
        is_projects_claude = path.parent.name == ".claude" and path.parent != claude.root()
        is_in_a_subfolder = is_projects_claude or path.parent.name in (".github", "memory")
        return " / ".join(path.parts[-3 if is_in_a_subfolder else -2 :])

    def name_fault(self, path: PurePath) -> str | None:
        return None if is_context(path) else f"a context file is one of {', '.join(NAMES)}"

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        offers = []
        for folder in filter(os.path.isdir, sources):
            missing = tuple(n for n in NAMES if is_context(Path(folder, n)) and not os.path.lexists(Path(folder, n)))
            if missing:
                template = Template(Kind.CONTEXT, "Context file", key="File name", keys=missing, is_file=True)
                offers.append((folder, template))
        return offers


class ContextDocument(FileDocument, Recall):
    def _start(self, question: Question, read: Read) -> Start | None:
        """What the chosen agent loads at its start. None for pydantic-deep, which has its own preview."""
        usual, folder, _ = reader_of(self.backing.path)
        usual = DEEP if question.chosen.keys() & instructions.OPTIONS else usual
        agent = question.text(AGENT, "Agent", usual, (*_STARTS, DEEP))
        if agent == DEEP:
            return None
        working = question.text("folder", "Working folder", str(folder or "")).strip()
        if working:
            working = os.path.realpath(os.path.expanduser(working))  # noqa: PTH111
            if not os.path.isdir(working):  # noqa: PTH112
                raise InvalidEditError(f"the working folder {working} does not exist")
        return _STARTS[agent](Path(working) if working else None, question, read)

    def preview(self, question: Question) -> Preview:
        path = self.backing.path
        if (start := self._start(question, text_of)) is None:
            preview = instructions.Context(path, question).preview(NAMES)
            guess = f"Nothing here shows that {DEEP} is in use. If another agent reads this file, choose that one."
            if self._is_guess(question):
                return replace(
                    preview, notes=[*preview.notes, guess], unknown="nothing shows which agent reads this file"
                )
            return preview
        if all(os.path.realpath(each.path) != os.path.realpath(path) for each in start.files):
            unloaded = Loaded(path, "", Fate.LEFT_OUT, "this agent does not load it there")
            start = start._replace(files=[*start.files, unloaded])
        return start.preview()

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        path = self.backing.path
        if (start := self._start(question, lambda other: text if other == path else text_of(other))) is None:
            return [] if self._is_guess(question) else instructions.Context(path, question).unseen_lines(text)
        return start.unseen_in(path)

    def _is_guess(self, question: Question) -> bool:
        is_chosen = bool(question.chosen.keys() & {AGENT, *instructions.OPTIONS})
        return not is_chosen and reader_of(self.backing.path).is_guess

    def flaws(self) -> Iterator[Flaw]:
        """Imports of files that do not exist, in the files of the agents that follow them."""
        path = self.backing.path
        if not has_imports(path):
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
