"""Finding and ranking records."""

from __future__ import annotations

from typing import Any, NamedTuple

from memdesk.index.database import IndexDatabase
from memdesk.index.folding import fold
from memdesk.index.matching import Stop, matcher
from memdesk.index.query import Query
from memdesk.index.schema import TIER_BITS

# Scoring every match of a common word takes seconds, so only this many are ranked. The rest follow, newest first.
RANKED = 1000
_SCORED_LENGTH = 2000


class Hits(NamedTuple):
    ids: list[str]
    more: bool


def search(
    database: IndexDatabase, query: Query, limit: int | None, stop: Stop | None = None, *, ranked: int = RANKED
) -> Hits:
    """Curated memory before transcripts; within each, better matches first, then newer ones."""
    wanted = -1 if limit is None else max(limit, ranked) + 1
    columns = f"r.id, r.number, r.epoch, r.title, substr(r.text, 1, {_SCORED_LENGTH})"
    with matcher(database, query, stop) as match:
        if match.candidates is None:
            sql = f"SELECT {columns} FROM records r WHERE {match.condition} ORDER BY r.number DESC LIMIT ?"
            values = (*match.values, wanted)
        else:
            sql = f"""SELECT {columns} FROM words CROSS JOIN records r ON r.number = words.rowid
                      WHERE words MATCH ? AND {match.condition} ORDER BY words.rowid DESC LIMIT ?"""
            values = (match.candidates, *match.values, wanted)
        result = match.connection.exec_driver_sql(sql, values)
        best = sorted(result.fetchmany(ranked), key=lambda row: _rank(query, row), reverse=True)
        ids = [row[0] for row in best] + [row[0] for row in result]
    return Hits(ids[:limit], limit is not None and len(ids) > limit)


def _rank(query: Query, row: Any) -> tuple[int, int, float]:
    _, number, epoch, title, text = row
    score = 0
    if query.sought:
        title, text = fold(title, query.match_case), fold(text, query.match_case)
    for term in query.sought:
        score += 4 * bool(term.pattern.fullmatch(title)) + bool(term.pattern.search(text))
        score += 2 * bool(term.whole_word.search(text) or term.whole_word.search(title))
    return number >> TIER_BITS, score, epoch or 0
