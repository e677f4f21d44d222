"""The lock that Hermes holds from reading a memory file until it has replaced it."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memdesk.model.errors import StoreBusyError, StoreError

PATIENCE = 10.0

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def lock_file_of(path: Path) -> Path:
    return path.with_name(path.name + ".lock")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hermes makes the lock's file at its first write. Until then there is none to take, and Memdesk makes none."""
    try:
        file = lock_file_of(path).open("rb")
    except FileNotFoundError:
        file = None
    except OSError as error:
        raise StoreError(str(path), f"has a lock that cannot be opened: {error.strerror}") from error
    if file is None:
        yield
        return
    with file:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                _take(file.fileno())
                break
            except (BlockingIOError, PermissionError):
                if time.monotonic() > deadline:
                    raise StoreBusyError(str(path), "is locked by Hermes; try again") from None
                time.sleep(0.005)
            except OSError:  # a share without locks, where the version check at each write still guards it
                break
        yield
