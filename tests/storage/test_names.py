"""Names on a disk that ignores case, and names that Windows forbids. Elsewhere these tests force both."""

import os
from pathlib import Path

import pytest

from memdesk import MemdeskError
from memdesk.model.stores import Source
from memdesk.storage.files import locks
from tests.support.helpers import files_in, one, texts, write_files
from tests.support.platforms import forbid_windows_names, ignore_case


@pytest.fixture(autouse=True)
def like_windows(monkeypatch, home):
    ignore_case(monkeypatch, home)
    forbid_windows_names(monkeypatch)


@pytest.fixture
def memory(library, home):
    write_files(folder := home / ".claude/projects/lab/memory", {"MEMORY.md": "- index\n", "plots.md": "- log axes\n"})
    library.add(folder)
    return folder


def locations(library):
    return sorted(store.location for store in library.stores())


def test_a_file_is_one_store_in_any_capitals(library, home):
    write_files(home, {"Lab/notes.md": "- one\n"})
    for spelling in ("lab/NOTES.MD", "Lab/notes.md", "LAB/Notes.md"):
        library.add(home / spelling)
    library.new(home / "LAB/NOTES.md", "two")
    assert (locations(library), texts(library)) == ([str(home / "Lab/notes.md")], ["one", "two"])
    library.remove(home / "lab/Notes.MD")
    assert library.sources() == []


def test_a_folder_is_one_source_in_any_capitals(library, home, sample):
    sample("crystalyse", home / "Lab")
    library.add(home / "lab")
    stores = locations(library)
    library.add(home / "Lab")
    library.add(home / "LAB/.Crystalyse")
    assert [source.location for source in library.sources()] == [str(home / "Lab"), str(home / "Lab/.crystalyse")]
    assert locations(library) == stores


def test_a_source_of_an_earlier_release_keeps_its_capitals_and_its_ids(library, workspace, home):
    write_files(home, {"notes.md": "- one\n"})
    workspace.sources.add(Source(stored := str(home / "NOTES.md"), "markdown"))
    record = one(library, "one")
    library.add(home / "notes.md")
    library.new(home / "Notes.md", "two")
    assert (locations(library), one(library, "one").id) == ([stored], record.id)


def test_two_spellings_of_a_folder_take_one_lock(home, monkeypatch):
    monkeypatch.setattr(locks, "_PATIENCE", 0.1)
    (home / "Lab").mkdir()
    taken, lock_folder = [], locks.lock_folder
    monkeypatch.setattr(locks, "lock_folder", lambda *arguments: taken.append(arguments) or lock_folder(*arguments))
    with locks.lock_folders([home / "Lab", home / "lab", home]):
        assert len(taken) == 2


def test_a_rename_may_change_only_the_capitals(library, memory):
    library.rename_file(memory / "plots.md", "Plots.md")
    assert sorted(path.name for path in memory.iterdir()) == ["MEMORY.md", "Plots.md"]
    assert (Path(one(library, "axes").store).name, library.overwritten()) == ("Plots.md", [])
    for _ in library.history():
        library.undo()
    assert sorted(path.name for path in memory.iterdir()) == ["MEMORY.md", "plots.md"]
    assert (Path(one(library, "axes").store).name, library.overwritten()) == ("plots.md", [])


def test_a_file_whose_capitals_another_program_changes_stays_one_store(library, memory):
    one(library, "axes")
    (memory / "plots.md").rename(memory / "other.md")
    (memory / "other.md").rename(memory / "Plots.md")
    assert Path(one(library, "axes").store).name == "Plots.md"


def test_a_rename_onto_another_note_in_other_capitals_is_refused(library, memory):
    write_files(memory, {"units.md": "- eV\n"})
    before = files_in(memory)
    with pytest.raises(MemdeskError):
        library.rename_file(memory / "plots.md", "Units.md")
    assert files_in(memory) == before


@pytest.mark.parametrize("name", ["a:b.md", "con.md", "NUL", "Com1.old.md", "why?.md"])
def test_a_name_that_windows_forbids_is_refused_in_a_sentence(library, memory, name):
    before = files_in(memory)
    with pytest.raises(MemdeskError, match="Windows"):
        library.rename_file(memory / "plots.md", name)
    with pytest.raises(MemdeskError, match="Windows"):
        library.new(f"{memory}{os.sep}{name.removesuffix('.md')}.md", "- text")
    assert files_in(memory) == before


def test_a_name_that_only_starts_like_a_device_is_allowed(library, memory):
    library.rename_file(memory / "plots.md", "console.md")
    assert (memory / "console.md").exists()


@pytest.mark.parametrize("part", ["lab/memory/plots", f"LAB{os.sep}memory{os.sep}Plots", "~/.claude/projects/lab"])
def test_a_store_is_searched_for_with_either_separator(library, memory, part):
    assert texts(library, f"store:{part} axes") == ["log axes"]
