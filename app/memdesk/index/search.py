"""Finding and ranking records."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memdesk.index.database import IndexDatabase
from memdesk.index.folding import fold
from memdesk.index.matching import Matcher, Stop, matcher
from memdesk.index.query import Clause, Filter, Query, Term
from memdesk.index.schema import TIER_BITS
from memdesk.storage.databases.sqlite import driver

# Scoring every match of a common word takes seconds, so only this many are ranked. The rest follow, newest first.
RANKED = 300
_WHOLE_WORD_HITS = 50
_SCORED_LENGTH = 2000
_COLUMNS = f"r.id, r.number, r.epoch, r.title, substr(r.text, 1, {_SCORED_LENGTH})"


class Hits(NamedTuple):
    ids: list[str]
    more: bool


def search(
    database: IndexDatabase, query: Query, limit: int | None, stop: Stop | None = None, *, ranked: int = RANKED
) -> Hits:
    """Search the index.

    Curated memory comes before transcripts; within each, better matches come first, then newer ones.
    """
    with matcher(database, query, stop) as match:
        rows = _newest(match, -1 if limit is None else max(limit, ranked) + 1)
        best, rest = rows.fetchmany(ranked), [row[0] for row in rows]
    if rest and query.sought and ranked >= RANKED:
        # An old record of exactly TiO2 must not be buried under newer ones that merely contain it.
        with matcher(database, query, stop, whole=True) as match:
            exact = _newest(match, _WHOLE_WORD_HITS).fetchall() if match.candidates else []
        lowest = best[-1][1] >> TIER_BITS
        best += [row for row in exact if row[1] >> TIER_BITS >= lowest]
    best.sort(key=lambda row: _rank(query, row), reverse=True)
    ids = list(dict.fromkeys([*(row[0] for row in best), *rest]))
    return Hits(ids[:limit], limit is not None and len(ids) > limit)


def _newest(match: Matcher, most: int) -> sqlite3.Cursor:
    raw = driver(match.connection)
    if match.candidates is None:
        sql = f"SELECT {_COLUMNS} FROM records r WHERE {match.condition} ORDER BY r.number DESC LIMIT ?"
        return raw.execute(sql, (*match.values, most))
    sql = f"""SELECT {_COLUMNS} FROM words CROSS JOIN records r ON r.number = words.rowid
              WHERE words MATCH ? AND {match.condition} ORDER BY words.rowid DESC LIMIT ?"""
    return raw.execute(sql, (match.candidates, *match.values, most))


def _rank(query: Query, row: Any) -> tuple[int, int, float]:
    _, number, epoch, title, text = row
    score = 0
    if query.sought:
        title, text = fold(title, query.match_case), fold(text, query.match_case)
    for term in query.sought:
        score += 4 * bool(term.pattern.fullmatch(title)) + term.finder(text)
        score += 2 * (term.is_word_in(title) or term.is_word_in(text))
    return number >> TIER_BITS, score, epoch or 0


def passing(database: IndexDatabase, query: Query, numbers: Sequence[int]) -> list[str]:
    """The ids of those records that meet a query's filters, exclusions, phrases and exact values."""
    loose = [term for term in query.sought if not re.search(r"\s|\d\.\d|^[-+]\d", term.folded)]
    groups = tuple(group for group in query.groups if not any(clause in loose for clause in group))
    with matcher(database, replace(query, groups=groups)) as match:
        sql = f"""SELECT r.number, r.id FROM records r
                  WHERE r.number IN (SELECT value FROM json_each(?)) AND {match.condition}"""
        ids = dict(driver(match.connection).execute(sql, (json.dumps(list(numbers)), *match.values)))
    return [ids[number] for number in numbers if number in ids]


def why_nothing(database: IndexDatabase, query: Query, stop: Stop | None = None) -> list[str]:
    """Why a query finds nothing: each filter, word or switch without which there would be hits."""

    def has_hits(other: Query) -> bool:
        return bool(other.groups and search(database, other, 1, stop, ranked=1).ids)

    def spell(clause: Clause) -> str:
        return "-" * clause.negated + (f"{clause.name}:{clause.value}" if isinstance(clause, Filter) else clause.text)

    causes = list(query.doubts)
    for group in query.groups[:6]:
        if has_hits(replace(query, groups=tuple(other for other in query.groups if other is not group))):
            what = "the filter " if all(isinstance(clause, Filter) for clause in group) else ""
            causes.append(f"there are hits without {what}“{' OR '.join(map(spell, group))}”")
    any_case = tuple(tuple(replace(c, match_case=False) if isinstance(c, Term) else c for c in g) for g in query.groups)
    if query.match_case and has_hits(Query(any_case)):
        causes.append("there are hits without matching case")
    return causes
