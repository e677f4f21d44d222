"""The real MCP reference memory server, from npm."""

import json
from itertools import permutations

import pytest

from memdesk.model.errors import ConflictError, InvalidEditError
from tests.support.helpers import one
from tests.support.memory_server import SCRIPT, MemoryServer


@pytest.fixture
def path(sample, library):
    library.add(path := sample("mcp-memory") / "memory.jsonl")
    return path


@pytest.fixture
def server(path):
    if not SCRIPT.exists():
        pytest.skip("needs Node.js and npm, then: rm .venv/.test")
    yield (running := MemoryServer(path))
    running.stop()


def test_a_running_server_sees_each_kind_of_edit_and_writes_on(library, path, server):
    library.edit(one(library, "Mondays"), text="Runs it on “Fridays”")
    library.edit(one(library, "studies"), text="Ana -> sinters -> LiCoO2")
    library.edit(one(library, "kind:entry LiCoO2 material"), set={"name": "LCO"})
    library.delete(one(library, "kind:entry BaZrS3 material"))
    library.new(path, "Holds 4 crucibles", collection="Kiln")
    library.new(path, "Ana → books → Kiln")
    server.call("add_observations", observations=[{"entityName": "Kiln", "contents": ["Is in room 2"]}])
    assert server.graph() == (
        {
            "LCO": ["Layered, R-3m", "Melting point is 1100 °C"],
            "Ana": ["Runs it on “Fridays”"],
            "Kiln": ["Holds 4 crucibles", "Is in room 2"],
        },
        [("Ana", "sinters", "LCO"), ("Ana", "books", "Kiln")],
    )
    assert one(library, "room").collection == "Kiln"


def test_a_deleted_entity_comes_back_whole_beside_what_the_server_wrote_since(library, server):
    entities, relations = server.graph()
    library.delete(one(library, "kind:entry LiCoO2 material"))
    server.call("create_entities", entities=[{"name": "New", "entityType": "x", "observations": []}])
    library.undo()
    assert server.graph() == (entities | {"New": []}, relations)


def test_undoing_a_new_entity_does_not_take_the_servers_observations(library, path, server):
    library.new(path, "instrument", key="Kiln")
    server.call("add_observations", observations=[{"entityName": "Kiln", "contents": ["Is in room 2"]}])
    with pytest.raises(ConflictError, match="room 2"):
        library.undo()
    assert server.graph()[0]["Kiln"] == ["Is in room 2"]


def test_the_preview_is_the_servers_own_answer(library, path, server):
    assert library.preview(path).text == server.call("read_graph")
    for wanted in ("PERSON", "1450", "nothing"):
        assert library.preview(path, wanted).text == server.call("search_nodes", query=wanted)


def test_a_broken_line_is_found_and_its_repair_makes_the_server_work(library, path, server):
    graph = server.graph()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes() + b'\n{"type":"note","text":"odd"}\n{"type":"entity","na')
    assert "JSON" in server.call("read_graph")
    assert one(library, "odd").fields == {"type": "note", "text": "odd"}
    (finding,) = library.check()  # and no conflict between the melting points of two entities
    library.apply(library.fix(finding))
    assert server.graph() == graph


def test_a_name_or_an_observation_cannot_be_doubled(library, path):
    for attempt in (
        lambda: library.edit(one(library, "person"), set={"name": "LiCoO2"}),
        lambda: library.new(path, "person", key="Ana"),
        lambda: library.new(path, "Layered, R-3m", collection="LiCoO2"),
        lambda: library.new(path, "Ana -> studies -> LiCoO2"),
    ):
        with pytest.raises(InvalidEditError, match="already has"):
            attempt()


def test_find_and_replace_renames_an_entity_with_its_relations_and_a_loose_end_is_found(library, path):
    library.apply(library.replace("Ana", "Anna", match_case=True))
    assert ({record.collection for record in library.search("Anna")}, library.check()) == ({"Anna"}, [])
    library.new(path, "Anna -> knows -> Nobody")
    assert "“Nobody”, which is no entity" in library.check()[0].reason


@pytest.mark.parametrize("order", list(permutations(("name", "entityType", "observations"))))
def test_a_graph_whose_first_line_is_very_long_is_found_whatever_the_order_of_its_fields(library, home, order):
    entity = {"name": "Kiln", "entityType": "tool", "observations": ["hot " * 5000, "vented"]}
    line = {"type": "entity"} | {name: entity[name] for name in order}
    (home / "memory.jsonl").write_text(json.dumps(line, separators=(",", ":")))
    library.add(home)
    assert one(library, "vented").collection == "Kiln"


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_graph_is_found_whatever_its_key_order_and_line_length(library, home, name, encoding):
    entity = {"observations": [f"Firing {n} was é" for n in range(2000)], "name": "Kiln", "entityType": "tool"}
    line = json.dumps(entity | {"type": "entity"}, ensure_ascii=False)
    (home / name).write_text(f"\n{line}\n{line.replace('Kiln', 'Oven')}", encoding=encoding)
    assert [(store.format, store.records) for store in library.add(home)] == [("mcp-memory", 4002)]
