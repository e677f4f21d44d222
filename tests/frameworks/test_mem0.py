"""mem0's stores, as the real package wrote them. tests/heavy/test_mem0.py has the package read them back."""

import base64
import datetime
import hashlib
import json
import os
import pickle
import sqlite3
import struct
import subprocess
import zipfile
from contextlib import closing

import pytest

from memdesk import MemdeskError
from memdesk.frameworks.mem0 import pickles
from memdesk.hook.locks import hold
from memdesk.model.errors import InvalidEditError, StoreError
from tests.support.embedding_server import vector_of
from tests.support.helpers import PROGRAM, files_in, forget, one, sql, store_at, texts

PATHS = {"qdrant": "qdrant/collection/mem0/storage.sqlite", "chroma": "chroma/chroma.sqlite3"}
FURNACE, KILN = "Furnace B drifts by 12 °C above 800 °C", "The kiln was recalibrated"


@pytest.fixture(params=PATHS)
def store(request, sample, library):
    library.add(folder := sample(f"mem0-{request.param}"))
    return folder / PATHS[request.param]


def only(name):
    return pytest.mark.parametrize("store", [name], indirect=True)


def fact(library, words="furnace"):
    return one(library, f"kind:fact {words}")


def points_in(path):
    return [pickles.loads(point).state["__dict__"] for (point,) in sql(path, "SELECT point FROM points")]


def payload_of(path, identifier):
    if path.name == "storage.sqlite":
        return next(point["payload"] for point in points_in(path) if point["id"] == identifier)
    query = "SELECT key, string_value FROM embedding_metadata JOIN embeddings USING (id) WHERE embedding_id = ?"
    return dict(sql(path, query, identifier))


def dump_of(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("VACUUM")
    return path.read_bytes().decode(errors="replace")


def change_point(path, change):
    """The first point, which is the furnace's."""
    ((number, data),) = sql(path, "SELECT rowid, point FROM points WHERE instr(point, CAST('Furnace' AS BLOB))")
    change((point := pickles.loads(data)).state["__dict__"])
    sql(path, "UPDATE points SET point = ? WHERE rowid = ?", pickles.dumps(point), number)


def test_memories_are_listed_by_owner_with_their_metadata(library, store):
    record = fact(library)
    assert (record.user, record.collection, record.fields["project"]) == ("ines", "mem0/ines", "tern")
    assert texts(library, "kind:fact user:tomas") == ["Tomas runs the diffractometer"]
    assert library.problems() == []


def test_an_edit_keeps_the_hash_and_the_second_copy_in_step(library, store):
    (edited,) = library.edit(fact(library), text=KILN).records
    payload = payload_of(store, edited.key)
    assert (payload["hash"], payload["text_lemmatized"]) == (hashlib.md5(KILN.encode()).hexdigest(), KILN)
    assert "Furnace" not in dump_of(store)


def test_an_edit_of_metadata_needs_no_vector(library, store):
    assert library.edit(fact(library), set={"project": "puffin"}).warnings == ()


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        ({"set": {"user_id": "tomas"}}, "never changes a memory's user_id"),
        ({"set": {"hash": "0"}}, "follows from its text"),
        ({"set": {"expiration_date": "soon"}}, "YYYY-MM-DD"),
        ({"set": {"data": 7}}, "must be a text"),
    ],
)
def test_what_would_break_mem0_is_refused(library, store, edit, why):
    before = store.read_bytes()
    with pytest.raises(InvalidEditError, match=why):
        library.edit(fact(library), **edit)
    assert store.read_bytes() == before


def test_without_a_model_nothing_is_added(library, store):
    with pytest.raises(InvalidEditError, match=r"no embedding model is set.*--embedder"):
        library.new(store, KILN, user="ines")


def test_agents_view_leaves_out_what_has_expired(library, store):
    library.edit(fact(library), set={"expiration_date": "2020-01-01"})
    preview = library.preview(store, collection="mem0/ines")
    assert [(mark.label, mark.reason) for mark in preview.marks if mark.fate == "left out"] == [
        (FURNACE, "it has expired")
    ]
    assert "LiCoO2" in preview.text
    assert FURNACE not in preview.text


@only("qdrant")
def test_the_history_shows_each_event_with_the_text_before(library, store):
    assert sorted(record.title for record in library.search("noisy")) == ["Added", "Deleted"]
    updated = one(library, "kind:message cobalt")
    assert (updated.title, updated.notice) == ("Updated", "Before: Inès prefers lead-free cathodes")
    assert len(library.search(f"kind:message {fact(library, 'cobalt').key}")) == 2


def test_a_memory_comes_from_the_message_that_mem0_saved_just_after_it(library, store):
    assert [(origin.role, origin.collection) for origin in library.origin(fact(library))] == [("user", "user_id=ines")]


# The embedding model


