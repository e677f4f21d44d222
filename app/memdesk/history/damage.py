"""Finding damaged values in the history, moving them to a file, and telling the user."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

from sqlalchemy import (
    BLOB,
    INTEGER,
    REAL,
    TEXT,
    Column,
    ColumnElement,
    Connection,
    delete,
    func,
    inspect,
    select,
    update,
)
from sqlalchemy.exc import NoResultFound

from memdesk.history import notices
from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, record_of, unpack
from memdesk.history.references import INCOMPLETE, broken_references
from memdesk.history.revisions import count_kept_bytes, step_of
from memdesk.history.schedules import Task
from memdesk.history.settings import read_setting
from memdesk.history.starting_anew import restore_sources
from memdesk.history.statements import ROWID
from memdesk.history.tables import CHANGES, METADATA, REVISIONS
from memdesk.model.changes import Origin
from memdesk.model.errors import MemdeskError
from memdesk.model.recall_tests import By, Cause, Outcome
from memdesk.model.review import AnnotationKind
from memdesk.model.times import local_time
from memdesk.model.watches import Status
from memdesk.storage.backing import Cell
from memdesk.storage.databases.sqlite import driver

T = TypeVar("T")

# What reading a damaged value raises.
_READ_ERRORS = (zlib.error, ValueError, TypeError, LookupError, AttributeError, OverflowError, OSError, NoResultFound)
_PYTHON_TYPES: dict[type, tuple[type, ...]] = {TEXT: (str,), BLOB: (bytes,), INTEGER: (int,), REAL: (int, float)}
_MOST_NAMED = 5


def mending(part: T, database: HistoryDatabase) -> T:
    """Wrap `part`, so that a method which fails on a damaged value is retried once the damage has been set aside.

    Checking the whole history takes too long to do at every start, so it is done only after such a failure.
    """
    return cast("T", _Mending(part, database))


class _Mending:
    def __init__(self, part: object, database: HistoryDatabase) -> None:
        self._part, self._database = part, database

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._part, name)
        if not callable(method):
            return method

        def run(*arguments: Any, **keywords: Any) -> Any:
            try:
                return method(*arguments, **keywords)
            except _READ_ERRORS:
                set_aside_damage(self._database)
            return method(*arguments, **keywords)

        return run


class _Damage(NamedTuple):
    table: str
    row: dict[str, Any]
    key: dict[str, Any]
    columns: list[str]  # the damaged ones; for a change, "parts" means that one of its parts is missing


def set_aside_damage(database: HistoryDatabase) -> None:
    """Check the whole history. Repair or delete each damaged row, and save what it held to a file."""
    with database.reading() as connection:
        if not list(_find(connection)):
            return
    with database.writing() as connection:
        tried: dict[str, _Damage] = {}
        # Deleting a row can leave others that refer to nothing.
        while more := {repr(damage): damage for damage in _find(connection) if repr(damage) not in tried}:
            tried |= more
            for damage in more.values():
                _repair(connection, damage)
        if not (found := list(tried.values())):  # another process has repaired it meanwhile
            return
        try:
            path = notices.new_path(database.home, notices.DAMAGED_VALUES)
            path.write_text("".join(ascii({damage.table: damage.row}) + "\n" for damage in found), encoding="ascii")
            notices.add_notice(
                database.home, f"{_description(found)}. The rest is usable, and {path} holds what was there"
            )
        except OSError as error:
            cause = f"{_description(found)}, and it cannot be set aside in {database.home}: {error.strerror}"
            raise MemdeskError(cause) from error
        if any(damage.table == "sources" for damage in found):
            restore_sources(connection, database.home)


def _find(connection: Connection) -> Iterator[_Damage]:
    existing, references = inspect(connection).get_table_names(), broken_references()
    raw = driver(connection)
    # The driver would otherwise raise for a text that is not UTF-8, without saying which row holds it.
    usual, raw.text_factory = raw.text_factory, _text_or_bytes
    try:
        for name, table in METADATA.tables.items():
            if name not in existing:
                continue
            keys = table.primary_key.columns.keys() or [ROWID.name]
            names = list(dict.fromkeys([*keys, *table.c.keys()]))
            columns = list(table.c)
            conditions = references.get(name, {})
            query = select(*(table.c.get(each, ROWID) for each in names), *conditions.values())
            for values in connection.execute(query):
                row = dict(zip(names, values, strict=False))
                bad = [column.name for column in columns if not _is_valid(column, row)]
                broken = zip(conditions, values[len(names) :], strict=True)
                bad += [what for what, is_broken in broken if is_broken and what not in bad]
                if bad:
                    yield _Damage(name, row, {key: row[key] for key in keys}, bad)
    finally:
        raw.text_factory = usual


def _text_or_bytes(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def _is_valid(column: Column[Any], row: dict[str, Any]) -> bool:
    value, place = row[column.name], (column.table.name, column.name)
    if value is None:
        return bool(column.nullable)
    try:
        if place == ("settings", "value"):
            read_setting(row["name"], value)
        elif read := _READERS.get(place):
            read(value)
    except _READ_ERRORS:
        return False
    return isinstance(value, _PYTHON_TYPES[type(column.type)])


def _read_records(stored: list[Any]) -> None:
    if not [record_of(record) for record in stored if record]:
        raise ValueError("no record")


def _read_step(packed: bytes) -> None:
    step = step_of(packed, False)
    if not (step.before or step.after):
        raise ValueError("no record")


def _read_patch(packed: bytes) -> None:
    for _, *sides in (Cell(*cell) for cell in unpack(packed)):
        for side in sides:
            if isinstance(side, dict) and "sha256" in side and "mode" in side:
                base64.b64decode(side["bytes"])


def _read_watch(packed: bytes) -> None:
    versions = unpack(packed)
    _read_records(versions["records"])
    tuple(versions["neighbours"])


def _read_draft(packed: bytes) -> None:
    draft = unpack(packed)
    _read_records([draft["base"]])
    dict(draft["typed"])


def _read_time(value: float) -> None:
    local_time(value)


# Each raises one of _READ_ERRORS for a value that Memdesk cannot use. Other columns need only the right type.
_READERS: dict[tuple[str, str], Callable[[Any], object]] = {
    ("annotation_steps", "kind"): AnnotationKind,
    ("changes", "origin"): Origin,
    ("changes", "reapplies"): lambda text: "".join(json.loads(text)),
    ("changes", "time"): _read_time,
    ("changes", "warnings"): lambda text: "".join(json.loads(text)),
    ("drafts", "draft"): _read_draft,
    ("evidence", "value"): lambda packed: "".join(unpack(packed)),
    ("origins", "kind"): AnnotationKind,
    ("parts", "neighbours"): lambda text: json.loads(text).items(),
    ("parts", "patch"): _read_patch,
    ("recall_rates", "time"): _read_time,
    ("recall_tests", "against"): By,
    ("recall_tests", "broken_at"): _read_time,
    ("recall_tests", "broken_by"): Cause,
    ("recall_tests", "outcome"): Outcome,
    ("retrievals", "excerpts"): lambda packed: "".join(unpack(packed)),
    ("retrievals", "time"): _read_time,
    ("revisions", "records"): _read_step,
    ("revisions", "time"): _read_time,
    ("schedules", "task"): Task,
    ("uses", "time"): _read_time,
    ("watches", "status"): Status,
    ("watches", "versions"): _read_watch,
}


def _replacements(connection: Connection, damage: _Damage) -> dict[str, Any]:
    """The values that can replace damaged ones, by column. A row with damage in any other column is deleted."""
    if damage.table == "changes":
        origin = Origin.UNDO if damage.row["undoes"] else Origin.USER
        return {
            "time": 0,
            "origin": str(origin),
            "summary": "(damaged)",
            "open": 0,
            "undone": 0,
            "undoes": None,
            "warnings": "[]",
            "reapplies": "[]",
        }
    if damage.table == "parts":
        return {"patch": pack([]), "neighbours": "{}", "folder": ""}  # it is then undone record by record
    if damage.table == "revisions":
        return {"time": 0, "before_content": None, "after_content": None, "before_time": None}
    if damage.table == "recall_tests":  # its next run gives the result again
        texts, numbers = ("why", "found", "broken_by", "version"), ("since", "last_passed", "removed")
        lost = {"outcome": str(Outcome.NOT_RUN), "rank": None, "broken_at": None}
        return lost | dict.fromkeys(texts, "") | dict.fromkeys(numbers, 0)
    if damage.table == "kept":
        return {"bytes": count_kept_bytes(connection)}
    if damage.table == "settings":
        # The defaults of these two might delete what the user meant to keep.
        safe = {"kept_mb": "1000000", "expiry_days": "36500"}.get(damage.row["name"])
        return {"value": safe} if safe else {}
    return {}


def _is_row_of(damage: _Damage) -> list[ColumnElement[bool]]:
    """The conditions that pick the damaged row. Its key may itself be damaged, and is then compared as bytes."""
    conditions = []
    for name, value in damage.key.items():
        column = METADATA.tables[damage.table].c.get(name, ROWID)
        conditions.append(column.cast(BLOB) == value if isinstance(value, bytes) else column == value)
    return conditions


def _repair(connection: Connection, damage: _Damage) -> None:
    """Replace the damaged values, or else delete the row. A change that loses something by it is marked incomplete."""
    table, replacements = METADATA.tables[damage.table], _replacements(connection, damage)
    change = damage.row.get("change")
    if damage.table == "changes" and "parts" in damage.columns:
        change, is_incomplete = damage.row["id"], True  # its other damage, if any, is found in the next round
    elif replacements.keys() >= set(damage.columns):
        values = {column: replacements[column] for column in damage.columns}
        connection.execute(update(table).where(*_is_row_of(damage)).values(values))
        # Recovery cannot finish an open change without its patch.
        if_open = select(CHANGES.c.id).where(CHANGES.c.id == change, CHANGES.c.open)
        is_incomplete = "patch" in damage.columns and connection.scalar(if_open) is not None
    else:
        connection.execute(delete(table).where(*_is_row_of(damage)))
        is_incomplete = damage.table in ("revisions", "parts", "annotation_steps") and damage.row.get("derived") != 1
        if damage.table == "revisions" and "change" in damage.columns:  # the steps of a change have the same time
            change = connection.scalar(
                select(func.max(REVISIONS.c.change)).where(
                    REVISIONS.c.time == damage.row["time"], REVISIONS.c.change.in_(select(CHANGES.c.id))
                )
            )
    if is_incomplete:
        connection.execute(
            update(CHANGES).where(CHANGES.c.id == change).values(open=0, warnings=json.dumps([INCOMPLETE]))
        )


def _description(found: list[_Damage]) -> str:
    names = list(dict.fromkeys(map(_name_of, found)))
    more = f", and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return f"the history was damaged in {', '.join(names[:_MOST_NAMED])}{more}"


def _name_of(damage: _Damage) -> str:
    row = damage.row
    if damage.table == "changes":
        return f"change {row['id']} (its {' and '.join(damage.columns)})"
    if damage.table == "revisions":
        return f"entry {row['id']} of the activity" + (f" (of change {row['change']})" if row["change"] else "")
    if damage.table in ("parts", "annotation_steps"):
        return f"change {row['change']}"
    if damage.table == "watches":
        return f"the watch on an edit of change {row['change']}"
    if damage.table == "drafts":
        return f"the unsaved text of record {row['id']}"
    if damage.table == "recall_tests":
        return f"recall test {row['id']}"
    if damage.table == "settings":
        return f"the setting {row['name']} (set it again)"
    return f"one of its {damage.table}"
