"""Forgetting a text for good: in the stores, the index, the history and the snapshots. It has no undo."""

from __future__ import annotations

from memdesk.features.forgetting import own_files as forgetting_copies
from memdesk.features.forgetting.stores import StoreForgetter, mention
from memdesk.model.errors import InvalidEditError
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.review import Choice
from memdesk.storage.finding import FORGOTTEN, TextFinder
from memdesk.workspace.workspace import Workspace

_SHORTEST = 4


def _finder_for(text: str) -> TextFinder:
    if len(text.strip()) < _SHORTEST or text in FORGOTTEN:
        raise InvalidEditError(f"give the exact text to forget, of {_SHORTEST} characters or more")
    return TextFinder(text)


def places(workspace: Workspace, text: str, report: Report) -> list[Choice]:
    """In the stores: records, headings and front matter, other lines, and what cannot be changed."""
    return StoreForgetter(workspace, _finder_for(text), report).places()


def own_places(workspace: Workspace, text: str, report: Report) -> list[Choice]:
    """In Memdesk's own folder: the history, the snapshots and other copies."""
    found = forgetting_copies.places(workspace, _finder_for(text), report)
    if workspace.history_holding(text):
        found.insert(0, mention("The history", "It holds the text, or a part of it"))
    return found


def forget(workspace: Workspace, text: str, report: Report = unreported) -> list[str]:
    """Returns where it could not."""
    finder = _finder_for(text)
    behind = workspace.refresh(report)  # the index says where to look, and may be unfinished
    left = [f"{store} is still being indexed by another Memdesk process; forget again" for store in behind]
    stores = StoreForgetter(workspace, finder, report)
    stores.change()
    left += forgetting_copies.forget(workspace, finder, report)
    left += stores.left()
    report(Progress("Clearing the history"))
    return left + workspace.purge(text, stores.changes)
