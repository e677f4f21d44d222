"""The query language. No input is a syntax error: whatever is not an operator is searched as text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

from memdesk.index.folding import LETTER, fold, is_spaced_letter, origin_of, origins
from memdesk.model.records import Kind
from memdesk.model.times import parse_time
from memdesk.model.values import printable

FILTERS = ("kind", "format", "store", "user", "role", "tag", "after", "before")
SHORTEST_SUBSTRING = 3

_TOKEN = re.compile(rf'(-(?![\d.-]))?(?:({"|".join(FILTERS)}):)?(?:["“]([^"”]+)["”][,.;]?(?!\S)|(\S+))', re.IGNORECASE)
_KIND_NAMES = {
    **{f"{kind}s".replace("ys", "ies"): str(kind) for kind in Kind},
    **dict.fromkeys(("session", "sessions"), str(Kind.MESSAGE)),
}
_OTHER_SYNTAX = re.compile(r"^(?:AND|NOT|or)$|\*$|^\((?!.*\).)")
_PARTIAL_DATE = re.compile(r"\d{4}(-\d\d)?")


@dataclass(frozen=True)
class Term:
    """A word or phrase to find."""

    text: str
    negated: bool = False
    match_case: bool = False

    @cached_property
    def folded(self) -> str:
        return " ".join(fold(self.text).split())

    @property
    def anchored(self) -> bool:
        """Whether it must start a word: `Co` would otherwise be found in half of all text."""
        return len(self.folded) < SHORTEST_SUBSTRING and is_spaced_letter(self.folded[:1])

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        body = r"\s+".join(map(re.escape, fold(self.text, self.match_case).split()))
        before = f"(?<!{LETTER})" if self.anchored else r"(?<!\d)" if self._is_negative else ""
        return re.compile(before + body)

    @property
    def _is_negative(self) -> bool:
        """Whether the term is a negative number, which must not be found in a range such as `1.10–2.45`."""
        return re.match(r"-\d+\.\d", self.folded) is not None

    @cached_property
    def finder(self) -> Callable[[str], bool]:
        """Whether a folded text has it."""
        first, search = fold(self.text, self.match_case).split()[0], self.pattern.search
        if self.anchored or self._is_negative or " " in self.folded:
            return lambda text: first in text and search(text) is not None
        return lambda text: first in text

    def is_word_in(self, text: str) -> bool:
        """Whether a folded text has it with no letter on either side."""
        return any(
            not (
                is_spaced_letter(text[found.start() - 1 : found.start()])
                or is_spaced_letter(text[found.end() : found.end() + 1])
            )
            for found in self.pattern.finditer(text)
        )


@dataclass(frozen=True)
class Filter:
    name: str
    value: str
    negated: bool = False
    holders: tuple[str, ...] = ()  # for a tag: the records that have it

    @property
    def time(self) -> datetime | None:
        partial = _PARTIAL_DATE.fullmatch(self.value)
        text = (self.value + "-01-01")[:10] if partial else self.value
        return parse_time(text) or parse_time(text, zone=UTC)  # the system has no local time for the earliest years


Clause = Term | Filter


@dataclass(frozen=True)
class Query:
    """Every group must hold, and a group holds if any of its clauses does."""

    groups: tuple[tuple[Clause, ...], ...] = ()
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
    def doubts(self) -> list[str]:
        """What looks like a slip, to mention when nothing is found."""
        kinds = [each.value for each in self.filters if each.name == "kind" and each.value.lower() not in list(Kind)]
        dates = [term.text for term in self.terms if term.text.lower().startswith(("after:", "before:"))]
        operators = [term.text for term in self.terms if _OTHER_SYNTAX.search(term.text)]
        return [
            *(f"there is no kind “{kind}”; the kinds are {', '.join(Kind)}" for kind in kinds),
            *(f"“{date}” was searched as text, since it has no date such as 2026-12-01" for date in dates),
            *(
                f"“{word}” was searched as text: there are only OR, - and quotes, and parts of words match"
                for word in operators[:1]
            ),
        ]

    def with_holders(self, holders: Callable[[str], Sequence[str]]) -> Query:
        """The query with the ids of the records that have its tags.

        The index does not know them, as tags are in the history.
        """

        def told(clause: Clause) -> Clause:
            if isinstance(clause, Filter) and clause.name == "tag":
                return replace(clause, holders=tuple(holders(clause.value.lower())))
            return clause

        return replace(self, groups=tuple(tuple(map(told, group)) for group in self.groups))

    def with_bounds(self, bounds: Iterable[tuple[str, str, float]]) -> Query:
        """The query with numeric bounds added. Each is a property of discoveries, a comparison and a number."""
        return replace(
            self, groups=(*self.groups, *((Filter(f"cell {sign}", json.dumps([name, n])),) for name, sign, n in bounds))
        )

    def within(self, store: str) -> Query:
        return replace(self, groups=(*self.groups, (Filter("at", store),)))

    def is_in(self, text: str) -> bool:
        folded = fold(text, self.match_case)
        return any(term.finder(folded) for term in self.sought)

    def first_hit(self, text: str) -> int:
        """Where the first hit starts in `text`, or 0."""
        folded = fold(text, self.match_case) if self.sought else ""
        start = min((found.start() for term in self.sought if (found := term.pattern.search(folded))), default=0)
        return start and origin_of(text, start, self.match_case)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where to highlight in `text`: in order, and not overlapping."""
        folded = fold(text, self.match_case) if self.sought else ""
        found = sorted(match.span() for term in self.sought for match in term.pattern.finditer(folded))
        places = origins(text, self.match_case) if found else []
        spans: list[tuple[int, int]] = []
        for first, last in found:
            start, end = places[first], max(places[last], places[last - 1] + 1)
            if spans and start <= spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return spans


def parse_query(text: str, *, match_case: bool = False) -> Query:
    tokens = list(_TOKEN.finditer(printable(text)))
    groups: list[list[Clause]] = []
    joining = False
    for token in tokens:
        if token[0] == "OR" and groups and not joining and token is not tokens[-1]:
            joining = True
        elif clause := _clause(token, match_case):
            if joining:
                groups[-1].append(clause)
            else:
                groups.append([clause])
            joining = False
    return Query(tuple(map(tuple, groups)), match_case)


def phrase_query(text: str) -> Query:
    """A query for exactly this text, with no operators."""
    term = Term(text)
    return Query(((term,),) if term.folded else ())


def _clause(token: re.Match[str], match_case: bool) -> Clause | None:
    negated, name, text = bool(token[1]), token[2], token[3] or token[4]
    if name:
        found = Filter(name.lower(), _KIND_NAMES.get(text.lower(), text) if name.lower() == "kind" else text, negated)
        if found.name not in ("after", "before") or found.time:
            return found
        text = f"{name}:{text}"
    term = Term(text, negated, match_case)
    return term if term.folded else None


_NUMBER = r"[-+−]?(?:\d{1,30}\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_BOUND = re.compile(rf'(?:"([^"]+)"|([^\s<>=!"]+))\s*(<=|>=|!=|<|>|=)\s*({_NUMBER})(?!\S)')


def split_bounds(text: str) -> tuple[str, list[tuple[str, str, float]]]:
    """Take comparisons such as `formation_energy < -1` out of a filter."""
    bounds = [(quoted or name, sign, float(n.replace("−", "-"))) for quoted, name, sign, n in _BOUND.findall(text)]
    return _BOUND.sub(" ", text), bounds
