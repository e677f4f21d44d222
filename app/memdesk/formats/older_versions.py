"""Optional: stores that keep earlier versions of their records, which are no records, but which Forget must reach."""

from __future__ import annotations

from abc import abstractmethod
from typing import Protocol, runtime_checkable

from memdesk.storage.finding import TextFinder


@runtime_checkable
class OlderVersions(Protocol):
    """For a `Format`. Both methods raise StoreError."""

    @abstractmethod
    def older_places(self, location: str, finder: TextFinder) -> list[str]:
        """Where the store holds the text or may hold it. Each completes a sentence after the store's name."""

    @abstractmethod
    def forget_in_older(self, location: str, finder: TextFinder) -> bool:
        """Replace the text there, for good and outside the history. Returns whether anything was written."""
