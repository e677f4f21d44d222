"""The figures of a period, and the records behind them."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from datetime import date, timedelta
from operator import attrgetter

from memdesk.features.feature import Feature
from memdesk.features.overview.learned import Learned, learned_in
from memdesk.features.overview.needs import NEEDS
from memdesk.features.source_filter import SourceFilter
from memdesk.history.timeline import Replacement
from memdesk.index.dating import KINDS
from memdesk.index.lookup import records_by_id
from memdesk.model.overview import Bar, Overview
from memdesk.model.periods import Period, Unit
from memdesk.model.records import Record
from memdesk.model.times import local_time
from memdesk.storage.memory import without_collecting
from memdesk.workspace.locations import PathOrUrl
from memdesk.workspace.workspace import Workspace


class OverviewFeature(Feature):
    @without_collecting()
    def figures(self, period: Period, source: PathOrUrl | None, unit: Unit) -> Overview:
        happenings = Happenings(self._workspace, SourceFilter.checked(self._workspace, source))
        return happenings.overview(period, unit)

    def learned(self, period: Period | None, source: PathOrUrl | None, limit: int | None) -> list[Record]:
        """Newest first. Without a period, those of which it is not known when they were learned."""
        workspace = self._workspace
        learned = learned_in(workspace, SourceFilter.checked(workspace, source).stores)
        ids = [record.id for record in learned.latest(period.seconds if period else None, KINDS, limit or None)]
        records = records_by_id(workspace.index, ids)
        return workspace.tagged.records([records[identifier] for identifier in ids if identifier in records])


class Happenings:
    """What the agents did in one source, or in all, at any time."""

    def __init__(self, workspace: Workspace, source: SourceFilter) -> None:
        self._workspace = workspace
        replacements = workspace.timeline.replacements()
        self.learned = Learned(workspace, source.stores, replacements)
        stores = set(filter(source.has, {stamp.store for stamp in replacements}))
        # The agents' edits and removals, oldest first.
        self.losses = [s for s in replacements if s.before_id and s.is_by_agent and not s.derived and s.store in stores]
        self.losses.sort(key=attrgetter("time"))
        self._times = [stamp.time for stamp in self.losses]
        self._removal_times = [stamp.time for stamp in self.losses if stamp.after_id is None]

    def losses_in(self, period: Period) -> Sequence[Replacement]:
        start, end = (bisect_left(self._times, moment) for moment in period.seconds)
        return self.losses[start:end]

    def last_day(self) -> date | None:
        """The last on which anything happened, up to today."""
        so_far = Period(last=date.today())
        times = [record.epoch for record in self.learned.latest((86400, so_far.seconds[1]), limit=1) if record.epoch]
        times += [stamp.time for stamp in self.losses_in(so_far)[-1:]]
        return date.fromtimestamp(max(times)) if times else None

    def overview(self, period: Period, unit: Unit) -> Overview:
        bars, today = unit.bars_for(period), date.today()
        outside = [Period(last=bars[0].first - timedelta(1)).seconds, (Period(last=today).seconds[1], math.inf), None]
        learned, earlier, future, undated, *in_bars = self.learned.counts(
            [period.seconds, *outside, *(bar.seconds for bar in bars)]
        )
        since = self._workspace.settings.watched_since()
        return Overview(
            period,
            dict(learned.most_common()),
            *self._changed_and_dropped(period),
            unit,
            [Bar(bar, n.total(), *self._changed_and_dropped(bar)) for bar, n in zip(bars, in_bars, strict=True)],
            earlier.total(),
            future.total(),
            undated.total(),
            local_time(since) if since else None,
            [need for find in NEEDS for need in find(self._workspace)],
        )

    def _changed_and_dropped(self, period: Period) -> tuple[int, int]:
        start, end = period.seconds
        lost, dropped = (
            bisect_left(times, end) - bisect_left(times, start) for times in (self._times, self._removal_times)
        )
        return lost - dropped, dropped
