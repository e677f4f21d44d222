"""Where one record came from: what is certain first, and then the best matches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from memdesk.features.origins import conversations
from memdesk.features.origins.calls import WRITING_WORDS, bare_text_of, is_failure, saves, words_to_seek, writing_of
from memdesk.features.origins.matching import GOOD_SCORE, Matcher, text_of
from memdesk.features.origins.words import shared_words, words_of_claim
from memdesk.history.origins import MadeFrom
from memdesk.index.clauses import Filter
from memdesk.index.folding import fold, words
from memdesk.index.lookup import CollectionSummary, collections_by_id, members
from memdesk.index.passages import Among, calls_holding, result_of
from memdesk.index.query import Query, phrase_query
from memdesk.index.search import search
from memdesk.model.changes import Origin
from memdesk.model.origins import Basis, Link
from memdesk.model.records import MADE_BY, Kind, Record, clip, digest
from memdesk.model.review import AnnotationKind
from memdesk.model.stores import short_name
from memdesk.storage.memory import without_collecting
from memdesk.workspace.workspace import Workspace

# A call is stored when its turn is over, and an agent's turn can take hours.
_LATE_CALL_SECONDS = 6 * 3600
_MOST_CALLS, _MOST_COPIES, _MOST_REVISIONS = 40, 5, 30
_LONGEST_SOUGHT = 200
_BY_THE_USER = (Origin.USER, Origin.UNDO, Origin.REAPPLY, Origin.SET_ASIDE)


class Origins(NamedTuple):
    found: list[Record]  # best first, each with a score and a link
    notes: list[str]  # what else is known, or why nothing is


@without_collecting()
def origins_of(workspace: Workspace, record: Record, limit: int | None) -> Origins:
    search = _Search(workspace, record, [])
    found: dict[str, Record] = {}
    for origin in search.origins():
        found.setdefault(origin.id, origin.dated())
        if len(found) == limit:
            break
    notes = search.notes or ([] if found else [search.why_nothing()])
    return Origins(workspace.tagged.records(list(found.values())), notes)


class _Search:
    def __init__(self, workspace: Workspace, record: Record, notes: list[str], copies: int = 0) -> None:
        self._workspace, self._index, self._copies = workspace, workspace.index, copies
        self._record = record
        self.notes = notes
        self._revisions = workspace.revisions.of(record.id, _MOST_REVISIONS)

    def origins(self) -> Iterator[Record]:
        if made := self._workspace.origins.of([self._record.id]):
            yield from self._made_by_memdesk(made)
        elif self._is_added_by_user():
            self.notes.append("You added it in Memdesk.")
        else:
            yield from self._tool_results() or self._saving_call() or self._from_named_conversation()
            # Among the conversations of all agents, a weak match is chance.
            least = GOOD_SCORE if self._among.stores is None else 0
            yield from takewhile(lambda match: (match.score or 0) >= least, self._matcher.best())

    def why_nothing(self) -> str:
        if not self._index.rows("SELECT 1 FROM collections WHERE kind = 'message' AND shape = 'conversation' LIMIT 1"):
            return "No source has conversations to look in."
        return f"No message{' from before it was saved' if self._saved else ''} matches it."

    @cached_property
    def _as_saved(self) -> Record:
        """The record before the user's corrections, which no conversation holds."""
        version = self._record
        for revision in self._revisions:
            if revision.origin not in _BY_THE_USER:
                break
            version = revision.step.before or version
        return version

    def _is_added_by_user(self) -> bool:
        """Bringing a record back adds it too, but then an earlier revision has removed it."""
        first = self._revisions[-1] if 0 < len(self._revisions) < _MOST_REVISIONS else None
        is_untouched = all(revision.origin in _BY_THE_USER for revision in self._revisions)
        return bool(first and is_untouched and first.origin is Origin.USER and first.step.before is None)

    @cached_property
    def _saved(self) -> float | None:
        return conversations.saved_by(self._as_saved) or conversations.saved_by(self._record)

    @cached_property
    def _among(self) -> Among:
        return Among(conversations.stores_to_search(self._workspace, self._record), self._record.user)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._index, self._as_saved, self._among, self._saved)

    def _certain(self, origin: Record, basis: Basis) -> Record:
        return replace(origin, score=1.0, link=Link(basis, shared_words(text_of(origin), words_of_claim(self._record))))

    def _made_by_memdesk(self, made: Sequence[MadeFrom]) -> Iterator[Record]:
        ids = [each.from_id for each in made]
        is_copy = made[0].kind is AnnotationKind.COPIED_FROM
        source = next(iter(self._workspace.records(ids)), None)
        if source:
            yield self._certain(source, Basis.COPIED if is_copy else Basis.REMEMBERED)
        elif sessions := list(collections_by_id(self._index, ids).values()):
            yield from self._best_in(sessions)
        else:
            steps = filter(None, map(self._workspace.revisions.last_step_from, ids))
            source = next((step.record for step in steps), None)
            how = "copied or moved" if is_copy else "remembered"
            what = f"{source.kind} in {short_name(source.store)}" if source else "record"
            self.notes.append(f"You {how} it from a {what} that is no longer there.")
        if source and source.kind is not Kind.MESSAGE and self._copies < _MOST_COPIES:
            yield from _Search(self._workspace, source, [], self._copies + 1).origins()

    def _tool_results(self) -> list[Record]:
        ids = [digest(self._record.store, *place) for place in self._record.extra.get(MADE_BY, ())]
        return [self._certain(result, Basis.RESULT) for result in self._workspace.records(ids)] if ids else []

    def _saving_call(self) -> list[Record]:
        """The earliest, since a call that writes a whole file repeats its older lines."""
        record = self._as_saved
        if not (sought := words_to_seek(record)):
            return []
        until = self._saved and self._saved + _LATE_CALL_SECONDS
        # Any agent may write a file by its path, so calls are sought in all conversations.
        calls = calls_holding(self._index, sought, WRITING_WORDS, Among(None, record.user, until), _MOST_CALLS)
        stores = self._among.stores
        states = self._workspace.catalog.states_at([call.store for call in calls])
        near = {state.location for state in states if stores is None or state.number in stores}
        saving = (c for c in calls if (writing := writing_of(c)) and saves(writing, record, is_nearby=c.store in near))
        for call in saving:
            has_failed = (result := result_of(self._index, call)) and is_failure(result)
            if not has_failed and not self._may_be_for_another_user(call):
                return [self._certain(call, Basis.CALL)]
        return []

    def _may_be_for_another_user(self, call: Record) -> bool:
        """Whether another user has the same record, and nothing but a session's name could say whose call this is."""
        user = self._record.user
        if not user or call.user or set(words(fold(user))) <= set(words(fold(call.collection))):
            return False
        text = bare_text_of(self._as_saved)
        alike = self._workspace.records(search(self._index, _alike(text, self._record), _MOST_CALLS).ids)
        return any(other.user not in (None, user) and bare_text_of(other) == text for other in alike)

    def _from_named_conversation(self) -> list[Record]:
        in_field = conversations.named_in_fields(self._record)
        name = in_field or conversations.named_in_front_matter(self._workspace, self._record)
        if name is None:
            return []
        sessions = conversations.sessions_named(self._workspace, name, self._record, self._among.stores)
        if not sessions:
            self.notes.append(f"It names the conversation “{clip(name, 60)}”, which no source has.")
        # A file's front matter does not say that each of its notes is from there.
        return [each for each in self._best_in(sessions[:1]) if in_field or (each.score or 0) >= 0.5]

    def _best_in(self, sessions: Sequence[CollectionSummary]) -> list[Record]:
        """The best match in a session that is certain, or else the session's first message."""
        for session in sessions:
            for state in self._workspace.catalog.states_at([session.store]):
                best = islice(self._matcher.best_in(state.number, session.name), 1)
                for message in list(best) or members(self._index, session.id, limit=1):
                    link = Link(Basis.CONVERSATION, message.link.shared_words if message.link else ())
                    return [replace(message, score=message.score or 0.0, link=link)]
        return []


def _alike(text: str, record: Record) -> Query:
    query = phrase_query(text[:_LONGEST_SOUGHT])
    return query.with_groups([*query.groups, (Filter("kind", str(record.kind)),)])
