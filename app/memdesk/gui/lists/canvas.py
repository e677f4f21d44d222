"""A histogram or a scatter plot, drawn by pyqtgraph. Importing this module takes most of a second."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent

from memdesk.gui.widgets import theme, wording
from memdesk.model.records import clip
from memdesk.views.pages import Plot, Point

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_GROUP_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_SHADES, _NEAR = 32, 9


class _SelectingBox(pg.ViewBox):  # type: ignore[misc]
    """The wheel zooms, a drag selects, and a drag with Shift or the middle button moves the view."""

    dragged_over = Signal(QRectF)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        moves = event.button() != Qt.MouseButton.LeftButton or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if moves or axis is not None:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        if event.isFinish():
            self.rbScaleBox.hide()
            self.dragged_over.emit(
                QRectF(self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())).normalized()
            )
        else:
            self.updateScaleBox(event.buttonDownPos(), event.pos())


class Canvas(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    """It is put together from the parts, since pyqtgraph's own plot takes twice as long to build its unused menus."""

    picked = Signal(int)  # the number of a point or a bar
    dragged_over = Signal(QRectF)

    def __init__(self) -> None:
        super().__init__()
        self.box = _SelectingBox(enableMenu=False)
        self.axes = [pg.AxisItem(side, linkView=self.box) for side in ("bottom", "left")]
        self.setAccessibleName("Plot")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.shown, self.current = Plot([], [], 0), ""
        self.key: list[tuple[str, str]] = []  # each colour, and what it stands for
        self._bar = 0  # the one that the keys are at
        self._titles = ("", "", "")
        self._points, self._marker = pg.ScatterPlotItem(size=7, pen=None), pg.ScatterPlotItem(size=13, brush=None)
        self._bars, self._name = pg.BarGraphItem(x0=[], x1=[], height=[]), pg.TextItem(anchor=(0, 1))
        self._legend = pg.LabelItem(justify="left", size="8pt")
        self.ci.setContentsMargins(1, 1, 1, 1)
        self.ci.setSpacing(0)
        for item, place in ((self.axes[1], (0, 0)), (self.box, (0, 1)), (self._legend, (0, 2)), (self.axes[0], (1, 1))):
            self.ci.addItem(item, *place)
        self.ci.layout.setColumnStretchFactor(1, 1)
        self.box.addItem(self._bars)
        self.box.addItem(self._points)
        for item in (self._marker, self._name):
            self.box.addItem(item, ignoreBounds=True)
        self.box.dragged_over.connect(self.dragged_over)
        self.scene().sigMouseClicked.connect(self._on_click)

    def show_plot(self, plot: Plot, across: str, up: str, group: str) -> None:
        """The user's zoom stays while the axes do. A histogram opens on its usual numbers, without its outliers."""
        if (across, up) != self._titles[:2] or plot.usual_range != self.shown.usual_range:
            self.box.enableAutoRange()
            if plot.usual_range:
                self.box.setXRange(*plot.usual_range, padding=0.1)
        self.shown, self._titles = plot, (across, up, group)
        self._bar = min(self._bar, max(0, len(plot.bins) - 1))
        self.redraw()

    def redraw(self) -> None:
        colours, plot = theme.colours(), self.shown
        self.setBackground(colours.base)
        for axis, title in zip(self.axes, self._titles, strict=False):
            axis.enableAutoSIPrefix(False)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.setTickFont(theme.font(scale=0.88))
            axis.setLabel(html.escape(clip(title, 40)), color=colours.muted)
        for item in (self._marker, self.box.rbScaleBox):
            item.setPen(pg.mkPen(colours.accent if item is not self._marker else colours.text, width=1.5))
        self.box.rbScaleBox.setBrush(_brush(colours.accent, 40))
        names, self.key = _colouring(plot.points) if self._titles[2] else ([colours.accent] * len(plot.points), [])
        brushes = {name: _brush(name, 170) for name in set(names)}
        # With one brush, pyqtgraph does not look at each point's.
        brush = brushes[names[0]] if len(brushes) == 1 else [brushes[name] for name in names]
        self._points.setData(x=[p.across for p in plot.points], y=[p.up for p in plot.points], brush=brush)
        entries = (f'<span style="color: {name}">●</span> {html.escape(meaning)}' for name, meaning in self.key)
        self._legend.setText("<br>".join(entries), color=colours.muted)
        self._draw_bars()
        self.mark(self.current)

    def _draw_bars(self) -> None:
        bins, colours = self.shown.bins, theme.colours()
        self._bars.setVisible(bool(bins))
        if bins:
            shades = [255 if self.hasFocus() and number == self._bar else 140 for number in range(len(bins))]
            low, high, sizes = zip(*bins, strict=True)
            brushes = [_brush(colours.accent, shade) for shade in shades]
            self._bars.setOpts(x0=low, x1=high, y0=0, height=sizes, pen=colours.base, brushes=brushes)

    def mark(self, identifier: str) -> None:
        self.current = identifier
        points = [point for point in self.shown.points if point.id == identifier]
        self._marker.setData(x=[point.across for point in points], y=[point.up for point in points])
        self._name.setText(clip(points[0].title, 30) if points else "", color=theme.colours().text)
        for point in points:
            self._name.setPos(point.across, point.up)

    def place_of(self, across: float, up: float) -> QPointF:
        """In the widget's pixels."""
        return QPointF(self.mapFromScene(self.box.mapViewToScene(QPointF(across, up))))

    def _under(self, scene_place: QPointF) -> int | None:
        at, (width, height) = self.box.mapSceneToView(scene_place), self.box.viewPixelSize()
        if self.shown.bins:
            return next((n for n, each in enumerate(self.shown.bins) if each.low <= at.x() < each.high), None)
        x, y = at.x(), at.y()
        far = [abs(p.across - x) / (width or 1) + abs(p.up - y) / (height or 1) for p in self.shown.points]
        return far.index(min(far)) if far and min(far) < _NEAR else None

    def _on_click(self, event: Any) -> None:
        is_inside = self.box.sceneBoundingRect().contains(event.scenePos())
        if event.double():
            self.box.enableAutoRange()
        elif is_inside and (number := self._under(event.scenePos())) is not None:
            self.picked.emit(number)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons() or (number := self._under(self.mapToScene(event.position().toPoint()))) is None:
            self.setToolTip("")
        elif self.shown.points:
            self.setToolTip(wording.tooltip("{1}: {2:g}, {3:g}".format(*self.shown.points[number])))
        else:
            self.setToolTip("{:g} to {:g}: {:,}".format(*self.shown.bins[number]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, points = Qt.Key(event.key()), self.shown.points
        step = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(key)
        if step and points:
            order = sorted(range(len(points)), key=lambda number: points[number][2:4])
            place = next((n for n, number in enumerate(order) if points[number].id == self.current), -(step > 0))
            self.mark(points[number := order[(place + step) % len(order)]].id)
            self.picked.emit(number)
        elif step and self.shown.bins:
            self._bar = (self._bar + step) % len(self.shown.bins)
            self._draw_bars()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.shown.bins:
            self.picked.emit(self._bar)
        elif scale := {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}.get(key):
            self.box.scaleBy((scale, scale))
        elif key == Qt.Key.Key_0:
            self.box.enableAutoRange()
        else:
            event.ignore()


def _brush(name: str, opacity: int) -> Any:
    fill = QColor(name)
    fill.setAlpha(opacity)
    return pg.mkBrush(fill)


def _colouring(points: Sequence[Point]) -> tuple[list[str], list[tuple[str, str]]]:
    """Each point's colour, and the key. Numbers get shades, and the commonest texts a colour each."""
    grey, numbers = theme.colours().faint, [p.group for p in points if isinstance(p.group, int | float)]
    if numbers and 2 * len(numbers) > len(points):
        low, high = min(numbers), max(numbers)
        shades = [each.name() for each in pg.colormap.get("viridis").getLookupTable(nPts=_SHADES, mode="qcolor")]
        scale = (_SHADES - 1) / (high - low or 1)
        names = [shades[round((p.group - low) * scale)] if isinstance(p.group, int | float) else grey for p in points]
        key = [(shades[0], f"{low:g}"), (shades[_SHADES // 2], f"{(low + high) / 2:g}"), (shades[-1], f"{high:g}")]
    else:
        commonest = Counter(point.group for point in points if point.group is not None).most_common()
        chosen = dict(zip((group for group, _ in commonest), _GROUP_COLOURS, strict=False))
        names = [chosen.get(point.group, grey) if point.group is not None else grey for point in points]
        key = [(name, clip(str(group), 20)) for group, name in chosen.items()]
    return names, [*key, (grey, "other")] if grey in names else key
