"""Copies and near copies, by hashing what is left of a text once its wording is levelled."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from memdesk.index.folding import fold
from memdesk.model.records import Kind, Record

# Dropping any of these changes no fact. Negations, comparisons and words of time are not among them.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a an the user users researcher i my me we our they their he she his her is are am be being that this really
        actually also just please note fyi remember generally simply currently very do does of has have got""",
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
}
_SAVED_ON = re.compile(r"\s*\(\d{4}-\d\d-\d\d\)$")
_TOKEN = re.compile(r"(?<!\w)[-+]?\d+(?:[.,:/-]\d+)*|\w+(?:'t)?[+#]*|[<>=≤≥≠~%°/&?$€£±\u0338]")


def signature(text: str) -> str:
    """Equal for near copies. Order, numbers, signs, units and the capitals of mM or CO all count."""
    text = fold(_SAVED_ON.sub("", text), keep_case=True).replace("'s ", " ")
    tokens = _TOKEN.findall(text.lower() if text.isupper() and " " in text else text)
    kept = []
    for previous, token in pairwise(["", *tokens]):
        is_symbol = previous[-1:].isdigit() and len(token) < 4  # a unit
        is_label = token in ("A", "I") and bool(previous)  # sample A, phase I
        if is_symbol or is_label or not token[1:].islower():
            kept += [token] if is_symbol or is_label or token.lower() not in _FILLER else []
        elif (word := token.lower()) not in _FILLER:
            word = _SAME.get(word, word)
            kept.append(word.removesuffix("s").replace("iz", "is").replace("our", "or") if len(word) > 3 else word)
    return " ".join(kept)


def duplicates(records: Iterable[Record]) -> list[list[Record]]:
    """Within one user's memory in one store: a copy in another store is all that another agent has."""
    groups: dict[tuple[object, ...], list[Record]] = defaultdict(list)
    for record in records:
        said = signature(record.text)
        # A short line or value, or a nested item, means what its heading, key or question makes of it.
        leans = said.count(" ") < 2 or record.kind is Kind.EPISODE or record.extra.get("marker", "")[:1].isspace()
        under = signature(record.title) if leans and record.kind is not Kind.FACT else ""
        if said:
            groups[record.store, record.collection, record.user, said, under].append(record)
    return [group for group in groups.values() if len(group) > 1]
