"""The real pydantic-deep writes, Memdesk edits, and pydantic-deep reads the edit back and writes again."""

import json

import pytest

from memdesk import InvalidEditError, MemdeskError
from tests.support.frameworks import harness_store, pydantic_checkpoints, pydantic_deep_run, pydantic_messages, run
from tests.support.helpers import change_json, files_in, one, sql, texts


def write(content, file="MEMORY.md"):
    return "write_memory", {"content": content, "file": file}


def memory_given(result):
    return [
        part.content for message in result.new_messages() for part in message.parts if part.part_kind == "capability"
    ]


@pytest.mark.parametrize("options", [{}, {"memory_dir": "notes/root"}])
def test_notebooks_and_topic_notes_are_read_back(library, home, options):
    pydantic_deep_run(
        home, write("- Stake S7 tilted"), write("- 900 kg/m³", "method.md"), write("- x", "old.md"), **options
    )
    folder = home / options.get("memory_dir", ".deep/memory") / "main"
    assert {store.location for store in library.add(home)} == {str(path) for path in folder.iterdir()}
    library.edit(one(library, "S7"), text="Stake S8 tilted")
    library.rename_file(folder / "method.md", "mass-balance")
    library.delete_file(folder / "old.md")
    library.new(folder / "radar.md", "Radar at 100 MHz")
    result = pydantic_deep_run(home, ("search_memory", {"query": "radar"}), write("- more"), **options)
    assert (
        memory_given(result)[0]
        == "### MEMORY.md\n\n- Stake S8 tilted\n\n### Other memory files\n\n- mass-balance.md\n- radar.md"
    )
    assert texts(library) == ["900 kg/m³", "Radar at 100 MHz", "Stake S8 tilted", "more"]
    assert library.problems() == []


@pytest.fixture
def project(sample, library):
    library.add(folder := sample("pydantic-deep"))
    return folder


def test_making_renaming_and_deleting_a_note_are_undone_to_the_byte(library, project):
    folder = project / ".deep/memory/main"
    (folder / "mass-balance.md").write_bytes("\ufeff- Firn\r\n- Ice\n".encode())
    (folder / "mass-balance.md").chmod(0o640)
    before = files_in(project)
    assert (
        library.rename_file(folder / "mass-balance.md", "m.md").summary
        == "Rename “main / mass-balance.md” to “main / m.md”"
    )
    assert files_in(folder)[folder / "m.md"] == before[folder / "mass-balance.md"]
    library.delete_file(folder / "m.md")
    library.new(folder / "new.md", "")
    for _ in range(3):
        library.undo()
    assert (files_in(project), texts(library, "firn -density -Glacier")) == (before, ["Firn"])


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda library, folder: library.delete_file(folder / "MEMORY.md"), "not deleted or renamed"),
        (lambda library, folder: library.rename_file(folder / "MEMORY.md", "x.md"), "not deleted or renamed"),
        (lambda library, folder: library.rename_file(folder / "mass-balance.md", "MEMORY.md"), "already exists"),
        (lambda library, folder: library.rename_file(folder / "mass-balance.md", "_x.md"), "only letters"),
        (lambda library, folder: library.rename_file(folder / "mass-balance.md", "../x.md"), "stays in its folder"),
        (lambda library, folder: library.new(folder / "a b.md", "x"), "only letters"),
        (lambda library, folder: library.new(folder / "MEMORY.md", "x" * 70_000), "no longer write"),
    ],
)
def test_what_would_break_the_agent_is_refused(library, project, action, cause):
    before = files_in(project)
    with pytest.raises(MemdeskError, match=cause):
        action(library, project / ".deep/memory/main")
    assert files_in(project) == before


def test_namespaces_are_users_and_nothing_else_in_its_folders_is_indexed(library, project):
    own = project / ".pydantic-deep"
    for name in (
        "keys.toml",
        ".env",
        "session-endpoint.json",
        "mcp.json",
        "skills/a/AGENTS.md",
        "plans/p.md",
        "logs/MEMORY.md",
    ):
        (own / name).parent.mkdir(parents=True, exist_ok=True)
        (own / name).write_text('{"key": "sk-planted"}')
    (project / ".deep/memory/main/.memory-tmp-0-MEMORY.md").write_text("- sk-planted")
    assert library.search("planted") == []
    assert {record.user for record in library.search("kind:note", 0)} == {None, "ingrid", "ravi"}
    assert library.search('"research assistant"') == []


def test_a_folder_of_notebooks_can_be_named_by_its_format(library, home):
    (home / "main").mkdir()
    (home / "main/MEMORY.md").write_text("- hello\n")
    assert library.add(home) == []
    assert [store.format for store in library.add(home, "pydantic-deep-notebook")] == ["pydantic-deep-notebook"]


def test_context_files_are_the_users_and_a_missing_one_can_be_made(library, project):
    assert {record.store for record in library.search("kind:context", 0)} == {
        str(project / n) for n in ("AGENTS.md", "DEEP.md", "SOUL.md")
    }
    library.edit(one(library, "kind:context brief"), text="Be thorough.")
    library.new(project / ".github/copilot-instructions.md", "Use SI units.")
    instructions = pydantic_deep_run(project, context_discovery=True).all_messages()[0].instructions
    assert "Be thorough." in instructions
    assert "Use SI units." in instructions
    assert one(library, "SI units").kind == "context"


