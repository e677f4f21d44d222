"""Copies and near copies, by hashing what is left of a text once its wording is levelled."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from memdesk.frameworks.all import registry
from memdesk.index.folding import fold
from memdesk.model.emphasis import without_emphasis
from memdesk.model.records import Kind, Record

# Dropping any of these changes no fact. Negations, comparisons and words of time are not among them.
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
_TOKEN = re.compile(
    r"(?<!\w)(?:[-+] ?)?\.?\d+(?:[.,:/-]\d+)*|\w+(?:'t)?(?:[+#]+|-(?=\s))?|!=|<-|[^\w\s.,;:!'\"`()\[\]—…-]"
)
_OWNED = (
    re.compile(r"(?:[Tt]he )?(?P<owner>[^,;]{1,40}?) has an? (?P<what>[^,;]{1,40}?) of (?P<value>.+)"),
    re.compile(r"(?:[Tt]he )?(?P<owner>[^,;]{1,40}?)'s (?P<what>[^,;]{1,40}?) is (?P<value>.+)"),
)


def said_in(record: Record) -> str:
    """The record's text, without what its framework adds to each one."""
    store_format = registry.get(record.format)
    return store_format.bare_text(record) if store_format else record.text


def in_one_order(sentence: str) -> str:
    """Both “X has a Y of Z” and “X's Y is Z” become “The Y of X is Z”."""
    found = next(filter(None, (pattern.fullmatch(sentence) for pattern in _OWNED)), None)
    return "The {what} of {owner} is {value}".format(**found.groupdict()) if found else sentence


def _levelled(word: str) -> str:
    """Without a plural, British against American spelling, or a slip in doubling a letter."""
    if len(word) > 6:
        word = re.sub(r"(.)\1", r"\1", word).replace("ae", "e")
    return word.removesuffix("s").replace("iz", "is").replace("our", "or") if len(word) > 3 else word


def signature(text: str) -> str:
    """Equal for near copies. Order, numbers, signs, units and the capitals of mM or CO all count."""
    text = in_one_order(fold(without_emphasis(text), keep_case=True)).replace("ser's ", "ser ")
    tokens = _TOKEN.findall(text.lower() if text.isupper() and " " in text else text)
    kept = []
    for previous, token in pairwise(["", *tokens]):
        is_symbol = previous[-1:].isdigit() and len(token) < 4  # a unit
        is_label = token in ("A", "I") and bool(previous)  # sample A, phase I
        if is_symbol or is_label or not token[1:].islower():
            kept += [token] if is_symbol or is_label or token.lower() not in _FILLER else []
        elif (word := token.lower()) not in _FILLER:
            kept.append(_levelled(_SAME.get(word, word)))
    return " ".join(kept)


def duplicates(records: Iterable[Record]) -> list[list[Record]]:
    """Within one user's memory in one store: a copy in another store is all that another agent has."""
    groups: dict[tuple[object, ...], list[Record]] = defaultdict(list)
    for record in records:
        said = signature(said_in(record))
        # A short line or value, or a nested item, means what its heading, key or question makes of it.
        leans = said.count(" ") < 2 or record.kind is Kind.EPISODE or record.extra.get("marker", "")[:1].isspace()
        under = signature(record.title) if leans and record.kind is not Kind.FACT else ""
        if said:
            groups[record.store, record.collection, record.user, said, under].append(record)
    return [group for group in groups.values() if len(group) > 1]
