"""File names on Windows and macOS, where capitals usually make no difference and Windows forbids some names."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

HAS_WINDOWS_RULES = sys.platform == "win32"
# From Microsoft's "Naming Files, Paths, and Namespaces".
_FORBIDDEN_ON_WINDOWS = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_DEVICE_ON_WINDOWS = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)


def why_no_file_name(name: str) -> str | None:
    """Why this system cannot give a file that name, or None if it can."""
    if not HAS_WINDOWS_RULES or name in (".", ".."):
        return None
    if _FORBIDDEN_ON_WINDOWS.search(name):
        return "on Windows, a file's name cannot hold any of < > : \" / \\ | ? *"
    if device := _DEVICE_ON_WINDOWS.fullmatch(name):
        return f"Windows keeps the name “{device[1]}” for a device; choose another"
    if name.endswith((".", " ")):
        return "on Windows, a file's name cannot end in a dot or a space"
    return None


def why_no_new_file(path: Path) -> str | None:
    """Why this system cannot make a file at that path. None if it can, or if one is there."""
    fault = next(filter(None, map(why_no_file_name, path.parts[1:])), None)
    return fault if fault and not os.path.isfile(path) else None  # noqa: PTH113 - Path raises for a device


def inside(folder: str | Path, name: str) -> Path:
    """Without the dot, Windows would take the start of "a:b.md" for a drive."""
    return Path(folder, f"./{name}")


def is_respelling(path: str | Path, other: str | Path) -> bool:
    """Whether two paths differ at most in their capitals, and the disk takes them for the same file or folder."""
    try:
        return _folded(path) == _folded(other) and os.path.samestat(os.lstat(path), os.lstat(other))
    except (OSError, ValueError):
        return False


def ignores_case(path: Path) -> bool:
    """Whether the disk would take other capitals for any part of this path."""
    return any(map(_name_ignores_case, (path, *path.parents)))


def spelled_as_on_disk(path: Path, start: Path) -> Path:
    """The path below `start`, with the capitals that the disk has for each part that exists."""
    spelled = start
    for name in path.parts[len(start.parts) :]:
        spelled = inside(spelled, _name_on_disk(inside(spelled, name)))
    return spelled


def former_spellings(paths: Iterable[str]) -> set[str]:
    """Those paths that lead to the same file as another of them, which has the capitals that the disk has."""
    alike = defaultdict(list)
    for path in paths:
        alike[_folded(path)].append(path)
    return {
        path
        for group in alike.values()
        if len(group) > 1
        for path in group
        if (name := _name_on_disk(Path(path))) != Path(path).name and str(Path(path).with_name(name)) in group
    }


def _name_on_disk(path: Path) -> str:
    if _name_ignores_case(path):
        with suppress(OSError), os.scandir(path.parent) as entries:
            alike = [entry.name for entry in entries if _folded(entry.name) == _folded(path.name)]
            if len(alike) == 1:
                return alike[0]
    return path.name


def _name_ignores_case(path: Path) -> bool:
    other = inside(path.parent, path.name.swapcase())
    return other.name != path.name and is_respelling(path, other)


def _folded(path: str | Path) -> str:
    return unicodedata.normalize("NFC", os.fspath(path)).casefold()
