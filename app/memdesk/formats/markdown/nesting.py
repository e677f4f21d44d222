"""What each block of a Markdown text stands under: its headings, its list's introduction and its parent items."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import cached_property
from typing import NamedTuple

from memdesk.formats.markdown.blocks import Block, Section, depth_of, marker_of, section_in, section_of
from memdesk.model.records import digest
from memdesk.model.values import Fields

# Every child notes its parent's first line, so a longer line is noted as a mark and its digest.
_LONGEST_NOTED = 400
_DIGESTED = "\0"


class Context(NamedTuple):
    """What a line stands under. The same line in another context says something else."""

    section: Section
    intro: str  # the last line of the paragraph that introduces its list
    parents: tuple[str, ...]  # the first lines of the items that it is nested in, outermost first, without markers

    def inside(self, row: str) -> Context:
        """The context of the children of an item in this one."""
        return self._replace(parents=(*self.parents, without_marker(row)))


def context_in(place: Fields) -> Context | None:
    """The context noted in a record's `extra`. None for a record that was stored before Memdesk noted parents."""
    if "parents" not in place:
        return None
    return Context(section_in(place), place.get("intro", ""), tuple(map(without_marker, place["parents"])))


def without_marker(row: str) -> str:
    return row[len(marker_of(row)) :].strip()


def noted(row: str) -> str:
    row = row.rstrip()
    return row if len(row) <= _LONGEST_NOTED else marker_of(row) + _DIGESTED + digest(without_marker(row))


def is_noted_in_full(row: str) -> bool:
    return _DIGESTED not in row


class Nesting:
    """Which list item is nested in which. Blocks are known by their number. An empty item can be a parent too."""

    def __init__(self, blocks: Sequence[Block], rows: Sequence[str]) -> None:
        self._blocks = blocks
        self.first_rows = [noted(rows[block.start]) for block in blocks]
        self.depths = [depth_of(row) for row in self.first_rows]
        self.is_item = [bool(marker_of(row)) for row in self.first_rows]
        self.parent: list[int | None] = []
        self.intros: list[str] = []
        self._intros_below: list[str] = []  # for a list that comes right after the block
        open_items, intro = list[int](), ""
        for number, block in enumerate(blocks):
            self.parent.append(self._parent_among(open_items, number))
            if self.is_item[number]:
                open_items.append(number)
            ends_list = not self.is_item[number] and self.parent[-1] is None
            self.intros.append("" if ends_list else intro)
            if ends_list:
                is_prose = not (block.is_structure or block.text.lstrip().startswith(("```", "~~~")))
                intro = noted(rows[block.end - 1].strip()) if is_prose else ""
            self._intros_below.append(intro)

    def _parent_among(self, open_items: list[int], number: int) -> int | None:
        """Also takes the items that this block ends out of `open_items`."""
        depth = 0 if self._blocks[number].heading else self.depths[number]
        while open_items and self.depths[open_items[-1]] >= depth:
            open_items.pop()
        return open_items[-1] if open_items else None

    def parents_of(self, number: int) -> list[int]:
        """The items that a block is nested in, outermost first."""
        parents, parent = [], self.parent[number]
        while parent is not None:
            parents.append(parent)
            parent = self.parent[parent]
        return parents[::-1]

    def parent_rows(self, number: int) -> list[str]:
        return [self.first_rows[parent] for parent in self.parents_of(number)]

    def context_of(self, number: int) -> Context:
        parents = tuple(map(without_marker, self.parent_rows(number)))
        return Context(section_of(self._blocks[number].headings), self.intros[number], parents)

    def open_after(self, number: int) -> list[str]:
        """The first rows of the items that something right after this block could be nested in."""
        if number < 0:
            return []
        return self.parent_rows(number) + ([self.first_rows[number]] if self.is_item[number] else [])

    def context_after(self, number: int, depth: int) -> Context:
        """The context that an item of this depth would have right after this block."""
        if number < 0:
            return Context((), "", ())
        parents = tuple(without_marker(row) for row in self.open_after(number) if depth_of(row) < depth)
        return Context(section_of(self._blocks[number].headings_after), self._intros_below[number], parents)

    @cached_property
    def ends(self) -> dict[Context, int]:
        """Each context that the text has, even an empty one, with the last block before that context ends."""
        ends = {Context((), "", ()): -1}
        for number, block in enumerate(self._blocks):
            context = Context(section_of(block.headings_after), self._intros_below[number], ())
            ends[context] = number
            for row in self.open_after(number):
                context = context.inside(row)
                ends[context] = number
        return ends

    def parents_to_keep(self, removed: Container[int]) -> tuple[set[int], list[int]]:
        """The removed items whose children would pass to a neighbour, and the blocks that gain a parent anyway."""
        kept, adopted, open_items = set[int](), [], list[int]()
        for number in range(len(self._blocks)):
            if number in removed:
                continue
            if self._parent_among(open_items, number) not in (None, self.parent[number]):
                open_items = self.parents_of(number)
                kept.update(parent for parent in open_items if parent in removed)
                if not open_items:
                    adopted.append(number)
            if self.is_item[number]:
                open_items.append(number)
        return kept, adopted
