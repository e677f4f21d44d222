"""Under a record: the messages that it came from, with the shared words marked."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ShortLabel, button, column, empty, label, row, scrolling
from memdesk.gui.widgets.rich_text import RichText, marked_html
from memdesk.model.records import Record
from memdesk.views.origin_pages import CameFrom, OriginCard

if TYPE_CHECKING:
    from memdesk.worker.api import Api

# The user may be passing through a list, and a busy agent changes the index many times a second.
_AFTER_MOVING_MS, _AFTER_A_CHANGE_MS = 30, 1500
_SCROLLING_HEIGHT = 76
_NO_NOTE = "Put the cursor on a note."


class OriginCardView(QFrame):
    def __init__(self, client: Client, card: OriginCard, *, is_low: bool) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setProperty("tone", "" if card.certain else "aside")
        where = " · ".join(filter(None, [card.where, wording.day(card.time)]))
        self.where = ShortLabel(where, "small") if is_low else label(where, "small", wrap=True)
        self.how = ShortLabel(f"Certain: {card.how}" if card.certain else card.how.capitalize(), "small")
        self.excerpt = RichText("Excerpt", fit=True)
        self.excerpt.show_html(f'<div class="differs">{marked_html(card.excerpt, card.spans)}</div>')
        self.open_button = button("Open", partial(client.navigation.reveal.emit, card.id), "link")
        self.open_button.setAccessibleName(f"Open {card.where}")
        if is_low:
            heading = row(self.how, self.where, None, self.open_button)
            self.setLayout(column(heading, self.excerpt, spacing=0, margins=(12, 3, 8, 6)))
        else:
            footer = row(self.how, None, self.open_button)
            self.setLayout(column(self.where, self.excerpt, footer, spacing=2, margins=(12, 8, 8, 4)))


class CameFromPanel(QWidget):
    def __init__(self, client: Client, *, scrolls: bool = False) -> None:
        """One that `scrolls` is a single line until its file has a card to show. From then on it keeps its height, so
        that an editor above it stays still.
        """
        super().__init__()
        self._client = client
        self._subject: tuple[str, object] = ("", None)
        self._question: Callable[[Api], CameFrom | None] | None = None
        self.shown: CameFrom | None = None
        self.cards: list[OriginCardView] = []
        self.subject, self.note = ShortLabel(tone="small"), label(tone="muted", wrap=True)
        self.more_button = button("", self._fill_cards, "link")
        self.more_button.setCheckable(True)
        self._cards = column(spacing=6)
        content = column(self.note, self._cards, spacing=6)
        heading = row(label("Came from", "strong"), self.subject, None, self.more_button)
        self._area = scrolling(column(content, None)) if scrolls else None
        if self._area:
            self._area.setFixedHeight(_SCROLLING_HEIGHT)
        self.setLayout(column(heading, self._area or content, spacing=6, margins=(0, 4, 0, 0)))
        policy = self.more_button.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.more_button.setSizePolicy(policy)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._ask)
        self.hide()

    def show_for(self, record: Record) -> None:
        self._follow((record.id, record.content), lambda api: api.origins_view.came_from(record.id))

    def show_for_line(self, file: Record, line: int) -> None:
        self._follow((file.id, line), lambda api: api.origins_view.of_line(file.id, line))

    def is_about(self, record: Record) -> bool:
        return self._subject[0] == record.id

    def clear(self) -> None:
        self._subject, self._question = ("", None), None
        self.hide()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._timer.start(_AFTER_MOVING_MS)

    def _follow(self, subject: tuple[str, object], question: Callable[[Api], CameFrom | None]) -> None:
        self._question = question
        if self._area and subject[0] != self._subject[0]:
            self._area.hide()
        if subject != self._subject:
            self._subject = subject
            self._client.reads.forget("origin")
            self.more_button.setChecked(False)
            self._show(CameFrom([], []))
            self.show()
            self._timer.start(_AFTER_MOVING_MS)
        elif not self._timer.isActive():
            self._timer.start(_AFTER_A_CHANGE_MS)

    def _ask(self) -> None:
        if self._question and self.isVisible():
            self._client.reads.ask(
                self._question,
                lambda found: self._show(
                    found or CameFrom([], [_NO_NOTE] if isinstance(self._subject[1], int) else [])
                ),
                lambda error: self._show(CameFrom([], [wording.sentence(str(error))])),
                channel="origin",
                owner=self,
            )

    def _show(self, found: CameFrom) -> None:
        if self._area and found.cards:
            self._area.show()
        if self._area and self._area.isHidden():
            self.subject.setText(" ".join(found.notes))
        else:
            self.subject.setText(f"for “{found.subject}”" if found.subject else "")
        self.subject.setToolTip(wording.tooltip(self.subject.text()))
        if found != self.shown:
            self.shown = found
            self.note.setText(" ".join(found.notes))
            self.note.setVisible(bool(found.notes))
            self._fill_cards()

    def _fill_cards(self) -> None:
        """What is certain, or else the best match. The other matches are behind a button."""
        cards = self.shown.cards if self.shown else []
        first = [card for card in cards if card.certain] or cards[:1]
        is_open = self.more_button.isChecked()
        self.more_button.setText("Fewer" if is_open else f"{len(cards) - len(first)} more")
        self.more_button.setVisible(len(cards) > len(first))
        empty(self._cards)
        self.cards = [
            OriginCardView(self._client, card, is_low=self._area is not None) for card in (cards if is_open else first)
        ]
        for card in self.cards:
            self._cards.addWidget(card)
