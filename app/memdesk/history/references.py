"""Conditions that find damaged rows: those that refer to another row which is not there."""

from __future__ import annotations

from sqlalchemy import ColumnElement, and_, exists, func, select, tuple_

from memdesk.history.tables import ANNOTATION_STEPS, CHANGES, PARTS, REVISIONS, WATCHES

# The warning of a change that has lost a step.
INCOMPLETE = "A part of this change was damaged in the history, so it cannot be undone as a whole"

_EARLIER = CHANGES.alias("earlier")

# A change is an undo, but the change that it undoes is not there, or is not earlier.
UNDOES_NOTHING = and_(
    CHANGES.c.undoes.is_not(None),
    ~exists().where(_EARLIER.c.id == CHANGES.c.undoes, _EARLIER.c.id < CHANGES.c.id),
)
# A change has a revision in a store for which it has no part, and is not yet marked as incomplete.
LACKS_A_PART = and_(
    func.instr(CHANGES.c.warnings, INCOMPLETE) == 0,
    exists().where(
        REVISIONS.c.change == CHANGES.c.id,
        ~exists(PARTS.c.change).where(PARTS.c.change == REVISIONS.c.change, PARTS.c.store == REVISIONS.c.store),
    ),
)


def broken_references() -> dict[str, dict[str, ColumnElement[bool]]]:
    """For each table, what can be damaged in one of its rows, and the condition that finds such rows."""
    changes = select(CHANGES.c.id)
    with_revisions = select(REVISIONS.c.change, REVISIONS.c.store).where(REVISIONS.c.change.is_not(None))
    return {
        CHANGES.name: {"undoes": UNDOES_NOTHING, "parts": LACKS_A_PART},
        PARTS.name: {
            "change": PARTS.c.change.not_in(changes),
            "store": tuple_(PARTS.c.change, PARTS.c.store).not_in(with_revisions),
        },
        REVISIONS.name: {"change": and_(REVISIONS.c.change.is_not(None), REVISIONS.c.change.not_in(changes))},
        ANNOTATION_STEPS.name: {"change": ANNOTATION_STEPS.c.change.not_in(changes)},
        WATCHES.name: {"change": WATCHES.c.change.not_in(changes)},
    }
