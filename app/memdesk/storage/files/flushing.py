"""Making sure that what was written survives a power cut."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path


def flush_to_disk(descriptor: int) -> None:
    """On macOS, fsync stops at the drive's own cache, and only F_FULLFSYNC goes on to the disk."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # a file system without it, such as a network share
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush_to_disk(descriptor)
        finally:
            os.close(descriptor)
