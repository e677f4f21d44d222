"""The real Definable writes, Memdesk edits, and Definable reads the edit back and writes again."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from memdesk import InvalidEditError, StoreError
from memdesk.frameworks.all import registry
from tests.support.frameworks import definable_adds
from tests.support.helpers import in_second_process, one, sql, store_at, texts

CALLS = [{"id": f"c{n}", "type": "function", "function": {"name": "xrd", "arguments": "{}"}} for n in (1, 2)]
CHAT = [
    {"role": "user", "content": "Anneal at 285 °C\u2028for 5 min"},
    {"role": "assistant", "content": "", "tool_calls": CALLS},
    {"role": "tool", "content": "cubic", "tool_call_id": "c1"},
    {"role": "tool", "content": "tetragonal", "tool_call_id": "c2"},
    {"role": "assistant", "content": "Two phases"},
]
NEXT = {"role": "user", "content": "Next"}


@pytest.fixture(params=["memory.db", "sessions"])
def path(request, home, library):
    definable_adds(home / request.param, *CHAT)
    definable_adds(home / request.param, NEXT, user="ben")
    library.add(home)
    return home / request.param


def given_to_the_model(path):
    return [message.content for message in definable_adds(path, NEXT)[1]]


@pytest.mark.parametrize(
    "edit", [{"text": "hexagonal"}, {"set": {"content": "hexagonal"}}, {"set": {"message_data.content": "hexagonal"}}]
)
def test_an_edit_reaches_every_copy_of_the_text(library, path, edit):
    library.edit(one(library, "cubic"), **edit)
    assert definable_adds(path)[0][2].content == "hexagonal"
    assert given_to_the_model(path)[2:] == ["hexagonal", "tetragonal", "Two phases", "Next"]


def test_a_call_goes_with_all_its_results(library, path):
    library.delete(one(library, "cubic"))
    assert given_to_the_model(path) == [CHAT[0]["content"], "Two phases", "Next"]


def test_a_new_message_and_a_new_fact_are_read_back_and_a_fact_has_two_copies(library, path):
    store = one(library, "cubic").store
    library.new(store, "Remember", collection="s1/ana", role="assistant")
    (fact,) = library.new(store, "Ana anneals at 285 °C", collection="s1", user="ana", kind="fact").records
    library.edit(fact, text="Ana anneals at 300 °C")
    with pytest.raises(InvalidEditError, match="must be an object"):
        library.edit(fact.id, set={"message_data": []})
    *_, message, atom, last = definable_adds(path, NEXT)[0]
    assert (message.role, message.content, last.content) == ("assistant", "Remember", "Next")
    assert (atom.entry_type, atom.content, atom.lossless_content) == ("atom", *["Ana anneals at 300 °C"] * 2)


def test_one_users_memory_is_cleared_alone(library, path):
    library.clear(one(library, "cubic").store, user="ana")
    assert (given_to_the_model(path), len(definable_adds(path, user="ben")[0])) == (["Next"], 1)


def test_version_0_5_reads_its_eight_columns_back(library, home):
    path, package = home / "old.db", Path(sys.prefix, "definable-0.5")
    code = """sys.path.insert(0, sys.argv[1])
print([entry.content for entry in definable_adds(sys.argv[2], {'role': 'user', 'content': 'hi'})[0]])"""
    in_second_process(code, package, path)
    assert len(sql(path, "SELECT * FROM session_entries")[0]) == 8
    library.add(path)
    library.edit(one(library, ""), text="hello")
    library.new(path, "added")
    assert in_second_process(code, package, path) == "['hello', 'added', 'hi']"


@pytest.fixture
def lines(sample, library):
    library.add(sample("definable"))
    return Path(one(library, "Einschlusskriterien").store)


def test_bad_lines_are_named_and_survive_their_neighbours_edits(library, lines):
    first, second = lines.read_bytes().splitlines(keepends=True)
    bad = b'{"memory_id": "cut\xff\n[1]\n'
    lines.write_bytes(first + bad + second)
    encoding, *skipped = store_at(library, lines).warnings
    assert "was read as Windows-1252" in encoding  # because of the stray byte
    assert [warning[:6] for warning in skipped] == ["line 2", "line 3"]
    library.edit(one(library, "Sechs"), text="Sieben")
    library.delete(one(library, "Einschlusskriterien"))
    assert lines.read_bytes() == bad + second.replace(
        "Sechs Studien schließen Personen über 65 ein.".encode(), b"Sieben"
    )


def test_a_new_line_never_joins_a_last_line_without_its_end(library, lines):
    lines.write_bytes(lines.read_bytes().rstrip())
    library.new(lines, "Danke")
    assert [json.loads(line)["role"] for line in lines.read_text().split("\n")[:-1]] == ["user", "assistant", "user"]


def test_a_session_that_the_agent_deleted_leaves_quietly(library, lines):
    lines.unlink()
    assert (texts(library, "Sechs"), library.problems()) == ([], [])


def test_no_read_transaction_is_held_between_batches(library, home):
    path = home / "memory.db"
    definable_adds(path, NEXT)
    many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 1500)"
    sql(path, f"{many} INSERT INTO session_entries SELECT i, 's', 'u', 'user', '', NULL, i, i, 'message', NULL FROM n")
    with (
        registry.named("definable-sqlite").open(str(path)) as document,
        closing(sqlite3.connect(path, timeout=0)) as agent,
    ):
        records = iter(document.records())
        next(records)
        agent.execute("BEGIN EXCLUSIVE")
        agent.commit()
        assert len(list(records)) == 1500


def test_a_locked_database_is_named_costs_only_itself_and_recovers(library, lines, home):
    path = home / ".definable/memory.db"
    with closing(sqlite3.connect(path)) as agent:
        agent.execute("BEGIN EXCLUSIVE")
        agent.execute("UPDATE session_entries SET content = 'Unlocked' WHERE content LIKE 'Fit Q10%'")
        path.touch()
        assert len(library.search("Q10")) == 2
        assert library.problems() == [f"{path} is locked by another program"]
        agent.commit()
    assert (texts(library, "unlocked"), library.problems()) == (["Unlocked"], [])


def test_a_row_with_damaged_json_hides_only_itself(library, lines, home):
    path = home / ".definable/memory.db"
    sql(path, "UPDATE session_entries SET message_data = '{' WHERE role = 'tool'")
    store = store_at(library, path)
    assert (store.records, "has damaged message_data" in store.warnings[0]) == (15, True)


@pytest.mark.parametrize(
    ("design", "tables"), [("Cortex", ["cortex_records"]), ("v2", ["working_memory", "memory_index", "memory_entries"])]
)
def test_its_other_databases_are_named_as_unsupported(library, home, design, tables):
    for table in tables:
        sql(home / "memory.db", f"CREATE TABLE {table} (id)")
    (store,) = library.add(home)
    assert store.problem == f"is a Definable {design} database, which is unsupported"
    with pytest.raises(StoreError, match="unsupported"):
        library.clear(store.location)
