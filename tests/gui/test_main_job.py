"""The window's main job from end to end. `make test-windows` runs this too."""

import os
import subprocess
import sys

import pytest

from tests.gui.helpers import replace_in_document
from tests.support.helpers import ROOT, write_files


@pytest.mark.fresh_workers
def test_a_file_is_added_searched_edited_undone_and_forgotten(start, home, tmp_path):
    write_files(home, {"notes.md": "- BaZrS₃ anneals at 600 K\n- the door code is Bluefin\n"})
    path, user = home / "notes.md", start()
    before = path.read_bytes()

    user.window.client.edits.add_sources([str(path)])
    user.wait(lambda: user.window.client.inventory.sources)
    user.search("anneals")
    user.pick("600 K")
    assert len(user.rows()) == 1

    replace_in_document(user, "600", "650")
    assert path.read_bytes() == before.replace(b"600", b"650")
    user.trigger("undo")
    assert path.read_bytes() == before

    dialog = user.choose("Forget permanently…")
    user.type(dialog.text, "Bluefin")
    user.click(dialog.find_button)
    dialog.understood.setChecked(True)
    user.click(dialog.confirm)
    assert user.dialog().windowTitle() == "Forgotten", user.dialog().message.text()
    user.dialog().accept()
    assert b"Bluefin" not in path.read_bytes()
    user.search("door code")
    user.pick("[forgotten]")


DEMO = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
import tests.support.wine
from memdesk.gui.start import application
if sys.platform != "win32":
    import pytest, tests.support.platforms
    tests.support.platforms.pin_open_files(pytest.MonkeyPatch())

def open_demo(windows, paths, real=application.Windows.open_demo):
    real(windows, paths)
    (frame,) = windows._frames
    timer = QTimer(frame)
    timer.timeout.connect(lambda: any(frame.home.parent.glob("lab/.crystalyse/*.json")) and QApplication.exit(0))
    timer.start(50)

application.Windows.open_demo = open_demo
sys.exit(application.run_window([], demo=True))
"""


@pytest.mark.slow
def test_the_demo_leaves_no_folder_where_open_files_cannot_be_deleted(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    subprocess.run([sys.executable, "-c", DEMO], cwd=ROOT, env=os.environ | {"TMPDIR": str(scratch)}, check=True)
    assert list(scratch.glob("memdesk*")) == []
