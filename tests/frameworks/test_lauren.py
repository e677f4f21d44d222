"""The real lauren-ai writes, Memdesk edits, and lauren-ai reads the edit back and writes again."""

import pytest

from memdesk import InvalidEditError, StoreError
from tests.support.frameworks import lauren, lauren_store
from tests.support.helpers import one, sql, store_at, texts

QUESTION = {"role": "user", "content": "Is the reef at risk?"}
INTRO = {"type": "text", "text": "Checking"}
ANSWER = {"role": "assistant", "content": "Yes, 30.4 °C"}


def use(name):
    return {"type": "tool_use", "id": name, "name": "buoy", "input": {"station": name}}


def result(name):
    return {"type": "tool_result", "tool_use_id": name, "content": f"reading of {name}", "is_error": False}


CHAT = [
    QUESTION,
    {"role": "assistant", "content": [INTRO, use("east"), use("west")]},
    {"role": "user", "content": [result("east"), result("west")]},
    ANSWER,
]


@pytest.fixture(params=["", "lab_"])
def stores(request, home, library):
    def work(name, action):
        return lauren_store(f"SQLite{name}Store", home / "m.db", action, request.param)

    work("Conversation", lambda store: store.save("c1", {"messages": CHAT, "summary": "Earlier: a survey"}))
    work("UserMemory", lambda store: store.add(lauren().MemoryFact("f1", "ana", "Likes °F", topics=["units"])))
    work("Vector", lambda store: store.upsert("Transect protocol", id="d1", metadata={"project": "reef"}))
    library.add(home)
    return work


def continued(stores):
    """Load, check and save it as a run does. The check fails if a call and its result are not paired."""

    async def run(store):
        snapshot = await store.load("c1")
        window = lauren().ShortTermMemory()
        window.restore(snapshot)
        window.add_user("And now?")
        window.ensure_valid()
        await store.save("c1", window.snapshot())
        return window.messages()[:-1], snapshot["summary"]

    return stores("Conversation", run)


def test_messages_and_the_summary_are_read_back(library, stores, home):
    library.edit(one(library, "30.4"), text="No")
    library.edit(one(library, "role:summary"), text="Earlier: two surveys")
    library.edit(one(library, "role:assistant station east"), text='{"station": "north"}')
    messages, summary = continued(stores)
    assert (messages[3], summary) == ({**ANSWER, "content": "No"}, "Earlier: two surveys")
    assert messages[1]["content"][1]["input"] == {"station": "north"}


def test_tool_calls_stay_paired_through_deletes_and_an_undo_after_the_agent_went_on(library, stores):
    library.delete(one(library, "role:tool east"))
    assert [message["content"] for message in continued(stores)[0][1:3]] == [[INTRO, use("west")], [result("west")]]
    library.delete(one(library, "role:assistant station west"))
    assert continued(stores)[0][:3] == [QUESTION, {"role": "assistant", "content": [INTRO]}, ANSWER]
    library.undo()
    library.undo()
    assert continued(stores)[0][:4] == CHAT


def test_the_id_that_pairs_them_cannot_be_edited(library, stores):
    with pytest.raises(InvalidEditError, match="ties a call to its result"):
        library.edit(one(library, "role:tool east"), set={"tool_use_id": "other"})


def test_facts_are_read_back_with_topics_and_confidence(library, stores, home):
    fact = one(library, "user:ana units")
    library.edit(fact, text="Likes °C", set={"topics": ["units", "température"], "confidence": 0.4})
    library.new(home / "m.db", "Likes tea", user="ana")
    with pytest.raises(InvalidEditError, match="list of text"):
        library.edit(fact.id, set={"topics": "units"})
    found = stores("UserMemory", lambda store: store.search("ana", "likes"))
    assert [(f.content, f.topics, f.confidence) for f in found] == [
        ("Likes tea", [], 1.0),
        ("Likes °C", ["units", "température"], 0.4),
    ]
    stores("UserMemory", lambda store: store.update("f1", confidence=0.9))
    assert library.show(fact.id).fields["confidence"] == 0.9


def test_documents_are_read_back(library, stores, home):
    library.edit(one(library, "kind:document reef"), text="Quadrat protocol")
    library.new(home / "m.db", "Buoy calibration", kind="document")
    stores("Vector", lambda store: store.upsert("Another"))
    assert [stores("Vector", lambda store, q=q: store.search(q))[0].content for q in ("quadrat", "buoy")] == [
        "Quadrat protocol",
        "Buoy calibration",
    ]


def test_a_change_that_is_only_in_the_log_is_seen(library, stores, home):
    async def while_open(store):
        await store.add(lauren().MemoryFact("f2", "ana", "Only in the log"))
        return (home / "m.db-wal").stat().st_size > 0, texts(library, "log")

    assert stores("UserMemory", while_open) == (True, ["Only in the log"])


def test_two_prefixes_in_one_file_stay_apart(library, home):
    for prefix in ("a_", "b_"):
        lauren_store(
            "SQLiteConversationStore",
            home / "m.db",
            lambda s, p=prefix: s.save("c", [{"role": "user", "content": p}]),
            prefix,
        )
    library.add(home)
    library.edit(one(library, "b_"), text="edited")
    library.new(home / "m.db", "added", collection="c (b_conversations)")
    loaded = [lauren_store("SQLiteConversationStore", home / "m.db", lambda s: s.load("c"), p) for p in ("a_", "b_")]
    assert [[message["content"] for message in each["messages"]] for each in loaded] == [["a_"], ["edited", "added"]]


def test_a_damaged_conversation_is_named_and_never_written_over(library, sample):
    path = sample("lauren-ai") / "data/agent_memory.db"
    sql(path, "UPDATE conversations SET snapshot_json = '{\"messages' WHERE conversation_id = 'reef-bleaching'")
    library.add(path)
    assert "“reef-bleaching” was skipped" in store_at(library, path).warnings[0]
    with pytest.raises(StoreError, match="not written over"):
        library.new(path, "x", collection="reef-bleaching")
    library.edit(one(library, "acuerdo corpus"), text="fine")
    assert sql(path, "SELECT snapshot_json FROM conversations WHERE conversation_id = 'reef-bleaching'") == [
        ('{"messages',)
    ]


@pytest.mark.parametrize(
    ("deleted", "edited"), [("role:tool west", "role:tool east"), ("30.4", "role:tool west"), ("checking", "reef risk")]
)
def test_undo_finds_the_place_although_the_neighbour_was_edited_since(library, stores, deleted, edited):
    deletion = library.delete(one(library, deleted))
    library.edit(one(library, edited), text="reworded")
    library.undo(deletion)
    library.undo()
    assert continued(stores)[0] == CHAT


@pytest.mark.parametrize(
    ("query", "wrong"),
    [("30.4", {"role": "bogus"}), ("30.4", {"content": 5}), ("role:assistant station east", {"input": "x"})],
)
def test_a_message_that_a_model_would_refuse_is_not_written(library, stores, query, wrong):
    with pytest.raises(InvalidEditError, match=next(iter(wrong))):
        library.edit(one(library, query), set=wrong)


def test_a_new_summary_never_replaces_one(library, stores, home):
    with pytest.raises(InvalidEditError, match="already has a summary"):
        library.new(home / "m.db", "extra", collection="c1", role="summary")
