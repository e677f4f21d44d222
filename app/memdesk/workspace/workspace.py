"""Memdesk's own data, opened. Every write to a store goes through `commit`, or is an undo of one."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from memdesk.formats.document import Document
from memdesk.history.damage import mending
from memdesk.history.database import HistoryDatabase
from memdesk.history.drafts import Drafts
from memdesk.history.evidence import Evidence
from memdesk.history.journal import Journal
from memdesk.history.notices import notices
from memdesk.history.origins import Origins
from memdesk.history.outside_writes import OutsideWrites
from memdesk.history.purging import count_holders, purge
from memdesk.history.recall_tests import RecallTests
from memdesk.history.retrievals import Retrievals
from memdesk.history.revisions import Revisions
from memdesk.history.schedules import Schedules
from memdesk.history.session_schedules import SessionSchedules
from memdesk.history.set_aside import SetAside
from memdesk.history.settings import Settings
from memdesk.history.sources import Sources
from memdesk.history.tags import Tags
from memdesk.history.timeline import Timeline
from memdesk.history.uses import Uses
from memdesk.history.watches import Watches
from memdesk.index.catalog import Catalog, StoreState
from memdesk.index.columns import units_of
from memdesk.index.database import IndexDatabase, IndexResetError
from memdesk.index.embedding import Embedder
from memdesk.index.lookup import members, records_by_id
from memdesk.index.parsing import parse_query
from memdesk.index.query import Query
from memdesk.index.vectors import Vectors, discard_vectors
from memdesk.model.changes import Change, Edit, Origin, Step
from memdesk.model.errors import InvalidEditError, MemdeskError, NotFoundError, StoreError, StoreMissingError
from memdesk.model.events import Event
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.records import Record, is_collection_id
from memdesk.model.review import AnnotationStep, Repair
from memdesk.model.stores import Source
from memdesk.model.watches import Watch
from memdesk.storage.databases.sqlite import require_usable_sqlite
from memdesk.sync.agent_reports import AgentReports
from memdesk.sync.indexer import Indexer
from memdesk.sync.indexing_locks import IndexingElsewhereError
from memdesk.sync.overwrite_guard import OverwriteGuard
from memdesk.sync.pinned_sessions import PinnedSessions
from memdesk.sync.runs import Runs
from memdesk.sync.staleness import KnownStores, is_current
from memdesk.workspace.home import own_home
from memdesk.workspace.live_sessions import end_abandoned
from memdesk.workspace.locations import OPEN_SOURCES
from memdesk.workspace.mapped_edits import as_allowed_now
from memdesk.workspace.tagged import Tagged
from memdesk.writing.rehearsal import Addition, rehearse, rehearse_each
from memdesk.writing.writer import Writer

if TYPE_CHECKING:
    from memdesk.sync.watcher import Watcher

T = TypeVar("T")

_WAIT_FOR_OTHER_INDEXERS = 10.0


@dataclass(frozen=True)
class FromContent:
    """Edits that are worked out under the store's lock, from what it holds then. A missing store is made."""

    store: str
    format: str
    edits_for: Callable[[Document[Any]], list[Edit]]


