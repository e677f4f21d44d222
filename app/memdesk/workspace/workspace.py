"""Memdesk's own data, opened, with the parts that work on it."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from memdesk.history.damage import mending
from memdesk.history.database import HistoryDatabase
from memdesk.history.drafts import Drafts
from memdesk.history.evidence import Evidence
from memdesk.history.journal import Journal
from memdesk.history.notices import notices
from memdesk.history.outside_writes import OutsideWrites
from memdesk.history.purging import count_holders, purge
from memdesk.history.revisions import Revisions
from memdesk.history.schedules import Schedules
from memdesk.history.settings import Settings
from memdesk.history.sources import Sources
from memdesk.history.tags import Tags
from memdesk.history.uses import Uses
from memdesk.history.watches import Watches
from memdesk.index.catalog import Catalog
from memdesk.index.database import IndexDatabase, IndexResetError
from memdesk.index.embedding import Embedder
from memdesk.index.query import Query, parse_query
from memdesk.index.vectors import Vectors
from memdesk.model.changes import Change
from memdesk.model.errors import MemdeskError, NotFoundError, StoreError, StoreMissingError
from memdesk.model.events import Event
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.stores import Source
from memdesk.sync.indexer import Indexer, IndexingElsewhereError
from memdesk.sync.overwrite_guard import OverwriteGuard
from memdesk.sync.pinned_sessions import PinnedSessions
from memdesk.sync.watcher import Watcher
from memdesk.workspace.home import own_home
from memdesk.workspace.live_sessions import end_abandoned
from memdesk.writing.tagging import Tagging
from memdesk.writing.writer import Writer

T = TypeVar("T")

_WAIT_FOR_OTHER_INDEXERS = 10.0


class Workspace:
    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        self.home = own_home(home)
        self._history = HistoryDatabase(self.home)
        self.sources = self._open(Sources)
        self.journal = self._open(Journal)
        self.revisions = self._open(Revisions)
        self.drafts = self._open(Drafts)
        self.tags, self.uses = self._open(Tags), self._open(Uses)
        self.index = IndexDatabase(self.home)
        self.catalog = Catalog(self.index)
        self.indexer = Indexer(self.index, self._history)
        self.watches = self._open(Watches)
        self.settings = self._open(Settings)
        self.evidence, self.schedules = self._open(Evidence), self._open(Schedules)
        self.pinned_sessions = PinnedSessions(self.home, self.index, self.sources, self.tags)
        self._vectors: dict[str, Vectors] = {}
        self._loading = threading.Lock()
        self.writer = Writer(self.journal, self.revisions, self.watches)
        self.tagging = Tagging(self.tags, self.writer)
        outside = self._open(OutsideWrites)
        self.guard = OverwriteGuard(
            self.index, self.watches, self.revisions, outside, self.settings, self.writer, self.catch_up
        )

    def _open(self, part: Callable[[HistoryDatabase], T]) -> T:
        return mending(part(self._history), self._history)

    def watcher(self, tell: Callable[[Event], None], chores: Callable[[], None] = lambda: None) -> Watcher:
        return Watcher(self.index, self.sources, self.indexer, self.guard, tell, chores)

    def query(self, text: str, match_case: bool = False) -> Query:
        return parse_query(text, match_case=match_case).with_holders(self.tags.holders)

    def vectors(self) -> Vectors:
        """Loads the model at the first call."""
        model = self.settings.meaning().model
        if not model:
            raise MemdeskError(
                "search by meaning is off. `memdesk meaning --download` fetches a model of 23 MB and turns it on; "
                "`memdesk meaning --model FOLDER` uses one that you have"
            )
        with self._loading:
            if model not in self._vectors:
                self._vectors[model] = Vectors(self.home, self.index, Embedder(Path(model)))
        return self._vectors[model]

    def purge(self, text: str, own_changes: Sequence[Change]) -> list[str]:
        """The index and the vectors go whole, since their words and free pages cannot be vouched for.

        Returns what stays: Windows does not let an open file go.
        """
        left = []
        try:
            self.index.discard()
            for path in self.home.glob("vectors-*"):
                path.unlink(missing_ok=True)
        except (MemdeskError, OSError):
            left.append(
                f"the caches may still hold it; close Memdesk, and delete index.db and vectors-* in {self.home}"
            )
        return left + purge(self._history, text, own_changes)

    def history_holding(self, text: str) -> int:
        """How many entries of the history `purge` would change or drop."""
        return count_holders(self._history, text)

    def annotate(
        self, ids: Sequence[str], add: Iterable[str], remove: Iterable[str], comment: str | None
    ) -> Change | None:
        change = self.tagging.annotate(ids, add, remove, comment)
        self.catch_up(change)
        return change

    def set_tag(self, ids: Sequence[str], tag: str, on: bool) -> None:
        """Outside the history: a program that pins and then calls undo expects its last edit to be taken back."""
        self.tags.set(ids, tag, on)
        self._show_tags()

    def _show_tags(self) -> None:
        self.pinned_sessions.sweep()
        self.index.touch()

    def troubles(self) -> list[str]:
        return [trouble for store in self.catalog.stores() for trouble in store.troubles] + self.own_troubles()

    def own_troubles(self) -> list[str]:
        """Those that belong to no store."""
        return self.catalog.locked() + self.schedules.failures() + self.notices()

    def notices(self) -> list[str]:
        """Of a history that was lost or damaged."""
        return notices(self.home)

    def set_kept_mb(self, size: float) -> None:
        self.settings.set_kept_mb(size)
        self.revisions.prune()
        self.index.touch()

    def check_reapplying(self, store: str, wanted: bool) -> None:
        if self.catalog.state(store) is None and not wanted:
            raise NotFoundError(f"{store} is not a store of any source")

    def set_reapplying(self, store: str, wanted: bool) -> None:
        self.check_reapplying(store, wanted)
        self.settings.set_reapplying(store, wanted)
        self.index.touch()

    def close(self) -> None:
        for vectors in self._vectors.values():
            vectors.close()
        self.index.close()
        self._history.close()

    def refresh(self, report: Report = unreported) -> list[str]:
        """Find new stores and read changed ones. Returns those that another process is still indexing."""
        behind = []
        end_abandoned(self.home, self.sources)
        with suppress(IndexingElsewhereError):
            self.indexer.drop_orphans()
        for source in self.sources.all():
            self.indexer.scan(source, report)
        deadline = time.monotonic() + _WAIT_FOR_OTHER_INDEXERS
        stale = [store for store in self.catalog.states() if not self.indexer.is_current(store)]
        for done, store in enumerate(stale):
            report(Progress("Indexing", done, len(stale)))
            try:
                self.indexer.refresh(store.location, report, patience=max(0.5, deadline - time.monotonic()))
            except IndexingElsewhereError:
                behind.append(store.location)
        self.indexer.compact_if_grown(report)
        return self.refresh(report) if self.pinned_sessions.sweep() else behind

    def refresh_store(self, store: str, format_name: str) -> None:
        """Just one, for a caller that knows where it is. Raises StoreError if it is there but cannot be read."""
        if self.catalog.state(store) is None and Path(store).exists():
            self._adopt(store, format_name)
        if (state := self.catalog.state(store)) and not self.indexer.is_current(state):
            self.indexer.refresh(store, patience=30)
            state = self.catalog.state(store)
        if state and state.problem:
            raise StoreError(store, state.problem)

    def following_moves(self, take_back: Callable[[], Change]) -> Change:
        """An undo or a redo. If its store has gone, it may only have moved with its folder since we last looked."""
        try:
            return take_back()
        except StoreMissingError as error:
            self.indexer.look_for_moved(error.store)
            return take_back()

    def catch_up(self, change: Change | None) -> None:
        """Show our own write at once. It has been made, so nothing here may fail it: the next refresh will do."""
        if change and not change.steps:
            with suppress(MemdeskError):
                self._show_tags()
        for store, format_name in (
            {step.record.store: step.record.format for step in change.steps}.items() if change else ()
        ):
            with suppress(MemdeskError):
                if self.catalog.state(store) is None and Path(store).exists():
                    self._adopt(store, format_name)
                self.indexer.refresh(store)

    def _adopt(self, store: str, format_name: str) -> None:
        """Find a file that we have just made. One that no source leads to becomes a source itself."""
        for source in self.sources.all():
            self.indexer.scan(source, only={str(folder) for folder in Path(store).parents[:2]})
        if self.catalog.state(store) is None:
            self.sources.add(source := Source(store, format_name))
            self.indexer.scan(source)

    def despite_damage(self, work: Callable[[], T]) -> T:
        """Run something that reads the index, rebuilding the index if it turns out to be damaged."""
        try:
            return work()
        except IndexResetError:
            self.refresh()
            return work()
