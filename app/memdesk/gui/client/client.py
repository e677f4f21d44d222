"""What every part of the window shares: the workers, the latest inventory, the actions and the unsaved edits."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QElapsedTimer, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from memdesk.gui.client.actions import Actions
from memdesk.gui.client.drafts import Drafts
from memdesk.gui.client.edits import Edits
from memdesk.gui.client.findings import Findings
from memdesk.gui.client.navigation import Navigation
from memdesk.gui.client.worker_process import WorkerProcess
from memdesk.gui.widgets.layout_settings import layout_settings
from memdesk.model.errors import MemdeskError
from memdesk.model.events import Event, WatchState
from memdesk.model.progress import Progress
from memdesk.model.store_names import StoreNames, names_among
from memdesk.views.pages import Inventory
from memdesk.worker.wire import Role

# A busy agent would otherwise have every answer superseded before it arrives.
_SHORTEST_REFRESH_MS = 60


class Client(QObject):
    stale = Signal()  # what is on screen should be asked for again
    inventory_changed = Signal(object)
    state_changed = Signal(object)
    embedded = Signal()  # search by meaning has caught up
    theme_changed = Signal()
    closing = Signal()

    def __init__(self, home: Path, dialog_parent: QWidget) -> None:
        super().__init__(dialog_parent)
        self.home, self.dialog_parent = home, dialog_parent
        self.layout_settings = layout_settings(home, self)
        self.reads = WorkerProcess(Role.READS, str(home), self)
        self.writes = WorkerProcess(Role.WRITES, str(home), self)
        self.jobs = WorkerProcess(Role.JOBS, str(home), self, on_demand=True)
        # For work of minutes, such as a model's verdicts, which a dialog's job must not wait for.
        self.long_jobs = WorkerProcess(Role.JOBS, str(home), self, on_demand=True)
        # Nobody waits for this one, unless `findings` says so.
        self.checks = WorkerProcess(Role.JOBS, str(home), self, on_demand=True)
        self.meaning = WorkerProcess(Role.MEANING, str(home), self, on_demand=True)
        self.drafts = Drafts(self.writes, self)
        self.navigation = Navigation(self)
        self.actions = Actions(self)
        self.edits = Edits(self.writes, self.drafts, self.navigation, dialog_parent)
        self.inventory: Inventory | None = None
        self.state = WatchState()
        self.embedding: Progress | MemdeskError | None = None  # None once it has caught up
        self._behind = False
        self._since_refresh = QElapsedTimer()
        self._pause = QTimer(self, singleShot=True, interval=_SHORTEST_REFRESH_MS)
        self._pause.timeout.connect(self._catch_up)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh_now)
        self.findings = Findings(self)
        self.meaning.told.connect(self._on_embedding)
        self.writes.told.connect(self._on_event)
        self.writes.index_changed.connect(self.refresh)
        self.edits.answered.connect(self.refresh)
        self.edits.needs_mapping.connect(lambda file: self.actions.trigger("map-file", removable=file))
        for worker in (self.reads, self.writes, self.jobs):
            worker.failed.connect(self.edits.report)
        self.reads.ask(lambda api: api.drafts.all(), self.drafts.adopt, self._unless_starting)
        self._refresh_now()

    @property
    def store_names(self) -> StoreNames:
        return names_among(tuple(store.location for store in (self.inventory.stores if self.inventory else ())))

    @property
    def busy(self) -> bool:
        asked = any(worker.busy for worker in (self.reads, self.writes, self.jobs, self.long_jobs, self.meaning))
        asked = asked or self.findings.is_awaited
        return asked or self._behind or not self.state.ready or bool(self.state.work)

    @property
    def theme(self) -> str:
        return str(self.layout_settings.value("theme", "System"))

    def set_theme(self, choice: str) -> None:
        self.layout_settings.setValue("theme", choice)
        self.theme_changed.emit()

    def refresh(self) -> None:
        """Ask again for all that is on screen. Calls that come together count as one."""
        self._behind = True
        self._soon.start()

    def _refresh_now(self) -> None:
        self._behind = False
        self._soon.stop()
        self._pause.start(_SHORTEST_REFRESH_MS)
        self._since_refresh.start()
        self.reads.ask(
            lambda api: api.inventory.current(), self._on_inventory, self._unless_starting, channel="inventory"
        )
        self.stale.emit()

    def look_now(self, *, resume: bool = False) -> None:
        """Have the watcher look at every source. With `resume`, it also takes up cancelled indexing."""
        if self.inventory:
            self.writes.ask(lambda api: api.sources.look_now(resume=resume))

    def close(self) -> None:
        self.closing.emit()
        self.drafts.keep()
        for worker in (self.reads, self.writes, self.jobs, self.long_jobs, self.checks, self.meaning):
            worker.finish()
        for each in (self.jobs, self.long_jobs, self.checks, self.meaning):
            each.kill()
        for worker in (self.reads, self.writes):
            worker.wait()

    def _unless_starting(self, error: MemdeskError) -> None:
        """A failure to start comes as the state, which the window shows in place of its panes."""
        if self.inventory:
            self.edits.report(error)
        else:
            self._on_event(WatchState(failure=str(error)))

    def _on_inventory(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.meaning.keep_running(bool(inventory.meaning.model))
        self.embedding = self.embedding if inventory.meaning.model else None
        self.inventory_changed.emit(inventory)

    def _on_embedding(self, news: Progress | MemdeskError) -> None:
        self.embedding = None if isinstance(news, Progress) and not news.total else news
        self.state_changed.emit(self.state)
        if self.embedding is None:
            self.embedded.emit()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, WatchState):
            self.state = event
            self.state_changed.emit(event)
        else:
            self._behind = True
            if not self._pause.isActive():
                self._catch_up()

    def _catch_up(self) -> None:
        if self._behind and self.reads.busy:
            # A list that takes long to sort is asked for less often, so that the worker has time for the user.
            self._pause.start(max(_SHORTEST_REFRESH_MS, min(1500, self._since_refresh.elapsed() // 2)))
        elif self._behind:
            self._refresh_now()
