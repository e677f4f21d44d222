"""Counting the records that a filter, a sort or a plot cannot judge, each count with the query that lists them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from memdesk.index.cells import Type, cell_of
from memdesk.index.clauses import MISSING, NO_TIME, NO_UNIT, Clause, Comparison, Filter, Has, Sign
from memdesk.index.columns import Column, Variant, column_named, columns_called
from memdesk.index.database import IndexDatabase
from memdesk.index.field_sql import condition_of, unit_of_bare_numbers, wanted_type
from memdesk.index.matching import Stop
from memdesk.index.parsing import quoted
from memdesk.index.query import Group, Query, spelled
from memdesk.index.search import count
from memdesk.model.searches import Remark

# Each for one record and for several.
_NOT_OF_TYPE = {
    Type.NUMBER: ("is not a number", "are not numbers"),
    Type.DATE: ("is not a date", "are not dates"),
    Type.BOOLEAN: ("is not true or false", "are not true or false"),
}
_EMPTY, _LACKING = ("is empty", "are empty"), ("does not have it", "do not have it")
_TIMELESS = Filter("time", NO_TIME, typed=f"time:{NO_TIME}")
_WITHOUT_UNIT = ("has no unit", "have no unit")


class LeftOut:
    def __init__(self, database: IndexDatabase, query: Query, stop: Stop | None = None, among: Query | None = None):
        """`among` narrows the counts to the list that the user is in. It is no part of the queries."""
        self._database, self._query, self._stop = database, query, stop
        self._among = among.groups if among else ()

    def by_query(self) -> list[Remark]:
        remarks: list[Remark] = []
        for group in self._query.groups:
            for clause in group:
                found: Iterable[Remark] = ()
                if isinstance(clause, Comparison) and not clause.lenient:
                    found = self._by_comparison(clause, group)
                elif _is_about_time(clause) and _TIMELESS not in group:
                    groups = [*self._beside(clause, group), (_TIMELESS,)]
                    found = self._counted("time", ("has no known time", "have no known time"), groups)
                remarks += [replace(remark, is_included=clause.negated and remark.count > 0) for remark in found]
        return list(dict.fromkeys(remarks))

    def by_column(self, name: str) -> list[Remark]:
        """The records of the query that have no number to sort or plot in this column."""
        column = column_named(self._database, name)
        if not column.is_numeric:
            return []
        odd = [variant for variant in column.variants if not column.to_usual_unit(variant)]
        return [*_assumed_unit(column, column.unit), *self._by_cause(name, odd, Type.NUMBER, self._query.groups)]

    def _by_comparison(self, comparison: Comparison, group: Group) -> Iterator[Remark]:
        wanted, value = wanted_type(comparison), comparison.bounds[0].value
        columns = columns_called(self._database, comparison.field_name)
        types = {variant.type for column in columns for variant in column.variants}
        if wanted is Type.TEXT and types <= {Type.NUMBER, Type.BOOLEAN, Type.NULL}:
            held = " and ".join(sorted(types))
            yield Remark(comparison.field_name, f"“{value}” is text, and this field holds only {held} values")
        if _judges_all(comparison):
            return
        if wanted is Type.NUMBER:
            for column in columns:
                yield from _assumed_unit(column, unit_of_bare_numbers(cell_of(value), column))
        odd = [each for column in columns for each in column.variants if condition_of(comparison, column, each) is None]
        yield from self._by_cause(comparison.field_name, odd, wanted, self._beside(comparison, group))

    def _by_cause(self, name: str, odd: Sequence[Variant], wanted: Type, others: Sequence[Group]) -> Iterator[Remark]:
        causes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for variant in sorted(odd, key=lambda variant: list(Type).index(variant.type)):
            if variant.type is Type.NULL:
                causes[_EMPTY][Type.NULL] = None
            elif variant.type is wanted is Type.NUMBER:
                in_unit = (f"is in {variant.unit}", f"are in {variant.unit}")
                causes[in_unit if variant.unit else _WITHOUT_UNIT][variant.unit or NO_UNIT] = None
            else:
                causes[_NOT_OF_TYPE.get(wanted, _NOT_OF_TYPE[Type.NUMBER])][variant.type] = None
        causes[_LACKING][MISSING] = None
        for wording, kinds in causes.items():
            listing = tuple(Has(name, what, typed="has:" + quoted(f"{name}:{what}")) for what in kinds)
            yield from self._counted(name, wording, [*others, listing])

    def _counted(self, name: str, wording: tuple[str, str], groups: Sequence[Group]) -> Iterator[Remark]:
        if found := count(self._database, self._query.with_groups([*self._among, *groups]), self._stop):
            text = f"1 row {wording[0]}" if found == 1 else f"{found:,} rows {wording[1]}"
            yield Remark(name, text, found, spelled(groups))

    def _beside(self, clause: Clause, own: Group) -> list[Group]:
        """The rest of the query, for counting what one clause leaves out.

        Other comparisons and dates rule out only the records that fail them. Otherwise nothing would count a record
        that two of them cannot judge.
        """
        groups: list[Group] = [(_negated(other),) for other in own if not _is_alike(other, clause)]
        for group in self._query.groups:
            if group is not own and not (len(group) == 1 and _is_alike(group[0], clause)):
                groups.append(tuple(lenient for each in group for lenient in _unless_it_fails(each)))
        return groups


def _assumed_unit(column: Column, unit: str) -> Iterator[Remark]:
    if column.bare and unit:
        yield Remark(column.name, f"numbers without a unit are taken to be in {unit}")
    elif column.unit and len(column.with_units) > 1:
        yield Remark(column.name, f"numbers are compared in {unit}")


def _is_about_time(clause: Clause) -> bool:
    return isinstance(clause, Filter) and clause.name in ("after", "before")


def _is_alike(one: Clause, other: Clause) -> bool:
    """Whether the two cannot judge the same records."""
    if isinstance(one, Comparison) and isinstance(other, Comparison):
        return (one.field_name.lower(), wanted_type(one)) == (other.field_name.lower(), wanted_type(other))
    return _is_about_time(one) and _is_about_time(other)


def _negated(clause: Clause) -> Clause:
    typed = clause.typed[1:] if clause.negated else f"-{clause.typed}"
    if isinstance(clause, Comparison) and not clause.negated:
        typed = f"-{_in_brackets(clause.typed)}"
    return replace(clause, negated=not clause.negated, typed=typed)


def _judges_all(comparison: Comparison) -> bool:
    """A record that lacks a field plainly does not have a given text in it."""
    return wanted_type(comparison) is Type.TEXT and comparison.bounds[0].sign is Sign.EQUAL


def _unless_it_fails(clause: Clause) -> Group:
    """Alternatives that hold for a record which passes this clause, and for one which it cannot judge."""
    if clause.negated:
        return (clause,)
    if _is_about_time(clause):
        return clause, _TIMELESS
    if isinstance(clause, Comparison) and not (clause.lenient or _judges_all(clause)):
        return (replace(clause, lenient=True, typed=f"maybe:{_in_brackets(clause.typed)}"),)
    return (clause,)


def _in_brackets(typed: str) -> str:
    return typed if typed.startswith(("(", "maybe:(")) else f"({typed})"
