"""Putting a new file in an old one's place, keeping hold of the old one."""

from __future__ import annotations

import ctypes
import errno
import os
import stat
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memdesk.storage.files import sharing
from memdesk.storage.files.flushing import flush_to_disk
from memdesk.storage.files.permissions import Permissions

# Do not change it: one framework skips files with this prefix, and crashes on any other stray file in its folder.
TEMPORARY_PREFIX = ".memory-tmp-"
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2  # Linux
_RENAME_SWAP = 2  # macOS
_CANNOT_EXCHANGE = (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP)
_REMOVAL_PATIENCE = 5.0


def temporary_beside(path: Path) -> Path:
    return path.with_name(_prefix_for(path) + uuid.uuid4().hex)


def leftovers_beside(path: Path) -> list[Path]:
    """Our temporary files for `path`. Under the store's lock, only a crash can have left one."""
    return list(path.parent.glob(_prefix_for(path) + "*"))


def _prefix_for(path: Path) -> str:
    return f"{TEMPORARY_PREFIX}{zlib.crc32(os.fsencode(path.name)):08x}-"


def why_not_replaceable(path: Path) -> str | None:
    """Why a file cannot be replaced by a new one, or None. The other names of a hard link would keep the old text.

    Writing in place would reach them, but a crash would leave half a file, and backups made of links would change.
    """
    with suppress(OSError):
        if (status := path.stat()).st_nlink > 1 and stat.S_ISREG(status.st_mode):
            ours = [name for name in leftovers_beside(path.resolve()) if name.samefile(path)]
            if path.stat().st_nlink > 1 + len(ours):
                return "has a hard link that would not see an edit (a symbolic link would)"
    return None


def write_beside(path: Path, data: bytes, permissions: Permissions) -> Path:
    """A durable temporary file, with as much of these permissions as it can be given."""
    temporary = temporary_beside(path)
    first_mode = 0o666 if permissions.mode is None else 0o600
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as file:
            file.write(data)
            file.flush()
            permissions.give_to(file.fileno())
            flush_to_disk(file.fileno())
    except BaseException:
        remove_temporary(temporary)
        raise
    return temporary


def remove_temporary(temporary: Path) -> None:
    """A virus scanner may have it open for a moment, and so may whoever has its other name open."""
    sharing.remove_when_closed(temporary, _REMOVAL_PATIENCE)


def swap_in(temporary: Path, path: Path) -> Path | None:
    """Move `temporary` to `path` in one step. Returns where the displaced file now is, if it could be kept.

    Raises FileOpenError. It never waits and tries again, because the file may have been saved anew by then.
    """
    if _exchange(temporary, path):
        return temporary
    if sharing.is_pinned(path):  # a second name could not be removed again either
        raise sharing.FileOpenError
    displaced = _second_name(path)
    try:
        with _unless_open():
            temporary.replace(path)
    except (OSError, sharing.FileOpenError):
        if displaced:
            remove_temporary(displaced)
        raise
    return displaced


def move_aside(path: Path) -> Path:
    """Take a file away, and return where it now is. Raises FileOpenError."""
    with _unless_open():
        return path.rename(temporary_beside(path))


@contextmanager
def _unless_open() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if sharing.is_refused_as_open(error):
            raise sharing.FileOpenError from error
        raise


def put_in_place(temporary: Path, path: Path) -> None:
    """Give the file its name, unless that is taken. Raises FileExistsError and FileOpenError."""
    if sys.platform == "win32":  # there a rename replaces nothing, and leaves no second name for a reader to pin
        with _unless_open():
            temporary.rename(path)
        return
    try:
        path.hardlink_to(temporary)
    except FileExistsError:
        raise
    except OSError:  # a file system without links
        path.touch(exist_ok=False)
        temporary.replace(path)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two files in one step, if the system can.

    A plain rename would drop a file that an agent renamed into place just before.
    """
    if sys.platform == "win32":
        return False
    system, one, other = ctypes.CDLL(None, use_errno=True), os.fsencode(first), os.fsencode(second)
    if hasattr(system, "renameat2"):
        failed = system.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE)
    elif hasattr(system, "renamex_np"):
        failed = system.renamex_np(one, other, _RENAME_SWAP)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _CANNOT_EXCHANGE:
        raise OSError(code, os.strerror(code), str(second))
    return not failed


def _second_name(path: Path) -> Path | None:
    name = temporary_beside(path)
    try:
        name.hardlink_to(path)
    except OSError:
        return None
    return name
