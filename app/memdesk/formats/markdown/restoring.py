"""Working out where deleted Markdown records go back, in a text that may have changed since."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from memdesk.formats.markdown.blocks import (
    Section,
    block_rows,
    blocks_in,
    depth_of,
    front_matter_end,
    marker_of,
    run_together,
    section_in,
    section_of,
)
from memdesk.formats.markdown.layout import Layout, anchor
from memdesk.formats.markdown.nesting import Context, context_in, is_noted_in_full, noted, without_marker
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Part, Record
from memdesk.storage.files.lines import Splice

# Records that stood one after the other.
Run = list[Record]


class Placed(NamedTuple):
    record: Record
    offset: int  # of its first row among its splice's rows
    made_above: list[str]  # the headings and parent items that had gone, with their blank rows


class Insertion(NamedTuple):
    splice: Splice
    placed: list[Placed]


class _Spot(NamedTuple):
    line: int  # the row to insert before; the one above it is not blank
    needs_headings: bool = False
    needs_parents: bool = False


def rows_of(record: Record) -> list[str]:
    """The record's rows, as they were spelled in the file."""
    return list(record.extra.get("rows") or block_rows(record.fields["text"], record.extra["marker"]))


def empty_items_for(layout: Layout, records: Sequence[Record]) -> dict[int, Record]:
    """For records that left an empty item behind: each by the line of that item, if it is still there."""
    lines = defaultdict[tuple[Any, ...], deque[int]](deque)
    for number, block in enumerate(layout.blocks):
        if block.is_structure and layout.nesting.is_item[number]:
            for side in (("below", layout.below(number)), ("above", layout.above(number)), ("any", None)):
                lines[layout.nesting.depths[number], section_of(block.headings), *side].append(block.start)
    found, waiting = dict[int, Record](), list(records)
    for name in ("below", "above", "any"):
        records, waiting = waiting, []
        for record in records:
            free = lines[depth_of(record.extra["marker"]), section_in(record.extra), name, record.extra.get(name)]
            while free and free[0] in found:
                free.popleft()
            if free:
                found[free.popleft()] = record
            else:
                waiting.append(record)
    return dict(sorted(found.items()))


def insertions(layout: Layout, records: Sequence[Record]) -> list[Insertion]:
    """Plan where deleted records go back.

    They are given in their old order, and the result is in the order of the text.
    """
    places, runs_at = _Places(layout), defaultdict[int, list[tuple[Run, _Spot]]](list)
    shift = 0  # how far the text has moved since, as seen at the last run
    for run in _runs(records):
        spot = places.spot_for(run, run[0].position + shift)
        runs_at[spot.line].append((_with_todays_bullet(layout, run, places.block_above(spot.line)), spot))
        shift = spot.line - run[-1].position - run[-1].extra["lines"]
    # A run with headings of its own goes last, or the others would stand under those.
    for runs in runs_at.values():
        runs.sort(key=lambda pair: pair[1].needs_headings)
    return [_insertion(layout, line, places.block_above(line), runs) for line, runs in sorted(runs_at.items())]


def _with_todays_bullet(layout: Layout, run: Run, block_above: int) -> Run:
    """Where a formatter has given a neighbour another bullet, the items that had the same one follow it."""
    for then, now in (
        (run[0].extra["above"], layout.above(block_above + 1)),
        (run[-1].extra["below"], layout.below(block_above)),
    ):
        if then and now and then[0] != now[0] and then[1:] == now[1:] and {then[:2], now[:2]} <= {"- ", "* ", "+ "}:
            return [_with_bullet(record, then[0], now[0]) for record in run]
    return run


def _with_bullet(record: Record, old: str, new: str) -> Record:
    if record.extra["marker"].strip() != old:
        return record
    first, *more = rows_of(record)
    return replace(record, extra={**record.extra, "rows": [first.replace(old, new, 1), *more]})


def _with_any_marker(row: str | None) -> str | None:
    """An anchor that still matches after a list was renumbered or given other bullets."""
    return f"- {without_marker(row)[:100]}" if row and marker_of(row) else row


def _runs(records: Sequence[Record]) -> list[Run]:
    runs: list[Run] = []
    for record in records:
        if runs and _follows(runs[-1][-1], record):
            runs[-1].append(record)
        else:
            runs.append([record])
    return runs


def _follows(upper: Record, lower: Record) -> bool:
    is_adjacent = upper.position + upper.extra["lines"] + lower.extra["gap"] == lower.position
    return bool(is_adjacent and lower.extra["above"] == anchor(rows_of(upper)[-1]))


