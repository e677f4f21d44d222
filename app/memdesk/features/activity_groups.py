"""Filtering the activity, and gathering its entries into groups.

A group's id names its first and its last entry, so it stands for the same entries however many follow them.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

from memdesk.features.source_filter import SourceFilter
from memdesk.history.timeline import RetrievalSpan, RetrievalStamp, Stamp, newest_first
from memdesk.hook.run_folder import run_of
from memdesk.index.folding import fold
from memdesk.model.activity import CHANGES, ActivityFilter, ActivityGroup, Actor, Deed
from memdesk.model.changes import Origin
from memdesk.model.errors import CancelledError
from memdesk.model.limits import NO_LIMIT
from memdesk.model.times import local_time
from memdesk.workspace.workspace import Workspace

# A longer pause ends a burst.
PAUSE_SECONDS = 120
# Fewer entries stay rows of their own, which say more.
SMALLEST_GROUP = 3
_READ_AT_ONCE = 500
# The kind, the deeds as one bit each, and the first and the last entry.
_GROUP_ID = re.compile(r"([gor])([0-9a-f])([0-9a-f]+):([0-9a-f]+)")
_BURST, _REPAIR, _RETRIEVALS = "g", "o", "r"


class Line(NamedTuple):
    """One row of the activity. It has one of `entry`, `retrieval` and `group`."""

    time: float
    entry: int = 0
    retrieval: int = 0
    group: str = ""


def is_group(identifier: str) -> bool:
    return _GROUP_ID.fullmatch(identifier) is not None


def group_id(first: int, last: int, deeds: Iterable[Deed], kind: str = _BURST) -> str:
    return f"{kind}{sum(1 << list(Deed).index(deed) for deed in deeds):x}{first:x}:{last:x}"


class Activity:
    """Answers one question about the activity, and keeps what it has looked up only for that long."""

    def __init__(self, workspace: Workspace, is_outdated: Callable[[], object] = lambda: False) -> None:
        self._workspace, self._is_outdated = workspace, is_outdated
        self._is_reading: dict[str, bool] = {}
        self._processes: dict[str, str] = {}

    def entries(self, wanted: ActivityFilter) -> Iterator[Stamp]:
        """Newest first."""
        source, (start, end) = SourceFilter(self._workspace, wanted.source), wanted.period.seconds
        stamps = iter(self._stamps_of(wanted.group)) if wanted.group else newest_first(self._workspace.timeline)
        while batch := list(islice(stamps, _READ_AT_ONCE)):
            if self._is_outdated():
                raise CancelledError("the search was stopped")
            found = [
                stamp
                for stamp in batch
                if start <= stamp.time < end
                and (wanted.by is None or stamp.is_by_agent == (wanted.by is Actor.AGENTS))
                and self._deed(stamp) in wanted.deeds
                and source.has(stamp.store)
            ]
            yield from self._saying(found, wanted.text) if wanted.text.strip() else found

    def lines(self, wanted: ActivityFilter, limit: int) -> list[Line]:
        """Changes and retrievals as one stream, the latest first."""
        is_grouped = wanted.is_grouped and wanted.can_group
        stamps = self.entries(wanted)
        changes = self._grouped(stamps, wanted.deeds) if is_grouped else (Line(s.time, s.id) for s in stamps)
        lines = [*islice(changes, limit), *islice(self._retrieval_lines(wanted, is_grouped), limit)]
        return sorted(lines, key=lambda line: -line.time)[:limit]

    def group(self, line: Line) -> ActivityGroup | None:
        """What a row stands for, be it one entry. None if all of that has gone from the history."""
        if line.retrieval or line.group.startswith(_RETRIEVALS):
            return self._retrieval_group(line.group or group_id(line.retrieval, line.retrieval, [], _RETRIEVALS))
        stamps = self._stamps_of(line.group) if line.group else self._workspace.timeline.between(line.entry, line.entry)
        if not stamps:
            return None
        latest, times = stamps[0], [stamp.time for stamp in stamps]
        run = None if latest.origin else self._workspace.runs.holding(latest.store)
        other = Origin.TOOL if self._deed(latest) is Deed.READ else "other"
        return ActivityGroup(
            line.group,
            run.program if run else str(latest.origin or other),
            tuple(dict.fromkeys(stamp.store for stamp in stamps)),
            local_time(min(times)),
            local_time(max(times)),
            Counter(map(self._deed, stamps)),
            entries=tuple(stamp.id for stamp in stamps),
            is_repair=line.group.startswith(_REPAIR),
        )

    def group_with(self, old: ActivityGroup, groups: Iterable[str]) -> str | None:
        """The one of these groups that has the first entry of an earlier row."""
        number = (old.entries or old.retrievals)[-1]
        for identifier in groups:
            _, _, first, last = _parts_of(identifier)
            group = self.group(Line(0, group=identifier)) if first <= number <= last else None
            if group and number in (group.entries if old.entries else group.retrievals):
                return identifier
        return None

    def _deed(self, stamp: Stamp) -> Deed:
        if stamp.before_id:
            return Deed.EDITED if stamp.after_id else Deed.DELETED
        if stamp.change:
            return Deed.ADDED
        # Only its record says that an entry is a reading, and a tool's readings have a collection to themselves.
        if stamp.collection not in self._is_reading:
            found = self._workspace.revisions.by_id([stamp.id])
            self._is_reading[stamp.collection] = any(revision.step.action == "read" for revision in found)
        return Deed.READ if self._is_reading[stamp.collection] else Deed.ADDED

    def _saying(self, stamps: Sequence[Stamp], text: str) -> list[Stamp]:
        revisions = self._workspace.revisions.by_id([stamp.id for stamp in stamps])
        sides = ((r.id, filter(None, (r.step.before, r.step.after))) for r in revisions)
        found = {number for number, both in sides if _has_words(text, (f"{r.title} {r.text}" for r in both))}
        return [stamp for stamp in stamps if stamp.id in found]

    @cached_property
    def _repairs(self) -> dict[int, int]:
        return self._workspace.timeline.repairs()

    def _owner(self, stamp: Stamp, deeds: frozenset[Deed]) -> tuple[str, Hashable]:
        """What the entries of one group have in common, besides their day."""
        if deeds >= CHANGES and stamp.id in self._repairs:
            return _REPAIR, self._repairs[stamp.id]
        if not stamp.is_by_agent:
            return "change", stamp.change
        if stamp.store not in self._processes:  # only of a run is it known that one process has several stores
            run = run_of(stamp.store)
            self._processes[stamp.store] = str(run.path) if run else stamp.store
        return "reading" if self._deed(stamp) is Deed.READ else stamp.origin or "other", self._processes[stamp.store]

    def _grouped(self, stamps: Iterable[Stamp], deeds: frozenset[Deed]) -> Iterator[Line]:
        for _, of_day in groupby(stamps, lambda stamp: date.fromtimestamp(stamp.time)):
            groups: list[tuple[str, list[Stamp]]] = []
            latest: dict[Hashable, list[Stamp]] = {}
            for stamp in of_day:
                owner = self._owner(stamp, deeds)
                group, is_burst = latest.get(owner), owner[0] in ("other", Origin.TOOL)
                if group is None or (is_burst and group[-1].time - stamp.time > PAUSE_SECONDS):
                    group = latest[owner] = []
                    groups.append((_REPAIR if owner[0] == _REPAIR else _BURST, group))
                group.append(stamp)
            lines = []
            for kind, group in groups:
                if len(group) >= (2 if kind == _REPAIR else SMALLEST_GROUP):
                    lines.append(Line(group[0].time, group=group_id(group[-1].id, group[0].id, deeds, kind)))
                else:
                    lines += [Line(stamp.time, stamp.id) for stamp in group]
            yield from sorted(lines, key=lambda line: (-line.time, -line.entry))

    def _stamps_of(self, group: str) -> list[Stamp]:
        kind, deeds, first, last = _parts_of(group)
        stamps = [] if kind == _RETRIEVALS else self._workspace.timeline.between(first, last)
        if (end := next((stamp for stamp in stamps if stamp.id in (first, last)), None)) is None:
            return []
        owner = self._owner(end, deeds)
        return [stamp for stamp in stamps if self._deed(stamp) in deeds and self._owner(stamp, deeds) == owner]

    def _retrieval_lines(self, wanted: ActivityFilter, is_grouped: bool) -> Iterator[Line]:
        """A program's retrievals from one store are one row a day, so that they cannot drown the changes."""
        if Deed.READ not in wanted.deeds or wanted.by is Actor.YOU:
            return
        source, (start, end) = SourceFilter(self._workspace, wanted.source), wanted.period.seconds
        if not is_grouped:
            rows = (
                self._retrievals_of(wanted.group)
                if wanted.group
                else self._workspace.timeline.retrievals_between(0, NO_LIMIT)
            )
            lines = (Line(r.time, retrieval=r.id) for r in rows if start <= r.time < end and source.has(r.store))
            while batch := list(islice(lines, _READ_AT_ONCE)):
                yield from self._asking(batch, wanted.text) if wanted.text.strip() else batch
            return
        days = defaultdict[Hashable, list[RetrievalSpan]](list)
        for span in self._workspace.timeline.retrieval_spans():
            if start <= span.time < end and source.has(span.store):
                days[span.program, span.store, date.fromtimestamp(span.time)].append(span)
        for spans in sorted(days.values(), key=lambda spans: -max(span.time for span in spans)):
            group = group_id(min(s.first for s in spans), max(s.last for s in spans), [], _RETRIEVALS)
            if sum(span.size for span in spans) >= SMALLEST_GROUP:
                yield Line(max(span.time for span in spans), group=group)
            else:
                yield from (Line(each.time, retrieval=each.id) for each in self._retrievals_of(group))

    def _asking(self, lines: Sequence[Line], text: str) -> list[Line]:
        retrievals = self._workspace.retrievals.by_id([line.retrieval for line in lines])
        found = {each.id for each in retrievals if _has_words(text, [each.query, *each.excerpts])}
        return [line for line in lines if line.retrieval in found]

    def _retrievals_of(self, group: str) -> list[RetrievalStamp]:
        """Those between the group's first and last that have the program, the store and the day of its last."""

        def owner(stamp: RetrievalStamp) -> tuple[str, str, date]:
            return stamp.program, stamp.store, date.fromtimestamp(stamp.time)

        kind, _, first, last = _parts_of(group)
        stamps = self._workspace.timeline.retrievals_between(first, last) if kind == _RETRIEVALS else []
        if not stamps:
            return []
        wanted = owner(stamps[0])
        return [stamp for stamp in stamps if owner(stamp) == wanted]

    def _retrieval_group(self, group: str) -> ActivityGroup | None:
        if not (stamps := self._retrievals_of(group)):
            return None
        latest, times = stamps[0], [stamp.time for stamp in stamps]
        return ActivityGroup(
            group,
            latest.program,
            (latest.store,),
            local_time(min(times)),
            local_time(max(times)),
            Counter({Deed.READ: len(stamps)}),
            retrievals=tuple(stamp.id for stamp in stamps),
        )


def _parts_of(group: str) -> tuple[str, frozenset[Deed], int, int]:
    found = _GROUP_ID.fullmatch(group)
    assert found is not None
    deeds = frozenset(deed for place, deed in enumerate(Deed) if int(found[2], 16) >> place & 1)
    return found[1], deeds, int(found[3], 16), int(found[4], 16)


def _has_words(words: str, texts: Iterable[str]) -> bool:
    whole = fold(" ".join(texts))
    return all(word in whole for word in fold(words).split())
