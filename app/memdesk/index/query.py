"""A query, and where it matches a text. `parsing.py` reads one, and `matching.py` runs it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from memdesk.index.clauses import SHORTEST_SUBSTRING, Clause, Comparison, Filter, Term
from memdesk.index.folding import fold, origin_of, origins
from memdesk.model.records import Kind
from memdesk.model.values import decoded_with_origins

_OTHER_SYNTAX = re.compile(r"^(?:AND|NOT|or)$|\*$|^\((?!.*\).)")
_LIKE_A_COMPARISON = re.compile(r"([^\s<>=!]+) ?(?:[<>!=]=|[<>=])")
_WHY_TEXT = {
    ("after:", "before:"): "it has no date such as 2026-12-01, and no age such as 7d",
    ("element:",): "it names no chemical element",
    ("has:",): "no record has that field",
}

Group = tuple[Clause, ...]


@dataclass(frozen=True)
class Query:
    """Every group must hold, and a group holds if any of its clauses does."""

    groups: tuple[Group, ...] = ()
    match_case: bool = False

    @cached_property
    def terms(self) -> list[Term]:
        return [clause for group in self.groups for clause in group if isinstance(clause, Term)]

    @cached_property
    def sought(self) -> list[Term]:
        return [term for term in self.terms if not term.negated]

    @property
    def filters(self) -> list[Filter]:
        return [clause for group in self.groups for clause in group if isinstance(clause, Filter)]

    @property
    def comparisons(self) -> list[Comparison]:
        return [clause for group in self.groups for clause in group if isinstance(clause, Comparison)]

    @property
    def doubts(self) -> list[str]:
        """What looks like a slip, to mention when nothing is found."""
        kinds = [each.value for each in self.filters if each.name == "kind" and each.value.lower() not in list(Kind)]
        operators = [term.text for term in self.terms if _OTHER_SYNTAX.search(term.text)]
        return [
            *(f"there is no kind “{kind}”; the kinds are {', '.join(Kind)}" for kind in kinds),
            *(
                f"“{term.text}” was searched as text, since {cause}"
                for term in self.terms
                for starts, cause in _WHY_TEXT.items()
                if term.text.lower().startswith(starts)
            ),
            *(
                f"“{word}” was searched as text: there are only OR, - and quotes, and parts of words match"
                for word in operators[:1]
            ),
        ]

    @property
    def names_before_signs(self) -> list[str]:
        """The words that stand before a sign such as `>`, and yet were searched as text."""
        return _LIKE_A_COMPARISON.findall(" ".join(term.text for term in self.terms if " " not in term.text))

    def with_holders(self, holders: Callable[[str], Sequence[str]]) -> Query:
        """The query with the ids of the records that have its tags.

        The index does not know them, as tags are in the history.
        """

        def told(clause: Clause) -> Clause:
            if isinstance(clause, Filter) and clause.name == "tag":
                return replace(clause, holders=tuple(holders(clause.value.lower())))
            return clause

        return replace(self, groups=tuple(tuple(map(told, group)) for group in self.groups))

    def with_groups(self, groups: Iterable[Group]) -> Query:
        return replace(self, groups=tuple(groups))

    def within(self, *stores: str) -> Query:
        return self.with_groups([*self.groups, (Filter("at", json.dumps(stores)),)])

    def for_marking(self, words: Iterable[str] | None = None) -> Query:
        """Only what is to be highlighted: the terms that are sought, or else the words that a loose search found."""
        typed = {term.folded for term in self.sought if len(term.folded) > SHORTEST_SUBSTRING}
        terms = self.sought if words is None else [Term(word, whole_word=fold(word) not in typed) for word in words]
        return Query((tuple(terms),) if terms else (), self.match_case)

    def __getstate__(self) -> dict[str, object]:
        return {"groups": self.groups, "match_case": self.match_case}  # without what is cached

    def is_in(self, text: str) -> bool:
        folded = fold(decoded_with_origins(text)[0], self.match_case)
        return any(term.finder(folded) for term in self.sought)

    def first_hit(self, text: str) -> int:
        """Where the first hit starts in `text`, or 0."""
        if not self.sought:
            return 0
        plain, places = decoded_with_origins(text)
        folded = fold(plain, self.match_case)
        start = min((found.start() for term in self.sought if (found := term.pattern.search(folded))), default=0)
        return start and places[origin_of(plain, start, self.match_case)]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where to highlight in `text`: in order, and not overlapping. A hit may be spelled with JSON's escapes."""
        if not self.sought:
            return []
        plain, places = decoded_with_origins(text)
        found = [(places[start], places[end]) for start, end in self._spans_in(plain)]
        spans: list[tuple[int, int]] = []
        for start, end in sorted(found + (self._spans_in(text) if plain != text else [])):
            if spans and start <= spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return spans

    def _spans_in(self, text: str) -> list[tuple[int, int]]:
        folded = fold(text, self.match_case)
        found = [match.span() for term in self.sought for match in term.pattern.finditer(folded)]
        places = origins(text, self.match_case) if found else []
        return [(places[first], max(places[last], places[last - 1] + 1)) for first, last in found]


def phrase_query(text: str) -> Query:
    """A query for exactly this text, with no operators."""
    term = Term(text)
    return Query(((term,),) if term.folded else ())


def spelled(groups: Iterable[Group]) -> str:
    """Groups of a parsed query, as its text had them."""
    return " ".join(" OR ".join(clause.typed for clause in group) for group in groups)
