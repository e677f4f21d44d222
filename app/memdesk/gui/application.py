"""Starting and ending the Qt application."""

from __future__ import annotations

import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSocketNotifier
from PySide6.QtWidgets import QApplication

from memdesk.gui import theme
from memdesk.gui.frame import Frame
from memdesk.library.home import own_home

if TYPE_CHECKING:
    from memdesk.gui.window import MainWindow


class Windows:
    """The open windows, and the throwaway folders of those that show the demo."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup

    def open(self, home: Path, then: Callable[[MainWindow], object], title: str = "Memdesk") -> None:
        frame = Frame(home, title)
        frame.filled.connect(lambda window: window.demo_requested.connect(self.open_demo))
        frame.filled.connect(then)
        self._cleanup.callback(frame.close)
        frame.show()

    def open_demo(self, paths: Sequence[str] = ()) -> None:
        def start(window: MainWindow) -> None:
            window.desk.writes.ask(lambda writes: writes.add_demo(), lambda _: window.desk.refresh())
            window.operations.add_sources(paths)

        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="memdesk-demo-"))
        self.open(own_home(Path(folder, "home")), start, "Memdesk demo: changes here are thrown away")


def run_window(paths: Sequence[str], *, demo: bool) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Memdesk")
    theme.prepare(application)
    with ExitStack() as cleanup:
        _close_on_signals(application, cleanup)
        windows = Windows(cleanup)
        if demo:
            windows.open_demo(paths)
        else:
            windows.open(own_home(None), lambda window: window.operations.add_sources(paths))
        return application.exec()


def _close_on_signals(application: QApplication, cleanup: ExitStack) -> None:
    """Python runs a signal handler only while it runs code, so a socket wakes it from Qt's loop."""
    wake, woken = map(cleanup.enter_context, socket.socketpair())
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno())
    cleanup.callback(signal.set_wakeup_fd, -1)
    notifier = QSocketNotifier(woken.fileno(), QSocketNotifier.Type.Read, application)
    notifier.activated.connect(lambda: woken.recv(64))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit(0))
