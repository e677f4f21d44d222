"""Keeping what the user has typed and not saved, so that it survives a crash."""

from __future__ import annotations

from memdesk.features.feature import Feature
from memdesk.model.changes import Draft


class DraftsFeature(Feature):
    def all(self) -> list[Draft]:
        return self._workspace.drafts.all()

    def keep(self, draft: Draft) -> None:
        self._workspace.drafts.save(draft)

    def drop(self, record_id: str) -> None:
        self._workspace.drafts.drop(record_id)
