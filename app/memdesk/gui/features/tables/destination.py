"""Choosing the store that records are copied or imported into, and the place within it."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import captioned, choice_box, label, line_edit, row
from memdesk.model.store_names import StoreNames
from memdesk.views.pages import Destination


class DestinationFields(QWidget):
    edited = Signal()
    chosen = Signal()

    def __init__(self, destinations: Sequence[Destination], names: StoreNames) -> None:
        super().__init__()
        self._destinations = destinations
        names = names.including(destination.store for destination in destinations)
        self.store = choice_box("Store", [f"{names.of(d.store)} ({d.framework})" for d in destinations])
        self.collection, self.user = choice_box("Collection", []), line_edit("User", "As it is")
        self.collection.setEditable(True)
        self.collection.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.collection.setCompleter(None)  # type: ignore[arg-type]
        self._collection_name = label(tone="small")
        layout = row(captioned(self.store), captioned(self.collection, self._collection_name), captioned(self.user))
        for number, share in enumerate((5, 3, 2)):
            layout.setStretch(number, share)
        self.setLayout(layout)
        self._adapt()
        self.store.currentIndexChanged.connect(self._adapt)
        self.store.currentIndexChanged.connect(self.chosen)
        self.collection.activated.connect(self.chosen)
        self.collection.editTextChanged.connect(self.edited)
        self.user.textChanged.connect(self.edited)

    def _adapt(self) -> None:
        destination = self._destinations[self.store.currentIndex()]
        self.store.setToolTip(wording.tooltip(destination.store))
        self._collection_name.setText(destination.place_name or "Collection")
        self.collection.setEnabled(bool(destination.place_name))
        self.collection.clear()
        self.collection.addItems(["", *destination.places])

    def wanted(self) -> tuple[str, str | None, str | None]:
        """The store, the collection and the user."""
        store = self._destinations[self.store.currentIndex()].store
        return store, self.collection.currentText().strip() or None, self.user.text().strip() or None
