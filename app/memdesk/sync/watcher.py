"""The loop that keeps the index current while a window is open. Events make it quick; polling makes it sure."""

from __future__ import annotations

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memdesk.frameworks.all import registry
from memdesk.history.sources import Sources
from memdesk.index.catalog import Catalog, StoreState
from memdesk.index.database import IndexDatabase, IndexResetError
from memdesk.model.errors import CancelledError, MemdeskError
from memdesk.model.events import Event, IndexChanged, WatchState
from memdesk.model.progress import Progress
from memdesk.model.stores import Source, is_url
from memdesk.storage.files import sharing
from memdesk.storage.files.mounts import remote_among
from memdesk.storage.files.versions import UNSURE
from memdesk.storage.memory import give_back_memory
from memdesk.sync.agent_reports import AgentReports
from memdesk.sync.file_events import MOST_WATCHES, FileEvents
from memdesk.sync.indexer import Indexer
from memdesk.sync.indexing_locks import IndexingElsewhereError
from memdesk.sync.overwrite_guard import OverwriteGuard
from memdesk.sync.runs import Runs
from memdesk.sync.slow_lane import SlowLane
from memdesk.sync.staleness import KnownStores, by_last_change

_DEBOUNCE = 0.01
_LONGEST_BREAK = 0.3
_LULL = 0.1
_LONGEST_WAIT_FOR_LULL = 2.0
_POLL = 1.0
_SHORTEST_RESCAN = 5.0
# Rescanning a large source may take this share of the time, and no more.
_RESCAN_SHARE = 0.001
# Work that ends sooner than this is not worth a progress bar.
_QUIET_WORK = 0.2

log = logging.getLogger(__name__)


