"""Finding one subject's value in a record, however either is spelled, and putting another in its place."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from memdesk.index.folding import fold, origins
from memdesk.index.formulas import FORMULA_LIKE, elements_of, is_compound
from memdesk.model.errors import InvalidEditError
from memdesk.model.values import FieldPath, container_in, path_name, same
from memdesk.storage.json import splice as json_splice
from memdesk.text.quantities import Quantity, quantities_in, stored_quantity
from memdesk.text.rewriting import rewritten
from memdesk.text.sentences import terms

_OWNERS = ("formula", "formula_pretty", "pretty_formula", "compound", "composition", "material")
_MEASURES = re.compile("gap|energ|temp|volt|press|modul|length|mass|value", re.IGNORECASE)
_CONTRAST = re.compile(r"\b(?:[Uu]nlike|than|vs|versus|[Cc]ompared|whereas|doped)\b")
# Such as NMC811 or LFP, which may be another material.
_LABEL = re.compile(r"\b(?!DFT|PBE|HSE|SCAN|MACE|VASP|GGA|LDA|XRD)[A-Z]{3}")
_NEXT_WORD = re.compile(r" ?[^\W\d_]\w*")
_SYMBOL = re.compile(r"\b[a-z][A-Z]")  # such as pH, which is too short to count as a word
_CLAUSE_END = re.compile(r"[.!?;](?=\s|$)|\n")
# A record with more has one tick for all.
_MOST_OCCURRENCES = 50


class Occurrence(NamedTuple):
    corrected: Any  # the record's fields with only this one changed
    is_doubtful: bool


class Trace:
    def __init__(self, subject: str, old: Quantity, new: Quantity | None) -> None:
        self._subject = " ".join(fold(subject, keep_case=True).split())
        if not self._subject:
            raise InvalidEditError("name what the value belongs to, such as LiCoO2")
        if new and not new.is_comparable(old):
            raise InvalidEditError(f"{new} cannot stand for {old}")
        self._old, self._new = old, new and new._replace(unit=new.unit or old.unit)
        flags = 0 if elements_of(self._subject) else re.IGNORECASE
        self._named = re.compile(rf"(?<!\w){re.escape(self._subject)}(?!\w)", flags)
        self._hits = 0
        self._doubted: set[int] = set()
        self._only: int | None = None

    def occurrences(self, whole: Any, inherited: bool) -> list[Occurrence]:
        """`inherited` says whether a value with no name nearby is the subject's."""
        self._hits, self._doubted, self._only = 0, set(), None
        corrected, count, doubted = self._applied(whole, inherited), self._hits, self._doubted.copy()
        if count == 1 or count > _MOST_OCCURRENCES or (count and self._new is None):
            return [Occurrence(corrected, bool(doubted))]
        found = []
        for number in range(count):
            self._hits, self._only = 0, number
            found.append(Occurrence(self._applied(whole, inherited), number in doubted))
        return found

    def is_about(self, text: str) -> bool | None:
        """Whether the text names only the subject. None if it names no compound at all."""
        names = self._names_in(text[:20_000])
        return all(is_ours for _, is_ours in names) if names else None

    def _applied(self, whole: Any, inherited: bool) -> Any:
        def rewrite(path: FieldPath, value: Any) -> Any:
            is_ours, name = self._owns(whole, path, inherited), path_name(path)
            if not isinstance(value, str):
                found = stored_quantity(name, value)
                if not (found and is_ours and found.equals(self._old)) or self._may_be_a_count(found, name):
                    return value
                number = self._replacement(found)
                return int(number) if isinstance(value, int) and number == int(number) else float(number)
            if (inner := container_in(value)) is None:
                return self._in_text(value, is_ours)
            return (
                value if same(new := self._applied(inner, is_ours), inner) else json_splice.rewrite(value, inner, new)
            )

        return rewritten(whole, rewrite)

    def _owns(self, value: Any, path: FieldPath, is_ours: bool) -> bool:
        """Whether the field at `path` is the subject's. The innermost object or key that names a compound decides."""
        for step in path:
            if isinstance(value, dict):
                texts = {name: item for name, item in value.items() if isinstance(item, str) and len(item) < 80}
                owners = [
                    item
                    for name, item in texts.items()
                    if name.lower() in _OWNERS or (name == "name" and is_compound(item))
                ]
                is_ours = any(map(self.is_about, owners or texts.values())) or (is_ours and not owners)
                is_ours = is_ours if (by_key := self.is_about(str(step))) is None else by_key
            value = value[step]
        return is_ours

    def _may_be_a_count(self, found: Quantity, name: str = "") -> bool:
        """The 3 of "Table 3" or of n_runs is not 3 eV."""
        is_whole = found.number == found.number.to_integral_value()
        return bool(self._old.unit) and not found.unit and is_whole and not _MEASURES.search(name)

    def _may_measure_something_else(self, text: str, start: int, end: int, found: Quantity) -> bool:
        """Neither "3.3 ppm" nor "the pH was 3.3" is 3.3 eV. Its clause runs from `start` to `end`."""
        if found.unit or not self._old.unit:
            return False
        following = _NEXT_WORD.match(text, found.end)
        if following and terms(following[0]) and not is_compound(following[0].strip()):
            return True
        clause = self._named.sub("", fold(text[start:end], keep_case=True))
        return not _MEASURES.search(clause) and bool(terms(clause) or _SYMBOL.search(clause))

    def _replacement(self, found: Quantity) -> Decimal:
        self._hits += 1
        if self._new is None or self._only not in (None, self._hits - 1):
            return found.number
        unit = found.unit or ("" if found.number == self._old.number else self._old.base)
        # If the user gave neither value a unit, the new one has the unit in which the old one matched.
        new = self._new if self._new.unit or found.number == self._old.number else self._new._replace(unit=found.base)
        return new.rounded_in_unit(unit or self._old.unit or new.base)

    def _names_in(self, text: str) -> list[tuple[int, bool]]:
        """Where each compound is named, and whether it is the subject."""
        folded, places = fold(text, keep_case=True), origins(text, keep_case=True)
        others = [found for found in FORMULA_LIKE.finditer(folded) if is_compound(found[0])]
        names = {found.start(): False for found in others} | {f.start(): True for f in self._named.finditer(folded)}
        return sorted((places[start], is_ours) for start, is_ours in names.items())

    def _in_text(self, text: str, inherited: bool) -> str:
        every = quantities_in(text)
        wanted = [found for found in every if found.equals(self._old) and not self._may_be_a_count(found)]
        names = self._names_in(text) if wanted else []
        ends = [0, *(found.end() for found in _CLAUSE_END.finditer(text)), len(text) + 1] if wanted else []
        for found in reversed(wanted):
            start, end = ends[bisect(ends, found.start) - 1 :][:2]
            is_ours, is_sure = _whose_value(found, text, range(start, end), names, every, inherited)
            if is_ours and (not is_sure or self._may_measure_something_else(text, start, end, found)):
                self._doubted.add(self._hits)
            if is_ours and (number := self._replacement(found)) != found.number:
                minus = text[found.start] if text[found.start] in "−–" else "-"
                text = text[: found.start] + f"{number:f}".replace("-", minus) + text[found.end :]
        return text


