"""One finding: its headline, its records, the decisions on it and what they would do."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.places import Place
from memdesk.gui.features.review.cards import CardGrid, KeyButton, RecordCard
from memdesk.gui.features.review.decisions import Decisions
from memdesk.gui.features.review.effect import EffectBox
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import Banner, button, column, label, row, set_tone
from memdesk.gui.widgets.flow import FlowLayout
from memdesk.model.errors import MemdeskError
from memdesk.model.hidden import visible
from memdesk.model.review import Check, Finding
from memdesk.views.pages import Mode, Scope
from memdesk.views.review_pages import Card, FindingPage, Listed

_FIRST_CARDS, _MORE_CARDS = 6, 24
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
# Setting a record aside would keep its secret, and would mend none of the others.
_NOT_SET_ASIDE = (Check.SECRET, Check.UNSEEN, Check.DAMAGED)
_CHANGED = "Its records have changed since the check. The next check says whether this still holds."
_GONE = "The last check no longer found this."


class FindingSheet(QWidget):
    edit_requested = Signal(str)
    later = Signal()

    def __init__(self, client: Client, decisions: Decisions) -> None:
        super().__init__()
        self._client, self._decisions = client, decisions
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._wanted: Listed | None = None
        self._is_gone = False
        self._size = _FIRST_CARDS
        # What is on screen. A decision counts only once that is the finding which is wanted.
        self._listed: Listed | None = None
        self._page = FindingPage([], 0, has_changed=False)
        self._chosen: Card | None = None  # the one that Edit, Merge and the effect are about
        self._suggested: str | None = None
        self._menu_at: QPoint | None = None
        self.headline, self.detail = label(tone="title", wrap=True), label(tone="muted", wrap=True)
        self.verdict, self.banner = label(wrap=True), Banner()
        for each in (self.headline, self.detail, self.verdict):
            each.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.store_link = button("", self._go_to_store, "link")
        self.list_link = button("", self._list_records, "link")
        self.list_link.setToolTip("There you can select them, and change or set aside all at once")
        self.grid, self.effect = CardGrid(self._show_more), EffectBox(client)
        self.buttons = {
            "F": KeyButton("Fix", "F", self._fix, "primary"),
            "D": KeyButton("Dismiss", "D", lambda: self._decide(decisions.dismiss)),
            "M": KeyButton("Merge", "M", self._merge),
            "S": KeyButton("Set aside", "S", lambda: self._on_chosen(self._set_aside)),
            "E": KeyButton("Edit", "E", lambda: self._on_chosen(self.edit_requested.emit)),
            "Down": KeyButton("Later", "↓", self.later.emit),
        }
        (decision_row := QWidget()).setLayout(flow := FlowLayout())
        for decision in self.buttons.values():
            flow.addWidget(decision)
        layout = column(
            column(self.headline, self.detail, self.verdict, row(self.store_link, self.list_link, None), spacing=4),
            self.banner,
            self.grid,
            decision_row,
            self.effect,
            None,
            spacing=14,
            margins=(22, 18, 22, 14),
        )
        layout.setStretchFactor(self.grid, 1000)
        self.setLayout(layout)
        decisions.refused.connect(self._refuse)

    def show_finding(self, listed: Listed | None, *, is_gone: bool = False) -> None:
        if not (listed and self._wanted and listed.key == self._wanted.key):
            self._size = _FIRST_CARDS
        self._wanted, self._is_gone = listed, is_gone
        self.reload()

    def reload(self) -> None:
        listed, size = self._wanted, self._size
        if listed is None:
            self._listed = None
            self._client.reads.forget("finding")
            self.effect.clear()
        else:
            self._client.reads.ask(
                lambda api: api.review_view.page(listed, size), partial(self._show, listed), channel="finding"
            )

    def pick(self, number: int) -> None:
        """Keep the record with this number. Where none is to be kept, it becomes the one that the keys act on."""
        for each in self.grid.cards[number : number + 1]:
            if each.keep.isVisible():
                each.keep.click()
            else:
                self._choose(each.card.id)
                self.grid.ensureWidgetVisible(each)

    def pop_up_decisions(self, point: QPoint) -> None:
        """A right-click menu. The click may have chosen another finding, which has to be on screen first."""
        self._menu_at = point if self._listed != self._wanted else None
        if self._listed and self._menu_at is None:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            listed = self._listed
            for decision in (each for each in self.buttons.values() if each.isVisible() and each.isEnabled()):
                menu.addAction(decision.text(), partial(self._click_if_showing, listed, decision))
            menu.popup(point)

    def _click_if_showing(self, listed: Listed, decision: KeyButton) -> None:
        if self._listed == listed:
            decision.click()

    def _show(self, listed: Listed, page: FindingPage) -> None:
        finding, is_new = listed.finding, not self._listed or self._listed.key != listed.key
        has_other_cards = is_new or page.cards != self._page.cards or _suggested(finding) != self._suggested
        self._suggested = _suggested(finding)
        self._listed, self._page = listed, page
        self.headline.setText(listed.headline)
        self.detail.setText(visible(finding.detail))
        self.detail.setVisible(bool(finding.detail))
        self.verdict.setText(_verdict_of(finding))
        self.verdict.setVisible(finding.verdict is not None)
        self.store_link.setText(wording.menu_text(f"Open {self._client.store_names.of(finding.store)}"))
        self.store_link.setVisible(not page.cards)
        self.list_link.setText(f"List all {len(finding.records):,}")
        self.list_link.setVisible(len(finding.records) > _FIRST_CARDS)
        self.banner.say(_GONE if self._is_gone else _CHANGED if page.has_changed else "")
        if has_other_cards:
            self._show_cards(page.cards)
        if is_new:
            self.grid.verticalScrollBar().setValue(0)
        self.grid.setVisible(bool(page.cards))
        self.grid.more.setText(f"Show {min(page.more, _MORE_CARDS)} more of {len(finding.records):,}")
        self.grid.more.setVisible(page.more > 0)
        self._choose(self._chosen.id if self._chosen and not is_new else finding.suggested)
        if self._menu_at is not None:
            self.pop_up_decisions(self._menu_at)

    def _show_cards(self, cards: list[Card]) -> None:
        if self.grid.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()  # or the keys would be lost with the card
        made = [
            RecordCard(card, str(n) if n <= len(_ORDINALS) else "", is_suggested=card.id == self._suggested)
            for n, card in enumerate(cards, 1)
        ]
        for each in made:
            each.chosen.connect(self._choose)
            each.keep_requested.connect(self._keep)
            each.edit_requested.connect(self.edit_requested)
            each.set_aside_requested.connect(self._set_aside)
        self.grid.show_cards(made)

    def _choose(self, identifier: str | None) -> None:
        cards = self._page.cards
        self._chosen = next((card for card in cards if card.id == identifier), next(iter(cards), None))
        self.grid.outline(self._chosen.id if self._chosen and len(cards) > 1 else None)
        if self._listed:
            self._show_buttons(self._listed.finding)
            self._show_effect(self._listed)

    @property
    def _is_current(self) -> bool:
        return not (self._is_gone or self._page.has_changed)

    def _show_buttons(self, finding: Finding) -> None:
        cards, may_set_aside = self._page.cards, finding.check not in _NOT_SET_ASIDE and not finding.keeps_one
        for each in self.grid.cards:
            each.keep.setVisible(finding.keeps_one)
            each.set_aside.setVisible(may_set_aside and each.card.is_writable and len(cards) > 1)
            each.edit.setVisible(len(cards) > 1)
            each.keep.setEnabled(self._is_current)
        is_writable = self._chosen is not None and self._chosen.is_writable
        offered = {
            "F": bool(finding.fix or finding.offer),
            "M": finding.keeps_one and is_writable and all(card.mergeable_text is not None for card in cards),
            "S": may_set_aside and is_writable and finding.check is not Check.EXPIRED,  # there the fix does that
            "E": bool(cards),
        }
        decides_nothing = ("E", "Down", "S") if len(finding.records) > 1 else ("E", "Down")
        for key, decision in self.buttons.items():
            decision.setVisible(offered.get(key, True))
            decision.setEnabled(offered.get(key, True) and (self._is_current or key in decides_nothing))
        self.buttons["F"].setText("Fix" if finding.keeps_one else wording.menu_text(finding.fix or f"{finding.offer}…"))
        set_tone(self.buttons["F"], "tone", "" if finding.keeps_one or finding.offer else "primary")
        self.buttons["D"].setText(_dismissal_of(finding))
        self.buttons["E"].setText("Edit" if is_writable else "Open")

    def _show_effect(self, listed: Listed) -> None:
        finding, chosen = listed.finding, self._chosen
        if self._is_current and finding.keeps_one and chosen:
            number = self._page.cards.index(chosen)
            which = f"the {_ORDINALS[number]}" if number < len(_ORDINALS) else "the outlined one"
            self.effect.show_for(listed, chosen.id, f"Keeping {which} would")
        elif self._is_current and finding.fix:
            self.effect.show_for(listed, None, "The fix would")
        else:
            self.effect.clear()

    def _decide(self, decision: Callable[[Listed], object]) -> None:
        if self._listed and self._listed == self._wanted and self._is_current:
            decision(self._listed)

    def _on_chosen(self, use: Callable[[str], object]) -> None:
        if self._chosen and self._listed == self._wanted:
            use(self._chosen.id)

    def _fix(self) -> None:
        """It does what the effect says, which is about the outlined record."""
        keep = self._chosen.id if self._chosen else None
        self._decide(lambda listed: self._decisions.fix(listed, keep if listed.finding.keeps_one else None))

    def _keep(self, identifier: str) -> None:
        self._decide(lambda listed: self._decisions.fix(listed, identifier))

    def _set_aside(self, identifier: str) -> None:
        if self._listed and len(self._listed.finding.records) > 1:  # the finding stays, for its other records
            self._client.edits.write(lambda api: api.set_aside.set_rows_aside([identifier]))
        else:
            self._decide(lambda listed: self._decisions.set_aside(listed, identifier))

    def _merge(self) -> None:
        if chosen := self._chosen:
            self._decide(lambda listed: self._decisions.merge(listed, chosen, self._page.cards))

    def _show_more(self) -> None:
        self._size += _MORE_CARDS
        self.reload()

    def _list_records(self) -> None:
        if self._listed:
            scope = Scope(Mode.NAMED, place=" ".join(self._listed.finding.records))
            place = Place("finding", "In this finding", scope, when_empty="Its records are gone.")
            self._client.navigation.show_list.emit(place)

    def _go_to_store(self) -> None:
        if self._listed:
            self._client.navigation.go_to.emit(self._listed.finding.store)

    def _refuse(self, error: MemdeskError) -> None:
        self._client.edits.report(error)
        self._client.findings.outdate()
        self.reload()


def _suggested(finding: Finding) -> str | None:
    """A fix that is given no record keeps the first."""
    if not finding.keeps_one:
        return None
    return finding.suggested or (finding.records[0] if finding.fix else None)


def _dismissal_of(finding: Finding) -> str:
    if not finding.keeps_one:
        return "Leave as it is"
    is_pair = len(finding.records) == 2
    if finding.check is Check.CONFLICT:
        return "Both are right" if is_pair else "All are right"
    return "Keep both" if is_pair else "Keep all"


def _verdict_of(finding: Finding) -> str:
    if finding.verdict is None:
        return ""
    return f"Your model {'agrees' if finding.verdict.agrees else 'doubts this'}: {visible(finding.verdict.reason)}"
