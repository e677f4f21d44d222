"""The real Agents SDK writes, Memdesk edits, and the SDK reads the edit back."""

import sqlite3
from contextlib import closing

import pytest

from memdesk import ConflictError, InvalidEditError
from tests.support.frameworks import agents_session
from tests.support.helpers import one, rows_of, sql, texts

QUESTION = {"role": "user", "content": "Compare them"}
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": []}
ANSWER = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Fe₂O₃ wins"}]}


def call(name):
    return {"type": "function_call", "name": name, "call_id": name, "arguments": '{"unit": "\\u00c5"}'}


def result(name):
    return {"type": "function_call_output", "call_id": name, "output": f"outcome of {name}"}


ITEMS = [QUESTION, THOUGHT, call("alpha"), call("beta"), result("alpha"), result("beta"), ANSWER]


@pytest.fixture
def path(home, library):
    path = home / "anything.bin"
    agents_session(path, "chat", ITEMS)
    agents_session(path, "other", [call("alpha"), result("alpha")])
    library.add(home)
    return path


def in_chat(library, query):
    (record,) = [record for record in library.search(query) if record.collection == "chat"]
    return record


def test_edits_are_read_back_and_the_session_goes_on(library, path):
    library.edit(one(library, "Fe2O3"), text="Fe₃O₄ wins")
    library.edit(one(library, "compare"), text="Rank them")
    library.new(path, "Why?", collection="chat")
    items = agents_session(path, "chat", [QUESTION])
    assert items[0] == {"role": "user", "content": "Rank them"}
    assert items[6]["content"] == [{"type": "output_text", "text": "Fe₃O₄ wins"}]
    assert items[7:] == [{"content": "Why?", "role": "user"}, QUESTION]


def test_a_call_goes_with_its_result_and_reasoning_with_the_last_call_it_led_to(library, path):
    library.delete(in_chat(library, '"outcome of alpha"'))
    assert agents_session(path, "chat") == [QUESTION, THOUGHT, call("beta"), result("beta"), ANSWER]
    library.delete(in_chat(library, "role:assistant beta"))
    assert agents_session(path, "chat") == [QUESTION, ANSWER]
    assert agents_session(path, "other") == [call("alpha"), result("alpha")]


def test_escaped_arguments_are_searched_decoded_and_must_stay_json(library, path):
    record = in_chat(library, "role:assistant beta")
    assert record.text == '{"unit": "Å"}'
    with pytest.raises(InvalidEditError, match="not valid JSON"):
        library.edit(record, text="unit is Å")
    with pytest.raises(InvalidEditError, match="call_id"):
        library.edit(record, set={"call_id": "gamma"})


def test_a_deleted_session_leaves_no_row_and_comes_back_whole(library, path):
    before = rows_of(path)
    library.delete(*[record for record in library.search("") if record.collection == "other"])
    assert sql(path, "SELECT session_id FROM agent_sessions") == [("chat",)]
    library.undo()
    assert rows_of(path) == before


def test_renamed_tables_are_recognised(library, home):
    options = {"sessions_table": "chats", "messages_table": "lines"}
    agents_session(home / "a.db", "chat", [QUESTION], **options)
    library.add(home)
    library.new(home / "a.db", "Hello", collection="second")
    assert agents_session(home / "a.db", "second", **options) == [{"content": "Hello", "role": "user"}]
    assert sql(home / "a.db", "SELECT session_id FROM chats ORDER BY 1") == [("chat",), ("second",)]


def test_rows_that_are_only_in_the_log_are_seen(library, path):
    with closing(sqlite3.connect(path)) as agent:
        agent.execute("UPDATE agent_messages SET message_data = replace(message_data, 'Compare', 'Weigh')")
        agent.commit()
        assert path.with_name("anything.bin-wal").stat().st_size > 0
        assert texts(library, "role:user") == ["Weigh them"]


def test_an_id_from_before_the_database_was_made_anew_lands_on_nothing(library, path):
    record = one(library, "compare")
    path.unlink()
    agents_session(path, "chat", [QUESTION])
    sql(path, "UPDATE agent_messages SET created_at = '2030-01-01 00:00:00'")
    with pytest.raises(ConflictError):
        library.delete(record)
    assert agents_session(path, "chat") == [QUESTION]


def test_undoing_the_first_message_keeps_the_session_of_one_added_since(library, path):
    library.new(path, "Hello", collection="fresh")
    (row,) = sql(path, "SELECT updated_at FROM agent_sessions WHERE session_id = 'fresh'")
    agents_session(path, "fresh", [QUESTION])
    sql(path, "UPDATE agent_sessions SET updated_at = ? WHERE session_id = 'fresh'", *row)  # the same second
    library.undo()
    assert agents_session(path, "fresh") == [QUESTION]
    assert sql(path, "PRAGMA foreign_key_check") == []


def test_a_message_that_comes_back_after_its_session_was_cleared_brings_the_session_along(library, path):
    library.delete(one(library, "compare"))
    sql(path, "DELETE FROM agent_messages WHERE session_id = 'chat'")
    sql(path, "DELETE FROM agent_sessions WHERE session_id = 'chat'")
    library.undo()
    assert agents_session(path, "chat") == [QUESTION]
    assert sql(path, "PRAGMA foreign_key_check") == []


def test_redo_does_not_take_a_call_from_the_result_that_came_since(library, path):
    agents_session(path, "chat", [call("gamma")])
    library.delete(in_chat(library, "gamma"))
    library.undo()
    agents_session(path, "chat", [result("gamma")])
    with pytest.raises(ConflictError, match="added since"):
        library.redo()
    assert agents_session(path, "chat")[-2:] == [call("gamma"), result("gamma")]


@pytest.mark.parametrize(
    ("typed", "blocks"),
    [
        ("First\n\nSecond\n\nThird", {"a": "First\n\nSecond", "b": "Third"}),
        ("First\n\nSecond\n\nThird\n\n", {"a": "First\n\nSecond", "b": "Third"}),
        ("Third\n\nFourth", {"b": "Third", "c": "Fourth"}),
        ("First\n\nFourth", {"a": "First", "c": "Fourth"}),
        ("First\n\nNew\n\nSecond\n\nThird\n\nFourth", {"a": "First\n\nNew\n\nSecond", "b": "Third", "c": "Fourth"}),
        ("1\n\n2\n\n3\n\n4", {"a": "1\n\n2", "b": "3", "c": "4"}),
    ],
)
def test_each_paragraph_stays_in_its_block_and_no_block_is_left_empty(library, home, typed, blocks):
    def answer(texts):
        return {**ANSWER, "content": [{"type": "output_text", "text": text, "id": id} for id, text in texts.items()]}

    original = answer({"a": "First\n\nSecond", "b": "Third", "c": "Fourth"})
    agents_session(path := home / "blocks.db", "chat", [original])
    library.add(path)
    library.edit(one(library, "Fourth"), text=typed)
    assert agents_session(path, "chat", []) == [answer(blocks)]
    library.undo()
    assert agents_session(path, "chat", []) == [original]
