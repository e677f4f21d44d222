"""Who changed a record and when, as a diff, with a way back."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import EmptyState, ShortLabel, button, column, empty, label, panel, row, scrolling
from memdesk.gui.widgets.rich_text import RichText, diff_html
from memdesk.views.pages import RevisionEntry


class HistoryView(QWidget):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client
        self.entries: list[RevisionEntry] | None = None
        self._cards = column(spacing=10)
        self.setLayout(column(scrolling(column(self._cards, None, margins=(0, 14, 0, 0)))))

    def show_entries(self, entries: list[RevisionEntry] | None) -> None:
        """None while they are still to come."""
        if entries == self.entries:
            return
        self.entries = entries
        empty(self._cards)
        if entries == []:
            hint = "When you or another process changes this, the earlier version is kept here."
            self._cards.addWidget(EmptyState("No changes yet", hint))
        are_of_several = len({entry.record_id for entry in entries or ()}) > 1
        for entry in entries or ():
            self._cards.addWidget(self._card(entry, names_record=are_of_several))

    def _card(self, entry: RevisionEntry, *, names_record: bool) -> QWidget:
        diff = RichText("What changed", fit=True)
        diff.show_html(diff_html(entry.diff))
        heading = row(
            label(entry.who, "strong"),
            ShortLabel(f"{entry.action} · {wording.day_and_time(entry.time)}", "small"),
            None,
        )
        if entry.restorable:
            restore = button("Restore", partial(self._client.edits.revert, [entry.id]), "link")
            restore.setToolTip("Bring back the version from before this change")
            heading.addWidget(restore)
        elif entry.undoable:
            heading.addWidget(button("Undo", partial(self._client.edits.undo, entry.undoable), "link"))
        rest = row()
        if entry.removed_together > 1:
            text = f"Restore all {entry.removed_together:,} that were removed together"
            rest = row(button(text, partial(self._client.edits.revert, [entry.id], True), "link"), None)
        name = [ShortLabel(entry.label)] if names_record else []
        return panel(column(heading, *name, diff, rest, spacing=6, margins=(12, 8, 12, 10)), "card")
