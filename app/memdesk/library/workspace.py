"""Memdesk's own data, opened, with the parts that work on it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from memdesk.history.database import HistoryDatabase
from memdesk.history.drafts import Drafts
from memdesk.history.journal import Journal
from memdesk.history.revisions import Revisions
from memdesk.history.sources import Sources
from memdesk.index.catalog import Catalog
from memdesk.index.database import IndexDatabase, IndexResetError
from memdesk.library.home import own_home
from memdesk.model.changes import Change
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.stores import Source
from memdesk.sync.refreshing import IndexingElsewhereError, Refresher
from memdesk.writing.writer import Writer

T = TypeVar("T")

_WAIT_FOR_OTHER_INDEXERS = 10.0


class Workspace:
    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        self.home = own_home(home)
        self._history = HistoryDatabase(self.home)
        self.sources = Sources(self._history)
        self.journal = Journal(self._history)
        self.revisions = Revisions(self._history)
        self.drafts = Drafts(self._history)
        self.index = IndexDatabase(self.home)
        self.catalog = Catalog(self.index)
        self.refresher = Refresher(self.home, self.index, self.sources, self.journal, self.revisions)
        self.writer = Writer(self.journal, self.revisions)

    def close(self) -> None:
        self.index.close()
        self._history.close()

    def refresh(self, report: Report = unreported) -> list[str]:
        """Find new stores and read changed ones. Returns those that another process is still indexing."""
        behind = []
        with suppress(IndexingElsewhereError):
            self.refresher.drop_orphans()
        for source in self.sources.all():
            self.refresher.scan(source, report)
        deadline = time.monotonic() + _WAIT_FOR_OTHER_INDEXERS
        stale = [store for store in self.catalog.states() if not self.refresher.is_current(store)]
        for done, store in enumerate(stale):
            report(Progress("Indexing", done, len(stale)))
            try:
                self.refresher.refresh(store.location, report, patience=max(0.5, deadline - time.monotonic()))
            except IndexingElsewhereError:
                behind.append(store.location)
        return behind

    def catch_up(self, change: Change | None) -> None:
        """Show our own write at once. It has been made, so nothing here may fail it: the next refresh will do."""
        for store, format_name in (
            {step.record.store: step.record.format for step in change.steps}.items() if change else ()
        ):
            with suppress(IndexingElsewhereError, IndexResetError):
                if self.catalog.state(store) is None and Path(store).exists():
                    self._adopt(store, format_name)
                self.refresher.refresh(store)

    def _adopt(self, store: str, format_name: str) -> None:
        """Find a file that we have just made. One that no source leads to becomes a source itself."""
        for source in self.sources.all():
            self.refresher.scan(source, only={str(folder) for folder in Path(store).parents[:2]})
        if self.catalog.state(store) is None:
            self.sources.add(source := Source(store, format_name))
            self.refresher.scan(source)

    def despite_damage(self, work: Callable[[], T]) -> T:
        """Run something that reads the index, rebuilding the index if it turns out to be damaged."""
        try:
            return work()
        except IndexResetError:
            self.refresh()
            return work()
