"""What a table has beyond a list: columns that the user arranges, a first one that stays put, and rows that wrap."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QScrollBar

from memdesk.gui.lists.columns import Column, Tone
from memdesk.gui.lists.model import RowsModel
from memdesk.gui.lists.table import Position, Table
from memdesk.views.pages import Listing

_NARROWEST_TEXT = 300
_WHEEL_STEP = 120
_COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier


class Grid(Table):
    """It scrolls sideways as a spreadsheet with a frozen column does: by hiding the columns that follow the first."""

    column_resized = Signal(object, int)  # its key, and its width
    column_moved = Signal(int, int)
    edit_requested = Signal()
    typed = Signal(str)  # a character, on a field's cell

    def __init__(self, rows: RowsModel) -> None:
        super().__init__(rows)
        self.sideways = QScrollBar(Qt.Orientation.Horizontal)
        self.sideways.setAccessibleName("Columns in view")
        self.sideways.setPageStep(2)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._is_fitting = False
        self._wheeled = 0
        self._taller: set[int] = set()  # the rows that have been wrapped
        self._dragged_widths: dict[object, int] = {}  # until the next listing has them
        self._wrap_soon = QTimer(self, singleShot=True, interval=0)
        self._wrap_soon.timeout.connect(self.wrap_rows)
        header = self.horizontalHeader()
        header.setSectionsMovable(True)
        header.setMinimumSectionSize(44)
        header.sectionMoved.connect(self._on_section_moved)
        header.sectionResized.connect(self._on_section_resized)
        self.sideways.valueChanged.connect(self._hide_passed_columns)
        self.verticalScrollBar().valueChanged.connect(lambda _: self._wrap_soon.start())
        rows.dataChanged.connect(lambda *_: self._wrap_soon.start())
        rows.modelReset.connect(self._unwrap_rows)
        self.doubleClicked.connect(lambda _: self.edit_requested.emit())

    def fit_columns(self) -> None:
        self._dragged_widths = {}
        super().fit_columns()
        self._fit_widths()

    def _width_of(self, column: Column) -> int:
        return self._dragged_widths.get(column.key, column.width)

    def _fit_widths(self) -> None:
        header, room = self.horizontalHeader(), self.viewport().width()
        widths = list(map(self._width_of, self.rows.columns))
        if widths and not widths[0]:
            widths[0] = max(_NARROWEST_TEXT, room - sum(widths), room * 2 // 5) if self.rows.is_grid else room
        self._is_fitting = True
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for number, width in enumerate(widths):
            if header.isSectionHidden(number) or header.sectionSize(number) != width:
                header.resizeSection(number, width)
        self._is_fitting = False
        passed = next((n for n in range(len(widths)) if widths[0] + sum(widths[n + 1 :]) <= room), len(widths))
        self.sideways.setMaximum(max(0, min(passed, len(widths) - 2)))
        self.sideways.setVisible(self.sideways.maximum() > 0)
        self._hide_passed_columns()
        self._wrap_soon.start()

    def _hide_passed_columns(self) -> None:
        self._is_fitting = True
        for number in range(len(self.rows.columns)):
            self.setColumnHidden(number, 0 < number <= self.sideways.value())
        self._is_fitting = False

    def _unwrap_rows(self) -> None:
        """Qt keeps a height at its number, though another row is there now."""
        for number in self._taller:
            self.setRowHeight(number, self.verticalHeader().defaultSectionSize())
        self._taller = set()

    def return_to(self, position: Position, listing: Listing, *, or_next: bool) -> None:
        top = self.rows.ids.find(position.top)
        if top is not None and self._wraps:
            self._wrap(top)  # or its offset would reach into the next row
        super().return_to(position, listing, or_next=or_next)
        self.wrap_rows()

    @property
    def _wraps(self) -> bool:
        return bool(self.rows.columns) and self.rows.columns[0].tone is Tone.WRAPPED

    def _wrap(self, number: int) -> None:
        row = self.rows.row(number)
        if row and (height := self.row_painter.height_of(row, self.columnWidth(0))) != self.rowHeight(number):
            self.setRowHeight(number, height)
            self._taller.add(number)

    def wrap_rows(self) -> None:
        """Give the rows in view the height that their text needs. The others get it when they come into view."""
        if not self._wraps or (number := self.rowAt(0)) < 0:
            return
        bar = self.verticalScrollBar()
        was_at_end, top = 0 < bar.maximum() == bar.value(), self.rowViewportPosition(number)
        while number < len(self.rows.ids) and top < self.viewport().height():
            self._wrap(number)
            top += self.rowHeight(number)
            number += 1
        if was_at_end:
            self.updateGeometries()
            bar.setValue(bar.maximum())

    def bring_into_view(self, number: int) -> None:
        """A column."""
        if number > 0:
            self.sideways.setValue(min(self.sideways.value(), number - 1))
            while self.sideways.value() < min(number - 1, self.sideways.maximum()) and (
                self.columnViewportPosition(number) + self.columnWidth(number) > self.viewport().width()
            ):
                self.sideways.setValue(self.sideways.value() + 1)

    def scrollTo(
        self,
        index: QModelIndex | QPersistentModelIndex,
        hint: QAbstractItemView.ScrollHint = QAbstractItemView.ScrollHint.EnsureVisible,
    ) -> None:
        first = self.rows.index(index.row(), 0)
        super().scrollTo(first, hint)
        self.wrap_rows()
        super().scrollTo(first, hint)

    def _on_section_resized(self, number: int, _old: int, width: int) -> None:
        if not self._is_fitting and self.rows.is_grid and width:
            self._dragged_widths[self.rows.columns[number].key] = width
            self.column_resized.emit(self.rows.columns[number].key, width)
            self._fit_widths()

    def _on_section_moved(self, number: int, old: int, new: int) -> None:
        """The model takes the new order, so that a column's number is always its place."""
        if old == number:
            self.horizontalHeader().moveSection(new, old)
            if old:
                self.column_moved.emit(old, max(1, new))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The open row stays in view when something above the list takes its room."""
        super().resizeEvent(event)
        self._fit_widths()
        if (current := self.currentIndex()).isValid():
            top = self.rowViewportPosition(current.row())
            if 0 <= top < event.oldSize().height() and top + self.rowHeight(current.row()) > event.size().height():
                self.scrollTo(current)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        sideways = turn.y() if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not turn.x() else turn.x()
        if abs(sideways) < abs(turn.y()) or not sideways:
            super().wheelEvent(event)
            return
        self._wheeled += sideways
        steps = int(self._wheeled / _WHEEL_STEP)
        self._wheeled -= steps * _WHEEL_STEP
        self.sideways.setValue(self.sideways.value() - steps)

    @property
    def is_on_field(self) -> bool:
        current = self.currentIndex()
        return current.isValid() and self.rows.is_grid and self.rows.columns[current.column()].key.is_field

    def _types_in_cell(self, event: QKeyEvent) -> bool:
        """On a field's cell, a character starts its value, as in a spreadsheet. Elsewhere it may label the row."""
        current, text = self.currentIndex(), event.text()
        is_character = bool(text.strip()) and text.isprintable() and not event.modifiers() & _COMMAND_KEYS
        return is_character and self.is_on_field and self.selected_runs() == [(current.row(), current.row() + 1)]

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and self._types_in_cell(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step, current = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())), self.currentIndex()
        if step and current.isValid() and not event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.go_to_column(max(0, min(current.column() + step, len(self.rows.columns) - 1)))
        elif self._types_in_cell(event):
            self.typed.emit(event.text())
        else:
            super().keyPressEvent(event)

    def go_to_column(self, number: int) -> None:
        """The selected rows stay selected."""
        self.bring_into_view(number)
        model = self.selectionModel()
        model.setCurrentIndex(self.rows.index(self.currentIndex().row(), number), model.SelectionFlag.NoUpdate)
