"""Values in the history that cannot be read or refer to nothing. Each is named, and moved to a file."""

from __future__ import annotations

import base64
import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar, cast

from sqlalchemy.exc import NoResultFound

from memdesk.history import notices
from memdesk.history.annotation_steps import AnnotationKind
from memdesk.history.database import HistoryDatabase
from memdesk.history.packing import pack, record_of, unpack
from memdesk.history.references import BROKEN_REFERENCES, INCOMPLETE
from memdesk.history.revisions import step_of
from memdesk.history.schedules import Task
from memdesk.history.settings import read_setting
from memdesk.history.starting_anew import restore_sources
from memdesk.model.changes import Origin
from memdesk.model.errors import MemdeskError
from memdesk.model.watches import Status
from memdesk.storage.backing import Cell
from memdesk.storage.databases.sqlite import driver

T = TypeVar("T")

# What reading a damaged value raises.
_SYMPTOMS = (zlib.error, ValueError, TypeError, LookupError, AttributeError, OverflowError, OSError, NoResultFound)
_TYPES: dict[str, tuple[type, ...]] = {"TEXT": (str,), "BLOB": (bytes,), "INTEGER": (int,), "REAL": (int, float)}
_MOST_NAMED = 5


def mending(part: T, database: HistoryDatabase) -> T:
    """`part` with the same methods. One that trips over a value is run again once the damage has been set aside.

    Looking through the whole history takes too long for every start, so it is done only then.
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
            except _SYMPTOMS:
                set_aside_damage(self._database)
            return method(*arguments, **keywords)

        return run


class _Damage(NamedTuple):
    table: str
    row: dict[str, Any]
    key: dict[str, Any]
    columns: list[str]


def set_aside_damage(database: HistoryDatabase) -> None:
    with database.reading() as connection:
        if not list(_find(driver(connection))):
            return
    with database.writing() as connection:
        raw = driver(connection)
        tried: dict[str, _Damage] = {}
        # A row that goes can leave others that refer to nothing.
        while more := {repr(damage): damage for damage in _find(raw) if repr(damage) not in tried}:
            tried |= more
            for damage in more.values():
                _mend(raw, damage)
        if not (found := list(tried.values())):  # another process has come first
            return
        try:
            path = notices.new_path(database.home, notices.DAMAGED_VALUES)
            path.write_text("".join(ascii({damage.table: damage.row}) + "\n" for damage in found), encoding="ascii")
            notices.add_notice(
                database.home, f"{_described(found)}. The rest is usable, and {path} holds what was there"
            )
        except OSError as error:
            cause = f"{_described(found)}, and it cannot be set aside in {database.home}: {error.strerror}"
            raise MemdeskError(cause) from error
        if any(damage.table == "sources" for damage in found):
            restore_sources(raw, database.home)


def _find(database: sqlite3.Connection) -> Iterator[_Damage]:
    sql = """SELECT t.name, c.name, c.type, c."notnull", c.pk FROM sqlite_master t JOIN pragma_table_info(t.name) c
             WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'"""
    tables = defaultdict(list)
    for table, *column in database.execute(sql).fetchall():
        tables[table].append(column)
    usual, database.text_factory = database.text_factory, _text_or_bytes
    try:
        for table, columns in tables.items():
            keys = [name for name, _, _, is_key in columns if is_key] or ["rowid"]
            names = list(dict.fromkeys([*keys, *(column[0] for column in columns)]))
            references = {what: test for owner, what, test in BROKEN_REFERENCES if owner == table}
            for values in database.execute(f"SELECT {', '.join([*names, *references.values()])} FROM {table}"):
                row = dict(zip(names, values, strict=False))
                bad = [name for name, kind, needed, _ in columns if not _is_sound(table, row, name, kind, needed)]
                broken = zip(references, values[len(names) :], strict=True)
                bad += [what for what, is_broken in broken if is_broken and what not in bad]
                if bad:
                    yield _Damage(table, row, {name: row[name] for name in keys}, bad)
    finally:
        database.text_factory = usual


