"""Edits that the user takes back with other programs. Memdesk asks, says why, and writes nothing."""

import json
import os
import shutil
import subprocess
import time

import pytest

from benchmarks.sandbox import Child
from memdesk.storage.files import replacing
from memdesk.storage.files.births import birth_time
from memdesk.sync import overwrite_guard as guarding
from tests.support.frameworks import crystalyse_memory, deepcrew_file, lauren_store, run
from tests.support.helpers import PROGRAM, change_json, files_in, one, texts, wait_until
from tests.support.platforms import ON_WINDOWS

FROM_GIT = "git has this very version"
OLDER = "older than your edit"
NO_AGENT = "nothing else in the store shows an agent at work"

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs: sudo apt install git")


def shell(folder, script):
    if ON_WINDOWS:
        pytest.skip("needs a POSIX shell")
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


def back_up(path, backup):
    """A backup that is an hour old."""
    shutil.copy(path, backup)
    os.utime(backup, (time.time() - 3600,) * 2)


@pytest.fixture
def asked(library, workspace, home, monkeypatch):
    """One round of what the window does. It must write nothing, and returns the questions."""
    monkeypatch.setattr(guarding, "QUIET", 0)

    def round_():
        before = files_in(home)
        library.stores()
        workspace.overwrite_guard.review(reapply=True)
        found = library.overwritten()
        assert ({watch.status for watch in found}, files_in(home)) == ({"asking"}, before)
        return " ".join(watch.message for watch in found)

    return round_


def correct(library):
    return library.edit(one(library, "kind:discovery CoO2"), set={"formation_energy": -2.14})


def commit_two_branches(home, folder):
    """`main` has the old value, and an entry that `work` lacks, which looks like an agent's."""
    (home / ".gitconfig").write_text(
        '[user]\nname = Ana\nemail = ana@example.org\n[protocol "file"]\nallow = always\n', encoding="utf-8"
    )
    (path := folder / ".deepcrew/memory.json").parent.mkdir(parents=True)
    path.write_text(json.dumps({"furnace": "1100 degrees", "spare": ""}, indent=2) + "\n", encoding="utf-8")
    shell(folder, "git init -b main; git add .; git commit -m one; git branch work")
    path.write_text(
        json.dumps({"furnace": "1100 degrees", "spare": "", "only on main": "x"}, indent=2) + "\n", encoding="utf-8"
    )
    shell(folder, "git commit -am two; git checkout work")
    return path


@pytest.fixture
def tracked(home, library):
    path = commit_two_branches(home, home / "project")
    library.add(home / "project")
    library.edit(one(library, "furnace"), text="1200 degrees")
    return path


@needs_git
@pytest.mark.parametrize(
    "script",
    [
        "git commit -am three; git gc; git checkout main",
        "git stash",
        "git reset --hard main",
        "git restore --source main memory.json",
        "git show main:./memory.json > memory.json",
        "git commit -am three; git pull --no-rebase -X theirs . main",
    ],
)
def test_what_git_put_there_is_left(tracked, asked, script):
    shell(tracked.parent, script)
    assert FROM_GIT in asked()


@needs_git
@pytest.mark.parametrize(
    "script",
    [
        "git -C origin checkout --detach; git -C origin worktree add ../project/memory work",
        "git init project; cd project; git submodule add -b work ../origin memory",
        "git clone -c core.autocrlf=true origin project/memory",
    ],
    ids=["worktree", "submodule", "other line ends"],
)
def test_also_in_other_checkouts_and_without_git_installed(home, library, asked, monkeypatch, script):
    commit_two_branches(home, home / "origin")
    shell(home, script)
    library.add(home / "project")
    library.edit(one(library, "furnace"), text="1200 degrees")
    shell(home / "project/memory", "git commit -am three; git checkout main")
    monkeypatch.setenv("PATH", "")
    assert "because git has" in asked()


@needs_git
@pytest.mark.parametrize("writer", ["an agent", "the user"])
def test_a_checkout_is_left_though_it_has_been_written_since(library, tracked, asked, writer):
    spare = one(library, "spare")
    shell(tracked.parent, "git commit -am three; git checkout main")
    if writer == "an agent":
        run(deepcrew_file(tracked).store("new", "value"))
    else:
        library.delete(spare)
    assert "git has checked out" in asked()


