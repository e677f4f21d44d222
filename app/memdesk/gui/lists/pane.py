"""The middle pane: a title, a filter, and the rows of one place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QStackedLayout

from memdesk.gui.client.actions import Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.completer import QueryCompleter
from memdesk.gui.client.places import ACTIVITY, RESULTS, SECTIONS, Look, Place
from memdesk.gui.lists.activity_filters import ActivityFilters
from memdesk.gui.lists.cell_editor import CellEditor
from memdesk.gui.lists.column_menus import ColumnMenus
from memdesk.gui.lists.columns import Arrangement, columns_for
from memdesk.gui.lists.facets import Facets
from memdesk.gui.lists.grid import Grid
from memdesk.gui.lists.heading import ListHeading
from memdesk.gui.lists.model import RowsModel
from memdesk.gui.lists.plot import PlotPanel
from memdesk.gui.lists.remarks import Remarks
from memdesk.gui.lists.row_painter import cell_height
from memdesk.gui.lists.table import MOST_FOLLOWED, Position
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import Banner, EmptyState, column, line_edit, panel, row
from memdesk.model.columns import ColumnKey, Order, PasteSpot
from memdesk.model.errors import MemdeskError
from memdesk.model.id_list import IdList
from memdesk.views.highlights import Query
from memdesk.views.pages import Listing, Mode, Scope

_WIDE_ENOUGH_FOR_FACETS = 720
_NO_LIMIT = 10**9


class _State(NamedTuple):
    """How the user left a place."""

    scope: Scope
    position: Position
    sideways: int
    is_plotted: bool


class ListPane(QFrame):
    current_changed = Signal(object)  # a row's id, or None

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.setObjectName("listPane")
        self.setMinimumWidth(372)
        self._client = client
        self.place = SECTIONS[0]
        self.scope = self.place.scope
        self._quiet = self._selects_all = False
        self._wanted: str | None = None
        self._wanted_rows: IdList | None = None
        self._fresh = True  # the rows on screen belong to another place or query
        self._announced: str | None = None
        self._leaving: Sequence[str] = ()
        self._shown = False
        self._states: dict[Place, _State] = {}
        self._returning: _State | None = None
        self._listing = Listing(IdList(), [])
        self.rows = RowsModel(client, self)
        self.table = Grid(self.rows)
        self.editor, self.columns = CellEditor(client, self.table), ColumnMenus(client, self.table)
        self.heading = ListHeading(client, self.columns.menu, self._sort)
        self.filter = line_edit("Filter", "Filter this list")
        self.activity_filters = ActivityFilters(client)
        self.completer = QueryCompleter(client, self.filter, shortest=1)
        self.remarks, self.facets = Remarks(self._use_query), Facets(client, self._use_query)
        self.plot = PlotPanel(client, self._use_query)
        self.banner, self.cell_problem, self.empty = Banner(), Banner(), EmptyState()
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self._body = QStackedLayout()
        self.table.setMinimumHeight(4 * cell_height() + 4)  # the heading and three rows: the plot gives way first
        self._body.addWidget(self.table)
        self._body.addWidget(self.empty)
        above = (
            self.heading,
            self.filter,
            self.activity_filters,
            self.remarks,
            self.banner,
            self.cell_problem,
            self.plot,
        )
        top = panel(column(*above, margins=(14, 12, 14, 10)))
        middle = column(top, self._body, self.table.sideways, self.heading.footer, spacing=0)
        middle.setStretch(1, 1)
        self.setLayout(row(self.facets, middle, spacing=0))
        self.filter.hide()
        self.activity_filters.hide()

    def _connect(self) -> None:
        client, table = self._client, self.table
        self.heading.filter_button.toggled.connect(self._show_filter)
        self.heading.filter_button.clicked.connect(lambda is_on: is_on and self.filter.setFocus())
        self.heading.plot_button.toggled.connect(self._show_plot)
        self.current_changed.connect(self.plot.mark)
        self.plot.row_picked.connect(self.select)
        self.plot.rows_picked.connect(self._select_rows)
        self.plot.narrowed.connect(lambda condition: self._use_query(f"{self.filter.text()} {condition}".strip()))
        self.filter.textChanged.connect(lambda text: self._ask_anew(replace(self.scope, query=text)))
        self.activity_filters.changed.connect(lambda wanted: self._ask_anew(replace(self.scope, activity=wanted)))
        self.columns.sorted.connect(self._sort)
        self.columns.rearranged.connect(self._rearrange)
        self.editor.said.connect(self.cell_problem.say)
        table.selectionModel().currentRowChanged.connect(self._announce)
        table.selectionModel().currentChanged.connect(lambda *_: self._explain_keys())
        table.verticalScrollBar().valueChanged.connect(self._grow_at_end)
        table.all_wanted.connect(self._load_and_select_all)
        table.delete_pressed.connect(lambda: client.actions.trigger("delete"))
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(self._open_row_menu)
        table.addActions(client.actions.for_list())
        client.stale.connect(self.reload)
        client.embedded.connect(self._on_embedded)
        client.navigation.rows_leaving.connect(self._advance_past)
        client.navigation.show_plot.connect(lambda: self.heading.plot_button.setChecked(True))
        client.navigation.next_row.connect(lambda: table.step(1))

    def _explain_keys(self) -> None:
        self.heading.explain_keys(is_on_field=self.table.is_on_field)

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

    @property
    def column(self) -> ColumnKey | None:
        """That of the current cell."""
        number = self.table.currentIndex().column()
        return self.rows.columns[number].key if self.rows.is_grid and number >= 0 else None

    def spot(self) -> PasteSpot:
        selected, column = self.table.selected_ids(), max(0, self.table.currentIndex().column())
        first = (self.rows.ids.find(selected[0]) if selected else 0) or 0
        shown, every = ([each.key for each in columns] for columns in (self.rows.columns, self.columns.columns))
        return PasteSpot(self.rows.hit_ids, selected, first, column, shown, every)

    def show_place(self, place: Place) -> None:
        """As the user left it."""
        self._keep_state()
        self.editor.save()
        self.place, self._wanted, self._shown = place, None, False
        self._returning = state = self._states.get(place)
        self.columns.arrangement = Arrangement(self._client.layout_settings, place.key if place in SECTIONS else "")
        scope = state.scope if state else replace(place.scope, sort=self.columns.arrangement.sort or place.scope.sort)
        filtered_by = scope.query if scope.mode is Mode.BROWSE else ""
        self.heading.filter_button.setChecked(bool(filtered_by))
        self.filter.setText(filtered_by)
        self.heading.plot_button.setChecked(bool(state and state.is_plotted))
        example = "formation_energy < -1" if place.look is Look.PROPERTIES else "after:7d"
        self.filter.setPlaceholderText(f"Filter this list, by words or as in {example}")
        self.heading.show_place(place)
        self.activity_filters.setVisible(scope.mode is Mode.ACTIVITY and not scope.activity.group)
        self.activity_filters.show_filter(scope.activity)
        self.facets.setVisible(self.shows_facets)
        self._shown, self._returning = True, state
        self.scope, self._fresh = scope, True
        self.reload()

    def _keep_state(self) -> None:
        # A figure of Overview must open its own entries the next time too.
        is_refiltered = self.place != ACTIVITY and self.scope.activity != self.place.scope.activity
        if self._shown and not self._fresh and self.place.key != RESULTS and not is_refiltered:
            is_plotted = self.heading.plot_button.isChecked()
            self._states[self.place] = _State(
                self.scope, self.table.position(), self.table.sideways.value(), is_plotted
            )

    @property
    def shows_facets(self) -> bool:
        """Until the user chooses, where there is room."""
        chosen = self._client.layout_settings.value("facets")
        return self.place.scope.is_table and (chosen == "shown" if chosen else self.width() >= _WIDE_ENOUGH_FOR_FACETS)

    def toggle_facets(self) -> None:
        self._client.layout_settings.setValue("facets", "hidden" if self.shows_facets else "shown")
        self._follow_with_facets()

    def _follow_with_facets(self) -> None:
        self.facets.setVisible(self.shows_facets)
        self.facets.follow(self.scope, self.columns.arrangement.counted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.shows_facets == self.facets.isHidden():
            self._follow_with_facets()

    def leave(self) -> None:
        """While it is hidden, no menu may act on its rows."""
        self._keep_state()
        self.editor.save()
        self.facets.stop()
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
        if not shown:
            self.filter.clear()

    def _show_plot(self, shown: bool) -> None:
        self.plot.setVisible(shown)
        self.plot.reload()

    def _select_rows(self, ids: IdList) -> None:
        self._wanted_rows = ids
        self.reload()

    def _load_and_select_all(self) -> None:
        """Meanwhile nothing is selected, so that no action takes the first rows for all."""
        self.table.clearSelection()
        self.scope, self._selects_all = replace(self.scope, limit=_NO_LIMIT), True
        self.reload()

    def _use_query(self, text: str) -> None:
        if self.scope.mode is Mode.BROWSE:
            self.heading.filter_button.setChecked(True)
            self.filter.setText(text)
        else:
            self._client.navigation.search.emit(text)

    def _sort(self, sort: tuple[Order, ...]) -> None:
        """The list goes to its top."""
        if self.place in SECTIONS:
            self.columns.arrangement.sort = sort
            self.columns.arrangement.save()
        self._ask_anew(replace(self.scope, sort=sort))

    def _rearrange(self) -> None:
        if not self._fresh:
            self._show(self.table.selected_ids(), replace(self._listing, rows=[], selection=self.table.selected_runs()))

    def _grow_at_end(self, value: int) -> None:
        if self.table.has_more and value == self.table.verticalScrollBar().maximum() > 0 and not self._selects_all:
            self.scope = replace(self.scope, limit=max(self.scope.limit, len(self.rows.ids) * 3))
            self.reload()

    def _ask_anew(self, scope: Scope) -> None:
        self.scope, self._fresh, self._returning, self._selects_all = scope, True, None, False
        self.reload()

    def reload(self) -> None:
        if not self._shown:
            return
        scope = self.scope
        at = self.table.position() if not self._fresh else self._returning.position if self._returning else Position()
        top = self._wanted or at.top
        followed = [i for i in dict.fromkeys((top, at.current, *at.selected[:MOST_FOLLOWED])) if i]
        selected = self._wanted_rows or (at.selected if len(at.selected) > MOST_FOLLOWED else IdList())
        worker = self._client.meaning if scope.meaning else self._client.reads
        for each, channel in product((self._client.meaning, self._client.reads), ("list", "first hits")):
            each.forget(channel)
        if self._fresh and scope.mode is Mode.SEARCH and not self._returning:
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
            self._show_rows(listing)
            self.table.fit_columns()
            self.table.scrollToTop()
            self._describe(listing)

    def _show_rows(self, listing: Listing) -> bool:
        """Returns whether rows or columns moved."""
        self.columns.columns = self.columns.arrangement.applied_to(columns_for(self.place.look, listing))
        self.table.has_more = listing.more
        return self.rows.show(self.scope, listing, [each for each in self.columns.columns if each.is_shown])

    def _refuse(self, error: MemdeskError) -> None:
        if self._fresh:  # the rows on screen answer another question
            self._show(IdList(), Listing(IdList(), []))
        self.banner.say(wording.sentence(str(error)))

    def _show(self, asked_for: IdList, listing: Listing) -> None:
        """An update never opens another row, even if the open one has gone: the user may be typing in it."""
        position, selection = self.table.position(), self.table.selectionModel()
        if (
            not (self._fresh or self._wanted_rows or self._selects_all)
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
        is_same_table, returning = self.rows.scope.kinds == self.scope.kinds, self._returning if self._fresh else None
        if starting:
            position = returning.position if returning else Position(column=position.column * is_same_table)
        elif position.current is None and self._announced:  # its row went for a while, and may be back
            position = replace(position, current=self._announced, selected=IdList([self._announced]))
        selection.currentRowChanged.disconnect(self._announce)
        has_moved = self._show_rows(listing)
        self.table.fit_columns()
        if has_moved or starting:
            self.table.return_to(position, listing, or_next=starting or advancing)
        if returning or not is_same_table:
            self.table.sideways.setValue(returning.sideways if returning else 0)
        wanted = listing.moved.get(self._wanted or "", self._wanted)
        if (number := listing.ids.find(wanted)) is not None:
            self.table.go_to(number)
        elif self._quiet:
            selection.clear()
        selection.currentRowChanged.connect(self._announce)
        self._select_as_wanted(listing)
        self._describe(listing)
        self.editor.follow_cell()
        self.plot.follow(self.scope, listing.columns, [*listing.left_out, *listing.sorted_last])
        self._follow_with_facets()
        if self._quiet:
            self._announced = self.table.current_id() or wanted
        # An open group of the activity gets another id when it grows.
        has_grown = self.scope.lists_history and self._announced in listing.moved
        if (starting or advancing or has_grown or wanted in listing.ids) and not self._quiet:
            self._announce()
        self._leaving = IdList() if advancing else self._leaving
        self._wanted, self._quiet, self._fresh, self._returning = None, False, False, None

    def _select_as_wanted(self, listing: Listing) -> None:
        if self._wanted_rows is not None and listing.selection:
            self.table.go_to(listing.selection[0][0])
            self.table.select_runs(listing.selection, listing.selection[0][0], self.table.currentIndex().column())
            self.table.setFocus()
        if self._selects_all and not listing.more:
            self.table.selectAll()
        self._wanted_rows, self._selects_all = None, self._selects_all and listing.more

    def _advance_past(self, ids: Sequence[str]) -> None:
        """The user is deleting these rows, so the next one is to open when they have gone."""
        self._leaving = ids

    def _announce(self, *_: object) -> None:
        self._announced = self.table.current_id()
        self.current_changed.emit(self._announced)

    def _describe(self, listing: Listing) -> None:
        self.heading.describe(self.place, self.scope, listing)
        self._explain_keys()
        remarks = {
            "Left out by {}:": [remark for remark in listing.left_out if not remark.is_included],
            "Included unjudged by {}:": [remark for remark in listing.left_out if remark.is_included],
            "Last in {}:": listing.sorted_last,
        }
        self.remarks.say(remarks, listing.chips)
        self._body.setCurrentWidget(self.table if listing.ids else self.empty)
        stores = self._client.inventory.stores if self._client.inventory else []
        here = [store for store in stores if self.scope.place in (store.location, *store.sources)]
        hints = list(map(wording.sentence, listing.hints))
        troubles = [wording.tilde(trouble) + "." for store in here for trouble in store.troubles]
        self.banner.say("\n".join([*troubles[:3], *(hints if listing.ids else ())]))
        if self.scope.query.strip():
            busy = ["Indexing is not finished."] if self._client.state.work or self._client.state.paused else []
            self.empty.say("No matches", " ".join([*hints, *busy]) or "Every word must match, in one record.")
        elif self.scope.activity != Scope().activity:
            self.empty.say("No matches", "No entry of the activity passes these filters.")
        else:
            waiting = not self._client.state.ready or self._client.state.work
            advice = self.place.when_empty
            if self.scope.place and not here and self._client.inventory and self._client.inventory.skipped:
                advice = "No memory was recognised here. File ▸ Skipped files lists what looked like it, and why."
            self.empty.say("Reading your stores…" if waiting else "Nothing here yet", advice)
