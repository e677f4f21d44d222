"""What Claude Code, Codex and Gemini CLI load. The expected values are what those programs sent to a model."""

import json
from pathlib import Path

import pytest

from memdesk.features import sources as sourcing
from memdesk.frameworks.claude import instructions


@pytest.fixture
def write(home, library, monkeypatch):
    monkeypatch.setattr(instructions, "MANAGED", home / "managed")
    library.add(home)

    def write(name, text):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())
        return home / name

    return write


def fates(preview):
    return [(str(Path(mark.label).relative_to(Path.home())), mark.fate) for mark in preview.marks]


INDEX = ".claude/projects/-lab/memory/MEMORY.md"
LINES = [f"- fact {n}" for n in range(201)]


@pytest.mark.parametrize(
    ("text", "given", "unseen"),
    [
        ("\n".join(LINES), "\n".join(LINES[:200]), ["fact 200"]),
        ("---\na: b\n---\n\n<!-- one\ntwo -->\n\n" + "\n".join(LINES[:200]) + "\n\n", "\n".join(LINES[:200]), []),
        ("- " + "形" * 24_998, "- " + "形" * 24_998, []),
        ("- " + "🧪" * 12_497 + "\n- ab", "- " + "🧪" * 12_497, ["ab"]),
        ("x" * 25_001, "x" * 25_000, ["x" * 25_001]),
        ("- a\n  <!-- stays -->\n```\n<!-- too -->\n```", "- a\n  <!-- stays -->\n```\n<!-- too -->\n```", []),
    ],
    ids=["lines", "not counted", "no bytes", "UTF-16", "one line", "comments"],
)
def test_claude_code_keeps_the_head_of_its_index(library, write, text, given, unseen):
    assert library.preview(write(INDEX, text)).text == given
    assert [library.show(i).text for found in library.check() for i in found.records] == unseen


def test_a_line_to_no_file_and_a_topic_without_a_line_are_found_and_fixed(library, sample):
    library.add(folder := sample("claude-code") / ".claude")
    orphan, dangling = library.check()
    assert (orphan.check, Path(orphan.store).name) == ("unseen", "plots.md")
    assert (dangling.check, "basis.md" in dangling.reason) == ("damaged", True)
    for finding in (orphan, dangling):
        library.apply(library.fix(finding))
    assert next(folder.rglob("MEMORY.md")).read_text().splitlines()[2:] == [
        "- [Cluster](cluster.md) — partitions and wall times",
        "- Reference cathode is LiCoO2",
        "- [Plot style](plots.md) — How figures should look",
    ]
    assert library.check() == []


def test_claude_code_loads_from_the_top_down_with_imports_after_their_file(library, write):
    for name in ("managed/CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/all.md", "p/.claude/CLAUDE.md", "outside.md"):
        write(name, "x")
    for name in ("p/CLAUDE.local.md", "p/AGENTS.md", "p/deeper/CLAUDE.md", "p/code.md"):
        write(name, "x")
    write("p/.claude/rules/py.md", "---\npaths: ['*.py']\n---\nx")
    write("p/a b.md", "back to @CLAUDE.md")
    found = library.preview(write("p/CLAUDE.md", "<!-- private -->\nSee @a\\ b.md, `@code.md` and @../outside.md"))
    assert fates(found) == [
        *((name, "given") for name in ("managed/CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/all.md")),
        *(("p/CLAUDE.md", "given"), ("p/a b.md", "given"), ("outside.md", "left out")),
        *(("p/.claude/CLAUDE.md", "given"), ("p/.claude/rules/py.md", "left out"), ("p/CLAUDE.local.md", "given")),
        ("p/AGENTS.md", "left out"),
    ]
    assert "private" not in found.text


def test_codex_takes_one_file_a_folder_from_the_top_of_the_repository_until_its_budget_ends(library, write):
    write(".codex/config.toml", "project_doc_max_bytes = 24")
    for name in (".codex/AGENTS.override.md", "p/.git", "p/a/AGENTS.override.md"):
        write(name, "")
    for name in (".codex/AGENTS.md", "AGENTS.md", "p/AGENTS.md", "p/a/AGENTS.md"):
        write(name, f"{name}\n")
    found = library.preview(write("p/a/b/AGENTS.md", "- first\n- 形成\n- lost"))
    assert found.text == ".codex/AGENTS.md\n\n--- project-doc ---\n\np/AGENTS.md\n\n\n- first\n- \ufffd"
    assert (found.size, found.budget) == (24, 24)
    unseen = [library.show(i).text for finding in library.check() for i in finding.records]
    assert sorted(unseen) == ["lost", "p/a/AGENTS.md", "形成"]


def test_gemini_expands_imports_in_place_and_adds_its_private_memory(library, write, home):
    write(".gemini/projects.json", json.dumps({"projects": {str(home / "p/a"): "a"}}))
    for name in (".gemini/GEMINI.md", "GEMINI.md", "p/.git", "p/a/GEMINI.md", "p/part.md"):
        write(name, name)
    write("p/GEMINI.md", "before @./part.md after @../GEMINI.md")
    found = library.preview(write(".gemini/tmp/a/memory/MEMORY.md", "private"))
    assert (
        "before <!-- Imported from: ./part.md -->\np/part.md\n<!-- End of import from: ./part.md --> after"
        in found.text
    )
    assert [name for name, fate in fates(found) if fate == "given"] == [
        *(".gemini/GEMINI.md", ".gemini/tmp/a/memory/MEMORY.md", "p/GEMINI.md", "p/part.md", "p/a/GEMINI.md")
    ]


def test_the_agent_goes_by_the_traces_that_it_left_and_can_be_chosen(library, write):
    def agent(path, **settings):
        return library.preview(path, settings=settings).as_json()["settings"]["agent"]

    path = write("p/CLAUDE.md", "x")
    assert agent(path) == "pydantic-deep"
    write(".claude/settings.json", "{}")
    assert (agent(path), agent(path, max_chars=9)) == ("Claude Code", "pydantic-deep")
    assert fates(library.preview(path, settings={"agent": "Codex CLI"})) == [("p/CLAUDE.md", "left out")]


def test_the_usual_places_follow_each_agents_own_variable(home, monkeypatch):
    for name in (".claude", "elsewhere", ".gemini"):
        (home / name).mkdir()
    (graph := home / ".npm/_npx/1f/node_modules/@modelcontextprotocol/server-memory/dist/memory.jsonl").parent.mkdir(
        parents=True
    )
    graph.touch()
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    assert {name: Path(place).name for place, name in sourcing.usual_places()} == {
        "Claude Code": ".claude",
        "Codex CLI": "elsewhere",
        "Gemini CLI": ".gemini",
        "MCP memory server": "memory.jsonl",
    }


def test_a_broken_link_in_prose_has_no_fix_and_another_encoding_is_named(library, write):
    write(INDEX.replace("MEMORY", "topic"), "x")
    index = write(INDEX, "Never run it on the login node.\nSee [this](gone.md) and [that](topic.md).")
    assert [(finding.check, finding.fix) for finding in library.check()] == [("damaged", "")]
    index.write_text("- [Topic](topic.md)", encoding="utf-16")
    assert [finding.reason for finding in library.check()] == ["MEMORY.md: it is saved as UTF-16-LE"]
    assert "garbled" in library.preview(index).notes[0]
