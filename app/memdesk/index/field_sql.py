"""Comparisons and `has:` as SQL, and which values a comparison cannot judge."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from memdesk.index.cells import ANY_RECORD, ITEM_BREAK, Cell, Type, cell_of, text_key, values_of
from memdesk.index.clauses import MISSING, NO_UNIT, Bound, Comparison, Has, Sign
from memdesk.index.columns import Column, Variant, columns_called, listed
from memdesk.index.database import IndexDatabase
from memdesk.index.folding import fold
from memdesk.index.schema import FIELDS_PATH, FIRST_CURATED, fields_in
from memdesk.model.times import parse_time
from memdesk.model.units import base_of, conversion, usual_spelling

_PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
_PLAIN_NAME, _MOST_PATHS = re.compile(r"[\w-]+(?:\.[\w-]+)*", re.ASCII), 8
# Numbers of this size are taken for seconds since 1970 when they are compared with a date.
_EPOCHS = (1e8, 1e10)


class Sql(NamedTuple):
    text: str
    values: tuple[Any, ...] = ()


TRUE, FALSE = Sql("1"), Sql("0")


class FieldSql:
    """The SQL for the comparisons of one query. It calls `message_cells`, which the connection must be given."""

    def __init__(self, database: IndexDatabase, match_case: bool) -> None:
        self._database, self._match_case = database, match_case
        self._scans: list[tuple[set[str], dict[tuple[str, str, str], int], set[str]]] = []

    def sql(self, clause: Comparison | Has) -> Sql:
        """A condition on `records r`."""
        columns = columns_called(self._database, clause.field_name)
        if isinstance(clause, Comparison) and clause.lenient:
            passes = self._any_cell(
                clause.field_name, columns, lambda c, v: condition_of(clause, c, v, self._match_case) or TRUE
            )
            lacks = self._missing(columns)
            return Sql(f"({passes.text}) OR ({lacks.text})", passes.values + lacks.values)
        if isinstance(clause, Comparison):
            return self._any_cell(
                clause.field_name,
                columns,
                lambda c, v: condition_of(clause, c, v, self._match_case),
                _may_be_equal(clause, columns),
            )
        if clause.what.lower() == MISSING:
            return self._missing(columns)
        return self._any_cell(
            clause.field_name, columns, lambda _, variant: TRUE if _is(variant, clause.what) else None
        )

    def _any_cell(
        self,
        name: str,
        columns: Sequence[Column],
        test: Callable[[Column, Variant], Sql | None],
        worth_reading: Sql = TRUE,
    ) -> Sql:
        """A record that has a field of exactly this name is judged by it, and any other by its nested ones."""
        tests = {v.id: sql for c in columns for v in c.variants if (sql := test(c, v)) and sql != FALSE}
        if not tests:
            return FALSE
        exact = [column for column in columns if column.name.lower() == name.lower()]
        overriding = [variant.id for column in exact for variant in column.variants] if exact != columns else []
        cases = " ".join(f"WHEN {variant} THEN {sql.text}" for variant, sql in tests.items())
        passes, values = f"CASE variant {cases} END", tuple(value for sql in tests.values() for value in sql.values)
        indexed = f"SELECT record FROM cells WHERE variant IN {listed(list(tests))} AND {passes}"
        if overriding:
            indexed += f""" AND (variant IN {listed(overriding)} OR NOT EXISTS (
                SELECT 1 FROM cells own WHERE own.variant IN {listed(overriding)} AND own.record = cells.record))"""
        unindexed = [v.id for c in columns for v in c.variants if v.type is not Type.NUMBER]
        stores = self._stores_with_messages([variant for variant in unindexed if variant in (*tests, *overriding)])
        if not stores:
            return Sql(f"r.number IN ({indexed})", values)
        variants = {(c.name, str(v.type), v.unit): v.id for c in columns for v in c.variants}
        self._scans.append(({column.name for column in columns}, variants, {column.name for column in exact}))
        # A number is read from its cell, since JSON may round its last digit.
        scanned = f"""SELECT CAST(j.key AS INTEGER) AS variant, coalesce(
                (SELECT key FROM cells WHERE variant = CAST(j.key AS INTEGER) AND record = r.number), j.value) AS key
            FROM json_each(message_cells({len(self._scans) - 1}, r.rest, r.text)) j"""
        return Sql(
            f"""CASE WHEN r.number >= {FIRST_CURATED} OR r.store NOT IN {listed(stores)} THEN r.number IN ({indexed})
                WHEN {worth_reading.text} THEN EXISTS (SELECT 1 FROM ({scanned}) WHERE {passes}) ELSE 0 END""",
            (*values, *worth_reading.values, *values),
        )

    def _stores_with_messages(self, variants: Sequence[int]) -> list[int]:
        sql = f"SELECT DISTINCT store FROM tallies WHERE variant IN {listed(variants)} AND kind = 'message'"
        return [store for (store,) in self._database.rows(sql)]

    def message_cells(self, scan: int, rest: str, text: str) -> str:
        """Of a message, the index has only the numbers. This reads the other cells from the record, as JSON."""
        names, variants, exact = self._scans[scan]
        values = values_of(fields_in(rest, text), into_json=False)
        cells = {name: cell_of(values[name]) for name in exact & values.keys() or names & values.keys()}
        return json.dumps({variants.get((name, cell.type, cell.unit), 0): cell.key for name, cell in cells.items()})

    def _missing(self, columns: Sequence[Column]) -> Sql:
        """The discoveries that lack a field which others in their store have.

        Records of other kinds differ more, so they count only if most others have it. Messages never count.
        """
        variants = listed([variant.id for column in columns for variant in column.variants])
        lacking = self._database.rows(
            f"""SELECT t.store, t.kind FROM tallies t CROSS JOIN variants v ON v.id = t.variant
                CROSS JOIN tallies every ON (every.variant, every.store, every.kind)
                                            = ((SELECT id FROM variants WHERE name = ?), t.store, t.kind)
                WHERE t.variant IN {variants} GROUP BY t.store, t.kind, v.name
                HAVING sum(t.size) < every.size AND (t.kind = 'discovery' OR 2 * sum(t.size) > every.size)""",
            ANY_RECORD,
        )
        if not lacking:
            return FALSE
        return Sql(
            f"""r.number >= {FIRST_CURATED} AND r.store || r.kind IN (SELECT value FROM json_each(?))
                AND NOT EXISTS (SELECT 1 FROM cells WHERE variant IN {variants} AND record = r.number)""",
            (json.dumps([f"{store}{kind}" for store, kind in lacking]),),
        )


def _may_be_equal(comparison: Comparison, columns: Sequence[Column]) -> Sql:
    """A test that SQLite can do by itself, and that rules out most messages whose field is not some text."""
    (sign, value), *_ = comparison.bounds
    text, names = fold(value.strip()), [column.name for column in columns]
    is_plain = wanted_type(comparison) is Type.TEXT and not _period(value) and sign is Sign.EQUAL
    if not (is_plain and 0 < len(names) <= _MOST_PATHS and all(map(_PLAIN_NAME.fullmatch, names))):
        return TRUE
    paths = (f"{FIELDS_PATH}.{name}" for name in names)
    stored = " || ".join(f"coalesce(json_extract(r.rest, '{path}'), '')" for path in paths)
    # Only Python can fold what is not ASCII, and find a field whose own name has a dot.
    dotted = "".join(f" OR instr(r.rest, '{a}.{b}')" for name in names for a, b in pairwise(name.split(".")))
    is_odd = "instr(stored, '\\') OR length(stored) != length(CAST(stored AS BLOB))"
    return Sql(
        f"(SELECT instr(lower(stored), ?) OR {is_odd} FROM (SELECT {stored} AS stored LIMIT 1)){dotted}", (text,)
    )


def _is(variant: Variant, what: str) -> bool:
    if what.lower() == NO_UNIT:
        return variant.type is Type.NUMBER and not variant.unit
    return not what or variant.type == what.lower() or variant.unit == usual_spelling(what)


def wanted_type(comparison: Comparison) -> Type:
    """The type of what a field is compared with."""
    sign, value = comparison.bounds[0]
    found = Type.NULL if value.lower() == "null" else cell_of(value).type
    return Type.DATE if found is Type.TEXT and sign.is_order else found


def condition_of(comparison: Comparison, column: Column, variant: Variant, match_case: bool = False) -> Sql | None:
    """A condition on a cell's `key`. None if such a cell cannot be compared, so that it neither passes nor fails."""
    tests = [_bound_test(bound, column, variant, match_case) for bound in comparison.bounds]
    known = [test for test in tests if test]
    if len(known) < len(tests):
        return None
    if FALSE in known:
        return FALSE
    return Sql(" AND ".join(f"({test.text})" for test in known), tuple(v for test in known for v in test.values))


