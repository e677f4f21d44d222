"""Working out where deleted Markdown records go back, in a text that may have changed since."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from memdesk.formats.markdown_blocks import block_rows, blocks_in, depth_of, front_matter_end, run_together
from memdesk.formats.markdown_layout import Layout, Section, anchor, section_in, section_of
from memdesk.model.records import Part, Record
from memdesk.storage.lines import Splice

# Records that stood one after the other.
Run = list[Record]


class Placed(NamedTuple):
    record: Record
    offset: int  # of its first row among its splice's rows
    made_above: list[str]  # the headings of a section that had gone, with their blank rows


class Insertion(NamedTuple):
    splice: Splice
    placed: list[Placed]


class _Spot(NamedTuple):
    line: int  # the row to insert before; the one above it is not blank
    needs_headings: bool = False


def rows_of(record: Record) -> list[str]:
    """As they were spelled."""
    return list(record.extra.get("rows") or block_rows(record.fields["text"], record.extra["marker"]))


def insertions(layout: Layout, records: Sequence[Record]) -> list[Insertion]:
    """For records in their old order. The result is in the order of the text."""
    places, runs_at = _Places(layout), defaultdict[int, list[tuple[Run, bool]]](list)
    shift = 0  # how far the text has moved since, as seen at the last run
    for run in _runs(records):
        spot = places.spot_for(run, run[0].position + shift)
        runs_at[spot.line].append((run, spot.needs_headings))
        shift = spot.line - run[-1].position - run[-1].extra["lines"]
    # A run with headings of its own goes last, or the others would stand under those.
    return [
        _insertion(layout, line, places.block_at.get(line - 1, -1), sorted(runs, key=lambda pair: pair[1]))
        for line, runs in sorted(runs_at.items())
    ]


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
        self.block_at: dict[int, int] = {}
        # The lines at which something would stand right below or above a row, by that row and by what else is known.
        self._lines = defaultdict[tuple[Any, ...], list[int]](list)
        self._headings: dict[Section, int] = {}
        self._texts = {(block.text, section_of(block.headings)) for block in layout.blocks}
        self._ends: dict[tuple[Any, ...], int] = {}
        previous, line_after_previous = None, 0
        for number, block in enumerate(layout.blocks):
            before, after = section_of(block.headings), section_of(block.headings_after)
            if block.heading:
                self._headings.setdefault(after, number)
            for line in range(block.start, block.end):
                self.block_at[line] = number
                if row := anchor(layout.rows[line]):
                    self._lines["between", previous, row, before].append(line_after_previous)
                    previous, line_after_previous = row, line + 1
                    for scope in (after, None):
                        self._lines["under", row, scope].append(block.end)
            for scope in (before, None):
                self._lines["over", anchor(layout.rows[block.start]), scope].append(layout.end_of(number - 1))

    def spot_for(self, run: Run, expected: int) -> _Spot:
        first = run[0]
        above, below, section = first.extra["above"], run[-1].extra["below"], section_in(first.extra)
        if above is None:
            is_front_matter = front_matter_end([*rows_of(first), ""]) > 0
            return _Spot(0 if is_front_matter else front_matter_end(self._layout.rows))
        if lines := self._lines.get(("between", above, below, section)):
            return _Spot(_nearest(lines, expected))
        if lines := self._lines.get(("under", above, section)):
            return _Spot(self._past_children(_nearest(lines, expected), first, below))
        if lines := self._lines.get(("over", below, section)):
            return _Spot(_nearest(lines, expected))
        if section in self._headings or not section:
            return _Spot(self._section_end(section, after_items=bool(first.extra["marker"])))
        if (line := self._under_a_renamed_heading(first, below)) is not None:
            return _Spot(line)
        return _Spot(self._room_for_section(section), needs_headings=True)

    def _past_children(self, line: int, record: Record, below: str | None) -> int:
        """What has since been nested under the item above stays with that item."""
        layout, depth = self._layout, depth_of(rows_of(record)[0])
        for number in range(self.block_at[line - 1] + 1, len(layout.blocks)):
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
                section = section_of(self._layout.blocks[self.block_at[lines[0] - 1]].headings_after)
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


def _insertion(layout: Layout, line: int, block_above: int, runs: list[tuple[Run, bool]]) -> Insertion:
    rows: list[str] = []
    placed, blanks = [], 0
    upper = layout.rows[layout.blocks[block_above].start : line] if line else []
    section = section_of(layout.blocks[block_above].headings_after) if line else ()
    for run, needs_headings in runs:
        for record in run:
            own = rows_of(record)
            lead = _lost_headings(layout, record, section) if needs_headings or not layout.blocks else []
            if lead:
                rows += (lead := ["", *lead] if upper and lead[0] else lead)
                upper, section = lead[-1:], section_in(record.extra)
            gap = 0 if lead and not lead[-1] else record.extra["gap"] or int(run_together(upper, own))
            rows += [""] * gap
            blanks += gap
            placed.append(Placed(record, len(rows), [*lead, *[""] * gap] if lead else []))
            rows += own
            upper, section = own, _section_after(record, section)

    following = next((n for n in range(line, len(layout.rows)) if layout.rows[n].strip()), len(layout.rows))
    lower, last = layout.rows[following : following + 1], runs[-1][0][-1].extra
    if "gap_below" in last and last["below"] == (anchor(lower[0]) if lower else None):
        end = following
        rows += [""] * last["gap_below"]
    else:  # the blank rows that the deletion left behind are used again, but not the text's final line end
        end = max(line, min(line + blanks, following, len(layout.rows) - 1))
    if end == following and rows[-1].strip() and run_together(upper, lower):
        rows.append("")
    return Insertion(Splice(line, end, rows), placed)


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


def _section_after(record: Record, current: Section) -> Section:
    heading = next(blocks_in(rows_of(record))).heading if record.part is Part.STRUCTURE else None
    if heading is None:
        return current
    return (*(outer for outer in current if outer[0] < heading.level), (heading.level, heading.text))
