"""Replacing what must not be shared, in text, in JSON at any depth, and in a copy of a store."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import Any

from memdesk.storage.files.encoding import decode
from memdesk.storage.json.texts import changed_texts
from memdesk.storage.spellings import written_forms
from memdesk.text.literals import Literals, spliced
from memdesk.text.scripts import RUN_TOGETHER
from memdesk.text.secrets import readings_of, secrets_of

_EMAIL = re.compile(
    rf"(?:(?<![\w.+-])|(?<=[{RUN_TOGETHER}])(?=[A-Za-z0-9]))(?<!\\)"
    r"[\w.+-]{1,64}(?:@|%40)[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}"
)
# In these scripts, a word may start or end at any letter.
_ANY_LETTER = f"(?<=[{RUN_TOGETHER}])|(?=[{RUN_TOGETHER}])"
_WORD_START = re.compile(rf"(?<![^\W_])|(?<=\\[nrt])|{_ANY_LETTER}")
_WORD_END = re.compile(rf"(?![^\W_])|{_ANY_LETTER}")
_SPACE, _LONG_SPACE = re.compile(r"\s+"), re.compile(r"\s{2,}")
_HOME = re.compile(rf"(?:(?<![\w.])|(?<=[{RUN_TOGETHER}]))(?:/home|/Users|[A-Z]:\\+Users)[/\\]+[\w.-]*\w")


class Redactor:
    """First `learn` all that is to be shared, so that a password is also replaced where nothing gives it away."""

    def __init__(self, words: Iterable[str] = (), *, home: str = "") -> None:
        # Numbered, so that two users or keys stay two.
        self.found: dict[str, str] = {home: "~"} if len(home) > 1 else {}
        self._words = _Words(words)

    @property
    def unmet_words(self) -> list[str]:
        """The words that the user listed, and that have not been found in any text."""
        return self._words.unmet()

    def learn(self, value: Any) -> None:
        for secret in secrets_of(value):
            self.found.setdefault(secret.text, f"redacted-secret-{len(self.found)}")
        changed_texts(value, self._learn_text)
        for outdated in ("_replacements", "_literals"):
            self.__dict__.pop(outdated, None)

    def _learn_text(self, text: str) -> str:
        may_hold_email = "@" in text or "%40" in text
        for reading in readings_of(text):
            if may_hold_email:
                for address in _EMAIL.findall(reading):
                    self.found.setdefault(address, f"redacted-email-{len(self.found)}")
            self.found.update(dict.fromkeys(_HOME.findall(reading), "~"))
        return text

    @cached_property
    def _replacements(self) -> dict[str, str]:
        return {form: new for old, new in self.found.items() for form in written_forms(old)}

    @cached_property
    def _literals(self) -> Literals:
        return Literals(self._replacements)

    def redacted(self, value: Any) -> Any:
        return changed_texts(value, self._redact_text, self.found)

    def _redact_text(self, text: str) -> str:
        text = self._literals.replace(text, self._replacements)
        return self._words.replace(text)

    def left_in(self, data: bytes) -> int:
        """How many of the texts found are still in these bytes, bare or escaped."""
        try:
            readings = [decode(data)[0]]
        except ValueError:  # a database, whose texts may start at any byte
            readings = [data.decode("utf-8", "replace"), *(data[n:].decode("utf-16-le", "replace") for n in (0, 1))]
        literals = {literal for text in readings for literal in self._literals.found_in(text)}
        # Short words are not counted, since a database's own bytes may spell one by chance.
        found = self._words.find(readings[0])
        words = {number for start, end, number in found if len(readings[0][start:end].encode(errors="replace")) > 4}
        return len(literals) + len(words)


class _Words:
    """The user's own list. Each matches whole, in any case, and with any space between its parts."""

    def __init__(self, words: Iterable[str]) -> None:
        listed = sorted({" ".join(word.split()) for word in words} - {""}, key=lambda word: (-len(word), word))
        self._numbers: dict[str, int] = {}
        for number, word in enumerate(listed, 1):
            self._numbers.setdefault(_lower(word), number)
        self._literals = Literals(self._numbers)
        self._listed, self._met = listed, set[int]()

    def unmet(self) -> list[str]:
        return sorted(word for word in self._listed if self._numbers[_lower(word)] not in self._met)

    def find(self, text: str) -> list[tuple[int, int, int]]:
        """The start, the end and the number of each match, leftmost and then longest first."""
        if not self._numbers:
            return []
        # Space is folded for the search, so a place there is shifted by what was folded away before it.
        gaps = [gap.span() for gap in _LONG_SPACE.finditer(text)]
        shifts = [0, *accumulate(end - start - 1 for start, end in gaps)]
        places = [start - shift for (start, _), shift in zip(gaps, shifts, strict=False)]
        found = []
        for place, word in self._literals.matches(_SPACE.sub(" ", _lower(text))):
            start, end = (each + shifts[bisect_left(places, each)] for each in (place, place + len(word)))
            if _WORD_START.match(text, start) and _WORD_END.match(text, end):
                found.append((start, end, self._numbers[word]))
        return sorted(found, key=lambda match: (match[0], -match[1]))

    def replace(self, text: str) -> str:
        found = self.find(text)
        self._met.update(number for _, _, number in found)
        return spliced(text, ((start, end, f"redacted-word-{number}") for start, end, number in found))


def _lower(text: str) -> str:
    """The text in lower case, letter for letter, so that positions in it stay the same."""
    return text.lower() if text.isascii() else text.translate({ord(each): _lower_letter(each) for each in set(text)})


def _lower_letter(letter: str) -> str:
    capital = letter.upper()
    return (capital if len(capital) == 1 else letter).lower()[0]
