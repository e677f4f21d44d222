"""Browse, search and correct what your AI agents remember.

The names exported here are the public interface. Every submodule but `agents` and `plugins` is internal.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memdesk.model.errors import (
    ConflictError,
    InvalidEditError,
    MemdeskError,
    NotForgottenError,
    NotFoundError,
    StoreError,
)

if TYPE_CHECKING:
    from memdesk.library import Library
    from memdesk.model.changes import Change, Revision
    from memdesk.model.records import Record
    from memdesk.model.stores import Source, Store
    from memdesk.model.watches import Watch
    from memdesk.workspace.plans import Plan

__all__ = [
    "Change",
    "ConflictError",
    "InvalidEditError",
    "Library",
    "MemdeskError",
    "NotForgottenError",
    "NotFoundError",
    "Plan",
    "Record",
    "Revision",
    "Source",
    "Store",
    "StoreError",
    "Watch",
]


# Imported on first use, or they would triple the time to the window's first paint.
_MODULES = {
    "Library": "library",
    **dict.fromkeys(("Change", "Revision"), "model.changes"),
    "Plan": "workspace.plans",
    "Record": "model.records",
    **dict.fromkeys(("Source", "Store"), "model.stores"),
    "Watch": "model.watches",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"memdesk.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
