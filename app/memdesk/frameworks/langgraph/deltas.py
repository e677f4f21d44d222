"""A DeltaChannel, whose value is in no checkpoint: the application's reducer makes it from the writes that led there.

Memdesk does not have that reducer, so it does what LangGraph's own for messages does.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from memdesk.frameworks.langgraph import values
from memdesk.frameworks.langgraph.savers import Checkpoint, row_of
from memdesk.model.values import FieldPath, value_at, with_value
from memdesk.storage.databases.tables import ROWID, Row
from memdesk.storage.message_packs import EXTENSION, extension_in

_OVERWRITE, _REMOVE_ALL = "__overwrite__", "__remove_all__"


class _Holder:
    """A snapshot or a write."""

    def __init__(self, value: Any, save: Callable[[Any], object]) -> None:
        self.value, self.save = value, save


class Item(NamedTuple):
    holder: _Holder
    path: FieldPath

    @property
    def value(self) -> Any:
        return value_at(self.holder.value, self.path) if self.path else self.holder.value

    def stage(self, new: Any) -> None:
        self.holder.value = with_value(self.holder.value, self.path, new) if self.path else new
        self.holder.save(self.holder.value)


def items_of(newest: Checkpoint, channel: str) -> list[Item]:
    """The channel's items, each with where it is stored. Raises UnreadableError."""
    items: dict[object, Item] = {}
    for holder in reversed(list(_holders(newest, channel))):
        path, starts_anew = _content(holder.value)
        if starts_anew:
            items.clear()
        content = Item(holder, path).value
        paths = [(*path, number) for number in range(len(content))] if isinstance(content, list) else [path]
        for item in (Item(holder, each) for each in paths):
            found = values.object_of(item.value)
            fields = found.content if found else item.value
            identifier = fields.get("id") if isinstance(fields, dict) else None
            key = identifier if identifier and isinstance(identifier, str) else object()  # equal to no other
            if not (found and found.name == "RemoveMessage"):
                items[key] = item
            elif key == _REMOVE_ALL:
                items.clear()
            else:
                items.pop(key, None)
    return list(items.values())


def _content(value: Any) -> tuple[FieldPath, bool]:
    """Where a holder has its items, and whether they replace all before them."""
    if extension_in(value)[0] == values.SNAPSHOT:
        return (EXTENSION, 1), True
    if (found := values.object_of(value)) and found.name == "Overwrite":
        return (EXTENSION, 1, 2, "value"), True
    if isinstance(value, dict) and list(value) == [_OVERWRITE]:
        return (_OVERWRITE,), True
    if isinstance(value, dict) and value.get("type") == _OVERWRITE:
        return ("value",), True
    return (), False


def _holders(newest: Checkpoint, channel: str) -> Iterator[_Holder]:
    """The writes that made a channel, newest first, back to its last snapshot.

    A checkpoint's writes count only for its descendants.
    """
    database, saver = newest.database, newest.saver
    writes = defaultdict[str, list[Row]](list)
    if table := saver.writes:
        for row in database.rows(table, thread_id=newest.thread, checkpoint_ns="", channel=channel):
            writes[row["checkpoint_id"]].append(row)

    def save_write(row: Row, value: Any) -> None:
        assert table is not None
        database.update(table, row[ROWID], {saver.packed[table]: values.dump(value)})

    checkpoint, met = newest, set[str]()
    while checkpoint.row and checkpoint.row["checkpoint_id"] not in met:
        met.add(checkpoint.row["checkpoint_id"])
        with suppress(KeyError):
            yield _Holder(checkpoint.value(channel), partial(_save_snapshot, checkpoint, channel))
            return
        if not (parent := row_of(database, newest.thread, checkpoint.row["parent_checkpoint_id"])):
            return
        checkpoint = Checkpoint.read(database, saver, parent)
        for row in sorted(writes[parent["checkpoint_id"]], key=_order, reverse=True):
            yield _Holder(values.load(row["type"], row[saver.packed[table or ""]]), partial(save_write, row))


def _save_snapshot(checkpoint: Checkpoint, channel: str, value: Any) -> None:
    checkpoint.save({channel: value})


def _order(write: Row) -> tuple[str, str, int]:
    return write.get("task_path") or "", write["task_id"], write["idx"]
