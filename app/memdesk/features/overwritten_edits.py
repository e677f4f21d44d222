"""The user's edits that another process overwrote, and their answers to each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from memdesk.features.feature import Feature
from memdesk.model.changes import Change
from memdesk.model.errors import NotFoundError
from memdesk.model.watches import Watch


class OverwrittenEditsFeature(Feature):
    def look_for(self) -> list[Watch]:
        """Compare the recent edits with the index, and return those that are overwritten."""
        self._workspace.overwrite_guard.review(reapply=False)
        return self.known()

    def known(self) -> list[Watch]:
        """Those that have been noticed so far."""
        return list(map(self._workspace.tagged.watch, self._workspace.watches.noteworthy()))

    def apply_again(self, ids: Sequence[str]) -> list[Change]:
        by_store: dict[tuple[str, str], list[Watch]] = defaultdict(list)
        for watch in self._named(ids):
            by_store[watch.record.store, watch.record.format].append(watch)
        changes = [self._workspace.reapply(store, name, watches) for (store, name), watches in by_store.items()]
        self._workspace.overwrite_guard.review(reapply=False)
        return [change for change in changes if change]

    def dismiss(self, ids: Sequence[str]) -> None:
        """Let the store stay as it is now."""
        self._workspace.watches.dismiss(self._named(ids))
        self._workspace.index.touch()

    def _named(self, ids: Sequence[str]) -> list[Watch]:
        watches = {watch.id: watch for watch in self._workspace.watches.noteworthy()}
        if unknown := [identifier for identifier in ids if identifier not in watches]:
            raise NotFoundError(f"no overwritten edit has the id {unknown[0]}")
        return [watches[identifier] for identifier in ids]
