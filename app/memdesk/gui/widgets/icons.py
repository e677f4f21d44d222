"""Phosphor icons, from the font that QtAwesome ships.

QtAwesome itself is not imported: it loads all its fonts and every Qt class, which takes 30 MB.
"""

from __future__ import annotations

import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPainter

_SHARE_OF_BOX = 0.875


def _phosphor_file(suffix: str) -> Path:
    return next(Path(str(distribution("QtAwesome").locate_file("qtawesome/fonts"))).glob(f"phosphor*{suffix}"))


@cache
def _family() -> str:
    return QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(_phosphor_file(".ttf"))))[0]


@cache
def _codes() -> dict[str, str]:
    return dict(json.loads(_phosphor_file(".json").read_bytes()))


def draw_icon(painter: QPainter, box: QRect, name: str, colour: str) -> None:
    font = QFont(_family())
    font.setPixelSize(round(box.height() * _SHARE_OF_BOX))
    painter.save()
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, chr(int(_codes()[name], 16)))
    painter.restore()
