"""Insights as Markdown, and putting them into a file whose other text is the user's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date

from memdesk.formats.markdown.blocks import front_matter_end, scan
from memdesk.model.insights import LINK, Insights
from memdesk.model.records import digest

_TITLE = "# Research Insights - "
_BYLINE = re.compile(r"\*Computed by Memdesk \(.*; edition (\w+)\)")


def spelled(insights: Insights, day: date) -> tuple[str, list[str]]:
    """The block's handle and its lines. The handle's evidence is the lines, which tells them from later additions."""
    body = []
    for section in insights.sections:
        items = [f"- {_as_text(s.text)} ([records]({LINK}{s.handle}))" for s in section.statements]
        body += ["", f"## {section.title}", "", *(items or [section.lack])]
    handle = digest(str(day), insights.basis, *body)[:8]
    return handle, [f"{_TITLE}{day}", "", f"*Computed by Memdesk ({insights.basis}; edition {handle})*", *body]


def _as_text(text: str) -> str:
    """A record's words must not become a link or a new line."""
    return re.sub(r"[\\\[\]*`]", r"\\\g<0>", " ".join(text.split()))


def merged(text: str, block: Sequence[str], generated: Callable[[str], Sequence[str]]) -> str:
    """The block goes on top, in place of our last one. A line that was added to that, or changed, keeps its section."""
    rows = text.split("\n") if text.strip() else []
    by_hand: dict[str, list[str]] = defaultdict(list)
    for number, row in enumerate(rows):
        if (found := _BYLINE.match(row)) and (old := set(generated(found[1])) - {""}):
            start = next((n for n in range(number, -1, -1) if rows[n].startswith(_TITLE) and rows[n] in old), number)
            end = next((h.line for h in scan(rows)[1] if h.level == 1 and h.line > number), len(rows))
            section = ""
            for line in rows[start:end]:
                if line not in old:
                    by_hand[section].append(line)
                elif line.startswith("## "):
                    section = line
            del rows[start:end]
            break

    top = front_matter_end(rows)
    result, section = rows[:top], ""
    for line in (*block, "## "):
        if line.startswith("## "):
            own = "\n".join(by_hand[section]).strip("\n")
            result = [*"\n".join(result).rstrip("\n").split("\n"), "", *([own, ""] if own else [])]
            section = line
        result.append(line)
    return "\n".join([*result[:-1], *rows[top:]]).rstrip("\n") + "\n"
