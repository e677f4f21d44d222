"""LangGraph's real checkpointers, on SQLite and on a real PostgreSQL server."""

import json
import operator
import pickle
import sys
from datetime import UTC, datetime
from pathlib import Path

import ormsgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk import Library
from memdesk.frameworks.langgraph import values
from memdesk.model.errors import InvalidEditError, MemdeskError
from tests.support.frameworks import fill_lab_database, fill_langgraph, load, shared_session
from tests.support.graphs import Graph, checkpointer, fill_threads
from tests.support.helpers import forget, one, rows_of, sql, store_at, texts
from tests.support.postgres_server import query, tables_of
from tests.support.remains import remains

SECRET = "sk-proj-4f9Qx7LmZ2vB8nT1cK6wY3hJ5dR0sAeUgPiO"


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, home):
    if request.param == "postgresql":
        return request.getfixturevalue("threads")
    fill_threads(path := str(home / "graph.db"))
    return path


@pytest.fixture
def empty(place, home, request):
    return request.getfixturevalue("postgres_server").new_database() if "://" in place else str(home / "empty.db")


def stored(place):
    return tables_of(place) if "://" in place else rows_of(place)


def holds(place, text):
    return text in repr(stored(place)) or text.encode().hex() in repr(stored(place))


def session(library, thread):
    found = (record for record in library.search("", 0) if record.collection == f"thread:{thread}")
    return sorted(found, key=lambda record: record.position)


def test_the_newest_checkpoint_of_each_thread_is_its_session(library, place):
    (store,) = library.add(place)
    assert (store.records, store.warnings) == (9, ())
    assert [(r.role, r.title, r.text) for r in session(library, "one")] == [
        (None, "plan", "Screen the cathodes"),
        ("user", "", "Look up LiCoO2"),
        ("assistant", "lookup", '{"formula": "LiCoO2"}'),
        ("tool", "", "-2.45"),
        ("assistant", "", "It is stable"),
        ("user", "", "The kiln drifts by 12 °C"),
        ("assistant", "", "Noted."),
    ]
    assert "user: The kiln drifts" in library.preview(place, collection="thread:one").text
    before = [record.id for record in session(library, "one")]
    Graph(place).say("one", "And the press?")
    assert [record.id for record in session(library, "one")][:-2] == before
    assert len(library.search("", 0)) == 11


def test_the_graph_reads_edits_back_and_writes_on(library, place):
    library.add(place)
    library.edit(one(library, "kiln"), text="The kiln drifts by 2 °C")
    library.edit(one(library, "cathodes"), text="Screen the anodes")
    library.delete(one(library, "role:tool"))
    library.new(place, "Be brief", collection="one", role="system")
    library.new(place, "Hello", collection="thread:three")
    graph = Graph(place)

    assert graph.say("one", "Thanks") == [
        *("Look up LiCoO2", "It is stable", "The kiln drifts by 2 °C", "Noted.", "Be brief", "Thanks")
    ]
    assert [type(message).__name__ for message in graph.given[-2:]] == ["SystemMessage", "HumanMessage"]
    assert graph.state("one")["plan"] == "Screen the anodes"
    assert graph.say("three", "Again") == ["Hello", "Again"]
    assert [record.text for record in session(library, "three")] == ["Hello", "Again", "Noted."]


def test_undo_after_the_graph_has_run_again_changes_the_newest_checkpoint(library, place):
    library.add(place)
    graph, before = Graph(place), Graph(place).state("one")
    library.edit(one(library, "kiln"), text="The kiln is fine")
    library.delete(one(library, "role:tool"), one(library, "cathodes"))
    assert "plan" not in graph.state("one")
    library.new(place, "Hello", collection="three")
    graph.say("one", "Later"), graph.say("three", "Later")
    library.undo(), library.undo(), library.undo()

    after = graph.state("one")
    assert (after["messages"][:-2], after["plan"]) == (before["messages"], before["plan"])
    assert graph.say("three", "Last") == ["Later", "Noted.", "Last"]


def test_an_edit_that_a_run_overwrites_is_listed_and_can_be_applied_again(library, place):
    library.add(place)
    record = one(library, "kiln")
    with Graph(place, meanwhile=lambda: library.edit(record, text="The kiln is fine")).compiled() as graph:
        graph.invoke({"messages": [("user", "Go on")]}, {"configurable": {"thread_id": "one"}}, durability="sync")
    (watch,) = library.overwritten()
    library.apply_again(watch.id)
    assert "The kiln is fine" in Graph(place).say("one", "Well?")


