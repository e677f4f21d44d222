"""What a scan says of the files that look like memory and are not read."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.helpers import sql, write_files

CHAT = json.dumps({"role": "user", "content": "How hot is the kiln?"}) + "\n"


def skipped(library):
    return {Path(each.location).name: each for each in library.skipped()}


@pytest.mark.parametrize(
    ("name", "text", "reason", "remedy"),
    [
        ("log.jsonl", CHAT, "holds a conversation", "map"),
        ("bot.json", '{"memories": [{"text": "Likes tea"}]}', "fields that are named like memory", "map"),
        ("agent_memory.csv", "id,text\n1,Likes tea\n", "is named like memory", "map"),
        ("chat_history.csv", "role;text\nuser;Hello\n", "columns like those of memory", "map"),
        ("agentMemory.json", '[{"text": "Likes tea with milk"}]', "holds sentences", "map"),
        ("memories_alice.csv", "id,text\n1,Likes tea with milk\n", "holds sentences", "map"),
        ("memory-bank/facts.json", '[{"text": "Likes tea"}]', "in a folder that is named like memory", "map"),
        ("memory/alice/2024.md", "- Likes tea\n", "in a folder that is named like memory", "add"),
        ("share.json", '[{"conversations": [{"from": "human", "value": "Hi"}]}]', "holds a conversation", "map"),
        ("notes/MEMORY.md", "- Likes tea\n", "which agent reads it", "add"),
        (".serena/memories/style.md", "- Likes tea\n", "in a folder that is named like memory", "add"),
        (".cursor/rules/style.mdc", "- Likes tea\n", "rules for a coding agent", "add"),
        (".clinerules", "- Likes tea\n", "rules for a coding agent", "add"),
        ("memory.pkl", "not loaded", "a pickle", "none"),
        ("memory.json", '{"facts": ["Likes', "JSON", "none"),
        ("memory.db", "not a database at all", "database", "none"),
    ],
)
def test_what_looks_like_memory_is_listed_with_its_reason(library, home, name, text, reason, remedy):
    write_files(home, {name: text})
    assert library.add(home) == []
    (found,) = library.skipped()
    assert (found.location, found.source, found.remedy) == (str(home / name), str(home), remedy)
    assert reason in found.reason
    if remedy == "add":
        library.add(found.location, found.format)
        assert (len(library.search("tea")), library.skipped()) == (1, [])


def test_ordinary_files_are_not_listed(library, home):
    ordinary = {
        "docs/concepts/memory.md": "# How memory works\n",
        "src/memory/README.md": "# The allocator\n",
        "src/memory/pool.py": "pool = []\n",
        "memory_usage.csv": "time,bytes\n1,2\n",
        "price_history.csv": "day,price\n1,2\n",
        "locales/messages.json": '{"hello": {"message": "Hallo"}}',
        "job.json": '{"memory": "4 GB", "role": "worker"}',
        "memories.json": "[]",
    }
    write_files(home, ordinary)
    sql(home / "site.db", "CREATE TABLE django_session (session_key, session_data)")
    library.add(home)
    assert library.skipped() == []


def test_a_database_is_listed_by_its_table_and_an_export_as_what_it_is(library, crystalyse, home):
    sql(home / "bot.db", "CREATE TABLE chat_messages (id, role, body)")
    library.export(home / "out.jsonl")
    library.add(home)
    assert "“chat_messages”" in skipped(library)["bot.db"].reason
    assert "export from Memdesk" in skipped(library)["out.jsonl"].reason


def test_the_list_follows_the_files_and_the_sources(library, home):
    write_files(home, {"a.jsonl": CHAT, "b.jsonl": CHAT, "c.jsonl": CHAT, "d.jsonl": "{}\n"})
    library.add(home)
    (home / "a.jsonl").unlink()
    entity = {"type": "entity", "name": "Kiln", "entityType": "tool", "observations": []}
    write_files(home, {"b.jsonl": json.dumps(entity), "d.jsonl": CHAT})
    assert list(skipped(library)) == ["c.jsonl", "d.jsonl"]
    library.remove(home)
    assert library.skipped() == []


def test_an_import_from_outside_is_listed_for_as_long_as_it_is_imported(library, home):
    write_files(home, {"lab/CLAUDE.md": "@../style.txt\n", "style.txt": "- Likes tea\n"})
    library.add(home / "lab")
    (found,) = library.skipped()
    assert (found.location, found.format) == (str(home / "style.txt"), "markdown")
    assert "imported by CLAUDE.md" in found.reason
    write_files(home, {"lab/CLAUDE.md": "- Be brief\n"})
    assert library.skipped() == []


def test_a_project_that_is_also_an_environment_is_listed_until_it_is_added(library, home):
    write_files(home, {"lab/pyvenv.cfg": "", "lab/CLAUDE.md": "- Be brief\n", "venv/pyvenv.cfg": ""})
    library.add(home)
    assert list(skipped(library)) == ["lab"]
    assert (len(library.add(home / "lab")), library.skipped()) == (1, [])


def test_notebooks_by_format_leave_a_context_file_out_and_say_so(library, sample):
    folder = sample("project-memory") / "workspace"
    assert [store.location for store in library.add(folder, "pydantic-deep-notebook")] == [str(folder / "MEMORY.md")]
    assert "is of the format context" in skipped(library)["DEEP.md"].reason


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_in_another_encoding_is_pointed_out_until_it_is_renamed(library, home):
    (path := home / os.fsdecode(b"m\xe9moire.jsonl")).write_text(CHAT, encoding="utf-8")
    library.add(home)
    assert "not valid UTF-8" in skipped(library)[home.name].reason
    path.rename(home / "chat.jsonl")
    assert list(skipped(library)) == ["chat.jsonl"]
