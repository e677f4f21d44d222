"""Finding the list items and paragraphs of a Markdown text, with their lines."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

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
    headings: tuple[Heading, ...]  # those it stands under, outermost first
    parent: str  # the first line of the item that it is nested in
    lead: str  # headings and front matter above it that would otherwise belong to no record


def front_matter_end(rows: Sequence[str]) -> int:
    """The first line after the front matter, or 0 without any."""
    if len(rows) > 2 and rows[0].rstrip() == "---" and _FRONT_MATTER_KEY.match(rows[1]):
        return next((i + 1 for i in range(2, len(rows)) if rows[i].rstrip() in ("---", "...")), 0)
    return 0


def scan(rows: Sequence[str]) -> tuple[list[Block], list[Heading]]:
    blocks: list[Block] = []
    headings: list[Heading] = []
    above: tuple[Heading, ...] = ()
    open_items: list[tuple[int, str]] = []
    line = front_matter_end(rows)
    lead = list(rows[1 : line - 1]) if line else []
    while line < len(rows):
        row = rows[line]
        if found := _HEADING.match(row):
            heading = Heading(line, len(found[1]), _heading_text(found[2] or ""))
            above = (*(outer for outer in above if outer.level < heading.level), heading)
            headings.append(heading)
            lead.append(heading.text)
            open_items = []
        if found or not row.strip() or _RULE.match(row):
            line += 1
            continue
        item = _MARKER.match(row)
        marker = item[0] if item else ""
        depth = len(item[1].expandtabs(4)) if item else 0
        end = _block_end(rows, line, marker)
        text = block_text(rows[line:end], marker)
        open_items = [outer for outer in open_items if outer[0] < depth]
        parent = open_items[-1][1] if open_items else ""
        if item:
            open_items.append((depth, text.partition("\n")[0]))
        if text:
            blocks.append(Block(line, end, marker, text, above, parent, "\n".join(lead)))
            lead = []
        line = end
    return blocks, headings


def _heading_text(text: str) -> str:
    bare = text.strip().rstrip("#")
    return bare.strip() if bare.endswith(" ") else text.strip()


def _block_end(rows: Sequence[str], start: int, marker: str) -> int:
    if not marker and _FENCE.match(rows[start]):
        return _fence_end(rows, start)
    indent = _indent(marker)
    end = start + 1
    while end < len(rows):
        line = end
        while marker and line < len(rows) - 1 and not rows[line].strip():
            line += 1
        row = rows[line]
        belongs = bool(marker) and row.startswith((indent, "\t"))
        if not row.strip() or (line > end and not belongs) or _MARKER.match(row) or _HEADING.match(row):
            break
        if _RULE.match(row) or (_FENCE.match(row) and not belongs):
            break
        end = _fence_end(rows, line) if _FENCE.match(row) else line + 1
    return end


def _fence_end(rows: Sequence[str], start: int) -> int:
    """A fence that is never closed is taken as one line, so that it does not swallow the notes added after it."""
    opening = _FENCE.match(rows[start])
    assert opening is not None
    fence = opening[1]
    closing = (i for i in range(start + 1, len(rows)) if rows[i].strip().startswith(fence))
    return next((i + 1 for i in closing if not rows[i].strip().strip(fence[0])), start + 1)


def _indent(marker: str) -> str:
    return re.sub(r"[^\t]", " ", marker)


def block_text(rows: Sequence[str], marker: str) -> str:
    indent = _indent(marker)
    rest = (row[len(indent) :] if row.startswith(indent) else row.lstrip() for row in rows[1:])
    return "\n".join(row.rstrip() for row in (rows[0][len(marker) :], *rest))


def block_rows(text: str, marker: str, old_rows: Sequence[str] = ()) -> list[str]:
    """The rows for `text` under a marker. A line that reads as before keeps its exact spelling."""
    old_lines = block_text(old_rows, marker).split("\n") if old_rows else []
    spelling = dict(zip(old_lines[1:], old_rows[1:], strict=True))
    first, *rest = text.split("\n")
    bullet = marker if not marker or marker[-1].isspace() else marker + " "
    head = old_rows[0] if old_lines[:1] == [first] else bullet + first
    return [head, *(spelling.get(line, _indent(bullet) + line if line else "") for line in rest)]
