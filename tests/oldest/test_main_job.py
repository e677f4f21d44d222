"""The window and the commands at work, with the oldest libraries and the oldest SQLite."""

import json
import subprocess

from PySide6.QtCore import QRect

from memdesk.demo.stores import write_demo
from tests.gui.conftest import User
from tests.gui.helpers import replace_in_document
from tests.support.helpers import PROGRAM, write_files


class Visitor(User):
    """A user of a window that is open already."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.details, self.table = window.details, window.list.table


def shows_text(table, row):
    """Whether the X server has letters in the row's first cell. Their soft edges give many more colours than a box."""
    cell = table.visualRect(table.model().index(row, 0))
    place = QRect(table.viewport().mapTo(table.window(), cell.topLeft()), cell.size())
    image = table.screen().grabWindow(table.window().winId(), *place.getRect()).toImage()
    return len({image.pixel(x, y) for x in range(image.width()) for y in range(image.height())}) > 30


def test_the_demo_paints_its_table(open_window, qtbot, qapp):
    user = Visitor(qtbot, open_window(is_demo=True))
    user.wait(lambda: user.window.client.inventory and user.window.client.inventory.sources)
    user.go("discoveries", "LiCoO2")
    assert qapp.platformName() == "xcb"
    qtbot.waitUntil(lambda: all(shows_text(user.table, row) for row in range(3)), timeout=20_000)


def test_a_file_is_added_searched_edited_and_undone(open_window, qtbot, home):
    user = Visitor(qtbot, open_window(is_demo=False))
    write_files(home, {"notes.md": "- Zektzerite anneals at 600 K\n"})
    path, before = home / "notes.md", (home / "notes.md").read_bytes()
    user.window.client.edits.add_sources([str(path)])
    user.wait(lambda: user.window.client.inventory and user.window.client.inventory.sources)
    user.search("zektzerite")
    user.pick("600 K")
    replace_in_document(user, "600", "650")
    assert path.read_bytes() == before.replace(b"600", b"650")
    user.trigger("undo")
    assert path.read_bytes() == before


def test_the_commands_add_search_edit_undo_check_and_export(home):
    def memdesk(*arguments):
        done = subprocess.run([PROGRAM, *arguments], capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr
        return done.stdout

    write_demo(home)
    cache = home / ".crystalyse/discoveries.json"
    before = cache.read_bytes()
    memdesk("add", home)
    record = json.loads(memdesk("search", "LiCoO2 kind:discovery", "--json"))
    memdesk("edit", record["id"], "--set", "formation_energy=-2.14")
    assert b"-2.14" in cache.read_bytes()
    memdesk("undo")
    assert cache.read_bytes() == before
    assert "secret" in memdesk("check")
    assert "Exported" in memdesk("export", home / "all.html", "--redact")
