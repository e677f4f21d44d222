"""One run of a schedule for sessions: it queues facts from new turns, and then summarises what is too long."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.features.sessions import bookmarks
from memdesk.features.sessions.answers import Answers
from memdesk.features.sessions.language_model import LanguageModel, UnusableReplyError
from memdesk.features.sessions.model_proposals import proposed_by_model
from memdesk.features.sessions.portions import Resumable
from memdesk.features.sessions.proposals import extracted
from memdesk.features.sessions.remembering import new_ones
from memdesk.features.sessions.summaries import commit_summary, middle_of, summary_of
from memdesk.formats.chat.checkpoints import is_checkpoint
from memdesk.formats.chat.summaries import Summaries
from memdesk.frameworks.all import registry
from memdesk.history.session_schedules import Bookmarks
from memdesk.index.lookup import CollectionSummary, members, remembered_texts, sessions_in
from memdesk.model.changes import Origin
from memdesk.model.errors import (
    CancelledError,
    ConflictError,
    InvalidEditError,
    MemdeskError,
    StoreBusyError,
    StoreError,
)
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Kind, Part, Record, digest
from memdesk.model.summaries import PIN_COUNT, RECENT_COUNT, QueuedProposal
from memdesk.workspace.workspace import Workspace


def sessions_at(workspace: Workspace, place: str) -> list[CollectionSummary]:
    """A checkpoint is a copy that must stay as it is."""
    return [each for each in sessions_in(workspace.index, place) if not is_checkpoint(registry.named(each.format))]


def can_summarise(session: CollectionSummary) -> bool:
    store_format = registry.named(session.format)
    return isinstance(store_format, Summaries) and not store_format.why_read_only(session.store)


class ScheduledRun:
    def __init__(self, workspace: Workspace, place: str, report: Report) -> None:
        self._workspace, self._place, self._report = workspace, place, report
        self._stored = workspace.session_schedules
        self._schedule = self._stored.at(place)
        self._read = self._stored.bookmarks(Bookmarks.READ, place)
        self._summarised = self._stored.bookmarks(Bookmarks.SUMMARISED, place)

    def run(self) -> None:
        """A session that fails does not hold up the others. The first failure is raised at the end."""
        unreadable, failures, read_before = self._workspace.catalog.problems(), list[str](), dict(self._read)
        try:
            for session in sessions_at(self._workspace, self._place):
                try:
                    if session.store not in unreadable:
                        self._look_after(session)
                except (ConflictError, StoreBusyError):
                    continue  # the agent is writing, and the next run sees the result
                except (InvalidEditError, StoreError, UnusableReplyError) as error:
                    failures.append(f"“{session.title}”: {error}")
        finally:
            if self._read != read_before and self._stored.at(self._place) == self._schedule:
                self._stored.set_bookmarks(Bookmarks.READ, self._place, self._read)
        if failures:
            raise MemdeskError(failures[0] + (f" (and {len(failures) - 1:,} more)" if failures[1:] else ""))

    def _go_on(self, progress: Progress) -> None:
        """Comes before each request and each write, so that none follows once the user has changed the schedule."""
        self._report(progress)
        if self._stored.at(self._place) != self._schedule:
            raise CancelledError("the schedule has changed")

    def _look_after(self, session: CollectionSummary) -> None:
        name, limit = bookmarks.name_of(session, self._place), self._schedule.max_messages
        is_unread = self._schedule.propose and self._read.get(name, [""])[0] != bookmarks.stamp_of(session)
        is_long = limit is not None and session.size > limit and can_summarise(session)
        if not (is_unread or is_long):
            return
        self._go_on(Progress("Reading a session"))
        # Both tasks work on the same messages, so that no turn is summarised before it is read.
        records = members(self._workspace.index, session.id)
        if self._schedule.propose:
            turns = bookmarks.turns_in(records)
            new = bookmarks.unread(turns, self._read.get(name, ()))
            self._propose(
                [each for each in new if each.kind is Kind.MESSAGE and each.part is not Part.SUMMARY], session.user
            )
            self._read[name] = bookmarks.bookmark_after(session, turns)
        if is_long and limit is not None:
            self._summarise(name, records, limit)

    def _propose(self, messages: Sequence[Record], user: str | None) -> None:
        if not messages:
            return
        job = self._job()
        found = proposed_by_model(messages, job, whole=True) if job else extracted(messages, self._go_on)
        if found.found and (new := new_ones(found, remembered_texts(self._workspace.index)).found):
            self._go_on(Progress("Queueing facts"))
            self._stored.queue([QueuedProposal.of(proposal, user) for proposal in new])
            self._workspace.index.touch()

    def _summarise(self, name: str, records: Sequence[Record], limit: int) -> None:
        middle = middle_of(records, PIN_COUNT, RECENT_COUNT)
        added = _added_since_undo(middle, self._summarised.get(name, []))
        if len(middle) < 2 or (added is not None and added < limit):
            return  # what the user has brought back stays, until the session has grown as much again
        summary = summary_of(records, PIN_COUNT, RECENT_COUNT, self._job())
        self._go_on(Progress("Writing a summary"))
        commit_summary(self._workspace, summary, Origin.SCHEDULE)
        self._summarised[name] = _mark_of(middle)
        self._stored.set_bookmarks(Bookmarks.SUMMARISED, self._place, self._summarised)

    def _job(self) -> Resumable | None:
        if not self._schedule.use_model:
            return None
        if not (endpoint := self._workspace.settings.endpoint()).url:
            raise MemdeskError("it is to use your language model, and none is set")
        return Resumable(LanguageModel(endpoint, self._go_on), Answers(self._workspace.home, endpoint, "sessions"))


def _mark_of(messages: Sequence[Record]) -> list[str]:
    return [str(len(messages)), digest(*(message.content for message in messages))]


def _added_since_undo(middle: Sequence[Record], replaced: Sequence[str]) -> int | None:
    """None unless the messages that the last summary replaced are back."""
    count = int(replaced[0]) if replaced and replaced[0].isdecimal() else 0
    return len(middle) - count if _mark_of(middle[:count]) == replaced else None
