import os
import subprocess
import sys

from PySide6.QtWidgets import QApplication

from memdesk.gui.start.fault import report_fault


def test_a_fault_shows_the_unsaved_text_once_and_keeps_it(user, workspace):
    user.go("discoveries", "LiCoO2")
    user.type(user.details.form.inputs["application"], "<b>Typed</b>")
    for _ in range(2):
        report_fault(
            user.window, user.window.client.home, ValueError("at redis://:s3cret@host"), user.window.client.drafts
        )
    dialog = user.dialog()
    user.click(dialog.copy_button)
    assert (QApplication.clipboard().text(), "s3cret" in dialog.details.text()) == ("LiCoO2:\n<b>Typed</b>", False)
    assert [list(draft.typed.values()) for draft in workspace.drafts.all()] == [["<b>Typed</b>"]]
    user.click(dialog.confirm)


def test_an_exception_in_the_running_program_reaches_the_dialog_and_the_log(tmp_path):
    code = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from memdesk.gui.start import application
from memdesk.gui.features import demo
def break_down(self):
    QTimer.singleShot(0, lambda: (print(QApplication.activeModalWidget().windowTitle()), QApplication.exit(0)))
    raise ValueError("planted")
demo.DemoBar.make_demo = break_down
application.tempfile.TemporaryDirectory.cleanup = lambda self: self._finalizer.detach()
application.run_window((), demo=True)
"""
    settings = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=settings, capture_output=True, text=True, timeout=60)
    assert done.stdout == "Memdesk met a fault of its own\n", done.stderr
    assert "ValueError: planted" in next(tmp_path.glob("*/home/memdesk.log")).read_text()
