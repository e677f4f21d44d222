"""The table view under every list, and keeping its place while the rows change."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRect, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from memdesk.gui.lists.model import RowsModel
from memdesk.gui.lists.row_painter import Cell, RowPainter, card_height, cell_height, heading_height
from memdesk.gui.widgets import theme
from memdesk.model.id_list import IdList
from memdesk.views.pages import Listing

_Flag = QItemSelectionModel.SelectionFlag
_ON_MAC = sys.platform == "darwin"  # where the key that says Delete is Backspace


# A larger selection is found again by the worker.
MOST_FOLLOWED = 10


@dataclass(frozen=True)
class Position:
    current: str | None = None
    current_row: int = 0
    selected: IdList = field(default_factory=IdList)
    top: str | None = None
    top_offset: int = 0
    scroll: int = 0
    column: int = 0  # the current one


class Table(QTableView):
    delete_pressed = Signal()
    enter_pressed = Signal()
    all_wanted = Signal()  # in place of selecting all, while there are `more`

    def __init__(self, rows: RowsModel) -> None:
        super().__init__()
        self.rows = rows
        self.setAccessibleName("Records")
        self.setModel(rows)
        self.row_painter = RowPainter(rows)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setHighlightSections(False)
        # With the table's own selection, a header walks every selected row at each paint.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(rows, self))
        self.horizontalHeader().sectionPressed.disconnect()
        self.has_more = False  # whether the list has only the first of its rows
        self._under_headings: list[int] = []

    def fit_columns(self) -> None:
        self.horizontalHeader().setVisible(self.rows.is_grid)
        if (
            wanted := cell_height() if self.rows.is_grid else card_height()
        ) != self.verticalHeader().defaultSectionSize():
            self.verticalHeader().setDefaultSectionSize(wanted)
        height = self.verticalHeader().defaultSectionSize()
        for number in {*self._under_headings, *self.rows.headings}:
            self.setRowHeight(number, height + heading_height() * (number in self.rows.headings))
        self._under_headings = list(self.rows.headings)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Whole rows at a time. Qt's own way calls into Python several times a cell, and takes twice as long."""
        self.row_painter.colours, area, cells = theme.colours(), event.rect(), self._cells_in_view()
        number = self.rowAt(area.top())
        if number < 0 or not cells:
            return
        top, width = self.rowViewportPosition(number), cells[-1].left + cells[-1].width
        with QPainter(self.viewport()) as painter:
            while number < len(self.rows.ids) and top <= area.bottom():
                box = QRect(0, top, width, self.rowHeight(number))
                is_selected = self.selectionModel().isSelected(self.rows.createIndex(number, 0))
                self.row_painter.paint(painter, box, number, cells, is_selected=is_selected)
                number, top = number + 1, top + box.height()

    def _cells_in_view(self) -> list[Cell]:
        current, room, cells = self.currentIndex(), self.viewport().width(), []
        for place, column in enumerate(self.rows.columns):
            left = self.columnViewportPosition(place)
            if not self.isColumnHidden(place) and left < room:
                has_focus = self.hasFocus() and current.column() == place
                cells.append(Cell(column, left, self.columnWidth(place), current.row() if has_focus else None))
        return cells

    def selectAll(self) -> None:
        """Select the hits. A closest match is none, and must not be deleted or tagged along with them."""
        if self.has_more:
            self.all_wanted.emit()
        elif hits := self.rows.hits:
            corners = self.rows.index(hits[0], 0), self.rows.index(hits[-1], len(self.rows.columns) - 1)
            self.selectionModel().select(QItemSelection(*corners), _Flag.ClearAndSelect)

    def current_id(self) -> str | None:
        index = self.currentIndex()
        return self.rows.ids[index.row()] if index.isValid() else None

    def selected_ids(self) -> IdList:
        return self.rows.ids.runs(self.selected_runs())

    def selected_runs(self) -> list[tuple[int, int]]:
        selection = self.selectionModel().selection()
        spans, done = [], 0
        for top, end in sorted((selection.at(i).top(), selection.at(i).bottom() + 1) for i in range(selection.count())):
            spans.append((max(top, done), done := max(end, done)))
        return [(start, end) for start, end in spans if start < end]

    def position(self) -> Position:
        top = self.rowAt(0)
        return Position(
            self.current_id(),
            self.currentIndex().row(),
            self.selected_ids(),
            self.rows.ids[top] if top >= 0 else None,
            -self.rowViewportPosition(top) if top >= 0 else 0,
            self.verticalScrollBar().value(),
            max(0, self.currentIndex().column()),
        )

    def return_to(self, position: Position, listing: Listing, *, or_next: bool) -> None:
        """The same rows selected and in view as before. Only with `or_next` does a neighbour stand in for one."""
        ids = self.rows.ids

        def number_of(identifier: str | None) -> int | None:
            return ids.find(listing.moved.get(identifier or "", identifier))

        current, runs = number_of(position.current), listing.selection
        if runs is None:
            few = position.selected[:MOST_FOLLOWED]
            runs = sorted((number, number + 1) for i in few if (number := number_of(i)) is not None)
        if current is None and or_next and ids:
            current = max(0, min(position.current_row, len(ids) - 1))
            runs = [(current, current + 1)]
        if current is not None or runs:
            self.select_runs(runs, runs[0][0] if current is None else current, position.column)
        self.updateGeometries()
        top, down = number_of(position.top), position.scroll
        height, room = self.verticalHeader().defaultSectionSize(), self.viewport().height()
        if top is not None and down:
            down = self.verticalHeader().sectionPosition(top) + position.top_offset
        elif not down and current is not None and position.current and (position.current_row + 1) * height <= room:
            down = max(0, (current + 1) * height - room)  # at the very top new rows come in, until they would hide it
        self.verticalScrollBar().setValue(down)

    def select_runs(self, runs: Sequence[tuple[int, int]], current: int, column: int) -> None:
        """Without scrolling."""
        selection, last = QItemSelection(), len(self.rows.columns) - 1
        for start, end in runs:
            selection.select(self.rows.index(start, 0), self.rows.index(end - 1, last))
        self.setAutoScroll(False)
        self.selectionModel().setCurrentIndex(self.rows.index(current, min(column, last)), _Flag.NoUpdate)
        self.selectionModel().select(selection, _Flag.ClearAndSelect)
        self.setAutoScroll(True)

    def go_to(self, number: int) -> None:
        index = self.rows.index(number, max(0, self.currentIndex().column()))
        self.selectionModel().setCurrentIndex(index, _Flag.ClearAndSelect | _Flag.Rows)
        self.scrollTo(index)

    def step(self, rows: int) -> None:
        """Go down from the last selected row, if there is a row to go to."""
        selection = self.selectionModel().selection()
        last = max((selection.at(n).bottom() for n in range(selection.count())), default=self.currentIndex().row())
        if rows and last + rows < len(self.rows.ids):
            self.go_to(last + rows)

    def focusInEvent(self, event: QFocusEvent) -> None:
        QWidget.focusInEvent(self, event)  # the table's own would make the first row current, and so open it
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Delete) or (_ON_MAC and event.key() == Qt.Key.Key_Backspace):
            self.delete_pressed.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.enter_pressed.emit()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End) and self.rows.ids and not event.modifiers():
            self.go_to(0 if event.key() == Qt.Key.Key_Home else len(self.rows.ids) - 1)
        else:
            super().keyPressEvent(event)
