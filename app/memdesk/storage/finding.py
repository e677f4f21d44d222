"""Finding one text however it is stored: in any encoding, JSON escaping or Unicode form, re-wrapped or clipped."""

from __future__ import annotations

import heapq
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from memdesk.storage.copies import plain_blocks
from memdesk.storage.files.encoding import decode
from memdesk.storage.json.texts import changed_texts
from memdesk.storage.spellings import CODECS, code_pages_for, garbled_forms, spellings

FORGOTTEN = "[forgotten]"
# A shorter start before an ellipsis may well be that of another text.
_SHORTEST_CLIP = 16
_SHORTEST_CUT_BYTES = 6
_MOST_BYTES_A_LETTER = 256
# Space between words, or else one letter with the backslashes before it, which run into its own escape.
_UNIT = re.compile(r"(?<=\S)\s+(?=\S)|\\*.", re.DOTALL)
_SPACES = " \t\r\n\u00a0"
_SHORT_ESCAPES = dict(zip('"/\b\f\n\r\t', '"/bfnrt', strict=True))


class TextFinder:
    """Finds the whole text, and a start of at least `shortest_clip` letters that an ellipsis follows."""

    def __init__(self, text: str, *, shortest_clip: int = _SHORTEST_CLIP, lines_joined: bool = False) -> None:
        """`lines_joined` is for searching titles, in which a space stands for each line break."""
        self.text = text
        self._shortest_clip = shortest_clip
        forms = [text, *sorted(garbled_forms(text))]
        self._in_text = [_Matcher(form, shortest_clip, None, lines_joined=lines_joined) for form in forms]

    def is_in(self, text: str) -> bool:
        return any(any(matcher.spans(text)) for matcher in self._in_text)

    def count(self, text: str) -> int:
        return sum(1 for _ in self._spans(text))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        done = 0
        for start, end in heapq.merge(*(matcher.spans(text) for matcher in self._in_text)):
            if start >= done:
                yield start, end
                done = end

    def replace(self, text: str) -> str:
        pieces, done = [], 0
        for start, end in self._spans(text):
            pieces += [text[done:start], FORGOTTEN]
            done = end
        return "".join([*pieces, text[done:]])

    def replace_in_json(self, value: Any) -> Any:
        """Replace the text in a JSON value, or in a string that may be JSON, which then stays valid."""
        return changed_texts(value, self.replace, [self.text])

    def is_in_bytes(self, data: bytes) -> bool:
        letters = data.decode("latin-1")
        return any(any(matcher.spans(letters)) for matcher in self._in_bytes if matcher.can_be_in(letters))

    def is_in_file(self, path: Path) -> bool:
        """Whether a file holds the text.

        Raises OSError and StoreError. Do not call it on a file that this process has a SQLite transaction on.
        """
        for block in plain_blocks(path, overlap=len(self.text) * _MOST_BYTES_A_LETTER):
            if self.is_in_bytes(block):
                return True
            with suppress(ValueError):  # a file's own encoding counts, even if it is not among CODECS
                text, encoding = decode(block)
                if encoding.codec not in CODECS and self.is_in(text):
                    return True
        return False

    def is_cut_by(self, excerpt: bytes) -> bool:
        """Whether these bytes, cut out of a file, start or end inside the text."""
        return any(
            (len(excerpt) >= _SHORTEST_CUT_BYTES and excerpt in spelling)
            or _overlap(excerpt, spelling)
            or _overlap(spelling, excerpt)
            for spelling in self._spellings
        )

    def without_cut_end(self, data: bytes) -> bytes:
        """For a file that was cut short, perhaps inside the text."""
        return data[: len(data) - max(_overlap(data, spelling) for spelling in self._spellings)]

    @cached_property
    def _spellings(self) -> set[bytes]:
        return spellings(self.text)

    @cached_property
    def _in_bytes(self) -> list[_Matcher]:
        return [_Matcher(self.text, self._shortest_clip, codec) for codec in (*CODECS, *code_pages_for(self.text))]


def _overlap(first: bytes, second: bytes) -> int:
    """The length of the longest end of `first` that `second` starts with. A very short one does not count."""
    opening = second[:_SHORTEST_CUT_BYTES]
    start = first.find(opening, max(0, len(first) - len(second)))
    while start >= 0 and not second.startswith(first[start:]):
        start = first.find(opening, start + 1)
    return len(first) - start if start >= 0 and len(opening) == _SHORTEST_CUT_BYTES else 0


