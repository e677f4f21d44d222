"""The declared tables are those that the migrations make."""

from contextlib import closing

import pytest

from memdesk.history.database import HistoryDatabase
from memdesk.history.tables import METADATA
from tests.support.helpers import sql


@pytest.fixture
def migrated(tmp_path):
    with closing(HistoryDatabase(tmp_path)) as database:
        return database.path


def test_every_table_of_the_database_is_declared_and_no_other(migrated):
    made = sql(migrated, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    assert sorted(METADATA.tables) == sorted(name for (name,) in made)


@pytest.mark.parametrize("name", METADATA.tables)
def test_a_declared_table_has_the_columns_that_the_migrations_give_it(migrated, name):
    table = METADATA.tables[name]
    positions_in_key = {column.name: position for position, column in enumerate(table.primary_key, 1)}
    declared = [(c.name, str(c.type), not c.nullable, positions_in_key.get(c.name, 0)) for c in table.c]
    assert declared == sql(migrated, 'SELECT name, type, "notnull", pk FROM pragma_table_info(?)', name)
