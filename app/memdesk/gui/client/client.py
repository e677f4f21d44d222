"""What every part of the window shares: the workers, the latest overview, and the unsaved edits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QElapsedTimer, QObject, QTimer, Signal

from memdesk.gui.client.drafts import Drafts
from memdesk.gui.client.worker_process import WorkerProcess
from memdesk.model.errors import MemdeskError
from memdesk.model.events import Event, WatchState
from memdesk.model.progress import Progress
from memdesk.views.pages import Overview

if TYPE_CHECKING:
    from memdesk.worker.jobs import Jobs
    from memdesk.worker.reads import Reads
    from memdesk.worker.writes import Writes

# A busy agent would otherwise have every answer superseded before it arrives.
_SHORTEST_REFRESH_MS = 60


class Client(QObject):
    stale = Signal()  # what is on screen should be asked for again
    overview_changed = Signal(object)
    state_changed = Signal(object)
    embedded = Signal()  # search by meaning has caught up
    failed = Signal(object)

    def __init__(self, home: str, parent: QObject) -> None:
        super().__init__(parent)
        self.reads: WorkerProcess[Reads] = WorkerProcess("reads", home, self)
        self.writes: WorkerProcess[Writes] = WorkerProcess("writes", home, self)
        self.jobs: WorkerProcess[Jobs] = WorkerProcess("jobs", home, self, on_demand=True)
        self.jobs.failed.connect(self.failed)
        # Its own process, so that cancelling a dialog's job does not end the checks.
        self.checks: WorkerProcess[Jobs] = WorkerProcess("jobs", home, self, on_demand=True)
        self.meaning: WorkerProcess[Reads] = WorkerProcess("meaning", home, self, on_demand=True)
        self.meaning.told.connect(self._on_embedding)
        self.embedding: Progress | MemdeskError | None = None  # None once it has caught up
        self.drafts = Drafts(self.writes, self)
        self.overview: Overview | None = None
        self.state = WatchState()
        self._behind = False
        self._since_refresh = QElapsedTimer()
        self._pause = QTimer(self, singleShot=True, interval=_SHORTEST_REFRESH_MS)
        self._pause.timeout.connect(self._catch_up)
        self.writes.told.connect(self._on_event)
        self.writes.failed.connect(self.failed)
        self.reads.failed.connect(self.failed)
        self.reads.ask(lambda reads: reads.drafts(), self.drafts.adopt, self._unless_starting)
        self.refresh()

    @property
    def busy(self) -> bool:
        asked = self.reads.busy or self.writes.busy or self.jobs.busy or self.checks.busy or self.meaning.busy
        return asked or self._behind or not self.state.ready or bool(self.state.work)

    def refresh(self) -> None:
        self._behind = False
        self._pause.start(_SHORTEST_REFRESH_MS)
        self._since_refresh.start()
        self.reads.ask(lambda reads: reads.overview(), self._on_overview, self._unless_starting, channel="overview")
        self.stale.emit()

    def close(self) -> None:
        self.drafts.keep()
        for worker in (self.reads, self.writes, self.jobs, self.checks, self.meaning):
            worker.finish()
        for each in (self.jobs, self.checks, self.meaning):
            each.kill()
        for worker in (self.reads, self.writes):
            worker.wait()

    def _unless_starting(self, error: MemdeskError) -> None:
        """A failure to start comes as the state, which the window shows in place of its panes."""
        if self.overview:
            self.failed.emit(error)
        else:
            self._on_event(WatchState(failure=str(error)))

    def _on_overview(self, overview: Overview) -> None:
        self.overview = overview
        self.meaning.keep_running(bool(overview.meaning.model))
        self.embedding = self.embedding if overview.meaning.model else None
        self.overview_changed.emit(overview)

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
            self.refresh()
