"""The model that writes summaries and proposes facts, if the user wants one."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QFormLayout

from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, label, line_edit, number_box
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.summaries import Endpoint


class ModelDialog(Dialog):
    def __init__(self, client: Client, endpoint: Endpoint) -> None:
        super().__init__(client.dialog_parent, "Model for summaries and facts")
        self._client = client
        self.url, self.model = line_edit("URL", "http://localhost:11434/v1"), line_edit("Model", "llama3.2")
        self.url.setText(endpoint.url)
        self.model.setText(endpoint.model)
        self.timeout = number_box("Time-out in seconds", round(endpoint.timeout), least=1)
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        for field in (self.url, self.model, self.timeout):
            form.addRow(label(field.accessibleName(), "muted"), field)
        about = (
            "Any OpenAI-compatible server, such as Ollama or llama.cpp. It is sent a session only when you summarise "
            "that or ask for its facts. A key goes in the environment variable MEMDESK_MODEL_KEY. Without a URL, "
            "Memdesk extracts sentences instead."
        )
        self.confirm = button("Save", self._save, "primary")
        self.lay_out([form, label(about, "small", wrap=True)], [None, button("Cancel", self.reject), self.confirm], 560)

    def _save(self) -> None:
        endpoint = Endpoint(self.url.text().strip(), self.model.text().strip(), int(self.timeout.text() or 0))
        self._client.writes.ask(
            lambda api: api.settings.change(endpoint=endpoint), lambda _: self.accept(), self.refuse, owner=self
        )


def model_switch(endpoint: Endpoint) -> QCheckBox:
    """Hidden, and off, while no model is set."""
    box = QCheckBox(wording.menu_text(f"Use the model {endpoint.model}"))
    box.setChecked(bool(endpoint.url))
    if not endpoint.url:
        box.hide()
    return box
