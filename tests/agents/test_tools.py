import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest

from memdesk import MemdeskError
from memdesk.agents import NotebookTools, ResearchTools
from tests.support.frameworks import crystalyse_memory, load, pydantic_deep_run
from tests.support.helpers import files_in, one, texts
from tests.support.tool_users import agent_calls, mcp_calls, mcp_offer

RESEARCH = [
    ("save_to_memory", {"fact": "The furnace runs 5 K hot", "section": "Important Notes"}),
    ("save_discovery", {"formula": "Fe₂O₃", "properties": '{"gap": 2.2}'}),
    ("save_research_note", {"topic": "Hematite", "content": "Absorbs\n## blue"}),
    ("update_user_preferences", {"preferences": '{"units": "eV"}'}),
    ("update_user_preferences", {"preferences": '{"Units": "meV", "avoid": ["Pb"]}'}),
    ("search_memory", {"query": "What about the furnace?"}),
    ("search_discoveries", {"query": "fe2o3"}),
    ("get_session_context", {}),
    ("get_cross_session_insights", {}),
    ("save_discovery", {"formula": "X", "properties": "{broken"}),
]


def by_agent(folder):
    with ResearchTools(folder, "ana") as tools:
        return agent_calls(tools, *RESEARCH)


def by_mcp(folder):
    tools, answers = mcp_calls([folder, "--user", "ana"], *RESEARCH)
    assert list(tools) == list(ResearchTools.names)
    assert [failed for failed, _ in answers] == [False] * 9 + [True]
    return [text for _, text in answers]


@pytest.mark.slow
@pytest.mark.parametrize("use", [by_agent, by_mcp])
def test_crystalyse_reads_what_the_research_tools_wrote(library, home, use):
    *_, notes, discoveries, context, insights, refusal = use(folder := home / "lab")
    assert ("5 K hot" in notes, "Hematite" in notes, '"gap": 2.2' in discoveries) == (True, False, True)
    assert ("Units: meV" in context, "units: eV" in context, "Fe₂O₃" in context) == (True, False, True)
    assert "No insights" in insights
    memory = crystalyse_memory(folder, "ana")
    assert memory.get_cached_discovery("Fe₂O₃")["properties"] == {"gap": 2.2}
    assert (len(memory.search_memory("furnace")), len(memory.search_memory("Hematite: Absorbs"))) == (1, 1)
    assert '**User Preferences:**\n- Units: meV\n- avoid: ["Pb"]' in memory.get_context_for_agent()
    assert memory.get_cached_discovery("X") is None
    assert use is by_agent or "not valid JSON" in refusal

    activity = [entry.as_json() for entry in library.activity(0)]
    assert {entry["by"] for entry in activity} == {"agent tool"}
    assert [entry["after"]["collection"] for entry in activity if entry["action"] == "read"][::-1] == [
        name for name, _ in RESEARCH[5:9]
    ]
    with pytest.raises(MemdeskError, match="nothing to undo"):
        library.undo()


@pytest.mark.slow
def test_pydantic_deep_reads_what_the_notebook_tools_wrote(home):
    calls = [
        ("write_memory", {"content": "- ice is 140 m thick"}),
        ("write_memory", {"content": "- stake S7 is lost"}),
        ("write_memory", {"content": "142", "old_text": "140"}),
        ("write_memory", {"content": "Flown at 25 MHz", "file": "radar survey"}),
        ("write_memory", {"content": "x", "file": "scrap"}),
        ("delete_memory", {"file": "scrap.md"}),
        ("read_memory", {}),
        ("search_memory", {"query": "mhz"}),
        ("write_memory", {"content": "y", "old_text": " is "}),
        ("delete_memory", {"file": "MEMORY"}),
    ]
    tools, answers = mcp_calls([home, "--toolset", "notebook", "--user", "ana"], *calls)
    assert [failed for failed, _ in answers] == [False] * 8 + [True] * 2
    assert (answers[7][1], "occurs 2 times" in answers[8][1]) == ("- [radar-survey.md] Flown at 25 MHz", True)
    assert {name for schema in tools.values() for name in schema["properties"]} == {
        "content",
        "file",
        "old_text",
        "query",
    }
    parts = pydantic_deep_run(home, memory_namespace="ana").all_messages()[0].parts
    assert [part.content for part in parts if part.part_kind == "capability"] == [
        "### MEMORY.md\n\n- ice is 142 m thick\n- stake S7 is lost\n\n### Other memory files\n\n- radar-survey.md"
    ]
    with NotebookTools(home, namespace="ben") as other:
        assert agent_calls(other, ("search_memory", {"query": "ice"})) == ["No note matches."]


@pytest.mark.parametrize(
    "name", ["../other/MEMORY.md", "/abs.md", "a/b", "..", ".hidden", "a\\b", "a\0b", "", "link.md"]
)
def test_no_name_leaves_the_notebook(home, name):
    (home / "outside.md").write_text("private")
    with NotebookTools(home / "work") as tools:
        tools.write_memory("- first")
        (home / "work/.deep/memory/main/link.md").symlink_to(home / "outside.md")
        before = files_in(home)
        for attempt in (
            lambda: tools.write_memory("x", name),
            lambda: tools.read_memory(name),
            lambda: tools.delete_memory(name),
        ):
            with pytest.raises(MemdeskError):
                attempt()
        assert (files_in(home), tools.search_memory("private")) == (before, "No note matches.")


