"""A query as SQL. The word index only narrows the candidates; the text itself decides what matches."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection

from memdesk.index.database import IndexDatabase
from memdesk.index.folding import fold, is_spaced_letter, words
from memdesk.index.query import SHORTEST_SUBSTRING, Clause, Filter, Query, Term
from memdesk.index.schema import LONG_WORD, facet, month_of, searched_text
from memdesk.model.records import Kind
from memdesk.storage.databases.sqlite import driver

# Past this many words that contain a fragment, reading the newest records may find the hits sooner.
_WIDE = 200
_WIDEST = 20_000
_SAMPLE = 400
_COMMON = 20  # one record in so many
_MOST_PHRASES = 24
_MOST_FACETS = 1000
_STORE_TESTS = {"format": "instr(format, ?)", "store": "instr(folded(location), ?)", "at": "location = ?"}
_LONGEST_PHRASE = 12
_CHECKS_PER_INTERRUPT = 2000
Stop = Callable[[], bool]


class Matcher(NamedTuple):
    connection: Connection
    candidates: str | None  # an FTS5 expression, or None if every record is a candidate
    condition: str  # on `records r`
    values: tuple[Any, ...]

    def restriction(self) -> tuple[str, tuple[Any, ...]]:
        """The whole test, for a statement that has its own order."""
        if self.candidates is None:
            return self.condition, self.values
        narrowed = f"r.number IN (SELECT rowid FROM words WHERE words MATCH ?) AND {self.condition}"
        return narrowed, (self.candidates, *self.values)


@contextmanager
def matcher(
    database: IndexDatabase, query: Query, stop: Stop | None = None, *, whole: bool = False
) -> Iterator[Matcher]:
    """Raises CancelledError from within a statement once `stop` says so. `whole` misses hits inside a word."""
    with database.reading() as connection:
        raw = driver(connection)
        raw.create_function("says", -1, _says(query))
        raw.create_function("folded", 1, lambda text: text and fold(text), deterministic=True)
        raw.set_progress_handler(stop, _CHECKS_PER_INTERRUPT)
        try:
            narrowing = [found for group in query.groups if (found := _group_candidates(connection, group, whole))]
            condition, values = _condition(query)
            yield Matcher(connection, " AND ".join(narrowing[:_LONGEST_PHRASE]) or None, condition, values)
        finally:
            raw.set_progress_handler(None, 0)


def _says(query: Query) -> Callable[..., bool]:
    """Tests one group of the query's terms (or, for -1, all groups without filters) on a record's text."""
    plain = [group for group in query.groups if all(isinstance(clause, Term) for clause in group)]

    tests = [[[(t.finder, t.negated) for t in group if isinstance(t, Term)]] for group in query.groups]
    tests.append([tests[query.groups.index(group)][0] for group in plain])
    keep_case = query.match_case

    def says(number: int, title: str, text: str, keywords: str) -> bool:
        folded = fold(searched_text(title, text, keywords), keep_case)
        for group in tests[number]:
            for finds, negated in group:
                if finds(folded) != negated:
                    break
            else:
                return False
        return True

    return says


def _condition(query: Query) -> tuple[str, tuple[Any, ...]]:
    tests, values = [], []
    any_plain = False
    for number, group in enumerate(query.groups):
        filters = [_filter(clause) for clause in group if isinstance(clause, Filter)]
        if not filters:
            any_plain = True
            continue
        options = [sql for sql, _ in filters]
        if len(filters) < len(group):
            options.append(f"says({number}, r.title, r.text, r.keywords)")
        tests.append(_joined(options, "OR"))
        values += [value for _, value in filters]
    if any_plain:
        tests.append("says(-1, r.title, r.text, r.keywords)")
    return _joined(tests or ["1"], "AND"), tuple(values)


def _joined(tests: list[str], operator: str) -> str:
    """Join conditions as a balanced tree, since SQLite limits the depth of an expression."""
    if len(tests) == 1:
        return tests[0]
    middle = len(tests) // 2
    return f"({_joined(tests[:middle], operator)} {operator} {_joined(tests[middle:], operator)})"


def _filter(clause: Filter) -> tuple[str, Any]:
    if clause.name.startswith("cell "):
        return (
            f"""EXISTS (SELECT 1 FROM cells, (SELECT ? AS bound) WHERE record = r.number
                AND name = json_extract(bound, '$[0]') AND typeof(value) IN ('integer', 'real')
                AND value {clause.name.removeprefix("cell ")} json_extract(bound, '$[1]'))""",
            clause.value,
        )
    sql = {
        "kind": "r.kind = ?",
        **{name: f"+r.store IN (SELECT id FROM stores WHERE {test})" for name, test in _STORE_TESTS.items()},
        "user": "folded(r.user) = ?",
        "role": "lower(r.role) = ?",
        "tag": "r.id IN (SELECT value FROM json_each(?))",
        "after": "r.epoch >= ?",
        "before": "r.epoch < ?",
    }[clause.name]
    moment = clause.time if clause.name in ("after", "before") else None
    spelt = f"{Path.home()}{clause.value[1:]}" if clause.name == "store" and clause.value[:2] == "~/" else clause.value
    value = {"tag": json.dumps(clause.holders), "at": clause.value}.get(clause.name, fold(spelt))
    return (f"({sql}) IS NOT 1" if clause.negated else sql), moment.timestamp() if moment else value


def _group_candidates(connection: Connection, group: tuple[Clause, ...], whole: bool) -> str | None:
    options = []
    for clause in group:
        if clause.negated:
            return None
        if isinstance(clause, Filter):
            found = _filter_candidates(connection, clause)
        else:
            found = _term_candidates(connection, clause, whole)
        if found is None:
            return None
        options.append(found)
    return f"({' OR '.join(options)})"


def _any_of(found: Sequence[str]) -> str:
    """Join alternatives in nested groups, since FTS5 asks every member of a group at each step."""
    if len(found) <= 16:
        return "(" + " OR ".join(f'"{word}"' for word in found or ["§"]) + ")"
    size = -(-len(found) // 16)
    nested = (f'({_any_of(found[start : start + size])} NOT "§")' for start in range(0, len(found), size))
    return f"({' OR '.join(nested)})"


def _filter_candidates(connection: Connection, clause: Filter) -> str | None:
    if clause.name in ("kind", "user", "role"):
        value = clause.value.lower()
        return _any_of([facet(clause.name, Kind(value) if clause.name == "kind" and value in list(Kind) else value)])
    if clause.name in _STORE_TESTS:
        sql = f"SELECT id FROM stores WHERE {_STORE_TESTS[clause.name]}"
        found = [facet("store", n) for n in connection.exec_driver_sql(sql, (_filter(clause)[1],)).scalars()]
    elif clause.name not in ("after", "before") or clause.time is None:
        return None
    else:
        sql = "SELECT max(epoch) FROM collections"
        month, latest = month_of(clause.time.timestamp()), connection.exec_driver_sql(sql).scalar() or 0
        months = range(month, month_of(latest) + 1) if clause.name == "after" else range(month + 1)
        found = [facet("month", month) for month in months]
    return _any_of(found) if len(found) <= _MOST_FACETS else None


def _term_candidates(connection: Connection, term: Term, whole: bool) -> str | None:
    parts = words(term.folded)
    open_start = is_spaced_letter(term.folded[0]) and not term.anchored and not whole
    open_end = is_spaced_letter(term.folded[-1]) and not whole
    if not parts:
        return None
    firsts = _words_holding(connection, parts[0], at_end=len(parts) > 1 or not open_end) if open_start else parts[:1]
    if len(parts) == 1 and open_start:
        return None if firsts is None else _any_of([*firsts, LONG_WORD])
    if firsts is None or (open_start and len(firsts) > _MOST_PHRASES):
        rest = _phrases(connection, [parts[1:]], open_end)
        return rest if firsts is None else f"({_any_of([*firsts, LONG_WORD])} AND {rest})"
    found = _phrases(connection, [[first, *parts[1:]] for first in firsts], open_end)
    return f'({found} OR "{LONG_WORD}")'


def _phrases(connection: Connection, phrases: list[list[str]], open_end: bool) -> str:
    """An FTS5 query for any of these phrases, which all end in the same word.

    A prefix of over three letters is spelled out, since FTS5 would gather every record for it.
    """
    spelled = [" ".join(parts[:_LONGEST_PHRASE]) for parts in phrases]
    if not (phrases and open_end and len(phrases[0]) <= _LONGEST_PHRASE):
        return _any_of(spelled)
    last = phrases[0][-1]
    sql = (
        f"SELECT substr(word, length(?1) + 1) FROM vocabulary WHERE word >= ?1 AND word < ?2 LIMIT {_MOST_PHRASES + 1}"
    )
    endings = list(connection.exec_driver_sql(sql, (last, last + "\U0010ffff")).scalars()) if last[3:] else None
    if endings is None or len(endings) * len(phrases) > _MOST_PHRASES:
        return "(" + " OR ".join(f'"{phrase}"*' for phrase in spelled) + ")"
    return f'({_any_of([phrase + ending for phrase in spelled for ending in endings])} OR "{LONG_WORD}")'


def _words_holding(connection: Connection, fragment: str, *, at_end: bool) -> list[str] | None:
    """The indexed words that hold this text. None if listing them would take longer than reading the records."""
    if len(fragment) < SHORTEST_SUBSTRING:
        return None
    trigrams = {fragment[start : start + 3] for start in (*range(0, len(fragment) - 2, 2), len(fragment) - 3)}
    test = "substr(v.word, -length(?2)) = ?2" if at_end else "instr(v.word, ?2)"
    sql = f"""SELECT v.word FROM fragments CROSS JOIN vocabulary v ON v.number = fragments.rowid
              WHERE fragments MATCH ?1 AND {test} LIMIT {_WIDEST + 1}"""
    raw = driver(connection)
    rows = raw.execute(sql, (" AND ".join(f'"{each}"' for each in list(trigrams)[:_LONGEST_PHRASE]), fragment))
    found = rows.fetchmany(_WIDE + 1)
    if len(found) > _WIDE:
        newest = raw.execute(f"SELECT title || text FROM records ORDER BY number DESC LIMIT {_SAMPLE}")
        if sum(fragment in text[:2000].lower() for (text,) in newest) * _COMMON >= _SAMPLE:
            rows.close()
            return None
    found += rows.fetchall()
    return [word for (word,) in found] if len(found) <= _WIDEST else None
