"""Pieces that have only moved, as when a line above them was deleted. Their records are renumbered without parsing."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from memdesk.formats.pieces import START_MARK


class Shift(NamedTuple):
    ids: list[str]
    distance: int


class MovablePieces:
    """The pieces in the index whose digests end in the position at which they start."""

    def __init__(self, known: Iterable[str]) -> None:
        self._by_content = {name.partition(START_MARK)[0]: name for name in known if START_MARK in name}

    def earlier(self, name: str) -> tuple[str, int] | None:
        """The digest under which the index has this piece, and how far the piece has moved since."""
        content, _, start = name.partition(START_MARK)
        old = self._by_content.get(content)
        return (old, int(start) - int(old.partition(START_MARK)[2])) if old and start else None


def shift_records(connection: Connection, shifts: Sequence[Shift]) -> None:
    """A record's digest covers its position, so it is cleared, and made anew when its piece is next parsed."""
    connection.executemany(
        "UPDATE records SET position = position + ?, digest = '' WHERE id IN (SELECT value FROM json_each(?))",
        [(shift.distance, json.dumps(shift.ids)) for shift in shifts],
    )
