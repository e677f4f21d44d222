"""A histogram or scatter plot of the listed rows. A point or a drag selects rows, and a bar filters the list."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QComboBox, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.lists.remarks import Remarks
from memdesk.gui.widgets.basics import ShortLabel, button, choice_box, column, label, row
from memdesk.gui.widgets.files import ask_path
from memdesk.model.counts import counted
from memdesk.model.errors import MemdeskError
from memdesk.model.searches import Remark
from memdesk.storage.memory import importing
from memdesk.views.pages import Plot, Scope, TableColumn

if TYPE_CHECKING:
    from memdesk.gui.lists.canvas import Canvas

_COUNT, _NO_COLOUR = "Count", "One colour"
_LEAST_HEIGHT, _HEIGHT, _PICTURE_SCALE = 120, 230, 3
_HINT = "Scroll to zoom, drag to select, double-click to see all"


class PlotPanel(QWidget):
    row_picked = Signal(str)
    rows_picked = Signal(object)
    narrowed = Signal(str)  # by this condition
    _loaded = Signal()
    _saved = Signal(str, bool)

    def __init__(self, client: Client, use_query: Callable[[str], object]) -> None:
        super().__init__()
        self._client = client
        self._scope, self._columns = Scope(), list[TableColumn]()
        self._current = ""
        self._assumed: set[str] = set()  # what the list already says of units
        self._thread = ThreadPoolExecutor(1)  # for importing pyqtgraph and for saving a picture
        self.is_busy = False
        self.across, self.up, self.group = (choice_box(name, []) for name in ("Across", "Up", "Colour"))
        for box in (self.across, self.up, self.group):
            box.setMinimumContentsLength(5)
            box.activated.connect(self.reload)
        self.canvas: Canvas | None = None
        self._room = QWidget()
        self._room.setMinimumHeight(_LEAST_HEIGHT)
        self._room.setMaximumHeight(_HEIGHT)
        self._room.setLayout(column())
        self.remark, self.left_out = ShortLabel(tone="small"), Remarks(use_query)
        self.save_button = button("Save as picture…", self._ask_where_to_save, "link")
        choices = row(label("Across", "small"), self.across, label("Up", "small"), self.up, self.group, spacing=6)
        for box in (self.across, self.up, self.group):
            choices.setStretchFactor(box, 1)
        self.setLayout(column(choices, self._room, row(self.remark, None, self.save_button), self.left_out, spacing=4))
        self._loaded.connect(self._add_canvas)
        self._saved.connect(self._on_saved)
        client.closing.connect(self._thread.shutdown)
        client.theme_changed.connect(self.reload)
        self.hide()

    def follow(self, scope: Scope, columns: Sequence[TableColumn], said_above: Sequence[Remark]) -> None:
        self._assumed = {str(remark) for remark in said_above if not remark.count}
        self._scope, before, self._columns = scope, self._columns, list(columns)
        if [each[:2] for each in columns] != [each[:2] for each in before]:
            names = [each.name for each in columns if each.is_numeric]
            _offer(self.across, names)
            _offer(self.up, [_COUNT, *names])
            _offer(self.group, [_NO_COLOUR, *(each.name for each in columns)])
        self.reload()

    def mark(self, identifier: str | None) -> None:
        self._current = identifier or ""
        if self.canvas and self.isVisible():
            self.canvas.mark(self._current)

    def reload(self, *_: object) -> None:
        if not self.isVisible():
            return
        if self.canvas is None:
            self._load()
            return
        up = _chosen(self.up)
        self.group.setVisible(bool(up))
        self._client.reads.ask(
            lambda api: api.lists.plot(self._scope, self.across.currentText(), up, up and _chosen(self.group)),
            self._show,
            channel="plot",
        )

    def _load(self) -> None:
        if not self.is_busy:
            self.is_busy = True
            self.remark.setText("Loading the plot…")
            loading = self._thread.submit(_import_canvas)
            loading.add_done_callback(lambda _: self._loaded.emit())

    def _add_canvas(self) -> None:
        self.is_busy = False
        from memdesk.gui.lists.canvas import Canvas

        self.canvas = Canvas()
        self.canvas.picked.connect(self._on_pick)
        self.canvas.dragged_over.connect(self._on_drag)
        if layout := self._room.layout():
            layout.addWidget(self.canvas)
        self.reload()

    def _show(self, plot: Plot) -> None:
        assert self.canvas is not None
        titles = {each.name: f"{each.name} ({each.unit})" if each.unit else each.name for each in self._columns}
        across, up = (titles.get(box.currentText(), box.currentText()) for box in (self.across, self.up))
        self.canvas.current = self._current
        self.canvas.show_plot(plot, across, up, _chosen(self.group) or "")
        self.left_out.say({"Not drawn for {}:": [each for each in plot.left_out if str(each) not in self._assumed]})
        self.remark.setText(_remark_on(plot))

    def _on_pick(self, number: int) -> None:
        assert self.canvas is not None
        plot = self.canvas.shown
        if plot.points:
            self.row_picked.emit(plot.points[number].id)
        else:
            self.narrowed.emit(plot.filters[number])

    def _on_drag(self, area: QRectF) -> None:
        low, high = (area.left(), area.top()), (area.right(), area.bottom())
        self._client.reads.ask(
            lambda api: api.lists.rows_within(self._scope, self.across.currentText(), _chosen(self.up), low, high),
            self.rows_picked.emit,
            channel="dragged",
        )

    def _ask_where_to_save(self) -> None:
        ask_path(self, "Save the plot as a picture", "save", self.save_picture, suffix="png")

    def save_picture(self, path: str) -> None:
        if self.canvas:
            from pyqtgraph.exporters import ImageExporter

            exporter = ImageExporter(self.canvas.ci)
            exporter.parameters()["width"] *= _PICTURE_SCALE
            picture: QImage = exporter.export(toBytes=True)
            self.is_busy = True
            self._thread.submit(lambda: self._saved.emit(path, picture.save(path)))

    def _on_saved(self, path: str, is_saved: bool) -> None:
        self.is_busy = False
        if is_saved:
            self.remark.setText(f"Saved as {path}")
        else:
            advice = "Choose a folder that you may write to, and a name that ends in .png or .jpg"
            self._client.edits.report(MemdeskError(f"{path} could not be written. {advice}"))


def _remark_on(plot: Plot) -> str:
    if plot.outliers:
        return f"{counted(plot.outliers, 'outlier')} beyond the edge. Double-click to see all"
    if 0 < len(plot.points) < plot.total:
        return f"{len(plot.points):,} of the {plot.total:,} points are drawn"
    return _HINT


def _import_canvas() -> None:
    """On a thread, which gives way often: each time Qt calls Python, the window waits for the interpreter's lock."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(usual / 20)
    try:
        with importing():
            import_module("memdesk.gui.lists.canvas")
    finally:
        sys.setswitchinterval(usual)


def _offer(box: QComboBox, choices: Sequence[str]) -> None:
    before = box.currentText()
    box.clear()
    box.addItems(list(choices))
    box.setCurrentText(before)


def _chosen(box: QComboBox) -> str | None:
    """The first choice stands for none."""
    return box.currentText() if box.currentIndex() > 0 else None
