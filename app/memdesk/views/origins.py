"""Origins as cards: where each is, and the part of its text that has the shared words."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.features.feature import Feature
from memdesk.features.notes import is_placeholder
from memdesk.features.origins.finding import origins_of
from memdesk.features.origins.matching import GOOD_SCORE, text_of
from memdesk.features.origins.remembered import remembered_from
from memdesk.features.origins.words import spans_of, stems_in
from memdesk.index.lookup import collections_by_id, count_before, note_at
from memdesk.model.origins import Basis
from memdesk.model.records import Kind, Part, Record, clip, collection_id
from memdesk.text.diffs import Spans
from memdesk.text.secrets import masked, secrets_of_record
from memdesk.views.origin_pages import CameFrom, OriginCard

_MOST_SHOWN, _MOST_MARKS = 3, 300
_EXCERPT, _LEAD = 240, 40  # in characters


class OriginsView(Feature):
    def came_from(self, identifier: str) -> CameFrom | None:
        record = self._workspace.record(identifier)
        return self._came_from(record) if record else None

    def of_line(self, file: str, line: int) -> CameFrom | None:
        """None for a line that is no note."""
        note = note_at(self._workspace.index, file, line)
        if note is None or is_placeholder(note):
            return None
        return self._came_from(note.dated())._replace(subject=clip(masked(note.text[:1000]), 80))

    def remembered(self, messages: Sequence[str]) -> list[OriginCard]:
        return [
            self._card(record, is_first=False)
            for message in self._workspace.records(messages)
            for record in remembered_from(self._workspace, message)
        ]

    def _came_from(self, record: Record) -> CameFrom:
        found, notes = origins_of(self._workspace, record, _MOST_SHOWN)
        return CameFrom([self._card(origin, is_first=origin is found[0]) for origin in found], notes)

    def _card(self, record: Record, *, is_first: bool) -> OriginCard:
        assert record.link is not None
        text = " ".join(masked(text_of(record), secrets_of_record(record)).split())
        excerpt, spans = _excerpt(text, spans_of(text, set(stems_in(" | ".join(record.link.shared_words)))))
        how = record.link.basis.explained
        if record.link.basis is Basis.MATCH and (record.score or 0) < GOOD_SCORE:
            how = "weak match"
        elif record.link.basis is Basis.MATCH and is_first:
            how = "best match"
        elif record.link.basis is Basis.CONVERSATION and record.kind is Kind.MESSAGE:
            how += ", best match in it" if record.score else ", where no message matches"
        return OriginCard(record.id, self._where(record), record.time, how, record.link.certain, excerpt, spans)

    def _where(self, record: Record) -> str:
        if record.kind is not Kind.MESSAGE:
            return f"{record.kind} in {self._workspace.catalog.names().of(record.store)}"
        index, session = self._workspace.index, collection_id(record.store, record.collection)
        titles = [clip(group.title, 40) for group in collections_by_id(index, [session]).values()]
        speaker = clip(record.title, 30) if record.part is Part.CALL else record.role
        number = count_before(index, session, record.position) + 1
        return " · ".join(filter(None, [*titles, f"message {number:,}", speaker]))


def _excerpt(text: str, spans: Spans) -> tuple[str, Spans]:
    """The stretch with the most different marked words. Marks with only a space or a sign between them are joined."""
    spans = spans[:_MOST_MARKS]
    start = _best_start(text, spans) if spans and len(text) > _EXCERPT else 0
    end = start + _EXCERPT
    if end < len(text) and (space := text.rfind(" ", end - _LEAD, end)) > 0:
        end = space
    opening = "…" if start else ""
    shift = len(opening) - start
    shown = [(begin + shift, stop + shift) for begin, stop in spans if start <= begin and stop <= end]
    joined: Spans = []
    for begin, stop in shown:
        if joined and begin - joined[-1][1] <= 1:
            joined[-1] = (joined[-1][0], stop)
        else:
            joined.append((begin, stop))
    return opening + text[start:end] + ("…" if end < len(text) else ""), joined


def _best_start(text: str, spans: Spans) -> int:
    """The start of a word, a little before the mark that most different marked words follow."""

    def words_from(begin: int) -> int:
        return len({text[a:b].lower() for a, b in spans if begin <= a and b <= begin + _EXCERPT - _LEAD})

    first = max((begin for begin, _ in spans), key=words_from)
    start = max(0, min(first - _LEAD, len(text) - _EXCERPT))
    space = text.find(" ", start, first)
    return space + 1 if start and space >= 0 else start
