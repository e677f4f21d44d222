"""Constraints that a user keeps asking for, to offer as preferences."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from memdesk.curation.language import terms
from memdesk.curation.patterns import statement
from memdesk.curation.topics import asked
from memdesk.model.records import Record
from memdesk.model.upkeep import Statement

_LEAST_TIMES = 3
_THING = r"(?:any |the |all )?((?:toxic|heavy|rare|noble|critical|precious)[ -]\w+|[^\W\d]\w+)"
_AMOUNT = r"-?[\d.]*\d(?: ?(?:%|°?[a-zµå]{1,3}(?:/\w+)?\b(?<!and)(?<!for)(?<!in)))?"
_RULES = (
    (re.compile(r"\b(\w+)-free\b"), "Avoid {}"),
    (re.compile(rf"\b(?:without|avoid|avoiding|exclude|excluding|free of|no)(?: using)? {_THING}"), "Avoid {}"),
    (re.compile(r"\b(non-?toxic|earth-abundant|low-cost|open[ -]access|peer-reviewed|air-stable)\b"), "Prefer {}"),
    (re.compile(r"\b(?:in|use|using) ((?:si|metric|imperial|atomic) units|kelvin|celsius)\b"), "Use {}"),
    (re.compile(r"\bonly (?:use |include |consider )?(\w+(?: \w+)?)"), "Only {}"),
    (
        re.compile(rf"\b((?:\w+ )?\w+) (?:of |is |must be )?(below|under|above|over|at least|at most) ({_AMOUNT})"),
        "Keep {} {} {}",
    ),
)


def constraints_in(queries: Sequence[Record], notes: Sequence[Record]) -> list[Statement]:
    """Those in three queries or more, that no note has yet."""
    saved = {key for note in notes for key, _ in _said(note.text)}
    groups: dict[str, tuple[str, list[Record]]] = {}
    for query in queries:
        for key, text in dict(_said(asked(query)[:2000])).items():
            groups.setdefault(key, (text, []))[1].append(query)
    found = [statement(*group) for key, group in groups.items() if len(group[1]) >= _LEAST_TIMES and key not in saved]
    return sorted(found, key=lambda constraint: -len(constraint.records))


def _said(text: str) -> Iterator[tuple[str, str]]:
    """Each constraint's key, and its wording."""
    lowered = "".join(letter.lower()[0] for letter in text)
    for pattern, wording in _RULES:
        for found in pattern.finditer(lowered):
            parts = [text[slice(*found.span(number))] for number in range(1, pattern.groups + 1)]
            if subject := [spelling for term, spelling in terms(parts[0]).items() if " " not in term]:
                said = wording.format(" ".join(subject) if parts[1:] else parts[0], *parts[1:])
                yield said.lower().removesuffix("s"), said
