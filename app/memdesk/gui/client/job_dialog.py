"""A dialog that shows the result of a long job. Closing it cancels the job."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from shiboken6 import isValid

from memdesk.gui.client.client import Client
from memdesk.gui.client.worker_process import WorkerProcess
from memdesk.gui.widgets.basics import ProgressLine, button
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.changes import Change
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress

if TYPE_CHECKING:
    from memdesk.worker.api import Api

T = TypeVar("T")
_JOB_NUMBERS = count(1)


class JobDialog(Dialog):
    def __init__(self, client: Client, title: str) -> None:
        super().__init__(client.dialog_parent, title)
        self._client = client
        self._channel = f"dialog {id(self)}"
        self.progress = ProgressLine()
        self._lasting_channel = ""
        self.stop_button = button("Stop", self._stop, "tight")
        self.stop_button.setParent(self)
        self.stop_button.hide()
        self.finished.connect(self.cancel)

    def run(self, job: Callable[[Api], T], done: Callable[[T], object]) -> None:
        """Run a job, in place of any that this dialog is still waiting for."""
        self.cancel()
        self.problem.hide()
        self.ask(self._client.jobs, job, done)

    def ask(
        self,
        worker: WorkerProcess,
        question: Callable[[Api], T],
        done: Callable[[T], object],
        failed: Callable[[MemdeskError], object] | None = None,
    ) -> None:
        def answered(result: T) -> None:
            self.progress.hide()
            done(result)

        self.show_progress(Progress("Working"))
        worker.ask(
            question, answered, failed or self.refuse, channel=self._channel, owner=self, progress=self.show_progress
        )

    def run_to_its_end(self, job: Callable[[Api], T], done: Callable[[T], object]) -> None:
        """Run a job that only `stop_button` cancels. `done` is called even if the dialog has closed."""
        self._lasting_channel = f"lasting job {next(_JOB_NUMBERS)}"

        def answered(result: T) -> None:
            self._hide_lasting_job()
            done(result)

        def refused(error: MemdeskError) -> None:
            self._hide_lasting_job()
            self._refuse_even_if_closed(error)

        def progressed(progress: Progress) -> None:
            if isValid(self):
                self.show_progress(progress)

        self.problem.hide()
        self.show_progress(Progress("Working"))
        self.stop_button.show()
        self._client.jobs.ask(job, answered, refused, channel=self._lasting_channel, progress=progressed)

    def _stop(self) -> None:
        self._client.jobs.cancel(self._lasting_channel)
        self._hide_lasting_job()

    def _hide_lasting_job(self) -> None:
        if isValid(self):
            self.progress.hide()
            self.stop_button.hide()

    def write(self, operation: Callable[[Api], Change | None], then: Callable[[], object] = lambda: None) -> None:
        """A write runs to its end. If the dialog has closed by then, the window says what came of it."""

        def written(change: Change | None) -> None:
            self._client.edits.announce(change)
            if isValid(self):
                self.problem.hide()
                then()

        self._client.writes.ask(operation, written, self._refuse_even_if_closed)

    def _refuse_even_if_closed(self, error: MemdeskError) -> None:
        if isValid(self):
            self.refuse(error)
        else:
            self._client.edits.report(error)

    def refuse(self, error: Exception) -> None:
        self.progress.hide()
        super().refuse(error)

    def show_progress(self, progress: Progress) -> None:
        self.progress.show_progress(progress)
        self.progress.show()

    def cancel(self) -> None:
        self.progress.hide()
        self._client.writes.forget(self._channel)
        self._client.jobs.cancel(self._channel)
