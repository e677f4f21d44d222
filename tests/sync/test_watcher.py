"""The watcher, with polling slowed to a halt so that only events can explain what it sees."""

import errno
import gc
import shutil
import signal
import threading
from pathlib import Path

import pytest
from watchdog.events import EventsLostEvent
from watchdog.observers.api import BaseObserver

from benchmarks.sandbox import Child
from memdesk.index.parsing import parse_query
from memdesk.index.search import search
from memdesk.model.events import WatchState
from memdesk.model.stores import Source
from memdesk.storage.databases import redis_connection
from memdesk.storage.files import mounts
from memdesk.sync import watcher as watching
from memdesk.sync.file_events import MOST_WATCHES, FileEvents
from tests.support.helpers import PROGRAM, change_json, in_second_process, one, wait_until
from tests.support.platforms import not_on_windows


class Watching:
    def __init__(self, workspace):
        self.workspace = workspace
        self.events = []

    @property
    def state(self):
        return next((event for event in reversed(self.events) if isinstance(event, WatchState)), WatchState())

    def hits(self, query):
        return len(search(self.workspace.index, parse_query(query), None).ids)

    def outside(self):
        revisions = self.workspace.revisions
        return [found.step for found in revisions.by_id(revisions.latest_ids(99)) if found.change is None]


@pytest.fixture
def watched(crystalyse, workspace, monkeypatch):
    monkeypatch.setattr(watching, "_POLL", 3600)
    running = Watching(workspace)
    with workspace.watching(running.events.append):
        wait_until(lambda: running.state.ready)
        yield running
    assert running.state.failure is None


@pytest.mark.slow
def test_what_the_real_agent_saves_appears(watched, crystalyse):
    code = """
memory = crystalyse_memory(sys.argv[1], "newcomer")
memory.save_discovery("KNbO3", {"gap": 3.3})
memory.save_to_memory("KNbO3 is polar")
agents_session(sys.argv[1] + "/sessions/new_adaptive.db", "new", [{"role": "user", "content": "KNbO3?"}])"""
    in_second_process(code, crystalyse)
    wait_until(lambda: watched.hits("KNbO3") == 3)


def test_an_atomic_save_is_seen_every_time(watched, crystalyse):
    for word in ("alpha", "omega"):
        (crystalyse / "draft.tmp").write_text(f"- {word}\n", encoding="utf-8")
        (crystalyse / "draft.tmp").replace(crystalyse / "memory_default.md")
        wait_until(lambda word=word: watched.hits(word) == 1)


@not_on_windows("under Wine, a watched folder stays until its watch ends")
def test_a_folder_that_is_deleted_and_made_again_is_still_watched(watched, crystalyse, sample, monkeypatch):
    shutil.rmtree(crystalyse)
    wait_until(lambda: all(store.missing for store in watched.workspace.catalog.stores()))
    sample("crystalyse")
    watched.workspace.wake_watcher()
    wait_until(lambda: not any(store.problem for store in watched.workspace.catalog.stores()))
    (crystalyse / "memory_default.md").write_text("- reborn\n", encoding="utf-8")
    wait_until(lambda: watched.hits("reborn") == 1)


def test_what_another_process_replaces_is_kept_and_our_own_edit_is_not_blamed_on_it(watched, library, crystalyse):
    library.edit(one(library, "heusler"), text="Skutterudites")
    change_json(crystalyse / "discoveries.json", lambda cache: cache.pop("LiCoO2"))
    wait_until(lambda: watched.hits("kind:discovery CoO2") == 0)
    assert [(step.action, step.before.title) for step in watched.outside()] == [("deleted", "LiCoO2")]


def test_a_store_made_later_in_new_folders_appears(watched, crystalyse, sample):
    sample("definable", crystalyse / "a/b")
    wait_until(lambda: watched.hits("Einschlusskriterien OR garças") == 3)


