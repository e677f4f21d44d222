"""Where else a value stands that the user has corrected in one record."""

from __future__ import annotations

from memdesk.features.correcting.correcting import places_holding
from memdesk.features.feature import Feature
from memdesk.index.formulas import formulas_in
from memdesk.model.records import Kind, Record
from memdesk.text.quantities import quantities_in
from memdesk.views.pages import Mode, Row, Scope
from memdesk.views.rows import rows_for


class StaleCopiesView(Feature):
    def starting_point(self, record: Record | None, query: str) -> tuple[str, str, str]:
        """A subject, a value and perhaps its correction: from a search, a record's last edit, or else the record."""
        if (asked := quantities_in(query)) or record is None:
            rest = query[: asked[0].start] + query[asked[0].end :].replace(asked[0].unit, "", 1) if asked else query
            return next(iter(formulas_in(rest)), rest.strip()), str(asked[0]) if asked else "", ""
        subject = record.title if record.kind is Kind.DISCOVERY else next(iter(formulas_in(record.text)), record.title)
        now = quantities_in(record.text)
        last = next(iter(self._workspace.revisions.of(record.id, 1)), None)
        before = quantities_in(last.step.before.text) if last and last.change and last.step.before else []
        changed = [(str(old), str(new)) for old, new in zip(before, now, strict=False) if old.number != new.number]
        return subject, *(changed[0] if changed else (str(now[0]) if now else "", ""))

    def of(self, record: Record) -> list[Row]:
        """The other records that hold the number which the user's last edit of this one replaced."""
        subject, old, new = self.starting_point(record, "")
        found = places_holding(self._workspace, subject, old, explain=False) if subject and new else []
        ids = [line.id for line in found if line.id != record.id]
        by_id = {row.id: row for row in rows_for(self._workspace, Scope(Mode.SEARCH, query=old), ids)}
        return [by_id[identifier] for identifier in ids if identifier in by_id]
