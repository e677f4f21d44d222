"""Bar charts whose every bar leads to its records, by mouse or keyboard."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import column, empty, label, panel, row
from memdesk.model.insights import Insights, Statement

Follow = Callable[[str], object]
_HEIGHT = 120


class _Bar(QAbstractButton):
    def __init__(self, statement: Statement, share: float, *, upright: bool) -> None:
        super().__init__()
        self._name, self._count = statement.text, len(statement.records)
        self._share, self._upright = share, upright
        self.setAccessibleName(f"{statement.text}: {self._count:,}")
        self.setToolTip(wording.tooltip(self.accessibleName()))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setEnabled(self._count > 0)
        self.setFixedHeight(_HEIGHT if upright else 18)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, box, centre = theme.colours(), QRectF(self.rect()), Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(scale=0.88))
            if self._upright:
                height, width = max(1, (box.height() - 36) * self._share), min(28, box.width() - 4)
                bar = QRectF((box.width() - width) / 2, box.bottom() - 18 - height, width, height)
                name, count = QRectF(0, box.bottom() - 16, box.width(), 16), QRectF(0, bar.top() - 17, box.width(), 16)
                text = self._name if painter.fontMetrics().horizontalAdvance(self._name) < box.width() else ""
                text = text or self._name.partition(" ")[0]
                is_crowded = painter.fontMetrics().horizontalAdvance("00") + 6 > box.width()
                text = "" if is_crowded and round(self.x() / self.width()) % 2 else text
            else:
                name = QRectF(0, 0, min(130, box.width() * 0.45), box.height())
                bar = QRectF(name.right() + 6, 4, (box.width() - name.width() - 44) * self._share, box.height() - 8)
                count = QRectF(bar.right() + 5, 0, 40, box.height())
                text = painter.fontMetrics().elidedText(self._name, Qt.TextElideMode.ElideRight, int(name.width()))
                centre = Qt.AlignmentFlag.AlignVCenter
            painter.setPen(QColor(colours.muted if self._upright else colours.text))
            painter.drawText(name, centre, text)
            painter.setPen(QColor(colours.muted))
            painter.drawText(count, centre, f"{self._count:,}" if self._count else "")
            fill = QColor(colours.accent if self._count else colours.line)
            fill.setAlphaF(1 if self.underMouse() or self.hasFocus() else 0.6)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(fill)
            painter.drawRoundedRect(bar, 2, 2)


class InsightCharts(QWidget):
    """Hidden while there is nothing to chart."""

    def __init__(self, follow: Follow) -> None:
        super().__init__()
        self._follow = follow
        self.bars: dict[str, QAbstractButton] = {}
        self._layout = row(spacing=12, margins=(0, 0, 0, 6))
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def show_insights(self, insights: Insights) -> None:
        empty(self._layout)
        self.bars = {}
        for title, statements, upright in (
            ("Queries by focus area", insights.topics, False),
            ("Queries by week", insights.activity, True),
        ):
            if statements:
                bars = self._bars(statements, upright)
                body = row(*bars, spacing=0) if upright else column(*bars, None, spacing=1)
                card = panel(column(label(title, "strong"), body, None, spacing=6, margins=(12, 9, 12, 8)), "card")
                self._layout.addWidget(card, 1)
        self.setVisible(bool(self.bars))

    def _bars(self, statements: Sequence[Statement], upright: bool) -> list[QWidget]:
        most = max(len(statement.records) for statement in statements)
        bars: list[QWidget] = []
        for statement in statements:
            bar = self.bars[statement.text] = _Bar(statement, len(statement.records) / most, upright=upright)
            bar.clicked.connect(lambda _=False, handle=statement.handle: self._follow(handle))
            bars.append(bar)
        return bars
