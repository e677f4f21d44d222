"""Painting rows, as cards or as cells, with their hits marked."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QTextLayout
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from memdesk.gui.lists.model import Index, RowsModel
from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.text_marks import in_qt_units, mark_format
from memdesk.text.diffs import Spans
from memdesk.views.pages import Row

_PADDING = 18


def card_height() -> int:
    return QFontMetrics(theme.font()).height() * 3 + 28


def cell_height() -> int:
    return QFontMetrics(theme.font()).height() + 17


def heading_height() -> int:
    return QFontMetrics(theme.font()).height() + 12


class RowDelegate(QStyledItemDelegate):
    def __init__(self, model: RowsModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours = theme.colours()
        if heading := self._model.headings.get(index.row()):
            option = QStyleOptionViewItem(option)
            band = QRect(option.rect.left(), option.rect.top(), option.rect.width(), heading_height())
            _paint_heading(painter, band, heading)
            option.rect = option.rect.adjusted(0, band.height(), 0, 0)
        selected = option.state & QStyle.StateFlag.State_Selected
        painter.fillRect(option.rect, QColor(colours.selection if selected else colours.base))
        painter.fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), QColor(colours.line))
        row = self._model.row(index.row())
        if row is None:
            return
        painter.save()
        painter.setClipRect(option.rect)
        if row.flag and index.column() == 0:
            painter.fillRect(
                QRect(option.rect.left(), option.rect.top(), 3, option.rect.height() - 1), QColor(colours.warning)
            )
        box = option.rect.adjusted(_PADDING, 0, -_PADDING, -1)
        if len(self._model.columns) == 1:
            _paint_card(painter, box, row)
        else:
            self._paint_cell(painter, box, row, index.column())
        painter.restore()

    def _paint_cell(self, painter: QPainter, box: QRect, row: Row, number: int) -> None:
        column, colours = self._model.columns[number], theme.colours()
        font = theme.font(weight=QFont.Weight.DemiBold if column.tone == "strong" else QFont.Weight.Normal)
        if column.tone == "number":
            font.setFeature(QFont.Tag("tnum"), 1)
        else:
            box = box.adjusted(0, 0, _PADDING - 4, 0)
        spans = {"title": row.title_spans, "text": row.text_spans}.get("" if column.is_cell else column.order, [])
        colour = colours.muted if column.tone == "muted" else colours.text
        _draw(painter, box, column.text(row), font, colour, spans, right=column.tone == "number")


def _paint_heading(painter: QPainter, band: QRect, text: str) -> None:
    colours, font = theme.colours(), theme.font(scale=0.92, weight=QFont.Weight.DemiBold)
    painter.fillRect(band, QColor(colours.chrome))
    painter.fillRect(band.adjusted(0, band.height() - 1, 0, 0), QColor(colours.line))
    _draw(painter, band.adjusted(_PADDING, 0, -_PADDING, -1), text, font, colours.muted, [])


def _paint_card(painter: QPainter, box: QRect, row: Row) -> None:
    colours, small = theme.colours(), theme.font(scale=0.92)
    step = (box.height() - 18) // 3
    lines = [QRect(box.left(), box.top() + 9 + step * number, box.width(), step) for number in range(3)]
    day = wording.day(row.time)
    _draw(painter, lines[0], day, small, colours.muted, [], right=True)
    title = lines[0].adjusted(0, 0, -QFontMetrics(small).horizontalAdvance(day) - 10, 0)
    _draw(painter, title, row.title, theme.font(weight=QFont.Weight.DemiBold), colours.text, row.title_spans)
    _draw(painter, lines[1], row.where, small, colours.muted, [])
    _draw(painter, lines[2], row.text, theme.font(), colours.text, row.text_spans)


def _draw(
    painter: QPainter, box: QRect, text: str, font: QFont, colour: str, spans: Spans, *, right: bool = False
) -> None:
    metrics = QFontMetrics(font)
    text, spans = _with_first_hit_in_view(text, spans, metrics, box.width())
    text = text[: box.width() // 3]  # shaping more than could fit would take most of the time
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    baseline = round(box.top() + (box.height() - metrics.height()) / 2 + metrics.ascent())
    painter.setPen(QColor(colour))
    if not spans:
        painter.setFont(font)
        painter.drawText(box.right() + 1 - metrics.horizontalAdvance(shown) if right else box.left(), baseline, shown)
        return
    layout = QTextLayout(shown, font)
    ranges = []
    for start, end in in_qt_units(text, [span for span in spans if span[0] < len(shown) - (shown != text)]):
        marked = QTextLayout.FormatRange()
        marked.start, marked.length, marked.format = start, end - start, mark_format()
        ranges.append(marked)
    layout.setFormats(ranges)
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()
    layout.draw(painter, QPointF(box.left(), baseline - line.ascent()))


def _with_first_hit_in_view(text: str, spans: Spans, metrics: QFontMetrics, width: int) -> tuple[str, Spans]:
    if not spans or metrics.horizontalAdvance(text[: spans[0][1]] + "…") <= width:
        return text, spans
    cut = max(0, spans[0][0] - 12)
    return "…" + text[cut:], [(start - cut + 1, end - cut + 1) for start, end in spans]