def test_the_model_is_set_by_a_command_and_asked_while_the_store_is_free(library, store, embedding_server, monkeypatch):
    def write_as_agent():
        with closing(sqlite3.connect(store, timeout=0)) as connection:
            connection.execute("BEGIN IMMEDIATE")

    monkeypatch.setenv("MEMDESK_EMBEDDER_KEY", "key-1")
    embedding_server.on_request = write_as_agent
    printed = subprocess.check_output(
        [PROGRAM, "settings", "--embedder", store, embedding_server.url, "words", "--json"]
    )
    assert json.loads(printed)["embedders"] == {str(store): {"url": embedding_server.url, "model": "words"}}
    assert "old text" not in str(library.edit(fact(library), text=KILN).warnings)
    assert embedding_server.requests[-1] == (
        "Bearer key-1",
        {"model": "words", "input": [KILN], "encoding_format": "float"},
    )


@only("qdrant")
@pytest.mark.parametrize(
    ("model", "fault", "why"),
    [
        ("another", {}, "is not the one that made this store's vectors"),
        ("words", {"size": 8}, "gives 8 numbers, and this store's vectors have 64"),
        ("words", {"reply": (404, {"error": {"message": "no such model"}})}, "answered 404: no such model"),
        ("words", {"reply": (200, {"data": [{"embedding": "x"}]})}, "not one vector for each text"),
    ],
)
def test_a_model_that_does_not_fit_leaves_the_vector_and_says_why(library, store, embedding_server, model, fault, why):
    vars(embedding_server).update(fault)
    library.settings(embedder={store: (embedding_server.url, model)})
    (warning,) = library.edit(fact(library), text=KILN).warnings
    assert why in warning
    assert [p["vector"][""] for p in points_in(store) if p["payload"]["data"] == KILN] == [
        pytest.approx(vector_of(FURNACE))
    ]


@only("qdrant")
def test_a_model_with_longer_vectors_is_asked_for_the_stores_size(library, store, embedding_server):
    embedding_server.size = 256
    library.settings(embedder={store: (embedding_server.url, "words")})
    library.new(store, KILN, user="ines")
    assert [p["vector"][""] for p in points_in(store) if p["payload"]["data"] == KILN] == [vector_of(KILN)]


def test_a_new_memory_of_an_agent_keeps_the_user_that_was_named(library, store, embedding_server):
    library.settings(embedder={store: (embedding_server.url, "words")})
    (made,) = library.new(store, KILN, collection="mem0/agent planner", user="ines").records
    assert (made.fields["agent_id"], made.user) == ("planner", "ines")


@only("qdrant")
def test_a_store_without_vectors_takes_no_model(library, store, home):
    with pytest.raises(MemdeskError, match="has no vectors"):
        library.settings(embedder={home / "history.db": ("http://127.0.0.1:1/v1", "words")})


# Forgetting and redacting


def test_forget_names_the_vector_that_it_had_to_keep(library, store, tmp_path):
    library.snapshot("before")
    (place,) = forget(library, "drifts by 12")
    assert place.startswith(f"{store} keeps a vector of the text")
    assert not [path for path, (data, _) in files_in(tmp_path).items() if b"drifts by 12" in data]
    (snapshot,) = (tmp_path / "memdesk/snapshots").iterdir()
    with zipfile.ZipFile(snapshot) as bundle:
        assert not [name for name in bundle.namelist() if b"drifts by 12" in bundle.read(name)]


@only("qdrant")
def test_forget_names_a_program_that_has_the_store_open(library, store):
    lock = hold(str(store.parents[2] / ".lock"))
    try:
        places = forget(library, "drifts by 12")
    finally:
        os.close(lock)
    assert sum(place.startswith(f"{store} is open in a running program") for place in places) == 1


def test_forget_names_a_history_that_was_not_added(library, store, home):
    library.remove(home)
    library.add(store)
    assert forget(library, "pump is noisy") == [
        f"{home / 'history.db'} still holds it: it is no store, so Memdesk does not change it"
    ]
    assert b"pump is noisy" not in store.read_bytes()


def test_a_redacted_bundle_has_neither_the_text_nor_its_hash_or_vector(library, store, home, tmp_path):
    identifier = fact(library).key
    library.export(tmp_path / "out.zip", redact=True, words=["Furnace"])
    library.restore(tmp_path / "out.zip", tmp_path / "copy")
    (copy,) = (tmp_path / "copy").rglob(store.name)
    payload = payload_of(copy, identifier)
    assert b"Furnace" not in copy.read_bytes()
    assert payload["hash"] == hashlib.md5(payload["data"].encode()).hexdigest()
    if store.name == "storage.sqlite":
        assert [set(p["vector"][""]) for p in points_in(copy) if p["id"] == identifier] == [{1.0}]
    else:
        assert sql(copy, "SELECT vector FROM embeddings_queue WHERE id = ?", identifier) == [(b"\0\0\x80?" * 64,)]


# Qdrant's pickles


