from PySide6.QtWidgets import QLabel

from tests.support.helpers import write_files


def test_a_skipped_file_is_counted_explained_and_added_with_one_click(library, home, start):
    files = {"notes/MEMORY.md": "- Likes tea\n", ".clinerules": "- Likes more tea\n", "memory.pkl": "not loaded"}
    write_files(home, files)
    library.add(home)
    user = start()
    link = user.window.statusBar().buttons["skipped"]
    user.wait(lambda: link.text() == "3 skipped files")
    user.go(home)
    assert any("Skipped files" in each.text() for each in user.window.list.empty.findChildren(QLabel))
    user.click(link)
    dialog = user.dialog()
    user.wait(lambda: len(dialog.add_buttons) == 2)
    user.click(dialog.add_buttons[str(home / "notes/MEMORY.md")])
    user.wait(lambda: len(dialog.add_buttons) == 1)
    user.click(dialog.add_buttons[str(home / ".clinerules")])
    user.wait(lambda: link.text() == "1 skipped file")
    assert len(library.search("tea")) == 2
    dialog.accept()


def test_a_long_name_leaves_the_buttons_in_the_dialog(library, home, start):
    write_files(home, {"x" * 200 + "_memory.json": '[{"text": "Likes tea"}]'})
    library.add(home)
    user = start()
    link = user.window.statusBar().buttons["skipped"]
    user.wait(lambda: link.text() == "1 skipped file")
    user.click(link)
    dialog = user.dialog()
    user.wait(lambda: any(each.isVisible() for each in dialog.add_buttons.values()))
    (add,) = dialog.add_buttons.values()
    assert add.mapTo(dialog, add.rect().topRight()).x() < dialog.width()
    dialog.accept()
