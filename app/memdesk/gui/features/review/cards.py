"""A finding's records, side by side."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from html import escape

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QScrollArea

from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import ShortLabel, button, column, empty, label, panel, row, set_tone
from memdesk.gui.widgets.rich_text import RichText, marked_html
from memdesk.model.counts import counted
from memdesk.views.review_pages import Card

_NARROWEST_CARD = 250
_GAP = 14
_LONGEST_IN_LARGE_TYPE = 240
_LONGEST_UNBROKEN_NAME = 20


class KeyButton(QPushButton):
    """A button that names its key after its text."""

    def __init__(self, text: str, key: str, on_click: Callable[[], object], tone: str = "") -> None:
        super().__init__(text)
        self._key = key
        self.setProperty("tone", tone)
        self.setStyleSheet("text-align: left;")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleDescription(f"Key {key}" if key else "")
        self.clicked.connect(lambda: on_click())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(self.fontMetrics().horizontalAdvance(self._key) + 6 if self._key else 0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        colours = theme.colours()
        colour = "white" if self.property("tone") == "primary" else colours.muted
        with QPainter(self) as painter:
            painter.setFont(theme.font(scale=0.85))
            painter.setPen(QColor(colour if self.isEnabled() else colours.faint))
            at_right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(self.rect().adjusted(0, 1, -11, 0), at_right, self._key)


class RecordCard(QFrame):
    chosen = Signal(str)  # each has the record's id
    keep_requested = Signal(str)
    edit_requested = Signal(str)
    set_aside_requested = Signal(str)

    def __init__(self, card: Card, key: str, *, is_suggested: bool) -> None:
        super().__init__()
        self.setObjectName("card")
        self.card = card
        about = " · ".join(filter(None, [card.framework, card.user, wording.day(card.time), card.age]))
        self.about, place = label(about, "small", wrap=True), ShortLabel(card.place, "small")
        self.about.setToolTip(wording.day_and_time(card.time))
        place.setToolTip(wording.tooltip(card.place))
        self.text = RichText("Record", fit=True)
        self.text.show_html(_html(card))
        self.suggestion = label("Suggested", "chip")
        tone = "primary" if is_suggested else ""
        self.keep = KeyButton("Keep this one", key, lambda: self.keep_requested.emit(card.id), tone)
        self.keep.setMouseTracking(True)
        self.edit = button("Edit" if card.is_writable else "Open", lambda: self.edit_requested.emit(card.id), "link")
        self.set_aside = button("Set aside", lambda: self.set_aside_requested.emit(card.id), "link")
        buttons = row(self.keep, None, self.set_aside, self.edit, spacing=0)
        below = row(place, None, self.suggestion)
        below.addStrut(self.fontMetrics().height() + 4)  # the same height, with the chip or without
        self.setLayout(column(self.about, self.text, below, None, buttons, spacing=7, margins=(16, 12, 12, 14)))
        self.suggestion.setVisible(is_suggested)  # only now: without a parent it would be a window of its own
        for each in (self.keep, self.set_aside, self.edit, self.text):
            each.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """To point at Keep, or to tab to it, shows what it would do."""
        if event.type() == QEvent.Type.FocusIn or (event.type() == QEvent.Type.MouseMove and watched is self.keep):
            self.chosen.emit(self.card.id)
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.chosen.emit(self.card.id)


def _html(card: Card) -> str:
    size = theme.font(scale=1.15 if len(card.text.text) <= _LONGEST_IN_LARGE_TYPE else 1).pointSizeF()
    style = f"white-space: pre-wrap; margin: 0; font-size: {size}pt"
    text = f'<p class="differs" style="{style}">{marked_html(*card.text)}</p>'
    cell = 'style="border: none; padding: 2px 10px 0 0"'
    lines = "".join(
        f'<tr><td class="alike" {cell}>{_as_name(name)}</td><td class="differs" {cell}>{marked_html(*value)}</td></tr>'
        for name, value in card.fields
    )
    rest = f'<p class="alike">{card.left_out:,} more characters. Open it to read them.</p>' if card.left_out else ""
    if card.more_fields:
        rest += f'<p class="alike">and {counted(card.more_fields, "other field")}</p>'
    return text + (f"<table>{lines}</table>" if lines else "") + rest


def _as_name(name: str) -> str:
    """Qt would break a field's name in the middle to make room for a long value."""
    return f"<nobr>{escape(name)}</nobr>" if len(name) <= _LONGEST_UNBROKEN_NAME else escape(name)


class CardGrid(QScrollArea):
    """No taller than its cards, so that the decisions follow right below. It scrolls before they leave the view."""

    def __init__(self, show_more: Callable[[], object]) -> None:
        super().__init__()
        self.cards: list[RecordCard] = []
        self._columns = 0
        self._grid = QGridLayout()
        self._grid.setSpacing(_GAP)
        self.more = button("", show_more, "link")
        self._content = column(self._grid, row(self.more, None), spacing=6)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(panel(self._content))

    def show_cards(self, cards: Sequence[RecordCard]) -> None:
        empty(self._grid)
        self.cards, self._columns = list(cards), 0
        self._arrange()

    def outline(self, identifier: str | None) -> None:
        for each in self.cards:
            set_tone(each, "found", each.card.id == identifier)

    def _arrange(self) -> None:
        fitting = max(1, (self.width() + _GAP) // (_NARROWEST_CARD + _GAP))
        columns = len(self.cards) if len(self.cards) <= min(fitting, 3) else min(fitting, 2)
        if columns != self._columns:
            self._columns = columns
            for each in self.cards:
                self._grid.removeWidget(each)
            for number, each in enumerate(self.cards):
                self._grid.addWidget(each, *divmod(number, columns))
            for number in range(self._grid.columnCount()):
                self._grid.setColumnStretch(number, int(number < columns))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
        super().resizeEvent(event)
        self._fit()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._fit()
        return super().viewportEvent(event)

    def _fit(self) -> None:
        content, width = self._content, self.viewport().width()
        height = content.heightForWidth(width) if content.hasHeightForWidth() else content.sizeHint().height()
        self.setMaximumHeight(max(0, height))
