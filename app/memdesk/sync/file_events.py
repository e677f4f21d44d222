"""File system events, taken only as hints about where to look."""

from __future__ import annotations

import os
import sys
import threading
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from memdesk.storage.files.sharing import is_folder
from memdesk.sync.store_finder import is_transient

# Each watch costs a thread and a share of the user's system-wide allowance. Folders past this many are polled.
MOST_WATCHES = 128
# Events for opening a file, and for closing it unwritten, are left out: our own reads would cause them.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]

if sys.platform == "win32":
    from watchdog.observers import read_directory_changes

    # WORKAROUND: watchdog calls os.path.isdir at each event. That opens the file, just when its agent is saving it, and
    # makes the save fail. So that module gets an `os` of its own.
    _own_path = SimpleNamespace(**vars(os.path) | {"isdir": is_folder})
    vars(read_directory_changes)["os"] = SimpleNamespace(**vars(os) | {"path": _own_path})


class FileEvents(events.FileSystemEventHandler):
    """Watches single folders, never trees, and gathers the paths that may have changed."""

    def __init__(self, wake: threading.Event) -> None:
        self._wake = wake
        self._guard = threading.Lock()
        self._paths: set[str] = set()
        self._lost = False
        self._watches: dict[str, tuple[ObservedWatch, int]] = {}
        self._observer = Observer()
        self._observer.start()

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = {os.fsdecode(path) for path in (event.src_path, event.dest_path) if path}
        if isinstance(event, events.FileModifiedEvent):
            paths = {path.removesuffix("-wal") for path in paths}
        # Opening a database to read it also counts as closing it after a write.
        if isinstance(event, events.FileClosedEvent | events.FileAttribEvent):
            paths = {path for path in paths if path.lower().endswith((".json", ".jsonl", ".md", ".markdown"))}
        paths = {path for path in paths if not is_transient(Path(path).name)}
        lost = isinstance(event, events.EventsLostEvent)
        if paths or lost:
            with self._guard:
                self._paths |= paths
                self._lost |= lost
                if isinstance(event, events.DirDeletedEvent | events.DirMovedEvent):
                    self._lost = True
            self._wake.set()

    def take(self) -> tuple[set[str], bool]:
        """Take the paths that may have changed, and whether anything else may have changed too."""
        with self._guard:
            taken = self._paths, self._lost
            self._paths, self._lost = set(), False
        return taken

    def watch(self, folders: Sequence[str]) -> set[str]:
        """Watch the first of these folders, and no others. Returns those that are watched."""
        wanted = {folder: inode for folder in folders[:MOST_WATCHES] if (inode := _inode(folder)) is not None}
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        for folder, (watch, inode) in list(self._watches.items()):
            # A watch on a folder that was deleted and made again reports nothing more.
            if wanted.get(folder) != inode or watch not in alive:
                del self._watches[folder]
                with suppress(KeyError, OSError):
                    self._observer.unschedule(watch)
        for folder, inode in wanted.items():
            if folder not in self._watches:
                with suppress(OSError):  # out of watches, or gone again
                    self._watches[folder] = self._schedule(folder), inode
        return set(self._watches)

    def _schedule(self, folder: str) -> ObservedWatch:
        # WORKAROUND: macOS always reports a whole tree. For a watch that is not recursive, watchdog filters that by
        # comparing paths as text, which also drops new subfolders, and all events in a folder whose name is stored
        # decomposed or in another case. So we take the whole tree there, and filter it ourselves.
        if type(self._observer).__name__ == "FSEventsObserver":  # its module can be imported only on macOS
            return self._observer.schedule(_OneFolder(folder, self), folder, recursive=True, event_filter=_EVENTS)
        return self._observer.schedule(self, folder, event_filter=_EVENTS)


class _OneFolder(events.FileSystemEventHandler):
    """Of the events in a tree, passes on those of its top folder, with that folder spelled as we spell it."""

    def __init__(self, folder: str, handler: events.FileSystemEventHandler) -> None:
        self._folder = folder
        self._handler = handler

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        source, destination = self._own_path(event.src_path), self._own_path(event.dest_path)
        if source or destination:
            self._handler.dispatch(replace(event, src_path=source, dest_path=destination))

    def _own_path(self, reported: bytes | str) -> str:
        """Our name for the folder or for one of its entries. Empty for any other path."""
        path = Path(os.fsdecode(reported))
        # When the folder itself goes, watchdog names it as we did, but composed.
        if str(path) == unicodedata.normalize("NFC", self._folder):
            return self._folder
        with suppress(OSError):
            if reported and path.parent.samefile(self._folder):
                return str(Path(self._folder, path.name))
        return ""


def _inode(folder: str) -> int | None:
    try:
        return Path(folder).stat().st_ino
    except OSError:
        return None
