"""A dialog that previews the result of a long job. Closing it cancels the job."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtWidgets import QCheckBox, QWidget
from shiboken6 import isValid

from memdesk.gui.client.edits import Edits
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ProgressLine
from memdesk.gui.widgets.dialog import Dialog
from memdesk.model.changes import Change
from memdesk.model.errors import MemdeskError
from memdesk.model.insights import Endpoint
from memdesk.model.progress import Progress

if TYPE_CHECKING:
    from memdesk.worker.jobs import Jobs
    from memdesk.worker.writes import Writes

T = TypeVar("T")


class JobDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, operations: Edits) -> None:
        super().__init__(parent, title)
        self._operations, self._client = operations, operations.client
        self.progress = ProgressLine()
        self._client.jobs.told.connect(self.progress.show_progress)
        self.finished.connect(self.cancel)

    def run(self, job: Callable[[Jobs], T], done: Callable[[T], object]) -> None:
        def answered(result: T) -> None:
            self.progress.hide()
            done(result)

        self.cancel()
        self.problem.hide()
        self.show_progress(Progress("Working"))
        self._client.jobs.ask(job, answered, self.refuse, channel="dialog", owner=self)

    def rehearse(
        self,
        question: Callable[[Writes], T],
        done: Callable[[T], object],
        failed: Callable[[MemdeskError], object] | None = None,
    ) -> None:
        """Like `run`, for a preview that tries its edits on the stores."""

        def answered(result: T) -> None:
            self.progress.hide()
            done(result)

        self.show_progress(Progress("Working"))
        self._client.writes.ask(question, answered, failed or self.refuse, channel="dialog", owner=self)

    def write(self, change: Callable[[Writes], Change | None], then: Callable[[], object] = lambda: None) -> None:
        def written(made: Change | None) -> None:
            self._operations.announce(made)
            if isValid(self):
                self.problem.hide()
                then()

        self._client.writes.ask(
            change, written, lambda e: self.refuse(e) if isValid(self) else self._operations.report(e)
        )

    def refuse(self, error: Exception) -> None:
        self.progress.hide()
        super().refuse(error)

    def show_progress(self, progress: Progress) -> None:
        self.progress.show_progress(progress)
        self.progress.show()

    def cancel(self) -> None:
        self.progress.hide()
        self._client.writes.forget("dialog")
        if self._client.jobs.awaits("dialog"):
            self._client.jobs.kill()


def model_switch(endpoint: Endpoint) -> QCheckBox:
    """Hidden, and off, while no model is set."""
    box = QCheckBox(wording.menu_text(f"Use the model {endpoint.model}"))
    box.setChecked(bool(endpoint.url))
    if not endpoint.url:
        box.hide()
    return box
