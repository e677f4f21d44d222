from tests.support.helpers import write_files


def formats(library, home):
    return {store.location.removeprefix(f"{home}/"): store.format for store in library.add(home)}


def test_a_bank_is_its_markdown_and_a_program_of_that_name_is_none(library, home):
    names = ("a/memory-bank/brief.md", "a/memory-bank/tasks/one.md", "a/memory-bank/AGENTS.md", "b/memory-bank/USE.md")
    write_files(home, dict.fromkeys((*names, "b/memory-bank/package.json"), "- A line\n"))
    assert formats(library, home) == {names[0]: "memory-bank", names[1]: "memory-bank", names[2]: "context"}


def test_only_the_memory_of_a_workspace_becomes_notes(library, home):
    write_files(home, dict.fromkeys(("lab/MEMORY.md", "lab/DEEP.md", "lab/report.md", "docs/MEMORY.md"), "- A line\n"))
    assert formats(library, home) == {"lab/MEMORY.md": "workspace-memory", "lab/DEEP.md": "context"}


def test_agents_view_claims_a_bank_only_if_it_is_imported(library, sample, home):
    folder = sample("project-memory")
    library.add(folder)
    assert "thermocouple" not in library.preview(folder / "memory-bank/progress.md").text
    write_files(folder, {"CLAUDE.md": "@memory-bank/progress.md\n"})
    assert "thermocouple" in library.preview(folder / "memory-bank/progress.md").text
