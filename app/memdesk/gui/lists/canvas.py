"""Drawing a histogram or a scatter plot, and picking from it by mouse or keyboard."""

from __future__ import annotations

import math

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from memdesk.gui.widgets import theme, wording
from memdesk.model.records import clip
from memdesk.views.pages import Plot

_RADIUS = 3.5


def ticks(low: float, high: float, *, whole: bool = False) -> list[float]:
    """A few round numbers, of which the first and the last enclose the range."""
    rough = max(high / 6 - low / 6, abs(high) * 1e-9, 1e-300) if high > low else abs(high) / 4 or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough), float(whole))
    return [number * step for number in range(math.floor(low / step), math.ceil(high / step) + 1)]


class Canvas(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setAccessibleName("Plot")
        self.setFixedHeight(190)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._bar = 0  # the one that the keys are at
        self.current: str | None = None
        self.show_plot(Plot([], [], 0))

    def show_plot(self, plot: Plot) -> None:
        self.plot = plot
        across = [point[2] for point in plot.points] or [edge for each in plot.bins for edge in each[:2]] or [0]
        up = [point[3] for point in plot.points] or [0, *(each[2] for each in plot.bins)]
        self._ticks = ticks(min(across), max(across)), ticks(min(up), max(up), whole=not plot.points)
        self._ranges = [(each[0], each[-1]) for each in self._ticks]
        self._bar = min(self._bar, max(0, len(plot.bins) - 1))
        self.update()

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(46, 12, -22, -24)

    def _at(self, across: float, up: float) -> QPointF:
        x, y = (
            (value - low) / (high - low) if high > low else 0.5
            for value, (low, high) in zip((across, up), self._ranges, strict=True)
        )
        area = self._area()
        return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())

    def shapes(self) -> list[QRectF]:
        corner = QPointF(_RADIUS, _RADIUS)
        centres = [self._at(across, up) for _, _, across, up in self.plot.points]
        bars = [
            QRectF(self._at(low, count), self._at(high, 0)).adjusted(1, -2, -1, 0)
            for low, high, count in self.plot.bins
        ]
        return [QRectF(centre - corner, centre + corner) for centre in centres] or bars

    def _under(self, event: QMouseEvent) -> int | None:
        at, shapes = event.position(), self.shapes()
        near = [n for n, shape in enumerate(shapes) if shape.adjusted(-3, -8, 3, 8).contains(at)]
        return min(near, key=lambda n: (shapes[n].center() - at).manhattanLength(), default=None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (number := self._under(event)) is not None:
            self.picked.emit(number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step, points = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())), self.plot.points
        if step and points:
            order = sorted(range(len(points)), key=lambda number: points[number][2:])
            place = next((n for n, number in enumerate(order) if points[number][0] == self.current), -(step > 0))
            self.current = points[number := order[(place + step) % len(order)]][0]
            self.picked.emit(number)
        elif step and self.plot.bins:
            self._bar = (self._bar + step) % len(self.plot.bins)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.plot.bins:
            self.picked.emit(self._bar)
        else:
            super().keyPressEvent(event)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (number := self._under(event)) is None:
            self.setToolTip("")
        elif self.plot.points:
            self.setToolTip(wording.tooltip("{1}: {2:g}, {3:g}".format(*self.plot.points[number])))
        else:
            self.setToolTip("{:g} to {:g}: {:,}".format(*self.plot.bins[number]))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.setFont(theme.font(scale=0.88))
            if self.plot.total:
                self._paint_axes(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            fill, shapes = QColor(colours.accent), self.shapes()
            for number, shape in enumerate(shapes):
                fill.setAlphaF(1 if self.plot.bins and self.hasFocus() and number == self._bar else 0.5)
                painter.setBrush(fill)
                if self.plot.points:
                    painter.drawEllipse(shape)
                else:
                    painter.drawRect(shape)
            for (identifier, title, _, _), shape in zip(self.plot.points, shapes, strict=False):
                if identifier == self.current:
                    self._paint_current(painter, shape.center(), clip(title, 30))

    def _paint_axes(self, painter: QPainter) -> None:
        colours, area, align = theme.colours(), self._area(), Qt.AlignmentFlag
        left, bottom = self._ranges[0][0], self._ranges[1][0]
        for value in self._ticks[1]:
            y = round(self._at(left, value).y())
            painter.setPen(QColor(colours.accent if self.hasFocus() and value == bottom else colours.line))
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(0, y - 8, 40, 16), align.AlignRight | align.AlignVCenter, _figure(value))
        for value in self._ticks[0]:
            painter.drawText(
                QRectF(self._at(value, bottom).x() - 40, area.bottom() + 5, 80, 16), align.AlignCenter, _figure(value)
            )

    def _paint_current(self, painter: QPainter, centre: QPointF, title: str) -> None:
        painter.setBrush(QColor(theme.colours().accent))
        painter.drawEllipse(centre, _RADIUS + 2, _RADIUS + 2)
        width = painter.fontMetrics().horizontalAdvance(title)
        painter.setPen(QColor(theme.colours().text))
        painter.drawText(centre + QPointF(10 if centre.x() + width + 10 < self.width() else -width - 10, 4), title)


def _figure(value: float) -> str:
    return f"{value:.5g}".replace("-", "−")
