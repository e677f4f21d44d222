"""Optional: formats whose notes are files that Memdesk may make, rename or delete."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Protocol, runtime_checkable

from memdesk.model.changes import Template
from memdesk.model.records import Record


@runtime_checkable
class NoteFiles(Protocol):
    """For a `Format` whose collections are whole texts, each with a file name."""

    @abstractmethod
    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        """The folders in which the user may make a file. `stores` are the known stores of this format."""

    @abstractmethod
    def name_fault(self, path: PurePath) -> str | None:
        """Why a new file may not have this name, or None if it may."""

    @abstractmethod
    def why_fixed(self, whole: Record) -> str | None:
        """Why this text may be neither deleted nor renamed, or None if it may."""

    @abstractmethod
    def renamed(self, whole: Record, name: str) -> Record:
        """The text as it would be under another name. Raises InvalidEditError."""


@runtime_checkable
class UserNotes(Protocol):
    """For the `Format` in which Memdesk saves a user's notes and preferences: one file for each user of a folder."""

    name: str

    @abstractmethod
    def notes_path(self, folder: str, user: str) -> Path: ...

    @abstractmethod
    def with_note(self, text: str, *, user: str, section: str, note: str) -> str:
        """The file's text with a note added. `text` is empty for a new file."""

    @abstractmethod
    def with_preferences(self, text: str, *, user: str, preferences: Sequence[str]) -> str:
        """The file's text with preferences added. One of the form `name: value` replaces any of the same name."""


@runtime_checkable
class UserInsights(Protocol):
    """For the `Format` in which Memdesk writes a user's insights: one file for each user of a folder."""

    name: str

    @abstractmethod
    def insights_path(self, folder: str, user: str) -> Path: ...
