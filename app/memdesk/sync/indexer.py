"""Keeping the index true to the stores. What another process replaced goes to the history first."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.frameworks.all import registry
from memdesk.frameworks.shared_files import warn_of_unshown
from memdesk.history.damage import mending, set_aside_damage
from memdesk.history.database import HistoryDatabase
from memdesk.history.journal import Journal
from memdesk.history.moving import follow_folder
from memdesk.history.revisions import Revisions
from memdesk.history.sources import Sources
from memdesk.history.tags import Tags
from memdesk.index import comparing, updating
from memdesk.index.catalog import Catalog, Role, Seen, StoreState
from memdesk.index.comparing import Difference
from memdesk.index.database import IndexDatabase
from memdesk.index.moving import ids_at, move_store
from memdesk.model.changes import Step
from memdesk.model.errors import MemdeskError, NotFoundError, StoreBusyError, StoreError, StoreMissingError
from memdesk.model.limits import DEEPEST_NESTING
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.stores import Source, is_url
from memdesk.storage.files.births import is_another_folder
from memdesk.storage.files.names import former_spellings, ignores_case
from memdesk.storage.files.sharing import status_of
from memdesk.storage.files.versions import UNSURE
from memdesk.storage.memory import without_collecting
from memdesk.sync.arrivals import date_arrivals
from memdesk.sync.indexing_locks import BatchLocks, IndexingElsewhereError, indexing_lock, lock_name
from memdesk.sync.moved_folders import moved_folders
from memdesk.sync.moves import follow_move
from memdesk.sync.outside_changes import outside_changes
from memdesk.sync.second_indexer import second_indexer, share_for_second
from memdesk.sync.shared_servers import stores_beside
from memdesk.sync.store_finder import Scan, noted_identity

_REPLACING_TAKES = 0.03
_MOST_ADDITIONS = 2000
_LEAST_TO_COMPACT = 5000
_SMALL_FILE = 16_000_000

log = logging.getLogger(__name__)


class Indexer:
    def __init__(self, index: IndexDatabase, history: HistoryDatabase) -> None:
        self._history = history
        self._tags = mending(Tags(history), history)
        self._home = history.home
        self._index = index
        self._catalog = Catalog(index)
        self._sources = mending(Sources(history), history)
        self._journal = mending(Journal(history), history)
        self._revisions = mending(Revisions(history), history)
        self._added = 0

    def scan(self, source: Source, report: Report = unreported, only: Collection[str] | None = None) -> bool:
        """Returns whether it found a store or a folder that was not known."""
        vacated: set[str] = set()
        scan = Scan(self._catalog, source, self._home, report, only)
        found = scan.run(partial(self._follow_moves, source, vacated))
        if scan.has_dropped_store:
            with suppress(IndexingElsewhereError):  # the next refresh tries again
                self.drop_orphans()
        if reused := {str(Path(location).parent) for location in vacated if Path(location).exists()}:
            self.scan(source, report, reused)  # the first scan took these files for the stores that have moved
        if source.format and self._catalog.state(source.location):
            self._catalog.set_format(source.location, source.format)
        if found and not is_url(source.location) and ignores_case(Path(source.location)):
            self._retire_respelled(source)
        return found

    def _retire_respelled(self, source: Source) -> None:
        """A file whose capitals were changed is found anew, though its old name still leads to it."""
        stores = {store.location: store for store in self._catalog.states_in(source.location)}
        for location in former_spellings(stores) - {each.location for each in self._sources.all()}:
            self.retire(stores[location])

    def _follow_moves(self, source: Source, vacated: set[str], found: Mapping[str, str]) -> None:
        """Follow the folders that have moved, and add their old locations to `vacated`.

        The history goes first. If the index does not get to follow, the next scan finds the move again.
        """
        fresh = {location: name for location, name in found.items() if self._catalog.state(location) is None}
        identity_of = partial(noted_identity, self._catalog, source.location)
        for move in moved_folders(self._index, self._catalog.states_in(source.location), fresh, identity_of):
            with ExitStack() as locks:
                for _, location in sorted({lock_name(s.location): s.location for s in move.stores}.items()):
                    locks.enter_context(indexing_lock(self._home, location, patience=30))
                places = {s: str(move.new_place(s.location)) for s in move.stores if self._catalog.state(s.location)}
                ids = {store: ids_at(self._index, store, place) for store, place in places.items()}
                set_aside_damage(self._history)  # a move reads every record of its stores
                follow_folder(self._history, move.new_place, {k: v for each in ids.values() for k, v in each.items()})
                for store, place in places.items():
                    move_store(self._index, store, place, ids[store])
                    vacated.add(store.location)

    def look_for_moved(self, location: str) -> None:
        """If a store's folder has gone or been replaced, scan its sources once for where it went."""
        if is_url(location):
            return
        folder = Path(location).parent
        for source in self._sources.all():
            if folder.exists():
                has_gone = is_another_folder(folder, noted_identity(self._catalog, source.location, folder))
            else:
                has_gone = bool(self._catalog.seen(source.location, [str(folder)]))
            if has_gone:
                self.scan(source)

    def drop_orphans(self) -> None:
        """Forget the stores that no source leads to any more."""
        for location in self._catalog.seen_sources() - {source.location for source in self._sources.all()}:
            self._catalog.unsee_source(location)
        for store in self._catalog.orphans():
            with indexing_lock(self._home, store.location, patience=30):
                updating.drop_store(self._index, store)

    def refresh(self, location: str, report: Report = unreported, *, patience: float = 5.0) -> None:
        """Read a store and bring the index into line. A store that cannot be read is marked and keeps its records."""
        self.look_for_moved(location)
        before = self._catalog.state(location) if is_url(location) else None
        with indexing_lock(self._home, location, patience), closing(updating.Update(self._index, report)) as update:
            self._refresh(location, update, report)
        for other in self._find_beside(before) if before else ():
            self.refresh(other, report, patience=patience)

    def _find_beside(self, server: StoreState) -> list[str]:
        """Note the new stores in a source's database. It is not left to a scan, which must never wait for a server."""
        now, sources = self._catalog.state(server.location), {source.location for source in self._sources.all()}
        if now is None or now.problem or server.location not in sources or server.format not in registry:
            return []
        found = stores_beside(server.location, server.format)
        known = self._catalog.seen(server.location, list(found)) if found else {}
        new = {location: name for location, name in found.items() if location not in known}
        seen = dict.fromkeys(new, Seen(Role.STORE, ""))
        self._catalog.note_seen(server.location, seen, {}, new, first=server.explained is None)
        return list(new)

    def read_new(self, stores: Sequence[StoreState], report: Report, *, alone: bool = False) -> list[StoreState]:
        """Read those of the stores that are small files and have never been read. Returns the others.

        The oldest go first, so that the records' numbers follow their times. Unless it is `alone`, a second process may
        help.
        """
        unread = [store for store in stores if store.explained is None and not store.problem]
        files = {store.location: status for store in unread if (status := _status(store.location))}
        new = [store for store in unread if store.location in files and files[store.location].st_size < _SMALL_FILE]
        new.sort(key=lambda store: files[store.location].st_mtime)
        total, done = len(new), set[str]()
        if not alone and (theirs := set(share_for_second(new, [files[store.location].st_size for store in new]))):
            ours = [store for store in new if store.location not in theirs]
            with second_indexer(self._home, list(theirs)):
                done |= self._read_in_batches(ours, report, lambda count: count * total // len(ours), total)
            read = [store for store in self._catalog.states_at(list(theirs)) if store.explained is not None]
            self._added += self._catalog.size_of([store.location for store in read])
            done |= {store.location for store in read}
        left, before = [store for store in new if store.location not in done], len(done)
        done |= self._read_in_batches(left, report, lambda count: before + count, total)
        return [store for store in stores if store.location not in done]

    def _read_in_batches(
        self, stores: Sequence[StoreState], report: Report, progress: Callable[[int], int], total: int
    ) -> set[str]:
        """Returns the locations of those that it has read: not those that another process is indexing."""
        read = set[str]()
        with closing(BatchLocks(self._home)) as locks, closing(updating.Update(self._index, report)) as update:
            for count, store in enumerate(stores):
                report(Progress("Indexing", progress(count), total))
                if locks.take(store.location):
                    self._refresh(store.location, update, report)
                    read.add(store.location)
                if update.is_full:
                    update.land()
                    locks.next_batch()
                    report(Progress("Indexing", landed=True))
        return read

    def _refresh(self, location: str, update: updating.Update, report: Report) -> None:
        """The caller holds the store's lock until the update is finished."""
        store = self._catalog.state(location)
        if store is None:
            return
        version = UNSURE
        try:
            store_format = registry.named(store.format)
            version = store_format.medium.version(location)
            self._update(store, store_format, version, update, report)
        except StoreError as error:
            update.finish()
            is_news = isinstance(error, StoreMissingError) and store.problem != error.cause
            if isinstance(error, StoreMissingError) and self._went_in_the_normal_course(store):
                self._retire(store)
                return
            if is_news and Path(location).parent.is_dir() and stays_away(location):
                self._keep_replaced(store, comparing.emptied(self._index, store), 0, self._journal.last_settled())
            self._catalog.note_problem(store, error.cause, UNSURE if isinstance(error, StoreBusyError) else version)
        except NotFoundError:
            self._catalog.note_problem(store, f"needs the format {store.format}, which is not installed", UNSURE)

    def _update(
        self, store: StoreState, store_format: Format[Any], version: str, update: updating.Update, report: Report
    ) -> None:
        settled, room, began = self._journal.last_settled(), _MOST_ADDITIONS, time.time()
        read_only, status = store_format.why_read_only(store.location), _status(store.location)
        modified = status.st_mtime if status else None
        with without_collecting(), closing(self._read(store, store_format, report)) as differences:
            for difference in differences:
                document = cast("Document[Any]", difference.document)
                unsettled = document.backing.unsettled
                if unsettled and (difference.removed or difference.changed):
                    raise StoreBusyError(store.location, "is being written by another program")
                room -= self._keep_replaced(store, difference, room, settled, began)
                date_arrivals(difference, self._revisions.arrivals, None if store.explained is None else began)
                if difference.last:
                    warn_of_unshown(document)
                seen_as = UNSURE if unsettled else version
                update.apply(updating.Reading(store, document, seen_as, read_only, modified, settled), difference)
                self._added += len(difference.added)

    def compact_if_grown(self, report: Report) -> bool:
        """Compact the index if this process has added a good share of its records. Returns whether it did."""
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
        with indexing_lock(self._home, store.location, patience=30):
            self._retire(store)

    def _retire(self, store: StoreState) -> None:
        emptied, store_format = comparing.emptied(self._index, store), registry.get(store.format)
        known = (record.id for record in emptied.removed)
        if not (store_format and follow_move(self._tags, self._sources, store_format, Path(store.location), known)):
            self._keep_replaced(store, emptied, 0, self._journal.last_settled())
        self._catalog.unsee(store.location)
        updating.drop_store(self._index, store)

    def _went_in_the_normal_course(self, store: StoreState) -> bool:
        """Whether the agent deleted this store as a matter of routine.

        That is not so if its source has gone too, as on an unplugged disk, or if it is only being saved by replacement.
        """
        folders = [source for source in self._catalog.sources_of(store.location) if Path(source).is_dir()]
        return bool(registry.named(store.format).comes_and_goes and folders) and stays_away(store.location)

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

    def _keep_replaced(
        self, store: StoreState, difference: Difference, room: int, landed: int, at: float | None = None
    ) -> int:
        """Keep in the history what other processes changed.

        Notes at most `room` additions, and returns how many. Our changes up to `landed` are in the reading.
        """
        store_format = registry.get(store.format)
        if store_format and not store_format.has_history:
            return 0
        text_losses = _text_losses(store_format, difference) if store_format else []
        has_losses = difference.removed or difference.changed or text_losses
        if text_losses and difference.document and difference.document.backing.unsettled:
            raise StoreBusyError(store.location, "is being written by another program")
        if not (has_losses or (difference.added and store.explained is not None)):
            return 0
        own = self._revisions.own_work(store.location, store.explained or 0, landed)
        losses, additions, renumbered = outside_changes(difference, text_losses, own)
        # Added records are still in the store, so of very many the activity needs only the last.
        news = additions[-room:] if room and store.explained is not None else []
        self._revisions.note_outside(losses + news, renumbered, at)
        if renumbered:
            self._tags.move(renumbered)
        return len(news)


def _text_losses(store_format: Format[Any], difference: Difference) -> list[Step]:
    """Headings and the like that were replaced or removed. A text that has gone is also kept whole, out of sight."""
    steps = []
    for _, old, new in difference.texts:
        if old and not (new and new.fields["text"].startswith(old.fields["text"].rstrip("\n") + "\n")):
            steps += [step for step in store_format.structure_steps(old, new) if step.before]
        if old and new is None:
            steps.append(Step(old, None, derived=True))
    return steps


def stays_away(location: str) -> bool:
    time.sleep(_REPLACING_TAKES)
    return not os.path.lexists(location)


def _status(location: str) -> os.stat_result | None:
    try:
        return None if is_url(location) else status_of(location)
    except OSError:
        return None