@needs_git
def test_a_repository_that_cannot_be_read_is_a_reason_to_ask(tracked, asked):
    shell(tracked.parent, "git reset --hard main; echo damaged > ../.git/index")
    assert "repository that cannot be read" in asked()


@needs_git
def test_in_a_repository_an_agents_stale_copy_is_still_corrected(home, library, workspace, asked):
    agent = deepcrew_file(path := commit_two_branches(home, home / "project"))
    run(agent.retrieve("furnace"))
    library.add(path)
    library.edit(one(library, "furnace"), text="1200 degrees")
    shell(path.parent, "git commit -am three; git checkout main")
    asked()
    shell(path.parent, "git checkout work")
    assert library.overwritten() == []
    for key in ("first", "second"):
        run(agent.store(key, "value"))
        library.stores()
        workspace.overwrite_guard._contests.clear()  # so that it does not back off
        workspace.overwrite_guard.review(reapply=True)
        assert json.loads(path.read_text(encoding="utf-8"))["furnace"] == "1200 degrees"
        shell(path.parent, "git commit -am more")


@needs_git
def test_watch_says_why_it_leaves_a_checkout(tracked):
    watch = Child([PROGRAM, "watch", "--json"]).started()
    try:
        shell(tracked.parent, "git commit -am three; git checkout main")
        (event,) = wait_until(lambda: [event for event in watch.said if event["event"] == "overwritten"])
    finally:
        watch.end()
    assert (event["status"], FROM_GIT in event["message"]) == ("asking", True)
    shell(tracked.parent, "git diff --exit-code")


@pytest.mark.parametrize(("restore", "reason"), [(shutil.copy2, OLDER), (os.replace, OLDER), (shutil.copy, NO_AGENT)])
def test_a_restored_backup_keeps_the_discoveries_that_were_deleted(library, crystalyse, asked, restore, reason):
    back_up(crystalyse / "discoveries.json", crystalyse / "backup")
    library.delete(*library.search("kind:discovery"))
    restore(crystalyse / "backup", crystalyse / "discoveries.json")
    assert asked().count(reason) == 8


@pytest.mark.parametrize(("restore", "reason"), [(shutil.copy2, OLDER), (shutil.copy, NO_AGENT)])
def test_a_restored_database_is_left(library, home, asked, restore, reason):
    messages = [{"role": "user", "content": "wrong"}]
    lauren_store("SQLiteConversationStore", home / "m.db", lambda store: store.save("c", messages))
    back_up(home / "m.db", home.parent / "backup")
    library.add(home)
    library.edit(one(library, "wrong"), text="right")
    restore(home.parent / "backup", home / "m.db")
    assert reason in asked()


def test_a_discovery_that_only_the_backup_has_is_no_sign_of_an_agent(library, crystalyse, asked):
    shutil.copy(crystalyse / "discoveries.json", crystalyse / "backup")
    change_json(crystalyse / "backup", lambda cache: cache.update(Old={"timestamp": "2020-01-01T00:00:00"}))
    correct(library)
    shutil.copy(crystalyse / "backup", crystalyse / "discoveries.json")
    assert NO_AGENT in asked()


@pytest.mark.parametrize(
    ("seen", "reason"), [(True, NO_AGENT), (False, "other records went")], ids=["seen before", "never seen"]
)
def test_an_older_value_without_a_time_is_no_sign_of_an_agent(library, home, asked, seen, reason):
    agent = deepcrew_file(path := home / ".deepcrew/memory.json")
    run(agent.store("furnace", "1100 degrees"))
    run(agent.store("state", "old"))
    shutil.copy(path, home / "backup")
    if seen:
        library.add(path)
    run(agent.store("state", "new"))
    run(agent.store("later", "value"))
    library.add(path)
    library.edit(one(library, "furnace"), text="1200 degrees")
    shutil.copy(home / "backup", path)
    assert reason in asked()


def test_an_editors_old_buffer_with_a_change_by_hand_is_left(library, crystalyse, asked):
    crystalyse_memory(crystalyse).save_discovery("ZnO", {"gap": "unknown"})
    buffer = (crystalyse / "discoveries.json").read_text(encoding="utf-8")
    correct(library)
    (crystalyse / "discoveries.json").write_text(buffer.replace("unknown", "3.37 eV"), encoding="utf-8")
    assert NO_AGENT in asked()


