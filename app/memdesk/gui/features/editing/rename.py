"""Renaming a note's file."""

from __future__ import annotations

from PySide6.QtCore import Signal

from memdesk.gui.client.client import Client
from memdesk.gui.widgets.basics import button, line_edit
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.changes import Change
from memdesk.views.pages import Heading


class RenameDialog(Dialog):
    renamed = Signal(object)

    def __init__(self, client: Client, heading: Heading) -> None:
        super().__init__(client.dialog_parent, f"Rename “{heading.title}”")
        self._client, self._heading = client, heading
        self.name = line_edit("New name")
        self.name.setText(heading.collection.rpartition("/")[2])
        self.name.setSelection(0, len(self.name.text().removesuffix(".md")))
        self.confirm = button("Rename", self._rename, "primary")
        self.lay_out([self.name], [None, button("Cancel", self.reject), self.confirm], 460)

    def _rename(self) -> None:
        store, collection, name = self._heading.store.location, self._heading.collection, self.name.text()
        self._client.writes.ask(
            lambda api: api.editing.rename_file(store, collection, name), self._done, self.refuse, owner=self
        )

    def _done(self, change: Change | None) -> None:
        if change:
            self.renamed.emit(change)
        self.accept()
