"""Optional: replacing part of a session by a summary."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from memdesk.model.changes import Edit
from memdesk.model.records import Record


@runtime_checkable
class Summaries(Protocol):
    """For a `Format` whose sessions can hold a summary."""

    @abstractmethod
    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        """The edit that puts a summary in place of `middle`. `earlier` is any summary kept outside the messages."""
