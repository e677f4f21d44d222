"""What the hook knows of its own process: its run, and what to do when it forks or ends."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from .run_folder import RunFolder

_said: set[str] = set()


def complain(what: str, cause: object) -> None:
    """One line on standard error, and no second one about the same thing."""
    if what not in _said:
        _said.add(what)
        cause = f"{type(cause).__name__}: {cause}" if isinstance(cause, Exception) else cause
        with suppress(Exception):
            sys.stderr.write(" ".join(f"memdesk: {what}: {cause}".split()) + "\n")


class Process:
    def __init__(self) -> None:
        self.run: RunFolder | None = None
        # Held while any hooked store is in use, so that threads take turns and no fork splits a call.
        self.lock = threading.RLock()
        self.before_fork: list[Callable[[], None]] = []
        self.in_child: list[Callable[[], None]] = []
        self.at_exit: list[Callable[[], None]] = []
        self._name = ""
        self._descriptor: int | None = None
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._prepare_fork, after_in_parent=self._go_on, after_in_child=self._start_anew)
        atexit.register(self._end)

    def join(self, folder: str) -> None:
        run = RunFolder(folder)
        self._mark(run)
        self.run = run

    def claim(self, pattern: str) -> str:
        """The path for a new store of this process."""
        assert self.run
        if self._descriptor is None:
            self._mark(self.run)
        return os.path.join(self.run.path, self.run.claim(pattern, self._name))

    def let_go(self, location: str, *, has_failed: bool) -> None:
        assert self.run
        self.run.let_go(os.path.basename(location), has_failed=has_failed)

    def _mark(self, run: RunFolder) -> None:
        # Ids come round again, and containers that share a folder have the same ones.
        self._name = f"{os.getpid()}-{os.urandom(4).hex()}"
        self._descriptor = run.mark_running(self._name)

    def _prepare_fork(self) -> None:
        self.lock.acquire()
        _call_each(self.before_fork)

    def _go_on(self) -> None:
        self.lock.release()

    def _start_anew(self) -> None:
        self.lock = threading.RLock()
        if self._descriptor is not None:
            with suppress(OSError):
                os.close(self._descriptor)  # or the parent's stores would seem live for as long as the child is
            self._descriptor = None
        _call_each(self.in_child)

    def _end(self) -> None:
        if self.lock.acquire(timeout=1):  # a daemon thread may be stuck in a call
            try:
                _call_each(self.at_exit)
            finally:
                self.lock.release()
        if self.run and self._descriptor is not None:
            self.run.unmark(self._name)


def _call_each(callbacks: list[Callable[[], None]]) -> None:
    for callback in callbacks:
        with suppress(Exception):
            callback()


PROCESS = Process()
