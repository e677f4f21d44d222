"""Every edit that another process overwrote, to settle one by one or together."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QListWidgetItem, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.widgets.basics import button, item_list, label
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.stores import short_name
from memdesk.model.watches import Status
from memdesk.views.pages import Alert, Overview

_STATES = {
    Status.ASKING: "Needs your decision",
    Status.WAITING: "Waiting for a pause",
    Status.REAPPLIED: "Applied again",
}
Answer = Callable[[list[str]], object]


class OverwrittenDialog(Dialog):
    def __init__(
        self, parent: QWidget, client: Client, apply: Answer, dismiss: Answer, show: Callable[[str], object]
    ) -> None:
        super().__init__(parent, "Overwritten edits")
        self._alerts: list[Alert] = []
        self.listed = item_list("Overwritten edits", multiple=True)
        self.about = label(tone="muted", wrap=True)
        self.about.setMinimumHeight(self.about.fontMetrics().height() * 3)
        self.apply_button = button("Apply again", lambda: apply([alert.id for alert in self._chosen()]))
        self.dismiss_button = button("Leave as it is", lambda: dismiss([alert.id for alert in self._chosen()]))
        self.show_button = button("Show", lambda: show(self._chosen()[0].record_id))
        self.show_button.clicked.connect(self.accept)
        buttons = [
            self.show_button,
            None,
            self.dismiss_button,
            self.apply_button,
            button("Close", self.accept, "primary"),
        ]
        self.lay_out([self.listed, self.about], buttons, 680)
        self.listed.itemSelectionChanged.connect(self._describe)
        client.overview_changed.connect(self._fill)
        if client.overview:
            self._fill(client.overview)
        self.listed.setCurrentRow(0)

    def _chosen(self) -> list[Alert]:
        return [alert for number, alert in enumerate(self._alerts) if self.listed.item(number).isSelected()]

    def _fill(self, overview: Overview) -> None:
        if overview.alerts != self._alerts:
            chosen, self._alerts = {alert.id for alert in self._chosen()}, []
            self.listed.clear()
            for alert in overview.alerts:
                text = f"{_STATES[alert.status]}  ·  {alert.label}  ·  {short_name(alert.store)}"
                QListWidgetItem(text, self.listed).setSelected(alert.id in chosen)
            self._alerts = overview.alerts
        self._describe()

    def _describe(self) -> None:
        chosen = self._chosen()
        self.about.setText(
            chosen[0].message if chosen else "" if self._alerts else "None of your edits is overwritten."
        )
        self.apply_button.setEnabled(any(alert.status is not Status.REAPPLIED for alert in chosen))
        self.dismiss_button.setEnabled(bool(chosen))
        self.show_button.setEnabled(len(chosen) == 1)
