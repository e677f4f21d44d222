"""Under a corrected record: the other places that still hold its old value."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ShortLabel, button, column, empty, row, tab_through
from memdesk.model.changes import Origin
from memdesk.model.counts import counted
from memdesk.views.pages import RecordPage, Row

_MOST_SHOWN = 3
_BY_THE_USER = (Origin.USER, Origin.UNDO, Origin.REAPPLY)


class StaleCopies(QWidget):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client
        self._record: tuple[object, ...] = ()
        self.links: list[QPushButton] = []
        self._title, self._places = ShortLabel(tone="strong"), column(spacing=8)
        self.fix_button = button("Fix everywhere…", lambda: client.actions.trigger("trace"), "link")
        self.setLayout(column(row(self._title, None, self.fix_button), self._places, spacing=6))
        self.hide()

    def show_for(self, page: RecordPage) -> None:
        """Looked for once for each version of a record and each change of the user's, not at every agent's write."""
        client, record = self._client, page.record
        wanted = (record.id, record.content, client.inventory and client.inventory.undo)
        if wanted != self._record:
            if not self._record or self._record[0] != record.id:
                self.hide()
            self._record = wanted
            client.jobs.forget("stale_copies")
            if page.heading.edited and page.heading.edited.origin in _BY_THE_USER:
                client.jobs.ask(
                    lambda api: api.stale_copies.of(record), self._show, lambda _: self.hide(), channel="stale_copies"
                )
            else:
                self.hide()

    def _show(self, places: list[Row]) -> None:
        empty(self._places)
        self._title.setText(f"Old value in {counted(len(places), 'other place')}")
        self.links = [
            button("Open", partial(self._client.navigation.reveal.emit, place.id), "link")
            for place in places[:_MOST_SHOWN]
        ]
        for place, link in zip(places, self.links, strict=False):
            link.setAccessibleName(f"Open {place.where}")
            where = ShortLabel(" · ".join(filter(None, [place.where, wording.day(place.time)])), "small")
            self._places.addLayout(column(row(where, None, link), ShortLabel(place.text), spacing=0))
        tab_through(self.fix_button, *self.links)
        self.setVisible(bool(places))
