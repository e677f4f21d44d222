"""Telling the user that the history was lost or damaged. A notice is a file, shown until they delete it."""

from __future__ import annotations

import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memdesk.model.values import printable

FOLDER = "damaged"
# The suffix of a file that holds the values which could not be read.
DAMAGED_VALUES = ".damaged"


def new_path(home: Path, suffix: str) -> Path:
    (home / FOLDER).mkdir(mode=0o700, exist_ok=True)
    return home / FOLDER / f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}{suffix}"


def add_notice(home: Path, sentence: str) -> None:
    new_path(home, ".txt").write_text(printable(sentence), encoding="utf-8")


def notices(home: Path) -> list[str]:
    found = []
    for path in sorted((home / FOLDER).glob("*.txt")):
        with suppress(OSError):
            found.append(f"{path.read_text('utf-8', 'replace')}. To end this message, delete {home / FOLDER}")
    return list(dict.fromkeys(found))
