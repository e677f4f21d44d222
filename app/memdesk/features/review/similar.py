"""The check for records that say nearly the same: by their rare words, and by meaning where the model is on."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memdesk.features.review.context import InContext
from memdesk.features.review.findings import new_finding, quoted
from memdesk.features.review.pairs import REPORT_EVERY, Related
from memdesk.index.neighbours import close_pairs
from memdesk.index.vectors import embedded_text
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Kind
from memdesk.model.review import Check, Finding, Strictness
from memdesk.text.statements.likeness import say_different_things
from memdesk.text.statements.statement import Statement
from memdesk.workspace.workspace import Workspace

_LEAST_BY_WORDS = {Strictness.STRICT: 0.8, Strictness.NORMAL: 0.65, Strictness.LOOSE: 0.5}
_LEAST_BY_MEANING = {Strictness.STRICT: 0.9, Strictness.NORMAL: 0.84, Strictness.LOOSE: 0.76}
_FEWEST_SHARED = 2
_MOST_IN_A_GROUP = 12


class _Close(NamedTuple):
    score: float
    first: InContext
    second: InContext
    is_by_meaning: bool


def similar(
    workspace: Workspace,
    memory: Sequence[InContext],
    related: Related,
    conflicts: Sequence[Finding],
    strictness: Strictness,
    report: Report,
) -> Iterator[Finding]:
    statements: dict[InContext, list[Statement]] = defaultdict(list)
    for statement, source in related.statements:
        statements[source].append(statement)
    disputes: dict[str, set[int]] = defaultdict(set)
    for number, finding in enumerate(conflicts):
        for identifier in finding.records:
            disputes[identifier].add(number)

    def may_be_one(first: InContext, second: InContext) -> bool:
        if not first.is_given_with(second) or first.is_about_something_else(second):
            return False
        if first.record.kind is Kind.EPISODE and first.above != second.above:
            return False
        if first.record.extra.get("nth") != second.record.extra.get("nth"):  # two copies of one entity
            return False
        in_conflict = disputes[first.record.id] & disputes[second.record.id]
        return not in_conflict and not say_different_things(statements[first], statements[second])

    close = list(_by_words(related, statements, _LEAST_BY_WORDS[strictness], report))
    if workspace.settings.meaning().model:
        readable = [each for each in memory if each in statements]
        close += _by_meaning(workspace, readable, _LEAST_BY_MEANING[strictness], report)
    return (_finding(group, closest) for group, closest in _grouped(close, may_be_one))


def _grouped(
    close: Sequence[_Close], may_be_one: Callable[[InContext, InContext], bool]
) -> list[tuple[list[InContext], _Close]]:
    """Join the pairs into groups, the closest first. Each group comes with the pair that started it."""
    group_of: dict[InContext, list[InContext]] = {}
    groups = []
    for pair in sorted(close, key=lambda pair: -pair.score):
        known, new = (pair.first, pair.second) if pair.first in group_of else (pair.second, pair.first)
        if new in group_of:
            continue
        if (group := group_of.get(known)) is None:
            if may_be_one(pair.first, pair.second):
                group_of[known] = group_of[new] = [pair.first, pair.second]
                groups.append((group_of[new], pair))
        # Only what is close to the first two may join, or a group would drift from one subject to the next.
        elif known in group[:2] and len(group) < _MOST_IN_A_GROUP and all(may_be_one(new, each) for each in group):
            group.append(new)
            group_of[new] = group
    return groups


def _by_words(
    related: Related, statements: dict[InContext, list[Statement]], least: float, report: Report
) -> Iterator[_Close]:
    """The cosine of two records' terms, each weighed by how rare it is."""
    total = len(related.statements)
    weights = {term: math.log(2 + total / count) ** 2 for term, count in related.counts.items()}
    terms = {source: frozenset().union(*(each.terms for each in own)) for source, own in statements.items()}
    lengths = {source: math.sqrt(sum(map(weights.__getitem__, own))) for source, own in terms.items()}
    for done, (number, earlier) in enumerate(related.candidates):
        if done % REPORT_EVERY == 0:
            report(Progress("Looking for similar records", done, len(related.candidates)))
        second = related.statements[number].source
        for other in earlier:
            first = related.statements[other].source
            if first is not second and len(shared := terms[first] & terms[second]) >= _FEWEST_SHARED:
                score = sum(map(weights.__getitem__, shared)) / (lengths[first] * lengths[second])
                if score >= least:
                    yield _Close(score, first, second, is_by_meaning=False)


def _by_meaning(workspace: Workspace, memory: Sequence[InContext], least: float, report: Report) -> Iterator[_Close]:
    """Among the records that have been embedded so far. The others are compared by their words alone."""
    vectors = workspace.vectors()
    places, known = vectors.known([embedded_text(each.record.title, each.record.text) for each in memory])
    unrelated = vectors.embedder.unrelated  # the cosine of unrelated texts, which differs between models
    pairs = close_pairs(known, unrelated + least * (1 - unrelated), lambda: report(Progress("Comparing by meaning")))
    for (first, second), cosine in pairs.items():
        yield _Close(cosine, memory[places[first]], memory[places[second]], is_by_meaning=True)


def _finding(group: list[InContext], closest: _Close) -> Finding:
    fullest = max(group, key=lambda each: (len(each.text), each.age_order))
    how = "are close in meaning" if closest.is_by_meaning else "share their rare words"
    return new_finding(
        Check.SIMILAR,
        [each.record for each in sorted(group, key=lambda each: each.age_order)],
        f"{len(group):,} records say nearly the same: {quoted(fullest.record)}",
        detail=f"They {how}. The one that says the most is suggested; the others may each add a detail.",
        likelihood=round(0.9 * min(1, closest.score), 2),
        suggested=fullest.record,
    )
