"""A plan's lines, each with a checkbox, and the diff of the current one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QWidget

from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import button, column, label, panel, row
from memdesk.gui.widgets.rich_text import RichText, diff_html
from memdesk.model.hidden import visible
from memdesk.model.store_names import StoreNames
from memdesk.text.diffs import DiffLine
from memdesk.workspace.plans import Plan, PlanLine

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_MOST_NOTES = 6


class _Model(QAbstractListModel):
    def __init__(self, tickable: bool, names: StoreNames, parent: QObject) -> None:
        super().__init__(parent)
        self._tickable, self._names = tickable, names
        self.lines: Sequence[PlanLine] = ()
        self.ticked: set[int] = set()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def can_tick(self, number: int) -> bool:
        return self._tickable and self.lines[number].can_tick

    def flags(self, index: Index) -> Qt.ItemFlag:
        tickable = index.isValid() and self.can_tick(index.row())
        return super().flags(index) | (Qt.ItemFlag.ItemIsUserCheckable if tickable else Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            line = self.lines[index.row()]
            return visible(f"{line.title}\n{self._names.within(line.remark, line.record.store)}")
        if role == Qt.ItemDataRole.CheckStateRole and self.can_tick(index.row()):
            return Qt.CheckState.Checked if index.row() in self.ticked else Qt.CheckState.Unchecked
        return None

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        self.ticked ^= {index.row()}
        self.dataChanged.emit(index, index)
        return True


class _List(QListView):
    when_empty = ""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours().muted))
                box = self.viewport().rect().adjusted(16, 0, -16, 0)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.when_empty)


class PlanList(QWidget):
    changed = Signal()

    def __init__(self, name: str, store_names: StoreNames, *, tickable: bool = True) -> None:
        super().__init__()
        self._model = _Model(tickable, store_names, self)
        self.diff_for: Callable[[PlanLine], list[DiffLine]] = lambda line: line.diff
        self.listed, self.diff, self.count = _List(), RichText("The current one"), label(tone="small")
        self.listed.setAccessibleName(name)
        self.listed.setObjectName("plan")
        self.listed.setUniformItemSizes(True)
        self.listed.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.listed.setModel(self._model)
        self.all_button = button("Tick all", lambda: self._tick_all(True), "link")
        self.none_button = button("Tick none", lambda: self._tick_all(False), "link")
        ticks = row(self.count, None, self.all_button, self.none_button)
        layout = column(self.listed, ticks, panel(column(self.diff, margins=(10, 8, 10, 8)), "card"), spacing=4)
        layout.setStretch(0, 3)
        layout.setStretch(2, 2)
        self.notes = label(tone="muted", wrap=True)
        layout.insertWidget(0, self.notes)
        self.setLayout(layout)
        self.add_below = layout.addWidget
        self.listed.selectionModel().currentChanged.connect(self._show_diff)
        self._model.dataChanged.connect(self._count)
        self.show_plan(None)

    @property
    def all(self) -> Sequence[PlanLine]:
        return self._model.lines

    @property
    def has_ticked(self) -> bool:
        return bool(self._model.ticked)

    def show_plan(self, plan: Plan | None, when_empty: str = "") -> None:
        self.plan, lines = plan, plan.lines if plan else ()
        notes = [wording.sentence(note) for note in plan.notes] if plan else []
        more = [f"Point here for {len(notes) - _MOST_NOTES:,} more."] if notes[_MOST_NOTES:] else []
        self.notes.setText(" ".join([*notes[:_MOST_NOTES], *more]))
        self.notes.setToolTip(wording.tooltip("\n".join(notes[: _MOST_NOTES * 10])) if more else "")
        self.notes.setVisible(bool(notes))
        self._model.beginResetModel()
        self._model.lines, self.listed.when_empty = lines, when_empty
        self.listed.setAccessibleDescription("" if lines else when_empty)
        self._model.ticked = {n for n, line in enumerate(lines) if line.ticked and self._model.can_tick(n)}
        self._model.endResetModel()
        self.side_effect_count = sum(line.is_side_effect for line in lines)
        self._has_ticks = any(map(self._model.can_tick, range(len(lines))))
        for each in (self.all_button, self.none_button):
            each.setHidden(not self._has_ticks)
        self.listed.setCurrentIndex(self._model.index(0))
        self._show_diff()
        self._count()

    def current(self) -> PlanLine | None:
        index = self.listed.currentIndex()
        return self.all[index.row()] if index.isValid() else None

    def selected(self) -> list[PlanLine]:
        return [self.all[index.row()] for index in self.listed.selectionModel().selectedRows()]

    def ticked_plan(self) -> Plan | None:
        """The plan as the user has ticked it."""
        return self.plan.ticking_numbers(self._model.ticked) if self.plan and self._has_ticks else self.plan

    def _tick_all(self, wanted: bool) -> None:
        self._model.ticked = set(filter(self._model.can_tick, range(len(self.all)))) if wanted else set()
        self.listed.viewport().update()
        self._count()

    def _show_diff(self, *_: object) -> None:
        self.diff.show_html(diff_html(self.diff_for(line)) if (line := self.current()) else "")

    def _count(self, *_: object) -> None:
        ticked = f"{len(self._model.ticked):,} ticked of" if self._has_ticks else "Listed:"
        text = f"{ticked} {len(self.all) - self.side_effect_count:,}"
        if self.side_effect_count:
            text += f", which would affect {self.side_effect_count:,} more"
        self.count.setText(text if self.all else "")
        self.changed.emit()
