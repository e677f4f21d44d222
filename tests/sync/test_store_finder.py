import json
import sqlite3
from contextlib import closing

import pytest

from memdesk.model.errors import CancelledError
from memdesk.model.stores import Source
from tests.support.frameworks import agents_session
from tests.support.helpers import sql
from tests.support.platforms import needs_links

EVERY_SAMPLE = ("crystalyse", "deepcrew", "deepcrew-documented", "definable", "lauren-ai", "pydantic-deep")


def test_one_project_folder_gives_every_frameworks_stores(library, sample, home):
    for name in EVERY_SAMPLE:
        sample(name, home / "project" / name)
    found = library.add(home / "project")
    assert (len(found), library.problems()) == (28, [])
    assert len({store.format for store in found}) == 14


@pytest.mark.parametrize("place", [".git", "node_modules/x", "any-name"])
def test_repositories_packages_and_environments_are_skipped(library, sample, home, place):
    sample("lauren-ai", home / place)
    (home / "any-name").mkdir(exist_ok=True)
    (home / "any-name/pyvenv.cfg").touch()
    assert library.add(home) == []


@needs_links
def test_links_are_followed_once_and_loops_not_at_all(library, sample, home, tmp_path):
    outside = sample("lauren-ai", tmp_path / "elsewhere")
    for name, target in (("loop", home), ("up", tmp_path), ("self", home / "self"), ("a", outside), ("b", outside)):
        (home / name).symlink_to(target)
    (outside / "back").symlink_to(home)
    assert [store.location for store in library.add(home)] == [str(home / "a/data/agent_memory.db")]


def test_what_only_looks_like_memory_is_taken_only_by_name(library, home):
    (home / "package.json").write_text('{"name": "x", "scripts": {"tool:build:all": "make"}}', encoding="utf-8")
    (home / "de.json").write_text(json.dumps({"greeting": "Hallo"}), encoding="utf-8")
    (home / "messages.json").write_text('[{"parts": ["bolt"]}]', encoding="utf-8")
    (home / "log.jsonl").write_text('{"role": "user", "content": "x"}\n', encoding="utf-8")
    (home / "README.md").write_text("# Hello\n", encoding="utf-8")
    sql(home / "app.db", "CREATE TABLE settings (key, value)")
    sql(home / "shop.db", "CREATE TABLE conversations (id, text)")
    sql(home / "wiki.db", "CREATE TABLE pages (document_id, content, metadata_json, created_at)")
    entry = dict.fromkeys(("memory_id", "session_id", "user_id", "role", "content"), "x")
    (home / "events.jsonl").write_text(json.dumps({"payload": entry}) + "\n", encoding="utf-8")
    assert library.add(home) == []
    assert [library.add(home / name)[0].format for name in ("de.json", "app.db")] == [
        "deepcrew-file",
        "deepcrew-sqlite",
    ]


def test_a_file_that_becomes_a_store_later_is_found(library, home):
    (home / "deep/down").mkdir(parents=True)
    (home / "deep/down/chat.db").touch()
    assert library.add(home) == []
    agents_session(home / "deep/down/chat.db", "s", [{"role": "user", "content": "hi"}])
    assert len(library.stores()) == 1


def test_a_database_that_was_locked_when_first_met_is_found_afterwards(library, sample, home):
    with closing(sqlite3.connect(sample("definable") / "memory-0.5.db")) as agent:
        agent.execute("BEGIN EXCLUSIVE")
        library.add(home)
        assert any("memory-0.5.db is locked" in problem for problem in library.problems())
    assert len(library.search("garças")) == 2
    assert library.problems() == []


def test_a_scan_reports_its_progress_and_a_cancelled_one_starts_again(library, workspace, sample, home):
    sample("definable")
    told = []

    def cancel_soon(progress):
        told.append(progress)
        if len(told) == 3:
            raise CancelledError

    workspace.sources.add(Source(str(home)))
    with pytest.raises(CancelledError):
        workspace.refresh(cancel_soon)
    assert told[-1].done > told[0].done
    assert len(library.stores()) == 5
