"""The menus, which hold everything that the window can do, each with its key."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from memdesk.gui.client.places import ACTIVITY, REVIEW, SECTIONS
from memdesk.gui.features.settings import SettingsDialog
from memdesk.gui.shell.help import ShortcutsDialog, show_about
from memdesk.gui.shell.top_bar import SEARCH_KEY
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.files import reveal_in_folder
from memdesk.gui.widgets.messages import tell
from memdesk.model.stores import is_url
from memdesk.views.pages import Overview
from memdesk.workspace.log import log_path

if TYPE_CHECKING:
    from memdesk.gui.shell.window import MainWindow

_Key = QKeySequence.StandardKey
_REPLACE_KEY = "Ctrl+Alt+F" if sys.platform == "darwin" else "Ctrl+H"  # Cmd+H hides the program


class Menus:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self.actions: dict[str, QAction] = {}
        fillers = {"&File": self._file, "&Edit": self._edit, "&View": self._view, "Cu&rate": self._curate}
        fillers |= {"&Upkeep": self._upkeep, "&Help": self._help}
        self._menus = [window.menuBar().addMenu(title) for title in fillers]
        for menu, fill in zip(self._menus, fillers.values(), strict=True):
            fill(menu)

    def _add(self, menu: QMenu, text: str, run: Callable[[], object], key: _Key | str | None = None) -> QAction:
        action = self.actions[text.replace("&", "")] = menu.addAction(text)
        action.triggered.connect(lambda: run())
        if isinstance(key, str):
            action.setShortcut(QKeySequence(key))
        elif key is not None:
            action.setShortcuts(key)
        return action

    def _file(self, menu: QMenu) -> None:
        window, operations = self._window, self._window.operations
        self._add(menu, "&New record…", window.new_record, _Key.New)
        self._add(menu, "&Save", window.details.save, _Key.Save)
        menu.addSeparator()
        self._add(menu, "Add f&older…", operations.choose_folder, _Key.Open)
        self._add(menu, "Add &file…", operations.choose_files, "Ctrl+Shift+O")
        self._add(menu, "Add ser&ver…", lambda: operations.add_by_hand(server=True))
        self._add(menu, "Add &path with its format…", lambda: operations.add_by_hand(server=False))
        remove = self._add(menu, "&Remove source", lambda: operations.remove_source(window.sidebar.removable() or ""))
        menu.aboutToShow.connect(lambda: remove.setEnabled(window.sidebar.removable() is not None))
        self._add(menu, "Reveal in fo&lder", self._reveal, "Ctrl+Shift+R")
        menu.addSeparator()
        self._add(menu, "Se&ttings…", self._settings, "Ctrl+,").setMenuRole(QAction.MenuRole.PreferencesRole)
        self._add(menu, "&Quit", lambda: window.window().close(), "Ctrl+Q")

    def _edit(self, menu: QMenu) -> None:
        window = self._window
        # A text box that has the focus takes these keys for its own undo.
        self._add(menu, "&Undo", lambda: window.operations.undo(), _Key.Undo)
        self._add(menu, "&Redo", window.operations.redo, _Key.Redo)
        menu.addSeparator()
        self._add(menu, "&Delete selected", window.delete_selected)
        menu.addActions(
            [each for each in window.details.more_menu.actions() if each is not window.details.reveal_action]
        )
        self._add(menu, "Res&tore selected activity", window.restore_selected)
        self._add(menu, "&Overwritten edits…", window.operations.review_overwritten)
        self._add(menu, "Select &all rows", window.list.table.selectAll)
        menu.addSeparator()
        self._add(menu, "&Search all memory", window.focus_search, SEARCH_KEY)
        match_case = self._add(menu, "&Match case", window.top_bar.search.match_case.click, "Alt+C")
        match_case.setCheckable(True)
        window.top_bar.search.match_case.toggled.connect(match_case.setChecked)
        self._add(menu, "Search by mea&ning", window.top_bar.search.meaning.click, "Alt+M")
        self._add(menu, "Sa&ve this search", window.save_search, "Ctrl+D")
        self._add(menu, "&Find in text", window.find_here, _Key.Find)
        self._add(menu, "F&ilter this list", window.list.filter_button.click, "Ctrl+L")

    def _view(self, menu: QMenu) -> None:
        window = self._window
        for number, place in enumerate((*SECTIONS, REVIEW, ACTIVITY), 1):
            self._add(menu, place.title, partial(window.go_to, place.key), f"Ctrl+{number}")
        menu.addSeparator()
        sort_menu = window.list.sort_button.menu()
        sort_menu.setTitle("S&ort")
        menu.addMenu(sort_menu)
        self._add(menu, "Next &pane", window.focus_next_pane, "F6")
        self._add(menu, "&Look for changes now", window.look_now, _Key.Refresh)

    def _curate(self, menu: QMenu) -> None:
        curating = self._window.curating
        in_more = [
            self._add(menu, "&Trace a value…", curating.trace, "Ctrl+T"),
            self._add(menu, "Ta&gs and comment…", curating.annotate, "Ctrl+G"),
        ]
        self._window.details.more_menu.insertActions(self._window.details.similar_action, in_more)
        self._add(menu, "Find and &replace…", curating.replace, _REPLACE_KEY)
        self._add(menu, "&Plot discoveries", self._window.plot_discoveries)
        self._add(menu, "Bring back &dismissed findings", curating.review_dismissed)
        menu.addSeparator()
        self._add(menu, "&Snapshots…", curating.snapshots)
        self._add(menu, "&Export…", curating.export, "Ctrl+E")
        self._add(menu, "Restore a &bundle…", curating.restore)
        menu.addSeparator()
        self._add(menu, "&Forget permanently…", curating.forget)

    def _upkeep(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, "Generate &insights…", window.generate_insights)
        self._add(menu, "&Unused discoveries…", window.upkeep.expiry)
        menu.addActions([window.details.summarise_action, window.details.propose_action])
        menu.addSeparator()
        self._add(menu, "&Model for summaries and facts…", window.upkeep.endpoint)
        self._add(menu, "Model for &search by meaning…", window.set_up_meaning)

    def _help(self, menu: QMenu) -> None:
        window = self._window
        self._add(
            menu, "&Keyboard shortcuts", lambda: ShortcutsDialog(window, self._menus, window.review.keys).open(), "F1"
        )
        self._add(menu, "Try the &demo", window.demo_requested.emit)
        self._add(menu, "Run the simulated &agent", window.demo_bar.switch.click).setVisible(False)
        self._add(menu, "Show the &log", lambda: reveal_in_folder(window, str(log_path(window.home))))
        self._add(menu, "A&bout Memdesk", lambda: show_about(window))

    def _settings(self) -> None:
        window = self._window
        window.client.reads.ask(
            lambda reads: reads.general_settings(), lambda found: SettingsDialog(window, found).open()
        )

    def _reveal(self) -> None:
        """The open record's file, unless the user is in the sidebar."""
        window, place = self._window, self._window.sidebar.place()
        in_hand = window.details.heading.store.location if window.details.heading else None
        chosen = place.scope.place if place else None
        location = chosen or in_hand if window.sidebar.hasFocus() else in_hand or chosen
        if location and not is_url(location):
            reveal_in_folder(window, location)
        else:
            tell(window, "There is no file to show", ["Open a record, or choose a source, that lies in a file"])

    def show_overview(self, overview: Overview) -> None:
        for name, summary in (("Undo", overview.undo), ("Redo", overview.redo)):
            self.actions[name].setEnabled(summary is not None)
            self.actions[name].setText(f"&{name}: {wording.menu_text(summary)}" if summary else f"&{name}")
