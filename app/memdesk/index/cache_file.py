"""A database that several processes keep open, and that any of them may delete: the index, or the vectors.

Windows deletes no file that is open. So whoever wants it gone takes the lock under which it is opened, and puts a
marker beside it. Every process that sees the marker closes the file, and waits for that lock to open the new one.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Engine

from memdesk.storage.files import sharing

# How long the others get to end a transaction and close the file, in seconds.
_PATIENCE = 30.0
_LOOK_FOR_MARKER = 0.1


@dataclass(eq=False)
class Opened:
    engine: Engine
    inode: int | None
    is_closed: threading.Event = field(default_factory=threading.Event)

    def close(self) -> None:
        """Connections that are in use stay open, until this is called again."""
        self.is_closed.set()
        self.engine.pool.dispose()


class CacheFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._marker = path.with_suffix(".close")
        self._lock = FileLock(path.with_suffix(".create.lock"), mode=0o600)
        self._guard = threading.Lock()
        self._opened: Opened | None = None
        self._in_use: dict[int, Opened] = {}  # by thread
        self._to_discard: dict[int, int | None] = {}  # the inode that a thread will delete once it is done with it

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def inode(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except OSError:
            return None

    def inode_in_use(self) -> int | None:
        return self._opened.inode if self._opened else None

    @contextmanager
    def using(self, open_engine: Callable[[], Engine]) -> Iterator[Opened]:
        """The open file. `open_engine` runs under the lock, whenever the file has been closed or replaced."""
        thread = threading.get_ident()
        outer = self._in_use.get(thread)
        # A thread that has the file open must not wait for the lock: its holder may be waiting for this thread.
        opened = outer if outer and outer.inode == self.inode() else self._current(open_engine)
        self._in_use.setdefault(thread, opened)
        try:
            yield opened
        finally:
            if opened.is_closed.is_set():
                opened.close()
            if outer is None:
                del self._in_use[thread]
                if thread in self._to_discard:
                    with suppress(OSError):  # the damage is met again at the next use
                        self.discard(self._to_discard.pop(thread))

    def _current(self, open_engine: Callable[[], Engine]) -> Opened:
        with self._guard:
            if self._opened is None or self._opened.is_closed.is_set() or self._opened.inode != self.inode():
                self.close()
                with self._lock:
                    with suppress(OSError):
                        self._marker.unlink()  # that of a process which was killed
                    self._opened = Opened(open_engine(), self.inode())
                if sharing.OPEN_FILES_ARE_PINNED:
                    threading.Thread(target=self._close_when_asked, args=[self._opened], daemon=True).start()
            return self._opened

    def _close_when_asked(self, opened: Opened) -> None:
        """Runs on a thread of its own, since the process may be idle."""
        while not opened.is_closed.wait(_LOOK_FOR_MARKER):
            with suppress(OSError):
                if self._marker.exists():
                    opened.close()

    def discard(self, inode: int | None) -> None:
        """Delete the file with this inode, unless another process has already replaced it. Raises OSError."""
        if sharing.OPEN_FILES_ARE_PINNED and (thread := threading.get_ident()) in self._in_use:
            self._to_discard[thread] = inode
            return
        with self._guard:
            self.close()
            with self._lock:
                if self.inode() == inode:
                    self.remove_files()

    def remove_files(self) -> None:
        """Only under the lock, as in `open_engine`. Raises OSError."""
        if sharing.OPEN_FILES_ARE_PINNED:
            self._marker.touch()
        try:
            for suffix in ("", "-wal", "-shm"):
                sharing.remove_when_closed(Path(f"{self.path}{suffix}"), _PATIENCE)
        finally:
            with suppress(OSError):
                self._marker.unlink()
