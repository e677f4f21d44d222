"""The real Agents SDK and LangGraph on a real PostgreSQL server."""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
import pytest

from memdesk.model.errors import ConflictError, InvalidEditError, MemdeskError, StoreError
from memdesk.storage.databases.postgres import Postgres
from tests.support.frameworks import langgraph_store, shared_session
from tests.support.helpers import PROGRAM, files_in, one, rows_of, sql, store_at, texts
from tests.support.postgres_server import PASSWORD, query, tables_of


def items(url, session="screening"):
    return shared_session(url, session, lambda session: session.get_items())


def say(url, session, text):
    shared_session(url, session, lambda session: session.add_items([{"role": "user", "content": text}]))


def test_both_frameworks_read_edits_back_and_write_on(library, lab):
    (store,) = library.add(lab.replace("postgresql:", "postgresql+asyncpg:"))
    library.edit(one(library, "stable"), text="Only one is “stable”")
    library.delete(one(library, "converged"))
    library.new(lab, "Hello", collection="new session")
    library.edit(one(library, "furnace"), text="1200 °C")
    library.new(lab, "Wear gloves", collection="store:memories.ana", key="safety")
    say(lab, "new session", "Again")
    with langgraph_store(lab) as memory:
        found = {item.key: item.value for item in memory.search(("memories",))}
        memory.put(("memories", "ana"), "cathode", {"text": "NMC is the reference"})

    assert (store.location, store.records) == (lab, 8)
    assert [item["content"] for item in items(lab)] == ["Relax BaZrS₃ and LiCoO2", "Only one is “stable”"]
    assert (found["furnace"], found["safety"]) == ({"text": "1200 °C", "source": "manual"}, {"text": "Wear gloves"})
    assert (texts(library, "reference"), texts(library, "again")) == (["NMC is the reference"], ["Again"])
    assert all(abs(datetime.now(UTC) - record.time) < timedelta(hours=1) for record in library.search("", 0))


def test_a_nul_character_is_refused_by_name(library, lab):
    library.add(lab)
    before = tables_of(lab)

    with pytest.raises(InvalidEditError, match="NUL"):
        library.edit(one(library, "furnace"), text="a\0b")

    assert tables_of(lab) == before


def test_undoing_a_new_session_keeps_what_an_agent_added_to_it(library, lab):
    library.add(lab)
    library.new(lab, "Ours", collection="fresh")
    query(
        lab,
        "INSERT INTO agent_messages (session_id, message_data) VALUES ('fresh', %s)",
        '{"role":"user","content":"x"}',
    )
    library.undo()
    assert items(lab, "fresh") == [{"role": "user", "content": "x"}]


def test_a_message_that_comes_back_into_a_new_table_does_not_take_the_agents_next_id(library, lab):
    library.add(lab)
    library.delete(one(library, "role:user Relax"))
    query(lab, "TRUNCATE agent_messages RESTART IDENTITY")
    library.undo()
    say(lab, "screening", "Next")
    assert len(items(lab)) == 2


def test_a_row_that_an_agent_holds_is_not_written_and_its_change_is_then_a_conflict(library, lab):
    library.add(lab)
    record = one(library, "furnace")
    with psycopg.connect(lab) as agent:
        agent.execute("""UPDATE store SET value = '{"text": "theirs"}' WHERE key = 'furnace'""")
        with pytest.raises(StoreError, match="locked by another program"):
            library.edit(record, text="ours")
    with pytest.raises(ConflictError):
        library.edit(record, text="ours")
    assert library.history() == []


def test_vectors_go_with_their_item_and_come_back_and_no_cascade_takes_other_rows(library, lab):
    reference = "prefix text, key text, FOREIGN KEY (prefix, key) REFERENCES store ON DELETE CASCADE"
    columns = "field_name text, embedding real[], PRIMARY KEY (prefix, key, field_name)"
    query(lab, f"CREATE TABLE store_vectors ({reference}, {columns}); CREATE TABLE audit ({reference})")
    query(lab, "INSERT INTO store_vectors SELECT prefix, key, 'text', '{0.1,0.33333334}' FROM store")
    query(lab, "INSERT INTO audit VALUES ('profiles', 'ana')")
    library.add(lab)
    before = tables_of(lab)
    library.edit(one(library, "furnace"), text="Sold")
    library.delete(one(library, "reference"))
    assert query(lab, "SELECT key FROM store_vectors") == [("ana",)]
    library.undo(), library.undo()
    library.edit(one(library, "reference"), text="NMC")
    query(lab, "UPDATE store SET expires_at = expires_at + '1 day'")  # as a read does
    library.undo()
    query(lab, "UPDATE store SET expires_at = expires_at - interval '1 day'")
    with pytest.raises(StoreError, match="rows in audit"):
        library.delete(one(library, "digits"))
    assert tables_of(lab) == before


