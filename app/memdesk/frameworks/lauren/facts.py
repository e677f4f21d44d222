"""lauren-ai's facts about a user: what makes one valid, and what a search of them returns."""

from __future__ import annotations

from datetime import datetime

from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Record
from memdesk.model.values import Fields, is_number, shown

COLUMNS = ("memory_id", "user_id", "content", "topics_json", "confidence", "created_at", "last_seen_at")


def faults(fields: Fields) -> list[str]:
    topics, confidence = fields.get("topics_json"), fields.get("confidence", -1)
    checks = {
        "content must be text": isinstance(fields.get("content"), str),
        "topics_json must be a list of text": isinstance(topics, list) and all(isinstance(t, str) for t in topics),
        "confidence must be from 0 to 1": is_number(confidence) and 0 <= confidence <= 1,
        "user_id must be text": isinstance(fields.get("user_id"), str),
        "created_at must be an ISO 8601 time": is_time(fields.get("created_at")),
        "last_seen_at must be an ISO 8601 time": is_time(fields.get("last_seen_at")),
    }
    return [fault for fault, holds in checks.items() if not holds]


def preview(facts: list[Record], question: Question) -> Preview:
    top_k, wanted = question.number("top_k", "Facts recalled", 10), "\n".join(question.messages).lower()
    searched = question.once("searched", lambda: [(_searched_text(fact), fact) for fact in facts])
    matching = [fact for text, fact in searched if wanted in text]
    matching.sort(key=lambda fact: -fact.fields["confidence"] if is_number(fact.fields["confidence"]) else 0)
    matched, crowded_out = {fact.id for fact in matching}, f"{top_k} other matches come first by confidence"
    missed = "neither it nor a topic contains the whole prompt"
    marks = {f.id: mark(f, Fate.LEFT_OUT, crowded_out if f.id in matched else missed) for f in question.to_mark(facts)}
    marks |= {f.id: mark(f, Fate.GIVEN) for f in matching[:top_k]}
    note = "This is what a search of the facts returns. lauren-ai gives it to the agent only if your application does."
    text = "\n".join(f"- {fact.text}" for fact in matching[:top_k])
    return Preview(
        text,
        list(marks.values()),
        [note],
        prompt_hint="What your application searches the facts for",
        ranked=[fact.id for fact in matching[:top_k]],
    )


def _searched_text(fact: Record) -> str:
    return "\0".join(map(shown, (fact.text, *(fact.fields["topics_json"] or ())))).lower()


def is_time(value: object) -> bool:
    try:
        return bool(datetime.fromisoformat(value))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False
