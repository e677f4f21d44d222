"""A histogram or scatter plot of the listed discoveries. A point selects its row, and a bar filters the list."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from memdesk.gui import theme, wording
from memdesk.gui.desk import Desk
from memdesk.gui.widgets import ShortLabel, choice_box, column, label, row
from memdesk.library.pages import Plot, Scope

_COUNT = "Count"
_RADIUS = 3.5


class _Canvas(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setAccessibleName("Plot")
        self.setFixedHeight(170)
        self.current: str | None = None
        self.show_plot(Plot([], [], 0))

    def show_plot(self, plot: Plot) -> None:
        self.plot = plot
        across = [point[2] for point in plot.points] or [edge for each in plot.bins for edge in each[:2]] or [0]
        up = [point[3] for point in plot.points] or [0, *(each[2] for each in plot.bins)]
        self._ranges = (min(across), max(across)), (min(up), max(up))
        self.update()

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(56, 8, -10, -24)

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

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (number := self._under(event)) is None:
            self.setToolTip("")
        elif self.plot.points:
            self.setToolTip(wording.tooltip("{1}: {2:g}, {3:g}".format(*self.plot.points[number])))
        else:
            self.setToolTip("{:g} to {:g}: {:,}".format(*self.plot.bins[number]))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area, align = theme.colours(), self._area().adjusted(-6, -6, 6, 5), Qt.AlignmentFlag
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(scale=0.88))
            painter.setPen(QColor(colours.line))
            painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
            painter.setPen(QColor(colours.muted))
            below, beside = (
                QRectF(area.left(), area.bottom() + 2, area.width(), 16),
                QRectF(0, area.top(), 46, area.height()),
            )
            places = (
                (below, align.AlignLeft),
                (below, align.AlignRight),
                (beside, align.AlignRight | align.AlignBottom),
                (beside, align.AlignRight | align.AlignTop),
            )
            for (box, flags), value in zip(places, (*self._ranges[0], *self._ranges[1]), strict=True):
                painter.drawText(box, flags, f"{value:.4g}" if self.plot.total else "")
            fill = QColor(colours.accent)
            fill.setAlphaF(0.6)
            painter.setBrush(fill)
            for number, shape in enumerate(self.shapes()):
                is_current = self.plot.points and self.plot.points[number][0] == self.current
                painter.setPen(QColor(colours.text if is_current else "transparent"))
                painter.drawEllipse(shape) if self.plot.points else painter.drawRect(shape)


class PlotPanel(QWidget):
    def __init__(self, desk: Desk, select: Callable[[str], object], narrow: Callable[[str], object]) -> None:
        super().__init__()
        self._desk, self._select, self._narrow = desk, select, narrow
        self._scope, self._names = Scope(), [""]
        self.across, self.up = choice_box("Across", []), choice_box("Up", [])
        self.canvas, self.remark = _Canvas(), ShortLabel(tone="small")
        self.setLayout(
            column(
                row(label("Across", "small"), self.across, label("Up", "small"), self.up, self.remark, None),
                self.canvas,
            )
        )
        for box in (self.across, self.up):
            box.activated.connect(self.reload)
        self.canvas.picked.connect(self._on_pick)
        self.hide()

    def follow(self, scope: Scope, columns: Sequence[tuple[str, bool]]) -> None:
        self._scope, names = scope, [name for name, numeric in columns if numeric]
        if names != self._names:
            self._names = names
            for box, choices in ((self.across, names), (self.up, [_COUNT, *names])):
                before = box.currentText()
                box.clear()
                box.addItems(choices)
                box.setCurrentText(before)
        self.reload()

    def mark(self, identifier: str | None) -> None:
        self.canvas.current = identifier
        self.canvas.update()

    def reload(self, *_: object) -> None:
        if self.isVisible():
            up = self.up.currentText() if self.up.currentIndex() > 0 else None
            self._desk.reads.ask(
                lambda reads: reads.plot(self._scope, self.across.currentText(), up), self._show, channel="plot"
            )

    def _show(self, plot: Plot) -> None:
        self.canvas.show_plot(plot)
        sampled = f", of which {len(plot.points):,} are drawn" if 0 < len(plot.points) < plot.total else ""
        self.remark.setText(f"n = {plot.total:,}{sampled}")

    def _on_pick(self, number: int) -> None:
        plot, name = self.canvas.plot, f'"{self.across.currentText()}"'
        if plot.points:
            self._select(plot.points[number][0])
        else:
            low, high, _ = plot.bins[number]
            self._narrow(f"{name} >= {low!r}" + (f" {name} < {high!r}" if number < len(plot.bins) - 1 else ""))
