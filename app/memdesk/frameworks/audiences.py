"""Who is given what: which files one agent reads together, and whose memory a record is."""

from __future__ import annotations

from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from memdesk.frameworks.claude.instructions import encoded
from memdesk.frameworks.context_readers import CLAUDE, CODEX, DEEP, GEMINI
from memdesk.model.records import Kind, Record

# By how a context file's name starts. Projects copy one text into each agent's file on purpose.
_AGENT_BY_NAME = {"CLAUDE": CLAUDE, "AGENTS": CODEX, "GEMINI": GEMINI, "SOUL": DEEP, "DEEP": DEEP}
_AGENTS_FOLDERS = {".claude": CLAUDE, ".codex": CODEX, ".gemini": GEMINI}
# In a file's name, these say who reads it and not what it is about.
AGENT_WORDS = ["claude", "gemini"]
# For memory below a folder of the first name, the conversations are below the second.
_FOLDERS_OF_CONVERSATIONS = {
    ".crystalyse": ".crystalyse",
    ".definable": ".definable",
    ".deep": ".pydantic-deep",
    ".pydantic-deep": ".pydantic-deep",
}
_ANY_DEPTH = 100
_WITH_NAMESPACES = ("langgraph-sqlite", "postgresql")


class Audience(NamedTuple):
    """The agent that is given a file, and where."""

    agent: str
    folder: PurePath  # the file is given in this folder and below it
    # Claude Code's memory of one project is given only there. This is its name under projects/, which is made from a
    # path. `folder` is then the home that holds .claude.
    project: str = ""

    def overlaps(self, other: Audience) -> bool:
        """Whether one run of the agent can be given both files."""
        if self.agent != other.agent:
            return False
        if self.project and other.project:
            return self == other
        if self.project or other.project:
            memory, file = (self, other) if self.project else (other, self)
            return memory._lies_in(file.folder)
        return self.folder.is_relative_to(other.folder) or other.folder.is_relative_to(self.folder)

    def _lies_in(self, folder: PurePath) -> bool:
        """Whether the project of this memory is that folder, or lies below it."""
        if self.folder.is_relative_to(folder) or f"{self.project}-".startswith(f"{encoded(folder)}-"):
            return True
        # A home that was copied from another machine keeps the names that its projects had there.
        return folder.is_relative_to(self.folder) and self.project.endswith(
            f"-{encoded(folder.relative_to(self.folder))}"
        )


@lru_cache(8192)
def audience_of(store: str, format_name: str) -> Audience | None:
    """None for a store whose place does not tell which runs read it."""
    path = PurePath(store)
    if format_name == "claude-memory":
        return _of_claude_memory(path)
    if format_name == "pydantic-deep-notebook":
        return Audience(f"{DEEP} notebook", path.parent, path.parent.name)
    if format_name != "context":
        return None
    own_folder = next((folder for folder in path.parents if folder.name in _AGENTS_FOLDERS), None)
    if own_folder and (own_folder == path.parent or "rules" in path.relative_to(own_folder).parts):
        return Audience(_AGENTS_FOLDERS[own_folder.name], own_folder.parent)
    return Audience(_AGENT_BY_NAME.get(path.name.partition(".")[0], path.name), path.parent)


def _of_claude_memory(path: PurePath) -> Audience:
    for folder in path.parents:
        if folder.name == "memory" and folder.parent.name == ".claude":
            return Audience(CLAUDE, folder.parent.parent)
        if folder.name == "memory" and folder.parent.parent.name == "projects":
            return Audience(CLAUDE, folder.parent.parent.parent.parent, folder.parent.name)
    return Audience(f"{CLAUDE} in {path.parent}", path.parent)  # a subagent's memory, or a copy


def conversations_folder(store: str, format_name: str) -> tuple[PurePath, int]:
    """The folder in which the agent of this memory keeps its conversations, and how many levels down they may lie."""
    path = PurePath(store)
    if format_name == "claude-memory" and (project := _of_claude_memory(path).project):
        return next(folder for folder in path.parents if folder.name == project), _ANY_DEPTH
    for folder in path.parents:
        if name := _FOLDERS_OF_CONVERSATIONS.get(folder.name):
            return folder.with_name(name), _ANY_DEPTH
    return path.parent, 2


def format_of_far_conversations(format_name: str) -> str | None:
    """The format of conversations that this memory draws on wherever they lie.

    Crystalyse keeps its discoveries in the home folder, and its runs in whichever folder it was started in.
    """
    return "crystalyse-run" if format_name == "crystalyse-discoveries" else None


def owner_of(record: Record) -> str:
    """The user or the namespace that a record belongs to. It is empty if the store does not say."""
    if record.user:
        return record.user
    return record.collection if record.kind is Kind.ENTRY and record.format in _WITH_NAMESPACES else ""
