"""Copying or moving the selected rows to another place."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QLayout, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.features.tables.destination import DestinationFields
from memdesk.gui.widgets.basics import button, row
from memdesk.model.counts import counted
from memdesk.views.pages import Destination
from memdesk.workspace.plans import Plan


class CopyDialog(PlanDialog):
    def __init__(self, client: Client, ids: Sequence[str], destinations: Sequence[Destination], *, move: bool) -> None:
        verb = "Move" if move else "Copy"
        super().__init__(client, f"{verb} {counted(len(ids), 'row')} to", verb)
        self._ids, self._move = ids, move
        self.destination, self.preview_button = (
            DestinationFields(destinations, client.store_names),
            button("Preview", self._preview),
        )
        body: list[QWidget | QLayout] = [self.destination, row(self.preview_button, self.progress, None), self.lines]
        self.lay_out(body, [None, button("Cancel", self.reject), self.confirm], 640)
        self.preview_button.setDefault(True)  # Enter in a box must not write
        self.destination.edited.connect(self._outdate)
        self.destination.chosen.connect(self._preview)
        self._outdate()

    def _outdate(self) -> None:
        self.drop_plan("Choose a store, or press Enter to see what would change")

    def _preview(self) -> None:
        store, collection, user = self.destination.wanted()
        self.load_by_rehearsal(
            lambda api: api.copying.copy(self._ids, store, move=self._move, collection=collection, user=user)
        )

    def apply(self, plan: Plan) -> None:
        if self._move:
            self._client.navigation.rows_leaving.emit(self._ids)
        super().apply(plan)
