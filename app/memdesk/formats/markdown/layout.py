"""A Markdown text as it stands: its blocks, the place of each, and what a rewrite did to them."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from memdesk.formats.markdown.blocks import Block, block_rows, blocks_in
from memdesk.formats.markdown.nesting import Nesting
from memdesk.model.records import content_keys
from memdesk.model.values import Fields
from memdesk.storage.files.lines import Splice


def anchor(row: str) -> str:
    """What a record notes of the rows next to it, to find its place again."""
    return row.strip()[:120]


class Layout:
    """Where each block of a Markdown text lies. Blocks are known by their number in `blocks`."""

    def __init__(self, rows: Sequence[str]) -> None:
        self.rows = rows
        self.blocks = list(blocks_in(rows))
        self.notes = [number for number, block in enumerate(self.blocks) if not block.is_structure]

    def rows_of(self, number: int) -> Sequence[str]:
        """A block's rows. There are none for a number before the first block or after the last."""
        if not 0 <= number < len(self.blocks):
            return []
        return self.rows[self.blocks[number].start : self.blocks[number].end]

    def end_of(self, number: int) -> int:
        return self.blocks[number].end if number >= 0 else 0

    def start_of(self, number: int) -> int:
        return self.blocks[number].start if number < len(self.blocks) else len(self.rows)

    def above(self, number: int) -> str | None:
        return anchor(self.rows[self.blocks[number - 1].end - 1]) if number else None

    def below(self, number: int) -> str | None:
        return anchor(self.rows[self.blocks[number + 1].start]) if number + 1 < len(self.blocks) else None

    @cached_property
    def nesting(self) -> Nesting:
        return Nesting(self.blocks, self.rows)

    @cached_property
    def number_at(self) -> dict[int, int]:
        """Each block's number, by the line on which it starts."""
        return {block.start: number for number, block in enumerate(self.blocks)}

    @cached_property
    def identities(self) -> list[str]:
        counts = Counter(self.blocks[number].text for number in self.notes)

        def content(block: Block) -> str:
            if block.is_structure:
                return f"\0{block.text}"
            # Twins are told apart by their headings too; a unique line keeps its id when it changes section.
            return "\0".join([block.text, *(h.text for h in block.headings if counts[block.text] > 1)])

        return content_keys([content(block) for block in self.blocks])

    def place_of(self, number: int) -> Fields:
        """What it takes to find a block again, and to put it back as it was."""
        block = self.blocks[number]
        place: Fields = {
            "lines": block.end - block.start,
            "marker": block.marker,
            "section": block.headings[-1].text if block.headings else "",
            "above": self.above(number),
            "below": self.below(number),
            "gap": block.start - self.end_of(number - 1),
            "gap_below": self.start_of(number + 1) - block.end,
            "headings": [[heading.level, heading.text] for heading in block.headings],
            "parents": self.nesting.parent_rows(number),
        }
        if intro := self.nesting.intros[number]:
            place["intro"] = intro
        if (rows := self.rows_of(number)) != block_rows(block.text, block.marker):
            place["rows"] = rows
        return place

    def section_end(self, heading: int, *, after_items: bool) -> int:
        """The last block before the next heading. `after_items`, the end of the last list there, if there is one."""
        last, last_of_list = heading, None
        for number in range(heading + 1, len(self.blocks)):
            block = self.blocks[number]
            if block.heading:
                break
            if block.marker or (last_of_list == last and self.rows[block.start][0].isspace()):
                last_of_list = number
            last = number
        return last_of_list if after_items and last_of_list is not None else last


class Difference(NamedTuple):
    gone: list[int]  # the blocks of the old layout that the new one does not have as they were
    made: list[int]  # and the other way round
    starts: list[int]  # the line of the new layout on which each splice's rows start


def shifted(lines: Sequence[int], splices: Sequence[Splice]) -> list[int]:
    """Where lines that the splices leave alone are afterwards."""
    ends = [splice.end for splice in splices]
    shifts = [0, *accumulate(len(splice.rows) - (splice.end - splice.start) for splice in splices)]
    return [line + shifts[bisect_right(ends, line)] for line in lines]


def compare(old: Layout, new: Layout, splices: Sequence[Splice]) -> Difference:
    starts, shifts = [], [0]
    for splice in splices:
        starts.append(splice.start + shifts[-1])
        shifts.append(shifts[-1] + len(splice.rows) - (splice.end - splice.start))
    gone, kept, passed = [], set(), 0
    for number, block in enumerate(old.blocks):
        while passed < len(splices) and splices[passed].end <= block.start:
            passed += 1
        is_cut = passed < len(splices) and splices[passed].start < block.end
        same = None if is_cut else new.number_at.get(block.start + shifts[passed])
        if same is None or (new.blocks[same].text, new.blocks[same].is_structure) != (block.text, block.is_structure):
            gone.append(number)
        else:
            kept.add(same)
    return Difference(gone, [number for number in range(len(new.blocks)) if number not in kept], starts)
