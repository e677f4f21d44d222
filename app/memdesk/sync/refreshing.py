"""Keeping the index true to the stores. What another process replaced goes to the history first."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout

from memdesk.formats.base import Format
from memdesk.formats.document import Document
from memdesk.formats.registry import all_formats, format_named
from memdesk.history.journal import Journal
from memdesk.history.revisions import Revisions
from memdesk.history.sources import Sources
from memdesk.history.tags import Tags
from memdesk.index import comparing, updating
from memdesk.index.catalog import Catalog, StoreState
from memdesk.index.comparing import Difference
from memdesk.index.database import IndexDatabase
from memdesk.model.changes import Step
from memdesk.model.errors import MemdeskError, NotFoundError, StoreBusyError, StoreError, StoreMissingError
from memdesk.model.limits import DEEPEST_NESTING
from memdesk.model.pairing import pair_up
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.records import digest
from memdesk.model.stores import Source
from memdesk.storage.memory import without_collecting
from memdesk.storage.versions import UNSURE, unchanged
from memdesk.sync.moves import follow_move
from memdesk.sync.scanning import Scan

_REPLACING_TAKES = 0.03
_MOST_ADDITIONS = 2000
_LEAST_TO_COMPACT = 5000

log = logging.getLogger(__name__)


class IndexingElsewhereError(MemdeskError):
    """Another process is indexing the store, so what the index says of it may be behind."""


class Refresher:
    def __init__(
        self, home: Path, index: IndexDatabase, sources: Sources, journal: Journal, revisions: Revisions, tags: Tags
    ) -> None:
        self._tags = tags
        self._home = home
        self._index = index
        self._catalog = Catalog(index)
        self._sources = sources
        self._journal = journal
        self._revisions = revisions
        self._added = 0

    def scan(self, source: Source, report: Report = unreported, only: Collection[str] | None = None) -> bool:
        """Returns whether it found a store or a folder that was not known."""
        found = Scan(self._catalog, source, self._home, report, only).run()
        if source.format and self._catalog.state(source.location):
            self._catalog.set_format(source.location, source.format)
        return found

    def drop_orphans(self) -> None:
        """Forget the stores that no source leads to any more."""
        for location in self._catalog.seen_sources() - {source.location for source in self._sources.all()}:
            self._catalog.unsee_source(location)
        for store in self._catalog.orphans():
            with self._elected(store.location, patience=30):
                updating.drop_store(self._index, store)

    def is_current(self, store: StoreState) -> bool:
        try:
            return unchanged(format_named(store.format).version(store.location), store.version)
        except NotFoundError:
            return False

    def refresh(self, location: str, report: Report = unreported, *, patience: float = 5.0) -> None:
        """Read a store and bring the index into line. A store that cannot be read is marked and keeps its records."""
        with self._elected(location, patience):
            store = self._catalog.state(location)
            if store is None:
                return
            version = UNSURE
            try:
                store_format = format_named(store.format)
                version = store_format.version(location)
                self._update(store, store_format, version, report)
            except StoreError as error:
                is_news = isinstance(error, StoreMissingError) and store.problem != error.cause
                if isinstance(error, StoreMissingError) and self._went_in_the_normal_course(store):
                    self._retire(store)
                    return
                if is_news and Path(location).parent.is_dir() and stays_away(location):
                    self._keep_replaced(store, comparing.emptied(self._index, store), 0)
                self._catalog.note_problem(store, error.cause, UNSURE if isinstance(error, StoreBusyError) else version)
            except NotFoundError:
                self._catalog.note_problem(store, f"needs the format {store.format}, which is not installed", UNSURE)

    def _update(self, store: StoreState, store_format: Format[Any], version: str, report: Report) -> None:
        settled, room = self._journal.last_settled(), _MOST_ADDITIONS
        read_only, modified = store_format.why_read_only(store.location), _modified(store.location)
        with (
            without_collecting(),
            closing(updating.Update(self._index, store, report)) as update,
            closing(self._read(store, store_format, report)) as differences,
        ):
            for difference in differences:
                document = cast("Document[Any]", difference.document)
                unsettled = document.backing.unsettled
                if unsettled and (difference.removed or difference.changed):
                    raise StoreBusyError(store.location, "is being written by another program")
                room -= self._keep_replaced(store, difference, room)
                reading = updating.Reading(document, UNSURE if unsettled else version, read_only, modified, settled)
                update.apply(reading, difference)
                self._added += len(difference.added)

    def compact_if_grown(self, report: Report) -> bool:
        """Once this process has added a good share of the records. Returns whether it had."""
        if (
            self._added < _LEAST_TO_COMPACT
            or self._added * 5 < self._index.rows("SELECT total(size) FROM stores")[0][0]
        ):
            return False
        self._added = 0
        self._index.compact(lambda: report(Progress("Compacting the index")))
        return True

    def retire(self, store: StoreState) -> None:
        """Forget a store that is gone. Its records go to the history, from where they can be restored."""
        with self._elected(store.location, patience=30):
            self._retire(store)

    def _retire(self, store: StoreState) -> None:
        emptied, store_format = comparing.emptied(self._index, store), all_formats().get(store.format)
        known = (record.id for record in emptied.removed)
        if not (store_format and follow_move(self._tags, self._sources, store_format, Path(store.location), known)):
            self._keep_replaced(store, emptied, 0)
        self._catalog.unsee(store.location)
        updating.drop_store(self._index, store)

    def _went_in_the_normal_course(self, store: StoreState) -> bool:
        """Not if its source has gone too, as on an unplugged disk, nor if it is only being saved by replacement."""
        folders = [source for source in self._catalog.sources_of(store.location) if Path(source).is_dir()]
        return bool(format_named(store.format).comes_and_goes and folders) and stays_away(store.location)

    def _read(self, store: StoreState, store_format: Format[Any], report: Report) -> Generator[Difference, None, None]:
        try:
            yield from comparing.differences(self._index, store, store_format, report)
        except MemdeskError:
            raise
        except RecursionError as error:
            raise StoreError(store.location, f"is nested more than {DEEPEST_NESTING} levels deep") from error
        except MemoryError as error:
            raise StoreError(store.location, "is too large for the memory that is free") from error
        except Exception as error:  # a fault in one format must not stop the other stores
            log.exception("Reading %s failed", store.location)
            raise StoreError(store.location, f"could not be read ({type(error).__name__}: {error})") from error

    def _keep_replaced(self, store: StoreState, difference: Difference, room: int) -> int:
        """Notes at most `room` additions, and returns how many."""
        if not (difference.removed or difference.changed or (difference.added and store.explained is not None)):
            return 0
        if store.format in all_formats() and not all_formats()[store.format].has_history:
            return 0
        replaced, written = self._revisions.own_contents(store.location, store.explained or 0)
        steps, renumbered = pair_up(difference.removed, [row.record for row in difference.added])
        steps += [Step(old, row.record) for old, row in difference.changed if old.content != row.record.content]
        lost = [
            step
            for step in steps
            if step.before
            and not (step.before.content in replaced and (step.after is None or step.after.content in written))
        ]
        # What was added is still in the store, so the feed can do with the last of a flood.
        added = [step for step in steps if step.before is None][-room:] if room else []
        news = [step for step in added if step.record.content not in written and store.explained is not None]
        self._revisions.note_outside(lost + news, renumbered)
        return len(news)

    @contextmanager
    def _elected(self, location: str, patience: float) -> Iterator[None]:
        """One indexer for each store, so that a large one does not hold up an edit to a small one."""
        lock = FileLock(self._home / "locks" / digest(location)[:2], mode=0o600)
        try:
            lock.acquire(timeout=patience, poll_interval=0.005)
        except Timeout as error:
            raise IndexingElsewhereError(f"{location} is being indexed by another Memdesk process") from error
        try:
            yield
        finally:
            lock.release()


def stays_away(location: str) -> bool:
    time.sleep(_REPLACING_TAKES)
    return not os.path.lexists(location)


def _modified(location: str) -> float | None:
    try:
        return Path(location).stat().st_mtime
    except OSError:
        return None
