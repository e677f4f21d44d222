"""Sorting records, and edits of them, by their collection."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from memdesk.model.records import Record
from memdesk.model.values import Fields


def by_collection(records: Sequence[Record]) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[record.collection].append(record)
    return groups


def updates_by_collection(updates: Sequence[tuple[Record, Fields]]) -> dict[str, list[tuple[Record, Fields]]]:
    groups = defaultdict(list)
    for current, fields in updates:
        groups[current.collection].append((current, fields))
    return groups
