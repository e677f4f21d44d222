"""Reading a query. No input is a syntax error: whatever is not an operator is searched as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from memdesk.index.cells import NUMBER, Type, cell_of
from memdesk.index.clauses import NO_TIME, Bound, Clause, Comparison, Filter, Has, Sign, Term
from memdesk.index.formulas import ELEMENTS
from memdesk.index.query import Query
from memdesk.model.records import Kind, TimeSource
from memdesk.model.units import UNIT, unit_meant
from memdesk.model.values import printable

FILTERS = ("kind", "format", "store", "session", "user", "role", "tag", "element", "has", "after", "before", "time")
TIME_SOURCES = (*(source.replace(" ", "-") for source in TimeSource), NO_TIME)
SIGN = r"<=|>=|!=|==|[<>=≤≥≠]"
FIELD_NAME = r"""["“][^"”]+["”]|[^\s<>=!≤≥≠"“]+"""
MONTH = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])")

_TOKEN = re.compile(rf'(-(?![\d.-]))?(?:({"|".join(FILTERS)}):)?(?:["“]([^"”]+)["”][,.;]?(?!\S)|(\S+))', re.IGNORECASE)
_LOWER_BOUND = re.compile(rf"({NUMBER}(?: ?{UNIT})?|\d{{4}}-[\d-]+)\s*({SIGN})\s*")
_IN_BRACKETS = re.compile(r"(maybe:)?\((.+?)\)(?!\S)")
_FIELD = re.compile(rf"({FIELD_NAME})")
_END = r"[?,;]?(?!\S)"  # a comparison may end a question
_BOUND = re.compile(rf"""\s*({SIGN})\s*(["“][^"”]+["”]|'[^']+'|[^\s<>=≤≥≠"“]\S*?){_END}""")
_NUMBER_AND_UNIT = re.compile(rf"((?>{NUMBER})) ?({UNIT}){_END}(?!\s*(?:{SIGN}))")
_SIGNS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
_KIND_NAMES = {
    **{f"{kind}s".replace("ys", "ies"): str(kind) for kind in Kind},
    **dict.fromkeys(("session", "sessions"), str(Kind.MESSAGE)),
}

# For a name, the units in which records have that field. None if no record has it.
UnitsOf = Callable[[str], "set[str] | None"]


def parse_query(text: str, *, match_case: bool = False, units_of: UnitsOf = lambda name: None) -> Query:
    """Without `units_of`, no name is a field, so a comparison is text."""
    clauses = list(_clauses(printable(text), match_case, units_of))
    if any(isinstance(clause, Comparison) for clause in clauses):  # elsewhere it has always been a word to find
        clauses = [clause for clause in clauses if clause.typed != "AND"]
    groups: list[list[Clause]] = []
    joining = False
    for clause in clauses:
        if clause.typed == "OR" and groups and not joining and clause is not clauses[-1]:
            joining = True
        elif not isinstance(clause, Term) or clause.folded:
            if joining:
                groups[-1].append(clause)
            else:
                groups.append([clause])
            joining = False
    return Query(tuple(map(tuple, groups)), match_case)


def quoted(text: str) -> str:
    """A field's name or a value, as a query must spell it."""
    return f'"{text}"' if re.search(r"^-(?![\d.])|[\s<>=!≤≥≠]", text) else text


def _clauses(text: str, match_case: bool, units_of: UnitsOf) -> Iterator[Clause]:
    place, has_sign = 0, re.search(SIGN, text)
    while token := _TOKEN.search(text, place):
        negated = bool(token[1])
        compared = _comparison(text, token.start() + negated, units_of) if has_sign and not token[2] else None
        clause, place = compared or (_word_or_filter(token, match_case, units_of), token.end())
        yield replace(clause, negated=negated, typed=text[token.start() : place])


def _word_or_filter(token: re.Match[str], match_case: bool, units_of: UnitsOf) -> Clause:
    name, text = token[2], token[3] or token[4]
    if not name:
        return Term(text, match_case)
    return _filter(name.lower(), text, units_of) or Term(f"{name}:{text}", match_case)


def _filter(name: str, value: str, units_of: UnitsOf) -> Clause | None:
    if name == "has":
        field_name, _, what = value.rpartition(":")
        if units_of(value) is not None:
            return Has(value)
        return Has(field_name, what) if what and units_of(field_name) is not None else None
    if name == "kind":
        return Filter(name, _KIND_NAMES.get(value.lower(), value))
    if name == "element":
        return Filter(name, value.capitalize()) if value.capitalize() in ELEMENTS else None
    if name == "time":
        return Filter(name, value.lower()) if value.lower() in TIME_SOURCES else None
    found = Filter(name, value)
    return found if name not in ("after", "before") or found.time else None


def _comparison(text: str, start: int, units_of: UnitsOf) -> tuple[Comparison, int] | None:
    """The comparison that starts here, and where it ends."""
    if (bracketed := _IN_BRACKETS.match(text, start)) and (inner := _comparison(bracketed[2], 0, units_of)):
        is_whole = inner[1] == len(bracketed[2])
        return (replace(inner[0], lenient=bool(bracketed[1])), bracketed.end()) if is_whole else None
    lower = _LOWER_BOUND.match(text, start)
    named = _FIELD.match(text, lower.end() if lower else start)
    if not named:
        return None
    upper = _BOUND.match(text, named.end())
    if not (lower or upper) or (units := units_of(name := _unquoted(named[1]))) is None:
        return None
    bounds, end = [Bound(_sign(lower[2]).mirrored, lower[1])] if lower else [], named.end()
    if upper:
        value, end = upper[2], upper.end()
        measured = _NUMBER_AND_UNIT.match(text, upper.start(2))
        if measured and (unit := unit_meant(measured[2], units)):
            value, end = f"{measured[1]} {unit}", measured.end()
        bounds.append(Bound(_sign(upper[1]), _unquoted(value)))
    if text[end : end + 1].strip() or any(sign.is_order and not _has_order(value) for sign, value in bounds):
        return None
    return Comparison(name, _with_shared_unit(bounds)), end


def _with_shared_unit(bounds: list[Bound]) -> tuple[Bound, ...]:
    """In `1 < x < 2 eV`, both numbers are in eV."""
    unit = next(filter(None, (cell_of(value).unit for _, value in bounds)), "")
    return tuple(
        Bound(sign, f"{value} {unit}" if unit and re.fullmatch(NUMBER, value) else value) for sign, value in bounds
    )


def _has_order(value: str) -> bool:
    return cell_of(value).type in (Type.NUMBER, Type.DATE) or MONTH.fullmatch(value) is not None


def _sign(typed: str) -> Sign:
    return Sign(_SIGNS.get(typed, typed))


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] in "\"“'" and text[-1] in "\"”'" else text
