"""Giving records their tags and comment, which the index and the stores know nothing of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from memdesk.history.tags import Tags
from memdesk.model.changes import Change, Revision, Step
from memdesk.model.records import Record
from memdesk.model.review import Annotation
from memdesk.model.watches import Watch
from memdesk.workspace.plans import Plan


class Tagged:
    def __init__(self, tags: Tags) -> None:
        self._tags = tags

    def records(self, records: Sequence[Record]) -> list[Record]:
        known = self._tags.annotations([record.id for record in records])
        return [_with_tags(record, known) for record in records]

    def steps(self, steps: Sequence[Step]) -> list[Step]:
        known = self._tags.annotations([side.id for step in steps for side in (step.before, step.after) if side])
        if not known:
            return list(steps)
        return [
            replace(
                step,
                before=step.before and _with_tags(step.before, known),
                after=step.after and _with_tags(step.after, known),
            )
            for step in steps
        ]

    def change(self, change: Change) -> Change:
        return replace(change, steps=tuple(self.steps(change.steps)))

    def revisions(self, revisions: Sequence[Revision]) -> list[Revision]:
        steps = self.steps([revision.step for revision in revisions])
        return [replace(revision, step=step) for revision, step in zip(revisions, steps, strict=True)]

    def plan(self, plan: Plan) -> Plan:
        lines = []
        for line, step in zip(plan.lines, self.steps([line.masked or line.step for line in plan.lines]), strict=True):
            lines.append(replace(line, masked=step) if line.masked else replace(line, step=step))
        return replace(plan, lines=tuple(lines))

    def watch(self, watch: Watch) -> Watch:
        return replace(watch, wanted=self.records([watch.wanted])[0]) if watch.wanted else watch


def _with_tags(record: Record, known: Mapping[str, Annotation]) -> Record:
    if record.id not in known:
        return record
    return replace(record, tags=known[record.id].tags, comment=known[record.id].comment)
