"""watchdog's own code for macOS, fed with the events that FSEvents would send. Only its C module is replaced."""

import importlib
import sys
import threading
import unicodedata
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from memdesk.model.events import WatchState
from memdesk.sync import file_events, watcher
from tests.support.helpers import wait_until
from tests.support.platforms import needs_links

DECOMPOSED = unicodedata.normalize("NFD", "Göttingen")


class NativeEvent:
    def __init__(self, path, inode, flags, _number):
        self.path, self.inode, self._flags = path, inode, flags

    def __getattr__(self, name):
        return name.removeprefix("is_") in self._flags


class FSEvents:
    """As Apple's service, it reports the whole tree under a watched folder, and spells each path as the disk does."""

    def __init__(self):
        self._callbacks = callbacks = []

        class Stream:
            def __init__(self, paths, latency):
                self._stopped = threading.Event()
                self.stop = self._stopped.set

            def run(self, callback, started):
                callbacks.append(callback)
                started()
                self._stopped.wait()
                callbacks.remove(callback)

        self.module = SimpleNamespace(Stream=Stream, NativeEvent=NativeEvent)

    def report(self, flags, *paths):
        """Send one batch of events about one file or folder, which is now at the last of the paths."""
        inode = paths[-1].stat().st_ino if paths[-1].exists() else 0
        for callback in list(self._callbacks):
            callback(list(map(str, paths)), *([value] * len(paths) for value in (inode, flags.split(), 0)))


@pytest.fixture
def macos(monkeypatch):
    service, name = FSEvents(), "watchdog.observers.fsevents"
    monkeypatch.setitem(sys.modules, "_watchdog_fsevents", service.module)
    monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setattr(file_events, "Observer", importlib.import_module(name).FSEventsObserver)
    yield service
    del sys.modules[name]


@pytest.fixture
def hints(macos):
    """Watches a folder. What it returns sends events, and gives the paths and the doubt that came of them."""
    with closing(file_events.FileEvents(threading.Event())) as events:

        def watch(folder):
            def after(flags, *paths):
                macos.report(flags, *paths)
                wait_until(lambda: not events._observer.event_queue.unfinished_tasks)
                found, lost = events.take()
                return set(map(Path, found)), lost

            assert events.watch([str(folder)]) == {str(folder)}
            return after

        yield watch


def test_a_new_subfolder_is_noticed(hints, home):
    after = hints(home)
    (home / "new").mkdir()
    assert after("created directory", home / "new") == ({home / "new"}, False)


def test_a_subfolder_that_goes_has_everything_checked(hints, home):
    assert hints(home)("removed directory", home / "old") == ({home / "old"}, True)


def test_a_change_in_a_folder_with_a_decomposed_name_is_noticed(hints, home):
    (folder := home / DECOMPOSED).mkdir()
    assert hints(folder)("modified", folder / "notes.md") == ({folder / "notes.md"}, False)


@pytest.mark.parametrize(("ours", "on_disk"), [("lab", "Lab"), ("Göttingen", DECOMPOSED), ("tmp", "private/tmp")])
@needs_links
def test_a_path_is_given_in_our_spelling_of_its_folder(hints, home, ours, on_disk):
    (home / ours).mkdir()
    if not (home / on_disk).exists():  # where the two names are not one folder anyway
        (home / on_disk).parent.mkdir(exist_ok=True)
        (home / on_disk).symlink_to(home / ours)
    assert hints(home / ours)("modified", home / on_disk / "notes.md") == ({home / ours / "notes.md"}, False)


@pytest.mark.parametrize("flags", ["modified", "created directory", "removed directory"])
def test_what_happens_deeper_in_the_tree_is_ignored(hints, home, flags):
    (home / "build").mkdir()
    assert hints(home)(flags, home / "build/output") == (set(), False)


def test_a_file_that_is_moved_up_from_a_subfolder_is_noticed(hints, home):
    (home / "drafts").mkdir()
    (home / "notes.md").touch()
    assert hints(home)("renamed", home / "drafts/notes.md", home / "notes.md") == ({home / "notes.md"}, False)


def test_the_loss_of_the_folder_itself_has_everything_checked(hints, home):
    (folder := home / DECOMPOSED).mkdir()
    after = hints(folder)
    folder.rmdir()
    assert after("root_changed", folder) == ({folder}, True)


def test_a_store_in_a_new_subfolder_is_indexed_without_polling(macos, library, workspace, home, monkeypatch):
    monkeypatch.setattr(watcher, "_POLL", 3600)
    (folder := home / DECOMPOSED).mkdir()
    (folder / "AGENTS.md").write_text("- Anneal slowly\n", encoding="utf-8")
    library.add(folder)
    told = []
    with workspace.watching(told.append):
        wait_until(lambda: any(isinstance(event, WatchState) and event.ready for event in told))
        (folder / "new").mkdir()
        (folder / "new/AGENTS.md").write_text("- Quench fast\n", encoding="utf-8")
        macos.report("created directory", folder / "new")
        wait_until(lambda: workspace.catalog.state(str(folder / "new/AGENTS.md")), 20)
