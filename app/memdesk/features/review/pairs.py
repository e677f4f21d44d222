"""Choosing which statements to compare, without ever going through all pairs."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations
from typing import NamedTuple

from memdesk.features.review.context import InContext
from memdesk.model.progress import Progress, Report
from memdesk.text.sentences import sentences
from memdesk.text.signatures import plain
from memdesk.text.statements.statement import Statement, statement_in

_RAREST = 5  # a statement is looked up by this many of its terms, and by each pair of them
# How many others a statement is compared with. A small memory can afford more than a large one.
_FEWEST_CANDIDATES, _MOST_CANDIDATES, _COMPARISONS = 6, 30, 300_000
_SENTENCES_THAT_OPEN = 2
_LONGEST_TEXT, _LONGEST_SENTENCE = 4000, 300
_NO_PROSE = re.compile(r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|<!--.*?(?:-->|\Z)|^[ \t]*\|[^\n]*", re.S | re.M)
_WRAPPED = re.compile(r"(?<=[\w,])\n[ \t]*(?=[a-z])")
REPORT_EVERY = 2000


class Said(NamedTuple):
    statement: Statement
    source: InContext


class Related(NamedTuple):
    statements: list[Said]
    candidates: list[tuple[int, list[int]]]  # for a statement, the earlier ones to compare it with
    counts: Mapping[str, int]  # how many statements have each term


def related_statements(memory: Sequence[InContext], report: Report) -> Related:
    statements: list[Said] = []
    in_order = sorted(memory, key=lambda each: (each.owner, each.record.store, each.record.collection, each.age_order))
    for done, each in enumerate(in_order):
        if done % REPORT_EVERY == 0:
            report(Progress("Reading statements", done, len(in_order)))
        statements += [Said(statement, each) for statement in _statements_in(each.text)]
    counts = Counter(chain.from_iterable(said.statement.terms for said in statements))
    return Related(statements, list(_candidates([said.statement for said in statements], report)), counts)


def _statements_in(text: str) -> Iterator[Statement]:
    prose = _WRAPPED.sub(" ", _NO_PROSE.sub("", plain(text[:_LONGEST_TEXT])))
    found = sentences(prose)
    for place, sentence in enumerate(found):
        statement = statement_in(sentence) if len(sentence) <= _LONGEST_SENTENCE else None
        # Far into a long note, "199 tests pass" is about whatever came before it.
        if statement and (place < _SENTENCES_THAT_OPEN or statement.is_of_user or _names_its_subject(statement)):
            yield statement


def _names_its_subject(statement: Statement) -> bool:
    return statement.is_plain and (statement.is_definition or not statement.labels.isdisjoint(statement.terms))


def _candidates(statements: Sequence[Statement], report: Report) -> Iterator[tuple[int, list[int]]]:
    """For each statement, the earlier ones that have its frame or share the most of its rare terms.

    Only the latest that have each term are looked at, which is why one owner's statements come in a row.
    """
    counts = Counter(chain.from_iterable(each.terms | each.labels for each in statements))
    most = min(_MOST_CANDIDATES, max(_FEWEST_CANDIDATES, _COMPARISONS // max(1, len(statements))))
    holders: dict[object, list[int]] = defaultdict(list)  # the statements so far, by frame, term and pair of terms
    for number, statement in enumerate(statements):
        if number % REPORT_EVERY == 0:
            report(Progress("Finding related statements", number, len(statements)))
        repeated = sorted((counts[term], term) for term in statement.terms | statement.labels if counts[term] > 1)
        rarest = [term for _, term in repeated[:_RAREST]]
        of_one_frame = holders[statement.frame]
        first = of_one_frame[-most // 2 :]
        of_one_frame.append(number)
        met: list[int] = []
        for key in (*rarest, *combinations(rarest, 2)):
            earlier = holders[key]
            met += earlier[: -most - 1 : -1]
            earlier.append(number)
        if met or first:
            votes = Counter(met)
            yield number, list(dict.fromkeys([*first, *sorted(votes, key=votes.__getitem__, reverse=True)]))[:most]
