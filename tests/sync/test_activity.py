import random

import pytest

from tests.support.frameworks import agents_session, definable_adds, lauren_store
from tests.support.helpers import change_json, one, sql, store_at, texts


def feed(library):
    return [(r.as_json()["by"], r.step.action, r.step.record.label) for r in library.activity(0)]


def test_the_feed_says_who_stored_changed_and_removed_what(library, crystalyse):
    def agent(cache):
        cache["LiCoO2"]["properties"]["formation_energy"] = 0
        cache["TiO2"] = cache.pop("BaZrS3") | {"formula": "TiO2"}

    assert feed(library) == []
    library.delete(one(library, "kind:discovery CsSnI3"))
    change_json(crystalyse / "discoveries.json", agent)
    (crystalyse / "memory_new.md").write_text("- a new store\n")
    assert sorted(feed(library)) == [
        ("other", "added", "TiO2"),
        ("other", "added", "a new store"),
        ("other", "deleted", "BaZrS3"),
        ("other", "edited", "LiCoO2"),
        ("user", "deleted", "CsSnI3"),
    ]


def last_removal(library):
    return next(revision.id for revision in library.activity(0) if revision.step.after is None)


def test_a_wiped_cache_is_restored_as_one_change(library, crystalyse):
    before = texts(library)
    change_json(crystalyse / "discoveries.json", dict.clear)
    assert len(library.revert(last_removal(library), with_the_rest=True).records) == 8
    assert texts(library) == before


def test_what_was_summarised_away_comes_back_in_its_place(library, home):
    def conversation(work):
        return lauren_store("SQLiteConversationStore", home / "m.db", work)

    messages = [{"role": "user", "content": f"turn {number}"} for number in range(6)]
    conversation(lambda store: store.save("c", messages))
    library.add(home)
    conversation(lambda store: store.save("c", {"messages": messages[4:], "summary": "four turns"}))
    library.revert(last_removal(library), with_the_rest=True)
    assert conversation(lambda store: store.load("c")) == {"messages": messages, "summary": "four turns"}


def test_a_session_file_that_the_agent_deleted_is_made_again(library, home):
    definable_adds(home / "m", {"role": "user", "content": "one"}, {"role": "assistant", "content": "two"})
    library.add(home)
    (home / "m/s1/ana.jsonl").unlink()
    (home / "m/s1").rmdir()
    library.revert(last_removal(library), with_the_rest=True)
    assert [entry.content for entry in definable_adds(home / "m")[0]] == texts(library) == ["one", "two"]


def test_a_database_that_was_deleted_and_made_again_takes_its_old_messages_back(library, home):
    old, new = ({"role": "user", "content": text} for text in ("old", "new"))
    agents_session(home / "a.db", "s", [old])
    sql(home / "a.db", "UPDATE agent_messages SET created_at = '2020-01-01 00:00:00'")
    library.add(home)
    (home / "a.db").unlink()
    agents_session(home / "a.db", "s", [new])
    library.revert(last_removal(library))
    assert agents_session(home / "a.db", "s") == [new, old]


def test_the_cap_drops_the_oldest_of_other_processes_and_nothing_of_the_users(library, crystalyse):
    library.edit(one(library, "heusler"), text="Mine")
    library.settings(keep_mb=0.02)
    for number in range(12):
        noise = f"{number} " + random.Random(number).randbytes(1500).hex()
        change_json(
            crystalyse / "discoveries.json", lambda cache, noise=noise: cache["LiCoO2"]["properties"].update(note=noise)
        )
        library.stores()
    kept = [int(r.step.after.fields["properties"]["note"].split()[0]) for r in library.activity(0) if r.change is None]
    assert 0 < len(kept) < 8
    assert kept == list(range(11, 11 - len(kept), -1))
    library.settings(keep_mb=0)
    assert feed(library) == [("user", "edited", "Mine")]


@pytest.mark.parametrize(
    "name",
    ["discoveries (Ana's conflicted copy 2026-12-01).json", "discoveries.sync-conflict-20261201-101500-ABCDEF7.json"],
)
def test_a_conflict_copy_is_pointed_out_beside_its_original_and_not_indexed(library, crystalyse, name):
    original = crystalyse / "discoveries.json"
    (crystalyse / name).write_bytes(original.read_bytes())
    (warning,) = store_at(library, original).warnings
    assert (name in warning, len(library.search("kind:discovery"))) == (True, 8)
    (crystalyse / name).unlink()
    assert store_at(library, original).warnings == ()
