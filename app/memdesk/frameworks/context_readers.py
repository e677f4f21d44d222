"""Which files are context files, and which agent most likely reads each."""

from __future__ import annotations

import os
from pathlib import Path, PurePath
from typing import NamedTuple

from memdesk.formats.imports import imported_by
from memdesk.formats.links import notes_imported_by
from memdesk.frameworks import gemini
from memdesk.frameworks.claude import instructions as claude
from memdesk.frameworks.codex import instructions as codex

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
# A file in one of these is that framework's own, whatever it is called.
FRAMEWORKS_FOLDERS = {".pydantic-deep", ".deep", ".crystalyse", ".deepcrew", ".definable"}
DEEP, CLAUDE, CODEX, GEMINI = "pydantic-deep", "Claude Code", "Codex CLI", "Gemini CLI"
_SIGNS_OF_DEEP = (".pydantic-deep", ".deep", "DEEP.md")


class Reader(NamedTuple):
    agent: str
    folder: Path | None  # that the file is for; None for a user's global file
    is_guess: bool = False  # nothing shows that this agent is in use


def is_context(path: PurePath) -> bool:
    named = any(path.as_posix().endswith("/" + name) for name in NAMES)
    is_own = named or _above_rules(path) is not None or gemini.is_private_memory(path)
    return is_own and not FRAMEWORKS_FOLDERS & set(path.parts)


def _above_rules(path: PurePath) -> PurePath | None:
    """For one of Claude Code's rules, the folder that holds rules/."""
    folders = (folder.parent for folder in path.parents if folder.name == "rules" and path.suffix == ".md")
    return next((folder for folder in folders if folder.name == ".claude" or folder == claude.root()), None)


def reader_of(path: Path) -> Reader:
    """The agent that most likely loads a file."""
    folder = Path(_above_rules(path) or path.parent)
    for agent, root in ((CLAUDE, claude.root()), (CODEX, codex.root()), (GEMINI, gemini.root())):
        if folder == root:
            return Reader(agent, None)
    if not is_context(path) and (importer := importer_of(path)):
        reader = reader_of(importer)
        return Reader(CLAUDE, reader.folder) if reader.agent not in (CLAUDE, GEMINI) else reader
    if gemini.is_private_memory(path):
        return Reader(GEMINI, gemini.project_of(path))
    if folder.name == ".claude":
        return Reader(CLAUDE, folder.parent)
    if only := {"CLAUDE.local.md": CLAUDE, "AGENTS.override.md": CODEX, gemini.NAME: GEMINI}.get(path.name):
        return Reader(only, folder)
    folder = folder.parent if folder.name == ".github" else folder
    # Several agents read these two names, so look for a file or folder that one of them has left.
    rivals = {
        "CLAUDE.md": [(CLAUDE, claude.root()), (CLAUDE, folder / ".claude")],
        "AGENTS.md": [(CODEX, codex.root()), (CODEX, folder / "AGENTS.override.md"), (CLAUDE, claude.root())],
    }
    traces = [*((DEEP, folder / name) for name in _SIGNS_OF_DEEP), *rivals.get(path.name, ())]
    if _is_linked_as_claudes(path):
        traces.append((CLAUDE, path))
    found = (Reader(agent, folder) for agent, trace in traces if os.path.lexists(trace))
    return next(found, Reader(DEEP, folder, is_guess=True))


def _is_linked_as_claudes(path: Path) -> bool:
    """Projects link CLAUDE.md to another agent's file, so that both agents read one text."""
    link = path.with_name(claude.NAMES[0])
    return link != path and os.path.islink(link) and os.path.realpath(link) == os.path.realpath(path)  # noqa: PTH114


def imports_of(path: Path) -> list[Path]:
    return notes_imported_by(path) if has_imports(path) else []


def has_imports(path: Path) -> bool:
    """Whether an agent that follows imports reads this file. To the others, an @ is only text."""
    if path.name in claude.NAMES or not is_context(path) or _is_linked_as_claudes(path):
        return True
    return reader_of(path).agent in (CLAUDE, GEMINI)


def importer_of(path: Path) -> Path | None:
    """The nearest context file that imports this one, directly or through others."""
    for folder in path.parents:
        for name in (*claude.NAMES, ".claude/CLAUDE.md", gemini.NAME, "AGENTS.md"):
            if Path(os.path.realpath(path)) in imported_by([folder / name], imports_of, folder):
                return folder / name
    return None