class _Places:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._block_at = {line: n for n, block in enumerate(layout.blocks) for line in range(block.start, block.end)}
        self._lines = self._lines_by(lambda row: row)
        self._planned: dict[Context, _Spot] = {}  # where the parents go that the text does not have yet
        self._headings: dict[Section, int] = {}
        self._texts = {(block.text, section_of(block.headings)) for block in layout.blocks}
        self._ends: dict[tuple[Any, ...], int] = {}
        for number, block in enumerate(layout.blocks):
            if block.heading:
                self._headings.setdefault(section_of(block.headings_after), number)

    @cached_property
    def _lines_with_any_marker(self) -> dict[tuple[Any, ...], list[int]]:
        return self._lines_by(_with_any_marker)

    @cached_property
    def _contexts_in_any_section(self) -> dict[tuple[str, tuple[str, ...]], list[Context]]:
        found = defaultdict(list)
        for context in self._layout.nesting.ends:
            found[context.intro, context.parents].append(context)
        return found

    def _lines_by(self, spelled: Callable[[str], str | None]) -> dict[tuple[Any, ...], list[int]]:
        """The lines at which something would stand right below or above a row, by that row and what else is known."""
        layout, lines = self._layout, defaultdict[tuple[Any, ...], list[int]](list)
        previous, line_after_previous = None, 0
        for number, block in enumerate(layout.blocks):
            before, after = section_of(block.headings), section_of(block.headings_after)
            for line in range(block.start, block.end):
                if row := spelled(anchor(layout.rows[line])):
                    lines["between", previous, row, before].append(line_after_previous)
                    previous, line_after_previous = row, line + 1
                    for scope in (after, None):
                        lines["under", row, scope].append(block.end)
            for scope in (before, None):
                lines["over", spelled(anchor(layout.rows[block.start])), scope].append(layout.end_of(number - 1))
        return lines

    def block_above(self, line: int) -> int:
        return self._block_at.get(line - 1, -1)

    def spot_for(self, run: Run, expected: int) -> _Spot:
        spot = self._in_its_context(run, self._by_neighbours(run, expected))
        for record in run:
            if record.extra["marker"] and (context := context_in(record.extra)):
                self._planned[context] = self._planned[context.inside(noted(rows_of(record)[0]))] = spot
        return spot

    def _in_its_context(self, run: Run, spot: _Spot) -> _Spot:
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
            return _Spot(layout.end_of(nesting.ends[wanted]))
        alike = self._contexts_in_any_section.get((wanted.intro, wanted.parents), [])
        if len(alike) == 1 and not wanted.section:  # the text has since got a heading above it
            return _Spot(layout.end_of(nesting.ends[alike[0]]))
        if not wanted.parents or self._is_beside_a_sibling(run, above):
            return spot
        if wanted in self._planned:
            return self._planned[wanted]._replace(needs_parents=True)
        if there.parents == wanted.parents:
            return spot
        # Its parent has gone, and is made again where that parts no other item from its children.
        outer = [wanted._replace(parents=wanted.parents[:n]) for n in range(len(wanted.parents) - 1, 0, -1)]
        last = next((nesting.ends[context] for context in outer if context in nesting.ends), None)
        if last is None:
            last = nesting.ends[there._replace(parents=there.parents[:1])] if there.parents else above
        return _Spot(layout.end_of(last), needs_parents=True)

    def _is_beside_a_sibling(self, run: Run, above: int) -> bool:
        """Whether the place is next to one of the run's old siblings. If so, its parent may only have been reworded."""
        layout, depth = self._layout, depth_of(run[0].extra["marker"])
        sides = [(above, run[0].extra["above"], layout.above(above + 1))]
        if all(depth_of(record.extra["marker"]) >= depth for record in run):
            sides.append((above + 1, run[-1].extra["below"], layout.below(above)))
        return any(then and then == now and layout.nesting.depths[number] >= depth for number, then, now in sides)

    def _beside(
        self, run: Run, known: dict[tuple[Any, ...], list[int]], above: str | None, below: str | None, expected: int
    ) -> int | None:
        section = section_in(run[0].extra)
        if lines := known.get(("between", above, below, section)):
            return _nearest(lines, expected)
        if lines := known.get(("under", above, section)):
            return self._past_children(_nearest(lines, expected), run[0], run[-1].extra["below"])
        if lines := known.get(("over", below, section)):
            return _nearest(lines, expected)
        return None

    def _by_neighbours(self, run: Run, expected: int) -> _Spot:
        first = run[0]
        above, below, section = first.extra["above"], run[-1].extra["below"], section_in(first.extra)
        if above is None:
            is_front_matter = front_matter_end([*rows_of(first), ""]) > 0
            return _Spot(0 if is_front_matter else front_matter_end(self._layout.rows))
        line = self._beside(run, self._lines, above, below, expected)
        if line is None:
            loosely = _with_any_marker(above), _with_any_marker(below)
            line = self._beside(run, self._lines_with_any_marker, *loosely, expected)
        if line is not None:
            return _Spot(line)
        if section in self._headings or not section:
            return _Spot(self._section_end(section, after_items=bool(first.extra["marker"])))
        if (line := self._under_a_renamed_heading(first, below)) is not None:
            return _Spot(line)
        return _Spot(self._room_for_section(section), needs_headings=True)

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
        """Beside its old neighbour, unless that is only a look-alike in a section that has this record too."""
        for side, row in (("under", record.extra["above"]), ("over", below)):
            lines = self._lines.get((side, row, None), ())
            if len(lines) == 1 and lines[0] and not (side == "over" and str(row).startswith("#")):
                section = section_of(self._layout.blocks[self._block_at[lines[0] - 1]].headings_after)
                if (record.fields["text"], section) not in self._texts:
                    return lines[0]
        return None

    def _section_end(self, section: Section, *, after_items: bool) -> int:
        if (section, after_items) not in self._ends:
            last = self._layout.section_end(self._headings.get(section, -1), after_items=after_items)
            self._ends[section, after_items] = self._layout.end_of(last)
        return self._ends[section, after_items]

    def _room_for_section(self, section: Section) -> int:
        """At the end of the innermost of its outer sections that is left, or else of the text."""
        outer = next((section[:n] for n in range(len(section) - 1, 0, -1) if section[:n] in self._headings), ())
        if (outer,) not in self._ends:
            blocks = self._layout.blocks
            later = range(self._headings[outer] + 1, len(blocks)) if outer else ()
            stop = next((n for n in later if (h := blocks[n].heading) and h.level <= outer[-1][0]), len(blocks))
            self._ends[(outer,)] = self._layout.end_of(stop - 1)
        return self._ends[(outer,)]


