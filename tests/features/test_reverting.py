"""What an agent wiped, rewrote or deleted comes back as it was."""

import json
from pathlib import Path

import pytest

from memdesk.agents import FileMemoryProvider
from memdesk.model.watches import Status
from tests.support.frameworks import crystalyse_memory, lauren_store, run
from tests.support.helpers import one


def entries(library, action=None):
    return [revision.id for revision in library.activity(0) if action in (None, revision.step.action)]


@pytest.mark.parametrize("name", ["memory_default.md", "insights_default.md"])
@pytest.mark.parametrize("wipe", [lambda path: path.write_text(""), Path.unlink], ids=["emptied", "deleted"])
def test_a_wiped_markdown_file_comes_back_with_its_headings(library, crystalyse, name, wipe):
    path = crystalyse / name
    lines = [line for line in path.read_text().splitlines() if line]
    wipe(path)
    library.revert(entries(library)[0], with_the_rest=True)
    assert [line for line in path.read_text().splitlines() if line] == lines


def test_one_note_comes_back_under_its_heading(library, crystalyse):
    note = one(library, "store:memory_default visualization")
    (crystalyse / "memory_default.md").write_text("")
    library.revert(next(revision.id for revision in library.activity(0) if revision.step.record.id == note.id))
    assert crystalyse_memory(crystalyse).user_memory.get_preferences() == [f"- {note.text}"]


@pytest.fixture
def pairs(library, home):
    path = home / ".deepcrew/m.json"
    path.parent.mkdir()

    def write(**values):
        path.write_text(json.dumps(values))
        library.add(path.parent)

    write(a="1", b="2")
    write.path, write.read = path, lambda: json.loads(path.read_text())
    return write


def test_a_key_that_the_agent_has_used_again_does_not_stop_the_rest(library, pairs):
    pairs()
    pairs(a="new")
    library.revert(entries(library, "deleted")[0], with_the_rest=True)
    assert pairs.read() == {"a": "new", "b": "2"}


def test_a_deleted_json_file_comes_back(library, pairs):
    pairs.path.unlink()
    library.revert(entries(library)[0], with_the_rest=True)
    assert pairs.read() == {"a": "1", "b": "2"}


def test_all_that_an_agent_did_is_taken_back_at_once(library, pairs, home):
    (home / "n.md").write_text("- anneal at 100 degrees\n")
    library.add(home / "n.md")
    for degrees, values in ((200, {"a": "x", "b": "x", "c": "x"}), (300, {"a": "y", "c": "y"})):
        (home / "n.md").write_text(f"- anneal at {degrees} degrees\n")
        pairs(**values)
    library.revert(*entries(library))
    assert (pairs.read(), (home / "n.md").read_text()) == ({"a": "1", "b": "2"}, "- anneal at 100 degrees\n")


def test_an_edited_addition_is_missed_even_when_no_history_is_kept(library, pairs):
    library.settings(keep_mb=0)
    library.edit(library.new(pairs.path, "mine", key="k").records[0], text="edited")
    pairs(a="1", b="2", c="3")
    # Without a history, nothing shows that an agent wrote the file.
    assert [watch.status for watch in library.overwritten()] == [Status.ASKING]


def test_a_new_value_ends_the_watch_on_an_addition(library, pairs):
    library.new(pairs.path, "mine", key="k")
    pairs(a="1", b="2", k="really new")
    library.overwritten()
    pairs(a="1", b="2")
    assert library.overwritten() == []


def test_an_edit_that_is_partly_back_is_asked_about(library, home):
    crystalyse_memory(home / ".crystalyse").save_discovery("X", {"e": 1, "g": 1})
    library.add(home)
    library.edit(one(library, "kind:discovery"), set={"e": 2, "g": 2})
    crystalyse_memory(home / ".crystalyse").save_discovery("X", {"e": 1, "g": 5})
    assert [watch.status for watch in library.overwritten()] == [Status.ASKING]


def test_the_old_value_from_a_drop_in_store_is_meant(library, pairs):
    library.edit(next(record for record in library.search() if record.title == "a"), text="edited")
    run(FileMemoryProvider(pairs.path).store("a", "1"))
    assert library.overwritten() == []


def test_editing_an_overwritten_message_again_leaves_one_watch(library, home):
    def save():
        messages = [{"role": "user", "content": "first"}, {"role": "user", "content": "other"}]
        lauren_store("SQLiteConversationStore", home / "m.db", lambda store: store.save("c", messages))

    save()
    library.add(home)
    for text in ("second", "third"):
        library.edit(one(library, "first"), text=text)
        save()
    assert [watch.wanted.text for watch in library.overwritten()] == ["third"]
