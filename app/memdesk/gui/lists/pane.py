"""The middle pane: a title, a filter, and the rows of one place."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import product

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QStackedLayout

from memdesk.gui.client.actions import Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.completer import QueryCompleter
from memdesk.gui.client.places import SECTIONS, Look, Place
from memdesk.gui.lists.model import RowsModel, columns_for
from memdesk.gui.lists.plot import PlotPanel
from memdesk.gui.lists.remarks import Remarks
from memdesk.gui.lists.table import MOST_FOLLOWED, Position, Table
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import Banner, EmptyState, ShortLabel, button, column, label, line_edit, panel, row
from memdesk.model.errors import MemdeskError
from memdesk.model.id_list import IdList
from memdesk.views.highlights import Query
from memdesk.views.pages import Listing, Mode, Scope

_SORTS = (
    ("Newest first", "time", True),
    ("Oldest first", "time", False),
    ("By name", "title", False),
    ("Largest first", "size", True),
)


class ListPane(QFrame):
    current_changed = Signal(object)  # a row's id, or None

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.setObjectName("listPane")
        self.setMinimumWidth(372)
        self._client = client
        self.place = SECTIONS[0]
        self.scope = self.place.scope
        self._more = self._quiet = False
        self._wanted: str | None = None
        self._fresh = True  # the rows on screen belong to another place or query
        self._announced: str | None = None
        self._leaving = IdList()
        self._shown = False
        self.rows = RowsModel(client, self)
        self.table = Table(self.rows)
        self.title, self.count = ShortLabel(tone="title"), label(tone="muted")
        self.filter = line_edit("Filter", "Filter this list")
        self.completer = QueryCompleter(client, self.filter, shortest=1)
        self.remarks = Remarks(self._use_query)
        self._listing = Listing(IdList(), [])
        self.filter_button, self.sort_button = button("Filter"), button("Sort")
        self.filter_button.setCheckable(True)
        self.buttons = client.actions.buttons(Spot.ABOVE_LIST, "tight")
        self.hit_rate = ShortLabel(tone="small")
        self.plot, self.plot_button = PlotPanel(client, self.select, self._narrow, self._use_query), button("Plot")
        self.plot_button.setCheckable(True)
        own_buttons = (self.filter_button, self.sort_button, self.plot_button)
        for each in own_buttons:
            each.setProperty("tone", "tight")
        self.banner, self.empty = Banner(), EmptyState()
        self._body = QStackedLayout()
        self._body.addWidget(self.table)
        self._body.addWidget(self.empty)
        heading = row(self.title, self.count, None, self.hit_rate, *own_buttons, *self.buttons.values(), spacing=6)
        heading.addStrut(self.filter_button.sizeHint().height() + 6)
        top = panel(column(heading, self.filter, self.remarks, self.banner, self.plot, margins=(18, 12, 14, 10)))
        layout = column(top, self._body, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.filter.hide()
        self._connect()

    def _connect(self) -> None:
        menu = QMenu(self)
        for name, order, descending in _SORTS:
            menu.addAction(name, partial(self._sort, order, descending, False))
        self.sort_button.setMenu(menu)
        self.filter_button.toggled.connect(self._show_filter)
        self.plot_button.toggled.connect(self._show_plot)
        self.current_changed.connect(self.plot.mark)
        self.filter.textChanged.connect(lambda text: self._ask_anew(replace(self.scope, query=text)))
        self.table.horizontalHeader().sectionClicked.connect(self._sort_by_column)
        self.table.selectionModel().currentRowChanged.connect(self._announce)
        self.table.verticalScrollBar().valueChanged.connect(self._grow_at_end)
        self._client.stale.connect(self.reload)
        self._client.embedded.connect(self._on_embedded)
        self._client.navigation.rows_leaving.connect(self._advance_past)
        self.table.delete_pressed.connect(lambda: self._client.actions.trigger("delete"))
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._open_row_menu)

    def _on_embedded(self) -> None:
        if self.scope.meaning:
            self.reload()

    def _open_row_menu(self, point: QPoint) -> None:
        if self.table.indexAt(point).isValid():
            self._client.actions.pop_up(Spot.RECORD_MENU, self.table.viewport(), point)

    @property
    def query(self) -> Query:
        """What to highlight in the open row."""
        return self._listing.closest_marks.get(self.table.current_id() or "", self._listing.marks)

    def show_place(self, place: Place) -> None:
        self.place, self._wanted, self._shown = place, None, True
        browsing = place.scope.mode is Mode.BROWSE
        self.filter_button.setChecked(False)
        self.plot_button.setChecked(False)
        example = "formation_energy < -1" if place.look is Look.PROPERTIES else "after:7d"
        self.filter.setPlaceholderText(f"Filter this list, by words or as in {example}")
        self.title.setText(place.title)
        self.filter_button.setVisible(browsing)
        self.sort_button.setVisible(browsing and place.look is Look.CARDS and place.key != "insights")
        for each in (self.hit_rate, self.plot_button):
            each.setVisible(place.look is Look.PROPERTIES)
        self._ask_anew(place.scope)

    def leave(self) -> None:
        """While it is hidden, no menu may act on its rows."""
        self._shown = False
        for worker, channel in product((self._client.meaning, self._client.reads), ("list", "first hits")):
            worker.forget(channel)
        self.table.selectionModel().clear()

    def select(self, identifier: str, *, quietly: bool = False) -> None:
        """Go to a row, or to the session or file that holds a record. `quietly` if the detail pane has it already."""
        self._wanted, self._quiet = identifier, quietly
        self.reload()

    def _show_filter(self, shown: bool) -> None:
        self.filter.setVisible(shown)
        if shown:
            self.filter.setFocus()
        else:
            self.filter.clear()

    def _show_plot(self, shown: bool) -> None:
        self.plot.setVisible(shown)
        self.plot.reload()

    def _narrow(self, condition: str) -> None:
        self._use_query(f"{self.filter.text()} {condition}".strip())

    def _use_query(self, text: str) -> None:
        if self.scope.mode is Mode.BROWSE:
            self.filter_button.setChecked(True)
            self.filter.setText(text)
        else:
            self._client.navigation.search.emit(text)

    def _sort(self, order: str, descending: bool, is_cell: bool) -> None:
        self._wanted = self.table.current_id()
        self._ask_anew(replace(self.scope, order=order, descending=descending, order_is_cell=is_cell))

    def _sort_by_column(self, number: int) -> None:
        chosen = self.rows.columns[number]
        again = (chosen.order, chosen.is_cell) == (self.scope.order, self.scope.order_is_cell)
        self._sort(chosen.order, not self.scope.descending if again else chosen.order == "time", chosen.is_cell)

    def _grow_at_end(self, value: int) -> None:
        if self._more and value == self.table.verticalScrollBar().maximum() > 0:
            self._more = False
            self.scope = replace(self.scope, limit=self.scope.limit * 3)
            self.reload()

    def _ask_anew(self, scope: Scope) -> None:
        self.scope, self._fresh = scope, True
        self.reload()

    def reload(self) -> None:
        if not self._shown:
            return
        scope = self.scope
        at = Position() if self._fresh else self.table.position()
        top = self._wanted or at.top
        followed = [i for i in dict.fromkeys((top, at.current, *at.selected[:MOST_FOLLOWED])) if i]
        selected = at.selected if len(at.selected) > MOST_FOLLOWED else IdList()
        worker = self._client.meaning if scope.meaning else self._client.reads
        for each, channel in product((self._client.meaning, self._client.reads), ("list", "first hits")):
            each.forget(channel)
        if self._fresh and scope.mode is Mode.SEARCH:
            self._client.reads.ask(lambda api: api.lists.first_hits(scope), self._show_first_hits, channel="first hits")
        worker.ask(
            lambda api: api.lists.listing(scope, top, followed, selected),
            partial(self._show, selected),
            self._refuse,
            channel="list",
        )

    def _show_first_hits(self, listing: Listing) -> None:
        """Only to look at: no row is opened until the ranking has settled their order."""
        if self._fresh and listing.ids:
            self.rows.show(self.scope, listing, columns_for(self.place.look, listing))
            self.table.fit_columns()
            self.table.scrollToTop()
            self._describe(listing)

    def _refuse(self, error: MemdeskError) -> None:
        if self._fresh:  # the rows on screen answer another question
            self._show(IdList(), Listing(IdList(), []))
        self.banner.say(wording.sentence(str(error)))

    def _show(self, asked_for: IdList, listing: Listing) -> None:
        """An update never opens another row, even if the open one has gone: the user may be typing in it."""
        position, selection = self.table.position(), self.table.selectionModel()
        if (
            not self._fresh
            and position.selected != asked_for
            and max(map(len, (position.selected, asked_for))) > MOST_FOLLOWED
        ):
            self.reload()  # the user has changed a large selection meanwhile
            return
        # While the user is still in the search box, a first exact hit takes over from the closest matches.
        focus = self.window().focusWidget()
        is_first_hit = self._listing.hits == range(0) and listing.hits != range(0) and bool(listing.ids)
        takes_over = is_first_hit and focus is not None and focus.objectName() == "search"
        self._listing = listing
        advancing = position.current in self._leaving and position.current not in listing.ids
        starting = self._fresh or takes_over or (self._announced is None and not self.rows.ids)
        if starting:
            position = Position(scroll=(position.scroll[0] if self.rows.scope.kinds == self.scope.kinds else 0, 0))
        elif position.current is None and self._announced:  # its row went for a while, and may be back
            position = replace(position, current=self._announced, selected=IdList([self._announced]))
        selection.currentRowChanged.disconnect(self._announce)
        if self.rows.show(self.scope, listing, columns_for(self.place.look, listing)) or starting:
            self.table.fit_columns()
            self.table.return_to(position, listing, or_next=starting or advancing)
        wanted = listing.moved.get(self._wanted or "", self._wanted)
        if (number := listing.ids.find(wanted)) is not None:
            self.table.go_to(number)
        elif self._quiet:
            selection.clear()
        selection.currentRowChanged.connect(self._announce)
        self._describe(listing)
        self.plot.follow(self.scope, listing.columns)
        if self._quiet:
            self._announced = self.table.current_id() or wanted
        if (starting or advancing or wanted in listing.ids) and not self._quiet:
            self._announce()
        self._leaving = IdList() if advancing else self._leaving
        self._wanted, self._quiet, self._fresh, self._more = None, False, False, listing.more

    def _advance_past(self, ids: IdList) -> None:
        """The user is deleting these rows, so the next one is to open when they have gone."""
        self._leaving = ids

    def _announce(self, *_: object) -> None:
        self._announced = self.table.current_id()
        self.current_changed.emit(self._announced)

    def _describe(self, listing: Listing) -> None:
        hits = len(listing.ids if listing.hits is None else listing.hits)
        others = f" exact, {len(listing.ids) - hits:,} more" if hits < len(listing.ids) else ""
        self.count.setText(f"{hits:,}{'+' if listing.more else ''}{others}")
        remarks = {
            "Left out by {}:": [remark for remark in listing.left_out if not remark.is_included],
            "Included unjudged by {}:": [remark for remark in listing.left_out if remark.is_included],
            "Last in {}:": listing.sorted_last,
        }
        self.remarks.say(remarks, listing.chips)
        self._body.setCurrentWidget(self.table if listing.ids else self.empty)
        stores = self._client.overview.stores if self._client.overview else []
        hits, lookups = self._client.overview.lookups if self._client.overview else (0, 0)
        self.hit_rate.setText(
            f"Hit rate {hits / lookups:.0%} of {wording.counted(lookups, 'lookup')} " if lookups else ""
        )
        here = [store for store in stores if self.scope.place in (store.location, *store.sources)]
        hints = list(map(wording.sentence, listing.hints))
        troubles = [wording.tilde(trouble) + "." for store in here for trouble in store.troubles]
        self.banner.say("\n".join([*troubles[:3], *(hints if listing.ids else ())]))
        if self.scope.query.strip():
            busy = ["Indexing is not finished."] if self._client.state.work or self._client.state.paused else []
            self.empty.say("No matches", " ".join([*hints, *busy]) or "Every word must match, in one record.")
        else:
            waiting = not self._client.state.ready or self._client.state.work
            self.empty.say("Reading your stores…" if waiting else "Nothing here yet", self.place.when_empty)
