"""Windows replaces and deletes no file that is open. Elsewhere these tests force that rule."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from operator import attrgetter

import pytest

from memdesk import StoreError
from memdesk.storage.files import replacing, settled, sharing, swap
from tests.support.helpers import change_json, files_in, forget, one, texts, write_files
from tests.support.platforms import pin_open_files

ENERGY = {"properties.formation_energy": -2.14}


@pytest.fixture(autouse=True)
def like_windows(monkeypatch):
    pin_open_files(monkeypatch)


@pytest.fixture
def when_refused(monkeypatch):
    """Runs a function once, after a write has been refused because its file is open."""

    def arrange(step, then):
        def refused(*paths):
            try:
                return getattr(swap, step)(*paths)
            except sharing.FileOpenError:
                monkeypatch.setattr(replacing, step, getattr(swap, step))
                then()
                raise

        monkeypatch.setattr(replacing, step, refused)

    return arrange


def save_by_rename(path, text):
    (new := path.with_suffix(".new")).write_text(text, encoding="utf-8")
    new.replace(path)


def test_the_save_of_an_agent_that_had_the_file_open_is_kept(library, crystalyse, when_refused):
    path, record, names = (
        crystalyse / "discoveries.json",
        one(library, "kind:discovery CoO2"),
        set(files_in(crystalyse)),
    )
    with path.open(encoding="utf-8") as file:
        cache = json.load(file) | {"TiO2": {"formula": "TiO2"}}
        when_refused("swap_in", lambda: (file.close(), save_by_rename(path, json.dumps(cache))))
        assert library.edit(record, set=ENERGY).warnings == ()
    saved = json.loads(path.read_bytes())
    assert (saved["LiCoO2"]["properties"]["formation_energy"], saved["TiO2"]) == (-2.14, {"formula": "TiO2"})
    assert set(files_in(crystalyse)) == names


def test_a_file_that_stays_open_is_refused_in_a_sentence_and_no_copy_is_left(library, crystalyse, monkeypatch):
    monkeypatch.setattr(replacing, "WRITE_PATIENCE", 0.3)
    record, before = one(library, "kind:discovery CoO2"), files_in(crystalyse)
    with (crystalyse / "discoveries.json").open("rb"), pytest.raises(StoreError, match="held open by another program"):
        library.edit(record, set=ENERGY)
    assert (files_in(crystalyse), library.history()) == (before, [])


def test_no_copy_is_left_if_the_file_is_opened_during_the_swap(library, crystalyse, monkeypatch):
    path, names, second_name = crystalyse / "discoveries.json", set(files_in(crystalyse)), swap._second_name

    def opened_meanwhile(linked):
        monkeypatch.setattr(swap, "_second_name", second_name)
        threading.Timer(0.3, path.open("rb").close).start()
        return second_name(linked)

    monkeypatch.setattr(swap, "_second_name", opened_meanwhile)
    library.edit(one(library, "kind:discovery CoO2"), set=ENERGY)
    assert (b"-2.14" in path.read_bytes(), set(files_in(crystalyse))) == (True, names)


def test_a_note_is_deleted_once_its_reader_has_closed_it(library, home, when_refused):
    write_files(folder := home / ".claude/projects/lab/memory", {"MEMORY.md": "- index\n", "plots.md": "- log axes\n"})
    library.add(folder)
    with (folder / "plots.md").open("rb") as file:
        when_refused("move_aside", file.close)
        library.delete_file(folder / "plots.md")
    assert [path.name for path in folder.iterdir()] == ["MEMORY.md"]


def test_forget_names_a_copy_that_could_not_be_cleared_away(library, home):
    write_files(home, {"notes.md": "- the code is Bluefin\n"})
    library.add(home / "notes.md")
    (copy := swap.temporary_beside(home / "notes.md")).write_bytes(b"- the code is Bluefin\n")
    (left,) = forget(library, "Bluefin")
    assert str(copy) in left


# It says each line that it has written. Windows refuses an open at the instant of a rename, whoever renames.
APPENDER = """
import itertools, sys, time
for number in itertools.count():
    try:
        with open(sys.argv[1], "ab") as file:
            file.write(b"- line %d\\n" % number)
        print("line", number, flush=True)
    except PermissionError:
        pass
    time.sleep(0.02)
