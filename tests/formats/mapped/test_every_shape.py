"""A mapped store keeps the promises of every format, whatever its shape."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from memdesk import ConflictError, Library
from tests.frameworks import test_every_format as shared
from tests.frameworks.cases import TEXT, DatabaseStore, FileStore
from tests.support import home_made
from tests.support.helpers import SAMPLES, files_in, one, store_at, texts

OF_FRAMEWORKS = [
    "agno/agno.db",
    "google-adk/session.db",
    "google-adk/database-service.db",
    "langchain-history/history.db",
    "langchain-history/history.json",
    "llamaindex/chat_store.json",
    "llamaindex/memory.db",
]


@pytest.fixture(params=[*home_made.TEXTS, *home_made.DATABASES, *OF_FRAMEWORKS])
def store(request, library, home):
    folder = home / "Zoë's lab? #1 (100%41)"
    if "/" in request.param:
        folder.mkdir()
        path = Path(shutil.copy(SAMPLES / request.param, folder))
    else:
        path = home_made.make(folder, request.param)
    (added,) = library.add(path, map={}, allow_edits=True)
    case = SimpleNamespace(
        format=added.format, target="Furnace", edit={"text": TEXT}, deleted_together=1, by_name=True, tie=None
    )
    return (DatabaseStore if path.suffix == ".db" else FileStore)(case, folder, path)


def test_the_guess_finds_the_texts_and_browsing_writes_nothing(library, store):
    before = files_in(store.folder)
    found = store_at(library, store.location)
    assert {home_made.FACTS[0], home_made.FACTS[2]} <= set(texts(library))
    assert (found.problem, found.warnings, found.read_only) == (None, (), None)
    assert files_in(store.folder) == before


def test_edits_and_deletions_touch_only_their_record_and_are_undone(library, store):
    shared.test_an_edit_that_changes_nothing_writes_nothing(library, store)
    shared.test_an_edit_changes_only_its_record_and_undo_restores_the_store(library, store)
    library.undo()
    shared.test_a_delete_removes_only_its_record_and_undo_restores_the_store(library, store)
    shared.test_each_collection_can_be_cleared_alone_and_brought_back(library, store)


@pytest.mark.slow
def test_an_undo_keeps_what_someone_else_wrote_since(library, store, tmp_path):
    order = [record.text for record in sorted(library.search("", 0), key=lambda record: record.position)]
    library.delete(one(library, "Furnace"))
    with Library(tmp_path / "someone else") as other:
        other.add(store.location, store.case.format)
        other.edit(one(other, "prefers lead-free"), text="Changed by another")
    assert one(library, "Changed by another")
    library.undo()
    now = [record.text for record in sorted(library.search("", 0), key=lambda record: record.position)]
    assert now == [text.replace(home_made.FACTS[2], "Changed by another") for text in order]


@pytest.mark.slow
def test_an_edit_of_a_record_that_someone_else_deleted_is_a_conflict(library, store, tmp_path):
    record = one(library, "Furnace")
    with Library(tmp_path / "someone else") as other:
        other.add(store.location, store.case.format)
        other.delete(record.id)
    state = store.state()
    with pytest.raises(ConflictError):
        library.edit(record, text=TEXT)
    assert store.state() == state
    library.revert(library.activity(actions="deleted")[0].id)
    assert one(library, "Furnace").fields == record.fields
