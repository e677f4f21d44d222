"""Naming a change in a few words."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.model.changes import Step
from memdesk.model.records import Part

_VERBS = {"added": "Add", "deleted": "Delete", "edited": "Edit"}


def summarize(steps: Sequence[Step]) -> str:
    main = [step for step in steps if not step.derived]
    if not main:
        return "Change"
    wholes = {step.action: step.record for step in main if step.record.part is Part.WHOLE}
    if len(main) == 2 and wholes.keys() == {"added", "deleted"}:
        return f"Rename “{wholes['deleted'].label}” to “{wholes['added'].label}”"
    first = main[0]
    alike = sum(step.action == first.action for step in main)
    noun = "file" if first.record.part is Part.WHOLE else first.record.kind
    subject = f"{noun} “{first.record.label}”" if alike == 1 else f"{alike:,} records"
    others = sum(step.action == "deleted" for step in main) if first.action != "deleted" else 0
    return f"{_VERBS[first.action]} {subject}" + (f", replacing {others:,} older" if others else "")
