"""Turning the schedules for sessions on and off, and deciding the facts that they queue."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.features.feature import Feature
from memdesk.features.sessions import bookmarks
from memdesk.features.sessions.messages import Cited
from memdesk.features.sessions.remembering import as_decided
from memdesk.features.sessions.scheduled import can_summarise, sessions_at
from memdesk.features.sessions.summaries import max_messages_of
from memdesk.history.schedules import Chore, Task
from memdesk.history.session_schedules import Bookmarks
from memdesk.index.lookup import CollectionSummary, members, records_by_id
from memdesk.model.changes import Change
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.session_schedules import LEAST_MAX_MESSAGES, SessionPlace, SessionSchedule
from memdesk.model.summaries import QueuedProposal
from memdesk.workspace.locations import location_of


class SessionSchedulesFeature(Feature):
    def all(self) -> list[SessionSchedule]:
        chores = self._workspace.schedules.all()
        found = (self._workspace.session_schedules.at(chore.place) for chore in chores if chore.task is Task.SESSIONS)
        return [schedule for schedule in found if schedule.is_on]

    def places(self, store: str | None) -> list[SessionPlace]:
        """This store, the places that have a schedule, and the sources that have sessions."""
        workspace, found = self._workspace, list[SessionPlace]()
        scheduled = [schedule.place for schedule in self.all()]
        sources = [source.location for source in workspace.sources.all()]
        for place in dict.fromkeys(filter(None, [store, *scheduled, *sources])):
            if (sessions := sessions_at(workspace, place)) or place in scheduled:
                sizes = [session.size for session in sessions if can_summarise(session)]
                schedule, limit = workspace.session_schedules.at(place), max_messages_of(workspace, place)
                found.append(SessionPlace(schedule, len(sessions), sizes, limit))
        return found

    def change(self, schedule: SessionSchedule) -> SessionSchedule:
        """Replace the schedule of its place. Only turns from now on count as new."""
        workspace, stored = self._workspace, self._workspace.session_schedules
        schedule = schedule._replace(place=(place := location_of(schedule.place)))
        sessions, old = sessions_at(workspace, place), stored.at(place)
        self._check(schedule, old, sessions)
        if schedule.propose != old.propose:
            ends = {bookmarks.name_of(each, place): self._end_of(each) for each in sessions if schedule.propose}
            stored.set_bookmarks(Bookmarks.READ, place, ends)
        if schedule.max_messages != old.max_messages:
            stored.set_bookmarks(Bookmarks.SUMMARISED, place, {})
        stored.set(schedule)
        workspace.schedules.turn(chore := Chore(Task.SESSIONS, place), schedule.is_on)
        workspace.schedules.postpone(chore, 0)
        workspace.index.touch()
        workspace.wake_watcher()
        return schedule

    def queued(self) -> list[QueuedProposal]:
        """Oldest first. A proposal has no quote once its message is gone."""
        waiting = self._workspace.session_schedules.waiting()
        messages = records_by_id(self._workspace.index, [each.message for each in waiting.values() if each.message])
        found = []
        for proposal in waiting.values():
            message = messages.get(proposal.message or "")
            quote = Cited(message).proposal(proposal.text, proposal.source).quote if message else ""
            found.append(proposal._replace(quote=quote))
        return found

    def named(self, key: str) -> QueuedProposal:
        self._require_waiting([key])
        return self._workspace.session_schedules.waiting()[key]

    def skip(self, keys: Sequence[str]) -> Change | None:
        """They leave the queue, and are not proposed again."""
        self._require_waiting(keys := list(dict.fromkeys(keys)))
        summary = "Skip a proposed fact" if len(keys) == 1 else f"Skip {len(keys):,} proposed facts"
        return self._workspace.commit([], summary=summary, annotations=list(map(as_decided, keys)))

    def _require_waiting(self, keys: Sequence[str]) -> None:
        if unknown := set(keys) - self._workspace.session_schedules.waiting().keys():
            raise NotFoundError(f"no queued proposal has the key “{min(unknown)}”")

    def _check(self, schedule: SessionSchedule, old: SessionSchedule, sessions: Sequence[CollectionSummary]) -> None:
        workspace, place, limit = self._workspace, schedule.place, schedule.max_messages
        is_source = any(source.location == place for source in workspace.sources.all())
        if not (sessions or is_source or old.is_on):
            raise NotFoundError(f"{place} is not a source, and no session of a source is in it")
        if limit is not None and (not isinstance(limit, int) or not LEAST_MAX_MESSAGES <= limit <= 10**9):
            raise InvalidEditError(f"the number of messages is a whole number from {LEAST_MAX_MESSAGES} to a billion")
        if limit is not None and sessions and not any(map(can_summarise, sessions)):
            raise InvalidEditError(f"no session in {place} can be given a summary")
        if schedule.is_on and schedule.use_model and not workspace.settings.endpoint().url:
            raise InvalidEditError("no language model is set")

    def _end_of(self, session: CollectionSummary) -> list[str]:
        last = members(self._workspace.index, session.id, offset=max(0, session.size - bookmarks.TAIL))
        return bookmarks.bookmark_after(session, bookmarks.turns_in(last))
