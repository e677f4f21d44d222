"""Starting another process of Memdesk."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Literal


def own_program(role: Literal["worker", "indexer"]) -> list[str]:
    """The command for one of the window's workers, or for a second indexer."""
    if getattr(sys, "frozen", False):  # the bundle's program for the console, whose pipes work on Windows too
        return [str(Path(sys.executable).with_stem("memdesk")), f"--{role}"]
    # -P keeps the working folder off the import path, where a user's own markdown.py would shadow ours.
    return [sys.executable, "-P", "-m", {"worker": "memdesk.worker", "indexer": "memdesk.sync.second_main"}[role]]
