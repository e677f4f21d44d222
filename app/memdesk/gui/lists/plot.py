"""A histogram or scatter plot of the listed discoveries. A point selects its row, and a bar filters the list."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.lists.canvas import Canvas
from memdesk.gui.lists.remarks import Remarks
from memdesk.gui.widgets.basics import ShortLabel, choice_box, column, label, row
from memdesk.views.pages import Plot, Scope, TableColumn

_COUNT = "Count"


class PlotPanel(QWidget):
    def __init__(
        self,
        client: Client,
        select: Callable[[str], object],
        narrow: Callable[[str], object],
        use_query: Callable[[str], object],
    ) -> None:
        super().__init__()
        self._client, self._select, self._narrow = client, select, narrow
        self._scope, self._names = Scope(), [""]
        self.across, self.up = choice_box("Across", []), choice_box("Up", [])
        self.canvas, self.remark = Canvas(), ShortLabel(tone="small")
        self.left_out = Remarks(use_query)
        self.setLayout(
            column(
                row(label("Across", "small"), self.across, label("Up", "small"), self.up, None),
                self.canvas,
                self.remark,
                self.left_out,
            )
        )
        for box in (self.across, self.up):
            box.activated.connect(self.reload)
        self.canvas.picked.connect(self._on_pick)
        self.hide()

    def follow(self, scope: Scope, columns: Sequence[TableColumn]) -> None:
        self._scope, names = scope, [column.name for column in columns if column.is_numeric]
        if names != self._names:
            self._names = names
            for box, choices in ((self.across, names), (self.up, [_COUNT, *names])):
                before = box.currentText()
                box.clear()
                box.addItems(choices)
                box.setCurrentText(before)
        self.reload()

    def mark(self, identifier: str | None) -> None:
        self.canvas.current = identifier
        self.canvas.update()

    def reload(self, *_: object) -> None:
        if self.isVisible():
            up = self.up.currentText() if self.up.currentIndex() > 0 else None
            self._client.reads.ask(
                lambda api: api.lists.plot(self._scope, self.across.currentText(), up), self._show, channel="plot"
            )

    def _show(self, plot: Plot) -> None:
        self.canvas.show_plot(plot)
        self.left_out.say({"Not drawn for {}:": plot.left_out})
        self.remark.setText(f"{len(plot.points):,} of the {plot.total:,} points are drawn")
        self.remark.setVisible(0 < len(plot.points) < plot.total)

    def _on_pick(self, number: int) -> None:
        plot, name = self.canvas.plot, f'"{self.across.currentText()}"'
        if plot.points:
            self._select(plot.points[number][0])
        else:
            low, high, _ = plot.bins[number]
            self._narrow(f"{name} >= {low!r}" + (f" {name} < {high!r}" if number < len(plot.bins) - 1 else ""))