class Workspace:
    def __init__(self, home: str | os.PathLike[str] | None, *, may_write: bool = True) -> None:
        """A process that is killed to cancel its work must open it without `may_write`."""
        require_usable_sqlite()
        self.home = own_home(home)
        self._may_write = may_write
        self._history = HistoryDatabase(self.home)
        self.sources = self._open(Sources)
        self.journal = self._open(Journal)
        self.revisions = self._open(Revisions)
        self.timeline = self._open(Timeline)
        self.drafts = self._open(Drafts)
        self.tags = self._open(Tags)
        self.origins = self._open(Origins)
        self.uses = self._open(Uses)
        self.retrievals = self._open(Retrievals)
        self.recall_tests = self._open(RecallTests)
        self.watches = self._open(Watches)
        self.settings = self._open(Settings)
        self.evidence = self._open(Evidence)
        self.schedules = self._open(Schedules)
        self.session_schedules = self._open(SessionSchedules)
        self.set_aside = self._open(SetAside)
        self.tagged = Tagged(self.tags)
        self.index = IndexDatabase(self.home)
        self.catalog = Catalog(self.index)
        self.pinned_sessions = PinnedSessions(self.home, self.index, self.sources, self.tags)
        self._indexer = Indexer(self.index, self._history)
        self._store_writer = Writer(
            self.journal, self.revisions, self.watches, lambda store: self.settings.embedder_of(store)
        )
        outside = self._open(OutsideWrites)
        self.runs = Runs(self.home, self.sources, self.index)
        self._agent_reports = AgentReports(
            self.home,
            self.index,
            self.sources,
            self.revisions,
            self.retrievals,
            self.watches,
            self.settings,
            self._catch_up,
        )
        self.overwrite_guard = OverwriteGuard(
            self.index, self.watches, self.revisions, outside, self.settings, self._store_writer, self._index_change
        )
        self._known_stores, self._listing_stores = KnownStores(self.index), threading.Lock()
        self._without_orphans: tuple[list[Source], int] | None = None  # the last sources and generation that had none
        self._watcher: Watcher | None = None
        self._vectors: dict[str, Vectors] = {}
        self._loading = threading.Lock()
        OPEN_SOURCES.add(self.sources)

    def _open(self, part: Callable[[HistoryDatabase], T]) -> T:
        return mending(part(self._history), self._history)

    def close(self) -> None:
        OPEN_SOURCES.discard(self.sources)
        for vectors in self._vectors.values():
            vectors.close()
        self._agent_reports.close()
        self.index.close()
        self._history.close()

    # Writing

    def commit(
        self,
        edits: Sequence[Edit | Repair] | FromContent,
        *,
        origin: Origin = Origin.USER,
        summary: str = "",
        annotations: Sequence[AnnotationStep] = (),
        previewed: Iterable[Record] | None = None,
    ) -> Change | None:
        """Write the edits as one change, index it, and return it. None if everything already was as wanted.

        If the user has seen a plan, a record that is not among those `previewed` is never removed.
        """
        if isinstance(edits, FromContent):
            change = self._writer.apply_planned(edits.store, edits.format, edits.edits_for, origin, summary)
        else:
            edits = as_allowed_now(self.catalog, edits)
            change = self._writer.apply(edits, origin, summary, annotations=annotations, previewed=previewed)
        return change and self._shown(change)

    def undo(self, change: int | None, settled: Mapping[str, Sequence[Edit]] | None = None) -> Change:
        return self._shown(self._following_moves(lambda: self._writer.undo(change, settled)))

    def redo(self) -> Change:
        return self._shown(self._following_moves(self._writer.redo))

    def reapply(self, store: str, format_name: str, watches: Sequence[Watch]) -> Change | None:
        """Make overwritten edits again, because the user asked for it."""
        change = self._writer.reapply(store, format_name, watches, asked=True)
        return change and self._shown(change)

    def rehearse(self, store: str, format_name: str, edits: Sequence[Edit]) -> list[Step]:
        """What the edits would do. Nothing is written, but a database is locked meanwhile."""
        with self.rehearsing(store, format_name, edits) as (steps, _):
            return steps

    def rehearsing(
        self, store: str, format_name: str, edits: Sequence[Edit]
    ) -> AbstractContextManager[tuple[list[Step], Document[Any]]]:
        """Like `rehearse`, and it also gives the document with the edits staged."""
        self._require_writable()
        return rehearse(store, format_name, edits, self.revisions.successor)

    def rehearse_each(
        self, store: str, format_name: str, additions: Sequence[Addition], report: Report
    ) -> list[list[Step] | InvalidEditError]:
        """What each addition would make, or why it cannot."""
        self._require_writable()
        return rehearse_each(store, format_name, additions, self.revisions.successor, report)

    def recover(self, *, may_write: bool = True) -> None:
        """Settle the changes that a crash left open."""
        self._writer.recover(may_write=may_write)

    @property
    def _writer(self) -> Writer:
        self._require_writable()
        return self._store_writer

    def _require_writable(self) -> None:
        if not self._may_write:
            raise RuntimeError("this process may not write to a store")

    def _following_moves(self, take_back: Callable[[], Change]) -> Change:
        """Run an undo or a redo. If its store has gone, look whether it has moved with its folder, and try again."""
        try:
            return take_back()
        except StoreMissingError as error:
            self._indexer.look_for_moved(error.store)
            return take_back()

    def _shown(self, change: Change) -> Change:
        self._index_change(change)
        with suppress(MemdeskError):
            change = self.tagged.change(change)
        return change

    def _index_change(self, change: Change | None) -> None:
        """The change has been made, so nothing here may fail it. The next refresh will do what this could not."""
        if change is None:
            return
        if not change.steps:
            with suppress(MemdeskError):
                self.note_new_tags()
        for store, format_name in {step.record.store: step.record.format for step in change.steps}.items():
            with suppress(MemdeskError):
                self._adopt_if_new(store, format_name)
                self._indexer.refresh(store)

    def note_new_tags(self) -> None:
        """Copy the sessions that are now pinned, and tell every window to look again."""
        self.pinned_sessions.sweep()
        self.index.touch()

    # Keeping the index current

    def refresh(self, report: Report = unreported) -> list[str]:
        """Find new stores and read changed ones. Returns those that another process is still indexing."""
        while True:
            self.runs.keep_current()
            sources = self.sources.all()
            behind = self._refresh_stores(report)
            # Another Memdesk may have taken in the report of a store just now, and added it.
            if not self._agent_reports.take_in() and set(self.sources.all()) <= set(sources):
                return behind
            report(Progress("Recording retrievals"))

    def _refresh_stores(self, report: Report) -> list[str]:
        behind = []
        end_abandoned(self.home, self.sources)
        self._agent_reports.drop_vanished_sources()
        sources = self.sources.all()
        if (state := (sources, self.index.generation())) != self._without_orphans:
            with suppress(IndexingElsewhereError):
                self._indexer.drop_orphans()
                self._without_orphans = state
        for source in sources:
            self._indexer.scan(source, report)
        with self._listing_stores:
            stale = self._known_stores.stale()
        stale = self._indexer.read_new(stale, report) if stale else []
        deadline = time.monotonic() + _WAIT_FOR_OTHER_INDEXERS
        for done, store in enumerate(stale):
            report(Progress("Indexing", done, len(stale)))
            try:
                self._indexer.refresh(store.location, report, patience=max(0.5, deadline - time.monotonic()))
            except IndexingElsewhereError:
                behind.append(store.location)
        self._indexer.compact_if_grown(report)
        return self._refresh_stores(report) if self.pinned_sessions.sweep() else behind

    def refresh_store(self, store: str, format_name: str) -> None:
        """Refresh only this store. Raises StoreError if it is there but cannot be read."""
        self._adopt_if_new(store, format_name)
        if (state := self.catalog.state(store)) and not is_current(state):
            self._indexer.refresh(store, patience=30)
            state = self.catalog.state(store)
        if state and state.problem:
            raise StoreError(store, state.problem)

    def _adopt_if_new(self, store: str, format_name: str) -> None:
        """Find a file that we have just made. One that no source leads to becomes a source itself."""
        if self.catalog.state(store) is not None or not Path(store).exists():
            return
        self._scan_around(store)
        if self.catalog.state(store) is None:
            self.sources.add(source := Source(store, format_name))
            self._indexer.scan(source)

    def _scan_around(self, store: str) -> None:
        for source in self.sources.all():
            self._indexer.scan(source, only={str(folder) for folder in Path(store).parents[:2]})

    def _catch_up(self, store: str) -> None:
        """Read a store that an agent has just read, if a source leads to it."""
        if self.catalog.state(store) is None and Path(store).exists():
            self._scan_around(store)
        if (state := self.catalog.state(store)) and not is_current(state):
            self._indexer.refresh(store, patience=1)

    def drop_stores_without_source(self) -> None:
        self._indexer.drop_orphans()

    def drop_store(self, store: StoreState) -> None:
        """Take a store that has vanished out of the index."""
        self._indexer.retire(store)

    def despite_damage(self, work: Callable[[], T]) -> T:
        """Run something that reads the index, rebuilding the index if it turns out to be damaged."""
        try:
            return work()
        except IndexResetError:
            self.refresh()
            return work()

    @contextmanager
    def watching(self, tell: Callable[[Event], None], chores: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Keep the index current on another thread, which also runs `chores` after each round."""
        from memdesk.sync.watcher import Watcher  # watchdog is slow to import, and most commands watch nothing

        self.recover()
        self._watcher = Watcher(
            self.index, self.sources, self._indexer, self.overwrite_guard, self.runs, self._agent_reports, tell, chores
        )
        self._watcher.start()
        try:
            yield
        finally:
            self._watcher.stop()
            self._watcher = None

    def wake_watcher(self, *, resume: bool = False) -> None:
        """If this process is watching, look at every source now. With `resume`, also take up cancelled work."""
        if self._watcher:
            self._watcher.look_now(resume=resume)

    def cancel_indexing(self) -> None:
        if self._watcher:
            self._watcher.cancel()

    # Looking things up

    def query(self, text: str, match_case: bool = False) -> Query:
        parsed = parse_query(text, match_case=match_case, units_of=partial(units_of, self.index))
        return parsed.with_holders(self.tags.holders)

    def records(self, ids: Sequence[str]) -> list[Record]:
        """Those of these records that the index has, in this order, with their tags and inferred times."""
        found = records_by_id(self.index, ids)
        return self.tagged.records([found[identifier].dated() for identifier in ids if identifier in found])

    def record(self, identifier: str) -> Record | None:
        return next(iter(self.records([identifier])), None)

    def records_in_rows(self, ids: Sequence[str]) -> list[Record]:
        """Like `records`, but the id of a session or a file stands for all records in it."""
        found = {record.id: record for record in self.records(list(ids))}
        for collection in filter(is_collection_id, ids):
            found |= {record.id: record for record in self.tagged.records(members(self.index, collection))}
        return list(found.values())

    def format_of(self, store: str) -> str:
        state = self.catalog.state(store)
        if state is None:
            raise NotFoundError(f"{store} is not a store of any source; add it first")
        return state.format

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

    def troubles(self) -> list[str]:
        return [trouble for store in self.catalog.troubled() for trouble in store.troubles] + self.own_troubles()

    def own_troubles(self) -> list[str]:
        """The troubles that belong to no store."""
        return self.catalog.locked() + self.schedules.failures() + self._agent_reports.troubles() + self.notices()

    def notices(self) -> list[str]:
        """What the user must know of a history that was lost or damaged."""
        return notices(self.home)

    # Forgetting

    def history_holding(self, text: str) -> int:
        """How many entries of the history `purge` would change or drop."""
        return count_holders(self._history, text)

    def purge(self, text: str, own_changes: Sequence[Change]) -> list[str]:
        """Take a text out of the history. The index and the vectors go whole, since their free pages may hold it.

        Returns a sentence for each place where it may stay.
        """
        left = []
        try:
            self.index.discard()
            discard_vectors(self.home)
        except (MemdeskError, OSError):
            left.append(
                f"the caches may still hold it; close Memdesk, and delete index.db and vectors-* in {self.home}"
            )
        return left + self._agent_reports.wipe() + purge(self._history, text, own_changes)
