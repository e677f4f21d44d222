"""The tables of LangGraph's two checkpointers, and the state that one checkpoint in them holds."""

from __future__ import annotations

import json
import random
import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memdesk.formats.tenants import Layout
from memdesk.frameworks.langgraph import values
from memdesk.frameworks.langgraph.values import PACKED, UnreadableError
from memdesk.model.values import Fields, object_in
from memdesk.storage.databases.tables import ROWID, Row, Tables

CHECKPOINTS, BLOBS = "checkpoints", "checkpoint_blobs"
_COLUMNS = {"thread_id", "checkpoint_ns", "checkpoint_id", "parent_checkpoint_id", "type", "checkpoint", "metadata"}
_EMPTY = "empty"
_GREGORIAN_TICKS = 0x01B21DD213814000  # of 100 ns, from 1582 to 1970


class Saver(NamedTuple):
    """SqliteSaver packs the whole state into a checkpoint. PostgresSaver has JSON there, and a row for each value."""

    has_blobs: bool
    # Each table, with its column that holds what the serialiser wrote.
    packed: dict[str, str]
    writes: str | None  # the table of the nodes' writes, if there is one


def saver_in(layout: Layout) -> Saver | None:
    if not set(layout.get(CHECKPOINTS, ())) >= _COLUMNS:
        return None
    has_blobs = BLOBS in layout
    writes, column = ("checkpoint_writes", "blob") if has_blobs else ("writes", "value")
    packed = {BLOBS: "blob"} if has_blobs else {CHECKPOINTS: "checkpoint"}
    if {"thread_id", "checkpoint_id", "channel", "type", column} <= set(layout.get(writes, ())):
        return Saver(has_blobs, {**packed, writes: column}, writes)
    return Saver(has_blobs, packed, None)


def newest_ids(database: Tables, **where: Any) -> dict[str, str]:
    """Each thread, with the id of its newest checkpoint. A subgraph's have a namespace, and do not count."""
    return database.greatest(CHECKPOINTS, "checkpoint_id", "thread_id", checkpoint_ns="", **where)


def row_of(database: Tables, thread: str, identifier: str | None) -> Row | None:
    return next(database.rows(CHECKPOINTS, thread_id=thread, checkpoint_ns="", checkpoint_id=identifier), None)


def newest_row(database: Tables, thread: str) -> Row | None:
    return row_of(database, thread, newest_ids(database, thread_id=thread).get(thread))


@dataclass
class Checkpoint:
    """One checkpoint. Without a row, it is the first of a thread that is yet to be stored."""

    database: Tables
    saver: Saver
    thread: str
    row: Row | None
    body: Fields

    @classmethod
    def read(cls, database: Tables, saver: Saver, row: Row) -> Checkpoint:
        """Raises UnreadableError."""
        stored = row["checkpoint"]
        is_json = saver.has_blobs or isinstance(stored, str)
        body = object_in(stored) if is_json else values.load(row["type"], stored)
        if not (isinstance(body, dict) and isinstance(body.get("channel_versions"), dict)):
            raise UnreadableError("is no checkpoint that Memdesk knows")
        if is_json and not saver.has_blobs:
            raise UnreadableError(f"has its values in {BLOBS}, which this user may not read")
        return cls(database, saver, row["thread_id"], row, body)

    @classmethod
    def first(cls, database: Tables, saver: Saver, thread: str) -> Checkpoint:
        body = {"v": 4, "ts": datetime.now(UTC).isoformat(), "id": _new_id()}
        empty: Fields = {"channel_values": {}, "channel_versions": {}, "versions_seen": {}, "updated_channels": None}
        return cls(database, saver, thread, None, body | empty)

    @property
    def _inline(self) -> Fields:
        found = self.body.get("channel_values")
        return found if isinstance(found, dict) else {}

    @property
    def channels(self) -> list[str]:
        """The channels that have or have had a value."""
        return list({**self._inline, **self.body["channel_versions"]})

    @property
    def rebuilt(self) -> Collection[str]:
        """The DeltaChannels, whose value LangGraph works out from earlier writes."""
        counters = (object_in(self.row["metadata"]) or {}).get("counters_since_delta_snapshot") if self.row else None
        return counters if isinstance(counters, dict) else ()

    def _place(self, channel: str) -> Row:
        version = str(self.body["channel_versions"].get(channel))
        return {"thread_id": self.thread, "checkpoint_ns": "", "channel": channel, "version": version}

    def _blob(self, channel: str) -> Row | None:
        return next(self.database.rows(BLOBS, **self._place(channel)), None) if self.saver.has_blobs else None

    def value(self, channel: str) -> Any:
        """Raises KeyError if the channel is empty, and UnreadableError."""
        blob = self._blob(channel)
        return values.load(blob["type"], blob["blob"]) if blob and blob["type"] != _EMPTY else self._inline[channel]

    def save(self, new: Fields, emptied: Collection[str] = ()) -> None:
        """Stage new values in place. A version is added only for a new channel, so no node is set off."""
        old, inline = self.body, dict(self._inline)
        fresh = {name: f"{1:032}.{random.random():016}" for name in new if name not in old["channel_versions"]}
        self.body = {**old, "channel_versions": old["channel_versions"] | fresh}
        for channel in emptied:
            inline.pop(channel, None)
            self._save_blob(channel, _EMPTY, None)
        for channel, value in new.items():
            if self.saver.has_blobs and (isinstance(value, list | dict) or channel not in inline):
                self._save_blob(channel, PACKED, values.dump(value))
            else:
                inline[channel] = value
                self._save_blob(channel, _EMPTY, None)
        if inline or "channel_values" in old:
            self.body["channel_values"] = inline
        if self.row is None or repr(self.body) != repr(old):
            self._save_row()

    def _save_blob(self, channel: str, kind: str, data: bytes | None) -> None:
        if blob := self._blob(channel):
            self.database.update(BLOBS, blob[ROWID], {"type": kind, "blob": data})
        elif self.saver.has_blobs and data is not None:
            self.database.insert(BLOBS, {**self._place(channel), "type": kind, "blob": data})

    def _save_row(self) -> None:
        is_json = self.saver.has_blobs
        body = json.dumps(self.body) if is_json else values.dump(self.body)
        if self.row:
            self.row = self.database.update(CHECKPOINTS, self.row[ROWID], {"checkpoint": body})
            return
        metadata = json.dumps({"source": "update", "step": 0, "parents": {}})
        place = {"thread_id": self.thread, "checkpoint_ns": "", "checkpoint_id": self.body["id"]}
        own: Row = {"metadata": metadata} if is_json else {"type": PACKED, "metadata": metadata.encode()}
        self.row = self.database.insert(CHECKPOINTS, {**place, "checkpoint": body, **own})


def _new_id() -> str:
    """A UUID of version 6, which sorts by its time."""
    ticks = time.time_ns() // 100 + _GREGORIAN_TICKS
    return str(uuid.UUID(int=(ticks >> 12) << 80 | 6 << 76 | (ticks & 0xFFF) << 64 | 2 << 62 | random.getrandbits(62)))
