"""A made-up API key, and stores that hold given texts."""

import json

from tests.support.frameworks import (
    agents_session,
    crystalyse_memory,
    deepcrew_file,
    definable_adds,
    lauren,
    lauren_store,
    run,
)
from tests.support.helpers import sql

KEY = "sk-ant-" + "api03-Zq8xT2mVb7Lw0RkYc5NfJd3HsGp9UeA1"


SAID = f"Müller's login is {KEY}, by lab@example.org"


def facts_in(path, texts, user="ana"):
    """Store them with the real lauren-ai, and return a function that lists what is stored now."""

    async def add(store):
        for number, text in enumerate(texts):
            await store.add(lauren().MemoryFact(f"{user}{number}", user, text))

    lauren_store("SQLiteUserMemoryStore", path, add)
    return lambda: [text for (text,) in sql(path, "SELECT content FROM user_memory_facts")]


def add_lab(library, home):
    """Add a folder in which every framework holds the key, some of them inside escaped JSON."""
    lab = home / "lab"
    crystalyse_memory(lab / ".crystalyse").save_discovery("ZnO", {"note": SAID, "gap": 3.3})
    run(deepcrew_file(lab / ".deepcrew/m.json").store("login", json.dumps({"said": SAID})))
    agents_session(lab / "talk.db", "s", [{"role": "user", "content": SAID}])
    facts_in(lab / "facts.db", [SAID, f"Results are in {home}/results"])
    for name in ("definable.db", "definable"):
        definable_adds(lab / name, {"role": "user", "content": SAID})
    (notes := lab / ".deep/memory/main/MEMORY.md").parent.mkdir(parents=True)
    notes.write_text(f"- {SAID}\n", encoding="utf-8")
    library.add(lab)
    return lab


def loaded(lab):
    facts = lauren_store("SQLiteUserMemoryStore", lab / "facts.db", lambda store: store.get("ana", "ana0"))
    return [
        crystalyse_memory(lab / ".crystalyse").get_cached_discovery("ZnO")["properties"]["note"],
        json.loads(run(deepcrew_file(lab / ".deepcrew/m.json").retrieve("login")))["said"],
        agents_session(lab / "talk.db", "s")[0]["content"],
        facts.content,
        *(definable_adds(lab / name)[0][0].content for name in ("definable.db", "definable")),
    ]
