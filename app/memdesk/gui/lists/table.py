"""The table view under every list, and keeping its place while the rows change."""

from __future__ import annotations

from dataclasses import dataclass, field

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from memdesk.gui.lists.delegates import RowDelegate, card_height, cell_height, heading_height
from memdesk.gui.lists.model import RowsModel
from memdesk.model.id_list import IdList
from memdesk.views.pages import Listing

_Flag = QItemSelectionModel.SelectionFlag


# A larger selection is found again by the worker.
MOST_FOLLOWED = 10
_NARROW = 640


@dataclass(frozen=True)
class Position:
    current: str | None = None
    current_row: int = 0
    selected: IdList = field(default_factory=IdList)
    top: str | None = None
    top_offset: int = 0
    scroll: tuple[int, int] = (0, 0)


class Table(QTableView):
    delete_pressed = Signal()
    enter_pressed = Signal()

    def __init__(self, rows: RowsModel) -> None:
        super().__init__()
        self.rows = rows
        self.setAccessibleName("Records")
        self.setModel(rows)
        self.setItemDelegate(RowDelegate(rows))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setStretchLastSection(True)
        # With the table's own selection, a header walks every selected row at each paint.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(rows, self))
        self.horizontalHeader().sectionPressed.disconnect()
        self._widths: dict[str, int] = {}
        self._under_headings: list[int] = []

    def fit_columns(self) -> None:
        header, columns = self.horizontalHeader(), self.rows.columns
        header.setVisible(len(columns) > 1)
        header.setStretchLastSection(all(column.width for column in columns))
        self.verticalHeader().setDefaultSectionSize(cell_height() if len(columns) > 1 else card_height())
        height = self.verticalHeader().defaultSectionSize()
        for number in {*self._under_headings, *self.rows.headings}:
            self.setRowHeight(number, height + heading_height() * (number in self.rows.headings))
        self._under_headings = list(self.rows.headings)
        for number, column in enumerate(columns):
            header.setSectionResizeMode(
                number, header.ResizeMode.Interactive if column.width else header.ResizeMode.Stretch
            )
            if column.width:
                header.resizeSection(number, self._widths.get(column.title, column.width))
        self._make_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._make_room()

    def _make_room(self) -> None:
        for number, column in enumerate(self.rows.columns):
            self.setColumnHidden(number, column.gives_way and self.width() < _NARROW)

    def selectAll(self) -> None:
        """Select the hits. A closest match is none, and must not be deleted or tagged along with them."""
        if hits := self.rows.hits:
            corners = self.rows.index(hits[0], 0), self.rows.index(hits[-1], len(self.rows.columns) - 1)
            self.selectionModel().select(QItemSelection(*corners), _Flag.ClearAndSelect)

    def current_id(self) -> str | None:
        index = self.currentIndex()
        return self.rows.ids[index.row()] if index.isValid() else None

    def selected_ids(self) -> IdList:
        selection = self.selectionModel().selection()
        spans, done = [], 0
        for top, end in sorted((selection.at(i).top(), selection.at(i).bottom() + 1) for i in range(selection.count())):
            spans.append((max(top, done), done := max(end, done)))
        return self.rows.ids.runs(spans)

    def position(self) -> Position:
        self._widths.update(
            (column.title, self.columnWidth(i))
            for i, column in enumerate(self.rows.columns[:-1])
            if not self.isColumnHidden(i)
        )
        top = self.rowAt(0)
        return Position(
            self.current_id(),
            self.currentIndex().row(),
            self.selected_ids(),
            self.rows.ids[top] if top >= 0 else None,
            -self.rowViewportPosition(top) if top >= 0 else 0,
            (self.horizontalScrollBar().value(), self.verticalScrollBar().value()),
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
            selection = QItemSelection()
            for start, end in runs:
                selection.select(self.rows.index(start, 0), self.rows.index(end - 1, len(self.rows.columns) - 1))
            self.setAutoScroll(False)
            self.selectionModel().setCurrentIndex(
                self.rows.index(runs[0][0] if current is None else current, 0), _Flag.NoUpdate
            )
            self.selectionModel().select(selection, _Flag.ClearAndSelect)
            self.setAutoScroll(True)
        self.updateGeometries()
        top, (across, down) = number_of(position.top), position.scroll
        height, room = self.verticalHeader().defaultSectionSize(), self.viewport().height()
        if top is not None and down:
            down = self.verticalHeader().sectionPosition(top) + position.top_offset
        elif not down and current is not None and position.current and (position.current_row + 1) * height <= room:
            down = max(0, (current + 1) * height - room)  # at the very top new rows come in, until they would hide it
        self.horizontalScrollBar().setValue(across)
        self.verticalScrollBar().setValue(down)

    def go_to(self, number: int) -> None:
        self.selectionModel().setCurrentIndex(self.rows.index(number, 0), _Flag.ClearAndSelect | _Flag.Rows)
        self.scrollTo(self.currentIndex())

    def focusInEvent(self, event: QFocusEvent) -> None:
        QWidget.focusInEvent(self, event)  # the table's own would make the first row current, and so open it
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Delete):
            self.delete_pressed.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.enter_pressed.emit()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End) and self.rows.ids and not event.modifiers():
            self.go_to(0 if event.key() == Qt.Key.Key_Home else len(self.rows.ids) - 1)
        else:
            super().keyPressEvent(event)
