"""Changing a text wherever a checkpointer has it: every checkpoint repeats the conversation, and so do the writes."""

from __future__ import annotations

import enum
import json
import pickletools
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from memdesk.frameworks.langgraph import values
from memdesk.frameworks.langgraph.savers import CHECKPOINTS, Saver
from memdesk.model.counts import counted
from memdesk.model.errors import InvalidEditError
from memdesk.model.values import Fields, object_in, same
from memdesk.storage.copies import Changer
from memdesk.storage.databases.tables import ROWID, Row, RowId, Tables
from memdesk.storage.finding import TextFinder

# Rows are fetched by the thousand, and each may hold a whole conversation. So this many make one part.
_ROWS_A_PART = 64
_TEXTS_REMEMBERED = 20_000
_BOOKKEEPING = ("source", "step", "parents", "counters_since_delta_snapshot")


class Place(NamedTuple):
    table: str
    rowid: RowId


class Storage(enum.Enum):
    """How a row holds a text, or may hold it."""

    PLAIN = enum.auto()
    PICKLE = enum.auto()
    ENCRYPTED = enum.auto()


def rows_of(database: Tables, saver: Saver) -> Iterator[tuple[str, Row]]:
    for table in dict.fromkeys([CHECKPOINTS, *saver.packed]):
        for span in database.spans(table, _ROWS_A_PART):
            yield from ((table, row) for row in database.rows(table, span))


def remembering(change: Changer) -> Changer:
    """`change` with a cache, since the same texts come again in every checkpoint of a thread."""
    return lru_cache(_TEXTS_REMEMBERED)(change)


def rewrite(database: Tables, saver: Saver, table: str, row: Row, change: Changer) -> bool:
    """Stage a row with its texts changed. Returns whether that changed it. A pickle is left as it is."""
    in_state = partial(_changed_state, change)
    new: Row = {}
    if table == CHECKPOINTS:
        new["metadata"] = _changed_json(row["metadata"], partial(_changed_metadata, change))
    if table == CHECKPOINTS and saver.has_blobs:
        new["checkpoint"] = _changed_json(row["checkpoint"], in_state)
    elif table == CHECKPOINTS:
        new["checkpoint"] = _changed_pack(row["type"], row["checkpoint"], in_state)
    elif row["type"] in ("bytes", "bytearray") and row[saver.packed[table]]:
        new[saver.packed[table]] = values.changed_bytes(row[saver.packed[table]], change)
    else:
        column = saver.packed[table]
        new[column] = _changed_pack(row["type"], row[column], lambda value: values.changed(value, change))
    if new := {column: value for column, value in new.items() if value != row[column]}:
        database.update(table, row[ROWID], new)
    return bool(new)


def _changed_state(change: Changer, checkpoint: Any) -> Any:
    """Only the values: a short text, such as a number, may also occur in a version or an id."""
    if not (isinstance(checkpoint, dict) and isinstance(state := checkpoint.get("channel_values"), dict)):
        return checkpoint
    return {**checkpoint, "channel_values": {name: values.changed(value, change) for name, value in state.items()}}


def _changed_metadata(change: Changer, metadata: Fields) -> Fields:
    return {name: value if name in _BOOKKEEPING else values.changed(value, change) for name, value in metadata.items()}


def _changed_json(stored: Any, change: Callable[[Any], Any]) -> Any:
    if (old := object_in(stored)) is None or same(new := change(old), old):
        return stored
    text = json.dumps(new, ensure_ascii=False)
    return text.encode() if isinstance(stored, bytes) else text


def _changed_pack(kind: str, data: Any, change: Callable[[Any], Any]) -> Any:
    try:
        old = values.load(kind, data)
        return data if repr(new := change(old)) == repr(old) else values.dump(new)
    except (values.UnreadableError, InvalidEditError):
        return data


def is_stuck(saver: Saver, table: str, row: Row, change: Changer) -> bool:
    """Whether the row has a pickle with a text in it that `change` would replace."""
    data = row.get(saver.packed.get(table, ""))
    if row["type"] != "pickle" or not isinstance(data, bytes):
        return False
    texts = [data.decode(errors="replace")]
    with suppress(ValueError):  # this only lists its instructions, and runs none
        texts += [argument for _, argument, _ in pickletools.genops(data) if isinstance(argument, str)]
    return any(change(text) != text for text in texts)


def holders(database: Tables, saver: Saver, finder: TextFinder) -> Iterator[tuple[Place, Storage]]:
    """The rows that hold the text or may hold it."""
    for table, row in rows_of(database, saver):
        contents = [row[column] for column in ("checkpoint", "metadata", "blob", "value") if row.get(column)]
        texts = (each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in contents)
        if any(map(finder.is_in, texts)):
            yield Place(table, row[ROWID]), Storage.PICKLE if row["type"] == "pickle" else Storage.PLAIN
        elif values.is_encrypted(row["type"]):
            yield Place(table, row[ROWID]), Storage.ENCRYPTED


def places(database: Tables, saver: Saver, finder: TextFinder) -> list[str]:
    sentences = {
        Storage.PLAIN: "holds it in {} of LangGraph's checkpoints and their writes",
        Storage.PICKLE: "holds it in a pickle, which Memdesk cannot change, in {} of LangGraph's checkpoints",
        Storage.ENCRYPTED: "could not be searched in {} of LangGraph's checkpoints, because of their encryption",
    }
    counts = Counter(storage for _, storage in holders(database, saver, finder))
    return [sentences[storage].format(counted(count, "row")) for storage, count in counts.items()]
