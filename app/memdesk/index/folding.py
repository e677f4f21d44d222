"""The one definition of when two spellings are the same text, shared by the index, the matcher and the highlights."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

# Scripts written without spaces: each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
LETTER = f"[^\\W_{_UNSPACED}]"
_WORD = re.compile(f"{LETTER}+|[{_UNSPACED}]")
_SAME_AS = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\ufe63", "-"),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict(zip("øØłŁđĐıħĦ", "oOlLdDihH", strict=True)),
}


_NOT_ASCII = re.compile("[^\0-\x7f]+")
_SEPARATORS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


class _Table(dict[int, str]):
    """Folds one character at a time, so that a place in the folded text maps back to the original."""

    def __init__(self, *, keep_case: bool, spaced: bool = False) -> None:
        """A `spaced` one also parts the words."""
        super().__init__()
        self._keep_case, self._spaced = keep_case, spaced

    def __missing__(self, code: int) -> str:
        letters = unicodedata.normalize("NFKD", chr(code))
        if not self._keep_case:
            letters = unicodedata.normalize("NFKD", letters.casefold()).lower()
        folded = "".join(_SAME_AS.get(letter, letter) for letter in letters if not _is_ignored(letter))
        if self._spaced:
            folded = "".join(c if is_spaced_letter(c) else f" {c} " if _WORD.match(c) else " " for c in folded)
        self[code] = folded
        return folded

    def apply(self, text: str) -> str:
        """Most text is nearly all ASCII, which `translate` would look up letter by letter."""
        if not text.isascii():
            text = _NOT_ASCII.sub(lambda run: run[0].translate(self), text)
        return text if self._keep_case else text.lower()


def _is_ignored(letter: str) -> bool:
    """Accents, invisible characters, and the vowel marks and the stretching stroke of Hebrew and Arabic."""
    category = unicodedata.category(letter)
    is_vowel_mark = category == "Mn" and ("\u0591" <= letter <= "\u06ff" or "\u08d3" <= letter <= "\u08ff")
    return "\u0300" <= letter <= "\u036f" or is_vowel_mark or letter == "\u0640" or category == "Cf"


_TABLES = {False: _Table(keep_case=False), True: _Table(keep_case=True)}
_SPACED = _Table(keep_case=False, spaced=True)


def fold(text: str, keep_case: bool = False) -> str:
    """The text for searching: in one case, without accents, subscripts, invisible characters or kinds of minus."""
    return _TABLES[keep_case].apply(text)


def spaced_words(text: str) -> bytes:
    """`words(fold(text))` with spaces between them, but quick."""
    return _SPACED.apply(text).encode().translate(_SEPARATORS)


def _keeps_places(text: str, keep_case: bool) -> bool:
    table = _TABLES[keep_case]
    return text.isascii() or all(len(table[ord(letter)]) == 1 for letter in "".join(_NOT_ASCII.findall(text)))


def origins(text: str, keep_case: bool = False) -> list[int] | range:
    """For each place in the folded text, and for its end, the place in `text`."""
    if _keeps_places(text, keep_case):
        return range(len(text) + 1)
    table, places, done = _TABLES[keep_case], [], 0
    for run in _NOT_ASCII.finditer(text):
        places += [*range(done, run.start()), *(at for at in range(*run.span()) for _ in table[ord(text[at])])]
        done = run.end()
    return [*places, *range(done, len(text) + 1)]


def origin_of(text: str, place: int, keep_case: bool = False) -> int:
    """As `origins` for one place, without listing the others."""
    if text.isascii():
        return place
    table, shift = _TABLES[keep_case], 0
    for run in _NOT_ASCII.finditer(text):
        for at in range(*run.span()):
            if place < at + shift + (length := len(table[ord(text[at])])):
                return min(at, place - shift)
            shift += length - 1
    return place - shift


def words(folded: str) -> list[str]:
    return _WORD.findall(folded)


@lru_cache(4096)
def is_spaced_letter(letter: str) -> bool:
    return bool(re.fullmatch(LETTER, letter))
