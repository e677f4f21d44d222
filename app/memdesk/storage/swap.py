"""Putting a new file in an old one's place, keeping hold of the old one."""

from __future__ import annotations

import ctypes
import errno
import os
import shutil
import sys
import time
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

# pydantic-deep skips files with this prefix, and crashes on other stray names.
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


def write_beside(path: Path, data: bytes) -> Path:
    """A durable temporary file with the mode and owner of `path`, if that exists."""
    temporary = temporary_beside(path)
    exists = path.exists()
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if exists else 0o666)) as file:
            if exists:
                _copy_permissions(path, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    return temporary


def _copy_permissions(source: Path, target: Path) -> None:
    if sys.platform != "win32":
        status = source.stat()
        for owner in (-1, status.st_uid):
            with suppress(PermissionError):
                os.chown(target, owner, status.st_gid)
    with suppress(PermissionError):
        shutil.copystat(source, target)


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
    """A plain rename would drop a file that an agent renamed into place just before."""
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
