"""Where Claude Code's auto memory lies, and whether it loads a folder by itself."""

from __future__ import annotations

import os
from pathlib import Path, PurePath

from memdesk.formats.loading import settings_in, texts_in
from memdesk.frameworks.claude.instructions import encoded, root

INDEX = "MEMORY.md"
_OF_SUBAGENTS = ("agent-memory", "agent-memory-local")
NOT_LOADED = (
    "Claude Code does not load this folder by itself, and no setting or link of yours leads to it. "
    "The agent reads it only where a context file or a hook says so."
)


def memory_folder_of(path: PurePath) -> PurePath | None:
    """The folder of the index that a note belongs to. Topics may lie in folders of their own."""
    for folder in path.parents[:3]:
        above = folder.parent.parent
        is_in_a_project = folder.name == "memory" and above.name == "projects"
        is_claudes = above.parent.name == ".claude" or folder.parent.name.startswith("-")
        if is_in_a_project and (is_claudes or above.parent == root()):
            return folder
        if is_kept_by_hand(folder):
            return folder
        if folder.parent.name in _OF_SUBAGENTS and (above.name == ".claude" or above == root()):
            return folder
    return None


def is_kept_by_hand(folder: PurePath) -> bool:
    """People keep memory in a project's .claude/memory, where Claude Code does not look by itself."""
    return folder.name == "memory" and folder.parent.name == ".claude"


def is_loaded(folder: Path) -> bool:
    """Whether Claude Code gives this folder's index to a session, as it does if a setting or a link leads there."""
    if not is_kept_by_hand(folder):
        return True
    files = (root() / "settings.json", folder.parent / "settings.json", folder.parent / "settings.local.json")
    named = [place for file in files for place in texts_in(settings_in(file).get("autoMemoryDirectory"))]
    places = [str(root() / "projects" / encoded(folder.parents[1]) / "memory"), *map(os.path.expanduser, named)]
    return any(os.path.realpath(folder.parents[1] / place) == os.path.realpath(folder) for place in places)
