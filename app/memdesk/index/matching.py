"""A query as SQL. The word index only narrows the candidates; the text itself decides what matches."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from memdesk.index.clauses import NO_TIME, PLURALS, SHORTEST_SUBSTRING, Clause, Comparison, Filter, Has, Term
from memdesk.index.database import IndexDatabase
from memdesk.index.field_sql import FieldSql, Sql
from memdesk.index.folding import fold, is_spaced_letter, words
from memdesk.index.formulas import elements_in
from memdesk.index.query import Group, Query
from memdesk.index.schema import LONG_WORD, NO_MONTH, facet, month_of, searched_text
from memdesk.model.records import Kind, TimeSource
from memdesk.storage.databases.sqlite import driver

# Past this many words that contain a fragment, reading the newest records may find the hits sooner.
_WIDE = 200
_WIDEST = 20_000
_SAMPLE = 400
_COMMON = 20  # one record in so many
_MOST_PHRASES = 24
_MOST_FACETS = 1000
_STORE_TESTS = {
    "format": "instr(format, ?)",
    "store": f"instr(folded(replace(location, '{os.sep}', '/')), ?)",
    "at": "location IN (SELECT value FROM json_each(?))",
}
_SESSION_TEST = "shape = 'conversation' AND instr(folded_names, ?)"
_LONGEST_PHRASE = 12
_CHECKS_PER_INTERRUPT = 2000
Stop = Callable[[], bool]


class Matcher(NamedTuple):
    connection: sqlite3.Connection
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
    """Raises CancelledError from within a statement once `stop` says so. `whole` finds whole words and plurals only."""
    fields = FieldSql(database, query.match_case)
    to_check = query.with_groups(group for group in query.groups if not (whole and is_settled(query, group)))
    condition = _condition(to_check, fields)
    with database.reading() as connection:
        raw = driver(connection)
        raw.create_function("says", -1, _says(to_check))
        raw.create_function("folded", -1, lambda text, *case: text and fold(text, any(case)), deterministic=True)
        raw.create_function("has_element", 5, _has_element, deterministic=True)
        raw.create_function("message_cells", 3, fields.message_cells)
        raw.set_progress_handler(stop, _CHECKS_PER_INTERRUPT)
        try:
            narrowing = [found for group in query.groups if (found := _group_candidates(raw, group, whole))]
            yield Matcher(raw, " AND ".join(narrowing[:_LONGEST_PHRASE]) or None, *condition)
        finally:
            raw.set_progress_handler(None, 0)


def is_settled(query: Query, group: Group) -> bool:
    """Whether in a search for whole words the word index alone decides this group, so that no text need be read."""
    first, *others = group
    return not others and isinstance(first, Term) and first.is_plain_word and len(query.groups) <= _LONGEST_PHRASE


def _has_element(symbol: str, kind: str, title: str, text: str, keywords: str) -> bool:
    """A discovery goes by its own formula, and any other record by the compounds that it names."""
    if kind == Kind.DISCOVERY:
        return symbol in elements_in(f"{title} {keywords}", only_compounds=False)
    return symbol in elements_in(f"{title} {text}", only_compounds=True)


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


def _condition(query: Query, fields: FieldSql) -> Sql:
    tests, values = [], []
    any_plain = False
    for number, group in enumerate(query.groups):
        others = [_test(clause, fields) for clause in group if not isinstance(clause, Term)]
        if not others:
            any_plain = True
            continue
        options = [f"({sql.text})" for sql in others]
        if len(others) < len(group):
            options.append(f"says({number}, r.title, r.text, r.keywords)")
        tests.append(_joined(options, "OR"))
        values += [value for sql in others for value in sql.values]
    if any_plain:
        tests.append("says(-1, r.title, r.text, r.keywords)")
    return Sql(_joined(tests or ["1"], "AND"), tuple(values))


def _joined(tests: list[str], operator: str) -> str:
    """Join conditions as a balanced tree, since SQLite limits the depth of an expression."""
    if len(tests) == 1:
        return tests[0]
    middle = len(tests) // 2
    return f"({_joined(tests[:middle], operator)} {operator} {_joined(tests[middle:], operator)})"


def _test(clause: Clause, fields: FieldSql) -> Sql:
    assert isinstance(clause, Filter | Comparison | Has)
    sql = _filter(clause) if isinstance(clause, Filter) else fields.sql(clause)
    return sql._replace(text=f"({sql.text}) IS NOT 1") if clause.negated else sql


def _filter(clause: Filter) -> Sql:
    name, value = clause.name, clause.value
    if name in _STORE_TESTS:
        return Sql(f"+r.store IN (SELECT id FROM stores WHERE {_STORE_TESTS[name]})", (_store_value(clause),))
    if name in ("after", "before"):
        return Sql(f"r.epoch {'>=' if name == 'after' else '<'} ?", (clause.time and clause.time.timestamp(),))
    if name == "element":
        text = "iif(r.kind = 'discovery', r.title || r.keywords, r.title || r.text)"
        return Sql(f"instr({text}, ?) AND has_element(?, r.kind, r.title, r.text, r.keywords)", (value, value))
    if name == "time":
        source = f"iif(r.epoch IS NULL, '{NO_TIME}', coalesce(r.dated, '{TimeSource.OWN}'))"
        return Sql(f"{source} = ?", (value.replace("-", " "),))
    if name == "tag":
        return Sql("r.id IN (SELECT value FROM json_each(?))", (json.dumps(clause.holders),))
    sql = {
        "kind": "r.kind = ?",
        "user": "folded(r.user) = ?",
        "role": "lower(r.role) = ?",
        "session": f"(+r.store, +r.collection) IN (SELECT store, name FROM collections WHERE {_SESSION_TEST})",
    }[name]
    return Sql(sql, (fold(value),))


def _store_value(clause: Filter) -> str:
    if clause.name == "at":
        return clause.value
    if clause.name != "store":
        return fold(clause.value)
    path = clause.value.replace(os.sep, "/")  # Windows takes either separator
    return fold(Path.home().as_posix() + path[1:] if path.startswith("~/") else path)


def _group_candidates(connection: sqlite3.Connection, group: tuple[Clause, ...], whole: bool) -> str | None:
    options = []
    for clause in group:
        found = None
        if isinstance(clause, Filter) and not clause.negated:
            found = _filter_candidates(connection, clause)
        elif isinstance(clause, Term) and not clause.negated:
            found = _whole_word_candidates(clause) if whole else _term_candidates(connection, clause)
        if found is None:
            return None
        options.append(found)
    return f"({' OR '.join(options)})"


def any_of(found: Sequence[str]) -> str:
    """Join alternatives in nested groups, since FTS5 asks every member of a group at each step."""
    if len(found) <= 16:
        return "(" + " OR ".join(f'"{word}"' for word in found or ["§"]) + ")"
    size = -(-len(found) // 16)
    nested = (f'({any_of(found[start : start + size])} NOT "§")' for start in range(0, len(found), size))
    return f"({' OR '.join(nested)})"


def _filter_candidates(connection: sqlite3.Connection, clause: Filter) -> str | None:
    if clause.name in ("kind", "user", "role"):
        value = clause.value.lower()
        return any_of([facet(clause.name, Kind(value) if clause.name == "kind" and value in list(Kind) else value)])
    if clause.name in _STORE_TESTS:
        stores = connection.execute(f"SELECT id FROM stores WHERE {_STORE_TESTS[clause.name]}", (_store_value(clause),))
        found = [facet("store", number) for (number,) in stores]
    elif clause.name == "session":
        stores = connection.execute(
            f"SELECT DISTINCT store FROM collections WHERE {_SESSION_TEST}", (fold(clause.value),)
        )
        found = [facet("store", number) for (number,) in stores]
    elif (clause.name, clause.value) == ("time", NO_TIME):
        found = [facet("month", NO_MONTH)]
    elif clause.name not in ("after", "before") or clause.time is None:
        return None
    else:
        first, last = map(month_of, connection.execute("SELECT earliest, latest FROM state").fetchone())
        month = month_of(clause.time.timestamp())
        months = range(max(first, month), last + 1) if clause.name == "after" else range(first, min(month, last) + 1)
        found = [facet("month", month) for month in months]
    return any_of(found) if len(found) <= _MOST_FACETS else None


def _whole_word_candidates(term: Term) -> str | None:
    phrase = " ".join(words(term.folded)[:_LONGEST_PHRASE])
    plurals = PLURALS if len(term.folded) >= SHORTEST_SUBSTRING and term.folded[-1].isalpha() else ()
    return any_of([phrase + ending for ending in ("", *plurals)]) if phrase else None


def _term_candidates(connection: sqlite3.Connection, term: Term) -> str | None:
    parts = words(term.folded)
    open_start = is_spaced_letter(term.folded[0]) and not term.anchored
    open_end = is_spaced_letter(term.folded[-1])
    if not parts:
        return None
    firsts = _words_holding(connection, parts[0], at_end=len(parts) > 1 or not open_end) if open_start else parts[:1]
    if len(parts) == 1 and open_start:
        return None if firsts is None else any_of([*firsts, LONG_WORD])
    if firsts is None or (open_start and len(firsts) > _MOST_PHRASES):
        rest = _phrases(connection, [parts[1:]], open_end)
        return rest if firsts is None else f"({any_of([*firsts, LONG_WORD])} AND {rest})"
    found = _phrases(connection, [[first, *parts[1:]] for first in firsts], open_end)
    return f'({found} OR "{LONG_WORD}")'


def _phrases(connection: sqlite3.Connection, phrases: list[list[str]], open_end: bool) -> str:
    """An FTS5 query for any of these phrases, which all end in the same word.

    A prefix of over three letters is spelled out, since FTS5 would gather every record for it.
    """
    spelled = [" ".join(parts[:_LONGEST_PHRASE]) for parts in phrases]
    if not (phrases and open_end and len(phrases[0]) <= _LONGEST_PHRASE):
        return any_of(spelled)
    last = phrases[0][-1]
    sql = (
        f"SELECT substr(word, length(?1) + 1) FROM vocabulary WHERE word >= ?1 AND word < ?2 LIMIT {_MOST_PHRASES + 1}"
    )
    endings = list(connection.execute(sql, (last, last + "\U0010ffff"))) if last[3:] else None
    if endings is None or len(endings) * len(phrases) > _MOST_PHRASES:
        return "(" + " OR ".join(f'"{phrase}"*' for phrase in spelled) + ")"
    return f'({any_of([phrase + ending for phrase in spelled for (ending,) in endings])} OR "{LONG_WORD}")'


def _words_holding(connection: sqlite3.Connection, fragment: str, *, at_end: bool) -> list[str] | None:
    """The indexed words that hold this text. None if listing them would take longer than reading the records."""
    if len(fragment) < SHORTEST_SUBSTRING:
        return None
    trigrams = {fragment[start : start + 3] for start in (*range(0, len(fragment) - 2, 2), len(fragment) - 3)}
    test = "substr(v.word, -length(?2)) = ?2" if at_end else "instr(v.word, ?2)"
    sql = f"""SELECT v.word FROM fragments CROSS JOIN vocabulary v ON v.number = fragments.rowid
              WHERE fragments MATCH ?1 AND {test} LIMIT {_WIDEST + 1}"""
    rows = connection.execute(sql, (" AND ".join(f'"{each}"' for each in list(trigrams)[:_LONGEST_PHRASE]), fragment))
    found = rows.fetchmany(_WIDE + 1)
    if len(found) > _WIDE:
        newest = connection.execute(f"SELECT title || text FROM records ORDER BY number DESC LIMIT {_SAMPLE}")
        if sum(fragment in text[:2000].lower() for (text,) in newest) * _COMMON >= _SAMPLE:
            rows.close()
            return None
    found += rows.fetchall()
    return [word for (word,) in found] if len(found) <= _WIDEST else None
