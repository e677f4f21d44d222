"""The respect in which two statements disagree, if they are about the same thing."""

from __future__ import annotations

import enum
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from memdesk.text.statements import vocabulary
from memdesk.text.statements.difference import Difference
from memdesk.text.statements.statement import Statement
from memdesk.text.statements.tokens import Sort, Token

_LONGEST_NAME, _LONGEST_PLAIN_VALUE = 3, 2


class Respect(enum.StrEnum):
    """What two statements disagree in."""

    DENIAL = "denial"
    DATE = "date"
    NUMBER = "number"
    VERSION = "version"
    PLACE = "place"
    NAME = "name"
    CHOICE = "choice"
    VALUE = "value"


class Dispute(NamedTuple):
    what: Respect
    first: Sequence[Token]  # what the first statement gives
    second: Sequence[Token]

    @property
    def terms(self) -> set[str]:
        return {token.term for token in (*self.first, *self.second)}


def dispute_in(pair: Difference) -> Dispute | None:
    if denial := _denial(pair):
        return denial
    first, second = pair.both
    if not _are_of_one_time(pair) or first.adds or second.adds or first.is_a_wish != second.is_a_wish:
        return None
    only_first, only_second = _values(first, pair.only_first), _values(second, pair.only_second)
    if not only_first or not only_second or first.denied & second.denied:
        return None
    # Each looks for one kind of dispute among the tokens that only one statement has.
    for find in (_other_date, _other_number, _other_place, _other_name, _other_word):
        if (found := find(pair, only_first, only_second)) and found.first and found.second:
            return found
    return None


def _values(statement: Statement, own: list[Token]) -> list[Token]:
    """Those of its own tokens that can be disputed: not what it denies, nor the "second" of "the second job is"."""
    affirmed = (token for token in own if token.term not in statement.denied)
    return [token for token in affirmed if token.measure != "rank" or token.term not in statement.labels]


def _denial(pair: Difference) -> Dispute | None:
    """The dispute if one statement denies what the other affirms."""
    for one, other in pair.each_way:
        affirmed = (one.denied & pair.shared) - other.denied
        if not affirmed:
            continue
        # "No emoji in commit messages" is an exception to "use emoji", so much of what is denied must be affirmed.
        denied = [token for token in one.content if token.term in one.denied]
        is_of_the_same = one.tells_a_change or denied[-1].term in affirmed or len(affirmed) > 0.7 * len(one.denied)
        has_other_names = any(token.sort is Sort.NAME and token.term not in affirmed for token in denied)
        is_sure_enough = is_of_the_same and not has_other_names and 3 * len(affirmed) >= len(one.denied)
        is_of_all_times = "never" in one.text and not one.is_in_past_tense
        if pair.first.is_a_wish != pair.second.is_a_wish and not one.tells_a_change:
            continue
        if is_sure_enough and not one.denied & other.denied and (is_of_all_times or _are_of_one_time(pair)):
            first, second = ([token for token in each.content if token.term in affirmed] for each in pair.both)
            return Dispute(Respect.DENIAL, first, second)
    return None


def _are_of_one_time(pair: Difference) -> bool:
    """Whether they speak of the same time.

    What was so once does not contradict what is so now, and most things can happen many times.
    """
    if any(_happens_once(each) for each in pair.both):
        return True
    if any(each.is_over and not each.tells_a_change for each in pair.both):
        return False
    is_how_they_met = all(" met " in each.text for each in pair.both)
    return pair.tells_a_change or is_how_they_met or not (pair.first.is_in_past_tense and pair.second.is_in_past_tense)


def _happens_once(statement: Statement) -> bool:
    opening = {token.term for token in statement.content[: len(statement.subject) + 1]}
    return bool(opening & vocabulary.HAPPEN_ONCE) or "first " in statement.text


def _of_sort(sort: Sort, tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.sort is sort]


def _other_date(_: Difference, first: list[Token], second: list[Token]) -> Dispute | None:
    first, second = _of_sort(Sort.DATE, first), _of_sort(Sort.DATE, second)
    in_both = {token.measure for token in first} & {token.measure for token in second}
    return Dispute(Respect.DATE, first, second) if in_both else None


def _other_number(pair: Difference, first: list[Token], second: list[Token]) -> Dispute | None:
    for a in _of_sort(Sort.NAME, first):  # the number may be part of a name, as in GRCh38
        if rivals := [b for b in _of_sort(Sort.NAME, second) if _without_digits(a) == _without_digits(b)]:
            return Dispute(Respect.VERSION, [a], rivals)
    first, second = ([t for t in own if t.sort is Sort.NUMBER or t.measure == "year"] for own in (first, second))
    if not any(_may_count_the_same(a.measure, b.measure) for a in first for b in second):
        return None
    if all(_count_something_else(each, own, pair) for each, own in zip(pair.both, (first, second), strict=True)):
        return None
    is_version = any(each.measure == "version" for each in first + second)
    return Dispute(Respect.VERSION if is_version else Respect.NUMBER, first, second)


