"""Summarising a session, and proposing facts to remember from it."""

from __future__ import annotations

from memdesk.features.editing.collections import collection_named
from memdesk.features.feature import Feature
from memdesk.features.sessions.proposals import proposals_from
from memdesk.features.sessions.summaries import summary_of
from memdesk.formats.chat.summaries import Summaries
from memdesk.frameworks.all import registry
from memdesk.index.lookup import members, remembered_texts
from memdesk.model.changes import Change, Delete
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record, Shape, clip
from memdesk.model.summaries import Endpoint, Proposal, Summary
from memdesk.workspace.locations import PathOrUrl, location_of


class SessionsFeature(Feature):
    """The text is by the model that the user has set. Without one, or `offline`, it is extracted from the session."""

    def summary(
        self, store: PathOrUrl, collection: str | None, *, keep_first: int, keep_last: int, offline: bool
    ) -> Summary:
        """Propose a summary of what lies between the messages that are kept."""
        session = self._messages(store, collection)
        return summary_of(session, keep_first, keep_last, self._endpoint(offline), self._report)

    def write_summary(self, summary: Summary) -> Change | None:
        if not summary.text.strip():
            raise InvalidEditError("the summary is empty")
        first = summary.middle[0]
        store_format = registry.named(first.format)
        if not isinstance(store_format, Summaries):
            raise InvalidEditError(f"{store_format.framework} has no form for a summary here")
        edit = store_format.summary_edit(summary.earlier, summary.middle, summary.text)
        named = f"Summarise {len(summary.middle):,} messages of “{clip(first.collection, 40)}”"
        return self._workspace.commit([*map(Delete, summary.middle), edit], summary=named)

    def proposals(self, store: PathOrUrl, collection: str | None, *, offline: bool) -> list[Proposal]:
        """Facts of a session that no note, fact or entry holds yet."""
        session, known = self._messages(store, collection), remembered_texts(self._workspace.index)
        return proposals_from(session, known, self._endpoint(offline), self._report)

    def _messages(self, store: PathOrUrl, collection: str | None) -> list[Record]:
        group = collection_named(self._workspace, location_of(store), collection, None)
        if group.shape is not Shape.CONVERSATION:
            raise InvalidEditError(f"“{group.title}” is not a session")
        return members(self._workspace.index, group.id)

    def _endpoint(self, offline: bool) -> Endpoint:
        return Endpoint() if offline else self._workspace.settings.endpoint()
