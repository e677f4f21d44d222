"""Finding the notes of a Markdown text (its list items, paragraphs and code) and the structure between them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from memdesk.model.merging import hunks
from memdesk.model.values import Fields

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+(.*)|$)")
_RULE = re.compile(r" {0,3}(?:(?:-[ \t]*){3,}|(?:\*[ \t]*){3,}|(?:_[ \t]*){3,}|=+[ \t]*)$")
_MARKER = re.compile(r"([ \t]*)(?:[-*+]|\d{1,9}[.)])(?:[ \t\xa0]+|$)")
_FENCE = re.compile(r"[ \t]*(`{3,}(?!.*`)|~{3,})")
_FRONT_MATTER_KEY = re.compile(r"[\w-]+\s*:")


@dataclass(frozen=True, slots=True)
class Heading:
    line: int
    level: int
    text: str


@dataclass(frozen=True, slots=True)
class Block:
    start: int
    end: int
    marker: str  # a list item's indent and bullet; empty for a paragraph
    text: str
    headings: tuple[Heading, ...]  # those in force where it starts, outermost first
    parent: str = ""  # the first line of the item that it is nested in
    lead: str = ""  # headings and front matter above it that would otherwise belong to no record
    is_structure: bool = False  # a heading, a rule, an empty item or the front matter: no note
    heading: Heading | None = None  # if it is one

    @property
    def headings_after(self) -> tuple[Heading, ...]:
        if self.heading is None:
            return self.headings
        return (*(outer for outer in self.headings if outer.level < self.heading.level), self.heading)


# The level and text of the headings that something stands under, outermost first.
Section = tuple[tuple[int, str], ...]


def section_of(headings: Iterable[Heading]) -> Section:
    return tuple((heading.level, heading.text) for heading in headings)


def section_in(place: Fields) -> Section:
    return tuple((level, text) for level, text in place["headings"])


def front_matter_end(rows: Sequence[str]) -> int:
    """The first line after the front matter, or 0 without any."""
    if len(rows) > 2 and rows[0].rstrip() == "---" and _FRONT_MATTER_KEY.match(rows[1]):
        return next((i + 1 for i in range(2, len(rows)) if rows[i].rstrip() in ("---", "...")), 0)
    return 0


def scan(rows: Sequence[str]) -> tuple[list[Block], list[Heading]]:
    """The notes and the headings."""
    blocks = list(blocks_in(rows))
    return [block for block in blocks if not block.is_structure], [block.heading for block in blocks if block.heading]


def blocks_in(rows: Sequence[str]) -> Iterator[Block]:
    """Split the rows into blocks. Every row that is not blank is in exactly one block."""
    above: tuple[Heading, ...] = ()
    open_items: list[tuple[int, str]] = []
    line = front_matter_end(rows)
    lead = list(rows[1 : line - 1]) if line else []
    if line:
        yield Block(0, line, "", block_text(rows[:line], ""), (), is_structure=True)
    while line < len(rows):
        row = rows[line]
        found = _HEADING.match(row)
        if found or _RULE.match(row):
            heading = Heading(line, len(found[1]), _heading_text(found[2] or "")) if found else None
            block = Block(line, line + 1, "", row.rstrip(), above, is_structure=True, heading=heading)
            yield block
            if heading:
                above, open_items = block.headings_after, []
                lead.append(heading.text)
            line += 1
        elif not row.strip():
            line += 1
        else:
            item = _MARKER.match(row)
            marker = item[0] if item else ""
            end = _block_end(rows, line, marker)
            text = block_text(rows[line:end], marker)
            open_items = [outer for outer in open_items if outer[0] < depth_of(marker)]
            parent = open_items[-1][1] if open_items else ""
            if item:
                open_items.append((depth_of(marker), text.partition("\n")[0]))
            if text:
                yield Block(line, end, marker, text, above, parent, "\n".join(lead))
                lead = []
            else:
                yield Block(line, end, "", row.rstrip(), above, is_structure=True)
            line = end


def depth_of(row: str) -> int:
    """How far a row, or a list item's marker, is indented."""
    return len(row[: len(row) - len(row.lstrip(" \t"))].expandtabs(4))


