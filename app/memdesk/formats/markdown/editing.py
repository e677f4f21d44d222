"""Changing the records of one Markdown text, so that no record's text changes how its neighbours read."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby, pairwise
from operator import itemgetter

from memdesk.formats.markdown.blocks import block_rows, run_together
from memdesk.formats.markdown.finding import Finder
from memdesk.formats.markdown.layout import Difference, compare, shifted
from memdesk.formats.markdown.nesting import context_in
from memdesk.formats.markdown.restoring import empty_items_for, insertions
from memdesk.formats.markdown.spots import rows_of
from memdesk.formats.markdown.text import MarkdownText, is_move, structure_steps
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.pairing import pair_up
from memdesk.model.records import Part, Record, clip
from memdesk.model.values import Fields
from memdesk.storage.files.lines import Splice, with_plain_breaks

# In the `extra` of a record that a change added: the rows that were made above it, which its undo takes away again.
_MADE_ABOVE = "made_above"
# In the `extra` of a deleted item: its bullet stayed, to keep its children from passing to the item above.
_LEFT_EMPTY = "left_empty"


class MarkdownEditor:
    """Each method is one pass over the text, however many records it is given."""

    def __init__(self, text: MarkdownText, taken_back: Mapping[str, Step], advice: list[str] | None = None) -> None:
        self.text = text
        self._advice = [] if advice is None else advice
        self._parted: set[str] = set()  # the ids of records above which an undo has had to put a blank row
        self._taken_back = taken_back
        self._followed: dict[str, Record] = {}  # records that an undo has yet to delete, as its edits left them
        self._undoing: dict[str, Step] = {}  # the same steps, by the id that `find` has seen each record under

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        parts = [record for record in wanted if record.part is not Part.WHOLE]
        finder = Finder(self.text.layout, self.text.store, self.text.name) if parts else None
        numbers = iter(finder.find([self._followed.get(record.id, record) for record in parts]) if finder else ())
        found: list[Record | None] = []
        for record in wanted:
            if finder is None or record.part is Part.WHOLE:
                found.append(self.text.whole())
                continue
            number = next(numbers)
            current = None if number is None else self.text.record(number)
            if step := self._taken_back.get(record.id):
                is_changed = current is None or current.fields != record.fields
                if step.before is None and is_changed and (number := finder.starting_with(record)) is not None:
                    current = replace(record, position=self.text.layout.blocks[number].start)
                if current:
                    self._undoing[current.id] = step
            found.append(current)
        return found

    def replace(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        """Edit records, given last first. A whole text is replaced after its parts, since it starts at the top."""
        parts = [(current, fields) for current, fields in updates if current.part is not Part.WHOLE]
        moved = {r.id: r for r, _ in parts[::-1] if (step := self._undoing.get(r.id)) and is_move(step)}
        edited = [(current, fields) for current, fields in parts[::-1] if current.id not in moved]
        steps = self._replace_parts(edited) if edited else []
        if moved:
            steps += self._move_back(list(moved.values()))
        for current, fields in updates:
            if current.part is Part.WHOLE:
                steps += self._replace_whole(current, with_plain_breaks(fields["text"]))
        return steps

    def _replace_parts(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        splices = [Splice(*_span(current), self._new_rows(current, fields["text"])) for current, fields in updates]
        # An edit may have split a record in two. Its undo deletes the second only later, so until then they are parted.
        parted = {
            splice.start
            for (current, _), splice in zip(updates, splices, strict=True)
            if current.id in self._undoing and run_together(splice.rows, self.text.rows[splice.end : splice.end + 1])
        }
        splices = [Splice(s.start, s.end, [*s.rows, ""]) if s.start in parted else s for s in splices]
        old, difference = self._write(splices)
        self._refuse_other_changes(old, difference, {splice.start for splice in splices})
        self._follow_additions(old, splices)
        steps = []
        for (current, _), splice, start in zip(updates, splices, difference.starts, strict=True):
            end = start + len(splice.rows)
            first, *more = self._written(start, end, current.part)
            if splice.start in parted and end in self.text.layout.number_at:
                self._parted.add(self.text.record(self.text.layout.number_at[end]).id)
            steps += [Step(current, first), *(Step(None, _made_with(r, [""] * r.extra["gap"])) for r in more)]
        return steps

    def _follow_additions(self, old: MarkdownText, splices: Sequence[Splice]) -> None:
        """An undo may reword the parent of a record that it goes on to delete, which must still be found."""
        added = [step.record for step in self._taken_back.values() if step.before is None]
        added = [record for record in added if record.collection == old.name and record.part is not Part.WHOLE]
        numbers = Finder(old.layout, old.store, old.name).find(added) if added else []
        lines = {r.id: old.layout.start_of(n) for r, n in zip(added, numbers, strict=True) if n is not None}
        for identifier, line in zip(lines, shifted(list(lines.values()), splices), strict=True):
            if (number := self.text.layout.number_at.get(line)) is not None:
                self._followed[identifier] = self.text.record(number)

    def _move_back(self, records: Sequence[Record]) -> list[Step]:
        earlier = {record.id: self._undoing[record.id].reversed().record for record in records}
        records = sorted(records, key=lambda record: earlier[record.id].position)
        found = self.find(records)  # edits in the same change may have shifted them
        if lost := [record for record, now in zip(records, found, strict=True) if now is None]:
            raise InvalidEditError(
                f"“{lost[0].label}” cannot be moved back along with the other entries; revert it alone"
            )
        removals = self.remove([now for now in found if now])
        additions = self.restore([earlier[record.id] for record in records])
        moves = [Step(record, step.after) for record, step in zip(records, additions, strict=False)]
        return [*moves, *(step for step in (*removals, *additions) if step.derived)]

    def _new_rows(self, current: Record, text: str) -> list[str]:
        step, marker = self._undoing.get(current.id), current.extra["marker"]
        # A text that starts with spaces makes its marker longer.
        before = step.before if step else None
        if before and (before.fields["text"], before.extra["marker"].rstrip()) == (text, marker.rstrip()):
            return rows_of(before)
        return block_rows(_trimmed(text), marker, self.text.rows[slice(*_span(current))])

    def _replace_whole(self, current: Record, text: str) -> list[Step]:
        old = self.text
        self.text = old.spliced([Splice(0, len(old.rows), text.split("\n"))])
        before = {record.id: record for record in old.records}
        added = [record for record in self.text.records if before.pop(record.id, None) is None]
        steps = [*pair_up(list(before.values()), added)[0], *structure_steps(old, self.text)]
        return [Step(current, self.text.whole()), *(replace(step, derived=True) for step in steps)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        ends = dict(map(_span, records))
        emptied = self._items_to_empty(records)
        spans = sorted((self._first_row_to_remove(r, ends), ends[r.position]) for r in records if r.id not in emptied)
        bullets = [Splice(*_span(record), [record.extra["marker"].rstrip()]) for record in emptied.values()]
        old, difference = self._write(sorted([*self._removals(spans), *bullets], key=lambda splice: splice.start))
        removed = {line for span in spans for line in range(*span)}
        _refuse_lost_headings(old, difference, removed)
        steps = [Step(_left_empty(record) if record.id in emptied else record, None) for record in records]
        return [*steps, *self._side_effects(old, difference, records, [])]

    def _items_to_empty(self, records: Sequence[Record]) -> dict[str, Record]:
        """The removed records that leave an empty bullet behind, by id."""
        layout = self.text.layout
        by_number = {layout.number_at[record.position]: record for record in records}
        removed = {number for number, record in by_number.items() if _span(record)[1] == layout.end_of(number)}
        kept, adopted = layout.nesting.parents_to_keep(removed)
        emptied = [by_number[number] for number in sorted(kept) if by_number[number].extra["marker"]]
        if emptied:
            self._advice.append(
                f"An empty bullet stays in place of {_named(emptied)}, "
                "so that the items nested there do not pass to the item above."
            )
        if adopted:
            self._advice.append(f"The item above is now the parent of {_named(list(map(self.text.record, adopted)))}.")
        return {record.id: record for record in emptied}

    def _first_row_to_remove(self, record: Record, removed_ends: Mapping[int, int]) -> int:
        """An undo also removes the rows that were made for the record, unless something else now stands under them."""
        layout, step = self.text.layout, self._undoing.get(record.id)
        made = step.record.extra.get(_MADE_ABOVE, []) if step else []
        if not made and record.id in self._parted:
            made = [""]
        first = record.position - len(made)
        if not made or first < 0 or self.text.rows[first : record.position] != made:
            return record.position
        number = layout.number_at[record.position]
        levels = [heading.level for heading in layout.blocks[number].headings if heading.line >= first]
        parents = [parent for parent in layout.nesting.parents_of(number) if layout.start_of(parent) >= first]
        if not (levels or parents):
            return first
        while number < len(layout.blocks) and removed_ends.get(layout.start_of(number)) == layout.end_of(number):
            number += 1
        if number == len(layout.blocks):
            return first
        if not levels:
            return record.position if parents[0] in layout.nesting.parents_of(number) else first
        following = layout.blocks[number].heading
        return first if following and following.level <= min(levels) else record.position

    def _removals(self, spans: list[tuple[int, int]]) -> list[Splice]:
        """Plan the removal of rows. A blank row stays where the neighbours would otherwise run together."""
        layout, joined = self.text.layout, list[tuple[int, int]]()
        for start, end in spans:
            if joined and start <= joined[-1][1]:
                start = joined.pop()[0]
            joined.append((start, end))
        ending_at = {block.end: number for number, block in enumerate(layout.blocks)}
        splices = []
        for start, end in joined:
            upper, lower = layout.rows_of(ending_at.get(start, -1)), layout.rows_of(layout.number_at.get(end, -1))
            is_parted = run_together(upper, lower) and not lower[0][0].isspace()
            # If they were last and had no final line end, the row before them keeps its own.
            splices.append(Splice(start, end, [""] if is_parted or end == len(layout.rows) else []))
        return splices

    def restore(self, records: Sequence[Record]) -> list[Step]:
        """Put records back. Their own steps come first in the result, in the order given."""
        filled = empty_items_for(self.text.layout, [record for record in records if _LEFT_EMPTY in record.extra])
        steps, filled_lines = [], list[int]()
        if filled:
            old, difference = self._write([Splice(line, line + 1, rows_of(record)) for line, record in filled.items()])
            steps = [Step(old.record(old.layout.number_at[line]), None, derived=True) for line in filled]
            filled_lines = difference.starts
        filled_ids = {record.id for record in filled.values()}
        planned = insertions(self.text.layout, [record for record in records if record.id not in filled_ids])
        old, difference = self._write([each.splice for each in planned])
        _refuse_lost_headings(old, difference)
        places = {
            record.id: (start + offset, made_above)
            for insertion, start in zip(planned, difference.starts, strict=True)
            for record, offset, made_above in insertion.placed
        }
        filled_lines = shifted(filled_lines, [each.splice for each in planned])
        places |= {record.id: (line, []) for record, line in zip(filled.values(), filled_lines, strict=True)}
        restored = [self._read_back(record, *places[record.id]) for record in records]
        if strays := [now for then, now in zip(records, restored, strict=True) if _has_another_parent(then, now)]:
            self._advice.append(f"Check the place of {_named(strays)}: the parent item or introduction is another now.")
        return [
            *(Step(None, record) for record in restored),
            *steps,
            *self._side_effects(old, difference, [], restored),
        ]

    def _read_back(self, record: Record, line: int, made_above: list[str]) -> Record:
        number = self.text.layout.number_at.get(line)
        if number is None or self.text.layout.blocks[number].text != record.fields["text"]:
            raise InvalidEditError(
                f"“{record.label}” would not read as it did in what {self.text.name} holds now; "
                "copy its text into the whole file instead"
            )
        return _made_with(self.text.record(number), made_above)

    def create_all(self, requests: Sequence[Create]) -> list[list[Step]]:
        """Each request's steps, in two passes for each section. If one cannot be made, the text stays as it was."""
        before, made = self.text, list[list[Step]]()
        try:
            for section, run in groupby(map(self._new_item, requests), key=itemgetter(1)):
                first, *more = (block_rows(text, "- ") for text, _ in run)
                steps = self._add_to_section(first, section)
                made.append(steps)
                if more:
                    made += self._add_at(max(_span(step.record)[1] for step in steps if not step.derived), more)
        except InvalidEditError:
            self.text = before
            raise
        return made

    def _new_item(self, request: Create) -> tuple[str, str | None]:
        section = request.key or (request.collection if request.collection != self.text.name else None)
        return self.text.format.new_item(_trimmed(request.text).rstrip(), section and clip(section, 200), request.time)

    def _add_to_section(self, item: list[str], section: str | None) -> list[Step]:
        layout = self.text.layout
        heading = next((n for n, b in enumerate(layout.blocks) if b.heading and b.heading.text == section), None)
        last = len(layout.blocks) - 1 if heading is None else layout.section_end(heading, after_items=True)
        line = layout.end_of(last)
        if section and heading is None:
            above = ["", f"## {section}"] if line else [f"## {section}"]
        else:
            above = [""] if line and not (layout.blocks[last].marker or layout.blocks[last].is_structure) else []
        return self._add_at(line, [item], above)[0]

    def _add_at(self, line: int, items: Sequence[list[str]], above: Sequence[str] = ()) -> list[list[Step]]:
        below = [""] if run_together(items[-1], self.text.rows[line : line + 1]) else []
        old, difference = self._write([Splice(line, line, [*above, *chain.from_iterable(items), *below])])
        self._refuse_other_changes(old, difference, set())
        bounds = accumulate(map(len, items), initial=line + len(above))
        added = [self._written(start, end, Part.PLAIN) for start, end in pairwise(bounds)]
        added[0][0] = _made_with(added[0][0], list(above))
        steps = [[Step(None, record) for record in records] for records in added]
        steps[0] += self._side_effects(old, difference, [], list(chain.from_iterable(added)))
        return steps

    def _write(self, splices: Sequence[Splice]) -> tuple[MarkdownText, Difference]:
        """Returns the text as it was, and how the new one differs."""
        old, self.text = self.text, self.text.spliced(splices)
        return old, compare(old.layout, self.text.layout, splices)

    def _refuse_other_changes(self, old: MarkdownText, difference: Difference, replaced_lines: set[int]) -> None:
        if others := [number for number in difference.gone if old.layout.start_of(number) not in replaced_lines]:
            raise _would_change(old.record(others[0]))

    def _written(self, start: int, end: int, part: Part) -> list[Record]:
        numbers = self.text.layout.number_at
        records = [self.text.record(numbers[line]) for line in range(start, end) if line in numbers]
        if not records or any(record.part is not part for record in records):
            raise InvalidEditError(
                "that text would be, or hold, a heading, a rule or an empty item, which is no part of a note; "
                "edit the whole file for that"
            )
        return records

    def _side_effects(
        self, old: MarkdownText, difference: Difference, removed: Sequence[Record], added: Sequence[Record]
    ) -> list[Step]:
        """Headings that came or went with the records, and indented text that now belongs to another item."""
        removed_ids, added_ids = ({record.id for record in records} for records in (removed, added))
        gone = [record for record in map(old.record, difference.gone) if record.id not in removed_ids]
        made = [record for record in map(self.text.record, difference.made) if record.id not in added_ids]
        return [replace(step, derived=True) for step in pair_up(gone, made)[0]]


