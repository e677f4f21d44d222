"""What mem0's vector stores have in common: each keeps points, and a point has an id, a payload and a vector."""

from __future__ import annotations

import base64
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from memdesk.formats.pieces import Piece
from memdesk.model.changes import Leftover
from memdesk.model.records import Record
from memdesk.model.values import Fields
from memdesk.storage.embedder import Vector

# Where mem0 notes its installation's id for telemetry.
BOOKKEEPING = "mem0migrations"


class Point(NamedTuple):
    table: str  # what mem0 calls a collection
    id: str
    payload: Fields
    row: Any = None  # whatever its store needs to change it


class Advice(NamedTuple):
    sentence: str
    leftover: Leftover | None = None


Read = Callable[[Point], Iterable[Record]]


def is_memory(payload: Any) -> bool:
    """Whether mem0 wrote this payload, for a memory or for an entity that memories mention."""
    is_marked = isinstance(payload, dict) and ("hash" in payload or "linked_memory_ids" in payload)
    return is_marked and isinstance(payload.get("data"), str)


def blank(size: int) -> Vector:
    """A vector gives away much of its text, but mem0 fails without one. This one says nothing."""
    return [1.0] * size


class Points(ABC):
    """The points of one open store.

    The *saved* form of a vector is a text that can go into the history. From it, the same kind of store can put the
    point's vectors back exactly.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.warn = warn

    @abstractmethod
    def tables(self) -> list[str]: ...

    @abstractmethod
    def pieces(self, read: Read) -> list[Piece]: ...

    @abstractmethod
    def all(self, table: str) -> Iterator[Point]: ...

    @abstractmethod
    def get(self, table: str, identifier: str) -> Point | None: ...

    @abstractmethod
    def size(self, table: str) -> int | None:
        """How many numbers a vector has, if the store says so."""

    @abstractmethod
    def saved_vector(self, point: Point) -> str | None:
        """The point's vector in the saved form. None if it has none, or that cannot be read."""

    def saved_form(self, vector: Vector, point: Point | None) -> str:
        """A new vector, for this point or for a new one, in the saved form."""
        return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()

    def vector_in(self, saved: str) -> Vector:
        data = base64.b64decode(saved)
        return list(struct.unpack(f"<{len(data) // 4}f", data))

    def where_old_vector_stays(self, point: Point) -> str | None:
        """Where its old vector would stay beside a new one, in words that can follow "it keeps the old vector"."""
        return None

    def fault_in(self, payload: Fields) -> str | None:
        """What in a payload this store could not hold."""
        return None

    def advice(self, *, vectors_changed: bool) -> Advice | None:
        """What the user should know after a write."""
        return None

    @abstractmethod
    def update(self, point: Point, payload: Fields, saved: str | None) -> None:
        """Without `saved`, its vectors stay."""

    @abstractmethod
    def delete(self, point: Point) -> None: ...

    @abstractmethod
    def insert(self, point: Point, saved: str) -> None: ...
