"""Browse, search and correct what your AI agents remember.

The names exported here are the public interface. Every submodule is internal.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memdesk.model.changes import Change, Revision
from memdesk.model.errors import ConflictError, InvalidEditError, MemdeskError, NotFoundError, StoreError
from memdesk.model.records import Record
from memdesk.model.stores import Source, Store
from memdesk.model.watches import Watch

if TYPE_CHECKING:
    from memdesk.library.library import Library

__all__ = [
    "Change",
    "ConflictError",
    "InvalidEditError",
    "Library",
    "MemdeskError",
    "NotFoundError",
    "Record",
    "Revision",
    "Source",
    "Store",
    "StoreError",
    "Watch",
]


def __getattr__(name: str) -> Any:
    # Imported on first use: it brings SQLAlchemy, which would double the time to the window's first paint.
    if name == "Library":
        from memdesk.library.library import Library

        return Library
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
