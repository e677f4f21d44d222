"""What is left of a text once its wording is levelled, so that copies can be found by hashing."""

from __future__ import annotations

import re
import unicodedata
from itertools import pairwise

from memdesk.model.emphasis import without_emphasis
from memdesk.model.hidden import without_hidden

# Dropping any of these seldom changes a fact. Negations, comparisons and words of time are not among them.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a an the user users researcher i my me we our they their he she his her is are am be being that this really
        actually also just please note fyi remember generally basically located
        simply currently very do does of has have got""",
    )
)
_SAME = {
    **dict.fromkeys(("likes", "like", "favours", "favors", "enjoys", "preference", "preferred"), "prefer"),
    **dict.fromkeys(("utilises", "utilizes", "using", "employs"), "use"),
    **dict.fromkeys(("don't", "doesn't", "isn't", "aren't"), "not"),
    "working": "work",
    "wants": "want",
    "studying": "study",
    "studies": "study",
    "cannot": "can't",
    "&": "and",
    "aluminum": "aluminium",
    "sulphur": "sulfur",
}
_SIGNS = str.maketrans("\u2010\u2011\u2012\u2013\u2212\ufe63\u2018\u2019\u201c\u201d", "------''\"\"")
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻]+")
_FULL_STOPS = "。、।"
_TOKEN = re.compile(
    rf"(?<!\w)(?:[-+] ?)?\.?\d+(?:[.,:/-]\d+)*|\w+(?:'t)?(?:[+#]+|-(?=\s))?"
    rf"|!=|<-|[^\w\s.,;:!'\"`()\[\]—…{_FULL_STOPS}-]"
)
_OWNED = (
    re.compile(r"(?:[Tt]he )?(?P<owner>[^,;]{1,40}?) has an? (?P<what>[^,;]{1,40}?) of (?P<value>.+)"),
    re.compile(r"(?:[Tt]he )?(?P<owner>[^,;]{1,40}?)'s (?P<what>[^,;]{1,40}?) is (?P<value>.+)"),
)
_CODE = re.compile("`[^`]+`")
_SHORTEST_WORD = 3  # a shorter one with a capital may be a symbol, such as Mg or Pa


def plain(text: str) -> str:
    """The text without markup, and in one of the ways to write each character. Accents and tone marks stay."""
    text = without_emphasis(text)
    if text.isascii():
        return text
    with_powers = _SUPERSCRIPT.sub(r"^\g<0>", without_hidden(text))  # 10² is not 102
    return unicodedata.normalize("NFKC", with_powers).translate(_SIGNS)


def strict_signature(text: str) -> str:
    """Equal only for texts that differ in spacing, markup, capitals of words, the final stop or a first "The"."""
    code = [span for span in _CODE.findall(text) if not span.islower()]
    text = plain(text).strip().rstrip(f'.,;!"`{_FULL_STOPS}') or text
    kept = []
    for place, word in enumerate((text.lower() if text.isupper() and " " in text else text).split()):
        bare = word.lstrip('"`').rstrip('"`') or word
        letters = bare.rstrip(".,;!").replace("'", "")
        is_word = bare.istitle() and (place == 0 or len(letters) >= _SHORTEST_WORD) and letters.isalpha()
        kept.append(bare.lower() if is_word else bare)
    return " ".join([*kept, *code]).removeprefix("the ")


def loose_signature(text: str) -> str:
    """Equal for near copies. Order, numbers, signs, units, accents and the capitals of mM or CO all count."""
    text = _in_one_order(plain(text)).replace("ser's ", "ser ")
    tokens = _TOKEN.findall(text.lower() if text.isupper() and " " in text else text)
    kept = []
    for previous, token in pairwise(["", *tokens]):
        is_symbol = previous[-1:].isdigit() and len(token) < 4  # a unit
        is_label = token in ("A", "I") and bool(previous)  # sample A, phase I
        word = token.lower()
        if is_symbol or is_label:
            kept.append(token)
        elif word not in _FILLER:
            kept.append(_levelled(_SAME.get(word, word)) if token[1:].islower() else token)
    return " ".join(kept)


def _in_one_order(sentence: str) -> str:
    """Both “X has a Y of Z” and “X's Y is Z” become “The Y of X is Z”."""
    if " has a" not in sentence and "'s " not in sentence:
        return sentence
    found = next(filter(None, (pattern.fullmatch(sentence) for pattern in _OWNED)), None)
    return "The {what} of {owner} is {value}".format(**found.groupdict()) if found else sentence


def _levelled(word: str) -> str:
    """Without a plural, British against American spelling, or a slip in doubling a letter."""
    if not (word.isascii() and word.isalpha()):
        return word
    if len(word) > 6:
        word = re.sub(r"(.)\1", r"\1", word).replace("ae", "e")
    return word.removesuffix("s").replace("iz", "is").replace("our", "or") if len(word) > 3 else word
