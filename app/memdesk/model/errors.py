"""Failures that a user can act on. Any other exception is a bug."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memdesk.model.changes import Conflict


class MemdeskError(Exception):
    """A problem whose message says what happened and, where it can, what to do."""


class NotFoundError(MemdeskError):
    """No record, store, source or change has that name."""


class InvalidEditError(MemdeskError):
    """The edit would give the store something that it or its framework cannot take."""


class CancelledError(MemdeskError):
    """Long work was stopped on request."""


class StoreError(MemdeskError):
    """A store cannot be read or written. `cause` continues a sentence that starts with the store's name."""

    def __init__(self, store: str, cause: str) -> None:
        super().__init__(store, cause)
        self.store = store
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.store} {self.cause}"


class StoreMissingError(StoreError):
    """The store is no longer where it was."""

    def __init__(self, store: str, cause: str = "no longer exists") -> None:
        super().__init__(store, cause)


class UnknownFormatError(StoreError):
    """No format knows the file, but a mapping could open it."""


class StoreBusyError(StoreError):
    """Another program is in the way for now; trying later can succeed."""


class ConflictError(MemdeskError):
    """Someone else changed what the edit expected to replace. Nothing was written."""

    def __init__(self, message: str, conflict: Conflict | None = None) -> None:
        super().__init__(message, conflict)
        self.message = message
        self.conflict = conflict

    def __str__(self) -> str:
        return self.message


class NotForgottenError(MemdeskError):
    """A text was forgotten wherever it could be. `places` says, in a sentence each, where it is or may be left."""

    def __init__(self, places: list[str]) -> None:
        super().__init__(places)
        self.places = places

    def __str__(self) -> str:
        return f"not forgotten everywhere: {'; '.join(self.places)}"
