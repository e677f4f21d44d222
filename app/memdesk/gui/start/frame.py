"""The outer window. It is on screen before the rest has been imported, and takes that in at its first paint."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QLabel, QMainWindow

from memdesk.gui.widgets import theme
from memdesk.gui.widgets.layout_settings import layout_settings

if TYPE_CHECKING:
    from memdesk.gui.shell.window import MainWindow

_SIZE, _TITLE_BAR = QSize(1440, 860), QSize(0, 30)


class Frame(QMainWindow):
    def __init__(self, home: Path, title: str) -> None:
        super().__init__()
        self.home = home
        self._inside: MainWindow | None = None
        self._painted = False
        self._waiting: list[Callable[[MainWindow], object]] = []
        self.setWindowTitle(title)
        settings = layout_settings(home, self)
        theme.apply(str(settings.value("theme", "System")))
        self.setCentralWidget(QLabel("Opening Memdesk…", alignment=Qt.AlignmentFlag.AlignCenter))
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - _TITLE_BAR))
        if geometry := settings.value("geometry"):
            self.restoreGeometry(geometry)
        QTimer.singleShot(1000, self, self._fill)  # in case it is never painted, as on a locked screen

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(1, self, self._fill)

    def _fill(self) -> None:
        from memdesk.gui.shell.window import MainWindow

        if self._inside is None and self.isVisible():
            self._inside = MainWindow(self.home)
            self.setCentralWidget(self._inside)
            for then in self._waiting:
                then(self._inside)

    def when_filled(self, then: Callable[[MainWindow], object]) -> None:
        if self._inside:
            then(self._inside)
        else:
            self._waiting.append(then)

    def report_fault(self, error: BaseException) -> None:
        from memdesk.gui.start.fault import report_fault

        report_fault(self._inside or self, self.home, error, self._inside.client.drafts if self._inside else None)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._inside and self.isVisible():
            self._inside.close()
        super().closeEvent(event)
