"""Adding a record to a store. Each format says what to ask for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Signal

from memdesk.gui.client.client import Client
from memdesk.gui.features.editing.target_fields import TargetFields
from memdesk.gui.widgets.basics import button
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.messages import tell
from memdesk.model.changes import Change
from memdesk.model.errors import MemdeskError
from memdesk.model.records import Kind, Record
from memdesk.views.pages import Target


def likeliest_first(
    targets: list[Target], kinds: Sequence[Kind], store: str | None, collection: str | None
) -> list[Target]:
    return sorted(
        targets,
        key=lambda t: (
            t.template.kind not in kinds,
            not (store and Path(store).is_relative_to(t.store)),
            t.template.is_file != (list(kinds) == [Kind.CONTEXT]),
            collection not in t.collections,
        ),
    )


def with_places_for_facts(client: Client, store: str, user: str | None, use: Callable[[list[Target]], object]) -> None:
    def answered(targets: list[Target]) -> None:
        if places := places_for_facts(targets, store, user):
            use(places)
        else:
            advice = "Add a folder that has a memory file, or any Markdown file of your own"
            tell(client.dialog_parent, "There is no store for notes or facts", [advice])

    client.reads.ask(lambda api: api.choices.for_new_record(), answered)


def places_for_facts(targets: list[Target], store: str, user: str | None) -> list[Target]:
    """Those nearest to a session's store come first, and of those the ones named after its user."""
    return sorted(
        (t for t in targets if t.template.kind in (Kind.NOTE, Kind.FACT) and not t.template.is_file),
        key=lambda t: (
            -len({*Path(t.store).parents} & {*Path(store).parents}),
            (user or "default") not in t.store,
        ),
    )


class NewRecordDialog(Dialog):
    created = Signal(object)

    def __init__(
        self,
        client: Client,
        targets: list[Target],
        collection: str | None,
        *,
        source: Record | None = None,
    ) -> None:
        """With a `source`, the new record is remembered from that message, and says so."""
        super().__init__(client.dialog_parent, "Remember" if source else "New record")
        self._client, self._source = client, source
        self.fields = TargetFields(targets, collection, client.store_names)
        self.target, self.collection, self.role = self.fields.target, self.fields.collection, self.fields.role
        self.key, self.user, self.keys, self.text = (
            self.fields.key,
            self.fields.user,
            self.fields.keys,
            self.fields.text,
        )
        self.confirm = button("Add", self._create, "primary")
        self.lay_out([self.fields], [None, button("Cancel", self.reject), self.confirm], 600)
        (self.text if self.fields.key_box.isHidden() else self.key).setFocus()

    def _create(self) -> None:
        request, source = self.fields.request(), self._source
        self.confirm.setEnabled(False)
        self._client.writes.ask(
            lambda api: api.sessions.remember(request, source) if source else api.editing.create(request),
            self._on_created,
            self._on_refused,
            owner=self,
        )

    def _on_created(self, change: Change) -> None:
        self.created.emit(change)
        self.accept()

    def _on_refused(self, error: MemdeskError) -> None:
        self.confirm.setEnabled(True)
        self.refuse(error)
