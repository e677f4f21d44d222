"""Starting and ending the Qt application."""

from __future__ import annotations

import logging
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QSocketNotifier, Qt, qVersion
from PySide6.QtWidgets import QApplication

from memdesk.gui.start.frame import Frame
from memdesk.gui.start.single_instance import SingleInstance
from memdesk.gui.widgets import theme
from memdesk.workspace.home import own_home
from memdesk.workspace.log import end_log, start_log

if TYPE_CHECKING:
    from memdesk.gui.shell.window import MainWindow


log = logging.getLogger(__name__)


class Windows:
    """The open windows, and the throwaway folders of those that show the demo."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._frames: list[Frame] = []
        self._instance: SingleInstance | None = None

    def open(self, home: Path, then: Callable[[MainWindow], object], title: str = "Memdesk") -> None:
        """One that is already open on that home comes to the front."""
        frame = next((each for each in self._frames if each.home == home and each.isVisible()), None)
        if frame:
            frame.setWindowState(frame.windowState() & ~Qt.WindowState.WindowMinimized)
            frame.raise_()
            frame.activateWindow()
        else:
            self._frames.append(frame := Frame(home, title))
            frame.when_filled(lambda window: window.client.navigation.open_demo.connect(self.open_demo))
            self._cleanup.callback(frame.close)
            frame.show()
        frame.when_filled(then)

    def open_own(self, paths: Sequence[str]) -> bool:
        """Returns False if another process has that window, and has taken the paths."""

        def start(window: MainWindow) -> None:
            instance.listen()
            window.client.edits.add_sources(paths)

        home = own_home(None)
        instance = self._instance or SingleInstance(home)
        if self._instance is None:
            if instance.hand_over(paths):
                return False
            self._instance = instance
            self._cleanup.callback(instance.release)
            instance.started_again.connect(self.open_own)
        if not self._frames:
            start_log(home, "window")
        self.open(home, start)
        return True

    def open_demo(self, paths: Sequence[str] = ()) -> None:
        def start(window: MainWindow) -> None:
            from memdesk.gui.features.demo import DemoBar  # like the main window, not before the first paint

            window.client.navigation.open_own_window.connect(self.open_own)
            window.add_bar(bar := DemoBar(window.client))
            bar.make_demo()
            window.client.edits.add_sources(paths)

        folder = self._cleanup.enter_context(
            tempfile.TemporaryDirectory(prefix="memdesk-demo-", ignore_cleanup_errors=True)
        )
        home = own_home(Path(folder, "home").resolve())
        self._cleanup.callback(end_log, home)
        if not self._frames:
            start_log(home, "window")
        self.open(home, start, "Memdesk demo: changes here are thrown away")

    def on_fault(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """Qt's loop goes on after an exception in a slot, so nothing that is on screen need be lost."""
        log.error("The window met a fault", exc_info=error)
        sys.__excepthook__(kind, error, trace)
        shown = sorted((each for each in self._frames if each.isVisible()), key=Frame.isActiveWindow)
        if shown:
            shown[-1].report_fault(error)


def run_window(paths: Sequence[str], *, demo: bool) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Memdesk")
    application.setDesktopFileName("app.memdesk.Memdesk" if getattr(sys, "frozen", False) else "")
    theme.prepare(application)
    with ExitStack() as cleanup:
        windows = Windows(cleanup)
        _close_on_signals(application, cleanup)
        if demo:
            windows.open_demo(paths)
        elif not windows.open_own(paths):
            return 0
        sys.excepthook = windows.on_fault
        log.info("Started on %s, with Python %s and Qt %s", sys.platform, sys.version.split()[0], qVersion())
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
