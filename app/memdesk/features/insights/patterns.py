"""What the results that worked out have in common."""

from __future__ import annotations

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from memdesk.index.formulas import elements_of
from memdesk.model.insights import Statement
from memdesk.model.records import Record
from memdesk.model.values import is_number, leaves, path_name, shown

T = TypeVar("T")
_OUTCOME = re.compile(
    r"^(?!.*(?:error|fail|warn|not))(?:.*[_. ])?"
    r"(?:valid(?:ated|ation)?|stable|success(?:ful)?|passed|converged|status|outcome|significant)$",
    re.I,
)
_GOOD = {"true", "yes", "valid", "validated", "stable", "success", "successful", "passed", "converged", "confirmed"}
_BAD = {"false", "no", "invalid", "unstable", "failure", "failed", "rejected", "error", "unconverged"}
_MOST_OF_A_KIND = 3


def properties_of(record: Record) -> dict[str, Any]:
    nested = record.fields.get("properties", record.fields)
    named = {path_name(path): value for path, value in leaves(nested)} if isinstance(nested, dict) else {}
    return {name: value for name, value in named.items() if name not in ("formula", "timestamp", "cached_at")}


def outcome_of(record: Record) -> bool | None:
    """By fields such as `stable` or `validation_status`. One failure outweighs any success."""
    said = {shown(value).lower() for name, value in properties_of(record).items() if _OUTCOME.search(name)}
    return False if said & _BAD else True if said & _GOOD else None


def statement(text: str, records: Iterable[Record]) -> Statement:
    return Statement(text, tuple(record.id for record in records))


def discovery_patterns(discoveries: Sequence[Record]) -> list[Statement]:
    """Among those recorded as a success; if none has an outcome, among all, and it says so."""
    outcomes = {record.id: outcome_of(record) for record in discoveries}
    judged = [record for record in discoveries if outcomes[record.id] is not None]
    basis = [record for record in judged if outcomes[record.id]] if judged else discoveries
    among = f"of {len(basis)} {'successful' if judged else 'saved'} discoveries"
    elements: dict[str, list[Record]] = defaultdict(list)
    values: dict[str, list[Record]] = defaultdict(list)
    numbers: dict[str, list[tuple[float, Record]]] = defaultdict(list)
    for record in basis:
        for element in elements_of(record.title):
            elements[element].append(record)
        for name, value in properties_of(record).items():
            if is_number(value) and abs(value) < 1e300:
                numbers[name].append((value, record))
            elif isinstance(value, str) and 0 < len(value) < 60 and not _OUTCOME.search(name):
                values[f"{name} “{value.strip().lower()}”"].append(record)

    found = [statement(f"{len(group)} {among} have {name}", group) for name, group in _largest(values, 2)]
    found += [statement(f"{len(group)} {among} contain {name}", group) for name, group in _largest(elements, 2)]
    for name, pairs in _largest(numbers, 3):
        seen = [value for value, _ in pairs]
        spread = f"{name} runs from {min(seen):g} to {max(seen):g} (median {statistics.median(seen):g})"
        found.append(statement(f"{spread} in {len(seen)} {among}", (record for _, record in pairs)))
    if len(judged) > 1:
        found.insert(0, statement(f"{len(basis)} of {len(judged)} discoveries with an outcome succeeded", judged))
    return found


def tool_patterns(episodes: Sequence[Record]) -> list[Statement]:
    by_tool: dict[str, list[Record]] = defaultdict(list)
    for episode in episodes:
        tools = episode.fields.get("tools_used")
        if episode.fields.get("outcome") in ("success", "failure", "partial") and isinstance(tools, list):
            for tool in tools:
                by_tool[shown(tool)].append(episode)
    successes = {tool: [e for e in runs if e.fields["outcome"] == "success"] for tool, runs in by_tool.items()}
    return [
        statement(f"{len(good)} of {len(by_tool[tool])} judged runs that used {tool} succeeded", by_tool[tool])
        for tool, good in _largest(successes, 2)
    ]


def _largest(groups: Mapping[str, list[T]], least: int) -> list[tuple[str, list[T]]]:
    ranked = sorted(groups.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    return [pair for pair in ranked if len(pair[1]) >= least][:_MOST_OF_A_KIND]
