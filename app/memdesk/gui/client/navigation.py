"""How any part of the window asks to go somewhere. The shell listens."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal

from memdesk.gui.client.places import evidence_for


class Navigation(QObject):
    reveal = Signal(str)  # open the record with this id
    go_to = Signal(str)  # choose the sidebar's place with this key, as soon as it has one
    show_finding = Signal(str)  # open the finding with this key in Review
    show_recall_test = Signal(int)  # select the recall test with this id
    recall_tests_imported = Signal(str)  # go to the recall tests, and say this there
    show_list = Signal(object)  # a Place that has no entry in the sidebar
    search = Signal(str)  # put this query into the search box
    search_by_meaning = Signal(bool)
    rows_leaving = Signal(object)  # the user is deleting these rows, so the next one is to open
    show_plot = Signal()  # above the list
    next_row = Signal()
    waiting = Signal(str)  # say this in place of the welcome page, until there are sources
    open_demo = Signal()
    open_own_window = Signal(list)  # from the demo, with the paths to add there

    def show_evidence(self, handle: str) -> None:
        self.show_list.emit(evidence_for(handle))
