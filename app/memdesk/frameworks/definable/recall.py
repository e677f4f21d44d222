"""The history that Definable adds to the system prompt, and what its next summary would replace."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Record
from memdesk.model.values import shown


def history_of(entries: Sequence[Record], question: Question) -> Preview:
    most = question.number("max_messages", "Summarise above", 100)
    start = question.number("pin_count", "Pinned messages", 2)
    end = len(entries) - question.number("recent_count", "Recent messages", 5, least=1)
    while start < end and entries[start].role == "tool":
        start += 1
    while start < end and entries[end].role == "tool":
        end -= 1

    def fate(number: int) -> Fate:
        if number < start:
            return Fate.PINNED
        return Fate.NEXT_TO_GO if number < end else Fate.RECENT

    left = most - len(entries) + 1
    when = f"after {left:,} more entries" if left > 1 else "at its next entry"
    notes = [
        f"Every entry is given. Definable summarises the middle {when}, and deletes it for good.",
        "With an embedder it gives the recent messages and the ten nearest facts instead.",
    ]
    lines = ["<conversation_history>", *map(_line, entries), "</conversation_history>"] if entries else []
    marks = [mark(entry, fate(number)) for number, entry in enumerate(entries)]
    unknown = "Definable picks these facts with an embedder, which only the agent has"
    return Preview("\n".join(lines), marks, notes, unknown=unknown if any(map(_has_vector, entries)) else "")


def _has_vector(entry: Record) -> bool:
    meaning = entry.fields.get("semantic_data")
    return bool(entry.fields.get("vector") or (isinstance(meaning, dict) and meaning.get("vector")))


def _line(entry: Record) -> str:
    content = shown(entry.fields.get("content") or "")
    if entry.role == "summary":
        return f"[Summary]: {content}"
    return f"[Fact]: {entry.text}" if entry.fields.get("entry_type") == "atom" else f"{entry.role}: {content}"
