"""Memdesk's own changes. Each is saved as open before any store is touched, and closed afterwards."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import (
    Connection,
    Executable,
    bindparam,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    union_all,
    update,
)

from memdesk.history import annotation_steps, watches
from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, unpack
from memdesk.history.references import LACKS_A_PART, UNDOES_NOTHING
from memdesk.history.revisions import insert_steps, step_of
from memdesk.history.statements import ROWID, in_json_list
from memdesk.history.tables import CHANGES, PARTS, REVISIONS
from memdesk.hook.run_folder import is_over
from memdesk.model.changes import Change, Origin, Step
from memdesk.model.errors import NotFoundError
from memdesk.model.review import AnnotationStep
from memdesk.model.times import local_time
from memdesk.model.values import printable
from memdesk.storage.backing import Cell, Patch
from memdesk.storage.home import keep_file

_CHANGE = CHANGES.c
_IS_THE_CHANGE = _CHANGE.id == bindparam("change")

_INSERT_CHANGE, _INSERT_PART = insert(CHANGES), insert(PARTS)
_UPDATE = update(CHANGES).where(_IS_THE_CHANGE)  # it sets the columns that it is given values for
_PURPOSE = select(_CHANGE.origin, _CHANGE.undoes, _CHANGE.reapplies).where(_IS_THE_CHANGE)
_UNDONE_BY = select(_CHANGE.undoes).where(_IS_THE_CHANGE, _CHANGE.undoes < _CHANGE.id)
_OPEN_IDS = select(_CHANGE.id).where(_CHANGE.open)
_LAST_SETTLED = select(
    func.coalesce(
        select(func.min(_CHANGE.id) - 1).where(_CHANGE.open).scalar_subquery(),
        select(func.max(_CHANGE.id)).scalar_subquery(),
        0,
    )
)
_UNDONE_AMONG = select(_CHANGE.id).where(_CHANGE.undone, in_json_list(_CHANGE.id, "ids"))

_IS_REVISION_OF_CHANGE, _IS_PART_OF_CHANGE = (table.c.change == bindparam("change") for table in (REVISIONS, PARTS))
_STEPS = select(REVISIONS.c.records, REVISIONS.c.derived).where(_IS_REVISION_OF_CHANGE).order_by(REVISIONS.c.id)
_PARTS = (
    select(PARTS.c.store, PARTS.c.format, PARTS.c.patch, PARTS.c.neighbours, PARTS.c.folder)
    .where(_IS_PART_OF_CHANGE)
    .order_by(ROWID)
)
# It has a row if a change has a part without steps, or steps without a part.
_MISMATCHES = union_all(
    select(PARTS.c.change).where(
        _IS_PART_OF_CHANGE, PARTS.c.store.not_in(select(REVISIONS.c.store).where(_IS_REVISION_OF_CHANGE))
    ),
    select(_CHANGE.id).where(_IS_THE_CHANGE, LACKS_A_PART),
)

# All changes, newest first. The queries below narrow it.
_CHANGES = select(
    *_CHANGE["id", "time", "origin", "summary", "undone", "undoes", "warnings"], UNDOES_NOTHING.label("undoes_nothing")
).order_by(_CHANGE.id.desc())
_FINISHED = _CHANGES.where(_CHANGE.open == 0)
_FINISHED_BY_ID = _FINISHED.where(_IS_THE_CHANGE)
_NEWEST = _FINISHED.limit(bindparam("limit"))
_IS_BY_USER = _CHANGE.origin.in_([str(Origin.USER), str(Origin.SET_ASIDE)])
_NEXT_TO_UNDO = _FINISHED.where(_IS_BY_USER, ~_CHANGE.undone).limit(1)
_STORES_OF_CHANGE = select(PARTS.c.store).where(PARTS.c.change == bindparam("change"))
_TARGET = CHANGES.alias("target")
_LAST_BY_USER = select(_CHANGE.id).where(_IS_BY_USER).order_by(_CHANGE.id.desc()).limit(1).scalar_subquery()
_NEXT_TO_REDO = _FINISHED.where(
    _CHANGE.origin == str(Origin.UNDO),
    ~_CHANGE.undone,
    exists().where(_TARGET.c.id == _CHANGE.undoes, _TARGET.c.origin != str(Origin.UNDO), _TARGET.c.undone),
    _CHANGE.id > func.coalesce(_LAST_BY_USER, 0),
).limit(1)


@dataclass(frozen=True)
class ChangePart:
    """What a change does to one store, both as an exact patch and record by record."""

    store: str
    format: str
    patch: Patch
    steps: list[Step]
    neighbours: dict[str, list[str]] = field(default_factory=dict)  # by collection, the ids beside what it added
    folder: str = ""  # the identity of the store's folder; empty if unknown


class Journal:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database
        self.home = database.home

    def begin(
        self,
        origin: Origin,
        summary: str,
        undoes: int | None,
        parts: Sequence[ChangePart],
        reapplies: Sequence[str] = (),
        annotations: Sequence[AnnotationStep] = (),
    ) -> int:
        """Save a new open change, and return its id. `reapplies` are the watches whose edits it applies again."""
        with self._database.writing() as connection:
            row = {
                "time": time.time(),
                "origin": str(origin),
                "summary": printable(summary),
                "open": True,
                "undoes": undoes,
                "reapplies": json.dumps(list(reapplies)),
            }
            change = connection.execute(_INSERT_CHANGE, row).lastrowid
            annotation_steps.save_steps(connection, change, annotations)
            if undoes:
                annotation_steps.save_undo_steps(connection, change, undoes)
            for part in parts:
                _insert_part(connection, change, part)
        return change

    def revise(self, change: int, store: str, part: ChangePart | None, reapplies: Sequence[str] = ()) -> None:
        """Replace what an open change is going to do to one store. With no part, it will do nothing there."""
        with self._database.writing() as connection:
            for table in (PARTS, REVISIONS):
                connection.execute(delete(table).where(table.c.change == change, table.c.store == store))
            if reapplies:
                connection.execute(_UPDATE, {"change": change, "reapplies": json.dumps(reapplies)})
            if part:
                _insert_part(connection, change, part)

    def finish(self, change: int, warnings: Sequence[str]) -> None:
        with self._database.writing() as connection:
            warnings = [*warnings, *annotation_steps.apply_steps(connection, change)]
            connection.execute(_UPDATE, {"change": change, "open": False, "warnings": json.dumps(warnings)})
            self._update_watches(connection, change)
            # Undoing an undo brings back the change that it undid, and so on down the chain.
            undone = True
            while earlier := connection.scalar(_UNDONE_BY, {"change": change}):
                connection.execute(_UPDATE, {"change": earlier, "undone": undone})
                change, undone = earlier, not undone

    def _update_watches(self, connection: Connection, change: int) -> None:
        origin, undoes, reapplies = connection.execute(_PURPOSE, {"change": change}).one()
        if origin == Origin.REAPPLY:
            for redundant in watches.note_reapplied(connection, change, json.loads(reapplies)):
                _delete_change(connection, redundant)
            return
        if undoes:
            undone = connection.execute(_PURPOSE, {"change": undoes}).one()
            if undone.origin == Origin.REAPPLY:
                watches.delete_watches(connection, json.loads(undone.reapplies))
                return
            # Where an agent had already put the old value back, the undo has no step, but the watch must still change.
            done = {step.record.id for step in self._steps(change)}
            reversed_steps = [step.reversed() for step in self._steps(self.latest_making_of(undoes))]
            skipped = [step for step in reversed_steps if step.record.id not in done]
            watches.watch_steps(connection, change, skipped, {})
        for part in self.parts(change):
            watches.watch_steps(connection, change, part.steps, part.neighbours)

    def abandon(self, change: int) -> None:
        with self._database.writing() as connection:
            _delete_change(connection, change)

    def open_changes(self) -> list[int]:
        return [change for (change,) in self._database.rows(_OPEN_IDS)]

    def last_settled(self) -> int:
        """The highest id up to which no change is open."""
        return int(self._database.rows(_LAST_SETTLED)[0][0])

    def parts(self, change: int) -> list[ChangePart]:
        if self._database.rows(_MISMATCHES, change=change):
            raise ValueError(f"the parts and the steps of change {change} do not agree")
        steps = self._steps(change)
        return [
            ChangePart(
                store,
                name,
                [Cell(*cell) for cell in unpack(patch)],
                [step for step in steps if step.record.store == store],
                json.loads(neighbours),
                folder,
            )
            for store, name, patch, neighbours, folder in self._database.rows(_PARTS, change=change)
        ]

    def change(self, change: int) -> Change:
        found = self._changes(_FINISHED_BY_ID, change=change) if 0 < change < 2**63 else []
        if not found:
            raise NotFoundError(f"there is no change {change} in the history")
        return found[0]

    def open_change(self, change: int) -> Change:
        return self._changes(_CHANGES.where(_CHANGE.open == 1, _CHANGE.id == change))[0]

    def changes(self, limit: int | None) -> list[Change]:
        return self._changes(_NEWEST, limit=limit or -1)

    def undone_among(self, changes: Sequence[int]) -> set[int]:
        return {change for (change,) in self._database.rows(_UNDONE_AMONG, ids=json.dumps(list(changes)))}

    def next_to_undo(self) -> Change | None:
        """The user's latest that is not undone. One that touched only runs which have ended is passed over."""
        latest = next(iter(self._changes(_NEXT_TO_UNDO, with_steps=False)), None)
        if latest is None or not self._is_out_of_reach(latest.id):
            return latest
        stores = self._database.rows(select(PARTS.c.store).distinct())
        over = json.dumps([store for (store,) in stores if is_over(store, self.home)])
        own_parts = exists().where(PARTS.c.change == _CHANGE.id)
        in_reach = ~own_parts | own_parts.where(~in_json_list(PARTS.c.store, "over"))
        return next(iter(self._changes(_NEXT_TO_UNDO.where(in_reach), with_steps=False, over=over)), None)

    def _is_out_of_reach(self, change: int) -> bool:
        stores = self._database.rows(_STORES_OF_CHANGE, change=change)
        return bool(stores) and all(is_over(store, self.home) for (store,) in stores)

    def next_to_redo(self) -> Change | None:
        """The latest undo of an original change, unless the user has changed something since."""
        latest = next(iter(self._changes(_NEXT_TO_REDO, with_steps=False)), None)
        return None if latest and self._is_out_of_reach(latest.id) else latest

    def latest_making_of(self, change: int) -> int:
        """The id of the latest redo of this change. If it was never redone, its own id."""
        chain = select(literal(change).label("id"), literal(0).label("depth")).cte("chain", recursive=True)
        chain = chain.union_all(
            select(_CHANGE.id, chain.c.depth + 1)
            .join_from(CHANGES, chain, _CHANGE.undoes == chain.c.id)
            .where(~_CHANGE.open, _CHANGE.id > chain.c.id)
        )
        # A redo is the undo of an undo, so it is at an even depth.
        return int(self._database.rows(select(func.max(chain.c.id)).where(chain.c.depth % 2 == 0))[0][0])

    def keep_file(self, store: str, data: bytes) -> str:
        return keep_file(self.home, store, data)

    def _steps(self, change: int) -> list[Step]:
        return [step_of(*row) for row in self._database.rows(_STEPS, change=change)]

    def _changes(self, query: Executable, *, with_steps: bool = True, **values: Any) -> list[Change]:
        """Run a query that has the columns of _CHANGES."""
        rows = self._database.rows(query, **values)
        if any(undoes_nothing for *_, undoes_nothing in rows):
            raise ValueError("an undo names no earlier change")
        return [
            Change(
                id=change,
                time=local_time(at),
                origin=Origin(origin),
                summary=summary,
                undone=bool(undone),
                undoes=undoes,
                steps=tuple(self._steps(change)) if with_steps else (),
                warnings=tuple(json.loads(warnings)),
            )
            for change, at, origin, summary, undone, undoes, warnings, _ in rows
        ]


def _insert_part(connection: Connection, change: int, part: ChangePart) -> None:
    row = {
        "change": change,
        "store": part.store,
        "format": part.format,
        "patch": pack(part.patch),
        "neighbours": json.dumps(part.neighbours),
        "folder": part.folder,
    }
    connection.execute(_INSERT_PART, row)
    insert_steps(connection, change, part.steps)


def _delete_change(connection: Connection, change: int) -> None:
    for column in (PARTS.c.change, REVISIONS.c.change, CHANGES.c.id):
        connection.execute(delete(column.table).where(column == change))
