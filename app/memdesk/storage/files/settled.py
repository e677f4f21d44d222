"""Reading a file that another program may be rewriting in place."""

from __future__ import annotations

import os
import signal
import stat
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from memdesk.model.errors import StoreBusyError, StoreError, StoreMissingError
from memdesk.model.limits import LARGEST_FILE, too_large
from memdesk.storage.files import sharing
from memdesk.storage.files.versions import file_version, unchanged

_BLOCK = 1 << 16
_PAUSE = 0.002
# Where the system cannot tell whether a writer is at work, a file must have rested this long.
_REST = 0.05
_LONGEST_WAIT_FOR_REST = 0.1
_NO_PAUSE = "is being rewritten without a pause by another program"
_INSTEAD: ContextVar[Mapping[str, bytes | None] | None] = ContextVar("instead", default=None)


class Reading(NamedTuple):
    data: bytes
    held_open: bool  # a writer still had it open when patience ran out


@contextmanager
def reading_instead(files: Mapping[Path, bytes | None]) -> Iterator[None]:
    """Meanwhile this thread reads these bytes for those files, or finds none. Nothing may be written or indexed."""
    token = _INSTEAD.set({os.path.realpath(path): data for path, data in files.items()})
    try:
        yield
    finally:
        _INSTEAD.reset(token)


def read_settled(path: Path, patience: float, *, grows: bool = False) -> Reading:
    """The bytes, once two reads agree and no writer has the file open. Raises StoreError.

    A file that `grows` need only have been appended to between the reads, and is taken as it was between them.
    """
    if (instead := _INSTEAD.get()) and (real := os.path.realpath(path)) in instead:
        if (data := instead[real]) is None:
            raise StoreMissingError(str(path))
        return Reading(data, False)
    deadline = time.monotonic() + patience
    earlier = b""
    try:
        while True:
            if sharing.OPEN_FILES_ARE_PINNED:
                soon = time.monotonic() + _LONGEST_WAIT_FOR_REST
                until = min(deadline, soon) if grows else max(deadline, soon)
                if not _comes_to_rest(path, until) and not grows:
                    raise StoreBusyError(str(path), _NO_PAUSE)
            version, first = file_version(str(path), coarse=True), _read(path)
            writer, status = _look(path)
            # A file that has rested for seconds, through the whole reading, need not be read again.
            second = first if unchanged(version, file_version(str(path), coarse=True)) else reread(path, first)
            steady = first == second and len(second) == status.st_size
            rested = abs(time.time() - status.st_mtime) > _REST
            if steady and (writer is False or (writer is None and rested)):
                return Reading(second, False)
            between = second[: status.st_size]
            if (
                grows
                and writer is False
                and len(between) == status.st_size
                and between.endswith(b"\n")
                and between.startswith(first)
                and first
            ):
                return Reading(between, False)
            # Elsewhere a program that keeps the file open would go on writing into the one that an edit displaces.
            if grows and sharing.OPEN_FILES_ARE_PINNED and _has_gained_lines(earlier, second):
                return Reading(second, False)
            earlier = second
            if time.monotonic() > deadline:
                if second.startswith(first):
                    return Reading(second, True)
                raise StoreBusyError(str(path), _NO_PAUSE)
            time.sleep(_PAUSE)
    except OSError as error:
        raise unreadable(path, error) from error


def _comes_to_rest(path: Path, deadline: float) -> bool:
    """Wait without opening the file. On Windows, a save by rename fails while we have it open."""
    while abs(time.time() - sharing.status_of(path).st_mtime) <= _REST:
        if time.monotonic() > deadline:
            return False
        time.sleep(_REST / 5)
    return True


def _has_gained_lines(earlier: bytes, now: bytes) -> bool:
    """Whether a few whole lines were added. A file that is being written anew grows much faster than that."""
    return len(earlier) < len(now) < 1.1 * len(earlier) and now.startswith(earlier) and now.endswith(b"\n")


def unreadable(path: Path, error: OSError) -> StoreError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return StoreMissingError(str(path))
    return StoreError(str(path), f"cannot be read: {error.strerror or error}")


def require_file(path: Path) -> os.stat_result:
    """Refuse anything but a regular file: opening a pipe would wait for ever."""
    status = sharing.status_of(path)
    if not stat.S_ISREG(status.st_mode):
        raise StoreError(str(path), "is a folder, not a file" if path.is_dir() else "is not an ordinary file")
    return status


def _read(path: Path) -> bytes:
    if require_file(path).st_size > LARGEST_FILE:
        raise StoreError(str(path), too_large(LARGEST_FILE, "is"))
    return sharing.read_shared(path)


def reread(path: Path, first: bytes) -> bytes:
    """Read a file again.

    It is compared a block at a time, since making room for a second large copy takes longer than reading it.
    """
    with sharing.open_shared(path) as file:
        done = 0
        while (block := file.read(_BLOCK)) and first.startswith(block, done):
            done += len(block)
    return first if not block and done == len(first) else _read(path)


def _look(path: Path) -> tuple[bool | None, os.stat_result]:
    """Whether any process has the file open for writing (None if unknowable), and its status at that moment."""
    if sys.platform != "linux":
        return None, sharing.status_of(path)
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        # A writer that arrives during the lease signals us. SIGIO would be fatal; SIGURG is ignored by default.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        status = os.fstat(descriptor)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        return False, status
    except OSError as error:
        return (True if isinstance(error, BlockingIOError) else None), os.fstat(descriptor)
    finally:
        os.close(descriptor)
