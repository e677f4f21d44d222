"""The context files that pydantic-deep adds to an agent's instructions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from memdesk.model.errors import StoreError
from memdesk.model.previews import Fate, Mark, Preview, Question, Unseen
from memdesk.model.records import collection_id
from memdesk.storage.files.settled import read_settled

_DISCOVERED = (
    "AGENTS.md",
    "CLAUDE.md",
    "SOUL.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
    "CONVENTIONS.md",
    "CODING_GUIDELINES.md",
)
_FOR_SUBAGENTS = _DISCOVERED[:2]
_READERS = ("main agent", "subagent, as the code does", "subagent, as documented")
_HEAD_SHARE = 0.7


def _longest(question: Question) -> int:
    return question.number("max_chars", "Longest file", 20_000, least=1)


def _gap(text: str, longest: int) -> tuple[int, int]:
    head = int(longest * _HEAD_SHARE)
    return head, head + max(0, len(text) - longest)


def unseen_lines(name: str, text: str, question: Question) -> list[Unseen]:
    longest = _longest(question)
    start, end = _gap(text, longest)
    if start == end or not any(known.endswith(name) for known in _DISCOVERED):
        return []
    reason = f"pydantic-deep cuts the middle out of a file of over {longest:,} characters"
    return [Unseen(text.count("\n", 0, start), text.count("\n", 0, end - 1) + 1, reason)]


def preview(folder: Path, names: Sequence[str], question: Question) -> Preview:
    is_filtered = question.text("reader", "Given to", _READERS[0], _READERS) == _READERS[-1]
    longest, sections, marks = _longest(question), [], []
    for name in dict.fromkeys([*_DISCOVERED, *names]):
        path = folder / name
        try:
            text = read_settled(path, 0.25).data.decode(errors="replace")
        except StoreError:
            continue
        start, end = _gap(text, longest)
        fate, reason = Fate.LEFT_OUT, "it is empty"
        if name not in _DISCOVERED:
            reason = "pydantic-deep does not look for this name"
        elif is_filtered and name not in _FOR_SUBAGENTS:
            reason = "it is documented as not for subagents, though the code gives it to them"
        elif text:
            fate, reason = (Fate.SHORTENED, "its middle is cut") if end > start else (Fate.GIVEN, "")
            gap = f"\n\n... [{end - start} chars truncated] ...\n\n" if end > start else ""
            sections.append(f"### {path.name}\n\n{text[:start]}{gap}{text[end:]}")
        marks.append(Mark(collection_id(str(path), path.name), name, fate, reason))
    notes = ["As pydantic-deep gives them, with context_discovery=True or in its command line, at every request."]
    return Preview("\n\n".join(["## Project Context", *sections] if sections else []), marks, notes)
