"""What the scans took for memory and did not read, each with its reason and a button that adds it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import PurePath

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ShortLabel, button, column, empty, label, line_edit, row, scrolling
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.counts import counted
from memdesk.model.skipped import Remedy, Skipped

_MOST_SHOWN = 100


class SkippedDialog(Dialog):
    def __init__(self, client: Client) -> None:
        super().__init__(client.dialog_parent, "Skipped files")
        self._client = client
        self._all: list[Skipped] | None = None
        self.add_buttons: dict[str, QPushButton] = {}
        self.about = label("Looking…", "muted", wrap=True)
        self.filter = line_edit("Filter", "Filter by path or reason")
        self._rows = column(spacing=10, margins=(12, 10, 12, 10))
        self.add_all = button("", lambda: self._add(self._readable()))
        self.add_all.hide()
        self.resize(760, 520)
        self.lay_out(
            [self.about, self.filter, scrolling(column(self._rows, None))],
            [self.add_all, None, button("Close", self.accept, "primary")],
            560,
        )
        self.filter.textChanged.connect(self._fill)
        client.inventory_changed.connect(self._load)
        self._load()

    def _load(self, *_: object) -> None:
        self._client.reads.ask(lambda api: api.sources.skipped(), self._on_loaded, owner=self)

    def _on_loaded(self, skipped: list[Skipped]) -> None:
        if skipped != self._all:
            self._all = skipped
            self._fill()

    def _matching(self) -> list[Skipped]:
        sought = self.filter.text().strip().casefold()
        return [each for each in self._all or () if sought in f"{each.location} {each.reason}".casefold()]

    def _readable(self) -> list[Skipped]:
        """Those on show that need no question to be added."""
        return [each for each in self._matching()[:_MOST_SHOWN] if each.remedy is Remedy.ADD]

    def _fill(self, *_: object) -> None:
        matching, readable = self._matching(), len(self._readable())
        about = "These look like memory, but are not read. Adding one changes nothing in it."
        if matching[_MOST_SHOWN:]:
            about += f" The first {_MOST_SHOWN} of {len(matching):,} are shown."
        self.about.setText(about if self._all else "Nothing in your sources that looks like memory was skipped.")
        empty(self._rows)
        self.add_buttons = {}
        for each in matching[:_MOST_SHOWN]:
            self._rows.addLayout(self._row(each))
        self.add_all.setText(f"Add the {readable} that need no mapping")
        self.add_all.setVisible(readable > 1)

    def _row(self, skipped: Skipped) -> QHBoxLayout:
        path, above = PurePath(skipped.location), PurePath(skipped.source).parent
        name, folder = ShortLabel(path.name, tone="strong"), ShortLabel(tone="small")
        folder.setText(str(path.parent.relative_to(above)) if path.is_relative_to(skipped.source) else str(path.parent))
        name.setToolTip(wording.tooltip(skipped.location))
        heading = row(name, folder)
        heading.setStretch(1, 1)
        made = row(column(heading, label(f"It {skipped.reason}.", "muted", wrap=True), spacing=2), spacing=16)
        made.setStretch(0, 1)
        if skipped.remedy is not Remedy.NONE:
            add = button("Add" if skipped.remedy is Remedy.ADD else "Add…", partial(self._add, [skipped]))
            add.setAccessibleName(f"Add {path.name}")
            add.setAutoDefault(False)
            made.addWidget(add, alignment=Qt.AlignmentFlag.AlignTop)
            self.add_buttons[skipped.location] = add
        return made

    def _add(self, chosen: Sequence[Skipped]) -> None:
        edits = self._client.edits
        edits.add_sources([each.location for each in chosen if not (each.format and edits.may_add(each.location))])
        for each in chosen:
            if each.format and edits.may_add(each.location):
                self._add_as(each.location, each.format)

    def _add_as(self, location: str, format_name: str) -> None:
        self._client.writes.ask(lambda api: api.sources.add(location, format_name), self._client.edits.show_source)


def _count(selection: Selection) -> int:
    return selection.client.inventory.skipped if selection.client.inventory else 0


ACTIONS = (
    Action(
        "skipped",
        Section.SOURCES,
        "S&kipped files…",
        lambda selection: SkippedDialog(selection.client).open(),
        also=(
            Also(Spot.STATUS_BAR, lambda selection: counted(_count(selection), "skipped file"), _count),
            Also(Spot.ADD_MENU, shown=_count),
        ),
    ),
)
