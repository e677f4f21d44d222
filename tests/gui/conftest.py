import os
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from memdesk.gui.client import worker_process
from memdesk.gui.features.demo import DemoBar
from memdesk.gui.shell.window import MainWindow
from memdesk.gui.widgets import theme
from memdesk.storage.processes import own_program
from memdesk.workspace.home import own_home
from tests.support.facts import KEY
from tests.support.forking import worker_command
from tests.support.frameworks import deepcrew_file, run


class User:
    """Works the real window with keys and clicks, and waits as a person would: until it has caught up."""

    def __init__(self, qtbot, first_place="sessions"):
        self.qtbot, self._first_place = qtbot, first_place
        self.start()

    def start(self):
        self.window = MainWindow(own_home(None))
        layout = self.window.client.layout_settings
        if self._first_place and not layout.contains("place"):
            layout.setValue("place", self._first_place)
        self.overview = self.window.feature_panes["overview"]
        self.details, self.table = self.window.details, self.window.list.table
        self.review = self.window.feature_panes["review"]
        self.window.show()
        self.window.activateWindow()
        self.wait(lambda: self.window.client.inventory)

    def start_demo(self):
        self.window.add_bar(bar := DemoBar(self.window.client))
        bar.make_demo()
        return bar

    def close(self):
        self.window.close()
        self.window.deleteLater()

    def wait(self, condition=lambda: True):
        self.qtbot.waitUntil(lambda: not self.window.busy and bool(condition()), timeout=90_000)

    def find(self, lookup):
        """What the lookup gives, as soon as that is anything."""
        found = None

        def has_found():
            nonlocal found
            found = lookup()
            return found

        self.wait(has_found)
        return found

    def ready(self, target):
        """A widget or an action, once it can be used: Qt drops input for any other without a word.

        One that may still be made or replaced is given as a function that looks it up.
        """

        def usable():
            found = target() if callable(target) else target
            return found and found.isVisible() and found.isEnabled() and found

        return self.find(usable)

    def click(self, widget):
        self.qtbot.mouseClick(self.ready(widget), Qt.MouseButton.LeftButton)
        self.wait()

    def action(self, name):
        """An entry of the menus, by its id or by its text."""
        entries = self.window.client.actions.entries
        return entries.get(name) or next(each for each in entries.values() if each.text().replace("&", "") == name)

    def trigger(self, action):
        self.ready(self.action(action) if isinstance(action, str) else action).trigger()
        self.wait()

    def choose(self, action):
        """Trigger an action, and return the dialog that it opens."""
        self.trigger(action)
        return self.dialog()

    def press(self, key, widget=None):
        self.wait()
        if not self.dialogs():
            self.window.activateWindow()  # there is no window manager to do it after a dialog
            self.wait(self.window.isActiveWindow)
        self.qtbot.keySequence(self.ready(widget) if widget else self.window.focusWidget() or self.window, key)
        self.wait()

    def type(self, widget, text, *, replace=True):
        self.ready(widget).setFocus()
        if replace:
            widget.selectAll()
        self.qtbot.keyClicks(widget, text)
        self.wait()

    def search(self, query):
        self.press("Ctrl+K")
        self.type(self.window.focusWidget(), query)

    def go(self, place, title=None):
        self.window.go_to(str(place))
        self.wait()
        if title:
            self.pick(title)

    def rows(self):
        model = self.window.list.rows
        self.wait(lambda: all([model.row(number) for number in range(len(model.ids))]))  # noqa: C419
        return [model.row(number) for number in range(len(model.ids))]

    def pick(self, words):
        model = self.window.list.rows

        def matches():
            rows = [model.row(number) for number in range(len(model.ids))]
            return all(rows) and [n for n, row in enumerate(rows) if words in f"{row.title} {row.where} {row.text}"]

        self.ready(self.table)
        index = model.index(self.find(matches)[0], 0)
        self.table.scrollTo(index)
        self.qtbot.mouseClick(
            self.table.viewport(), Qt.MouseButton.LeftButton, pos=self.table.visualRect(index).center()
        )
        self.wait()

    def tab(self, view):
        bar = self.ready(self.details.tabs.tabBar())
        self.wait(lambda: bar.isTabVisible(self.details.tabs.indexOf(view)))
        self.qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(self.details.tabs.indexOf(view)).center())
        self.wait()

    def dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    def dialog(self):
        (dialog,) = self.find(self.dialogs)
        return dialog


@pytest.fixture(scope="session")
def themed(qapp):
    theme.prepare(qapp)


@pytest.fixture(scope="session")
def forked_worker():
    with worker_command() as command:
        yield command


@pytest.fixture
def quick_workers(request, monkeypatch):
    """On Linux the workers are forked, unless a test changes what they would import."""
    if sys.platform == "linux" and not request.node.get_closest_marker("fresh_workers"):
        command, path, fresh = request.getfixturevalue("forked_worker"), os.getenv("PYTHONPATH"), own_program("worker")
        monkeypatch.setattr(
            worker_process, "own_program", lambda _: command if os.getenv("PYTHONPATH") == path else fresh
        )


@pytest.fixture
def start(qtbot, themed, quick_workers):
    users = []
    yield lambda **options: users.append(User(qtbot, **options)) or users[-1]
    for user in users:
        unexpected = [dialog.windowTitle() for dialog in user.dialogs()]
        user.close()
        assert unexpected == []


@pytest.fixture
def user(crystalyse, start):
    return start()


@pytest.fixture
def form(user):
    user.go("discoveries", "LiCoO2")
    return user.details.form


@pytest.fixture
def crew(user, library, home):
    """A deepcrew file with a key, an address and a name in it, open in the window."""
    path = home / "lab/.deepcrew/memory.json"
    run(deepcrew_file(path).store("login", f"{KEY} for lab@example.org on Bluefin"))
    library.add(home / "lab")
    user.wait(lambda: len(user.window.client.inventory.sources) == 2)
    return path