def test_a_large_table_in_another_schema_is_read_whole_and_followed(library, lab):
    query(lab, 'CREATE SCHEMA "Lab %s"; ALTER TABLE store SET SCHEMA "Lab %s"')
    table = '"Lab %s".store'
    query(
        lab, f"INSERT INTO {table} SELECT 'bulk', 'k' || n, jsonb_build_object('n', n) FROM generate_series(1, 2500) n"
    )
    (store,) = library.add(f"{lab}?schema=Lab%20%25s")
    query(
        lab,
        f"""UPDATE {table} SET value = '{{"n": "odd one"}}' WHERE key = 'k77'; DELETE FROM {table} WHERE key = 'k9'""",
    )
    library.edit(one(library, '"odd one"'), text="even")
    assert (store.records, library.stores()[0].records, texts(library, "k77 even")) == (2503, 2502, ["even"])
    library.export(Path.home() / "all.zip")
    (copy,) = library.restore(Path.home() / "all.zip", Path.home() / "copy")
    assert sql(copy, "SELECT count(*) FROM store") == [(2502,)]


def test_a_snapshot_holds_only_the_memory_and_restores_it(library, lab, tmp_path):
    query(lab, "CREATE TABLE salaries (name text PRIMARY KEY)")
    library.add(lab)
    before = texts(library)
    library.snapshot("before")
    library.delete(one(library, "furnace"), one(library, "beamline"))
    library.apply(library.restore_snapshot("before"))
    assert texts(library) == before

    library.export(tmp_path / "all.zip", words=["furnace"])
    (copy,) = library.restore(tmp_path / "all.zip", tmp_path / "copy")
    (store,) = library.add(copy)
    assert (store.format, store.records, set(rows_of(copy))) == ("sessions-and-store", 8, {"agent_messages", "store"})
    assert b"furnace" not in Path(copy).read_bytes()


@pytest.mark.slow
def test_a_password_is_tried_and_never_kept_in_a_file_and_a_reader_cannot_write(lab, tmp_path):
    query(lab, f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'; GRANT SELECT ON store TO guest")
    url = lab.replace("lab@", "guest@")

    def memdesk(*arguments, **settings):
        done = subprocess.run([PROGRAM, *arguments], env=os.environ | settings, capture_output=True, text=True)
        kept = b"".join(data for data, _ in files_in(tmp_path / "memdesk").values())
        assert b"s3cr" not in (done.stdout + done.stderr).encode() + kept
        return done.stdout + done.stderr

    assert "refused that password" in memdesk("add", url.replace("@", ":s3cr-typo@"))
    assert "MEMDESK_POSTGRES_PASSWORD" in memdesk("add", url.replace("@", ":s3cr%40t%2Fword@"))
    found = memdesk("search", "furnace", "--json")
    assert "needs a password" in found
    identifier = json.loads(found.partition("\n")[0])["id"]
    assert "permission denied" in memdesk("edit", identifier, "--text", "x", MEMDESK_POSTGRES_PASSWORD=PASSWORD)


def test_what_is_wrong_with_a_url_or_a_database_is_named(library, postgres_server):
    with pytest.raises(MemdeskError, match="names a database"):
        library.add(postgres_server.url(""))
    assert 'database "nowhere" does not exist' in library.add(postgres_server.url("nowhere"))[0].problem
    empty = postgres_server.new_database()
    assert "has no table" in library.add(empty)[0].problem
    say(empty, "first", "Hello")
    assert texts(library) == ["Hello"]
    postgres_server.stop()
    try:
        assert (texts(library), "cannot be reached" in store_at(library, empty).problem) == (["Hello"], True)
    finally:
        postgres_server.start()


def test_a_row_that_comes_and_goes_while_the_table_is_read_does_not_stay_in_the_index(library, lab, monkeypatch):
    survey = Postgres.spans

    def racing(self, table, size):
        spans = survey(self, table, size)
        if table == "store":
            query(lab, """INSERT INTO store VALUES ('memories.ana', 'k', '{"text": "fleeting"}')""")
        return spans

    with monkeypatch.context() as patch:
        patch.setattr(Postgres, "spans", racing)
        assert library.add(lab)[0].records == 9
    query(lab, "DELETE FROM store WHERE key = 'k'")
    assert library.search("fleeting") == []
