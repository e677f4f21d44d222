"""The watcher, with polling slowed to a halt so that only events can explain what it sees."""

import shutil
import signal
import threading
from pathlib import Path

import pytest

from memdesk.index.query import parse_query
from memdesk.index.search import search
from memdesk.library.workspace import Workspace
from memdesk.model.events import WatchState
from memdesk.model.stores import Source
from memdesk.storage import keyspace
from memdesk.sync import watcher as watching
from memdesk.sync.hints import MOST_WATCHES
from tests.support.helpers import change_json, in_second_process, one, wait_until


class Watching:
    def __init__(self):
        self.workspace = Workspace(None)
        self.events = []
        self.watcher = watching.Watcher(
            self.workspace.index, self.workspace.sources, self.workspace.refresher, self.events.append
        )

    @property
    def state(self):
        return next((event for event in reversed(self.events) if isinstance(event, WatchState)), WatchState())

    def hits(self, query):
        return len(search(self.workspace.index, parse_query(query), None).ids)

    def outside(self):
        revisions = self.workspace.revisions
        return [found.step for found in revisions.by_id(revisions.latest_ids(99)) if found.change is None]


@pytest.fixture
def watched(crystalyse, monkeypatch):
    monkeypatch.setattr(watching, "_POLL", 3600)
    running = Watching()
    running.watcher.start()
    wait_until(lambda: running.state.ready)
    yield running
    running.watcher.stop()
    running.workspace.close()
    assert running.state.failure is None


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
        (crystalyse / "draft.tmp").write_text(f"- {word}\n")
        (crystalyse / "draft.tmp").replace(crystalyse / "memory_default.md")
        wait_until(lambda word=word: watched.hits(word) == 1)


def test_a_folder_that_is_deleted_and_made_again_is_still_watched(watched, crystalyse, sample, monkeypatch):
    shutil.rmtree(crystalyse)
    wait_until(lambda: all(store.missing for store in watched.workspace.catalog.stores()))
    sample("crystalyse")
    watched.watcher.look_now()
    wait_until(lambda: not any(store.problem for store in watched.workspace.catalog.stores()))
    (crystalyse / "memory_default.md").write_text("- reborn\n")
    wait_until(lambda: watched.hits("reborn") == 1)


def test_what_another_process_replaces_is_kept_and_our_own_edit_is_not_blamed_on_it(watched, library, crystalyse):
    library.edit(one(library, "heusler"), text="Skutterudites")
    change_json(crystalyse / "discoveries.json", lambda cache: cache.pop("LiCoO2"))
    wait_until(lambda: watched.hits("kind:discovery CoO2") == 0)
    assert [(step.action, step.before.title) for step in watched.outside()] == [("deleted", "LiCoO2")]


def test_a_store_made_later_in_new_folders_appears(watched, crystalyse, sample):
    sample("definable", crystalyse / "a/b")
    wait_until(lambda: watched.hits("Einschlusskriterien OR garças") == 3)


def test_a_large_tree_takes_few_watches_and_its_depths_are_polled(watched, home, sample, monkeypatch):
    for number in range(600):
        (home / "repository" / f"d{number}/inner").mkdir(parents=True)
    watched.workspace.sources.add(Source(str(home / "repository")))
    monkeypatch.setattr(watching, "_POLL", 0.05)
    monkeypatch.setattr(watching, "_SHORTEST_RESCAN", 0.05)
    monkeypatch.setattr(watching, "_RESCAN_SHARE", 1)
    watched.watcher.look_now()
    wait_until(lambda: len(watched.workspace.catalog.seen(str(home / "repository"))) > 1200)
    sample("lauren-ai", home / "repository/d599/inner")
    wait_until(lambda: watched.hits("ONPG kind:document") == 1)
    held = sum(
        line.startswith("inotify")
        for info in Path("/proc/self/fdinfo").iterdir()
        if info.exists()
        for line in info.read_text().splitlines()
    )
    assert 0 < held <= MOST_WATCHES


def test_a_server_is_polled_and_one_that_hangs_holds_up_no_other_store(watched, crystalyse, redis_server, monkeypatch):
    monkeypatch.setattr(watching, "_POLL", 0.05)
    monkeypatch.setattr(keyspace, "_ANSWER_TIMEOUT", 3600)
    watched.workspace.sources.add(Source(redis_server.url, "deepcrew-redis"))
    watched.watcher.look_now()
    redis_server.client.set("deepcrew:k", "polled")
    wait_until(lambda: watched.hits("polled") == 1)
    redis_server.client.set("deepcrew:k", "thawed")
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        wait_until(lambda: any(thread.name == "slow lane" for thread in threading.enumerate()))
        (crystalyse / "memory_default.md").write_text("- meanwhile\n")
        wait_until(lambda: watched.hits("meanwhile") == 1)
    finally:
        redis_server.process.send_signal(signal.SIGCONT)
    wait_until(lambda: watched.hits("thawed") == 1)