class Watcher:
    def __init__(
        self,
        index: IndexDatabase,
        sources: Sources,
        indexer: Indexer,
        guard: OverwriteGuard,
        runs: Runs,
        agent_reports: AgentReports,
        tell: Callable[[Event], None],
        chores: Callable[[], None],
    ) -> None:
        self._chores = chores
        self._index = index
        self._catalog = Catalog(index)
        self._sources = sources
        self._indexer = indexer
        self._guard = guard
        self._runs = runs
        self._agent_reports = agent_reports
        self._rest = _POLL
        self._tell = tell
        self._wake = threading.Event()
        self._stopping = False
        self._cancelling = False
        self._state = WatchState()
        self._generation: int | None = None
        self._known_sources: list[Source] = []
        self._stores = KnownStores(index)
        self._were_stale: set[str] = set()
        self._folders: dict[str, Path | None] = {}  # to watch for each store
        self._next_scan = 0.0
        self._round_started = self._last_told = 0.0
        self._slow_lane = SlowLane(lambda location: indexer.refresh(location, patience=0.1), self._wake.set)
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()

    def look_now(self, *, resume: bool = False) -> None:
        """Scan every source without waiting for an event. With `resume`, also take up cancelled work."""
        self._cancelling = self._cancelling and not resume
        self._next_scan = 0.0
        self._wake.set()

    def cancel(self) -> None:
        """Stop long work. Stores that are already indexed stay in sync."""
        self._cancelling = True
        self._wake.set()

    def _run(self) -> None:
        file_events = FileEvents(self._wake)
        try:
            while not self._stopping:
                self._wake.clear()
                self._guarded_round(file_events)
                # Against a busy agent it rests as long as it worked, or no other process would get to index.
                ended = time.monotonic()
                rested = ended + min(_LONGEST_BREAK, ended - self._round_started)
                if self._wake.wait(self._rest) and not self._stopping:
                    time.sleep(max(_DEBOUNCE, rested - time.monotonic()))
                    if sharing.OPEN_FILES_ARE_PINNED:
                        self._wait_for_lull()
        finally:
            file_events.close()
            self._slow_lane.close()

    def _wait_for_lull(self) -> None:
        """On Windows an agent's save fails while we read the file, and one save is often followed by the next."""
        deadline = time.monotonic() + _LONGEST_WAIT_FOR_LULL
        while self._wake.is_set() and not self._stopping and time.monotonic() < deadline:
            self._wake.clear()
            time.sleep(_LULL)

    def _guarded_round(self, file_events: FileEvents) -> None:
        self._round_started = time.monotonic()
        failure = None
        try:
            self._rest = _POLL
            self._round(file_events)
            self._announce()
            if time.monotonic() - self._round_started > _QUIET_WORK:
                self._index.release_memory()
                give_back_memory()
            if self._agent_reports.take_in():
                self._wake.set()
            self._rest = min(_POLL, self._guard.review(reapply=True) or _POLL)
            self._chores()
            self._announce()
        except IndexResetError:
            self.look_now()
            return
        except MemdeskError as error:
            failure = str(error)
        except Exception as error:
            log.exception("Watching failed")
            failure = f"Watching failed ({type(error).__name__}: {error})"
        self._set_state(ready=True, work=None, paused=self._cancelling, failure=failure)

    def _round(self, file_events: FileEvents) -> None:
        paths, lost = file_events.take()
        self._runs.keep_current()
        if lost or time.monotonic() >= self._next_scan:
            self._agent_reports.drop_vanished_sources()
        sources = self._sources.all()
        stores = self._stores.all()
        unknown = paths - stores.keys()
        is_in_doubt = lost or sources != self._known_sources or self._next_scan == 0.0
        due = is_in_doubt or time.monotonic() >= self._next_scan
        has_found = False
        if due or unknown or (sources and not stores and self._index.generation() != self._generation):
            only = None if due or not unknown else unknown | {str(Path(path).parent) for path in unknown}
            has_found = self._scan(sources, only)
            if has_found or only is None:
                self._watch(file_events, list(self._stores.all().values()), anew=is_in_doubt)
        if is_in_doubt or has_found or unknown:  # a file that is no store may be what one links to
            stale = self._stores.stale()
        else:
            stale = self._stores.some_stale(paths | self._were_stale)
        self._were_stale = {store.location for store in stale}
        self._refresh([store for store in stale if store.explained is not None], paths)
        with suppress(CancelledError):
            unread = self._indexer.read_new([store for store in stale if store.explained is None], self._report)
            self._refresh(unread, paths)
        if self._cancelling:
            self._refresh([store for store in stale if store.explained is None and is_url(store.location)], paths)
        with suppress(CancelledError):
            self._indexer.compact_if_grown(self._report)

    def _refresh(self, stale: list[StoreState], paths: set[str]) -> None:
        for done, store in enumerate(stale):
            if is_url(store.location) or (store.problem and store.version == UNSURE and store.location not in paths):
                self._slow_lane.offer(store.location)
                continue
            with suppress(CancelledError, IndexingElsewhereError):
                if store.explained is None:
                    self._report(Progress("Indexing", done, len(stale)))
                report = self._report if store.explained is None else self._show
                self._indexer.refresh(store.location, report, patience=0.1)

    def _scan(self, sources: list[Source], only: set[str] | None) -> bool:
        started, found = time.monotonic(), False
        if only is None:
            self._known_sources, self._next_scan = sources, float("inf")
        try:
            with suppress(IndexingElsewhereError):
                self._indexer.drop_orphans()
            scanned = self._catalog.seen_sources()
            for source in sources:
                with suppress(CancelledError):
                    is_new = source.location not in scanned
                    found |= self._indexer.scan(source, self._report if is_new else self._show, only)
            return found
        finally:
            if self._next_scan == float("inf"):
                now = time.monotonic()
                self._next_scan = now + min(300.0, max(_SHORTEST_RESCAN, (now - started) / _RESCAN_SHARE))

    def _watch(self, file_events: FileEvents, stores: list[StoreState], *, anew: bool) -> None:
        """Choose the folders to watch: those of the stores that changed last, and then those nearest the top of a
        source, where a new store is likeliest.
        """
        known = {} if anew or len(stores) <= MOST_WATCHES else self._folders  # finding one takes ten system calls
        self._folders = {s.location: known.get(s.location) or _folder_of(s) for s in by_last_change(stores)}
        homes = Counter(self._folders.values())
        folders = [*self._runs.folders_to_watch(), *(str(folder) for folder in homes if folder)]
        folders += self._catalog.top_folders(MOST_WATCHES) if len(folders) < MOST_WATCHES else []
        watched = file_events.watch(list(dict.fromkeys(folders)))
        watched -= remote_among(watched)
        polled = (count for home, count in homes.items() if str(home) not in watched and (not home or home.exists()))
        self._set_state(polled=sum(polled))

    def _report(self, progress: Progress) -> None:
        if self._cancelling:
            raise CancelledError("cancelled")
        self._show(progress)

    def _show(self, progress: Progress) -> None:
        if self._stopping:
            raise CancelledError("closing")
        now = time.monotonic()
        if progress.landed:
            self._announce()
        elif now - max(self._round_started, self._last_told) > _QUIET_WORK:
            self._last_told = now
            self._set_state(work=progress)
            self._announce()

    def _announce(self) -> None:
        """Tell the listeners if the index has changed. Other processes write to it too, so its own counter decides."""
        generation = self._index.generation()
        if generation != self._generation:
            self._generation = generation
            self._tell(IndexChanged())

    def _set_state(self, **changes: object) -> None:
        state = replace(self._state, **changes)  # type: ignore[arg-type]
        if state != self._state:
            self._state = state
            self._tell(state)


def _folder_of(store: StoreState) -> Path | None:
    return registry[store.format].medium.folder(store.location) if store.format in registry else None
