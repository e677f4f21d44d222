"""The recall tests as rows: the question, what it demands, and why it passed or failed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QItemSelectionModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.icons import draw_icon
from memdesk.model.hidden import visible
from memdesk.model.recall_tests import By, RecallResult
from memdesk.model.records import clip
from memdesk.model.store_names import StoreNames

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_RESULT = Qt.ItemDataRole.UserRole
_LOOKS = {True: ("check-circle", "good"), False: ("x-circle", "danger"), None: ("minus-circle", "faint")}


class _Model(QAbstractListModel):
    results: Sequence[RecallResult] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.results)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        result = self.results[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return visible(f"{result.outcome}: {result.test.question}")
        return result if role == _RESULT else None


class _Delegate(QStyledItemDelegate):
    store_names = StoreNames(())

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        result: RecallResult = index.data(_RESULT)
        test, colours, line = result.test, theme.colours(), option.fontMetrics.height()
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
        icon, colour = _LOOKS[result.passed]
        draw_icon(painter, QRect(10, option.rect.top() + 7, 18, 18), icon, getattr(colours, colour))
        box = QRect(36, option.rect.top() + 6, option.rect.width() - 46, line)

        def write(text: str, where: QRect, align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> int:
            short = painter.fontMetrics().elidedText(visible(text), Qt.TextElideMode.ElideRight, where.width())
            painter.drawText(where, align, short)
            return painter.fontMetrics().horizontalAdvance(short)

        painter.setFont(theme.font(scale=0.92))
        painter.setPen(QColor(colours.muted))
        notes = [str(result.outcome), f"rank {result.rank:,}" if result.rank else "", self.store_names.of(test.store)]
        notes += ["by search"] if test.by is By.SEARCH else []
        right = box.adjusted(box.width() // 2, 1, 0, 0)
        taken = write(" · ".join(filter(None, notes)), right, Qt.AlignmentFlag.AlignRight)
        write(wording.sentence(test.demand).rstrip("."), box.translated(0, line + 2))
        painter.setFont(theme.font(weight=QFont.Weight.Medium))
        painter.setPen(QColor(colours.text))
        write(clip(test.question, 200), box.adjusted(0, 0, -taken - 12, 0))
        painter.restore()


class ResultList(QListView):
    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setObjectName("plan")
        self.setAccessibleName("Recall tests")
        self.setModel(self._model)
        self._delegate = _Delegate(self)
        self.setItemDelegate(self._delegate)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def results(self) -> Sequence[RecallResult]:
        return self._model.results

    def current(self) -> RecallResult | None:
        index = self.currentIndex()
        return self.results[index.row()] if index.isValid() else None

    def selected(self) -> list[RecallResult]:
        return [self.results[index.row()] for index in self.selectionModel().selectedRows()]

    def show_results(self, results: Sequence[RecallResult], names: StoreNames, *, afresh: bool = False) -> None:
        """Failures come first, but a row keeps its place until the list is shown `afresh`."""
        self._delegate.store_names = names
        places = {} if afresh else {result.test.id: number for number, result in enumerate(self.results)}
        ordered = sorted(
            results,
            key=lambda r: (places.get(r.test.id, len(places)), (False, None, True).index(r.passed), not r.broken_by),
        )
        if [result.test.id for result in ordered] == [result.test.id for result in self.results]:
            self._model.results = ordered
            self.viewport().update()
            return
        current, number, position = self.current(), self.currentIndex().row(), self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.results = ordered
        self._model.endResetModel()
        if afresh or not (current and self.go_to(current.test.id)):
            self._choose(0 if afresh else max(0, min(number, len(ordered) - 1)))
        if not afresh:
            self.doItemsLayout()
            self.verticalScrollBar().setValue(position)

    def go_to(self, test: int | None) -> bool:
        number = next((n for n, result in enumerate(self.results) if result.test.id == test), None)
        if number is not None:
            self._choose(number)
        return number is not None

    def _choose(self, number: int) -> None:
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(self._model.index(number), flag)