def _count_something_else(statement: Statement, numbers: list[Token], pair: Difference) -> bool:
    """Whether each number is followed by what it counts, and the other statement lacks that: "10 snapshots"."""
    counted = {a: b for a, b in pairwise(statement.content) if a in numbers and not a.measure and b.sort <= Sort.NAME}
    is_plural_or_unit = all(each.word.endswith("s") or each.written.isupper() for each in counted.values())
    return len(counted) == len(numbers) and is_plural_or_unit and not pair.shared & {t.term for t in counted.values()}


def _without_digits(token: Token) -> str:
    return re.sub(r"\d+", "0", token.word)


def _may_count_the_same(first: str, second: str) -> bool:
    return first == second or not (first and second) or {first, second} == {"rank", "version"}


def _other_place(pair: Difference, first: list[Token], second: list[Token]) -> Dispute | None:
    if not (pair.first.says_where or pair.second.says_where):
        return None
    first = [token for token in first if token.term in pair.first.place]
    second = [token for token in second if token.term in pair.second.place]
    if not (_of_sort(Sort.NAME, first) and _of_sort(Sort.NAME, second)) and not _place_the_same_thing(pair):
        return None
    is_all_that_differs = len(first) == len(pair.only_first) and len(second) == len(pair.only_second)
    is_placed = any(each.words & vocabulary.ONE_PLACE or each.is_definition for each in pair.both)
    is_one_place = pair.tells_a_change or ((is_placed or is_all_that_differs) and not _may_be_several(pair))
    return Dispute(Respect.PLACE, first, second) if is_one_place else None


def _place_the_same_thing(pair: Difference) -> bool:
    """Without names, "in" and "on" start all sorts of phrases. So what is placed must be the same in both."""
    things = [each.terms - each.place - each.labels - vocabulary.ONE_PLACE for each in pair.both]
    is_same_subject = bool((pair.first.subject | pair.second.subject) & things[0] & things[1])
    return is_same_subject or 2 * len(things[0] & things[1]) >= max(map(len, things))


def _other_name(pair: Difference, first: list[Token], second: list[Token]) -> Dispute | None:
    says_only = any(each.is_definition or each.claims_all or each.words & vocabulary.ONE_ANSWER for each in pair.both)
    has_one_answer = says_only or (_narrows_a_name(pair.first, first) and _narrows_a_name(pair.second, second))
    if not pair.tells_a_change and (not has_one_answer or _may_be_several(pair)):
        return None
    # A name before the verb can be the answer too, if the rest is all about the other's subject.
    first, second = (
        [t for t in _of_sort(Sort.NAME, own) if t.term not in one.subject or (len(pair.shared & other.subject) > 1)]
        for (one, other), own in zip(pair.each_way, (first, second), strict=True)
    )
    # With little else in common, the names must have the same part in both sentences.
    is_same_part = (pair.first.content[0] in first) == (pair.second.content[0] in second)
    is_sure_enough = len(pair.shared) > 1 or is_same_part or any(each.is_definition for each in pair.both)
    if max(len(first), len(second)) <= _LONGEST_NAME and (is_sure_enough or pair.tells_a_change):
        return Dispute(Respect.NAME, first, second)
    return None


def _narrows_a_name(statement: Statement, own: list[Token]) -> bool:
    """Whether a name of its own follows a shared one, as in "macOS Ventura"."""
    return statement.is_plain and any(
        a.sort is b.sort is Sort.NAME and a not in own and b in own for a, b in pairwise(statement.content[1:])
    )


def _may_be_several(pair: Difference) -> bool:
    """Whether both can hold, since one can have several: two friends, or two liked things.

    A relative who is the subject, as in "my brother Owen lives in …", is one person.
    """
    if vocabulary.PREFER in pair.shared or any(each.claims_all for each in pair.both):
        return False
    if {pair.first.verb, pair.second.verb} <= vocabulary.ONE_PLACE:
        return False
    is_the_question = pair.first.is_definition and not pair.first.labels and not pair.first.place
    named = frozenset() if is_the_question else pair.first.subject | pair.second.subject
    return bool((pair.shared - named) & vocabulary.SEVERAL)


def _other_word(pair: Difference, first: list[Token], second: list[Token]) -> Dispute | None:
    """Two words that exclude each other, such as two colours, or two values of an attribute, such as a theme."""
    subject = pair.first.subject
    first = [token for token in first if token.sort <= Sort.NAME and token.term not in subject]
    second = [token for token in second if token.sort <= Sort.NAME and token.term not in pair.second.subject]
    if _may_be_several(pair):
        return None
    for one in first:
        group = vocabulary.ALTERNATIVES.get(one.term)
        if rivals := [t for t in second if group is not None and vocabulary.ALTERNATIVES.get(t.term) == group]:
            return Dispute(Respect.CHOICE, [one], rivals)
    is_attribute = pair.first.is_definition and pair.second.is_definition and bool(subject & vocabulary.ATTRIBUTES)
    is_attribute = is_attribute or all(" as the " in each.text for each in pair.both)
    if is_attribute and subject == pair.second.subject and max(len(first), len(second)) <= _LONGEST_PLAIN_VALUE:
        return Dispute(Respect.VALUE, first, second)
    return None
