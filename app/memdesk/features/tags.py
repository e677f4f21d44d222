"""Tags, labels and comments. They stay in Memdesk, and the agent never sees them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memdesk.features.feature import Feature
from memdesk.index.lookup import records_by_id
from memdesk.model.changes import Change
from memdesk.model.counts import counted
from memdesk.model.errors import ConflictError, InvalidEditError
from memdesk.model.records import PINNED
from memdesk.model.review import Annotation, AnnotationKind, AnnotationStep, tags_in
from memdesk.model.values import printable


class TagsFeature(Feature):
    def tag(
        self, ids: Sequence[str], *, add: Iterable[str] = (), remove: Iterable[str] = (), comment: str | None = None
    ) -> Change | None:
        """An empty comment removes the old one, and None leaves it. Returns None if all already was as wanted."""
        steps = self._steps(ids, add, remove, comment)
        return self._workspace.commit([], summary=_summary(steps), annotations=steps) if steps else None

    def label(self, ids: Sequence[str], label: str | None) -> Change | None:
        """A label is a tag from the user's list, of which a record has at most one. None takes it off."""
        labels, wanted = self._workspace.settings.labels(), tags_in(label or "")
        if unknown := [each for each in wanted if each not in labels or len(wanted) > 1]:
            raise InvalidEditError(f"“{unknown[0]}” is not one of your labels: {', '.join(labels)}")
        steps = self._steps(ids, wanted, [each for each in labels if each not in wanted], None)
        records = _counted(steps)
        summary = f"Label {records}: “{wanted[0]}”" if wanted else f"Unlabel {records}"
        return self._workspace.commit([], summary=summary, annotations=steps) if steps else None

    def ids_now(self, ids: Sequence[str]) -> list[str]:
        """The id of each record's latest version. Raises ConflictError for one that has been deleted."""
        workspace, found = self._workspace, []
        present = records_by_id(workspace.index, ids)
        for identifier in ids:
            step = None if identifier in present else workspace.revisions.last_step_from(identifier)
            if step and not step.after:
                raise ConflictError(f"record {identifier} has been deleted; nothing was written")
            found.append(step.after.id if step and step.after else identifier)
        return found

    def pin_outside_history(self, ids: Sequence[str], pinned: bool) -> None:
        """A program that pins and then calls undo expects its last edit to be taken back, not the pin."""
        self._workspace.tags.set(ids, PINNED, pinned)
        self._workspace.note_new_tags()

    def _steps(
        self, ids: Sequence[str], add: Iterable[str], remove: Iterable[str], comment: str | None
    ) -> list[AnnotationStep]:
        """Only what differs from how it is now, so that an undo leaves a tag that was there before."""
        removed = tags_in(*remove)
        added = [tag for tag in tags_in(*add) if tag not in removed]
        comment = None if comment is None else printable(comment.strip())
        known, steps = self._workspace.tags.annotations(ids), []
        for identifier in dict.fromkeys(ids):
            old = known.get(identifier, Annotation())
            tags = (*(tag for tag in old.tags if tag not in removed), *added)
            steps += steps_towards(identifier, old, Annotation(tags, old.comment if comment is None else comment))
        return steps


def steps_towards(identifier: str, old: Annotation, new: Annotation) -> list[AnnotationStep]:
    added = [AnnotationStep(AnnotationKind.TAG, identifier, "", tag) for tag in new.tags if tag not in old.tags]
    removed = [AnnotationStep(AnnotationKind.TAG, identifier, tag, "") for tag in old.tags if tag not in new.tags]
    comment = AnnotationStep(AnnotationKind.COMMENT, identifier, old.comment, new.comment)
    return [*added, *removed, *([comment] if new.comment != old.comment else [])]


def _counted(steps: Sequence[AnnotationStep]) -> str:
    return counted(len({step.subject for step in steps}), "record")


def _summary(steps: Sequence[AnnotationStep]) -> str:
    """It quotes no record, whose text might later have to be forgotten."""
    records = _counted(steps)
    tags = [step for step in steps if step.kind is AnnotationKind.TAG]
    added, removed = {step.after for step in tags} - {""}, {step.before for step in tags} - {""}
    if not tags:
        return f"Comment on {records}"
    if len(tags) < len(steps):
        return f"Tag and comment on {records}"
    if added | removed == {PINNED}:
        return f"Pin {records}" if added else f"Unpin {records}"
    new, old = (", ".join(f"“{tag}”" for tag in sorted(each)) for each in (added, removed))
    if added and removed:
        return f"Tag {records}: {new} in place of {old}"
    return f"Tag {records}: {new}" if added else f"Untag {records}: {old}"
