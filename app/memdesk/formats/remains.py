"""Optional: files in which a framework repeats the texts of a store, which Forget must name."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, runtime_checkable


@runtime_checkable
class Remains(Protocol):
    """For a `Format`."""

    @abstractmethod
    def files_with_copies(self, location: str) -> Iterable[Path]:
        """Files outside the store that may hold its texts. They need not exist, and are never written."""
