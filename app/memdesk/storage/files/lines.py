"""Changing lines of a text while every other line keeps its bytes, line end included."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memdesk.model.merging import hunks

# Not str.splitlines(): stores hold U+2028 and form feeds inside a line.
_BREAK = re.compile(r"(\r\n|\r|\n)")


def with_plain_breaks(text: str) -> str:
    return _BREAK.sub("\n", text) if "\r" in text else text


class Splice(NamedTuple):
    """Put `rows` in place of rows `start` to `end`."""

    start: int
    end: int
    rows: Sequence[str] = ()


class Lines:
    """A text as `rows` without their ends. After a final line end comes one empty row."""

    def __init__(self, text: str) -> None:
        self._is_plain = "\r" not in text
        pieces = [] if self._is_plain else _BREAK.split(text)
        self.rows: list[str] = text.split("\n") if self._is_plain else pieces[0::2]
        self._ends: list[str] = [*pieces[1::2], ""]
        self._usual = "\n" if self._is_plain else Counter(pieces[1::2]).most_common(1)[0][0]

    def replace(self, start: int, end: int, rows: Sequence[str]) -> None:
        """Put `rows` in place of rows `start` to `end`."""
        for hunk in reversed(hunks(self.rows[start:end], rows)):
            old = slice(start + hunk.start, start + hunk.end)
            new = rows[hunk.new_start : hunk.new_end]
            self._ends[old] = [*self._ends[old], *[self._usual] * len(new)][: len(new)]
            self.rows[old] = new

    def splice(self, splices: Sequence[Splice]) -> None:
        """Many replacements in one pass. They are in order, do not overlap, and count the rows as they are now."""
        rows: list[str] = []
        ends: list[str] = []
        done = 0
        for splice in splices:
            for hunk in hunks(self.rows[splice.start : splice.end], splice.rows):
                start, end = splice.start + hunk.start, splice.start + hunk.end
                new = splice.rows[hunk.new_start : hunk.new_end]
                rows += [*self.rows[done:start], *new]
                ends += [*self._ends[done:start], *[*self._ends[start:end], *[self._usual] * len(new)][: len(new)]]
                done = end
        self.rows, self._ends = [*rows, *self.rows[done:]], [*ends, *self._ends[done:]]

    def remove(self, start: int, end: int) -> None:
        """Remove rows. If they were last and had no final line end, the row before them keeps its own."""
        self.replace(start, end, [""] if end == len(self.rows) else [])

    def rearrange(self, rows: Sequence[int | str]) -> None:
        """Make these the rows, in one pass. A number stands for that row, with its line end."""
        if not self._is_plain:
            self._ends = [self._ends[row] if isinstance(row, int) else self._usual for row in rows]
        self.rows = [self.rows[row] if isinstance(row, int) else row for row in rows]

    def text(self) -> str:
        if self._is_plain:
            return "\n".join(self.rows)
        pieces, previous = [], ""
        for row, end in zip(self.rows[:-1], self._ends, strict=False):
            piece = row + (end or self._usual)
            # An empty LF line after a CR would read as a single CRLF.
            previous = "\r\n" if piece == "\n" and previous.endswith("\r") else piece
            pieces.append(previous)
        return "".join([*pieces, *self.rows[-1:]])


def rewrite_lines(text: str, wanted: str) -> str:
    """The text `wanted`, with the line ends that `text` has."""
    lines = Lines(text)
    lines.replace(0, len(lines.rows), with_plain_breaks(wanted).split("\n"))
    return lines.text()
