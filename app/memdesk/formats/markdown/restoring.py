"""The rows that put deleted Markdown records back: their own, and the headings, parents and gaps that they need."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memdesk.formats.markdown.blocks import (
    Section,
    blocks_in,
    depth_of,
    marker_of,
    run_together,
    section_in,
    section_of,
)
from memdesk.formats.markdown.layout import Layout, anchor
from memdesk.formats.markdown.nesting import is_noted_in_full, without_marker
from memdesk.formats.markdown.spots import Run, Spot, Spots, rows_of
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Part, Record
from memdesk.storage.files.lines import Splice


class Placed(NamedTuple):
    record: Record
    offset: int  # of its first row among its splice's rows
    made_above: list[str]  # the headings and parent items that had gone, with their blank rows


class Insertion(NamedTuple):
    splice: Splice
    placed: list[Placed]


def empty_items_for(layout: Layout, records: Sequence[Record]) -> dict[int, Record]:
    """Match records whose deletion left an empty list item to the lines of the empty items that are still there.

    An item must have the record's depth and section. The same row below it counts most, then the same row above.
    """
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
    spots, runs_at = Spots(layout), defaultdict[int, list[tuple[Run, Spot]]](list)
    shift = 0  # how far the text has moved since, as seen at the last run
    for run in _runs(records):
        spot = spots.spot_for(run, run[0].position + shift)
        runs_at[spot.line].append((_with_todays_bullet(layout, run, spots.block_above(spot.line)), spot))
        shift = spot.line - run[-1].position - run[-1].extra["lines"]
    # A run with headings of its own goes last, or the others would stand under those.
    for runs in runs_at.values():
        runs.sort(key=lambda pair: pair[1].needs_headings)
    return [_insertion(layout, line, spots.block_above(line), runs) for line, runs in sorted(runs_at.items())]


def _with_todays_bullet(layout: Layout, run: Run, block_above: int) -> Run:
    """If a formatter has given a neighbour another bullet, give that to the items that had the same bullet."""
    above = run[0].extra["above"], layout.above(block_above + 1)
    below = run[-1].extra["below"], layout.below(block_above)
    for then, now in (above, below):
        if then and now and _differ_only_in_bullet(then, now):
            return [_with_bullet(record, then[0], now[0]) for record in run]
    return run


def _differ_only_in_bullet(first: str, second: str) -> bool:
    return first[0] != second[0] and first[1:] == second[1:] and {first[:2], second[:2]} <= {"- ", "* ", "+ "}


def _with_bullet(record: Record, old: str, new: str) -> Record:
    if record.extra["marker"].strip() != old:
        return record
    first, *more = rows_of(record)
    return replace(record, extra={**record.extra, "rows": [first.replace(old, new, 1), *more]})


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


def _insertion(layout: Layout, line: int, block_above: int, runs: list[tuple[Run, Spot]]) -> Insertion:
    """The rows for all the runs that go in at one line."""
    rows: list[str] = []
    placed, blanks = [], 0
    rows_above = layout.rows[layout.blocks[block_above].start : line] if line else []
    section = section_of(layout.blocks[block_above].headings_after) if line else ()
    open_items = layout.nesting.open_after(block_above)
    for run, spot in runs:
        for record in run:
            own = rows_of(record)
            remade = _lost_headings(layout, record, section) if spot.needs_headings or not layout.blocks else []
            if remade:
                open_items = []
            if spot.needs_parents or not layout.blocks:
                remade += _lost_parents(record, open_items)
            open_items = [*record.extra.get("parents", ()), *(own[:1] if record.extra["marker"] else ())]
            if remade:
                if rows_above and remade[0] and not marker_of(remade[0]):
                    remade = ["", *remade]
                rows += remade
                rows_above, section = remade[-1:], section_in(record.extra)
            ends_in_a_gap = remade and not remade[-1]
            gap = 0 if ends_in_a_gap else (record.extra["gap"] or int(run_together(rows_above, own)))
            rows += [""] * gap
            blanks += gap
            placed.append(Placed(record, len(rows), [*remade, *[""] * gap] if remade else []))
            rows += own
            rows_above, section = own, _section_after(record, section)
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
    """The headings to make again for a note whose section has gone, since agents find notes by their heading."""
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
