"""Colours and fonts, light and dark."""

from __future__ import annotations

import sys
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

CHOICES = ("System", "Light", "Dark")


@dataclass(frozen=True)
class Colours:
    base: str
    chrome: str
    hover: str
    selection: str
    line: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    link: str
    mark: str
    good: str
    warning: str
    danger: str
    warning_base: str
    warning_line: str
    removed: str
    removed_mark: str
    added: str
    added_mark: str


LIGHT = Colours(
    *("#ffffff", "#f7f8fa", "#eef0f4", "#e6ecfd", "#e6e8ed", "#d3d7df", "#1c2130", "#687082", "#a3a9b6"),
    *("#3558d4", "#2748b8", "#ffe8a3", "#2f9e5f", "#d98a1f", "#c2372f", "#fff6e3", "#f0d9a4"),
    *("#fdeeee", "#f7c4c2", "#eaf7ee", "#b7e6c4"),
)
DARK = Colours(
    *("#191b21", "#1f222a", "#2a2e39", "#27324f", "#2b2f3a", "#3c4250", "#e6e8ee", "#9aa2b3", "#636a7a"),
    *("#4a6cf0", "#96adff", "#65531a", "#45b877", "#e5a03c", "#f0827a", "#322a17", "#5b4a21"),
    *("#382327", "#6e3234", "#1e3227", "#2a5e3c"),
)


def colours() -> Colours:
    return DARK if QApplication.palette().base().color() == QColor(DARK.base) else LIGHT


def resource(name: str) -> Path:
    return Path(str(files("memdesk.resources").joinpath(name)))


def prepare(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(resource("memdesk.svg"))))
    if sys.platform == "linux":
        font = application.font()
        font.setFamilies(["Inter", font.family()])
        font.setPointSizeF(max(font.pointSizeF(), 10.0))
        application.setFont(font)


def apply(choice: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if choice == "Dark" or (choice == "System" and system_is_dark) else LIGHT
    size = application.font().pointSizeF()
    sizes = {"small": size * 0.92, "large": size * 1.15, "title": size * 1.32, "hero": size * 2}
    sheet = Template(resource("window.qss").read_text(encoding="utf-8").partition("*/")[2]).substitute(
        asdict(chosen) | sizes, chevron=resource("chevron.svg").as_posix(), tick=resource("tick.svg").as_posix()
    )
    if sheet != application.styleSheet():
        application.setPalette(_palette(chosen))
        application.setStyleSheet(sheet)


def _palette(chosen: Colours) -> QPalette:
    palette = QPalette(QColor(chosen.chrome), QColor(chosen.base))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.Base, role.Window, role.ToolTipBase), chosen.base),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), chosen.text),
        ((role.Highlight, role.Accent), chosen.accent),
        ((role.HighlightedText,), "#ffffff"),
        ((role.Link, role.LinkVisited), chosen.link),
        ((role.PlaceholderText,), chosen.muted),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    return palette


def font(*, scale: float = 1.0, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    chosen = QApplication.font()
    chosen.setPointSizeF(chosen.pointSizeF() * scale)
    chosen.setWeight(weight)
    return chosen


def code_font() -> QFont:
    chosen = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    chosen.setPointSizeF(QApplication.font().pointSizeF() * 0.92)
    return chosen