def _bound_test(bound: Bound, column: Column, variant: Variant, match_case: bool) -> Sql | None:
    sign, wanted = bound.sign, cell_of(bound.value)
    is_equal = sign is Sign.EQUAL
    if bound.value.lower() == "null":
        return TRUE if (variant.type is Type.NULL) == is_equal else FALSE
    if variant.type is Type.LIST and not sign.is_order:
        item = ITEM_BREAK + fold(text_key(bound.value), match_case) + ITEM_BREAK
        return Sql(f"instr({_folded_key(match_case)}, ?) {'>' if is_equal else '='} 0", (item,))
    has_epochs = not variant.unit and _EPOCHS[0] < (variant.typical or 0) < _EPOCHS[1]
    is_time = variant.type is Type.DATE or (has_epochs and wanted.type is not Type.NUMBER)
    if is_time and (test := _time_test(bound)):
        return test
    if wanted.type is Type.NUMBER:
        number = _in_unit_of(wanted, column, variant)
        return None if number is None else Sql(f"key {sign} ?", (number,))
    if wanted.type is Type.BOOLEAN:
        return Sql(f"key {sign} ?", (wanted.key,)) if variant.type is Type.BOOLEAN else None
    if sign.is_order or wanted.type is Type.DATE:
        return None
    if variant.type is not Type.TEXT:
        return FALSE if is_equal else TRUE
    return Sql(f"{_folded_key(match_case)} {sign} ?", (fold(text_key(bound.value), match_case),))


