"""Helpers for building and running the history's statements.

A statement that runs often is built once, at module level, with named parameters. The others are built where they run,
because every command waits for what is built on import.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    INTEGER,
    ColumnElement,
    Connection,
    Executable,
    Table,
    TableValuedAlias,
    UnaryExpression,
    bindparam,
    func,
    literal_column,
    select,
)
from sqlalchemy.dialects.sqlite import Insert, insert
from sqlalchemy.sql.operators import custom_op

ROWID = literal_column("rowid", INTEGER)
_UNARY_PLUS: custom_op[Any] = custom_op("+")


def json_each(parameter: str) -> TableValuedAlias:
    """The keys and values of the JSON list or object that is passed as this parameter, as a table."""
    return func.json_each(bindparam(parameter)).table_valued("key", "value")


def in_json_list(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """Whether the column's value is in a JSON list. Passed as one text, no list exceeds SQLite's limit on variables."""
    return column.in_(select(json_each(parameter).c.value))


def unindexed(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """The column with a plus before it, which stops SQLite from using its index where another index is narrower."""
    return UnaryExpression(column, operator=_UNARY_PLUS, type_=column.type)


def upsert(table: Table) -> Insert:
    """An insert that updates the row with the same primary key, if there is one."""
    statement = insert(table)
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)


def execute_many(connection: Connection, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
    """Run the statement for each row. Given no rows, SQLAlchemy would run it once without parameters."""
    if rows:
        connection.execute(statement, rows)