def _nearest(lines: list[int], expected: int) -> int:
    index = bisect_left(lines, expected)
    return min(lines[max(0, index - 1) : index + 1], key=lambda line: abs(line - expected))


def _insertion(layout: Layout, line: int, block_above: int, runs: list[tuple[Run, _Spot]]) -> Insertion:
    rows: list[str] = []
    placed, blanks = [], 0
    upper = layout.rows[layout.blocks[block_above].start : line] if line else []
    section = section_of(layout.blocks[block_above].headings_after) if line else ()
    open_items = layout.nesting.open_after(block_above)
    for run, spot in runs:
        for record in run:
            own = rows_of(record)
            lead = _lost_headings(layout, record, section) if spot.needs_headings or not layout.blocks else []
            if lead:
                open_items = []
            if spot.needs_parents or not layout.blocks:
                lead += _lost_parents(record, open_items)
            open_items = [*record.extra.get("parents", ()), *(own[:1] if record.extra["marker"] else ())]
            if lead:
                if upper and lead[0] and not marker_of(lead[0]):
                    lead = ["", *lead]
                rows += lead
                upper, section = lead[-1:], section_in(record.extra)
            gap = 0 if lead and not lead[-1] else record.extra["gap"] or int(run_together(upper, own))
            rows += [""] * gap
            blanks += gap
            placed.append(Placed(record, len(rows), [*lead, *[""] * gap] if lead else []))
            rows += own
            upper, section = own, _section_after(record, section)
    return Insertion(_with_gap_below(layout, line, rows, placed[-1].record, blanks), placed)


def _with_gap_below(layout: Layout, line: int, rows: list[str], record: Record, blanks: int) -> Splice:
    """The splice for rows that go in at a line. They end with `record`, and `blanks` of them are gaps."""
    following = next((n for n in range(line, len(layout.rows)) if layout.rows[n].strip()), len(layout.rows))
    lower, last = layout.rows[following : following + 1], record.extra
    if "gap_below" in last and last["below"] == (anchor(lower[0]) if lower else None):
        end = following
        rows = [*rows, *[""] * last["gap_below"]]
    else:  # the blank rows that the deletion left behind are used again, but not the text's final line end
        end = max(line, min(line + blanks, following, len(layout.rows) - 1))
    if end == following and rows[-1].strip() and run_together(rows_of(record), lower):
        rows = [*rows, ""]
    return Splice(line, end, rows)


def _lost_headings(layout: Layout, record: Record, current: Section) -> list[str]:
    """What must come back with a note whose section has gone, since agents find notes by their heading."""
    if record.part is Part.STRUCTURE:
        return []
    if not layout.blocks and record.extra.get("preface"):  # how data version 1 kept front matter and rules
        return list(record.extra["preface"])
    wanted = section_in(record.extra)
    kept = max(n for n in range(len(wanted) + 1) if wanted[:n] == current[:n])
    if kept == len(wanted) and wanted != current:  # it must not stand under a heading further in
        kept = max(0, kept - 1)
    return [f"{'#' * level} {text}" for level, text in wanted[kept:]]


def _lost_parents(record: Record, open_items: Sequence[str]) -> list[str]:
    """The first lines of the items that must come back with a nested item, so that no other becomes its parent."""
    wanted = record.extra.get("parents", []) if record.extra["marker"] else []
    kept = 0
    while kept < min(len(wanted), len(open_items)) and without_marker(wanted[kept]) == without_marker(open_items[kept]):
        kept += 1
    if not all(map(is_noted_in_full, wanted[kept:])):
        raise InvalidEditError(f"the item that “{record.label}” was nested in has gone; restore that item first")
    return list(wanted[kept:])


def _section_after(record: Record, current: Section) -> Section:
    heading = next(blocks_in(rows_of(record))).heading if record.part is Part.STRUCTURE else None
    if heading is None:
        return current
    return (*(outer for outer in current if outer[0] < heading.level), (heading.level, heading.text))
