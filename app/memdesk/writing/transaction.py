"""One change on its way into the stores: read afresh, apply, write down the intent, write."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

from memdesk.formats.document import Document
from memdesk.frameworks.all import registry
from memdesk.history.journal import ChangePart, Journal
from memdesk.history.revisions import Revisions
from memdesk.model.changes import Change, Edit, Leftover, Origin, Restore, Step
from memdesk.model.errors import ConflictError, MemdeskError, StoreBusyError, StoreMissingError
from memdesk.model.records import Kind, Part, Record, digest
from memdesk.model.review import AnnotationStep, Repair
from memdesk.model.stores import short_name
from memdesk.model.summaries import Endpoint
from memdesk.storage.backing import Backing, StoreMovedError, reverse
from memdesk.storage.embedder import Embedder
from memdesk.storage.files.births import folder_identity, is_another_folder
from memdesk.storage.files.textfile import TextFile
from memdesk.writing.apply_edits import apply_edits, inverse, not_yet_undone
from memdesk.writing.change_titles import summarize
from memdesk.writing.rehearsal import require_previewed

_PATIENCE = 10.0
# The collection of a step that stands for a file's bytes, and for no record.
BYTES = "(bytes)"
_LONGEST_SHOWN = 20_000


@dataclass
class Job:
    """What one change is to do to one store."""

    store: str
    format: str
    edits: list[Edit] = field(default_factory=list)
    # For an undo: the part to take back byte for byte, if the store has not changed since.
    undoes: ChangePart | None = None
    # For edits that depend on what the store holds at the moment of writing.
    plan: Callable[[Document[Any]], list[Edit]] | None = None
    repair: Repair | None = None
    may_start: bool = False  # whether a store that is not there is made

    @classmethod
    def undoing(cls, part: ChangePart) -> Job:
        return cls(part.store, part.format, inverse(part.steps), part)


class Transaction:
    """One change on its way into the stores, under their locks."""

    def __init__(
        self,
        journal: Journal,
        revisions: Revisions,
        embedder_of: Callable[[str], Endpoint],
        origin: Origin,
        undoes: Change | None,
        summary: str = "",
    ) -> None:
        self._embedder_of = embedder_of
        self._embedders: dict[str, Embedder] = {}
        self._summary = summary
        self._journal = journal
        self._revisions = revisions
        self._origin = origin
        self._undoes = undoes
        self._change: int | None = None
        self._intended: dict[str, ChangePart] = {}
        self._warnings: list[str] = []
        self._advice: dict[str, list[str]] = {}
        self._leftovers: dict[str, dict[str, Leftover]] = {}
        self.reapplies: list[str] = []
        self.annotations: list[AnnotationStep] = []
        self.clash_was_settled = False  # then the user may have chosen to write nothing
        self.previewed: set[str] | None = None  # the contents of all that may be removed

    def warn(self, warning: str) -> None:
        self._warnings.append(warning)

    def run(self, jobs: list[Job]) -> Change | None:
        for job in jobs:
            self._embed_ahead(job)
        if len(jobs) > 1:
            self._rehearse(jobs)
        written: list[ChangePart] = []
        try:
            for job in jobs:
                if part := self._write(job):
                    written.append(part)
        except MemdeskError:
            with suppress(MemdeskError):  # if the history cannot be written either, the next writer settles it
                self._take_back(written)
            raise
        if not written and not self.annotations and self._undoes is None:
            if self._change is not None:
                self._journal.abandon(self._change)
            return None
        change = self._change if self._change is not None else self._begin([])
        warnings = [*self._warnings, *dict.fromkeys(chain(*self._advice.values()))]
        if jobs and not written and not self.clash_was_settled:
            warnings.append("Nothing was written, because the store was already as this would leave it")
        leftovers = {warning: where for found in self._leftovers.values() for warning, where in found.items()}
        try:
            self._journal.finish(change, warnings)
        except MemdeskError as error:
            if not written:
                raise
            # The stores have it, so it has not failed. The next writer finds it open, and finishes it.
            warning = f"The change was made, but {error}. It is listed, and can be undone, once that is put right"
            return replace(self._journal.open_change(change), warnings=(*warnings, warning), leftovers=leftovers)
        return replace(self._journal.change(change), leftovers=leftovers)

    def _embed_ahead(self, job: Job) -> None:
        """An agent must not wait for its store while we wait for a model."""
        if not (store_format := registry.named(job.format)).has_vectors:
            return
        embedder = self._embedders[job.store] = Embedder(endpoint := self._embedder_of(job.store))
        if endpoint.url:
            with suppress(MemdeskError), store_format.open(job.store) as document:  # staging meets the same error
                document.embedder = embedder
                document.embed_ahead(job.edits)
        embedder.hurry()

    def _rehearse(self, jobs: list[Job]) -> None:
        """Find a conflict in any store before the first is written, and write down the whole intent."""
        parts = []
        for job in jobs:
            with registry.named(job.format).connect(job.store, write=True) as backing:
                parts.append(self._stage(job, backing))
        if staged := [part for part in parts if part]:
            self._begin(staged)

    def _stage(self, job: Job, backing: Backing) -> ChangePart | None:
        neighbours: dict[str, list[str]] = {}
        folder = registry.named(job.format).medium.folder(job.store)
        steps_back = [step.reversed() for step in job.undoes.steps] if job.undoes else []
        # The history empties a patch that held a forgotten text, or was damaged.
        patch_back = reverse(job.undoes.patch) if job.undoes else []
        if patch_back and registry.named(job.format).replay(backing, patch_back, steps_back):
            steps = steps_back
        elif job.repair:
            steps = _replace_bytes(backing, job.repair)
        elif job.undoes and job.undoes.steps[0].record.collection == BYTES:
            raise ConflictError(f"{job.store} has been written since it was replaced as a whole; nothing was written")
        else:
            brought_back = [isinstance(edit, Restore) and edit.expected.part is not Part.WHOLE for edit in job.edits]
            # An edit or a deletion must find its record, but a record could be brought back into any project.
            if job.undoes and folder and any(brought_back) and is_another_folder(folder, job.undoes.folder):
                raise StoreMissingError(
                    job.store,
                    f"is not the file that was changed: {folder} has been replaced by another folder since. Put the "
                    "old one back, or revert the entry from the activity to write it into this one",
                )
            is_wanted = job.may_start or (self._origin is Origin.USER and brought_back and all(brought_back))
            if not backing.exists and is_wanted:
                registry.named(job.format).start_anew(backing)
            document = registry.named(job.format).parse(backing)
            document.embedder = self._embedders.get(job.store)
            edits = job.plan(document) if job.plan else job.edits
            if job.undoes:
                edits = not_yet_undone(document, edits, job.undoes.steps)
            steps = apply_edits(document, edits, self._revisions.successor, undoing=job.undoes is not None)
            if self.previewed is not None and not job.undoes:
                require_previewed(steps, self.previewed)
            self._advice[job.store] = list(document.advice)
            self._leftovers[job.store] = document.leftovers
            if folder and not folder.is_dir() and self._brings_back_a_loss(edits):
                self._advice[job.store].append(
                    f"The folder {folder} was gone, and has been made again with only what was brought back. "
                    "If it was moved, undo this change and put the folder back first"
                )
            if added := [step.after for step in steps if step.after and not step.before]:
                neighbours = document.neighbours(added)
        patch = backing.patch()
        identity = folder_identity(folder) if folder else ""
        return ChangePart(job.store, job.format, patch, steps, neighbours, identity) if patch else None

    def _brings_back_a_loss(self, edits: list[Edit]) -> bool:
        """Whether a record is restored that the history saw go. An import restores records too, but new ones."""
        restored = (edit.expected for edit in edits if isinstance(edit, Restore))
        return any(self._revisions.last_step_from(record.id) for record in restored)

    def _write(self, job: Job, *, recorded: bool = True) -> ChangePart | None:
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with registry.named(job.format).connect(job.store, write=True) as backing:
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
            self._journal.revise(self._change, store, part, self.reapplies)
            self._intended.pop(store, None)
            if part:
                self._intended[store] = part

    def _begin(self, parts: list[ChangePart]) -> int:
        if self._undoes is None:
            summary = summarize([step for part in parts for step in part.steps])
            summary = f"Apply again: {summary}" if self._origin is Origin.REAPPLY else self._summary or summary
        elif self._undoes.summary.startswith("Undo: "):
            summary = "Redo: " + self._undoes.summary.removeprefix("Undo: ")
        else:
            summary = "Undo: " + self._undoes.summary.removeprefix("Redo: ")
        self._intended = {part.store: part for part in parts}
        self._change = self._journal.begin(
            self._origin, summary, self._undoes.id if self._undoes else None, parts, self.reapplies, self.annotations
        )
        return self._change

    def _take_back(self, written: list[ChangePart]) -> None:
        """A store failed, so restore those before it. Whatever cannot be restored stays in the history."""
        if self._change is None:
            return
        stuck = {}
        for part in reversed(written):
            try:
                self._write(Job.undoing(part), recorded=False)
            except MemdeskError as error:
                stuck[part.store] = f"This change was cut short and could not be taken back: {error}"
        if not stuck:
            self._journal.abandon(self._change)
            return
        for store in self._intended.keys() - stuck.keys():
            self._journal.revise(self._change, store, None)
        self._journal.finish(self._change, list(stuck.values()))


def _replace_bytes(file: Backing, repair: Repair) -> list[Step]:
    assert isinstance(file, TextFile)
    if (hashlib.sha256(file.data).hexdigest() if file.exists else None) != repair.expected:
        raise ConflictError(f"{repair.store} has changed since the preview; nothing was written")
    step = bytes_step(repair, file.data)
    file.load(repair.data)
    return [step, *repair.steps]


def bytes_step(repair: Repair, old: bytes) -> Step:
    """A step that shows a change to a file's bytes: both versions, from shortly before where they differ."""
    same_start = len(os.path.commonprefix([old, repair.data]))  # noqa: RUF071 - these are no paths
    start = old.rfind(b"\n", 0, max(0, same_start - 200)) + 1
    sides = (
        Record(
            id=digest(repair.store, BYTES),
            kind=Kind.DOCUMENT,
            format=repair.format,
            store=repair.store,
            collection=BYTES,
            title=short_name(repair.store),
            text=data[start : start + _LONGEST_SHOWN].decode(errors="replace").replace("\ufeff", "⟨byte order mark⟩"),
            fields={"bytes": len(data)},
            part=Part.WHOLE,
        )
        for data in (old, repair.data)
    )
    return Step(next(sides), next(sides))
