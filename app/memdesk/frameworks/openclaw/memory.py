"""The Markdown files of an OpenClaw workspace. OpenClaw indexes them anew by itself, so its database needs no edit."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path, PurePath

from memdesk.formats.format import Match
from memdesk.formats.loading import Read, Start, agents_root, text_of
from memdesk.formats.markdown.format import FileDocument, Markdown
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.remains import Remains
from memdesk.frameworks.openclaw import prompt
from memdesk.model.changes import Template
from memdesk.model.previews import Preview, Question, Unseen, marks_by_line
from memdesk.model.records import Collection, Kind
from memdesk.model.times import parse_time
from memdesk.storage.files.textfile import TextFile

FRAMEWORK = "OpenClaw"
DATABASES = "agents/*/agent/openclaw-agent.sqlite"
# AGENTS.md and SOUL.md are the user's own, and are context files.
_NAMES = ("MEMORY.md", "USER.md", "IDENTITY.md", "DREAMS.md")
_NOTES = "memory"
_SEARCHED = "the agent reaches it only by searching or reading its memory"


def root() -> Path:
    return agents_root("OPENCLAW_STATE_DIR", ".openclaw")


def _is_root(folder: Path) -> bool:
    return folder == root() or os.path.lexists(folder / "openclaw.json") or any(folder.glob(DATABASES))


def holds_credentials(path: Path) -> bool:
    """Whether the file is in one of the folders in which OpenClaw keeps its tokens."""
    return any(folder.name in ("state", "credentials") and _is_root(folder.parent) for folder in path.parents)


def _is_workspace(folder: Path) -> bool:
    if all(os.path.lexists(folder / name) for name in prompt.IN_ORDER[:3]):
        return True
    return folder.name.startswith("workspace") and _is_root(folder.parent)


def _workspace_of(path: PurePath) -> Path | None:
    """The workspace whose memory this file is."""
    folders = [path.parent] if path.name in _NAMES else []
    folders += [folder.parent for folder in path.parents if folder.name == _NOTES and path.suffix == ".md"]
    return next(filter(_is_workspace, map(Path, folders)), None)


def _root_of(workspace: Path) -> Path:
    return workspace.parent if _is_root(workspace.parent) else root()


class OpenClawMemory(Markdown, Remains):
    name = "openclaw-memory"
    framework = FRAMEWORK
    suffixes = (".md",)
    comes_and_goes = True

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(FRAMEWORK, root())]

    def detect(self, probe: Probe) -> Match:
        if _workspace_of(probe.path):
            return Match.CERTAIN
        is_named_so = probe.path.name in _NAMES or (probe.suffix == ".md" and probe.inside(_NOTES))
        return Match.BY_FORMAT if is_named_so else Match.NO

    def parse(self, backing: TextFile) -> WorkspaceDocument:
        return WorkspaceDocument(self, backing)

    def title_of(self, path: PurePath) -> str:
        return " / ".join(path.parts[-2:])

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        folders = dict.fromkeys(Path(store).parent for store in stores)
        template = Template(Kind.NOTE, "Daily note", key="File name", is_file=True)
        return [(str(folder), template) for folder in folders if folder.name == _NOTES]

    def name_fault(self, path: PurePath) -> str | None:
        return None if _workspace_of(path) else f"OpenClaw's memory is {', '.join(_NAMES)} and the notes in {_NOTES}/"

    def removal_fault(self, path: PurePath) -> str | None:
        return super().removal_fault(path) if path.name in _NAMES else None

    def files_with_copies(self, location: str) -> list[Path]:
        """Its index of the notes lies in the agents' databases."""
        folder = _root_of(_workspace_of(Path(location)) or Path(location).parent)
        return [*folder.glob(DATABASES), *folder.glob(f"{DATABASES}-wal")]


class WorkspaceDocument(FileDocument, Recall):
    def collection(self, name: str) -> Collection:
        group = super().collection(name)
        return Collection(group.name, group.kind, group.title, group.shape, time=_day_of(name))

    def _start(self, question: Question, read: Read) -> Start | None:
        """None for a file that is not in the prompt."""
        path = self.backing.path
        workspace = _workspace_of(path) or path.parent
        is_loaded = path.parent == workspace and path.name in prompt.IN_ORDER
        return prompt.start_in(workspace, _root_of(workspace), question, read) if is_loaded else None

    def preview(self, question: Question) -> Preview:
        if (start := self._start(question, text_of)) is None:
            return Preview(notes=[f"This is not in the system prompt: {_SEARCHED}."], unknown=_SEARCHED)
        others = start._replace(files=[each for each in start.files if each.path != self.backing.path]).preview()
        marks = [*marks_by_line(self.records(), start.unseen_in(self.backing.path)), *others.marks]
        return Preview(start.text, marks, start.notes, start.budget, start.counted)

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        start = self._start(question, lambda path: text if path == self.backing.path else text_of(path))
        return start.unseen_in(self.backing.path) if start else []


def _day_of(name: str) -> datetime | None:
    day = re.match(r"\d{4}-\d\d-\d\d", name)
    return parse_time(day[0]) if day else None
