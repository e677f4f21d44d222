"""Using a file that other programs use too. On Windows, nobody can replace or delete a file while it is open."""

from __future__ import annotations

import os
import stat
import sys
import time
from pathlib import Path
from typing import BinaryIO

OPEN_FILES_ARE_PINNED = sys.platform == "win32"
_PAUSE = 0.02
# How long a program may keep readers out, as one does while it saves.
_READ_PATIENCE = 0.25


class FileOpenError(Exception):
    """Windows refused to replace or move a file, because a program has it open. Nothing has changed."""


def open_shared(path: Path) -> BinaryIO:
    """Open a file for reading, and leave others free to write, rename or delete it.

    Close it soon: on Windows, nobody can rename another file over it meanwhile, however it was opened.
    """
    return open(path, "rb", opener=_open_shared)


def read_shared(path: Path) -> bytes:
    with open_shared(path) as file:
        return file.read()


def is_refused_as_open(error: OSError) -> bool:
    return OPEN_FILES_ARE_PINNED and isinstance(error, PermissionError)


def remove_when_closed(path: Path, patience: float) -> None:
    """Delete a file if it is there. On Windows, wait for whoever has it open. Raises OSError."""
    deadline = time.monotonic() + patience
    while True:
        try:
            path.unlink(missing_ok=True)
            return
        except OSError as error:
            if not is_refused_as_open(error) or time.monotonic() > deadline:
                raise
        time.sleep(_PAUSE)


if sys.platform == "win32":
    import _winapi
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _DELETE, _SHARE_NOTHING, _SHARE_ALL = 0x10000, 0, 0x7
    _SHARING_VIOLATION = 32
    _NANOSECONDS_FROM_1601_TO_1970 = 11_644_473_600 * 10**9

    # Not _winapi.CreateFile, which garbles a name outside ASCII in Python 3.11.
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = wintypes.HANDLE

    def _handle(path: str | Path, access: int, sharing: int) -> int:
        handle = _kernel.CreateFileW(str(path), wintypes.DWORD(access), sharing, None, _winapi.OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code), str(path), code)
        return int(handle)

    def _open_shared(path: str, flags: int) -> int:
        deadline = time.monotonic() + _READ_PATIENCE
        while True:
            try:
                return msvcrt.open_osfhandle(_handle(path, _winapi.GENERIC_READ, _SHARE_ALL), flags)
            except OSError as error:
                if error.winerror != _SHARING_VIOLATION or time.monotonic() > deadline:
                    raise
            time.sleep(_PAUSE)

    def is_pinned(path: Path) -> bool:
        """Whether the file cannot be replaced now, because it is open.

        Asking keeps others out for an instant, so ask only just before replacing it.
        """
        try:
            _winapi.CloseHandle(_handle(path, _DELETE, _SHARE_NOTHING))
        except OSError as error:
            return error.winerror == _SHARING_VIOLATION
        return False

    def status_of(path: str | Path) -> os.stat_result:
        """A file's mode, size and times, but not its inode or links. Unlike `stat`, this does not open the file."""
        words = (wintypes.DWORD * 9)()  # a WIN32_FILE_ATTRIBUTE_DATA
        is_known = "\0" not in str(path) and _kernel.GetFileAttributesExW(str(path), 0, words)
        if not is_known or words[0] & (stat.FILE_ATTRIBUTE_DIRECTORY | stat.FILE_ATTRIBUTE_REPARSE_POINT):
            return Path(path).stat()
        mode = stat.S_IFREG | (0o444 if words[0] & stat.FILE_ATTRIBUTE_READONLY else 0o666)
        made, read, written = (
            (words[at + 1] << 32 | words[at]) * 100 - _NANOSECONDS_FROM_1601_TO_1970 for at in (1, 3, 5)
        )
        times = {"st_ctime": made, "st_atime": read, "st_mtime": written}
        exact = {name: value / 1e9 for name, value in times.items()} | {f"{name}_ns": times[name] for name in times}
        return os.stat_result((mode, 0, 0, 1, 0, 0, words[7] << 32 | words[8], 0, 0, 0), exact)

    def is_folder(path: str | Path) -> bool:
        """Like `isdir`, which in most Pythons opens the file."""
        attributes = _kernel.GetFileAttributesW(str(path))
        return bool(attributes != -1 and attributes & stat.FILE_ATTRIBUTE_DIRECTORY)

    def resolved(path: Path) -> Path:
        """Like `resolve`, but only a link is opened for it."""
        attributes = _kernel.GetFileAttributesW(str(path))  # all bits are set for a missing file
        return (
            path.resolve()
            if attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT
            else path.parent.resolve() / f"./{path.name}"
        )

else:

    def _open_shared(path: str, flags: int) -> int:
        return os.open(path, flags)

    def is_pinned(path: Path) -> bool:
        return False

    def status_of(path: str | Path) -> os.stat_result:
        return os.stat(path)  # noqa: PTH116 - runs for every file of a source, where Path costs twice as much

    def is_folder(path: str | Path) -> bool:
        return Path(path).is_dir()

    def resolved(path: Path) -> Path:
        return path.resolve()
