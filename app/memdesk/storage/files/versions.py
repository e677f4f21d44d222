"""Telling from a file's metadata whether it changed, and whether it may be written."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from memdesk.hook.run_folder import why_ended
from memdesk.storage.files.sharing import resolved, status_of

T = TypeVar("T")

# Equal to no version, itself included: the file changed so lately that its clock may hide a further change.
UNSURE = ""
MISSING = "missing"

_FINE_TICK_NS = 30_000_000
_COARSE_TICK_NS = 2_100_000_000


def file_version(path: str, *, coarse: bool = False) -> str:
    try:
        status = status_of(path)
    except (FileNotFoundError, NotADirectoryError):
        return MISSING
    except OSError as error:
        return f"error {error.errno}"
    coarse = coarse or status.st_mtime_ns % 10_000_000 == 0
    if abs(time.time_ns() - status.st_mtime_ns) < (_COARSE_TICK_NS if coarse else _FINE_TICK_NS):
        return UNSURE
    return _spelled(status)


def changed_files(versions: Mapping[str, str]) -> list[str]:
    """The paths that no longer have these versions. It is quicker than `file_version` for each."""
    changed = []
    for path, version in versions.items():
        try:
            if _spelled(status_of(path)) != version:
                changed.append(path)
        except OSError:
            changed.append(path)
    return changed


def _spelled(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def database_version(path: str) -> str:
    """The version of a database and its log.

    A commit shows some time after its last write to the log, hence the coarse clock.
    """
    log = Path(os.path.realpath(path) + "-wal")
    try:
        has_log = log.stat().st_size > 0
    except OSError:
        has_log = False
    versions = [file_version(name, coarse=True) for name in ([path, str(log)] if has_log else [path])]
    return UNSURE if UNSURE in versions else "+".join(versions)


def unchanged(version: str, known: str | None) -> bool:
    return version == known and version != UNSURE


def why_read_only(path: Path) -> str | None:
    """Why a file may not be written, or None.

    The mode bits count even for root: someone locked that file on purpose.
    """
    path = resolved(path)
    for target, cause in ((path, "is read-only"), (path.parent, "is in a read-only folder")):
        try:
            if not (status_of(target).st_mode & 0o222 and os.access(target, os.W_OK)):
                return cause
        except OSError:
            continue
    return why_ended(str(path))


def cached_by_version(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """Keep what a function makes of a file, for as long as the file stays the same."""

    @lru_cache(8192)
    def at_version(path: Path, _version: str) -> T:
        return read(path)

    def current(path: Path) -> T:
        version = file_version(str(path))
        return read(path) if version == UNSURE else at_version(path, version)

    return current
