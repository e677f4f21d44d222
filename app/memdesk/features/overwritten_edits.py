"""The user's answers to an overwritten edit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from memdesk.model.changes import Change
from memdesk.model.errors import NotFoundError
from memdesk.model.watches import Watch
from memdesk.workspace.workspace import Workspace


def _named(workspace: Workspace, ids: Sequence[str]) -> list[Watch]:
    watches = {watch.id: watch for watch in workspace.watches.noteworthy()}
    if unknown := [identifier for identifier in ids if identifier not in watches]:
        raise NotFoundError(f"no overwritten edit has the id {unknown[0]}")
    return [watches[identifier] for identifier in ids]


def apply_again(workspace: Workspace, ids: Sequence[str]) -> list[Change]:
    by_store: dict[tuple[str, str], list[Watch]] = defaultdict(list)
    for watch in _named(workspace, ids):
        by_store[watch.record.store, watch.record.format].append(watch)
    changes = []
    for (store, format_name), watches in by_store.items():
        if change := workspace.writer.reapply(store, format_name, watches, asked=True):
            workspace.catch_up(change)
            changes.append(change)
    workspace.guard.review(reapply=False)
    return changes


def dismiss(workspace: Workspace, ids: Sequence[str]) -> None:
    workspace.watches.dismiss(_named(workspace, ids))
    workspace.index.touch()
