"""Putting an edited text back into a message that stores it as several blocks."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.model.errors import InvalidEditError
from memdesk.model.merging import hunks
from memdesk.model.values import ABSENT, FieldPath, Fields, value_at, with_value

_BLANK_LINE = "\n\n"


def spread_text(fields: Fields, paths: list[FieldPath], text: str) -> Fields:
    """The texts at `paths` were shown joined by blank lines. Each paragraph goes back to the block that it came from.

    A block that loses all its text is taken out of its list, because providers refuse an empty one.
    """
    if not paths:
        raise InvalidEditError("this item has no text of its own; change one of its fields instead")
    old_texts = [value_at(fields, path) for path in paths]
    new_texts = _divided_like(old_texts, text) if len(paths) > 1 else [text]
    # From the end, so that taking a block out moves none of those that are still to come.
    for path, old, new in reversed(list(zip(paths, old_texts, new_texts, strict=True))):
        block = _block_of(path)
        is_emptied = old.strip() and not new.strip() and text.strip()
        if is_emptied and block and sum(_block_of(other) == block for other in paths) == 1:
            fields = with_value(fields, block, ABSENT)
        else:
            fields = with_value(fields, path, new)
    return fields


def _divided_like(old_texts: Sequence[str], text: str) -> list[str]:
    """Cut the text into one part for each of the old texts."""
    old, old_owners = list[str](), list[int]()
    for number, old_text in enumerate(old_texts):
        paragraphs = old_text.split(_BLANK_LINE)
        old += paragraphs
        old_owners += [number] * len(paragraphs)
    new = text.split(_BLANK_LINE)
    owners = old_owners if len(new) == len(old) else _owners_after_edit(old, old_owners, new)
    parts: list[list[str]] = [[] for _ in old_texts]
    for paragraph, owner in zip(new, owners, strict=True):
        parts[owner].append(paragraph)
    return [_BLANK_LINE.join(part) for part in parts]


def _owners_after_edit(old: Sequence[str], old_owners: Sequence[int], new: Sequence[str]) -> list[int]:
    """A rewritten paragraph stays in its block, and an added one joins the paragraph before it."""
    owners, done = list[int](), 0
    for hunk in hunks(old, new):
        size = hunk.new_end - hunk.new_start
        rewritten = old_owners[hunk.start : hunk.end][:size]
        owners += [*old_owners[done : hunk.start], *rewritten]
        owners += [owners[-1] if owners else 0] * (size - len(rewritten))
        done = hunk.end
    return [*owners, *old_owners[done:]]


def _block_of(path: FieldPath) -> FieldPath | None:
    """The item of a list that holds the text at this path. None for a text that is in no list."""
    return path[:2] if len(path) > 1 and isinstance(path[1], int) else None
