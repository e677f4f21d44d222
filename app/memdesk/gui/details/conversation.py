"""A session as a conversation, in one scroll of any length. Only the messages around the view are loaded."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QLabel, QScrollBar, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.details.anchor import Anchor, Edge
from memdesk.gui.details.find_bar import SessionFindBar
from memdesk.gui.details.message import MessageCard
from memdesk.gui.details.remembered import RememberedLookup
from memdesk.gui.widgets.basics import Banner, column, discard, label, row, scrolling
from memdesk.model.companions import exchanges
from memdesk.model.counts import counted
from memdesk.model.previews import Fate, Mark
from memdesk.views.highlights import Query
from memdesk.views.pages import ConversationPage, Message

_SLICE = 0.004
# So many messages are loaded on either side of the view, once only the second number is left on one.
_MARGIN, _NEAR = 20, 6
_LAST = 2**31 - 1
_FATES = {
    Fate.GIVEN: "Given to the agent",
    Fate.LEFT_OUT: "Outside the token window: the agent is not given these",
    Fate.SHORTENED: "Given with the middle cut out, to fit the token window",
    Fate.PINNED: "Pinned: always kept",
    Fate.NEXT_TO_GO: "Next to be summarised away",
    Fate.RECENT: "Recent: kept at the next summary",
}


class ConversationView(QWidget):
    messages_wanted = Signal(int, int)  # from this offset, so many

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
        # For a session that is not loaded whole. It counts messages, where the area's own counts pixels.
        self.bar = QScrollBar(Qt.Orientation.Vertical)
        self.bar.setAccessibleName("Place in the conversation")
        self.position, self.find_bar = label(tone="small"), SessionFindBar(client)
        self._order: list[str] = []
        self._unbuilt: list[tuple[str, list[Message]]] = []
        self._shown_with: tuple[Query, bool, str | None] = (Query(), False, None)
        self._marks: dict[str, Mark] = {}
        self._going_to: int | None = None  # the number of a message that has been asked for
        self._asked: tuple[int, int] | None = None
        self._builder = QTimer(self, singleShot=True, interval=1)
        self._builder.timeout.connect(self._build_some)
        self._look_soon = QTimer(self, singleShot=True, interval=0)
        self._look_soon.timeout.connect(self._follow_view)
        self.banner = Banner()
        self.dividers: list[QLabel] = []
        self._drawn: list[tuple[str, str]] = []
        self.setLayout(
            column(self.banner, self.find_bar, row(self.area, self.bar, spacing=0), self.position, spacing=6)
        )
        self._anchor = Anchor(self.area, lambda: next(iter(self._in_view()), None))
        self._remembered = RememberedLookup(client, self, self._in_view)
        self._anchor.scrolled.connect(self._on_scrolled)
        self.area.verticalScrollBar().rangeChanged.connect(lambda *_: self._look_soon.start())
        self.bar.actionTriggered.connect(lambda _: self.go_to(self.bar.sliderPosition()))
        self.find_bar.closed.connect(self.setFocus)
        for key, number in (("Home", 1), ("End", _LAST)):
            QShortcut(key, self.area, partial(self.go_to, number), context=Qt.ShortcutContext.WidgetShortcut)

    def show_page(self, page: ConversationPage, query: Query, *, locked: bool, seek: bool) -> None:
        previous = self._page
        self._page = page = page if seek or previous is None else replace(page, focus=previous.focus)
        messages = {message.record.id: message for message in page.messages}
        groups = {
            group[0].id: [messages[record.id] for record in group]
            for group in exchanges([message.record for message in page.messages])
        }
        going_to, self._going_to, self._asked = None if seek else self._going_to, None, None
        found = _card_to_show(groups, page.focus if seek else None, going_to)
        leaving = [self.cards.pop(identifier) for identifier in self.cards.keys() - groups.keys()]
        if self._anchor.held in leaving:
            self._anchor.hold_in_place()
        for card in leaving:
            self._cards.removeWidget(card)
            discard(card)
        # The cards in view come first, and the others a few at a time, so that the window never stalls.
        self._order, self._shown_with = list(groups), (query, locked, page.focus)
        held = None if seek else next((key for key, card in self.cards.items() if card is self._anchor.held), None)
        centre = self._order.index(key) if (key := found or held) else len(groups)
        nearest = sorted(enumerate(groups.items()), key=lambda pair: -abs(pair[0] - centre))
        self._unbuilt = [pair for _, pair in nearest]
        self._build_some()
        self._ask_for_fates(page, afresh=previous is None or previous.heading.id != page.heading.id)
        self._describe(page, locked=locked)
        if going_to:
            self._hold_at(going_to, found)
        elif seek:
            self._anchor.hold(self.cards[found] if found else Edge.END, self.area.height() // 4)
        elif self._anchor.held is Edge.END and page.offset + len(page.messages) < page.total:
            self.go_to(_LAST)

    def _describe(self, page: ConversationPage, *, locked: bool) -> None:
        advice = f"This session has {page.total:,} messages. A summary of its middle would keep it short."
        summarise = ("Summarise…", lambda: self._client.actions.trigger("summarise"))
        if page.is_long and not locked:
            self.banner.say(advice, summarise)
        else:
            self.banner.say("")
        self.find_bar.follow(page.heading.id)
        is_partial, policy = len(page.messages) < page.total, Qt.ScrollBarPolicy
        self.area.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if is_partial else policy.ScrollBarAsNeeded)
        self.bar.setVisible(is_partial)
        self.bar.setRange(1, page.total)
        self.position.setText(counted(page.total, "message"))

    def go_to(self, number: int) -> None:
        """Scroll to the message with this number."""
        if page := self._page:
            number = min(number, page.total)
            card = next((key for key, card in self.cards.items() if number in card.numbers), None)
            if card and not self._going_to:
                self._hold_at(number, card)
            else:
                self._going_to = number
                self.messages_wanted.emit(max(0, number - _MARGIN), 2 * _MARGIN)

    def _hold_at(self, number: int, card: str | None) -> None:
        is_last = self._page is not None and number >= self._page.total
        self._anchor.hold(Edge.TOP if number == 1 else self.cards[card] if card and not is_last else Edge.END)
        self._look_soon.start()

    def _in_view(self) -> list[MessageCard]:
        top, height = self.area.verticalScrollBar().value(), self.area.viewport().height()
        cards = (card for card in self.cards.values() if card.isVisible())
        return sorted((c for c in cards if top < c.geometry().bottom() and c.y() < top + height), key=QWidget.y)

    def _on_scrolled(self) -> None:
        pixels, page = self.area.verticalScrollBar(), self._page
        if page and pixels.value() == pixels.maximum() and page.offset + len(page.messages) == page.total:
            self._anchor.hold(Edge.END)
        self._look_soon.start()

    def _follow_view(self) -> None:
        """Say where the view is, and load further messages before it reaches the last that are loaded."""
        cards, page = self._in_view(), self._page
        if not (cards and page) or self._going_to:
            return
        self._remembered.look_soon()
        first, last = cards[0].numbers[0], max(card.numbers[-1] for card in cards)
        if len(page.messages) < page.total:
            self.position.setText(f"Messages {first:,} to {last:,} of {page.total:,}")
        if not self.bar.isSliderDown():
            self.bar.setPageStep(last - first + 1)
            self.bar.setValue(page.total if self._anchor.held is Edge.END else first)
        end = page.offset + len(page.messages)
        is_near_edge = (page.offset and first - page.offset <= _NEAR) or (end < page.total and end - last < _NEAR)
        wanted = (max(0, first - _MARGIN), last - first + 2 * _MARGIN)
        if is_near_edge and not self._unbuilt and wanted != self._asked:
            self._asked = wanted
            self.messages_wanted.emit(*wanted)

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
            self._look_soon.start()

    @property
    def is_building(self) -> bool:
        return bool(self._unbuilt) or self._look_soon.isActive()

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


def _card_to_show(groups: Mapping[str, Sequence[Message]], identifier: str | None, number: int | None) -> str | None:
    holders = (key for key, group in groups.items() for m in group if m.record.id == identifier or m.number == number)
    return next(holders, None)
