"""Tags, comments and dismissals as part of a change, so that they are undone and redone with it.

A change's steps are written down when it begins, and carried out in the transaction that finishes it.
"""

from __future__ import annotations

import enum
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from memdesk.storage.databases.sqlite import driver

DISMISSED = "dismissed"
_CHANGED_SINCE = "A comment has been changed since, and was left as it is now"


class AnnotationKind(enum.StrEnum):
    TAG = "tag"
    COMMENT = "comment"
    DISMISSAL = "dismissal"


class AnnotationStep(NamedTuple):
    """`before` and `after` are the tag, the comment or DISMISSED. An empty one means that there is none."""

    kind: AnnotationKind
    subject: str  # the id of a record or a collection, or the key of a finding
    before: str
    after: str


def write_down(connection: Connection, change: int, steps: Sequence[AnnotationStep]) -> None:
    if steps:
        since = connection.exec_driver_sql("SELECT coalesce(max(id), 0) FROM revisions").scalar_one()
        rows = [(change, since, str(kind), *rest) for kind, *rest in steps]
        connection.exec_driver_sql("INSERT INTO annotation_steps VALUES (?, ?, ?, ?, ?, ?)", rows)


def write_down_undo(connection: Connection, change: int, undoes: int) -> None:
    connection.exec_driver_sql(
        "INSERT INTO annotation_steps SELECT ?, since, kind, subject, new, old FROM annotation_steps WHERE change = ?",
        (change, undoes),
    )


def carry_out(connection: Connection, change: int) -> list[str]:
    """Apply a change's steps, and keep in the history only those that altered something. Returns warnings.

    A rewritten record has a new id, which got copies of its tags. So a step also applies to those later ids.
    """
    sql = "SELECT since, kind, subject, old, new FROM annotation_steps WHERE change = ?"
    rows = connection.exec_driver_sql(sql, (change,)).all()
    if not rows:
        return []
    steps = [AnnotationStep(AnnotationKind(kind), *rest) for _, kind, *rest in rows]
    versions = _versions(connection, {step.subject for step in steps}, since=rows[0].since)
    done: list[AnnotationStep] = []
    warnings = []
    for step in steps:
        values = {subject: _value(connection, step._replace(subject=subject)) for subject in versions[step.subject]}
        if not {step.before, step.after} & set(values.values()):
            warnings = [_CHANGED_SINCE]
        for subject, value in values.items():
            if value == step.before:
                done.append(step._replace(subject=subject))
                _apply(connection, done[-1])
    connection.exec_driver_sql("DELETE FROM annotation_steps WHERE change = ?", (change,))
    write_down(connection, change, done)
    return warnings


def _versions(connection: Connection, subjects: Iterable[str], since: int) -> dict[str, list[str]]:
    """Each id, with those that its record got in the revisions after `since`."""
    sql = """WITH RECURSIVE versions(first, id) AS (
                 SELECT value, value FROM json_each(?)
                 UNION SELECT first, v.after_id FROM versions JOIN revisions v ON v.before_id = versions.id
                       WHERE +v.id > ? AND v.after_id IS NOT NULL
             ) SELECT first, id FROM versions"""
    found = defaultdict(list)
    for first, identifier in connection.exec_driver_sql(sql, (json.dumps(list(subjects)), since)):
        found[first].append(identifier)
    return found


def _value(connection: Connection, step: AnnotationStep) -> str:
    """What is now in the place that the step changes."""
    if step.kind is AnnotationKind.TAG:
        sql, values = "SELECT tag FROM tags WHERE record = ? AND tag = ?", [step.subject, step.before or step.after]
    elif step.kind is AnnotationKind.COMMENT:
        sql, values = "SELECT text FROM comments WHERE record = ?", [step.subject]
    else:
        sql, values = "SELECT ? FROM dismissals WHERE key = ?", [DISMISSED, step.subject]
    row = driver(connection).execute(sql, values).fetchone()
    return str(row[0]) if row else ""


def _apply(connection: Connection, step: AnnotationStep) -> None:
    run = driver(connection).execute
    if step.kind is AnnotationKind.TAG and step.after:
        run("INSERT INTO tags VALUES (?, ?)", (step.subject, step.after))
    elif step.kind is AnnotationKind.TAG:
        run("DELETE FROM tags WHERE record = ? AND tag = ?", (step.subject, step.before))
    elif step.kind is AnnotationKind.COMMENT and step.after:
        run("INSERT OR REPLACE INTO comments VALUES (?, ?)", (step.subject, step.after))
    elif step.kind is AnnotationKind.COMMENT:
        run("DELETE FROM comments WHERE record = ?", (step.subject,))
    elif step.after:
        run("INSERT INTO dismissals VALUES (?)", (step.subject,))
    else:
        run("DELETE FROM dismissals WHERE key = ?", (step.subject,))
