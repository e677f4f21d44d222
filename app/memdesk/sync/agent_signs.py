"""Whether the write that took an edit back shows an agent at work.

An agent writes in order to store something. A backup, an editor's old buffer and a second Memdesk bring nothing new.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from memdesk.formats.format import Format
from memdesk.history.outside_writes import Entry, OutsideWrites
from memdesk.model.changes import Step
from memdesk.model.records import Kind
from memdesk.model.watches import Watch

# A record is dated a moment before it is saved, and perhaps only to the second.
_SAVING_TAKES = 2.0


class _News(NamedTuple):
    """What one write brought, besides taking edits back."""

    latest_saved: float  # of the new records that say when they were saved
    has_undated: bool
    has_losses: bool
    previous: float


class AgentSigns:
    """One look at a store's history, for any number of its watches."""

    def __init__(self, writes: OutsideWrites, store_format: Format[Any], store: str, watches: Sequence[Watch]) -> None:
        self._writes = writes
        self._format = store_format
        self._store = store
        self._watches = watches
        self._last_entry_of = cache(writes.last_entry_of)
        self._news_by_time: dict[float, _News] = {}

    def why_no_agent(self, watch: Watch) -> str:
        """Why the overwrite may not be an agent's.

        Empty if an agent shows both in the write that took the edit back and in the latest write.
        """
        nothing_new = "nothing else in the store shows an agent at work, so the change may be meant"
        overwrite = self._overwrite(watch)
        if overwrite is None or self._latest is None:
            return nothing_new
        for news in (self._news(overwrite), self._news(self._latest)):
            if news.latest_saved > watch.written.began - _SAVING_TAKES:
                continue
            if not news.has_undated:
                return nothing_new
            if news.has_losses:
                return "other records went at the same time, as when an older copy is put back"
        return ""

    def stood_at(self, watch: Watch) -> float:
        """When the last outside write was seen that left the edit standing; 0 if there was none."""
        overwrite = self._overwrite(watch)
        return self._news(overwrite).previous if overwrite else 0.0

    def _overwrite(self, watch: Watch) -> Entry | None:
        """The history entry of the write that took an edit back.

        If that happened before the index had the edit, there is no entry, and the latest write is used.
        """
        ours = self._last_entry_of(watch.reapplied_in or watch.change)
        touching = [self._touched[version.id] for version in watch.versions if version.id in self._touched]
        entry = max((entry for entry in touching if entry.id > ours), default=self._latest)
        return entry if entry and entry.id > ours else None

    @cached_property
    def _start(self) -> int:
        """The id of the last history entry that is older than every watched edit."""
        return self._last_entry_of(min(watch.reapplied_in or watch.change for watch in self._watches))

    @cached_property
    def _latest(self) -> Entry | None:
        return self._writes.latest(self._store, self._start)

    @cached_property
    def _touched(self) -> dict[str, Entry]:
        return self._writes.latest_to_touch(self._store, [v.id for watch in self._watches for v in watch.versions])

    @cached_property
    def _watched_contents(self) -> set[str]:
        return {version.content for watch in self._watches for version in watch.versions}

    def _news(self, entry: Entry) -> _News:
        if entry.time not in self._news_by_time:
            write = self._writes.around(self._store, entry, self._start)
            times = [self._saved_at(step) for step in write.new if step.record.content not in self._watched_contents]
            lost = [step.record for step in write.removed if step.record.content not in self._watched_contents]
            self._news_by_time[entry.time] = _News(
                latest_saved=max(filter(None, times), default=0.0),
                has_undated=None in times,
                has_losses=any(not self._format.is_slot(record) for record in lost),
                previous=write.previous,
            )
        return self._news_by_time[entry.time]

    def _saved_at(self, step: Step) -> float | None:
        """When the agent saved the record. None if the record cannot tell, and 0 if it was changed without a new time.

        A message is dated when it is said, which can be long before its turn is saved, and a note only by the day.
        """
        record = step.record
        if record.time is None or record.kind is Kind.MESSAGE or not self._format.keeps_stale_copy(record):
            return None
        if step.before and step.before.time and record.time <= step.before.time:
            return 0.0
        return record.time.timestamp()
