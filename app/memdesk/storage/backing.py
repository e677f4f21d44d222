"""What the write path needs from any medium, be it a file, a database or a server."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple


class Cell(NamedTuple):
    """One place in a store, exactly as it was and as it became. All three parts are plain JSON."""

    place: Any
    before: Any
    after: Any


Patch = list[Cell]

# Saves bytes that would otherwise be lost, and says where they can be found.
Keep = Callable[[bytes], str]


def reverse(patch: Patch) -> Patch:
    return [Cell(place, after, before) for place, before, after in reversed(patch)]


class StoreMovedError(Exception):
    """Another program wrote between our read and our write. Nothing was written; read again."""


class Backing(ABC):
    """An open store. Changes are staged, and reach the store only at `commit`."""

    location: str
    # Whether another program may be in the middle of writing what was read.
    unsettled: bool = False
    exists: bool = True

    def warnings(self) -> list[str]:
        """What the user should know about how the store was read."""
        return []

    @abstractmethod
    def patch(self) -> Patch:
        """The changes that are staged, as a patch."""

    @abstractmethod
    def precedes(self, patch: Patch) -> bool:
        """Whether the store is in the state that it had before this patch."""

    @abstractmethod
    def replay(self, patch: Patch) -> bool:
        """Stage a patch if the store is in the state that the patch starts from.

        Otherwise stage nothing and return False.
        """

    @abstractmethod
    def commit(self, keep: Keep) -> list[str]:
        """Write what is staged, and return warnings for the user. Raises StoreError or StoreMovedError."""

    def tidy(self, patch: Patch, keep: Keep) -> list[str]:
        """Clear away what a crash in the middle of this patch left behind. Returns warnings."""
        return []
