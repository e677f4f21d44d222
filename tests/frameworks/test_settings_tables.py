"""A table of keys and values in another program's schema is its settings, and no memory."""

from unittest import mock

import pytest

from memdesk import MemdeskError
from memdesk.frameworks.deepcrew import table
from tests.support.helpers import one, rows_of, sql, store_at, texts


@pytest.fixture
def path(home):
    path = home / "sessions.db"
    sql(path, "CREATE TABLE internal_metadata (key TEXT PRIMARY KEY, value TEXT)")
    sql(path, "INSERT INTO internal_metadata VALUES ('schema_version', '1')")
    sql(path, "CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, data TEXT)")
    return path


def test_it_is_not_recognised_unless_it_is_the_only_table(library, path):
    with pytest.raises(MemdeskError, match="no format that Memdesk recognises"):
        library.add(path)
    sql(path, "DROP TABLE events")
    library.add(path)
    assert texts(library) == ["1"]


def test_with_the_format_named_it_shows_nothing_and_takes_nothing(library, path):
    (store,) = library.add(path, "deepcrew-sqlite")
    assert "settings of a larger schema" in store.problem
    assert texts(library) == []
    with pytest.raises(MemdeskError, match="settings of a larger schema"):
        library.new(path, "x", key="k")


@pytest.mark.parametrize("written_since", [False, True])
def test_a_setting_that_the_first_release_deleted_can_be_brought_back(library, path, written_since):
    before = rows_of(path)
    with mock.patch.object(table, "_could_be_memory", return_value=True):
        library.add(path)
        library.delete(one(library, "schema_version"))
    if written_since:
        sql(path, "INSERT INTO internal_metadata VALUES ('other', '2')")
    library.undo()
    assert sql(path, "SELECT value FROM internal_metadata WHERE key = 'schema_version'") == [("1",)]
    assert written_since or rows_of(path) == before
    assert "settings of a larger schema" in store_at(library, path).problem
