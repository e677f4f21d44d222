"""A file that a context file imports is a store, for as long as it is imported."""

import pytest

from tests.support.findings import write
from tests.support.helpers import one, texts
from tests.support.platforms import needs_links


@pytest.fixture
def lab(sample):
    return sample("imports") / "lab"


@pytest.mark.parametrize("source", [".", "CLAUDE.md"])
def test_an_imported_file_is_searched_and_edited(library, lab, source):
    library.add(lab / source)
    library.edit(one(library, "zzimport"), text="Name glazes in capitals")
    assert (lab / "docs/style.md").read_text(encoding="utf-8") == "- Name glazes in capitals\n"
    preview = library.preview(lab / "docs/style.md")
    assert ("in capitals" in preview.text, "Claude Code" in preview.notes[0]) == (True, True)


def test_imports_are_followed_as_they_come_and_go(library, lab):
    write(lab / "docs/clay.md", "- Wedge zzclay\n\n@style.md\n\n@../CLAUDE.md\n")
    library.add(lab)
    assert texts(library, "zzclay") == []
    write(lab / "docs/gone.md", "@clay.md\n")
    assert texts(library, "zzclay") == ["Wedge zzclay"]
    write(lab / "CLAUDE.md", "@docs/style.md\n")
    assert (texts(library, "zzclay"), len(library.stores()), library.problems()) == ([], 2, [])


@needs_links
def test_an_import_does_not_lead_out_of_the_source(library, lab, home):
    private = write(home / "private.md", "- zzprivate\n")
    (lab / "link.md").symlink_to(private)
    write(lab / "CLAUDE.md", "@../private.md\n\n@~/private.md\n\n@link.md\n")
    library.add(lab)
    assert (texts(library, "zzprivate"), library.check()) == ([], [])


def test_a_file_that_is_a_store_anyway_keeps_its_format_and_stays(library, lab):
    write(lab / ".claude/memory/MEMORY.md", "- zzmemory\n")
    write(lab / "AGENTS.md", "- zzagents\n")
    write(lab / "CLAUDE.md", "@.claude/memory/MEMORY.md\n\n@AGENTS.md\n")
    library.add(lab)
    write(lab / "CLAUDE.md", "- Nothing\n")
    assert [one(library, word).format for word in ("zzmemory", "zzagents")] == ["claude-memory", "context"]
