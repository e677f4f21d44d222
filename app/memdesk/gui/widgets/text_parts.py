"""A long text as parts, since Qt takes seconds to lay out megabytes."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from memdesk.gui.widgets.basics import ShortLabel, button, row

_PART = 12_000
# A text up to this long is one part.
_LONGEST_WHOLE = 70_000


class TextPart(NamedTuple):
    """A text is `head + body + tail`."""

    head: str = ""
    body: str = ""
    tail: str = ""
    first_line: int = 0


def part_at(text: str, offset: int) -> TextPart:
    """The part that starts at the line of `offset`, or at `offset` itself in a very long line."""
    if len(text) <= _LONGEST_WHOLE:
        return TextPart(body=text)
    offset = max(0, min(offset, len(text) - 1))
    start = text.rfind("\n", max(0, offset - _PART // 2), offset) + 1 or (offset if offset > _PART // 2 else 0)
    end = text.find("\n", start + _PART, start + _PART * 3 // 2)
    end = start + _PART if end < 0 else end
    if text[end - 1 : end + 1] == "\r\n":
        end -= 1
    return TextPart(text[:start], text[start:end], text[end:], text.count("\n", 0, start))


def part_after(text: str, part: TextPart) -> TextPart:
    line_end = 2 if part.tail.startswith("\r\n") else 1
    return part_at(text, len(text) - len(part.tail) + line_end)


def part_before(text: str, part: TextPart) -> TextPart:
    return part_at(text, len(part.head) - _PART + 1)


def offset_of_line(text: str, line: int) -> int:
    offset = 0
    while line > (count := text.count("\n", offset, offset + _PART)) and offset < len(text):
        offset, line = offset + _PART, line - count
    for _ in range(line):
        offset = text.find("\n", offset) + 1 or len(text)
    return offset


class Pager(QWidget):
    def __init__(self, parent: QWidget, turn: Callable[[int], None]) -> None:
        super().__init__(parent)
        self.place = ShortLabel(tone="small")
        self.earlier, self.later = (
            button("Earlier", lambda: turn(-1), "quiet"),
            button("Later", lambda: turn(1), "quiet"),
        )
        self.setLayout(row(self.place, None, self.earlier, self.later, spacing=2, margins=(6, 2, 2, 2)))

    def show_place(self, before: int, shown: int, after: int) -> None:
        self.place.setText(f"A long text: {(before + shown) / (before + shown + after or 1):.1%} through")
        self.earlier.setEnabled(before > 0)
        self.later.setEnabled(after > 0)
        self.setVisible(bool(before or after))
