"""Changing the records of one Markdown text, so that no record's text changes how its neighbours read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from memdesk.formats.markdown_blocks import block_rows, run_together
from memdesk.formats.markdown_finding import Finder
from memdesk.formats.markdown_layout import Difference, compare
from memdesk.formats.markdown_restoring import insertions, rows_of
from memdesk.formats.markdown_text import MarkdownText, structure_steps
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.pairing import pair_up
from memdesk.model.records import Part, Record, clip
from memdesk.model.values import Fields
from memdesk.storage.lines import Splice, with_plain_breaks

# In the `extra` of a record that a change added: the rows that were made above it, which its undo takes away again.
_MADE_ABOVE = "made_above"


class MarkdownEditor:
    """Each method is one pass over the text, however many records it is given."""

    def __init__(self, text: MarkdownText, taken_back: Mapping[str, Step]) -> None:
        self.text = text
        self._taken_back = taken_back
        self._undoing: dict[str, Step] = {}  # the same steps, by the id that `find` has seen each record under

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        parts = [record for record in wanted if record.part is not Part.WHOLE]
        finder = Finder(self.text.layout, self.text.store, self.text.name) if parts else None
        numbers = iter(finder.find(parts) if finder else ())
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
        """The updates come last first. A whole text is replaced after its parts, since it starts at the top."""
        parts = [(current, fields) for current, fields in updates if current.part is not Part.WHOLE]
        steps = self._replace_parts(parts[::-1]) if parts else []
        for current, fields in updates:
            if current.part is Part.WHOLE:
                steps += self._replace_whole(current, with_plain_breaks(fields["text"]))
        return steps

    def _replace_parts(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        splices = [Splice(*_span(current), self._new_rows(current, fields["text"])) for current, fields in updates]
        old, difference = self._write(splices)
        self._refuse_other_changes(old, difference, {splice.start for splice in splices})
        steps = []
        for (current, _), splice, start in zip(updates, splices, difference.starts, strict=True):
            first, *more = self._written(start, start + len(splice.rows), current.part)
            steps += [Step(current, first), *(Step(None, _made_with(r, [""] * r.extra["gap"])) for r in more)]
        return steps

    def _new_rows(self, current: Record, text: str) -> list[str]:
        step, marker = self._undoing.get(current.id), current.extra["marker"]
        if step and step.before and (step.before.fields["text"], step.before.extra["marker"]) == (text, marker):
            return rows_of(step.before)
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
        spans = sorted((self._first_row_to_remove(record, ends), ends[record.position]) for record in records)
        old, difference = self._write(self._removals(spans))
        removed = {line for span in spans for line in range(*span)}
        if lost := [
            n for n in difference.gone if old.layout.blocks[n].heading and old.layout.start_of(n) not in removed
        ]:
            raise _would_change(old.record(lost[0]))
        return [*(Step(record, None) for record in records), *self._side_effects(old, difference, records, [])]

    def _first_row_to_remove(self, record: Record, removed_ends: Mapping[int, int]) -> int:
        """An undo also removes the rows that were made for the record, unless something else now stands under them."""
        layout, step = self.text.layout, self._undoing.get(record.id)
        made = step.record.extra.get(_MADE_ABOVE, []) if step else []
        first = record.position - len(made)
        if not made or first < 0 or self.text.rows[first : record.position] != made:
            return record.position
        number = layout.number_at[record.position]
        levels = [heading.level for heading in layout.blocks[number].headings if heading.line >= first]
        if not levels:
            return first
        while number < len(layout.blocks) and removed_ends.get(layout.start_of(number)) == layout.end_of(number):
            number += 1
        if number == len(layout.blocks):
            return first
        following = layout.blocks[number].heading
        return first if following and following.level <= min(levels) else record.position

    def _removals(self, spans: list[tuple[int, int]]) -> list[Splice]:
        """A blank row stays where the neighbours would otherwise run together."""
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
        planned = insertions(self.text.layout, records)
        old, difference = self._write([each.splice for each in planned])
        if lost := [number for number in difference.gone if old.layout.blocks[number].heading]:
            raise _would_change(old.record(lost[0]))
        restored = []
        for insertion, start in zip(planned, difference.starts, strict=True):
            for record, offset, made_above in insertion.placed:
                number = self.text.layout.number_at.get(start + offset)
                if number is None or self.text.layout.blocks[number].text != record.fields["text"]:
                    raise InvalidEditError(
                        f"“{record.label}” would not read as it did in what {self.text.name} holds now; "
                        "copy its text into the whole file instead"
                    )
                restored.append(_made_with(self.text.record(number), made_above))
        return [*(Step(None, record) for record in restored), *self._side_effects(old, difference, [], restored)]

    def create(self, request: Create) -> list[Step]:
        section = request.key or (request.collection if request.collection != self.text.name else None)
        text, section = self.text.format.new_item(_trimmed(request.text).rstrip(), section and clip(section, 200))
        layout = self.text.layout
        heading = next((n for n, b in enumerate(layout.blocks) if b.heading and b.heading.text == section), None)
        last = len(layout.blocks) - 1 if heading is None else layout.section_end(heading, after_items=True)
        line, item = layout.end_of(last), block_rows(text, "- ")
        if section and heading is None:
            above = ["", f"## {section}"] if line else [f"## {section}"]
        else:
            above = [""] if line and not (layout.blocks[last].marker or layout.blocks[last].is_structure) else []
        below = [""] if run_together(item, self.text.rows[line : line + 1]) else []
        old, difference = self._write([Splice(line, line, [*above, *item, *below])])
        self._refuse_other_changes(old, difference, set())
        first, *more = self._written(line + len(above), line + len(above) + len(item), Part.PLAIN)
        added = [_made_with(first, above), *more]
        return [*(Step(None, record) for record in added), *self._side_effects(old, difference, [], added)]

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


def _would_change(neighbour: Record) -> InvalidEditError:
    return InvalidEditError(
        f"that would change how “{neighbour.label}” reads, as a code fence that is left open does; "
        "close the fence, or edit the whole file"
    )


def _trimmed(text: str) -> str:
    """Without blank lines at either end."""
    if not text.strip():
        raise InvalidEditError("the text is empty; to remove a note, delete it")
    lines = with_plain_breaks(text).split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1])
