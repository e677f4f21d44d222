"""Tags, comments, dismissals, origins and removals of recall tests as part of a change, to be undone with it.

A change's steps are saved when it begins, and applied in the transaction that finishes it.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, literal, select
from sqlalchemy.dialects.sqlite import insert

from memdesk.history.recall_tests import mark_removed
from memdesk.history.statements import execute_many, in_json_list, json_each, unindexed, upsert
from memdesk.history.tables import ANNOTATION_STEPS, COMMENTS, DISMISSALS, ORIGINS, RECALL_TESTS, REVISIONS, TAGS
from memdesk.model.review import DISMISSED, ORIGIN_KINDS, TEST_REMOVED, AnnotationKind, AnnotationStep

_CHANGED_SINCE = "A comment has been changed since, and was left as it is now"
_STEPS_OF_CHANGE = select(ANNOTATION_STEPS).where(ANNOTATION_STEPS.c.change == bindparam("change"))


class _Key(NamedTuple):
    """Names one annotation. A subject has many tags and origins, but only one comment or dismissal."""

    kind: AnnotationKind
    subject: str
    tag: str = ""  # or the id of an origin


def save_steps(connection: Connection, change: int, steps: Sequence[AnnotationStep]) -> None:
    if steps:
        since = connection.scalar(select(func.max(REVISIONS.c.id))) or 0
        rows = [
            {"change": change, "since": since, "kind": str(kind), "subject": subject, "old": before, "new": after}
            for kind, subject, before, after in steps
        ]
        connection.execute(insert(ANNOTATION_STEPS), rows)


def save_undo_steps(connection: Connection, change: int, undoes: int) -> None:
    """Give `change` the steps of the change that it undoes, with the old and new values swapped."""
    step = ANNOTATION_STEPS.c
    swapped = select(literal(change), step.since, step.kind, step.subject, step.new, step.old)
    connection.execute(insert(ANNOTATION_STEPS).from_select(list(step), swapped.where(step.change == undoes)))


def apply_steps(connection: Connection, change: int) -> list[str]:
    """Apply a change's steps, and keep in the history only those that altered something. Returns warnings.

    A rewritten record has a new id, which got copies of its tags. So a step also applies to those later ids.
    """
    rows = connection.execute(_STEPS_OF_CHANGE, {"change": change}).all()
    if not rows:
        return []
    steps = [AnnotationStep(AnnotationKind(kind), *rest) for _, _, kind, *rest in rows]
    later_ids = _later_ids(connection, {step.subject for step in steps}, since=rows[0].since)
    values = _read_annotations(connection, [subject for ids in later_ids.values() for subject in ids])
    applied: list[AnnotationStep] = []
    changed: dict[_Key, str] = {}
    warnings = []
    for step in steps:
        tag = (step.before or step.after) if step.kind in (AnnotationKind.TAG, *ORIGIN_KINDS) else ""
        keys = [_Key(step.kind, subject, tag) for subject in later_ids[step.subject]]
        if not any(values.get(key, "") in (step.before, step.after) for key in keys):
            warnings = [_CHANGED_SINCE]
        for key in keys:
            if values.get(key, "") == step.before:
                applied.append(step._replace(subject=key.subject))
                values[key] = changed[key] = step.after
    _write_annotations(connection, changed)
    connection.execute(delete(ANNOTATION_STEPS).where(ANNOTATION_STEPS.c.change == change))
    save_steps(connection, change, applied)
    return warnings


def _later_ids(connection: Connection, subjects: Iterable[str], since: int) -> dict[str, list[str]]:
    """For each id, a list of itself and the ids that its record got in the revisions after `since`."""
    subject = json_each("subjects").c.value
    versions = select(subject.label("first"), subject.label("id")).cte("versions", recursive=True)
    versions = versions.union(
        select(versions.c.first, REVISIONS.c.after_id)
        .join_from(versions, REVISIONS, REVISIONS.c.before_id == versions.c.id)
        .where(unindexed(REVISIONS.c.id) > since, REVISIONS.c.after_id.is_not(None))
    )
    found = defaultdict(list)
    for first, identifier in connection.execute(select(versions), {"subjects": json.dumps(list(subjects))}).all():
        found[first].append(identifier)
    return found


def _read_annotations(connection: Connection, subjects: Sequence[str]) -> dict[_Key, str]:
    """The annotations that these subjects have now."""
    listed = {"subjects": json.dumps(subjects)}
    tags = connection.execute(select(TAGS).where(in_json_list(TAGS.c.record, "subjects")), listed).all()
    comments = connection.execute(select(COMMENTS).where(in_json_list(COMMENTS.c.record, "subjects")), listed).all()
    dismissed = connection.scalars(select(DISMISSALS).where(in_json_list(DISMISSALS.c.key, "subjects")), listed).all()
    origins = connection.execute(select(ORIGINS).where(in_json_list(ORIGINS.c.record, "subjects")), listed).all()
    removed_tests = connection.scalars(select(RECALL_TESTS.c.id).where(RECALL_TESTS.c.removed)).all()
    return {
        **{_Key(AnnotationKind.REMOVED_TEST, str(number)): TEST_REMOVED for number in removed_tests},
        **{_Key(AnnotationKind(kind), record, from_id): from_id for record, kind, from_id in origins},
        **{_Key(AnnotationKind.TAG, record, tag): tag for record, tag in tags},
        **{_Key(AnnotationKind.COMMENT, record): text for record, text in comments},
        **{_Key(AnnotationKind.DISMISSAL, key): DISMISSED for key in dismissed},
    }


def _write_annotations(connection: Connection, values: Mapping[_Key, str]) -> None:
    """Store each annotation's new value. An empty value deletes the annotation."""
    stored, deleted = defaultdict(list), defaultdict(list)
    tests = {key: value for key, value in values.items() if key.kind is AnnotationKind.REMOVED_TEST}
    mark_removed(connection, {int(key.subject): bool(value) for key, value in tests.items()})
    for (kind, subject, tag), value in values.items():
        if kind is AnnotationKind.REMOVED_TEST:
            continue
        if kind is AnnotationKind.TAG:
            table, row = TAGS, {"record": subject, "tag": tag}
        elif kind is AnnotationKind.COMMENT:
            table, row = COMMENTS, {"record": subject, "text": value}
        elif kind in ORIGIN_KINDS:
            table, row = ORIGINS, {"record": subject, "kind": str(kind), "from_id": tag}
        else:
            table, row = DISMISSALS, {"key": subject}
        if value:
            stored[table].append(row)
        else:
            deleted[table].append(row)
    for table, rows in stored.items():
        statement = upsert(table) if table is COMMENTS else insert(table).on_conflict_do_nothing()
        execute_many(connection, statement, rows)
    for table, rows in deleted.items():
        same_key = [column == bindparam(column.name) for column in table.primary_key]
        execute_many(connection, delete(table).where(*same_key), rows)
