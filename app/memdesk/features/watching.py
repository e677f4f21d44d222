"""Syncing without a window, as a stream of events."""

from __future__ import annotations

import queue
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import Any

from memdesk.features.schedules import running_chores
from memdesk.index.database import IndexResetError
from memdesk.model.events import Event, WatchState
from memdesk.model.store_names import StoreNames
from memdesk.model.watches import Status
from memdesk.workspace.workspace import Workspace

Item = dict[str, Any]


def follow(home: str | None = None) -> Generator[tuple[Item, StoreNames], None, None]:
    """Each event, with what the stores are called by then.

    It starts with `ready`, once every store has been read, and goes on until it is closed.
    """
    told: queue.SimpleQueue[Event] = queue.SimpleQueue()

    def after_next_event(state: WatchState) -> WatchState:
        event = told.get()
        return event if isinstance(event, WatchState) else state

    with closing(Workspace(home)) as workspace:
        feed, state = _Feed(workspace), WatchState()
        with running_chores(workspace) as chores, workspace.watching(told.put, chores):
            while not state.ready:
                state = after_next_event(state)
            yield {"event": "ready"}, feed.names()
            while True:
                if news := list(feed.news(state)):
                    names = feed.names()  # this reads the list of all stores, so not once for each event
                    yield from ((event, names) for event in news)
                state = after_next_event(state)


class _Feed:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._last_revision = max(workspace.revisions.latest_ids(1), default=0)
        self._problems: set[str] = set()
        self._alerts: dict[str, tuple[Status, int | None]] = {
            w.id: (w.status, w.reapplied_in) for w in workspace.watches.noteworthy() if w.status is Status.REAPPLIED
        }
        self._polled = 0

    def names(self) -> StoreNames:
        with suppress(IndexResetError):
            return self._workspace.catalog.names()
        return StoreNames(())

    def news(self, state: WatchState) -> Iterator[Item]:
        for revision in self._workspace.tagged.revisions(list(self._workspace.revisions.after(self._last_revision))):
            self._last_revision = revision.id
            yield {"event": revision.step.action, **revision.as_json()}
        watches = list(map(self._workspace.tagged.watch, self._workspace.watches.noteworthy()))
        for watch in watches:
            if self._alerts.get(watch.id) != (watch.status, watch.reapplied_in):
                yield {"event": "reapplied" if watch.status is Status.REAPPLIED else "overwritten", **watch.as_json()}
        self._alerts = {watch.id: (watch.status, watch.reapplied_in) for watch in watches}
        with suppress(IndexResetError):
            problems = {*self._workspace.troubles(), *filter(None, [state.failure])}
            yield from ({"event": "problem", "message": message} for message in sorted(problems - self._problems))
            yield from ({"event": "recovered", "message": message} for message in sorted(self._problems - problems))
            self._problems = problems
        if state.polled != self._polled:
            self._polled = state.polled
            yield {"event": "polling", "stores": state.polled, "message": state.about_polling}