def test_a_run_that_waits_in_a_subgraph_resumes_after_forget(library, empty):
    graphs, kinds = load("langgraph.graph"), load("langgraph.types")

    def ask(state):
        answer = kinds.interrupt(f"May I: {state['messages'][-1].content}")
        return {"messages": [("assistant", f"{answer}: {state['messages'][-1].content}")]}

    def graph_of(node, **options):
        return (
            graphs.StateGraph(graphs.MessagesState).add_node("a", node).add_edge(graphs.START, "a").compile(**options)
        )

    def run(given):
        with checkpointer(empty) as saver:
            return graph_of(graph_of(ask), checkpointer=saver).invoke(given, {"configurable": {"thread_id": "t"}})

    run({"messages": [("user", "Call Qvistgaard")]})
    assert library.add(empty)[0].records == 1
    forget(library, "Qvistgaard")
    assert not holds(empty, "Qvistgaard")
    resumed = run(kinds.Command(resume="Yes"))
    assert [message.content for message in resumed["messages"]] == ["Call [forgotten]", "Yes: Call [forgotten]"]


def test_a_calls_arguments_change_in_the_providers_copy_too(library, place):
    call = {"name": "relax", "args": {"steps": 40}, "id": "t1"}
    blocks = [{"type": "tool_use", "id": "t1", "name": "relax", "input": {"steps": 40}}]
    Graph(place).send("calls", load("langchain_core.messages").AIMessage(blocks, tool_calls=[call]), ("user", "Go"))
    library.add(place)
    library.edit(one(library, "relax"), text='{"steps": 80}')
    message = Graph(place).state("calls")["messages"][0]
    assert (message.tool_calls[0]["args"], message.content[0]["input"]) == ({"steps": 80}, {"steps": 80})


def test_plain_messages_and_objects_in_the_state_are_kept(library, empty):
    graph, sample = Graph(empty, reducer=operator.add), {7: datetime(2026, 3, 1, tzinfo=UTC), "raw": b"\xff", "id": "B"}
    graph.send("t", {"role": "user", "content": "As a map"}, ("user", "As a pair"), sample=sample)
    library.add(empty)
    library.edit(one(library, "map"), text="Map")
    library.edit(one(library, "role:user pair"), text="Pair")
    record = one(library, "2026-03-01")
    with pytest.raises(InvalidEditError, match="class"):
        library.edit(record, set={"value": {"$extension": [0, ["os", "getenv", "HOME"]]}})
    library.delete(record), library.undo()

    state = graph.state("t")
    assert state["messages"][:2] == [{"role": "user", "content": "Map"}, ["user", "Pair"]]
    assert state["sample"] == sample


def test_a_summary_takes_the_place_of_the_middle(library, place):
    library.add(place)
    library.write_summary(library.summary(place, "thread:one", pin_count=1, recent_count=2))
    given = Graph(place).say("one", "Next")
    assert (len(given), given[1].startswith("Summary of previous")) == (5, True)


def test_forget_reaches_every_checkpoint_and_write(library, place, home, tmp_path):
    graph, text = Graph(place), "Ingrid Qvistgaard-Oyelaran"
    graph.say("one", f"Ask {text} about it", plan=f"Call {text}")
    graph.say("one", "Done", plan="Rest")
    library.add(place)
    library.snapshot("before")
    library.delete(one(library, "Ingrid"))
    assert "LangGraph's checkpoints" in str([line.remark for line in library.forget(text).lines])

    left = forget(library, text)
    assert left == ([f"{place} may keep it in the server's own dump or log"] if "://" in place else [])
    assert (holds(place, "Ingrid"), remains(text, home, tmp_path / "memdesk")) == (False, [])
    assert "Call [forgotten]" in [state.get("plan") for state in graph.history("one")]
    assert graph.say("one", "More")[-3:] == ["Done", "Noted.", "More"]


@pytest.mark.parametrize("text", ["0000", "human", "content", "messages"])
def test_forgetting_a_text_that_langgraph_itself_uses_breaks_no_thread(library, place, text):
    graph = Graph(place)
    graph.say("two", f"It was {text}")
    library.add(place)
    assert any("LangGraph's checkpoints" in sentence for sentence in forget(library, text))
    assert graph.say("two", "Next")[2:] == ["It was [forgotten]", "Noted.", "Next"]
    assert [type(message).__name__ for message in graph.given[:2]] == ["HumanMessage", "AIMessage"]


