"""Memdesk's own changes. Each is written down as open before any store is touched, and closed afterwards."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from memdesk.history import annotation_steps, watches
from memdesk.history.annotation_steps import AnnotationStep
from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, unpack
from memdesk.history.references import LACKS_A_PART, UNDOES_NOTHING
from memdesk.history.revisions import insert_steps, step_of
from memdesk.model.changes import Change, Origin, Step
from memdesk.model.errors import NotFoundError
from memdesk.model.values import printable
from memdesk.storage.backing import Cell, Patch
from memdesk.storage.home import keep_file


@dataclass(frozen=True)
class ChangePart:
    """What a change does to one store: exactly, and record by record."""

    store: str
    format: str
    patch: Patch
    steps: list[Step]
    neighbours: dict[str, list[str]] = field(default_factory=dict)  # of what it added, by collection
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
        """`reapplies` are the watches whose edits it makes again."""
        with self._database.writing() as connection:
            change = connection.exec_driver_sql(
                "INSERT INTO changes (time, origin, summary, open, undoes, reapplies) VALUES (?, ?, ?, 1, ?, ?)",
                (time.time(), str(origin), printable(summary), undoes, json.dumps(list(reapplies))),
            ).lastrowid
            annotation_steps.write_down(connection, change, annotations)
            if undoes:
                annotation_steps.write_down_undo(connection, change, undoes)
            for part in parts:
                _insert_part(connection, change, part)
        return change

    def revise(self, change: int, store: str, part: ChangePart | None, reapplies: Sequence[str] = ()) -> None:
        """Replace, or drop, what an open change means to do to one store."""
        with self._database.writing() as connection:
            for table in ("parts", "revisions"):
                connection.exec_driver_sql(f"DELETE FROM {table} WHERE change = ? AND store = ?", (change, store))
            if reapplies:
                connection.exec_driver_sql(
                    "UPDATE changes SET reapplies = ? WHERE id = ?", (json.dumps(reapplies), change)
                )
            if part:
                _insert_part(connection, change, part)

    def finish(self, change: int, warnings: Sequence[str]) -> None:
        with self._database.writing() as connection:
            warnings = [*warnings, *annotation_steps.carry_out(connection, change)]
            connection.exec_driver_sql(
                "UPDATE changes SET open = 0, warnings = ? WHERE id = ?", (json.dumps(warnings), change)
            )
            self._update_watches(connection, change)
            # Undoing an undo brings back the change that it undid, and so on down the chain.
            undone = True
            while change := connection.exec_driver_sql(
                "SELECT coalesce(max(undoes), 0) FROM changes WHERE id = ? AND undoes < id", (change,)
            ).scalar_one():
                connection.exec_driver_sql("UPDATE changes SET undone = ? WHERE id = ?", (undone, change))
                undone = not undone

    def _update_watches(self, connection: Connection, change: int) -> None:
        sql = "SELECT origin, undoes, reapplies FROM changes WHERE id = ?"
        origin, undoes, reapplies = connection.exec_driver_sql(sql, (change,)).one()
        if origin == Origin.REAPPLY:
            for redundant in watches.note_reapplied(connection, change, json.loads(reapplies)):
                _delete_change(connection, redundant)
            return
        if undoes:
            undone_origin, _, ended = connection.exec_driver_sql(sql, (undoes,)).one()
            if undone_origin == Origin.REAPPLY:
                connection.exec_driver_sql("DELETE FROM watches WHERE id IN (SELECT value FROM json_each(?))", (ended,))
                return
            # Where an agent had already put the old value back, the undo itself has no step to show.
            done = {step.record.id for step in self._steps(change)}
            taken_back = [step.reversed() for step in self._steps(self.latest_making_of(undoes))]
            skipped = [step for step in taken_back if step.record.id not in done]
            watches.follow(connection, change, skipped, {})
        for part in self.parts(change):
            watches.follow(connection, change, part.steps, part.neighbours)

    def abandon(self, change: int) -> None:
        with self._database.writing() as connection:
            _delete_change(connection, change)

    def open_changes(self) -> list[int]:
        return [change for (change,) in self._database.rows("SELECT id FROM changes WHERE open")]

    def last_settled(self) -> int:
        """The newest change such that it and all before it are over."""
        sql = "SELECT coalesce((SELECT min(id) - 1 FROM changes WHERE open), (SELECT max(id) FROM changes), 0)"
        return int(self._database.rows(sql)[0][0])

    def parts(self, change: int) -> list[ChangePart]:
        sql = "SELECT store, format, patch, neighbours, folder FROM parts WHERE change = ? ORDER BY rowid"
        broken = f"""SELECT 1 FROM parts
                     WHERE change = ?1 AND store NOT IN (SELECT store FROM revisions WHERE change = ?1)
                     UNION ALL SELECT 1 FROM changes WHERE id = ?1 AND {LACKS_A_PART}"""
        if self._database.rows(broken, change):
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
            for store, name, patch, neighbours, folder in self._database.rows(sql, change)
        ]

    def change(self, change: int) -> Change:
        found = self._select("id = ?", change) if 0 < change < 2**63 else []
        if not found:
            raise NotFoundError(f"there is no change {change} in the history")
        return found[0]

    def open_change(self, change: int) -> Change:
        return self._select("id = ?", change, is_open=True)[0]

    def changes(self, limit: int | None) -> list[Change]:
        return self._select("1", limit=limit or -1)

    def undone_among(self, changes: Sequence[int]) -> set[int]:
        sql = "SELECT id FROM changes WHERE undone AND id IN (SELECT value FROM json_each(?))"
        return {change for (change,) in self._database.rows(sql, json.dumps(list(changes)))}

    def next_to_undo(self) -> Change | None:
        return next(iter(self._select("origin = 'user' AND NOT undone", limit=1, steps=False)), None)

    def next_to_redo(self) -> Change | None:
        """The latest undo of an original change, unless the user has changed something since."""
        condition = """origin = 'undo' AND NOT undone
            AND (SELECT origin != 'undo' AND undone FROM changes AS target WHERE target.id = changes.undoes)
            AND id > coalesce((SELECT id FROM changes WHERE origin = 'user' ORDER BY id DESC LIMIT 1), 0)"""
        return next(iter(self._select(condition, limit=1, steps=False)), None)

    def latest_making_of(self, change: int) -> int:
        """The redo that last made this change again, or else the change itself."""
        sql = """WITH RECURSIVE line(id, depth) AS (
                SELECT ?, 0 UNION ALL
                SELECT changes.id, depth + 1 FROM changes JOIN line ON changes.undoes = line.id
                WHERE NOT open AND changes.id > line.id
            ) SELECT max(id) FROM line WHERE depth % 2 = 0"""
        return int(self._database.rows(sql, change)[0][0])

    def keep_file(self, store: str, data: bytes) -> str:
        return keep_file(self.home, store, data)

    def _steps(self, change: int) -> list[Step]:
        rows = self._database.rows("SELECT records, derived FROM revisions WHERE change = ? ORDER BY id", change)
        return [step_of(*row) for row in rows]

    def _select(
        self, condition: str, *values: Any, limit: int = 1, steps: bool = True, is_open: bool = False
    ) -> list[Change]:
        rows = self._database.rows(
            f"""SELECT id, time, origin, summary, undone, undoes, warnings, {UNDOES_NOTHING} FROM changes
                WHERE open = {is_open:d} AND {condition} ORDER BY id DESC LIMIT ?""",
            *values,
            limit,
        )
        if any(undoes_nothing for *_, undoes_nothing in rows):
            raise ValueError("an undo names no earlier change")
        return [
            Change(
                id=change,
                time=datetime.fromtimestamp(at, UTC).astimezone(),
                origin=Origin(origin),
                summary=summary,
                undone=bool(undone),
                undoes=undoes,
                steps=tuple(self._steps(change)) if steps else (),
                warnings=tuple(json.loads(warnings)),
            )
            for change, at, origin, summary, undone, undoes, warnings, _ in rows
        ]


def _insert_part(connection: Connection, change: int, part: ChangePart) -> None:
    connection.exec_driver_sql(
        "INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)",
        (change, part.store, part.format, pack(part.patch), json.dumps(part.neighbours), part.folder),
    )
    insert_steps(connection, change, part.steps)


def _delete_change(connection: Connection, change: int) -> None:
    for table, column in (("parts", "change"), ("revisions", "change"), ("changes", "id")):
        connection.exec_driver_sql(f"DELETE FROM {table} WHERE {column} = ?", (change,))
