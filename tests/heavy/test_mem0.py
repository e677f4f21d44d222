"""The real mem0 writes, Memdesk edits and deletes, and mem0 reads that back and writes again."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.support.heavy import HeavyProcess
from tests.support.helpers import forget, one, sql, texts
from tests.support.model_server import completion
from tests.support.postgres_server import query

FURNACE, ENERGY = "Furnace B drifts by 12 °C above 800 °C", "The formation energy of LiCoO2 is -2.45 eV per atom"
CATHODES, KILN = "Inès prefers cobalt-lean cathodes", "The kiln was recalibrated in March"
NO_STORE = "still holds it: it is no store, so Memdesk does not change it"


def facts(*found):
    return completion(json.dumps({"memory": [{"text": text} for text in found]}))


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    started = HeavyProcess(Path(__file__).with_name("mem0_agent.py"))
    yield started
    started.close()


class Agent:
    def __init__(self, process, provider, place, folder, servers):
        self.provider, self.place, self.folder, self.servers = provider, place, folder, servers
        self._process = process

    def __call__(self, expression, **values):
        return self._process(expression, **values)

    def restart(self, place=None):
        where = [self.provider, place or self.place, self.folder / "history.db"]
        self("start(*arguments)", arguments=[*where, *(server.url for server in self.servers)])


@pytest.fixture(params=["qdrant", "chroma", "pgvector"])
def agent(request, process, home, library, embedding_server, model_server):
    """It has filled its store, which is added, and has stopped."""
    (folder := home / "lab").mkdir()
    is_server = request.param == "pgvector"
    place = request.getfixturevalue("pgvector_server").new_database() if is_server else folder / request.param
    made = Agent(process, request.param, place, folder, (embedding_server, model_server))
    made.restart()
    model_server.replies.append(facts(FURNACE, ENERGY))
    made("fill()")
    made("stop()")
    library.add(folder)
    if is_server:
        library.add(place)
    yield made
    made("stop()")


def only(*providers):
    return pytest.mark.parametrize("agent", providers, indirect=True)


def fact(library, words):
    return one(library, f"kind:fact {words}")


@pytest.fixture
def embedder(agent, library, embedding_server):
    library.settings(embedder={fact(library, "furnace").store: (embedding_server.url, "words")})


def test_an_edit_without_a_model_keeps_the_vector_and_mem0_goes_on(agent, library):
    assert texts(library, "kind:fact user:ines") == sorted([FURNACE, ENERGY, CATHODES])
    change = library.edit(fact(library, "furnace"), text=KILN, set={"checked": True})
    library.delete(fact(library, "cathodes"))
    assert "keeps the vector of its old text" in change.warnings[0]
    agent.restart()
    assert agent("texts()") == sorted([KILN, ENERGY])
    assert agent("nearest(text)", text=FURNACE) == KILN
    assert agent("nearest(text)", text=CATHODES) is None
    assert agent("memory().get(id)", id=change.records[0].key)["metadata"] == {"project": "tern", "checked": True}
    agent("memory().update(id, 'The kiln is broken')", id=change.records[0].key)
    agent("add('Argon is delivered on Fridays')")
    assert texts(library, "kind:fact user:ines") == ["Argon is delivered on Fridays", ENERGY, "The kiln is broken"]
    assert library.problems() == []


def test_mem0_skips_the_corrected_fact_as_a_duplicate_and_takes_the_old_one(agent, library, model_server):
    library.edit(fact(library, "furnace"), text=KILN)
    agent.restart()
    model_server.replies.append(facts(KILN, FURNACE))
    added = agent("memory().add('About the furnace', user_id='ines')")["results"]
    assert [each["memory"] for each in added] == [FURNACE]


def test_with_the_agents_model_mem0_finds_edited_and_new_memories_by_their_words(agent, library, embedder):
    change = library.edit(fact(library, "furnace"), text=KILN)
    library.new(change.records[0].store, "Argon is delivered on Fridays", kind="fact", user="ines")
    assert not [warning for warning in change.warnings if "old text" in warning]
    agent.restart()
    assert agent("nearest(text)", text=FURNACE) is None
    for text in (KILN, "Argon is delivered on Fridays"):
        assert agent("nearest(text)", text=text) == agent("search(text)", text=text)[0] == text


def test_undo_brings_vectors_back_without_a_model_after_mem0_has_written(agent, library, embedder, embedding_server):
    library.edit(fact(library, "furnace"), text=KILN)
    library.delete(fact(library, "cathodes"))
    library.settings(embedder={fact(library, "kiln").store: ("", "")})
    agent.restart()
    agent("add('Argon is delivered on Fridays')")
    agent("stop()")
    library.undo()
    library.undo()
    agent.restart()
    assert [agent("nearest(text)", text=text) for text in (FURNACE, CATHODES, KILN)] == [FURNACE, CATHODES, None]


def test_a_snapshot_brings_back_what_mem0_deleted_with_its_vector(agent, library):
    library.snapshot("before")
    agent.restart()
    agent("memory().delete(id)", id=fact(library, "furnace").key)
    agent("stop()")
    library.apply(library.restore_snapshot("before"))
    agent.restart()
    assert agent("nearest(text)", text=FURNACE) == FURNACE


@only("chroma", "pgvector")
def test_a_running_mem0_goes_on_after_an_edit_and_a_delete(agent, library, embedder, model_server):
    agent.restart()
    assert agent("search(text)", text=CATHODES)[0] == CATHODES
    library.edit(fact(library, "furnace"), text=KILN)
    library.delete(fact(library, "cathodes"))
    assert agent("texts()") == sorted([KILN, ENERGY])
    assert CATHODES not in agent("search(text)", text=CATHODES)
    model_server.replies.append(facts("Argon is delivered on Fridays"))
    agent("memory().add(text, user_id='ines')", text=CATHODES)
    assert [agent("nearest(text)", text=text) for text in (KILN, CATHODES)] == [KILN, None]


@only("qdrant")
def test_a_running_qdrant_is_named_and_keeps_the_edit_through_other_writes(agent, library):
    agent.restart()
    change = library.edit(fact(library, "furnace"), text=KILN)
    assert "only after a restart" in change.warnings[-1]
    assert FURNACE in agent("texts()")
    agent("add('Argon is delivered on Fridays')")
    agent.restart()
    assert KILN in agent("texts()")


@only("qdrant")
def test_qdrant_loads_a_keyword_vector_that_memdesk_wrote_back(agent, library, embedder):
    key = fact(library, "furnace").key
    agent.restart()
    agent("set_keyword_vector(id)", id=key)
    agent("stop()")
    library.edit(fact(library, "furnace"), text=KILN)
    agent.restart()
    stored = "memory().vector_store.client.retrieve('mem0', [id], with_vectors=True)[0].vector['bm25'].values"
    assert (agent(stored, id=key), agent("nearest(text)", text=KILN)) == ([1.5, 0.5], KILN)


@only("chroma")
def test_vectors_that_chroma_has_moved_to_its_index_come_back_and_go_into_a_bundle(agent, library, embedder, tmp_path):
    agent.restart()
    agent("add_many(1100)")
    agent("stop()")
    assert sql(agent.place / "chroma.sqlite3", "SELECT count(*) FROM embeddings_queue") == [(1,)]
    library.edit(fact(library, "cathodes"), text=KILN)
    library.settings(embedder={fact(library, "kiln").store: ("", "")})
    library.delete(fact(library, "furnace"))
    agent.restart()
    assert agent("nearest(text)", text=FURNACE) is None
    agent("stop()")
    library.undo()
    library.export(tmp_path / "all.zip")
    (copy,) = [path for path in library.restore(tmp_path / "all.zip", tmp_path / "copy") if "chroma" in Path(path).name]
    for place in (agent.place, Path(copy).parent):
        agent.restart(place)
        expected = [FURNACE, KILN, ENERGY, f"Argon is delivered to {place.parent.parent.name}"]
        agent("add(text)", text=expected[-1])
        assert [agent("nearest(text)", text=text) for text in expected] == expected


def test_forget_reaches_every_copy_and_mem0_goes_on(agent, library, embedder, model_server, tmp_path):
    library.snapshot("before")
    secrets = ("drifts by 12", "lead-free", "pump is noisy")  # in a memory, an earlier text, and a deleted one
    left = [place for secret in secrets for place in forget(library, secret)]
    # Now and then Chroma has written a text that lay in RAM into its index.
    named = {path for path in tmp_path.rglob("*.bin") if f"{path} {NO_STORE}" in left}
    assert [place for place in left if place not in {f"{path} {NO_STORE}" for path in named}] == (
        [f"{agent.place} may keep it in the server's own dump or log"] if agent.provider == "pgvector" else []
    )
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path not in named)
    if agent.provider == "pgvector":
        stored += str(query(agent.place, "SELECT payload::text FROM mem0")).encode()
    assert [secret for secret in secrets if secret.encode() in stored] == []
    agent.restart()
    model_server.replies.append(facts(KILN))
    agent("memory().add('About the furnace', user_id='ines')")
    assert "And LiCoO2" in model_server.texts()[-1]
    assert "drifts" not in model_server.texts()[-1]
    assert agent("nearest(text)", text=FURNACE) is None


@only("chroma")
def test_a_text_in_chromas_index_is_named_by_forget_and_is_in_no_bundle(agent, library, embedder, tmp_path):
    index = next(agent.place.glob("*/data_level0.bin"))
    index.write_bytes(index.read_bytes()[: -len(b"drifts by 12")] + b"drifts by 12")
    library.export(tmp_path / "shared.zip", redact=True, words=["drifts by 12"])
    with zipfile.ZipFile(tmp_path / "shared.zip") as bundle:
        assert [name for name in bundle.namelist() if ".bin" in name or b"drifts by 12" in bundle.read(name)] == []
    assert f"{index} {NO_STORE}" in forget(library, "drifts by 12")


@only("qdrant")
def test_forget_names_the_program_that_has_qdrant_open(agent, library, embedder):
    agent.restart()
    (place,) = forget(library, "drifts by 12")
    assert "is open in a running program, which still holds the text" in place
    agent.restart()
    assert ("drifts by 12" in str(agent("texts()")), forget(library, "drifts by 12")) == (False, [])
