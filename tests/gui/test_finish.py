import os
import subprocess
import sys
from collections import Counter

import pytest
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtWidgets import QApplication, QPushButton

from memdesk.gui.lists.canvas import ticks
from memdesk.gui.start.fault import report_fault
from memdesk.gui.start.frame import Frame
from tests.support.helpers import change_json


def test_settings_are_checked_and_saved(user, library):
    user.press("Ctrl+,")
    dialog = user.dialog()
    user.type(dialog.size_mb, "-1")
    user.click(dialog.confirm)
    assert "0 or more" in dialog.problem.text()
    user.type(dialog.size_mb, "12.5")
    user.type(dialog.days, "90")
    user.click(dialog.confirm)
    assert (library.settings()["keep_mb"], library.settings()["expiry_days"]) == (12.5, 90)


def test_the_shortcuts_are_listed_and_a_store_is_revealed(user, crystalyse, monkeypatch):
    user.press("F1")
    keys = user.dialog().keys
    user.click(user.dialog().confirm)
    assert {action.shortcut().toString() for action in user.window.menus.actions.values()} - {""} < set(keys.values())

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    user.go("discoveries", "LiCoO2")
    user.press(keys["Reveal in folder"])
    assert (opened, str(crystalyse) in user.dialog().message.text()) == ([str(crystalyse)], True)
    user.click(user.dialog().confirm)


def test_a_fault_shows_the_unsaved_text_once_and_keeps_it(user, library):
    user.go("discoveries", "LiCoO2")
    user.type(user.details.form.inputs["application"], "<b>Typed</b>")
    for _ in range(2):
        report_fault(user.window, user.window.home, ValueError("at redis://:s3cret@host"), user.window.client.drafts)
    dialog = user.dialog()
    user.click(dialog.copy_button)
    assert (QApplication.clipboard().text(), "s3cret" in dialog.details.text()) == ("LiCoO2:\n<b>Typed</b>", False)
    assert [list(draft.typed.values()) for draft in library._workspace.drafts.all()] == [["<b>Typed</b>"]]
    user.click(dialog.confirm)


def test_an_exception_in_the_running_program_reaches_the_dialog_and_the_log(tmp_path):
    code = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from memdesk.gui.start import application
from memdesk.gui.shell import window
def break_down(self):
    QTimer.singleShot(0, lambda: (print(QApplication.activeModalWidget().windowTitle()), QApplication.exit(0)))
    raise ValueError("planted")
window.MainWindow.start_demo = break_down
application.tempfile.TemporaryDirectory.cleanup = lambda self: self._finalizer.detach()
application.run_window((), demo=True)
"""
    settings = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=settings, capture_output=True, text=True, timeout=60)
    assert done.stdout == "Memdesk met a fault of its own\n", done.stderr
    assert "ValueError: planted" in next(tmp_path.glob("*/home/memdesk.log")).read_text()


def test_a_plots_points_are_picked_by_keyboard(user):
    user.window.plot_discoveries()
    plot = user.window.list.plot
    user.wait(lambda: plot.canvas.plot.bins)
    plot.up.setCurrentIndex(1)
    plot.reload()
    user.wait(lambda: plot.canvas.plot.points)
    points = sorted(plot.canvas.plot.points, key=lambda point: point[2:])
    user.window.list.select(points[0][0])
    user.wait()
    user.press("Right", plot.canvas)
    assert user.details.title.text() == points[1][1]


@pytest.mark.parametrize(
    ("low", "high"), [(-3.14, -0.98), (0, 0), (5, 5), (1e-9, 3e-9), (-1e308, 1e308), (1, 1 + 1e-15)]
)
def test_the_ticks_are_few_and_enclose_the_values(low, high):
    found = ticks(low, high)
    assert (len(found) < 10, found[0] <= low, found[-1] >= high) == (True, True, True)


def test_no_key_has_two_meanings(user):
    menus = user.window.menuBar().actions()
    keys = [QKeySequence.mnemonic(menu.text()) for menu in menus]
    keys += [key for action in user.window.menus.actions.values() for key in action.shortcuts()]
    assert [key for key, count in Counter(key.toString() for key in keys).items() if count > 1] == []
    for menu in menus:
        letters = [QKeySequence.mnemonic(action.text()).toString() for action in menu.menu().actions()]
        assert [letter for letter, count in Counter(letters).items() if letter and count > 1] == [], menu.text()


def test_the_first_start_fits_the_screen_and_takes_one_key(sample, start, qtbot, tmp_path):
    qtbot.addWidget(frame := Frame(tmp_path, "Memdesk"))
    assert frame.screen().availableGeometry().contains(frame.rect())
    sample("crystalyse")
    user = start()
    user.press("Return")
    user.wait(lambda: user.window.client.overview.stores)


def test_the_caret_stays_when_an_agent_changes_the_value_and_enter_on_cancel_cancels(user, crystalyse):
    user.go("discoveries", "LiCoO2")
    (box := user.details.form.inputs["formation_energy"]).setFocus()
    user.press("End")
    change_json(
        crystalyse / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(formation_energy=12.9)
    )
    user.wait(lambda: box.text() == "12.9")
    user.type(box, "5", replace=False)
    assert box.text() == "12.95"

    user.table.selectAll()
    user.window.delete_selected()
    user.press("Return", next(each for each in user.dialog().findChildren(QPushButton) if each.text() == "Cancel"))
    assert len(user.rows()) == 8


def test_the_heading_names_the_source_of_one_of_two_copies(user, sample, home):
    user.window.operations.add_sources([str(sample("crystalyse", home / "restored"))])
    user.wait(lambda: user.window.list.place.key == str(home / "restored") and len(user.rows()) > 8)
    user.pick("BaZrS3")
    assert user.details.subtitle.text().startswith("In restored · ")


def test_new_rows_do_not_push_the_open_one_out_of_view(user, crystalyse):
    user.go("discoveries", "LiCoO2")
    new = {f"X{n}": {"formula": f"X{n}", "properties": {}, "timestamp": "2099-01-01T00:00:00"} for n in range(60)}
    change_json(crystalyse / "discoveries.json", lambda cache: cache.update(new))
    user.wait(lambda: len(user.window.list.rows.ids) == 68)
    assert user.table.currentIndex().row() >= 60
    assert user.table.viewport().rect().contains(user.table.visualRect(user.table.currentIndex()).center())


def test_the_files_that_are_chosen_together_are_added_together(user, home):
    for name in ("a.md", "b.md"):
        (home / name).write_text("- A note\n")
    user.window.operations.is_demo = True
    user.window.operations.choose_files()
    chooser = user.dialog()
    chooser.reject()
    chooser.filesSelected.emit([str(home / "a.md"), str(home / "b.md")])
    with user.qtbot.waitSignal(user.window.operations.own_window_requested) as asked:
        user.click(user.dialog().confirm)
    assert asked.args == [[str(home / "a.md"), str(home / "b.md")]]
