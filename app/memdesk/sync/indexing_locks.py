"""The locks by which one process indexes a store at a time. A large store does not hold up a small one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from memdesk.model.errors import MemdeskError
from memdesk.model.records import digest


class IndexingElsewhereError(MemdeskError):
    """Another process is indexing the store, so what the index says of it may be behind."""


def lock_name(location: str) -> str:
    """Stores share 256 locks."""
    return digest(location)[:2]


def _lock(home: Path, location: str) -> BaseFileLock:
    return FileLock(home / "locks" / lock_name(location), mode=0o600)


@contextmanager
def indexing_lock(home: Path, location: str, patience: float) -> Iterator[None]:
    lock = _lock(home, location)
    try:
        lock.acquire(timeout=patience, poll_interval=0.005)
    except Timeout as error:
        raise IndexingElsewhereError(f"{location} is being indexed by another Memdesk process") from error
    try:
        yield
    finally:
        lock.release()


class BatchLocks:
    """The locks of the stores in the batch that is being gathered, and in the one that is being written."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._gathering: dict[str, BaseFileLock] = {}
        self._writing: dict[str, BaseFileLock] = {}

    def take(self, location: str) -> bool:
        """Returns False if it is held elsewhere. It never waits, since it holds others."""
        name = lock_name(location)
        if name not in self._gathering:
            lock = self._writing.pop(name, None) or _lock(self._home, location)
            try:
                if not lock.is_locked:
                    lock.acquire(blocking=False)
            except Timeout:
                return False
            self._gathering[name] = lock
        return True

    def next_batch(self) -> None:
        for lock in self._writing.values():
            lock.release()
        self._writing, self._gathering = self._gathering, {}

    def close(self) -> None:
        self.next_batch()
        self.next_batch()