def test_a_redacted_bundle_has_the_secret_in_no_checkpoint(library, place, tmp_path):
    Graph(place).say("two", f"The key is {SECRET}")
    Graph(place).say("two", "Thanks")
    library.add(place)
    library.delete(one(library, "key"))
    library.export(tmp_path / "all.zip", redact=True)
    (copy,) = library.restore(tmp_path / "all.zip", tmp_path / "out")
    assert remains(SECRET, tmp_path / "out") == []
    assert b"The key is redacted-secret" in Path(copy).read_bytes()
    assert library.add(copy)[0].records == 12


def test_a_snapshot_brings_back_a_thread_that_the_application_deleted(library, place):
    library.add(place)
    before = Graph(place).state("one")
    library.snapshot("before")
    with checkpointer(place) as saver:
        saver.delete_thread("one")
    library.apply(library.restore_snapshot("before"))
    assert Graph(place).state("one") == before
    assert len(Graph(place).say("one", "Back")) == 7


@pytest.mark.parametrize("frequency", [1000, 3])
def test_a_delta_channel_is_put_together_and_can_be_edited(library, empty, frequency):
    def reducer(state, writes):
        return [*state, *(message for write in writes for message in write)]

    graph = Graph(empty, reducer=load("langgraph.channels.delta").DeltaChannel(reducer, snapshot_frequency=frequency))
    for text in ("First kiln", "Look up it", "Third", "Last press"):
        graph.say("t", text)
    library.add(empty)
    assert [r.fields["content"] for r in session(library, "t")] == [m.content for m in graph.state("t")["messages"]]
    library.edit(one(library, "kiln"), text="First oven")
    library.edit(one(library, "press"), text="Last mill")
    with pytest.raises(InvalidEditError, match="DeltaChannel"):
        library.delete(one(library, "Third"))
    assert {"First oven", "Last mill"} <= set(graph.say("t", "Next"))
    assert "reducer" in one(library, "oven").notice


def test_no_pickle_and_no_class_is_loaded(library, home, monkeypatch, tmp_path):
    fill_threads(path := home / "graph.db")
    (home / "lab_classes.py").write_text("class Sample:\n    pass\n")
    monkeypatch.syspath_prepend(home)
    pickled = b"clab_classes\nSample\n(VFurnace log 7\ntR."
    named = ormsgpack.Ext(0, ormsgpack.packb(["lab_classes", "Sample", "Batch 9"]))
    body = ormsgpack.packb({"v": 4, "channel_values": {"sample": named}, "channel_versions": {}})
    for thread, kind, data in (("p", "pickle", pickled), ("c", "msgpack", body), ("e", "msgpack+aes", b"\x01\x02")):
        sql(path, "INSERT INTO checkpoints VALUES (?, '', '1', NULL, ?, ?, '{}')", thread, kind, data)
    sql(path, "INSERT INTO checkpoints VALUES ('d', '', '1', NULL, 'msgpack', ?, '{}')", body[:-3])
    monkeypatch.setattr(pickle, "loads", None)
    (store,) = library.add(path)

    assert (store.records, texts(library, "batch")) == (10, ["Batch 9"])
    assert [warning.rpartition("checkpoint ")[2] for warning in store.warnings] == [
        "is damaged, so LangGraph fails on it too",
        "is encrypted, and Memdesk has no key",
        "is a pickle, which Memdesk never loads",
    ]
    with pytest.raises(InvalidEditError, match="not written over"):
        library.new(path, "Hello", collection="p")
    with pytest.raises(MemdeskError, match="pickle"):
        library.export(tmp_path / "all.zip", words=["Furnace log"])
    left = " ".join(forget(library, "Furnace log 7"))
    assert ("in a pickle" in left, "encryption" in left, "lab_classes" in sys.modules) == (True, True, False)


def test_a_store_keeps_its_ids_when_checkpoints_join_it_in_one_file(library, home, tmp_path):
    fill_langgraph(path := home / "both.db")
    library.add(home)
    library.new(path, "A namespace that is named like a thread", collection="thread:x", kind="entry")
    before = {record.id for record in library.search("", 0)}
    fill_threads(path)
    assert before < (after := {record.id for record in library.search("", 0)})
    (tmp_path / "memdesk/index.db").unlink()
    assert {record.id for record in library.search("", 0)} == after
    assert (store_at(library, path).format, len(after)) == ("langgraph-sqlite", 13)
    library.delete(one(library, "furnace"), one(library, "kiln"), one(library, "namespace"))
    library.undo()
    assert {record.id for record in library.search("", 0)} == after


