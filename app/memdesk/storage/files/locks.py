"""Locks that keep Memdesk's processes from racing on a store, without putting a file beside it."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from memdesk.model.errors import StoreBusyError

_PATIENCE = 30.0


@contextmanager
def lock_folders(folders: Iterable[Path]) -> Iterator[None]:
    """Lock folders for writing. They are locked in sorted order, so that two holders never wait for each other."""
    with ExitStack() as stack:
        for folder in sorted(set(folders)):
            stack.enter_context(_lock(folder))
        yield


def _busy(folder: Path) -> StoreBusyError:
    return StoreBusyError(str(folder), "is locked by another Memdesk process; try again")


if sys.platform == "win32":
    import ctypes
    import hashlib

    @contextmanager
    def _lock(folder: Path) -> Iterator[None]:
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateMutexW.restype = ctypes.c_void_p
        name = "memdesk-" + hashlib.sha256(os.fsencode(os.path.normcase(folder))).hexdigest()
        mutex = ctypes.c_void_p(kernel.CreateMutexW(None, False, name))
        try:
            acquired, abandoned = 0, 0x80
            if kernel.WaitForSingleObject(mutex, int(_PATIENCE * 1000)) not in (acquired, abandoned):
                raise _busy(folder)
            try:
                yield
            finally:
                kernel.ReleaseMutex(mutex)
        finally:
            kernel.CloseHandle(mutex)

else:
    import fcntl

    @contextmanager
    def _lock(folder: Path) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                _wait_for(descriptor, folder)
            except OSError:
                # A folder that is gone fails the write with a better message. One that cannot be locked (some
                # network shares) is still guarded by the version check at each write.
                pass
            yield

    def _wait_for(descriptor: int, folder: Path) -> None:
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise _busy(folder) from None
                time.sleep(0.002)
