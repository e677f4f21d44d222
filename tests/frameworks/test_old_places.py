"""A line or a member that comes back has its old place and its old bytes, and many come back in one pass."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk import InvalidEditError
from memdesk.formats.document import Document
from memdesk.formats.json import files as json_files
from memdesk.frameworks.all import registry
from memdesk.model.changes import Update
from memdesk.model.ordering import Returning, neighbours, old_order
from memdesk.plugins import JsonLinesFormat, Match
from memdesk.storage.json import lines as json_lines
from tests.support.frameworks import deepcrew_file, load_episodes, record_episode, run
from tests.support.helpers import one

TIME = "2026-03-02T09:15:00"


class Remarks(JsonLinesFormat):
    name = framework = "remarks"

    def detect(self, probe):
        return Match.CERTAIN


def lines(items):
    return "".join(f"{item}\r\n" for item in items)


def members(items):
    return "{\n" + ",\n".join(f"  {item}" for item in items) + "\n}"


# Each is spelled as neither its framework nor Memdesk would. Definable's entries all have the same time.
KINDS = {
    "remarks": (lines, '{"text":"NAME \\u00C5",  "depth": 1.50}'),
    "definable-jsonl": (
        lines,
        '{"memory_id":"NAME", "session_id":"s", "user_id":"u", "role":"user", "content":"NAME \\u00C5",'
        ' "created_at":1.50, "updated_at":1e0}',
    ),
    "crystalyse-discoveries": (members, '"NAME" : {"formula": "NAME", "properties": {"gap": 1.50, "n": "\\u00C5"}}'),
    "crystalyse-profiles": (members, f'"NAME":{{"user_id":"NAME","creation_date":"{TIME}","last_updated":"{TIME}"}}'),
    "deepcrew-file": (members, '"NAME" :"NAME \\u00C5\\/"'),
}


class Store:
    def __init__(self, library, path, kind):
        self.library, self.path, self.kind = library, path, kind

    def spelled(self, names):
        whole, item = KINDS[self.kind]
        return whole(item.replace("NAME", name) for name in names).encode()

    def write(self, names):
        self.path.write_bytes(self.spelled(names))
        self.library.add(self.path, self.kind)

    def records(self):
        """By name."""
        return {record.label.split()[0]: record for record in self.library.search("", 0)}

    def names(self):
        with registry.named(self.kind).open(str(self.path)) as document:
            return [record.label.split()[0] for record in document.records()]


@pytest.fixture
def remarks_format():
    registry.add(Remarks())
    yield
    registry.remove(Remarks.name)


@pytest.fixture(params=KINDS)
def store(request, remarks_format, library, home):
    return Store(library, home / "store.json", request.param)


def test_an_undo_after_an_outside_write_restores_places_and_bytes(library, store):
    store.write("gacbfed")
    records = store.records()
    library.delete(*(records[name] for name in "gcbd"))
    store.write("axfey")
    library.undo()
    assert store.path.read_bytes() == store.spelled("gacbxfedy")


@pytest.mark.parametrize("store", ["crystalyse-discoveries"], indirect=True)
def test_so_does_one_in_a_large_object(library, store, monkeypatch):
    monkeypatch.setattr(json_files, "_LARGE", 0)
    test_an_undo_after_an_outside_write_restores_places_and_bytes(library, store)


def test_one_whose_predecessor_is_gone_goes_before_its_successor(library, store):
    store.write("abcd")
    library.delete(store.records()["c"])
    store.write("dx")
    library.undo()
    assert store.path.read_bytes() == store.spelled("cdx")


def test_a_reverted_wipe_has_its_old_order(library, store):
    names = [f"n{number * 37 % 150}" for number in range(150)]  # enough for several pieces
    store.write(names)
    store.write(["later"])
    lost = next(entry for entry in library.activity() if entry.step.action == "deleted")
    library.revert(lost.id, with_the_rest=True)
    assert store.names() == [*names, "later"]


def test_a_bulk_deletion_and_its_undo_read_each_record_a_few_times(library, store, monkeypatch):
    store.write(f"n{number}" for number in range(60))
    made, make = [], Document.record
    monkeypatch.setattr(Document, "record", lambda *a, **k: made.append(1) or make(*a, **k))
    library.delete(*store.records().values())
    store.write("x")
    library.undo()
    assert (len(store.names()), len(made) < 60 * 10) == (61, True)


@pytest.mark.parametrize("store", ["remarks"], indirect=True)
def test_a_bulk_edit_reads_each_record_a_few_times(library, workspace, store, monkeypatch):
    store.write(f"n{number}" for number in range(60))
    edits = [Update(record, record.fields | {"text": f"{name}x"}) for name, record in store.records().items()]
    made, make = [], Document.record
    monkeypatch.setattr(Document, "record", lambda *a, **k: made.append(1) or make(*a, **k))
    workspace.commit(edits)
    assert (store.names(), len(made) < 60 * 10) == ([f"n{number}x" for number in range(60)], True)


@pytest.mark.parametrize("store", ["remarks", "definable-jsonl"], indirect=True)
def test_a_line_that_would_be_too_long_to_be_read_is_refused(library, store, monkeypatch):
    monkeypatch.setattr(json_lines, "LONGEST_LINE", 200)
    store.write("a")
    with pytest.raises(InvalidEditError, match="the most that Memdesk reads"):
        library.edit(one(library, ""), text="x" * 200)


def episodes(path, count, capacity):
    provider = deepcrew_file(path)
    for number in range(count):
        run(record_episode(provider, f"q{number}", max_episodes=capacity))


def test_a_wiped_ring_of_more_than_the_usual_capacity_comes_back_whole(library, home):
    episodes(path := home / "memory.json", 103, 200)
    library.add(path)
    path.write_text("{}")
    library.revert(library.activity()[0].id, with_the_rest=True)
    loaded = run(load_episodes(deepcrew_file(path), max_episodes=200))
    assert [episode.query for episode in loaded] == [f"q{number}" for number in range(103)]


def test_a_cleared_ring_comes_back_with_its_slots_and_its_meta_key(library, home):
    episodes(path := home / "memory.json", 5, 3)
    before = json.loads(path.read_text())
    library.add(path)
    library.clear(path)
    run(deepcrew_file(path).store("later", "x"))
    library.undo()
    assert list(json.loads(path.read_text()).items()) == [*before.items(), ("later", "x")]


@given(st.lists(st.tuples(st.sampled_from("abcdefgh"), st.booleans()), max_size=12))
def test_any_removed_lines_come_back_as_they_were_twins_included(chosen):
    marks = [mark for mark, _ in chosen]
    removed = [index for index, (_, is_removed) in enumerate(chosen) if is_removed]
    extras = neighbours(marks, removed)
    returning = [Returning(marks[index], extras[index], index - earlier) for earlier, index in enumerate(removed)]
    result = [mark for mark, is_removed in chosen if not is_removed]
    for gap, index in reversed(old_order(result, returning)):
        result.insert(gap, returning[index].mark)
    assert result == marks


def test_two_that_each_followed_the_other_both_come_back():
    returning = [Returning("a", {"follows": "b"}, 0), Returning("b", {"follows": "a"}, 1)]
    assert sorted(index for _, index in old_order(["c"], returning)) == [0, 1]
