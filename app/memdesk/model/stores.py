"""Sources and stores, as a user sees them."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from memdesk.model.errors import StoreMissingError

# Syncthing's mark, and Dropbox's, which Nextcloud shares.
_CONFLICT_MARK = re.compile(r"\.sync-conflict-\d{8}-\d{6}(-\w+)?| \([^()]*conflicted copy[^()]*(\(\d+\))?\)")


@dataclass(frozen=True, slots=True)
class Source:
    """A folder or file that the user added, with the format if they or its content named one."""

    location: str
    format: str | None = None


@dataclass(frozen=True, slots=True)
class AddedSource:
    location: str
    warning: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Store:
    """One file or database, and how its last reading went."""

    location: str
    format: str
    records: int = 0
    problem: str | None = None  # why it cannot be read; its last good records are kept
    warnings: tuple[str, ...] = ()  # parts of it that were skipped
    read_only: str | None = None  # why it cannot be written
    sources: tuple[str, ...] = ()
    changed: datetime | None = None
    notice: str = ""  # what a reader should know of it that is no fault

    @property
    def missing(self) -> bool:
        """Whether it is gone. The index keeps a problem only as its cause, so that is what is compared."""
        return self.problem == StoreMissingError(self.location).cause

    @property
    def troubles(self) -> list[str]:
        """Everything wrong with it, each as a sentence that names it."""
        causes = [self.problem] if self.problem else []
        return [f"{self.location} {cause}" for cause in causes] + [f"{self.location}: {w}" for w in self.warnings]

    def as_json(self) -> dict[str, Any]:
        return {
            "store": self.location,
            "format": self.format,
            "records": self.records,
            "problem": self.problem,
            "warnings": list(self.warnings),
            "read_only": self.read_only,
            "sources": list(self.sources),
            **({"notice": self.notice} if self.notice else {}),
        }


def is_url(location: str) -> bool:
    return bool(re.match(r"\s*[A-Za-z][\w+.-]+://", location))


@lru_cache(1024)
def short_name(location: str) -> str:
    if is_url(location):
        return location.partition("://")[2]
    path = Path(location)
    if path.name == "storage.sqlite" and path.parent.parent.name == "collection":
        # A vector database gives each collection's file this name, so only the folders tell them apart.
        return str(Path(*path.parts[-4:-1]))
    return path.name or location


def original_of(name: str) -> str | None:
    """The name of the file that a sync program made this conflict copy of."""
    original, found = _CONFLICT_MARK.subn("", name)
    return original if found else None


def without_passwords(message: str) -> str:
    """The text without passwords, for an error that repeats what may have been meant as a URL."""
    return re.sub(
        r"(?<=:)[^\s:]*[^\s:/](?=@)|(?<=password=)[^\s&]+",
        lambda found: found[0] if found[0].startswith("//") else "***",
        message,
    )


def lies_in(store: str, place: str | None) -> bool:
    """Whether the store is that place, or lies in that folder. None stands for everywhere."""
    return place is None or store == place or store.startswith(place.rstrip(os.sep) + os.sep)