def marker_of(row: str) -> str:
    """The indent and bullet of a row that starts a list item, or else nothing."""
    item = _MARKER.match(row)
    return item[0] if item and not _RULE.match(row) else ""


def run_together(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether the first of the lower rows would be read as more of the upper block."""
    if not (upper and lower and lower[0].strip()):
        return False
    return all(block.start != len(upper) for block in blocks_in([*upper, lower[0]]))


def _heading_text(text: str) -> str:
    bare = text.strip().rstrip("#")
    return bare.strip() if bare.endswith(" ") else text.strip()


def _block_end(rows: Sequence[str], start: int, marker: str) -> int:
    indent = _indent(marker)
    end = start + 1
    if fence := _FENCE.match(rows[start], len(marker)):
        end = _fence_end(rows, start, fence[1], indent)
        if not marker:
            return end
    while end < len(rows):
        line = end
        while marker and line < len(rows) - 1 and not rows[line].strip():
            line += 1
        row = rows[line]
        # What is indented under an item is part of it, also if it looks like a heading or a rule.
        belongs = bool(marker) and row.startswith((indent, "\t"))
        if not row.strip() or _MARKER.match(row):
            break
        fence = _FENCE.match(row)
        if not belongs and (line > end or fence or _HEADING.match(row) or _RULE.match(row)):
            break
        end = _fence_end(rows, line, fence[1], indent) if fence else line + 1
    return end


def _fence_end(rows: Sequence[str], start: int, fence: str, indent: str) -> int:
    """A fence that is never closed is taken as one line, so that it does not swallow the notes after it.

    One in a list item, which `indent` is for, must be closed before that item has plainly ended.
    """
    for line in range(start + 1, len(rows)):
        row = rows[line]
        is_outside = bool(indent and row.strip()) and not row.startswith((indent, "\t"))
        if is_outside and (not rows[line - 1].strip() or _MARKER.match(row) or _HEADING.match(row)):
            break
        if row.strip().startswith(fence) and not row.strip().strip(fence[0]):
            return line + 1
    return start + 1


def _indent(marker: str) -> str:
    return re.sub(r"[^\t]", " ", marker)


def block_text(rows: Sequence[str], marker: str) -> str:
    indent = _indent(marker)
    rest = (row[len(indent) :] if row.startswith(indent) else row.lstrip() for row in rows[1:])
    return "\n".join(row.rstrip() for row in (rows[0][len(marker) :], *rest))


def block_rows(text: str, marker: str, old_rows: Sequence[str] = ()) -> list[str]:
    """The rows for `text` under a marker, in place of `old_rows`.

    A line that reads as before keeps its exact spelling. A changed one keeps the spaces at its end, which are a line
    break in Markdown.
    """
    lines = text.split("\n")
    bullet = marker if not marker or marker[-1].isspace() else marker + " "
    rows = [bullet + lines[0], *(_indent(bullet) + line if line else "" for line in lines[1:])]
    if not old_rows:
        return rows
    old_lines = block_text(old_rows, marker).split("\n")
    spelling = dict(zip(old_lines[1:], old_rows[1:], strict=True))
    for number, line in enumerate(lines[1:], 1):
        rows[number] = spelling.get(line, rows[number])
    if lines[0] == old_lines[0]:
        rows[0] = old_rows[0]
    for hunk in hunks(old_lines, lines):
        for old, new in zip(range(hunk.start, hunk.end), range(hunk.new_start, hunk.new_end), strict=False):
            if lines[new] and old_lines[old] and rows[new] == rows[new].rstrip():
                rows[new] += old_rows[old][len(old_rows[old].rstrip()) :]
    return rows
