"""What every feature and view starts from."""

from __future__ import annotations

from memdesk.model.progress import Report, unreported
from memdesk.workspace.workspace import Workspace


class Feature:
    """Each public method is an operation. It answers from the index as it is, and leaves refreshing to its caller."""

    def __init__(self, workspace: Workspace, report: Report = unreported) -> None:
        self._workspace = workspace
        self._report = report
