"""What was changed and by whom, and taking it back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from memdesk.features.activity_groups import Activity
from memdesk.features.feature import Feature
from memdesk.features.reverting import reverting
from memdesk.features.source_filter import SourceFilter
from memdesk.model.activity import ActivityFilter, ActivityGroup
from memdesk.model.changes import Change, Edit, Revision
from memdesk.model.limits import NO_LIMIT
from memdesk.workspace.workspace import Workspace


class ActivityFeature(Feature):
    def changes(self, limit: int | None) -> list[Change]:
        """The changes made with Memdesk, newest first."""
        self._workspace.recover(may_write=False)
        return list(map(self._workspace.tagged.change, self._workspace.journal.changes(min(limit or 0, NO_LIMIT))))

    def entries(self, limit: int | None, wanted: ActivityFilter) -> list[Revision]:
        """What was stored, changed and removed, by anyone, newest first."""
        workspace = self._workspace
        stamps = islice(Activity(workspace).entries(_checked(workspace, wanted)), _at_most(limit))
        return workspace.tagged.revisions(workspace.revisions.by_id([stamp.id for stamp in stamps]))

    def groups(self, limit: int | None, wanted: ActivityFilter) -> list[ActivityGroup]:
        """The rows of the window's Activity: with retrievals, and with what belongs together as one."""
        activity = Activity(self._workspace)
        return list(
            filter(None, map(activity.group, activity.lines(_checked(self._workspace, wanted), _at_most(limit))))
        )

    def undo(self, change: int | None = None, settled: Mapping[str, Sequence[Edit]] | None = None) -> Change:
        """`settled` has, by record id, the edits that the user chose after an earlier try met a conflict."""
        return self._workspace.undo(change, settled)

    def redo(self) -> Change:
        return self._workspace.redo()

    def revert(self, entries: Sequence[int], *, with_the_rest: bool = False) -> Change | None:
        """Take entries back as one change. `with_the_rest` also brings back all that was removed along with them."""
        return self._workspace.commit(reverting(self._workspace, entries, with_the_rest=with_the_rest))


def _at_most(limit: int | None) -> int:
    return min(limit, NO_LIMIT) if limit and limit > 0 else NO_LIMIT


def _checked(workspace: Workspace, wanted: ActivityFilter) -> ActivityFilter:
    return replace(wanted, source=SourceFilter.checked(workspace, wanted.source).location)
