"""Importing a table."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QLayout, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.features.tables.destination import DestinationFields
from memdesk.gui.widgets.basics import button, captioned, choice_box, line_edit, row
from memdesk.gui.widgets.files import ask_path
from memdesk.views.pages import Destination

_DECIMAL_MARKS = {"As the file shows": None, "Comma": "comma", "Point": "point"}


class ImportDialog(PlanDialog):
    def __init__(self, client: Client, destinations: Sequence[Destination]) -> None:
        super().__init__(client, "Import a table", "Import")
        self.file = line_edit("File", "CSV, TSV, XLSX or JSON lines")
        self.destination = DestinationFields(destinations, client.store_names)
        self.key, self.sheet = line_edit("Key column", "The name or the id"), line_edit("Sheet", "The first")
        self.decimal = choice_box("Decimal mark", list(_DECIMAL_MARKS))
        self.preview_button = button("Preview", self._preview)
        body: list[QWidget | QLayout] = [
            row(self.file, button("Choose…", lambda: ask_path(self, "Import a table", "open", self._use_file))),
            self.destination,
            row(*map(captioned, (self.key, self.sheet, self.decimal))),
            row(self.preview_button, self.progress, None),
            self.lines,
        ]
        self.lay_out(body, [None, button("Cancel", self.reject), self.confirm], 640)
        self.preview_button.setDefault(True)  # Enter in a box must not write
        for signal in (self.file.textChanged, self.key.textChanged, self.sheet.textChanged, self.destination.edited):
            signal.connect(self._outdate)
        for signal in (self.destination.chosen, self.decimal.currentIndexChanged):
            signal.connect(self._preview)
        self._outdate()

    def _use_file(self, path: str) -> None:
        self.file.setText(path)
        self._preview()

    def _outdate(self) -> None:
        self.drop_plan("Press Enter to see what would change" if self.file.text() else "Choose a file")

    def _preview(self) -> None:
        file, (store, collection, user) = self.file.text().strip(), self.destination.wanted()
        key, sheet = (box.text().strip() or None for box in (self.key, self.sheet))
        decimal = _DECIMAL_MARKS[self.decimal.currentText()]
        if file:
            self.load_by_rehearsal(
                lambda api: api.tables.import_file(
                    file, store, key=key, sheet=sheet, decimal=decimal, collection=collection, user=user
                ),
                "Nothing would change",
            )
