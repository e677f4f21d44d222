"""Memdesk's own folder, for the window, which keeps its layout there."""

from __future__ import annotations

import os
from pathlib import Path

from memdesk.storage.home import find_home, prepare_home


def own_home(home: str | os.PathLike[str] | None) -> Path:
    found = find_home(home)
    prepare_home(found)
    return found


def demo_folder(home: Path) -> Path:
    """Where a demo's stores lie, beside its throwaway home."""
    return home.with_name("lab")
