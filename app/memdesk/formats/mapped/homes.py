"""Knowing a list again that has no name, such as one of many conversations, so that a deleted record returns to it.

Its place is no proof, since the file may have been rewritten. Nor is a member that other lists have too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from memdesk.formats.mapped.nesting import Holder
from memdesk.formats.mapped.paths import members
from memdesk.model.mappings import GROUP
from memdesk.model.records import digest
from memdesk.model.values import FieldPath, Fields, canonical

_MOST_MARKS = 8
_HALF = 0.5
# The next conversation will open with the same prompt, even if no other does yet.
_PROMPT_ROLES = ("system", "developer")


class Homes:
    """The holders that a store has now. Each is known by its number among them."""

    def __init__(self, holders: Sequence[Holder]) -> None:
        self._holders = holders
        self._marks = [holder.marks() for holder in holders]
        self._places = {(holder.row, holder.path): number for number, holder in enumerate(holders)}
        self._holders_with = Counter(mark for marks in self._marks for mark in set(marks))
        self._wholes = list(map(_digest_of_whole, holders, self._marks))
        self._twins = Counter(self._wholes)

    def signs_of(self, row: int, path: FieldPath) -> Fields:
        """What tells this holder from the others. It has only digests, so no record keeps another's text."""
        number = self._places[row, path]
        marked = zip(self._marks[number], members(self._holders[number].value), strict=True)
        own = (mark for mark, (_, item) in marked if self._holders_with[mark] == 1 and not _is_prompt(item))
        whole = self._wholes[number]
        counts = {"twins": self._twins[whole], "holders": len(self._holders)}
        return {"own": list(islice(own, _MOST_MARKS)), "whole": whole, **counts}

    def with_signs(self, signs: Fields, row: int, path: FieldPath) -> list[int]:
        """The holders that may be the one which had these signs, and lay in this place."""
        own, in_place = set(signs["own"]), self._places.get((row, path))
        as_left = [number for number, whole in enumerate(self._wholes) if whole == signs["whole"]]
        if not own:  # nothing tells it from the others, so nothing may have changed
            return [number for number in as_left if number == in_place and len(as_left) == signs["twins"]]
        shares = [len(own.intersection(marks)) / len(own) for marks in self._marks]
        # Half of its own members are enough only where it cannot have been moved by the loss of another holder.
        unmoved = in_place if len(self._holders) >= signs["holders"] else None
        return as_left or [n for n, share in enumerate(shares) if share > _HALF or (share == _HALF and n == unmoved)]

    def with_most_of(self, marks: set[Any], among: Sequence[int]) -> list[int]:
        """Those that have the most of these members. Empty if none has any."""
        shared = {number: len(marks.intersection(self._marks[number])) for number in among}
        most = max(shared.values(), default=0)
        return [number for number in among if most and shared[number] == most]


def _digest_of_whole(holder: Holder, marks: Sequence[str]) -> str:
    """It covers the members and the fields around them, but not the holder's place."""
    return digest(canonical({name: value for name, value in holder.outer.items() if name != GROUP}), *marks)


def _is_prompt(item: Any) -> bool:
    return isinstance(item, dict) and any(value in _PROMPT_ROLES for value in item.values())
