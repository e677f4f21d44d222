"""Starting another process of Memdesk."""

from __future__ import annotations

import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Literal

from memdesk.model.shell import shell_words


def own_program(role: Literal["worker", "indexer"]) -> list[str]:
    """The command for one of the window's workers, or for a second indexer."""
    if getattr(sys, "frozen", False):  # the bundle's program for the console, whose pipes work on Windows too
        return [str(Path(sys.executable).with_stem("memdesk")), f"--{role}"]
    # -P keeps the working folder off the import path, where a user's own markdown.py would shadow ours.
    return [sys.executable, "-P", "-m", {"worker": "memdesk.worker", "indexer": "memdesk.sync.second_main"}[role]]


@cache
def own_command() -> str:
    """What a user types in a shell to start this Memdesk."""
    beside_python = shutil.which("memdesk", path=Path(sys.executable).parent)
    if beside_python is None or shutil.which("memdesk"):
        return "memdesk"
    return shell_words(beside_python)
