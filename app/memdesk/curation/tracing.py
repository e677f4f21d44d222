"""Finding one subject's value in a record, however either is spelled, and putting another in its place."""

from __future__ import annotations

import re
from bisect import bisect
from decimal import Decimal
from typing import Any

from memdesk.curation.formulas import FORMULA_LIKE, elements_of, is_compound
from memdesk.curation.quantities import Quantity, quantities_in, stored_quantity
from memdesk.curation.rewriting import Rewrite
from memdesk.index.folding import fold, origins
from memdesk.model.errors import InvalidEditError
from memdesk.model.values import FieldPath, path_name

_CLAUSE_END = re.compile(r"[.!?;](?=\s|$)|\n")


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
        self.hits = 0

    def is_about(self, text: str) -> bool | None:
        """None if it names nothing, and False if it names another compound."""
        names = self._names_in(text[:20_000])
        return all(is_ours for _, is_ours in names) if names else None

    def rewrite(self, inherited: bool) -> Rewrite:
        """`inherited` says whether a value that no name stands beside is the subject's."""

        def rewrite(path: FieldPath, value: Any) -> Any:
            if isinstance(value, str):
                return self._in_text(value, inherited)
            found, about = stored_quantity(path_name(path), value), self.is_about(" ".join(map(str, path)))
            if not (found and (inherited if about is None else about) and found.equals(self._old)):
                return value
            number = self._replacement(found)
            return int(number) if isinstance(value, int) and number == int(number) else float(number)

        return rewrite

    def _replacement(self, found: Quantity) -> Decimal:
        self.hits += 1
        if self._new is None:
            return found.number
        unit = found.unit or ("" if found.number == self._old.number else self._old.base)
        # Where the old value was given bare, a bare new one is in whatever unit made it match.
        new = self._new if self._new.unit or found.number == self._old.number else self._new._replace(unit=found.base)
        return new.in_unit(unit or self._old.unit).normalize()

    def _names_in(self, text: str) -> list[tuple[int, bool]]:
        """Where each compound is named, and whether it is the subject."""
        folded, places = fold(text, keep_case=True), origins(text, keep_case=True)
        others = [found for found in FORMULA_LIKE.finditer(folded) if is_compound(found[0])]
        names = {found.start(): False for found in others} | {f.start(): True for f in self._named.finditer(folded)}
        return sorted((places[start], is_ours) for start, is_ours in names.items())

    def _in_text(self, text: str, inherited: bool) -> str:
        every = quantities_in(text)
        wanted = [found for found in every if found.equals(self._old)]
        names = self._names_in(text) if wanted else []
        ends = [0, *(found.end() for found in _CLAUSE_END.finditer(text)), len(text) + 1] if wanted else []
        for found in reversed(wanted):
            start, end = ends[bisect(ends, found.start) - 1 :][:2]
            near = [name for name in names if start <= name[0] < end]
            values = [each for each in every if start <= each.start < end]
            if len(near) == len(values) and (near[-1][0] < values[0].start or values[0].start < near[0][0]):
                is_ours = near[values.index(found)][1]  # "A and B have 1 and 2", or "1 for A and 2 for B"
            else:
                before = [ours for place, ours in near or names if place < found.start]
                is_ours = before[-1] if before else near[0][1] if near else inherited
            if is_ours and (number := self._replacement(found)) != found.number:
                minus = text[found.start] if text[found.start] in "−–" else "-"
                text = text[: found.start] + f"{number:f}".replace("-", minus) + text[found.end :]
        return text
