"""A session as a conversation, a page of messages at a time."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from memdesk.gui.details.message import MessageCard
from memdesk.gui.operations import Operations
from memdesk.gui.widgets import button, column, discard, label, row, scrolling
from memdesk.library.highlights import Query
from memdesk.library.pages import MESSAGES_A_PAGE, ConversationPage
from memdesk.model.companions import exchanges


class ConversationView(QWidget):
    page_requested = Signal(int)

    def __init__(self, operations: Operations) -> None:
        super().__init__()
        self._operations = operations
        self._page: ConversationPage | None = None
        self.cards: dict[str, MessageCard] = {}
        self._cards = column(spacing=8)
        self.area = scrolling(column(self._cards, None, margins=(0, 14, 6, 6)))
        self.area.setAccessibleName("Conversation")
        self.area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(self.area)
        self.position = label(tone="small")
        self.pagers = {
            "First": button("First", lambda: self.page_requested.emit(0), "quiet"),
            "Earlier": button("Earlier", lambda: self._turn(-1), "quiet"),
            "Later": button("Later", lambda: self._turn(1), "quiet"),
            "Last": button("Last", lambda: self.page_requested.emit(2**31 - 1), "quiet"),
        }
        self.setLayout(column(self.area, row(self.position, None, *self.pagers.values(), spacing=2), spacing=6))
        # Cards learn their height over several layout passes, so the view is held in place until the user scrolls.
        self._held: MessageCard | str | None = None
        bar = self.area.verticalScrollBar()
        bar.rangeChanged.connect(lambda: QTimer.singleShot(0, self, self._hold))
        bar.actionTriggered.connect(self._release)
        self.area.viewport().installEventFilter(self)

    def show_page(self, page: ConversationPage, query: Query, *, locked: bool, seek: bool) -> None:
        previous = self._page
        self._page = page = page if seek or previous is None else replace(page, focus=previous.focus)
        messages = {message.record.id: message for message in page.messages}
        groups = {
            group[0].id: [messages[record.id] for record in group]
            for group in exchanges([message.record for message in page.messages])
        }
        for identifier in self.cards.keys() - groups.keys():
            self._cards.removeWidget(self.cards[identifier])
            discard(self.cards.pop(identifier))
        for index, (identifier, group) in enumerate(groups.items()):
            if identifier not in self.cards:
                self.cards[identifier] = MessageCard(self._operations, group[0].record)
                self._cards.insertWidget(index, self.cards[identifier])
            self.cards[identifier].show_messages(group, query, locked=locked, focus=page.focus)
        end = page.offset + len(page.messages)
        self.position.setText(f"Messages {page.offset + 1:,} to {end:,} of {page.total:,}")
        for name, pager in self.pagers.items():
            pager.setVisible(len(page.messages) < page.total)
            pager.setEnabled(page.offset > 0 if name in ("First", "Earlier") else end < page.total)
        if seek:
            found = next((card for card in self.cards.values() if page.focus in card.blocks), None)
            forwards = previous and previous.heading.id == page.heading.id and not 0 < page.offset < previous.offset
            self._held = found or ("top" if forwards else "end")
            self._hold()
        elif self._held not in ("top", "end", *self.cards.values()):
            self._held = None

    def save(self) -> None:
        editors = [block.editor for card in self.cards.values() for block in card.blocks.values() if block.editor]
        for editor in [each for each in editors if each.area.hasFocus()] or editors:
            editor.save()

    def _turn(self, direction: int) -> None:
        if self._page:
            step = len(self._page.messages) if direction > 0 else -MESSAGES_A_PAGE
            self.page_requested.emit(max(0, self._page.offset + step))

    def _hold(self) -> None:
        bar = self.area.verticalScrollBar()
        if isinstance(self._held, MessageCard):
            bar.setValue(self._held.y() - self.area.height() // 4)
        elif self._held:
            bar.setValue(0 if self._held == "top" else bar.maximum())

    def _release(self) -> None:
        self._held = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Enter:
            self._release()
        return False
