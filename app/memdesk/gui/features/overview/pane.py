"""Overview: a timeline, what the agents learned, changed and dropped in the chosen period, and what needs the user."""

from __future__ import annotations

from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import QElapsedTimer, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.feature_pane import FeaturePane
from memdesk.gui.client.places import Place, part_of_activity
from memdesk.gui.features.overview.cards import Card, figure, line, old_and_new
from memdesk.gui.features.overview.timeline import KEYS, Timeline
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import Banner, ShortLabel, button, choice_box, column, label, panel, row, scrolling
from memdesk.gui.widgets.flow import FlowLayout
from memdesk.gui.widgets.links import TextLink
from memdesk.gui.widgets.source_box import SourceBox
from memdesk.model.activity import ActivityFilter, Actor, Deed
from memdesk.model.counts import counted
from memdesk.model.errors import MemdeskError
from memdesk.model.overview import Need, Overview, needs_among
from memdesk.model.periods import Period, Unit, days_up_to
from memdesk.model.records import Kind
from memdesk.views.overview_pages import Loss, OverviewPage
from memdesk.views.pages import Mode, Scope

Parts = list[QWidget | QLayout]
# While agents write, it takes at most this share of the worker's time.
_SHARE_OF_TIME, _SHORTEST_PAUSE_MS = 0.2, 200
_CHANNEL = "overview"
_ROOM_FOR_THREE = 780


