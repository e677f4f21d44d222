"""A query as SQL. The word index only narrows the candidates; the text itself decides what matches."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import Connection

from memdesk.index.database import IndexDatabase
from memdesk.index.folding import fold, is_spaced_letter, words
from memdesk.index.query import SHORTEST_SUBSTRING, Clause, Filter, Query, Term
from memdesk.index.schema import searched_text
from memdesk.storage.sqlite import driver

# Past this many words that contain a fragment, reading the records finds the first hits sooner.
_WIDEST_EXPANSION = 400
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
def matcher(database: IndexDatabase, query: Query, stop: Stop | None = None) -> Iterator[Matcher]:
    """Raises CancelledError from within a statement once `stop` says so."""
    with database.reading() as connection:
        raw = driver(connection)
        raw.create_function("says", -1, _says(query))
        raw.create_function("folded", 1, lambda text: text and fold(text), deterministic=True)
        raw.set_progress_handler(stop, _CHECKS_PER_INTERRUPT)
        try:
            narrowing = [found for group in query.groups if (found := _group_candidates(connection, group))]
            condition, values = _condition(query)
            yield Matcher(connection, " AND ".join(narrowing[:_LONGEST_PHRASE]) or None, condition, values)
        finally:
            raw.set_progress_handler(None, 0)


def _says(query: Query) -> Callable[..., bool]:
    """Tests one group of the query's terms (or, for -1, all groups without filters) on a record's text."""
    plain = [group for group in query.groups if all(isinstance(clause, Term) for clause in group)]

    def says(number: int, title: str, text: str, keywords: str) -> bool:
        folded = fold(searched_text(title, text, keywords), query.match_case)
        return all(
            any(bool(term.pattern.search(folded)) != term.negated for term in group if isinstance(term, Term))
            for group in (plain if number < 0 else [query.groups[number]])
        )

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
    """As a balanced tree, since SQLite limits the depth of an expression."""
    if len(tests) == 1:
        return tests[0]
    middle = len(tests) // 2
    return f"({_joined(tests[:middle], operator)} {operator} {_joined(tests[middle:], operator)})"


def _filter(clause: Filter) -> tuple[str, Any]:
    sql = {
        "kind": "r.kind = ?",
        "format": "r.store IN (SELECT id FROM stores WHERE instr(format, ?))",
        "store": "r.store IN (SELECT id FROM stores WHERE instr(folded(location), ?))",
        "user": "folded(r.user) = ?",
        "role": "lower(r.role) = ?",
        "tag": "r.id IN (SELECT value FROM json_each(?))",
        "at": "+r.store = (SELECT id FROM stores WHERE location = ?)",
        "after": "r.epoch >= ?",
        "before": "r.epoch < ?",
    }[clause.name]
    moment = clause.time if clause.name in ("after", "before") else None
    value = {"tag": json.dumps(clause.holders), "at": clause.value}.get(clause.name, fold(clause.value))
    return (f"({sql}) IS NOT 1" if clause.negated else sql), moment.timestamp() if moment else value


def _group_candidates(connection: Connection, group: tuple[Clause, ...]) -> str | None:
    options = []
    for clause in group:
        found = _term_candidates(connection, clause) if isinstance(clause, Term) and not clause.negated else None
        if found is None:
            return None
        options.append(found)
    return f"({' OR '.join(options)})"


def _term_candidates(connection: Connection, term: Term) -> str | None:
    parts = words(term.folded)
    open_start = is_spaced_letter(term.folded[0]) and not term.anchored
    open_end = is_spaced_letter(term.folded[-1])
    needs = []
    if open_start:
        first, *parts = parts
        holders = _words_holding(connection, first, at_end=bool(parts) or not open_end)
        if holders is not None:
            needs.append("(" + " OR ".join(f'"{word}"' for word in holders or [first]) + ")")
    if parts:
        is_prefix = open_end and len(parts) <= _LONGEST_PHRASE
        needs.append(f'"{" ".join(parts[:_LONGEST_PHRASE])}"' + ("*" if is_prefix else ""))
    return f"({' AND '.join(needs)})" if needs else None


def _words_holding(connection: Connection, fragment: str, *, at_end: bool) -> list[str] | None:
    """None if they are too many to be worth listing."""
    if len(fragment) < SHORTEST_SUBSTRING:
        return None
    test = "substr(word, -length(?1)) = ?1" if at_end else "instr(word, ?1)"
    sql = f"SELECT word FROM vocabulary WHERE {test} LIMIT {_WIDEST_EXPANSION + 1}"
    found = list(connection.exec_driver_sql(sql, (fragment,)).scalars())
    return found if len(found) <= _WIDEST_EXPANSION else None
