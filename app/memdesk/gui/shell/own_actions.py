"""The actions that move about the window, and so belong to no feature."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.places import Place
from memdesk.gui.lists.search_box import SEARCH_KEY
from memdesk.gui.shell.help import show_about
from memdesk.gui.widgets.files import reveal_in_folder
from memdesk.views.pages import Mode
from memdesk.workspace.log import log_path

if TYPE_CHECKING:
    from memdesk.gui.shell.window import MainWindow

_Key = QKeySequence.StandardKey
_PLACES_WITH_KEYS = 10


def first(window: MainWindow, places: Sequence[Place]) -> list[Action]:
    """Those that stand before the features' actions in their sections."""
    return [
        _retracing(window, "Back", "‹", -1, _Key.Back),
        _retracing(window, "Forward", "›", 1, _Key.Forward),
        *(_going_to(window, place, number) for number, place in enumerate(places)),
        Action(
            "edit-cell",
            Section.CELLS,
            "&Edit the cell",
            lambda _: window.list.editor.start(),
            "F2",
            _is_in_table,
            also=(Also(Spot.RECORD_MENU),),
        ),
        Action(
            "facets",
            None,
            "Facets",
            lambda _: window.list.toggle_facets(),
            enabled=_is_in_table,
            checked=lambda _: window.list.shows_facets,
        ),
        Action("search", Section.FIND, "&Search all memory", lambda _: window.focus_search(), SEARCH_KEY),
        Action("find", Section.FIND, "&Find in text", lambda _: window.find_here(), _Key.Find),
        Action(
            "filter",
            Section.FIND,
            "F&ilter this list",
            lambda _: window.list.heading.filter_button.click(),
            "Ctrl+L",
            _can_filter,
        ),
        Action(
            "match-case",
            Section.SEARCH,
            "&Match case",
            lambda _: window.top_bar.search.match_case.click(),
            "Alt+C",
            checked=lambda selection: selection.search.match_case,
        ),
        Action("shortcuts", Section.HELP, "&Keyboard shortcuts", lambda _: window.show_shortcuts(), "F1"),
        Action("log", Section.HELP, "Show the &log", _show_log),
        Action("about", Section.ABOUT, "A&bout Memdesk", lambda _: show_about(window)),
    ]


def last(window: MainWindow) -> list[Action]:
    """Those that stand after them."""
    return [
        Action("save", Section.NEW, "&Save", lambda _: window.details.save(), _Key.Save),
        Action("quit", Section.PROGRAM, "&Quit", lambda _: window.window().close(), "Ctrl+Q"),
        Action(
            "select-all", Section.CELLS, "Select &all rows", lambda _: window.list.table.selectAll(), None, _has_list
        ),
        Action("next-pane", Section.PANES, "Next &pane", lambda _: window.focus_next_pane(), "F6"),
    ]


def _retracing(window: MainWindow, name: str, sign: str, step: int, key: _Key) -> Action:
    also = (Also(Spot.BEFORE_SEARCH, sign, tip=name),)
    go, can_go = (lambda _: window.retrace(step)), (lambda _: window.trail.can_go(step))
    return Action(name.lower(), Section.TRAIL, name, go, key, can_go, also=also)


def _going_to(window: MainWindow, place: Place, number: int) -> Action:
    key = f"Ctrl+{number}" if number < _PLACES_WITH_KEYS else None
    return Action(f"go-{place.key}", Section.PLACES, place.title, lambda _: window.go_to(place.key), key)


def _has_list(selection: Selection) -> bool:
    return selection.place is not None


def _can_filter(selection: Selection) -> bool:
    return selection.place is not None and selection.place.scope.mode is Mode.BROWSE


def _is_in_table(selection: Selection) -> bool:
    return selection.place is not None and selection.place.scope.is_table


def _show_log(selection: Selection) -> None:
    reveal_in_folder(selection.parent, str(log_path(selection.client.home)))
