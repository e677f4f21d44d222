"""Narrowing the activity or the overview to one source."""

from __future__ import annotations

from memdesk.model.errors import NotFoundError
from memdesk.model.stores import lies_in
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace


class SourceFilter:
    """Whether a store lies in a source. The history also has stores that have gone from it."""

    def __init__(self, workspace: Workspace, source: str | None) -> None:
        self.location = source
        self.stores: list[str] | None = None  # those that are there now; None for all
        if source is not None:
            inside = [s for s in workspace.catalog.stores() if source in s.sources or lies_in(s.location, source)]
            self.stores = [store.location for store in inside]
        self._present = set(self.stores or ())

    @classmethod
    def checked(cls, workspace: Workspace, source: PathOrUrl | None) -> SourceFilter:
        """Refuses a place that is no source and has no store, since that is likely a slip."""
        found = cls(workspace, None if source is None else location_of(source))
        if found.stores == [] and all(each.location != found.location for each in workspace.sources.all()):
            raise NotFoundError(f"{found.location} is no source, and holds no store")
        return found

    def has(self, store: str) -> bool:
        return store in self._present or lies_in(store, self.location)
