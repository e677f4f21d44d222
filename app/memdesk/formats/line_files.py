"""Shared by the formats whose file is a list of lines."""

from __future__ import annotations

from memdesk.model.merging import merge_text
from memdesk.storage.files.lines import rewrite_lines, with_plain_breaks
from memdesk.storage.files.replacing import Merging


def _merge(original: str, theirs: str, ours: str) -> str:
    merged, clashed = merge_text(*map(with_plain_breaks, (original, ours, theirs)))
    if clashed:
        raise ValueError("both changed the same line")
    return rewrite_lines(ours, merged)


BY_LINE = Merging(_merge, grows=True)
