"""Forgetting a text for good: in the stores, the index, the history and the snapshots. It has no undo."""

from __future__ import annotations

import re
from dataclasses import replace

from memdesk.features.feature import Feature
from memdesk.features.forgetting import own_files
from memdesk.features.forgetting.stores import StoreForgetter, mention
from memdesk.model.errors import InvalidEditError, NotForgottenError
from memdesk.model.progress import Progress, Report, unreported
from memdesk.storage.finding import FORGOTTEN, TextFinder
from memdesk.text.scripts import RUN_TOGETHER
from memdesk.workspace.planning import new_plan
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace

_SHORTEST = 4


class ForgettingFeature(Feature):
    def plan(self, text: str) -> Plan:
        """Every place that holds the text: in the stores, the history, the snapshots and Memdesk's other files."""
        lines = _places(self._workspace, _finder_for(text), self._report)
        return replace(new_plan("Forget permanently", lines), forgets=text)


def _finder_for(text: str) -> TextFinder:
    # A whole name in these scripts may have two letters, so each counts twice.
    if len(text.strip()) + len(re.findall(f"[{RUN_TOGETHER}]", text)) < _SHORTEST:
        raise InvalidEditError(f"give the exact text to forget, of {_SHORTEST} characters or more")
    if text in FORGOTTEN:
        raise InvalidEditError(f"give more of the text: a forgotten text is replaced by {FORGOTTEN}, which holds that")
    return TextFinder(text)


def _places(workspace: Workspace, finder: TextFinder, report: Report) -> list[PlanLine]:
    in_history = workspace.history_holding(finder.text)
    return [
        *StoreForgetter(workspace, finder, report).places(),
        *([mention("The history", "It holds the text, or a part of it")] if in_history else []),
        *own_files.places(workspace, finder, report),
    ]


def forget(workspace: Workspace, text: str, report: Report = unreported) -> None:
    """Raises NotForgottenError, after doing all that it can, if the text is or may be left somewhere."""
    finder = _finder_for(text)
    try:
        behind = workspace.refresh(report)  # the index says where to look, and may be unfinished
        left = [f"{store} is still being indexed by another Memdesk process; forget again" for store in behind]
        stores = StoreForgetter(workspace, finder, report)
        stores.change()
        left += own_files.forget(workspace, finder, report)
        left += stores.left()
        report(Progress("Clearing the history"))
        left += workspace.purge(text, stores.changes)
    finally:
        workspace.wake_watcher(resume=True)
    if left:
        raise NotForgottenError(left)
