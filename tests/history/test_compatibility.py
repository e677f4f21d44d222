"""Memdesk's own data, as each release left it."""

import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from PySide6.QtWidgets import QDialog

from memdesk import Library
from memdesk.gui.shell.window import MainWindow
from memdesk.history.migrations import MIGRATIONS
from memdesk.model.stores import Source
from memdesk.workspace.workspace import Workspace
from tests.support.helpers import PROGRAM, SAMPLES, files_in, one, sql


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES / f"memdesk-home-{request.param}", tmp_path / "old"))
    return Path("home")


def test_it_opens_whole(folder):
    with Library(folder) as library, closing(Workspace(folder)) as workspace:
        record = one(library, 'tag:"paper 2"')
        assert (library.sources(), len(library.stores()), library.problems()) == ([Source("stores")], 7, [])
        assert (record.tags, record.comment) == (
            ("paper 2", "pinned"),
            "Checked against “Ångström”",
        )
        assert [(str(c.origin), c.undone) for c in library.history() if c.steps] == [
            ("user", False),
            ("undo", False),
            ("user", True),
            ("user", False),
        ]
        assert "Avoid Pb and Cd" in next(e for e in library.activity() if e.change is None).step.before.text
        assert [draft.typed for draft in workspace.drafts.all()] == [{"text": "Not saved yet"}]
        assert (len(workspace.tags.dismissed()), workspace.settings.searches()) == (1, [("CoO2", True, False)])
        assert record.id in {watch.record.id for watch in workspace.watches.of(record.store)}
        assert library.settings() == {
            "embedders": {},
            "labels": ["good", "bad", "unsure"],
            "keep_mb": 12.5,
            "never_reapplied": [],
            "expiry_days": 36500,
            "expire": [],
            "weekly_insights": [["stores", "default"]],
            "model": {"url": "http://localhost:11434/v1", "model": "small", "timeout": 120},
        }


def test_its_changes_can_be_undone_and_its_snapshot_restored(folder):
    with Library(folder) as library:
        for change in library.history():
            if change.origin == "user" and not change.undone:
                library.undo(change)
        plan = library.restore_snapshot("As submitted", whole=True)
        library.apply(plan.ticking(line.id for line in plan.lines if "memory_" in line.title))
        assert len(library.restore(library.save_snapshot("As submitted", "saved.zip"), "copy")) == 7
    for name in ("discoveries.json", "memory_default.md"):
        assert Path("stores/.crystalyse", name).read_bytes() == (SAMPLES / "crystalyse/.crystalyse" / name).read_bytes()


@pytest.mark.parametrize("folder", range(2, len(MIGRATIONS) + 1), indirect=True)
def test_its_tags_and_dismissals_can_be_undone(folder):
    with Library(folder) as library:
        found = len(library.check())
        assert library.undo().summary == "Undo: Dismiss a finding"
        library.undo()
        assert (len(library.check()), library.search('tag:"paper 2"')) == (found + 1, [])


@pytest.fixture
def newer(tmp_path):
    shutil.copytree(SAMPLES / "memdesk-home-1/home", folder := tmp_path / "memdesk")
    sql(folder / "history.db", f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    (folder / "index.db").write_text("of a newer kind")
    return folder


def test_newer_data_is_refused_untouched_by_the_commands(newer):
    before = files_in(newer)
    done = subprocess.run([PROGRAM, "search", ""], capture_output=True, text=True)
    assert (done.returncode, "written by a newer Memdesk" in done.stderr, files_in(newer)) == (1, True, before)


def test_newer_data_is_refused_by_the_window_which_adds_only_its_log(newer, qtbot):
    before, window = files_in(newer), MainWindow(newer)
    window.show()
    qtbot.waitUntil(
        lambda: "Upgrade Memdesk" in window.trouble.hint.text() and not window.client.reads.busy, timeout=30_000
    )
    dialogs = window.findChildren(QDialog)
    window.close()
    window.deleteLater()
    assert (dialogs, {path: kept for path, kept in files_in(newer).items() if path.name != "memdesk.log"}) == (
        [],
        before,
    )


def test_it_knows_the_time_of_each_replaced_record(folder):
    with closing(Workspace(folder)) as workspace:
        replaced = [each for each in workspace.timeline.replacements() if each.before_id]
        times = {r.id: r.step.before.time for r in workspace.revisions.by_id([each.id for each in replaced])}
    seconds = {number: time and time.timestamp() for number, time in times.items()}
    assert any(seconds.values())
    assert {each.id: each.before_time for each in replaced} == seconds
