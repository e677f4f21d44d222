"""What a drop-in store tells Memdesk, if the user has it. Nothing here may fail the agent."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path

from memdesk.history.database import HistoryDatabase
from memdesk.history.uses import Uses
from memdesk.history.watches import Watches
from memdesk.model.errors import MemdeskError
from memdesk.model.records import digest
from memdesk.storage.home import find_home


class Traces:
    def __init__(self, path: Path, collection: str) -> None:
        self._path = path
        self._collection = collection

    def note_lookup(self, keys: Sequence[str]) -> None:
        """Note which keys a lookup found, so that they do not expire."""
        with suppress(MemdeskError), self._history() as history:
            if history:
                Uses(history).note_lookup(self._store(), list(map(self._id, keys)))

    def end_watch(self, key: str) -> None:
        """Stop guarding a record against overwriting.

        The caller holds no stale copy, so its write is meant, even if the user replaced that value.
        """
        with suppress(MemdeskError), self._history() as history:
            if history:
                Watches(history).forget(self._id(key))

    def _store(self) -> str:
        return str(self._path.parent.resolve() / self._path.name)

    def _id(self, key: str) -> str:
        return digest(self._store(), self._collection, key)

    def _history(self) -> AbstractContextManager[HistoryDatabase | None]:
        home = find_home()
        return closing(HistoryDatabase(home)) if (home / "history.db").exists() else nullcontext()
