"""Expiry, summaries and proposed facts, and the upkeep that runs on a schedule."""

from __future__ import annotations

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from memdesk.features.insights import insights
from memdesk.features.recall import collection_named
from memdesk.features.sessions import language_model
from memdesk.features.sessions.proposals import proposals_from
from memdesk.features.sessions.summaries import summary_of
from memdesk.frameworks.all import format_named
from memdesk.history.schedules import Chore, Task
from memdesk.index.lookup import collections_of, members, oldest_before, remembered_texts
from memdesk.model.changes import Change, Delete, Origin
from memdesk.model.errors import InvalidEditError, MemdeskError, NotFoundError
from memdesk.model.insights import Endpoint, Expired, Proposal, Summary
from memdesk.model.progress import Report
from memdesk.model.records import PINNED, Kind, Record, Shape, clip
from memdesk.workspace.live_sessions import end_abandoned
from memdesk.workspace.workspace import Workspace

DAY = 86400
PERIODS = {Task.EXPIRY: DAY, Task.INSIGHTS: 7 * DAY}
_RETRY_AFTER = 3600


def expired(workspace: Workspace, days: int | None = None, store: str | None = None) -> list[Expired]:
    """Discoveries that were neither saved nor hit in so many days, oldest first. One without a time never expires."""
    if days is not None and days < 1:
        raise InvalidEditError("the number of days is 1 or more")
    since = time.time() - min(days or workspace.settings.expiry_days(), 10**6) * DAY
    spared, last = workspace.uses.since(since) | set(workspace.tags.holders(PINNED)), workspace.uses.last()
    unreadable = workspace.catalog.problems()
    return [
        Expired(
            record, max(record.time, datetime.fromtimestamp(last[record.id], UTC)) if record.id in last else record.time
        )
        for record in oldest_before(workspace.index, Kind.DISCOVERY, since)
        if record.time and record.id not in spared and store in (None, record.store) and record.store not in unreadable
    ]


def expire(workspace: Workspace, records: Sequence[Record], origin: Origin = Origin.USER) -> Change | None:
    summary = f"Expire {len(records):,} unused discover{'y' if len(records) == 1 else 'ies'}"
    change = workspace.writer.apply([Delete(record) for record in records], origin, summary)
    workspace.catch_up(change)
    return change


def _session(workspace: Workspace, store: str, collection: str | None, user: str | None) -> list[Record]:
    group = collection_named(workspace, store, collection, user)
    if group.shape is not Shape.CONVERSATION:
        raise InvalidEditError(f"“{group.title}” is not a session")
    return members(workspace.index, group.id)


def _endpoint(workspace: Workspace, offline: bool) -> Endpoint:
    return Endpoint() if offline else workspace.settings.endpoint()


def summary(
    workspace: Workspace, store: str, collection: str | None, keep: tuple[int, int], offline: bool, report: Report
) -> Summary:
    """`keep` is how many messages stay at the start and at the end."""
    return summary_of(_session(workspace, store, collection, None), *keep, _endpoint(workspace, offline), report)


def summarise(workspace: Workspace, summary: Summary) -> Change | None:
    if not summary.text.strip():
        raise InvalidEditError("the summary is empty")
    first = summary.middle[0]
    edit = format_named(first.format).summary_edit(summary.earlier, summary.middle, summary.text)
    named = f"Summarise {len(summary.middle):,} messages of “{clip(first.collection, 40)}”"
    change = workspace.writer.apply([*map(Delete, summary.middle), edit], summary=named)
    workspace.catch_up(change)
    return change


def proposals(
    workspace: Workspace, store: str, collection: str | None, offline: bool, report: Report
) -> list[Proposal]:
    session = _session(workspace, store, collection, None)
    return proposals_from(session, remembered_texts(workspace.index), _endpoint(workspace, offline), report)


def set_endpoint(workspace: Workspace, endpoint: Endpoint) -> None:
    language_model.check(endpoint)
    workspace.settings.set_endpoint(endpoint)
    workspace.index.touch()


def check_expiry(workspace: Workspace, store: str, on: bool) -> None:
    if on and all(group.kind is not Kind.DISCOVERY for group in collections_of(workspace.index, store)):
        raise NotFoundError(f"{store} is not a discovery cache of any source")


def schedule_expiry(workspace: Workspace, store: str, on: bool, *, first_in: float = 0) -> None:
    check_expiry(workspace, store, on)
    workspace.schedules.turn(Chore(Task.EXPIRY, store), on, first_in=first_in)
    workspace.index.touch()


def schedule_insights(workspace: Workspace, folder: str, user: str, on: bool, *, first_in: float = 0) -> None:
    chore = Chore(Task.INSIGHTS, folder, insights.check_user(user))
    if on:
        insights.cover(workspace, insights.check_folder(folder))
    workspace.schedules.turn(chore, on, first_in=first_in)
    workspace.index.touch()


def do_chores(workspace: Workspace) -> None:
    """Run by the window and by `watch`, never by a command that only reads."""
    end_abandoned(workspace.home, workspace.sources)
    workspace.pinned_sessions.sweep()
    for chore in workspace.schedules.due():
        if not workspace.schedules.claim(chore, _RETRY_AFTER):
            continue
        try:
            if chore.task is Task.EXPIRY:
                expire(workspace, [found.record for found in expired(workspace, store=chore.place)], Origin.SCHEDULE)
            elif not (found := insights.compute(workspace, chore.place, chore.user)).is_empty:
                insights.write(workspace, found, Origin.SCHEDULE)
            workspace.schedules.postpone(chore, PERIODS[chore.task])
        except MemdeskError as error:
            workspace.schedules.postpone(chore, _RETRY_AFTER, f"the scheduled {chore.task} failed: {error}")
        workspace.index.touch()
