"""The one write path: lock, read afresh, apply, write down the intent, write."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial

from memdesk.formats.registry import format_named
from memdesk.history.journal import ChangePart, Journal
from memdesk.history.revisions import Revisions
from memdesk.model.changes import Change, Create, Edit, Origin, Update
from memdesk.model.errors import ConflictError, MemdeskError, NotFoundError, StoreBusyError
from memdesk.storage.backing import Backing, StoreMovedError, reverse
from memdesk.writing.planning import apply_edits, inverse
from memdesk.writing.recovery import lock_stores, recover
from memdesk.writing.summaries import summarize

_PATIENCE = 10.0


@dataclass
class _Job:
    """What one change is to do to one store."""

    store: str
    format: str
    edits: list[Edit] = field(default_factory=list)
    # For an undo: the part to take back byte for byte, if the store has not changed since.
    undoes: ChangePart | None = None

    @classmethod
    def undoing(cls, part: ChangePart) -> _Job:
        return cls(part.store, part.format, inverse(part.steps), part)


class Writer:
    def __init__(self, journal: Journal, revisions: Revisions) -> None:
        self._journal = journal
        self._revisions = revisions

    def apply(self, edits: Sequence[Edit], origin: Origin = Origin.USER) -> Change | None:
        """None if the stores already were as wanted. Raises MemdeskError, and then no store has changed."""
        jobs: dict[str, _Job] = {}
        for edit in edits:
            place = edit if isinstance(edit, Create) else edit.expected
            if isinstance(edit, Update):
                format_named(place.format).check(edit.expected.kind, edit.fields, edit.expected.fields)
            jobs.setdefault(place.store, _Job(place.store, place.format)).edits.append(edit)
        self.recover()
        with self._locked(jobs.values()):
            return _Attempt(self._journal, self._revisions, origin, None).run(list(jobs.values()))

    def recover(self, *, may_write: bool = True) -> None:
        recover(self._journal, may_write=may_write)

    def redo(self) -> Change:
        self.recover()
        target = self._journal.next_to_redo()
        if target is None:
            raise NotFoundError("there is nothing to redo")
        return self.undo(target.id)

    def undo(self, change_id: int | None, settled: Mapping[str, Sequence[Edit]] | None = None) -> Change:
        """Take a change back (by default the user's latest) with a new one, keeping what others wrote since.

        `settled` gives, by id, the edits that the user chose for records on which an earlier try met a conflict.
        """
        self.recover()
        if change_id is None:
            latest = self._journal.next_to_undo()
            if latest is None:
                raise NotFoundError("there is nothing to undo")
            change_id = latest.id
        jobs = [_Job.undoing(part) for part in self._journal.parts(self._journal.change(change_id).id)]
        for job in jobs if settled else ():
            job.edits = [new for edit in job.edits for new in (settled or {}).get(_subject(edit), [edit])]
        with self._locked(jobs):
            target = self._journal.change(change_id)
            if target.undone:
                raise NotFoundError(f"change {change_id} is already undone")
            try:
                change = _Attempt(self._journal, self._revisions, Origin.UNDO, target).run(jobs)
            except ConflictError as error:
                advice = "To undo an earlier change instead, name it by its number in the history"
                raise ConflictError(
                    f"change {change_id} cannot be undone: {error}. {advice}", error.conflict
                ) from error
        assert change is not None
        return change

    def _locked(self, jobs: Iterable[_Job]) -> AbstractContextManager[None]:
        return lock_stores(self._journal, [(job.store, job.format) for job in jobs])


def _subject(edit: Edit) -> str:
    return "" if isinstance(edit, Create) else edit.expected.id


class _Attempt:
    """One change on its way into the stores, under their locks."""

    def __init__(self, journal: Journal, revisions: Revisions, origin: Origin, undoes: Change | None) -> None:
        self._journal = journal
        self._revisions = revisions
        self._origin = origin
        self._undoes = undoes
        self._change: int | None = None
        self._intended: dict[str, ChangePart] = {}
        self._warnings: list[str] = []

    def run(self, jobs: list[_Job]) -> Change | None:
        if len(jobs) > 1:
            self._rehearse(jobs)
        written: list[ChangePart] = []
        try:
            for job in jobs:
                if part := self._write(job):
                    written.append(part)
        except MemdeskError:
            self._take_back(written)
            raise
        if not written and self._undoes is None:
            if self._change is not None:
                self._journal.abandon(self._change)
            return None
        change = self._change if self._change is not None else self._begin([])
        self._journal.finish(change, self._warnings)
        return self._journal.change(change)

    def _rehearse(self, jobs: list[_Job]) -> None:
        """Find a conflict in any store before the first is written, and write down the whole intent."""
        parts = []
        for job in jobs:
            with format_named(job.format).connect(job.store, write=True) as backing:
                parts.append(self._stage(job, backing))
        if staged := [part for part in parts if part]:
            self._begin(staged)

    def _stage(self, job: _Job, backing: Backing) -> ChangePart | None:
        if job.undoes and backing.replay(reverse(job.undoes.patch)):
            steps = [step.reversed() for step in job.undoes.steps]
        else:
            document = format_named(job.format).parse(backing)
            steps = apply_edits(document, job.edits, self._revisions.successor, undoing=job.undoes is not None)
        patch = backing.patch()
        return ChangePart(job.store, job.format, patch, steps) if patch else None

    def _write(self, job: _Job, *, recorded: bool = True) -> ChangePart | None:
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with format_named(job.format).connect(job.store, write=True) as backing:
                part = self._stage(job, backing)
                if recorded:
                    self._intend(job.store, part)
                try:
                    if part:
                        self._warnings += backing.commit(partial(self._journal.keep_file, job.store))
                    return part
                except StoreMovedError:
                    continue
        raise StoreBusyError(job.store, "is being written without a pause by another program; try again")

    def _intend(self, store: str, part: ChangePart | None) -> None:
        known = self._intended.get(store)
        if self._change is None:
            if part:
                self._begin([part])
        elif (known and known.patch) != (part and part.patch):
            self._journal.revise(self._change, store, part)
            self._intended.pop(store, None)
            if part:
                self._intended[store] = part

    def _begin(self, parts: list[ChangePart]) -> int:
        if self._undoes is None:
            summary = summarize([step for part in parts for step in part.steps])
        elif self._undoes.summary.startswith("Undo: "):
            summary = "Redo: " + self._undoes.summary.removeprefix("Undo: ")
        else:
            summary = "Undo: " + self._undoes.summary.removeprefix("Redo: ")
        self._intended = {part.store: part for part in parts}
        self._change = self._journal.begin(self._origin, summary, self._undoes.id if self._undoes else None, parts)
        return self._change

    def _take_back(self, written: list[ChangePart]) -> None:
        """A store failed, so restore those before it. Whatever cannot be restored stays in the history."""
        if self._change is None:
            return
        stuck = {}
        for part in reversed(written):
            try:
                self._write(_Job.undoing(part), recorded=False)
            except MemdeskError as error:
                stuck[part.store] = f"This change was cut short and could not be taken back: {error}"
        if not stuck:
            self._journal.abandon(self._change)
            return
        for store in self._intended.keys() - stuck.keys():
            self._journal.revise(self._change, store, None)
        self._journal.finish(self._change, list(stuck.values()))