def test_the_harness_database_gets_a_new_version_for_each_edit(library, home):
    store = harness_store(home / "m.db")
    version = run(store.write("ana/main/MEMORY.md", "- old\n", expected_version=None)).version
    library.add(home)
    library.edit(one(library, "user:ana old"), text="new")
    with pytest.raises(Exception, match="changed before it could be written"):
        run(store.write("ana/main/MEMORY.md", "- stale\n", expected_version=version))
    library.new(home / "m.db", "topic", collection="ana/main/a.md")
    library.rename_file(home / "m.db", "b.md", "ana/main/a.md")
    files = [run(store.read(f"ana/main/{name}.md", max_chars=99)) for name in ("MEMORY", "a", "b")]
    assert [file and file.content for file in files] == ["- new\n", None, "topic\n"]
    run(store.write("ana/main/MEMORY.md", "- newer\n", expected_version=files[0].version))
    assert sql(home / "m.db", "SELECT max(version) FROM memory_files") == sql(
        home / "m.db", "SELECT generation FROM memory_metadata"
    )
    with pytest.raises(InvalidEditError, match="not deleted"):
        library.delete_file(home / "m.db", "ana/main/MEMORY.md")


def parts(messages):
    return [
        part.part_kind
        for message in messages
        for part in message.parts
        if not part.part_kind.startswith(("instr", "model-"))
    ]


def test_a_command_line_session_can_be_continued_after_edits(library, home):
    path = home / ".pydantic-deep/sessions/0123456789ab/messages.json"
    path.parent.mkdir(parents=True)
    path.write_bytes(
        pydantic_messages().dump_json(pydantic_deep_run(home, write("- ice is 142 m")).all_messages(), indent=2)
    )
    library.add(home)
    library.edit(one(library, "role:user"), text="Mesure ça")
    library.delete(one(library, "role:tool"))
    library.new(path, "And then?")
    library.new(path, "Nothing.", role="assistant")
    history = pydantic_messages().validate_json(path.read_bytes())
    assert (history[0].parts[0].content, parts(history)) == (
        "Mesure ça",
        ["user-prompt", "text", "user-prompt", "text"],
    )
    assert pydantic_deep_run(home, history=history).output == "Done."
    library.clear(path)
    assert pydantic_deep_run(home, history=pydantic_messages().validate_json(path.read_bytes())).output == "Done."


def test_a_checkpoint_keeps_its_label_and_its_count(library, home):
    checkpoints, messages = (
        pydantic_checkpoints(),
        pydantic_deep_run(home, ("search_memory", {"query": "S7"})).all_messages(),
    )
    store = checkpoints.FileCheckpointStore(home / "points")
    run(store.save(checkpoints.Checkpoint("id-1", "before-the-fix", 1, messages, len(messages), messages[1].timestamp)))
    library.add(home / "points")
    assert one(library, "before-the-fix").collection == "before-the-fix"
    library.delete(one(library, "role:tool"))
    library.edit(one(library, "Done"), text="Finished.")
    loaded = run(store.get_by_label("before-the-fix"))
    assert (loaded.message_count, len(loaded.messages), loaded.messages[-1].parts[0].content) == (2, 2, "Finished.")
    run(store.save(loaded))
    assert library.problems() == []


@pytest.mark.parametrize(
    ("query", "wrong"),
    [
        ("role:user fréquence", {"timestamp": "yesterday"}),
        ("levé", {"part_kind": "user-prompt"}),
        ("role:assistant query radar", {"args": [1]}),
    ],
)
def test_a_value_that_would_cost_the_whole_session_is_refused(library, project, query, wrong):
    with pytest.raises(InvalidEditError, match=next(iter(wrong))):
        library.edit(one(library, query), set=wrong)


def test_naming_the_format_takes_no_other_markdown_and_can_be_taken_back(library, project):
    (project / "README.md").write_text("Read me\n")
    before = library.add(project)
    assert {store.location for store in library.add(project, "pydantic-deep-notebook")} == {
        s.location for s in before if s.format == "pydantic-deep-notebook"
    }
    assert [store.format for store in library.add(project)] == [store.format for store in before]


def test_a_root_with_only_a_topic_note_and_a_deep_namespace_are_found(library, home):
    pydantic_deep_run(home, write("- topic", "t.md"), memory_dir="notes")
    (deep := home / ".deep/memory/a/b/c/d/e/f/main").mkdir(parents=True)
    (deep / "MEMORY.md").write_text("- deep\n")
    library.add(home)
    assert {(record.text, record.user) for record in library.search("")} == {("topic", None), ("deep", "a/b/c/d/e/f")}


def test_parts_that_come_back_together_join_the_rest_of_their_message(library, home):
    def request(*contents):
        return {"parts": [{"content": text, "part_kind": "user-prompt"} for text in contents], "kind": "request"}

    messages = [request("ok"), request("first", "second", "third"), request("ok"), request("last")]
    (path := home / "messages.json").write_text(json.dumps(messages))
    library.add(path)
    library.delete(*(record for record in library.search("") if record.text not in ("third", "last")))
    change_json(path, lambda stored: stored.append(request("later")))
    library.undo()
    assert json.loads(path.read_text()) == [*messages, request("later")]
