"""Finding records."""

from __future__ import annotations

from dataclasses import replace

from memdesk.features.feature import Feature
from memdesk.features.meaning import nearest_to, nearness
from memdesk.index.left_out import LeftOut
from memdesk.index.lookup import members
from memdesk.index.loose import closest, conditions
from memdesk.index.search import search, session_filters, sessions_named, slips, why_nothing
from memdesk.model.errors import ConflictError, NotFoundError
from memdesk.model.records import Record
from memdesk.model.searches import Remark
from memdesk.model.values import printable

MOST_NAMED_SESSIONS = 3


class SearchFeature(Feature):
    def find(
        self, query: str, limit: int | None, *, match_case: bool = False, loose: bool = False, meaning: bool = False
    ) -> list[Record]:
        """The best hits first. An empty query lists everything, and a limit of 0 or None is no limit."""
        if limit is not None and limit < 0:
            raise ValueError("limit cannot be negative")
        workspace, most = self._workspace, min(limit, 2**40) if limit else None
        parsed = workspace.query(query, match_case)
        if not ((loose or meaning) and parsed.sought):
            return workspace.records(search(workspace.index, parsed, most).ids)
        near = nearness(workspace, parsed) if meaning else None
        matches = closest(workspace.index, parsed, most, nearness=near, exact_parts_hold=not loose)
        scores = {match.id: match.score for match in matches}
        # A session that has the words for its name is as good as the best match, and its first message stands for it.
        best = max(scores.values(), default=1.0)
        for session in sessions_named(workspace.index, parsed)[:MOST_NAMED_SESSIONS]:
            scores |= {record.id: best for record in members(workspace.index, session, limit=1)}
        # What only the strict search finds, such as a part of a word, follows.
        if most is None or len(scores) < most:
            scores |= {i: 0.0 for i in search(workspace.index, parsed, most).ids if i not in scores}
        ids = sorted(scores, key=lambda identifier: -scores[identifier])[:most]
        return [replace(record, score=scores[record.id]) for record in workspace.records(ids)]

    def left_out(self, query: str, *, match_case: bool = False, loose: bool = False) -> list[Remark]:
        """The records that the query's comparisons cannot judge, counted by cause, and what it assumes of units."""
        parsed = self._workspace.query(query, match_case)
        return LeftOut(
            self._workspace.index, conditions(parsed, with_exact_parts=False) if loose else parsed
        ).by_query()

    def why_no_hits(self, query: str, *, match_case: bool = False) -> list[str]:
        index, parsed = self._workspace.index, self._workspace.query(query, match_case)
        causes = why_nothing(index, parsed)
        if sessions_named(index, parsed):
            causes.append(f"a session has that name; list its messages with {session_filters(parsed)}")
        is_question = len(parsed.sought) > 1 or "?" in query
        if is_question and not slips(index, parsed) and closest(index, parsed, 1):
            causes.append("--loose finds records that have some of the words, or other forms of them")
        return causes

    def similar(self, identifier: str) -> list[Record]:
        return self._workspace.records(nearest_to(self._workspace, identifier))

    def by_id(self, identifier: str) -> Record | None:
        return self._workspace.record(identifier)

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
