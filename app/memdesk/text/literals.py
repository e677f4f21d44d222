"""Finding any of many texts in one pass, so that the time does not grow with their number."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import ahocorasick


class Literals:
    def __init__(self, literals: Iterable[str]) -> None:
        self._automaton = ahocorasick.Automaton()
        for literal in literals:
            self._automaton.add_word(literal, literal)
        self._automaton.make_automaton()

    def matches(self, text: str) -> Iterator[tuple[int, str]]:
        """Each literal that is found, with its start. Matches may overlap."""
        if len(self._automaton):
            for last, literal in self._automaton.iter(text):
                yield last + 1 - len(literal), literal

    def found_in(self, text: str) -> set[str]:
        return {literal for _, literal in self.matches(text)}

    def replace(self, text: str, replacements: Mapping[str, str]) -> str:
        found = sorted(self.matches(text), key=lambda match: (match[0], -len(match[1])))
        return spliced(text, ((start, start + len(literal), replacements[literal]) for start, literal in found))


def spliced(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Make the replacements, each a start, an end and a new text, sorted leftmost and then longest first.

    One that lies inside another is skipped. Of two that overlap, both are made.
    """
    pieces, done = [], 0
    for start, end, new in replacements:
        if end > done:
            pieces += [text[done:start], new]
            done = end
    return "".join([*pieces, text[done:]])
