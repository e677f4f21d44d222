"""Telling which new record is an old one rewritten, where ids come from content."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from difflib import SequenceMatcher

from memdesk.model.changes import Step
from memdesk.model.records import Kind, Record

_MOST_COMPARISONS = 2500
_ALIKE = 0.6
# Where a record with a new id can be an old one rewritten. A new message or formula is always a new record.
_REWRITTEN_IN_PLACE = (Kind.NOTE, Kind.INSIGHT, Kind.CONTEXT)


def pair_up(removed: Sequence[Record], added: Sequence[Record]) -> tuple[list[Step], list[tuple[str, str]]]:
    """The steps from `removed` to `added`, and the old and new ids of records that were only renumbered."""
    if not removed:
        return [Step(None, record) for record in added], []
    twins: dict[tuple[str, str], deque[Record]] = defaultdict(deque)
    for record in added:
        twins[record.label, record.content].append(record)
    renumbered, gone = [], []
    for record in removed:
        if waiting := twins.get((record.label, record.content)):
            renumbered.append((record.id, waiting.popleft().id))
        else:
            gone.append(record)
    taken = {new for _, new in renumbered}
    fresh = [record for record in added if record.id not in taken]
    steps = []
    compare = len(gone) * len(fresh) <= _MOST_COMPARISONS
    for record in gone:
        successor = _most_alike(record, fresh) if compare and record.kind in _REWRITTEN_IN_PLACE else None
        if successor:
            fresh.remove(successor)
        steps.append(Step(record, successor))
    return steps + [Step(None, record) for record in fresh], renumbered


def _most_alike(record: Record, candidates: list[Record]) -> Record | None:
    scored = [
        (SequenceMatcher(None, record.text[:200], other.text[:200], autojunk=False).ratio(), other)
        for other in candidates
        if other.collection == record.collection and (other.time == record.time or other.position == record.position)
    ]
    score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
    return best if score >= _ALIKE else None
