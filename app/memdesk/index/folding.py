"""The one definition of when two spellings are the same text, shared by the index, the matcher and the highlights."""

from __future__ import annotations

import re
import unicodedata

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


class _Table(dict[int, str]):
    """Folds one character at a time, so that a place in the folded text maps back to the original."""

    def __init__(self, *, keep_case: bool) -> None:
        super().__init__()
        self._keep_case = keep_case

    def __missing__(self, code: int) -> str:
        letters = unicodedata.normalize("NFKD", chr(code))
        if not self._keep_case:
            letters = unicodedata.normalize("NFKD", letters.casefold())
        folded = self[code] = "".join(_SAME_AS.get(letter, letter) for letter in letters if not _is_ignored(letter))
        return folded


def _is_ignored(letter: str) -> bool:
    return "\u0300" <= letter <= "\u036f" or unicodedata.category(letter) == "Cf"


_TABLES = {False: _Table(keep_case=False), True: _Table(keep_case=True)}


def fold(text: str, keep_case: bool = False) -> str:
    """Without accents, subscripts, invisible characters or kinds of minus, and in one case."""
    if text.isascii():
        return text if keep_case else text.lower()
    return text.translate(_TABLES[keep_case])


def origins(text: str, keep_case: bool = False) -> list[int] | range:
    """For each place in the folded text, and for its end, the place in `text`."""
    if text.isascii():
        return range(len(text) + 1)
    table = _TABLES[keep_case]
    return [*(place for place, letter in enumerate(text) for _ in table[ord(letter)]), len(text)]


def words(folded: str) -> list[str]:
    return _WORD.findall(folded)


def is_spaced_letter(letter: str) -> bool:
    return bool(re.fullmatch(LETTER, letter))
