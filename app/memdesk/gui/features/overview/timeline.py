"""Bars of what was learned and lost, on which to choose a period by mouse or by keyboard."""

from __future__ import annotations

from datetime import date, timedelta

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from memdesk.gui.widgets import theme, wording
from memdesk.model.overview import Bar
from memdesk.model.periods import Period, Unit

_LEFT, _TOP, _BOTTOM = 48, 8, 22
_Key = Qt.Key
KEYS = [
    ("Move the period", "Left, Right"),
    ("Move its start", "Shift+Left, Shift+Right"),
    ("Move it by its own length", "Page Up, Page Down"),
    ("Choose all that the timeline shows", "Home"),
    ("Go to today", "End"),
]


class Timeline(QWidget):
    chosen = Signal(object)  # a Period

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Timeline")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setFixedHeight(164)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.bars: list[Bar] = []
        self.period, self._unit = Period(), Unit.DAY
        self._dragged_from: Period | None = None

    def show_bars(self, bars: list[Bar], unit: Unit, period: Period) -> None:
        """They stay as they are under a mouse that is dragging."""
        if self._dragged_from is None:
            self.bars, self._unit, self.period = bars, unit, period
            self.setAccessibleDescription(wording.period(period))
            self.update()

    def box_of(self, number: int) -> QRectF:
        """The column of one bar."""
        width = (self.width() - _LEFT) / len(self.bars)
        return QRectF(_LEFT + number * width, _TOP, width, self.height() - _TOP - _BOTTOM)

    def _bar_at(self, point: QPointF) -> Bar:
        number = int((point.x() - _LEFT) // self.box_of(0).width())
        return self.bars[max(0, min(number, len(self.bars) - 1))]

    def _choose(self, period: Period) -> None:
        if period != self.period:
            self.period = period
            self.update()
            self.chosen.emit(period)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.bars:
            self._dragged_from = self._bar_at(event.position()).period
            self._choose(self._dragged_from)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.bars:
            return
        bar, start = self._bar_at(event.position()), self._dragged_from
        figures = f"{bar.learned:,} learned, {bar.changed:,} changed, {bar.dropped:,} dropped"
        self.setToolTip(wording.tooltip(f"{wording.period(bar.period)}\n{figures}"))
        if start:
            self._choose(Period(min(start.first, bar.period.first), max(start.last, bar.period.last)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragged_from:
            self.mouseMoveEvent(event)
            self._dragged_from = None
            self.chosen.emit(self.period)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves_start = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        period = self._after_key(event.key(), moves_start) if self.bars else None
        if period is None:
            super().keyPressEvent(event)
        elif date(1900, 1, 1) < period.first <= period.last <= self._unit.around(date.today()).last:
            self._choose(period)

    def _after_key(self, key: int, moves_start: bool) -> Period | None:
        unit, (first, last) = self._unit, self.period
        size = 1
        while _bar_after(unit, first, size).first <= last:
            size += 1
        if key == _Key.Key_Home:
            return Period(self.bars[0].period.first, self.bars[-1].period.last)
        if key == _Key.Key_End:
            return Period(_bar_after(unit, date.today(), 1 - size).first, unit.around(date.today()).last)
        steps: dict[int, int] = {_Key.Key_Left: -1, _Key.Key_Right: 1, _Key.Key_PageUp: -size, _Key.Key_PageDown: size}
        if key not in steps:
            return None
        moved = Period(_bar_after(unit, first, steps[key]).first, _bar_after(unit, last, steps[key]).last)
        if moves_start:
            return moved._replace(last=last)
        return moved if moved.last <= date.today() else self._after_key(_Key.Key_End, moves_start=False)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        colours, whole = theme.colours(), self.box_of(0).united(self.box_of(len(self.bars) - 1))
        most_up = max(1, *(bar.learned + bar.changed for bar in self.bars))
        most_down = max(bar.dropped for bar in self.bars)
        scale = (whole.height() - 16) / (most_up + most_down)
        zero = whole.top() + 8 + most_up * scale
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(scale=0.86))
            if chosen := [self.box_of(n) for n, bar in enumerate(self.bars) if bar.period.overlaps(self.period)]:
                painter.setPen(QColor(colours.accent) if self.hasFocus() else Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colours.selection))
                painter.drawRoundedRect(chosen[0].united(chosen[-1]).adjusted(0, 0, -1, 0), 4, 4)
            for value in (0, *(each for each in (most_up, -most_down) if abs(each) * scale > 14)):
                level = round(zero - value * scale)
                painter.fillRect(QRectF(_LEFT, level, whole.width(), 1), QColor(colours.line))
                painter.setPen(QColor(colours.muted))
                right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(QRectF(0, level - 8, _LEFT - 6, 16), right, f"{abs(value):,}")
            for number in range(len(self.bars)):
                self._paint_bar(painter, colours, number, zero, scale)
            self._paint_dates(painter)

    def _paint_bar(self, painter: QPainter, colours: theme.Colours, number: int, zero: float, scale: float) -> None:
        bar, box = self.bars[number], self.box_of(number)
        # One record among thousands must still show.
        learned, changed, dropped = (max(2, count * scale) if count else 0 for count in bar[1:])
        painter.setPen(Qt.PenStyle.NoPen)
        for top, height, name in (
            (zero - learned, learned, colours.accent),
            (zero - learned - changed, changed, colours.warning),
            (zero + 2, dropped, colours.danger),
        ):
            if height:
                colour = QColor(name)
                colour.setAlphaF(1 if bar.period.overlaps(self.period) else 0.4)
                painter.setBrush(colour)
                painter.drawRoundedRect(QRectF(box.left() + box.width() * 0.14, top, box.width() * 0.72, height), 2, 2)

    def _paint_dates(self, painter: QPainter) -> None:
        """From the right, as many as have room."""
        painter.setPen(QColor(theme.colours().muted))
        free_up_to = float(self.width())
        for number in range(len(self.bars) - 1, -1, -7 if self._unit is Unit.DAY else -6):
            day, box = self.bars[number].period.first, self.box_of(number)
            text = f"{day:%b %Y}" if self._unit is Unit.MONTH else wording.date_text(day)
            width = painter.fontMetrics().horizontalAdvance(text)
            left = min(box.center().x() - width / 2, self.width() - width - 1)
            if left + width <= free_up_to:
                painter.drawText(QPointF(left, self.height() - 5), text)
                free_up_to = left - 10


def _bar_after(unit: Unit, day: date, steps: int) -> Period:
    """The bar that lies so many after that of this day, or before it."""
    bar = unit.around(day)
    for _ in range(abs(steps)):
        bar = unit.around(bar.last + timedelta(1) if steps > 0 else bar.first - timedelta(1))
    return bar
