"""Tags and comments. They stay in Memdesk, and the agent never sees them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memdesk.features.feature import Feature
from memdesk.history.annotation_steps import AnnotationKind, AnnotationStep
from memdesk.model.changes import Change
from memdesk.model.records import PINNED, clip
from memdesk.model.review import Annotation
from memdesk.model.values import printable

_LONGEST_TAG = 60


class TagsFeature(Feature):
    def tag(
        self, ids: Sequence[str], *, add: Iterable[str] = (), remove: Iterable[str] = (), comment: str | None = None
    ) -> Change | None:
        """An empty comment removes the old one, and None leaves it. Returns None if all already was as wanted."""
        steps = self._steps(ids, add, remove, comment)
        return self._workspace.commit([], summary=_summary(steps), annotations=steps) if steps else None

    def pin_outside_history(self, ids: Sequence[str], pinned: bool) -> None:
        """A program that pins and then calls undo expects its last edit to be taken back, not the pin."""
        self._workspace.tags.set(ids, PINNED, pinned)
        self._workspace.note_new_tags()

    def _steps(
        self, ids: Sequence[str], add: Iterable[str], remove: Iterable[str], comment: str | None
    ) -> list[AnnotationStep]:
        """Only what differs from how it is now, so that an undo leaves a tag that was there before."""
        removed = _tag_names(remove)
        added = [tag for tag in _tag_names(add) if tag not in removed]
        comment = None if comment is None else printable(comment.strip())
        known, steps = self._workspace.tags.annotations(ids), []
        for identifier in dict.fromkeys(ids):
            old = known.get(identifier, Annotation())
            steps += [AnnotationStep(AnnotationKind.TAG, identifier, "", tag) for tag in added if tag not in old.tags]
            steps += [AnnotationStep(AnnotationKind.TAG, identifier, tag, "") for tag in removed if tag in old.tags]
            if comment is not None and comment != old.comment:
                steps.append(AnnotationStep(AnnotationKind.COMMENT, identifier, old.comment, comment))
        return steps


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
