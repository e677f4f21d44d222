"""Discoveries that no agent has used for a while."""

from __future__ import annotations

import time
from dataclasses import replace
from datetime import UTC, datetime

from memdesk.features.feature import Feature
from memdesk.index.lookup import oldest_before
from memdesk.model.changes import Change, Origin
from memdesk.model.counts import counted
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import PINNED, Kind, Record
from memdesk.model.stores import short_name
from memdesk.workspace.planning import line_for, new_plan
from memdesk.workspace.plans import Plan, PlanLine

DAY = 86400


def as_setting_aside(plan: Plan) -> Plan:
    """An unhooked agent's reads leave no trace, so a discovery that seems unused is never deleted for good."""
    return replace(plan, sets_aside=True, summary="Set aside unused discoveries")


class ExpiryFeature(Feature):
    def expired(self, days: int | None = None, store: str | None = None) -> list[Record]:
        """Discoveries that were neither saved nor hit in so many days, oldest first. One without a time stays."""
        if days is not None and days < 1:
            raise InvalidEditError("the number of days is 1 or more")
        workspace = self._workspace
        since = time.time() - min(days or workspace.settings.expiry_days(), 10**6) * DAY
        spared = workspace.uses.since(since) | set(workspace.tags.holders(PINNED))
        unreadable = workspace.catalog.problems()
        unused = [
            record
            for record in oldest_before(workspace.index, Kind.DISCOVERY, since)
            if record.time
            and not record.is_evidence
            and record.id not in spared
            and store in (None, record.store)
            and record.store not in unreadable
        ]
        return workspace.tagged.records(unused)

    def plan(self, days: int | None = None, store: str | None = None) -> Plan:
        hit_at = self._workspace.uses.last()

        def line(record: Record, saved: datetime) -> PlanLine:
            last_used = max(saved, datetime.fromtimestamp(hit_at.get(record.id, 0), UTC)).astimezone()
            return line_for(record, None, f"Last used {last_used:%Y-%m-%d} · {short_name(record.store)}")

        lines = [line(record, record.time) for record in self.expired(days, store) if record.time]
        return as_setting_aside(new_plan("Unused discoveries", lines))

    def remove(self, plan: Plan, days: int | None = None, origin: Origin = Origin.SET_ASIDE) -> Change | None:
        """Set the plan's ticked discoveries aside, but not those that were used or pinned since it was made."""
        still_unused = {record.id for record in self.expired(days)}
        edits = [edit for line in plan.lines if line.ticked and line.id in still_unused for edit in line.edits]
        summary = f"Expire {counted(len(edits), 'unused discovery')}"
        return self._workspace.commit(edits, origin=origin, summary=summary)
