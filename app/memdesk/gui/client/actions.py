"""What the user can do, as one list. The menus, the buttons and the list of keys are all made from it."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from memdesk.gui.client.places import Place
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button
from memdesk.model.columns import ColumnKey, PasteSpot
from memdesk.model.id_list import IdList
from memdesk.model.records import Record
from memdesk.model.searches import SavedSearch
from memdesk.views.pages import ConversationPage, Heading, Page

if TYPE_CHECKING:
    from memdesk.gui.client.client import Client


@dataclass(frozen=True)
class Selection:
    """What the user has in hand. An action gets this, and never the main window."""

    client: Client
    place: Place | None  # that of the list; None while no list is shown
    listed_ids: IdList
    selected_ids: Callable[[], IdList]  # a function, since a million ids take a moment
    page: Page | None  # what the detail pane shows
    record: Record | None  # the open record, or the message or note at which its session or file was opened
    search: SavedSearch  # what the search box holds
    sidebar_place: Place | None
    removable: str | None  # the source, vanished store or saved search that is chosen in the sidebar
    in_sidebar: bool
    column: ColumnKey | None  # that of the current cell
    spot: Callable[[], PasteSpot]
    unseen_line: int | None = None  # the cursor's, in a saved file, if the agent is not given that line
    marked_text: str = ""
    prompt: str = ""  # what is typed in Agent's view

    @property
    def parent(self) -> QWidget:
        return self.client.dialog_parent

    @property
    def heading(self) -> Heading | None:
        return self.page.heading if self.page else None

    @property
    def is_writable(self) -> bool:
        return self.heading is not None and not self.heading.store.read_only

    @property
    def is_session(self) -> bool:
        return isinstance(self.page, ConversationPage)

    @property
    def lists_records(self) -> bool:
        return self.place is not None and not self.place.scope.lists_history

    def has_records_in_hand(self) -> bool:
        return self.lists_records or self.heading is not None

    def ids_in_hand(self) -> Sequence[str]:
        """The selected rows, or else the open record, session or file."""
        selected = self.selected_ids() if self.lists_records else ()
        return selected or ([self.heading.id] if self.heading else [])


class Section(enum.Enum):
    """A group of entries in the menu bar: its menu, its place there, and its submenu if it has one.

    File is for sources and for data that comes in or goes out. Record acts on what is selected or open, and Tools on
    all memory.
    """

    NEW = "&File", 1
    ADD = "&File", 2
    SOURCES = "&File", 3
    ARCHIVE = "&File", 4
    PROGRAM = "&File", 5
    UNDO = "&Edit", 1
    CELLS = "&Edit", 2
    FIND = "&Edit", 3
    SEARCH = "&Edit", 4
    TRAIL = "&View", 1
    PLACES = "&View", 2
    PANES = "&View", 3
    LABELS = "&Record", 1, "&Label"
    MARK = "&Record", 1
    RECALL = "&Record", 2
    TAKE = "&Record", 3
    DELETE = "&Record", 4
    SESSION = "&Record", 5, "&Session"
    COLLECTION = "&Record", 5, "&File or store"
    CORRECT = "&Tools", 1
    REVIEW = "&Tools", 2, "&Review"
    RECALL_TESTS = "&Tools", 2, "Recall t&ests"
    TOOLS = "&Tools", 3
    MODELS = "&Tools", 4, "&Models"
    FORGET = "&Tools", 5
    HELP = "&Help", 1
    TOUR = "&Help", 2
    DEMO = "&Help", 3
    ABOUT = "&Help", 4

    def __init__(self, menu: str, place: int, submenu: str = "") -> None:
        self.menu, self.place, self.submenu = menu, place, submenu


class Spot(enum.Enum):
    """Where else an action can be offered."""

    RECORD_MENU = enum.auto()  # under More, and on a right click in the list
    HEADER_MENU = enum.auto()  # on a right click on a column's heading
    BEFORE_SEARCH = enum.auto()
    SIDEBAR_MENU = enum.auto()
    ADD_MENU = enum.auto()
    ABOVE_LIST = enum.auto()
    SEARCH_BOX = enum.auto()
    TOP_BAR = enum.auto()
    STATUS_BAR = enum.auto()
    WELCOME = enum.auto()


Condition = Callable[[Selection], object]
Keys = list[tuple[str, str]]  # those of one widget: what each does, and the key
Text = str | Callable[[Selection], str]


def _always(selection: Selection) -> bool:
    return True


@dataclass(frozen=True)
class Also:
    spot: Spot
    text: Text = ""  # by default, the action's own
    shown: Condition = _always
    tip: Text = ""


@dataclass(frozen=True)
class Action:
    id: str
    section: Section | None  # None for one that is in no menu of the menu bar
    text: Text  # as in a menu, with & before the letter to underline
    run: Callable[[Selection], object]
    key: str | QKeySequence.StandardKey | None = None
    enabled: Condition = _always
    checked: Condition | None = None
    also: tuple[Also, ...] = ()
    shown: Condition = _always  # in the menu bar
    key_is_for_list: bool = False  # elsewhere the key types a letter, or copies text


def on_heading(run: Callable[[Selection, Heading], object]) -> Callable[[Selection], None]:
    """For an action on the open record, session or file."""

    def run_if_open(selection: Selection) -> None:
        if selection.heading:
            run(selection, selection.heading)

    return run_if_open


class Actions(QObject):
    added = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.all: dict[str, Action] = {}
        self.entries: dict[str, QAction] = {}  # for the menu bar, by id
        self._buttons: list[tuple[Action, Also, QPushButton]] = []
        self._selection: Callable[[], Selection] | None = None

    def add(self, actions: Iterable[Action]) -> None:
        for action in actions:
            self.all[action.id] = action
            entry = self.entries[action.id] = QAction(self)
            entry.setCheckable(action.checked is not None)
            entry.triggered.connect(partial(self._on_entry, action.id))
            if action.key_is_for_list:
                entry.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            if isinstance(action.key, str):
                entry.setShortcut(QKeySequence(action.key))
            elif action.key is not None:
                entry.setShortcuts(action.key)
        self.added.emit()
        self.update()

    def for_list(self) -> list[QAction]:
        """Those whose key works only while the list has the focus."""
        return [self.entries[action.id] for action in self.all.values() if action.key_is_for_list]

    def follow(self, selection: Callable[[], Selection]) -> None:
        """Say how to learn what the user has in hand."""
        self._selection = selection
        self.update()

    def trigger(self, identifier: str, **instead: Any) -> None:
        """The keywords replace parts of the selection, for a button that belongs to one record."""
        assert self._selection is not None
        action, selection = self.all[identifier], replace(self._selection(), **instead)
        if action.enabled(selection):
            action.run(selection)
        self.update()

    def _on_entry(self, identifier: str, checked: bool = False) -> None:
        self.trigger(identifier)

    def buttons(self, spot: Spot, tone: str = "") -> dict[str, QPushButton]:
        """A button for each action of that spot, by id. They are kept up to date."""
        made = {}
        for action, also in self._at(spot):
            made[action.id] = button("", partial(self.trigger, action.id), tone)
            made[action.id].setCheckable(action.checked is not None)
            self._buttons.append((action, also, made[action.id]))
        return made

    def fill(self, menu: QMenu, spot: Spot, **instead: Any) -> None:
        """Put those of that spot's actions that can be used now into a menu that is about to open.

        The keywords replace parts of the selection.
        """
        assert self._selection is not None
        instead["in_sidebar"] = spot is Spot.SIDEBAR_MENU
        selection = replace(self._selection(), **instead)
        menu.clear()
        shown = [
            (action, also) for action, also in self._at(spot) if also.shown(selection) and action.enabled(selection)
        ]
        if spot is Spot.RECORD_MENU:  # what concerns the record's file comes after what concerns the record
            shown.sort(key=lambda pair: pair[0].section is Section.SOURCES)
        for _, group in groupby(shown, lambda pair: pair[0].section):
            menu.addSeparator()  # Qt leaves out one at the top
            for action, also in group:
                entry = menu.addAction(_spelled(also.text or action.text, selection))
                entry.triggered.connect(partial(self._on_popup_entry, action.id, instead))
                entry.setCheckable(action.checked is not None)
                _show_state(entry, action, selection)

    def pop_up(self, spot: Spot, widget: QWidget, point: QPoint) -> None:
        """Open a right-click menu at a point of the widget."""
        menu = QMenu(widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill(menu, spot)
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.popup(widget.mapToGlobal(point))

    def _on_popup_entry(self, identifier: str, instead: dict[str, Any], checked: bool = False) -> None:
        self.trigger(identifier, **instead)

    def update(self) -> None:
        """Bring every entry and button into line with the selection."""
        if self._selection is None:
            return
        selection = self._selection()
        for action in self.all.values():
            self.entries[action.id].setText(_spelled(action.text, selection))
            self.entries[action.id].setVisible(bool(action.shown(selection)))
            _show_state(self.entries[action.id], action, selection)
        for action, also, each in self._buttons:
            each.setText(_spelled(also.text or action.text, selection))
            each.setToolTip(wording.tooltip(_spelled(also.tip, selection)))
            each.setVisible(bool(also.shown(selection)))
            _show_state(each, action, selection)

    def in_menu_order(self) -> list[Action]:
        order = [*Section, None]
        return sorted(self.all.values(), key=lambda action: order.index(action.section))

    def _at(self, spot: Spot) -> list[tuple[Action, Also]]:
        return [(action, also) for action in self.in_menu_order() for also in action.also if also.spot is spot]


def _spelled(text: Text, selection: Selection) -> str:
    return text if isinstance(text, str) else text(selection)


def _show_state(control: QAction | QPushButton, action: Action, selection: Selection) -> None:
    control.setEnabled(bool(action.enabled(selection)))
    if action.checked:
        control.setChecked(bool(action.checked(selection)))
