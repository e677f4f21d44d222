"""Stores that can keep a reader waiting, servers and locked databases, are read apart from the others."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from memdesk.model.errors import MemdeskError

_SHORTEST_REST, _LONGEST_REST = 0.5, 5.0
# A store rests this many times as long as it took, so that polling a large one stays light.
_REST_FACTOR = 20
_AT_ONCE = 8

log = logging.getLogger(__name__)


class SlowLane:
    def __init__(self, refresh: Callable[[str], None], done: Callable[[], None]) -> None:
        self._refresh = refresh
        self._done = done
        self._running: dict[str, threading.Thread] = {}
        self._due: dict[str, float] = {}

    def offer(self, location: str) -> None:
        """Refresh the store, unless that is under way or was done a moment ago."""
        self._running = {key: thread for key, thread in self._running.items() if thread.is_alive()}
        if location in self._running or len(self._running) >= _AT_ONCE or time.monotonic() < self._due.get(location, 0):
            return
        self._running[location] = threading.Thread(target=self._run, args=(location,), name="slow lane", daemon=True)
        self._running[location].start()

    def close(self) -> None:
        """Stop, without waiting for a server that does not answer."""
        for thread in self._running.values():
            thread.join(0.5)

    def _run(self, location: str) -> None:
        started = time.monotonic()
        try:
            with suppress(MemdeskError):
                self._refresh(location)
        except Exception:
            log.exception("Refreshing %s failed", location)
        now = time.monotonic()
        self._due[location] = now + min(_LONGEST_REST, max(_SHORTEST_REST, (now - started) * _REST_FACTOR))
        self._done()
