"""File locks. The system lets go of them when their process ends, however it ends."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from .signals import raise_if_the_programs

# How long an agent waits for Memdesk to finish a write, in seconds.
PATIENCE = 10.0


def hold(path: str) -> int:
    """Make the file and lock it, until the descriptor that is returned is closed."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    _lock(descriptor)
    return descriptor


def is_held(path: str) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return False
    try:
        return _is_locked(descriptor)
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    import ctypes
    import hashlib
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)

    def _is_locked(descriptor: int) -> bool:
        try:
            os.read(descriptor, 1)  # on Windows a lock keeps readers out
        except PermissionError:
            return True
        return False

    @contextmanager
    def lock_folder(folder: str, patience: float = PATIENCE) -> Iterator[None]:
        """Keep Memdesk and other hooked agents from writing in this folder. Raises TimeoutError."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateMutexW.restype = ctypes.c_void_p
        name = "memdesk-" + hashlib.sha256(os.fsencode(os.path.normcase(folder))).hexdigest()
        mutex = ctypes.c_void_p(kernel.CreateMutexW(None, False, name))
        with ExitStack() as stack:
            stack.callback(kernel.CloseHandle, mutex)
            acquired, abandoned = 0, 0x80
            if kernel.WaitForSingleObject(mutex, int(patience * 1000)) not in (acquired, abandoned):
                raise TimeoutError(f"{folder} stays locked by another program")
            stack.callback(kernel.ReleaseMutex, mutex)
            yield

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)

    def _is_locked(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)  # shared, so that two who ask do not see each other
        except BlockingIOError:
            return True
        return False

    @contextmanager
    def lock_folder(folder: str, patience: float = PATIENCE) -> Iterator[None]:
        """Keep Memdesk and other hooked agents from writing in this folder. Raises TimeoutError."""
        with ExitStack() as stack:
            try:
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                is_locked = _wait_for(descriptor, patience)
            except OSError as error:
                raise_if_the_programs(error)
                # A folder that is gone fails the write with a better message. One that cannot be locked (some
                # network shares) is still guarded by Memdesk's version check at each write.
                is_locked = True
            if not is_locked:
                raise TimeoutError(f"{folder} stays locked by another program")
            yield

    def _wait_for(descriptor: int, patience: float) -> bool:
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            except BlockingIOError:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.002)


class FolderLocks:
    """The locks on some folders, for a holder that cannot use `with`."""

    def __init__(self) -> None:
        self._held = ExitStack()

    def take(self, folders: Iterable[str]) -> None:
        for folder in sorted(folders, key=lambda path: path.split(os.sep)):  # Memdesk's order
            self._held.enter_context(lock_folder(folder))

    def release(self) -> None:
        self._held.close()
