"""Telling what other processes did to a store from what Memdesk did, between two readings of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memdesk.history.revisions import OwnWork
from memdesk.index.comparing import Difference
from memdesk.model.changes import Step
from memdesk.model.pairing import rewrites, without_renumbered
from memdesk.model.records import STAND_IN, Record


class Outside(NamedTuple):
    losses: list[Step]  # records that were replaced or removed
    additions: list[Step]
    renumbered: list[tuple[str, str]]  # the old and new ids of records whose twin came or went


def outside_changes(difference: Difference, text_losses: Sequence[Step], own: OwnWork) -> Outside:
    """What other processes changed in a store.

    Our own steps are taken out first, so that none of their records is paired with one of another process.
    """
    removed = [record for record in difference.removed if STAND_IN not in record.extra or not difference.document]
    gone, fresh, renumbered = without_renumbered(removed, [entry.record for entry in difference.added])
    their_gone, their_fresh = _without(gone, own.replaced, own.ids), _without(fresh, own.written, own.ids)
    changed = [(old, entry.record) for old, entry in difference.changed if old.content != entry.record.content]
    changed = [(old, new) for old, new in changed if not (old.content in own.replaced and new.content in own.written)]
    own_steps = own.steps() if their_gone or their_fresh or changed else []
    steps = [
        *_rewrites_around(own_steps, their_gone, their_fresh, {r.content for r in gone}, {r.content for r in fresh}),
        *_edits_around(own_steps, changed, own),
        *(step for step in text_losses if step.before and step.before.content not in own.replaced),
    ]
    return Outside([s for s in steps if s.before], [s for s in steps if not s.before], renumbered)


def _without(records: Sequence[Record], ours: Counter[str], our_ids: Collection[str]) -> list[Record]:
    """The records without those that our own steps touched.

    Of records that read the same, only as many are ours as our steps touched, and first those whose ids the steps name.
    """
    if not ours:
        return list(records)
    left, own_ids = Counter(ours), set()
    for record in sorted(records, key=lambda record: record.id not in our_ids):
        if left[content := record.content] > 0:
            left[content] -= 1
            own_ids.add(record.id)
    return [record for record in records if record.id not in own_ids]


def _rewrites_around(
    own_steps: Sequence[Step], gone: list[Record], fresh: list[Record], all_gone: set[str], all_fresh: set[str]
) -> list[Step]:
    """A note that both changed went through a version that no reading saw, and that only our own step knows."""
    unseen_before, unseen_after = [], []
    for step in own_steps:
        was_indexed = bool(step.before and step.before.content in all_gone)
        still_stands = step.after is None or step.after.content in all_fresh
        if step.before and not was_indexed and still_stands:
            unseen_before.append(step.before)
        if step.after and was_indexed and not still_stands:
            unseen_after.append(step.after)
    seen = {record.id for record in (*gone, *fresh)}
    steps = rewrites([*gone, *unseen_after], [*fresh, *unseen_before])
    return [step for step in steps if any(side and side.id in seen for side in (step.before, step.after))]


def _edits_around(own_steps: Sequence[Step], changed: Sequence[tuple[Record, Record]], own: OwnWork) -> list[Step]:
    """Another process's edits to records that keep their id. Each came before our edit, or after it."""
    first_found = {step.before.id: step.before for step in reversed(own_steps) if step.before}
    last_written = {step.after.id: step.after for step in own_steps if step.after}
    steps = []
    for old, new in changed:
        before = last_written.get(old.id, old) if old.content in own.replaced else old
        after = first_found.get(new.id, new) if new.content in own.written else new
        if before.content != after.content:
            steps.append(Step(before, after))
    return steps
