"""Loose ends in the record: each is something that the user began and that nothing finishes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from memdesk.features.insights.traits import is_property, property_values
from memdesk.features.insights.words import Place, asked, uses_in
from memdesk.index.folding import fold
from memdesk.index.formulas import formulas_in
from memdesk.model.counts import first_few
from memdesk.model.insights import Statement, statement
from memdesk.model.records import Kind, Record, clip
from memdesk.text.secrets import masked
from memdesk.text.sentences import sentences

_INTENT = re.compile(
    r"^(?:todo|to do|next(?: time| step)?\b[,:]|remember to|\[ \])|\b(?:need to|plan to|still to|have yet to)\b", re.I
)
_DENIED = re.compile(r"(?:\b(?:no|not|never)|n['’]t)(?: \w+)? (?:need|plan) to\b", re.I)
_FOR_LATER = re.compile(r"^(?:todo|next time|remind me)\b", re.I)
_MOST_OF_A_KIND = 3


def next_steps(
    last_messages: Sequence[Record], queries: Sequence[Record], results: Sequence[Record], notes: Sequence[Record]
) -> list[Statement]:
    """What the user wrote down comes first, and what is only inferred after it. `queries` are newest first."""
    ends = {message.id for message in last_messages}
    unanswered = (query for query in queries if query.id in ends and _asks_something(query.text))
    intended = (
        statement(f"Follow up “{clip(masked(sentence), 120)}”", [record])
        for record in (*notes, *queries)
        for sentence in sentences(asked(record))
        if (_INTENT if record.kind in (Kind.NOTE, Kind.FACT) else _FOR_LATER).search(sentence)
        and not (sentence.endswith("?") or _DENIED.search(sentence))
    )
    found = (
        intended,
        (
            statement(f"Get an answer to “{clip(masked(query.text), 100)}”, the end of its session", [query])
            for query in unanswered
        ),
        _never_saved([*queries, *notes], results),
        _gaps(results),
    )
    return [step for steps in found for step in islice(steps, _MOST_OF_A_KIND)]


def _asks_something(text: str) -> bool:
    """A goodbye waits for no answer."""
    return any(use.place is not Place.REMARK or "?" in text for use in uses_in(text))


def _never_saved(mentions: Sequence[Record], results: Sequence[Record]) -> Iterator[Statement]:
    if not results:
        return
    saved = {fold(result.title, keep_case=True) for result in results}
    named: dict[str, list[Record]] = defaultdict(list)
    for record in mentions:
        for formula in formulas_in(asked(record)[:2000]):
            named[formula].append(record)
    for formula, records in sorted(named.items(), key=lambda pair: -len(pair[1])):
        if formula not in saved:
            yield statement(f"Save a result for {formula}: it has been named, but no discovery holds it", records)


def _gaps(results: Sequence[Record]) -> Iterator[Statement]:
    known = [
        {name for name, value in property_values(result).items() if value is not None and is_property(name)}
        for result in results
    ]
    for name, count in Counter(name for names in known for name in sorted(names)).most_common():
        lacking = [result for result, names in zip(results, known, strict=True) if name not in names]
        if lacking and count >= max(3, len(lacking)):
            names = first_few([result.title for result in lacking], 3)
            yield statement(f"Fill in {name} for {names}: {count:,} other discoveries have it", lacking)
