"""Starting and ending the Qt application."""

from __future__ import annotations

import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from PySide6.QtCore import QSocketNotifier
from PySide6.QtWidgets import QApplication

from memdesk.gui import theme
from memdesk.gui.window import MainWindow
from memdesk.library.home import own_home


class Windows:
    """The open windows, and the throwaway folders of those that show the demo."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.opened: list[MainWindow] = []

    def open(self, home: Path) -> MainWindow:
        window = MainWindow(home)
        window.demo_requested.connect(self.open_demo)
        self._cleanup.callback(window.close)
        self.opened.append(window)
        window.show()
        return window

    def open_demo(self) -> MainWindow:
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="memdesk-demo-"))
        window = self.open(own_home(Path(folder, "home")))
        window.setWindowTitle("Memdesk demo: changes here are thrown away")
        window.desk.writes.ask(lambda writes: writes.add_demo(), lambda _: window.desk.refresh())
        return window


def run_window(paths: Sequence[str], *, demo: bool) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Memdesk")
    theme.prepare(application)
    with ExitStack() as cleanup:
        _close_on_signals(application, cleanup)
        windows = Windows(cleanup)
        window = windows.open_demo() if demo else windows.open(own_home(None))
        window.operations.add_sources(paths)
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