class OverviewPane(FeaturePane):
    place = Place("overview", "Overview", Scope(), "squares-four")
    is_first = True

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self.setObjectName("listPane")
        self.keys += KEYS
        self.page: OverviewPage | None = None
        self._period: Period | None = None  # until the user chooses one
        self._is_asking = self._is_behind = False
        self._took, self._pause = QElapsedTimer(), QTimer(self, singleShot=True)
        self._next_turn = QTimer(self, singleShot=True, interval=1)
        self.title, self.dates, self.caveat = (
            label("Overview", "title"),
            ShortLabel(tone="muted"),
            label("", "small", wrap=True),
        )
        self.source, self.unit = SourceBox(), choice_box("Each bar is", [f"By {unit}" for unit in Unit])
        self.unit.setMinimumContentsLength(8)
        self.compare_button = button("Compare…", self._compare)
        self.timeline, self.problem, self.outside = Timeline(), Banner(), Card("Not shown", is_bare=True)
        self.learned, self.lost, self.needs = Card("Learned"), Card("Changed and dropped"), Card("Needs you")
        self.close_button = button("Close the record", self.moved_on.emit, "link")
        self._lay_out()
        self.timeline.chosen.connect(self._choose_period)
        self.source.chosen.connect(self._ask)
        self.unit.activated.connect(self._ask)
        self._pause.timeout.connect(self._catch_up)
        self._next_turn.timeout.connect(self._show_other_cards)
        client.stale.connect(self._outdate)
        client.inventory_changed.connect(lambda inventory: self.source.show_sources(inventory.source_names))
        client.findings.changed.connect(self._show_needs)
        client.findings.progressed.connect(self._show_needs)

    def _lay_out(self) -> None:
        key = [
            row(label("■", tone), label(tone.capitalize(), "small"), spacing=4)
            for tone in ("learned", "changed", "dropped")
        ]
        hint = ShortLabel("Drag, or use the arrow keys, to choose a period", "small")
        chart = column(row(*key, None, hint, spacing=12), self.timeline, self.caveat, self.outside, spacing=4)
        cards = self._cards = row(self.learned, self.lost, self.needs, spacing=12)
        choices = row(self.unit, self.source, self.compare_button)
        heading = self._heading = row(row(self.title, self.dates, None, self.close_button), choices)
        heading.setStretch(0, 1)
        top = panel(column(chart, margins=(14, 12, 14, 10)), "card")
        self.setLayout(
            column(scrolling(column(heading, self.problem, top, cards, None, spacing=12, margins=(22, 16, 22, 16))))
        )
        self.setFocusProxy(self.timeline)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Beside an open record, there is room for only one card across."""
        super().resizeEvent(event)
        is_wide = self.width() >= _ROOM_FOR_THREE
        for layout in (self._heading, self._cards):
            layout.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)
        for number, share in enumerate((6, 5, 4)):
            self._cards.setStretch(number, share if is_wide else 0)

    def note_details(self, *, are_open: bool) -> None:
        self.close_button.setVisible(are_open)

    def load(self) -> None:
        self._ask()

    def _compare(self) -> None:
        scope = Scope(place=self.source.location, period=self.page.overview.period if self.page else None)
        self._client.actions.trigger("compare", sidebar_place=replace(self.place, scope=scope))

    def _choose_period(self, period: Period) -> None:
        self._period = period
        self._show_title(period)
        self._ask()

    def _outdate(self) -> None:
        self._is_behind = True
        self._catch_up()

    def _catch_up(self) -> None:
        if self._is_behind and self.isVisible() and not (self._is_asking or self._pause.isActive()):
            self._ask()

    @property
    def is_busy(self) -> bool:
        return self._next_turn.isActive() or (self._is_behind and self.isVisible())

    def _ask(self, *_: object) -> None:
        period, source, unit = self._period, self.source.location, list(Unit)[self.unit.currentIndex()]
        self._is_asking, self._is_behind = True, False
        self._took.start()

        def refused(error: MemdeskError) -> None:
            self._answered(wording.sentence(str(error)))

        def show_or_ask_for_job(page: OverviewPage | None) -> None:
            if page:
                self._show(page)
            else:
                jobs.ask(
                    lambda api: api.overview_view.page(period, source, unit), self._show, refused, channel=_CHANNEL
                )

        reads, jobs = self._client.reads, self._client.jobs
        jobs.forget(_CHANNEL)
        reads.ask(
            lambda api: api.overview_view.page_if_quick(period, source, unit),
            show_or_ask_for_job,
            refused,
            channel=_CHANNEL,
        )

    def _answered(self, problem: str) -> None:
        self._is_asking = False
        self._pause.start(max(_SHORTEST_PAUSE_MS, int(self._took.elapsed() / _SHARE_OF_TIME)))
        self.problem.say(problem)

    def _show(self, page: OverviewPage) -> None:
        self._answered("")
        self.page, overview = page, page.overview
        self._show_title(overview.period)
        self.timeline.show_bars(overview.bars, overview.unit, overview.period)
        self.caveat.setText(overview.caveat)
        outside = (overview.bars[0].period, overview.earlier, overview.future, overview.undated)
        self.outside.renew(outside, partial(self._outside_parts, overview))
        self.learned.renew((overview.learned, page.learned), partial(self._learned_parts, page))
        self._next_turn.start()  # building all cards at once would hold up the keyboard

    def _show_other_cards(self) -> None:
        assert self.page is not None
        page, overview = self.page, self.page.overview
        self.lost.renew((overview.changed, overview.dropped, page.losses), partial(self._lost_parts, page))
        self._show_needs()

    def _show_title(self, period: Period) -> None:
        is_last_week = period == days_up_to(date.today(), 7)
        self.title.setText("The last 7 days" if is_last_week else wording.period(period))
        self.dates.setText(wording.period(period) if is_last_week else counted(period.days, "day"))

    def _outside_parts(self, overview: Overview) -> Parts:
        first, tomorrow = overview.bars[0].period.first, date.today() + timedelta(1)
        links = [
            TextLink(f"{counted(count, 'record')} {text}", partial(self._list_learned, period), tone="small")
            for count, text, period in (
                (overview.earlier, "from before these bars", Period(last=first - timedelta(1))),
                (overview.future, "dated after today", Period(first=tomorrow)),
                (overview.undated, "without a time", None),
            )
            if count
        ]
        flow = FlowLayout()
        for each in (label("Not shown:", "small"), *links):
            each.setContentsMargins(0, 0, 8, 0)
            flow.addWidget(each)
        return [flow] if links else []

    def _learned_parts(self, page: OverviewPage) -> Parts:
        learned, total = page.overview.learned, sum(page.overview.learned.values())
        if not total:
            return [label("Your agents learned nothing", "strong"), label("Choose another period above.", "small")]
        kinds = FlowLayout()
        for kind, count in learned.items():
            kinds.addWidget(TextLink(counted(count, kind), partial(self._list_learned_now, kind), tone="chip"))
        heading = figure(counted(total, "thing"), total, self._list_learned_now)
        return [
            row(label("Your agents learned", "strong"), heading, None, spacing=4),
            kinds,
            *(line(each.text, each.where, partial(self.edit_requested.emit, each.id)) for each in page.learned),
        ]

    def _lost_parts(self, page: OverviewPage) -> Parts:
        changed, dropped = page.overview.changed, page.overview.dropped
        if not (changed or dropped):
            return [
                label("They changed and dropped nothing", "strong", wrap=True),
                label("As far as Memdesk saw.", "small"),
            ]
        figures = (
            figure(f"changed {changed:,}", changed, partial(self._list_losses, "Changed", Deed.EDITED)),
            label("and", "strong"),
            figure(f"dropped {dropped:,}", dropped, partial(self._list_losses, "Dropped", Deed.DELETED)),
        )
        return [row(label("They", "strong"), *figures, None, spacing=4), *map(self._loss_line, page.losses)]

    def _loss_line(self, loss: Loss) -> QLayout:
        restore = TextLink("Restore", partial(self._client.edits.revert, [loss.entry], loss.is_removal), tone="small")
        detail = f"{wording.day_and_time(loss.time)} · {loss.where}"
        run = partial(self._list_activity, loss.text, loss.entries)
        return line(loss.text, detail, run, restore, between=old_and_new(loss.old, loss.new))

    def _show_needs(self) -> None:
        findings = self._client.findings
        if self.page and self.isVisible():
            found = needs_among(listed.finding for queue in findings.queues.values() for listed in queue)
            needs = [*self.page.overview.needs, *found]
            if not findings.is_checked:
                state = "The checks are running" if findings.progress else "Open Review to run the checks"
                needs.append(Need("Not checked yet", findings.problem or state, place="review"))
            self.needs.renew(needs, partial(self._need_parts, needs))

    def _need_parts(self, needs: list[Need]) -> Parts:
        lines: Parts = [
            line(need.text, need.detail, partial(self._follow, need) if any(need[2:]) else None, tone="")
            for need in needs
        ]
        heading = row(label("Needs you", "strong"), ShortLabel("in any source", "small"), None)
        return [heading, *(lines or [label("Nothing is urgent.", "small")])]

    def _follow(self, need: Need) -> None:
        if need.action:
            self._client.actions.trigger(need.action)
        elif need.finding:
            self._client.navigation.show_finding.emit(need.finding)
        else:
            self._client.navigation.go_to.emit(need.place)

    def _list_learned_now(self, kind: Kind | None = None) -> None:
        assert self.page is not None
        self._list_learned(self.page.overview.period, kind)

    def _list_learned(self, period: Period | None, kind: Kind | None = None) -> None:
        scope = Scope(Mode.LEARNED, (kind,) if kind else tuple(Kind), self.source.location, period=period)
        title = f"Learned: {wording.period(period)}" if period else "Without a time"
        self._client.navigation.show_list.emit(Place("learned", title, scope, when_empty="These records have gone."))

    def _list_losses(self, title: str, deed: Deed) -> None:
        assert self.page is not None
        wanted = ActivityFilter(Actor.AGENTS, frozenset([deed]), self.source.location, self.page.overview.period)
        self._list_activity(f"{title} by agents", wanted)

    def _list_activity(self, title: str, wanted: ActivityFilter) -> None:
        self._client.navigation.show_list.emit(part_of_activity(title, wanted))
