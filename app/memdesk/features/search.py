"""Finding records."""

from __future__ import annotations

from memdesk.features.feature import Feature
from memdesk.features.meaning import fused, nearest_to
from memdesk.index.matching import Stop
from memdesk.index.query import Query
from memdesk.index.search import Hits, search, why_nothing
from memdesk.model.errors import ConflictError, NotFoundError
from memdesk.model.records import Record
from memdesk.model.values import printable
from memdesk.workspace.workspace import Workspace


class SearchFeature(Feature):
    def find(self, query: str, limit: int | None, *, match_case: bool = False, meaning: bool = False) -> list[Record]:
        """The best hits first. An empty query lists everything, and a limit of 0 or None is no limit."""
        if limit is not None and limit < 0:
            raise ValueError("limit cannot be negative")
        most = min(limit, 2**62) if limit else None
        found = hits(self._workspace, self._workspace.query(query, match_case), most, meaning=meaning)
        return self._workspace.records(found.ids[:most])

    def why_no_hits(self, query: str, *, match_case: bool = False) -> list[str]:
        return why_nothing(self._workspace.index, self._workspace.query(query, match_case))

    def similar(self, identifier: str) -> list[Record]:
        return self._workspace.records(nearest_to(self._workspace, identifier))

    def by_id(self, identifier: str) -> Record | None:
        return next(iter(self._workspace.records([identifier])), None)

    def show(self, identifier: str, *, to_change: bool = False) -> Record:
        """Raises NotFoundError. For a record that is wanted `to_change` it and has gone, raises ConflictError."""
        if record := self.by_id(identifier):
            return record
        fate = self._fate_of(identifier)
        if fate and to_change:
            raise ConflictError(f"{fate}; nothing was written")
        raise NotFoundError(fate or f"there is no record {identifier}")

    def _fate_of(self, identifier: str) -> str | None:
        """Why an id no longer names a record. None if the history does not know of it."""
        identifier = printable(identifier)
        if step := self._workspace.revisions.last_step_from(identifier):
            fate = f"has been rewritten, and is now {step.after.id}" if step.after else "has been deleted"
            return f"record {identifier} {fate}"
        if self._workspace.revisions.renumbered(identifier):
            return f"record {identifier} cannot be told from others that read the same; search for it again"
        return None


def hits(workspace: Workspace, query: Query, limit: int | None, *, meaning: bool, stop: Stop | None = None) -> Hits:
    found = search(workspace.index, query, limit, stop)
    return found._replace(ids=fused(workspace, query, found.ids)) if meaning else found
