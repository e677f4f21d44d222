"""A change to many records, worked out in full and not yet made. Plain data, so the window can hold it too."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from memdesk.model.changes import Delete, Edit, Step
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.records import Kind, Record, clip
from memdesk.model.review import ORIGIN_KINDS, AnnotationStep, Repair
from memdesk.text.diffs import DiffLine, diff_of, unchanged_lines


@dataclass(frozen=True)
class PlanLine:
    """What a plan would do to one record."""

    step: Step
    remark: str
    edit: Edit | Repair | None = None  # None for a record that is only listed
    ticked: bool = False
    also: tuple[Edit, ...] = ()  # further edits that belong to the same tick
    is_impossible: bool = False  # its remark says why the plan cannot do all that was asked
    is_side_effect: bool = False  # it has no edit, and shows what the other lines take with them
    masked: Step | None = None  # the step with its secrets hidden, if it has any
    annotations: tuple[AnnotationStep, ...] = ()  # the tags and the comment that it changes
    source: Record | None = None  # the record that it copies or moves
    not_kept: tuple[str, ...] = ()  # what the new record cannot hold of that one
    is_read_only: bool = False  # it has no edit, because Memdesk never writes to its store

    @property
    def can_tick(self) -> bool:
        return self.edit is not None or bool(self.annotations)

    @property
    def id(self) -> str:
        return (self.source or self.step.before or self.step.record).id

    @property
    def record(self) -> Record:
        """As it is now, or as it would come back. Its secrets are masked."""
        shown = self.masked or self.step
        return shown.before or shown.record

    @property
    def title(self) -> str:
        record = self.record
        is_only_a_key = record.kind in (Kind.ENTRY, Kind.DOCUMENT) and record.store and record.title and record.text
        if not is_only_a_key:
            return record.label_within(160)
        return clip(
            record.text if record.text.startswith(f"{record.title} ") else f"{record.title}: {record.text}", 160
        )

    @property
    def action(self) -> Literal["add", "edit", "delete", "move", "none"]:
        if self.source and isinstance(self.edit, Delete):
            return "move"
        if self.is_side_effect and not self.step.before:
            return "add"
        if not self.can_tick and self.step.after:
            return "move" if self.is_side_effect else "none"
        if self.step.before is None:
            return "add"
        return "delete" if self.step.after is None else "edit"

    @property
    def diff(self) -> list[DiffLine]:
        changes = diff_of(self.masked or self.step) if self.edit or self.is_side_effect else []
        for kind, _, before, after in (step for step in self.annotations if step.kind not in ORIGIN_KINDS):
            changes += [DiffLine(sign, f"{kind}: {text}") for sign, text in (("-", before), ("+", after)) if text]
        return changes or unchanged_lines(self.record)

    @property
    def edits(self) -> list[Edit | Repair]:
        return [self.edit, *self.also] if self.edit else []

    def as_json(self) -> dict[str, Any]:
        return {
            **self.record.as_json(),
            "action": self.action,
            "ticked": self.ticked,
            "remark": self.remark,
            "diff": [f"{line.sign} {line.text}" for line in self.diff],
        }


@dataclass(frozen=True)
class Plan:
    """Applying it makes its ticked lines, as one change."""

    title: str
    lines: tuple[PlanLine, ...] = ()
    summary: str = ""  # its name in the history; without one, it is named for what it does
    annotations: tuple[AnnotationStep, ...] = ()  # the tags and comments that it changes
    forgets: str = ""  # for a plan that removes this text for good, and has no ticks
    notes: tuple[str, ...] = ()  # what to know about it as a whole
    sets_aside: bool = False  # the records that it deletes are kept, to be brought back

    def ticking(self, ids: str | Iterable[str]) -> Plan:
        """The same plan with only these records ticked."""
        wanted = {ids} if isinstance(ids, str) else set(ids)
        if unknown := wanted - {line.id for line in self.lines if line.can_tick}:
            raise NotFoundError(f"the plan has no change to {min(unknown)}")
        return self._with_ticks(line.id in wanted for line in self.lines)

    def ticking_all(self) -> Plan:
        return self._with_ticks(True for _ in self.lines)

    def ticking_numbers(self, numbers: Container[int]) -> Plan:
        """The same plan with only the lines with these numbers ticked."""
        return self._with_ticks(number in numbers for number in range(len(self.lines)))

    def _with_ticks(self, ticks: Iterable[bool]) -> Plan:
        if self.forgets:
            raise InvalidEditError("a text is forgotten everywhere or not at all")
        lines = []
        for line, tick in zip(self.lines, ticks, strict=True):
            ticked = tick and line.can_tick
            lines.append(line if line.ticked == ticked else replace(line, ticked=ticked))
        return replace(self, lines=tuple(lines))

    def with_lines(self, more: Iterable[PlanLine]) -> Plan:
        return replace(self, lines=(*self.lines, *more))

    def with_reason(self, reason: str) -> Plan:
        """The reason goes into the history."""
        return replace(self, summary=f"{self.summary or self.title}: {reason.strip()}") if reason.strip() else self

    @property
    def edits(self) -> list[Edit | Repair]:
        """Those that applying it would make."""
        return [edit for line in self.lines if line.ticked or line.is_side_effect for edit in line.edits]

    @property
    def deletions(self) -> list[Edit]:
        """The edits that may take other records with them."""
        return [edit for line in self.lines if isinstance(line.edit, Delete) for edit in (line.edit, *line.also)]