@pytest.mark.parametrize(
    "make",
    [lambda f: NotebookTools(f, "../x"), lambda f: NotebookTools(f, "a", "../x"), lambda f: ResearchTools(f, "../x")],
)
def test_nor_does_a_user_or_an_agent(home, make):
    with pytest.raises(MemdeskError, match="name"):
        make(home)


def test_calls_at_the_same_time_all_land(home):
    with ResearchTools() as tools, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (tools.save_to_memory(f"fact {n}"), tools.save_discovery(f"X{n}", "{}")), range(12)))
    memory = crystalyse_memory(home / ".crystalyse")
    assert (len(memory.search_memory("fact ")), len(memory.discovery_cache.cache_data)) == (12, 12)


def test_a_tool_sees_a_correction_at_once_and_never_writes_over_a_damaged_cache(library, crystalyse):
    with ResearchTools() as tools:
        library.edit(one(library, "kind:discovery LiCoO2"), set={"formation_energy": -2.14})
        assert "-2.14" in tools.search_discoveries("LiCoO2")
        (crystalyse / "discoveries.json").write_text("{")
        for attempt in (lambda: tools.search_discoveries("LiCoO2"), lambda: tools.save_discovery("X", "{}")):
            with pytest.raises(MemdeskError, match="not valid JSON"):
                attempt()
    assert (crystalyse / "discoveries.json").read_text() == "{"


def test_the_session_window_holds_ten_and_goes_with_its_program(library, tmp_path):
    with ResearchTools(user="ana") as tools:
        for number in range(12):
            tools.add_interaction("user", f"said {number:02}")
            library.search("")
        assert texts(library, "said") == [f"said {number:02}" for number in range(2, 12)]
        assert library.activity() == []
        library.edit(one(library, "11"), text="corrected")
        assert tools.get_session_context().endswith("user: said 10\nuser: corrected")
    assert (library.search("said"), list((tmp_path / "memdesk/sessions").iterdir())) == ([], [])


def test_the_window_of_a_killed_program_goes_too(library):
    code = "from memdesk.agents import *; t = ResearchTools()\n"
    code += "t.add_interaction('user', 'secret plan'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        assert texts(library) == ["secret plan"]
        host.kill()
    assert (texts(library), library.problems()) == ([], [])


def test_a_preference_reaches_the_agent_past_the_placeholders_and_replaces_only_its_namesake(home):
    memory = crystalyse_memory(folder := home / ".crystalyse")
    path = folder / "memory_default.md"
    path.write_text(path.read_text().replace("## Research I", "### Plots\n- units: inches\n\n## Research I"))
    with ResearchTools() as tools:
        tools.save_to_memory("Never suggest lead", "user preferences")
        tools.update_user_preferences('{"units": "eV"}')
        assert tools.update_user_preferences('{"units": "kJ"}').endswith("In place of: units: eV")
    assert "- units: kJ\n- Never suggest lead" in memory.get_context_for_agent()
    assert "- units: inches" in path.read_text()


@pytest.mark.parametrize("query", ["O2", "LiCoO2?", "battery cathodes"])
def test_a_discovery_is_found_as_a_model_asks_for_it(crystalyse, query):
    with ResearchTools() as tools:
        assert "LiCoO2" in tools.search_discoveries(query)


OBJECTS = [
    ("save_discovery", {"formula": "ZnO", "properties": {"gap": 3.37, "runs": [{"ok": True}], "é": None}}),
    ("update_user_preferences", {"preferences": {"units": "meV"}}),
    ("save_discovery", {"formula": "X", "properties": [1]}),
]


@pytest.mark.parametrize("client", ["python", "agent", "mcp"])
def test_properties_and_preferences_take_an_object(home, client):
    if client == "mcp":
        schemas, answers = mcp_calls([home], *OBJECTS)
        assert [failed for failed, _ in answers] == [False, False, True]
        allowed = schemas["save_discovery"]["properties"]["properties"]["anyOf"]
        assert [each["type"] for each in allowed] == ["object", "string"]
    with ResearchTools(home) as tools:
        if client == "agent":
            assert agent_calls(tools, *OBJECTS)[:2] == ["Saved ZnO.", "Saved: units: meV"]
            tool = load("agents").function_tool(tools.save_discovery)
            assert tool.strict_json_schema
            assert tool.params_json_schema["properties"]["properties"]["type"] == "string"
        if client == "python":
            for name, given in OBJECTS[:2]:
                getattr(tools, name)(**given)
            for wrong in ([1], None, {"when": object()}):
                with pytest.raises(MemdeskError, match="properties"):
                    tools.save_discovery("X", wrong)
    memory = crystalyse_memory(home)
    assert memory.get_cached_discovery("ZnO")["properties"] == OBJECTS[0][1]["properties"]
    assert (memory.get_cached_discovery("X"), "units: meV" in memory.get_context_for_agent()) == (None, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("toolset", "reading", "destructive"),
    [
        (
            "research",
            {"search_memory", "search_discoveries", "get_session_context", "get_cross_session_insights"},
            {"save_discovery", "update_user_preferences"},
        ),
        ("notebook", {"read_memory", "search_memory"}, {"write_memory", "delete_memory"}),
    ],
)
def test_the_server_gives_its_version_and_says_which_tools_only_read(home, toolset, reading, destructive):
    about, tools = mcp_offer([home, "--toolset", toolset])
    assert (about.name, about.version) == ("memdesk", version("memdesk"))
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == reading
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == destructive
