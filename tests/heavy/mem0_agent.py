"""mem0 as an application uses it. This runs in the heavy environment, and the tests call it through `HeavyProcess`."""

import gc
import logging

from chromadb.api.shared_system_client import SharedSystemClient
from mem0 import Memory
from qdrant_client.models import PointVectors, SparseVector

logging.getLogger("mem0").setLevel(logging.ERROR)
_running = []


def start(provider, place, history, embedder_url, model_url):
    stop()
    where = {
        "qdrant": {"path": place, "embedding_model_dims": 64},
        "chroma": {"path": place},
        "pgvector": {"connection_string": place, "embedding_model_dims": 64},
    }
    config = {
        "vector_store": {"provider": provider, "config": where[provider]},
        "embedder": {
            "provider": "openai",
            "config": {"model": "words", "api_key": "-", "openai_base_url": embedder_url},
        },
        "llm": {"provider": "openai", "config": {"model": "scripted", "api_key": "-", "openai_base_url": model_url}},
        "history_db_path": history,
    }
    _running.append(Memory.from_config(config))


def stop():
    """Afterwards nothing of the store is left in RAM."""
    while _running:
        store = memory().vector_store
        (getattr(store, "connection_pool", None) or store.client).close()
        _running.pop().db.close()
    SharedSystemClient.clear_system_cache()
    gc.collect()


def memory():
    return _running[0]


def add(text, user="ines", **options):
    return memory().add(text, user_id=user, infer=False, **options)["results"][0]["id"]


def texts(user="ines"):
    return sorted(each["memory"] for each in memory().get_all(filters={"user_id": user}, top_k=5000)["results"])


def nearest(query):
    """The text whose vector is nearest, if that vector is of the very words of the query."""
    store, vector = memory().vector_store, memory().embedding_model.embed(query)
    found = store.search(query=query, vectors=vector, top_k=1, filters={"user_id": "ines"})
    return found[0].payload["data"] if found and found[0].score > 0.99 else None


def search(query):
    return [each["memory"] for each in memory().search(query, filters={"user_id": "ines"})["results"]]


def fill():
    """The model must answer the first call with the facts."""
    said = "Furnace B drifts by 12 °C above 800 °C. And LiCoO2 is at -2.45 eV per atom"
    memory().add(said, user_id="ines", metadata={"project": "tern"})
    memory().update(add("Inès prefers lead-free cathodes"), "Inès prefers cobalt-lean cathodes")
    add("Tomas runs the diffractometer", "tomas")
    memory().delete(add("Old pump is noisy"))


def set_keyword_vector(identifier):
    """As mem0 does when fastembed is installed."""
    vectors = {"bm25": SparseVector(indices=[3, 7], values=[1.5, 0.5])}
    memory().vector_store.client.update_vectors("mem0", [PointVectors(id=identifier, vector=vectors)])


def add_many(count):
    """Enough for Chroma to move its vectors from the log to the index."""
    store, words = memory().vector_store, [f"sample {number} batch{number}" for number in range(count)]
    payloads = [{"data": text, "hash": "-", "user_id": "bulk"} for text in words]
    store.insert(memory().embedding_model.embed_batch(words), payloads, [f"id{number}" for number in range(count)])
