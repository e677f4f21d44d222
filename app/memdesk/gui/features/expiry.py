"""The discoveries that have gone unused, to pin or remove."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from memdesk.gui.client.edits import Edits
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, item_list, label, number_box, row
from memdesk.model.insights import Expired
from memdesk.model.records import PINNED
from memdesk.views.pages import UpkeepSettings

_MOST_LISTED = 2000


class ExpiryDialog(JobDialog):
    def __init__(self, parent: QWidget, operations: Edits, settings: UpkeepSettings) -> None:
        super().__init__(parent, "Unused discoveries", operations)
        self._expired: list[Expired] = []
        self.days = number_box("Days unused", settings.expiry_days, least=1)
        self.days.textEdited.connect(self._find)
        self._kept_days = self.days.text()
        self.keep_button = button("Make this the setting", self._keep_days, "link")
        self.listed = item_list("Unused discoveries", multiple=True)
        self.schedules = {
            store: QCheckBox(wording.menu_text(f"From tomorrow, remove them daily from {wording.tilde(store)[-60:]}"))
            for store in settings.caches
        }
        for store, box in self.schedules.items():
            box.setChecked(settings.caches[store])
            box.clicked.connect(partial(self._schedule, store))
        about = (
            "Use means a hit through Memdesk's tools or stores. Memdesk cannot see other reads, and then goes by the "
            "time of saving. Pinned discoveries stay, and Undo brings back what is removed."
        )
        self.pin_button = button("Pin selected", self._pin)
        self.listed.itemSelectionChanged.connect(lambda: self.pin_button.setEnabled(bool(self.listed.selectedItems())))
        self.confirm = button("Remove", self._remove, "primary")
        days = row(label("Unused for"), self.days, label("days"), self.keep_button, self.progress, None)
        self.lay_out(
            [days, self.listed, label(about, "small", wrap=True), *self.schedules.values()],
            [self.pin_button, None, button("Close", self.reject), self.confirm],
            640,
        )
        self.confirm.setDefault(False)  # Enter in the number of days must not delete
        self._find()

    def _keep_days(self) -> None:
        self._kept_days = self.days.text()
        self.write(lambda writes: writes.set_expiry_days(int(self._kept_days)), self._find)

    def _find(self) -> None:
        for each in (self.confirm, self.pin_button):
            each.setEnabled(False)
        self.keep_button.setVisible(self.days.text() not in ("", self._kept_days))
        if days := self.days.text():
            self.run(lambda jobs: jobs.expired(int(days)), self._show)

    def _show(self, expired: list[Expired]) -> None:
        self._expired = expired
        self.listed.clear()
        self.listed.addItems([f"{r.label}  ·  last used {wording.day(last)}" for r, last in expired[:_MOST_LISTED]])
        self.confirm.setText(f"Remove all {len(expired):,}" if expired else "Nothing has expired")
        self.confirm.setEnabled(bool(expired))

    def _pin(self) -> None:
        ids = [self._expired[index.row()].record.id for index in self.listed.selectedIndexes()]
        self.write(lambda writes: writes.set_tag(ids, PINNED, True), self._find)

    def _schedule(self, store: str, _: bool = False) -> None:
        self.write(lambda writes: writes.set_expiring(store, self.schedules[store].isChecked()))

    def _remove(self) -> None:
        self.write(
            lambda writes: writes.expire([found.record for found in self._expired], int(self.days.text())), self.accept
        )
