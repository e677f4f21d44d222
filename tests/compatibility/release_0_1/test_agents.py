"""The drop-in stores, and the memory tools in Python and over MCP."""

import asyncio
import json
import os

import pytest

from memdesk import MemdeskError, StoreError
from memdesk.agents import DiscoveryCache, FileMemoryProvider, NotebookTools, ResearchTools

from . import shapes

# Each tool, its arguments and some words of its answer.
RESEARCH = [
    ("save_to_memory", {"fact": "Likes oxides", "section": "Research Interests"}, ""),
    ("save_research_note", {"topic": "Sintering", "content": "Two hours suffice"}, ""),
    ("update_user_preferences", {"preferences": '{"units": "eV"}'}, ""),
    ("search_memory", {"query": "sintering"}, "Two hours suffice"),
    ("save_discovery", {"formula": "ZnO", "properties": '{"gap": 3.37}'}, ""),
    ("search_discoveries", {"query": "ZnO"}, "3.37"),
    ("get_cross_session_insights", {}, "Perovskites lead"),
    ("get_session_context", {}, "units: eV"),
]
NOTEBOOK = [
    ("write_memory", {"content": "- The radar is at 5 GHz", "file": "radar.md"}, ""),
    ("write_memory", {"content": "9 GHz", "file": "radar.md", "old_text": "5 GHz"}, ""),
    ("read_memory", {"file": "radar.md"}, "at 9 GHz"),
    ("search_memory", {"query": "radar"}, "at 9 GHz"),
    ("delete_memory", {"file": "radar.md"}, ""),
    ("write_memory", {"content": "- LiCoO2 is the reference"}, ""),
    ("read_memory", {}, "the reference"),
]
OPTIONAL = {
    ("save_to_memory", "section"),
    ("write_memory", "file"),
    ("write_memory", "old_text"),
    ("read_memory", "file"),
}


@pytest.fixture
def folder(lab):
    (lab.crystalyse / "insights_ana.md").write_text("- Perovskites lead\n")
    return lab.crystalyse


def test_the_file_provider(home):
    provider, path = FileMemoryProvider(path="~/memory.json"), home / "memory.json"

    async def use():
        await provider.store("a", "oxide one")
        await provider.store(key="b", value="oxide two")
        assert json.loads(path.read_text()) == {"a": "oxide one", "b": "oxide two"}
        assert (await provider.retrieve(key="a"), await provider.retrieve("c")) == ("oxide one", None)
        assert await provider.search(query="OXIDE", top_k=1) == await provider.search("one") == [("a", "oxide one")]
        await provider.clear()
        assert await FileMemoryProvider(path).search("oxide", 5) == []
        path.write_text("{")
        with pytest.raises(StoreError):
            await provider.store("a", "again")

    asyncio.run(use())


def test_the_discovery_cache(lab, home):
    cache = DiscoveryCache(cache_dir=lab.crystalyse)
    assert (cache.cache_dir, cache.cache_file, cache.cache_data) == (lab.crystalyse, lab.cache, lab.discoveries())
    cache.save_result(formula="ZnO", properties={"gap": 3.37})
    assert (cache.get_cached_result(formula="ZnO"), cache.get_cached_result("C")) == (lab.discoveries()["ZnO"], None)
    assert (len(cache.search_similar("O2")), len(cache.search_similar(query="O2", limit=1))) == (2, 1)
    assert [entry["formula"] for entry in cache.get_recent_discoveries(limit=1)] == ["ZnO"]
    assert shapes.has(cache.get_statistics(), cache_file=str, cache_size_mb=float)["total_entries"] == 3
    cache.export_cache(export_path=home / "copy.json")
    cache.clear_cache()
    cache.save_result("C", {})
    cache.import_cache(home / "copy.json")
    assert len(cache.get_recent_discoveries()) == 4
    cache.import_cache(import_path=home / "copy.json", merge=False)
    assert sorted(lab.discoveries()) == ["LiCoO2", "TiO2", "ZnO"]
    assert DiscoveryCache().cache_dir == DiscoveryCache("~/.crystalyse").cache_dir == home / ".crystalyse"


def call_each(tools, calls):
    functions = {function.__name__: function for function in tools.functions()}
    for name, arguments, word in calls:
        assert word in functions[name](**arguments)


def test_the_research_tools(folder, lab, library):
    with ResearchTools(folder=folder, user="ana") as tools:
        call_each(tools, RESEARCH)
        tools.add_interaction(role="user", text="Is ZnO stable?")
        assert "Is ZnO stable?" in tools.get_session_context()
        tools.save_to_memory("Dislikes lead")
        tools.save_discovery("C", '{"gap": 5.5}')
        with pytest.raises(MemdeskError):
            tools.save_discovery("C", "no JSON")
    assert library.search("dislikes")[0].title == "Important Notes"
    assert lab.discoveries()["C"]["properties"] == {"gap": 5.5}
    entries = [shapes.entry(revision.as_json()) for revision in library.activity()]
    assert {("agent tool", "read"), ("agent tool", "added")} <= {(entry["by"], entry["action"]) for entry in entries}


def test_the_notebook_tools(home):
    with NotebookTools(folder="~/project", agent="scout", namespace="ana") as tools:
        call_each(tools, NOTEBOOK)
        tools.write_memory("standard", "MEMORY.md", "reference")
    (path,) = (home / "project/.deep/memory/ana/scout").glob("*.md")
    assert (path.name, path.read_text()) == ("MEMORY.md", "- LiCoO2 is the standard\n")


async def call_over_mcp(program, arguments, calls, bad_call):
    import mcp

    server = mcp.StdioServerParameters(command=program, args=["mcp", *map(str, arguments)], env=dict(os.environ))
    async with mcp.Client(server) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        for name, given, word in calls:
            assert set(given) <= set(schemas[name]["properties"])
            assert set(schemas[name].get("required", ())) <= {key for key in given if (name, key) not in OPTIONAL}
            result = await client.call_tool(name, given)
            assert (result.is_error, word in result.content[0].text) == (False, True)
        assert (await client.call_tool(*bad_call)).is_error


def test_the_tools_over_mcp(folder, lab, home, program):
    research = [folder, "--user", "ana"]
    notebook = [home / "project", "--toolset", "notebook", "--user", "ana", "--agent", "scout"]

    async def use():
        async with asyncio.TaskGroup() as both:
            both.create_task(call_over_mcp(program, research, RESEARCH, ("search_memory", {"query": ""})))
            both.create_task(call_over_mcp(program, notebook, NOTEBOOK, ("delete_memory", {"file": "MEMORY.md"})))

    asyncio.run(use())
    assert ("Likes oxides" in lab.notes.read_text(), "ZnO" in lab.discoveries()) == (True, True)
    assert "the reference" in (home / "project/.deep/memory/ana/scout/MEMORY.md").read_text()
