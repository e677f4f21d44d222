"""One Markdown text as records: each list item or paragraph, and the whole text for editing it as one."""

from __future__ import annotations

import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from memdesk.formats.document import new_record
from memdesk.formats.markdown.front_matter import front_matter_time
from memdesk.formats.markdown.layout import Layout
from memdesk.formats.markdown.nesting import Context, context_in
from memdesk.formats.pieces import Piece, runs
from memdesk.model.changes import Step
from memdesk.model.emphasis import without_emphasis
from memdesk.model.merging import hunks
from memdesk.model.records import InferredTime, Part, Record, TimeSource, clip, collection_id, digest
from memdesk.model.values import Fields, printable
from memdesk.storage.files.lines import Lines, Splice

if TYPE_CHECKING:
    from memdesk.formats.markdown.format import MarkdownFormat


class MarkdownText:
    """One version of a Markdown text. An edit makes a new object, so what is cached here never goes stale."""

    def __init__(self, owner: MarkdownFormat[Any], store: str, name: str, text: str, form: Fields | None = None):
        self.format, self.store, self.name, self.text = owner, store, name, text
        self._path = owner.path_of(store, name)
        self._user = owner.user_of(self._path)
        # How it is saved, so that a deleted or renamed text comes back the same.
        self.form: Fields = form or {}

    @cached_property
    def rows(self) -> list[str]:
        return Lines(self.text).rows

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.rows)

    @cached_property
    def _front_matter_time(self) -> InferredTime | None:
        time = front_matter_time(self.rows)
        return InferredTime(time, TimeSource.FRONT_MATTER) if time else None

    def spliced(self, splices: Sequence[Splice]) -> MarkdownText:
        lines = Lines(self.text)
        lines.splice(splices)
        return MarkdownText(self.format, self.store, self.name, lines.text(), self.form)

    @cached_property
    def records(self) -> list[Record]:
        return list(map(self.record, self.layout.notes))

    def with_structure(self) -> list[Record]:
        return list(map(self.record, range(len(self.layout.blocks))))

    def pieces(self) -> list[Piece]:
        layout = self.layout

        def spelled(run: slice) -> str:
            numbers = layout.notes[run]
            first = layout.blocks[numbers[0]]
            # A record notes the rows next to it, and the headings since the note before it.
            since = layout.end_of(layout.notes[run.start - 1]) - 1 if run.start else 0
            rows = self.rows[since : layout.start_of(numbers[-1] + 1) + 1]
            dated = [
                self.format.time_of(first, self.rows),
                first.start,
                first.headings,
                first.parent,
                self._front_matter_time,
            ]
            nested = [layout.nesting.parent_rows(numbers[0]), layout.nesting.intros[numbers[0]]]
            return digest(self.name, repr([dated, nested]), *(layout.identities[number] for number in numbers), *rows)

        def records(run: slice) -> Iterable[Record]:
            return map(self.record, layout.notes[run])

        marks = array("I", [zlib.crc32(layout.identities[n].encode("utf-8", "surrogatepass")) for n in layout.notes])
        return [Piece(partial(spelled, run), partial(records, run), stands_alone=False) for run in runs(marks)]

    def record(self, number: int) -> Record:
        block, place = self.layout.blocks[number], self.layout.place_of(number)
        time = None if block.is_structure else self.format.time_of(block, self.rows)
        return new_record(
            self.format.name,
            self.store,
            self.format.kind,
            self.name,
            self.layout.identities[number],
            title=clip(without_emphasis(block.parent), 80) or place["section"],
            text=block.text,
            time=time,
            inferred=None if time else self._front_matter_time,
            user=self._user,
            fields={"text": block.text},
            position=block.start,
            keywords=block.lead,
            part=Part.STRUCTURE if block.is_structure else Part.PLAIN,
            extra=place,
        )

    def whole(self) -> Record:
        text = "\n".join(self.rows) if "\r" in self.text else self.text
        return Record(
            id=collection_id(self.store, self.name),
            kind=self.format.kind,
            format=self.format.name,
            store=self.store,
            collection=self.name,
            title=self.format.title_of(self._path),
            text=printable(text),
            user=self._user,
            fields={"text": text},
            part=Part.WHOLE,
            extra=self.form | ({"text": self.text} if "\r" in self.text else {}),
        )


def structure_steps(old: MarkdownText, new: MarkdownText) -> list[Step]:
    """What no record's text shows: what became of the headings, rules and front matter, and which notes moved."""
    return [*_changed_structure(old, new), *_moved_notes(old, new)]


def is_move(step: Step) -> bool:
    """Whether the note reads the same in another context."""
    if not (step.before and step.after) or step.before.fields != step.after.fields:
        return False
    before, after = context_in(step.before.extra), context_in(step.after.extra)
    return before is not None and after is not None and before != after


def _moved_notes(old: MarkdownText, new: MarkdownText) -> list[Step]:
    """The notes that moved. A note has not moved if only its heading or parent was renamed, removed or put above it."""
    then, now = old.layout, new.layout
    unmatched = defaultdict[tuple[str, Context], list[int]](list)
    for number in reversed(then.notes):
        unmatched[then.blocks[number].text, then.nesting.context_of(number)].append(number)
    arrived = defaultdict[str, list[int]](list)
    for number in now.notes:
        if stayed := unmatched.get((now.blocks[number].text, now.nesting.context_of(number))):
            stayed.pop()
        else:
            arrived[now.blocks[number].text].append(number)
    steps = []
    for (text, context), numbers in unmatched.items():
        while numbers and arrived.get(text) and context in now.nesting.ends:
            before, after = numbers.pop(), arrived[text].pop()
            has_new_neighbours = then.above(before) != now.above(after) and then.below(before) != now.below(after)
            if has_new_neighbours or now.nesting.context_of(after) in then.nesting.ends:
                steps.append(Step(old.record(before), new.record(after)))
    return steps


def _changed_structure(old: MarkdownText, new: MarkdownText) -> list[Step]:
    """The steps for headings, rules and front matter that changed. One that was only moved has no step."""
    old_blocks, new_blocks = old.layout.blocks, new.layout.blocks
    changed = [
        (
            [n for n in range(hunk.start, hunk.end) if old_blocks[n].is_structure],
            [n for n in range(hunk.new_start, hunk.new_end) if new_blocks[n].is_structure],
        )
        for hunk in hunks([block.text for block in old_blocks], [block.text for block in new_blocks])
    ]
    old_texts = Counter(old_blocks[n].text for gone, _ in changed for n in gone)
    new_texts = Counter(new_blocks[n].text for _, made in changed for n in made)
    lost, gained = old_texts - new_texts, new_texts - old_texts
    steps = []
    for gone, made in changed:
        gone, made = _taken_from(lost, old, gone), _taken_from(gained, new, made)
        if [bool(old_blocks[n].heading) for n in gone] == [bool(new_blocks[n].heading) for n in made]:
            steps += [Step(old.record(before), new.record(after)) for before, after in zip(gone, made, strict=True)]
        else:
            steps += [*(Step(old.record(n), None) for n in gone), *(Step(None, new.record(n)) for n in made)]
    return steps


def _taken_from(counts: Counter[str], text: MarkdownText, numbers: list[int]) -> list[int]:
    """The blocks whose text is still among the counts, each of which then goes down by one."""
    taken = []
    for number in numbers:
        if counts[said := text.layout.blocks[number].text] > 0:
            counts[said] -= 1
            taken.append(number)
    return taken
