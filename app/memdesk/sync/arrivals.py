"""Giving a record that has no time the moment at which Memdesk saw it arrive."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from memdesk.index.comparing import Difference, Entry
from memdesk.model.records import InferredTime, Record, TimeSource


def date_arrivals(
    difference: Difference, known: Callable[[Sequence[str]], Mapping[tuple[str, str], float | None]], now: float | None
) -> None:
    """Date the difference's new and changed records. `known` looks ids up in the history, which outlives the index.

    `now` is None at the first reading of a store: what is there already may be of any age.
    """
    entries = [*difference.added, *(entry for _, entry in difference.changed)]
    timeless = [entry.record.id for entry in entries if entry.values[0] is None]
    if not timeless:
        return
    arrivals = known(timeless)
    earlier: dict[str, list[Record]] = defaultdict(list)
    for record in difference.removed:
        earlier[record.content].append(record)

    def dated(entry: Entry, old: Record | None = None) -> Entry:
        if entry.values[0] is not None:
            return entry
        if old is None and earlier and earlier[entry.record.content]:  # it only has a new id
            old = earlier[entry.record.content].pop(0)
        if old and old.content == entry.record.content:
            has_arrived = old.inferred and old.inferred.source is TimeSource.ARRIVAL
            return entry.with_inferred(old.inferred) if old.inferred and has_arrived else entry
        if (at := arrivals.get((entry.record.id, entry.record.content), now) if arrivals else now) is None:
            return entry
        return entry.with_inferred(InferredTime(datetime.fromtimestamp(at, UTC), TimeSource.ARRIVAL))

    difference.added = list(map(dated, difference.added))
    difference.changed = [(old, dated(entry, old)) for old, entry in difference.changed]
