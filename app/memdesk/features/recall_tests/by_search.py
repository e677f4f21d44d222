"""Running tests against Memdesk's loose search, as a yardstick."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from memdesk.features.recall_tests.judging import Expected, Given, judge, said_by, still_says
from memdesk.index import english
from memdesk.index.clauses import Filter, Term
from memdesk.index.folding import fold, words
from memdesk.index.lookup import collections_of, members, records_by_id
from memdesk.index.loose import closest
from memdesk.index.query import Query, phrase_query
from memdesk.index.search import search
from memdesk.model.changes import Step
from memdesk.model.previews import Fate, mark
from memdesk.model.recall_tests import Outcome, RecallResult, RecallTest
from memdesk.model.records import Record, collection_id
from memdesk.workspace.workspace import Workspace

# The hits that count as given, and how far a miss is followed down the list.
TOP, _DEEPEST = 10, 50


class SearchRecall:
    """Answers the tests that ask the same part of one store: a collection, a user's records, or all of it."""

    def __init__(self, workspace: Workspace, store: str, collection: str, user: str) -> None:
        self._workspace, self._store = workspace, store
        self._filters = _filters_for(workspace, store, collection, user)

    def _within(self, query: Query) -> Query:
        return query.with_groups([*query.groups, *((each,) for each in self._filters)]).within(self._store)

    def result(self, test: RecallTest, steps: Sequence[Step] = ()) -> RecallResult:
        """With `steps`, the result once they are made: what they remove is taken from the hits of today."""
        index, query = self._workspace.index, _as_plain_words(test.question)
        if any(_moves_hits(step, test.question) for step in steps):
            why = "the plan changes which records have the question's words, and the search runs only on what is stored"
            return RecallResult(test, Outcome.UNKNOWN, why)
        later = {step.before.id: step.after for step in steps if step.before}

        def afterwards(ids: Sequence[str]) -> list[Record]:
            found = records_by_id(index, ids)
            return list(filter(None, (later.get(identifier, found.get(identifier)) for identifier in ids)))

        matches = closest(index, self._within(query), _DEEPEST + len(later)) if query.sought else []
        ids = [match.id for match in matches if later.get(match.id, match)]
        top, expected = afterwards(ids[:TOP]), Expected(test.expect)
        record = next(iter(afterwards([test.record])), None) if test.record else None
        holders = [record] if record and still_says(record, test) else [r for r in top if expected.is_in(said_by(r))]
        if not holders:
            holders = [each for each in afterwards(ids[TOP:_DEEPEST]) if expected.is_in(said_by(each))]
        if not holders and (phrase := phrase_query(test.expect)).groups:
            candidates = afterwards(search(index, self._within(phrase), _DEEPEST).ids)
            candidates += filter(None, (step.after for step in steps))
            holders = [each for each in candidates if expected.is_in(said_by(each))]
        later_ids = {old: new.id for old, new in later.items() if new}
        ranks = {later_ids.get(each, each): rank for rank, each in enumerate(ids[:_DEEPEST], 1)}
        given = Given(
            "\n".join(map(said_by, top)),
            {each.id: rank for rank, each in enumerate(top, 1)},
            {each.id: mark(each, Fate.LEFT_OUT, _why_missed(each, ranks.get(each.id), test)) for each in holders},
        )
        return judge(test, given, record, holders)


def _as_plain_words(question: str) -> Query:
    """A question is no query: its minus signs, colons and comparisons are only text."""
    return Query(tuple((term,) for term in map(Term, question.split()) if term.folded))


def _filters_for(workspace: Workspace, store: str, collection: str, user: str) -> list[Filter]:
    """The index narrows by kind and user at once, so a list of ids is used only where those are not enough."""
    if not collection:
        return [Filter("user", user)] if user else []
    groups = collections_of(workspace.index, store)
    if own := next((group for group in groups if group.name == collection), None):
        if len(groups) == 1:
            return []
        alike = [g for g in groups if g.kind is own.kind and (not own.user or fold(g.user or "") == fold(own.user))]
        if len(alike) == 1:
            return [Filter("kind", str(own.kind)), *([Filter("user", own.user)] if own.user else [])]
    records = members(workspace.index, collection_id(store, collection))
    return [Filter("tag", collection, holders=tuple(record.id for record in records))]


def _why_missed(record: Record, rank: int | None, test: RecallTest) -> str:
    if rank:
        return f"the search has it at rank {rank}, and only the first {TOP} count"
    if _stems(test.question) & _stems_of(record):
        return f"more than {_DEEPEST} others match the question better"
    return "it shares no word with the question"


def _moves_hits(step: Step, question: str) -> bool:
    """Whether a record that is added or rewritten gains or loses a word of the question."""
    return step.after is not None and bool(_stems(question) & (_stems_of(step.before) ^ _stems_of(step.after)))


def _stems_of(record: Record | None) -> frozenset[str]:
    return _stems(f"{record.title} {record.text} {record.keywords}") if record else frozenset()


@lru_cache(4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(english.stem(word) for word in words(fold(text)) if word not in english.STOP_WORDS)
