"""Putting a new file in an old one's place, keeping hold of the old one."""

from __future__ import annotations

import ctypes
import errno
import os
import sys
import time
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

from memdesk.storage.files.permissions import Permissions

# Do not change it: one framework skips files with this prefix, and crashes on any other stray file in its folder.
TEMPORARY_PREFIX = ".memory-tmp-"
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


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
        if path.is_file() and path.stat().st_nlink > 1:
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
            os.fsync(file.fileno())
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    return temporary


def swap_in(temporary: Path, path: Path) -> Path | None:
    """Move `temporary` to `path` in one step. Returns where the displaced file now is, if it could be kept."""
    if _exchange(temporary, path):
        displaced: Path | None = temporary
    else:
        displaced = _second_name(path)
        try:
            _replace(temporary, path)
        except OSError:
            if displaced:
                displaced.unlink()
            raise
    return displaced


def put_in_place(temporary: Path, path: Path) -> None:
    """Give the file its name, unless that is taken. Raises FileExistsError."""
    try:
        path.hardlink_to(temporary)
    except FileExistsError:
        raise
    except OSError:  # a file system without links
        path.touch(exist_ok=False)
        temporary.replace(path)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two files in one step, if the system can.

    A plain rename would drop a file that an agent renamed into place just before.
    """
    if sys.platform != "linux":
        return False
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename is None:
        return False
    if rename(_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _RENAME_EXCHANGE) == 0:
        return True
    code = ctypes.get_errno()
    if code in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
        return False
    raise OSError(code, os.strerror(code), str(second))


def _second_name(path: Path) -> Path | None:
    name = temporary_beside(path)
    try:
        name.hardlink_to(path)
    except OSError:
        return None
    return name


def _replace(temporary: Path, path: Path) -> None:
    for _ in range(50 if sys.platform == "win32" else 0):  # Windows cannot replace a file that is open
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(0.1)
    temporary.replace(path)
