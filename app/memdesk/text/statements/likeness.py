"""Telling texts that merely look alike from those that may say the same."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.text.statements.difference import have_other_subjects
from memdesk.text.statements.statement import Statement
from memdesk.text.statements.tokens import Sort

_LONGEST_FOR_A_SWAP = 10


def say_different_things(first: Sequence[Statement], second: Sequence[Statement]) -> bool:
    """Whether two texts have other subjects, names, numbers or dates, or one denies what the other says."""
    if len(first) == len(second) == 1 and (
        have_other_subjects(first[0], second[0]) or _swap_a_word(first[0], second[0])
    ):
        return True
    (terms_a, denied_a), (terms_b, denied_b) = _terms(first), _terms(second)
    if (denied_a ^ denied_b) & terms_a & terms_b:
        return True
    return bool(_sorts_of_values(first, without=terms_b) & _sorts_of_values(second, without=terms_a))


def _swap_a_word(first: Statement, second: Statement) -> bool:
    """Whether they are alike but for a word or two, which are then the point of each."""
    if len(first.content) != len(second.content) or len(first.content) > _LONGEST_FOR_A_SWAP:
        return False
    swapped = sum(a.term != b.term for a, b in zip(first.content, second.content, strict=True))
    return 0 < swapped <= 2 and first.terms != second.terms


def _terms(statements: Sequence[Statement]) -> tuple[set[str], set[str]]:
    """All the terms of the statements, and those that they deny."""
    used = {term for each in statements for term in each.mentioned}
    return used, {term for each in statements for term in each.denied}


def _sorts_of_values(statements: Sequence[Statement], without: set[str]) -> set[Sort]:
    own = (token for each in statements for token in each.content if token.term not in without)
    return {token.sort for token in own if token.sort >= Sort.NAME}
