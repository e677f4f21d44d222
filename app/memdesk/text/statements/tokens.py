"""Cutting a sentence into words, names, numbers and parts of dates."""

from __future__ import annotations

import enum
import re
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memdesk.index.english import MONTHS, STOP_WORDS
from memdesk.index.folding import is_spaced_letter
from memdesk.model.units import UNITS
from memdesk.text.quantities import Quantity
from memdesk.text.statements import vocabulary
from memdesk.text.statements.vocabulary import term_of


class Sort(enum.IntEnum):
    """The order matters: `sort >= Sort.NAME` means a name, a number or a date."""

    SMALL = enum.auto()  # a function word or a punctuation mark
    WORD = enum.auto()
    NAME = enum.auto()
    NUMBER = enum.auto()
    DATE = enum.auto()


class Token(NamedTuple):
    sort: Sort
    term: str  # equal for tokens that mean the same
    word: str  # in lower case
    written: str
    measure: str = ""  # what a number counts, such as "£" or "version", or which part of a date it is
    amount: Quantity | None = None
    is_content: bool = False  # it carries subject matter
    is_opposite: bool = False  # its word denies its term, as "dislikes" does "like"


# `\w` leaves out combining marks, and with them the vowels of the Indic scripts and Thai.
_LETTER = r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff]"
_PIECE = re.compile(
    r"`[^`]+`"  # code
    r"|\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?"  # a date
    r"|\d{1,2}(?:[:.]\d\d)? ?[ap]m\b|\d{1,2}:\d\d\b"  # a time of day
    rf"|(?:(?<!\w)[-£$€#~/.]{{1,2}})?{_LETTER}+(?:(?:[-./\\@&:+°]|,(?=\d{{3}}\b))\w+)*[%+#]*"  # a word, number or path
    r"|°[CF]|'s|[:;,()=—?]| - |[✅❌✓✗✔✘]"  # the marks that matter
)
_SHORT_FORMS = {"can't": "cannot", "won't": "will not", "n't": " not"}
_SHORT_FORMS |= {"'m": " am", "'re": " are", "'ve": " have", "'ll": " will"}
_REPLACEMENTS = _SHORT_FORMS | vocabulary.PHRASES
_REPLACED = re.compile(rf"(?:{'|'.join(_SHORT_FORMS)}|\b(?:{'|'.join(vocabulary.PHRASES)}))\b", re.I | re.A)
_IN_DATES = re.compile(r"\b([ap])\.m\b\.?|(?<=\d(?:st|nd|rd|th)) of(?= [A-Z])")  # "2 a.m.", "the 3rd of May"
_SPOKEN_TIME = re.compile(r"(?:a )?(half|quarter) past (\w+)")
_NUMBER = re.compile(r"([£$€#v]?)(-?\d{1,15}(?:,\d{3})*(?:\.\d{1,15})*)(?:\.x)?([^\W\d_]{1,4}|%|°[CF]|\+|)")
_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d))? ?([ap]m)|(\d{1,2}):(\d\d)")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_NOT_IN_A_WORD = re.compile(r"[\d`_./\\@&:+#°✅❌✓✗✔✘]|^-")
# As in "non-toxic", "disallow" and "unwilling".
_DENIED_BY_PREFIX = re.compile(
    r"^(?:non-|dis(?=connect|allow|approv)|un(?!der|i|less|til)(?=\w{2,}(?:ing|ed|ble|ful)$))"
)
_LONGEST_ACRONYM = 5
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_MONTHS = {name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])} | {"Sept": 9}
_WEEKDAYS = {name: day for day in vocabulary.WEEKDAYS for name in (day, f"{day}s")}
_BEFORE_A_YEAR = frozenset(("in", "since", "of", "from", "until", "by", "for", "to", "year", ","))
_BEFORE_A_VERSION = frozenset(("version", "release", "firmware"))


def tokens_in(sentence: str) -> list[Token]:
    spelled_out = _REPLACED.sub(lambda found: _REPLACEMENTS[found[0].lower()], sentence)
    spelled_out = _SPOKEN_TIME.sub(_as_clock, spelled_out)
    spelled_out = _IN_DATES.sub(lambda found: f"{found[1]}m" if found[1] else "", spelled_out)
    tokens: list[Token] = []
    for piece in _PIECE.findall(spelled_out):
        for token in _read(piece):
            if tokens and (token.sort >= Sort.NUMBER or tokens[-1].sort >= Sort.NUMBER):
                tokens[-1:] = _side_by_side(tokens[-1], token)
            else:
                tokens.append(token)
    return tokens


def _as_clock(spoken: re.Match[str]) -> str:
    return f"{vocabulary.NUMBER_WORDS.get(spoken[2], spoken[2])}:{30 if spoken[1] == 'half' else 15}"


@lru_cache(65536)
def _read(piece: str) -> tuple[Token, ...]:
    """The tokens of one piece of a sentence, regardless of its neighbours."""
    word = piece.lower()
    if date := _ISO_DATE.match(piece):
        parts = zip(("year", "month", "day"), date.groups(), strict=True)
        return tuple(_date(part, int(number), date[0]) for part, number in parts)
    if clock := _CLOCK.fullmatch(word):
        # "7:30" may be in the evening, so the half of the day is not compared.
        return (_date("time", f"{int(clock[1] or clock[4]) % 12}:{clock[2] or clock[5] or '00'}", piece),)
    if piece in _MONTHS:
        return (_date("month", _MONTHS[piece], piece),)
    if word in _WEEKDAYS:
        return (_date("weekday", _WEEKDAYS[word], piece),)
    if word in vocabulary.SEASONS:
        return (_date("season", word, piece),)
    if word in vocabulary.NUMBER_WORDS:
        return (_number(str(vocabulary.NUMBER_WORDS[word]), piece),)
    if word in vocabulary.ORDINALS:
        return (_number(str(vocabulary.ORDINALS[word]), piece, "rank"),)
    if number := _NUMBER.fullmatch(piece):
        return (_written_number(number[1], number[2], number[3], piece),)
    if len(piece) == 1 and piece.isupper() and piece != "I":  # it counts things, as in "furnace B"
        return (Token(Sort.NUMBER, word, word, piece, is_content=True),)
    if "-" in piece.strip("-") and _is_made_of_words(piece):
        return tuple(token for part in piece.split("-") if part for token in _read(part))
    if question := vocabulary.ANSWERS.get(word):
        return word_token(word), word_token(question)
    is_punctuation = not any(letter.isalnum() or letter in "✅❌✓✗✔✘" for letter in word)
    if word in STOP_WORDS or word in vocabulary.USER or word == "'s" or is_punctuation:
        return (Token(Sort.SMALL, word, word, piece),)
    if len(word) > 2 and word[0].isalpha() and not is_spaced_letter(word[0]):  # as in Chinese: any two may be a word
        return tuple(Token(Sort.WORD, a + b, a + b, a + b, is_content=True) for a, b in pairwise(word))
    return (word_token(piece),)


def _is_made_of_words(hyphenated: str) -> bool:
    """Whether to split it, as "four-bedroom" and "force-push". "Check-in" and "eu-west-1" are one word each."""
    first, *rest = hyphenated.split("-")
    if first == "mid" or (first.isalnum() and _read(first)[0].sort is Sort.NUMBER):
        return True
    are_words = all(part.isalpha() and part.islower() and len(part) > 3 for part in (first.lower(), *rest))
    return are_words and term_of(hyphenated.lower()) not in vocabulary.KNOWN


def word_token(written: str) -> Token:
    word = written.lower()
    affirmed = _DENIED_BY_PREFIX.sub("", word)
    term = term_of(affirmed.strip("`"))
    is_stressed = written.isupper() and (len(written) > _LONGEST_ACRONYM or term in vocabulary.KNOWN)
    is_word = (written == word or is_stressed) and not _NOT_IN_A_WORD.search(word)
    is_only_a_change = word in vocabulary.CHANGES and term not in vocabulary.ONE_ANSWER
    return Token(
        Sort.WORD if is_word else Sort.NAME,
        vocabulary.OPPOSITE_OF.get(term, term),
        word,
        written,
        is_content=not (word in vocabulary.DENIALS or term in vocabulary.LIGHT or is_only_a_change),
        is_opposite=term in vocabulary.OPPOSITE_OF or affirmed != word,
    )


def _date(part: str, value: object, written: str) -> Token:
    return Token(Sort.DATE, f"{part} {value}", written.lower(), written, part, is_content=True)


def _number(digits: str, written: str, measure: str = "", unit: str = "") -> Token:
    amount = Quantity(Decimal(digits), unit) if digits.count(".") < 2 else None
    return Token(Sort.NUMBER, digits, written.lower(), written, measure if amount else "version", amount, True)


def _written_number(before: str, digits: str, after: str, written: str) -> Token:
    digits = digits.replace(",", "")
    if after in _ORDINAL_ENDINGS:
        return _number(digits, written, "rank")
    if after == "k" and digits.count(".") < 2:
        return _number(f"{(Decimal(digits) * 1000).normalize():f}", written, before)
    if after in UNITS:
        return _number(digits, written, before or UNITS[after], after)
    number = _number(digits, written, "version" if before == "v" else before)
    if after.isalpha() and len(after) == 1:  # a label, such as "4b"
        return number._replace(term=digits + after.lower(), amount=None)
    return number


def _side_by_side(first: Token, second: Token) -> list[Token]:
    """Read two neighbours together: the 3 in "3 May" is a day, and "3 eV" becomes one token."""
    if first.sort is Sort.NUMBER and first.amount:
        if second.word == "percent":
            return [_number(first.term, f"{first.written} percent", "%", "%")]
        both = f"{first.written} {second.written}"
        if second.measure == "month" and _is_day(first):
            return [_date("day", first.term, first.written), second]
        if not first.measure and second.written in UNITS:
            return [_number(first.term, both, UNITS[second.written], second.written)]
        if not first.measure and (seconds := vocabulary.SECONDS_IN.get(second.word.removesuffix("s"))):
            return [_number(f"{first.amount.number * seconds:f}", both, "s", "s")]
        if not first.measure and second.sort is Sort.NUMBER and first.word.endswith("ty") and second.amount:
            # As in "twenty five".
            return [_number(str(first.amount.number + second.amount.number), both)]
    if second.sort is Sort.NUMBER and second.measure in ("", "rank"):
        if first.measure == "month" and _is_day(second):
            return [first, _date("day", second.term, second.written)]
        if first.word == "at" and second.word.isalpha() and _is_day(second) and int(second.term) <= 12:
            return [first, _date("time", f"{int(second.term) % 12}:00", second.written)]
        if re.fullmatch(r"(?:19|20)\d\d", second.written) and (first.sort is Sort.DATE or first.word in _BEFORE_A_YEAR):
            return [first, _date("year", second.term, second.written)]
        if first.word in _BEFORE_A_VERSION or (first.sort is Sort.NAME and second.written[0].isdigit()):
            return [first, second._replace(measure=second.measure or ("version" if "." in second.term else ""))]
    return [first, second]


def _is_day(token: Token) -> bool:
    return token.term.isdigit() and 1 <= int(token.term) <= 31
