"""Finding the spot at which deleted Markdown records go back, in a text that may have changed since.

A deleted record has noted the rows above and below it, its headings, and the items that it was nested in. The spot is
beside one of those rows if it is still there, or else at the end of its section. If a list item would have another
parent there, the spot moves to its old parent.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from memdesk.formats.markdown.blocks import (
    Section,
    block_rows,
    depth_of,
    front_matter_end,
    marker_of,
    section_in,
    section_of,
)
from memdesk.formats.markdown.layout import Layout, anchor
from memdesk.formats.markdown.nesting import Context, context_in, noted, without_marker
from memdesk.model.records import Record

# Records that stood one after the other.
Run = list[Record]


class Spot(NamedTuple):
    line: int  # the row to insert before; the one above it is not blank
    needs_headings: bool = False  # its section has gone, and must be made again
    needs_parents: bool = False  # so must the items that it was nested in


def rows_of(record: Record) -> list[str]:
    """The record's rows, as they were spelled in the file."""
    return list(record.extra.get("rows") or block_rows(record.fields["text"], record.extra["marker"]))


def _with_any_marker(row: str | None) -> str | None:
    """An anchor that still matches after a list was renumbered or given other bullets."""
    return f"- {without_marker(row)[:100]}" if row and marker_of(row) else row


class _Neighbours:
    """The lines at which records could go, by the rows that would then be next to them and by the section."""

    def __init__(self, layout: Layout, spelled: Callable[[str], str | None]) -> None:
        """`spelled` gives the form in which rows are compared. The section None stands for any."""
        self.between = defaultdict[tuple[str | None, str | None, Section], list[int]](list)
        self.under = defaultdict[tuple[str | None, Section | None], list[int]](list)
        self.over = defaultdict[tuple[str | None, Section | None], list[int]](list)
        previous, line_after_previous = None, 0
        for number, block in enumerate(layout.blocks):
            before, after = section_of(block.headings), section_of(block.headings_after)
            for line in range(block.start, block.end):
                if row := spelled(anchor(layout.rows[line])):
                    self.between[previous, row, before].append(line_after_previous)
                    previous, line_after_previous = row, line + 1
                    for section in (after, None):
                        self.under[row, section].append(block.end)
            for section in (before, None):
                self.over[spelled(anchor(layout.rows[block.start])), section].append(layout.end_of(number - 1))