"""


@contextmanager
def appending_to(path):
    """Gives the list that will hold the lines which were written."""
    with subprocess.Popen([sys.executable, "-c", APPENDER, path], stdout=subprocess.PIPE, encoding="utf-8") as agent:
        written = [agent.stdout.readline().strip()]
        try:
            yield written
        finally:
            agent.kill()
        written += agent.stdout.read().splitlines()


@pytest.mark.slow
def test_an_edit_lands_and_shows_while_an_agent_appends_every_20_ms(library, home):
    write_files(home, {"notes.md": "- anneal at 600 K\n" + "".join(f"- fact {number}\n" for number in range(100))})
    library.add(path := home / "notes.md")
    record = one(library, "anneal")
    with appending_to(path) as written:
        assert library.edit(record, text="anneal at 650 K").warnings == ()
        assert texts(library, "anneal") == ["anneal at 650 K"]
    lines = path.read_text(encoding="utf-8").replace("- ", "").splitlines()
    assert (lines[0], len(lines)) == ("anneal at 650 K", len(set(lines)))
    assert set(written) <= set(lines)
    assert list(home.iterdir()) == [path]


def test_a_line_appended_at_the_instant_of_the_swap_is_carried_over(library, home, monkeypatch):
    (path := home / "notes.md").write_bytes(b"- one\n- two\n")
    library.add(path)

    def racing(*paths):
        monkeypatch.setattr(replacing, "swap_in", swap.swap_in)
        with path.open("ab") as file:
            file.write(b"- three\n")
        return swap.swap_in(*paths)

    monkeypatch.setattr(replacing, "swap_in", racing)
    assert library.edit(one(library, "two"), text="2").warnings == ()
    assert (path.read_bytes(), list(home.iterdir())) == (b"- one\n- 2\n- three\n", [path])


def test_a_file_that_was_just_saved_is_not_opened_until_it_has_rested(home, monkeypatch):
    path, ages, open_shared = home / "notes.md", [], sharing.open_shared
    monkeypatch.setattr(
        sharing, "open_shared", lambda p: ages.append(time.time() - p.stat().st_mtime) or open_shared(p)
    )
    path.write_bytes(b"- one\n")
    assert settled.read_settled(path, 5) == (b"- one\n", False)
    assert min(ages) > 0.05


def test_a_file_that_is_saved_without_a_pause_is_not_opened_at_all(home, monkeypatch):
    (path := home / "kv.json").write_bytes(b"{}")
    monkeypatch.setattr(settled, "_REST", 60)
    monkeypatch.setattr(settled.time, "sleep", lambda _: None)
    monkeypatch.setattr(sharing, "open_shared", lambda _: pytest.fail("it was opened"))
    with pytest.raises(StoreError, match="without a pause"):
        settled.read_settled(path, 0)


def test_what_is_learned_without_opening_a_file_is_what_stat_says(home):
    (path := home / "mémoire.md").write_bytes(b"- one\n")
    told = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")
    assert told(sharing.status_of(path)) == told(path.stat())
    assert sharing.resolved(home / ".." / home.name / path.name) == path.resolve()
    assert [sharing.is_folder(each) for each in (home, path, home / "none")] == [True, False, False]


def test_an_agent_can_save_while_the_text_that_was_read_is_parsed(library, crystalyse):
    from memdesk.frameworks.all import registry

    record = one(library, "kind:discovery CoO2")
    with registry.named(record.format).open(record.store) as document:
        save_by_rename(crystalyse / "discoveries.json", "{}")
        assert record.id in {each.id for each in document.records()}


def test_a_file_that_is_being_read_can_be_written_and_moved(home, monkeypatch):
    monkeypatch.undo()  # this is about the system's own rules
    (path := home / "mémoire.json").write_bytes(b"{}")
    with sharing.open_shared(path) as file:
        change_json(path, lambda value: value.update(a=1))
        path.rename(home / "older.json")
        assert json.load(file) == {"a": 1}
