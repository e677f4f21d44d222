"""The file in which the window keeps its size, its place and its theme."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QObject, QSettings


def layout_settings(home: Path, parent: QObject) -> QSettings:
    return QSettings(str(home / "window.ini"), QSettings.Format.IniFormat, parent)
