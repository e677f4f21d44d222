"""Whether two statements say things of which only one can hold.

They must disagree in one respect, and be about the same thing. That they are shows in one of two ways: they are
worded alike apart from the dispute, or they are worded differently and share words that are rare in this memory.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from memdesk.text.statements import vocabulary
from memdesk.text.statements.difference import Difference, are_about_others, difference_of
from memdesk.text.statements.disputes import Dispute, Respect, dispute_in
from memdesk.text.statements.statement import Statement
from memdesk.text.statements.tokens import Token

_RARE = 10  # a term is rare if at most this many statements have it
# Two statements are worded alike if this share of the longer one is in the other.
_LEAST_SHARED_IF_ALIKE, _MOST_OTHER_WORDS = 0.85, 3


class Clash(NamedTuple):
    what: Respect
    likelihood: float


def clash_between(first: Statement, second: Statement, counts: Mapping[str, int]) -> Clash | None:
    """`counts` says how many statements of the memory have each term."""
    shared, is_plain = first.terms & second.terms, first.is_plain and second.is_plain
    are_log_entries = first.tells_a_change and second.tells_a_change and shared.isdisjoint(vocabulary.SINGLE)
    if not shared or (are_log_entries and (first.is_in_past_tense or second.is_in_past_tense)):
        return None
    may_be_alike = len((first.words - first.place) ^ (second.words - second.place)) <= _MOST_OTHER_WORDS
    share_a_topic = is_plain and _share_a_topic(first, second, shared, counts)
    if not (may_be_alike or share_a_topic) or are_about_others(first, second):
        return None
    pair = difference_of(first, second)
    dispute = dispute_in(pair)
    if dispute is None or _are_two_things(pair, dispute):
        return None
    of_shorter, of_longer = _shares_in_common(pair, dispute)
    if of_longer >= _LEAST_SHARED_IF_ALIKE:
        likelihood = 0.9 if is_plain else 0.6
    elif share_a_topic:
        likelihood = 0.25 + 0.25 * of_shorter + 0.3 * of_longer + 0.1 * pair.tells_a_change
    else:
        return None
    # One can be "in" or "at" several things, unless the verb says otherwise.
    is_loose = dispute.what is Respect.PLACE and not pair.shared_words & vocabulary.SINGLE and not pair.tells_a_change
    return Clash(dispute.what, round(likelihood * (0.8 if is_loose else 1), 2))


def _share_a_topic(first: Statement, second: Statement, shared: frozenset[str], counts: Mapping[str, int]) -> bool:
    """Whether they share several terms, or one that tells enough. That both are about one person says little."""
    both, in_common = (first, second), shared - (first.labels & second.labels)
    other_subjects = sum(bool(each.subject) and each.subject.isdisjoint(shared) for each in both)
    has_a_rare = any(counts[term] <= _RARE for term in in_common - vocabulary.SINGLE)
    if len(in_common) > 1:
        is_much = 2 * len(in_common) >= min(len(each.words - each.place) for each in both)
        return other_subjects < 2 if has_a_rare else not other_subjects and is_much
    tells_a_change = first.tells_a_change or second.tells_a_change
    if len(shared) == 1 and counts[min(shared)] <= 2 and other_subjects < 2:  # no third statement has it
        return bool(in_common) or tells_a_change or (first.says_where and second.says_where)
    if other_subjects or not in_common:
        return False
    is_of_one_person = len(shared) > 1
    is_short = max(len(each.words - each.place) for each in both) <= 2
    if has_a_rare:
        return is_of_one_person or tells_a_change or is_short or any(in_common <= each.subject for each in both)
    has_one_answer = in_common <= vocabulary.SINGLE
    if is_of_one_person:
        return has_one_answer or tells_a_change
    return has_one_answer and is_short and first.subject | second.subject <= shared


def _shares_in_common(pair: Difference, dispute: Dispute) -> tuple[float, float]:
    """Of the shorter and of the longer statement's terms, apart from the disputed value and whom they are about."""
    people = pair.first.labels & pair.second.labels
    set_apart = (dispute.terms - pair.shared) | people
    shorter, longer = sorted(len(each.terms - set_apart) for each in pair.both)
    in_common = len(pair.shared - people)
    if not longer:  # "Ana is 28" and "Ana is 35"
        return 1, 1
    return in_common / max(1, shorter), in_common / longer


def _are_two_things(pair: Difference, dispute: Dispute) -> bool:
    subject = pair.first.subject
    are_items_of_a_list = len(subject) == 1 and subject <= pair.shared & vocabulary.LABELS_OF_LISTS  # "Note: …"
    return are_items_of_a_list or _contrast(pair) or (not pair.tells_a_change and _swap_something_else(pair, dispute))


def _contrast(pair: Difference) -> bool:
    """As "the lease begins in 2024" and "the lease ends in 2028" do."""
    first, second = (
        {vocabulary.CONTRASTS[token.term] for token in own if token.term in vocabulary.CONTRASTS}
        for own in (pair.only_first, pair.only_second)
    )
    return not first.isdisjoint(second)


def _swap_something_else(pair: Difference, dispute: Dispute) -> bool:
    """Whether they have one frame, in which they differ at a second point.

    "The read timeout is 30 s" and "the connect timeout is 5 s" do, and so they are about two things.
    """
    if pair.first.verb != pair.second.verb and dispute.what is not Respect.DENIAL:
        return False  # with another verb, it is mostly another way to say the same
    disputed = dispute.terms - pair.shared
    first = _gaps(pair.first, pair.only_first, pair.shared, disputed)
    second = _gaps(pair.second, pair.only_second, pair.shared, disputed)
    if list(first) != list(second):
        return False
    is_one_frame = sum(abs(first[term] - second[term]) for term in first) <= 1
    return is_one_frame and any(first[term] and second[term] for term in first)


def _gaps(statement: Statement, own: list[Token], shared: frozenset[str], disputed: set[str]) -> dict[str, int]:
    """The shared terms in their order, each with how many of the statement's own tokens follow it."""
    gaps, before = {"": 0}, ""
    for token in statement.content:
        if token.term in shared:
            gaps.setdefault(before := token.term, 0)
        elif token.term not in disputed and token in own:
            gaps[before] += 1
    return gaps