def test_a_file_of_sessions_keeps_its_ids_when_langgraph_joins_it(library, sample, tmp_path):
    path = sample("agents-session") / "chats.sqlite"
    library.add(path)
    before = {record.id for record in library.search("", 0)}
    fill_threads(path), fill_langgraph(path)
    after = {record.id for record in library.search("", 0)}
    assert (store_at(library, path).format, before < after, len(after - before)) == ("agents-session", True, 12)
    library.edit(one(library, "kiln"), text="The kiln is fine")
    library.edit(one(library, "furnace"), text="Sold")
    library.new(path, "Be brief", collection="thread:one", role="system")
    assert Graph(path).say("one", "Well?")[-4:] == ["The kiln is fine", "Noted.", "Be brief", "Well?"]
    with Library(tmp_path / "another") as other:
        assert other.add(path)[0].format == "sessions-and-store"
        assert {record.id for record in other.search("", 0)} > after


def test_a_server_keeps_its_ids_when_checkpoints_join_it(library, postgres_server):
    fill_lab_database(url := postgres_server.new_database())
    shared_session(url, "thread:42", lambda session: session.add_items([{"role": "user", "content": "From Slack"}]))
    library.add(url)
    before = {record.id for record in library.search("", 0)}
    fill_threads(url)
    assert len({record.id for record in library.search("", 0)} - before) == 9
    library.edit(one(library, "Slack"), text="From chat")
    library.new(url, "More", collection="thread:42")
    assert query(url, "SELECT count(*) FROM agent_messages WHERE session_id = 'thread:42'") == [(2,)]


_LEAVES = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text() | st.binary()
_KEYS = st.text() | st.integers(0, 9) | st.sampled_from(["$bytes", "$pairs", "$extension"]) | st.tuples(st.text())


def _pack(value):
    return ormsgpack.packb(value, option=ormsgpack.OPT_NON_STR_KEYS)


def _containers(inner):
    nested = st.builds(lambda code, value: ormsgpack.Ext(code, _pack(value)), st.integers(0, 8), inner)
    return st.lists(inner) | st.dictionaries(_KEYS, inner) | nested | st.builds(ormsgpack.Ext, st.just(42), st.binary())


@pytest.mark.slow
@given(st.recursive(_LEAVES, _containers, max_leaves=8))
def test_any_value_is_written_back_byte_for_byte(value):
    assert values.dump(values.load("msgpack", _pack(value))) == _pack(value)


def send_calls(place, arguments, artifact=None):
    kinds = load("langchain_core.messages")
    calls = [{"id": name, "name": "find", "args": arguments} for name in ("c1", "c2")]
    function = {"name": "find", "arguments": json.dumps(arguments)}
    sent = {"tool_calls": [{"id": call["id"], "type": "function", "function": function} for call in calls]}
    results = [kinds.ToolMessage("Found", tool_call_id=call["id"], artifact=artifact) for call in calls]
    Graph(place).send("calls", kinds.AIMessage("", tool_calls=calls, additional_kwargs=sent), *results)


def test_a_tools_own_type_role_and_status_are_redacted_and_forgotten(library, home, tmp_path):
    artifact = {"status": "sent to ana@example.org", "role": "Zebulon", "content": "A letter"}
    send_calls(place := str(home / "graph.db"), {"type": "Zebulon"}, artifact)
    library.add(place)
    library.export(tmp_path / "shared.zip", redact=True, words=["Zebulon"])
    (copy,) = library.restore(tmp_path / "shared.zip", tmp_path / "out")
    assert [text for text in (b"ana@example.org", b"Zebulon") if text in Path(copy).read_bytes()] == []
    assert Graph(copy).say("calls", "Go on")[1:3] == ["Found", "Found"]
    assert (forget(library, "Zebulon"), holds(place, "Zebulon")) == ([], False)


def test_the_providers_copy_of_each_call_follows_an_edit_of_its_arguments(library, home):
    send_calls(place := str(home / "graph.db"), {"name": "Ana"})
    library.add(place)
    before = stored(place)
    library.edit(session(library, "calls")[0], set={"tool_calls.1.args.name": "Ines"})
    copies = session(library, "calls")[0].fields["additional_kwargs"]["tool_calls"]
    assert [json.loads(copy["function"]["arguments"])["name"] for copy in copies] == ["Ana", "Ines"]
    library.undo()
    assert stored(place) == before
