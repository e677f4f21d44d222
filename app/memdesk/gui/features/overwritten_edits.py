"""Every edit that another process overwrote, to settle one by one or together."""

from __future__ import annotations

from PySide6.QtWidgets import QListWidgetItem

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot, on_heading
from memdesk.gui.client.client import Client
from memdesk.gui.widgets.basics import button, item_list, label
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.counts import counted
from memdesk.model.hidden import visible
from memdesk.model.watches import Status
from memdesk.views.pages import Alert, Heading, Inventory

_STATES = {
    Status.ASKING: "Needs your decision",
    Status.WAITING: "Waiting for a pause",
    Status.REAPPLIED: "Applied again",
}


class OverwrittenDialog(Dialog):
    def __init__(self, client: Client) -> None:
        super().__init__(client.dialog_parent, "Overwritten edits")
        self._store_names = client.store_names
        self._alerts: list[Alert] = []
        self.listed = item_list("Overwritten edits", multiple=True)
        self.about = label(tone="muted", wrap=True)
        self.about.setMinimumHeight(self.about.fontMetrics().height() * 3)
        self.apply_button = button("Apply again", lambda: client.edits.apply_again(self._chosen_ids()))
        self.dismiss_button = button("Leave as it is", lambda: client.edits.leave_overwritten(self._chosen_ids()))
        self.show_button = button("Show", lambda: client.navigation.reveal.emit(self._chosen()[0].record_id))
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
        client.inventory_changed.connect(self._fill)
        if client.inventory:
            self._fill(client.inventory)
        self.listed.setCurrentRow(0)

    def _chosen(self) -> list[Alert]:
        return [alert for number, alert in enumerate(self._alerts) if self.listed.item(number).isSelected()]

    def _chosen_ids(self) -> list[str]:
        return [alert.id for alert in self._chosen()]

    def _fill(self, inventory: Inventory) -> None:
        if inventory.alerts != self._alerts:
            chosen, self._alerts = {alert.id for alert in self._chosen()}, []
            self.listed.clear()
            for alert in inventory.alerts:
                text = f"{_STATES[alert.status]}  ·  {alert.label}  ·  {self._store_names.of(alert.store)}"
                QListWidgetItem(visible(text), self.listed).setSelected(alert.id in chosen)
            self._alerts = inventory.alerts
        self._describe()

    def _describe(self) -> None:
        chosen = self._chosen()
        self.about.setText(
            chosen[0].message if chosen else "" if self._alerts else "None of your edits is overwritten."
        )
        self.apply_button.setEnabled(any(alert.status is not Status.REAPPLIED for alert in chosen))
        self.dismiss_button.setEnabled(bool(chosen))
        self.show_button.setEnabled(len(chosen) == 1)


def _count(selection: Selection) -> int:
    return len(selection.client.inventory.alerts) if selection.client.inventory else 0


def _is_reapplying(selection: Selection) -> bool:
    heading, inventory = selection.heading, selection.client.inventory
    return bool(heading and inventory and heading.store.location not in inventory.never_reapplied)


def _toggle_reapplying(selection: Selection, heading: Heading) -> None:
    wanted = {heading.store.location: not _is_reapplying(selection)}
    selection.client.edits.write(lambda api: api.settings.change(reapply=wanted))


ACTIONS = (
    Action(
        "overwritten",
        Section.UNDO,
        "&Overwritten edits…",
        lambda selection: OverwrittenDialog(selection.client).open(),
        also=(Also(Spot.STATUS_BAR, lambda selection: counted(_count(selection), "overwritten edit"), _count),),
    ),
    Action(
        "reapply",
        Section.COLLECTION,
        "Apply overwritten edits again in this store",
        on_heading(_toggle_reapplying),
        enabled=lambda selection: selection.is_writable,
        checked=_is_reapplying,
        also=(Also(Spot.RECORD_MENU),),
    ),
)
