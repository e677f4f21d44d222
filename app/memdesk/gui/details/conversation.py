"""A session as a conversation, a page of messages at a time."""

from __future__ import annotations

import enum
import time
from dataclasses import replace
from itertools import groupby

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QLabel, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.details.message import MessageCard
from memdesk.gui.widgets.basics import Banner, button, column, discard, label, row, scrolling
from memdesk.model.companions import exchanges
from memdesk.model.previews import Fate, Mark
from memdesk.views.highlights import Query
from memdesk.views.pages import MESSAGES_A_PAGE, ConversationPage, Message

_SLICE = 0.004
_FATES = {
    Fate.GIVEN: "Given to the agent",
    Fate.LEFT_OUT: "Outside the token window: the agent is not given these",
    Fate.SHORTENED: "Given with the middle cut out, to fit the token window",
    Fate.PINNED: "Pinned: always kept",
    Fate.NEXT_TO_GO: "Next to be summarised away",
    Fate.RECENT: "Recent: kept at the next summary",
}


class _Edge(enum.Enum):
    TOP = enum.auto()
    END = enum.auto()


class ConversationView(QWidget):
    page_requested = Signal(int)

    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client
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
        self._order: list[str] = []
        self._unbuilt: list[tuple[str, list[Message]]] = []
        self._shown_with: tuple[Query, bool, str | None] = (Query(), False, None)
        self._marks: dict[str, Mark] = {}
        self._builder = QTimer(self, singleShot=True, interval=1)
        self._builder.timeout.connect(self._build_some)
        self.banner = Banner()
        self.dividers: list[QLabel] = []
        self._drawn: list[tuple[str, str]] = []
        self.setLayout(
            column(self.banner, self.area, row(self.position, None, *self.pagers.values(), spacing=2), spacing=6)
        )
        # Cards learn their height over several layout passes, so the view is held in place until the user scrolls.
        self._held: MessageCard | _Edge | None = None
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
        # The cards in view come first, and the others a few at a time, so that the window never stalls.
        self._order, self._shown_with = list(groups), (query, locked, page.focus)
        forwards = previous and previous.heading.id == page.heading.id and not 0 < page.offset < previous.offset
        found = next((key for key, group in groups.items() if any(m.record.id == page.focus for m in group)), None)
        centre = self._order.index(found) if found else 0 if forwards else len(groups)
        nearest = sorted(enumerate(groups.items()), key=lambda pair: -abs(pair[0] - centre))
        self._unbuilt = [pair for _, pair in nearest]
        self._build_some()
        self._ask_for_fates(page, afresh=previous is None or previous.heading.id != page.heading.id)
        advice = f"This session has {page.total:,} messages. A summary of its middle would keep it short."
        summarise = ("Summarise…", lambda: self._client.actions.trigger("summarise"))
        if page.is_long and not locked:
            self.banner.say(advice, summarise)
        else:
            self.banner.say("")
        end = page.offset + len(page.messages)
        self.position.setText(f"Messages {page.offset + 1:,} to {end:,} of {page.total:,}")
        for name, pager in self.pagers.items():
            pager.setVisible(len(page.messages) < page.total)
            pager.setEnabled(page.offset > 0 if name in ("First", "Earlier") else end < page.total)
        if seek:
            self._held = self.cards[found] if found else _Edge.TOP if forwards else _Edge.END
            self._hold()
        elif self._held not in (*_Edge, *self.cards.values()):
            self._held = None

    def _build_some(self) -> None:
        query, locked, focus = self._shown_with
        deadline = time.monotonic() + _SLICE
        while self._unbuilt:
            identifier, group = self._unbuilt.pop()
            if identifier not in self.cards:
                later = self._order[self._order.index(identifier) + 1 :]
                before = next((self.cards[key] for key in later if key in self.cards), None)
                self.cards[identifier] = MessageCard(self._client, group[0].record)
                self._cards.insertWidget(self._cards.indexOf(before) if before else -1, self.cards[identifier])
            self.cards[identifier].show_messages(group, query, locked=locked, focus=focus)
            if time.monotonic() > deadline:
                break
        if self._unbuilt:
            self._builder.start()
        else:
            self.cards = {key: self.cards[key] for key in self._order}
            self._draw_fates(self._marks)

    @property
    def is_building(self) -> bool:
        return bool(self._unbuilt)

    def _ask_for_fates(self, page: ConversationPage, *, afresh: bool) -> None:
        jobs, ids = self._client.jobs, self._order
        store, collection = page.heading.store.location, page.heading.collection
        if afresh:
            jobs.forget("fates")
            self._draw_fates({})
        if page.has_window:
            jobs.ask(
                lambda api: api.agents_view.fates_of_messages(store, collection, ids),
                self._draw_fates,
                lambda _: None,
                channel="fates",
            )

    def _draw_fates(self, marks: dict[str, Mark]) -> None:
        """A line above each run of messages that the agent treats alike."""
        self._marks = marks
        ordered = (
            []
            if self._unbuilt and not self.dividers
            else [key for key in self._order if key in marks and key in self.cards]
        )
        runs = [(next(keys), _FATES[fate]) for fate, keys in groupby(ordered, lambda key: marks[key].fate)]
        runs = [] if [text for _, text in runs] == [_FATES[Fate.GIVEN]] else runs
        if runs != self._drawn:
            for divider in self.dividers:
                self._cards.removeWidget(divider)
                discard(divider)
            self._drawn, self.dividers = runs, [label(text, "divider", wrap=True) for _, text in runs]
            for divider, (key, _) in zip(self.dividers, runs, strict=True):
                self._cards.insertWidget(self._cards.indexOf(self.cards[key]), divider)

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
            bar.setValue(0 if self._held is _Edge.TOP else bar.maximum())

    def _release(self) -> None:
        self._held = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Enter:
            self._release()
        return False
