"""Research insights, computed from one user's sessions, discoveries and notes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from memdesk.features.insights.constraints import constraints_in
from memdesk.features.insights.next_steps import next_steps
from memdesk.features.insights.patterns import discovery_patterns, statement, tool_patterns
from memdesk.features.insights.topics import topics_of
from memdesk.features.notes import is_placeholder
from memdesk.model.insights import Insights, Section, Statement
from memdesk.model.records import Kind, Part, Record

RECENT = timedelta(days=30)
LEAST_QUERIES = 5
_WEEKS_CHARTED = 12


def insights_of(folder: str, user: str, sessions: Sequence[Sequence[Record]], others: Sequence[Record]) -> Insights:
    """`others` are the discoveries, notes, facts and episodes."""
    discoveries = [record for record in others if record.kind is Kind.DISCOVERY]
    episodes = [record for record in others if record.kind is Kind.EPISODE and not record.notice]
    notes = [record for record in others if record.kind in (Kind.NOTE, Kind.FACT) and not is_placeholder(record)]
    every = _queries(sessions, episodes)
    queries = _recent(every)
    topics, rest = topics_of(queries) if len(queries) >= LEAST_QUERIES else ([], [])
    shares = [statement(name, records) for name, records in (*topics, *([("other", rest)] if topics and rest else []))]

    def share(topic: Statement) -> Statement:
        count = len(topic.records)
        return replace(topic, text=f"{topic.text}: {count / len(queries):.0%} ({count} of {len(queries)} queries)")

    too_few = f"Too little data: {len(queries)} of the {LEAST_QUERIES} queries that it takes."
    sections = [
        Section(
            "Recent Focus Areas",
            list(map(share, shares)),
            too_few if len(queries) < LEAST_QUERIES else "Too little data: no two of the queries share a subject.",
        ),
        Section(
            "Successful Discovery Patterns",
            [*discovery_patterns(discoveries), *tool_patterns(episodes)],
            "Too little data: no two successful results have anything in common.",
        ),
        Section(
            "Recommended Next Steps",
            next_steps(sessions, queries, discoveries, notes),
            "Too little data: no question, note or result was left open.",
        ),
    ]
    days = [query.time.astimezone().date() for query in queries if query.time]
    period = f", {min(days)} to {max(days)}" if days else ""
    basis = f"queries: {len(queries)}{period}; discoveries: {len(discoveries)}; notes and facts: {len(notes)}"
    return Insights(folder, user, basis, sections, shares, _weekly(every), constraints_in(every, notes))


def _queries(sessions: Sequence[Sequence[Record]], episodes: Sequence[Record]) -> list[Record]:
    """Newest first. A checkpoint repeats its session's messages, and those count once."""
    found: dict[object, Record] = {}
    for session in sessions:
        for record in session:
            if record.role == "user" and record.part is Part.PLAIN and record.text.strip():
                is_exact = record.time and record.time.microsecond
                found.setdefault((record.text, record.time) if is_exact else record.id, record)
    return sorted([*found.values(), *episodes], key=lambda r: -r.time.timestamp() if r.time else 0)


def _recent(queries: list[Record]) -> list[Record]:
    """Those of the last 30 days on which there was work, or all if that leaves too few."""
    latest = queries[0].time if queries else None
    recent = [query for query in queries if not (latest and query.time) or latest - query.time <= RECENT]
    return recent if len(recent) >= LEAST_QUERIES else queries


def _weekly(queries: Sequence[Record]) -> list[Statement]:
    weeks: dict[date, list[Record]] = defaultdict(list)
    for query in queries:
        if query.time:
            day = query.time.astimezone().date()
            weeks[day - timedelta(days=day.weekday())].append(query)
    last = max(weeks, default=None)
    mondays = [last - timedelta(weeks=n) for n in range(_WEEKS_CHARTED)] if last else []
    return [statement(f"{day.day} {day:%b}", weeks.get(day, ())) for day in reversed(mondays) if day >= min(weeks)]
