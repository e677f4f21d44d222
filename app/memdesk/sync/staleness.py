"""Telling cheaply which stores have changed since the index read them, also among thousands."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Collection, Iterable

from memdesk.formats.media import FileMedium
from memdesk.frameworks.all import registry
from memdesk.index.catalog import Catalog, StoreState
from memdesk.index.database import IndexDatabase
from memdesk.model.errors import NotFoundError
from memdesk.storage.files.versions import changed_files, unchanged

# At each look, the stores that have not changed lately take turns for at most this many seconds of work.
_TURN = 0.002
_MOST_LIVELY = 100


def is_current(store: StoreState) -> bool:
    try:
        return unchanged(registry.named(store.format).medium.version(store.location), store.version)
    except NotFoundError:
        return False


class KnownStores:
    """The index's list of stores, which is read again only when the index has changed. One thread uses it."""

    def __init__(self, index: IndexDatabase) -> None:
        self._index, self._catalog = index, Catalog(index)
        self._generation: int | None = None
        self._states: dict[str, StoreState] = {}
        self._files: dict[str, str] = {}  # the versions of the stores that are plain files
        self._others: list[str] = []
        self._lively: list[str] = []
        self._turns = deque[str]()

    def all(self) -> dict[str, StoreState]:
        if (generation := self._index.generation()) != self._generation:
            self._states = {store.location: store for store in self._catalog.states()}
            plain = {name for name, each in registry.items() if type(each.medium) is FileMedium}
            self._files = {at: store.version or "" for at, store in self._states.items() if store.format in plain}
            self._others = [location for location in self._states if location not in self._files]
            self._generation, self._lively = generation, []
        return self._states

    def stale(self) -> list[StoreState]:
        self.all()
        return self._stale_among([*changed_files(self._files), *self._others])

    def some_stale(self, likely: Collection[str]) -> list[StoreState]:
        """Look at these stores, at those that changed last, and at as many others as a moment allows."""
        states = self.all()
        self._lively = self._lively or [store.location for store in by_last_change(states.values())[:_MOST_LIVELY]]
        found = self._stale_among({*likely, *self._lively})
        self._turns = self._turns or deque(states)
        deadline = time.thread_time() + _TURN
        while self._turns and time.thread_time() < deadline:
            found += self._stale_among([self._turns.popleft() for _ in range(min(50, len(self._turns)))])
        return list({store.location: store for store in found}.values())

    def _stale_among(self, locations: Iterable[str]) -> list[StoreState]:
        states = self._states
        doubtful = [location for location in locations if location in states and not is_current(states[location])]
        # A reading that found nothing new notes its version without telling anyone.
        fresh = self._catalog.states_at(doubtful) if doubtful else []
        states.update((store.location, store) for store in fresh)
        self._files.update((store.location, store.version or "") for store in fresh if store.location in self._files)
        return [store for store in fresh if not is_current(store)]


def by_last_change(stores: Iterable[StoreState]) -> list[StoreState]:
    """The latest first."""
    return sorted(stores, key=lambda store: -(store.changed or 0))
