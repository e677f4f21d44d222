"""The differences as rows with a cell for each side. What has gone is red, and what has come is green."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from memdesk.gui.widgets import theme, wording
from memdesk.model.diff import Difference, Way, name_of
from memdesk.model.hidden import visible
from memdesk.model.records import Kind, Record, clip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_SIGNS = {Way.ADDED: "+", Way.REMOVED: "−", Way.CHANGED: "≠"}


def _cell_text(record: Record) -> str:
    name = record.role if record.kind is Kind.MESSAGE else name_of(record)
    text = record.text[:600].replace("\n", " · ")
    return visible(clip(" · ".join(filter(None, [record.user, f"{name}: {text}" if name else text])), 200))


class DifferencesModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: Sequence[Difference] = ()
        self._headings = ("", "", "")

    def show(self, rows: Sequence[Difference], first: str, second: str) -> None:
        self.beginResetModel()
        self.rows, self._headings = rows, ("", visible(first), visible(second))
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else 3

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headings[section] if is_heading else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        record = (None, row.before, row.after)[index.column()]
        if index.column() == 0:
            sign = _SIGNS[row.difference] + "?" * row.is_guess
            texts = {Qt.ItemDataRole.DisplayRole: sign, Qt.ItemDataRole.AccessibleTextRole: str(row.difference)}
            return {**texts, Qt.ItemDataRole.TextAlignmentRole: Qt.AlignmentFlag.AlignCenter}.get(Qt.ItemDataRole(role))
        if record is None:
            return None
        if role == Qt.ItemDataRole.BackgroundRole:
            return QColor(theme.colours().removed if index.column() == 1 else theme.colours().added)
        if role == Qt.ItemDataRole.ToolTipRole:
            return wording.tooltip(f"{record.kind.capitalize()} in {wording.tilde(record.store)}")
        return _cell_text(record) if role == Qt.ItemDataRole.DisplayRole else None


class DifferencesTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Differences")
        self.setObjectName("differences")
        self.rows = DifferencesModel(self)
        self.setModel(self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(0, 44)

    def current(self) -> Difference | None:
        return self.rows.rows[index.row()] if (index := self.currentIndex()).isValid() else None

    def selected(self) -> list[Difference]:
        chosen = self.selectionModel().selection()
        runs = sorted((chosen.at(number).top(), chosen.at(number).bottom()) for number in range(chosen.count()))
        return [row for top, bottom in runs for row in self.rows.rows[top : bottom + 1]]
