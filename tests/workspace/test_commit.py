"""Every write goes through one commit, which indexes what it changed."""

import pytest

from memdesk.sync.indexer import Indexer
from tests.support.helpers import one


@pytest.fixture
def notes(library, home):
    """One edit has been made since the snapshot "before"."""
    (path := home / "notes.md").write_text("- ZnO has a gap of 3.3 eV\n- Anneal in argon\n- anneal in argon.\n- old\n")
    library.add(path)
    library.snapshot("before")
    library.edit(one(library, "old"), text="new")
    return path


@pytest.fixture
def indexed_after_a_write(notes, monkeypatch):
    """The stores that are indexed once the file has changed."""
    before, indexed, refresh = notes.read_bytes(), [], Indexer.refresh

    def counting(self, location, *others, **options):
        if notes.read_bytes() != before:
            indexed.append(location)
        refresh(self, location, *others, **options)

    monkeypatch.setattr(Indexer, "refresh", counting)
    return indexed


WRITES = {
    "edit": lambda library, notes: library.edit(one(library, "new"), text="newer"),
    "new": lambda library, notes: library.new(notes, "Quench in oil"),
    "delete": lambda library, notes: library.delete(*library.search("argon")),
    "clear": lambda library, notes: library.clear(notes),
    "undo": lambda library, notes: library.undo(),
    "revert": lambda library, notes: library.revert(library.activity()[0].id),
    "trace": lambda library, notes: library.apply(library.trace("ZnO", "3.3 eV", to="3.4 eV")),
    "replace": lambda library, notes: library.apply(library.replace("argon", "air")),
    "fix": lambda library, notes: library.apply(library.fix(*library.check())),
    "merge": lambda library, notes: library.apply(library.fix(*library.check(), merge="Anneal in air")),
    "restore": lambda library, notes: library.apply(library.restore_snapshot("before")),
    "restore whole": lambda library, notes: library.apply(library.restore_snapshot("before", whole=True)),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_write_indexes_its_store_once(library, notes, indexed_after_a_write, write):
    WRITES[write](library, notes)
    assert indexed_after_a_write == [str(notes)]
