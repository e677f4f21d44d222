"""A file is one store, however many paths lead to it."""

import pytest

from tests.support.helpers import write_files
from tests.support.platforms import needs_links


def places(library, home):
    return sorted(store.location.removeprefix(f"{home}/") for store in library.stores())


@needs_links
def test_a_context_file_that_links_to_a_plain_file_is_a_store_and_stays_a_link(library, home):
    write_files(home, {"docs/agent_memory.txt": "- Likes tea\n"})
    for name in ("CLAUDE.md", "GEMINI.md"):
        (home / name).symlink_to("docs/agent_memory.txt")
    library.add(home)
    (note,) = library.search("tea")
    library.edit(note.id, text="Likes coffee")
    assert (places(library, home), library.skipped()) == (["CLAUDE.md"], [])
    assert (home / "CLAUDE.md").is_symlink()
    assert (home / "docs/agent_memory.txt").read_text(encoding="utf-8") == "- Likes coffee\n"


@needs_links
def test_a_link_to_a_store_is_that_store_until_it_becomes_a_file(library, home):
    write_files(home, {"AGENTS.md": "@style.md\n", "style.md": "- Likes tea\n", ".codex/config.toml": ""})
    (home / "CLAUDE.md").symlink_to("AGENTS.md")
    library.add(home)
    assert places(library, home) == ["AGENTS.md", "style.md"]
    (home / "CLAUDE.md").unlink()
    write_files(home, {"CLAUDE.md": "- Be brief\n"})
    assert places(library, home) == ["AGENTS.md", "CLAUDE.md"]


@needs_links
def test_a_second_link_to_a_folder_is_not_followed_by_a_later_scan(library, home):
    write_files(home, {"shared/AGENTS.md": "- Likes tea\n", "lab/README": ""})
    (home / "lab/b").symlink_to(home / "shared")
    library.add(home / "lab")
    (home / "lab/a").symlink_to(home / "shared")
    assert places(library, home) == ["lab/b/AGENTS.md"]


@pytest.mark.parametrize("order", [("lab", "shared"), ("shared", "lab")])
@needs_links
def test_two_sources_share_the_stores_of_a_folder_that_one_links_to(library, home, order):
    write_files(home, {"shared/AGENTS.md": "- Likes tea\n", "lab/README": ""})
    (home / "lab/link").symlink_to(home / "shared")
    assert [len(library.add(home / name)) for name in order] == [1, 1]
    write_files(home, {"shared/CLAUDE.md": "- Likes more tea\n"})
    assert len(library.search("tea")) == 2
    library.remove(home / order[0])
    assert len(library.search("tea")) == 2


@needs_links
def test_a_shared_store_is_found_by_its_own_path_once_the_link_has_gone(library, home):
    write_files(home, {"shared/AGENTS.md": "- Likes tea\n", "lab/README": ""})
    (home / "lab/link").symlink_to(home / "shared")
    library.add(home / "lab")
    library.add(home / "shared")
    (home / "lab/link").unlink()
    assert places(library, home) == ["shared/AGENTS.md"]


@needs_links
def test_a_folder_that_is_added_by_two_paths_is_one_source(library, home):
    write_files(home, {"lab/AGENTS.md": "- Likes tea\n"})
    (home / "link").symlink_to(home / "lab")
    library.add(home / "link")
    library.add(home / "lab")
    assert [source.location for source in library.sources()] == [str(home / "lab")]
