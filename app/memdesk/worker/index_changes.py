"""Telling the window of each change to the index once, so that a save makes it look again only once."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace

from memdesk.index.database import IndexDatabase
from memdesk.model.errors import MemdeskError
from memdesk.model.events import Event, IndexChanged
from memdesk.worker.wire import Reply


class IndexChanges:
    """Both a request and the watcher notice what the request wrote. The reply tells of it, and the watcher does not."""

    def __init__(self, index: IndexDatabase, send: Callable[[Event | Reply], None]) -> None:
        self._index = index
        self._send = send
        self._lock = threading.Lock()
        self._is_answering = False
        self._told_generation: int | None = None

    def pass_on(self, event: Event) -> None:
        """Called on the watcher's thread."""
        with self._lock:
            if not isinstance(event, IndexChanged) or (not self._is_answering and self._take_change()):
                self._send(event)

    def answer(self, make_reply: Callable[[], Reply]) -> None:
        with self._lock:
            self._is_answering = True
        reply = make_reply()
        with self._lock:
            self._is_answering = False
            self._send(replace(reply, index_changed=self._take_change()))

    def _take_change(self) -> bool:
        """Whether the index has changed since the last call."""
        try:
            generation = self._index.generation()
        except MemdeskError:  # it is being made anew
            self._told_generation = None
            return True
        has_changed, self._told_generation = generation != self._told_generation, generation
        return has_changed
