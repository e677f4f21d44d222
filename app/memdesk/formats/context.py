"""Context files: instructions that the user writes and agents read at every start."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path, PurePath

from memdesk.formats.base import Match
from memdesk.formats.markdown import FileDocument, Markdown
from memdesk.formats.probe import Probe
from memdesk.formats.pydantic_deep import instructions
from memdesk.model.changes import Template
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.model.records import Kind
from memdesk.storage.textfile import TextFile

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
_AGENTS_OWN = {".pydantic-deep", ".deep", ".crystalyse", ".deepcrew", ".definable"}


def _is_context(path: PurePath) -> bool:
    named = any(path.as_posix().endswith("/" + name) for name in NAMES)
    return named and not _AGENTS_OWN & set(path.parts)


class ContextFiles(Markdown):
    name = "context"
    framework = "Your file"
    kind = Kind.CONTEXT
    suffixes = (".md", ".cursorrules")
    templates = (Template(Kind.CONTEXT, "Instruction", key="Section"),)
    comes_and_goes = True

    def detect(self, probe: Probe) -> Match:
        return Match.LIKELY if _is_context(probe.path) else Match.NO

    def parse(self, backing: TextFile) -> ContextDocument:
        return ContextDocument(self, backing)

    def title_of(self, path: PurePath) -> str:
        return " / ".join(path.parts[-3 if path.parent.name == ".github" else -2 :])

    def name_fault(self, path: PurePath) -> str | None:
        return None if _is_context(path) else f"a context file is one of {', '.join(NAMES)}"

    def file_offers(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        offers = []
        for folder in filter(os.path.isdir, sources):
            missing = tuple(n for n in NAMES if _is_context(Path(folder, n)) and not os.path.lexists(Path(folder, n)))
            if missing:
                offers.append(
                    (folder, Template(Kind.CONTEXT, "Context file", key="File name", keys=missing, is_file=True))
                )
        return offers


class ContextDocument(FileDocument):
    def preview(self, question: Question) -> Preview:
        path = self.backing.path
        return instructions.preview(path.parents[path.parent.name == ".github"], NAMES, question)

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        return instructions.unseen_lines(self.backing.path.name, text, question)
