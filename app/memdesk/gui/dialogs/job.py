"""A dialog that previews the result of a long job. Closing it cancels the job."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtWidgets import QCheckBox, QWidget
from shiboken6 import isValid

from memdesk.gui import wording
from memdesk.gui.dialogs.base import Dialog
from memdesk.gui.operations import Operations
from memdesk.gui.widgets import ProgressLine
from memdesk.model.changes import Change
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress
from memdesk.model.upkeep import Endpoint

if TYPE_CHECKING:
    from memdesk.library.jobs import Jobs
    from memdesk.library.writes import Writes

T = TypeVar("T")


class JobDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, operations: Operations) -> None:
        super().__init__(parent, title)
        self._operations, self._desk = operations, operations.desk
        self.progress = ProgressLine()
        self._desk.jobs.told.connect(self.progress.show_progress)
        self.finished.connect(self.cancel)

    def run(self, job: Callable[[Jobs], T], done: Callable[[T], object]) -> None:
        def answered(result: T) -> None:
            self.progress.hide()
            done(result)

        self.cancel()
        self.problem.hide()
        self.show_progress(Progress("Working"))
        self._desk.jobs.ask(job, answered, self.refuse, channel="dialog", owner=self)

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
        self._desk.writes.ask(question, answered, failed or self.refuse, channel="dialog", owner=self)

    def write(self, change: Callable[[Writes], Change | None], then: Callable[[], object] = lambda: None) -> None:
        def written(made: Change | None) -> None:
            self._operations.announce(made)
            if isValid(self):
                self.problem.hide()
                then()

        self._desk.writes.ask(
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
        self._desk.writes.forget("dialog")
        if self._desk.jobs.awaits("dialog"):
            self._desk.jobs.kill()


def model_switch(endpoint: Endpoint) -> QCheckBox:
    """Hidden, and off, while no model is set."""
    box = QCheckBox(wording.menu_text(f"Use the model {endpoint.model}"))
    box.setChecked(bool(endpoint.url))
    if not endpoint.url:
        box.hide()
    return box
