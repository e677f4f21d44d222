"""Putting lines or members back among those that a file has now, in their old order and in one pass.

Each is known by a mark: a digest, so that no record holds a neighbour's text. A record notes the marks in its `extra`.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memdesk.model.values import Fields

# What the first one follows.
START = ""


class Returning(NamedTuple):
    mark: str
    # With `follows` and `precedes`, where they are known.
    extra: Fields
    # Where it goes if both neighbours are gone: the number of present ones before it.
    gap: int


def neighbours(marks: Sequence[str], removed: Collection[int]) -> dict[int, Fields]:
    """For each that is about to be removed: the one before it, and the next one that stays."""
    found: dict[int, Fields] = {}
    for index in sorted(removed, reverse=True):
        found[index] = {"follows": marks[index - 1] if index else START}
        if index + 1 in found:
            found[index]["precedes"] = found[index + 1]["precedes"]
        else:
            found[index]["precedes"] = marks[index + 1] if index + 1 < len(marks) else None
    return found


def old_order(present: Sequence[str], returning: Sequence[Returning]) -> list[tuple[int, int]]:
    """The gap and the index of each returning one, in the order that they are to have."""
    places: dict[str | None, list[int]] = defaultdict(list, {START: [-1]})
    for place, mark in enumerate(present):
        places[mark].append(place)
    by_mark = {each.mark: index for index, each in enumerate(returning)}

    followers: dict[int, list[int]] = defaultdict(list)
    leaders, led = [], []
    for index, each in enumerate(returning):
        follows = each.extra.get("follows")
        before = returning[index - 1] if index else None
        if before and (before.mark, before.gap) == (follows, each.gap):  # tells twins apart
            followers[index - 1].append(index)
        elif follows not in places and follows in by_mark:
            followers[by_mark[follows]].append(index)
        else:
            leaders.append(index)
            continue
        led.append(index)

    gaps: dict[int, int] = {}
    # Ones that were removed at different times can each follow the other, and then have no leader.
    for leader in (*leaders, *led):
        gap, waiting = _gap_of(returning[leader], places), [leader]
        while waiting:
            if (index := waiting.pop()) not in gaps:
                gaps[index] = min(gap, len(present))
                waiting += reversed(followers[index])
    return sorted(((gap, index) for index, gap in gaps.items()), key=lambda pair: pair[0])


def _gap_of(each: Returning, places: dict[str | None, list[int]]) -> int:
    if before := places.get(each.extra.get("follows")):
        return _nearest(before, each.gap - 1) + 1
    if after := places.get(each.extra.get("precedes")):
        return _nearest(after, each.gap)
    return max(each.gap, 0)


def _nearest(places: list[int], wanted: int) -> int:
    index = bisect_left(places, wanted)
    return min(places[max(index - 1, 0) : index + 1], key=lambda place: abs(place - wanted))
