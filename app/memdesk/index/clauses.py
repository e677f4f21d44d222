"""What a query is made of: words to find, filters, and comparisons of fields."""

from __future__ import annotations

import enum
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from memdesk.index.folding import LETTER, fold, is_spaced_letter, words
from memdesk.model.times import parse_time

SHORTEST_SUBSTRING = 3
PLURALS = ("s", "es")
_PARTIAL_DATE = re.compile(r"\d{4}(-\d\d)?")
_AGO = re.compile(r"(\d{1,5})(min|mo|[hdwy])")
_SECONDS = {"min": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}
_DAYS_BACK = {"today": 0, "yesterday": 1}


@dataclass(frozen=True)
class Clause:
    negated: bool = field(default=False, kw_only=True)
    typed: str = field(default="", kw_only=True, compare=False)  # as the query spells it


@dataclass(frozen=True)
class Term(Clause):
    """A word or phrase to find."""

    text: str
    match_case: bool = False
    whole_word: bool = False  # for marking the words that a loose search has found

    @cached_property
    def folded(self) -> str:
        return " ".join(fold(self.text).split())

    @property
    def anchored(self) -> bool:
        """Whether it must start a word: `Co` would otherwise be found in half of all text."""
        return (self.whole_word or len(self.folded) < SHORTEST_SUBSTRING) and is_spaced_letter(self.folded[:1])

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        body = r"\s+".join(map(re.escape, fold(self.text, self.match_case).split()))
        if self.whole_word and self.folded.isascii():  # compiling LETTER takes milliseconds, for each marked word
            return re.compile(f"(?<![a-z0-9]){body}(?![a-z0-9])")
        before = f"(?<!{LETTER})" if self.anchored else r"(?<!\d)" if self._is_negative else ""
        after = f"(?!{LETTER})" if self.whole_word and is_spaced_letter(self.folded[-1]) else ""
        return re.compile(before + body + after)

    @property
    def is_exact(self) -> bool:
        """Whether it is a phrase or a value, which nothing else can stand for."""
        return " " in self.folded or self.is_value

    @property
    def is_value(self) -> bool:
        return re.search(r"\d\.\d|^[-+]\d", self.folded) is not None

    def without_punctuation(self) -> Term:
        """A value as it is meant at the end of a question or in brackets."""
        is_bare_value = self.is_value and " " not in self.folded
        return replace(self, text=self.text.strip("?!,;:()").rstrip(".")) if is_bare_value else self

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

    @property
    def is_plain_word(self) -> bool:
        """Whether a record that the word index lists under it is sure to have it."""
        return not (self.negated or self.match_case) and words(self.folded) == [self.folded]

    def is_word_in(self, text: str) -> bool:
        """Whether a folded text has it, or its plural, with no letter on either side."""
        for found in self.pattern.finditer(text):
            start, end = found.span()
            ending = next((each for each in PLURALS if text.startswith(each, end)), "")
            after = text[end + len(ending) : end + len(ending) + 1]
            if not (is_spaced_letter(text[start - 1 : start]) or is_spaced_letter(after)):
                return True
        return False

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # without what is cached


@dataclass(frozen=True)
class Filter(Clause):
    name: str
    value: str
    holders: tuple[str, ...] = ()  # for a tag: the records that have it

    @cached_property
    def time(self) -> datetime | None:
        """The moment that `after:` or `before:` names."""
        if ago := _AGO.fullmatch(self.value.lower()):
            return parse_time(max(0, time.time() - int(ago[1]) * _SECONDS[ago[2]]))
        if (back := _DAYS_BACK.get(self.value.lower())) is not None:
            return parse_time((date.today() - timedelta(back)).isoformat())
        text = (self.value + "-01-01")[:10] if _PARTIAL_DATE.fullmatch(self.value) else self.value
        return parse_time(text) or parse_time(text, zone=UTC)  # the system has no local time for the earliest years


class Sign(enum.StrEnum):
    LESS = "<"
    AT_MOST = "<="
    MORE = ">"
    AT_LEAST = ">="
    EQUAL = "="
    UNEQUAL = "!="

    @property
    def is_order(self) -> bool:
        return self not in (Sign.EQUAL, Sign.UNEQUAL)

    @property
    def mirrored(self) -> Sign:
        """The sign that says the same with its two sides swapped."""
        return Sign(self.translate(str.maketrans("<>", "><")))


class Bound(NamedTuple):
    sign: Sign
    value: str


@dataclass(frozen=True)
class Comparison(Clause):
    """Such as `band_gap > 1.5`. A range has two bounds."""

    field_name: str
    bounds: tuple[Bound, ...]
    lenient: bool = False  # spelled `maybe:(…)`: a record that cannot be judged passes too


@dataclass(frozen=True)
class Has(Clause):
    """`has:band_gap`, or with one of these: a type, a unit, NO_UNIT or MISSING."""

    field_name: str
    what: str = ""


MISSING, NO_UNIT = "missing", "no-unit"
NO_TIME = "none"
