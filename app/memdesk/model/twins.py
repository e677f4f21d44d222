"""Records that read the same and have no key of their own. Only their places tell them apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from memdesk.model.records import Kind, Record

# In a record's `extra`: what stands before it and after it, as transcripts and JSON lines spell that.
_BEFORE = ("previous", "follows")
_AFTER = ("next",)


def rank_among_twins(identity: str) -> tuple[int, int]:
    """Which of its twins a record is, from 1, and how many there are."""
    rank, _, total = identity.rpartition("\0")[2].partition("/")
    return (int(rank), int(total)) if _is_counted(identity) else (1, 1)


def _is_counted(identity: str) -> bool:
    """Whether `content_keys` made this identity."""
    _, mark, count = identity.rpartition("\0")
    rank, _, total = count.partition("/")
    return bool(mark) and rank.isdecimal() and total.isdecimal()


def has_no_key(record: Record) -> bool:
    return _is_counted(record.identity)


def twins_of(wanted: Sequence[Record], among: Iterable[Record]) -> list[list[Record]]:
    """For each wanted record, those that read as it does, in their order."""
    groups = defaultdict(list)
    for record in filter(has_no_key, among):
        groups[_likeness(record)].append(record)
    return [groups.get(_likeness(record), []) for record in wanted]


def _likeness(record: Record) -> tuple[str, str]:
    return record.collection, record.identity.rpartition("\0")[0]


def follows_the_same(old: Record, now: Record) -> bool:
    """Whether two records follow the same neighbour. Where a format notes no neighbours, the position is compared."""
    noted = [name for name in _BEFORE if name in old.extra]
    return all(old.extra[name] == now.extra.get(name) for name in noted) if noted else old.position == now.position


def is_said_again(gone: Record, found: Record) -> bool:
    """Whether a message that reads as a deleted one is a new one, at another point of the conversation."""
    if gone.kind is not Kind.MESSAGE or not has_no_key(gone) or follows_the_same(gone, found):
        return False
    return not any(gone.extra.get(name) and gone.extra[name] == found.extra.get(name) for name in _AFTER)
