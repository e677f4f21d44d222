"""Sorting queries into topics by the words that they share, in any field."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memdesk.model.records import Kind, Record
from memdesk.text.sentences import terms

_MOST_TOPICS = 7
# A word in nearly every query names the whole field, and tells none of them apart.
_TOO_COMMON = 0.8


class Topic(NamedTuple):
    name: str
    records: list[Record]


def topics_of(queries: Sequence[Record]) -> tuple[list[Topic], list[Record]]:
    """Each query is in one topic, or among the rest. The word that the most of the remaining ones share goes next."""
    spellings = [terms(asked(query)) for query in queries]
    holders: dict[str, set[int]] = defaultdict(set)
    for number, found in enumerate(spellings):
        for term in found:
            holders[term].add(number)
    shared = {term: numbers for term, numbers in holders.items() if len(numbers) > 1}
    telling = {term: numbers for term, numbers in shared.items() if len(numbers) <= _TOO_COMMON * len(queries)}

    topics: list[Topic] = []
    left = set(range(len(queries)))
    for candidates in (telling, shared):
        while len(topics) < _MOST_TOPICS:
            # Of terms that cover equally many, a pair says more than a word.
            term = max(candidates, key=lambda t: (len(candidates[t] & left), " " in t, len(t), t), default="")
            members = sorted(candidates[term] & left) if term else []
            if len(members) < 2:
                break
            topics.append(Topic(spellings[members[0]][term], [queries[number] for number in members]))
            left -= set(members)
    return sorted(topics, key=lambda topic: -len(topic.records)), [queries[number] for number in sorted(left)]


def asked(record: Record) -> str:
    return record.title if record.kind is Kind.EPISODE else record.text