def _folded_key(match_case: bool) -> str:
    """SQLite folds ASCII itself, ten times as fast as a call to Python."""
    plain = "key" if match_case else "lower(key)"
    return f"iif(length(key) = length(CAST(key AS BLOB)), {plain}, folded(key, {int(match_case)}))"


def unit_of_bare_numbers(wanted: Cell, column: Column) -> str:
    """The unit in which a column's numbers without one are compared with a query's number. It may be a guess."""
    if column.unit or column.with_units or not wanted.unit:
        return column.unit
    if likely := [unit for unit in column.likely_units if conversion(_completed(wanted.unit, unit), unit)]:
        return likely[0]
    # Energies are nearly always stored in eV, however they are asked for.
    return base_of(wanted.unit) if base_of(wanted.unit).partition("/")[0] == "eV" else wanted.unit


def _completed(unit: str, usual: str) -> str:
    """A query may leave out the column's unit, or that unit's denominator."""
    numerator, slash, denominator = usual.partition("/")
    if unit and slash and "/" not in unit and conversion(unit, numerator):
        return f"{unit}/{denominator}"
    return unit or usual


def _in_unit_of(wanted: Cell, column: Column, variant: Variant) -> float | None:
    """The query's number in the unit of these cells, so that the cells are compared as they are stored."""
    if variant.type is not Type.NUMBER or not isinstance(wanted.key, int | float):
        return None
    usual = unit_of_bare_numbers(wanted, column)
    converted = conversion(_completed(wanted.unit, usual), variant.unit or usual)
    return converted.of(wanted.key) if converted else None


def _time_test(bound: Bound) -> Sql | None:
    """A year, a month or a day stands for all of it."""
    if (period := _period(bound.value)) is None:
        moment = parse_time(bound.value) if cell_of(bound.value).type is Type.DATE else None
        return Sql(f"key {bound.sign} ?", (moment.timestamp(),)) if moment else None
    start, end = period
    return {
        Sign.LESS: Sql("key < ?", (start,)),
        Sign.AT_MOST: Sql("key < ?", (end,)),
        Sign.MORE: Sql("key >= ?", (end,)),
        Sign.AT_LEAST: Sql("key >= ?", (start,)),
        Sign.EQUAL: Sql("key >= ? AND key < ?", period),
        Sign.UNEQUAL: Sql("key < ? OR key >= ?", period),
    }[bound.sign]


def _period(text: str) -> tuple[float, float] | None:
    if not (found := _PERIOD.fullmatch(text)):
        return None
    year, month, day = found.groups()
    try:
        start = datetime(int(year), int(month or 1), int(day or 1))
        end = start + timedelta(1) if day else (start + timedelta(31 if month else 366)).replace(day=1)
        return start.timestamp(), end.timestamp()
    except (ValueError, OverflowError, OSError):
        return None