@pytest.mark.parametrize("agent_works", ["before", "after"])
def test_what_an_agent_stored_in_another_write_does_not_count(library, crystalyse, asked, agent_works):
    def work():
        crystalyse_memory(crystalyse).save_discovery("ZnO", {})

    def take_back():
        shell(crystalyse, "sed -i s/-2.14/-2.45/ discoveries.json")

    correct(library)
    for write in (work, take_back) if agent_works == "before" else (take_back, work):
        write()
        library.stores()
    assert NO_AGENT in asked()


def test_a_backup_restored_while_an_edit_waits_is_left(library, crystalyse, asked):
    agent = crystalyse_memory(crystalyse)
    shutil.copy(crystalyse / "discoveries.json", crystalyse / "backup")
    correct(library)
    agent.save_discovery("ZnO", {})
    assert [watch.status for watch in library.overwritten()] == ["waiting"]
    shutil.copy(crystalyse / "backup", crystalyse / "discoveries.json")
    assert NO_AGENT in asked()


@pytest.mark.parametrize(("days_ahead", "reason"), [(1, "clock has been set back"), (-8, "over a week old")])
def test_a_clock_that_was_wrong_at_the_edit_is_a_reason_to_ask(
    library, crystalyse, asked, monkeypatch, days_ahead, reason
):
    agent, clock = crystalyse_memory(crystalyse), time.time
    with monkeypatch.context() as wrong:
        wrong.setattr(time, "time", lambda: clock() + days_ahead * 86400)
        correct(library)
    agent.save_discovery("ZnO", {})
    assert reason in asked()


def test_a_file_from_the_future_is_a_reason_to_ask(library, crystalyse, asked):
    agent = crystalyse_memory(crystalyse)
    correct(library)
    agent.save_discovery("ZnO", {})
    os.utime(crystalyse / "discoveries.json", (time.time() + 3600,) * 2)
    assert "dated in the future" in asked()


@pytest.mark.parametrize("moment", ["during the write", "just after it"])
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("cp backup memory_researcher1.md", NO_AGENT),
        ("echo '\n- only here' >> backup; touch -d '1 hour ago' backup; cp -p backup memory_researcher1.md", OLDER),
    ],
    ids=["cp", "cp -p"],
)
def test_a_note_put_back_at_once_is_not_taken_for_a_race(
    library, crystalyse, asked, monkeypatch, script, reason, moment
):
    monkeypatch.setattr(guarding, "RACE_SECONDS", 3600)
    shell(crystalyse, "cp memory_researcher1.md backup")
    sync_folder = replacing.sync_folder

    def put_back(folder):
        monkeypatch.setattr(replacing, "sync_folder", sync_folder)
        shell(crystalyse, script)

    if moment == "during the write":
        monkeypatch.setattr(replacing, "sync_folder", put_back)
    library.edit(one(library, "heusler"), text="Skutterudites")
    if moment == "just after it":
        put_back(crystalyse)
    assert (reason in asked(), texts(library, "skutterudites")) == (True, [])


@pytest.mark.parametrize("difference", [{"old key": "x"}, {"state": "older"}], ids=["another key", "another value"])
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("cp backup memory.json", "written in place"),
        ("(cat backup; echo) > saved; mv saved memory.json", "not laid out"),
    ],
    ids=["cp", "an editor that renames"],
)
def test_a_file_that_deepcrew_would_have_saved_otherwise_is_left(library, home, asked, difference, script, reason):
    if birth_time(home) is None:
        pytest.skip("needs a file system that says when a file was made")
    agent = deepcrew_file(path := home / ".deepcrew/memory.json")
    run(agent.store("goal", "old goal"))
    run(agent.store("state", "new"))
    path.with_name("backup").write_text(
        json.dumps(json.loads(path.read_text(encoding="utf-8")) | difference, indent=2), encoding="utf-8"
    )
    library.add(path)
    library.edit(one(library, "goal"), text="new goal")
    shell(path.parent, script)
    assert reason in asked()
