"""Taking in what hooked agents and drop-in stores have reported: the stores that they opened, read and wrote."""

from __future__ import annotations

import sqlite3
import tempfile
import threading
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from memdesk.formats.format import Match
from memdesk.formats.probe import Probe
from memdesk.frameworks.all import registry
from memdesk.history.retrievals import LogEntry, Retrievals
from memdesk.history.revisions import Revisions
from memdesk.history.settings import Settings
from memdesk.history.sources import Sources
from memdesk.history.watches import Watches
from memdesk.hook.reports import Found, Report, Reports
from memdesk.index.catalog import Catalog
from memdesk.index.database import IndexDatabase
from memdesk.model.errors import MemdeskError
from memdesk.model.records import collection_id, digest
from memdesk.model.runs import Retrieval
from memdesk.model.stores import Source
from memdesk.model.times import local_time
from memdesk.model.values import printable
from memdesk.sync.given_records import GivenRecords

_AT_ONCE = 1000
_DAY = 86400


class AgentReports:
    def __init__(
        self,
        home: Path,
        index: IndexDatabase,
        sources: Sources,
        revisions: Revisions,
        retrievals: Retrievals,
        watches: Watches,
        settings: Settings,
        catch_up: Callable[[str], None],
    ) -> None:
        """`catch_up` brings the index up to date with one store."""
        self._reports, self._lock = Reports(home), threading.Lock()
        self._index, self._sources, self._revisions = index, sources, revisions
        self._retrievals, self._watches, self._settings, self._catch_up = retrievals, watches, settings, catch_up
        self._failure: str | None = None

    def close(self) -> None:
        with self._lock:
            self._reports.close()

    def troubles(self) -> list[str]:
        found = [self._failure] if self._failure else []
        dropped = local_time(self._settings.reports_dropped())
        if (datetime.now(UTC) - dropped).total_seconds() < _DAY:
            found.append(
                f"some retrievals before {dropped:%Y-%m-%d %H:%M} were not recorded: there were too many with no "
                "window open. `memdesk watch` takes them in as they come"
            )
        return found

    def take_in(self) -> bool:
        """Take in some of what waits. Returns whether to call it again, after a look at the sources."""
        with self._lock, self._despite_failure():
            waiting = self._reports.waiting(_AT_ONCE)
            has_more = len(waiting) == _AT_ONCE
            # What follows may be about a new source, and waits until that is indexed.
            for place, (_, report) in enumerate(waiting):
                if report["kind"] == "opened" and self._add_source(report["path"], report["format"]):
                    waiting, has_more = waiting[: place + 1], True
                    break
            if waiting:
                self._note([report for _, report in waiting])
                self._reports.discard(up_to=waiting[-1][0])
                self._index.touch()
            return has_more
        return False

    def drop_vanished_sources(self) -> None:
        """A test suite opens a store in each of its temporary folders, and none is missed once its folder has gone."""
        temporary = self._settings.temporary_sources()
        folders = {source.location for source in self._sources.all() if not source.format} if temporary else set()
        if gone := [location for location in temporary if _is_gone_with_its_folder(location, folders)]:
            for location in gone:
                self._sources.remove(location)
            self._settings.set_temporary_sources([location for location in temporary if location not in gone])
            self._index.touch()

    def wipe(self) -> list[str]:
        """Clear the file of all that has been taken in. Returns a sentence if that could not be done."""
        with self._lock, suppress(OSError, sqlite3.Error):
            if self._reports.wipe_log():
                return []
        return [f"{self._reports.path} may hold it; stop the running agents, and forget again"]

    @contextmanager
    def _despite_failure(self) -> Iterator[None]:
        """Memory can still be searched and edited while its retrievals cannot be taken in."""
        self._failure = None
        try:
            yield
        except (OSError, sqlite3.Error, ValueError, LookupError, TypeError) as error:
            self._reports.close()
            self._failure = f"retrievals cannot be read from {self._reports.path}: {error}. If that lasts, delete it"
        except MemdeskError as error:
            self._failure = f"retrievals cannot be recorded: {error}"

    def _add_source(self, location: str, format_name: str | None) -> bool:
        """Returns whether it was needed."""
        path = Path(location)
        if printable(location) != location or not path.exists() or self._is_covered(path):
            return False
        if path.is_file():
            found = registry.detect(Probe(path), at_least=Match.LIKELY)
            format_name = found.name if found else format_name
        if path.is_relative_to(Path(tempfile.gettempdir()).resolve()):
            self._settings.set_temporary_sources([*self._settings.temporary_sources(), location])
        self._sources.add(Source(location, format_name))
        return True

    def _is_covered(self, path: Path) -> bool:
        """A file that does not look like memory yet is no store, even in a source."""
        if path.is_file():
            return Catalog(self._index).state(str(path)) is not None or path in self._sources.around(path)
        return self._sources.cover(path)

    def _note(self, reports: Sequence[Report]) -> None:
        given = GivenRecords(self._index, self._revisions, self._catch_up)
        self._retrievals.note([_entry_of(report, given) for report in reports if report["kind"] == "retrieval"])
        written = [report for report in reports if report["kind"] == "written"]
        self._watches.end_older(
            {digest(each["store"], each["collection"], each["key"]): each["time"] for each in written}
        )
        if dropped := [report["time"] for report in reports if report["kind"] == "dropped"]:
            self._settings.set_reports_dropped(max(dropped))


def _is_gone_with_its_folder(location: str, folders: Container[str]) -> bool:
    """A file that has gone by itself may be a loss, which the history is to keep."""
    return not (Path(location) if location in folders else Path(location).parent).exists()


def _entry_of(report: Report, given: GivenRecords) -> LogEntry:
    places = [(found.store or report["store"], found) for found in map(Found._make, report["found"])]
    retrieval = Retrieval(
        time=datetime.fromtimestamp(report["time"], UTC),
        program=printable(report["program"]),
        call=report["call"],
        store=printable(report["store"]),
        query=printable(report["query"]),
        total=report["total"],
        excerpts=tuple(map(printable, report["excerpts"])),
        records=tuple(each for store, found in places for each in given.ids(store, found, report["time"])),
    )
    collections = [collection_id(store, found.collection) for store, found in places if not found.is_empty]
    return LogEntry(report["mark"], retrieval, collections, report["is_cache_lookup"])
