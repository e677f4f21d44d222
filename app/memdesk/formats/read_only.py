"""The document of a store that Memdesk never writes."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.formats.document import B, Document
from memdesk.model.changes import Create, Step
from memdesk.model.records import Record
from memdesk.model.values import Fields


class ReadOnlyDocument(Document[B]):
    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        raise self.format.refusal(self.location)

    def remove(self, records: Sequence[Record]) -> list[Step]:
        raise self.format.refusal(self.location)

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        raise self.format.refusal(self.location)

    def create(self, request: Create) -> list[Step]:
        raise self.format.refusal(self.location)
