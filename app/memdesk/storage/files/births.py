"""When a file or folder was made. A rename keeps that time, so it tells a moved folder from a new one of its name."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from functools import cache
from pathlib import Path
from typing import Any

# From Linux's statx(2), which Python does not offer.
_AT_FDCWD, _STATX_BTIME = -100, 0x800
_STATX_SIZE, _BTIME_OFFSET = 256, 80


def birth_time(path: str | Path) -> float | None:
    """When a file was made. None if it is missing, or its file system does not say."""
    if statx := _statx():
        answer = ctypes.create_string_buffer(_STATX_SIZE)
        failed = statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer)
        if failed or not struct.unpack_from("I", answer)[0] & _STATX_BTIME:
            return None
        seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
        return float(seconds + nanoseconds / 1e9) or None
    try:
        return getattr(Path(path).stat(), "st_birthtime", None)
    except OSError:
        return None


def folder_identity(folder: str | Path) -> str:
    """What tells a folder from any other, or "" if that is unknown.

    An inode alone would not do: a new folder often gets the inode of one that was just deleted.
    """
    born = birth_time(folder)
    try:
        return f"{Path(folder).stat().st_ino}:{born:.6f}" if born else ""
    except OSError:
        return ""


def is_another_folder(folder: str | Path, identity: str) -> bool:
    """Whether the folder at this path is known not to be the one that had this identity."""
    return bool(identity) and folder_identity(folder) not in ("", identity)


@cache
def _statx() -> Any:
    return getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
