"""The promises that hold for every format."""

import json
from collections import Counter
from pathlib import Path

import pytest

from memdesk import ConflictError, Library
from memdesk.frameworks.all import registry
from memdesk.model.errors import StoreError
from tests.frameworks.cases import CASES, READ_ONLY_CASES, TEXT
from tests.support.helpers import files_in, store_at


@pytest.fixture(params=CASES, ids=str)
def store(request, library, home):
    made = request.param.set_up(request, home / "Zoë's lab? #1 (100%41)")
    library.add(made.source)
    return made


of_every_store = pytest.mark.parametrize("store", [*CASES, *READ_ONLY_CASES], ids=str, indirect=True)


def records_in(library, store):
    return [record for record in library.search("", 0) if record.store == str(store.location)]


def contents(library, store):
    return Counter(record.content for record in records_in(library, store))


def target(library, store):
    (record,) = [found for found in library.search(store.case.target) if found.store == str(store.location)]
    return record


def test_every_format_has_a_case():
    without_a_lasting_store = {"memdesk-session", "lauren-short-term", "definable-unsupported"}
    assert {case.format for case in (*CASES, *READ_ONLY_CASES)} == set(registry) - without_a_lasting_store


@of_every_store
def test_browsing_changes_no_byte_and_leaves_no_file(store, tmp_path):
    before = files_in(store.folder), store.state()
    with Library(tmp_path / "another") as fresh:
        fresh.add(store.source)
        found = store_at(fresh, store.location)
        records = records_in(fresh, store)
        assert fresh.show(records[0].id) == records[0]
    assert (found.format, found.problem, found.warnings, found.records) == (store.case.format, None, (), len(records))
    assert (files_in(store.folder), store.state()) == before


@pytest.mark.slow
@of_every_store
def test_ids_survive_a_rebuild_of_the_index(library, store, tmp_path):
    before = {record.id: record for record in records_in(library, store)}
    (tmp_path / "memdesk/index.db").unlink()
    assert {record.id: record for record in records_in(library, store)} == before


def test_an_edit_changes_only_its_record_and_undo_restores_the_store(library, store):
    state, before, record = store.state(), contents(library, store), target(library, store)
    names = set(files_in(store.folder))
    (edited,) = library.edit(record.id, **store.case.edit).records
    assert TEXT in edited.text
    assert library.show(edited.id).text == edited.text
    assert contents(library, store) == before - Counter([record.content]) + Counter([edited.content])
    assert edited.id in {hit.id for hit in library.search("grosse 形成")}
    assert set(files_in(store.folder)) == names
    after = store.state()
    library.undo()
    assert store.state() == state
    assert library.search("grosse 形成") == []
    library.redo()
    assert store.state() == after


@pytest.mark.slow
def test_an_edit_that_changes_nothing_writes_nothing(library, store):
    state = store.state()
    for record in records_in(library, store)[:12]:
        assert library.edit(record, text=record.text) is None
    assert store.state() == state
    assert library.history() == []


@pytest.mark.slow
def test_what_memdesk_does_not_know_survives(library, store):
    store.plant_unknown()
    planted = repr(store.state()).count("planted")
    state = store.state()
    library.edit(target(library, store), **store.case.edit)
    assert planted
    assert repr(store.state()).count("planted") == planted
    library.undo()
    library.delete(target(library, store))
    library.undo()
    assert store.state() == state


def test_a_delete_removes_only_its_record_and_undo_restores_the_store(library, store):
    state, before, record = store.state(), contents(library, store), target(library, store)
    library.delete(record.id)
    after = contents(library, store)
    assert not after - before
    assert record.content in before - after
    assert (before - after).total() == store.case.deleted_together
    library.undo()
    assert store.state() == state


@pytest.mark.slow
def test_a_new_record_is_added_beside_the_others_and_undo_restores_the_store(library, store):
    state, before = store.state(), contents(library, store)
    (created,) = library.new(store.location, **store.case.new).records
    assert TEXT in library.show(created.id).text
    assert contents(library, store) == before + Counter([created.content])
    library.undo()
    assert store.state() == state


@pytest.mark.slow
def test_each_collection_can_be_cleared_alone_and_brought_back(library, store):
    state, records, tie = store.state(), records_in(library, store), store.case.tie
    names = list(dict.fromkeys(record.collection for record in records))
    for done, name in enumerate(names, 1):
        library.clear(store.location, name)
        left = [r for r in records if r.collection not in names[:done]]
        left = [r for r in left if not (tie and tie in r.text and r.text.rpartition(f"{tie} ")[2] in names[:done])]
        assert contents(library, store) == Counter(r.content for r in left)
    assert store_at(library, store.location).problem is None
    for _ in names:
        library.undo()
    assert store.state() == state


@pytest.mark.slow
@pytest.mark.parametrize("action", ["edit", "delete"])
def test_undo_keeps_what_someone_else_wrote_since(library, store, tmp_path, action):
    before, record = contents(library, store), target(library, store)
    order = [
        r.content
        for r in sorted(records_in(library, store), key=lambda r: r.position)
        if r.collection == record.collection
    ]
    if action == "edit":
        library.edit(record, **store.case.edit)
    else:
        library.delete(record)
    with Library(tmp_path / "someone else") as other:
        other.add(store.source)
        new = {**store.case.new, "text": store.case.new["text"].replace("3", "4")}
        (theirs,) = other.new(store.location, **new).records
    library.undo()
    assert contents(library, store) == before + Counter([theirs.content])
    if record.kind == "message":
        now = sorted(
            (r for r in records_in(library, store) if r.collection == record.collection), key=lambda r: r.position
        )
        assert [r.content for r in now if r.content != theirs.content] == order


@pytest.mark.slow
def test_an_edit_of_a_record_that_someone_else_deleted_is_a_conflict(library, store, tmp_path):
    record = target(library, store)
    with Library(tmp_path / "someone else") as other:
        other.add(store.source)
        other.delete(record.id)
    state = store.state()
    with pytest.raises(ConflictError):
        library.edit(record, **store.case.edit)
    with pytest.raises(ConflictError):
        library.delete(record.id)
    assert store.state() == state


@pytest.mark.parametrize("store", READ_ONLY_CASES, ids=str, indirect=True)
def test_a_read_only_store_says_why_and_takes_tags_and_exports(library, store, tmp_path):
    before, record, why = files_in(store.folder), target(library, store), store_at(library, store.location).read_only
    for attempt in (
        lambda: library.edit(record, text="x"),
        lambda: library.edit(record, set={"type": "x"}),
        lambda: library.delete(record),
        lambda: library.new(store.location, "x"),
        lambda: library.clear(store.location, collection=record.collection),
    ):
        with pytest.raises(StoreError, match=why):
            attempt()
    library.pin(record)
    library.export(tmp_path / "out.jsonl", "tag:pinned")
    library.export(tmp_path / "out.zip", "tag:pinned")
    (copy,) = library.restore(tmp_path / "out.zip", tmp_path / "restored")
    assert json.loads((tmp_path / "out.jsonl").read_text())["text"] == record.text
    if store.case.column:  # of a database, only the sessions are copied
        with Library(tmp_path / "another") as other:
            other.add(copy)
            assert Counter(each.content for each in other.search("", 0)) == contents(library, store)
    else:
        assert Path(copy).read_bytes()[: len(store.state()) if store.case.copy_carries_more else None] == store.state()
    assert (files_in(store.folder), library.history()) == (before, [])
