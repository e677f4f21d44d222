"""Edits that a real agent overwrites with its stale copy."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.sandbox import Child
from memdesk import Library
from memdesk.storage.files import replacing
from memdesk.sync import overwrite_guard as guarding
from memdesk.workspace.workspace import Workspace
from memdesk.writing.writer import Writer
from tests.support.frameworks import (
    crystalyse_memory,
    crystalyse_profiles,
    deepcrew_file,
    lauren_store,
    load,
    pydantic_messages,
    record_episode,
    run,
)
from tests.support.helpers import PROGRAM, change_json, files_in, one, texts, wait_until
from tests.support.platforms import ON_WINDOWS


@pytest.fixture
def sync(library, workspace, monkeypatch):
    """One round of what the window does, with an agent that counts as quiet at once."""
    monkeypatch.setattr(guarding, "QUIET", 0)
    monkeypatch.setattr(guarding, "RACE_SECONDS", 0)

    def round_(other=library, its_workspace=workspace):
        other.stores()
        its_workspace.overwrite_guard.review(reapply=True)
        return [found.status for found in other.overwritten()]

    return round_


@pytest.fixture
def agent(home, library):
    memory = crystalyse_memory(home / ".crystalyse")
    for formula in ("LiCoO2", "TiO2"):
        memory.save_discovery(formula, {"energy": -2.45})
    library.add(home)
    return memory


def energies(home):
    cache = json.loads((home / ".crystalyse/discoveries.json").read_text(encoding="utf-8"))
    return {formula: entry["properties"].get("energy") for formula, entry in cache.items()}


def correct(library, value):
    return library.edit(one(library, "kind:discovery CoO2"), set={"energy": value})


def test_an_edit_a_deletion_and_an_addition_are_applied_again_as_one_change(library, agent, sync, home):
    for value in (-2.2, -2.14):
        correct(library, value)
    library.delete(one(library, "TiO2"))
    library.new(home / ".crystalyse/discoveries.json", '{"energy": 1}', key="Ours")
    for number in range(5):
        agent.save_discovery(f"New{number}", {"energy": 0})
        assert sync() == ["reapplied"] * 3
    assert energies(home) == {"LiCoO2": -2.14, "Ours": 1} | {f"New{number}": 0 for number in range(5)}
    assert [change.origin for change in library.history()] == ["re-apply", *["user"] * 4]
    assert (
        sum(revision.origin is None and revision.step.record.title == "LiCoO2" for revision in library.activity(0)) == 1
    )


def test_a_reading_command_tells_and_never_writes(library, agent, home):
    correct(library, -2.14)
    agent.save_discovery("New", {})
    before = files_in(home)
    (found,) = library.overwritten()
    assert (found.status, files_in(home)) == ("waiting", before)
    assert "memdesk run" in found.message


def test_a_busy_agent_is_waited_out(library, agent, sync, home, monkeypatch):
    monkeypatch.setattr(guarding, "QUIET", 3600)
    correct(library, -2.14)
    agent.save_discovery("New", {})
    assert (sync(), energies(home)["LiCoO2"]) == (["waiting"], -2.45)


def test_a_value_that_is_really_new_is_never_fought(library, agent, sync, home):
    correct(library, -2.14)
    agent.save_discovery("LiCoO2", {"energy": -3})
    assert sync() == []
    agent.save_discovery("LiCoO2", {"energy": -2.45})
    assert (sync(), energies(home)["LiCoO2"]) == ([], -2.45)


@pytest.mark.parametrize(("answer", "energy"), [("apply_again", -2.14), ("dismiss", -2.45)])
@pytest.mark.parametrize("cause", ["saved anew", "turned that off", "week old"])
def test_where_it_may_be_meant_the_user_is_asked(library, agent, sync, home, monkeypatch, cause, answer, energy):
    correct(library, -2.14)
    library.settings(reapply={str(home / ".crystalyse/discoveries.json"): cause != "turned that off"})
    if cause == "week old":
        monkeypatch.setattr(guarding, "STALE_COPY_WINDOW", 0)
    agent.save_discovery("LiCoO2" if cause == "saved anew" else "New", {"energy": -2.45})
    assert (sync(), energies(home)["LiCoO2"]) == (["asking"], -2.45)
    (found,) = library.overwritten()
    assert cause in found.message
    getattr(library, answer)(found.id)
    assert ("asking" in sync(), energies(home)["LiCoO2"]) == (False, energy)


def test_a_cleared_store_is_not_filled_again_unasked(library, agent, sync, home):
    library.new(home / ".crystalyse/discoveries.json", "{}", key="Ours")
    agent.discovery_cache.clear_cache()
    agent.save_discovery("Fresh", {})
    assert (sync(), list(energies(home))) == (["asking"], ["Fresh"])


@pytest.mark.parametrize("undone", ["the edit before it was applied again", "the edit", "the re-application"])
def test_an_undo_is_never_fought(library, agent, sync, home, undone):
    correct(library, -2.14)
    agent.save_discovery("New", {})
    if undone != "the edit before it was applied again":
        sync()
    library.undo(library.history()[0] if undone == "the re-application" else None)
    agent.save_discovery("Newer", {})
    assert (sync(), energies(home)["LiCoO2"]) == ([], -2.45)


def test_an_undo_is_watched_like_an_edit(library, agent, sync, home):
    correct(library, -2.14)
    restarted = crystalyse_memory(home / ".crystalyse")
    library.undo()
    restarted.save_discovery("New", {})
    assert (sync(), energies(home)["LiCoO2"]) == (["reapplied"], -2.45)


def test_two_memdesks_with_opposite_wishes_stop_and_ask(library, agent, sync, home, tmp_path):
    correct(library, -2.14)
    with Library(tmp_path / "other") as other, closing(Workspace(tmp_path / "other")) as its_workspace:
        other.add(home)
        correct(other, -2.45)
        rounds = [sync() + sync(other, its_workspace) for _ in range(8)]
        settled = files_in(home)
        assert sync() + sync(other, its_workspace) == rounds[-1]
    assert "asking" in rounds[-1]
    assert files_in(home) == settled


def test_a_second_memdesk_on_the_same_home_applies_nothing_twice(library, agent, sync):
    correct(library, -2.14)
    agent.save_discovery("New", {})
    with Library() as second, closing(Workspace(None)) as its_own:
        waiting = second.overwritten()
        sync()
        writer = Writer(its_own.journal, its_own.revisions, its_own.watches)
        assert writer.reapply(waiting[0].record.store, waiting[0].record.format, waiting) is None
    assert len(library.history()) == 2


def test_an_edited_episode_is_applied_again_and_an_added_one_is_asked_about(library, sync, home):
    provider = deepcrew_file(home / "m.json")
    run(record_episode(provider, "one"))
    library.add(home)
    library.edit(one(library, "one"), text="corrected")
    library.new(home / "m.json", "ours", kind="episode")
    run(record_episode(provider, "two", "theirs"))
    assert (sync(), texts(library)) == (["asking", "reapplied"], ["corrected", "theirs"])


def test_a_conversation_gets_its_edits_back_but_a_new_message_that_reads_the_same_stays(library, sync, home):
    def save(*said):
        messages = [{"role": "user", "content": text} for text in said]
        lauren_store("SQLiteConversationStore", home / "m.db", lambda store: store.save("c", messages))

    save("first", "ok", "wrong")
    library.add(home)
    library.delete(one(library, "ok"))
    library.edit(one(library, "wrong"), text="right")
    save("first", "ok", "wrong", "more")
    assert (sync(), texts(library)) == (["reapplied"] * 2, ["first", "more", "right"])
    save("first", "right", "more", "ok")
    assert ("asking" in sync(), "ok" in texts(library)) == (True, True)


def test_an_edited_profile_is_applied_again_when_another_is_saved(library, crystalyse, sync):
    agent = crystalyse_profiles(crystalyse / "user_preferences")
    profile = library.search("kind:profile")[0]
    library.edit(profile, set={"speed_preference": 0.125})
    agent.get_or_create_profile("newcomer")
    agent._save_profiles()
    assert (sync(), library.show(profile.id).fields["speed_preference"]) == (["reapplied"], 0.125)


def test_an_edit_in_the_middle_of_a_long_turn_is_applied_again(library, sync, home):
    (path := home / ".pydantic-deep/sessions/abc/messages.json").parent.mkdir(parents=True)
    messages = load("pydantic_ai.messages")
    said = datetime.now(UTC) - timedelta(minutes=5)
    held = [messages.ModelRequest(parts=[messages.UserPromptPart("wrong", timestamp=said)])]
    path.write_bytes(pydantic_messages().dump_json(held))
    library.add(home)
    library.edit(one(library, "wrong"), text="right")
    held.append(messages.ModelResponse(parts=[messages.TextPart("answer")], timestamp=said))
    path.write_bytes(pydantic_messages().dump_json(held))
    assert (sync(), texts(library)) == (["reapplied"], ["answer", "right"])


def test_a_large_store_that_is_read_in_pieces_gets_its_edit_back(library, sync, home):
    (path := home / ".deepcrew/memory.json").parent.mkdir()
    path.write_text(
        json.dumps({f"key{number}": f"value{number}x" for number in range(2000)}, indent=2), encoding="utf-8"
    )
    provider = deepcrew_file(path)
    run(provider.retrieve("key0"))
    library.add(home)
    library.edit(one(library, "value0x"), text="corrected")
    run(provider.store("new", "theirs"))
    assert (sync(), texts(library, "corrected OR theirs")) == (["reapplied"], ["corrected", "theirs"])


def test_a_note_that_an_agent_writes_back_just_after_the_edit_is_applied_again(library, crystalyse, sync, monkeypatch):
    monkeypatch.setattr(guarding, "RACE_SECONDS", 3600)
    stale = (path := crystalyse / "memory_researcher1.md").read_text(encoding="utf-8")
    library.edit(one(library, "heusler"), text="Skutterudites")
    path.write_text(stale + "\n- theirs (2026-01-01)", encoding="utf-8")
    assert (sync(), len(texts(library, "skutterudites OR theirs"))) == (["reapplied"], 2)


def test_a_note_that_comes_back_later_is_asked_about(library, crystalyse, sync):
    path = crystalyse / "memory_researcher1.md"
    old = path.read_bytes()
    library.edit(one(library, "heusler"), text="Skutterudites")
    path.write_bytes(old)
    assert (sync(), path.read_bytes()) == (["asking"], old)


def test_an_edit_between_an_agents_read_and_its_write_is_applied_again_at_once(library, crystalyse, monkeypatch):
    path, swap_in = crystalyse / "memory_researcher1.md", replacing.swap_in

    def between_read_and_write(*paths):
        monkeypatch.setattr(replacing, "swap_in", swap_in)
        stale = path.read_text(encoding="utf-8")
        displaced = swap_in(*paths)
        path.write_text(stale + "\n- theirs", encoding="utf-8")
        return displaced

    monkeypatch.setattr(replacing, "swap_in", between_read_and_write)
    library.edit(one(library, "heusler"), text="Skutterudites")
    assert texts(library, "heusler OR skutterudites OR theirs") == ["Skutterudites", "theirs"]


@pytest.mark.slow
def test_watch_rescues_an_edit_that_was_overwritten_while_it_was_closed(library, agent, home):
    correct(library, -2.14)
    agent.save_discovery("New", {"energy": 0})
    watch = Child([PROGRAM, "watch", "--json"])
    try:
        wait_until(lambda: any(event["event"] == "reapplied" for event in watch.said))
        assert (watch.said[0], energies(home)["LiCoO2"]) == ({"event": "ready"}, -2.14)
        change_json(
            home / ".crystalyse/discoveries.json", lambda cache: cache.update(Later={"timestamp": time.strftime("%F")})
        )
        added = wait_until(lambda: [e for e in watch.said if e["event"] == "added" and e["after"]["title"] == "Later"])
        assert [event["by"] for event in added] == ["other"]
        (home / ".crystalyse/discoveries.json").write_text("{", encoding="utf-8")
        wait_until(lambda: any(event["event"] == "problem" for event in watch.said))
    finally:
        watch.end()
    assert watch.process.returncode == (1 if ON_WINDOWS else 0)  # Windows kills, where others send a signal
