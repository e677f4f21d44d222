"""Whether the working folder that a folder under projects/ is named after is still there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePath

from memdesk.formats.loading import texts_in
from memdesk.frameworks.claude.instructions import encoded
from memdesk.model.values import object_in, printable
from memdesk.storage.files.textfile import FileStart
from memdesk.storage.files.versions import file_version

_FIRST_BYTES, _MOST_SESSIONS = 1 << 16, 5
_LONGEST_NAME = 200  # a longer one is cut, and ends in a hash
_PROJECT = re.compile(r"[\\/]projects[\\/](?:-|[A-Za-z]--)[A-Za-z0-9-]*(?=[\\/])")


def gone_project(location: str) -> str:
    """A sentence for a store whose project has been moved or deleted. Otherwise it is empty."""
    if not (found := _PROJECT.search(location)):
        return ""
    project = location[: found.end()]
    name, folder = Path(project).name, _working_folder(project, file_version(project) or object())
    may_be_here = os.path.exists(folder) if folder else (len(name) > _LONGEST_NAME or _may_exist(name))  # noqa: PTH110
    if may_be_here:
        return ""
    return (
        f"Its project's folder, {printable(folder) or f'which Claude Code calls {name}'}, is not on this machine. "
        "If it has moved, sessions in the new place have neither this memory nor these conversations."
    )


@lru_cache(4096)
def _working_folder(project: str, _version: object) -> str:
    """The name cannot be turned back into a path, but a session has the path, or one below it."""
    name = Path(project).name
    for folder in _folders_worked_in(project):
        for each in (folder, *folder.parents):
            if encoded(each)[:_LONGEST_NAME] == name[:_LONGEST_NAME]:
                return str(each)
    return ""


def _folders_worked_in(project: str) -> Iterator[PurePath]:
    for session in sorted(Path(project).glob("*.jsonl"))[:_MOST_SESSIONS]:
        for row in FileStart(str(session), _FIRST_BYTES).data.split(b"\n"):
            yield from map(PurePath, texts_in((object_in(row) or {}).get("cwd")))


def _may_exist(name: str) -> bool:
    top = Path(os.sep if name.startswith("-") else f"{name[0]}:{os.sep}")
    return top.is_absolute() and _may_lie_in(top, name)


def _may_lie_in(folder: Path, name: str) -> bool:
    if encoded(folder) == name:
        return True
    try:
        below = [path for path in folder.iterdir() if f"{name}-".startswith(f"{encoded(path)}-")]
    except OSError as error:
        return isinstance(error, PermissionError)
    return any(_may_lie_in(path, name) for path in below)
