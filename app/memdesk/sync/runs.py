"""Keeping the sources in line with the runs in Memdesk's folder, which come and end with no Memdesk open."""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from memdesk.history.sources import Sources
from memdesk.hook.run_folder import RUNS, RunFolder, run_of, why_ended
from memdesk.index.catalog import Catalog
from memdesk.index.database import IndexDatabase
from memdesk.model.runs import Run
from memdesk.model.stores import Source
from memdesk.model.times import local_time
from memdesk.model.values import printable

# A run that left nothing is deleted only after so many seconds, in case a child of its program is just starting.
_EMPTY_KEPT = 3600


class Runs:
    def __init__(self, home: Path, sources: Sources, index: IndexDatabase) -> None:
        self.folder = home.resolve() / RUNS
        self._sources, self._index, self._catalog = sources, index, Catalog(index)
        self._running: set[str] | None = None
        self._is_unused = False

    def at(self, location: str) -> Run | None:
        """The run whose source this is, if it is one's."""
        if Path(location).parent != self.folder:
            return None
        run = RunFolder(location)
        try:
            started = local_time(run.started())
            return Run(location, printable(run.program()), started, run.is_running())
        except OSError:
            return None

    def holding(self, store: str) -> Run | None:
        run = run_of(store)
        return self.at(run.path) if run else None

    def folders_to_watch(self) -> list[str]:
        """Where the next run will appear, and the next store of each that is running."""
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, exist_ok=True)
        return [str(self.folder), *sorted(self._running or ())]

    def keep_current(self) -> None:
        """A run is a source while it runs, and afterwards if it has left any memory."""
        folders = [RunFolder(str(path)) for path in sorted(self.folder.glob("*"))]
        if not folders and self._is_unused:
            return
        self._is_unused = not folders
        listed = {source.location for source in self._sources.all() if Path(source.location).parent == self.folder}
        running = {run.path for run in folders if run.is_running() and run.is_run()}
        wanted = running | {run.path for run in folders if run.is_run() and run.has_stores()}
        for location in sorted(wanted - listed):
            self._sources.add(Source(location))
        for location in listed - wanted:
            self._sources.remove(location)
        for run in folders:
            with suppress(OSError):
                if run.path not in wanted and time.time() - run.started() > _EMPTY_KEPT:
                    shutil.rmtree(run.path)
        if folders:
            self._note_ended_stores()
        if wanted != listed or self._running not in (None, running):
            self._index.touch()
        self._running = running

    def _note_ended_stores(self) -> None:
        """A store becomes read-only without any change to its file."""
        writable = self._catalog.writable_below(f"{self.folder}{os.sep}")
        self._catalog.note_read_only({store: cause for store in writable if (cause := why_ended(store))})
