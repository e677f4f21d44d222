"""Choosing the middle of a session, and saying it in fewer words."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from memdesk.curation.language import sentences, terms
from memdesk.curation.language_model import ask, portions
from memdesk.curation.proposals import MEASURE, STANDING
from memdesk.formats.chat_messages import SUMMARY_OPENING
from memdesk.model.companions import exchanges
from memdesk.model.errors import InvalidEditError
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Part, Record, clip
from memdesk.model.upkeep import Endpoint, Summary

PIN_COUNT, RECENT_COUNT = 2, 5
MAX_MESSAGES = 100
EXTRACTED = "[Sentences extracted by Memdesk, without a model.]"
_MOST_SENTENCES = 15
_MOST_CANDIDATES = 5000
_TASK = (
    "Summarise this part of a conversation between a researcher and an assistant in one short paragraph. Keep every "
    "decision, preference and result, with its numbers and units. Add nothing. Answer with the summary only."
)


def middle_of(session: Sequence[Record], pin_count: int, recent_count: int) -> list[Record]:
    """Both ends grow until no tool call is parted from its result, and no reasoning from what it led to."""
    records = [record for record in session if record.position >= 0]  # lauren-ai's summary is no message
    starts = [n for n, record in enumerate(records) if not record.extra.get("joins_previous")] + [len(records)]
    numbers = {record.id: number for number, record in enumerate(records)}
    inside = {n for group in exchanges(records) for n in range(numbers[group[0].id] + 1, numbers[group[-1].id] + 1)}
    inside |= {n + 1 for n, record in enumerate(records[:-1]) if record.part is Part.REASONING}
    start = next((n for n in starts[pin_count:] if n not in inside), len(records))
    end = next((n for n in reversed(starts[: max(0, len(starts) - recent_count)]) if n not in inside), 0)
    return records[start:end]


def summary_of(
    session: Sequence[Record], pin_count: int, recent_count: int, endpoint: Endpoint, report: Report
) -> Summary:
    if min(pin_count, recent_count) < 0:
        raise InvalidEditError("the numbers of messages to keep cannot be negative")
    middle = middle_of(session, pin_count, recent_count)
    if len(middle) < 2:
        raise InvalidEditError(
            f"there is nothing to summarise between the first {pin_count} and the last {recent_count} messages"
        )
    earlier = [record for record in session if record.position < 0]
    kept = len(session) - len(middle) - len(earlier)
    if not endpoint.url:
        return Summary(middle, earlier, kept, _extracted([*earlier, *middle]), "extracted, without a model")
    parts, text = portions([*earlier, *middle]), ""
    for done, part in enumerate(parts):
        report(Progress(f"Asking {endpoint.model}", done, len(parts)))
        text = ask(endpoint, _TASK, f"summary of what came before: {text}\n{part}" if text else part)
    return Summary(middle, earlier, kept, text, f"written by {endpoint.model}")


def _extracted(records: Sequence[Record]) -> str:
    """The sentences that cover the most of what was talked about, in order. An earlier summary stays whole."""
    carried = [
        record.text.removeprefix(SUMMARY_OPENING).removeprefix(EXTRACTED).strip()
        for record in records
        if record.part is Part.SUMMARY
    ]
    spoken = [record for record in records if record.part is Part.PLAIN] or [
        record for record in records if record.part is not Part.SUMMARY
    ]
    said = {clip(sentence, 400): record.role for record in spoken for sentence in sentences(record.text[:20_000])}
    candidates = list(said)[:: len(said) // _MOST_CANDIDATES + 1]
    found = {sentence: [term for term in terms(sentence) if " " not in term] for sentence in candidates}
    weights = {term: 1 + math.log(n) for term, n in Counter(t for each in found.values() for t in each).items()}
    emphasis = {
        s: (1 + bool(MEASURE.search(s)) + 2 * bool(STANDING.search(s))) / (5 + len(found[s])) ** 0.5 for s in found
    }

    chosen = set()
    for _ in range(min(len(found), _MOST_SENTENCES, max(2, len(found) // 3))):
        best = max(found, key=lambda sentence: emphasis[sentence] * sum(map(weights.__getitem__, found[sentence])))
        chosen.add(best)
        for term in found.pop(best):
            weights[term] *= 0.2
    lines = [f"- {said[sentence] or 'note'}: {sentence}" for sentence in candidates if sentence in chosen]
    return "\n".join([EXTRACTED, *carried, *lines])
