import json
import subprocess
import sys

import pytest

from memdesk import ConflictError, Library, MemdeskError, NotFoundError, StoreError
from memdesk.storage.files.textfile import TextFile
from tests.support.helpers import change_json, files_in, one, sql, texts
from tests.support.platforms import needs_modes


def energy(folder):
    return json.loads((folder / "discoveries.json").read_text(encoding="utf-8"))["LiCoO2"]["properties"][
        "formation_energy"
    ]


def set_energy(library, value):
    return library.edit(one(library, "kind:discovery CoO2"), set={"properties.formation_energy": value})


def agent_sets(folder, **properties):
    change_json(folder / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(properties))


def test_another_field_of_the_same_record_merges(library, crystalyse):
    record = one(library, "kind:discovery CoO2")
    agent_sets(crystalyse, application="Anode")
    (merged,) = library.edit(record, set={"properties.formation_energy": -2.14}).records
    assert merged.text.startswith("formation_energy: -2.14\napplication: Anode")


def test_the_same_field_is_a_conflict_and_a_second_try_starts_from_the_new_value(library, crystalyse):
    record = one(library, "kind:discovery CoO2")
    agent_sets(crystalyse, formation_energy=-3)
    with pytest.raises(ConflictError, match="formation_energy is now “-3”"):
        library.edit(record.id, set={"properties.formation_energy": -2.14})
    assert (energy(crystalyse), library.history()) == (-3, [])
    library.edit(record.id, set={"properties.formation_energy": -2.14})
    assert energy(crystalyse) == -2.14


def test_undo_and_redo_walk_the_history_across_restarts(library, crystalyse):
    for value in (1, 2):
        set_energy(library, value)
    seen = []
    for step in ("undo", "undo", "redo", "redo", "undo"):
        with Library() as restarted:
            getattr(restarted, step)()
        seen.append(energy(crystalyse))
    assert seen == [1, -2.45, 1, 2, 1]
    set_energy(library, 3)
    with pytest.raises(NotFoundError, match="nothing to redo"):
        library.redo()


def test_an_older_change_can_be_undone_alone_and_only_once(library, crystalyse):
    first = set_energy(library, 1)
    library.edit(one(library, "kind:discovery CoO2"), set={"properties.application": "Anode"})
    library.undo(first.id)
    assert one(library, "kind:discovery CoO2").text.startswith("formation_energy: -2.45\napplication: Anode")
    with pytest.raises(NotFoundError, match="already undone"):
        library.undo(first.id)


def test_undo_does_not_overrule_a_newer_value(library, crystalyse):
    set_energy(library, 1)
    agent_sets(crystalyse, formation_energy=-3)
    with pytest.raises(ConflictError):
        library.undo()
    assert energy(crystalyse) == -3


def across_stores(library):
    return [one(library, query) for query in ("kind:discovery CoO2", "heusler", "sintering")]


def test_a_conflict_in_one_store_stops_the_change_in_all(library, crystalyse):
    records = across_stores(library)
    sql(records[2].store, "DELETE FROM agent_messages WHERE id = 6")
    before = files_in(crystalyse)
    with pytest.raises(ConflictError):
        library.delete(*records)
    assert (files_in(crystalyse), library.history()) == (before, [])


def test_a_failed_write_takes_back_those_before_it(library, crystalyse, monkeypatch):
    records, before, commit = across_stores(library), files_in(crystalyse), TextFile.commit

    def full_for_notes(file, keep):
        if file.location.endswith(".md"):
            raise StoreError(file.location, "cannot be written: No space left on device")
        return commit(file, keep)

    monkeypatch.setattr(TextFile, "commit", full_for_notes)
    with pytest.raises(StoreError, match="No space"):
        library.delete(*records)
    assert (files_in(crystalyse), library.history()) == (before, [])


CRASH = """
import os, sys
from memdesk import Library
from memdesk.storage.files import replacing
swap, swaps = replacing.swap_in, []
def crashing(*paths):
    if len(swaps) == int(sys.argv[1]):
        os._exit(9)
    swaps.append(swap(*paths))
    return swaps[-1]
replacing.swap_in = crashing
Library().delete(*sys.argv[2:])
"""


@pytest.mark.parametrize(("swaps_before_crash", "left"), [(0, 3), (1, 0)])
def test_after_a_crash_the_next_writer_drops_or_finishes_the_change(library, crystalyse, swaps_before_crash, left):
    ids, names = [record.id for record in across_stores(library)], set(files_in(crystalyse))
    everything = texts(library)
    assert subprocess.run([sys.executable, "-c", CRASH, str(swaps_before_crash), *ids]).returncode == 9
    library.new(crystalyse / "memory_default.md", "next")
    assert sum(record.id in ids for record in library.search("", 0)) == left
    assert set(files_in(crystalyse)) == names
    for _ in library.history():
        library.undo()
    assert texts(library) == everything


@pytest.mark.slow
def test_processes_with_different_homes_lose_none_of_each_others_edits(library, home, tmp_path):
    path = home / "kv.json"
    path.write_text("{}", encoding="utf-8")
    code = """import sys, memdesk
with memdesk.Library(sys.argv[1]) as library:
    library.add(sys.argv[2])
    for i in range(10):
        library.new(sys.argv[2], "v", key=f"{sys.argv[1]} {i}")"""
    writers = [subprocess.Popen([sys.executable, "-c", code, tmp_path / name, path]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(json.loads(path.read_text(encoding="utf-8"))) == 30


def test_the_history_of_a_newer_memdesk_is_refused_untouched(library, tmp_path):
    library.close()
    path = tmp_path / "memdesk/history.db"
    sql(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(MemdeskError, match="newer Memdesk"):
        Library()
    assert path.read_bytes() == before


@needs_modes
def test_memdesks_own_data_is_for_its_owner_alone(library, crystalyse, tmp_path):
    own = tmp_path / "memdesk"
    assert {path.stat().st_mode & 0o077 for path in (own, *files_in(own))} == {0}


@pytest.mark.slow
def test_undo_after_a_redo_that_wrote_nothing_brings_nothing_back(library, crystalyse):
    library.delete(one(library, "kind:discovery CoO2"))
    library.undo()
    change_json(crystalyse / "discoveries.json", lambda cache: cache.pop("LiCoO2"))
    library.redo()

    undone = library.undo()

    assert undone.steps == ()
    assert "LiCoO2" not in json.loads((crystalyse / "discoveries.json").read_text(encoding="utf-8"))
    assert library.overwritten() == []
