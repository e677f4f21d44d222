"""Adding a server by its URL, or a path together with its format."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.widgets.basics import button, label, line_edit
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.stores import is_url
from memdesk.views.pages import Choices

_ABOUT_PASSWORDS = "The password goes to the system keyring, never into Memdesk's files."


class AddSourceDialog(Dialog):
    added = Signal(object)

    def __init__(self, parent: QWidget, client: Client, choices: Choices, *, server: bool) -> None:
        super().__init__(parent, "Add a server" if server else "Add a path with its format")
        self._client = client
        self._scheme = "".join(choices.url_examples[0].partition("://")[:2]) if server else ""
        self.place = line_edit("URL" if server else "Path", choices.url_examples[0] if server else "A folder or a file")
        self.password = line_edit("Password", "Only if the server needs one")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.format = QComboBox()
        self.format.setAccessibleName("Format")
        for name, framework in () if server else choices.formats:
            self.format.addItem(f"{name} ({framework})", name)
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        for field in (self.place, self.password if server else self.format):
            form.addRow(label(field.accessibleName(), "muted"), field)
        hint = (
            "\n".join(["A URL looks like:", *choices.url_examples, "", _ABOUT_PASSWORDS])
            if server
            else "For memory that its content does not give away, such as notebooks in a folder of your own."
        )
        self.confirm = button("Add", self._add, "primary")
        self.lay_out([form, label(hint, "small", wrap=True)], [None, button("Cancel", self.reject), self.confirm], 560)

    def _add(self) -> None:
        place, name, password = self.place.text().strip(), self.format.currentData(), self.password.text() or None
        if self._scheme and not is_url(place):
            place = self._scheme + place
        self._client.writes.ask(
            lambda writes: writes.add_source(place, name, password), self._on_added, self.refuse, owner=self
        )

    def _on_added(self, added: object) -> None:
        self.accept()
        self.added.emit(added)
