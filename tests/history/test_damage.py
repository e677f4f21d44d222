"""A history that has gone, or that holds a value which cannot be read."""

import shutil
import subprocess
import zlib
from contextlib import closing, suppress

import pytest

from memdesk import Library, MemdeskError
from memdesk.model.changes import Draft
from memdesk.model.stores import Source
from memdesk.workspace.workspace import Workspace
from tests.support.helpers import PROGRAM, one, sql, texts


@pytest.fixture
def history(tmp_path):
    return tmp_path / "memdesk/history.db"


@pytest.fixture
def notes(home):
    """Change 1 edits a note, change 2 deletes two, and another process has added one."""
    (path := home / "notes.md").write_text("- one\n- two\n- three\n")
    with Library() as library, closing(Workspace(None)) as workspace:
        library.add(path)
        library.edit(one(library, "one"), text="uno")
        library.delete(one(library, "two"), one(library, "three"))
        path.write_text("- uno\n- four\n")
        workspace.drafts.save(Draft(one(library, "four"), {"text": "typed"}))
        library.settings(keep_mb=900, weekly_insights={(home, "ana"): True})
        library.remove(home)
    return path


@pytest.mark.parametrize("fate", ["was empty", "was gone"])
def test_a_lost_history_is_named_and_the_sources_and_pinned_sessions_stay(sample, home, history, fate):
    (home / "texts").mkdir()
    (home / "texts/a.md").write_text("- one\n")
    with Library() as library:
        library.add(sample("codex") / ".codex")
        library.add(home / "texts", "markdown")
        library.pin(one(library, "Arrhenius"))
        library.edit(one(library, "one store:a.md"), text="uno")
        sources, everything = library.sources(), texts(library)
    if fate == "was empty":
        history.write_bytes(b"")
    else:
        history.unlink()
    with Library() as library:
        (problem,) = library.problems()
        assert (fate in problem, "backup" in problem) == (True, True)
        assert (library.sources(), texts(library)) == (sources, everything)
        library.edit(one(library, "uno"), text="eins")
        assert [entry.as_json()["by"] for entry in library.activity()] == ["user"]
        next(home.rglob("rollout-*")).unlink()
        assert "Kept sessions" in one(library, "Arrhenius").store
        shutil.rmtree(history.with_name("damaged"))
        assert library.problems() == []


def test_every_command_tells_of_it(notes, history):
    history.write_bytes(b"")
    done = subprocess.run([PROGRAM, "undo"], capture_output=True, text=True)
    assert (done.returncode, "history.db was empty" in done.stderr) == (1, True)


def test_a_history_that_goes_while_in_use_stops_the_next_write(library, notes, history):
    record = one(library, "four")
    history.unlink()
    with pytest.raises(MemdeskError, match="Start Memdesk again"):
        library.delete(record)
    assert notes.read_text() == "- uno\n- four\n"


def test_processes_that_start_together_on_a_new_folder_find_nothing_wrong():
    started = [subprocess.Popen([PROGRAM, "stores"], stderr=subprocess.PIPE, text=True) for _ in range(3)]
    assert [(process.communicate()[1], process.returncode) for process in started] == [("", 0)] * 3


@pytest.mark.parametrize(
    ("table", "column", "value", "named"),
    [
        ("revisions", "records", zlib.compress(b"[{}, 5]"), "entry 1 of the activity"),
        ("parts", "patch", b"junk", "change 1"),
        ("parts", "neighbours", "{", "change 1"),
        ("changes", "origin", "junk", "change 1"),
        ("changes", "summary", b"\xff", "change 1"),
        ("changes", "warnings", "5", "change 1"),
        ("watches", "versions", "junk", "the watch on an edit"),
        ("drafts", "draft", b"", "the unsaved text"),
        ("settings", "value", "[]", "the setting kept_mb"),
        ("schedules", "task", "junk", "schedules"),
    ],
)
def test_a_damaged_value_is_named_and_the_rest_stays_usable(notes, history, table, column, named, value):
    row = "name = 'kept_mb'" if table == "settings" else f"rowid = (SELECT min(rowid) FROM {table})"
    sql(history, f"UPDATE {table} SET {column} = ? WHERE {row}", value)
    with Library() as library, closing(Workspace(None)) as workspace:
        library.overwritten(), library.activity(), workspace.drafts.all()
        assert (len(library.history()), library.settings()["keep_mb"] >= 900) == (2, True)
        library.undo(2)
        if table != "revisions":
            library.undo(1)
            assert texts(library) == ["four", "one", "three", "two"]
        (problem,) = library.problems()
    assert named in problem
    (kept,) = history.parent.glob("damaged/*.damaged")
    assert ascii(value) in kept.read_text()


def test_a_change_that_lost_a_record_is_not_half_undone(notes, history):
    sql(history, "UPDATE revisions SET records = x'00' WHERE id = 2")
    with Library() as library:
        with pytest.raises(MemdeskError, match="change 2 cannot be undone, because a part of it was damaged"):
            library.undo()
        library.revert(3)
        assert len(texts(library)) == 3


def test_a_damaged_source_comes_back_from_the_index(notes, history):
    sql(history, "UPDATE sources SET location = CAST(x'ff' AS TEXT)")
    with Library() as library:
        assert (texts(library), library.sources()) == (["four", "uno"], [Source(str(notes), "markdown")])


@pytest.mark.parametrize("damage", ["table", "file"])
def test_a_history_that_is_damaged_as_a_whole_is_left_as_it_is_with_advice(notes, history, damage):
    if damage == "table":
        sql(history, "DROP TABLE sources")
    else:
        history.write_text("no database")
    with pytest.raises(MemdeskError, match=r"is damaged.*move it away"), Library() as library:
        library.stores()
    history.rename(history.with_name("old.db"))
    with Library() as library:
        assert texts(library) == ["four", "uno"]


@pytest.mark.parametrize("value", ["zz", b"\xff\x00", 999])
@pytest.mark.parametrize(
    "place",
    ["changes.undoes", "parts.change", "parts.store", "revisions.change", "revisions.store", "watches.change"],
)
def test_a_row_that_refers_to_nothing_is_named_and_the_rest_stays_usable(notes, history, place, value):
    table, column = place.split(".")
    sql(history, f"UPDATE {table} SET {column} = ? WHERE rowid = (SELECT min(rowid) FROM {table})", value)
    with Library() as library:
        library.overwritten(), library.history(), library.undo(2)
        with suppress(MemdeskError):
            library.undo(1)
        assert {"two", "three"} < set(texts(library))
        (problem,) = library.problems()
    assert "the history was damaged" in problem


@pytest.mark.parametrize("damage", ["parts SET change = 9", "parts SET store = 'zz'", "revisions SET derived = 'zz'"])
def test_a_change_whose_rows_do_not_agree_is_not_reported_as_undone(notes, history, damage):
    sql(history, f"UPDATE {damage} WHERE change = 2")
    with Library() as library, pytest.raises(MemdeskError, match="a part of it was damaged"):
        library.undo()


def test_a_change_that_is_said_to_undo_itself_can_still_be_undone(notes, history):
    sql(history, "UPDATE changes SET undoes = id")
    with Library() as library:
        library.undo()
        assert len(texts(library)) == 4


def test_a_damaged_schedule_for_sessions_is_named_and_turned_off(library, sample, history):
    library.add(folder := sample("agents-session"))
    library.schedule_sessions(folder, propose=True)
    sql(history, "UPDATE settings SET value = '[nul' WHERE name LIKE 'sessions %'")
    assert library.session_schedules() == []
    (problem,) = library.problems()
    assert "the setting sessions" in problem
