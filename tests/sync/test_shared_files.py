"""A SQLite file with the tables of two frameworks."""

import sqlite3
from contextlib import closing

from memdesk.frameworks import shared_files
from tests.support.graphs import fill_threads


def test_the_framework_that_is_not_shown_is_named_and_can_be_chosen(library, sample):
    path = sample("lauren-ai") / "data/agent_memory.db"
    assert library.add(path)[0].warnings == ()
    fill_threads(str(path))
    (store,) = library.stores()
    assert store.warnings == (
        "it also has tables of LangGraph, which are not shown. "
        "To see those instead, add the file with the format langgraph-sqlite",
    )
    (store,) = library.add(path, format="langgraph-sqlite")
    assert (store.records, "tables of lauren-ai" in store.warnings[0]) == (9, True)


def test_an_applications_own_tables_are_not_named(library, sample):
    path = sample("lauren-ai") / "data/agent_memory.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE orders (id TEXT PRIMARY KEY, value TEXT)")
    assert library.add(path)[0].warnings == ()


def test_two_formats_for_the_same_tables_are_not_two_frameworks(library, sample):
    stores = library.add(sample("crystalyse"))
    assert {store.warnings for store in stores if store.format == "crystalyse-sessions"} == {()}


def test_the_other_formats_are_not_asked_again_while_only_rows_change(library, sample, monkeypatch):
    fill_threads(str(path := sample("lauren-ai") / "data/agent_memory.db"))
    (store,) = library.add(path, format="langgraph-sqlite")
    monkeypatch.setattr(shared_files, "Probe", None)
    library.new(path, "Hello", collection="thread:one")
    assert [(each.records, each.warnings) for each in library.stores()] == [(store.records + 1, store.warnings)]