class _Matcher:
    """With a codec, it is for bytes in that codec which are given as Latin-1. Without one, it is for decoded text."""

    def __init__(self, text: str, shortest_clip: int, codec: str | None, *, lines_joined: bool = False) -> None:
        self._codec = codec
        self._has_ascii = sum(letter.isascii() and letter.isalnum() for letter in text) >= 3
        units = _UNIT.findall(unicodedata.normalize("NFC", text))
        patterns = {unit: self._unit(unit) for unit in units}
        spelled = [patterns[unit] for unit in units]
        wrap = self._quote_marks(lines_joined)
        for number, unit in enumerate(units[:-1]):
            if unit.isspace() and units[number + 1] != ">":
                spelled[number] = f"(?:{wrap}|{self._any_of(unit + _SPACES)})++"
        for end in (0, -1):  # more space than was asked for must not go, or two lines would be joined
            if units[end].isspace():
                spelled[end] = self._letter(units[end])
        self._start = re.compile("".join(spelled[:shortest_clip]))
        self._rest = list(map(re.compile, spelled[shortest_clip:]))
        self._ellipsis = re.compile(self._letter("…") + "|" + self._literal("..."))

    def can_be_in(self, data: str) -> bool:
        """Saves four passes over most files, since UTF-16 and UTF-32 spell ASCII with zeros."""
        is_wide = self._codec is not None and len("a".encode(self._codec)) > 1
        return not (is_wide and self._has_ascii) or "\0" in data

    def spans(self, data: str) -> Iterator[tuple[int, int]]:
        position = 0
        while found := self._start.search(data, position):
            if end := self._end(data, found.end()):
                yield found.start(), end
            position = end or found.start() + 1

    def _end(self, data: str, position: int) -> int | None:
        """Follow the text past its start, to its end or to an ellipsis."""
        clipped_at = None
        for unit in self._rest:
            if self._ellipsis.match(data, position):
                clipped_at = position
            if not (found := unit.match(data, position)):
                return clipped_at
            position = found.end()
        return position

    def _any_of(self, letters: str) -> str:
        return f"(?:{'|'.join(map(self._letter, sorted(set(letters))))})"

    def _quote_marks(self, lines_joined: bool) -> str:
        """A line break with the marks that go on with a Markdown quotation."""
        line_break, indent = self._any_of("\n " if lines_joined else "\n"), self._any_of(" \t")
        return f"{line_break}(?:{indent}{{0,32}}+{self._letter('>')})++"

    def _unit(self, unit: str) -> str:
        if unit.isspace():
            return f"{self._any_of(unit + _SPACES)}++"
        backslashes = f"(?:{self._literal(chr(92))}(?:{self._literal('u005c')}|{self._literal('u005C')})?){{1,256}}"
        letter = unit.lstrip("\\")
        return (backslashes if letter != unit else "") + (self._letter(letter) if letter else "")

    def _letter(self, letter: str) -> str:
        forms = {letter, unicodedata.normalize("NFD", letter), *_equivalents().get(letter, ())}
        options = ["".join(map(self._code_point, form)) for form in sorted(forms)]
        if not letter.isascii() and self._codec in (None, "utf-8"):
            options += map(self._code_point, self._garbled(letter))
        return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"

    def _garbled(self, letter: str) -> list[str]:
        """How a Windows-1252 letter reads in text that is otherwise UTF-8, and how Memdesk then shows it."""
        stray = letter.encode("cp1252", "ignore").decode("utf-8", "surrogateescape")
        return [stray, "\ufffd"] if stray and self._has_ascii else []

    def _code_point(self, letter: str) -> str:
        """Itself, or its JSON escape, which gains backslashes each time that it is escaped again."""
        slash = self._literal("\\")
        slashes = f"{slash}(?:{slash}){{0,31}}"
        halves = re.findall("....", letter.encode("utf-16-be", "surrogatepass").hex())
        options = {
            self._literal(letter),
            *("".join(slashes + self._literal("u" + case(half)) for half in halves) for case in (str.lower, str.upper)),
        }
        if letter in _SHORT_ESCAPES:
            options.add(slashes + self._literal(_SHORT_ESCAPES[letter]))
        return f"(?:{'|'.join(sorted(options))})"

    def _literal(self, text: str) -> str:
        try:
            return re.escape(text.encode(self._codec).decode("latin-1") if self._codec else text)
        except UnicodeEncodeError:
            return "(?!)"  # this encoding lacks the letter


@cache
def _equivalents() -> dict[str, list[str]]:
    """Letters that Unicode counts as another: the angstrom sign for Å, the ohm sign for Ω."""
    found = defaultdict(list)
    for letter in map(chr, range(0x10000)):
        if not unicodedata.is_normalized("NFC", letter):
            found[unicodedata.normalize("NFC", letter)].append(letter)
    return dict(found)
