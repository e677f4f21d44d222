"""The watcher, with polling slowed to a halt so that only events can explain what it sees."""

import shutil

import pytest

from memdesk.index.query import parse_query
from memdesk.index.search import search
from memdesk.library.workspace import Workspace
from memdesk.model.events import WatchState
from memdesk.sync import watcher as watching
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
