"""One Markdown text as records: each list item or paragraph, and the whole text for editing it as one."""

from __future__ import annotations

import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from memdesk.formats.markdown_blocks import Block, Heading, block_rows, front_matter_end, scan
from memdesk.formats.pieces import Piece, runs
from memdesk.model.changes import Create, Step
from memdesk.model.emphasis import without_emphasis
from memdesk.model.errors import InvalidEditError
from memdesk.model.pairing import pair_up
from memdesk.model.records import Part, Record, clip, collection_id, content_keys, digest
from memdesk.model.values import Fields, printable
from memdesk.storage.lines import Lines, with_plain_breaks

if TYPE_CHECKING:
    from memdesk.formats.markdown import MarkdownDocument


# A record notes the next line that is not blank.
_LOOK_AHEAD = 50


class MarkdownText:
    def __init__(self, document: MarkdownDocument[Any], name: str, text: str) -> None:
        self._document = document
        self._format = document.format
        self._name = name
        self._path = self._format.path_of(document.location, name)
        self._user = self._format.user_of(self._path)
        self._lines = Lines(text)
        # How it is saved, where that is not plain, so that a deleted or renamed text comes back the same.
        self.form: Fields = {"text": text} if "\r" in text else {}

    def text(self) -> str:
        return self._lines.text()

    def _scan(self) -> None:
        """Anew, when next needed."""
        for name in ("_scanned", "_identities", "records"):
            self.__dict__.pop(name, None)

    @cached_property
    def _scanned(self) -> tuple[list[Block], list[Heading]]:
        return scan(self._lines.rows)

    @property
    def _blocks(self) -> list[Block]:
        return self._scanned[0]

    @property
    def _headings(self) -> list[Heading]:
        return self._scanned[1]

    @cached_property
    def _identities(self) -> list[str]:
        counts = Counter(block.text for block in self._blocks)
        # Twins are told apart by their headings too; a unique line keeps its id when it changes section.
        contents = [
            block.text if counts[block.text] == 1 else "\0".join([block.text, *(h.text for h in block.headings)])
            for block in self._blocks
        ]
        return content_keys(contents)

    @cached_property
    def records(self) -> list[Record]:
        return list(map(self._record, range(len(self._blocks))))

    def pieces(self) -> list[Piece]:
        def spelled(run: slice) -> str:
            blocks = self._blocks[max(0, run.start - 1) : run.stop + 1]
            rows = self._lines.rows[blocks[0].start if run.start else 0 : blocks[-1].end + _LOOK_AHEAD]
            first = self._blocks[run.start]
            dated = [self._format.time_of(first, self._lines.rows), first.start, first.headings, first.parent]
            return digest(self._name, repr(dated), *self._identities[run], *rows)

        def records(run: slice) -> Iterable[Record]:
            return map(self._record, range(run.start, run.stop))

        marks = array("I", [zlib.crc32(key.encode("utf-8", "surrogatepass")) for key in self._identities])
        return [Piece(partial(spelled, run), partial(records, run), stands_alone=False) for run in runs(marks)]

    def _record(self, number: int) -> Record:
        block, identity, rows = self._blocks[number], self._identities[number], self._lines.rows
        section = block.headings[-1].text if block.headings else ""
        above = next((i for i in range(block.start - 1, -1, -1) if rows[i].strip()), -1)
        below = next((rows[i] for i in range(block.end, len(rows)) if rows[i].strip()), None)
        since = self._blocks[number - 1].end if number else 0
        return self._document.record(
            self._format.kind,
            self._name,
            identity,
            title=clip(without_emphasis(block.parent), 80) or section,
            text=block.text,
            time=self._format.time_of(block, rows),
            user=self._user,
            fields={"text": block.text},
            position=block.start,
            keywords=block.lead,
            extra={
                "lines": block.end - block.start,
                "marker": block.marker,
                "section": section,
                "above": _anchor(rows[above]) if above >= 0 else None,
                "below": below and _anchor(below),
                "gap": block.start - above - 1,
                "headings": [[heading.level, heading.text] for heading in block.headings],
                # The headings, rules and front matter above it, which belong to no record, and the line before those.
                "preface": rows[since : block.start] if above >= since else [],
                "before": _anchor(rows[since - 1]) if above >= since > 0 else None,
            },
        )

    def whole(self) -> Record:
        text = "\n".join(self._lines.rows)
        return Record(
            id=collection_id(self._document.location, self._name),
            kind=self._format.kind,
            format=self._format.name,
            store=self._document.location,
            collection=self._name,
            title=self._format.title_of(self._path),
            text=printable(text),
            user=self._user,
            fields={"text": text},
            part=Part.WHOLE,
            extra=self.form,
        )

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        if all(record.part is Part.WHOLE for record in wanted):
            return [self.whole() for _ in wanted]
        location = self._document.location
        numbers = {digest(location, self._name, identity): n for n, identity in enumerate(self._identities)}

        def found(record: Record) -> Record | None:
            return self._record(numbers[record.id]) if record.id in numbers else self._between_anchors(record)

        return [self.whole() if record.part is Part.WHOLE else found(record) for record in wanted]

    def _between_anchors(self, wanted: Record) -> Record | None:
        """The only record between the same two lines. It is the wanted one rewritten, or the merge will say so."""
        place = [wanted.extra[side] for side in ("above", "below", "section")]
        found = [record for record in self.records if [record.extra[s] for s in ("above", "below", "section")] == place]
        return found[0] if len(found) == 1 else None

    def replace(self, current: Record, fields: Fields) -> list[Step]:
        text = with_plain_breaks(fields["text"])
        if current.part is Part.WHOLE:
            return self._replace_whole(current, text)
        start, end = current.position, current.position + current.extra["lines"]
        rows = block_rows(_trimmed(text), current.extra["marker"], self._lines.rows[start:end])
        first, *more = self._write(start, end, rows)
        return [Step(current, first), *(Step(None, record) for record in more)]

    def _replace_whole(self, current: Record, text: str) -> list[Step]:
        before = {record.id: record for record in self.records}
        self._lines.replace(0, len(self._lines.rows), text.split("\n"))
        self._scan()
        added = [record for record in self.records if before.pop(record.id, None) is None]
        steps, _ = pair_up(list(before.values()), added)
        return [Step(current, self.whole()), *(Step(step.before, step.after, derived=True) for step in steps)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        for record in sorted(records, key=lambda record: -record.position):
            self._lines.remove(record.position, record.position + record.extra["lines"])
        self._scan()
        return [Step(record, None) for record in records]

    def restore(self, record: Record) -> list[Step]:
        rows = self._lines.rows
        item = block_rows(record.fields["text"], record.extra["marker"])
        if preface := self._lost_preface(record):
            after = self._nearest(record.extra["before"], record.position)
            is_first = record.position == len(record.extra["preface"])
            end = after + 1 if after is not None else 0 if is_first else self._content_end(len(rows))
            return self._insert(end, [*preface, *item], record.extra["marker"])
        line = self._nearest(record.extra["above"], record.position)
        if line is not None:
            line += 1
            for _ in range(record.extra["gap"]):
                line += line < len(rows) - 1 and not rows[line].strip()
        elif record.extra["above"] is None:
            line = front_matter_end(rows)
        elif (line := self._nearest(record.extra["below"], record.position)) is None:
            line = self._section_end(record.extra["section"]) or self._content_end(len(rows))
        return self._insert(line, item, record.extra["marker"])

    def _lost_preface(self, record: Record) -> list[str]:
        """What must come back with a record whose section has gone, since agents find notes by their heading."""
        above: list[list[Any]] = []
        wanted, kept = record.extra["headings"], 0
        for heading in self._headings:
            above = [*(outer for outer in above if outer[0] < heading.level), [heading.level, heading.text]]
            kept = max(kept, len(above)) if above == wanted[: len(above)] else kept
        end = self._content_end(len(self._lines.rows))
        last = _anchor(self._lines.rows[end - 1]) if end else None
        if record.extra["preface"] and end <= record.position and last == record.extra["before"]:
            return list(record.extra["preface"])  # a wiped text, coming back from the top
        if kept == len(wanted):
            return []
        if self._nearest(record.extra["above"], 0) is not None and not record.extra["above"].startswith("#"):
            return []  # its neighbour stands, under a heading that was renamed
        spelled = [f"{'#' * level} {text}" for level, text in wanted[kept:]]
        return list(record.extra["preface"]) if spelled[0] in record.extra["preface"] else ["", *spelled]

    def create(self, request: Create) -> list[Step]:
        section = request.key or (request.collection if request.collection != self._name else None)
        text, section = self._format.new_item(_trimmed(with_plain_breaks(request.text)), section and clip(section, 200))
        item = block_rows(text, "- ")
        line = self._section_end(section) if section else None
        if line is None:
            line = self._content_end(len(self._lines.rows))
            if section:
                item = [*([""] if line else []), f"## {section}", *item]
        return self._insert(line, item, "- ")

    def _nearest(self, anchor: str | None, position: int) -> int | None:
        lines = [i for i, row in enumerate(self._lines.rows) if _anchor(row) == anchor]
        return min(lines, key=lambda line: abs(line - position), default=None)

    def _section_end(self, section: str) -> int | None:
        """The line after the section's last list item, or after its text if it has no list."""
        index = next((i for i, heading in enumerate(self._headings) if heading.text == section), None)
        if index is None:
            return None
        start = self._headings[index].line
        stop = self._headings[index + 1].line if index + 1 < len(self._headings) else len(self._lines.rows)
        items = [block.end for block in self._blocks if block.marker and start < block.start < stop]
        return items[-1] if items else self._content_end(stop)

    def _content_end(self, stop: int) -> int:
        return next((i + 1 for i in range(stop - 1, -1, -1) if self._lines.rows[i].strip()), 0)

    def _insert(self, line: int, new_rows: list[str], marker: str) -> list[Step]:
        """With a blank line wherever the new rows and a neighbour would otherwise run together."""
        before = next((block for block in self._blocks if block.end == line), None)
        after = next((block for block in self._blocks if block.start == line), None)
        if before and new_rows[0] and not (marker and before.marker):
            new_rows = ["", *new_rows]
        if after and not (marker and after.marker):
            new_rows = [*new_rows, ""]
        return [Step(None, record) for record in self._write(line, line, new_rows)]

    def _write(self, start: int, end: int, rows: list[str]) -> list[Record]:
        self._lines.replace(start, end, rows)
        self._scan()
        written = [self._record(n) for n, block in enumerate(self._blocks) if start <= block.start < start + len(rows)]
        if not written:
            raise InvalidEditError("that text would be a heading or a rule, not a note; edit the whole file for that")
        return written


def _anchor(row: str) -> str:
    return row.strip()[:120]


def _trimmed(text: str) -> str:
    if not text.strip():
        raise InvalidEditError("the text is empty; to remove a note, delete it")
    return text.strip("\n").rstrip()
