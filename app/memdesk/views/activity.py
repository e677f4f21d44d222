"""The activity's groups, as rows and as pages."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from memdesk.features.activity_groups import Activity, Line, is_group
from memdesk.features.feature import Feature
from memdesk.index.matching import Stop
from memdesk.model.activity import ActivityFilter, ActivityGroup
from memdesk.model.id_list import IdList
from memdesk.model.records import Kind, clip
from memdesk.model.store_names import StoreNames
from memdesk.storage.memory import without_collecting
from memdesk.views.pages import RETRIEVAL, REVISION, Row
from memdesk.workspace.workspace import Workspace

_NAMED_IN_A_ROW = 4
_MOST_FOLLOWED = 5


class ActivityView(Feature):
    def entries_in(self, rows: Sequence[str]) -> list[int]:
        """The entries that these rows stand for. A retrieval is none."""
        activity, entries = Activity(self._workspace), []
        for row in rows:
            if row.startswith(REVISION):
                entries.append(int(row.removeprefix(REVISION)))
            elif is_group(row) and (group := activity.group(Line(0, group=row))):
                # Taking back both an overwrite and its repair would change nothing.
                entries += self._repairs_in(group) if group.is_repair else group.entries
        return entries

    def _repairs_in(self, group: ActivityGroup) -> list[int]:
        return [revision.id for revision in self._workspace.revisions.by_id(group.entries) if revision.change]


@without_collecting()
def activity_ids(workspace: Workspace, wanted: ActivityFilter, limit: int, stop: Stop) -> list[str]:
    return [
        line.group or (f"{REVISION}{line.entry}" if line.entry else f"{RETRIEVAL}{line.retrieval}")
        for line in Activity(workspace, stop).lines(wanted, limit)
    ]


def group_of(workspace: Workspace, row: str) -> ActivityGroup | None:
    return Activity(workspace).group(Line(0, group=row))


def rows_now_holding(workspace: Workspace, old_rows: Sequence[str], ids: IdList) -> dict[str, str]:
    """For rows that have joined a group, or whose group has grown: that group's row."""
    activity, moved = Activity(workspace), {}
    for old in islice((row for row in old_rows if row not in ids), _MOST_FOLLOWED):
        entry, retrieval = (int(old[len(p) :]) if old.startswith(p) else 0 for p in (REVISION, RETRIEVAL))
        if not (entry or retrieval or is_group(old)):
            continue
        was = activity.group(Line(0, entry, retrieval, old if is_group(old) else ""))
        if was and (row := activity.group_with(was, filter(is_group, ids))):
            moved[old] = row
    return moved


@without_collecting()
def group_rows(workspace: Workspace, ids: Sequence[str]) -> list[Row]:
    activity = Activity(workspace)
    groups = (activity.group(Line(0, group=row)) for row in ids if is_group(row))
    store_names = workspace.catalog.names()
    return [_group_row(workspace, group, store_names) for group in groups if group]


def _group_row(workspace: Workspace, group: ActivityGroup, store_names: StoreNames) -> Row:
    stores = store_names.of(group.stores[0]) if len(group.stores) == 1 else f"{len(group.stores):,} stores"
    since = f"since {group.began:%H:%M}" if f"{group.began:%H:%M}" != f"{group.time:%H:%M}" else ""
    revisions = workspace.revisions.by_id(group.entries[: 1 if group.is_repair else _NAMED_IN_A_ROW])
    retrievals = workspace.retrievals.by_id(group.retrievals[:_NAMED_IN_A_ROW])
    names = [*(r.step.record.label for r in revisions), *(clip(r.query, 48) or r.call for r in retrievals)]
    if len(group.entries or group.retrievals) > _NAMED_IN_A_ROW and not group.is_repair:
        names.append("…")
    where = " · ".join(filter(None, [group.who, stores, since]))
    return Row(group.id, Kind.ENTRY, group.summary, where, " · ".join(dict.fromkeys(names)), group.time)
