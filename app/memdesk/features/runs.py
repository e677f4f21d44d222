"""Running a program with its memory open to Memdesk, and what programs have retrieved."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.features.feature import Feature
from memdesk.index.lookup import records_by_id
from memdesk.model.errors import NotFoundError
from memdesk.model.limits import NO_LIMIT
from memdesk.model.records import is_collection_id
from memdesk.model.runs import Retrieval, Run
from memdesk.storage.hooked_programs import run_and_wait
from memdesk.workspace.locations import PathOrUrl, location_of


class RunsFeature(Feature):
    def run(self, command: Sequence[str]) -> int:
        return run_and_wait(command, self._workspace.home)

    def all(self) -> list[Run]:
        """The latest first."""
        found = (self._workspace.runs.at(source.location) for source in self._workspace.sources.all())
        return sorted(filter(None, found), key=lambda run: run.started, reverse=True)

    def retrievals(self, record: str | None, store: PathOrUrl | None, limit: int | None) -> list[Retrieval]:
        """The latest first. A record's include those from before it was edited."""
        workspace, most = self._workspace, min(limit or -1, NO_LIMIT)
        location = None if store is None else location_of(store)
        if record is None:
            return workspace.retrievals.latest(most, location)
        found = workspace.retrievals.of(workspace.revisions.with_earlier_ids(record), most)
        if not (found or is_collection_id(record) or records_by_id(workspace.index, [record])):
            raise NotFoundError(f"no record has the id {record}")
        return [retrieval for retrieval in found if location in (None, retrieval.store)]

    def times_given(self, record: str) -> int:
        return self._workspace.uses.times([record]).get(record, 0)
