"""Tagging, commenting and dismissing findings, each as a change that Undo takes back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memdesk.history.annotation_steps import DISMISSED, AnnotationKind, AnnotationStep
from memdesk.history.tags import Tags
from memdesk.model.changes import Change
from memdesk.model.records import PINNED, clip
from memdesk.model.review import Annotation
from memdesk.model.values import printable
from memdesk.writing.writer import Writer

_LONGEST_TAG = 60


class Tagging:
    """Its methods return None if everything already was as wanted."""

    def __init__(self, tags: Tags, writer: Writer) -> None:
        self._tags = tags
        self._writer = writer

    def annotate(
        self, ids: Sequence[str], add: Iterable[str], remove: Iterable[str], comment: str | None
    ) -> Change | None:
        """An empty comment removes the old one, and None leaves it."""
        steps = self.steps_for(ids, add, remove, comment)
        return self._writer.apply([], summary=_summary(steps), annotations=steps) if steps else None

    def steps_for(
        self, ids: Sequence[str], add: Iterable[str], remove: Iterable[str], comment: str | None
    ) -> list[AnnotationStep]:
        """Only what differs from how it is now, so that an undo leaves a tag that was there before."""
        removed = _tag_names(remove)
        added = [tag for tag in _tag_names(add) if tag not in removed]
        comment = None if comment is None else printable(comment.strip())
        known, steps = self._tags.annotations(ids), []
        for identifier in dict.fromkeys(ids):
            old = known.get(identifier, Annotation())
            steps += [AnnotationStep(AnnotationKind.TAG, identifier, "", tag) for tag in added if tag not in old.tags]
            steps += [AnnotationStep(AnnotationKind.TAG, identifier, tag, "") for tag in removed if tag in old.tags]
            if comment is not None and comment != old.comment:
                steps.append(AnnotationStep(AnnotationKind.COMMENT, identifier, old.comment, comment))
        return steps

    def dismiss_finding(self, key: str) -> Change | None:
        if key in self._tags.dismissed():
            return None
        step = AnnotationStep(AnnotationKind.DISMISSAL, key, "", DISMISSED)
        return self._writer.apply([], summary="Dismiss a finding", annotations=[step])

    def restore_dismissed(self) -> Change | None:
        steps = [AnnotationStep(AnnotationKind.DISMISSAL, key, DISMISSED, "") for key in self._tags.dismissed()]
        return self._writer.apply([], summary="Restore the dismissed findings", annotations=steps)


def _tag_names(typed: Iterable[str]) -> list[str]:
    return sorted({clip(printable(tag), _LONGEST_TAG).lower() for tag in typed} - {""})


def _summary(steps: Sequence[AnnotationStep]) -> str:
    """It quotes no record, whose text might later have to be forgotten."""
    count = len({step.subject for step in steps})
    records = "1 record" if count == 1 else f"{count:,} records"
    tags = [step for step in steps if step.kind is AnnotationKind.TAG]
    added, removed = {step.after for step in tags} - {""}, {step.before for step in tags} - {""}
    if not tags:
        return f"Comment on {records}"
    if len(tags) < len(steps):
        return f"Tag and comment on {records}"
    if added | removed == {PINNED}:
        return f"Pin {records}" if added else f"Unpin {records}"
    named = ", ".join(f"“{tag}”" for tag in sorted(added or removed))
    return f"Tag {records}: {named}" if added else f"Untag {records}: {named}"
