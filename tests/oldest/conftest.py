from contextlib import ExitStack

import pytest

from memdesk.gui.start.application import Windows
from memdesk.gui.widgets import theme
from memdesk.workspace.home import own_home


@pytest.fixture(scope="session")
def qapp_args():
    """Draw on the X server that `make test-oldest` starts. Other tests draw off screen."""
    return ["memdesk", "-platform", "xcb"]


@pytest.fixture
def open_window(qtbot, qapp, monkeypatch):
    """Opens the window as `memdesk` or `memdesk --demo` does."""
    monkeypatch.setattr("memdesk.gui.start.application.start_log", lambda *_: None)  # it would outlast the test
    theme.prepare(qapp)
    with ExitStack() as cleanup:
        windows, opened = Windows(cleanup), []

        def open_one(*, is_demo):
            if is_demo:
                windows.open_demo()
            else:
                windows.open(own_home(None), lambda _: None)
            windows._frames[-1].when_filled(opened.append)
            qtbot.waitUntil(lambda: bool(opened), timeout=60_000)
            return opened[0]

        yield open_one
