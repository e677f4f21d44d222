"""Listing what the index holds: sorted and filtered in SQL, and returned as ids for the window to page through."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from memdesk.index.cells import Type
from memdesk.index.columns import Column, column_named, listed
from memdesk.index.database import IndexDatabase
from memdesk.index.matching import Stop, matcher
from memdesk.index.query import Query
from memdesk.index.schema import TIER_BITS, tier_of
from memdesk.model.id_list import WIDTH, IdList
from memdesk.model.records import Kind

_IN_SCOPE = """{0}.kind IN (SELECT value FROM json_each(?))
    AND +{0}.store IN (SELECT id FROM stores WHERE ? IS NULL OR location IN (SELECT value FROM json_each(?)))"""


# What each order sorts a collection by, and a record.
_KEYS = {
    "time": ("c.epoch", "r.epoch"),
    "title": ("c.title", "iif(r.title = '', substr(r.text, 1, 80), r.title)"),
    "text": ("c.preview", "substr(r.text, 1, 80)"),
    "kind": ("c.kind", "r.kind"),
    "user": ("c.user", "r.user"),
    "size": ("c.size", "1"),
}


class Order(NamedTuple):
    """How a list is sorted: by `time`, `title`, `text`, `kind`, `user` or `size`, or by a property of discoveries if
    `is_cell`.
    """

    name: str = "time"
    descending: bool = True
    is_cell: bool = False


def list_ids(
    database: IndexDatabase,
    kinds: Sequence[Kind],
    stores: Sequence[str] | None,
    query: Query,
    order: Order,
    stop: Stop | None = None,
) -> IdList:
    """The ids of a list's entries.

    A session or a file is one entry; the records of any other collection are listed singly.
    """
    places = None if stores is None else json.dumps(list(stores))
    scope = (json.dumps(list(kinds)), places, places)
    own, members = _KEYS.get(order.name, _KEYS["time"])
    if order.is_cell:
        own, members = "NULL", _sort_key(column_named(database, order.name))
    direction = "DESC" if order.descending else "ASC"
    # Numbers, then text, then nothing, in either direction.
    sorting = f"key IS NULL, typeof(key) = 'text', key COLLATE NOCASE {direction}"
    only_words = len(query.terms) == len(query.sought) == len(query.groups)
    title_matches = "says(-1, c.title, '', '')" if only_words else "0"
    with matcher(database, query, stop) as match:
        test, values = match.restriction()
        has_match = (
            f"""(c.store, c.name) IN (SELECT r.store, r.collection FROM records r WHERE NOT r.listed AND {test})
                OR {title_matches}"""
            if query.groups
            else "1"
        )
        sql = f"""SELECT group_concat(printf('%-{WIDTH}s', id), '') FROM (SELECT id FROM (
                SELECT c.id, {own} AS key, c.store, 0 AS position, c.title AS tie
                FROM collections c WHERE c.shape != 'records' AND {_IN_SCOPE.format("c")} AND ({has_match})
              UNION ALL
                SELECT r.id, {members}, r.store, r.position, r.id
                FROM records r WHERE r.listed AND {_IN_SCOPE.format("r")} AND {test}
            ) ORDER BY {sorting}, store, position, tie LIMIT -1)"""
        bound: tuple[Any, ...] = (*scope, *values, *scope, *values)
        return IdList(spelled=match.connection.execute(sql, bound).fetchone()[0] or "")


def _sort_key(column: Column) -> str:
    """A number in the usual unit. Any other value becomes text, and numbers in other units stay together."""
    others = {each.id: each for each in column.variants if not column.to_usual_unit(each)}
    if not others:
        return column.number_sql("r.number")
    numeric = listed([number for number, each in others.items() if each.type in (Type.NUMBER, Type.DATE)])
    as_text = f"iif(variant IN {numeric}, printf('%d %025.6f', variant, key + 1e12), key)"
    other = f"(SELECT {as_text} FROM cells WHERE variant IN {listed(list(others))} AND record = r.number)"
    return f"coalesce({column.number_sql('r.number')}, {other})"


def counts_by_kind(database: IndexDatabase) -> dict[Kind, int]:
    """How many entries `list_ids` has of each kind."""
    rows = database.rows("SELECT kind, sum(iif(shape = 'records', size, 1)) FROM collections GROUP BY kind")
    return {Kind(kind): count for kind, count in rows}


def points(database: IndexDatabase, query: Query, across: str, up: str) -> list[tuple[str, str, float, float]]:
    """The id, title and two numbers of each discovery that has both, in their columns' usual units."""
    x, y = (column_named(database, name).number_sql("r.number") for name in (across, up))
    with matcher(database, query) as match:
        test, values = match.restriction()
        sql = f"""SELECT r.id, r.title, {x}, {y} FROM records r
                  WHERE r.number > {tier_of(Kind.DISCOVERY) << TIER_BITS} AND {test}"""
        return [point for point in match.connection.execute(sql, values) if None not in point]


def stores_holding(database: IndexDatabase, kinds: Sequence[Kind]) -> list[str]:
    sql = """SELECT DISTINCT s.location FROM collections c JOIN stores s ON s.id = c.store
             WHERE c.kind IN (SELECT value FROM json_each(?)) ORDER BY 1"""
    return [location for (location,) in database.rows(sql, json.dumps(list(kinds)))]


def users(database: IndexDatabase) -> list[str]:
    return [user for (user,) in database.rows("SELECT DISTINCT user FROM collections WHERE user != '' ORDER BY 1")]