def _whose_value(
    found: Quantity,
    text: str,
    clause: range,
    names: Sequence[tuple[int, bool]],
    every: Sequence[Quantity],
    inherited: bool,
) -> tuple[bool, bool]:
    """Whether a value in a text is the subject's, and whether that is sure.

    `names` says where each compound is named and whether it is the subject. `every` has all values of the text.
    """
    near = [(place, ours) for place, ours in names if place in clause]
    values = [each for each in every if each.start in clause]
    if len(near) == len(values):  # "A and B have 1 and 2", or "1 for A and 2 for B"
        return near[values.index(found)][1], len(near) > 1 or not _CONTRAST.search(text, clause.start, clause.stop)
    if near:  # it is theirs who are named since the last value of its unit, or else the nearest one's
        since = max((each.end for each in values if each.start < found.start and each.unit == found.unit), default=0)
        owners = {ours for place, ours in near if since <= place < found.start}
        owners = owners or {next((ours for place, ours in near[::-1] if place < found.start), near[0][1])}
        return True in owners, len(owners) == 1
    is_ours = next((ours for place, ours in reversed(names) if place < found.start), inherited)
    is_in_a_table = text[text.rfind("\n", 0, found.start) + 1] == "|"
    if is_in_a_table:  # a column's head may name it
        return is_ours or any(ours for _, ours in names), False
    return is_ours, not _LABEL.search(text, clause.start, found.start)
