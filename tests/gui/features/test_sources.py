from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDropEvent


def test_without_a_file_manager_revealing_a_store_says_where_it_is(user, crystalyse, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    user.go("discoveries", "LiCoO2")
    user.press("Ctrl+Shift+R")
    assert (opened, str(crystalyse) in user.dialog().message.text()) == ([str(crystalyse)], True)
    user.click(user.dialog().confirm)


def test_the_files_that_are_chosen_together_are_added_together(user, home):
    for name in ("a.md", "b.md"):
        (home / name).write_text("- A note\n")
    user.window.client.edits.demo_folder = Path("/demo")
    user.window.client.actions.trigger("add-file")
    chooser = user.dialog()
    chooser.reject()
    chooser.filesSelected.emit([str(home / "a.md"), str(home / "b.md")])
    with user.qtbot.waitSignal(user.window.client.navigation.open_own_window) as asked:
        user.click(user.dialog().confirm)
    assert asked.args == [[str(home / "a.md"), str(home / "b.md")]]


def test_a_dropped_folder_is_added_and_can_be_removed(start, sample):
    user, folder = start(), sample("deepcrew")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(folder))])
    user.window.dropEvent(
        QDropEvent(
            QPointF(), Qt.DropAction.CopyAction, dropped, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        )
    )
    user.wait(lambda: len(user.window.list.rows.ids) == 19)
    user.trigger("Remove source")
    user.wait(user.window.welcome.isVisible)
