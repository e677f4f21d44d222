"""The check for records of which only one can hold. Each finding is a question, since the rules can misread."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from memdesk.features.review.context import InContext
from memdesk.features.review.findings import new_finding
from memdesk.features.review.measurements import Claim, disagreements, has_unknown_unit
from memdesk.features.review.pairs import REPORT_EVERY, Related, Said
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Kind, clip
from memdesk.model.review import Check, Finding
from memdesk.text.secrets import masked, secrets_of
from memdesk.text.statements.clashes import Clash, clash_between
from memdesk.text.statements.disputes import Respect

# More statements than this that differ in one value are a list or a log, and no conflict.
_MOST_IN_A_GROUP = 6
_SAYS_MORE = " A record says more than this sentence, so editing it may be better than keeping only the other."


class _Group(NamedTuple):
    """Statements that each clash with the first."""

    members: list[Said]
    clash: Clash  # of the first two


def measured_conflicts(claims: Sequence[Claim]) -> Iterator[Finding]:
    for group in disagreements(claims):
        subject, name = group[0].subject, group[0].name
        values = list(dict.fromkeys(str(claim.value) for claim in group))
        sources = list(dict.fromkeys(claim.source for claim in group))
        if methods := sorted({claim.method for claim in group} - {group[-1].method}):
            likelihood = 0.4
            detail = f"One value names its method ({', '.join(methods)}), and the other does not. Both may hold."
        elif any(has_unknown_unit(a.value, b.value) for a, b in permutations(group[:50], 2)):
            likelihood = 0.4
            detail = "One value names no unit, so the two may be the same in different units."
        else:
            likelihood = 0.8
            detail = "Nothing in the records, such as a method or a condition, tells the values apart."
        yield new_finding(
            Check.CONFLICT,
            [each.record for each in sources],
            f"The {name} of {subject}: {' against '.join(values[:6])}",
            about=[subject, name, *values],
            detail=detail,
            likelihood=likelihood,
            suggested=_newest(sources).record,
        )


def everyday_conflicts(related: Related, measured: Collection[str], report: Report) -> Iterator[Finding]:
    """`measured` are the sentences that `measured_conflicts` has judged already."""
    group_of: dict[int, _Group] = {}
    for done, (number, earlier) in enumerate(related.candidates):
        if done % REPORT_EVERY == 0:
            report(Progress("Looking for conflicts", done, len(related.candidates)))
        said = related.statements[number]
        if said.statement.text in measured:
            continue
        clashes = [
            (clash, other)
            for other in earlier
            if _are_comparable(related.statements[other], said)
            and (clash := clash_between(related.statements[other].statement, said.statement, related.counts))
        ]
        if clashes:
            clash, other = max(clashes, key=lambda each: each[0].likelihood)
            group = group_of.get(other)
            if group is None or not _joins(said, group, related.counts):
                group = group_of[number] = _Group([related.statements[other]], clash)
                group_of.setdefault(other, group)
            group.members.append(said)
            group_of[number] = group
    for group in {id(group): group for group in group_of.values()}.values():
        if len(group.members) <= _MOST_IN_A_GROUP:
            yield _finding(group)


def _are_comparable(first: Said, second: Said) -> bool:
    a, b = first.source, second.source
    if a is b or a.is_about_something_else(b):
        return False
    if Kind.EPISODE in (a.record.kind, b.record.kind) and a.above != b.above:  # answers to different questions
        return False
    if a.topic != b.topic and any(": " in said.statement.text for said in (first, second)):
        return False  # "Status: done" is about whatever it stands under
    is_of_one_name = first.statement.labels and first.statement.labels == second.statement.labels
    return a.is_given_with(b) or (bool(is_of_one_name or a.owner == b.owner != "") and a.may_share_a_subject_with(b))


def _joins(said: Said, group: _Group, counts: Mapping[str, int]) -> bool:
    first = group.members[0]
    return _are_comparable(first, said) and clash_between(first.statement, said.statement, counts) is not None


def _newest(sources: Sequence[InContext]) -> InContext:
    return max(reversed(sources), key=lambda each: each.age_order)


def _finding(group: _Group) -> Finding:
    members, clash = sorted(group.members, key=lambda said: said.source.age_order), group.clash
    older, newer = members[0], members[-1]
    records = list({said.source.record.id: said.source.record for said in members}.values())
    # Without times, a statement that says "now" or "no longer" is the later one, wherever it stands.
    if not newer.source.record.known_time and older.statement.tells_a_change and not newer.statement.tells_a_change:
        older, newer = newer, older
    says_more = any(len(said.source.text) > 2 * len(said.statement.text) for said in members)
    supersedes = newer.statement.tells_a_change and not older.statement.tells_a_change
    return new_finding(
        Check.OUTDATED if supersedes else Check.CONFLICT,
        records,
        f"{_quoted(older)} {'is superseded by' if supersedes else 'against'} {_quoted(newer)}",
        about=[each for said in members for each in (said.source.owner, *said.source.above, said.statement.text)],
        detail=_explained(clash) + (_SAYS_MORE if says_more else ""),
        likelihood=clash.likelihood,
        suggested=newer.source.record,
    )


def _quoted(said: Said) -> str:
    return f"“{clip(masked(said.statement.text, secrets_of(said.source.record.fields)), 70)}”"


def _explained(clash: Clash) -> str:
    if clash.what is Respect.DENIAL:
        return "One seems to deny what the other says."
    return f"They seem to be about the same thing, and to give another {clash.what}."
