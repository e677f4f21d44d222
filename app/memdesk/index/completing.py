"""Completing the name of a field, a filter or a value while a query is typed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable

from memdesk.index.cells import ANY_RECORD, ITEM_BREAK, Type, cell_of, values_of
from memdesk.index.clauses import MISSING
from memdesk.index.columns import Column, columns_called, listed
from memdesk.index.database import IndexDatabase
from memdesk.index.folding import fold
from memdesk.index.formulas import ELEMENTS
from memdesk.index.parsing import FIELD_NAME, FILTERS, SIGN, TIME_SOURCES, quoted
from memdesk.index.schema import fields_in
from memdesk.model.records import Kind
from memdesk.model.searches import Completion
from memdesk.model.stores import short_name

_MOST = 12
_SAMPLED_CELLS, _SAMPLED_STORES, _SAMPLED_MESSAGES = 5000, 20, 20
_VALUE = re.compile(rf"""(?:^|\s)-?({FIELD_NAME})\s*({SIGN})\s*("[^"]*|[^\s"<>=]*)$""")
_FILTER = re.compile(rf"""(?:^|\s)-?({"|".join(FILTERS)}):("[^"]*|[^\s"]*)$""", re.IGNORECASE)
_WORD = re.compile(r"(?:^|\s)-?([^\s\"<>=:]+)$")
_AGES = ("today", "yesterday", "1h", "7d", "4w", "1y")


def completions(
    database: IndexDatabase, typed: str, tags: Callable[[], Iterable[str]], *, shortest: int
) -> list[Completion]:
    """What may follow the text before the cursor. A plain word is completed once it has `shortest` letters."""
    if found := _FILTER.search(typed):
        name = found[1].lower()
        choices = tags() if name == "tag" else _filter_values(database, name, found[2])
        return _starting_so(found, 2, ((choice, "") for choice in choices), anywhere=name in ("store", "session"))
    if (found := _VALUE.search(typed)) and (columns := columns_called(database, found[1].strip('"“”'))):
        return _starting_so(found, 3, _values(database, columns)) if found[2] in ("=", "==", "!=", "≠") else []
    if (found := _WORD.search(typed)) and len(found[1]) >= shortest:
        filters = [Completion(found.start(1), f"{name}:", "filter") for name in FILTERS if name.startswith(found[1])]
        fields = _starting_so(found, 1, _fields(database, found[1], of_messages=bool(re.search("[_.]", found[1]))))
        return [*fields, *filters]
    return []


def _starting_so(
    found: re.Match[str], group: int, choices: Iterable[tuple[str, str]], *, anywhere: bool = False
) -> list[Completion]:
    start, offered = fold(found[group].lstrip('"')), []
    for choice, hint in choices:
        folded = fold(choice)
        fits = start in folded if anywhere else folded.startswith(start) or f".{start}" in folded
        if fits and '"' not in choice and choice != found[group]:
            offered.append(Completion(found.start(group), quoted(choice) + " ", hint))
    return offered[:_MOST]


def _fields(database: IndexDatabase, start: str, *, of_messages: bool) -> list[tuple[str, str]]:
    """The fields of messages are bookkeeping with everyday names, so they are offered only when they seem meant."""
    rows = database.rows(
        """SELECT v.name, sum(t.size) FROM variants v CROSS JOIN tallies t ON t.variant = v.id
           WHERE instr(lower('.' || v.name), ?1) AND v.name != ?2 AND (?3 OR t.kind != 'message')
           GROUP BY v.name ORDER BY 2 DESC, 1 LIMIT ?4""",
        f".{start.lower()}",
        ANY_RECORD,
        of_messages,
        _MOST + 1,
    )
    return [(name, f"field of {size:,}") for name, size in rows]


def _values(database: IndexDatabase, columns: list[Column]) -> list[tuple[str, str]]:
    """The commonest texts in a sample of the fields' values."""
    variants = [variant for column in columns for variant in column.variants]
    worded = listed([each.id for each in variants if each.type in (Type.TEXT, Type.LIST, Type.BOOLEAN)])
    keys = [key for (key,) in database.rows(f"SELECT key FROM cells WHERE variant IN {worded} LIMIT {_SAMPLED_CELLS}")]
    sql = f"SELECT DISTINCT store FROM tallies WHERE variant IN {worded} AND kind = 'message' ORDER BY 1 DESC"
    for (store,) in database.rows(f"{sql} LIMIT {_SAMPLED_STORES}"):
        for rest, text in database.rows(
            f"SELECT rest, text FROM records WHERE store = ? LIMIT {_SAMPLED_MESSAGES}", store
        ):
            values = values_of(fields_in(rest, text), into_json=False)
            keys += [cell_of(values[column.name]).key for column in columns if column.name in values]
    counts = Counter(item for key in keys if isinstance(key, str) for item in key.split(ITEM_BREAK) if item)
    # A long text's key is no text that could be typed.
    offered = [(text, "") for text, _ in counts.most_common() if "…" not in text and "\n" not in text]
    return offered + [("null", "empty")] * any(each.type is Type.NULL for each in variants)


def _filter_values(database: IndexDatabase, name: str, start: str) -> Iterable[str]:
    if name == "has":
        field_name, colon, _ = start.lstrip('"').rpartition(":")
        if not colon:
            return [field for field, _ in _fields(database, start.lstrip('"'), of_messages=True)]
        variants = [variant for column in columns_called(database, field_name) for variant in column.variants]
        kinds = [*(each.type for each in variants), *filter(None, (each.unit for each in variants)), MISSING]
        return [f"{field_name}:{what}" for what in dict.fromkeys(kinds)]
    if name == "store":
        return dict.fromkeys(short_name(place) for (place,) in database.rows("SELECT location FROM stores ORDER BY 1"))
    sql = {
        "format": "SELECT DISTINCT format FROM stores ORDER BY 1",
        "session": "SELECT title FROM collections WHERE shape = 'conversation' GROUP BY 1 ORDER BY max(epoch) DESC",
        "user": """SELECT user FROM collections WHERE user != '' UNION
                   SELECT user FROM (SELECT user FROM records ORDER BY number DESC LIMIT 20000) WHERE user != ''""",
    }.get(name)
    if sql:
        return [value for (value,) in database.rows(sql)]
    return {
        "kind": list(map(str, Kind)),
        "role": ["user", "assistant", "tool", "system"],
        "element": sorted(ELEMENTS) if start else [],
        "time": list(TIME_SOURCES),
    }.get(name, _AGES)
