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


@pytest.fixture
def notes(home, library):
    def write(text):
        (home / "notes.md").write_bytes(text.encode())
        library.add(home / "notes.md")
        return home / "notes.md"

    return write


def sides(library):
    return [
        (
            entry.as_json()["by"],
            entry.step.before and entry.step.before.text,
            entry.step.after and entry.step.after.text,
        )
        for entry in reversed(library.activity(0))
    ]


GPU, CPU = "The gpu partition allows 12 hours", "The cpu partition allows 72 hours"


def test_an_outside_addition_is_not_taken_for_a_rewrite_of_what_the_user_edited(library, notes):
    path = notes(f"- {GPU}\n")
    record = one(library, "gpu")
    path.write_text(f"- {GPU}\n- {CPU}\n")
    library.edit(record, text="Ask the admins")
    assert sides(library) == [("user", GPU, "Ask the admins"), ("other", None, CPU)]


def test_a_similar_note_in_another_place_is_no_rewrite(library, notes):
    notes(f"- {GPU}\n- one\n- two\n")
    notes(f"- one\n- two\n- {CPU}\n")
    assert sides(library) == [("other", GPU, None), ("other", None, CPU)]


def test_an_outside_edit_that_the_user_merged_with_is_listed_as_it_was_made(library, crystalyse):
    record = one(library, "kind:discovery CoO2")
    change_json(
        crystalyse / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(application="Anode")
    )
    library.edit(record, set={"properties.formation_energy": -2.14})
    library.revert(next(entry.id for entry in library.activity(0) if entry.change is None))
    assert one(library, "kind:discovery CoO2").text == record.text.replace("-2.45", "-2.14")


def test_of_twins_the_one_that_went_is_listed(library, notes):
    path = notes("# Prod\n- restart\n# Dev\n- restart\n")
    notes("# Prod\n# Dev\n- restart\n")
    (entry,) = library.activity(0)
    library.revert(entry.id)
    assert path.read_text() == "# Prod\n- restart\n# Dev\n- restart\n"


FRONT = "---\nname: kiln\n---\n"


@pytest.mark.parametrize(
    ("theirs", "listed"),
    [
        (f"{FRONT}\n# Staging\n- one\n\n## Empty\n", ("# Prod", "# Staging")),
        ("---\nname: oven\n---\n\n# Prod\n- one\n\n## Empty\n", (FRONT.strip(), "---\nname: oven\n---")),
        (f"{FRONT}\n# Prod\n- one\n", ("## Empty", None)),
        ("# Prod\n- one\n\n## Empty\n", (FRONT.strip(), None)),
    ],
)
def test_a_heading_or_front_matter_that_was_replaced_is_listed_and_comes_back(library, notes, theirs, listed):
    original = f"{FRONT}\n# Prod\n- one\n\n## Empty\n"
    path = notes(original)
    notes(theirs)
    assert sides(library) == [("other", *listed)]
    library.revert(library.activity()[0].id)
    assert (path.read_text(), len(library.activity())) == (original, 2)
    library.undo()
    assert path.read_text() == theirs


def test_a_deleted_file_comes_back_byte_for_byte(library, home):
    path = home / "CLAUDE.md"
    path.write_bytes(original := "# Café  \r\n \r\n- one\r\n\r\n## Later\r\n\r\n".encode("utf-16"))
    path.chmod(0o600)
    library.add(home)
    path.unlink()
    library.revert(last_removal(library), with_the_rest=True)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (original, 0o600)


def test_an_emptied_file_comes_back_with_its_last_heading(library, notes):
    path = notes(original := f"{FRONT}\n# Prod\n\n- one\n\n---\n\n## Later\n")
    notes("")
    library.revert(last_removal(library), with_the_rest=True)
    assert path.read_text() == original