def _span(record: Record) -> tuple[int, int]:
    return record.position, record.position + record.extra["lines"]


def _made_with(record: Record, rows_above: list[str]) -> Record:
    return replace(record, extra={**record.extra, _MADE_ABOVE: rows_above}) if rows_above else record


def _left_empty(record: Record) -> Record:
    return replace(record, extra={**record.extra, _LEFT_EMPTY: True})


def _refuse_lost_headings(old: MarkdownText, difference: Difference, removed_lines: Container[int] = ()) -> None:
    for number in difference.gone:
        if old.layout.blocks[number].heading and old.layout.start_of(number) not in removed_lines:
            raise _would_change(old.record(number))


def _has_another_parent(then: Record, now: Record) -> bool:
    """Whether the item now has another parent. A line that introduces a list counts as its parent."""
    old, new = context_in(then.extra), context_in(now.extra)
    if old is None or new is None:
        return False
    return old.parents != new.parents or bool(old.intro and new.intro and old.intro != new.intro)


def _named(records: Sequence[Record]) -> str:
    return f"“{records[0].label}”" + (f" and {len(records) - 1:,} more" if len(records) > 1 else "")


def _would_change(neighbour: Record) -> InvalidEditError:
    return InvalidEditError(
        f"that would change how “{neighbour.label}” reads, as a code fence that is left open does; "
        "close the fence, or edit the whole file"
    )


def _trimmed(text: str) -> str:
    """The text without blank lines at either end."""
    if not text.strip():
        raise InvalidEditError("the text is empty; to remove a note, delete it")
    lines = with_plain_breaks(text).split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1])
