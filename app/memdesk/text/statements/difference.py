"""What two statements have in common, and what each says alone."""

from __future__ import annotations

from typing import NamedTuple

from memdesk.text.statements import vocabulary
from memdesk.text.statements.statement import Statement
from memdesk.text.statements.tokens import Sort, Token


class Difference(NamedTuple):
    first: Statement
    second: Statement
    shared: frozenset[str]
    only_first: list[Token]
    only_second: list[Token]

    @property
    def both(self) -> tuple[Statement, Statement]:
        return self.first, self.second

    @property
    def each_way(self) -> tuple[tuple[Statement, Statement], ...]:
        return (self.first, self.second), (self.second, self.first)

    @property
    def shared_words(self) -> frozenset[str]:
        return self.first.words & self.second.words

    @property
    def tells_a_change(self) -> bool:
        return self.first.tells_a_change or self.second.tells_a_change


def difference_of(first: Statement, second: Statement) -> Difference:
    return Difference(first, second, first.terms & second.terms, _only_in(first, second), _only_in(second, first))


def have_other_subjects(first: Statement, second: Statement) -> bool:
    """Whether they name different people or things as their subject."""
    lacking_in_second, lacking_in_first = first.labels - second.mentioned, second.labels - first.mentioned
    if lacking_in_second and lacking_in_first:
        return True
    for one, other, lacking in ((first, second, lacking_in_second), (second, first, lacking_in_first)):
        is_of_someone_else = lacking and one.content[0].term in lacking and other.labels.isdisjoint(one.terms)
        if is_of_someone_else and other.is_of_user and not one.mentions_user:
            return True
        if other.labels and other.labels == other.subject < one.subject and _is_of_something_owned(one, other):
            return True
        # "Ana's sister" is not Ana, but "the user's sister Ana" is.
        if (one.subject & vocabulary.RELATIVES) - other.terms and not _is_named_relative(one, other):
            return True
    return False


def _is_of_something_owned(one: Statement, owner: Statement) -> bool:
    """Whether `one` is about something of the owner's, as "Ana's coach lives in …" is beside "Ana lives in …"."""
    return one.verb == owner.verb and not one.is_definition and one.content[0].term in owner.labels


def _is_named_relative(one: Statement, other: Statement) -> bool:
    neighbours = zip(one.content, one.content[1:], strict=False)
    return any(a.term in vocabulary.RELATIVES and b.sort is Sort.NAME and b.term in other.terms for a, b in neighbours)


def _only_in(statement: Statement, other: Statement) -> list[Token]:
    """The statement's tokens that the other does not affirm."""
    affirmed = other.mentioned - (other.denied - statement.denied)
    lacking = [token for token in statement.content if token.term not in affirmed]
    paths = [token.term.rstrip("/") for token in other.content if "/" in token.term]
    lacking = [token for token in lacking if not any(_is_on_path(token.term.rstrip("/"), path) for path in paths)]
    numbers = [token for token in other.content if token.sort is Sort.NUMBER and token.term in affirmed]
    return [t for t in lacking if t.sort is not Sort.NUMBER or not any(_is_same_number(t, n) for n in numbers)]


def _is_on_path(first: str, second: str) -> bool:
    """Whether the two paths are the same, or one lies in the other."""
    return f"{first}/".startswith(f"{second}/") or second.startswith(f"{first}/")


def _is_same_number(first: Token, second: Token) -> bool:
    """Version 4 is also 4.2.1, and 3.3 eV is also 3300 meV or 3.28 eV."""
    if "version" in (first.measure, second.measure) or not (first.amount and second.amount):
        shorter, longer = sorted((first.term, second.term), key=len)
        return f"{longer}.".startswith(f"{shorter}.")
    may_be_rounded = first.amount.unit != second.amount.unit or ("." in first.term and "." in second.term)
    if may_be_rounded and first.amount.is_comparable(second.amount):
        return first.amount.agrees(second.amount)
    return first.amount.number == second.amount.number
