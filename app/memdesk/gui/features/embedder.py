"""The model that makes a store's vectors, so that a new or edited record can get its own."""

from __future__ import annotations

from PySide6.QtWidgets import QFormLayout

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot, on_heading
from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ShortLabel, button, label, line_edit
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.settings import CurrentSettings
from memdesk.model.summaries import Endpoint
from memdesk.views.pages import Heading

_ABOUT = (
    "Name the model that the agent uses, at an OpenAI-compatible server such as Ollama. It is sent each text that "
    "you add or edit in this store, and up to eight stored ones, to check that it is the same model. Its key goes in "
    "the environment variable MEMDESK_EMBEDDER_KEY. Without a URL, an edited record keeps its old vector, and none can "
    "be added."
)


class EmbedderDialog(Dialog):
    def __init__(self, client: Client, store: str, endpoint: Endpoint) -> None:
        super().__init__(client.dialog_parent, "Embedding model")
        self._client, self._store = client, store
        self.url, self.model = line_edit("URL", "http://localhost:11434/v1"), line_edit("Model", "nomic-embed-text")
        self.url.setText(endpoint.url)
        self.model.setText(endpoint.model)
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        form.addRow(label("Store", "muted"), ShortLabel(wording.tilde(store)))
        for field in (self.url, self.model):
            form.addRow(label(field.accessibleName(), "muted"), field)
        self.confirm = button("Save", self._save, "primary")
        self.lay_out(
            [form, label(_ABOUT, "small", wrap=True)], [None, button("Cancel", self.reject), self.confirm], 560
        )

    def _save(self) -> None:
        wanted = {self._store: Endpoint(self.url.text().strip(), self.model.text().strip())}
        self._client.writes.ask(
            lambda api: api.settings.change(embedders=wanted), lambda _: self.accept(), self.refuse, owner=self
        )


def _open(selection: Selection, heading: Heading) -> None:
    client, store = selection.client, heading.store.location

    def with_settings(settings: CurrentSettings) -> None:
        EmbedderDialog(client, store, settings.embedders.get(store, Endpoint())).open()

    client.reads.ask(lambda api: api.settings.current(), with_settings)


def _has_vectors(selection: Selection) -> bool:
    return bool(selection.is_writable and selection.heading and selection.heading.has_vectors)


ACTIONS = (
    Action(
        "embedder",
        Section.MODELS,
        "&Embedding model of this store…",
        on_heading(_open),
        enabled=_has_vectors,
        also=(Also(Spot.RECORD_MENU, shown=_has_vectors),),
    ),
)