@not_on_windows("counts the watches of inotify")
def test_a_large_tree_takes_few_watches_and_its_depths_are_polled(watched, home, sample, monkeypatch):
    for number in range(600):
        (home / "repository" / f"d{number}/inner").mkdir(parents=True)
    watched.workspace.sources.add(Source(str(home / "repository")))
    monkeypatch.setattr(watching, "_POLL", 0.05)
    monkeypatch.setattr(watching, "_SHORTEST_RESCAN", 0.05)
    monkeypatch.setattr(watching, "_RESCAN_SHARE", 1)
    watched.workspace.wake_watcher()
    wait_until(lambda: len(watched.workspace.catalog.seen(str(home / "repository"))) > 1200)
    sample("lauren-ai", home / "repository/d599/inner")
    wait_until(lambda: watched.hits("ONPG kind:document") == 1)
    held = sum(
        line.startswith("inotify")
        for info in Path("/proc/self/fdinfo").iterdir()
        if info.exists()
        for line in info.read_text(encoding="utf-8").splitlines()
    )
    assert 0 < held <= MOST_WATCHES


def test_a_server_is_polled_and_one_that_hangs_holds_up_no_other_store(watched, crystalyse, redis_server, monkeypatch):
    monkeypatch.setattr(watching, "_POLL", 0.05)
    monkeypatch.setattr(redis_connection, "_ANSWER_TIMEOUT", 3600)
    watched.workspace.sources.add(Source(redis_server.url, "deepcrew-redis"))
    watched.workspace.wake_watcher()
    redis_server.client.set("deepcrew:k", "polled")
    wait_until(lambda: watched.hits("polled") == 1)
    redis_server.client.set("deepcrew:k", "thawed")
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        wait_until(lambda: any(thread.name == "slow lane" for thread in threading.enumerate()))
        (crystalyse / "memory_default.md").write_text("- meanwhile\n", encoding="utf-8")
        wait_until(lambda: watched.hits("meanwhile") == 1)
    finally:
        redis_server.process.send_signal(signal.SIGCONT)
    wait_until(lambda: watched.hits("thawed") == 1)


def test_after_lost_events_everything_is_looked_at_again(watched, crystalyse, sample, monkeypatch):
    wake = watched.workspace._watcher._wake
    (file_events,) = [each for each in gc.get_objects() if isinstance(each, FileEvents) and each._wake is wake]
    with monkeypatch.context() as deaf:
        deaf.setattr(file_events, "on_any_event", lambda event: None)
        sample("lauren-ai", crystalyse / "new")
        (crystalyse / "memory_default.md").write_text("- unheard\n", encoding="utf-8")
    file_events.on_any_event(EventsLostEvent(""))
    wait_until(lambda: watched.hits("unheard OR ONPG kind:note OR kind:document") == 2)


@pytest.mark.parametrize("cause", ["no watches left", "network folder"])
def test_without_events_it_polls_and_says_so(crystalyse, workspace, monkeypatch, tmp_path, cause):
    def exhausted(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    if cause == "network folder":
        (tmp_path / "mounts").write_text(f"/dev/a / ext4 rw 0 0\nlab:/x {crystalyse} nfs4 rw 0 0\n", encoding="utf-8")
        monkeypatch.setattr(mounts, "MOUNTS", tmp_path / "mounts")
        monkeypatch.setattr(FileEvents, "on_any_event", lambda *_: None)
    else:
        monkeypatch.setattr(BaseObserver, "schedule", exhausted)
    running = Watching(workspace)
    with workspace.watching(running.events.append):
        wait_until(lambda: running.state.ready)
        (crystalyse / "memory_default.md").write_text("- polled\n", encoding="utf-8")
        wait_until(lambda: running.hits("polled") == 1)
        assert running.state.polled == 7


@pytest.mark.slow
@not_on_windows("stops a process with a signal")
def test_what_changed_while_it_slept_is_seen_on_waking(crystalyse):
    watch = Child([PROGRAM, "watch", "--json"]).started()
    try:
        watch.process.send_signal(signal.SIGSTOP)
        for number in range(20_000):  # more than the kernel's queue of events holds
            (crystalyse / f"noise{number % 2}").write_text("x", encoding="utf-8")
        (crystalyse / "memory_default.md").write_text("- awake\n", encoding="utf-8")
        watch.process.send_signal(signal.SIGCONT)
        wait_until(lambda: any(event["event"] == "added" and event["after"]["text"] == "awake" for event in watch.said))
    finally:
        watch.end()
