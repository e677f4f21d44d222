"""Finding a Markdown record again, in a text that others may have changed since it was read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from memdesk.formats.markdown.blocks import Section, section_in, section_of
from memdesk.formats.markdown.layout import Layout
from memdesk.formats.markdown.nesting import Context, context_in
from memdesk.model.records import Part, Record, digest
from memdesk.model.twins import rank_among_twins


class Finder:
    def __init__(self, layout: Layout, store: str, collection: str) -> None:
        self._layout = layout
        self._by_id = {digest(store, collection, key): number for number, key in enumerate(layout.identities)}

    def find(self, wanted: Sequence[Record]) -> list[int | None]:
        """The number of each record's block. No block is taken for two records."""
        found, taken = dict[str, int](), set[int]()
        for search in (self._with_same_id, self._among_twins, self._alone_in_context, self._between_anchors):
            for record in wanted:
                number = None if record.id in found else search(record)
                if number is not None and number not in taken and not self._is_elsewhere(record, number):
                    found[record.id] = number
                    taken.add(number)
        return [found.get(record.id) for record in wanted]

    def starting_with(self, wanted: Record) -> int | None:
        """The block that a record has become the start of, because a plain line was written right below it."""
        text, marker = wanted.fields["text"], wanted.extra["marker"]
        for number in self._by_first_line.get((text.partition("\n")[0], section_in(wanted.extra)), ()):
            block = self._layout.blocks[number]
            is_longer = block.marker == marker and block.text.startswith(f"{text}\n")
            if is_longer and self._layout.rows[block.start + wanted.extra["lines"]][:1].strip():
                return None if self._is_elsewhere(wanted, number) else number
        return None

    def _is_elsewhere(self, wanted: Record, number: int) -> bool:
        """Whether the block stands under something else, and not just under a renamed or a new heading."""
        layout = self._layout
        then, now = context_in(wanted.extra), layout.nesting.context_of(number)
        if then is None or then == now or wanted.part is Part.STRUCTURE:
            return False
        same_above = wanted.extra["above"] == layout.above(number)
        same_below = wanted.extra["below"] == layout.below(number)
        is_still_there = then in layout.nesting.ends
        if then.parents != now.parents:
            return is_still_there or (any(now.parents) and not (same_above or same_below))
        has_only_gained = now.section[: len(then.section)] == then.section and then.intro in ("", now.intro)
        return is_still_there and not (has_only_gained or same_below or (same_above and then.section != now.section))

    def _with_same_id(self, wanted: Record) -> int | None:
        return self._by_id.get(wanted.id)

    def _alone_in_context(self, wanted: Record) -> int | None:
        """Find a record whose text has since been repeated under other parents."""
        numbers = self._by_context.get((wanted.fields["text"], context_in(wanted.extra)), [])
        return numbers[0] if len(numbers) == 1 and rank_among_twins(wanted.identity)[1] == 1 else None

    def _among_twins(self, wanted: Record) -> int | None:
        """Find a record among those that read the same.

        If one of them has gone, it may be the wanted one, so none is taken.
        """
        twins = (wanted.part is Part.STRUCTURE, wanted.fields["text"], section_in(wanted.extra))
        rank, total = rank_among_twins(wanted.identity)
        if len(self._by_text.get(twins, ())) < total:
            return None
        above, below = wanted.extra["above"], wanted.extra["below"]
        for sides in (("both", above, below), ("above", above), ("below", below)):
            if len(numbers := self._by_text.get((*twins, *sides), [])) == 1:
                return numbers[0]
        return self._by_text[twins][rank - 1]

    def _between_anchors(self, wanted: Record) -> int | None:
        """The only record between the same two lines. It is the wanted one rewritten, or the merge will say so."""
        place = (wanted.part is Part.STRUCTURE, *(wanted.extra[side] for side in ("above", "below", "section")))
        numbers = self._by_place.get(place, [])
        return numbers[0] if len(numbers) == 1 else None

    @cached_property
    def _by_text(self) -> dict[tuple[Any, ...], list[int]]:
        found = defaultdict(list)
        for number, block in enumerate(self._layout.blocks):
            above, below = self._layout.above(number), self._layout.below(number)
            for sides in ((), ("both", above, below), ("above", above), ("below", below)):
                found[(block.is_structure, block.text, section_of(block.headings), *sides)].append(number)
        return dict(found)

    @cached_property
    def _by_context(self) -> dict[tuple[str, Context | None], list[int]]:
        found = defaultdict[tuple[str, Context | None], list[int]](list)
        for number in self._layout.notes:
            found[self._layout.blocks[number].text, self._layout.nesting.context_of(number)].append(number)
        return dict(found)

    @cached_property
    def _by_place(self) -> dict[tuple[Any, ...], list[int]]:
        found = defaultdict(list)
        for number, block in enumerate(self._layout.blocks):
            section = block.headings[-1].text if block.headings else ""
            found[block.is_structure, self._layout.above(number), self._layout.below(number), section].append(number)
        return dict(found)

    @cached_property
    def _by_first_line(self) -> dict[tuple[str, Section], list[int]]:
        found = defaultdict(list)
        for number in self._layout.notes:
            block = self._layout.blocks[number]
            found[block.text.partition("\n")[0], section_of(block.headings)].append(number)
        return dict(found)