class Spots:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._block_at = {line: n for n, block in enumerate(layout.blocks) for line in range(block.start, block.end)}
        self._neighbours = _Neighbours(self._layout, lambda row: row)
        self._planned_parents: dict[Context, Spot] = {}  # where the parents go that the text does not have yet
        self._headings: dict[Section, int] = {}  # the block that starts each section
        self._texts = {(block.text, section_of(block.headings)) for block in layout.blocks}
        self._section_ends: dict[tuple[Section, bool], int] = {}
        self._outer_section_ends: dict[Section, int] = {}
        for number, block in enumerate(layout.blocks):
            if block.heading:
                self._headings.setdefault(section_of(block.headings_after), number)

    @cached_property
    def _neighbours_with_any_marker(self) -> _Neighbours:
        return _Neighbours(self._layout, _with_any_marker)

    @cached_property
    def _contexts_in_any_section(self) -> dict[tuple[str, tuple[str, ...]], list[Context]]:
        found = defaultdict(list)
        for context in self._layout.nesting.ends:
            found[context.intro, context.parents].append(context)
        return found

    def block_above(self, line: int) -> int:
        return self._block_at.get(line - 1, -1)

    def spot_for(self, run: Run, expected: int) -> Spot:
        """Of equally good spots, the one nearest to the line `expected`."""
        spot = self._in_its_context(run, self._by_neighbours(run, expected))
        for record in run:
            if record.extra["marker"] and (context := context_in(record.extra)):
                of_children = context.inside(noted(rows_of(record)[0]))
                self._planned_parents[context] = self._planned_parents[of_children] = spot
        return spot

    def _in_its_context(self, run: Run, spot: Spot) -> Spot:
        """The spot, or a better one if the item would have another parent or introduction there."""
        layout, nesting, first = self._layout, self._layout.nesting, run[0]
        wanted, above = context_in(first.extra), self.block_above(spot.line)
        if wanted is None or not first.extra["marker"] or not (wanted.intro or wanted.parents):
            return spot
        if spot.needs_headings:
            return spot._replace(needs_parents=True)
        there = nesting.context_after(above, depth_of(first.extra["marker"]))
        if (there.intro, there.parents) == (wanted.intro, wanted.parents):
            return spot
        if wanted in nesting.ends:
            return Spot(layout.end_of(nesting.ends[wanted]))
        alike = self._contexts_in_any_section.get((wanted.intro, wanted.parents), [])
        if len(alike) == 1 and not wanted.section:  # the text has since got a heading above it
            return Spot(layout.end_of(nesting.ends[alike[0]]))
        if not wanted.parents or self._is_beside_a_sibling(run, above):
            return spot
        if wanted in self._planned_parents:
            return self._planned_parents[wanted]._replace(needs_parents=True)
        if there.parents == wanted.parents:
            return spot
        return self._spot_for_new_parents(wanted, there, above)

    def _spot_for_new_parents(self, wanted: Context, there: Context, above: int) -> Spot:
        """The item's parent has gone. It is made again where it does not come between another item and its children.

        That is in the innermost ancestor that is left, or else after the list item that the block `above` is part of.
        """
        nesting = self._layout.nesting
        outer = [wanted._replace(parents=wanted.parents[:n]) for n in range(len(wanted.parents) - 1, 0, -1)]
        last = next((nesting.ends[context] for context in outer if context in nesting.ends), None)
        if last is None:
            last = nesting.ends[there._replace(parents=there.parents[:1])] if there.parents else above
        return Spot(self._layout.end_of(last), needs_parents=True)

    def _is_beside_a_sibling(self, run: Run, above: int) -> bool:
        """Whether the place is next to one of the run's old siblings. If so, its parent may only have been reworded."""
        layout, depth = self._layout, depth_of(run[0].extra["marker"])
        sides = [(above, run[0].extra["above"], layout.above(above + 1))]
        if all(depth_of(record.extra["marker"]) >= depth for record in run):
            sides.append((above + 1, run[-1].extra["below"], layout.below(above)))
        return any(then and then == now and layout.nesting.depths[number] >= depth for number, then, now in sides)

    def _beside(self, run: Run, known: _Neighbours, above: str | None, below: str | None, expected: int) -> int | None:
        section = section_in(run[0].extra)
        if lines := known.between.get((above, below, section)):
            return _nearest(lines, expected)
        if lines := known.under.get((above, section)):
            return self._past_children(_nearest(lines, expected), run[0], run[-1].extra["below"])
        if lines := known.over.get((below, section)):
            return _nearest(lines, expected)
        return None

    def _by_neighbours(self, run: Run, expected: int) -> Spot:
        first = run[0]
        above, below, section = first.extra["above"], run[-1].extra["below"], section_in(first.extra)
        if above is None:
            is_front_matter = front_matter_end([*rows_of(first), ""]) > 0
            return Spot(0 if is_front_matter else front_matter_end(self._layout.rows))
        line = self._beside(run, self._neighbours, above, below, expected)
        if line is None:
            loosely = _with_any_marker(above), _with_any_marker(below)
            line = self._beside(run, self._neighbours_with_any_marker, *loosely, expected)
        if line is not None:
            return Spot(line)
        if section in self._headings or not section:
            return Spot(self._section_end(section, after_items=bool(first.extra["marker"])))
        if (line := self._under_a_renamed_heading(first, below)) is not None:
            return Spot(line)
        return Spot(self._room_for_section(section), needs_headings=True)

    def _past_children(self, line: int, record: Record, below: str | None) -> int:
        """The line after the items that have since been nested under the item above, so that they keep their parent."""
        layout, depth = self._layout, depth_of(rows_of(record)[0])
        for number in range(self._block_at[line - 1] + 1, len(layout.blocks)):
            row = layout.rows[layout.blocks[number].start]
            if layout.blocks[number].is_structure or depth_of(row) <= depth or anchor(row) == below:
                break
            line = layout.blocks[number].end
        return line

    def _under_a_renamed_heading(self, record: Record, below: str | None) -> int | None:
        """The line beside its old neighbour, if the text has that row only once, in whichever section.

        If that section has this record too, the row only looks like the neighbour.
        """
        candidates = [self._neighbours.under.get((record.extra["above"], None), [])]
        if not str(below).startswith("#"):
            candidates.append(self._neighbours.over.get((below, None), []))
        for lines in candidates:
            if len(lines) == 1 and lines[0]:
                section = section_of(self._layout.blocks[self._block_at[lines[0] - 1]].headings_after)
                if (record.fields["text"], section) not in self._texts:
                    return lines[0]
        return None

    def _section_end(self, section: Section, *, after_items: bool) -> int:
        if (section, after_items) not in self._section_ends:
            last = self._layout.section_end(self._headings.get(section, -1), after_items=after_items)
            self._section_ends[section, after_items] = self._layout.end_of(last)
        return self._section_ends[section, after_items]

    def _room_for_section(self, section: Section) -> int:
        """Where to make a section again: at the end of the innermost that is left around it, or else of the text."""
        outer = next((section[:n] for n in range(len(section) - 1, 0, -1) if section[:n] in self._headings), ())
        if outer not in self._outer_section_ends:
            blocks = self._layout.blocks
            later = range(self._headings[outer] + 1, len(blocks)) if outer else ()
            stop = next((n for n in later if (h := blocks[n].heading) and h.level <= outer[-1][0]), len(blocks))
            self._outer_section_ends[outer] = self._layout.end_of(stop - 1)
        return self._outer_section_ends[outer]


def _nearest(lines: list[int], expected: int) -> int:
    index = bisect_left(lines, expected)
    return min(lines[max(0, index - 1) : index + 1], key=lambda line: abs(line - expected))
