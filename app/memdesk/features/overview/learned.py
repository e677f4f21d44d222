"""When the agents learned each record that they still hold.

That is the record's time in the index, unless the history knows better: an edit can renew a record's time, and what
the user added no agent has learned.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nsmallest

from memdesk.history.timeline import Replacement
from memdesk.index.dating import KINDS, Dated, DatedRecords, Span, Times, is_within, newest_first
from memdesk.model.records import Kind, TimeSource
from memdesk.workspace.workspace import Workspace


class Learned:
    def __init__(self, workspace: Workspace, stores: Sequence[str] | None, replacements: Sequence[Replacement]) -> None:
        """`replacements` are those of the history's timeline."""
        self._indexed = DatedRecords(workspace.index, stores)
        first_steps = _first_steps(replacements)
        touched = self._indexed.among(list(first_steps))
        self._misdated, self._redated = _corrections(workspace, touched, first_steps)
        self._wrong, self._right = Times.of(self._misdated), Times.of(self._redated)

    def counts(self, spans: Sequence[Span]) -> list[Counter[Kind]]:
        counts = zip(spans, self._indexed.counts(spans), strict=True)
        return [count + self._right.counts(span) - self._wrong.counts(span) for span, count in counts]

    def latest(self, span: Span, kinds: Sequence[Kind] = KINDS, limit: int | None = None) -> list[Dated]:
        """Newest first."""
        kinds = [kind for kind in kinds if kind in KINDS]
        found = self._indexed.latest(span, kinds, self._misdated, -1 if limit is None else limit)
        found += [record for record in self._redated if record.kind in kinds and is_within(record.epoch, span)]
        return nsmallest(len(found) if limit is None else limit, found, key=newest_first)


def learned_in(workspace: Workspace, stores: Sequence[str] | None) -> Learned:
    return Learned(workspace, stores, workspace.timeline.replacements())


def _first_steps(replacements: Sequence[Replacement]) -> dict[str, Replacement]:
    """The first of these revisions that touched each record, by every id that the record has had."""
    first: dict[str, Replacement] = {}
    for stamp in replacements:
        earliest = first.setdefault(stamp.before_id or stamp.after_id or "", stamp)
        if stamp.after_id:
            first.setdefault(stamp.after_id, earliest)
    return first


def _corrections(
    workspace: Workspace, touched: Sequence[tuple[Dated, str | None]], first_steps: dict[str, Replacement]
) -> tuple[list[Dated], list[Dated]]:
    """The records as the index dates them wrongly, and those of them that an agent learned, with the right time."""
    steps = [first_steps[record.id] for record, _ in touched]
    arrivals = workspace.timeline.added_by_others([s.before_id for s in steps if s.before_time is None and s.before_id])
    misdated, redated = [], []
    for (record, dated_by), step in zip(touched, steps, strict=True):
        if step.before_id is None and not step.is_by_agent:
            misdated.append(record)
            continue
        epoch = _when_learned(record, dated_by, step, arrivals)
        if epoch != record.epoch:
            misdated.append(record)
            redated.append(Dated(record.id, record.kind, epoch))
    return misdated, redated


def _when_learned(
    record: Dated, dated_by: str | None, first: Replacement, arrivals: Mapping[str, tuple[int, float]]
) -> float | None:
    """`first` is the first replacement that touched the record. `arrivals` has the revision that added it, by id."""
    if first.before_id is None:  # an agent added it with one of Memdesk's tools
        has_own_time = dated_by != TimeSource.ARRIVAL and first.after_id == record.id
        if not has_own_time:
            return first.time
        return None if record.epoch is None else min(record.epoch, first.time)
    if first.before_time is not None:
        return first.before_time
    number, arrived = arrivals.get(first.before_id, (first.id, 0.0))
    if number < first.id:
        return arrived
    return record.epoch if dated_by == TimeSource.FRONT_MATTER else None
