"""Shared by the coding agents: finding their folders, and showing the files that they load at a start."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memdesk.model.errors import StoreError
from memdesk.model.previews import Fate, Mark, Preview, Unseen
from memdesk.model.records import collection_id
from memdesk.model.values import Fields, object_in
from memdesk.storage.files.settled import read_settled

# A file's text as an agent decodes it, or None if there is none.
Read = Callable[[Path], str | None]


class Loaded(NamedTuple):
    path: Path
    text: str = ""
    fate: Fate = Fate.GIVEN
    reason: str = ""
    unseen: Sequence[Unseen] = ()  # lines that a user would expect the agent to be given


class Start(NamedTuple):
    """What an agent loads when it starts in some folder."""

    files: Sequence[Loaded]
    text: str
    notes: Sequence[str]
    budget: int | None = None
    counted: int | None = None

    def unseen_in(self, path: Path) -> list[Unseen]:
        return [span for each in self.files if each.path == path for span in each.unseen]

    def preview(self) -> Preview:
        marks = [
            Mark(collection_id(str(each.path), each.path.name), str(each.path), each.fate, each.reason)
            for each in self.files
        ]
        return Preview(self.text, marks, self.notes, self.budget, self.counted)


def agents_root(variable: str, name: str) -> Path:
    return Path(os.path.realpath(os.environ.get(variable) or Path.home() / name))


def text_of(path: Path) -> str | None:
    try:
        return read_settled(path, 0.25).data.decode(errors="replace")
    except (StoreError, ValueError):
        return None


def settings_in(path: Path) -> Fields:
    return object_in((text_of(path) or "").removeprefix("\ufeff")) or {}


def texts_in(value: Any) -> list[str]:
    """A setting that is one text or a list of them."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def from_repository_top(folder: Path | None) -> list[Path]:
    """The folders from the top of its git repository down to this one. Outside one, only itself."""
    folders = [*reversed(folder.parents), folder] if folder else []
    tops = [number for number, each in enumerate(folders) if os.path.lexists(each / ".git")]
    return folders[tops[-1] if tops else -1 :]


def left_out(path: Path, text: str, reason: str) -> Loaded:
    return Loaded(path, "", Fate.LEFT_OUT, reason, [Unseen(0, text.count("\n") + 1, reason)])


def javascript_length(text: str) -> int:
    """The length by which an agent written in JavaScript measures a text. An emoji counts as two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def outside_code(text: str) -> str:
    """The text with fenced code and code spans blanked out. Its length stays the same."""
    code = r"(?ms)^ {0,3}(`{3,}|~{3,})[^`\n]*$.*?(?:^ {0,3}\1[`~]*[ \t\r]*$|\Z)|(?<!`)(`+)(?!`)[^\n]*?(?<!`)\2(?!`)"
    return re.sub(code, lambda found: re.sub(r"[^\n]", "\0", found[0]), text)
