"""The one write path. Every edit, undo and re-application goes through it, under its stores' locks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from memdesk.formats.document import Document
from memdesk.frameworks.all import registry
from memdesk.history.journal import ChangePart, Journal
from memdesk.history.references import INCOMPLETE
from memdesk.history.revisions import Revisions
from memdesk.history.watches import Watches
from memdesk.hook.run_folder import is_over
from memdesk.model.changes import Change, Create, Edit, Origin, Update
from memdesk.model.errors import ConflictError, MemdeskError, NotFoundError
from memdesk.model.records import Record
from memdesk.model.review import AnnotationStep, Repair
from memdesk.model.summaries import Endpoint
from memdesk.model.watches import Watch
from memdesk.writing.apply_edits import require_folder
from memdesk.writing.put_back import FileSigns
from memdesk.writing.recovery import landed_steps, lock_stores, recover
from memdesk.writing.transaction import BYTES, Job, Transaction
from memdesk.writing.verdicts import Outcome, Present, judge


class Writer:
    def __init__(
        self,
        journal: Journal,
        revisions: Revisions,
        watches: Watches,
        embedder_of: Callable[[str], Endpoint] = lambda _: Endpoint(),
    ) -> None:
        """`embedder_of` gives the model that makes a store's vectors."""
        self._embedder_of = embedder_of
        self._journal = journal
        self._watches = watches
        self._revisions = revisions

    def apply(
        self,
        edits: Sequence[Edit | Repair],
        origin: Origin = Origin.USER,
        summary: str = "",
        *,
        annotations: Sequence[AnnotationStep] = (),
        previewed: Iterable[Record] | None = None,
    ) -> Change | None:
        """Write edits as one change.

        None if the stores already were as wanted. Raises MemdeskError, and then no store has changed.

        If the user has seen a preview, a record that is not among those `previewed` is never removed.
        """
        jobs: dict[str, Job] = {}
        for edit in edits:
            if isinstance(edit, Repair):
                jobs[edit.store] = Job(edit.store, edit.format, repair=edit)
                continue
            place = edit if isinstance(edit, Create) else edit.expected
            if isinstance(edit, Update):
                registry.named(place.format).check(edit.expected.kind, edit.fields, edit.expected.fields)
            jobs.setdefault(place.store, Job(place.store, place.format)).edits.append(edit)
        transaction = Transaction(self._journal, self._revisions, self._embedder_of, origin, None, summary)
        transaction.annotations = list(annotations)
        transaction.previewed = None if previewed is None else {record.content for record in previewed}
        self.recover()
        with self._locked(jobs.values()):
            change = transaction.run(list(jobs.values()))
        return change and self._confirmed(change)

    def apply_planned(
        self,
        store: str,
        format_name: str,
        plan: Callable[[Document[Any]], list[Edit]],
        origin: Origin,
        summary: str = "",
    ) -> Change | None:
        """Write edits that depend on what the store holds at the moment of writing. A missing store is started anew."""
        jobs = [Job(store, format_name, plan=plan, may_start=True)]
        self.recover()
        with self._locked(jobs):
            change = Transaction(self._journal, self._revisions, self._embedder_of, origin, None, summary).run(jobs)
        return change and self._confirmed(change)

    def reapply(self, store: str, format_name: str, chosen: Sequence[Watch], *, asked: bool = False) -> Change | None:
        """Make overwritten edits again, in one change. Unless the user `asked`, only those that are plainly reverted.

        Each is judged anew under the lock, so an undo or a second Memdesk that came first leaves nothing to do.
        """
        transaction = Transaction(self._journal, self._revisions, self._embedder_of, Origin.REAPPLY, None)
        findings = (Outcome.REVERTED, Outcome.DOUBTFUL) if asked else (Outcome.REVERTED,)
        wanted = {(watch.id, watch.change) for watch in chosen}

        def plan(document: Document[Any]) -> list[Edit]:
            present = Present.of(document.records() if document.backing.exists else (), self._revisions.successor)
            verdicts = judge(document.format, self._watches.of(store), present)
            due = [v for v in verdicts if (v.watch.id, v.watch.change) in wanted and v.finding in findings]
            transaction.reapplies = [verdict.watch.id for verdict in due]
            return [verdict.repair for verdict in due if verdict.repair]

        jobs = [Job(store, format_name, plan=plan)]
        self.recover()
        with self._locked(jobs):
            return transaction.run(jobs)

    def _confirmed(self, change: Change) -> Change:
        """Read each file once more: an agent that read it just before our write has written it back by now."""
        for part in self._journal.parts(change.id):
            store_format = registry.named(part.format)
            if store_format.keeps_stale_copy(first := part.steps[0].record) or first.collection == BYTES:
                continue
            with suppress(MemdeskError):
                if all(landed_steps(part)) or _is_just_as_before(part):
                    continue
                file = FileSigns(store_format, part.store)
                watches = [watch for watch in self._watches.of(part.store) if watch.change == change.id]
                self.reapply(part.store, part.format, [watch for watch in watches if not file.why_put_back(watch)])
        return change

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
        # A redo may have written something else than the change did at first, since others wrote in between.
        made = self._journal.change(change_id)
        if (redo := self._journal.latest_making_of(change_id)) != change_id:
            made = self._journal.change(redo)
        parts = self._journal.parts(made.id)
        jobs = [Job.undoing(part) for part in parts if not is_over(part.store, self._journal.home)]
        if parts and not jobs:
            raise MemdeskError(f"change {change_id} cannot be undone, because it was made in a run that has ended")
        for job in jobs:
            require_folder(job.store, job.format)
            job.edits = [new for edit in job.edits for new in (settled or {}).get(_subject(edit), [edit])]
        with self._locked(jobs):
            target = self._journal.change(change_id)
            if target.undone:
                raise NotFoundError(f"change {change_id} is already undone")
            if INCOMPLETE in self._journal.change(made.id).warnings:  # reading its parts may have just found that
                raise MemdeskError(
                    f"change {change_id} cannot be undone, because a part of it was damaged in the history. Revert its "
                    "other entries from the activity, or undo an earlier change by its number"
                )
            transaction = Transaction(self._journal, self._revisions, self._embedder_of, Origin.UNDO, target)
            transaction.clash_was_settled = bool(settled)
            if len(jobs) < len(parts):
                transaction.warn("What it changed in a run that has since ended stays as it is")
            try:
                change = transaction.run(jobs)
            except ConflictError as error:
                advice = "To undo an earlier change instead, name it by its number in the history"
                raise ConflictError(
                    f"change {change_id} cannot be undone: {error}. {advice}", error.conflict
                ) from error
        assert change is not None
        return self._confirmed(change)

    def _locked(self, jobs: Iterable[Job]) -> AbstractContextManager[None]:
        return lock_stores(self._journal, [(job.store, job.format) for job in jobs])


def _is_just_as_before(part: ChangePart) -> bool:
    """Whether the store is exactly as it was before our change.

    If so, whoever took the change back stored nothing of their own, as an agent would have.
    """
    with registry.named(part.format).connect(part.store, write=False) as backing:
        return bool(backing.precedes(part.patch))


def _subject(edit: Edit) -> str:
    return "" if isinstance(edit, Create) else edit.expected.id
