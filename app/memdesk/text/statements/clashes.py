"""Whether two statements say things of which only one can hold.

They must disagree in one respect, and be about the same thing. They count as about the same thing if they are worded
alike apart from the dispute, or if they share words that are rare in this memory.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from memdesk.text.statements import vocabulary
from memdesk.text.statements.difference import Difference, difference_of, have_other_subjects
from memdesk.text.statements.disputes import Dispute, Respect, dispute_in
from memdesk.text.statements.statement import Statement
from memdesk.text.statements.tokens import Token

_RARE = 10  # a term is rare if at most this many statements have it
# Two statements are worded alike if this share of the longer one is in the other.
_LEAST_SHARED_IF_ALIKE = 0.85
_MOST_OTHER_WORDS = 3  # with more words that only one has, they cannot be


class Clash(NamedTuple):
    what: Respect
    likelihood: float


def clash_between(first: Statement, second: Statement, counts: Mapping[str, int]) -> Clash | None:
    """`counts` says how many statements of the memory have each term."""
    shared, is_plain = first.terms & second.terms, first.is_plain and second.is_plain
    are_log_entries = first.tells_a_change and second.tells_a_change and shared.isdisjoint(vocabulary.ONE_ANSWER)
    if not shared or (are_log_entries and (first.is_in_past_tense or second.is_in_past_tense)):
        return None
    may_be_alike = len((first.words - first.place) ^ (second.words - second.place)) <= _MOST_OTHER_WORDS
    share_a_topic = is_plain and _share_a_topic(first, second, shared, counts)
    if not (may_be_alike or share_a_topic) or have_other_subjects(first, second):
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
    has_one_answer = pair.shared_words & vocabulary.ONE_ANSWER or pair.tells_a_change
    is_loose = dispute.what is Respect.PLACE and not has_one_answer
    return Clash(dispute.what, round(likelihood * (0.8 if is_loose else 1), 2))


def _share_a_topic(first: Statement, second: Statement, shared: frozenset[str], counts: Mapping[str, int]) -> bool:
    """Whether they share several terms, or one that tells enough. That both are about one person says little."""
    both = first, second
    topics = shared - (first.labels & second.labels)  # the shared terms, apart from whom both are about
    unshared_subjects = sum(bool(each.subject) and each.subject.isdisjoint(shared) for each in both)
    has_a_rare_topic = any(counts[term] <= _RARE for term in topics - vocabulary.ONE_ANSWER)
    if len(topics) > 1:
        if has_a_rare_topic:
            return unshared_subjects < 2
        is_half_of_shorter = 2 * len(topics) >= min(len(each.words - each.place) for each in both)
        return is_half_of_shorter and not unshared_subjects

    # From here on they have one topic at most, so something else must speak for them too.
    tells_a_change = first.tells_a_change or second.tells_a_change
    is_in_no_third_statement = len(shared) == 1 and counts[min(shared)] <= 2
    if is_in_no_third_statement and unshared_subjects < 2:
        return bool(topics) or tells_a_change or (first.says_where and second.says_where)
    if unshared_subjects or not topics:
        return False
    is_of_one_person = len(shared) > 1
    is_short = max(len(each.words - each.place) for each in both) <= 2
    if has_a_rare_topic:
        return is_of_one_person or tells_a_change or is_short or any(topics <= each.subject for each in both)
    has_one_answer = topics <= vocabulary.ONE_ANSWER
    if is_of_one_person:
        return has_one_answer or tells_a_change
    return has_one_answer and is_short and first.subject | second.subject <= shared


def _shares_in_common(pair: Difference, dispute: Dispute) -> tuple[float, float]:
    """The shared part of the shorter statement's terms, and that of the longer one's.

    The disputed value does not count, and nor does whom they are about.
    """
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
    if are_items_of_a_list or _have_contrasting_words(pair):
        return True
    return not pair.tells_a_change and _differ_at_a_second_point(pair, dispute)


def _have_contrasting_words(pair: Difference) -> bool:
    """As "the lease begins in 2024" and "the lease ends in 2028" do."""
    first, second = (
        {vocabulary.CONTRASTS[token.term] for token in own if token.term in vocabulary.CONTRASTS}
        for own in (pair.only_first, pair.only_second)
    )
    return not first.isdisjoint(second)


def _differ_at_a_second_point(pair: Difference, dispute: Dispute) -> bool:
    """Whether they are built alike, and have different words at another point than the dispute.

    "The read timeout is 30 s" and "the connect timeout is 5 s" do, and so they are about two things.
    """
    if pair.first.verb != pair.second.verb and dispute.what is not Respect.DENIAL:
        return False  # with another verb, it is mostly another way to say the same
    disputed = dispute.terms - pair.shared
    first = _own_words_after(pair.first, pair.only_first, pair.shared, disputed)
    second = _own_words_after(pair.second, pair.only_second, pair.shared, disputed)
    if list(first) != list(second):
        return False
    are_built_alike = sum(abs(first[term] - second[term]) for term in first) <= 1
    return are_built_alike and any(first[term] and second[term] for term in first)


def _own_words_after(
    statement: Statement, own: list[Token], shared: frozenset[str], disputed: set[str]
) -> dict[str, int]:
    """The shared terms in their order, each with how many of the statement's own tokens follow it."""
    counts, before = {"": 0}, ""
    for token in statement.content:
        if token.term in shared:
            before = token.term
            counts.setdefault(before, 0)
        elif token.term not in disputed and token in own:
            counts[before] += 1
    return counts
