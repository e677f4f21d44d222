"""The real LangGraph's SqliteStore."""

from datetime import UTC, datetime, timedelta

import pytest

from memdesk.model.errors import InvalidEditError
from tests.support.frameworks import fill_langgraph, langgraph_store
from tests.support.helpers import one, rows_of, sql, texts
from tests.support.postgres_server import query


@pytest.fixture
def path(home, library):
    fill_langgraph(path := home / "store.db", "text", "source")
    library.add(path)
    return path


def vectors(path):
    return sorted(sql(path, "SELECT key, field_name FROM store_vectors"))


def test_an_edit_drops_the_vectors_of_what_it_changed_and_says_so(library, path):
    before = rows_of(path)
    change = library.edit(one(library, "furnace"), text="Sold in März")
    with langgraph_store(path, "text") as store:
        (found,) = store.search(("memories",), filter={"text": "Sold in März"})
    assert found.value == {"text": "Sold in März", "source": "manual"}
    assert vectors(path) == [("cathode", "text"), ("furnace", "source")]
    assert "puts the item again" in change.warnings[0]
    library.undo()
    assert rows_of(path) == before


def test_a_deleted_item_leaves_no_vector_and_a_new_one_inherits_none(library, path):
    library.delete(one(library, "furnace"))
    with langgraph_store(path, "text") as store:
        assert [item.key for item in store.search(("memories",), query="furnace")] == ["cathode"]
        store.delete(("memories", "ana"), "cathode")
        library.new(path, "Something else", collection="memories.ana", key="cathode")
        assert store.get(("memories", "ana"), "cathode").value == {"text": "Something else"}
    assert vectors(path) == []


@pytest.mark.parametrize("medium", ["sqlite", "postgresql"])
def test_the_store_reads_an_edit_and_a_delete_back_and_writes_on(library, home, request, medium):
    place = request.getfixturevalue("postgres_server").new_database() if medium == "postgresql" else home / "items.db"
    fill_langgraph(place)
    library.add(place)
    library.edit(one(library, "furnace"), text="The furnace reaches 1200 °C")
    library.delete(one(library, "reference"))
    with langgraph_store(place) as store:
        (item,) = store.search(("memories",))
        assert item.value == {"text": "The furnace reaches 1200 °C", "source": "manual"}
        store.put(item.namespace, item.key, {"text": item.value["text"] + " at night"})
        store.put(item.namespace, "cathode", {"text": "NMC is the reference"})
    assert texts(library, "furnace") == ["The furnace reaches 1200 °C at night"]
    assert texts(library, "reference") == ["NMC is the reference"]


def test_a_lifetime_and_the_types_of_values_survive(library, path):
    lifetimes = sql(path, "SELECT key, expires_at FROM store")
    library.edit(one(library, "reference"), text="NMC")
    library.edit(one(library, "digits"), set={"digits": 4})
    with pytest.raises(InvalidEditError, match="NaN"):
        library.edit(one(library, "digits"), set={"digits": float("nan")})
    with pytest.raises(InvalidEditError, match="namespace"):
        library.new(path, "x", collection="memories..ana")
    with langgraph_store(path) as store:
        assert store.get(("profiles",), "ana").value == {"units": "SI", "digits": 4}
    assert sql(path, "SELECT key, expires_at FROM store") == lifetimes


def test_the_preview_is_what_a_search_of_the_namespace_returns(library, path):
    sql(path, "UPDATE store SET updated_at = '2026-01-01 00:00:00' WHERE key = 'furnace'")
    with langgraph_store(path) as store:
        (item,) = store.search(("memories", "ana"), limit=1)
    found = library.preview(path, collection="memories.ana", settings={"limit": 1})
    assert [mark.label for mark in found.marks if mark.fate == "given"] == [item.key]


def test_a_redacted_bundle_has_neither_the_word_nor_its_vector(library, path, tmp_path):
    library.export(tmp_path / "out.zip", words=["reaches"])
    (copy,) = library.restore(tmp_path / "out.zip", tmp_path / "copy")
    with langgraph_store(copy) as store:
        assert "redacted-word" in store.get(("memories", "ana"), "furnace").value["text"]
    assert vectors(copy) == [("cathode", "text")]


@pytest.mark.parametrize("way", ["undo", "revert"])
@pytest.mark.parametrize("medium", ["sqlite", "postgresql"])
def test_an_item_that_comes_back_after_its_lifetime_gets_that_lifetime_anew(request, library, medium, way):
    place, execute = (
        (request.getfixturevalue("path"), sql) if medium == "sqlite" else (request.getfixturevalue("lab"), query)
    )
    execute(place, "UPDATE store SET expires_at = '2020-01-01 00:00:00+00:00', ttl_minutes = 90 WHERE key = 'cathode'")
    library.add(place)
    with langgraph_store(place) as store:
        if way == "undo":
            library.delete(one(library, "reference"))
            change = library.undo()
        else:
            assert store.sweep_ttl() == 1
            change = library.revert(library.activity()[0].id)
        assert store.sweep_ttl() == 0
        ((expiry,),) = execute(place, "SELECT expires_at FROM store WHERE key = 'cathode'")
        assert store.get(("memories", "ana"), "cathode").value == {"text": "LiCoO2 is the reference"}
    assert timedelta(minutes=80) < datetime.fromisoformat(str(expiry)) - datetime.now(UTC) <= timedelta(minutes=90)
    assert any("lifetime" in warning for warning in change.warnings)
