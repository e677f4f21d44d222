"""The files that Claude Code loads when it starts in a folder, in its order."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from memdesk.formats.links import imported_path, imports_in
from memdesk.formats.loading import (
    Loaded,
    Read,
    Start,
    agents_root,
    from_repository_top,
    left_out,
    settings_in,
    texts_in,
)
from memdesk.frameworks.claude.text import body_of, front_matter_of, index_as_loaded
from memdesk.model.previews import Fate, Question

NAMES = ("CLAUDE.md", "CLAUDE.local.md")
_MANAGED_BY_PLATFORM = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
# Where an administrator puts instructions for every user.
MANAGED = Path(_MANAGED_BY_PLATFORM.get(sys.platform, "/etc/claude-code"))
_MOST_HOPS = 4
_LARGEST = 4 << 20
_NO_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".zip")


def root() -> Path:
    return agents_root("CLAUDE_CONFIG_DIR", ".claude")


def encoded(folder: PurePath) -> str:
    """A working folder's name under projects/."""
    return re.sub(r"[^a-zA-Z0-9]", "-", str(folder))


def start_in(folder: Path | None, question: Question, read: Read) -> Start:
    loader = _Loader(folder, read)
    for path in (MANAGED / NAMES[0], root() / NAMES[0], *_rules(root())):
        loader.load(path, anywhere=True)
    global_count = len(loader.files)
    folders = [*reversed(folder.parents), folder] if folder else []
    for each in folders:
        for path in (each / NAMES[0], each / ".claude" / NAMES[0], *_rules(each / ".claude"), each / NAMES[1]):
            loader.load(path)
    has_own = any(each.path.name in NAMES for each in loader.files[global_count:])
    for path in (each / name for each in folders for name in ("AGENTS.md", ".claude/AGENTS.md")):
        if path.parent != root():
            loader.load(path, why_not="Claude Code reads it only where there is no CLAUDE.md" if has_own else "")
    for top in from_repository_top(folder)[:1]:
        index = root() / "projects" / encoded(top) / "memory" / "MEMORY.md"
        if text := read(index):
            loader.files.append(index_as_loaded(index, text))
    notes = [
        f"As Claude Code loads them when it starts in {folder or 'any folder'}, without its own words around them.",
        "Front matter and block comments are left out. Files in deeper folders load once it works there.",
    ]
    text = "\n\n".join(f"Contents of {each.path}:\n\n{each.text}" for each in loader.files if each.text)
    return Start(loader.files, text, notes)


def _rules(folder: Path) -> list[Path]:
    return sorted((folder / "rules").rglob("*.md"))


class _Loader:
    def __init__(self, folder: Path | None, read: Read) -> None:
        self.files: list[Loaded] = []
        self._folder, self._read = folder, read
        self._loaded: set[str] = set()
        own = [folder / ".claude" / name for name in ("settings.json", "settings.local.json")] if folder else []
        settings = map(settings_in, [root() / "settings.json", *own])
        self._excluded = [pattern for each in settings for pattern in texts_in(each.get("claudeMdExcludes"))]

    def load(self, path: Path, *, anywhere: bool = False, hops: int = 0, why_not: str = "") -> None:
        """Add a file and those that it imports. With `why_not`, only list it as left out for that reason.

        `anywhere` says whether it may import files from outside the working folder.
        """
        if os.path.realpath(path) in self._loaded or (text := self._read(path)) is None:
            return
        if why_not:  # no finding, since the file may well be meant for another agent or for a person
            if not any(each.path == path for each in self.files):
                self.files.append(Loaded(path, "", Fate.LEFT_OUT, why_not))
            return
        self._loaded.add(os.path.realpath(path))
        self.files = [each for each in self.files if each.path != path]
        if len(text.encode(errors="replace")) > _LARGEST:
            self.files.append(left_out(path, text, "Claude Code skips a file of over 4 MiB"))
        elif any(fnmatchcase(path.as_posix(), pattern) for pattern in self._excluded):
            self.files.append(Loaded(path, "", Fate.LEFT_OUT, "the setting claudeMdExcludes names it"))
        elif "rules" in path.parts and not hops and re.search(r"(?m)^paths\s*:", front_matter_of(text)):
            self.files.append(Loaded(path, "", Fate.LEFT_OUT, "it loads once the agent opens a file of its paths"))
        else:
            body = body_of(text)
            self.files.append(Loaded(path, body, reason="it is imported" if hops else ""))
            for target in _imports(path, body):
                barred = self._why_not_imported(target, anywhere, hops)
                self.load(target, anywhere=anywhere, hops=hops + 1, why_not=barred)

    def _why_not_imported(self, target: Path, anywhere: bool, hops: int) -> str:
        if hops == _MOST_HOPS:
            return f"imports go only {_MOST_HOPS} deep"
        is_allowed = anywhere or (self._folder and target.is_relative_to(self._folder))
        return "" if is_allowed else "it is outside the working folder, and loads only once you have approved that"


def _imports(path: Path, body: str) -> Iterator[Path]:
    return (imported_path(path.parent, name) for name in imports_in(body) if not name.lower().endswith(_NO_TEXT))
