"""Taking records out of an agent's store, and keeping them to bring back."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.features.feature import Feature
from memdesk.features.reverting import reverting
from memdesk.model.changes import Change, Delete, Origin, Revision
from memdesk.model.counts import counted
from memdesk.model.errors import NotFoundError
from memdesk.model.records import Record


class SetAsideFeature(Feature):
    def set_aside(self, records: Sequence[Record]) -> Change | None:
        edits = [Delete(record) for record in records]
        summary = f"Set aside {counted(len(edits), 'record')}"
        return self._workspace.commit(edits, origin=Origin.SET_ASIDE, summary=summary)

    def set_rows_aside(self, ids: Sequence[str]) -> Change | None:
        """The id of a session or a file stands for all records in it."""
        return self.set_aside(self._workspace.records_in_rows(ids))

    def entries(self) -> list[Revision]:
        """The latest first."""
        workspace = self._workspace
        return workspace.tagged.revisions(workspace.revisions.by_id(workspace.set_aside.entries()))

    def entries_of(self, ids: Sequence[str]) -> list[int]:
        """For each record's id, the entry by which it was last set aside."""
        latest = {entry.step.record.id: entry.id for entry in reversed(self.entries())}
        if unknown := [identifier for identifier in ids if identifier not in latest]:
            raise NotFoundError(f"no record {unknown[0]} is set aside")
        return [latest[identifier] for identifier in ids]

    def bring_back(self, entries: Sequence[int]) -> Change | None:
        edits = reverting(self._workspace, entries)
        summary = f"Bring back {counted(len(edits), 'record')}"
        return self._workspace.commit(edits, origin=Origin.SET_ASIDE, summary=summary)
