"""Above a list: a chip for each active filter, and links to the rows that it, the sort or the plot cannot judge."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtWidgets import QWidget

from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, column, empty, label
from memdesk.gui.widgets.flow import FlowLayout
from memdesk.model.records import clip
from memdesk.model.searches import Remark
from memdesk.views.pages import Chip


class Remarks(QWidget):
    def __init__(self, use_query: Callable[[str], object]) -> None:
        super().__init__()
        self._use_query = use_query
        self._shown: object = None
        self._lines = column(spacing=4)
        self.setLayout(self._lines)
        self.hide()

    def say(self, remarks: Mapping[str, Sequence[Remark]], chips: Sequence[Chip] = ()) -> None:
        """The remarks are given by how their line starts, in which `{}` stands for the field."""
        if self._shown == (remarks, chips):
            return
        self._shown = (remarks, chips)
        empty(self._lines)
        if chips:
            self._add_line(list(map(self._chip, chips)))
        for opening, said in remarks.items():
            for name, counted in groupby((remark for remark in said if remark.count), key=lambda each: each.field):
                self._add_line(
                    [
                        label(opening.format(clip(name, 32)) if name else "Not shown:", "small"),
                        *map(self._link, counted),
                    ]
                )
        assumptions = dict.fromkeys(f"{each}." for said in remarks.values() for each in said if not each.count)
        if assumptions:
            self._lines.addWidget(label("\n".join(assumptions), "small", wrap=True))
        self.setVisible(self._lines.count() > 0)

    def _add_line(self, widgets: Sequence[QWidget]) -> None:
        line = QWidget()
        line.setLayout(layout := FlowLayout())
        for widget in widgets:
            layout.addWidget(widget)
        self._lines.addWidget(line)

    def _chip(self, chip: Chip) -> QWidget:
        made = button(f"{clip(chip.text, 44)}  ✕", partial(self._use_query, chip.query_without), "filter")
        made.setAccessibleName(f"Remove the filter {chip.text}")
        made.setToolTip(wording.tooltip(f"Remove the filter {chip.text}"))
        return made

    def _link(self, remark: Remark) -> QWidget:
        made = button(remark.text, partial(self._use_query, remark.query), "link")
        made.setToolTip(wording.tooltip(f"List them: {remark.query}"))
        return made