class _Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@only("qdrant")
def test_nothing_that_a_pickle_names_is_called(library, store, tmp_path):
    sql(store, "INSERT INTO points VALUES ('a', ?), ('b', x'8004')", pickle.dumps(_Touches(tmp_path / "touched")))
    change_point(
        store, lambda point: point["payload"].update(note=pickles.loads(pickle.dumps(_Touches(tmp_path / "touched"))))
    )
    library.edit(fact(library), text=KILN)
    assert len(library.search("kind:fact")) == 4
    assert sum("was skipped" in warning for warning in store_at(library, store).warnings) == 2
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_a_pickle_is_written_as_it_was_read(protocol):
    shared = ["é\ud800", b"\0"]
    value = {"at": datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC), 3: ({1}, frozenset("a"), 2**70, shared, shared)}
    assert pickle.loads(pickles.dumps(pickles.loads(pickle.dumps(value, protocol)))) == value


@only("qdrant")
def test_objects_in_metadata_and_a_keyword_vector_outlast_an_edit_and_a_return(library, store, embedding_server):
    def add_both(point):
        point["payload"]["day"] = pickles.loads(pickle.dumps(datetime.date(2026, 1, 2)))
        point["vector"]["bm25"] = {"indices": [3], "values": [1.5]}

    change_point(store, add_both)
    library.settings(embedder={store: (embedding_server.url, "words")})
    assert "for keywords" in library.edit(fact(library), text=KILN).warnings[0]
    library.set_aside(fact(library, "kiln"))
    library.settings(embedder={store: ("", "")})
    library.bring_back(*library.records_set_aside())
    (point,) = [point for point in points_in(store) if point["payload"]["data"] == KILN]
    assert pickle.loads(pickles.dumps(point["payload"]["day"])) == datetime.date(2026, 1, 2)
    assert point["vector"] == {"": vector_of(KILN), "bm25": {"indices": [3], "values": [1.5]}}


@only("qdrant")
@pytest.mark.parametrize("action", ["edit", "delete"])
def test_a_point_under_two_keys_keeps_no_old_copy(library, store, action):
    record = fact(library)
    key = base64.b64encode(pickle.dumps(record.key, 5)).decode()
    sql(store, "INSERT INTO points SELECT ?, point FROM points WHERE instr(point, CAST('Furnace' AS BLOB))", key)
    if action == "edit":
        library.edit(record, text=KILN)
    else:
        library.delete(record)
    left = [point["payload"]["data"] for point in points_in(store) if point["id"] == record.key]
    assert left == texts(library, "kind:fact tern -LiCoO2") == ([KILN] if action == "edit" else [])


# Chroma


@only("chroma")
def test_an_unknown_chroma_schema_is_read_only(library, store):
    sql(store, "INSERT INTO migrations VALUES ('metadb', 7, 'next.sql', '', '')")
    before = store.read_bytes()
    assert "metadb 7" in store_at(library, store).read_only
    with pytest.raises(StoreError, match="schema that Memdesk does not know"):
        library.edit(fact(library), text=KILN)
    assert any(str(store) in place for place in forget(library, "drifts by 12"))
    assert store.read_bytes() == before


@only("chroma")
def test_the_log_keeps_no_vector_of_a_text_that_is_gone(library, store, embedding_server):
    library.settings(embedder={store: (embedding_server.url, "words")})
    library.edit(fact(library), text=KILN)
    assert forget(library, "pump is noisy") == []
    logged = [vector for (vector,) in sql(store, "SELECT vector FROM embeddings_queue")]
    stays = [struct.pack("<64f", *vector_of(text)) in logged for text in (FURNACE, "Old pump is noisy", KILN)]
    assert stays == [False, False, True]


@only("chroma")
def test_a_write_that_chroma_has_not_finished_is_not_skipped(library, store):
    sql(store, "UPDATE max_seq_id SET seq_id = seq_id - 1")
    with pytest.raises(StoreError, match="has not finished"):
        library.delete(fact(library))


@only("chroma")
@pytest.mark.parametrize("value", [{"a": 1}, None, [], [1, "a"], 2**63])
def test_a_value_that_chroma_cannot_hold_is_refused(library, store, value):
    with pytest.raises(InvalidEditError, match="Chroma holds"):
        library.edit(fact(library), set={"more": value})


@only("chroma")
def test_each_type_of_chromas_metadata_is_read_back(library, store):
    values = {"project": 1.0, "count": 3, "checked": True, "sites": ["a", "b"]}
    library.edit(fact(library), set=values)
    assert repr([fact(library).fields[name] for name in values]) == repr(list(values.values()))


def test_a_chroma_of_documents_is_not_taken_for_memory(library, sample):
    folder = sample("mem0-chroma") / "chroma"
    sql(folder / "chroma.sqlite3", "DELETE FROM embedding_metadata WHERE key = 'hash'")
    library.add(folder)
    assert library.stores() == []