def _text_or_bytes(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def _is_sound(table: str, row: dict[str, Any], column: str, kind: str, needed: bool) -> bool:
    value = row[column]
    if value is None:
        return not needed
    try:
        if (table, column) == ("settings", "value"):
            read_setting(row["name"], value)
        elif read := _READERS.get((table, column)):
            read(value)
    except _SYMPTOMS:
        return False
    return isinstance(value, _TYPES.get(kind, object))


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
    datetime.fromtimestamp(value, UTC).astimezone()


# Each raises one of _SYMPTOMS for a value that Memdesk cannot use. Other columns need only have the right type.
_READERS: dict[tuple[str, str], Callable[[Any], object]] = {
    ("annotation_steps", "kind"): AnnotationKind,
    ("changes", "origin"): Origin,
    ("changes", "reapplies"): lambda text: "".join(json.loads(text)),
    ("changes", "time"): _read_time,
    ("changes", "warnings"): lambda text: "".join(json.loads(text)),
    ("drafts", "draft"): _read_draft,
    ("evidence", "value"): lambda packed: "".join(unpack(packed)),
    ("parts", "neighbours"): lambda text: json.loads(text).items(),
    ("parts", "patch"): _read_patch,
    ("revisions", "records"): _read_step,
    ("revisions", "time"): _read_time,
    ("schedules", "task"): Task,
    ("uses", "time"): _read_time,
    ("watches", "status"): Status,
    ("watches", "versions"): _read_watch,
}


def _stand_ins(database: sqlite3.Connection, damage: _Damage) -> dict[str, Any]:
    """What can take the place of a damaged value. A row with any other goes."""
    if damage.table == "changes":
        origin = Origin.UNDO if damage.row["undoes"] else Origin.USER
        lists = {"warnings": "[]", "reapplies": "[]"}
        return {
            "time": 0,
            "origin": str(origin),
            "summary": "(damaged)",
            "open": 0,
            "undone": 0,
            "undoes": None,
        } | lists
    if damage.table == "parts":
        return {"patch": pack([]), "neighbours": "{}", "folder": ""}  # it is then undone record by record
    if damage.table == "revisions":
        return {"time": 0, "before_content": None, "after_content": None}
    if damage.table == "kept":
        sql = "SELECT total(length(records) + 250) FROM revisions WHERE change IS NULL"
        return {"bytes": int(database.execute(sql).fetchone()[0])}
    if damage.table == "settings":
        # The defaults of these two might delete what the user meant to keep.
        safe = {"kept_mb": "1000000", "expiry_days": "36500"}.get(damage.row["name"])
        return {"value": safe} if safe else {}
    return {}


def _mend(database: sqlite3.Connection, damage: _Damage) -> None:
    # A key may itself be damaged, and is then compared as bytes.
    tests = [f"CAST({name} AS BLOB) = ?" if isinstance(v, bytes) else f"{name} IS ?" for name, v in damage.key.items()]
    which, key = " AND ".join(tests), list(damage.key.values())
    stand_ins, change = _stand_ins(database, damage), damage.row.get("change")
    if damage.table == "changes" and "parts" in damage.columns:
        change, is_incomplete = damage.row["id"], True  # its other damage, if any, is found in the next round
    elif stand_ins.keys() >= set(damage.columns):
        for column in damage.columns:
            database.execute(f"UPDATE {damage.table} SET {column} = ? WHERE {which}", [stand_ins[column], *key])
        # Recovery cannot finish an open change without its patch.
        is_incomplete = "patch" in damage.columns and any(
            database.execute("SELECT 1 FROM changes WHERE id = ? AND open", [change])
        )
    else:
        database.execute(f"DELETE FROM {damage.table} WHERE {which}", key)
        is_incomplete = damage.table in ("revisions", "parts", "annotation_steps") and damage.row.get("derived") != 1
        if damage.table == "revisions" and "change" in damage.columns:  # the steps of a change have the same time
            sql = "SELECT max(change) FROM revisions WHERE time = ? AND change IN (SELECT id FROM changes)"
            (change,) = database.execute(sql, [damage.row["time"]]).fetchone()
    if is_incomplete:
        database.execute("UPDATE changes SET open = 0, warnings = ? WHERE id = ?", [json.dumps([INCOMPLETE]), change])


def _described(found: list[_Damage]) -> str:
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
    if damage.table == "settings":
        return f"the setting {row['name']} (set it again)"
    return f"one of its {damage.table}"
