"""What Claude Code makes of a Markdown file before it gives it to the model."""

from __future__ import annotations

import re
from itertools import pairwise
from pathlib import Path

from memdesk.formats.loading import Loaded, javascript_length, outside_code
from memdesk.model.previews import Fate, Unseen

MOST_LINES, MOST_CHARACTERS = 200, 25_000
_FRONT_MATTER = re.compile(r"---[ \t\r]*\n(?:.*?\n)??---\s*?(?:\n|\Z)", re.DOTALL)
# A comment that is indented belongs to a list item, and stays.
_BLOCK_COMMENT = re.compile(r"^<!--.*?-->(?:[ \t\r]*(?:\n|\Z)(?:\r?\n)*)?", re.MULTILINE | re.DOTALL)


def front_matter_of(text: str) -> str:
    found = _FRONT_MATTER.match(text.removeprefix("\ufeff"))
    return found[0] if found else ""


def kept_lines(text: str) -> list[tuple[int, str]]:
    """Each line with its number. Front matter, block comments and blank lines at either end are left out."""
    text = text.removeprefix("\ufeff")
    front = front_matter_of(text)
    dropped = [(0, len(front)), *(c.span() for c in _BLOCK_COMMENT.finditer(outside_code(text), len(front)))]
    lines, number = list[tuple[int, str]](), 0
    for (start, end), (stop, _) in pairwise([*dropped, (len(text), 0)]):
        number += text.count("\n", start, end)
        rows = text[end:stop].split("\n")
        lines += enumerate(rows if stop == len(text) else rows[:-1], number)
        number += len(rows) - 1
    if dropped[1:]:
        lines = [(number, row.removesuffix("\r")) for number, row in lines]
    filled = [place for place, (_, row) in enumerate(lines) if row.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def body_of(text: str) -> str:
    return "\n".join(row for _, row in kept_lines(text)).strip()


def index_as_loaded(path: Path, text: str) -> Loaded:
    """The start of MEMORY.md, which is all that a session is given."""
    lines, body = kept_lines(text), body_of(text)
    given = "\n".join(body.split("\n")[:MOST_LINES])
    reason = f"Claude Code loads only the first {MOST_LINES} lines"
    if javascript_length(given) > MOST_CHARACTERS:
        head = given.encode("utf-16-le", "surrogatepass")[: MOST_CHARACTERS * 2 + 2].decode("utf-16-le", "ignore")
        given = head.rpartition("\n")[0] or head[:-1]
        reason = f"Claude Code loads only the first {MOST_CHARACTERS:,} characters"
    if given == body:
        return Loaded(path, given)
    whole_lines = given.count("\n") + (body[len(given)] == "\n")
    first_cut, last = lines[whole_lines][0], lines[-1][0]
    return Loaded(path, given, Fate.SHORTENED, reason, [Unseen(first_cut, last + 1, reason)])
