"""The part of a notebook that pydantic-deep gives the agent at the start of a run."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Sequence

from memdesk.model.previews import Fate, Mark, Preview, Question, Unseen, marks_by_line
from memdesk.model.records import Record
from memdesk.model.values import printable
from memdesk.storage.files.lines import with_plain_breaks

MAIN = "MEMORY.md"
# Characters of the budget that go to the harness's fixed guidance, and to its sentence that names the folder.
_GUIDANCE, _ABOUT_THE_FOLDER = 864, 79
_TOPICS_UNREAD = "a topic note is only named; the agent must ask for it"


class Snapshot:
    def __init__(self, main: str, topics: Sequence[str], folder: str | None, question: Question) -> None:
        """`folder` is the notebook's, relative to the workspace; None in a database."""
        self._most_lines = question.number("max_lines", "Lines", 200)
        room = question.number("max_tokens", "Tokens", 2000, least=1) * 4 - _GUIDANCE
        self._longest = question.number("max_memory_size", "Longest file", 65_536, least=1)
        if folder is not None:
            named = _ABOUT_THE_FOLDER + len(question.text("directory", "Folder in the workspace", folder))
            if room > named:
                room -= named
        self.budget = max(0, min(room, max(4, room // 4 * 4)))
        self._main, self._topics = main, sorted(topics)
        self._lines = main[: self._longest].rstrip().splitlines()
        self._dropped = max(0, len(self._lines) - self._most_lines)  # how many lines are left out at the top
        self.named = len(topics)  # how many topics are listed

        # To fit the budget, it first lists fewer topics, then drops more lines, and then the notice of that.
        while self.named and len(self._as_given()) > self.budget:
            self.named -= 1
        self._dropped += bisect_left(range(self._dropped, len(self._lines)), True, key=self._fits_without)
        self.text = self._as_given()
        if len(self.text) > self.budget:
            self.text = self._as_given(notice=False)
        if len(self.text) > self.budget:
            fallback = "[Memory files omitted; use search_memory]" if topics else self.text
            self.text = fallback[: self.budget]
        if not (main or topics) and room >= len(empty := "[memory is empty]"):
            self.text = empty

    def _fits_without(self, dropped: int) -> bool:
        """Dropping the first line adds the notice, so only from there on does dropping more always help."""
        return len(self._as_given()) <= self.budget or len(self._as_given(dropped)) <= self.budget

    def _as_given(self, dropped: int | None = None, *, notice: bool = True) -> str:
        dropped = self._dropped if dropped is None else dropped
        lines, omitted = self._lines[dropped:], len(self._topics) - self.named
        if dropped and notice:
            lines.insert(0, f'... [{dropped} earlier lines; use read_memory("{MAIN}") for the full notebook] ...')
        if len(self._main) > self._longest:
            lines.append("... [notebook exceeds `max_memory_size`; bounded prefix shown] ...")
        names = [f"- {name}" for name in self._topics[: self.named]]
        if omitted:
            names.append(f"- ... [{omitted} more files; use search_memory to find relevant memory]")
        sections = ((MAIN, lines), ("Other memory files", names))
        return "\n\n".join(f"### {title}\n\n" + "\n".join(body) for title, body in sections if body)

    def unseen(self) -> list[Unseen]:
        def line_at(offset: int) -> int:
            return with_plain_breaks(self._main[:offset]).count("\n")

        total = line_at(len(self._main)) + 1
        hidden = sum(map(len, self._main.splitlines(keepends=True)[: self._dropped]))
        top = total if self._lines and self._dropped == len(self._lines) else line_at(hidden)
        by_lines = self._dropped == len(self._lines) - self._most_lines
        limit = f"{self._most_lines:,} lines" if by_lines else f"{self.budget:,} characters"
        spans = [Unseen(0, top, f"only the last {limit} are given")] if top else []
        if len(self._main) > self._longest and top < total:
            spans.append(Unseen(line_at(self._longest), total, f"only the first {self._longest:,} characters are read"))
        return spans

    def preview(self, name: str, records: Sequence[Record]) -> Preview:
        """The preview for the note `name`, which has these records."""
        crowded_out = "its name is the first thing dropped when room runs out"
        topics = [
            Mark("", topic, Fate.SHORTENED, _TOPICS_UNREAD)
            if number < self.named
            else Mark("", topic, Fate.LEFT_OUT, crowded_out)
            for number, topic in enumerate(self._topics)
        ]
        marks = marks_by_line(records, self.unseen() if name == MAIN else [Unseen(0, sys.maxsize, _TOPICS_UNREAD)])
        notes = ["It is read once a run, so an edit shows at the next run that has this workspace."]
        return Preview(printable(self.text), [*marks, *topics], notes, self.budget)
